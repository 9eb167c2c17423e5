/* Opening a description's inputs, with our own reader where it serves. */
#include <string.h>

#include "base/file.h"
#include "lower/description.h"
#include "plan/filters/syntax.h"

/* Each option that our reader does not honour leaves the file to FFmpeg's. */
static bool reads_plainly(const WeftAvInputDesc *desc, WeftPlainSink container)
{
    if (container != WEFT_PLAIN_RAW && container != WEFT_PLAIN_Y4M)
        return false;
    for (size_t i = 0; i < desc->options.count; i++)
        if (strcmp(desc->options.items[i].name, "threads") != 0)
            return false;
    if (desc->from_end || desc->keep_times || desc->sample_rate || desc->channels ||
        desc->span.start_us < 0 || (desc->read_rate != 0 && desc->read_rate != 1))
        return false;
    if (container == WEFT_PLAIN_Y4M)
        return !desc->size && !desc->pixels;
    return !desc->pixels || weft_format_find(desc->pixels, NULL);
}

static WeftStatus raw_format(const WeftAvInputDesc *desc, WeftVideoFormat *format, WeftError *err)
{
    bool full_range = false;
    *format = (WeftVideoFormat){
        .pixels = weft_format_find(desc->pixels ? desc->pixels : "yuv420p", &full_range),
        .colour = weft_colour_untagged(),
        .aspect = {0, 1},
    };
    if (full_range)
        format->colour.range = WEFT_RANGE_FULL;
    if (!desc->size)
        return weft_fail(err, WEFT_INVALID,
                         "%s: raw video does not state its size; put -s WIDTHxHEIGHT before -i",
                         desc->url);
    if (weft_size_parse(desc->size, &format->width, &format->height, NULL) != WEFT_OK ||
        format->width > WEFT_MAX_SIDE || format->height > WEFT_MAX_SIDE)
        return weft_fail(err, WEFT_INVALID, "%s: the size is %s; each side must be 1 to %d",
                         desc->url, desc->size, WEFT_MAX_SIDE);
    return WEFT_OK;
}

static WeftStatus open_raw(WeftDescription *description, WeftSource *source, const char *path,
                           WeftPlainSink container, WeftError *err)
{
    const WeftAvInputDesc *desc = &source->desc;
    WeftRawSourceDesc raw = {
        .path = path,
        .container = container == WEFT_PLAIN_Y4M ? WEFT_RAW_Y4M : WEFT_RAW_VIDEO,
        .rate = desc->frame_rate,
        .start_us = desc->span.start_us,
        .loops = desc->loops,
        .cancel = description->av_desc.cancel,
        .on_damage = description->av_desc.on_damage,
        .losses = description->av_desc.losses,
    };
    WeftAvStreamInfo *stream = WEFT_NEW(&description->arena, WeftAvStreamInfo, 1);
    if (!stream)
        return weft_fail_memory(err);
    WeftStatus status = container == WEFT_PLAIN_RAW ? raw_format(desc, &raw.format, err) : WEFT_OK;
    if (status == WEFT_OK)
        status = weft_raw_source_open(&raw, &source->raw, err);
    if (status != WEFT_OK)
        return status;

    const WeftRawInfo *info = weft_raw_source_info(source->raw);
    const WeftRational time_base = {info->rate.den, info->rate.num};
    const int64_t frames = WEFT_MAX(info->frame_count, 0);
    double duration = weft_time_seconds(frames, time_base);
    const double limit = (double)desc->span.duration_us / 1e6;
    if (desc->span.has_duration && (duration == 0 || limit < duration))
        duration = limit;
    *stream = (WeftAvStreamInfo){
        .format = {.kind = WEFT_AV_VIDEO,
                   .time_base = time_base,
                   .video = info->format,
                   .frame_rate = info->rate},
        .codec = "rawvideo",
        .duration_s = duration,
        .frames = frames,
    };
    source->info = (WeftAvInputInfo){
        .url = desc->url,
        .format = container == WEFT_PLAIN_Y4M ? "yuv4mpegpipe" : "rawvideo",
        .path = strcmp(path, "-") == 0 ? NULL : path,
        .duration_s = duration,
        .streams = stream,
        .stream_count = 1,
    };
    return WEFT_OK;
}

static WeftStatus open_source(WeftDescription *description, WeftSource *source, WeftError *err)
{
    const WeftAvInputDesc *desc = &source->desc;
    const char *path = weft_av_input_is_given(desc) ? NULL : weft_url_path(desc->url, 0);
    const WeftPlainSink container = weft_plain_format(desc->format, desc->url);
    /* Only FFmpeg's reader keeps a live job's schedule. */
    if (path && !description->av_desc.is_live && !description->is_chunked &&
        reads_plainly(desc, container)) {
        const WeftStatus status = open_raw(description, source, path, container, err);
        const bool can_reopen = weft_file_kind(path, NULL) == WEFT_FILE_REGULAR;
        if (status != WEFT_UNSUPPORTED || !can_reopen || !weft_av_version())
            return status;
    }
    WeftStatus status = weft_description_need_av(description, err);
    if (status != WEFT_OK)
        return weft_fail_within(err, status, "%s", desc->url);
    status = weft_av_input_open(description->av, desc, &source->av, err);
    if (status == WEFT_OK)
        source->info = *weft_av_input_info(source->av);
    return status;
}

static WeftStatus add_streams(WeftDescription *description, WeftSource *source, WeftError *err)
{
    const size_t count = source->info.stream_count;
    WeftAvKind *kinds = WEFT_NEW(&description->arena, WeftAvKind, count);
    source->streams = WEFT_NEW(&description->arena, WeftElement *, count);
    if (!kinds || !source->streams)
        return weft_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        kinds[i] = source->info.streams[i].format.kind;
        const WeftAvPads pads = {.outputs = &kinds[i], .output_count = 1};
        WeftElement *element = source->streams[i] =
            weft_description_add_element(description, &pads);
        if (!element)
            return weft_fail_memory(err);
        element->source = source;
        element->stream = i;
    }
    return WEFT_OK;
}

static WeftSource *new_source(WeftDescription *description)
{
    WeftSource *source = WEFT_NEW(&description->arena, WeftSource, 1);
    if (!source || !WEFT_GROW(description->sources, description->source_capacity,
                              description->source_count + 1))
        return NULL;
    source->index = description->source_count;
    return description->sources[description->source_count++] = source;
}

WeftStatus weft_description_add_source(WeftDescription *description, const WeftAvInputDesc *desc,
                                       WeftSource **out, WeftError *err)
{
    *out = NULL;
    WeftSource *source = new_source(description);
    if (!source)
        return weft_fail_memory(err);
    source->desc = *desc;

    WeftStatus status = open_source(description, source, err);
    const char *path = weft_av_input_is_given(desc) ? NULL : weft_url_path(desc->url, 0);
    if (status == WEFT_IO && path && strcmp(path, "-") != 0 &&
        weft_file_kind(path, NULL) == WEFT_FILE_MISSING)
        status = err->status = WEFT_INVALID;
    if (status == WEFT_OK)
        status = add_streams(description, source, err);
    if (status == WEFT_OK)
        *out = source;
    return status;
}

WeftStatus weft_description_add_feed(WeftDescription *description, const WeftFeedDesc *desc,
                                     WeftSource **out, WeftError *err)
{
    *out = NULL;
    WeftArena *arena = &description->arena;
    WeftSource *source = new_source(description);
    if (source)
        source->puller = desc->puller;
    else if (desc->puller.release)
        desc->puller.release(desc->puller.user);
    WeftAvStreamInfo *stream = WEFT_NEW(arena, WeftAvStreamInfo, 1);
    if (!source || !stream)
        return weft_fail_memory(err);
    *stream = (WeftAvStreamInfo){
        .format = desc->format, .codec = "rawvideo", .duration_s = desc->duration_s};
    const char *layout = desc->format.layout;
    if (layout && !(stream->format.layout = weft_arena_string(arena, layout, strlen(layout))))
        return weft_fail_memory(err);
    source->is_feed = true;
    source->file_base = desc->file_base;
    source->info = (WeftAvInputInfo){.url = desc->name,
                                     .format = "stream",
                                     .duration_s = desc->duration_s,
                                     .streams = stream,
                                     .stream_count = 1};
    const WeftStatus status = add_streams(description, source, err);
    if (status == WEFT_OK)
        *out = source;
    return status;
}

WeftRational weft_description_file_base(const WeftDescription *description, WeftRational base)
{
    for (size_t i = 0; i < description->source_count; i++) {
        const WeftSource *source = description->sources[i];
        if (source->file_base.num &&
            weft_time_compare(1, base, 1, source->info.streams[0].format.time_base) == 0)
            return source->file_base;
    }
    return base;
}
