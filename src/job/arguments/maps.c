/* Which streams go into an output. */
#include <string.h>

#include "job/arguments/translation.h"

typedef struct Mapper {
    WeftTranslation *t;
    const WeftOptions *file;
    WeftSink *sink;
    const WeftSource *only; /* The one input whose streams count, or NULL for all. */
} Mapper;

static WeftStatus add_track(const Mapper *m, WeftPort from)
{
    return weft_description_add_track(m->t->description, m->sink, from)
               ? WEFT_OK
               : weft_fail_memory(m->t->err);
}

static size_t count_tracks(const WeftSink *sink, WeftAvKind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < sink->track_count; i++)
        count += sink->tracks[i]->desc.kind == kind;
    return count;
}

static bool is_enabled(const Mapper *m, const WeftElement *stream)
{
    const WeftAvKind kind = weft_element_stream(stream)->format.kind;
    return (!m->only || stream->source == m->only) && !weft_kind_disabled(m->file, kind) &&
           !weft_kind_disabled(&m->t->command->inputs[stream->source->index], kind);
}

static WeftStatus take_result(const Mapper *m, WeftOpenPad *pad)
{
    const WeftPort from = {pad->element, pad->pad};
    pad->taken = true;
    if (!weft_kind_disabled(m->file, weft_port_kind(from)))
        return add_track(m, from);
    weft_fail(m->t->err, WEFT_INVALID, "this %s goes to %s, where %s is turned off",
              weft_kind_name(weft_port_kind(from)), m->file->url,
              weft_kind_name(weft_port_kind(from)));
    return weft_filter_text_blame(pad->graph, pad->offset, WEFT_INVALID, m->t->err);
}

static WeftStatus map_label(const Mapper *m, const char *text)
{
    const size_t length = strcspn(text, "]");
    if (text[length] != ']' || text[length + 1])
        return weft_fail(m->t->err, WEFT_INVALID, "-map %s: expected one label, as in [out]", text);
    WeftSuggestion suggestion = {.word = weft_arena_string(m->t->arena, text + 1, length - 1)};
    if (!suggestion.word)
        return weft_fail_memory(m->t->err);
    bool seen = false;
    for (WeftOpenPad *pad = m->t->results; pad; pad = pad->next) {
        const bool same = pad->label && strcmp(pad->label, suggestion.word) == 0;
        if (same && !pad->taken)
            return take_result(m, pad);
        seen |= same;
        if (pad->label && !pad->taken)
            weft_suggestion_offer(&suggestion, pad->label);
    }
    if (seen)
        return weft_fail(m->t->err, WEFT_INVALID,
                         "-map %s: it is already taken; use split or asplit to read it twice",
                         text);
    return weft_fail_unknown(m->t->err, &suggestion, "-map %s: no filter gives that label", text);
}

static void remove_tracks(WeftSink *sink, const WeftElement *stream)
{
    size_t kept = 0;
    for (size_t i = 0; i < sink->track_count; i++)
        if (sink->tracks[i]->from.element != stream)
            sink->tracks[kept++] = sink->tracks[i];
    sink->track_count = kept;
}

static WeftStatus map_others(const Mapper *m);

/* map = [ "-" ] input [ ":" specifier ] [ "?" ] | input ":others" */
static WeftStatus map_streams(const Mapper *m, const char *text)
{
    WeftTranslation *t = m->t;
    const bool removes = *text == '-';
    const size_t length = strlen(text + removes);
    const bool optional = length && text[removes + length - 1] == '?';
    const char *streams = weft_arena_string(t->arena, text + removes, length - optional);
    const char *what = weft_arena_printf(t->arena, "-map %s", text);
    if (!streams || !what)
        return weft_fail_memory(t->err);
    WeftSource *source;
    const char *specifier;
    WeftStatus status = weft_source_named(t, streams, what, &source, &specifier);
    if (!source)
        return status;
    if (!removes && strcmp(specifier, "others") == 0)
        return map_others(&(Mapper){t, m->file, m->sink, source});
    bool found = false;
    for (size_t i = 0; i < source->info.stream_count && status == WEFT_OK; i++) {
        const WeftStreamKey key = weft_input_key(source, i);
        bool matches;
        status = weft_specifier_match(specifier, &key, &matches, t->err);
        if (status != WEFT_OK)
            return weft_fail_within(t->err, status, "%s", what);
        found |= matches;
        if (matches && removes)
            remove_tracks(m->sink, source->streams[i]);
        else if (matches && is_enabled(m, source->streams[i]))
            status = add_track(m, (WeftPort){source->streams[i], 0});
    }
    if (status == WEFT_OK && !found && !optional && !removes)
        return weft_fail(t->err, WEFT_INVALID,
                         "%s: %s has no such stream; write '%s?' if it may be absent", what,
                         source->info.url, text);
    return status;
}

/* As FFmpeg ranks them: the largest, with a default stream worth five megapixels more. */
static int64_t video_rank(const WeftAvStreamInfo *info)
{
    if (info->is_cover)
        return 1;
    return 2 + (int64_t)info->format.video.width * info->format.video.height +
           (info->is_default ? 5000000 : 0);
}

static WeftStatus map_best_video(const Mapper *m)
{
    const WeftDescription *description = m->t->description;
    /* A cover stands in for the video only where the output can be nothing but a picture. */
    int64_t best_rank = weft_sink_capacity(m->sink, WEFT_AV_AUDIO) ? 1 : 0;
    WeftElement *best = NULL;
    for (size_t i = 0; i < description->element_count; i++) {
        WeftElement *stream = description->elements[i];
        if (!stream->source || !is_enabled(m, stream))
            continue;
        const WeftAvStreamInfo *info = weft_element_stream(stream);
        if (info->format.kind == WEFT_AV_VIDEO && video_rank(info) > best_rank) {
            best_rank = video_rank(info);
            best = stream;
        }
    }
    return best ? add_track(m, (WeftPort){best, 0}) : WEFT_OK;
}

static bool names_codec_for(const WeftOptions *file, WeftAvKind kind)
{
    for (size_t i = 0; i < file->count; i++)
        if (file->items[i].id == WEFT_OPT_CODEC &&
            file->items[i].specifier[0] == weft_kind_name(kind)[0])
            return true;
    return false;
}

static void warn_dropped(const Mapper *m, const WeftElement *stream, const char *who,
                         const char *why)
{
    const WeftAvStreamInfo *info = weft_element_stream(stream);
    if (m->sink->plain != WEFT_PLAIN_NULL)
        weft_log(m->t->log, WEFT_LOG_WARNING,
                 "%s: %s stream %zu:%zu (%s) is dropped, because %s %s", m->file->url,
                 info->is_cover ? "cover art" : weft_kind_name(info->format.kind),
                 stream->source->index, stream->stream, info->codec, who, why);
}

static WeftStatus map_every(const Mapper *m, WeftAvKind kind)
{
    const WeftDescription *description = m->t->description;
    const bool graph_gave_some = count_tracks(m->sink, kind) > 0;
    const size_t capacity = weft_sink_capacity(m->sink, kind);
    const bool has_codec = names_codec_for(m->file, kind);
    if (m->only && graph_gave_some)
        return WEFT_OK;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < description->element_count && status == WEFT_OK; i++) {
        WeftElement *stream = description->elements[i];
        if (!stream->source || weft_element_stream(stream)->format.kind != kind ||
            !is_enabled(m, stream) ||
            (graph_gave_some && weft_stream_is_filtered(description, stream)))
            continue;
        const bool has_room = count_tracks(m->sink, kind) < capacity;
        if (has_room && (has_codec || weft_sink_fit(m->sink, stream) != WEFT_AV_FIT_NONE))
            status = add_track(m, (WeftPort){stream, 0});
        else
            warn_dropped(m, stream, m->sink->info.format,
                         capacity && !has_room ? "holds only one" : "cannot hold it");
    }
    return status;
}

static bool is_taken(const Mapper *m, const WeftElement *stream)
{
    for (size_t i = 0; i < m->sink->track_count; i++)
        if (m->sink->tracks[i]->from.element == stream)
            return true;
    return weft_stream_is_filtered(m->t->description, stream);
}

/* Covers and attachments go along if they can. Whatever else is left gets a warning. */
static WeftStatus map_the_rest(const Mapper *m)
{
    const WeftDescription *description = m->t->description;
    WeftSink *sink = m->sink;
    for (size_t i = 0; i < description->element_count && sink->track_count; i++) {
        WeftElement *stream = description->elements[i];
        const WeftAvStreamInfo *info = stream->source ? weft_element_stream(stream) : NULL;
        if (!info || info->format.kind == WEFT_AV_AUDIO || info->format.kind == WEFT_AV_SUBTITLE ||
            info->is_bookkeeping || !is_enabled(m, stream) || is_taken(m, stream))
            continue;
        const WeftAvKind kind = info->format.kind;
        /* Whoever names the streams has chosen among the videos. */
        if (m->only && kind == WEFT_AV_VIDEO && !info->is_cover)
            continue;
        const bool goes_along =
            (info->is_cover && sink->info.encoders[WEFT_AV_AUDIO]) || kind == WEFT_AV_ATTACHMENT;
        if (goes_along && weft_sink_fit(sink, stream) == WEFT_AV_FIT_COPY) {
            if (add_track(m, (WeftPort){stream, 0}) != WEFT_OK)
                return WEFT_NO_MEMORY;
            sink->tracks[sink->track_count - 1]->is_carried = true;
        } else if (kind == WEFT_AV_DATA || (kind == WEFT_AV_VIDEO && !info->is_cover &&
                                            weft_sink_capacity(sink, kind) == SIZE_MAX)) {
            warn_dropped(m, stream, "only -map", "takes it");
        } else {
            warn_dropped(m, stream, sink->info.format, "cannot hold it");
        }
    }
    return WEFT_OK;
}

/* What goes in without -map. For one input's "others", only kinds that the output lacks so far. */
static WeftStatus map_others(const Mapper *m)
{
    WeftStatus status = WEFT_OK;
    if (!count_tracks(m->sink, WEFT_AV_VIDEO) && weft_sink_capacity(m->sink, WEFT_AV_VIDEO))
        status = map_best_video(m);
    if (status == WEFT_OK)
        status = map_every(m, WEFT_AV_AUDIO);
    if (status == WEFT_OK)
        status = map_every(m, WEFT_AV_SUBTITLE);
    return status == WEFT_OK ? map_the_rest(m) : status;
}

WeftStatus weft_translate_maps(WeftTranslation *t, const WeftOptions *file, WeftSink *sink)
{
    const Mapper m = {t, file, sink, NULL};
    WeftStatus status = WEFT_OK;
    for (WeftOpenPad *pad = t->results; pad && status == WEFT_OK; pad = pad->next)
        if (!pad->label && !pad->taken)
            status = take_result(&m, pad);
    for (size_t i = 0; i < file->count && status == WEFT_OK; i++) {
        const char *text = file->items[i].text;
        if (file->items[i].id == WEFT_OPT_MAP)
            status = *text == '[' ? map_label(&m, text) : map_streams(&m, text);
    }
    return status != WEFT_OK || weft_option_last(file, WEFT_OPT_MAP) ? status : map_others(&m);
}
