/* The node that encodes video, keeping each frame's own time and duration. */
#include <string.h>

#include "nodes/ffmpeg/chunks/file.h"

enum { REMEMBERED = 1024 }; /* More frames than any encoder holds. */

typedef struct VideoEncoder {
    WeftAvScope scope;
    WeftAvTrack *track;
    AVRational base; /* The input's. */
    WeftAvCut cut;
    int64_t origin;
    AVFrame *frame;
    AVFrame *first; /* Without its pixels. */
    WeftAvScaler scaler;
    bool settled; /* The muxer may have seen the stream, so the encoder must stay as it is. */

    /* Encoders lose durations, and some are not even told the times. */
    int64_t count;
    int64_t encoded; /* Of those. A chunk encodes only its own. */
    WeftTiming sent[REMEMBERED];
} VideoEncoder;

static void destroy_video_encoder(void *object)
{
    VideoEncoder *video = object;
    av_frame_free(&video->frame);
    av_frame_free(&video->first);
    weft_av_scaler_release(&video->scaler);
}

static int64_t usual_duration(const VideoEncoder *video)
{
    const WeftAvTrack *track = video->track;
    return WEFT_MAX(av_rescale_q(1, av_inv_q(track->encoder->framerate), track->time_base), 1);
}

/* Reordering puts the first decode times before the first frame. */
static int64_t time_of_number(const VideoEncoder *video, int64_t number)
{
    if (number < 0)
        return video->sent[0].time + number * usual_duration(video);
    return video->sent[WEFT_MIN(number, video->count - 1) % REMEMBERED].time;
}

static void mend_packet(void *user, AVPacket *packet)
{
    const VideoEncoder *video = user;
    /* x265 learns its delay from the third frame. With fewer, it subtracts uninitialised memory. */
    const bool lacks_delay =
        video->encoded < 3 && strcmp(video->track->codec->name, "libx265") == 0;
    if (lacks_delay || packet->dts == AV_NOPTS_VALUE)
        packet->dts = packet->pts;
    if (video->track->counts_frames && packet->pts != AV_NOPTS_VALUE) {
        packet->pts = time_of_number(video, packet->pts);
        packet->dts = time_of_number(video, packet->dts);
    }
    for (int64_t i = video->count - 1; i >= WEFT_MAX(video->count - REMEMBERED, 0); i--)
        if (video->sent[i % REMEMBERED].time == packet->pts) {
            packet->duration = video->sent[i % REMEMBERED].duration;
            break;
        }
}

static void time_frame(VideoEncoder *video, AVFrame *frame)
{
    const AVRational base = video->track->time_base;
    WeftTiming timing = {av_rescale_q(av_sat_sub64(frame->pts, video->origin), video->base, base),
                         av_rescale_q(weft_av_frame_duration(frame), video->base, base)};
    if (video->count > 0)
        timing.time =
            WEFT_MAX(timing.time, av_sat_add64(time_of_number(video, video->count - 1), 1));
    if (timing.duration <= 0)
        timing.duration = usual_duration(video);
    video->sent[video->count++ % REMEMBERED] = timing;
    frame->pts = timing.time;
    weft_av_frame_set_duration(frame, timing.duration);
}

static int watch(VideoEncoder *video, const AVFrame *frame)
{
    AVFrame *first = video->first;
    if (video->count == 0) {
        video->track->fidelity->frame_extras = weft_av_frame_extras(frame);
        first->format = frame->format;
        first->width = frame->width;
        first->height = frame->height;
        if (av_frame_copy_props(first, frame) < 0)
            return AVERROR(ENOMEM);
    }
    weft_av_watch_frame(video->track, first, frame,
                        (double)av_sat_sub64(frame->pts, video->origin) * av_q2d(video->base));
    return 0;
}

static WeftStatus convert(VideoEncoder *video, AVFrame *frame, WeftError *err)
{
    WeftAvTrack *track = video->track;
    const WeftAvPalette before = video->scaler.palette, *after = &video->scaler.palette;
    const int code = weft_av_scale(&video->scaler, frame, track->shape);
    if (code < 0)
        return weft_av_fail(&track->scope, err, WEFT_FAILED, code, "%s: cannot convert %s to %s",
                            track->label, av_get_pix_fmt_name(frame->format),
                            av_get_pix_fmt_name(track->shape->format));
    if (track->pixels == AV_PIX_FMT_NONE && after->lost_colours && !before.lost_colours)
        weft_av_warn_lost(track, "more than 256 colours in a frame, so each gets its own palette");
    if (after->lost_alpha && !before.lost_alpha)
        weft_av_warn_lost(track, "all of the alpha, so each pixel becomes clear or opaque");
    return WEFT_OK;
}

static WeftStatus encode_frame(WeftNode *node, VideoEncoder *video, AVFrame *frame, WeftError *err)
{
    WeftAvTrack *track = video->track;
    WeftStatus status = video->settled ? WEFT_OK : weft_av_encoder_confirm(track, frame, err);
    if (status != WEFT_OK)
        return status;
    video->settled = true;
    if (watch(video, frame) < 0)
        return weft_fail_memory(err);

    time_frame(video, frame);
    const bool forced =
        track->key_frames && weft_av_key_frames_due(track->key_frames, frame, track->time_base);
    bool encodes = true;
    if (track->duty)
        status = weft_av_duty_meet(track->duty, node, frame, forced, &encodes, err);
    if (status != WEFT_OK || !encodes || (status = convert(video, frame, err)) != WEFT_OK)
        return status;

    /* Some encoders read these from each frame, and would miss what the options changed. */
    const AVCodecContext *encoder = track->encoder;
    frame->format = encoder->pix_fmt;
    frame->colorspace = encoder->colorspace;
    frame->color_trc = encoder->color_trc;
    frame->color_primaries = encoder->color_primaries;
    frame->color_range = encoder->color_range;
    frame->sample_aspect_ratio = encoder->sample_aspect_ratio;
    frame->quality = encoder->global_quality;
    frame->pict_type = forced ? AV_PICTURE_TYPE_I : AV_PICTURE_TYPE_NONE;
    if (track->counts_frames) {
        frame->pts = video->count - 1;
        weft_av_frame_set_duration(frame, 1);
    }
    video->encoded++;
    return weft_av_encoder_send(node, track, frame, mend_packet, video, err);
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    VideoEncoder *video = self;
    WeftAvTrack *track = video->track;
    weft_av_enter(&track->scope);
    const int64_t time = weft_packet_timing(step->packet).time;
    if (time >= video->cut.end || video->count >= track->frame_limit) {
        weft_node_finish(node);
        return WEFT_OK;
    }
    if (time < video->cut.start)
        return WEFT_OK;

    const int code = weft_av_frame_from(step->packet, video->frame);
    if (code < 0)
        return weft_av_fail(&track->scope, err, WEFT_FAILED, code, "%s: cannot take a frame",
                            track->label);
    if (video->frame->pts == AV_NOPTS_VALUE)
        video->frame->pts = step->packet->key;
    const WeftStatus status = encode_frame(node, video, video->frame, err);
    av_frame_unref(video->frame);
    if (video->count >= track->frame_limit)
        weft_node_finish(node);
    return status;
}

/* The video starts late or has a gap. The muxer cannot wait for it without holding all the audio.
 */
static WeftStatus advance(WeftNode *node, void *self, int64_t bound, WeftError *err)
{
    (void)err;
    VideoEncoder *video = self;
    if (bound >= video->cut.end) {
        weft_node_finish(node);
    } else if (bound > av_sat_add64(video->origin, weft_av_from_us(AV_TIME_BASE, video->base)) &&
               video->count == 0 && !video->track->duty) {
        video->settled = true;
        /* Less a second, for the decode times that reordering will put before the first frame. */
        const AVRational base = video->track->time_base;
        weft_node_advance(node, 0,
                          av_rescale_q(bound - video->origin, video->base, base) -
                              weft_av_from_us(AV_TIME_BASE, base));
    }
    return WEFT_OK;
}

static WeftStatus flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    VideoEncoder *video = self;
    weft_av_enter(&video->track->scope);
    bool drains = video->count > 0;
    const WeftStatus status =
        video->track->duty ? weft_av_duty_end(video->track->duty, &drains, err) : WEFT_OK;
    return status == WEFT_OK && drains
               ? weft_av_encoder_send(node, video->track, NULL, mend_packet, video, err)
               : status;
}

static void close_node(WeftNode *node, void *self)
{
    (void)node;
    weft_av_encoder_close(((VideoEncoder *)self)->track);
}

static const WeftNodeClass encode_class = {
    .name = "encode", .process = process, .advance = advance, .flush = flush, .close = close_node};

WeftStatus weft_av_encode_video_add(WeftNetwork *graph, WeftAvTrack *track, WeftStream **stream,
                                    WeftError *err)
{
    VideoEncoder *video = weft_av_object(track->scope.av, sizeof *video, destroy_video_encoder);
    if (!video || !(video->frame = av_frame_alloc()) || !(video->first = av_frame_alloc()))
        return weft_fail_memory(err);
    video->track = track;
    video->scaler.palette.is_for_gif = track->codec->id == AV_CODEC_ID_GIF;
    video->base = weft_av_q(weft_stream_time_base(*stream));
    video->cut = weft_av_cut(&track->output->span, video->base);
    video->origin = weft_av_from_us(track->output->span.start_us, video->base);
    return weft_av_encoder_node_add(graph, track, &encode_class, video, stream, err);
}
