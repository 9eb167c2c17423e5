/* manifest.json, as docs/resume.md describes it. */
#include <stdlib.h>
#include <string.h>

#include "device/cache.h"
#include "job/chunks/state.h"
#include "nodes/core/stand_in.h"

enum { LARGEST_MANIFEST = 1 << 30 };

static void add_digest(WeftJson *json, json_t *parent, const char *key, const WeftDigest *digest)
{
    weft_json_add_text(json, parent, key, digest ? weft_cache_name(digest).text : NULL);
}

static void add_chunk(const WeftManifest *manifest, size_t index, WeftJson *json, json_t *list)
{
    const WeftAvChunk *chunk = &manifest->chunks.items[index];
    json_t *entry = weft_json_add(json, list, NULL, json_object());
    weft_json_add(json, entry, "frames", json_integer(chunk->count));
    weft_json_add(json, entry, "start", json_integer(chunk->start));
    weft_json_add(json, entry, "end", json_integer(chunk->end));
    add_digest(json, entry, "times", &chunk->times);
    json_t *needs = weft_json_add(json, entry, "needs", json_array());
    for (size_t i = 0; i < manifest->source_count; i++) {
        const int64_t first = manifest->needs[index * manifest->source_count + i];
        weft_json_add(json, needs, NULL, first == WEFT_NO_NEED ? json_null() : json_integer(first));
    }
}

WeftStatus weft_manifest_write(const WeftManifest *manifest, WeftJson *json, char **out,
                               WeftError *err)
{
    const WeftAvEncoding *encoding = &manifest->chunks.encoding;
    json_t *encoder = json_object_get(json->root, "encoder");
    weft_json_add_text(json, encoder, "build", encoding->build);
    add_digest(json, encoder, "header", &encoding->header);
    json_t *base = weft_json_add(json, json->root, "time_base", json_array());
    weft_json_add(json, base, NULL, json_integer(encoding->time_base.num));
    weft_json_add(json, base, NULL, json_integer(encoding->time_base.den));
    json_t *sources = weft_json_add(json, json->root, "sources", json_array());
    for (size_t i = 0; i < manifest->source_count; i++) {
        const WeftManifestSource *source = &manifest->sources[i];
        json_t *entry = weft_json_add(json, sources, NULL, json_object());
        weft_json_add_text(json, entry, "name", source->name);
        add_digest(json, entry, "index", source->is_listed ? &source->listing_digest : NULL);
    }
    json_t *chunks = weft_json_add(json, json->root, "chunks", json_array());
    for (size_t i = 0; i < manifest->chunks.count; i++)
        add_chunk(manifest, i, json, chunks);
    return weft_json_finish(json, WEFT_STYLE_JSON, NULL, out, err);
}

static bool read_digest(const json_t *parent, const char *key, WeftDigest *out)
{
    static const char digits[] = "0123456789abcdef";
    const char *text = weft_json_text(parent, key);
    const size_t length = 2 * sizeof out->bytes;
    if (!text || strspn(text, digits) != length || text[length])
        return false;
    for (size_t i = 0; i < length; i++)
        out->bytes[i / 2] = (uint8_t)(out->bytes[i / 2] << 4 | (strchr(digits, text[i]) - digits));
    return true;
}

static bool read_number(const json_t *value, int64_t lowest, int64_t highest, int64_t *out)
{
    *out = json_integer_value(value);
    return json_is_integer(value) && *out >= lowest && *out <= highest;
}

static bool read_encoding(const json_t *root, WeftAvEncoding *out)
{
    const json_t *encoder = json_object_get(root, "encoder");
    const json_t *base = json_object_get(root, "time_base");
    const char *build = weft_json_text(encoder, "build");
    int64_t num, den;
    if (!build || strlen(build) >= sizeof out->build ||
        !read_digest(encoder, "header", &out->header) ||
        !read_number(json_array_get(base, 0), 1, INT32_MAX, &num) ||
        !read_number(json_array_get(base, 1), 1, INT32_MAX, &den))
        return false;
    memcpy(out->build, build, strlen(build) + 1);
    out->time_base = (WeftRational){(int32_t)num, (int32_t)den};
    return true;
}

static bool read_source(const json_t *entry, WeftManifestSource *out)
{
    out->name = weft_json_text(entry, "name");
    out->is_listed = read_digest(entry, "index", &out->listing_digest);
    return out->name && (out->is_listed || json_is_null(json_object_get(entry, "index")));
}

static bool read_chunk(const json_t *entry, WeftManifest *manifest, size_t index)
{
    static const int64_t most = INT64_MAX / 2;
    WeftAvChunk *chunk = &manifest->chunks.items[index];
    const json_t *needs = json_object_get(entry, "needs");
    chunk->first = index ? chunk[-1].first + chunk[-1].count : 0;
    bool is_good = read_number(json_object_get(entry, "frames"), 1, INT32_MAX, &chunk->count) &&
                   read_number(json_object_get(entry, "start"), -most, most, &chunk->start) &&
                   read_number(json_object_get(entry, "end"), -most, most, &chunk->end) &&
                   read_digest(entry, "times", &chunk->times);
    for (size_t i = 0; is_good && i < manifest->source_count; i++) {
        int64_t *first = &manifest->needs[index * manifest->source_count + i];
        if (json_is_null(json_array_get(needs, i)))
            *first = WEFT_NO_NEED;
        else
            is_good = read_number(json_array_get(needs, i), 0, most, first);
    }
    return is_good;
}

static WeftStatus read_tree(const char *folder, WeftManifest *out, WeftError *err)
{
    const json_t *sources = json_object_get(out->root, "sources");
    const json_t *chunks = json_object_get(out->root, "chunks");
    const size_t width = out->source_count = json_array_size(sources);
    const size_t count = out->chunks.count = json_array_size(chunks);
    /* Before the room for the needs is asked for. */
    for (size_t i = 0; i < count; i++)
        if (json_array_size(json_object_get(json_array_get(chunks, i), "needs")) != width)
            return weft_fail(err, WEFT_INVALID, "chunk %zu does not list its needs", i);
    out->sources = WEFT_NEW(&out->arena, WeftManifestSource, width);
    out->chunks.items = WEFT_NEW(&out->arena, WeftAvChunk, count);
    out->needs = WEFT_NEW(&out->arena, int64_t, count * width);
    if (!out->sources || !out->chunks.items || !out->needs)
        return weft_fail_memory(err);
    if (width == 0 || !json_is_array(chunks) || !read_encoding(out->root, &out->chunks.encoding))
        return weft_fail(err, WEFT_INVALID, "it lacks its sources, chunks, encoder or time base");
    for (size_t i = 0; i < width; i++)
        if (!read_source(json_array_get(sources, i), &out->sources[i]))
            return weft_fail(err, WEFT_INVALID, "source %zu is malformed", i);
    for (size_t i = 0; i < count; i++) {
        if (!read_chunk(json_array_get(chunks, i), out, i))
            return weft_fail(err, WEFT_INVALID, "chunk %zu is malformed", i);
        if (!(out->chunks.items[i].path =
                  weft_arena_printf(&out->arena, "%s/%06zu.chunk", folder, i)))
            return weft_fail_memory(err);
    }
    return WEFT_OK;
}

WeftStatus weft_manifest_parse(const char *text, size_t size, const char *folder, WeftManifest *out,
                               WeftError *err)
{
    json_error_t fault = {0};
    out->chunks.manifest = weft_bytes_digest(text, size);
    out->root = json_loadb(text, size, 0, &fault);
    if (!out->root && (!fault.text[0] || json_error_code(&fault) == json_error_out_of_memory))
        return weft_fail_memory(err);
    if (!out->root)
        return weft_fail(err, WEFT_INVALID, "line %d: %s", fault.line, fault.text);
    const json_int_t format = json_integer_value(json_object_get(out->root, "format"));
    if (format > WEFT_MANIFEST_FORMAT)
        return weft_fail(err, WEFT_INVALID,
                         "it is of format %.0f, from a later release; this one reads format %d",
                         (double)format, WEFT_MANIFEST_FORMAT);
    return format == WEFT_MANIFEST_FORMAT ? read_tree(folder, out, err)
                                          : weft_fail(err, WEFT_INVALID, "it states no format");
}

WeftStatus weft_manifest_read(const char *folder, WeftManifest *out, WeftError *err)
{
    const char *path = weft_arena_printf(&out->arena, "%s/" WEFT_MANIFEST_NAME, folder);
    char *text = NULL;
    size_t size = 0;
    WeftStatus status = !path ? weft_fail_memory(err)
                        : weft_file_kind(path, NULL) == WEFT_FILE_MISSING
                            ? weft_fail(err, WEFT_END, "%s is missing", path)
                            : weft_file_read(path, LARGEST_MANIFEST, &text, &size, err);
    if (status == WEFT_OK &&
        (status = weft_manifest_parse(text, size, folder, out, err)) == WEFT_INVALID)
        weft_fail_within(err, status, "%s", path);
    free(text);
    if (status != WEFT_OK)
        weft_manifest_release(out);
    return status;
}

void weft_manifest_release(WeftManifest *manifest)
{
    json_decref(manifest->root);
    weft_arena_release(&manifest->arena);
    *manifest = (WeftManifest){0};
}

double weft_manifest_seconds(const WeftManifest *manifest, int64_t ticks)
{
    return weft_time_seconds(ticks, manifest->chunks.encoding.time_base);
}
