/* Back-pressure can deadlock a graph whose paths part and meet again: a producer waits for room in
 * one queue while the consumer waits for a packet in another. Each waiting node waits on one
 * neighbour, so a deadlock is a ring of them, and only a queue on that ring is worth growing. */
#include "base/text.h"
#include "graph/internal.h"

enum { MOST_WAITS_DESCRIBED = 16 };

static WeftQueue *obstacle(const WeftNode *node)
{
    return weft_node_next_move(node).obstacle;
}

static WeftNode *other_end(const WeftQueue *queue, const WeftNode *node)
{
    return queue->consumer == node ? queue->stream->producer : queue->consumer;
}

static WeftNode *awaited_node(const WeftNode *node, bool stalled)
{
    if (node->state != WEFT_NODE_WAITING)
        return NULL;
    const WeftMove move = weft_node_next_move(node);
    if (!move.obstacle || (move.has_alternative && !stalled))
        return NULL;
    return other_end(move.obstacle, node);
}

/* Each walk marks nodes with its own number, and stops at any that this search has marked. */
static WeftNode *find_ring(WeftNetwork *graph, bool stalled)
{
    const uint64_t before = graph->visits;
    for (size_t i = 0; i < graph->node_count; i++) {
        const uint64_t walk = ++graph->visits;
        WeftNode *node = graph->nodes[i];
        for (; node && node->visit <= before; node = awaited_node(node, stalled))
            node->visit = walk;
        if (node && node->visit == walk)
            return node;
    }
    return NULL;
}

/* Any full queue breaks the ring. Compressed packets are cheaper to hold than their frames. */
static WeftQueue *cheapest_full_queue(const WeftNode *ring)
{
    WeftQueue *best = NULL;
    const WeftNode *node = ring;
    do {
        WeftQueue *queue = obstacle(node);
        const bool is_full = queue->consumer != node;
        if (is_full && (!best || queue->bytes / queue->count < best->bytes / best->count))
            best = queue;
        node = other_end(queue, node);
    } while (node != ring);
    return best;
}

/* What the queues hold, or were allowed to by growing. With `reclaim`, those that have grown first
 * give back the room that they no longer use. */
static size_t bytes_committed(WeftNetwork *graph, bool reclaim)
{
    const size_t usual = graph->desc.queue_bytes;
    size_t total = 0;
    for (size_t n = 0; n < graph->node_count; n++)
        for (size_t i = 0; i < graph->nodes[n]->input_count; i++) {
            WeftQueue *queue = &graph->nodes[n]->inputs[i];
            const size_t charge = weft_queue_charge(queue);
            if (reclaim && queue->limit > charge + 1)
                queue->limit = WEFT_MAX(usual, charge + 1); /* It must not become full by this. */
            total += queue->limit > usual ? WEFT_MAX(charge, queue->limit) : charge;
        }
    return total;
}

static WeftStatus fail_ring(const WeftNetwork *graph, const WeftNode *ring, WeftError *err)
{
    WeftText text = {0};
    const WeftNode *node = ring;
    int lines = 0;
    do {
        const WeftQueue *queue = obstacle(node);
        const WeftNode *producer = queue->stream->producer;
        const size_t output = (size_t)(queue->stream - producer->outputs);
        if (queue->consumer == node)
            weft_text_printf(&text, "\n  %s waits for a packet from output %zu of %s", node->name,
                             output, producer->name);
        else
            weft_text_printf(&text, "\n  %s waits for %s to read its output %zu (%zu queued)",
                             node->name, queue->consumer->name, output, queue->count);
        node = other_end(queue, node);
    } while (node != ring && ++lines < MOST_WAITS_DESCRIBED);
    weft_fail(err, WEFT_FAILED,
              "streams wait on each other, and their queues have used the memory budget of %zu "
              "bytes:%s%s\nhint: raise the budget (--memory), or bring the streams closer in time",
              graph->desc.budget, text.failed ? "" : text.data, node == ring ? "" : "\n  ...");
    weft_text_release(&text);
    return WEFT_FAILED;
}

WeftStatus weft_network_break_deadlock(WeftNetwork *graph, bool stalled, WeftNode **freed,
                                       WeftError *err)
{
    *freed = NULL;
    const WeftNode *ring = find_ring(graph, stalled);
    if (!ring)
        return stalled ? weft_fail(err, WEFT_FAILED, "the graph has stalled") : WEFT_OK;

    WeftQueue *queue = cheapest_full_queue(ring);
    const size_t budget = graph->desc.budget;
    size_t committed = bytes_committed(graph, false);
    if (committed >= budget)
        committed = bytes_committed(graph, true);
    if (!queue || committed >= budget)
        return fail_ring(graph, ring, err);

    const size_t charge = weft_queue_charge(queue);
    queue->limit = charge + WEFT_MIN(charge / 4, budget - committed);
    *freed = queue->stream->producer;
    return WEFT_OK;
}
