/* The audio of weft/media.h. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "graph/app/values.h"
#include "nodes/core/samples.h"

enum { MOST_CHANNELS = 512, PLANE_ALIGN = 64 };

static const struct {
    const char *name;
    uint8_t bytes;
    bool planar;
} sample_formats[] = {
    {"u8", 1, false},  {"s16", 2, false}, {"s32", 4, false}, {"s64", 8, false},
    {"flt", 4, false}, {"dbl", 8, false}, {"u8p", 1, true},  {"s16p", 2, true},
    {"s32p", 4, true}, {"s64p", 8, true}, {"fltp", 4, true}, {"dblp", 8, true},
};

typedef struct Audio {
    WeftAudio about;
    void **planes; /* One block, which ends with the layout's name. */
    WeftStorage *storage;
} Audio;

static void release_audio(void *payload)
{
    Audio *audio = payload;
    free(audio->planes);
    weft_storage_unref(audio->storage);
}

static void describe(const void *payload, WeftText *text)
{
    const WeftAudio *about = &((const Audio *)payload)->about;
    weft_text_printf(text, "<audio %" PRId32 " samples, %" PRId32 " Hz, %" PRId32 " channel%s, %s>",
                     about->samples, about->rate, about->channels, about->channels == 1 ? "" : "s",
                     about->format);
}

const WeftPacketType weft_audio_packet = {
    .name = "audio", .payload_size = sizeof(Audio), .release = release_audio, .describe = describe};

static WeftStatus find_format(WeftAudio *about, WeftError *err)
{
    WeftSuggestion suggestion = {.word = about->format ? about->format : ""};
    for (size_t i = 0; i < WEFT_COUNT(sample_formats); i++) {
        weft_suggestion_offer(&suggestion, sample_formats[i].name);
        if (strcmp(suggestion.word, sample_formats[i].name) != 0)
            continue;
        about->format = sample_formats[i].name;
        about->sample_bytes = sample_formats[i].bytes;
        about->plane_count = sample_formats[i].planar ? about->channels : 1;
        return WEFT_OK;
    }
    weft_fail_unknown(err, &suggestion, "WeftAudio.format: unknown sample format '%s'",
                      suggestion.word);
    return WEFT_INVALID;
}

/* Fills all but the storage and the list's entries. */
static WeftStatus start_audio(const WeftAudio *given, Audio *audio, WeftError *err)
{
    WeftAudio *about = &audio->about;
    WeftStatus status = weft_samples_desc_take(about, sizeof *about, given, "WeftAudio", err);
    if (status == WEFT_OK)
        status = find_format(about, err);
    if (status != WEFT_OK)
        return status;
    const int64_t bytes = (int64_t)about->samples * about->channels;
    if (about->rate < 1 || about->samples < 1 || about->channels < 1 ||
        about->channels > MOST_CHANNELS || bytes > INT32_MAX / (int64_t)about->sample_bytes) {
        weft_fail(err, WEFT_INVALID,
                  "WeftAudio has %" PRId32 " samples of %" PRId32 " channels at %" PRId32
                  " Hz; each must be above 0, with at most %d channels and 2 GiB",
                  about->samples, about->channels, about->rate, MOST_CHANNELS);
        return WEFT_INVALID;
    }
    about->plane_bytes = (size_t)(bytes / about->plane_count) * about->sample_bytes;
    const size_t name_size = about->layout ? strlen(about->layout) + 1 : 0;
    audio->planes = malloc((size_t)about->plane_count * sizeof *audio->planes + name_size);
    if (!audio->planes) {
        weft_fail_memory(err);
        return WEFT_NO_MEMORY;
    }
    if (about->layout)
        about->layout = memcpy(audio->planes + about->plane_count, about->layout, name_size);
    return WEFT_OK;
}

static WeftStatus finish_audio(WeftStatus status, Audio *audio, WeftPacket **out, WeftError *err)
{
    if (status != WEFT_OK) {
        release_audio(audio);
        return status;
    }
    audio->about.planes = audio->planes;
    const size_t bytes = audio->about.plane_bytes * (size_t)audio->about.plane_count;
    return weft_samples_packet(&weft_audio_packet, audio, bytes, out, err);
}

static WeftStatus allocate_planes(Audio *audio, WeftError *err)
{
    const size_t step = (audio->about.plane_bytes + PLANE_ALIGN - 1) / PLANE_ALIGN * PLANE_ALIGN;
    void *memory;
    audio->storage = weft_storage_allocate(step * (size_t)audio->about.plane_count, &memory);
    if (!audio->storage)
        return weft_fail_memory(err);
    for (int32_t i = 0; i < audio->about.plane_count; i++)
        audio->planes[i] = (char *)memory + step * (size_t)i;
    return WEFT_OK;
}

WeftStatus weft_packet_new_audio(WeftAudio *audio, WeftPacket **out, WeftError *err)
{
    *out = NULL;
    Audio made = {0};
    WeftStatus status = start_audio(audio, &made, err);
    if (status == WEFT_OK)
        status = allocate_planes(&made, err);
    status = finish_audio(status, &made, out, err);
    return status == WEFT_OK ? weft_packet_get_audio(*out, audio, err) : status;
}

static WeftStatus lend_planes(Audio *audio, WeftError *err)
{
    const WeftAudio *about = &audio->about;
    for (int32_t i = 0; i < about->plane_count; i++) {
        audio->planes[i] = about->planes ? about->planes[i] : NULL;
        if (!audio->planes[i] || (uintptr_t)audio->planes[i] % about->sample_bytes)
            return weft_fail(err, WEFT_INVALID,
                             "WeftAudio.planes[%" PRId32 "] is NULL, or not aligned for %s", i,
                             about->format);
    }
    return WEFT_OK;
}

WeftStatus weft_packet_wrap_audio(const WeftAudio *audio, WeftReleaseFn release, void *user,
                                  WeftPacket **out, WeftError *err)
{
    *out = NULL;
    Audio made = {.storage = weft_storage_borrow(release, user)};
    if (!made.storage)
        return weft_fail_memory(err);
    WeftStatus status = start_audio(audio, &made, err);
    if (status == WEFT_OK)
        status = lend_planes(&made, err);
    return finish_audio(status, &made, out, err);
}

WeftStatus weft_packet_get_audio(const WeftPacket *packet, WeftAudio *out, WeftError *err)
{
    if (!packet || packet->type != &weft_audio_packet)
        return weft_packet_expect(packet, &weft_audio_packet, err);
    const Audio *audio = packet->payload;
    return weft_samples_desc_give(out, &audio->about, sizeof audio->about, "WeftAudio", err);
}
