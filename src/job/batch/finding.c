/* A batch's inputs: named one by one, found in folders, matched by a glob, or read from a list. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/characters.h"
#include "base/input.h"
#include "base/path.h"
#include "base/tree.h"
#include "job/batch/state.h"
#include "lower/description.h"

enum { DEEPEST = 200, LARGEST_LIST = 1 << 30 };

/* A folder gives its files of the first of these kinds that it has. */
typedef enum Kind { MATCHED, VIDEO, SOUND, PICTURE, OTHER } Kind;

static const char *const extensions[OTHER] = {
    [MATCHED] = "",
    [VIDEO] = " 264 265 3g2 3gp asf avi dv f4v flv gif h264 h265 hevc ivf m2t m2ts m2v m4v mjpeg "
              "mkv mov mp4 mpeg mpg mts mxf nut ogv rm rmvb ts vob webm wmv y4m ",
    [SOUND] = " aac ac3 aif aiff amr ape au caf dts eac3 flac m4a m4b mka mp2 mp3 oga ogg opus w64 "
              "wav wma wv ",
    [PICTURE] = " avif bmp dpx exr j2k jp2 jpeg jpg jxl pam pbm pgm png ppm qoi sgi tga tif tiff "
                "webp ",
};

typedef struct Found {
    const char *path;
    Kind kind;
} Found;

typedef struct Finder {
    WeftBatchJob *batch;
    WeftNames seen;
    const char **avoided; /* For each output, its folder's identity, or NULL. */
    Found *found;         /* By the source in hand. */
    size_t count, capacity;
    WeftError *err;
} Finder;

typedef struct Walk {
    Finder *finder;
    const char *folder; /* With its separator, or "". */
    const char *glob;   /* What is left of it, or NULL to take all that is below. */
    int depth;
} Walk;

static Kind kind_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    char word[8] = " ";
    if (!dot || strlen(dot) + 2 > sizeof word || strchr(dot, ' '))
        return OTHER;
    for (size_t i = 1; i <= strlen(dot); i++)
        word[i] = (char)(dot[i] ? tolower((unsigned char)dot[i]) : ' ');
    Kind kind = VIDEO;
    while (kind < OTHER && !strstr(extensions[kind], word))
        kind++;
    return kind;
}

bool weft_batch_is_picture(const char *name)
{
    return kind_of(name) == PICTURE;
}

static uint32_t take_letter(const char **text)
{
    uint32_t code = 0;
    const size_t size = weft_utf8_read(*text, SIZE_MAX, &code);
    code = size ? code : (unsigned char)**text;
    *text += WEFT_MAX(size, 1);
    return WEFT_TREE_FOLDS_CASE && code < 128 ? (uint32_t)tolower((int)code) : code;
}

/* Takes one letter, ? or [set] from the glob, which ends at `end`. */
static bool letter_matches(const char **glob, const char *end, uint32_t letter)
{
    const char *at = *glob;
    const bool is_negated = at[0] == '[' && (at[1] == '!' || at[1] == '^');
    const char *first = at + 1 + is_negated;
    const char *close =
        *at == '[' && first < end ? memchr(first + 1, ']', (size_t)(end - first - 1)) : NULL;
    if (!close)
        return take_letter(glob) == letter || *at == '?';
    bool is_in = false;
    for (at = first; at < close;) {
        const uint32_t low = take_letter(&at);
        const bool is_range = at[0] == '-' && at + 1 < close;
        at += is_range;
        const uint32_t high = is_range ? take_letter(&at) : low;
        is_in |= letter >= low && letter <= high;
    }
    *glob = close + 1;
    return is_in != is_negated;
}

/* Only the last star is ever tried again, so the time is at most the product of the lengths. */
static bool name_matches(const char *glob, const char *end, const char *name)
{
    const char *star = NULL, *retry = NULL;
    while (*name) {
        if (glob < end && *glob == '*') {
            star = ++glob;
            retry = name;
        } else if (glob == end || !letter_matches(&glob, end, take_letter(&name))) {
            if (!star)
                return false;
            take_letter(&retry);
            glob = star;
            name = retry;
        }
    }
    return glob + strspn(glob, "*") >= end;
}

static WeftStatus note(Finder *finder, const char *path, Kind kind)
{
    if (!path || !WEFT_GROW(finder->found, finder->capacity, finder->count + 1))
        return weft_fail_memory(finder->err);
    finder->found[finder->count++] = (Found){path, kind};
    return WEFT_OK;
}

static WeftStatus visit(void *user, const WeftTreeEntry *entry);

/* As --resume leaves beside an unfinished output. */
static bool holds_chunks(const Walk *walk, const char *name)
{
    const char *dot = strrchr(name, '.');
    const char *manifest =
        dot && strcmp(dot, ".chunks") == 0
            ? weft_arena_printf(&walk->finder->batch->arena, "%smanifest.json", walk->folder)
            : NULL;
    return manifest && weft_file_kind(manifest, NULL) == WEFT_FILE_REGULAR;
}

static WeftStatus enter(const Walk *from, const char *name, const char *glob)
{
    Finder *finder = from->finder;
    WeftArena *arena = &finder->batch->arena;
    Walk walk = {finder, weft_arena_printf(arena, "%s%s/", from->folder, name), glob,
                 from->depth + 1};
    const char *identity = walk.folder ? weft_tree_identity(arena, walk.folder) : NULL;
    if (!identity)
        return weft_fail_memory(finder->err);
    for (size_t i = 0; i < finder->batch->command.output_count; i++)
        if (finder->avoided[i] && strcmp(finder->avoided[i], identity) == 0)
            return WEFT_OK;
    if (holds_chunks(&walk, name))
        return WEFT_OK;
    if (walk.depth > DEEPEST)
        return weft_fail(finder->err, WEFT_IO, "%s: folders are nested too deeply", walk.folder);
    return weft_tree_list(walk.folder, visit, &walk, finder->err);
}

static WeftStatus visit(void *user, const WeftTreeEntry *entry)
{
    const Walk *walk = user;
    const char *glob = walk->glob, *name = entry->name;
    const bool is_folder = entry->kind == WEFT_FILE_FOLDER;
    const bool is_hidden = name[0] == '.';
    const bool may_descend = is_folder && !entry->is_link && !is_hidden;
    bool is_deep = false;
    while (glob && strncmp(glob, "**", 2) == 0 && strchr(WEFT_PATH_SEPARATORS, glob[2])) {
        is_deep = true;
        glob = glob[2] ? glob + 3 : "*";
    }
    const char *end = glob ? glob + strcspn(glob, WEFT_PATH_SEPARATORS) : NULL;
    WeftStatus status = (is_deep || !glob) && may_descend ? enter(walk, name, walk->glob) : WEFT_OK;
    if (status != WEFT_OK || (is_hidden && !(glob && *glob == '.')) ||
        entry->kind == WEFT_FILE_SPECIAL || (glob && !name_matches(glob, end, name)))
        return status;
    const char *rest = glob ? end + strspn(end, WEFT_PATH_SEPARATORS) : "";
    if (is_folder)
        return glob && *end ? enter(walk, name, *rest ? rest : NULL) : WEFT_OK;
    if (glob && *end)
        return WEFT_OK;
    WeftArena *arena = &walk->finder->batch->arena;
    return note(walk->finder, weft_arena_printf(arena, "%s%s", walk->folder, name),
                glob ? MATCHED : kind_of(name));
}

/* The path's folders after the first `skipped` bytes, without any that could lead out of a tree. */
static const char *folders_of(WeftArena *arena, const char *path, size_t skipped)
{
    const size_t end = weft_url_path(path, 0) == path ? weft_path_folder_length(path) : 0;
    char *kept = WEFT_NEW(arena, char, end + 1), *to = kept;
    size_t at = WEFT_MAX(skipped, weft_path_has_drive(path) ? 2U : 0U);
    for (size_t length; kept && at < end; at += length + 1) {
        length = strcspn(path + at, WEFT_PATH_SEPARATORS);
        if (length <= 2 && strspn(path + at, ".") >= length)
            continue;
        if (to > kept)
            *to++ = '/';
        memcpy(to, path + at, length);
        to += length;
    }
    return kept;
}

static WeftStatus add(Finder *finder, const char *path, size_t skipped)
{
    WeftBatchJob *batch = finder->batch;
    if (path && strcmp(path, "-") == 0)
        path = "./-";
    if (path && weft_names_get(&finder->seen, path))
        return WEFT_OK;
    const char *within = path ? folders_of(&batch->arena, path, skipped) : NULL;
    if (!within || !weft_names_set(&finder->seen, path, finder) ||
        !WEFT_GROW(batch->files, batch->capacity, batch->count + 1))
        return weft_fail_memory(finder->err);
    batch->files[batch->count++] = (WeftBatchFile){.info.input = path, .within = within};
    return WEFT_OK;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const Found *)a)->path, ((const Found *)b)->path);
}

static WeftStatus add_walk(Finder *finder, const char *source, const char *folder, const char *glob)
{
    Walk walk = {finder, folder, glob, 0};
    finder->count = 0;
    WeftStatus status = WEFT_OK;
    if (!*folder || weft_file_kind(folder, NULL) == WEFT_FILE_FOLDER)
        status = weft_tree_list(folder, visit, &walk, finder->err);
    Kind taken = OTHER;
    for (size_t i = 0; i < finder->count; i++)
        taken = WEFT_MIN(taken, finder->found[i].kind);
    if (status != WEFT_OK)
        return status;
    if (taken == OTHER)
        return weft_fail(finder->err, WEFT_INVALID,
                         glob ? "%s: no file matches"
                              : "%s: the folder has no video, sound or pictures; for other files, "
                                "give a pattern such as '*.yuv'",
                         source);
    qsort(finder->found, finder->count, sizeof *finder->found, by_path);
    for (size_t i = 0; i < finder->count && status == WEFT_OK; i++) {
        if (finder->found[i].kind == taken)
            status = add(finder, finder->found[i].path, strlen(folder));
        else
            finder->batch->left_out++;
    }
    return status;
}

static WeftStatus add_source(Finder *finder, const char *source)
{
    WeftArena *arena = &finder->batch->arena;
    if (strcmp(source, "-") == 0)
        return weft_fail(finder->err, WEFT_INVALID,
                         "a batch's inputs are files; --list - reads their names from standard "
                         "input");
    const WeftFileKind kind = weft_file_kind(source, NULL);
    if (kind == WEFT_FILE_FOLDER) {
        const char *slash = source[weft_path_folder_length(source)] ? "/" : "";
        const char *folder = weft_arena_printf(arena, "%s%s", source, slash);
        return folder ? add_walk(finder, source, folder, NULL) : weft_fail_memory(finder->err);
    }
    size_t length;
    if (kind != WEFT_FILE_MISSING || weft_url_path(source, 0) != source)
        return add(finder, source, SIZE_MAX);
    if (!source[strcspn(source, "*?[")])
        return weft_series_mark(source, &length)
                   ? add(finder, source, SIZE_MAX)
                   : weft_fail(finder->err, WEFT_INVALID, "%s: no such file", source);
    char *folder = weft_arena_string(arena, source, strcspn(source, "*?["));
    if (!folder)
        return weft_fail_memory(finder->err);
    folder[weft_path_folder_length(folder)] = '\0';
    return add_walk(finder, source, folder, source + strlen(folder));
}

static WeftStatus read_list(const char *path, WeftText *text, WeftError *err)
{
    WeftInput *input = NULL;
    WeftStatus status = weft_input_open(path, NULL, NULL, &input, err);
    char piece[16384];
    for (size_t got = 1; status == WEFT_OK && got > 0 && !text->failed;) {
        status = weft_input_read(input, piece, sizeof piece, &got, err);
        weft_text_append(text, piece, status == WEFT_OK ? got : 0);
        if (text->size > LARGEST_LIST)
            status = weft_fail_too_large(err, path, LARGEST_LIST);
    }
    weft_input_close(input);
    /* Without a byte-order mark the bytes are the names, whatever they spell. */
    if (status == WEFT_OK && text->size >= 2 &&
        (memcmp(text->data, "\xEF\xBB", 2) == 0 || (unsigned char)text->data[0] >= 0xFE)) {
        WeftText plain = {.failed = text->failed};
        (void)weft_decode(&(WeftDecoder){0}, text->data, text->size, true, &plain);
        weft_text_release(text);
        *text = plain;
    }
    if (status == WEFT_IO)
        return weft_fail_within(err, WEFT_INVALID, "--list");
    return status == WEFT_OK && text->failed ? weft_fail_memory(err) : status;
}

static WeftStatus add_list(Finder *finder, const char *path)
{
    WeftText text = {0};
    WeftStatus status = read_list(path, &text, finder->err);
    const char *ends = text.size && strlen(text.data) < text.size ? "" : "\r\n";
    for (size_t at = 0, length; at < text.size && status == WEFT_OK; at += length + 1) {
        length = strcspn(text.data + at, ends);
        if (length > 0)
            status =
                add(finder, weft_arena_string(&finder->batch->arena, text.data + at, length), 0);
    }
    weft_text_release(&text);
    return status;
}

static WeftStatus note_outputs(Finder *finder)
{
    WeftBatchJob *batch = finder->batch;
    finder->avoided = WEFT_NEW(&batch->arena, const char *, batch->command.output_count);
    batch->stems = WEFT_NEW(&batch->arena, const char *, batch->command.output_count);
    if (!finder->avoided || !batch->stems)
        return weft_fail_memory(finder->err);
    for (size_t i = 0; i < batch->command.output_count; i++) {
        const char *pattern = batch->command.outputs[i].url;
        const int length = (int)weft_fields_fixed_length(pattern);
        const bool is_beside = strncmp(pattern, "{parent}", strlen("{parent}")) == 0;
        const char *folder = weft_arena_printf(&batch->arena, "%.*s.", length, pattern);
        const char *identity = folder ? weft_tree_identity(&batch->arena, folder) : NULL;
        if (identity)
            batch->stems[i] = weft_arena_printf(&batch->arena, "%s/%s", is_beside ? "" : identity,
                                                pattern + length);
        if (!batch->stems[i])
            return weft_fail_memory(finder->err);
        finder->avoided[i] = is_beside || !weft_fields_are_in(pattern) ? NULL : identity;
    }
    return WEFT_OK;
}

WeftStatus weft_batch_find(WeftBatchJob *batch, WeftError *err)
{
    Finder finder = {.batch = batch, .err = err};
    WeftStatus status = note_outputs(&finder);
    if (status == WEFT_OK && batch->list)
        status = add_list(&finder, batch->list);
    for (size_t i = 0; i < batch->source_count && status == WEFT_OK; i++)
        status = add_source(&finder, batch->sources[i]);
    if (status == WEFT_OK && !batch->count)
        status = weft_fail(err, WEFT_INVALID, "the list names no file");
    weft_names_release(&finder.seen);
    free(finder.found);
    return status;
}
