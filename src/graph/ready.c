/* The nodes that can take a step, in the order in which they will, and those that sleep. */
#include "graph/internal.h"

/* The ready list is a stack, so a packet is followed downstream while it is in cache. Nodes that
 * could run for ever join at the bottom instead, and so take turns. */
static void make_ready(WeftNode *node)
{
    WeftNetwork *graph = node->graph;
    node->state = WEFT_NODE_READY;
    node->next_ready = NULL;
    node->lacks_room = false;
    if (graph->ready_count++ == 0) {
        graph->first_ready = graph->last_ready = node;
    } else if (node->takes_turns || node->again || node->poked || node->pokes_when_idle) {
        graph->last_ready->next_ready = node;
        graph->last_ready = node;
    } else {
        node->next_ready = graph->first_ready;
        graph->first_ready = node;
    }
}

void weft_node_consider(WeftNode *node)
{
    if (node->end) {
        weft_end_notice(node->end);
        return;
    }
    if (node->drops && weft_node_drop_surplus(node))
        weft_node_consider_producers(node);
    if (node->state != WEFT_NODE_WAITING || node->graph->phase != WEFT_PHASE_RUNNING)
        return;
    if (weft_node_has_routine_packet(node)) {
        make_ready(node);
        return;
    }
    const WeftMove move = weft_node_next_move(node);
    if (move.action != WEFT_ACTION_WAIT)
        make_ready(node);
    node->lacks_room = move.for_room;
    node->graph->under_pressure |= node->lacks_room;
}

void weft_node_consider_producers(const WeftNode *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        WeftNode *producer = node->inputs[i].stream->producer;
        if (producer->lacks_room || producer->end || node->inputs[i].closed)
            weft_node_consider(producer);
    }
}

void weft_node_consider_consumers(const WeftNode *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        for (WeftQueue *queue = node->outputs[i].consumers; queue; queue = queue->next)
            if (queue->consumer->state == WEFT_NODE_WAITING || queue->consumer->drops)
                weft_node_consider(queue->consumer);
}

static size_t draw(WeftNetwork *graph, size_t count)
{
    graph->random = graph->random * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(graph->random >> 33) % count;
}

WeftNode *weft_network_take_ready(WeftNetwork *graph)
{
    WeftNode *before = NULL, **link = &graph->first_ready;
    for (size_t n = graph->desc.replay_seed ? draw(graph, graph->ready_count) : 0; n > 0; n--) {
        before = *link;
        link = &before->next_ready;
    }
    WeftNode *node = *link;
    *link = node->next_ready;
    if (graph->last_ready == node)
        graph->last_ready = before;
    graph->ready_count--;
    return node;
}

void weft_node_sleep(WeftNode *node, int64_t due_ns)
{
    node->due_ns = due_ns;
    if (node->sleeping)
        return;
    node->sleeping = true;
    node->next_sleeper = node->graph->sleepers;
    node->graph->sleepers = node;
}

int64_t weft_network_wake_sleepers(WeftNetwork *graph)
{
    const int64_t now = weft_clock_ns();
    int64_t wait = WEFT_LONGEST_WAIT_NS;
    for (WeftNode **link = &graph->sleepers; *link;) {
        WeftNode *node = *link;
        /* One that nobody needs any more is closed without waiting for its time. */
        if (node->state != WEFT_NODE_DONE && node->due_ns > now) {
            wait = WEFT_MIN(wait, node->due_ns - now);
            link = &node->next_sleeper;
            continue;
        }
        *link = node->next_sleeper;
        node->sleeping = false;
        weft_node_consider(node);
    }
    return wait;
}
