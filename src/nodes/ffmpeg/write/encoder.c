/* Opening a track's encoder, and what the nodes that drive encoders have in common. */
#include <math.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/mastering_display_metadata.h>

#include "nodes/ffmpeg/write/writing.h"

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
    if (!decoder)
        return 0;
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

enum { PARAMETERS_SIZE = 256 };

static long units(AVRational value, int per_one)
{
    return value.den ? lrint(av_q2d(value) * per_one) : 0;
}

/* In the syntax that x264 and x265 share. */
static void print_hdr_data(const AVFrame *frame, bool is_x265, char text[PARAMETERS_SIZE])
{
    const AVFrameSideData *side =
        av_frame_get_side_data(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
    const AVMasteringDisplayMetadata *display = side ? (const void *)side->data : NULL;
    if (display && side->size >= sizeof *display && display->has_primaries &&
        display->has_luminance) {
        av_strlcat(text, is_x265 ? "master-display=" : "mastering-display=", PARAMETERS_SIZE);
        for (int i = 1; i <= 3; i++)
            av_strlcatf(text, PARAMETERS_SIZE, "%c(%ld,%ld)", "RGB"[i % 3],
                        units(display->display_primaries[i % 3][0], 50000),
                        units(display->display_primaries[i % 3][1], 50000));
        av_strlcatf(text, PARAMETERS_SIZE,
                    "WP(%ld,%ld)L(%ld,%ld):", units(display->white_point[0], 50000),
                    units(display->white_point[1], 50000), units(display->max_luminance, 10000),
                    units(display->min_luminance, 10000));
    }
    side = av_frame_get_side_data(frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
    const AVContentLightMetadata *light = side ? (const void *)side->data : NULL;
    if (light && side->size >= sizeof *light)
        av_strlcatf(text, PARAMETERS_SIZE, "%s=%u,%u:", is_x265 ? "max-cll" : "cll", light->MaxCLL,
                    light->MaxFALL);
}

/* Options that the user should not have to give. The user's own come later, and so win. */
static int add_defaults(const WeftAvTrack *track, AVDictionary **options)
{
    const char *name = track->codec->name;
    if (strcmp(name, "libvpx") == 0 && track->shape->format == AV_PIX_FMT_YUVA420P)
        return av_dict_set(options, "auto-alt-ref", "0", AV_DICT_DONT_OVERWRITE);
    const bool is_x265 = strcmp(name, "libx265") == 0;
    if (!is_x265 && strcmp(name, "libx264") != 0)
        return 0;

    char ours[PARAMETERS_SIZE] = "";
    if (is_x265 && track->scope.av->desc.level < WEFT_LOG_DEBUG) /* It writes to standard error. */
        av_strlcat(ours, "log-level=error:", sizeof ours);
    if (!weft_av_encoders_take_side_data())
        print_hdr_data(track->shape, is_x265, ours);
    if (!ours[0])
        return 0;
    const char *key = is_x265 ? "x265-params" : "x264-params";
    const AVDictionaryEntry *own = av_dict_get(track->options, key, NULL, 0);
    if (!own)
        ours[strlen(ours) - 1] = '\0';
    const int code = av_dict_set(options, key, ours, 0);
    return code < 0 || !own ? code : av_dict_set(options, key, own->value, AV_DICT_APPEND);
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
        av_dict_copy(&options, track->options, 0) < 0 || add_defaults(track, &options) < 0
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
    if (err && status == WEFT_INVALID)
        weft_av_hint_size(track, err);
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

/* Makes the encoder for the track's shape. Whether it then opens is left in `*code`. */
static WeftStatus start_encoder(WeftAvTrack *track, const AVCodecContext *decoder, int flags,
                                int *code, WeftError *err)
{
    weft_av_encoder_close(track);
    AVCodecContext *encoder = track->encoder = avcodec_alloc_context3(track->codec);
    if (!encoder)
        return weft_fail_memory(err);
    encoder->flags |= flags;
    if (track->kind == WEFT_AV_SUBTITLE) {
        track->time_base = (AVRational){1, 1000};
        *code = set_up_subtitles(track, decoder, encoder);
    } else if (track->kind == WEFT_AV_AUDIO) {
        track->time_base = (AVRational){1, track->shape->sample_rate};
        *code = set_up_audio(track, encoder);
    } else {
        set_up_video(track, encoder);
        *code = weft_av_encoder_give_side_data(encoder, track->shape);
    }
    const WeftStatus status = *code < 0 ? weft_fail_memory(err) : apply_wishes(track, encoder, err);
    if (status == WEFT_OK)
        *code = avcodec_open2(encoder, track->codec, NULL);
    return status;
}

bool weft_av_encoder_takes_size(WeftAvTrack *track, int width, int height)
{
    int code = -1;
    track->shape->width = width;
    track->shape->height = height;
    return start_encoder(track, NULL, 0, &code, NULL) == WEFT_OK && code >= 0;
}

/* Without these, such encoders call every frame progressive, and blend its fields' colours. */
static int flags_for_fields(const WeftAvTrack *track)
{
    if (track->kind != WEFT_AV_VIDEO || weft_av_frame_fields(track->shape) == WEFT_PROGRESSIVE)
        return 0;
    if (weft_av_is_one_of(track->codec->name, "mpeg2video,mpeg4"))
        return AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    return weft_av_is_one_of(track->codec->name, "libx264,prores,prores_aw,prores_ks")
               ? AV_CODEC_FLAG_INTERLACED_DCT
               : 0;
}

static WeftStatus open_encoder(WeftAvTrack *track, const AVFrame *frame,
                               const AVCodecContext *decoder, WeftError *err)
{
    weft_av_enter(&track->scope);
    av_frame_free(&track->shape);
    if (frame && !(track->shape = shape_for(track, frame)))
        return weft_fail_memory(err);

    int code = 0;
    const int flags = flags_for_fields(track);
    WeftStatus status = start_encoder(track, decoder, flags, &code, err);
    if (status == WEFT_OK && code < 0 && flags) { /* Some profiles and sizes rule fields out. */
        char cause[WEFT_AV_CAUSE_SIZE];
        weft_av_take_cause(&track->scope, cause);
        status = start_encoder(track, decoder, 0, &code, err);
    }
    if (status != WEFT_OK)
        return status;
    if (code < 0)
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
                      !av_frame_get_side_data(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA) &&
                      !av_frame_get_side_data(frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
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
    return status == WEFT_OK && track->kind == WEFT_AV_AUDIO ? weft_av_watch_sound(track, err)
                                                             : status;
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
    track->has_sent |= frame != NULL;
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

/* As it closes, SVT-AV1 1.4 waits for its last packet, and for ever if it has had no frame. */
static void send_blank_frame(AVCodecContext *encoder)
{
    AVFrame *frame = av_frame_alloc();
    if (!frame)
        return;
    frame->format = encoder->pix_fmt;
    frame->width = encoder->width;
    frame->height = encoder->height;
    frame->pts = 0;
    if (av_frame_get_buffer(frame, 0) >= 0) {
        memset(frame->buf[0]->data, 0, frame->buf[0]->size);
        avcodec_send_frame(encoder, frame);
    }
    av_frame_free(&frame);
}

void weft_av_encoder_close(WeftAvTrack *track)
{
    weft_av_enter(&track->scope);
    if (track->encoder && avcodec_is_open(track->encoder) && !track->has_sent &&
        strcmp(track->codec->name, "libsvtav1") == 0)
        send_blank_frame(track->encoder);
    track->has_sent = false;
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
