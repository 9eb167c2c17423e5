/* The loop that every runner is in, and how the runners share the work.
 *
 * Threads that pass short steps to each other spend their time on the lock and on waking. So one
 * runner takes all the quick steps, and calls the others when it begins a slow one. In case a quick
 * step turns out to block, one idle runner keeps watch. */
#include "graph/internal.h"

enum { WATCH_NS = 1000000 };

void weft_network_call_runners(WeftNetwork *graph)
{
    size_t wanted = WEFT_MIN(graph->ready_count + (graph->sleepers != NULL), graph->idle_count);
    if (graph->quick_runner)
        wanted = graph->watched ? 0 : WEFT_MIN(wanted, 1);
    /* The runner that wakes calls the next. */
    if (graph->called_count < wanted) {
        graph->called_count++;
        weft_monitor_wake_one(graph->monitor);
    }
}

static bool may_be_stuck(const WeftNetwork *graph)
{
    return graph->under_pressure || graph->has_cycles || graph->damaged_count ||
           graph->open_inlets == 0;
}

static bool is_over(WeftNetwork *graph)
{
    return graph->phase != WEFT_PHASE_RUNNING || (!graph->live_count && !graph->holds) ||
           weft_network_has_failed(graph);
}

/* One part of a graph can be stuck while another runs on, so this also looks now and then. A search
 * visits every node, so its period keeps the cost per step constant. True if it did anything. */
static bool resolve_waits(WeftNetwork *graph)
{
    if (!weft_network_is_quiet(graph) && graph->steps < graph->next_search)
        return false;
    graph->next_search = graph->steps + 64 + 32 * graph->node_count;
    return may_be_stuck(graph) && weft_network_break_deadlock(graph);
}

void weft_network_stir(WeftNetwork *graph)
{
    if (graph->phase != WEFT_PHASE_RUNNING)
        return;
    while (weft_network_is_quiet(graph) && !is_over(graph) && resolve_waits(graph))
        continue;
    if (is_over(graph))
        weft_monitor_wake_all(graph->monitor);
    else if (weft_network_is_quiet(graph))
        weft_network_wake_callers(graph);
    else
        weft_network_call_runners(graph);
}

static bool tick(WeftRunner *runner)
{
    WeftNetwork *graph = runner->graph;
    if (!graph->desc.tick || graph->ticking || runner->clock_ns < graph->next_tick_ns)
        return false;
    graph->ticking = true;
    graph->next_tick_ns = runner->clock_ns + graph->desc.tick_ns;
    weft_network_unlock(graph);
    graph->desc.tick(graph->desc.user);
    weft_network_lock(graph);
    graph->ticking = false;
    runner->clock_ns = 0;
    return true;
}

static void rest(WeftRunner *runner, int64_t longest_ns)
{
    WeftNetwork *graph = runner->graph;
    if (graph->dead) {
        weft_network_unlock(graph);
        weft_network_lock(graph);
        return;
    }
    if (weft_network_is_quiet(graph))
        weft_network_wake_callers(graph);

    const bool watches = !graph->watched && graph->quick_runner;
    const uint64_t steps = graph->steps;
    graph->watched |= watches;
    graph->idle_count++;
    const int64_t start = weft_clock_ns();
    weft_monitor_wait_for(graph->monitor, watches ? WEFT_MIN(longest_ns, WATCH_NS) : longest_ns);
    runner->clock_ns = weft_clock_ns();
    graph->idle_count--;
    graph->called_count -= graph->called_count > 0;
    if (watches)
        graph->watched = false;
    if (graph->steps == steps && runner->clock_ns - start >= WATCH_NS) {
        graph->quick_runner = NULL;
        /* With no steps to count, as while another thread waits on a pipe, a search is due. */
        graph->next_search = 0;
    }
}

static bool has_work(const WeftNetwork *graph)
{
    return graph->ready_count && !(graph->quick_runner && weft_node_is_quick(graph->first_ready));
}

void weft_runner_work(WeftRunner *runner)
{
    WeftNetwork *graph = runner->graph;
    while (!is_over(graph)) {
        const int64_t wait =
            graph->sleepers ? weft_network_wake_sleepers(graph) : WEFT_LONGEST_WAIT_NS;
        if (resolve_waits(graph) || tick(runner))
            continue;
        if (has_work(graph))
            weft_runner_step(runner, weft_network_take_ready(graph));
        else
            rest(runner, wait);
    }
    graph->phase = WEFT_PHASE_CLOSING;
    weft_monitor_wake_all(graph->monitor);
}
