/* Back-pressure can deadlock a graph whose paths part and meet again: a producer waits for room in
 * one queue while the consumer waits for a packet in another. A deadlock is a ring of such waits,
 * and only a queue on that ring is worth growing. */
#include "graph/internal.h"

/* What the queues hold, or were allowed to by growing. With `reclaim`, those that have grown first
 * give back the room that they no longer use. */
static size_t bytes_committed(WeftNetwork *graph, bool reclaim)
{
    const size_t usual = graph->usual_limit;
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

bool weft_queue_grow(WeftQueue *queue)
{
    WeftNetwork *graph = queue->consumer->graph;
    if (graph->desc.report_deadlock && !queue->desc.back_edge)
        return false;
    const size_t budget = graph->desc.budget;
    size_t committed = bytes_committed(graph, false);
    if (committed >= budget)
        committed = bytes_committed(graph, true);
    if (committed >= budget)
        return false;

    const size_t charge = weft_queue_charge(queue);
    if (charge >= queue->limit)
        queue->limit = charge + WEFT_MIN(charge / 4, budget - committed);
    if (queue->count >= queue->packet_limit)
        queue->packet_limit = queue->count + queue->count / 4 + 1;
    weft_node_consider(queue->stream->producer);
    return true;
}

static void fail_with(WeftNetwork *graph, WeftText *text)
{
    WeftError err;
    const WeftStatus status =
        text->failed ? weft_fail_memory(&err) : weft_fail(&err, WEFT_FAILED, "%s", text->data);
    weft_text_release(text);
    weft_network_fail(graph, status, &err);
}

void weft_network_fail_deadlock(WeftNetwork *graph, const WeftNode *from, const char *hint)
{
    WeftText text = {0};
    weft_text_printf(&text, "deadlock: streams wait on each other, and ");
    if (graph->desc.report_deadlock)
        weft_text_printf(&text, "report_deadlock keeps their queues from growing:");
    else
        weft_text_printf(
            &text, "their queues have used the memory budget of %zu bytes:", graph->desc.budget);
    weft_waits_describe(from, &text);
    weft_text_printf(&text, "\nhint: raise %s, or %s",
                     graph->desc.report_deadlock ? "max_queue_size" : "the budget (--memory)",
                     hint);
    fail_with(graph, &text);
}

static void fail_starved(WeftNetwork *graph, const WeftNode *from, const char *hint)
{
    WeftText text = {0};
    weft_text_printf(&text, "deadlock: nodes wait for what will never come:");
    weft_waits_describe(from, &text);
    weft_text_printf(&text, "\nhint: %s", hint);
    fail_with(graph, &text);
}

static const char cycle_hint[] =
    "a node in the cycle must send a packet or advance its bound first, or the node with the back "
    "edge must take its inputs as they arrive (ImmediateInputStreamHandler)";

/* Any full queue breaks the ring. Compressed packets are cheaper to hold than their frames. */
static WeftQueue *cheapest_full_queue(const WeftNode *ring)
{
    WeftQueue *best = NULL;
    const WeftNode *node = ring;
    do {
        WeftQueue *queue = node->awaits.queue;
        if (node->awaits.for_room && queue->desc.back_edge)
            return queue;
        if (node->awaits.for_room &&
            (!best || queue->bytes / queue->count < best->bytes / best->count))
            best = queue;
        node = weft_wait_target(node->awaits);
    } while (node != ring);
    return best;
}

/* Whether some of the budget is held by an outlet that a thread is emptying. */
static bool memory_will_return(const WeftNetwork *graph)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        const WeftNode *node = graph->nodes[n];
        if (node->end && node->input_count && node->end->last_user && node->inputs->count > 1 &&
            weft_queue_charge(node->inputs) > 2 * graph->usual_limit &&
            !weft_end_is_abandoned(node->end))
            return true;
    }
    return false;
}

static bool break_ring(WeftNetwork *graph, const WeftNode *ring, bool may_fail)
{
    WeftQueue *queue = cheapest_full_queue(ring);
    if (queue && weft_queue_grow(queue))
        return true;
    if (!queue)
        fail_starved(graph, ring, cycle_hint);
    else if (may_fail && !memory_will_return(graph))
        weft_network_fail_deadlock(graph, ring,
                                   "bring the streams closer in time: a node that sends nothing "
                                   "must advance its bound, or declare an offset");
    return graph->status != WEFT_OK;
}

/* A ring through a node that has alternatives counts only if none of them leads to work. It has a
 * full queue whose consumer waits for a packet. */
static bool break_ring_with_alternatives(WeftNetwork *graph)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        WeftNode *producer = graph->nodes[n];
        const WeftMove wait = weft_node_wait(producer);
        if (!wait.for_room || weft_node_wait(wait.queue->consumer).for_room)
            continue;
        const WeftSearch found = weft_node_explore_waits(wait.queue->consumer);
        if (found.busy || found.outlet || producer->visit != found.mark)
            continue;
        weft_waits_mark_path(found.first, producer);
        producer->awaits = wait;
        if (break_ring(graph, producer, !found.inlet))
            return true;
    }
    return false;
}

/* Whether nothing can happen, whatever the program does. It also updates `under_pressure`. */
static bool is_stalled(WeftNetwork *graph)
{
    bool awaits_poll = false;
    graph->under_pressure = false;
    for (size_t n = 0; n < graph->node_count; n++) {
        const WeftMove wait = weft_node_wait(graph->nodes[n]);
        graph->under_pressure |= wait.for_room;
        awaits_poll |= wait.for_room && wait.queue->consumer->end;
    }
    return weft_network_is_quiet(graph) && !graph->sleepers && !graph->damaged_count &&
           !graph->open_inlets && !graph->holds && !awaits_poll;
}

/* Marks the first waits of nodes from this one on, until they end or come round. */
static WeftNode *follow_waits(WeftNode *node)
{
    WeftSearch seen = weft_search_begin(node->graph);
    while (weft_search_add(&seen, node)) {
        node->awaits = weft_node_wait(node);
        if (node->awaits.queue)
            node = weft_wait_target(node->awaits);
    }
    return node;
}

/* No ring explains it, so some node waits for a poke, a connection or its own cycle. A producer
 * that is held back may yet bring that about. */
static void break_stall(WeftNetwork *graph)
{
    WeftNode *stuck = NULL;
    for (size_t n = 0; n < graph->node_count; n++) {
        WeftNode *node = graph->nodes[n];
        const WeftMove wait = weft_node_wait(node);
        if (wait.for_room && !weft_node_wait(wait.queue->consumer).for_room) {
            if (!weft_queue_grow(wait.queue)) {
                follow_waits(node);
                weft_network_fail_deadlock(graph, node, "supply what is awaited sooner");
            }
            return;
        }
        if (node->state == WEFT_NODE_WAITING && !node->end &&
            (!stuck || (node->paused && !stuck->paused)))
            stuck = node;
    }
    if (!stuck)
        return;
    const WeftNode *last = follow_waits(stuck);
    if (last->awaits.queue)
        fail_starved(graph, last, cycle_hint);
    else
        fail_starved(graph, stuck, "supply it, or remove the node that needs it");
}

bool weft_network_break_deadlock(WeftNetwork *graph)
{
    const bool stalled = is_stalled(graph);
    if (graph->has_cycles && (weft_network_stop_unwanted_cycles(graph) ||
                              weft_network_end_resting_cycle(graph, stalled)))
        return true;
    if (graph->under_pressure || graph->has_cycles) {
        const WeftNode *ring = weft_network_find_ring(graph);
        if (ring ? break_ring(graph, ring, true) : break_ring_with_alternatives(graph))
            return true;
        if (ring)
            return false;
    }
    if (weft_network_release_damage(graph))
        return true;
    if (stalled)
        break_stall(graph);
    return stalled;
}
