/* A batch's life: from its arguments to its report. */
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "job/batch/state.h"

static void log_message(void *user, WeftLogLevel level, const char *message)
{
    const WeftBatchJob *batch = user;
    const int64_t needed = level == WEFT_LOG_WARNING ? WEFT_LEVEL_WARNING
                           : level == WEFT_LOG_INFO  ? WEFT_LEVEL_INFO
                                                     : WEFT_LEVEL_VERBOSE;
    if (batch->desc.log && batch->log_level >= needed)
        batch->desc.log(batch->desc.user, level, message);
}

static WeftStatus keep_worker(WeftBatchJob *batch, WeftError *err)
{
    const char *const *given = batch->desc.worker;
    size_t count = 0;
    while (given[count])
        count++;
    if (!count)
        return weft_fail(err, WEFT_INVALID, "WeftBatchJobDesc.worker: it names no program");
    const char **words = WEFT_NEW(&batch->arena, const char *, count + 1);
    for (size_t i = 0; words && i < count; i++)
        if (!(words[i] = weft_arena_string(&batch->arena, given[i], strlen(given[i]))))
            words = NULL;
    batch->desc.worker = words;
    return words ? WEFT_OK : weft_fail_memory(err);
}

static WeftStatus plan(WeftBatchJob *batch, WeftError *err)
{
    WeftStatus status = batch->desc.worker ? keep_worker(batch, err) : WEFT_OK;
    if (status == WEFT_OK)
        status = weft_batch_read_request(batch, err);
    if (status == WEFT_OK)
        status = weft_batch_find(batch, err);
    if (status == WEFT_OK)
        status = weft_batch_name(batch, err);
    if (status == WEFT_OK)
        status = weft_receipts_judge(batch, err);
    if (status != WEFT_OK)
        return status;
    for (const WeftBatchFile *file = batch->files; file < batch->files + batch->count; file++) {
        batch->progress.count += file->info.state == WEFT_BATCH_PENDING;
        batch->weight += file->info.state == WEFT_BATCH_PENDING ? file->weight : 0;
    }
    if (batch->left_out)
        weft_log(&batch->log, WEFT_LOG_INFO, "%zu %s of other kinds %s left out", batch->left_out,
                 batch->left_out == 1 ? "file" : "files", batch->left_out == 1 ? "is" : "are");
    batch->started_ns = weft_clock_ns();
    return WEFT_OK;
}

static WeftStatus write_report(WeftBatchJob *batch, WeftOutput *output, WeftError *err)
{
    char *text = NULL;
    const WeftStatus status = weft_batch_job_report(batch, &text, err);
    return weft_output_commit_text(output, status, text, err);
}

/* So that an older report does not pass for this run's. The words may be what was wrong, and the
 * inputs are not known, so only a name in .json is taken to be the report's. */
static void report_failure(WeftBatchJob *batch)
{
    static const char joined[] = "--report=";
    const char *const *words = batch->desc.args, *path = NULL;
    for (size_t i = 0; i < batch->desc.arg_count; i++) {
        if (strncmp(words[i], joined, sizeof joined - 1) == 0)
            path = words[i] + sizeof joined - 1;
        else if (i > 0 && strcmp(words[i - 1], "--report") == 0)
            path = words[i];
    }
    const char *dot = path ? strrchr(path, '.') : NULL;
    if (!path || (strcmp(path, "-") != 0 && !(dot && strcmp(dot, ".json") == 0)) ||
        (batch->list && weft_file_same(path, batch->list)))
        return;
    batch->count = 0;
    batch->has_ended = true;
    WeftOutput *output = NULL;
    if (weft_output_open(path, &output, NULL) == WEFT_OK)
        write_report(batch, output, NULL);
    weft_output_destroy(output);
}

WeftStatus weft_batch_job_create(const WeftBatchJobDesc *desc, WeftBatchJob **out, WeftError *err)
{
    *out = NULL;
    WeftBatchJobDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftBatchJobDesc", err);
    if (status != WEFT_OK)
        return status;
    for (size_t i = 0; i < full.arg_count; i++)
        if (!full.args || !full.args[i])
            return weft_fail(err, WEFT_INVALID, "WeftBatchJobDesc: argument %zu is NULL", i);
    WeftBatchJob *batch = calloc(1, sizeof *batch);
    if (!batch || !(batch->monitor = weft_monitor_create())) {
        free(batch);
        return weft_fail_memory(err);
    }
    batch->desc = full;
    batch->log = (WeftLog){log_message, batch};
    status = batch->outcome.status = plan(batch, &batch->outcome);
    if (status != WEFT_OK) {
        if (full.report_failure)
            report_failure(batch);
        weft_fail(err, status, "%s", batch->outcome.message);
        weft_batch_job_destroy(batch);
        return status;
    }
    *out = batch;
    return WEFT_OK;
}

void weft_batch_job_destroy(WeftBatchJob *batch)
{
    if (!batch)
        return;
    weft_names_release(&batch->digests);
    weft_arena_release(&batch->arena);
    weft_monitor_destroy(batch->monitor);
    free(batch->files);
    free(batch);
}

const WeftBatchFileInfo *weft_batch_job_file(const WeftBatchJob *batch, size_t index)
{
    return index < batch->count ? &batch->files[index].info : NULL;
}

void weft_batch_job_cancel(WeftBatchJob *batch)
{
    weft_atomic_store(&batch->cancel, 1);
}

/* Its folder is made too, as it is often the outputs'. */
static WeftStatus open_report(WeftBatchJob *batch, WeftOutput **out, WeftError *err)
{
    const char *path = weft_option_text(&batch->command.global, WEFT_OPT_REPORT);
    if (!path)
        return WEFT_OK;
    const char *folder = weft_arena_string(&batch->arena, path, weft_path_folder_length(path));
    if (!folder)
        return weft_fail_memory(err);
    const WeftStatus status = *folder ? weft_folder_create(folder, err) : WEFT_OK;
    const WeftOutputDesc desc = {.path = path, .cancel = &batch->cancel};
    return status == WEFT_OK ? weft_output_create(&desc, out, err) : status;
}

WeftStatus weft_batch_job_run(WeftBatchJob *batch, WeftError *err)
{
    if (batch->has_run)
        return weft_fail(err, WEFT_INVALID, "a batch runs only once");
    batch->has_run = true;
    /* Opened first, so that one that cannot be written does not waste the run. */
    WeftOutput *report = NULL;
    WeftError outcome = {0}, fault;
    WeftStatus status = open_report(batch, &report, &outcome);
    if (status == WEFT_OK)
        status = weft_batch_run_lanes(batch, &outcome);
    weft_batch_sweep(batch);
    weft_monitor_lock(batch->monitor);
    if (status == WEFT_OK)
        status = weft_batch_sum_up(batch, &outcome);
    batch->outcome = outcome;
    batch->outcome.status = status;
    batch->has_ended = true;
    weft_monitor_unlock(batch->monitor);
    if (report && write_report(batch, report, &fault) != WEFT_OK)
        log_message(batch, WEFT_LOG_WARNING, fault.message);
    weft_output_destroy(report);
    return status == WEFT_OK ? WEFT_OK : weft_fail(err, status, "%s", outcome.message);
}
