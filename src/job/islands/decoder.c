/* BMF's c_ffmpeg_decoder. */
#include <math.h>
#include <string.h>

#include "job/islands/modules.h"

typedef struct Written {
    WeftDecoderOptions options;
    WeftCount start, end, copy_times, autorotate;
    const char *skip_frame, *key;
    const json_t *durations, *dec_params, *video_params, *extract_frames;
} Written;

#define AT(field) offsetof(Written, field)
static const WeftSetting rows[] = {
    {"input_path", WEFT_SETTING_TEXT, AT(options.input.url)},
    {"map_v", WEFT_SETTING_COUNT, AT(options.streams[WEFT_AV_VIDEO])},
    {"map_a", WEFT_SETTING_COUNT, AT(options.streams[WEFT_AV_AUDIO])},
    {"start_time", WEFT_SETTING_SECONDS, AT(start)},
    {"end_time", WEFT_SETTING_SECONDS, AT(end)},
    {"durations", WEFT_SETTING_LIST, AT(durations)},
    {"vframes", WEFT_SETTING_COUNT, AT(options.frames[WEFT_AV_VIDEO])},
    {"aframes", WEFT_SETTING_COUNT, AT(options.frames[WEFT_AV_AUDIO])},
    {"video_codec", WEFT_SETTING_TEXT, AT(options.codecs[WEFT_AV_VIDEO])},
    {"audio_codec", WEFT_SETTING_TEXT, AT(options.codecs[WEFT_AV_AUDIO])},
    {"copyts", WEFT_SETTING_COUNT, AT(copy_times)},
    {"autorotate", WEFT_SETTING_COUNT, AT(autorotate)},
    {"skip_frame", WEFT_SETTING_TEXT, AT(skip_frame)},
    {"decryption_key", WEFT_SETTING_TEXT, AT(key)},
    {"s", WEFT_SETTING_TEXT, AT(options.input.size)},
    {"pix_fmt", WEFT_SETTING_TEXT, AT(options.input.pixels)},
    {"dec_params", WEFT_SETTING_OBJECT, AT(dec_params)},
    {"video_params", WEFT_SETTING_OBJECT, AT(video_params)},
    {"loglevel", WEFT_SETTING_NOTED, 0},
    {"alias", WEFT_SETTING_NOTED, 0},
};
static const WeftSetting video_row = {"extract_frames", WEFT_SETTING_OBJECT, AT(extract_frames)};
static const WeftSetting extract_row = {"fps", WEFT_SETTING_RATE, AT(options.highest_rate)};
#undef AT

static const WeftSettingTable table = {
    "", rows, WEFT_COUNT(rows),
    " fps video_time_base overlap_time cut_off_time cut_off_interval max_width_height "
    "max_limit_hits io_frm_match delay_init_input push_raw_stream channels sample_rate sample_fmt "
    "orig_pts_time "};
static const WeftSettingTable video_table = {"video_params.", &video_row, 1,
                                             " hwaccel hwaccel_check "};
static const WeftSettingTable extract_table = {"video_params.extract_frames.", &extract_row, 1,
                                               " device "};
static const WeftSettingTable library_table = {.group = "dec_params."};
const WeftSettingTable *const weft_decoder_tables[] = {&table, &video_table, &extract_table, NULL};

static WeftStatus add_option(WeftArena *arena, const char *name, const char *value,
                             WeftAvOptions *options, WeftError *err)
{
    if (!value)
        return WEFT_OK;
    WeftAvOption *items = WEFT_NEW(arena, WeftAvOption, options->count + 1);
    bool *used = WEFT_NEW(arena, bool, 1);
    if (!items || !used)
        return weft_fail_memory(err);
    for (size_t i = 0; i < options->count; i++)
        items[i] = options->items[i];
    items[options->count] = (WeftAvOption){name, value, used};
    *options = (WeftAvOptions){items, options->count + 1};
    return WEFT_OK;
}

/* The whole stretch is read, and the frames between two durations are dropped. */
static WeftStatus read_durations(WeftArena *arena, Written *written, WeftError *err)
{
    const size_t count = json_array_size(written->durations);
    double first = 0, last = 0;
    const char *selection = "0";
    bool good = count > 0 && count % 2 == 0;
    for (size_t i = 0; i < count && good && selection; i++) {
        const json_t *item = json_array_get(written->durations, i);
        const double time = json_number_value(item);
        good = json_is_number(item) && time >= last && time < 1e12;
        first = i ? first : time;
        last = time;
        /* Half a microsecond early, so that rounding cannot move a frame that is on the edge. */
        const double edge = time - (written->copy_times.is_given ? 0 : first) - 5e-7;
        selection =
            weft_arena_printf(arena, "%s%s(t,%.7f)", selection, i % 2 ? "*lt" : "+gte", edge);
    }
    if (!selection)
        return weft_fail_memory(err);
    if (!good)
        return weft_fail(
            err, WEFT_INVALID,
            "the option 'durations' must be rising pairs of seconds, as [1, 2.5, 4, 5]");
    written->start = (WeftCount){true, llround(first * 1e6)};
    written->end = (WeftCount){true, llround(last * 1e6)};
    written->options.selection = count > 2 ? selection : NULL;
    return WEFT_OK;
}

static WeftStatus settle_times(WeftArena *arena, Written *written, WeftError *err)
{
    const WeftStatus status = written->durations ? read_durations(arena, written, err) : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    const bool ends = written->end.value > 0; /* BMF takes 0 for no end. */
    if (ends && written->end.value <= written->start.value)
        return weft_fail(err, WEFT_INVALID, "it ends at %g s, which is not after its start, %g s",
                         (double)written->end.value / 1e6, (double)written->start.value / 1e6);
    written->options.input.span = (WeftAvSpan){
        .has_start = written->start.is_given,
        .start_us = written->start.value,
        .has_duration = ends,
        .includes_end = !written->durations,
        .duration_us = ends ? written->end.value - written->start.value : 0,
    };
    written->options.input.keep_times = written->copy_times.is_given;
    return WEFT_OK;
}

static WeftStatus settle_streams(WeftDecoderOptions *options, WeftError *err)
{
    for (int kind = 0; kind < WEFT_FRAME_KINDS; kind++) {
        options->copies[kind] = options->codecs[kind] && strcmp(options->codecs[kind], "copy") == 0;
        if (options->selection && (options->copies[kind] || options->frames[kind].is_given))
            return weft_fail(err, WEFT_INVALID,
                             "several 'durations' cannot go with a copy, 'vframes' or 'aframes'");
    }
    if (options->copies[WEFT_AV_VIDEO] && options->highest_rate.num)
        return weft_fail(err, WEFT_INVALID, "'extract_frames' cannot go with video that is copied");
    return WEFT_OK;
}

WeftStatus weft_decoder_options_read(WeftArena *arena, const json_t *options,
                                     WeftDecoderOptions *out, WeftError *err)
{
    Written written = {0};
    WeftAvOptions *library = &written.options.input.options;
    WeftStatus status = weft_settings_read(arena, &table, options, &written, NULL, err);
    if (status == WEFT_OK)
        status = weft_settings_read(arena, &video_table, written.video_params, &written, NULL, err);
    if (status == WEFT_OK)
        status =
            weft_settings_read(arena, &extract_table, written.extract_frames, &written, NULL, err);
    if (status == WEFT_OK)
        status = weft_settings_read(arena, &library_table, written.dec_params, NULL, library, err);
    if (status == WEFT_OK)
        status = add_option(arena, "decryption_key", written.key, library, err);
    written.options.video_options = *library;
    if (status == WEFT_OK)
        status = add_option(arena, "skip_frame", written.skip_frame, &written.options.video_options,
                            err);
    if (status == WEFT_OK)
        status = settle_times(arena, &written, err);
    if (status == WEFT_OK)
        status = settle_streams(&written.options, err);
    written.options.keep_orientation = written.autorotate.is_given && !written.autorotate.value;
    *out = written.options;
    return status;
}

/* A default stream before any other, and a cover only if there is nothing else. */
static int stream_rank(const WeftAvStreamInfo *info)
{
    return info->is_cover ? 1 : 2 + info->is_default;
}

static WeftStatus choose_stream(const WeftSource *source, WeftCount asked, WeftAvKind kind,
                                WeftElement **out, WeftError *err)
{
    int best = 0;
    for (size_t i = 0; i < source->info.stream_count; i++) {
        const WeftAvStreamInfo *info = &source->info.streams[i];
        if (info->format.kind == kind && stream_rank(info) > best &&
            (!asked.is_given || (size_t)asked.value == i)) {
            best = stream_rank(info);
            *out = source->streams[i];
        }
    }
    if (best || !asked.is_given)
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID, "'map_%c' is %d, but %s has no %s stream of that index",
                     weft_kind_name(kind)[0], (int)asked.value, source->info.url,
                     weft_kind_name(kind));
}

WeftStatus weft_decoder_describe(WeftDescription *description, const WeftDecoderOptions *options,
                                 const char *place, WeftPort out[WEFT_FRAME_KINDS], WeftError *err)
{
    WeftSource *source;
    WeftStatus status = weft_description_add_source(description, &options->input, &source, err);
    if (!source)
        return status;
    for (int kind = 0; kind < WEFT_FRAME_KINDS && status == WEFT_OK; kind++) {
        const bool is_video = kind == WEFT_AV_VIDEO;
        out[kind] = (WeftPort){0};
        status = choose_stream(source, options->streams[kind], kind, &out[kind].element, err);
        WeftElement *stream = out[kind].element;
        if (!stream)
            continue;
        stream->decoder = options->copies[kind] ? NULL : options->codecs[kind];
        stream->decoder_options = is_video ? options->video_options : options->input.options;
        stream->keep_orientation = options->keep_orientation;
        stream->has_frame_limit = options->frames[kind].is_given;
        stream->frame_limit = options->frames[kind].value;
        if (is_video)
            stream->highest_rate = options->highest_rate;
        const WeftFilterDesc select = {
            .name = is_video ? "select" : "aselect", .options = options->selection, .place = place};
        if (options->selection)
            status = weft_description_append(description, &select, &out[kind], err);
    }
    if (status == WEFT_OK && !out[WEFT_AV_VIDEO].element && !out[WEFT_AV_AUDIO].element)
        return weft_fail(err, WEFT_INVALID, "%s has neither video nor audio", source->info.url);
    return status;
}
