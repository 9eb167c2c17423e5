/* One step: take the node's packets, run it without the lock, publish what it did, and look again
 * at the node and its neighbours. */
#include "graph/internal.h"

/* Below SHORT_NS, sharing steps among threads costs more than it gains. */
enum { SHORT_NS = 2000, VERY_LONG_NS = 100000, QUICK_SLOWNESS = 4, MOST_SLOWNESS = 8 };
enum { LONGEST_BURST = 64, SMALL_PACKET = 512 };

bool weft_node_is_quick(const WeftNode *node)
{
    return node->slowness <= QUICK_SLOWNESS;
}

/* One slow step in five makes a node slow; a lone interrupt does not. */
static void note_duration(WeftNode *node, int64_t total_ns, int steps)
{
    node->stats.busy_ns += total_ns;
    const int64_t nanoseconds = total_ns / steps;
    if (nanoseconds > VERY_LONG_NS || node->move.action == WEFT_ACTION_OPEN)
        node->slowness = MOST_SLOWNESS;
    else if (nanoseconds > SHORT_NS)
        node->slowness = (uint8_t)WEFT_MIN(node->slowness + QUICK_SLOWNESS, MOST_SLOWNESS);
    else if (node->slowness)
        node->slowness--;
}

static WeftStatus publish(WeftNode *node, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < node->outbox_count; i++) {
        const WeftEmission *emission = &node->outbox[i];
        if (status == WEFT_OK)
            status = weft_stream_deliver(emission->stream, emission->packet, err);
        else
            weft_packet_discard(emission->packet, &node->graph->dead);
    }
    node->outbox_count = 0;
    for (size_t i = 0; i < node->output_count; i++)
        weft_stream_publish(&node->outputs[i]);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].close_requested)
            weft_queue_close(&node->inputs[i]);
    return status;
}

static void finish(WeftNode *node)
{
    WeftNetwork *graph = node->graph;
    node->state = node->closed ? WEFT_NODE_DONE : WEFT_NODE_WAITING;
    if (node->closed) {
        graph->live_count--;
        graph->damaged_count -= node->at_damage;
    }
    if (node->wake_ns != WEFT_NO_TIME)
        weft_node_sleep(node, node->wake_ns);
    weft_node_consider_producers(node);
    weft_node_consider(node);
    weft_node_consider_consumers(node);
}

static void begin(WeftRunner *runner, WeftNode *node, WeftMove move)
{
    WeftNetwork *graph = node->graph;
    weft_node_begin_move(node, move);
    node->state = WEFT_NODE_RUNNING;
    graph->running_count++;
    const bool is_quick = weft_node_is_quick(node);
    if (is_quick)
        graph->quick_runner = runner;
    /* Taking a packet made room, so its producer can work on the next one meanwhile. */
    if (graph->desc.threads > 1)
        weft_node_consider_producers(node);
    if (!is_quick || graph->dead || graph->desc.trace)
        runner->clock_ns = 0;
    if (graph->idle_count)
        weft_network_call_runners(graph);
}

static WeftStatus end_step(WeftNode *node, WeftStatus status, WeftError *err)
{
    if (status == WEFT_OK && node->marks_damage)
        weft_node_hold_at_mark(node);
    const bool may_wait = status == (node->holds_fault ? WEFT_FAILED : WEFT_DAMAGED);
    if (status == WEFT_OK || (may_wait && weft_node_hold_damage(node, err)))
        status = publish(node, err);
    node->is_routine = weft_node_is_routine(node);
    return status;
}

/* Sets `*start_ns` and the runner's clock to the step's start and end. */
static WeftStatus take_step(WeftRunner *runner, WeftNode *node, WeftMove move, int64_t *start_ns)
{
    weft_network_unlock(runner->graph);
    /* Reading the clock is much of a quick step's cost, so it starts when the last one ended. */
    *start_ns = runner->clock_ns ? runner->clock_ns : weft_clock_ns();
    const WeftStatus status = weft_node_make_move(node, &runner->error);
    runner->clock_ns = weft_clock_ns();
    weft_network_lock(runner->graph);
    node->stats.steps += move.action == WEFT_ACTION_PROCESS;
    return end_step(node, status, &runner->error);
}

/* With small packets and quick steps, it is the node that is worth keeping in cache. */
static bool may_burst(const WeftNode *node, WeftMove move)
{
    const WeftNetworkDesc *desc = &node->graph->desc;
    return move.action == WEFT_ACTION_PROCESS && node->slowness == 0 && node->output_count <= 1 &&
           !desc->replay_seed && !desc->trace && weft_node_has_routine_packet(node);
}

/* What weft_node_begin_move() and weft_node_make_move() do for a routine packet. */
static WeftStatus process_next(WeftNetwork *graph, WeftNode *node, WeftError *err)
{
    WeftQueue *queue = node->inputs;
    WeftPacket *packet = weft_queue_pop(queue);
    node->step.packet = node->packets[0] = packet;
    node->step.key = queue->stepped_to = packet->key;
    node->advanced_to = packet->key + 1;
    if (node->bounds)
        node->bounds[0] = weft_queue_is_drained(queue) ? INT64_MAX : weft_queue_frontier(queue);
    weft_monitor_unlock(graph->monitor);
    const WeftStatus status = node->kind->process(node, node->self, &node->step, err);
    if (!node->again) {
        node->packets[0] = NULL;
        weft_packet_unref(packet);
    }
    weft_monitor_lock(graph->monitor);
    return status;
}

/* What end_step() does if the node has sent one packet, for one queue that takes any. */
static bool hand_on(WeftNetwork *graph, WeftNode *node, WeftQueue *next)
{
    if (node->outbox_count != 1 || next->next || next->consumer->input_type ||
        node->inputs->close_requested)
        return false;
    WeftPacket *packet = node->outbox->packet;
    if (!weft_queue_push(next, packet))
        return false;
    node->outbox_count = 0;
    node->stats.packets_out++;
    graph->latest_key = WEFT_MAX(graph->latest_key, packet->key);
    weft_stream_publish(node->outputs);
    return true;
}

/* Any step may block, so each one's packets are still published before the next begins. */
static WeftStatus take_burst(WeftRunner *runner, WeftNode *node, int *steps)
{
    WeftNetwork *graph = runner->graph;
    WeftStatus status = WEFT_OK;
    int taken = 0;
    node->move = (WeftMove){.action = WEFT_ACTION_PROCESS, .queue = node->inputs};
    node->step.resumed = false;
    for (bool has_news = true; taken < LONGEST_BURST && status == WEFT_OK; taken++) {
        if (!weft_node_has_routine_packet(node) ||
            weft_queue_at(node->inputs, 0)->bytes > SMALL_PACKET ||
            weft_atomic_load(graph->desc.cancel))
            break;
        if (has_news || node->inputs->stream->producer->lacks_room) {
            weft_node_consider_producers(node);
            weft_node_consider_consumers(node);
            weft_network_call_runners(graph);
        }
        status = process_next(graph, node, &runner->error);
        WeftQueue *next = node->output_count ? node->outputs->consumers : NULL;
        if (status == WEFT_OK && next && hand_on(graph, node, next)) {
            node->is_routine &= !node->again && !node->paused;
            has_news = next->consumer->state == WEFT_NODE_WAITING || next->consumer->drops;
        } else {
            status = end_step(node, status, &runner->error);
            has_news = node->output_count > 0;
        }
    }
    node->stats.steps += (uint64_t)taken;
    *steps += taken;
    runner->clock_ns = weft_clock_ns();
    return status;
}

void weft_runner_step(WeftRunner *runner, WeftNode *node)
{
    WeftNetwork *graph = runner->graph;
    const WeftMove routine = {.action = WEFT_ACTION_PROCESS, .queue = node->inputs};
    const WeftMove move = weft_node_has_routine_packet(node) ? routine : weft_node_next_move(node);
    if (move.action == WEFT_ACTION_WAIT) {
        node->state = WEFT_NODE_WAITING;
        weft_node_consider(node);
        return;
    }
    begin(runner, node, move);
    int64_t start;
    int steps = 1;
    WeftStatus status = take_step(runner, node, move, &start);
    if (graph->desc.trace)
        weft_trace_step(runner, node, start, runner->clock_ns);
    if (status == WEFT_OK && may_burst(node, move))
        status = take_burst(runner, node, &steps);
    graph->running_count--;
    graph->steps += (uint64_t)steps;
    if (graph->quick_runner == runner)
        graph->quick_runner = NULL;
    note_duration(node, runner->clock_ns - start, steps);
    if (status == WEFT_OK)
        finish(node);
    else
        weft_network_fail(graph, status, &runner->error);
}
