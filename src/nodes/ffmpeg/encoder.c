/* Opening a track's encoder, and what the nodes that drive encoders have in common. */
#include <stdio.h>
#include <string.h>

#include "nodes/ffmpeg/writing.h"

/* These write their time base into the bitstream as the frame rate, in a few bits, or steer their
 * bit rate by it. They get frame numbers, and their packets get the real times back. */
#define COUNTING_CODECS                                                                            \
    "mpeg1video,mpeg2video,mpeg4,msmpeg4v2,msmpeg4v3,wmv1,wmv2,h261,h263,h263p,flv1,rv10,rv20,"    \
    "mjpeg,amv,speedhq,snow,theora,dvvideo,dnxhd,dirac"

static AVRational rate_of(const WeftAvTrack *track)
{
    const WeftRational rate = track->frame_rate.num ? track->frame_rate : track->given.frame_rate;
    return rate.num ? weft_av_q(rate) : (AVRational){25, 1};
}

static AVRational time_base_of(const WeftAvTrack *track)
{
    if (track->asked_time_base.num)
        return weft_av_q(track->asked_time_base);
    if (track->frame_rate.num || track->output->info.constant_rate)
        return av_inv_q(rate_of(track));
    return weft_av_q(track->given.time_base);
}

static enum AVFieldOrder field_order_of(const WeftAvTrack *track, WeftFields fields)
{
    const bool separate = track->codec->id == AV_CODEC_ID_MJPEG; /* Not woven into one picture. */
    if (fields == WEFT_TOP_FIRST)
        return separate ? AV_FIELD_TT : AV_FIELD_TB;
    if (fields == WEFT_BOTTOM_FIRST)
        return separate ? AV_FIELD_BB : AV_FIELD_BT;
    return AV_FIELD_PROGRESSIVE;
}

static void set_up_video(WeftAvTrack *track, AVCodecContext *encoder)
{
    const AVFrame *shape = track->shape;
    const WeftAvLimits limits = weft_av_encoder_limits(track->codec);
    encoder->width = shape->width;
    encoder->height = shape->height;
    encoder->pix_fmt = shape->format;
    const enum AVPixelFormat jpeg = weft_av_pixels_jpeg(shape->format);
    if (shape->color_range == AVCOL_RANGE_JPEG && limits.pixels &&
        weft_av_pixels_listed(limits.pixels, jpeg) &&
        (track->codec->id == AV_CODEC_ID_MJPEG ||
         !weft_av_pixels_listed(limits.pixels, shape->format)))
        encoder->pix_fmt = jpeg;
    encoder->colorspace = shape->colorspace;
    encoder->color_trc = shape->color_trc;
    encoder->color_primaries = shape->color_primaries;
    encoder->color_range = shape->color_range;
    encoder->chroma_sample_location = shape->chroma_location;
    encoder->field_order = field_order_of(track, weft_av_frame_fields(shape));
    encoder->sample_aspect_ratio =
        track->aspect.num
            ? av_mul_q(weft_av_q(track->aspect), (AVRational){shape->height, shape->width})
            : shape->sample_aspect_ratio;

    AVRational rate = rate_of(track);
    track->counts_frames = weft_av_is_one_of(avcodec_get_name(track->codec->id), COUNTING_CODECS);
    if (limits.frame_rates)
        rate = limits.frame_rates[av_find_nearest_q_idx(rate, limits.frame_rates)];
    if (track->counts_frames)
        av_reduce(&rate.num, &rate.den, rate.num, rate.den, UINT16_MAX);
    encoder->framerate = rate;
    encoder->time_base = track->counts_frames ? av_inv_q(rate) : track->time_base;
}

static int set_up_audio(const WeftAvTrack *track, AVCodecContext *encoder)
{
    encoder->sample_fmt = track->shape->format;
    encoder->sample_rate = track->shape->sample_rate;
    encoder->time_base = track->time_base;
    return av_channel_layout_copy(&encoder->ch_layout, &track->shape->ch_layout);
}

static int set_up_subtitles(const WeftAvTrack *track, const AVCodecContext *decoder,
                            AVCodecContext *encoder)
{
    encoder->time_base = track->time_base;
    encoder->width = decoder->width;
    encoder->height = decoder->height;
    if (!decoder->subtitle_header)
        return 0;
    const size_t size = (size_t)decoder->subtitle_header_size;
    if (!(encoder->subtitle_header = av_mallocz(size + 1)))
        return AVERROR(ENOMEM);
    memcpy(encoder->subtitle_header, decoder->subtitle_header, size);
    encoder->subtitle_header_size = decoder->subtitle_header_size;
    return 0;
}

/* x265 writes to standard error by itself. The user's own parameters come later, and so win. */
static int quieten_x265(WeftAvTrack *track, AVDictionary **options)
{
    if (strcmp(track->codec->name, "libx265") != 0 || track->scope.av->desc.level >= WEFT_LOG_DEBUG)
        return 0;
    const AVDictionaryEntry *own = av_dict_get(track->options, "x265-params", NULL, 0);
    int code = av_dict_set(options, "x265-params", own ? "log-level=error:" : "log-level=error", 0);
    if (code >= 0 && own)
        code = av_dict_set(options, "x265-params", own->value, AV_DICT_APPEND);
    return code;
}

static WeftStatus apply_wishes(WeftAvTrack *track, AVCodecContext *encoder, WeftError *err)
{
    encoder->opaque = &track->scope;
    encoder->thread_count = (int)track->scope.av->desc.threads;
    encoder->codec_tag = track->tag;
    if (track->quality >= 0)
        encoder->global_quality = track->quality;

    AVDictionary *options = NULL;
    const WeftStatus status =
        av_dict_copy(&options, track->options, 0) < 0 || quieten_x265(track, &options) < 0
            ? weft_fail_memory(err)
            : weft_av_apply_options(&track->scope, encoder, options, err);
    av_dict_free(&options);
    /* Last, since -flags would overwrite them. */
    if (track->quality >= 0)
        encoder->flags |= AV_CODEC_FLAG_QSCALE;
    if (track->output->context->oformat->flags & AVFMT_GLOBALHEADER)
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    return status;
}

static WeftStatus fail_to_open(WeftAvTrack *track, int code, WeftError *err)
{
    const AVFrame *shape = track->shape;
    const char *name = track->codec->name;
    if (track->kind == WEFT_AV_SUBTITLE)
        return weft_av_fail(&track->scope, err, WEFT_INVALID, code, "cannot start %s", name);
    if (track->kind == WEFT_AV_AUDIO)
        return weft_av_fail(&track->scope, err, WEFT_INVALID, code,
                            "cannot start %s for %d channels of %s at %d Hz", name,
                            shape->ch_layout.nb_channels, av_get_sample_fmt_name(shape->format),
                            shape->sample_rate);

    const WeftStatus status =
        weft_av_fail(&track->scope, err, WEFT_INVALID, code, "cannot start %s for %dx%d %s", name,
                     shape->width, shape->height, av_get_pix_fmt_name(shape->format));
    int across = 0, down = 0;
    av_pix_fmt_get_chroma_sub_sample(shape->format, &across, &down);
    const int width = FFALIGN(shape->width, 1 << across),
              height = FFALIGN(shape->height, 1 << down);
    if (err && status == WEFT_INVALID && (width != shape->width || height != shape->height)) {
        const size_t length = strlen(err->message);
        snprintf(err->message + length, sizeof err->message - length,
                 "\nhint: end the filters with scale=%d:%d or pad=%d:%d", width, height, width,
                 height);
    }
    return status;
}

static int describe_stream(WeftAvTrack *track, const AVFrame *frame)
{
    AVStream *stream = track->stream;
    int code = weft_av_stream_take_encoder(stream, track->encoder);
    stream->time_base = track->time_base;
    if (track->kind == WEFT_AV_VIDEO) {
        stream->avg_frame_rate = rate_of(track);
        stream->sample_aspect_ratio = track->encoder->sample_aspect_ratio;
        if (code >= 0)
            code = weft_av_side_data_to_stream(frame, stream);
    }
    return code;
}

/* The format of `frame`, as near as the track takes it, with none of its data. */
static AVFrame *shape_for(const WeftAvTrack *track, const AVFrame *frame)
{
    AVFrame *shape = av_frame_alloc();
    if (!shape)
        return NULL;
    shape->format = frame->format;
    shape->width = frame->width;
    shape->height = frame->height;
    if (av_frame_copy_props(shape, frame) < 0 ||
        av_channel_layout_copy(&shape->ch_layout, &frame->ch_layout) < 0 ||
        weft_av_track_adapt(track, shape) < 0)
        av_frame_free(&shape);
    return shape;
}

static WeftStatus open_encoder(WeftAvTrack *track, const AVFrame *frame,
                               const AVCodecContext *decoder, WeftError *err)
{
    weft_av_enter(&track->scope);
    weft_av_encoder_close(track);
    av_frame_free(&track->shape);
    AVCodecContext *encoder = track->encoder = avcodec_alloc_context3(track->codec);
    if (!encoder || (frame && !(track->shape = shape_for(track, frame))))
        return weft_fail_memory(err);

    int code;
    if (!frame) {
        track->time_base = (AVRational){1, 1000};
        code = set_up_subtitles(track, decoder, encoder);
    } else if (track->kind == WEFT_AV_AUDIO) {
        track->time_base = (AVRational){1, track->shape->sample_rate};
        code = set_up_audio(track, encoder);
    } else {
        set_up_video(track, encoder);
        code = weft_av_encoder_give_side_data(encoder, frame);
    }
    const WeftStatus status = code < 0 ? weft_fail_memory(err) : apply_wishes(track, encoder, err);
    if (status != WEFT_OK)
        return status;
    if ((code = avcodec_open2(encoder, track->codec, NULL)) < 0)
        return fail_to_open(track, code, err);
    return describe_stream(track, frame) < 0 ? weft_fail_memory(err) : WEFT_OK;
}

WeftStatus weft_av_encoder_open(WeftAvTrack *track, const AVFrame *frame,
                                const AVCodecContext *decoder, WeftError *err)
{
    const WeftStatus status = open_encoder(track, frame, decoder, err);
    return status == WEFT_OK ? status : weft_fail_within(err, status, "%s", track->label);
}

WeftStatus weft_av_encoder_confirm(WeftAvTrack *track, const AVFrame *frame, WeftError *err)
{
    AVFrame *shape = shape_for(track, frame);
    if (!shape)
        return weft_fail_memory(err);
    WeftAvFormat had = {0}, has = {0};
    weft_av_video_read(track->shape, &had);
    weft_av_video_read(shape, &has);
    const bool same = weft_av_same_shape(shape, track->shape) &&
                      weft_video_format_equal(&had.video, &has.video) &&
                      !weft_av_encoder_wants_side_data(frame);
    av_frame_free(&shape);
    if (!same)
        return weft_av_encoder_open(track, frame, NULL, err);
    return weft_av_side_data_to_stream(frame, track->stream) < 0 ? weft_fail_memory(err) : WEFT_OK;
}

/* The encoder is opened now, so that it refuses before anything runs. It is kept if the first frame
 * turns out as promised. */
WeftStatus weft_av_track_set_format(WeftAvTrack *track, const WeftAvFormat *format, WeftError *err)
{
    if (!track->codec || track->kind > WEFT_AV_AUDIO)
        return WEFT_OK;
    if (format->kind != track->kind)
        return weft_fail(err, WEFT_INVALID, "%s: %s cannot encode this kind of stream",
                         track->label, track->codec->name);
    track->given = *format;
    if (track->kind == WEFT_AV_VIDEO)
        track->time_base = time_base_of(track);
    AVFrame *frame = weft_av_shape(format);
    const WeftStatus status =
        frame ? weft_av_encoder_open(track, frame, NULL, err) : weft_fail_memory(err);
    av_frame_free(&frame);
    return status;
}

WeftStatus weft_av_encoder_send(WeftNode *node, WeftAvTrack *track, const AVFrame *frame,
                                void (*mend)(void *user, AVPacket *packet), void *user,
                                WeftError *err)
{
    AVPacket *packet = av_packet_alloc();
    if (!packet)
        return weft_fail_memory(err);
    const bool wraps = track->codec->id == AV_CODEC_ID_WRAPPED_AVFRAME && frame;
    WeftStatus status = WEFT_OK;
    int code = avcodec_send_frame(track->encoder, frame);
    while (status == WEFT_OK && code >= 0 &&
           (code = avcodec_receive_packet(track->encoder, packet)) >= 0) {
        if (mend)
            mend(user, packet);
        status = weft_av_emit_coded(node, 0, packet, wraps ? weft_av_frame_bytes(frame) : 0, err);
        /* Draining a slow encoder's look-ahead can take many seconds. */
        if (status == WEFT_OK && weft_atomic_load(weft_node_cancel_flag(node)))
            status = weft_fail(err, WEFT_CANCELLED, "cancelled");
    }
    av_packet_free(&packet);
    if (status != WEFT_OK || code == AVERROR(EAGAIN) || code == AVERROR_EOF)
        return status;
    return weft_av_fail(&track->scope, err, WEFT_FAILED, code, "%s: %s failed", track->label,
                        track->codec->name);
}

void weft_av_encoder_close(WeftAvTrack *track)
{
    weft_av_enter(&track->scope);
    avcodec_free_context(&track->encoder);
}

WeftStatus weft_av_encoder_node_add(WeftNetwork *graph, WeftAvTrack *track,
                                    const WeftNodeClass *kind, void *self, WeftStream **stream,
                                    WeftError *err)
{
    const char *name = weft_arena_printf(&track->scope.av->arena, "encode %s", track->codec->name);
    if (!name)
        return weft_fail_memory(err);
    const WeftStreamDesc output = {.type = &weft_av_coded_packet,
                                   .time_base = weft_av_rational(track->time_base)};
    const WeftNodeDesc desc = {
        .kind = kind,
        .self = self,
        .name = name,
        .inputs = stream,
        .input_count = 1,
        .input_type = track->kind == WEFT_AV_SUBTITLE ? &weft_av_coded_packet : NULL,
        .outputs = &output,
        .output_count = 1,
    };
    WeftNode *node;
    const WeftStatus status = weft_network_add(graph, &desc, &node, err);
    if (status == WEFT_OK)
        *stream = weft_node_output(node, 0);
    return status;
}
