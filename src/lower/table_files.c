/* libavfilter reads a colour table only as ASCII, with one space after a keyword. For a file that
 * was saved otherwise, it gets a clean copy, which is kept in the cache. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "device/cache.h"
#include "lower/description.h"
#include "plan/filters/cube.h"
#include "plan/filters/syntax.h"

static size_t tidy_blanks(char *text, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        const bool is_blank = text[i] == ' ' || text[i] == '\t';
        if (!is_blank || (kept > 0 && text[kept - 1] != '\n'))
            text[kept++] = is_blank ? ' ' : text[i];
    }
    return kept;
}

/* `*path` stays if the cache cannot take the copy. */
static WeftStatus keep_copy(WeftArena *arena, const char *text, size_t size, const char **path,
                            WeftError *err)
{
    const WeftDigest digest = weft_bytes_digest(text, size);
    /* libavfilter tells the format by the ending. */
    const char *name =
        weft_arena_printf(arena, "%s%s", weft_cache_name(&digest).text, strrchr(*path, '.'));
    WeftStore *store;
    if (!name || weft_store_open("tables", &store, NULL) != WEFT_OK)
        return name ? WEFT_OK : weft_fail_memory(err);
    weft_store_prune(store, WEFT_CACHE_MAX_BYTES, WEFT_CACHE_MAX_ENTRIES);
    if (weft_store_write(store, name, text, size))
        *path = weft_arena_printf(arena, "%s/%s", weft_store_path(store), name);
    weft_store_close(store);
    return *path ? WEFT_OK : weft_fail_memory(err);
}

static WeftStatus clean_file(WeftArena *arena, const char **path, WeftError *err)
{
    char *text;
    size_t size;
    /* What cannot be read is libavfilter's to report. */
    if (!strchr(*path, '.') || weft_file_kind(*path, NULL) != WEFT_FILE_REGULAR ||
        weft_file_read_text(*path, WEFT_CUBE_MAX_BYTES, &text, &size, NULL) != WEFT_OK)
        return WEFT_OK;
    const size_t clean_size = tidy_blanks(text, size);
    char *saved = NULL;
    const bool is_clean = weft_file_read(*path, clean_size, &saved, &size, NULL) == WEFT_OK &&
                          size == clean_size && memcmp(saved, text, size) == 0;
    const WeftStatus status = is_clean ? WEFT_OK : keep_copy(arena, text, clean_size, path, err);
    free(saved);
    free(text);
    return status;
}

static WeftStatus write_arguments(WeftArena *arena, const WeftArgument *arguments, size_t count,
                                  const char **out, WeftError *err)
{
    WeftText text = {0};
    for (const WeftArgument *each = arguments; each < arguments + count; each++) {
        weft_text_printf(&text, "%s%s%s", each > arguments ? ":" : "", each->key ? each->key : "",
                         each->key ? "=" : "");
        for (const char *c = each->value; *c; c++)
            weft_text_printf(&text, "%s%c", strchr("\\':= ", *c) ? "\\" : "", *c);
    }
    *out = text.failed ? NULL : weft_arena_string(arena, text.data, text.size);
    weft_text_release(&text);
    return *out ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_filter_clean_table(WeftArena *arena, WeftFilterDesc *filter, WeftError *err)
{
    WeftArgument *arguments;
    size_t count;
    if ((strcmp(filter->name, "lut1d") != 0 && strcmp(filter->name, "lut3d") != 0) ||
        weft_arguments_parse(arena, filter->options, &arguments, &count, NULL) != WEFT_OK)
        return WEFT_OK;
    for (size_t i = 0; i < count; i++) {
        if (arguments[i].key ? strcmp(arguments[i].key, "file") != 0 : i > 0)
            continue;
        const char *given = arguments[i].value;
        const WeftStatus status = clean_file(arena, &arguments[i].value, err);
        if (status != WEFT_OK || arguments[i].value == given)
            return status;
        return write_arguments(arena, arguments, count, &filter->options, err);
    }
    return WEFT_OK;
}
