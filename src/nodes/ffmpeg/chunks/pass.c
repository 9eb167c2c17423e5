/* What the encoder's node does with each frame in a job of chunks. Whatever it is given is checked
 * against the manifest, so a fault anywhere before it cannot reach the output. */
#include <inttypes.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>

#include "nodes/core/flow.h"
#include "nodes/ffmpeg/chunks/file.h"

/* A key frame of these owes nothing to what came before it. */
#define JOINED_CODECS                                                                              \
    "av1,ffv1,flv1,h263,h263p,h264,hevc,mpeg1video,mpeg2video,mpeg4,msmpeg4v2,msmpeg4v3,qtrle,"    \
    "vp8,vp9,wmv1,wmv2,wrapped_avframe"

struct WeftAvDuty {
    WeftAvTrack *track;
    WeftAvPass *pass;
    WeftAvReplay *replay;
    int64_t frame_count;
    size_t index; /* Of the chunk that the next frame is in, or comes before. */
    WeftHash times;
    bool has_encoded;
};

/* An option of the encoder's that counts frames or reads a file of them, or NULL. */
static const char *whole_video_option(const WeftAvTrack *track)
{
    static const char *const names[] = {"pass",          "pass1",         "pass2",
                                        "qpfile",        "zones",         "rc_override",
                                        "analysis-load", "analysis-save", "zonefile",
                                        "gop_timecode",  "dhdr10-info",   "dolby-vision-rpu"};
    for (size_t i = 0; i < WEFT_COUNT(names); i++) {
        const size_t length = strlen(names[i]);
        const AVDictionaryEntry *option = NULL;
        while ((option = av_dict_get(track->options, "", option, AV_DICT_IGNORE_SUFFIX))) {
            if (strcmp(option->key, names[i]) == 0)
                return names[i];
            for (const char *at = option->value; (at = strstr(at, names[i])); at += length)
                if ((at == option->value || strchr(":+", at[-1])) && strchr("=+-", at[length]))
                    return names[i];
        }
    }
    return NULL;
}

WeftStatus weft_av_track_set_pass(WeftAvTrack *track, WeftAvPass *pass, WeftError *err)
{
    const AVCodecDescriptor *codec = avcodec_descriptor_get(track->codec->id);
    const char *option = whole_video_option(track);
    if (!codec || !((codec->props & AV_CODEC_PROP_INTRA_ONLY) ||
                    weft_av_is_one_of(codec->name, JOINED_CODECS)))
        return weft_fail(err, WEFT_INVALID, "pieces of %s video cannot be joined",
                         track->codec->name);
    /* Its one packet is a whole file, though its codec's frames stand alone. */
    if (strcmp(track->codec->name, "libwebp_anim") == 0)
        return weft_fail(err, WEFT_INVALID,
                         "pieces of libwebp_anim video cannot be joined; those of libwebp can");
    if (option)
        return weft_fail(err, WEFT_INVALID, "%s's option '%s' needs the whole video in one encoder",
                         track->codec->name, option);
    WeftAvDuty *duty = track->duty = WEFT_NEW(&track->scope.av->arena, WeftAvDuty, 1);
    if (!duty)
        return weft_fail_memory(err);
    *duty = (WeftAvDuty){.track = track, .pass = pass, .index = pass->index};
    if (pass->kind == WEFT_AV_JOIN && !(duty->replay = weft_av_replay_create(track, pass)))
        return weft_fail_memory(err);
    return WEFT_OK;
}

const char *weft_av_track_library(const WeftAvTrack *track)
{
    const AVCodecDescriptor *codec = avcodec_descriptor_get(track->codec->id);
    if (codec && (codec->props & AV_CODEC_PROP_LOSSLESS) && !(codec->props & AV_CODEC_PROP_LOSSY))
        return "";
    const unsigned version = avcodec_version();
    return weft_arena_printf(&track->scope.av->arena, "libavcodec %u.%u.%u",
                             AV_VERSION_MAJOR(version), AV_VERSION_MINOR(version),
                             AV_VERSION_MICRO(version));
}

const char *weft_av_output_working_path(const WeftAvOutput *output)
{
    const WeftOutput *file = weft_av_files_at(output, 0);
    return file ? weft_output_working_path(file) : NULL;
}

/* x265 also puts its options among the parameter sets, and those tell its machine's cores. */
static void hash_parameter_sets(WeftHash *hash, const AVCodecContext *encoder)
{
    enum { FIRST_SEI = 39 };
    const uint8_t *data = encoder->extradata;
    const int size = encoder->extradata_size;
    const bool has_units = encoder->codec_id == AV_CODEC_ID_HEVC && size > 4 && AV_RB24(data) <= 1;
    bool counts = true;
    for (int at = 0; at < size; at++) {
        if (has_units && at + 3 < size && AV_RB24(data + at) == 1)
            counts = (data[at + 3] >> 1 & 63) < FIRST_SEI;
        if (counts)
            weft_hash_add(hash, data + at, 1);
    }
}

static WeftStatus meet_header(const WeftAvDuty *duty, WeftError *err)
{
    const AVCodecContext *encoder = duty->track->encoder;
    WeftAvEncoding *encoding = &duty->pass->chunks->encoding;
    const WeftRational base = weft_av_rational(duty->track->time_base);
    char shape[128] = "";
    av_strlcatf(shape, sizeof shape, "%s %dx%d %s %d/%d", avcodec_get_name(encoder->codec_id),
                encoder->width, encoder->height, av_get_pix_fmt_name(encoder->pix_fmt),
                (int)base.num, (int)base.den);
    WeftHash hash;
    weft_hash_begin(&hash);
    weft_hash_add_string(&hash, shape);
    hash_parameter_sets(&hash, encoder);
    const WeftDigest header = weft_hash_end(&hash);
    if (duty->pass->kind == WEFT_AV_SURVEY)
        *encoding = (WeftAvEncoding){.time_base = base, .header = header};
    if (memcmp(&header, &encoding->header, sizeof header) == 0)
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID,
                     "the encoder has changed: %s now writes another header for %s, so its chunks "
                     "could not be joined to the others",
                     duty->track->codec->name, shape);
}

static WeftStatus fail_unlike(const WeftAvDuty *duty, const char *how, WeftError *err)
{
    return weft_fail(err, WEFT_FAILED,
                     "%s: at frame %" PRId64 " %s; the job has to run without --resume",
                     duty->track->label, duty->frame_count, how);
}

static WeftStatus survey(WeftAvDuty *duty, const AVFrame *frame, WeftTiming timing,
                         bool is_forced_key, bool *encodes, WeftError *err)
{
    const WeftStandIn *stand_in = weft_av_stand_in_of(frame);
    if (!stand_in || stand_in->need_count != duty->pass->cue_count)
        return fail_unlike(duty, "a filter hides which frames it needs", err);
    *encodes = duty->frame_count == 0 &&
               weft_av_is_one_of(duty->track->codec->name, WEFT_AV_SIGNING_ENCODERS);
    return duty->pass->note(duty->pass->user, timing, is_forced_key, stand_in->needs, err);
}

/* For a frame of the chunk that is current. */
static WeftStatus check_timing(WeftAvDuty *duty, WeftTiming timing, WeftError *err)
{
    const WeftAvChunk *chunk = &duty->pass->chunks->items[duty->index];
    if (duty->frame_count == chunk->first)
        weft_hash_begin(&duty->times);
    weft_av_hash_timing(&duty->times, timing);
    if (duty->frame_count + 1 < chunk->first + chunk->count)
        return WEFT_OK;
    duty->index++;
    const WeftDigest times = weft_hash_end(&duty->times);
    return memcmp(&times, &chunk->times, sizeof times) == 0
               ? WEFT_OK
               : fail_unlike(duty, "a chunk ends whose times are not those in the manifest", err);
}

static WeftStatus meet_in_chunk(WeftAvDuty *duty, WeftNode *node, const AVFrame *frame,
                                WeftTiming timing, bool *encodes, WeftError *err)
{
    *encodes = duty->frame_count >= duty->pass->chunks->items[duty->index].first;
    if (!*encodes)
        return WEFT_OK;
    duty->pass->lacked_frames = weft_av_stand_in_of(frame) != NULL;
    if (duty->pass->lacked_frames)
        return fail_unlike(duty, "the filters look further back than was planned", err);
    const WeftStatus status = check_timing(duty, timing, err);
    if (duty->index > duty->pass->index)
        weft_node_finish(node);
    return status;
}

static WeftStatus meet_in_join(WeftAvDuty *duty, WeftNode *node, WeftTiming timing, WeftError *err)
{
    if (duty->index == duty->pass->chunks->count)
        return fail_unlike(duty, "the video goes on past the manifest's last chunk", err);
    const WeftStatus status = check_timing(duty, timing, err);
    return status == WEFT_OK ? weft_av_replay_step(duty->replay, node, timing, err) : status;
}

WeftStatus weft_av_duty_meet(WeftAvDuty *duty, WeftNode *node, const AVFrame *frame,
                             bool is_forced_key, bool *encodes, WeftError *err)
{
    *encodes = false;
    const WeftTiming timing = {frame->pts, weft_av_frame_duration(frame)};
    WeftStatus status = duty->frame_count == 0 ? meet_header(duty, err) : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    if (duty->pass->kind == WEFT_AV_SURVEY)
        status = survey(duty, frame, timing, is_forced_key, encodes, err);
    else if (duty->pass->kind == WEFT_AV_CHUNK)
        status = meet_in_chunk(duty, node, frame, timing, encodes, err);
    else
        status = meet_in_join(duty, node, timing, err);
    duty->frame_count++;
    duty->has_encoded |= *encodes;
    return status;
}

WeftStatus weft_av_duty_end(WeftAvDuty *duty, bool *drains, WeftError *err)
{
    const WeftAvPass *pass = duty->pass;
    *drains = duty->has_encoded;
    const size_t last = pass->kind == WEFT_AV_CHUNK ? pass->index + 1 : pass->chunks->count;
    return pass->kind == WEFT_AV_SURVEY || duty->index == last
               ? WEFT_OK
               : fail_unlike(duty, "the video ends sooner than the manifest says", err);
}

static WeftAvTrack *chunked_track(const WeftAvOutput *output)
{
    for (size_t i = 0; i < output->track_count; i++)
        if (output->tracks[i]->duty)
            return output->tracks[i];
    return NULL;
}

bool weft_av_output_is_set_aside(const WeftAvOutput *output)
{
    const WeftAvTrack *track = chunked_track(output);
    return track && track->duty->pass->kind != WEFT_AV_JOIN;
}

WeftStatus weft_av_set_aside_add(WeftNetwork *graph, WeftAvOutput *output, WeftStream **streams,
                                 WeftNode **out, WeftError *err)
{
    WeftAvTrack *track = chunked_track(output);
    const WeftAvPass *pass = track->duty->pass;
    /* With -shortest, the sound may be what ends the video. */
    WeftStatus status =
        pass->kind == WEFT_AV_SURVEY ? weft_av_shortest_add(graph, output, streams, err) : WEFT_OK;
    WeftStream **stream = &streams[track->stream->index];
    if (status == WEFT_OK)
        status = weft_av_encode_video_add(graph, track, stream, err);
    return status == WEFT_OK ? weft_av_chunk_writer_add(graph, track, pass, *stream, out, err)
                             : status;
}
