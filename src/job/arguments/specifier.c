/* Stream specifiers, and which options they give to a stream. */
#include <string.h>

#include "job/arguments/translation.h"
#include "media/values.h"

/* In the order of WeftAvKind. */
static const char kind_letters[] = "vasdt";

static void count_before(WeftStreamKey *key, WeftAvKind kind, bool is_cover)
{
    key->index_in_kind += kind == key->kind;
    key->index_in_motion += kind == key->kind && !is_cover;
}

WeftStreamKey weft_input_key(const WeftSource *source, size_t stream)
{
    const WeftAvStreamInfo *streams = source->info.streams;
    WeftStreamKey key = {.kind = streams[stream].format.kind,
                         .is_cover = streams[stream].is_cover,
                         .index = stream,
                         .origin = source->streams[stream]};
    for (size_t i = 0; i < stream; i++)
        count_before(&key, streams[i].format.kind, streams[i].is_cover);
    return key;
}

static bool track_is_cover(const WeftTrack *track)
{
    const WeftElement *element = track->from.element;
    return element->source && weft_element_stream(element)->is_cover;
}

WeftStreamKey weft_track_key(const WeftSink *sink, size_t track)
{
    const WeftElement *element = sink->tracks[track]->from.element;
    WeftStreamKey key = {.kind = sink->tracks[track]->desc.kind,
                         .is_cover = track_is_cover(sink->tracks[track]),
                         .is_output = true,
                         .index = track,
                         .origin = element->source ? element : NULL};
    for (size_t i = 0; i < track; i++)
        count_before(&key, sink->tracks[i]->desc.kind, track_is_cover(sink->tracks[i]));
    return key;
}

/* specifier = [ kind [ ":" ] ] [ index | a test of what only the input's demuxer knows ] */
WeftStatus weft_specifier_match(const char *specifier, const WeftStreamKey *key, bool *matches,
                                WeftError *err)
{
    const char *rest = specifier;
    size_t position = key->index;
    *matches = true;
    if (*rest && (*rest == 'V' || strchr(kind_letters, *rest)) && (!rest[1] || rest[1] == ':')) {
        const bool in_motion = *rest == 'V';
        *matches = in_motion ? key->kind == WEFT_AV_VIDEO && !key->is_cover
                             : *rest == kind_letters[key->kind];
        position = in_motion ? key->index_in_motion : key->index_in_kind;
        rest += rest[1] ? 2 : 1;
    }
    if (!*rest)
        return WEFT_OK;
    int64_t index;
    if (weft_value_integer(rest, &index) && index >= 0) {
        *matches = *matches && (uint64_t)index == position;
        return WEFT_OK;
    }
    /* A track has its stream's metadata, but not its program or its id. */
    const bool by_metadata = strncmp(rest, "m:", 2) == 0;
    const bool by_demuxer = *rest == '#' || strcmp(rest, "u") == 0 || strncmp(rest, "p:", 2) == 0 ||
                            strncmp(rest, "i:", 2) == 0;
    if (!by_metadata && (!by_demuxer || key->is_output))
        return weft_fail(err, WEFT_INVALID,
                         "'%s' is not a stream specifier%s; write one such as v, a:1, 2 or "
                         "m:language:eng",
                         specifier, by_demuxer ? " for an output" : "");
    *matches = false;
    if (!key->origin || !key->origin->source->av)
        return WEFT_OK;
    return weft_av_input_match(key->origin->source->av, key->origin->stream, specifier, matches,
                               err);
}

bool weft_kind_disabled(const WeftOptions *options, WeftAvKind kind)
{
    for (size_t i = 0; i < options->count; i++)
        if (options->items[i].id == WEFT_OPT_DISABLE &&
            options->items[i].specifier[0] == kind_letters[kind])
            return true;
    return false;
}

static bool suits_kind(const WeftOption *option, WeftAvKind kind)
{
    if (option->flags & WEFT_OPTION_VIDEO_ONLY)
        return kind == WEFT_AV_VIDEO;
    if (option->flags & WEFT_OPTION_AUDIO_ONLY)
        return kind == WEFT_AV_AUDIO;
    return kind <= WEFT_AV_AUDIO || !(option->flags & WEFT_OPTION_NEEDS_FRAMES);
}

static void note_touch(WeftStreamOptions *out, const WeftOption *option)
{
    if (!(option->flags & WEFT_OPTION_TOUCHES))
        return;
    const bool vague = option->id == WEFT_OPT_LIBRARY && !*option->specifier;
    const WeftOption **first = vague ? &out->may_touch : &out->touches;
    if (!*first)
        *first = option;
    if ((option->flags & WEFT_OPTION_NEEDS_FRAMES) && !out->needs_frames)
        out->needs_frames = option;
}

WeftStatus weft_stream_options(WeftTranslation *t, WeftOptions *file, const WeftStreamKey *key,
                               WeftStreamOptions *out)
{
    WeftAvOption *library = WEFT_NEW(t->arena, WeftAvOption, file->count);
    *out = (WeftStreamOptions){.library.items = library};
    if (!library)
        return weft_fail_memory(t->err);
    for (size_t i = 0; i < file->count; i++) {
        WeftOption *option = &file->items[i];
        if (!(option->flags & WEFT_OPTION_PER_STREAM))
            continue;
        bool matches;
        const WeftStatus status = weft_specifier_match(option->specifier, key, &matches, t->err);
        if (status != WEFT_OK)
            return weft_fail_within(t->err, status, "%s", option->written);
        if (!matches || !suits_kind(option, key->kind))
            continue;
        const WeftOption *earlier = out->last[option->id];
        if (earlier && option->id == WEFT_OPT_FILTER)
            weft_log(t->log, WEFT_LOG_WARNING,
                     "%s: %s '%s' is replaced by a later %s; join filters with a comma", file->url,
                     earlier->written, earlier->text, option->written);
        option->matched = true;
        out->last[option->id] = option;
        note_touch(out, option);
        if (option->id == WEFT_OPT_LIBRARY)
            library[out->library.count++] =
                (WeftAvOption){option->name, option->text, &option->used};
    }
    return WEFT_OK;
}

WeftStatus weft_library_options(WeftTranslation *t, WeftOptions *file, WeftAvOptions *out)
{
    WeftAvOption *library = WEFT_NEW(t->arena, WeftAvOption, file->count);
    *out = (WeftAvOptions){.items = library};
    if (!library)
        return weft_fail_memory(t->err);
    for (size_t i = 0; i < file->count; i++) {
        WeftOption *option = &file->items[i];
        if (option->id == WEFT_OPT_LIBRARY && !*option->specifier && !option->used)
            library[out->count++] = (WeftAvOption){option->name, option->text, &option->used};
    }
    return WEFT_OK;
}
