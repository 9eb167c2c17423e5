/* Running a graph. Every thread runs the same loop: take a ready node, run one step without the
 * lock, publish what it did, and look again at the node and its neighbours. */
#include <stdlib.h>

#include "graph/internal.h"

/* A signal handler can set the cancel flag but cannot wake a thread, so no wait is longer. */
enum { LONGEST_WAIT_NS = 50000000 };

static void record_failure(WeftNetwork *graph, WeftStatus status, const WeftError *err)
{
    if (graph->status != WEFT_OK)
        return;
    /* Whatever an interrupted node reports, the cause was the interruption. */
    if (weft_atomic_load(graph->desc.cancel))
        graph->status = weft_fail(&graph->error, WEFT_CANCELLED, "the run was cancelled");
    else
        graph->status = weft_fail(&graph->error, status, "%s", err->message);
    weft_atomic_store(graph->desc.cancel, 1);
}

static bool should_stop(WeftNetwork *graph)
{
    if (weft_atomic_load(graph->desc.cancel) && graph->status == WEFT_OK)
        graph->status = weft_fail(&graph->error, WEFT_CANCELLED, "the run was cancelled");
    return graph->status != WEFT_OK;
}

/* The ready list is a stack, so a packet is followed downstream while it is in cache. Nodes that
 * could run for ever join at the bottom instead, and so take turns. */
static void consider(WeftNetwork *graph, WeftNode *node)
{
    if (node->state != WEFT_NODE_WAITING || weft_node_next_move(node).action == WEFT_ACTION_WAIT)
        return;
    node->state = WEFT_NODE_READY;
    node->next_ready = NULL;
    if (graph->ready_count++ == 0) {
        graph->first_ready = graph->last_ready = node;
    } else if (node->input_count == 0 || node->again) {
        graph->last_ready->next_ready = node;
        graph->last_ready = node;
    } else {
        node->next_ready = graph->first_ready;
        graph->first_ready = node;
    }
}

static void consider_producers(WeftNetwork *graph, const WeftNode *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        consider(graph, node->inputs[i].stream->producer);
}

static size_t draw(WeftNetwork *graph, size_t count)
{
    graph->random = graph->random * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(graph->random >> 33) % count;
}

static WeftNode *take_ready(WeftNetwork *graph)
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

static WeftStatus publish(WeftNode *node, WeftError *err)
{
    bool delivered = true;
    for (size_t i = 0; i < node->outbox_count; i++) {
        const WeftEmission *emission = &node->outbox[i];
        for (WeftQueue *queue = emission->stream->consumers; queue; queue = queue->next)
            delivered = delivered && (queue->closed || weft_queue_push(queue, emission->packet));
        weft_packet_unref(emission->packet);
    }
    node->stats.packets_out += node->outbox_count;
    node->outbox_count = 0;
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i].published = node->outputs[i].own;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].close_requested)
            weft_queue_close(&node->inputs[i]);
    return delivered ? WEFT_OK : weft_fail_memory(err);
}

/* Returns how long a thread may wait before the next sleeper is due. */
static int64_t wake_sleepers(WeftNetwork *graph, int64_t now)
{
    int64_t wait = LONGEST_WAIT_NS;
    for (WeftNode **link = &graph->sleepers; *link;) {
        WeftNode *node = *link;
        /* One that nobody needs any more is closed without waiting for its time. */
        if (node->state == WEFT_NODE_WAITING && node->wake_ns > now) {
            wait = WEFT_MIN(wait, node->wake_ns - now);
            link = &node->next_sleeper;
            continue;
        }
        *link = node->next_sleeper;
        node->sleeping = false;
        consider(graph, node);
    }
    return wait;
}

static void finish_step(WeftNetwork *graph, WeftNode *node)
{
    node->state = node->closed ? WEFT_NODE_DONE : WEFT_NODE_WAITING;
    if (node->closed) {
        graph->live_count--;
        graph->damaged_count -= node->damage != NULL;
    }
    if (node->wake_ns != WEFT_NO_TIME) {
        node->sleeping = true;
        node->next_sleeper = graph->sleepers;
        graph->sleepers = node;
    }
    consider_producers(graph, node);
    consider(graph, node);
    for (size_t i = 0; i < node->output_count; i++)
        for (WeftQueue *queue = node->outputs[i].consumers; queue; queue = queue->next)
            consider(graph, queue->consumer);
}

/* Returns the time at which the step ended. */
static int64_t run_step(WeftNetwork *graph, WeftNode *node, WeftError *err)
{
    weft_node_begin_move(node, weft_node_next_move(node));
    node->state = WEFT_NODE_RUNNING;
    graph->running_count++;
    /* Taking a packet made room, so its producer can work on the next one meanwhile. */
    if (graph->desc.threads > 1)
        consider_producers(graph, node);
    if (graph->idle_count && (graph->ready_count || graph->sleepers))
        weft_monitor_wake_one(graph->monitor);
    weft_monitor_unlock(graph->monitor);

    const int64_t start = weft_clock_ns();
    WeftStatus status = weft_node_make_move(node, err);
    const int64_t end = weft_clock_ns();

    weft_monitor_lock(graph->monitor);
    graph->running_count--;
    graph->steps_since_search++;
    node->stats.busy_ns += end - start;
    node->stats.steps += node->move.action == WEFT_ACTION_PROCESS;
    if (status == WEFT_OK || (status == WEFT_DAMAGED && weft_node_hold_damage(node, err)))
        status = publish(node, err);
    if (status == WEFT_OK)
        finish_step(graph, node);
    else
        record_failure(graph, status, err);
    return end;
}

/* In steps. A search visits every node, so this keeps its cost per step constant. */
static size_t search_period(const WeftNetwork *graph)
{
    return 64 + 8 * graph->node_count;
}

/* One part of a graph can be stuck while another runs on, so this also looks now and then. Returns
 * whether it did anything. */
static bool resolve_waits(WeftNetwork *graph, WeftError *err)
{
    const bool quiet = graph->ready_count == 0 && graph->running_count == 0;
    if (!quiet && graph->steps_since_search < search_period(graph))
        return false;
    graph->steps_since_search = 0;
    WeftNode *freed;
    const bool stalled = quiet && !graph->sleepers && !graph->damaged_count;
    WeftStatus status = weft_network_break_deadlock(graph, stalled, &freed, err);
    if (status == WEFT_OK && !freed)
        status = weft_network_release_damage(graph, err);
    if (status != WEFT_OK)
        record_failure(graph, status, err);
    if (freed)
        consider(graph, freed);
    return freed || status != WEFT_OK;
}

static void tick(WeftNetwork *graph, int64_t now)
{
    if (!graph->desc.tick || graph->ticking || now < graph->next_tick_ns)
        return;
    graph->ticking = true;
    graph->next_tick_ns = now + graph->desc.tick_ns;
    weft_monitor_unlock(graph->monitor);
    graph->desc.tick(graph->desc.user);
    weft_monitor_lock(graph->monitor);
    graph->ticking = false;
}

static void work(void *user)
{
    WeftNetwork *graph = user;
    WeftError err;
    err.message[0] = '\0';
    weft_monitor_lock(graph->monitor);
    while (graph->live_count && !should_stop(graph)) {
        const int64_t wait =
            graph->sleepers ? wake_sleepers(graph, weft_clock_ns()) : LONGEST_WAIT_NS;
        if (resolve_waits(graph, &err))
            continue;
        if (graph->ready_count) {
            tick(graph, run_step(graph, take_ready(graph), &err));
            continue;
        }
        graph->idle_count++;
        weft_monitor_wait_for(graph->monitor, wait);
        graph->idle_count--;
        /* With no steps to count, as while another thread waits on a pipe, a search is due. */
        if (!graph->ready_count)
            graph->steps_since_search += search_period(graph);
        tick(graph, weft_clock_ns());
    }
    weft_monitor_wake_all(graph->monitor);
    weft_monitor_unlock(graph->monitor);
}

static void open_nodes(WeftNetwork *graph, WeftError *err)
{
    for (size_t i = 0; i < graph->node_count && !should_stop(graph); i++) {
        WeftNode *node = graph->nodes[i];
        const int64_t start = weft_clock_ns();
        WeftStatus status = node->kind->open ? node->kind->open(node, node->self, err) : WEFT_OK;
        node->opened = status == WEFT_OK;
        weft_monitor_lock(graph->monitor);
        node->stats.busy_ns += weft_clock_ns() - start;
        if (status == WEFT_OK)
            status = publish(node, err);
        if (status != WEFT_OK)
            record_failure(graph, status, err);
        weft_monitor_unlock(graph->monitor);
    }
}

static void run_steps(WeftNetwork *graph, WeftError *err)
{
    const size_t helper_count = WEFT_MIN(graph->desc.threads, graph->node_count) - 1;
    WeftThread **helpers = calloc(WEFT_MAX(helper_count, 1), sizeof *helpers);
    if (!helpers) {
        record_failure(graph, weft_fail_memory(err), err);
        return;
    }

    weft_monitor_lock(graph->monitor);
    graph->live_count = graph->node_count;
    graph->next_tick_ns = weft_clock_ns() + graph->desc.tick_ns;
    for (size_t i = 0; i < graph->node_count; i++)
        consider(graph, graph->nodes[i]);
    for (size_t i = 0; i < helper_count && graph->status == WEFT_OK; i++) {
        const WeftStatus status = weft_thread_start(work, graph, &helpers[i], err);
        if (status != WEFT_OK)
            record_failure(graph, status, err);
    }
    weft_monitor_unlock(graph->monitor);

    work(graph);
    for (size_t i = 0; i < helper_count; i++)
        weft_thread_join(helpers[i]);
    free(helpers);
}

static void close_nodes(WeftNetwork *graph)
{
    for (size_t n = graph->node_count; n-- > 0;) {
        WeftNode *node = graph->nodes[n];
        weft_node_close(node);
        for (size_t i = 0; i < node->input_count; i++)
            weft_queue_close(&node->inputs[i]);
    }
}

static void verify_nodes(WeftNetwork *graph, WeftError *err)
{
    for (size_t i = 0; i < graph->node_count && graph->status != WEFT_CANCELLED; i++) {
        WeftNode *node = graph->nodes[i];
        if (!node->opened || !node->kind->verify)
            continue;
        const WeftStatus status = node->kind->verify(node, node->self, err);
        if (status != WEFT_OK) {
            graph->status = weft_fail(&graph->error, status, "%s", err->message);
            return;
        }
    }
}

/* Once the first output has its name, a cancellation comes too late. */
static void commit_nodes(WeftNetwork *graph)
{
    for (size_t i = 0; i < graph->node_count && graph->status == WEFT_OK; i++) {
        WeftNode *node = graph->nodes[i];
        if (node->kind->commit)
            graph->status = node->kind->commit(node, node->self, &graph->error);
    }
}

static void set_limits(WeftNetwork *graph)
{
    const size_t share = graph->desc.budget / WEFT_MAX(graph->queue_count, 1) / 2;
    graph->desc.queue_bytes = WEFT_MAX(WEFT_MIN(graph->desc.queue_bytes, share), 1);
    for (size_t n = 0; n < graph->node_count; n++)
        for (size_t i = 0; i < graph->nodes[n]->input_count; i++)
            graph->nodes[n]->inputs[i].limit = graph->desc.queue_bytes;
}

WeftStatus weft_network_run(WeftNetwork *graph, WeftError *err)
{
    if (graph->has_run)
        return weft_fail(err, WEFT_INVALID, "a graph runs only once");
    graph->has_run = true;
    set_limits(graph);

    WeftError scratch;
    scratch.message[0] = '\0';
    open_nodes(graph, &scratch);
    if (graph->status == WEFT_OK && graph->node_count)
        run_steps(graph, &scratch);
    close_nodes(graph);
    verify_nodes(graph, &scratch);
    if (!should_stop(graph))
        commit_nodes(graph);
    if (graph->status != WEFT_OK)
        return weft_fail(err, graph->status, "%s", graph->error.message);
    return WEFT_OK;
}
