/* What an output depends on: its job's options, the files that its filters read, and its inputs.
 * No input is opened, so ten thousand finished files are seen to be so in a moment. */
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/tree.h"
#include "job/arguments/translate.h"
#include "job/batch/state.h"
#include "plan/filters/syntax.h"
#include "zeta/front/zeta.h"

/* A larger file is known by its size and its time, as an input is. */
enum { LARGEST_HASHED = 16 << 20 };

static void add_stamp(WeftHash *hash, const char *path, uint64_t size)
{
    const int64_t modified = weft_tree_modified(path);
    weft_hash_add(hash, &size, sizeof size);
    weft_hash_add(hash, &modified, sizeof modified);
}

/* Zero if it cannot be read. It fails only when memory runs out. */
static WeftStatus digest_file(const char *path, WeftDigest *out, WeftError *err)
{
    char *bytes = NULL;
    size_t count = 0;
    const WeftStatus status = weft_file_read(path, LARGEST_HASHED, &bytes, &count, NULL);
    *out = bytes ? weft_bytes_digest(bytes, count) : (WeftDigest){0};
    free(bytes);
    return status == WEFT_NO_MEMORY ? weft_fail_memory(err) : WEFT_OK;
}

static WeftStatus watch_kernel(WeftBatchJob *batch, const char *path, WeftError *err)
{
    if (weft_file_kind(path, NULL) != WEFT_FILE_REGULAR)
        return WEFT_OK;
    WeftBatchKernel *kernel = WEFT_NEW(&batch->arena, WeftBatchKernel, 1);
    if (!kernel || !(kernel->path = weft_arena_string(&batch->arena, path, strlen(path))))
        return weft_fail_memory(err);
    kernel->next = batch->kernels;
    batch->kernels = kernel;
    return digest_file(path, &kernel->text, err);
}

WeftStatus weft_batch_check_kernels(const WeftBatchJob *batch, WeftError *err)
{
    for (const WeftBatchKernel *kernel = batch->kernels; kernel; kernel = kernel->next) {
        WeftDigest text;
        const WeftStatus status = digest_file(kernel->path, &text, err);
        if (status != WEFT_OK)
            return status;
        if (memcmp(&text, &kernel->text, sizeof text) != 0)
            return weft_fail(err, WEFT_FAILED,
                             "%s changed during the batch, which has stopped so as not to mix two "
                             "versions; run it again",
                             kernel->path);
    }
    return WEFT_OK;
}

/* `watcher` is the batch if all of its jobs share the graph, here and below, or else NULL. */
static WeftStatus add_program(WeftBatchJob *watcher, WeftHash *hash, const char *path,
                              WeftError *err)
{
    const WeftZetaDesc desc = {.path = path, .first_of_many = true};
    WeftZeta *zeta = NULL;
    WeftStatus status = weft_zeta_open(&desc, &zeta, err);
    const char *text, *name;
    size_t size;
    for (size_t i = 0; zeta && (text = weft_zeta_source_at(zeta, i, &name, &size)); i++) {
        weft_hash_add(hash, text, size);
        weft_hash_add_string(hash, "");
        if (watcher && status == WEFT_OK)
            status = watch_kernel(watcher, name, err);
    }
    weft_zeta_destroy(zeta);
    return status;
}

/* libavfilter does not say which options are paths, so any value that names a file counts. Those
 * that a filter writes, such as `stats_file`, are told by their names. */
static WeftStatus add_named_file(WeftBatchJob *watcher, WeftHash *hash,
                                 const WeftFilterDesc *filter, const WeftArgument *argument,
                                 WeftError *err)
{
    const bool is_zeta = strcmp(filter->name, "zeta") == 0;
    const char *path = argument->value + (is_zeta && argument->value[0] == '@');
    const char *key = argument->key ? argument->key : "file";
    const bool is_written =
        !is_zeta && (strstr(key, "stats") || strstr(key, "log_") ||
                     strstr(filter->name, "metadata") || strstr(filter->name, "detect"));
    uint64_t size;
    if (is_written || weft_file_kind(path, &size) != WEFT_FILE_REGULAR)
        return WEFT_OK;
    WeftStatus status =
        is_zeta && strcmp(key, "file") == 0 ? add_program(watcher, hash, path, err) : WEFT_END;
    char *bytes = NULL;
    size_t count = 0;
    if (status != WEFT_OK && status != WEFT_NO_MEMORY)
        status = weft_file_read(path, LARGEST_HASHED, &bytes, &count, err);
    if (bytes)
        weft_hash_add(hash, bytes, count);
    else if (status != WEFT_OK)
        add_stamp(hash, path, size);
    free(bytes);
    return status == WEFT_NO_MEMORY ? status : WEFT_OK;
}

static WeftStatus add_filter(WeftBatchJob *watcher, WeftHash *hash, WeftArena *arena,
                             const WeftFilterDesc *filter, WeftError *err)
{
    WeftArgument *arguments = NULL;
    size_t count = 0;
    WeftStatus status = weft_arguments_parse(arena, filter->options, &arguments, &count, err);
    if (status != WEFT_OK)
        return status == WEFT_NO_MEMORY ? status : WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = add_named_file(watcher, hash, filter, &arguments[i], err);
    return status;
}

/* A graph that all files share is checked here, once. One with fields is each file's own affair. */
static WeftStatus digest_graph(WeftBatchJob *watcher, const WeftOption *option, WeftDigest *out,
                               WeftError *err)
{
    const bool is_shared = watcher != NULL;
    WeftDescription description = {0};
    WeftFilterText graph = {0};
    WeftStatus status = weft_translate_read_graph(&description, option, is_shared, &graph, err);
    WeftHash hash;
    weft_hash_begin(&hash);
    weft_hash_add_string(&hash, graph.text);
    for (const WeftWrittenFilter *f = graph.first; f && status == WEFT_OK; f = f->next) {
        const WeftFilterDesc filter = {.name = f->name, .options = f->options};
        status = add_filter(watcher, &hash, &description.arena, &filter, err);
    }
    *out = weft_hash_end(&hash);
    weft_description_release(&description);
    return is_shared || status == WEFT_NO_MEMORY ? status : WEFT_OK;
}

static WeftStatus add_graph(WeftBatchJob *batch, WeftHash *hash, const WeftOption *written,
                            const char *value, WeftError *err)
{
    WeftDigest *digest = weft_names_get(&batch->digests, value);
    if (!digest) {
        WeftOption option = *written;
        option.text = value;
        digest = WEFT_NEW(&batch->arena, WeftDigest, 1);
        if (!digest || !weft_names_set(&batch->digests, value, digest))
            return weft_fail_memory(err);
        const WeftStatus status =
            digest_graph(value == written->text ? batch : NULL, &option, digest, err);
        if (status != WEFT_OK)
            return status;
    }
    weft_hash_add(hash, digest, sizeof *digest);
    return WEFT_OK;
}

static WeftStatus add_options(WeftBatchJob *batch, WeftHash *hash, const WeftOptions *options,
                              const WeftBatchFile *file, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < options->count && status == WEFT_OK; i++) {
        const WeftOption *option = &options->items[i];
        if (weft_batch_option_is_own(option) || weft_batch_option_is_neutral(option))
            continue;
        const char *value = weft_batch_value(batch, option, file);
        weft_hash_add_string(hash, option->written);
        if (option->text && !value)
            status = weft_fail_memory(err);
        else if (value && (option->id == WEFT_OPT_FILTER || option->id == WEFT_OPT_GRAPH))
            status = add_graph(batch, hash, option, value, err);
        else
            weft_hash_add_string(hash, value);
    }
    weft_hash_add_string(hash, "");
    return status;
}

WeftStatus weft_batch_fingerprint(WeftBatchJob *batch, WeftBatchFile *file, WeftError *err)
{
    const WeftCommand *command = &batch->command;
    WeftHash options, inputs;
    weft_hash_begin(&options);
    weft_hash_begin(&inputs);
    WeftStatus status = add_options(batch, &options, &command->global, file, err);
    for (size_t i = 0; i < command->input_count && status == WEFT_OK; i++) {
        status = add_options(batch, &options, &command->inputs[i], file, err);
        const char *url = file->inputs[i], *path = weft_url_path(url, 0);
        uint64_t size = 0;
        const bool is_file = path && weft_file_kind(path, &size) == WEFT_FILE_REGULAR;
        /* Without its folder, so that the batch may be run from another, or the tree moved. */
        weft_hash_add_string(&inputs, is_file ? path + weft_path_folder_length(path) : url);
        if (is_file)
            add_stamp(&inputs, path, size);
        if (i == 0)
            file->weight = WEFT_MAX(size, 1);
    }
    for (size_t i = 0; i < command->output_count && status == WEFT_OK; i++)
        status = add_options(batch, &options, &command->outputs[i], file, err);
    file->options_digest = weft_hash_end(&options);
    file->inputs_digest = weft_hash_end(&inputs);
    return status;
}
