/* What a batch has made. Each output has a receipt in a hidden folder beside it, so batches and
 * machines share no file. A receipt that cannot be read is a claim: the job began and did not end.
 * None is synced, since one that is lost or torn costs only that file's work. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/path.h"
#include "base/tree.h"
#include "device/cache.h"
#include "job/batch/state.h"

enum { VERSION = 1, LARGEST_RECEIPT = 1 << 16 };

static const char receipt_folder[] = ".weft-batch";

typedef struct Receipt {
    bool exists;
    json_t *facts; /* NULL for a claim. */
} Receipt;

static WeftCacheName name_of(const char *text)
{
    WeftHash hash;
    weft_hash_begin(&hash);
    weft_hash_add_string(&hash, text);
    const WeftDigest digest = weft_hash_end(&hash);
    return weft_cache_name(&digest);
}

/* It has no part of the output's name, which a search for media would find. */
char *weft_receipt_path(WeftArena *arena, const char *output, const char *extension)
{
    const size_t folder = weft_path_folder_length(output);
    return weft_arena_printf(arena, "%.*s%s/%.32s.%s", (int)folder, output, receipt_folder,
                             name_of(output + folder).text, extension);
}

static WeftStatus read_receipt(const char *path, Receipt *out, WeftError *err)
{
    WeftArena arena = {0};
    const char *name = weft_receipt_path(&arena, path, "json");
    *out = (Receipt){.exists = name && weft_file_kind(name, NULL) == WEFT_FILE_REGULAR};
    char *text = NULL;
    bool lacks_memory = !name || (out->exists && weft_file_read(name, LARGEST_RECEIPT, &text, NULL,
                                                                NULL) == WEFT_NO_MEMORY);
    json_error_t fault = {0};
    out->facts = text ? json_loads(text, 0, &fault) : NULL;
    lacks_memory |= text && !out->facts && json_error_code(&fault) == json_error_out_of_memory;
    free(text);
    weft_arena_release(&arena);
    return lacks_memory ? weft_fail_memory(err) : WEFT_OK;
}

static bool says(const Receipt *receipt, const char *key, WeftCacheName value)
{
    const char *text = weft_json_text(receipt->facts, key);
    return text && strcmp(text, value.text) == 0;
}

WeftStatus weft_receipt_kind(const WeftBatchJob *batch, const char *path, WeftReceiptKind *kind,
                             WeftError *err)
{
    Receipt receipt;
    const WeftStatus status = read_receipt(path, &receipt, err);
    *kind = receipt.exists ? WEFT_RECEIPT_OTHER : WEFT_RECEIPT_NONE;
    for (size_t i = 0; receipt.facts && i < batch->command.output_count; i++)
        if (says(&receipt, "pattern", name_of(batch->stems[i])))
            *kind = WEFT_RECEIPT_OURS;
    json_decref(receipt.facts);
    return status;
}

static void add_size(void *user, const char *path, uint64_t size)
{
    int64_t *total = user;
    (void)path;
    *total = WEFT_MAX(*total, 0) + (int64_t)size;
}

/* -1 if it is missing. */
static WeftStatus measure(const WeftBatchOutput *output, int64_t *size, WeftError *err)
{
    *size = -1;
    return weft_batch_output_visit(output, add_size, size) ? WEFT_OK : weft_fail_memory(err);
}

/* Why an output that exists is not what this batch would make, or NULL. */
static const char *fault_of(const Receipt *receipt, const WeftBatchFile *file, int64_t size)
{
    if (!receipt->exists)
        return "was not made by a batch";
    if (!receipt->facts)
        return "may not have been made by a batch";
    if (json_integer_value(json_object_get(receipt->facts, "version")) != VERSION)
        return "was made by another release";
    if (json_integer_value(json_object_get(receipt->facts, "size")) != size)
        return "has changed since it was made";
    if (!says(receipt, "options", weft_cache_name(&file->options_digest)))
        return "was made with other options or filters";
    if (!says(receipt, "inputs", weft_cache_name(&file->inputs_digest)))
        return "was made from another input, or one that has changed since";
    return NULL;
}

typedef struct Verdict {
    size_t present, finished;
    const char *stale, *losses; /* The first fault, with its output's name; what a salvage lost. */
    bool is_begun;
} Verdict;

static WeftStatus judge_output(const WeftBatchJob *batch, const WeftBatchFile *file, size_t index,
                               WeftArena *arena, Verdict *verdict, WeftError *err)
{
    const WeftBatchOutput *output = &file->outputs[index];
    int64_t size = -1;
    Receipt receipt = {0};
    WeftStatus status = output->path ? measure(output, &size, err) : WEFT_OK;
    if (status == WEFT_OK && size >= 0)
        status = read_receipt(output->path, &receipt, err);
    if (status != WEFT_OK || size < 0)
        return status;
    verdict->present++;
    /* A single file is whole, and may be one that the user has made since, so -n keeps it. */
    if (receipt.exists && !receipt.facts &&
        (weft_batch_output_grows(output) ||
         !weft_option_last(&batch->command.global, WEFT_OPT_NEVER_OVERWRITE))) {
        verdict->is_begun = true;
        return WEFT_OK;
    }
    const char *fault = fault_of(&receipt, file, size);
    const char *losses = weft_json_text(receipt.facts, "salvaged");
    const char **note = fault ? &verdict->stale : losses ? &verdict->losses : NULL;
    verdict->finished += !fault;
    if (note && !*note)
        *note = fault ? weft_arena_printf(arena, "%s %s", output->path, fault)
                      : weft_arena_string(arena, losses, strlen(losses));
    json_decref(receipt.facts);
    return note && !*note ? weft_fail_memory(err) : WEFT_OK;
}

/* Gives whether it may not be made without -y. */
static bool decide(WeftBatchJob *batch, WeftBatchFile *file, const Verdict *verdict)
{
    const WeftOptions *global = &batch->command.global;
    WeftBatchFileInfo *info = &file->info;
    if (!batch->redoes && verdict->finished == info->output_count) {
        info->state = verdict->losses ? WEFT_BATCH_SALVAGED : WEFT_BATCH_SKIPPED;
        info->message = verdict->losses ? verdict->losses : "it is finished";
        batch->is_proven = true;
        return false;
    }
    const bool overwrites = batch->redoes || weft_option_last(global, WEFT_OPT_OVERWRITE);
    file->replaces = overwrites || verdict->present > 0;
    info->message = verdict->stale      ? verdict->stale
                    : verdict->is_begun ? "it was interrupted"
                                        : NULL;
    if (verdict->stale && !verdict->is_begun && verdict->present == info->output_count &&
        weft_option_last(global, WEFT_OPT_NEVER_OVERWRITE))
        info->state = WEFT_BATCH_SKIPPED;
    return verdict->stale && !overwrites && info->state == WEFT_BATCH_PENDING;
}

WeftStatus weft_receipts_judge(WeftBatchJob *batch, WeftError *err)
{
    const char *first = NULL;
    size_t blocked = 0;
    for (WeftBatchFile *file = batch->files; file < batch->files + batch->count; file++) {
        Verdict verdict = {0};
        WeftStatus status = weft_batch_fingerprint(batch, file, err);
        for (size_t i = 0; i < file->info.output_count && status == WEFT_OK; i++)
            status = judge_output(batch, file, i, &batch->arena, &verdict, err);
        if (status != WEFT_OK)
            return status;
        if (decide(batch, file, &verdict) && blocked++ == 0)
            first = verdict.stale;
    }
    if (!blocked)
        return WEFT_OK;
    if (weft_option_last(&batch->command.global, WEFT_OPT_NEVER_OVERWRITE))
        return weft_fail(err, WEFT_INVALID,
                         "%s, and -n forbids replacing it, but its job's other outputs are missing",
                         first);
    if (blocked == 1)
        return weft_fail(err, WEFT_INVALID, "%s; add -y to replace it, or -n to keep it", first);
    return weft_fail(err, WEFT_INVALID,
                     "%s, and %zu more %s not up to date; add -y to replace them, or -n to keep "
                     "them",
                     first, blocked - 1, blocked == 2 ? "is" : "are");
}

WeftStatus weft_receipts_judge_again(WeftBatchJob *batch, WeftBatchFile *file, WeftError *err)
{
    WeftArena scratch = {0};
    Verdict verdict = {0};
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < file->info.output_count && status == WEFT_OK; i++)
        status = judge_output(batch, file, i, &scratch, &verdict, err);
    weft_monitor_lock(batch->monitor);
    if (status == WEFT_OK && decide(batch, file, &verdict))
        status = weft_fail(err, WEFT_IO,
                           "%s; it appeared during this batch, and is not replaced without -y",
                           verdict.stale);
    const char *message = file->info.message;
    if (status == WEFT_OK && message)
        file->info.message = weft_arena_string(&batch->arena, message, strlen(message));
    else
        file->info.message = NULL;
    weft_monitor_unlock(batch->monitor);
    weft_arena_release(&scratch);
    return status;
}

static WeftStatus write_receipt(const char *path, const char *text, WeftError *err)
{
    WeftArena arena = {0};
    char *name = weft_receipt_path(&arena, path, "json");
    const char *folder =
        name ? weft_arena_string(&arena, name, weft_path_folder_length(name) - 1) : NULL;
    WeftStatus status = folder ? WEFT_OK : weft_fail_memory(err);
    FILE *file = NULL;
    /* Another job that has failed may remove the folder while it is empty. */
    for (int tries = 0; tries < 8 && status == WEFT_OK && !file; tries++) {
        status = weft_folder_create(folder, err);
        file = status == WEFT_OK ? weft_file_create_stream(name) : NULL;
    }
    const bool is_written = file && fputs(text, file) != EOF;
    if (status == WEFT_OK && !(file && fclose(file) == 0 && is_written))
        status = weft_fail_errno(err, errno, name, "write");
    weft_arena_release(&arena);
    return status;
}

/* A single file that exists keeps its receipt, which stays true if the job fails. A series does
 * not, as it is replaced one member at a time. */
WeftStatus weft_receipts_claim(const WeftBatchJob *batch, WeftBatchFile *file, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < batch->command.output_count && status == WEFT_OK; i++) {
        WeftBatchOutput *output = &file->outputs[i];
        int64_t size = 0;
        if (output->path)
            status = measure(output, &size, err);
        output->is_claimed =
            status == WEFT_OK && output->path && (size < 0 || weft_batch_output_grows(output));
        if (output->is_claimed)
            status = write_receipt(output->path, "", err);
    }
    return status;
}

void weft_receipt_spoil(const WeftBatchOutput *output)
{
    if (output->path)
        (void)write_receipt(output->path, "", NULL);
}

static WeftStatus certify(const WeftBatchJob *batch, const WeftBatchFile *file, size_t index,
                          int64_t size, const char *losses, WeftError *err)
{
    const char *path = file->outputs[index].path;
    WeftJson json = weft_json_begin();
    weft_json_add(&json, json.root, "version", json_integer(VERSION));
    weft_json_add_text(&json, json.root, "output", path + weft_path_folder_length(path));
    weft_json_add(&json, json.root, "size", json_integer(size));
    weft_json_add_text(&json, json.root, "pattern", name_of(batch->stems[index]).text);
    weft_json_add_text(&json, json.root, "options", weft_cache_name(&file->options_digest).text);
    weft_json_add_text(&json, json.root, "inputs", weft_cache_name(&file->inputs_digest).text);
    weft_json_add_text(&json, json.root, "salvaged", losses);
    char *text = NULL;
    WeftStatus status = weft_json_finish(&json, WEFT_STYLE_JSON, NULL, &text, err);
    if (status == WEFT_OK)
        status = write_receipt(path, text, err);
    free(text);
    return status;
}

/* The claim stays on what the job may have written: a series or a playlist, which grow under their
 * names, or any file if the job died. Otherwise a file that is there now is another program's. */
static void withdraw(const WeftBatchOutput *output, bool exists, WeftStatus status)
{
    const bool grows = weft_batch_output_grows(output);
    if (!output->is_claimed ||
        (exists && (grows || status == WEFT_FAILED || status == WEFT_CANCELLED)))
        return;
    WeftArena arena = {0};
    char *name = weft_receipt_path(&arena, output->path, "json");
    uint64_t size = 0;
    /* One that has been filled in is another batch's. */
    if (name && weft_file_kind(name, &size) == WEFT_FILE_REGULAR && size == 0) {
        weft_file_remove(name);
        name[weft_path_folder_length(name) - 1] = '\0';
        weft_tree_remove_if_empty(name);
    }
    weft_arena_release(&arena);
}

WeftStatus weft_receipts_settle(const WeftBatchJob *batch, WeftBatchFile *file,
                                const WeftError *outcome, WeftError *err)
{
    const bool is_salvaged = outcome->status == WEFT_SALVAGED;
    const bool is_written = is_salvaged || outcome->status == WEFT_OK;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < batch->command.output_count && status == WEFT_OK; i++) {
        const WeftBatchOutput *output = &file->outputs[i];
        int64_t size = -1;
        if (output->path)
            status = measure(output, &size, err);
        if (status != WEFT_OK || !output->path)
            continue;
        file->bytes += is_written && size > 0 ? (uint64_t)size : 0;
        if (is_written && size >= 0)
            status = certify(batch, file, i, size, is_salvaged ? outcome->message : NULL, err);
        else
            withdraw(output, size >= 0, outcome->status);
        /* A muxer may fill in a name in ways that we cannot follow. It is then never skipped. */
        if (is_written && size < 0 && !strchr(output->path, '%') &&
            weft_file_kind(output->path, NULL) == WEFT_FILE_MISSING)
            status = weft_fail(err, WEFT_IO, "%s: its job ended, but there is no such file",
                               output->path);
    }
    return status;
}
