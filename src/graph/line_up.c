/* Deciding what a node does next. The lock is held throughout. */
#include "graph/internal.h"

static int compare_frontiers(const WeftQueue *a, const WeftQueue *b)
{
    const int64_t x = weft_queue_frontier(a), y = weft_queue_frontier(b);
    const WeftRational x_base = a->stream->desc.time_base, y_base = b->stream->desc.time_base;
    const bool same_base = x_base.num == y_base.num && x_base.den == y_base.den;
    if (same_base || x < WEFT_TIME_MIN || y < WEFT_TIME_MIN || x > WEFT_TIME_MAX ||
        y > WEFT_TIME_MAX)
        return (x > y) - (x < y);
    return weft_time_compare(x, x_base, y, y_base);
}

static WeftMove act(WeftAction action, WeftQueue *queue)
{
    return (WeftMove){.action = action, .queue = queue};
}

static WeftMove wait_on(WeftQueue *queue)
{
    return act(WEFT_ACTION_WAIT, queue);
}

/* The latest key that an empty queue can no longer give, or WEFT_NO_TIME. */
static int64_t settled_key(const WeftQueue *queue)
{
    if (weft_queue_is_drained(queue))
        return WEFT_TIME_MAX;
    const int64_t bound = queue->stream->published.bound;
    return bound > WEFT_TIME_MIN ? WEFT_MIN(bound - 1, WEFT_TIME_MAX) : WEFT_NO_TIME;
}

/* A cycle with a delay in it would raise its own bound for ever. */
static bool only_chases_its_bound(const WeftNode *node, const WeftQueue *queue)
{
    return queue->desc.back_edge && queue->stepped_to >= node->graph->latest_key &&
           weft_node_forward_inputs_drained(node);
}

/* The move for the input that decides: it has a packet or a new bound, or one must wait for it. */
static WeftMove follow(const WeftNode *node, WeftQueue *queue)
{
    if (queue->count)
        return act(WEFT_ACTION_PROCESS, queue);
    if (node->steps_on_bounds && settled_key(queue) > queue->stepped_to &&
        !only_chases_its_bound(node, queue))
        return (WeftMove){.action = WEFT_ACTION_PROCESS, .queue = queue, .on_bound = true};
    return wait_on(queue);
}

/* The input of the set that has the earliest frontier. NULL if all are drained. */
static WeftQueue *earliest_of_set(const WeftNode *node, uint32_t set)
{
    WeftQueue *earliest = NULL;
    for (size_t i = 0; i < node->input_count; i++) {
        WeftQueue *queue = &node->inputs[i];
        if (queue->desc.set != set || weft_queue_is_drained(queue))
            continue;
        const int order = earliest ? compare_frontiers(queue, earliest) : -1;
        const bool may_join = node->line_up != WEFT_LINE_UP_MERGE && order == 0 && !queue->count;
        if (order < 0 || may_join)
            earliest = queue;
    }
    return earliest;
}

static WeftMove line_up_in_time(const WeftNode *node)
{
    WeftQueue *earliest = earliest_of_set(node, 0);
    return earliest ? follow(node, earliest) : act(WEFT_ACTION_FLUSH, NULL);
}

static int64_t key_of(WeftMove move)
{
    return move.on_bound ? settled_key(move.queue) : weft_queue_frontier(move.queue);
}

/* Of the sets that are ready, the earliest goes first. A set is numbered by its first input. */
static WeftMove line_up_sets(const WeftNode *node)
{
    WeftMove best = act(WEFT_ACTION_FLUSH, NULL);
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i].desc.set != i)
            continue;
        WeftQueue *earliest = earliest_of_set(node, (uint32_t)i);
        const WeftMove move = follow(node, earliest ? earliest : &node->inputs[i]);
        if (move.action == WEFT_ACTION_PROCESS) {
            if (best.action != WEFT_ACTION_PROCESS || key_of(move) < key_of(best))
                best = move;
        } else if (earliest && best.action == WEFT_ACTION_FLUSH) {
            best = move;
        } else if (earliest && best.action == WEFT_ACTION_WAIT) {
            best.has_alternative = true;
        }
    }
    return best;
}

static WeftQueue *selected_input(const WeftNode *node)
{
    const size_t last = node->input_count - 1;
    const size_t index = node->kind->select(weft_queue_at(&node->inputs[last], 0));
    return index < last ? &node->inputs[index] : NULL;
}

static WeftMove line_up_mux(const WeftNode *node)
{
    WeftQueue *control = &node->inputs[node->input_count - 1];
    if (weft_queue_is_drained(control))
        return act(WEFT_ACTION_FLUSH, NULL);
    WeftQueue *data = control->count ? selected_input(node) : NULL;
    if (data && !data->count && !weft_queue_is_drained(data) &&
        compare_frontiers(data, control) <= 0)
        return wait_on(data);
    return follow(node, control);
}

static WeftMove line_up_latest(const WeftNode *node)
{
    WeftQueue *lead = &node->inputs[0];
    if (weft_queue_is_drained(lead))
        return act(WEFT_ACTION_FLUSH, NULL);
    WeftQueue *missing = lead->count ? NULL : lead;
    for (size_t i = 1; i < node->input_count; i++) {
        WeftQueue *side = &node->inputs[i];
        if (weft_queue_is_drained(side))
            continue;
        const bool is_later = compare_frontiers(side, lead) > 0;
        if (side->count && !is_later)
            return act(WEFT_ACTION_KEEP_LATEST, side);
        if (!missing && !side->count && !(is_later && side->latest))
            missing = side;
    }
    return missing ? wait_on(missing) : act(WEFT_ACTION_PROCESS, lead);
}

static WeftMove line_up_by_arrival(const WeftNode *node)
{
    const size_t chosen = node->chosen_input;
    if (chosen < node->input_count && !weft_queue_is_drained(&node->inputs[chosen]))
        return follow(node, &node->inputs[chosen]);

    /* Starting after the input that was served last, so that none starves. */
    WeftMove move = act(WEFT_ACTION_FLUSH, NULL);
    for (size_t n = 1; n <= node->input_count; n++) {
        WeftQueue *queue = &node->inputs[(node->step.input + n) % node->input_count];
        if (queue->count)
            return act(WEFT_ACTION_PROCESS, queue);
        if (weft_queue_is_drained(queue))
            continue;
        if (move.queue)
            move.has_alternative = true;
        else
            move = wait_on(queue);
    }
    return move;
}

/* The end of an input is a step from it, so it too waits while another is chosen. */
static WeftQueue *unreported_end(const WeftNode *node)
{
    const size_t chosen = node->chosen_input;
    const bool is_choosy = chosen < node->input_count && !node->inputs[chosen].closed &&
                           !node->inputs[chosen].end_reported;
    for (size_t i = 0; i < node->input_count; i++) {
        WeftQueue *queue = &node->inputs[i];
        if (!queue->closed && !queue->end_reported && weft_queue_is_drained(queue) &&
            (!is_choosy || i == chosen))
            return queue;
    }
    return NULL;
}

static WeftMove line_up(const WeftNode *node)
{
    if (node->finished || node->retired)
        return act(WEFT_ACTION_FLUSH, NULL);
    if (node->input_count == 0)
        return act(WEFT_ACTION_PROCESS, NULL);
    switch (node->line_up) {
    case WEFT_LINE_UP_EXACT:
        return line_up_in_time(node);
    case WEFT_LINE_UP_LATEST:
        return line_up_latest(node);
    case WEFT_LINE_UP_SETS:
        return line_up_sets(node);
    case WEFT_LINE_UP_MUX:
        return line_up_mux(node);
    case WEFT_LINE_UP_ARRIVAL:
    case WEFT_LINE_UP_MERGE:
        break;
    }
    WeftQueue *ended = node->kind->input_ended ? unreported_end(node) : NULL;
    if (ended)
        return act(WEFT_ACTION_INPUT_ENDED, ended);
    return node->line_up == WEFT_LINE_UP_ARRIVAL ? line_up_by_arrival(node) : line_up_in_time(node);
}

static bool is_needed(const WeftNode *node)
{
    if (node->has_effects)
        return true;
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i].own.ended && node->outputs[i].consumers)
            return !node->unwanted;
    return false;
}

static WeftMove once_there_is_room(const WeftNode *node, WeftMove move)
{
    WeftQueue *full = weft_node_full_output(node);
    return full ? (WeftMove){.action = WEFT_ACTION_WAIT, .queue = full, .for_room = true} : move;
}

static bool has_new_bound(const WeftNode *node)
{
    return node->kind->advance && !weft_queue_is_drained(node->inputs) &&
           weft_queue_frontier(node->inputs) > node->advanced_to &&
           !(node->inputs->desc.back_edge && node->advanced_to > node->graph->latest_key);
}

static WeftMove ordinary_move(const WeftNode *node)
{
    if (node->paused)
        return node->retired ? act(WEFT_ACTION_CLOSE, NULL) : wait_on(NULL);
    /* A source may ask for repeats for ever. */
    if (node->again &&
        !(node->retired && node->input_count == 0 && node->repeat.action == WEFT_ACTION_PROCESS)) {
        WeftMove repeat = node->repeat;
        repeat.resumed = true;
        return node->sleeping ? wait_on(NULL) : once_there_is_room(node, repeat);
    }

    const WeftMove move = line_up(node);
    if (move.action == WEFT_ACTION_WAIT)
        return has_new_bound(node) ? act(WEFT_ACTION_ADVANCE, node->inputs) : move;
    if (move.action == WEFT_ACTION_KEEP_LATEST)
        return move;
    if (move.action == WEFT_ACTION_FLUSH && !node->kind->flush)
        return act(WEFT_ACTION_CLOSE, NULL);
    return once_there_is_room(node, move);
}

static WeftMove own_move(const WeftNode *node)
{
    if (node->end)
        return node->end->wants_room ? once_there_is_room(node, wait_on(NULL)) : wait_on(NULL);
    if (!node->opened)
        return node->held ? wait_on(NULL) : act(WEFT_ACTION_OPEN, NULL);
    if (node->flushed || !is_needed(node))
        return act(WEFT_ACTION_CLOSE, NULL);
    if (node->at_damage)
        return wait_on(NULL);
    const WeftMove move = ordinary_move(node);
    /* A node that pokes itself must still get its packets. */
    const bool skips_poke =
        node->move.action == WEFT_ACTION_POKED && move.action == WEFT_ACTION_PROCESS;
    return node->poked && !skips_poke ? act(WEFT_ACTION_POKED, NULL) : move;
}

WeftMove weft_node_next_move(const WeftNode *node)
{
    const WeftMove move = own_move(node);
    return move.action == WEFT_ACTION_WAIT && node->pokes_when_idle && !node->at_damage
               ? act(WEFT_ACTION_POKED, NULL)
               : move;
}

static bool joins_step(const WeftNode *node, const WeftQueue *other, const WeftQueue *lead)
{
    if (node->line_up == WEFT_LINE_UP_ARRIVAL || node->line_up == WEFT_LINE_UP_MERGE)
        return false;
    if (!other->count || other->desc.set != lead->desc.set || compare_frontiers(other, lead) != 0)
        return false;
    return node->line_up != WEFT_LINE_UP_MUX || other == selected_input(node);
}

static void take_packets(WeftNode *node, WeftQueue *lead)
{
    for (size_t i = 0; i < node->input_count; i++) {
        WeftQueue *other = &node->inputs[i];
        if (other == lead || other->closed)
            continue;
        if (node->line_up == WEFT_LINE_UP_LATEST)
            node->packets[i] = weft_packet_ref(
                other->latest || !other->count ? other->latest : weft_queue_at(other, 0));
        else if (joins_step(node, other, lead))
            node->packets[i] = weft_queue_pop(other);
    }
    node->step.packet = node->packets[node->step.input] = weft_queue_pop(lead);
    if (node->packets[0])
        node->advanced_to = node->packets[0]->key + 1;
}

static void begin_process(WeftNode *node, WeftMove move)
{
    node->step.key = key_of(move);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].desc.set == move.queue->desc.set)
            node->inputs[i].stepped_to = node->step.key;
    if (!move.on_bound)
        take_packets(node, move.queue);
}

static void begin_on_input(WeftNode *node, WeftMove move)
{
    WeftQueue *queue = move.queue;
    node->step.input = (size_t)(queue - node->inputs);
    if (move.action == WEFT_ACTION_PROCESS) {
        begin_process(node, move);
    } else if (move.action == WEFT_ACTION_INPUT_ENDED) {
        queue->end_reported = true;
    } else if (move.action == WEFT_ACTION_ADVANCE) {
        node->advanced_to = weft_queue_frontier(queue);
    } else {
        /* The old one is released with the step's packets, outside the lock. */
        node->packets[node->step.input] = queue->latest;
        queue->latest = weft_queue_pop(queue);
    }
}

void weft_node_begin_move(WeftNode *node, WeftMove move)
{
    node->move = move;
    if (move.action == WEFT_ACTION_POKED) {
        /* It leaves alone a step that is to be repeated. */
        node->poked = node->pokes_when_idle = false;
        return;
    }
    node->again = false;
    node->step.resumed = move.resumed;
    if (move.resumed)
        return;

    node->step.packet = NULL;
    node->step.input = 0;
    node->step.key = WEFT_NO_TIME;
    if (move.queue)
        begin_on_input(node, move);
    for (size_t i = 0; node->bounds && i < node->input_count; i++) {
        const WeftQueue *queue = &node->inputs[i];
        node->bounds[i] = weft_queue_is_drained(queue) ? INT64_MAX : weft_queue_frontier(queue);
    }
}
