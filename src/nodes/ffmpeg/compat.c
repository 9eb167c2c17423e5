#include "nodes/ffmpeg/compat.h"

#include <string.h>

#include <libavfilter/buffersink.h>

#define HAS_FRAME_DURATION (LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(57, 30, 100))
#define HAS_FRAME_FLAGS (LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(58, 7, 100))
#define HAS_CODED_SIDE_DATA (LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100))
#define HAS_DECODED_SIDE_DATA (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 3, 100))
#define HAS_SUPPORTED_CONFIG (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100))
#define HAS_LINK_COLOUR (LIBAVFILTER_VERSION_MAJOR >= 10)
#define HAS_LINK_ALPHA (LIBAVFILTER_VERSION_MAJOR >= 12)

int64_t weft_av_frame_duration(const AVFrame *frame)
{
#if HAS_FRAME_DURATION
    return frame->duration;
#else
    return frame->pkt_duration;
#endif
}

void weft_av_frame_set_duration(AVFrame *frame, int64_t duration)
{
#if HAS_FRAME_DURATION
    frame->duration = duration;
#else
    frame->pkt_duration = duration;
#endif
}

WeftFields weft_av_frame_fields(const AVFrame *frame)
{
#if HAS_FRAME_FLAGS
    const bool interlaced = frame->flags & AV_FRAME_FLAG_INTERLACED;
    const bool top_first = frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST;
#else
    const bool interlaced = frame->interlaced_frame, top_first = frame->top_field_first;
#endif
    return !interlaced ? WEFT_PROGRESSIVE : top_first ? WEFT_TOP_FIRST : WEFT_BOTTOM_FIRST;
}

void weft_av_frame_set_fields(AVFrame *frame, WeftFields fields)
{
#if HAS_FRAME_FLAGS
    frame->flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
    frame->flags |= fields != WEFT_PROGRESSIVE ? AV_FRAME_FLAG_INTERLACED : 0;
    frame->flags |= fields == WEFT_TOP_FIRST ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0;
#else
    frame->interlaced_frame = fields != WEFT_PROGRESSIVE;
    frame->top_field_first = fields == WEFT_TOP_FIRST;
#endif
}

bool weft_av_frame_is_key(const AVFrame *frame)
{
#if HAS_FRAME_FLAGS
    return frame->flags & AV_FRAME_FLAG_KEY;
#else
    /* A frame that was only allocated also claims to be one. */
    return frame->key_frame && frame->pict_type != AV_PICTURE_TYPE_NONE;
#endif
}

const uint8_t *weft_av_stream_side_data(const AVStream *stream, enum AVPacketSideDataType type,
                                        size_t *size)
{
#if HAS_CODED_SIDE_DATA
    const AVCodecParameters *parameters = stream->codecpar;
    const AVPacketSideData *found =
        av_packet_side_data_get(parameters->coded_side_data, parameters->nb_coded_side_data, type);
    *size = found ? found->size : 0;
    return found ? found->data : NULL;
#else
    return av_stream_get_side_data(stream, type, size);
#endif
}

int weft_av_stream_set_side_data(AVStream *stream, enum AVPacketSideDataType type,
                                 const uint8_t *data, size_t size)
{
#if HAS_CODED_SIDE_DATA
    AVCodecParameters *parameters = stream->codecpar;
    const AVPacketSideData *added = av_packet_side_data_new(
        &parameters->coded_side_data, &parameters->nb_coded_side_data, type, size, 0);
    uint8_t *room = added ? added->data : NULL;
#else
    uint8_t *room = av_stream_new_side_data(stream, type, size);
#endif
    if (!room)
        return AVERROR(ENOMEM);
    memcpy(room, data, size);
    return 0;
}

#if !HAS_CODED_SIDE_DATA
static int set_all_side_data(AVStream *stream, const AVPacketSideData *items, int count)
{
    int code = 0;
    for (int i = 0; i < count && code >= 0; i++)
        code = weft_av_stream_set_side_data(stream, items[i].type, items[i].data, items[i].size);
    return code;
}
#endif

int weft_av_stream_copy_parameters(AVStream *to, const AVStream *from)
{
    int code = avcodec_parameters_copy(to->codecpar, from->codecpar);
#if !HAS_CODED_SIDE_DATA
    if (code >= 0)
        code = set_all_side_data(to, from->side_data, from->nb_side_data);
#endif
    return code;
}

int weft_av_stream_take_encoder(AVStream *to, const AVCodecContext *encoder)
{
    int code = avcodec_parameters_from_context(to->codecpar, encoder);
#if !HAS_CODED_SIDE_DATA
    if (code >= 0)
        code = set_all_side_data(to, encoder->coded_side_data, encoder->nb_coded_side_data);
#endif
    return code;
}

bool weft_av_matroska_holds_rotation(void)
{
    return LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 16, 100);
}

/* Matroska's readers subtract Opus's priming from each time, which the older muxer never added. */
int64_t weft_av_muxer_delay(const AVOutputFormat *format, const AVStream *stream)
{
    if (LIBAVFORMAT_VERSION_MAJOR >= 60 || stream->codecpar->codec_id != AV_CODEC_ID_OPUS ||
        (strcmp(format->name, "matroska") != 0 && strcmp(format->name, "webm") != 0))
        return 0;
    return av_rescale_q(stream->codecpar->initial_padding, (AVRational){1, 48000},
                        stream->time_base);
}

void weft_av_frame_drop_hdr_data(AVFrame *frame)
{
    av_frame_remove_side_data(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
    av_frame_remove_side_data(frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
    av_frame_remove_side_data(frame, AV_FRAME_DATA_DYNAMIC_HDR_PLUS);
    av_frame_remove_side_data(frame, AV_FRAME_DATA_DYNAMIC_HDR_VIVID);
    av_frame_remove_side_data(frame, AV_FRAME_DATA_DOVI_RPU_BUFFER);
    av_frame_remove_side_data(frame, AV_FRAME_DATA_DOVI_METADATA);
#if LIBAVUTIL_VERSION_MAJOR >= 58
    av_frame_remove_side_data(frame, AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT);
#endif
}

bool weft_av_encoders_take_side_data(void)
{
    return HAS_DECODED_SIDE_DATA;
}

int weft_av_encoder_give_side_data(AVCodecContext *encoder, const AVFrame *frame)
{
    int code = 0;
#if HAS_DECODED_SIDE_DATA
    for (int i = 0; i < frame->nb_side_data && code >= 0; i++) {
        const AVSideDataDescriptor *about = av_frame_side_data_desc(frame->side_data[i]->type);
        if (about && (about->props & AV_SIDE_DATA_PROP_GLOBAL))
            code = av_frame_side_data_clone(&encoder->decoded_side_data,
                                            &encoder->nb_decoded_side_data, frame->side_data[i],
                                            AV_FRAME_SIDE_DATA_FLAG_UNIQUE);
    }
#else
    (void)encoder;
    (void)frame;
#endif
    return code;
}

#if HAS_SUPPORTED_CONFIG
static const void *supported(const AVCodec *codec, enum AVCodecConfig which)
{
    const void *list = NULL;
    return avcodec_get_supported_config(NULL, codec, which, 0, &list, NULL) < 0 ? NULL : list;
}
#endif

WeftAvLimits weft_av_encoder_limits(const AVCodec *codec)
{
#if HAS_SUPPORTED_CONFIG
    return (WeftAvLimits){supported(codec, AV_CODEC_CONFIG_PIX_FORMAT),
                          supported(codec, AV_CODEC_CONFIG_FRAME_RATE),
                          supported(codec, AV_CODEC_CONFIG_SAMPLE_FORMAT),
                          supported(codec, AV_CODEC_CONFIG_SAMPLE_RATE),
                          supported(codec, AV_CODEC_CONFIG_CHANNEL_LAYOUT)};
#else
    return (WeftAvLimits){codec->pix_fmts, codec->supported_framerates, codec->sample_fmts,
                          codec->supported_samplerates, codec->ch_layouts};
#endif
}

bool weft_av_filters_know_colour(void)
{
    return HAS_LINK_COLOUR;
}

void weft_av_source_set_colour(AVBufferSrcParameters *parameters, const AVFrame *frame)
{
#if HAS_LINK_COLOUR
    parameters->color_space = frame->colorspace;
    parameters->color_range = frame->color_range;
#else
    (void)parameters;
    (void)frame;
#endif
#if HAS_LINK_ALPHA
    parameters->alpha_mode = frame->alpha_mode;
#endif
}

void weft_av_sink_get_colour(const AVFilterContext *sink, AVFrame *frame)
{
#if HAS_LINK_COLOUR
    frame->colorspace = av_buffersink_get_colorspace(sink);
    frame->color_range = av_buffersink_get_color_range(sink);
#else
    (void)sink;
    (void)frame;
#endif
}
