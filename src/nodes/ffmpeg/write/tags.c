/* The tags and chapters of an output and its tracks, and warnings for the tags that get lost. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "nodes/ffmpeg/write/writing.h"

static int watch_tag(AVDictionary **watched, const AVDictionary *metadata, const char *key)
{
    const AVDictionaryEntry *tag = av_dict_get(metadata, key, NULL, 0);
    const bool says_nothing = !tag || !tag->value[0] || strcmp(tag->value, "und") == 0;
    return av_dict_set(watched, key, says_nothing ? NULL : tag->value, 0);
}

static int change_tags(AVDictionary **metadata, WeftAvOptions changes, AVDictionary **watched)
{
    int code = 0;
    for (size_t i = 0; i < changes.count && code >= 0; i++) {
        const WeftAvOption *change = &changes.items[i];
        code = av_dict_set(metadata, change->name, change->value[0] ? change->value : NULL, 0);
        if (code >= 0)
            code = watch_tag(watched, *metadata, change->name);
        weft_av_option_mark(change);
    }
    return code;
}

static int copy_chapters(WeftAvOutput *output, const WeftAvInput *input)
{
    AVFormatContext *to = output->context;
    const AVFormatContext *from = input->context;
    if (!from->nb_chapters)
        return 0;
    if (!(to->chapters = av_calloc(from->nb_chapters, sizeof *to->chapters)))
        return AVERROR(ENOMEM);
    for (unsigned i = 0; i < from->nb_chapters; i++) {
        const AVChapter *chapter = from->chapters[i];
        const AVRational base = chapter->time_base;
        const WeftAvCut read = weft_av_cut(&input->span, base);
        const WeftAvCut written = weft_av_cut(&output->span, base);
        const int64_t shift = weft_av_from_us(input->shift_us, base);
        const int64_t origin = weft_av_from_us(output->span.start_us, base);
        const int64_t start = WEFT_MAX(av_sat_add64(chapter->start, shift),
                                       WEFT_MAX(WEFT_MAX(read.start, written.start), origin));
        const int64_t end =
            WEFT_MIN(av_sat_add64(chapter->end, shift), WEFT_MIN(read.end, written.end));
        if (end < start || (end == start && chapter->end != chapter->start))
            continue;

        AVChapter *copy = av_mallocz(sizeof *copy);
        if (!copy)
            return AVERROR(ENOMEM);
        to->chapters[to->nb_chapters++] = copy;
        *copy = (AVChapter){
            .id = chapter->id, .time_base = base, .start = start - origin, .end = end - origin};
        if (av_dict_copy(&copy->metadata, chapter->metadata, 0) < 0)
            return AVERROR(ENOMEM);
    }
    return 0;
}

/* Ogg and FLAC have chapters as comments, which their muxers write only for Opus. */
static int chapters_to_comments(AVFormatContext *context)
{
    int code = 0;
    for (unsigned i = 0; i < context->nb_chapters; i++) {
        AVChapter *chapter = context->chapters[i];
        const int64_t ms = weft_av_to_us(chapter->start, chapter->time_base) / 1000;
        const AVDictionaryEntry *title = av_dict_get(chapter->metadata, "title", NULL, 0);
        char key[32], time[48];
        snprintf(key, sizeof key, "CHAPTER%03u", i);
        snprintf(time, sizeof time, "%02" PRId64 ":%02d:%02d.%03d", ms / 3600000,
                 (int)(ms / 60000 % 60), (int)(ms / 1000 % 60), (int)(ms % 1000));
        if (code >= 0)
            code = av_dict_set(&context->metadata, key, time, 0);
        av_strlcat(key, "NAME", sizeof key);
        if (code >= 0 && title)
            code = av_dict_set(&context->metadata, key, title->value, 0);
        av_dict_free(&chapter->metadata);
        av_free(chapter);
    }
    context->nb_chapters = 0;
    return code;
}

int weft_av_tag_file(WeftAvOutput *output, const WeftAvOutputDesc *desc)
{
    /* These were true only of the input. */
    static const char *const stale[] = {"creation_time", "duration",     "encoder",
                                        "company_name",  "product_name", "product_version"};
    AVDictionary **metadata = &output->context->metadata;
    int code =
        desc->metadata_from ? av_dict_copy(metadata, desc->metadata_from->context->metadata, 0) : 0;
    for (size_t i = 0; i < WEFT_COUNT(stale) && code >= 0; i++)
        code = av_dict_set(metadata, stale[i], NULL, 0);
    if (code >= 0)
        code = change_tags(metadata, desc->metadata, &output->watched_tags);
    if (code >= 0 && desc->chapters_from)
        code = copy_chapters(output, desc->chapters_from);
    if (code >= 0 && weft_av_is_one_of(output->info.format, WEFT_AV_COMMENTED))
        code = chapters_to_comments(output->context);
    /* Whoever asks for pictures or a bare bitstream does not expect the film's title there. */
    if (code >= 0 && output->info.encoders[WEFT_AV_AUDIO])
        code = watch_tag(&output->watched_tags, *metadata, "title");
    return code;
}

static int inherit_metadata(const WeftAvTrack *track)
{
    /* Statistics of the old bitstream, which Matroska's writers add. */
    static const char *const stale[] = {"BPS", "DURATION", "NUMBER_OF_", "_STATISTICS_", "encoder"};
    AVDictionary **metadata = &track->stream->metadata;
    int code = av_dict_copy(metadata, track->source->metadata, 0);
    if (code >= 0 && track->codec) /* The muxer says so itself if alpha is still there. */
        code = av_dict_set(metadata, "alpha_mode", NULL, 0);
    for (size_t i = 0; i < WEFT_COUNT(stale) && track->codec; i++) {
        const AVDictionaryEntry *entry;
        while (code >= 0 && (entry = av_dict_get(*metadata, stale[i], NULL, AV_DICT_IGNORE_SUFFIX)))
            code = av_dict_set(metadata, entry->key, NULL, 0);
    }
    return code;
}

/* ISO 639 has two codes for these, and QuickTime's own list would drop the one that it lacks. */
static int respell_language(const WeftAvTrack *track)
{
    static const char *const spellings[][2] = {{"fre", "fra"}, {"deu", "ger"}, {"nld", "dut"},
                                               {"zho", "chi"}, {"ell", "gre"}, {"isl", "ice"}};
    AVDictionary **metadata = &track->stream->metadata;
    const AVDictionaryEntry *language = av_dict_get(*metadata, "language", NULL, 0);
    if (!language || strcmp(track->output->info.format, "mov") != 0)
        return 0;
    for (size_t i = 0; i < WEFT_COUNT(spellings); i++)
        if (strcmp(language->value, spellings[i][0]) == 0)
            return av_dict_set(metadata, "language", spellings[i][1], 0);
    return 0;
}

int weft_av_tag_track(WeftAvTrack *track, const WeftAvTrackDesc *desc)
{
    /* An attachment is nothing without its name and type. */
    const bool inherits =
        track->source && (!desc->drop_metadata || desc->kind == WEFT_AV_ATTACHMENT);
    int code = inherits ? inherit_metadata(track) : 0;
    if (code >= 0)
        code = change_tags(&track->stream->metadata, desc->metadata, &track->watched_tags);
    return code < 0 ? code : respell_language(track);
}

/* Cameras give every track a language. It matters once a player has something to choose. */
static bool is_a_choice(const WeftAvTrack *track)
{
    const WeftAvOutput *output = track->output;
    for (size_t i = 0; i < output->track_count; i++) {
        const WeftAvTrack *other = output->tracks[i];
        if (other != track && !weft_av_track_is_cover(other) &&
            (other->kind == track->kind || track->kind == WEFT_AV_SUBTITLE))
            return true;
    }
    return false;
}

int weft_av_watch_tags(WeftAvTrack *track)
{
    static const char *const keys[] = {"language", "title"};
    AVDictionary **watched = &track->watched_tags;
    int code = 0;
    for (size_t i = 0; i < WEFT_COUNT(keys) && code >= 0; i++)
        if (av_dict_get(*watched, keys[i], NULL, 0) || is_a_choice(track))
            code = watch_tag(watched, track->stream->metadata, keys[i]);
    return code;
}

/* A tag is stored if another value gives other bytes, whatever a demuxer would call it. Returns 1
 * if it is, 0 if not, or libav's codes. */
static int is_stored(const WeftAvTrack *track, const AVPacket *first, const AVDictionaryEntry *tag,
                     bool of_file)
{
    char *value = av_strdup(tag->value);
    if (!value)
        return AVERROR(ENOMEM);
    const WeftAvTrial trial = {.stream = track->stream,
                               .packet = first,
                               .key = tag->key,
                               .value = value,
                               .tags_file = of_file};
    uint8_t *bytes = NULL, *others = NULL;
    const int size = weft_av_trial_write(track->output, &trial, &bytes);
    value[strlen(value) - 1] ^= 1;
    int code = size < 0 ? size : weft_av_trial_write(track->output, &trial, &others);
    if (code >= 0)
        code = code != size || (size > 0 && memcmp(bytes, others, (size_t)size) != 0);
    av_free(value);
    av_free(bytes);
    av_free(others);
    return code;
}

static WeftStatus name_lost_tags(const WeftAvTrack *track, const AVPacket *first,
                                 AVDictionary **watched, bool of_file, WeftError *err)
{
    const WeftAvOutput *output = track->output;
    int code = 0;
    for (const AVDictionaryEntry *tag = NULL;
         code != AVERROR(ENOMEM) && (tag = av_dict_get(*watched, "", tag, AV_DICT_IGNORE_SUFFIX));)
        if ((code = is_stored(track, first, tag, of_file)) == 0)
            weft_log(&output->scope.av->desc.log, WEFT_LOG_WARNING,
                     "%s: %s cannot hold the tag %s=%.40s",
                     of_file ? output->info.url : track->label, output->info.format, tag->key,
                     tag->value);
    av_dict_free(watched);
    return code == AVERROR(ENOMEM) ? weft_fail_memory(err) : WEFT_OK;
}

WeftStatus weft_av_rehearse_tags(WeftAvTrack *track, const AVPacket *first, WeftError *err)
{
    WeftAvOutput *output = track->output;
    /* A series has playlists and manifests too, where a tag may be instead. */
    if (output->context->oformat->flags & AVFMT_NOFILE)
        return WEFT_OK;
    weft_av_enter(&track->fidelity->scope);
    WeftStatus status = name_lost_tags(track, first, &output->watched_tags, true, err);
    if (status == WEFT_OK)
        status = name_lost_tags(track, first, &track->watched_tags, false, err);
    weft_av_enter(&output->scope);
    return status;
}
