/* One step: take the node's packets, run it without the lock, publish what it did, and look again
 * at the node and its neighbours. */
#include "graph/internal.h"

/* Below SHORT_NS, sharing steps among threads costs more than it gains. */
enum { SHORT_NS = 2000, VERY_LONG_NS = 100000, QUICK_SLOWNESS = 4, MOST_SLOWNESS = 8 };
enum { LONGEST_BURST = 32, SMALL_PACKET = 512 };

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
        graph->damaged_count -= node->damage != NULL;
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

/* Sets `*start_ns` and the runner's clock to the step's start and end, unless it is NULL. */
static WeftStatus take_step(WeftRunner *runner, WeftNode *node, WeftMove move, int64_t *start_ns)
{
    WeftNetwork *graph = runner->graph;
    begin(runner, node, move);
    weft_network_unlock(graph);

    /* Reading the clock is much of a quick step's cost, so it starts when the last one ended. */
    if (start_ns)
        *start_ns = runner->clock_ns ? runner->clock_ns : weft_clock_ns();
    WeftError *err = &runner->error;
    WeftStatus status = weft_node_make_move(node, err);
    if (start_ns)
        runner->clock_ns = weft_clock_ns();

    weft_network_lock(graph);
    graph->running_count--;
    graph->steps++;
    if (graph->quick_runner == runner)
        graph->quick_runner = NULL;
    node->stats.steps += move.action == WEFT_ACTION_PROCESS;
    if (status == WEFT_OK || (status == WEFT_DAMAGED && weft_node_hold_damage(node, err)))
        status = publish(node, err);
    node->is_routine = weft_node_is_routine(node);
    return status;
}

/* With small packets and quick steps, it is the node that is worth keeping in cache. */
static bool goes_straight_on(WeftNode *node)
{
    return weft_node_has_routine_packet(node) && node->slowness == 0 &&
           weft_queue_at(node->inputs, 0)->bytes <= SMALL_PACKET &&
           !node->graph->desc.replay_seed && !node->graph->desc.trace &&
           !weft_atomic_load(node->graph->desc.cancel);
}

void weft_runner_step(WeftRunner *runner, WeftNode *node)
{
    const WeftMove routine = {.action = WEFT_ACTION_PROCESS, .queue = node->inputs};
    const WeftMove move = weft_node_has_routine_packet(node) ? routine : weft_node_next_move(node);
    if (move.action == WEFT_ACTION_WAIT) {
        node->state = WEFT_NODE_WAITING;
        weft_node_consider(node);
        return;
    }
    int64_t start;
    WeftStatus status = take_step(runner, node, move, &start);
    if (node->graph->desc.trace)
        weft_trace_step(runner, node, start, runner->clock_ns);
    int steps = 1;
    for (; steps < LONGEST_BURST && status == WEFT_OK && goes_straight_on(node); steps++) {
        weft_node_consider_consumers(node);
        status = take_step(runner, node, routine, NULL);
    }
    if (steps > 1)
        runner->clock_ns = weft_clock_ns();
    note_duration(node, runner->clock_ns - start, steps);
    if (status == WEFT_OK)
        finish(node);
    else
        weft_network_fail(node->graph, status, &runner->error);
}
