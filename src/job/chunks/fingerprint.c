/* All that a job's frames depend on, as JSON, and how two such records differ. Files count by
 * their contents, so one may be copied, moved or touched. */
#include <stdlib.h>
#include <string.h>

#include "base/input.h"
#include "base/tree.h"
#include "device/cache.h"
#include "job/chunks/state.h"
#include "plan/filters/syntax.h"
#include "plan/live/script.h"
#include "zeta/front/zeta.h"

/* A quick look hashes no file that is larger. */
enum { QUICK_INPUT_BYTES = 1 << 20, QUICK_FILE_BYTES = 64 << 20 };
enum { PIECE_BYTES = 1 << 20, SLOW_BYTES = 1 << 30 };

typedef struct Taker {
    const WeftJob *job;
    bool is_quick;
    WeftJson *json;
    WeftArena arena;
    WeftError *err;
} Taker;

static bool is_cancelled(void *cancel)
{
    return weft_atomic_load(cancel) != 0;
}

WeftStatus weft_file_digest(const char *path, const WeftAtomic *cancel, WeftDigest *out,
                            uint64_t *size, WeftError *err)
{
    WeftInput *input = NULL;
    void *piece = malloc(PIECE_BYTES);
    WeftStatus status = piece ? weft_input_open(path, is_cancelled, (void *)cancel, &input, err)
                              : weft_fail_memory(err);
    WeftHash hash;
    weft_hash_begin(&hash);
    *size = 0;
    for (size_t got = PIECE_BYTES; input && status == WEFT_OK && got == PIECE_BYTES; *size += got) {
        status = weft_atomic_load(cancel) ? weft_fail(err, WEFT_CANCELLED, "cancelled")
                                          : weft_input_read(input, piece, PIECE_BYTES, &got, err);
        if (status == WEFT_OK)
            weft_hash_add(&hash, piece, got);
    }
    *out = weft_hash_end(&hash);
    weft_input_close(input);
    free(piece);
    return status;
}

/* Without a size and a digest, they are not compared. */
static void add_entry(Taker *taker, json_t *list, const char *name, const uint64_t *size,
                      const WeftDigest *digest)
{
    json_t *entry = weft_json_add(taker->json, list, NULL, json_object());
    weft_json_add_text(taker->json, entry, "name", name);
    if (size)
        weft_json_add(taker->json, entry, "size", json_integer((json_int_t)*size));
    if (digest)
        weft_json_add_text(taker->json, entry, "blake2b", weft_cache_name(digest).text);
}

static WeftStatus add_file(Taker *taker, json_t *list, const char *path, uint64_t quick_bytes)
{
    uint64_t size = 0;
    weft_file_kind(path, &size);
    const bool hashes = !taker->is_quick || size <= quick_bytes;
    if (hashes && size > SLOW_BYTES)
        weft_log(&taker->job->description.av_desc.log, WEFT_LOG_INFO,
                 "%s: reading all %.1f GB, for --resume's fingerprint", path, (double)size / 1e9);
    WeftDigest digest;
    const WeftStatus status =
        hashes ? weft_file_digest(path, &taker->job->cancel, &digest, &size, taker->err) : WEFT_OK;
    add_entry(taker, list, path, &size, hashes ? &digest : NULL);
    return status;
}

static bool is_several_files(const WeftAvInputInfo *input)
{
    static const char *const lists[] = {"concat", "dash", "hls", "imf"};
    for (size_t i = 0; i < WEFT_COUNT(lists); i++)
        if (strcmp(input->format, lists[i]) == 0)
            return true;
    return weft_file_kind(input->path, NULL) != WEFT_FILE_REGULAR;
}

static WeftStatus add_input(Taker *taker, json_t *list, const WeftSource *source)
{
    const char *url = source->info.url;
    if (source->info.path && !is_several_files(&source->info))
        return add_file(taker, list, source->info.path, QUICK_INPUT_BYTES);
    uint64_t size = strlen(url);
    WeftDigest digest = weft_bytes_digest(url, size);
    const bool is_known = !source->info.path || !taker->is_quick;
    const WeftStatus status = source->info.path && is_known
                                  ? weft_av_input_digest(&taker->job->description.av_desc,
                                                         &source->desc, &digest, &size, taker->err)
                                  : WEFT_OK;
    add_entry(taker, list, url, is_known ? &size : NULL, is_known ? &digest : NULL);
    return status;
}

static bool changes_nothing(const WeftOption *option)
{
    static const bool harmless[WEFT_OPT_COUNT] = {
        [WEFT_OPT_DEVICE] = true,          [WEFT_OPT_THREADS] = true,   [WEFT_OPT_NO_FUSE] = true,
        [WEFT_OPT_MEMORY] = true,          [WEFT_OPT_REPORT] = true,    [WEFT_OPT_RESUME] = true,
        [WEFT_OPT_CHUNK_LENGTH] = true,    [WEFT_OPT_OVERWRITE] = true, [WEFT_OPT_STDIN] = true,
        [WEFT_OPT_NEVER_OVERWRITE] = true, [WEFT_OPT_LOG_LEVEL] = true, [WEFT_OPT_STATS] = true,
        [WEFT_OPT_STATS_PERIOD] = true,    [WEFT_OPT_PROGRESS] = true,  [WEFT_OPT_ALWAYS_SO] = true,
        [WEFT_OPT_FILTER_THREADS] = true};
    return harmless[option->id] ||
           (option->id == WEFT_OPT_LIBRARY && strcmp(option->name, "threads") == 0);
}

static WeftStatus add_options(Taker *taker, const WeftOptions *options, const char *of)
{
    WeftJson *json = taker->json;
    WeftStatus status = of ? WEFT_OK : weft_fail_memory(taker->err);
    for (size_t i = 0; i < options->count && status == WEFT_OK; i++) {
        const WeftOption *option = &options->items[i];
        if (changes_nothing(option))
            continue;
        json_t *entry =
            weft_json_add(json, json_object_get(json->root, "options"), NULL, json_object());
        weft_json_add_text(json, entry, "of", of);
        weft_json_add_text(json, entry, "name", option->written);
        weft_json_add_text(json, entry, "value", option->text ? option->text : "");
        if (option->flags & WEFT_OPTION_SCRIPT)
            status = add_file(taker, json_object_get(json->root, "files"), option->text,
                              QUICK_FILE_BYTES);
    }
    return status;
}

/* The tables that a script's commands name. */
static WeftStatus add_commanded_files(Taker *taker, json_t *list, const WeftElement *sender)
{
    WeftScript script;
    WeftStatus status =
        weft_script_read(&taker->arena, sender->filter.options, &script, taker->err);
    for (size_t i = 0; i < script.count && status == WEFT_OK; i++) {
        const char *value = script.commands[i].value + (script.commands[i].value[0] == '@');
        if (weft_file_kind(value, NULL) == WEFT_FILE_REGULAR)
            status = add_file(taker, list, value, QUICK_FILE_BYTES);
    }
    return status;
}

/* Whichever of a filter's options name files: tables, subtitles, fonts. `entry` is the first source
 * of a Zeta filter, and otherwise NULL. */
static WeftStatus add_named_files(Taker *taker, json_t *list, const char *options,
                                  const char *entry)
{
    WeftArgument *arguments = NULL;
    size_t count = 0;
    WeftStatus status =
        weft_arguments_parse(&taker->arena, options, &arguments, &count, taker->err);
    if (status == WEFT_INVALID)
        return WEFT_OK;
    const char *output = taker->job->description.sinks[0]->info.path;
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        const char *value = arguments[i].value + (entry && arguments[i].value[0] == '@');
        if (weft_file_kind(value, NULL) == WEFT_FILE_REGULAR && !weft_file_same(value, output) &&
            (!entry || strcmp(value, entry) != 0))
            status = add_file(taker, list, value, QUICK_FILE_BYTES);
    }
    return status;
}

/* Those of the graph of `-f lavfi`. */
static WeftStatus add_generator_files(Taker *taker, json_t *list, const char *graph)
{
    WeftStatus status = WEFT_OK;
    for (const char *at = graph; *at && status == WEFT_OK; at += *at != '\0') {
        const char *filter = weft_token_read(&taker->arena, &at, "[],;");
        if (!filter)
            return weft_fail_memory(taker->err);
        if (strchr(filter, '='))
            status = add_named_files(taker, list, strchr(filter, '=') + 1, NULL);
    }
    return status;
}

static WeftStatus add_filter_files(Taker *taker, json_t *list, const WeftElement *filter)
{
    const WeftZeta *zeta = filter->native ? weft_filter_zeta(filter->native) : NULL;
    const char *entry = NULL, *path, *text;
    size_t length;
    for (size_t i = 0; zeta && (text = weft_zeta_source_at(zeta, i, &path, &length)); i++) {
        const WeftDigest digest = weft_bytes_digest(text, length);
        add_entry(taker, list, path, &(uint64_t){length}, &digest);
        entry = entry ? entry : path;
    }
    const WeftStatus status = add_named_files(taker, list, filter->filter.options, entry);
    return status == WEFT_OK && strcmp(filter->filter.name, "sendcmd") == 0
               ? add_commanded_files(taker, list, filter)
               : status;
}

WeftStatus weft_fingerprint_add(const WeftJob *job, bool is_quick, WeftJson *json, WeftError *err)
{
    const WeftDescription *description = &job->description;
    const WeftChunking *chunking = job->chunking;
    Taker taker = {.job = job, .is_quick = is_quick, .json = json, .err = err};
    json_t *inputs = weft_json_add(json, json->root, "inputs", json_array());
    weft_json_add(json, json->root, "options", json_array());
    json_t *files = weft_json_add(json, json->root, "files", json_array());
    WeftStatus status = add_options(&taker, &job->command.global, "the job");
    for (size_t i = 0; i < description->source_count && status == WEFT_OK; i++) {
        const WeftSource *source = description->sources[i];
        status = add_input(&taker, inputs, source);
        if (status == WEFT_OK && !source->info.path)
            status = add_generator_files(&taker, files, source->info.url);
        if (status == WEFT_OK)
            status = add_options(&taker, &job->command.inputs[i],
                                 weft_arena_printf(&taker.arena, "input %zu", i));
    }
    if (status == WEFT_OK)
        status = add_options(&taker, &job->command.outputs[0], "the output");
    for (size_t i = 0; i < description->element_count && status == WEFT_OK; i++)
        if (!description->elements[i]->source)
            status = add_filter_files(&taker, files, description->elements[i]);
    weft_arena_release(&taker.arena);

    json_t *encoder = weft_json_add(json, json->root, "encoder", json_object());
    const char *library = weft_av_track_library(chunking->track);
    weft_json_add_text(json, encoder, "name", weft_av_track_codec(chunking->track));
    weft_json_add_text(json, encoder, "library", library);
    return status == WEFT_OK && (json->failed || !library) ? weft_fail_memory(err) : status;
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = weft_json_text(object, key);
    return text ? text : "";
}

static bool differs_in(const json_t *was, const json_t *now, const char *key)
{
    const json_t *value = json_object_get(now, key);
    return value && !json_equal(json_object_get(was, key), value);
}

static void compare_files(const json_t *was, const json_t *now, const char *kind, WeftText *out)
{
    for (size_t i = 0; i < WEFT_MAX(json_array_size(was), json_array_size(now)); i++) {
        const json_t *old = json_array_get(was, i), *file = json_array_get(now, i);
        const char *name = text_of(file ? file : old, "name");
        if (!old || !file)
            weft_text_printf(out, "\n  the %s %s is %s", kind, name,
                             file ? "new" : "no longer used");
        else if (!differs_in(old, file, "size") && !differs_in(old, file, "blake2b"))
            continue;
        else if (strcmp(name, text_of(old, "name")) != 0)
            weft_text_printf(out, "\n  the %s was %s, and is now %s", kind, text_of(old, "name"),
                             name);
        else
            weft_text_printf(out, "\n  the %s %s has other contents", kind, name);
    }
}

/* The one in `other` of the same name and file, and as many of those before it; or NULL. */
static const json_t *counterpart(const json_t *list, size_t index, const json_t *other)
{
    const json_t *option = json_array_get(list, index);
    size_t before = 0;
    for (size_t i = 0; i < index; i++)
        before += !differs_in(json_array_get(list, i), option, "of") &&
                  !differs_in(json_array_get(list, i), option, "name");
    for (size_t i = 0; i < json_array_size(other); i++) {
        const json_t *each = json_array_get(other, i);
        if (!differs_in(each, option, "of") && !differs_in(each, option, "name") && before-- == 0)
            return each;
    }
    return NULL;
}

static void compare_options(const json_t *was, const json_t *now, WeftText *out)
{
    const size_t size = out->size;
    for (size_t i = 0; i < json_array_size(now); i++) {
        const json_t *option = json_array_get(now, i), *old = counterpart(now, i, was);
        if (!old)
            weft_text_printf(out, "\n  %s of %s is new", text_of(option, "name"),
                             text_of(option, "of"));
        else if (differs_in(old, option, "value"))
            weft_text_printf(out, "\n  %s of %s was '%s', and is now '%s'", text_of(option, "name"),
                             text_of(option, "of"), text_of(old, "value"),
                             text_of(option, "value"));
    }
    for (size_t i = 0; i < json_array_size(was); i++)
        if (!counterpart(was, i, now))
            weft_text_printf(out, "\n  %s of %s is gone", text_of(json_array_get(was, i), "name"),
                             text_of(json_array_get(was, i), "of"));
    /* The last of two that apply to one stream wins. */
    if (out->size == size && !json_equal(was, now))
        weft_text_printf(out, "\n  the options are in another order");
}

WeftStatus weft_fingerprint_compare(const json_t *was, const json_t *now, WeftError *err)
{
    WeftText changes = {0};
    compare_files(json_object_get(was, "inputs"), json_object_get(now, "inputs"), "input",
                  &changes);
    compare_options(json_object_get(was, "options"), json_object_get(now, "options"), &changes);
    compare_files(json_object_get(was, "files"), json_object_get(now, "files"), "file", &changes);
    const json_t *old = json_object_get(was, "encoder"), *encoder = json_object_get(now, "encoder");
    const char *key = differs_in(old, encoder, "name") ? "name" : "library";
    if (differs_in(old, encoder, key))
        weft_text_printf(&changes, "\n  the encoder was %s, and is now %s", text_of(old, key),
                         text_of(encoder, key));
    const WeftStatus status =
        changes.failed ? weft_fail_memory(err)
        : changes.size ? weft_fail(err, WEFT_INVALID, "the job has changed:%.4000s", changes.data)
                       : WEFT_OK;
    weft_text_release(&changes);
    return status;
}

static WeftStatus check(const WeftJob *job, bool is_quick, const json_t *was, WeftError *err)
{
    WeftJson json = weft_json_begin();
    WeftStatus status = weft_fingerprint_add(job, is_quick, &json, err);
    if (status == WEFT_OK)
        status = weft_fingerprint_compare(was, json.root, err);
    json_decref(json.root);
    return status;
}

WeftStatus weft_fingerprint_check(const WeftJob *job, const json_t *was, WeftError *err)
{
    return check(job, true, was, err);
}

bool weft_fingerprint_note_times(const WeftJob *job)
{
    bool any = false;
    for (size_t i = 0; i < job->description.source_count; i++) {
        const char *path = job->description.sources[i]->info.path;
        const int64_t modified = path ? weft_tree_modified(path) : 0;
        any |= modified != job->chunks->modified[i];
        job->chunks->modified[i] = modified;
    }
    return any;
}

WeftStatus weft_fingerprint_recheck(const WeftJob *job, const json_t *was, WeftError *err)
{
    const WeftStatus status =
        weft_fingerprint_note_times(job) ? check(job, false, was, err) : WEFT_OK;
    /* So that a worker's next chunk looks again. */
    if (status != WEFT_OK)
        memset(job->chunks->modified, 0xff, job->description.source_count * sizeof(int64_t));
    return status;
}
