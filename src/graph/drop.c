/* The line-ups that drop packets: a mux's inputs that were not selected, and fixed-size queues. */
#include "graph/internal.h"

static int64_t nth_newest_key(const WeftQueue *queue, size_t n)
{
    return weft_queue_at(queue, queue->count - WEFT_MIN(WEFT_MAX(n, 1), queue->count))->key;
}

/* Nothing goes until every queue is long, and then each keeps at least `keep`. */
static int64_t first_key_that_all_keep(const WeftNode *node)
{
    int64_t first = INT64_MAX;
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i].count < node->drop_at)
            return WEFT_NO_TIME;
        first = WEFT_MIN(first, nth_newest_key(&node->inputs[i], node->keep));
    }
    return first;
}

/* The latest key at which every input has either a packet or a promise of none. */
static int64_t latest_complete_key(const WeftNode *node)
{
    int64_t latest = INT64_MAX;
    for (size_t i = 0; i < node->input_count; i++) {
        const WeftQueue *queue = &node->inputs[i];
        if (queue->count)
            latest = WEFT_MIN(latest, nth_newest_key(queue, 1));
        else if (!weft_queue_is_drained(queue))
            latest = WEFT_MIN(latest, WEFT_MAX(weft_queue_frontier(queue), WEFT_TIME_MIN) - 1);
    }
    return latest;
}

/* One long queue cuts them all, and also the packets of those times that come late. */
static int64_t first_key_that_any_keeps(WeftNode *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const WeftQueue *queue = &node->inputs[i];
        if (queue->count >= node->drop_at && queue->count > node->keep)
            node->kept_key =
                WEFT_MAX(node->kept_key, nth_newest_key(queue, (size_t)node->keep + 1) + 1);
    }
    /* A step that is due must be left something, or an input that lags would starve the node. */
    if (node->state == WEFT_NODE_READY)
        node->kept_key = WEFT_MIN(node->kept_key, latest_complete_key(node));
    return node->kept_key;
}

bool weft_node_drop_surplus(WeftNode *node)
{
    int64_t first;
    if (node->line_up == WEFT_LINE_UP_MUX)
        first = weft_queue_frontier(&node->inputs[node->input_count - 1]);
    else
        first =
            node->fixed_min_size ? first_key_that_all_keep(node) : first_key_that_any_keeps(node);

    bool dropped = false;
    for (size_t i = 0; i < node->input_count; i++)
        for (WeftQueue *queue = &node->inputs[i];
             queue->count && weft_queue_frontier(queue) < first; dropped = true)
            weft_queue_drop_first(queue);
    return dropped;
}
