/* Starting a graph, feeding it, taking its results, and waiting for it. */
#include "job/graph/state.h"

static int64_t nanoseconds(int64_t timeout)
{
    /* Decades are as good as for ever, and more would overflow a deadline. */
    return timeout < 0 || timeout > INT64_MAX / 4000 ? -1 : timeout * 1000;
}

static WeftStatus outcome_of(const WeftRun *run, WeftError *err)
{
    const WeftStatus status = run->outcome.status;
    return status == WEFT_OK ? WEFT_OK : weft_fail(err, status, "%s", run->outcome.message);
}

WeftStatus weft_run_health(WeftGraph *graph, WeftError *err)
{
    const WeftRun *run = graph->run;
    if (!run->is_over)
        return weft_network_status(run->network, err);
    if (run->outcome.status != WEFT_OK)
        return outcome_of(run, err);
    return weft_fail(err, WEFT_INVALID, "the run is over\nhint: weft_graph_start() begins another");
}

WeftStatus weft_graph_lock_run(WeftGraph *graph, bool needs_health, WeftError *err)
{
    weft_monitor_lock(graph->monitor);
    const WeftStatus status =
        !graph->run ? weft_fail(err, WEFT_INVALID,
                                "the graph has not started\nhint: call weft_graph_start() first")
        : needs_health && (graph->run->is_over || weft_atomic_load(&graph->cancel))
            ? weft_run_health(graph, err)
            : WEFT_OK;
    if (status != WEFT_OK)
        weft_monitor_unlock(graph->monitor);
    return status;
}

void weft_graph_step_out(WeftGraph *graph)
{
    graph->visitors++;
    weft_monitor_unlock(graph->monitor);
}

void weft_graph_step_in(WeftGraph *graph)
{
    weft_monitor_lock(graph->monitor);
    if (--graph->visitors == 0 && graph->run->is_over)
        weft_monitor_wake_all(graph->monitor);
}

/* With the lock held. Nothing waits long for a run that is over, so its visitors soon leave. */
static WeftStatus clear_last_run(WeftGraph *graph, WeftError *err)
{
    while (graph->visitors && !weft_graph_is_running(graph))
        weft_monitor_wait(graph->monitor);
    if (weft_graph_is_running(graph))
        return weft_fail(err, WEFT_INVALID,
                         "the graph is already running\n"
                         "hint: call weft_graph_wait_done() before starting it again");
    if (!graph->run)
        return WEFT_OK; /* So a cancellation that came before the first start still counts. */
    weft_run_destroy(graph->run);
    graph->run = NULL;
    weft_atomic_store(&graph->cancel, 0);
    weft_monitor_lock(graph->log_monitor);
    weft_warnings_release(&graph->warnings);
    weft_monitor_unlock(graph->log_monitor);
    return WEFT_OK;
}

/* With the lock held, which it frees meanwhile. */
static WeftStatus wait_done(WeftGraph *graph, int64_t timeout_ns, WeftError *err)
{
    WeftRun *run = graph->run;
    WeftError result;
    weft_graph_step_out(graph);
    const WeftStatus status = weft_network_wait_done(run->network, timeout_ns, &result);
    weft_graph_step_in(graph);
    if (status == WEFT_TIMED_OUT)
        return weft_fail(err, status, "%s", result.message);
    if (!run->is_over) {
        run->is_over = true;
        run->ended_ns = weft_clock_ns();
        weft_fail(&run->outcome, status, "%s", status == WEFT_OK ? "" : result.message);
    }
    return outcome_of(run, err);
}

WeftStatus weft_graph_start(WeftGraph *graph, WeftError *err)
{
    weft_monitor_lock(graph->monitor);
    WeftStatus status = clear_last_run(graph, err);
    if (status == WEFT_OK)
        status = weft_run_create(graph, false, &graph->run, err);
    if (status == WEFT_OK) {
        WeftNetwork *network = graph->run->network;
        graph->run->started_ns = weft_clock_ns();
        weft_graph_step_out(graph);
        status = weft_network_start(network, err);
        weft_graph_step_in(graph);
        while (status != WEFT_OK && wait_done(graph, -1, NULL) == WEFT_TIMED_OUT)
            continue;
    }
    weft_monitor_unlock(graph->monitor);
    return status;
}

/* Takes the lock, unless it fails. */
static WeftStatus lock_feed(WeftGraph *graph, const char *stream, WeftFeed **out, WeftError *err)
{
    WeftStatus status = weft_graph_lock_run(graph, true, err);
    if (status != WEFT_OK)
        return status;
    stream = stream ? stream : "";
    *out = weft_names_get(&graph->run->feed_names, stream);
    if (*out)
        return WEFT_OK;
    WeftSuggestion suggestion = {.word = stream};
    for (const WeftFeed *feed = graph->run->feeds; feed; feed = feed->next)
        weft_suggestion_offer(&suggestion, feed->flow.wire->name);
    weft_fail_unknown(err, &suggestion, "the graph has no input named '%s'", stream);
    weft_monitor_unlock(graph->monitor);
    return WEFT_INVALID;
}

static void advance(WeftFeed *feed, int64_t bound)
{
    if (bound <= feed->flow.bound)
        return;
    feed->flow.bound = bound > WEFT_TIME_POST_STREAM ? INT64_MAX : bound;
    if (feed->flow.bound == INT64_MAX)
        weft_inlet_close(feed->inlet);
    else
        weft_inlet_advance(feed->inlet, bound);
}

/* With the lock held. The inlet has the last word if several threads feed one stream. */
static WeftStatus push(WeftGraph *graph, WeftFeed *feed, WeftPacket *packet, int64_t time,
                       WeftError *err)
{
    const bool unordered = graph->blueprint.unordered_inputs;
    weft_graph_step_out(graph);
    const WeftStatus status = weft_inlet_push(feed->inlet, packet, time, unordered, err);
    weft_graph_step_in(graph);
    if (status != WEFT_OK || unordered)
        return status;
    feed->flow.last = WEFT_MAX(feed->flow.last, time);
    if (weft_time_is_final(time))
        advance(feed, INT64_MAX);
    else
        feed->flow.bound = WEFT_MAX(feed->flow.bound, time + 1);
    return WEFT_OK;
}

WeftStatus weft_graph_send(WeftGraph *graph, const char *stream, WeftPacket *packet, int64_t time,
                           WeftError *err)
{
    if (weft_packet_is_eof(packet) && !graph->task_home.serves_jobs) {
        weft_packet_unref(packet);
        return weft_graph_advance_input(graph, stream, INT64_MAX, err);
    }
    WeftFeed *feed;
    WeftStatus status = lock_feed(graph, stream, &feed, err);
    if (status == WEFT_OK) {
        if (!weft_outflow_is_plain(&feed->flow, packet, time))
            status = weft_outflow_check(&feed->flow, packet, time,
                                        graph->blueprint.unordered_inputs, err);
        if (status == WEFT_OK) {
            status = push(graph, feed, packet, time, err);
            packet = NULL;
        }
        weft_monitor_unlock(graph->monitor);
    }
    weft_packet_unref(packet);
    return status;
}

WeftStatus weft_graph_wait_room(WeftGraph *graph, const char *stream, int64_t timeout,
                                WeftError *err)
{
    WeftFeed *feed;
    WeftStatus status = lock_feed(graph, stream, &feed, err);
    if (status != WEFT_OK)
        return status;
    weft_graph_step_out(graph);
    status = weft_inlet_wait_room(feed->inlet, nanoseconds(timeout), err);
    weft_graph_step_in(graph);
    weft_monitor_unlock(graph->monitor);
    return status;
}

WeftStatus weft_graph_advance_input(WeftGraph *graph, const char *stream, int64_t bound,
                                    WeftError *err)
{
    WeftFeed *feed;
    const WeftStatus status = lock_feed(graph, stream, &feed, err);
    if (status != WEFT_OK)
        return status;
    advance(feed, bound);
    weft_monitor_unlock(graph->monitor);
    return WEFT_OK;
}

WeftStatus weft_graph_close_input(WeftGraph *graph, const char *stream, WeftError *err)
{
    if (stream)
        return weft_graph_advance_input(graph, stream, INT64_MAX, err);
    const WeftStatus status = weft_graph_lock_run(graph, true, err);
    if (status != WEFT_OK)
        return status;
    for (WeftFeed *feed = graph->run->feeds; feed; feed = feed->next)
        advance(feed, INT64_MAX);
    weft_monitor_unlock(graph->monitor);
    return WEFT_OK;
}

WeftStatus weft_graph_stop(WeftGraph *graph, WeftError *err)
{
    const WeftStatus status = weft_graph_lock_run(graph, true, err);
    if (status != WEFT_OK)
        return status;
    weft_network_retire_sources(graph->run->network);
    weft_monitor_unlock(graph->monitor);
    return weft_graph_close_input(graph, NULL, err);
}

WeftStatus weft_poller_next(WeftPoller *poller, int64_t timeout, WeftPacket **out, WeftError *err)
{
    *out = NULL;
    WeftGraph *graph = poller->graph;
    WeftStatus status = weft_graph_lock_run(graph, false, err);
    if (status != WEFT_OK)
        return status;
    WeftOutlet *outlet = poller->outlet;
    weft_graph_step_out(graph);
    status = outlet ? weft_outlet_take(outlet, nanoseconds(timeout), out, err)
                    : weft_fail(err, WEFT_INVALID, "the poller on '%s' is for the next run",
                                poller->stream);
    weft_graph_step_in(graph);
    weft_monitor_unlock(graph->monitor);
    return status;
}

/* Takes the lock, unless it fails. */
static WeftStatus lock_to_wait(WeftGraph *graph, const char *function, WeftError *err)
{
    const WeftStatus status = weft_graph_lock_run(graph, false, err);
    if (status != WEFT_OK || !weft_network_is_own_thread(graph->run->network))
        return status;
    weft_monitor_unlock(graph->monitor);
    return weft_fail(err, WEFT_INVALID,
                     "%s() was called from a node or a callback, and would wait for itself\n"
                     "hint: call it from one of the program's threads",
                     function);
}

WeftStatus weft_graph_wait_idle(WeftGraph *graph, int64_t timeout, WeftError *err)
{
    WeftStatus status = lock_to_wait(graph, __func__, err);
    if (status != WEFT_OK)
        return status;
    WeftNetwork *network = graph->run->network;
    weft_graph_step_out(graph);
    status = weft_network_wait_idle(network, nanoseconds(timeout), err);
    weft_graph_step_in(graph);
    weft_monitor_unlock(graph->monitor);
    return status;
}

WeftStatus weft_graph_wait_done(WeftGraph *graph, int64_t timeout, WeftError *err)
{
    WeftStatus status = lock_to_wait(graph, __func__, err);
    if (status != WEFT_OK)
        return status;
    status = wait_done(graph, nanoseconds(timeout), err);
    weft_monitor_unlock(graph->monitor);
    return status;
}

int weft_graph_running(WeftGraph *graph)
{
    weft_monitor_lock(graph->monitor);
    const bool is_running = weft_graph_is_running(graph);
    weft_monitor_unlock(graph->monitor);
    return is_running;
}

void weft_graph_cancel(WeftGraph *graph)
{
    weft_atomic_store(&graph->cancel, 1);
}
