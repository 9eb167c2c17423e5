/* Describing the streams of an open input. */
#include <math.h>
#include <string.h>

#include "nodes/ffmpeg/read/reading.h"

enum { MATRIX_BYTES = 9 * sizeof(int32_t) };

void weft_av_drop_peeked(WeftAvInput *input)
{
    while (input->peeked_count)
        av_packet_free(&input->peeked[--input->peeked_count]);
}

static const char *tag_of(const AVStream *stream, const char *key)
{
    const AVDictionaryEntry *entry = av_dict_get(stream->metadata, key, NULL, 0);
    return entry ? entry->value : NULL;
}

/* WebM keeps alpha beside the picture, where only libvpx looks for it. */
static const AVCodec *alpha_decoder(const AVStream *stream)
{
    const enum AVCodecID id = stream->codecpar->codec_id;
    const char *mode = tag_of(stream, "alpha_mode");
    if (!mode || strcmp(mode, "1") != 0 || (id != AV_CODEC_ID_VP8 && id != AV_CODEC_ID_VP9))
        return NULL;
    return avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
}

const AVCodec *weft_av_usual_decoder(const AVStream *stream)
{
    const AVCodec *codec = alpha_decoder(stream);
    return codec ? codec : avcodec_find_decoder(stream->codecpar->codec_id);
}

AVCodecContext *weft_av_decoder_context(WeftAvScope *scope, const AVCodec *codec,
                                        const AVStream *stream)
{
    AVCodecContext *context = avcodec_alloc_context3(codec);
    if (!context || avcodec_parameters_to_context(context, stream->codecpar) < 0) {
        avcodec_free_context(&context);
        return NULL;
    }
    context->codec_id = codec->id;
    context->pkt_timebase = stream->time_base;
    context->opaque = scope;
    return context;
}

/* The stream's first packet, or NULL if it is not among the first few. */
static const AVPacket *peek(WeftAvInput *input, int stream)
{
    for (size_t i = 0; i < WEFT_AV_MOST_PEEKED; i++) {
        if (i == input->peeked_count) {
            AVPacket *packet = input->peek_error ? NULL : av_packet_alloc();
            if (!packet)
                return NULL;
            const int code = av_read_frame(input->context, packet);
            if (code < 0) {
                input->peek_error = code == AVERROR(EAGAIN) ? 0 : code;
                av_packet_free(&packet);
                return NULL;
            }
            input->peeked[input->peeked_count++] = packet;
        }
        if (input->peeked[i]->stream_index == stream)
            return input->peeked[i];
    }
    return NULL;
}

/* Whether the bytes of a display-orientation SEI message (type 47, 2 or 3 bytes, not cancelled)
 * come early in the packet. A false alarm costs only the decoding of one frame. */
static bool may_hold_orientation(const AVPacket *packet)
{
    for (int i = 0; i + 2 < WEFT_MIN(packet->size, 2048); i++)
        if (packet->data[i] == 47 && (packet->data[i + 1] | 1) == 3 && packet->data[i + 2] < 0x80)
            return true;
    return false;
}

/* EXIF and SEI state the orientation inside the picture, so it shows only on a decoded frame. */
static bool first_frame_matrix(WeftAvInput *input, const AVStream *stream, int32_t *matrix)
{
    const char *name = avcodec_get_name(stream->codecpar->codec_id);
    const bool has_exif =
        weft_av_is_one_of(name, "mjpeg,tiff,webp,jpegxl") &&
        (strstr(input->info.format, "image2") || strstr(input->info.format, "_pipe"));
    if (!has_exif && !weft_av_is_one_of(name, "h264,hevc"))
        return false;
    const AVCodec *codec = weft_av_usual_decoder(stream);
    const AVPacket *packet = codec ? peek(input, stream->index) : NULL;
    if (!packet || (!has_exif && !may_hold_orientation(packet)))
        return false;

    AVCodecContext *decoder = weft_av_decoder_context(&input->scope, codec, stream);
    AVFrame *frame = av_frame_alloc();
    const AVFrameSideData *found = NULL;
    if (decoder && frame && avcodec_open2(decoder, codec, NULL) >= 0 &&
        avcodec_send_packet(decoder, packet) >= 0 && avcodec_send_packet(decoder, NULL) >= 0 &&
        avcodec_receive_frame(decoder, frame) >= 0)
        found = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    const bool has_matrix = found && found->size >= MATRIX_BYTES;
    if (has_matrix)
        memcpy(matrix, found->data, MATRIX_BYTES);
    av_frame_free(&frame);
    avcodec_free_context(&decoder);
    return has_matrix;
}

/* The matrix takes (x, y) to (a x + c y, b x + d y). */
static void read_orientation(const int32_t *matrix, WeftAvStreamInfo *info)
{
    const double a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
    const double degrees = atan2(b, a) * 180 / M_PI;
    if (fabs(degrees - 90 * round(degrees / 90)) > 1) {
        info->vflip = a * d - b * c < 0;
        info->other_degrees = degrees;
    } else if (fabs(b) > fabs(a)) {
        info->transpose = true;
        info->hflip = c < 0;
        info->vflip = b < 0;
    } else {
        info->hflip = a < 0;
        info->vflip = d < 0;
    }
}

/* A broadcast may change its size at any key frame, and probing reports the last that it met. */
static void correct_to_first_size(WeftAvInput *input, const AVStream *stream, AVFrame *shape)
{
    if (!(input->context->iformat->flags & (AVFMT_TS_DISCONT | AVFMT_NOTIMESTAMPS)))
        return;
    const AVCodec *codec = weft_av_usual_decoder(stream);
    AVCodecParserContext *parser = codec ? av_parser_init(codec->id) : NULL;
    const AVPacket *packet = parser ? peek(input, stream->index) : NULL;
    AVCodecContext *context = packet ? weft_av_decoder_context(&input->scope, codec, stream) : NULL;
    if (context) {
        uint8_t *data;
        int size;
        parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
        av_parser_parse2(parser, context, &data, &size, packet->data, packet->size, 0, 0, 0);
        if (parser->width > 0 && parser->height > 0) {
            shape->width = parser->width;
            shape->height = parser->height;
        }
    }
    avcodec_free_context(&context);
    av_parser_close(parser);
}

static void describe_video(WeftAvInput *input, AVStream *stream, AVFrame *shape,
                           WeftAvStreamInfo *info)
{
    const AVCodecParameters *parameters = stream->codecpar;
    if (parameters->width <= 0 || parameters->height <= 0)
        shape->format = AV_PIX_FMT_NONE;
    else if (shape->format == AV_PIX_FMT_YUV420P && alpha_decoder(stream))
        shape->format = AV_PIX_FMT_YUVA420P;
    shape->width = parameters->width;
    shape->height = parameters->height;
    correct_to_first_size(input, stream, shape);
    shape->colorspace = parameters->color_space;
    shape->color_trc = parameters->color_trc;
    shape->color_primaries = parameters->color_primaries;
    shape->color_range = parameters->color_range;
    shape->chroma_location = parameters->chroma_location;
    shape->sample_aspect_ratio = av_guess_sample_aspect_ratio(input->context, stream, NULL);
    weft_av_frame_set_fields(shape, weft_av_fields_of(parameters->field_order));
    weft_av_video_read(shape, &info->format);
    if (!info->is_cover)
        info->format.frame_rate =
            weft_av_rational(av_guess_frame_rate(input->context, stream, NULL));

    size_t size;
    int32_t matrix[9];
    const uint8_t *stated = weft_av_stream_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
    if (stated && size >= MATRIX_BYTES)
        memcpy(matrix, stated, MATRIX_BYTES);
    else if (info->is_cover || !first_frame_matrix(input, stream, matrix))
        return;
    read_orientation(matrix, info);
}

static WeftStatus describe_audio(WeftAv *av, const AVCodecParameters *parameters, AVFrame *shape,
                                 WeftAvFormat *format, WeftError *err)
{
    if (parameters->sample_rate <= 0 || parameters->ch_layout.nb_channels <= 0)
        return WEFT_OK;
    shape->sample_rate = parameters->sample_rate;
    if (parameters->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&shape->ch_layout, parameters->ch_layout.nb_channels);
    else if (av_channel_layout_copy(&shape->ch_layout, &parameters->ch_layout) < 0)
        return weft_fail_memory(err);
    return weft_av_audio_read(av, shape, format, err);
}

static WeftAvKind kind_of(enum AVMediaType type)
{
    switch (type) {
    case AVMEDIA_TYPE_VIDEO:
        return WEFT_AV_VIDEO;
    case AVMEDIA_TYPE_AUDIO:
        return WEFT_AV_AUDIO;
    case AVMEDIA_TYPE_SUBTITLE:
        return WEFT_AV_SUBTITLE;
    case AVMEDIA_TYPE_ATTACHMENT:
        return WEFT_AV_ATTACHMENT;
    default:
        return WEFT_AV_DATA;
    }
}

/* QuickTime keeps these in tracks, which libavformat also gives as chapters and as a tag. */
static bool is_bookkeeping(const WeftAvInput *input, const AVCodecParameters *parameters)
{
    return parameters->codec_type == AVMEDIA_TYPE_DATA &&
           (parameters->codec_tag == MKTAG('t', 'm', 'c', 'd') ||
            (parameters->codec_id == AV_CODEC_ID_BIN_DATA && input->context->nb_chapters));
}

static WeftStatus describe(WeftAvInput *input, AVStream *stream, WeftAvStreamInfo *info,
                           WeftError *err)
{
    WeftAv *av = input->scope.av;
    const AVCodecParameters *parameters = stream->codecpar;
    const AVCodecDescriptor *codec = avcodec_descriptor_get(parameters->codec_id);
    const double unit = av_q2d(stream->time_base);
    bool failed = false;
    *info = (WeftAvStreamInfo){
        .format = {.kind = kind_of(parameters->codec_type),
                   .time_base = weft_av_rational(stream->time_base),
                   .frame_rate = {0, 1}},
        .codec = avcodec_get_name(parameters->codec_id),
        .language = weft_av_keep(av, tag_of(stream, "language"), &failed),
        .title = weft_av_keep(av, tag_of(stream, "title"), &failed),
        .start_s = stream->start_time != AV_NOPTS_VALUE ? (double)stream->start_time * unit : 0,
        .duration_s = stream->duration > 0 ? (double)stream->duration * unit : 0,
        .frames = stream->nb_frames,
        .is_default = stream->disposition & AV_DISPOSITION_DEFAULT,
        .is_cover = stream->disposition & AV_DISPOSITION_ATTACHED_PIC,
        .is_bookkeeping = is_bookkeeping(input, parameters),
        .is_bitmap = codec && (codec->props & AV_CODEC_PROP_BITMAP_SUB),
    };
    if (!info->format.time_base.num)
        info->format.time_base = (WeftRational){1, 90000};

    AVFrame *shape = failed ? NULL : av_frame_alloc();
    if (!shape)
        return weft_fail_memory(err);
    shape->format = parameters->format;
    WeftStatus status = WEFT_OK;
    if (info->format.kind == WEFT_AV_VIDEO)
        describe_video(input, stream, shape, info);
    else if (info->format.kind == WEFT_AV_AUDIO)
        status = describe_audio(av, parameters, shape, &info->format, err);
    av_frame_free(&shape);
    return status;
}

static bool remember(AVFormatContext *probed, const AVStream *stream, WeftRational time_base)
{
    AVStream *copy = avformat_new_stream(probed, NULL);
    if (!copy)
        return false;
    copy->time_base = weft_av_q(time_base);
    copy->disposition = stream->disposition;
    copy->sample_aspect_ratio = stream->sample_aspect_ratio;
    copy->avg_frame_rate = stream->avg_frame_rate;
    copy->r_frame_rate = stream->r_frame_rate;
    return weft_av_stream_copy_parameters(copy, stream) >= 0 &&
           av_dict_copy(&copy->metadata, stream->metadata, 0) >= 0;
}

WeftStatus weft_av_probe(WeftAvInput *input, WeftError *err)
{
    const size_t count = input->context->nb_streams;
    WeftAvStreamInfo *streams = WEFT_NEW(&input->scope.av->arena, WeftAvStreamInfo, count);
    input->probed = avformat_alloc_context();
    if (!streams || !input->probed)
        return weft_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const WeftStatus status = describe(input, input->context->streams[i], &streams[i], err);
        if (status != WEFT_OK)
            return status;
        if (!remember(input->probed, input->context->streams[i], streams[i].format.time_base))
            return weft_fail_memory(err);
    }
    input->info.streams = streams;
    input->info.stream_count = count;
    return WEFT_OK;
}
