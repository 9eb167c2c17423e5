/* Running a batch on this machine. Each lane is a thread that takes the next pending file. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job/batch/attempt.h"
#include "job/batch/state.h"

enum { TICK_NS = 200 * 1000 * 1000, RETRY_NS = 50 * 1000 * 1000, ADDED_WORDS = 6 };

typedef struct Lanes Lanes;

typedef struct Lane {
    Lanes *lanes;
    WeftThread *thread;
    char threads[16];
    WeftChannel *worker;
    bool is_quiet;
    WeftDevice *gpu;
    int64_t deadline_ns;
    WeftBatchFile *put_off;
    bool has_only_put_off;

    /* Under the batch's monitor. */
    WeftBatchFile *file;
    double fraction;
    uint64_t bytes;
} Lane;

struct Lanes {
    WeftBatchJob *batch;
    Lane *items;
    uint32_t count;

    /* Under the batch's monitor. */
    uint32_t busy;
    size_t next;
    bool has_waited;
    WeftError fault; /* One that no file can get past. */
};

static void pass_log(void *user, WeftLogLevel level, const char *message)
{
    const Lane *lane = user;
    WeftBatchJob *batch = lane->lanes->batch;
    weft_monitor_lock(batch->monitor);
    weft_batch_tell(batch, level, lane->file, message);
    weft_monitor_unlock(batch->monitor);
}

static void note_progress(void *user, double fraction, uint64_t bytes)
{
    Lane *lane = user;
    weft_monitor_lock(lane->lanes->batch->monitor);
    lane->fraction = fraction;
    lane->bytes = bytes;
    weft_monitor_unlock(lane->lanes->batch->monitor);
}

static bool is_cancelled(const WeftBatchJob *batch)
{
    return weft_atomic_load(&batch->cancel) != 0;
}

static bool gives_up(void *user)
{
    const Lane *lane = user;
    return is_cancelled(lane->lanes->batch) || weft_clock_ns() > lane->deadline_ns;
}

/* Some encoders print their own refusals, which would then be said again for every file. */
static void hush_while_refused(Lane *lane, WeftAttempt *attempt)
{
    WeftBatchJob *batch = lane->lanes->batch;
    weft_monitor_lock(batch->monitor);
    attempt->is_quiet = batch->held > 0;
    weft_monitor_unlock(batch->monitor);
    if (lane->is_quiet != attempt->is_quiet) {
        weft_worker_dismiss(lane->worker);
        lane->worker = NULL;
    }
    lane->is_quiet = attempt->is_quiet;
}

static WeftStatus attempt_file(Lane *lane, WeftAttempt *attempt, WeftError *err)
{
    const WeftBatchJob *batch = lane->lanes->batch;
    const WeftBatchFile *file = lane->file;
    /* The job looks for our cancelling whenever it tells its progress. */
    const char *const added[ADDED_WORDS] = {file->replaces ? "-y" : "-n",
                                            "--threads",
                                            lane->threads,
                                            "-stats",
                                            "-stats_period",
                                            "0.05"};
    const char **words = calloc(ADDED_WORDS + file->info.arg_count, sizeof *words);
    if (!words) {
        weft_fail_memory(&attempt->outcome);
        return WEFT_OK;
    }
    memcpy((void *)words, (const void *)added, sizeof added);
    memcpy((void *)(words + ADDED_WORDS), (const void *)file->info.args,
           file->info.arg_count * sizeof *words);
    attempt->args = words;
    attempt->arg_count = ADDED_WORDS + file->info.arg_count;
    lane->deadline_ns = batch->timeout_ns ? weft_clock_ns() + batch->timeout_ns : INT64_MAX;
    WeftStatus status = WEFT_OK;
    if (batch->desc.worker)
        status = weft_attempt_delegate(attempt, batch->desc.worker, &lane->worker, err);
    else
        weft_attempt_run(attempt, &lane->gpu);
    free((void *)words);
    if (status == WEFT_OK && attempt->outcome.status == WEFT_CANCELLED && !is_cancelled(batch))
        weft_fail(&attempt->outcome, WEFT_FAILED, "its job was stopped, as it passed --timeout");
    return status;
}

/* Lanes own the files that they take, so `next` passes only those that no lane has touched. Those
 * that the lane has put off come last. */
static bool take_file(Lane *lane)
{
    Lanes *lanes = lane->lanes;
    WeftBatchJob *batch = lanes->batch;
    weft_monitor_lock(batch->monitor);
    lane->file = NULL;
    const bool goes_on =
        lanes->fault.status == WEFT_OK && batch->halt.status == WEFT_OK && !is_cancelled(batch);
    while (goes_on && !lane->file && lanes->next < batch->count) {
        WeftBatchFile *file = &batch->files[lanes->next++];
        lane->file = file->info.state == WEFT_BATCH_PENDING && !file->is_begun ? file : NULL;
    }
    lane->has_only_put_off = !lane->file;
    if (goes_on && !lane->file && lane->put_off) {
        lane->file = lane->put_off;
        lane->put_off = lane->file->next_put_off;
    }
    weft_monitor_unlock(batch->monitor);
    return lane->file != NULL;
}

/* Another batch is making the lane's file. It may fail or die, so the file is looked at again. */
static void put_off(Lane *lane)
{
    WeftBatchJob *batch = lane->lanes->batch;
    lane->file->next_put_off = lane->put_off;
    lane->put_off = lane->file;
    if (!lane->has_only_put_off)
        return;
    weft_monitor_lock(batch->monitor);
    if (!lane->lanes->has_waited)
        weft_batch_tell(batch, WEFT_LOG_INFO, lane->file, "waiting for another batch to make it");
    lane->lanes->has_waited = true;
    weft_monitor_unlock(batch->monitor);
    weft_sleep_ns(RETRY_NS);
}

static void note_fault(Lanes *lanes, const WeftError *fault)
{
    weft_monitor_lock(lanes->batch->monitor);
    if (lanes->fault.status == WEFT_OK)
        lanes->fault = *fault;
    weft_monitor_unlock(lanes->batch->monitor);
}

static void make_file(Lane *lane)
{
    WeftBatchJob *batch = lane->lanes->batch;
    WeftBatchFile *file = lane->file;
    const size_t index = (size_t)(file - batch->files);
    WeftAttempt attempt = {
        .log = pass_log, .progress = note_progress, .give_up = gives_up, .user = lane};
    WeftError fault;
    const WeftStatus status = weft_receipts_judge_again(batch, file, &attempt.outcome);
    if (file->info.state != WEFT_BATCH_PENDING) {
        weft_batch_note_skipped(batch, file);
        return;
    }
    hush_while_refused(lane, &attempt);
    if (status != WEFT_OK)
        file->is_begun = true;
    else if (weft_batch_job_begin(batch, index, &attempt.outcome) == WEFT_OK &&
             attempt_file(lane, &attempt, &fault) != WEFT_OK)
        note_fault(lane->lanes, &fault);
    note_progress(lane, 0, 0);
    weft_batch_job_end(batch, index, &attempt.outcome, attempt.report);
    free(attempt.report);
}

static void run_lane(void *user)
{
    Lane *lane = user;
    WeftBatchJob *batch = lane->lanes->batch;
    while (take_file(lane)) {
        WeftFolderLock *lock = NULL;
        if (weft_batch_lock(lane->file, &lock)) {
            make_file(lane);
            weft_batch_unlock(lane->file, lock);
        } else {
            put_off(lane);
        }
    }
    weft_worker_dismiss(lane->worker);
    weft_device_destroy(lane->gpu);
    weft_monitor_lock(batch->monitor);
    lane->lanes->busy--;
    weft_monitor_wake_all(batch->monitor);
    weft_monitor_unlock(batch->monitor);
}

static void tell_progress(const Lanes *lanes, bool is_last)
{
    WeftBatchJob *batch = lanes->batch;
    batch->progress.elapsed_s = (double)(weft_clock_ns() - batch->started_ns) / 1e9;
    WeftBatchProgressInfo info = batch->progress;
    double weight = (double)batch->ended_weight;
    for (const Lane *lane = lanes->items; lane < lanes->items + lanes->count; lane++) {
        weight += lane->file ? lane->fraction * (double)lane->file->weight : 0;
        info.bytes += lane->bytes;
    }
    info.fraction = weight / (double)WEFT_MAX(batch->weight, 1);
    info.finished = is_last && info.ended == info.count && !batch->held;
    const bool by_default = batch->log_level >= WEFT_LEVEL_INFO;
    if (batch->desc.progress && lanes->count > 0 &&
        weft_option_number(&batch->command.global, WEFT_OPT_STATS, by_default))
        batch->desc.progress(batch->desc.user, &info);
}

/* Each file's job would otherwise try it, slowly, and be refused in turn. */
static WeftStatus check_device(const WeftBatchJob *batch, WeftError *err)
{
    const WeftDeviceDesc desc = {.struct_size = sizeof desc,
                                 .name = weft_option_text(&batch->command.global, WEFT_OPT_DEVICE),
                                 .threads = 1};
    WeftDevice *device = NULL;
    const WeftStatus status = desc.name ? weft_device_open(&desc, &device, err) : WEFT_OK;
    weft_device_destroy(device);
    return status;
}

WeftStatus weft_batch_run_lanes(WeftBatchJob *batch, WeftError *err)
{
    const size_t pending = is_cancelled(batch) ? 0 : batch->progress.count - batch->progress.ended;
    const WeftStatus status = pending ? check_device(batch, err) : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    Lanes lanes = {.batch = batch, .count = (uint32_t)WEFT_MIN(batch->jobs, pending)};
    lanes.items = calloc((size_t)lanes.count + 1, sizeof *lanes.items);
    if (!lanes.items)
        return weft_fail_memory(err);
    weft_monitor_lock(batch->monitor);
    for (uint32_t i = 0; i < lanes.count && lanes.fault.status == WEFT_OK; i++) {
        Lane *lane = &lanes.items[i];
        const uint32_t share = batch->threads / lanes.count + (i < batch->threads % lanes.count);
        lane->lanes = &lanes;
        (void)snprintf(lane->threads, sizeof lane->threads, "%u", (unsigned)WEFT_MAX(share, 1));
        lanes.busy += weft_thread_start(run_lane, lane, &lane->thread, &lanes.fault) == WEFT_OK;
    }
    while (lanes.busy > 0) {
        tell_progress(&lanes, false);
        weft_monitor_wait_for(batch->monitor, TICK_NS);
    }
    tell_progress(&lanes, true);
    weft_monitor_unlock(batch->monitor);
    for (uint32_t i = 0; i < lanes.count; i++)
        weft_thread_join(lanes.items[i].thread);
    free(lanes.items);
    return lanes.fault.status == WEFT_OK
               ? WEFT_OK
               : weft_fail(err, lanes.fault.status, "%s", lanes.fault.message);
}
