/* Finding the chunks. The job runs once on stand-ins alone, which costs microseconds a frame, and
 * each that reaches the encoder tells which frames of the sources it needs. */
#include <stdlib.h>
#include <string.h>

#include "job/chunks/state.h"
#include "nodes/core/stand_in.h"

enum {
    LONGEST_US = 60000000,
    FEWEST_CHUNKS = 10,
    MOST_FRAMES = 1 << 24, /* Three days at 60 frames a second. */
    SLACK = 8              /* A chunk may be short by one part in this many, to start cheaply. */
};

typedef struct Frame {
    WeftTiming timing;
    bool is_forced_key;
} Frame;

typedef struct Survey {
    WeftManifest *manifest;
    Frame *frames;
    int64_t *needs; /* For each frame in turn, of each source. */
    size_t count, frame_capacity, need_capacity;
} Survey;

static WeftStatus note_frame(void *user, WeftTiming timing, bool is_forced_key,
                             const int64_t *needs, WeftError *err)
{
    Survey *survey = user;
    const size_t width = survey->manifest->source_count;
    if (survey->count == MOST_FRAMES)
        return weft_chunking_refuse(err, "the video has not ended after %d frames; end it with -t",
                                    MOST_FRAMES);
    if (!WEFT_GROW(survey->frames, survey->frame_capacity, survey->count + 1) ||
        !WEFT_GROW(survey->needs, survey->need_capacity, (survey->count + 1) * width))
        return weft_fail_memory(err);
    memcpy(survey->needs + survey->count * width, needs, width * sizeof *needs);
    survey->frames[survey->count++] = (Frame){timing, is_forced_key};
    return WEFT_OK;
}

/* Filters look ahead, so each frame is also given the needs of all that follow it. */
static void carry_needs_back(Survey *survey)
{
    const size_t width = survey->manifest->source_count;
    int64_t *needs = survey->needs;
    for (size_t i = survey->count * width; i-- > width;)
        needs[i - width] = WEFT_MIN(needs[i - width], needs[i]);
    /* A source that no frame shows may still be looked at, past the end. */
    for (size_t source = 0; survey->count && source < width; source++)
        for (size_t i = needs[source] == WEFT_NO_NEED ? survey->count : 0; i-- > 0;)
            needs[i * width + source] = 0;
}

static int64_t end_of(const Survey *survey, size_t frame)
{
    const WeftTiming timing = survey->frames[frame].timing;
    if (frame + 1 < survey->count)
        return survey->frames[frame + 1].timing.time;
    return timing.time + WEFT_MIN(timing.duration, INT64_MAX - WEFT_MAX(timing.time, 0));
}

static int64_t waste_at(const Survey *survey, size_t frame)
{
    const WeftManifest *manifest = survey->manifest;
    int64_t waste = 0;
    for (size_t i = 0; i < manifest->source_count; i++)
        if (manifest->sources[i].listing)
            waste += weft_av_listing_waste(manifest->sources[i].listing,
                                           survey->needs[frame * manifest->source_count + i]);
    return waste;
}

/* Where the chunk after the one at `first` begins. That is a key frame, so best at one that is
 * forced anyway, or else where the least must be decoded to reach it. */
static size_t next_start(const Survey *survey, size_t first, double longest)
{
    size_t last = first + 1;
    while (last < survey->count &&
           (double)end_of(survey, last) - (double)survey->frames[first].timing.time <= longest)
        last++;
    if (last == survey->count)
        return last;
    for (size_t at = last; at > first + (last - first) / 2; at--)
        if (survey->frames[at].is_forced_key)
            return at;
    size_t best = last;
    for (size_t at = last; at >= last - (last - first) / SLACK; at--)
        if (waste_at(survey, at) < waste_at(survey, best))
            best = at;
    return best;
}

static double longest_ticks(const WeftJob *job, const Survey *survey)
{
    const WeftRational base = survey->manifest->chunks.encoding.time_base;
    const WeftOption *asked = weft_option_last(&job->command.global, WEFT_OPT_CHUNK_LENGTH);
    const double ticks = (double)(asked ? asked->number : LONGEST_US) * base.den / (1e6 * base.num);
    const double whole =
        (double)end_of(survey, survey->count - 1) - (double)survey->frames[0].timing.time;
    return asked ? ticks : WEFT_MIN(ticks, whole / FEWEST_CHUNKS);
}

static WeftStatus cut(const WeftJob *job, const Survey *survey, WeftError *err)
{
    WeftManifest *manifest = survey->manifest;
    const size_t width = manifest->source_count;
    const double longest = survey->count ? longest_ticks(job, survey) : 0;
    size_t count = 0;
    for (size_t first = 0; first < survey->count; first = next_start(survey, first, longest))
        count++;
    WeftAvChunk *chunks = WEFT_NEW(&manifest->arena, WeftAvChunk, count);
    manifest->needs = WEFT_NEW(&manifest->arena, int64_t, count * width);
    if (!chunks || !manifest->needs)
        return weft_fail_memory(err);
    for (size_t i = 0, first = 0; i < count; i++) {
        const size_t end = next_start(survey, first, longest);
        WeftHash times;
        weft_hash_begin(&times);
        for (size_t frame = first; frame < end; frame++)
            weft_av_hash_timing(&times, survey->frames[frame].timing);
        chunks[i] = (WeftAvChunk){.first = (int64_t)first,
                                  .count = (int64_t)(end - first),
                                  .start = survey->frames[first].timing.time,
                                  .end = end_of(survey, end - 1),
                                  .times = weft_hash_end(&times)};
        memcpy(manifest->needs + i * width, survey->needs + first * width, width * sizeof(int64_t));
        first = end;
    }
    manifest->chunks.items = chunks;
    manifest->chunks.count = count;
    return WEFT_OK;
}

const char *weft_listing_path(WeftArena *arena, const char *folder, size_t source)
{
    return weft_arena_printf(arena, "%s/%zu.index", folder, source);
}

WeftStatus weft_chunks_list(const WeftJob *job, size_t source, WeftText *out, WeftError *err)
{
    const WeftCuePoint *point = &job->chunking->points[source];
    const WeftElement *element = point->port.element;
    return point->may_be_listed ? weft_av_listing_write(element->source->av, &element->source->desc,
                                                        element->stream, out, err)
                                : WEFT_OK;
}

static WeftStatus list_source(const WeftJob *job, const char *folder, WeftManifest *manifest,
                              size_t index, WeftError *err)
{
    WeftManifestSource *source = &manifest->sources[index];
    source->name = job->chunking->points[index].name;
    WeftText bytes = {0};
    WeftStatus status = weft_chunks_list(job, index, &bytes, err);
    source->is_listed = status == WEFT_OK && bytes.size > 0;
    if (source->is_listed) {
        source->listing_digest = weft_bytes_digest(bytes.data, bytes.size);
        status =
            weft_av_listing_read(&manifest->arena, bytes.data, bytes.size, &source->listing, err);
    }
    if (source->is_listed && folder && status == WEFT_OK) {
        const WeftOutputDesc desc = {.path = weft_listing_path(&manifest->arena, folder, index),
                                     .in_series = true};
        status =
            desc.path ? weft_file_write(&desc, bytes.data, bytes.size, err) : weft_fail_memory(err);
    }
    weft_text_release(&bytes);
    return status;
}

/* Says whether there were any. */
static bool unlist_strays(WeftManifest *manifest, WeftAvCue *cues)
{
    bool any = false;
    for (size_t i = 0; i < manifest->source_count; i++) {
        if (!cues[i].has_strayed)
            continue;
        manifest->sources[i] = (WeftManifestSource){.name = manifest->sources[i].name};
        cues[i] = (WeftAvCue){.first = WEFT_NO_NEED};
        any = true;
    }
    return any;
}

WeftStatus weft_chunks_survey(const WeftJob *job, const char *folder, WeftManifest *out,
                              WeftError *err)
{
    const size_t count = out->source_count = job->chunking->pass.cue_count;
    WeftAvCue *cues = WEFT_NEW(&out->arena, WeftAvCue, count);
    out->sources = WEFT_NEW(&out->arena, WeftManifestSource, count);
    if (!cues || !out->sources)
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        status = list_source(job, folder, out, i, err);
        cues[i] = (WeftAvCue){.first = WEFT_NO_NEED, .listing = out->sources[i].listing};
    }
    out->chunks.encoding.time_base = (WeftRational){1, 1}; /* For a video with no frames. */
    Survey survey = {.manifest = out};
    WeftChunking pass = {.pass = {WEFT_AV_SURVEY, .cue_count = count, .chunks = &out->chunks,
                                  .note = note_frame, .user = &survey},
                         .cues = cues};
    for (bool goes_on = status == WEFT_OK; goes_on;) {
        survey.count = 0;
        status = weft_chunks_run_pass(job, &pass, NULL, err);
        goes_on = status == WEFT_DAMAGED && unlist_strays(out, cues);
    }
    if (status == WEFT_OK) {
        carry_needs_back(&survey);
        status = cut(job, &survey, err);
    }
    free(survey.frames);
    free(survey.needs);
    return status;
}
