/* Deciding what a node does next. The lock is held throughout. */
#include "graph/internal.h"

static WeftPacket *head(const WeftQueue *queue)
{
    return queue->count ? queue->ring[queue->first] : NULL;
}

static bool drained(const WeftQueue *queue)
{
    return queue->closed || (!queue->count && queue->stream->published.ended);
}

/* The earliest key that the queue may still give. */
static int64_t frontier(const WeftQueue *queue)
{
    return queue->count ? head(queue)->key : queue->stream->published.bound;
}

static int compare_frontiers(const WeftQueue *a, const WeftQueue *b)
{
    const int64_t x = frontier(a), y = frontier(b);
    const WeftRational x_base = a->stream->desc.time_base, y_base = b->stream->desc.time_base;
    const bool same_base = x_base.num == y_base.num && x_base.den == y_base.den;
    if (same_base || x == WEFT_NO_TIME || y == WEFT_NO_TIME)
        return (x > y) - (x < y);
    return weft_time_compare(x, x_base, y, y_base);
}

static WeftMove act(WeftAction action, size_t input)
{
    return (WeftMove){.action = action, .input = input};
}

static WeftMove wait_on(WeftQueue *queue)
{
    return (WeftMove){.action = WEFT_ACTION_WAIT, .obstacle = queue};
}

/* The input with the earliest frontier decides: it has a packet, or one must wait for it. */
static WeftMove line_up_in_time(const WeftNode *node)
{
    WeftQueue *earliest = NULL;
    for (size_t i = 0; i < node->input_count; i++) {
        WeftQueue *queue = &node->inputs[i];
        if (drained(queue))
            continue;
        const int order = earliest ? compare_frontiers(queue, earliest) : -1;
        const bool may_join = node->line_up == WEFT_LINE_UP_EXACT && order == 0 && !queue->count;
        if (order < 0 || may_join)
            earliest = queue;
    }
    if (!earliest)
        return act(WEFT_ACTION_FLUSH, 0);
    return earliest->count ? act(WEFT_ACTION_PROCESS, (size_t)(earliest - node->inputs))
                           : wait_on(earliest);
}

static WeftMove line_up_latest(const WeftNode *node)
{
    WeftQueue *lead = &node->inputs[0];
    if (drained(lead))
        return act(WEFT_ACTION_FLUSH, 0);
    WeftQueue *missing = lead->count ? NULL : lead;
    for (size_t i = 1; i < node->input_count; i++) {
        WeftQueue *side = &node->inputs[i];
        if (drained(side))
            continue;
        const bool is_later = compare_frontiers(side, lead) > 0;
        if (side->count && !is_later)
            return act(WEFT_ACTION_KEEP_LATEST, i);
        if (!missing && !side->count && !(is_later && side->latest))
            missing = side;
    }
    return missing ? wait_on(missing) : act(WEFT_ACTION_PROCESS, 0);
}

static WeftMove line_up_by_arrival(const WeftNode *node)
{
    const size_t chosen = node->chosen_input;
    if (chosen < node->input_count && !drained(&node->inputs[chosen]))
        return node->inputs[chosen].count ? act(WEFT_ACTION_PROCESS, chosen)
                                          : wait_on(&node->inputs[chosen]);

    /* Starting after the input that was served last, so that none starves. */
    WeftMove move = act(WEFT_ACTION_FLUSH, 0);
    for (size_t n = 1; n <= node->input_count; n++) {
        const size_t i = (node->step.input + n) % node->input_count;
        WeftQueue *queue = &node->inputs[i];
        if (queue->count)
            return act(WEFT_ACTION_PROCESS, i);
        if (drained(queue))
            continue;
        if (move.obstacle)
            move.has_alternative = true;
        else
            move = wait_on(queue);
    }
    return move;
}

static WeftMove line_up(const WeftNode *node)
{
    if (node->finished)
        return act(WEFT_ACTION_FLUSH, 0);
    if (node->input_count == 0)
        return act(WEFT_ACTION_PROCESS, 0);
    if (node->line_up == WEFT_LINE_UP_LATEST)
        return line_up_latest(node);
    /* The end of an input is a step from it, so it too waits while another is chosen. */
    const size_t chosen = node->chosen_input;
    const bool is_choosy = chosen < node->input_count && !node->inputs[chosen].closed &&
                           !node->inputs[chosen].end_reported;
    if (node->line_up != WEFT_LINE_UP_EXACT && node->kind->input_ended)
        for (size_t i = 0; i < node->input_count; i++) {
            const WeftQueue *queue = &node->inputs[i];
            if (!queue->closed && !queue->end_reported && drained(queue) &&
                (!is_choosy || i == chosen))
                return act(WEFT_ACTION_INPUT_ENDED, i);
        }
    return node->line_up == WEFT_LINE_UP_ARRIVAL ? line_up_by_arrival(node) : line_up_in_time(node);
}

static bool is_needed(const WeftNode *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (weft_node_wanted(node, i))
            return true;
    return node->output_count == 0;
}

static WeftQueue *full_output(const WeftNode *node)
{
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i].published.ended)
            continue;
        for (WeftQueue *queue = node->outputs[i].consumers; queue; queue = queue->next)
            if (weft_queue_charge(queue) >= queue->limit)
                return queue;
    }
    return NULL;
}

static bool has_new_bound(const WeftNode *node)
{
    return node->kind->advance && node->input_count && !drained(node->inputs) &&
           frontier(node->inputs) > node->advanced_to;
}

WeftMove weft_node_next_move(const WeftNode *node)
{
    if (node->flushed || !is_needed(node))
        return act(WEFT_ACTION_CLOSE, 0);
    if (node->sleeping || node->damage)
        return wait_on(NULL);

    const WeftMove move = node->again ? node->move : line_up(node);
    if (move.action == WEFT_ACTION_WAIT)
        return has_new_bound(node) ? act(WEFT_ACTION_ADVANCE, 0) : move;
    if (move.action == WEFT_ACTION_KEEP_LATEST)
        return move;
    if (move.action == WEFT_ACTION_FLUSH && !node->kind->flush)
        return act(WEFT_ACTION_CLOSE, 0);
    WeftQueue *full = full_output(node);
    return full ? wait_on(full) : move;
}

static void take_packets(WeftNode *node, size_t input)
{
    WeftQueue *lead = &node->inputs[input];
    for (size_t i = 0; i < node->input_count; i++) {
        WeftQueue *other = &node->inputs[i];
        if (i == input || other->closed)
            continue;
        if (node->line_up == WEFT_LINE_UP_LATEST)
            node->packets[i] = weft_packet_ref(other->latest ? other->latest : head(other));
        else if (node->line_up == WEFT_LINE_UP_EXACT && other->count &&
                 compare_frontiers(other, lead) == 0)
            node->packets[i] = weft_queue_pop(other);
    }
    node->step.packet = node->packets[input] = weft_queue_pop(lead);
    if (node->packets[0])
        node->advanced_to = node->packets[0]->key + 1;
}

void weft_node_begin_move(WeftNode *node, WeftMove move)
{
    const bool resumed = node->again;
    node->again = false;
    node->move = move;
    node->step.resumed = resumed;
    if (resumed || node->input_count == 0)
        return;

    WeftQueue *queue = &node->inputs[move.input];
    node->step.packet = NULL;
    node->step.input = move.input;
    if (move.action == WEFT_ACTION_PROCESS) {
        take_packets(node, move.input);
    } else if (move.action == WEFT_ACTION_INPUT_ENDED) {
        queue->end_reported = true;
    } else if (move.action == WEFT_ACTION_ADVANCE) {
        node->advanced_to = frontier(queue);
    } else if (move.action == WEFT_ACTION_KEEP_LATEST) {
        /* The old one is released with the step's packets, outside the lock. */
        node->packets[move.input] = queue->latest;
        queue->latest = weft_queue_pop(queue);
    }
}
