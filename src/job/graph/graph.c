/* Making a graph, and building it before it runs. */
#include <stdlib.h>
#include <string.h>

#include "device/device.h"
#include "job/ffmpeg_tasks.h"
#include "job/graph/state.h"
#include "nodes/calculators/calculators.h"

WeftStatus weft_registry_create(WeftRegistry **out, WeftError *err)
{
    /* Filters added since the first release, whose names programs may have taken. */
    static const char *const yielding[] = {"tosdr", NULL};
    const WeftBuiltIns built_ins = {.types = weft_calculator_types,
                                    .find_media = weft_media_type_find,
                                    .yielding = yielding,
                                    .suggest_media = weft_media_type_suggest,
                                    .find_media_task = weft_ffmpeg_task_find};
    return weft_registry_create_with(&built_ins, out, err);
}

static void log_message(void *user, WeftLogLevel level, const char *message)
{
    WeftGraph *graph = user;
    if (level == WEFT_LOG_WARNING) {
        weft_monitor_lock(graph->log_monitor);
        weft_warnings_add(&graph->warnings, message);
        weft_monitor_unlock(graph->log_monitor);
    }
    if (graph->desc.log)
        graph->desc.log(graph->desc.log_user, level, message);
}

static bool own_text(WeftGraph *graph, const char **text)
{
    if (!*text)
        return true;
    *text = weft_arena_string(&graph->blueprint.arena, *text, strlen(*text));
    return *text != NULL;
}

static WeftStatus fill_graph(WeftGraph *graph, const WeftGraphDesc *desc, WeftError *err)
{
    graph->log = (WeftLog){log_message, graph};
    graph->watches_end = &graph->watches;
    graph->monitor = weft_monitor_create();
    graph->log_monitor = weft_monitor_create();
    graph->desc = *desc;
    graph->desc.path = graph->desc.text = NULL;
    if (!graph->monitor || !graph->log_monitor || !own_text(graph, &graph->desc.device) ||
        !own_text(graph, &graph->desc.capture) || !own_text(graph, &graph->desc.capture_frames))
        return weft_fail_memory(err);

    WeftStatus status = WEFT_OK;
    if (desc->registry)
        graph->finder.registry = weft_registry_ref(desc->registry);
    else
        status = weft_registry_create(&graph->finder.registry, err);
    if (status == WEFT_OK && (desc->path || desc->text))
        status = weft_blueprint_read(desc->path, desc->text, &graph->blueprint, &graph->read_faults,
                                     err);
    if (!desc->threads)
        graph->desc.threads = graph->blueprint.threads
                                  ? WEFT_MIN(graph->blueprint.threads, (uint32_t)WEFT_MAX_THREADS)
                                  : weft_core_count();
    graph->finder.wants_tasks = graph->blueprint.serves_jobs;
    graph->task_home = (WeftTaskHome){.log = graph->log,
                                      .device = graph->desc.device,
                                      .shared_device = graph->desc.shared_device,
                                      .threads = graph->desc.threads,
                                      .serves_jobs = graph->blueprint.serves_jobs};
    return status;
}

WeftStatus weft_graph_create(const WeftGraphDesc *desc, WeftGraph **out, WeftError *err)
{
    *out = NULL;
    WeftGraphDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftGraphDesc", err);
    if (status != WEFT_OK)
        return status;
    if (full.threads > WEFT_MAX_THREADS)
        return weft_fail(err, WEFT_INVALID, "at most %d threads are possible", WEFT_MAX_THREADS);
    WeftGraph *graph = calloc(1, sizeof *graph);
    status = graph ? fill_graph(graph, &full, err) : weft_fail_memory(err);
    if (status == WEFT_OK)
        *out = graph;
    else
        weft_graph_destroy(graph);
    return status;
}

static void release_givens(WeftGivens *givens)
{
    for (const WeftGiven *given = givens->first; given; given = given->next)
        weft_packet_unref(given->packet);
    weft_names_release(&givens->names);
}

void weft_graph_destroy(WeftGraph *graph)
{
    if (!graph)
        return;
    /* Nodes may call the graph until they have closed, so the run must still be whole. */
    if (weft_graph_is_running(graph)) {
        weft_graph_cancel(graph);
        while (weft_graph_wait_done(graph, WEFT_FOREVER, NULL) == WEFT_TIMED_OUT)
            continue;
    }
    if (weft_graph_is_running(graph)) {
        weft_log(&graph->log, WEFT_LOG_WARNING,
                 "a graph cannot be destroyed by its own node or callback; it is only cancelled");
        return;
    }
    weft_run_destroy(graph->run);
    release_givens(&graph->sides);
    release_givens(&graph->headers);
    weft_finder_release(&graph->finder);
    weft_faults_finish(&graph->read_faults, NULL);
    weft_blueprint_release(&graph->blueprint);
    weft_warnings_release(&graph->warnings);
    weft_monitor_destroy(graph->monitor);
    weft_monitor_destroy(graph->log_monitor);
    free(graph);
}

/* Takes the lock, unless it fails. */
static WeftStatus lock_before_start(WeftGraph *graph, const char *function, const char *name,
                                    WeftError *err)
{
    if (!name)
        return weft_fail(err, WEFT_INVALID, "%s() was given no name", function);
    weft_monitor_lock(graph->monitor);
    if (!weft_graph_is_running(graph))
        return WEFT_OK;
    weft_monitor_unlock(graph->monitor);
    return weft_fail(err, WEFT_INVALID,
                     "%s() cannot be called while the graph runs\n"
                     "hint: call it for '%s' before weft_graph_start()",
                     function, name);
}

static WeftStatus add_watch(WeftGraph *graph, const char *function, WeftPoller watch,
                            WeftPoller **out, WeftError *err)
{
    *out = NULL;
    const WeftStatus status = lock_before_start(graph, function, watch.stream, err);
    if (status != WEFT_OK)
        return status;
    watch.graph = graph;
    watch.stream = weft_arena_printf(&graph->blueprint.arena, "%s", watch.stream);
    *out = watch.stream ? weft_arena_copy(&graph->blueprint.arena, &watch, sizeof watch) : NULL;
    if (*out) {
        *graph->watches_end = *out;
        graph->watches_end = &(*out)->next;
    }
    weft_monitor_unlock(graph->monitor);
    return *out ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_graph_add_poller(WeftGraph *graph, const char *stream, WeftPoller **out,
                                 WeftError *err)
{
    return add_watch(graph, __func__, (WeftPoller){.stream = stream}, out, err);
}

WeftStatus weft_graph_add_callback(WeftGraph *graph, const char *stream, WeftPacketFn callback,
                                   void *user, WeftError *err)
{
    if (!callback)
        return weft_fail(err, WEFT_INVALID, "%s() was given no function", __func__);
    WeftPoller *watch;
    return add_watch(graph, __func__,
                     (WeftPoller){.stream = stream, .callback = callback, .user = user}, &watch,
                     err);
}

WeftStatus weft_graph_set_task_callback(WeftGraph *graph, WeftTaskCallbackFn callback, void *user,
                                        WeftError *err)
{
    const WeftStatus status = lock_before_start(graph, __func__, "the modules", err);
    if (status != WEFT_OK)
        return status;
    graph->task_home.callback = callback;
    graph->task_home.callback_user = user;
    weft_monitor_unlock(graph->monitor);
    return WEFT_OK;
}

static WeftGiven *find_given(WeftGraph *graph, WeftGivens *givens, const char *name)
{
    WeftGiven *given = weft_names_get(&givens->names, name);
    if (given)
        return given;
    given = WEFT_NEW(&graph->blueprint.arena, WeftGiven, 1);
    const char *copy = weft_arena_printf(&graph->blueprint.arena, "%s", name);
    if (!given || !copy || !weft_names_set(&givens->names, copy, given))
        return NULL;
    *given = (WeftGiven){.next = givens->first, .name = copy};
    return givens->first = given;
}

static WeftStatus give(WeftGraph *graph, const char *function, WeftGivens *givens, const char *name,
                       WeftPacket *packet, WeftError *err)
{
    WeftStatus status =
        packet ? lock_before_start(graph, function, name, err) : weft_fail_memory(err);
    if (status == WEFT_OK) {
        WeftGiven *given = find_given(graph, givens, name);
        if (given) {
            WeftPacket *old = given->packet;
            given->packet = packet;
            packet = old;
        } else {
            status = weft_fail_memory(err);
        }
        weft_monitor_unlock(graph->monitor);
    }
    weft_packet_unref(packet);
    return status;
}

WeftStatus weft_graph_set_side_packet(WeftGraph *graph, const char *name, WeftPacket *packet,
                                      WeftError *err)
{
    return give(graph, __func__, &graph->sides, name, packet, err);
}

WeftStatus weft_graph_set_header(WeftGraph *graph, const char *stream, WeftPacket *packet,
                                 WeftError *err)
{
    return give(graph, __func__, &graph->headers, stream, packet, err);
}

WeftStatus weft_graph_check(WeftGraph *graph, WeftError *err)
{
    WeftRun *run = NULL;
    weft_monitor_lock(graph->monitor);
    /* One that runs has been checked, and opening its files again could take their data. */
    const WeftStatus status =
        weft_graph_is_running(graph) ? WEFT_OK : weft_run_create(graph, true, &run, err);
    weft_run_destroy(run);
    weft_monitor_unlock(graph->monitor);
    return status;
}
