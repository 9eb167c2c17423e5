/* How each file ended, whose fault a failure was, and the report. */
#include <string.h>

#include "base/json.h"
#include "job/batch/state.h"
#include "job/report.h"

/* With so many refusals and no success, a user should not be left to wait in silence. */
enum { HELD_IN_SILENCE = 64 };

/* A name or a value that FFmpeg does not know is found only once an input is open, but no input can
 * make it right. More than one is needed, since a field or an extension may have led to it. */
enum { MOST_MISSPELT = 8 };
static const char *const misspellings[] = {
    "unknown encoder '",       "unknown decoder '",       "unknown output format '",
    "unknown pixel format '",  "unknown sample format '", ": the encoder '",
    " does not take '-",       "Error setting preset",    "Bitstream filter not found",
    "does not tell the format"};

static const char *const state_names[] = {"pending", "ok", "skipped", "salvaged", "failed"};

static bool starts_with_name(const char *message, const char *name)
{
    return strncmp(message, name, strlen(name)) == 0 && message[strlen(name)] == ':';
}

void weft_batch_tell(WeftBatchJob *batch, WeftLogLevel level, const WeftBatchFile *file,
                     const char *message)
{
    bool is_named = starts_with_name(message, file->info.input);
    for (size_t i = 0; i < file->info.output_count; i++)
        is_named |= file->outputs[i].path && starts_with_name(message, file->info.outputs[i]);
    weft_log(&batch->log, level, "%s%s%s", is_named ? "" : file->info.input, is_named ? "" : ": ",
             message);
}

static const char *keep(WeftBatchJob *batch, const char *text)
{
    const char *kept = weft_arena_string(&batch->arena, text, strlen(text));
    return kept ? kept : "out of memory";
}

static void take_report(WeftBatchJob *batch, WeftBatchFile *file, const json_t *report)
{
    const json_t *warnings = json_object_get(report, "warnings");
    file->frames = (uint64_t)json_integer_value(json_object_get(report, "frames_out"));
    file->run_s = json_number_value(json_object_get(report, "run_s"));
    file->warnings = WEFT_NEW(&batch->arena, const char *, json_array_size(warnings) + 1);
    file->warning_count = 0;
    for (size_t i = 0; file->warnings && i < json_array_size(warnings); i++) {
        const char *text = json_string_value(json_array_get(warnings, i));
        if (!text)
            continue;
        file->warnings[file->warning_count++] = keep(batch, text);
        weft_batch_tell(batch, WEFT_LOG_WARNING, file, text);
    }
}

static void tell_failure(WeftBatchJob *batch, WeftBatchFile *file)
{
    file->is_held = false;
    if (batch->desc.failed)
        batch->desc.failed(batch->desc.user, &file->info);
}

static void release_held(WeftBatchJob *batch)
{
    for (size_t i = 0; batch->held && i < batch->count; i++)
        if (batch->files[i].is_held)
            tell_failure(batch, &batch->files[i]);
    batch->held = 0;
}

static void halt(WeftBatchJob *batch, const WeftError *reason)
{
    if (batch->halt.status == WEFT_OK)
        batch->halt = *reason;
}

static bool is_misspelling(const WeftError *refusal)
{
    for (size_t i = 0; i < WEFT_COUNT(misspellings); i++)
        if (strstr(refusal->message, misspellings[i]))
            return true;
    return false;
}

/* A crop that is too large for one file suits the next, so no number of such refusals proves the
 * request wrong. Only the end of the batch does. What else is said of an input is its own fault. */
static void note_failure(WeftBatchJob *batch, WeftBatchFile *file, const WeftError *outcome)
{
    file->is_held = !batch->is_proven &&
                    (outcome->status == WEFT_INVALID || outcome->status == WEFT_UNSUPPORTED);
    const bool is_misspelt = file->is_held && is_misspelling(outcome);
    if (is_misspelt && ++batch->misspelt == MOST_MISSPELT)
        halt(batch, outcome);
    for (size_t i = 0; !is_misspelt && i < batch->command.input_count; i++)
        if (file->inputs[i] != batch->command.inputs[i].url)
            file->is_held &= !starts_with_name(outcome->message, file->inputs[i]);
    batch->progress.failed++;
    if (!file->is_held)
        tell_failure(batch, file);
    else if (batch->held++ == 0)
        batch->refusal = *outcome;
    else if (batch->held == HELD_IN_SILENCE && batch->progress.count > 4 * (size_t)HELD_IN_SILENCE)
        weft_log(&batch->log, WEFT_LOG_WARNING,
                 "the request has suited none of %d files so far, but may suit the rest: %s",
                 HELD_IN_SILENCE, batch->refusal.message);
}

static bool is_open(const WeftBatchJob *batch, size_t index)
{
    return index < batch->count && batch->files[index].info.state == WEFT_BATCH_PENDING;
}

WeftStatus weft_batch_job_begin(WeftBatchJob *batch, size_t index, WeftError *err)
{
    if (!is_open(batch, index) || batch->files[index].is_begun)
        return weft_fail(err, WEFT_INVALID, "file %zu of the batch is not waiting to begin", index);
    WeftBatchFile *file = &batch->files[index];
    file->is_begun = true;
    weft_monitor_lock(batch->monitor);
    file->was_tried = batch->halt.status == WEFT_OK;
    weft_monitor_unlock(batch->monitor);
    return file->was_tried ? weft_receipts_claim(batch, file, err)
                           : weft_fail(err, WEFT_CANCELLED, "the batch has stopped");
}

void weft_batch_note_skipped(WeftBatchJob *batch, const WeftBatchFile *file)
{
    weft_monitor_lock(batch->monitor);
    batch->progress.ended++;
    batch->ended_weight += file->weight;
    if (batch->is_proven)
        release_held(batch);
    weft_monitor_unlock(batch->monitor);
}

void weft_batch_job_end(WeftBatchJob *batch, size_t index, const WeftError *outcome,
                        const char *report)
{
    if (!is_open(batch, index) || !batch->files[index].is_begun)
        return;
    WeftBatchFile *file = &batch->files[index];
    WeftError last = outcome ? *outcome : (WeftError){0}, fault;
    const bool is_written = last.status == WEFT_OK || last.status == WEFT_SALVAGED;
    /* There is no telling which text the job read, so its outputs are left as if interrupted. */
    if (last.status != WEFT_CANCELLED && weft_batch_check_kernels(batch, &fault) != WEFT_OK) {
        for (size_t i = 0; is_written && i < file->info.output_count; i++)
            weft_receipt_spoil(&file->outputs[i]);
        last.status = WEFT_CANCELLED;
        weft_monitor_lock(batch->monitor);
        halt(batch, &fault);
        weft_monitor_unlock(batch->monitor);
    }
    if (weft_receipts_settle(batch, file, &last, &fault) != WEFT_OK && is_written &&
        last.status != WEFT_CANCELLED)
        last = fault;
    json_t *facts = report ? json_loads(report, 0, NULL) : NULL;

    weft_monitor_lock(batch->monitor);
    file->is_begun = false;
    if (last.status != WEFT_CANCELLED) {
        take_report(batch, file, facts);
        file->info.message = last.status == WEFT_OK ? NULL : keep(batch, last.message);
        file->info.state = last.status == WEFT_OK         ? WEFT_BATCH_OK
                           : last.status == WEFT_SALVAGED ? WEFT_BATCH_SALVAGED
                                                          : WEFT_BATCH_FAILED;
        batch->progress.ended++;
        batch->ended_weight += file->weight;
    }
    if (file->info.state == WEFT_BATCH_SALVAGED)
        weft_batch_tell(batch, WEFT_LOG_WARNING, file, last.message);
    if (file->info.state == WEFT_BATCH_FAILED) {
        note_failure(batch, file, &last);
    } else if (file->info.state != WEFT_BATCH_PENDING) {
        batch->progress.bytes += file->bytes;
        batch->is_proven = true;
        release_held(batch);
    }
    weft_monitor_unlock(batch->monitor);
    json_decref(facts);
}

static void count_states(const WeftBatchJob *batch, size_t counts[WEFT_COUNT(state_names)])
{
    for (size_t i = 0; i < batch->count; i++)
        counts[batch->files[i].info.state]++;
}

WeftStatus weft_batch_sum_up(WeftBatchJob *batch, WeftError *err)
{
    size_t counts[WEFT_COUNT(state_names)] = {0};
    count_states(batch, counts);
    const size_t pending = counts[WEFT_BATCH_PENDING], failed = counts[WEFT_BATCH_FAILED];
    const size_t salvaged = counts[WEFT_BATCH_SALVAGED];
    const char *files = batch->count == 1 ? "file" : "files";
    if (batch->halt.status != WEFT_OK)
        return weft_fail(err, batch->halt.status, "%s", batch->halt.message);
    if (!pending && batch->held)
        return weft_fail(err, batch->refusal.status, "%s", batch->refusal.message);
    WeftText line = {0};
    static const char *const words[] = {"left", "made", "skipped", "salvaged", "failed"};
    for (size_t i = 1; i <= WEFT_COUNT(counts); i++)
        if (counts[i % WEFT_COUNT(counts)])
            weft_text_printf(&line, "%s%zu %s", line.size ? ", " : "",
                             counts[i % WEFT_COUNT(counts)], words[i % WEFT_COUNT(counts)]);
    weft_log(&batch->log, WEFT_LOG_INFO, "%zu %s: %s", batch->count, files,
             line.failed ? "" : line.data);
    weft_text_release(&line);
    if (pending && weft_atomic_load(&batch->cancel))
        return weft_fail(err, WEFT_CANCELLED, "cancelled");
    if (failed || pending)
        return weft_fail(err, WEFT_FAILED, "%zu of %zu %s failed", failed + pending, batch->count,
                         files);
    return salvaged ? weft_fail(err, WEFT_SALVAGED, "%zu of %zu %s", salvaged, batch->count, files)
                    : WEFT_OK;
}

static void add_file(WeftJson *json, json_t *list, const WeftBatchFile *file)
{
    json_t *entry = weft_json_add(json, list, NULL, json_object());
    weft_json_add_text(json, entry, "input", file->info.input);
    json_t *outputs = weft_json_add(json, entry, "outputs", json_array());
    for (size_t i = 0; i < file->info.output_count; i++)
        weft_json_add_text(json, outputs, NULL, file->info.outputs[i]);
    weft_json_add_text(json, entry, "status", state_names[file->info.state]);
    weft_json_add_text(json, entry, "message", file->info.message);
    json_t *warnings = weft_json_add(json, entry, "warnings", json_array());
    for (size_t i = 0; i < file->warning_count; i++)
        weft_json_add_text(json, warnings, NULL, file->warnings[i]);
    weft_json_add(json, entry, "frames_out", json_integer((json_int_t)file->frames));
    weft_json_add(json, entry, "bytes_out", json_integer((json_int_t)file->bytes));
    weft_json_add(json, entry, "run_s", json_real(file->run_s));
}

WeftStatus weft_batch_job_report(WeftBatchJob *batch, char **out, WeftError *err)
{
    WeftJson json = weft_json_begin();
    weft_monitor_lock(batch->monitor);
    if (batch->has_ended) {
        weft_report_add_outcome(&json, &batch->outcome);
    } else {
        weft_json_add_text(&json, json.root, "status", "pending");
        weft_json_add_text(&json, json.root, "error", NULL);
    }
    size_t counts[WEFT_COUNT(state_names)] = {0};
    count_states(batch, counts);
    json_t *totals = weft_json_add(&json, json.root, "counts", json_object());
    for (size_t i = 0; i < WEFT_COUNT(counts); i++)
        weft_json_add(&json, totals, state_names[i], json_integer((json_int_t)counts[i]));
    weft_json_add(&json, json.root, "run_s", json_real(batch->progress.elapsed_s));
    json_t *list = weft_json_add(&json, json.root, "files", json_array());
    for (size_t i = 0; i < batch->count; i++)
        add_file(&json, list, &batch->files[i]);
    weft_monitor_unlock(batch->monitor);
    return weft_json_finish(&json, WEFT_STYLE_JSON, NULL, out, err);
}
