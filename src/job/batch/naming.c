/* Each file's outputs and job, and the clashes between them. */
#include <string.h>

#include "base/tree.h"
#include "job/batch/state.h"
#include "job/paths.h"
#include "lower/description.h"
#include "media/values.h"

typedef struct Namer {
    WeftBatchJob *batch;
    WeftArena scratch;
    WeftNames reads, writes; /* To files, by the names' identities. */
    const WeftBatchFile *maker;
    WeftStatus status;
    WeftError *err;
} Namer;

const char *weft_batch_value(WeftBatchJob *batch, const WeftOption *option,
                             const WeftBatchFile *file)
{
    const bool is_graph = option->id == WEFT_OPT_FILTER || option->id == WEFT_OPT_GRAPH;
    const WeftFieldUse use = option->flags & WEFT_OPTION_SCRIPT ? WEFT_FIELDS_IN_NAME
                             : is_graph                         ? WEFT_FIELDS_IN_GRAPH
                                                                : WEFT_FIELDS_IN_TEXT;
    return option->text ? weft_fields_fill(&batch->arena, option->text, use, file) : NULL;
}

static const char **add_options(WeftBatchJob *batch, const WeftOptions *options,
                                const WeftBatchFile *file, const char **to)
{
    for (const WeftOption *each = options->items; each < options->items + options->count; each++) {
        if (weft_batch_option_is_own(each))
            continue;
        *to++ = each->written;
        if (each->text)
            *to++ = weft_batch_value(batch, each, file);
    }
    return to;
}

static int64_t first_number(const WeftOptions *options)
{
    int64_t number = -1;
    for (const WeftOption *each = options->items; each < options->items + options->count; each++)
        if (strstr(each->name, "start_number") && !weft_value_integer(each->text, &number))
            number = -1;
    return number;
}

static const char **add_output(WeftBatchJob *batch, WeftBatchFile *file, size_t index,
                               const char **names, const char **to)
{
    const WeftOptions *options = &batch->command.outputs[index];
    const char *format = weft_option_text(options, WEFT_OPT_FORMAT);
    WeftBatchOutput *output = &file->outputs[index];
    size_t length;
    output->is_series = weft_series_mark(options->url, &length) != NULL;
    output->first = first_number(options);
    const char *name = names[index] =
        weft_fields_fill(&batch->arena, options->url,
                         output->is_series ? WEFT_FIELDS_IN_SERIES : WEFT_FIELDS_IN_NAME, file);
    output->path = !name || (format && strcmp(format, "null") == 0) ? NULL : weft_url_path(name, 1);
    to = add_options(batch, options, file, to);
    /* Or "my%20dog.png" would be taken for numbered pictures. */
    if (name && !output->is_series && weft_series_mark(name, &length) &&
        (format ? strcmp(format, "image2") == 0 : weft_batch_is_picture(name))) {
        *to++ = "-update";
        *to++ = "1";
    }
    if (name && name[0] == '-' && name[1])
        *to++ = "--";
    *to++ = name;
    return to;
}

static WeftStatus make_job(WeftBatchJob *batch, WeftBatchFile *file, WeftError *err)
{
    const WeftCommand *command = &batch->command;
    size_t most = 2 * command->global.count;
    for (size_t i = 0; i < command->input_count; i++)
        most += 2 * command->inputs[i].count + 2;
    for (size_t i = 0; i < command->output_count; i++)
        most += 2 * command->outputs[i].count + 4;
    const char **words = WEFT_NEW(&batch->arena, const char *, most);
    const char **names = WEFT_NEW(&batch->arena, const char *, command->output_count);
    file->inputs = WEFT_NEW(&batch->arena, const char *, command->input_count);
    file->outputs = WEFT_NEW(&batch->arena, WeftBatchOutput, command->output_count);
    if (!words || !names || !file->inputs || !file->outputs)
        return weft_fail_memory(err);
    const char **to = add_options(batch, &command->global, file, words);
    for (size_t i = 0; i < command->input_count; i++) {
        to = add_options(batch, &command->inputs[i], file, to);
        *to++ = "-i";
        *to++ = file->inputs[i] =
            i ? weft_fields_fill(&batch->arena, command->inputs[i].url, WEFT_FIELDS_IN_NAME, file)
              : file->info.input;
    }
    for (size_t i = 0; i < command->output_count; i++)
        to = add_output(batch, file, i, names, to);
    file->info.args = words;
    file->info.arg_count = (size_t)(to - words);
    file->info.outputs = names;
    file->info.output_count = command->output_count;
    while (to > words)
        if (!*--to)
            return weft_fail_memory(err);
    return WEFT_OK;
}

/* Numbers the files that are left, where a dropped one has no number. */
static WeftStatus make_jobs(WeftBatchJob *batch, WeftError *err)
{
    size_t kept = 0;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < batch->count && status == WEFT_OK; i++) {
        if (!batch->files[i].number)
            continue;
        WeftBatchFile *file = &batch->files[kept++];
        *file = batch->files[i];
        if (!file->outputs || file->number != kept) {
            file->number = kept;
            status = make_job(batch, file, err);
        }
    }
    batch->count = kept;
    if (status == WEFT_OK && !kept)
        return weft_fail(err, WEFT_INVALID,
                         "every input is an output that this same pattern has made; write to "
                         "another folder, or to other names");
    return status;
}

static const char *identity(Namer *n, const char *path)
{
    const char *text = weft_tree_identity(&n->scratch, path);
    if (!text)
        n->status = weft_fail_memory(n->err);
    return text ? text : "";
}

static void remember(Namer *n, WeftNames *names, const char *url, WeftBatchFile *file)
{
    const char *path = weft_url_path(url, 0);
    if (path && !weft_names_set(names, identity(n, path), file))
        n->status = weft_fail_memory(n->err);
}

static void drop_if_read(void *user, const char *path, uint64_t size)
{
    Namer *n = user;
    (void)size;
    WeftBatchFile *reader = weft_names_get(&n->reads, identity(n, path));
    if (reader && reader != n->maker)
        reader->number = 0;
}

/* An output with a receipt, of a file of this batch, is not one of its inputs. */
static WeftStatus drop_outputs(Namer *n)
{
    WeftBatchJob *batch = n->batch;
    for (size_t i = 0; i < batch->count; i++)
        remember(n, &n->reads, batch->files[i].info.input, &batch->files[i]);
    for (n->maker = batch->files; n->maker < batch->files + batch->count; n->maker++) {
        for (size_t i = 0; i < batch->command.output_count && n->status == WEFT_OK; i++) {
            const WeftBatchOutput *output = &n->maker->outputs[i];
            WeftReceiptKind kind = WEFT_RECEIPT_NONE;
            if (output->path)
                n->status = weft_receipt_kind(batch, output->path, &kind, n->err);
            if (kind != WEFT_RECEIPT_NONE && !weft_batch_output_visit(output, drop_if_read, n))
                n->status = weft_fail_memory(n->err);
        }
    }
    weft_names_release(&n->reads);
    n->reads = (WeftNames){0};
    return n->status;
}

static void refuse_if_read(void *user, const char *path, uint64_t size)
{
    Namer *n = user;
    (void)size;
    if (weft_names_get(&n->reads, identity(n, path)) && n->status == WEFT_OK)
        n->status = weft_fail(n->err, WEFT_INVALID,
                              "%s would be the output of %s, but is an input; write to another "
                              "folder, or to other names",
                              path, n->maker->info.input);
}

static void check_output(Namer *n, WeftBatchFile *file, size_t index)
{
    const WeftBatchOutput *output = &file->outputs[index];
    const char *name = file->info.outputs[index];
    if (!weft_fields_are_in(n->batch->command.outputs[index].url))
        return;
    const char *key = output->path ? identity(n, output->path) : name;
    const WeftBatchFile *other = weft_names_get(&n->writes, key);
    if (other == file)
        n->status = weft_fail(n->err, WEFT_INVALID, "%s would be written twice", name);
    else if (other)
        n->status = weft_fail(n->err, WEFT_INVALID,
                              "%s would be the output of both %s and %s; tell them apart with "
                              "{dir}, {parent}, {ext} or {number}",
                              name, other->info.input, file->info.input);
    else if (!weft_names_set(&n->writes, key, file))
        n->status = weft_fail_memory(n->err);
    if (n->status != WEFT_OK || !output->path)
        return;
    n->maker = file;
    n->status = weft_path_check_writable(output->path, n->err);
    refuse_if_read(n, output->path, 0);
    if (output->is_series && !weft_batch_output_visit(output, refuse_if_read, n))
        n->status = weft_fail_memory(n->err);
}

static WeftStatus check_clashes(Namer *n)
{
    WeftBatchJob *batch = n->batch;
    for (WeftBatchFile *file = batch->files; file < batch->files + batch->count; file++)
        for (size_t i = 0; i < batch->command.input_count; i++)
            if (file == batch->files || file->inputs[i] != file[-1].inputs[i])
                remember(n, &n->reads, file->inputs[i], file);
    if (batch->list && strcmp(batch->list, "-") != 0)
        remember(n, &n->reads, batch->list, batch->files);
    for (size_t k = 0; k < batch->count; k++)
        for (size_t i = 0; i < batch->command.output_count && n->status == WEFT_OK; i++)
            check_output(n, &batch->files[k], i);
    const char *report = weft_option_text(&batch->command.global, WEFT_OPT_REPORT);
    if (n->status != WEFT_OK || !report || strcmp(report, "-") == 0)
        return n->status;
    const char *key = identity(n, report);
    if (weft_names_get(&n->reads, key) || weft_names_get(&n->writes, key))
        return weft_fail(n->err, WEFT_INVALID, "--report %s is also an input or an output", report);
    return n->status == WEFT_OK ? weft_path_check_writable(report, n->err) : n->status;
}

WeftStatus weft_batch_name(WeftBatchJob *batch, WeftError *err)
{
    Namer n = {.batch = batch, .err = err};
    WeftStatus status = WEFT_OK;
    /* These go first, as they would change the others' numbers, and their inputs may be gone. */
    for (size_t i = 0; i < batch->count && status == WEFT_OK; i++) {
        WeftReceiptKind kind;
        status = weft_receipt_kind(batch, batch->files[i].info.input, &kind, err);
        batch->files[i].number = kind != WEFT_RECEIPT_OURS;
    }
    if (status == WEFT_OK)
        status = make_jobs(batch, err);
    if (status == WEFT_OK)
        status = drop_outputs(&n);
    if (status == WEFT_OK)
        status = make_jobs(batch, err);
    if (status == WEFT_OK)
        status = check_clashes(&n);
    weft_names_release(&n.reads);
    weft_names_release(&n.writes);
    weft_arena_release(&n.scratch);
    return status;
}
