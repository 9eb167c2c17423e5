#include "nodes/ffmpeg/write/series.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/crc.h>
#include <libavutil/opt.h>

#include "base/file.h"
#include "base/path.h"

enum { LARGEST_PLAYLIST = 1 << 30 };

static const char draft_ending[] = ".tmp";

static int64_t number_option(AVFormatContext *muxer, const char *name)
{
    int64_t value = 0;
    av_opt_get_int(muxer->priv_data, name, 0, &value);
    return value;
}

static bool has_hls_flag(AVFormatContext *muxer, const char *flag)
{
    return av_opt_flag_is_set(muxer->priv_data, "hls_flags", flag);
}

static const char *without_protocol(const char *url)
{
    av_strstart(url, "file:", &url);
    return url;
}

/* Empty if it is not set, and NULL when memory runs out. */
static const char *text_option(WeftAvSeries *series, AVFormatContext *muxer, const char *name)
{
    uint8_t *value = NULL;
    if (av_opt_get(muxer->priv_data, name, 0, &value) < 0)
        return NULL;
    const char *kept = weft_arena_printf(&series->strings, "%s", (const char *)value);
    av_free(value);
    return kept;
}

/* With its last slash. */
static int folder_length(const char *path, size_t length)
{
    while (length > 0 && !strchr(WEFT_PATH_SEPARATORS, path[length - 1]))
        length--;
    return (int)length;
}

static bool add_older(WeftAvSeries *series, const char *path)
{
    if (!path || !WEFT_GROW(series->older, series->older_capacity, series->older_count + 1))
        return false;
    series->older[series->older_count++] = path;
    return true;
}

/* `variant` is one entry of -var_stream_map, such as "v:0,a:0,name:low". */
static bool add_older_variant(WeftAvSeries *series, const char *variant, size_t length, int index)
{
    const char *name = av_strnstr(variant, "name:", length);
    name = name ? weft_arena_string(&series->strings, name + 5, strcspn(name + 5, ", \t"))
                : weft_arena_printf(&series->strings, "%d", index);
    char *path = name ? av_strireplace(series->path, "%v", name) : NULL;
    const char *kept = path ? weft_arena_printf(&series->strings, "%s", path) : NULL;
    av_free(path);
    return add_older(series, kept);
}

static bool begin_hls(WeftAvSeries *series, AVFormatContext *muxer)
{
    if (number_option(muxer, "hls_enc") &&
        !(series->key = text_option(series, muxer, "hls_enc_key_url")))
        return false;
    series->names_open_files =
        has_hls_flag(muxer, "single_file") || number_option(muxer, "hls_segment_size") > 0;
    if (has_hls_flag(muxer, "append_list"))
        return true;
    const char *master = text_option(series, muxer, "master_pl_name");
    const char *map = text_option(series, muxer, "var_stream_map");
    if (!master || !map)
        return false;

    /* The master lies above the variants, if each has a folder. */
    int folder = folder_length(series->path, strlen(series->path));
    const int above = folder ? folder_length(series->path, (size_t)folder - 1) : 0;
    if (av_strnstr(series->path + above, "%v", (size_t)(folder - above)))
        folder = above;
    bool kept = !master[0] || add_older(series, weft_arena_printf(&series->strings, "%.*s%s",
                                                                  folder, series->path, master));
    map += strspn(map, " \t");
    for (int index = 0; kept && (index == 0 || *map); index++) {
        const size_t length = strcspn(map, " \t");
        kept = add_older_variant(series, map, length, index);
        map += length + strspn(map + length, " \t");
    }
    return kept;
}

static bool begin_dash(WeftAvSeries *series, AVFormatContext *muxer)
{
    const char *single = text_option(series, muxer, "single_file_name");
    const char *master = text_option(series, muxer, "hls_master_name");
    if (!single || !master || !add_older(series, series->path))
        return false;
    series->names_open_files = single[0] || number_option(muxer, "single_file");
    series->is_temporary = number_option(muxer, "remove_at_exit");
    if (!number_option(muxer, "hls_playlist"))
        return true;

    /* The master playlist is written only once the manifest has been renamed. */
    series->needs_stand_in = true;
    WeftArena *strings = &series->strings;
    const int folder = folder_length(series->path, strlen(series->path));
    series->master = weft_arena_printf(strings, "%.*s%s", folder, series->path, master);
    bool kept = add_older(series, series->master);
    for (unsigned i = 0; i < muxer->nb_streams && kept; i++)
        kept = add_older(series,
                         weft_arena_printf(strings, "%.*smedia_%u.m3u8", folder, series->path, i));
    return kept;
}

static bool begin_segment(WeftAvSeries *series, AVFormatContext *muxer)
{
    const char *list = text_option(series, muxer, "segment_list");
    series->names_open_files = true;
    series->list = list ? without_protocol(list) : NULL;
    return list && (!list[0] || add_older(series, series->list));
}

int weft_av_series_begin(WeftAvSeries *series, AVFormatContext *muxer)
{
    static const struct {
        const char *muxer;
        WeftAvSeriesKind kind;
        bool (*begin)(WeftAvSeries *series, AVFormatContext *muxer);
    } kinds[] = {
        {"hls", WEFT_AV_SERIES_HLS, begin_hls},
        {"dash", WEFT_AV_SERIES_DASH, begin_dash},
        {"segment", WEFT_AV_SERIES_SEGMENT, begin_segment},
        {"stream_segment,ssegment", WEFT_AV_SERIES_SEGMENT, begin_segment},
    };
    if (!(muxer->oformat->flags & AVFMT_NOFILE))
        return 0;
    series->path = weft_arena_printf(&series->strings, "%s", without_protocol(muxer->url));
    bool kept = series->path != NULL;
    for (size_t i = 0; i < WEFT_COUNT(kinds) && kept; i++) {
        if (strcmp(muxer->oformat->name, kinds[i].muxer) != 0)
            continue;
        series->kind = kinds[i].kind;
        kept = kinds[i].begin(series, muxer);
    }
    return kept ? 0 : AVERROR(ENOMEM);
}

void weft_av_series_release(WeftAvSeries *series)
{
    weft_arena_release(&series->strings);
    free((void *)series->older);
    free(series->renaming);
    *series = (WeftAvSeries){0};
}

size_t weft_av_final_length(const WeftAvSeries *series, const char *path)
{
    const size_t length = strlen(path), ending = strlen(draft_ending);
    const bool is_draft = series->kind != WEFT_AV_SERIES_NONE && length > ending &&
                          strcmp(path + length - ending, draft_ending) == 0;
    return is_draft ? length - ending : length;
}

bool weft_av_is_draft(const WeftAvSeries *series, const char *path)
{
    return path[weft_av_final_length(series, path)] != '\0';
}

static bool becomes(const WeftAvSeries *series, const char *path, const char *name)
{
    const size_t length = weft_av_final_length(series, path);
    return name && strlen(name) == length && strncmp(path, name, length) == 0;
}

bool weft_av_is_list(const WeftAvSeries *series, const char *path)
{
    return becomes(series, path, series->list);
}

bool weft_av_is_key(const WeftAvSeries *series, const char *path)
{
    return series->key && (series->key[0] ? strcmp(path, without_protocol(series->key)) == 0
                                          : av_match_ext(path, "key") != 0);
}

bool weft_av_begins_playlist(const WeftAvSeries *series, const uint8_t *bytes, size_t size)
{
    const char *text = (const char *)bytes;
    if (series->kind != WEFT_AV_SERIES_HLS && series->kind != WEFT_AV_SERIES_DASH)
        return false;
    return size >= 7 && (strncmp(text, "#EXTM3U", 7) == 0 || strncmp(text, "<?xml", 5) == 0);
}

static bool is_first_in_folder(WeftAvSeries *series, const char *path, int folder)
{
    const uint32_t hash =
        av_crc(av_crc_get_table(AV_CRC_32_IEEE), UINT32_MAX, (const uint8_t *)path, (size_t)folder);
    uint32_t *slot = &series->swept[hash % WEFT_COUNT(series->swept)];
    const bool is_first = *slot != hash;
    *slot = hash;
    return is_first;
}

static WeftStatus check_renamed(WeftAvSeries *series, WeftError *err)
{
    char *draft = series->renaming;
    WeftStatus status = WEFT_OK;
    if (draft && weft_file_kind(draft, NULL) != WEFT_FILE_MISSING) {
        weft_file_remove(draft);
        status = weft_fail(err, WEFT_IO, "%.*s: cannot create: what has that name is in the way",
                           (int)weft_av_final_length(series, draft), draft);
    }
    free(draft);
    series->renaming = NULL;
    return status;
}

WeftStatus weft_av_series_prepare(WeftAvSeries *series, const char *path, bool *follows,
                                  WeftError *err)
{
    const int folder = folder_length(path, strlen(path));
    *follows = !is_first_in_folder(series, path, folder);
    WeftStatus status = check_renamed(series, err);
    /* A folder that the output's own name spells out and that is missing is more likely a slip. */
    if (status != WEFT_OK || *follows || !series->path ||
        strncmp(path, series->path, (size_t)folder) == 0)
        return status;
    char *name = av_strndup(path, (size_t)folder - 1);
    status = name ? weft_folder_create(name, err) : weft_fail_memory(err);
    av_free(name);
    return status;
}

void weft_av_series_make_way(WeftAvSeries *series, const char *path)
{
    if (series->has_playlist || series->older_count == 0)
        return;
    char *name = av_strndup(path, weft_av_final_length(series, path));
    const bool replaces = !name || weft_file_kind(name, NULL) == WEFT_FILE_REGULAR;
    av_free(name);
    if (!replaces)
        return;
    for (size_t i = 0; i < series->older_count; i++)
        if (weft_file_kind(series->older[i], NULL) == WEFT_FILE_REGULAR)
            weft_file_remove(series->older[i]);
    series->older_count = 0;
}

WeftStatus weft_av_series_await_rename(WeftAvSeries *series, const char *path, WeftError *err)
{
    /* Where files grow, a draft is only the muxer's scratch space. */
    if (!weft_av_is_draft(series, path) || series->names_open_files)
        return WEFT_OK;
    free(series->renaming);
    series->renaming = weft_string_copy(path);
    return series->renaming ? WEFT_OK : weft_fail_memory(err);
}

static WeftStatus put(const char *path, const char *text, size_t size, WeftError *err)
{
    return weft_file_write(&(WeftOutputDesc){.path = path, .in_series = true}, text, size, err);
}

WeftStatus weft_av_series_stand_in(WeftAvSeries *series, const char *draft, WeftError *err)
{
    if (!series->needs_stand_in || !becomes(series, draft, series->path))
        return WEFT_OK;
    char *text = NULL;
    size_t size = 0;
    WeftStatus status = WEFT_OK;
    series->has_empty_stand_in = weft_file_kind(series->path, NULL) == WEFT_FILE_MISSING;
    if (!series->has_empty_stand_in)
        status = weft_file_read(series->path, LARGEST_PLAYLIST, &text, &size, err);
    if (status == WEFT_OK)
        status = put(draft, text, size, err);
    free(text);
    return status;
}

WeftStatus weft_av_series_precede(WeftAvSeries *series, const char *path, const char *written,
                                  WeftError *err)
{
    static const char empty[] = "#EXTM3U\n#EXT-X-VERSION:6\n#EXT-X-TARGETDURATION:1\n";
    if (!becomes(series, path, series->master))
        return WEFT_OK;
    const int folder = folder_length(series->path, strlen(series->path));
    char *text = NULL;
    WeftStatus status = weft_file_read(written, LARGEST_PLAYLIST, &text, NULL, err);
    for (const char *at = text; status == WEFT_OK && (at = strstr(at, "media_")); at++) {
        const int length = (int)strcspn(at, "\"\n");
        const char *name =
            weft_arena_printf(&series->strings, "%.*s%.*s", folder, series->path, length, at);
        if (!name)
            status = weft_fail_memory(err);
        else if (av_match_ext(name, "m3u8") && weft_file_kind(name, NULL) == WEFT_FILE_MISSING)
            status = put(name, empty, sizeof empty - 1, err);
    }
    free(text);
    return status;
}

void weft_av_series_withdraw_stand_in(WeftAvSeries *series)
{
    if (series->has_empty_stand_in)
        weft_file_remove(series->path);
}
