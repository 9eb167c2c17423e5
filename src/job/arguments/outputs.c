/* An output's options, and those of each of its tracks. */
#include <string.h>

#include "job/arguments/translation.h"
#include "job/given.h"

static bool is_global(const char *suffix)
{
    return !*suffix || strcmp(suffix, "g") == 0;
}

/* The -metadata of a stream, or with no `key`, of the file. */
static WeftStatus gather_metadata(WeftTranslation *t, WeftOptions *file, const WeftStreamKey *key,
                                  WeftAvOptions *out)
{
    WeftAvOption *items = WEFT_NEW(t->arena, WeftAvOption, file->count);
    *out = (WeftAvOptions){.items = items};
    if (!items)
        return weft_fail_memory(t->err);
    for (size_t i = 0; i < file->count; i++) {
        WeftOption *option = &file->items[i];
        if (option->id != WEFT_OPT_METADATA)
            continue;
        const char *suffix = option->specifier, *equals = strchr(option->text, '=');
        if (!equals || equals == option->text)
            return weft_fail(t->err, WEFT_INVALID, "%s: '%s' is not KEY=VALUE", option->written,
                             option->text);
        if (!is_global(suffix) && (suffix[0] != 's' || (suffix[1] && suffix[1] != ':')))
            return weft_fail(t->err, WEFT_INVALID,
                             "%s is not supported; only the file's metadata and, with "
                             "-metadata:s:SPECIFIER, a stream's can be set",
                             option->written);
        bool matches = is_global(suffix) == !key;
        if (matches && key) {
            const WeftStatus status =
                weft_specifier_match(suffix + (suffix[1] ? 2 : 1), key, &matches, t->err);
            if (status != WEFT_OK)
                return weft_fail_within(t->err, status, "%s", option->written);
        }
        if (!matches)
            continue;
        option->matched = true;
        items[out->count] = (WeftAvOption){
            .name = weft_arena_string(t->arena, option->text, (size_t)(equals - option->text)),
            .value = equals + 1};
        if (!items[out->count++].name)
            return weft_fail_memory(t->err);
    }
    return WEFT_OK;
}

static bool drops_stream_metadata(const WeftOptions *file)
{
    const WeftOption *option = weft_option_last(file, WEFT_OPT_MAP_METADATA);
    return option && !*option->specifier && strcmp(option->text, "-1") == 0;
}

static WeftStatus choose_metadata(WeftTranslation *t, const WeftOptions *file,
                                  WeftAvOutputDesc *desc)
{
    const WeftDescription *description = t->description;
    desc->metadata_from = description->source_count ? description->sources[0]->av : NULL;
    for (size_t i = 0; i < file->count; i++) {
        const WeftOption *option = &file->items[i];
        if (option->id != WEFT_OPT_MAP_METADATA)
            continue;
        WeftSource *source = NULL;
        const char *part = "";
        if (strcmp(option->text, "-1") != 0) {
            const WeftStatus status =
                weft_source_named(t, option->text, option->written, &source, &part);
            if (status != WEFT_OK)
                return status;
        }
        if (!is_global(option->specifier) || !is_global(part))
            return weft_fail(t->err, WEFT_INVALID,
                             "%s %s is not supported; only a whole file's metadata can be mapped",
                             option->written, option->text);
        desc->metadata_from = source ? source->av : NULL;
    }
    return WEFT_OK;
}

static WeftStatus choose_chapters(WeftTranslation *t, const WeftOptions *file,
                                  WeftAvOutputDesc *desc)
{
    const WeftOption *option = weft_option_last(file, WEFT_OPT_MAP_CHAPTERS);
    for (size_t i = 0; !option && !desc->chapters_from && i < t->description->source_count; i++)
        if (t->description->sources[i]->info.chapter_count)
            desc->chapters_from = t->description->sources[i]->av;
    if (!option || option->number < 0)
        return WEFT_OK;
    WeftSource *source;
    const char *unused;
    const WeftStatus status = weft_source_named(t, option->text, option->written, &source, &unused);
    desc->chapters_from = source ? source->av : NULL;
    return status;
}

static const char *text_of(const WeftOption *option)
{
    return option ? option->text : NULL;
}

static int64_t number_of(const WeftOption *option)
{
    return option ? option->number : 0;
}

static WeftRational ratio_of(const WeftOption *option)
{
    return option ? option->ratio : (WeftRational){0, 0};
}

static WeftAvTrackDesc describe_track(const WeftStreamKey *key, const WeftStreamOptions *options)
{
    const WeftOption *const *last = options->last;
    return (WeftAvTrackDesc){
        .kind = key->kind,
        .codec = text_of(last[WEFT_OPT_CODEC]),
        .options = options->library,
        .input = key->origin ? key->origin->source->av : NULL,
        .stream = key->origin ? key->origin->stream : 0,
        .decoder_options = key->origin ? key->origin->decoder_options : (WeftAvOptions){0},
        .disposition = text_of(last[WEFT_OPT_DISPOSITION]),
        .tag = text_of(last[WEFT_OPT_TAG]),
        .bitstream_filters = text_of(last[WEFT_OPT_BITSTREAM_FILTERS]),
        .has_frame_limit = last[WEFT_OPT_FRAMES] != NULL,
        .frame_limit = number_of(last[WEFT_OPT_FRAMES]),
        .quality = text_of(last[WEFT_OPT_QUALITY]),
        .pixels = text_of(last[WEFT_OPT_PIXELS]),
        .key_frames = text_of(last[WEFT_OPT_KEY_FRAMES]),
        .frame_rate = ratio_of(last[WEFT_OPT_RATE]),
        .time_base = ratio_of(last[WEFT_OPT_TIME_BASE]),
        .aspect = ratio_of(last[WEFT_OPT_ASPECT]),
        .sample_format = text_of(last[WEFT_OPT_SAMPLE_FORMAT]),
        .layout = text_of(last[WEFT_OPT_LAYOUT]),
        .sample_rate = (int32_t)number_of(last[WEFT_OPT_SAMPLE_RATE]),
        .channels = (int32_t)number_of(last[WEFT_OPT_CHANNELS]),
    };
}

static bool asks_for_copy(const WeftTrack *track)
{
    return track->desc.codec && strcmp(track->desc.codec, "copy") == 0;
}

/* A codec option that names no stream, such as -crf, is taken to mean the video if there is any to
 * encode, so that it does not cost the sound its copy. */
static void note_touch(const WeftSink *sink, WeftTrack *track, const WeftStreamOptions *options)
{
    bool encodes_video = false;
    for (size_t i = 0; i < sink->track_count; i++)
        encodes_video |=
            sink->tracks[i]->desc.kind == WEFT_AV_VIDEO && !asks_for_copy(sink->tracks[i]);
    const WeftAvKind meant = encodes_video ? WEFT_AV_VIDEO : WEFT_AV_AUDIO;
    const WeftOption *option = options->needs_frames;
    if (!option && !asks_for_copy(track))
        option = options->touches            ? options->touches
                 : track->desc.kind == meant ? options->may_touch
                                             : NULL;
    track->touched_by = option ? option->written : NULL;
}

static WeftStatus choose_rate(WeftTranslation *t, const WeftOptions *file, WeftTrack *track,
                              const WeftStreamOptions *options)
{
    const WeftOption *mode = options->last[WEFT_OPT_FPS_MODE];
    if (!mode)
        mode = weft_option_last(&t->command->global, WEFT_OPT_VSYNC);
    const WeftOption *rate = options->last[WEFT_OPT_RATE];
    if (rate && mode && mode->number == WEFT_FPS_PASS)
        return weft_fail(t->err, WEFT_INVALID,
                         "%s: %s asks for a constant frame rate, and %s %s for the frames' own "
                         "times; leave one out",
                         file->url, rate->written, mode->written, mode->text);
    track->constant_rate = rate || (mode && mode->number == WEFT_FPS_CONSTANT);
    if (track->from.element->source && !options->last[WEFT_OPT_FILTER])
        track->frame_length = WEFT_RATE_LENGTH_ROUNDED;
    else if (track->from.element->source && rate)
        track->frame_length = WEFT_RATE_LENGTH_CAPPED;
    if (track->constant_rate && !track->touched_by)
        track->touched_by = rate ? rate->written : mode->written;
    return WEFT_OK;
}

static WeftStatus add_filters(WeftTranslation *t, const WeftOptions *file, WeftTrack *track,
                              const WeftStreamOptions *options)
{
    const char *scale_flags = weft_option_text(file, WEFT_OPT_SCALE_FLAGS);
    const WeftOption *chain = options->last[WEFT_OPT_FILTER], *size = options->last[WEFT_OPT_SIZE];
    const WeftStatus status =
        chain ? weft_translate_chain(t, chain, scale_flags, &track->from) : WEFT_OK;
    if (status != WEFT_OK || !size)
        return status;
    const WeftFilterDesc scale = {
        .name = "scale",
        .options = weft_arena_printf(t->arena, "s=%s", size->text),
        .place = size->written,
        .scale_flags = scale_flags,
    };
    return scale.options ? weft_description_append(t->description, &scale, &track->from, t->err)
                         : weft_fail_memory(t->err);
}

/* Marks the track's last conversion, and the filters on the main way to it. */
static WeftStatus choose_dither(WeftTranslation *t, const WeftOptions *file, WeftTrack *track)
{
    const char *kind = weft_option_text(file, WEFT_OPT_DITHER);
    if (!kind || strcmp(kind, "none") == 0 || strcmp(kind, "auto") == 0)
        return WEFT_OK;
    if (strcmp(kind, "bayer") != 0)
        return weft_fail(
            t->err, WEFT_INVALID,
            "%s: -sws_dither takes bayer, auto or none, not '%s'; FFmpeg's others need "
            "a filter, as in scale=sws_dither=ed,format=rgb8",
            file->url, kind);
    track->dither = true;
    for (WeftElement *at = track->from.element; at && !at->source && !at->dither;
         at = at->pads.input_count ? at->inputs[0].element : NULL)
        at->dither = true;
    return WEFT_OK;
}

/* Unlike a codec for a stream that is absent, a filter for one means that the job is mistaken. */
static WeftStatus check_streams_exist(WeftTranslation *t, const WeftOptions *file,
                                      const WeftSink *sink)
{
    for (size_t i = 0; i < file->count; i++) {
        const WeftOption *option = &file->items[i];
        if (option->id == WEFT_OPT_METADATA && !option->matched)
            weft_log(t->log, WEFT_LOG_WARNING, "%s: %s has no effect: there is no such stream",
                     file->url, option->written);
        if (option->id != WEFT_OPT_FILTER || option->matched)
            continue;
        const WeftAvKind kind = *option->specifier == 'a' ? WEFT_AV_AUDIO : WEFT_AV_VIDEO;
        bool exists = false;
        for (size_t j = 0; j < t->description->source_count; j++) {
            const WeftAvInputInfo *info = &t->description->sources[j]->info;
            for (size_t k = 0; k < info->stream_count; k++)
                exists |= info->streams[k].format.kind == kind && !info->streams[k].is_cover;
        }
        if (!exists && t->description->source_count == 1)
            return weft_fail(t->err, WEFT_INVALID, "%s has no %s stream for %s",
                             t->description->sources[0]->info.url, weft_kind_name(kind),
                             option->written);
        return weft_fail(t->err, WEFT_INVALID, "%s: no %s stream for %s goes into this output",
                         sink->desc.url, weft_kind_name(kind), option->written);
    }
    return WEFT_OK;
}

/* -vf and -c:v are meant for the film. Only a wish to copy has anything to say about these. */
static void describe_carried(WeftOptions *file, const WeftStreamKey *key, WeftAvTrackDesc *desc)
{
    *desc = describe_track(key, &(WeftStreamOptions){0});
    desc->codec = "copy";
    for (size_t i = 0; i < file->count; i++) {
        WeftOption *option = &file->items[i];
        bool matches;
        if (option->id == WEFT_OPT_CODEC && strcmp(option->text, "copy") == 0 &&
            weft_specifier_match(option->specifier, key, &matches, NULL) == WEFT_OK)
            option->matched |= matches;
    }
}

static WeftStatus translate_tracks(WeftTranslation *t, WeftOptions *file, WeftSink *sink)
{
    WeftStreamOptions *options = WEFT_NEW(t->arena, WeftStreamOptions, sink->track_count);
    if (!options)
        return weft_fail_memory(t->err);
    for (size_t i = 0; i < sink->track_count; i++) {
        const WeftStreamKey key = weft_track_key(sink, i);
        WeftAvTrackDesc *desc = &sink->tracks[i]->desc;
        if (sink->tracks[i]->is_carried) {
            describe_carried(file, &key, desc);
            continue;
        }
        WeftStatus status = weft_stream_options(t, file, &key, &options[i]);
        *desc = describe_track(&key, &options[i]);
        desc->drop_metadata = drops_stream_metadata(file);
        if (status == WEFT_OK)
            status = gather_metadata(t, file, &key, &desc->metadata);
        if (status != WEFT_OK)
            return status;
    }
    WeftStatus status = check_streams_exist(t, file, sink);
    for (size_t i = 0; i < sink->track_count && status == WEFT_OK; i++) {
        WeftTrack *track = sink->tracks[i];
        if (track->is_carried)
            continue;
        note_touch(sink, track, &options[i]);
        if (track->desc.kind == WEFT_AV_VIDEO)
            status = choose_rate(t, file, track, &options[i]);
        if (status == WEFT_OK)
            status = add_filters(t, file, track, &options[i]);
        if (status == WEFT_OK && track->desc.kind == WEFT_AV_VIDEO)
            status = choose_dither(t, file, track);
    }
    return status;
}

/* The program gets frames, so nothing that is meant for an encoder or a file applies. */
static WeftStatus translate_taker(WeftTranslation *t, WeftOptions *file,
                                  const WeftJobOutput *output)
{
    static const bool applies[WEFT_OPT_COUNT] = {
        [WEFT_OPT_MAP] = true,    [WEFT_OPT_DISABLE] = true, [WEFT_OPT_FILTER] = true,
        [WEFT_OPT_START] = true,  [WEFT_OPT_END] = true,     [WEFT_OPT_DURATION] = true,
        [WEFT_OPT_FRAMES] = true, [WEFT_OPT_RATE] = true,    [WEFT_OPT_FPS_MODE] = true,
        [WEFT_OPT_SIZE] = true,   [WEFT_OPT_PIXELS] = true,  [WEFT_OPT_SCALE_FLAGS] = true,
        [WEFT_OPT_DITHER] = true};
    for (size_t i = 0; i < file->count; i++)
        if (!applies[file->items[i].id])
            return weft_fail(t->err, WEFT_INVALID,
                             "%s: %s has no effect on frames that go to the program", file->url,
                             file->items[i].written);
    WeftAvSpan span;
    WeftSink *sink = NULL;
    WeftStatus status = weft_span_of(t, file, &span);
    if (status == WEFT_OK)
        status = weft_description_add_taker(t->description, output, &span, &sink, t->err);
    if (sink)
        status = weft_translate_maps(t, file, sink);
    if (!sink || status != WEFT_OK)
        return status;
    if (sink->track_count != 1 || sink->tracks[0]->desc.kind > WEFT_AV_AUDIO)
        return weft_fail(t->err, WEFT_INVALID,
                         "%s takes one stream of video or audio; choose it with -map", file->url);
    return translate_tracks(t, file, sink);
}

WeftStatus weft_translate_output(WeftTranslation *t, WeftOptions *file)
{
    const WeftJobOutput *given = weft_given_output(t->description, file->url);
    if (given && given->take)
        return translate_taker(t, file, given);
    WeftAvOutputDesc desc = {
        .writer = given,
        .url = file->url,
        .format = weft_option_text(file, WEFT_OPT_FORMAT),
        .shortest = weft_option_number(file, WEFT_OPT_SHORTEST, 0) != 0,
    };
    WeftSink *sink = NULL;
    WeftStatus status = weft_span_of(t, file, &desc.span);
    if (status == WEFT_OK)
        status = weft_library_options(t, file, &desc.options);
    if (status == WEFT_OK)
        status = gather_metadata(t, file, NULL, &desc.metadata);
    if (status == WEFT_OK)
        status = choose_metadata(t, file, &desc);
    if (status == WEFT_OK)
        status = choose_chapters(t, file, &desc);
    if (status == WEFT_OK)
        status = weft_description_add_sink(t->description, &desc, &sink, t->err);
    if (!sink)
        return status;
    if (desc.chapters_from && weft_av_input_info(desc.chapters_from)->chapter_count &&
        !sink->info.holds_chapters && sink->plain != WEFT_PLAIN_NULL)
        weft_log(t->log, WEFT_LOG_WARNING,
                 "%s: the chapters are dropped, because %s cannot hold them", file->url,
                 sink->info.format);
    status = weft_translate_maps(t, file, sink);
    return status == WEFT_OK ? translate_tracks(t, file, sink) : status;
}
