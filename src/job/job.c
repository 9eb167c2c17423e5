/* A job's life: from its arguments to its outputs. */
#include <stdlib.h>
#include <string.h>

#include "device/device.h"
#include "job/arguments/translate.h"
#include "job/change.h"
#include "job/chunks/chunks.h"
#include "job/debugging.h"
#include "job/given.h"
#include "job/remote.h"
#include "nodes/kernel/capture_node.h"
#include "nodes/kernel/kernel_node.h"

static WeftStatus hand_over(const WeftError *from, WeftStatus status, WeftError *err)
{
    return status == WEFT_OK ? WEFT_OK : weft_fail(err, status, "%s", from->message);
}

static WeftLogLevel most_detailed(const WeftJob *job)
{
    return job->log_level >= WEFT_LEVEL_VERBOSE ? WEFT_LOG_DEBUG
           : job->log_level >= WEFT_LEVEL_INFO  ? WEFT_LOG_INFO
                                                : WEFT_LOG_WARNING;
}

/* The report gets the warnings whatever the level. Each pass of a job in chunks would repeat them.
 */
static void log_message(void *user, WeftLogLevel level, const char *message)
{
    WeftJob *job = user;
    if (job->whole) {
        level = level == WEFT_LOG_INFO ? WEFT_LOG_DEBUG : level;
        job = job->whole;
    }
    weft_monitor_lock(job->monitor);
    const bool is_new = !job->chunks || !weft_warnings_have(&job->warnings, message);
    if (is_new && level == WEFT_LOG_WARNING)
        weft_warnings_add(&job->warnings, message);
    if (is_new && job->desc.log && job->log_level >= WEFT_LEVEL_WARNING &&
        level <= most_detailed(job))
        job->desc.log(job->desc.user, level, message);
    weft_monitor_unlock(job->monitor);
}

static bool has_salvaged(const WeftJob *job)
{
    return weft_network_reached_damage(job->lowered.graph);
}

static WeftStatus refuse_empty_salvage(WeftJob *job, WeftError *err)
{
    if (!has_salvaged(job))
        return WEFT_OK;
    weft_losses_tidy(&job->losses);
    for (const WeftPart *part = job->lowered.parts; part; part = part->next) {
        if (part->kind != WEFT_PART_WRITE)
            continue;
        const WeftAvProgress progress = weft_part_progress(part);
        if (progress.frames || progress.has_packets)
            return WEFT_OK;
    }
    return weft_losses_tell(&job->losses, WEFT_DAMAGED, "nothing is left to salvage:", err);
}

static WeftStatus approve_commit(void *user, WeftError *err)
{
    WeftJob *job = user;
    WeftStatus status = refuse_empty_salvage(job, err);
    if (status == WEFT_OK && job->chunking)
        status = weft_chunks_approve(job, err);
    return status == WEFT_OK ? weft_job_check_vacant(job, err) : status;
}

static void tick(void *user)
{
    const WeftJob *job = user;
    if (!weft_chunks_are_being_made(job->chunks))
        weft_progress_tick(user);
}

static WeftStatus plan_job(WeftJob *job, WeftError *err)
{
    const WeftOptions *global = &job->command.global;
    const int64_t threads = weft_option_number(global, WEFT_OPT_THREADS, 0);
    if (threads > WEFT_MAX_THREADS)
        return weft_fail(err, WEFT_INVALID, "--threads: at most %d are possible", WEFT_MAX_THREADS);
    job->threads = threads ? (uint32_t)threads : weft_core_count();
    job->log_level = weft_option_number(global, WEFT_OPT_LOG_LEVEL, WEFT_LEVEL_INFO);
    const WeftLog log = {log_message, job};
    const bool is_live = weft_option_number(global, WEFT_OPT_LIVE, 0) != 0;
    WeftAtomic *cancel = job->whole ? job->whole->pass_cancel : &job->cancel;
    job->description.is_chunked = job->chunking != NULL;
    job->description.av_desc = (WeftAvDesc){
        .log = log,
        .level = most_detailed(job),
        .threads = threads || job->threads == 1 ? job->threads : 0,
        .cancel = cancel,
        .on_damage = weft_option_number(global, WEFT_OPT_SALVAGE, 0) ? WEFT_DAMAGE_SALVAGE
                     : is_live                                       ? WEFT_DAMAGE_WARN
                                                                     : WEFT_DAMAGE_FAIL,
        .losses = &job->losses,
        .is_live = is_live,
        .poll = weft_live_poll,
        .poll_user = job,
    };
    job->losses.monitor = job->monitor;
    job->losses.log = log;
    const int64_t filter_threads = weft_option_number(global, WEFT_OPT_FILTER_THREADS, 0);
    const int64_t period = weft_option_number(global, WEFT_OPT_STATS_PERIOD, 1000000);
    if (period <= 0)
        return weft_fail(err, WEFT_INVALID, "-stats_period must be more than 0");
    WeftLowerDesc desc = {
        .device = {.struct_size = sizeof(WeftDeviceDesc),
                   .threads = filter_threads ? (uint32_t)WEFT_MIN(filter_threads, job->threads)
                                             : job->threads,
                   .log = log.fn,
                   .log_user = log.user},
        .shared_device = job->desc.shared_device,
        .graph = {.threads = job->threads + weft_given_waiters(&job->description),
                  .budget = (size_t)weft_option_number(global, WEFT_OPT_MEMORY, 0),
                  .cancel = cancel,
                  .log = log,
                  .tick = tick,
                  .approve = approve_commit,
                  .user = job,
                  .tick_ns = WEFT_MIN(period, 200000) * 1000,
                  .trace = weft_option_text(global, WEFT_OPT_TRACE) != NULL},
        .chunking = job->chunking,
        .no_fuse = weft_option_number(global, WEFT_OPT_NO_FUSE, 0) != 0,
    };
    WeftStatus status = weft_progress_check(job, err);
    if (status == WEFT_OK)
        status = weft_translate(&job->command, &job->description, err);
    if (status == WEFT_OK)
        status = weft_job_check_paths(job, err);
    if (status == WEFT_OK && job->chunks)
        status = weft_chunks_check_files(job, err);
    if (status == WEFT_OK)
        status = weft_remote_plan(job, err);
    if (status == WEFT_OK)
        status = weft_frame_capture_create(weft_option_text(global, WEFT_OPT_CAPTURE),
                                           weft_option_text(global, WEFT_OPT_CAPTURE_FRAMES),
                                           &job->capture, err);
    if (status == WEFT_OK)
        status = weft_debugging_read(job, err);
    desc.debugging = job->debugging;
    desc.capture = job->capture;
    desc.graph.queue_packets = weft_job_is_steered(job) ? 1 : 0;
    desc.device.name =
        weft_frame_capture_device(job->capture, weft_option_text(global, WEFT_OPT_DEVICE));
    if (status == WEFT_OK)
        status = weft_lower(&job->description, &desc, &job->lowered, err);
    if (status == WEFT_OK)
        status = weft_debugging_check(job, err);
    if (status == WEFT_OK)
        status = weft_capture_node_add(job->lowered.graph, job->capture, err);
    return status == WEFT_OK ? weft_translate_check_use(&job->command, &log, err) : status;
}

/* Read from the words, since they may be what was wrong. NULL too if the name is also another
 * argument's, which may be an input that must not be replaced. */
static const char *report_of_failure(const WeftJobDesc *desc)
{
    static const char joined[] = "--report=";
    const char *path = NULL;
    for (size_t i = 0; i < desc->arg_count; i++) {
        if (strncmp(desc->args[i], joined, sizeof joined - 1) == 0)
            path = desc->args[i] + sizeof joined - 1;
        else if (i > 0 && strcmp(desc->args[i - 1], "--report") == 0)
            path = desc->args[i];
    }
    for (size_t i = 0; path && i < desc->arg_count; i++) {
        const char *other = weft_url_path(desc->args[i], 0);
        if (other && other != path && strcmp(path, "-") != 0 && weft_file_same(other, path))
            return NULL;
    }
    return path;
}

static void report_failure(WeftJob *job, WeftStatus status)
{
    const char *path = report_of_failure(&job->desc);
    WeftOutput *output = NULL;
    job->outcome.status = status;
    /* The first fault is the one to tell, so one in writing this goes unsaid. */
    const WeftOutputDesc desc = {.path = path, .cancel = &job->cancel};
    if (path && weft_output_create(&desc, &output, NULL) == WEFT_OK)
        weft_report_write(job, output, NULL);
    weft_output_destroy(output);
}

WeftStatus weft_job_create_pass(const WeftJobDesc *desc, WeftJob *whole, struct WeftChunking *pass,
                                WeftJob **out, WeftError *err)
{
    *out = NULL;
    WeftJobDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftJobDesc", err);
    if (status != WEFT_OK)
        return status;
    for (size_t i = 0; i < full.arg_count; i++)
        if (!full.args || !full.args[i])
            return weft_fail(err, WEFT_INVALID, "WeftJobDesc: argument %zu is NULL", i);
    WeftJob *job = calloc(1, sizeof *job);
    if (job)
        job->monitor = weft_monitor_create();
    if (!job || !job->monitor) {
        free(job);
        return weft_fail_memory(err);
    }
    job->desc = full;
    job->whole = whole;
    job->chunking = pass;
    status = weft_command_parse(&job->description.arena, full.args, full.arg_count, &job->command,
                                &job->outcome);
    if (status == WEFT_OK)
        status = weft_given_keep(&full, &job->description, &job->outcome);
    if (status == WEFT_OK && !whole)
        status = weft_chunks_create(job, &job->outcome);
    if (status == WEFT_OK)
        status = plan_job(job, &job->outcome);
    if (status != WEFT_OK) {
        if (full.report_failure)
            report_failure(job, status);
        hand_over(&job->outcome, status, err);
        weft_job_destroy(job);
        return status;
    }
    job->planned = true;
    job->desc.args = NULL;
    job->desc.arg_count = 0;
    *out = job;
    return WEFT_OK;
}

WeftStatus weft_job_create(const WeftJobDesc *desc, WeftJob **out, WeftError *err)
{
    return weft_job_create_pass(desc, NULL, NULL, out, err);
}

void weft_job_destroy(WeftJob *job)
{
    if (!job)
        return;
    weft_frame_capture_destroy(job->capture);
    weft_lowered_release(&job->lowered);
    weft_chunks_destroy(job->chunks);
    weft_description_release(&job->description);
    weft_text_release(&job->probed);
    weft_warnings_release(&job->warnings);
    weft_monitor_destroy(job->monitor);
    free(job);
}

WeftStatus weft_job_prepare(WeftJob *job, WeftError *err)
{
    if (job->prepared)
        return WEFT_OK;
    const int64_t start = weft_clock_ns();
    WeftStatus status = WEFT_OK;
    for (const WeftPart *part = job->lowered.parts; part && status == WEFT_OK; part = part->next)
        status = weft_kernel_node_prepare(part->node, err);
    job->prepared = status == WEFT_OK;
    job->prepare_ns = weft_clock_ns() - start;
    return status;
}

/* FFmpeg's muxer node does the same for its own tracks. */
static void warn_of_empty_outputs(const WeftJob *job)
{
    for (const WeftPart *part = job->lowered.parts; part; part = part->next) {
        const WeftSink *sink = part->kind == WEFT_PART_WRITE ? part->routes->sink : NULL;
        if (sink && !sink->av && !sink->taker && weft_part_progress(part).frames == 0)
            weft_log(&job->description.av_desc.log, WEFT_LOG_WARNING,
                     "%s: the video is empty; check -ss, -t and the filters", sink->desc.url);
    }
}

static WeftStatus run_graph(WeftJob *job, WeftError *err)
{
    WeftStatus status = job->chunks ? WEFT_OK : weft_job_check_overwrite(job, err);
    if (status == WEFT_OK)
        status = weft_job_prepare(job, err);
    if (status == WEFT_OK)
        status = weft_progress_open(job, err);
    if (status != WEFT_OK)
        return status;
    job->started_ns = weft_clock_ns();
    WeftRemote *remote = NULL;
    status = job->chunks ? weft_chunks_run(job, err) : weft_remote_start(job, &remote, err);
    if (status == WEFT_OK && !job->chunks)
        status = weft_network_run(job->lowered.graph, err);
    weft_remote_stop(remote);
    job->run_ns = weft_clock_ns() - job->started_ns;
    if (status == WEFT_OK) {
        warn_of_empty_outputs(job);
        weft_debugging_sum_up(job);
    }
    weft_live_sum_up(job);
    weft_progress_close(job, status == WEFT_OK);
    if (status == WEFT_OK && has_salvaged(job))
        return weft_losses_tell(&job->losses, WEFT_SALVAGED,
                                "what remains was written; this is missing or spoilt:", err);
    return status;
}

static WeftStatus open_record(WeftJob *job, WeftOptionId id, WeftOutput **out)
{
    const char *path = weft_option_text(&job->command.global, id);
    const WeftOutputDesc desc = {.path = path, .cancel = &job->cancel};
    return path ? weft_output_create(&desc, out, &job->outcome) : WEFT_OK;
}

static WeftStatus write_trace(const WeftJob *job, WeftOutput *output, WeftError *err)
{
    char *text = NULL;
    const WeftStatus status = weft_network_trace(job->lowered.graph, &text, err);
    return weft_output_commit_text(output, status, text, err);
}

WeftStatus weft_job_run(WeftJob *job, WeftError *err)
{
    if (job->started)
        return weft_fail(err, WEFT_INVALID, "a job runs only once");
    job->started = true;
    /* Opened first, so that one that cannot be written does not waste the run. */
    WeftOutput *report = NULL, *trace = NULL;
    WeftStatus status = open_record(job, WEFT_OPT_REPORT, &report);
    if (status == WEFT_OK)
        status = open_record(job, WEFT_OPT_TRACE, &trace);
    if (status == WEFT_OK)
        status = run_graph(job, &job->outcome);
    if (job->chunks)
        weft_chunks_finish(job, status == WEFT_OK);
    job->outcome.status = status;
    job->ended = true;

    /* The outputs have their names by now, so the status must not say otherwise. */
    WeftError fault;
    if (trace && write_trace(job, trace, &fault) != WEFT_OK)
        log_message(job, WEFT_LOG_WARNING, fault.message);
    if (report && weft_report_write(job, report, &fault) != WEFT_OK)
        log_message(job, WEFT_LOG_WARNING, fault.message);
    weft_output_destroy(report);
    weft_output_destroy(trace);
    return hand_over(&job->outcome, status, err);
}

void weft_job_cancel(WeftJob *job)
{
    weft_network_cancel(job->lowered.graph);
    if (job->pass_cancel)
        weft_atomic_store(job->pass_cancel, 1);
}
