/* What a file will fail to say about its video. That depends on the codec, the container and the
 * version of each, so no table is kept: the first packet is written to memory and read back. */
#include <math.h>
#include <string.h>

#include <libavutil/mastering_display_metadata.h>
#include <libavutil/stereo3d.h>

#include "nodes/ffmpeg/write/writing.h"

enum { MATRIX, PRIMARIES, TRANSFER, RANGE, SITING, ASPECT, FIELDS, FIRST_EXTRA };
enum { STATIC_HDR = 3 << FIRST_EXTRA }; /* The first two of `extras`. */

static bool turns(const void *data, size_t size)
{
    const int32_t *matrix = data;
    return size >= 9 * sizeof *matrix && (matrix[0] < 0 || matrix[4] < 0 || matrix[1] || matrix[3]);
}

/* PNG's decoder gives plain primaries in this form too. */
static bool states_light(const void *data, size_t size)
{
    const AVMasteringDisplayMetadata *display = data;
    return size >= sizeof *display && display->has_luminance;
}

static bool is_stereo(const void *data, size_t size)
{
    return size >= sizeof(enum AVStereo3DType) &&
           *(const enum AVStereo3DType *)data != AV_STEREO3D_2D;
}

static const struct {
    const char *name;
    enum AVPacketSideDataType of_stream; /* AV_PKT_DATA_NB if only frames have it. */
    enum AVFrameSideDataType of_frame;
    bool (*matters)(const void *data, size_t size); /* Default: always. */
} extras[] = {
    {"the HDR mastering display data", AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
     AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, states_light},
    {"the HDR content light level", AV_PKT_DATA_CONTENT_LIGHT_LEVEL,
     AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, NULL},
    {"the HDR10+ data", AV_PKT_DATA_NB, AV_FRAME_DATA_DYNAMIC_HDR_PLUS, NULL},
    {"the Dolby Vision HDR data", AV_PKT_DATA_NB, AV_FRAME_DATA_DOVI_RPU_BUFFER, NULL},
    {"the rotation or mirroring", AV_PKT_DATA_DISPLAYMATRIX, AV_FRAME_DATA_DISPLAYMATRIX, turns},
    {"the ICC colour profile", AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE, NULL},
    {"the spherical projection", AV_PKT_DATA_SPHERICAL, AV_FRAME_DATA_SPHERICAL, NULL},
    {"the stereo 3D layout", AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D, is_stereo},
    {"the closed captions", AV_PKT_DATA_NB, AV_FRAME_DATA_A53_CC, NULL},
};

/* What a stream or a frame says of itself. */
typedef struct Claims {
    enum AVColorSpace matrix;
    enum AVColorPrimaries primaries;
    enum AVColorTransferCharacteristic transfer;
    enum AVColorRange range;
    enum AVChromaLocation siting;
    AVRational aspect;
    WeftFields fields;
    uint32_t extras;
} Claims;

static uint32_t extra_bit(size_t index, const void *data, size_t size)
{
    const bool counts = data && (!extras[index].matters || extras[index].matters(data, size));
    return (uint32_t)counts << (FIRST_EXTRA + index);
}

uint32_t weft_av_frame_extras(const AVFrame *frame)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < WEFT_COUNT(extras); i++) {
        const AVFrameSideData *side = av_frame_get_side_data(frame, extras[i].of_frame);
        bits |= side ? extra_bit(i, side->data, side->size) : 0;
    }
    return bits;
}

bool weft_av_stream_is_turned(const AVStream *stream)
{
    size_t size;
    const uint8_t *matrix = weft_av_stream_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
    return matrix && turns(matrix, size);
}

static Claims claims_of_stream(const AVStream *stream)
{
    const AVCodecParameters *stated = stream->codecpar;
    Claims claims = {
        .matrix = stated->color_space,
        .primaries = stated->color_primaries,
        .transfer = stated->color_trc,
        .range = stated->color_range,
        .siting = stated->chroma_location,
        .aspect = stream->sample_aspect_ratio.num ? stream->sample_aspect_ratio
                                                  : stated->sample_aspect_ratio,
        .fields = weft_av_fields_of(stated->field_order),
    };
    for (size_t i = 0; i < WEFT_COUNT(extras); i++) {
        size_t size;
        const uint8_t *data = weft_av_stream_side_data(stream, extras[i].of_stream, &size);
        claims.extras |= extra_bit(i, data, data ? size : 0);
    }
    return claims;
}

static Claims claims_of_frame(AVFrame *frame)
{
    weft_av_frame_relabel(frame);
    return (Claims){.matrix = frame->colorspace,
                    .primaries = frame->color_primaries,
                    .transfer = frame->color_trc,
                    .range = frame->color_range,
                    .siting = frame->chroma_location,
                    .aspect = frame->sample_aspect_ratio,
                    .fields = weft_av_frame_fields(frame),
                    .extras = weft_av_frame_extras(frame)};
}

/* Some formats round the ratio. */
static bool same_aspect(AVRational a, AVRational b)
{
    return a.num > 0 && b.num > 0 && fabs(av_q2d(a) / av_q2d(b) - 1) < 0.01;
}

/* The claims that a reader would not assume by itself. */
static uint32_t worth_keeping(const Claims *claims, const AVCodecParameters *stated)
{
    const bool is_rgb = weft_av_pixels_are_rgb(stated->format);
    const bool is_yuv = weft_av_pixels_are_yuv(stated->format);
    const char *primaries = av_color_primaries_name(claims->primaries);
    const char *transfer = av_color_transfer_name(claims->transfer);
    const char *matrix = av_color_space_name(claims->matrix);
    /* Pictures are taken to be sRGB, which ordinary video is as near to as makes no difference. */
    const bool is_picture = is_rgb || weft_av_codec_is_jfif(stated->codec_id);
    const char *assumed = is_picture
                              ? "unknown,reserved,bt709,bt470m,bt470bg,smpte170m,iec61966-2-1"
                              : "unknown,reserved";
    const bool worth[FIRST_EXTRA] = {
        [MATRIX] = is_yuv && matrix &&
                   !weft_av_is_one_of(matrix, "unknown,reserved,gbr,bt470bg,smpte170m"),
        [PRIMARIES] = primaries && !weft_av_is_one_of(primaries, assumed),
        [TRANSFER] = transfer && !weft_av_is_one_of(transfer, assumed),
        [RANGE] = is_yuv && claims->range == AVCOL_RANGE_JPEG,
        /* Readers mix up left and centre all the time, and every JPEG would be named for it. */
        [SITING] = is_yuv && av_pix_fmt_desc_get(stated->format)->log2_chroma_h > 0 &&
                   claims->siting > AVCHROMA_LOC_CENTER &&
                   claims->siting<AVCHROMA_LOC_NB, [ASPECT] = claims->aspect.num> 0 &&
                   !same_aspect(claims->aspect, (AVRational){1, 1}),
        [FIELDS] = claims->fields != WEFT_PROGRESSIVE,
    };
    uint32_t bits = claims->extras;
    for (int i = 0; i < FIRST_EXTRA; i++)
        bits |= (uint32_t)worth[i] << i;
    return bits;
}

static uint32_t agreement(const Claims *a, const Claims *b)
{
    return (uint32_t)(a->matrix == b->matrix) << MATRIX |
           (uint32_t)(a->primaries == b->primaries) << PRIMARIES |
           (uint32_t)(a->transfer == b->transfer) << TRANSFER |
           (uint32_t)(a->range == b->range) << RANGE |
           (uint32_t)(a->siting == b->siting) << SITING |
           (uint32_t)same_aspect(a->aspect, b->aspect) << ASPECT |
           (uint32_t)(a->fields == b->fields) << FIELDS | (a->extras & b->extras);
}

/* Clears from `*lost` what the container keeps. Returns libav's codes. */
static int ask_container(const WeftAvTrack *track, const AVPacket *first, const Claims *wanted,
                         uint32_t *lost)
{
    if (weft_av_is_one_of(track->output->info.format, "image2,image2pipe"))
        return 0;
    const AVOutputFormat *format = weft_av_container_of(track->output);
    const AVInputFormat *demuxer = format ? av_find_input_format(format->name) : NULL;
    if (!format || (demuxer && (demuxer->flags & AVFMT_NOFILE)))
        return AVERROR_DEMUXER_NOT_FOUND;
    uint8_t *bytes = NULL;
    int code = weft_av_trial_write(
        track->output, &(WeftAvTrial){.stream = track->stream, .packet = first}, &bytes);
    AVIOContext *file = code < 0 ? NULL
                                 : weft_av_memory_open(&(WeftAvInputDesc){
                                       .bytes = bytes, .size_in_bytes = (size_t)code});
    AVFormatContext *reader = file ? avformat_alloc_context() : NULL;
    if (reader) {
        reader->pb = file;
        code = avformat_open_input(&reader, "", demuxer, NULL);
    } else if (code >= 0) {
        code = AVERROR(ENOMEM);
    }
    if (reader && reader->nb_streams) {
        const Claims kept = claims_of_stream(reader->streams[0]);
        *lost &= ~agreement(wanted, &kept);
    }
    avformat_close_input(&reader);
    weft_av_memory_close(&file);
    av_free(bytes);
    return code;
}

/* The same for the bitstream, with a decoder that is told nothing that it could merely repeat. */
static int ask_bitstream(const WeftAvTrack *track, const AVPacket *first, const Claims *wanted,
                         uint32_t *lost)
{
    const AVCodecParameters *stated = track->stream->codecpar;
    if (stated->codec_id == AV_CODEC_ID_WRAPPED_AVFRAME)
        return 0;
    const AVCodec *codec = avcodec_find_decoder(stated->codec_id);
    if (!codec)
        return AVERROR_DECODER_NOT_FOUND;
    AVCodecContext *decoder = avcodec_alloc_context3(codec);
    AVFrame *frame = av_frame_alloc();
    AVPacket *packet = av_packet_clone(first);
    int code = AVERROR(ENOMEM);
    if (decoder && frame && packet &&
        (decoder->extradata =
             av_mallocz((size_t)stated->extradata_size + AV_INPUT_BUFFER_PADDING_SIZE))) {
        if (stated->extradata_size)
            memcpy(decoder->extradata, stated->extradata, (size_t)stated->extradata_size);
        decoder->extradata_size = stated->extradata_size;
        decoder->width = stated->width;
        decoder->height = stated->height;
        decoder->pix_fmt = stated->format;
        decoder->codec_tag = stated->codec_tag;
        decoder->bits_per_coded_sample = stated->bits_per_coded_sample;
        decoder->skip_loop_filter = decoder->skip_idct = AVDISCARD_ALL;
        decoder->thread_count = 1;
        packet->flags &= ~AV_PKT_FLAG_DISCARD;
        av_packet_free_side_data(packet);
        code = avcodec_open2(decoder, codec, NULL);
    }
    if (code >= 0 && (code = avcodec_send_packet(decoder, packet)) >= 0 &&
        (code = avcodec_send_packet(decoder, NULL)) >= 0 &&
        (code = avcodec_receive_frame(decoder, frame)) >= 0) {
        const Claims kept = claims_of_frame(frame);
        *lost &= ~agreement(wanted, &kept);
    }
    av_packet_free(&packet);
    av_frame_free(&frame);
    avcodec_free_context(&decoder);
    return code;
}

static void name_losses(const WeftAvTrack *track, const Claims *wanted, uint32_t lost)
{
    const bool is_hdr =
        wanted->transfer == AVCOL_TRC_SMPTE2084 || wanted->transfer == AVCOL_TRC_ARIB_STD_B67;
    if (lost & 1U << MATRIX)
        weft_av_warn_lost(track, "the colour matrix tag (%s)", av_color_space_name(wanted->matrix));
    if (lost & 1U << PRIMARIES)
        weft_av_warn_lost(track, "the colour primaries tag (%s)",
                          av_color_primaries_name(wanted->primaries));
    if (lost & 1U << TRANSFER)
        weft_av_warn_lost(track, "the %s transfer tag (%s)", is_hdr ? "HDR" : "colour",
                          av_color_transfer_name(wanted->transfer));
    if (lost & 1U << RANGE)
        weft_av_warn_lost(track, "the full colour range tag; scale=out_range=tv converts it");
    if (lost & 1U << SITING)
        weft_av_warn_lost(track, "the chroma siting (%s)", av_chroma_location_name(wanted->siting));
    if (lost & 1U << ASPECT)
        weft_av_warn_lost(track, "the pixel aspect (%d:%d); scale=iw*sar:ih,setsar=1 applies it",
                          wanted->aspect.num, wanted->aspect.den);
    if (lost & 1U << FIELDS)
        weft_av_warn_lost(track, "the field order (%s first); bwdif deinterlaces",
                          wanted->fields == WEFT_TOP_FIRST ? "top" : "bottom");
    for (size_t i = 0; i < WEFT_COUNT(extras); i++)
        if (lost & 1U << (FIRST_EXTRA + i))
            weft_av_warn_lost(track, "%s", extras[i].name);
}

WeftStatus weft_av_rehearse(const WeftAvTrack *track, const AVPacket *first, WeftError *err)
{
    Claims wanted = claims_of_stream(track->stream);
    wanted.extras |= track->fidelity->frame_extras;
    uint32_t lost = worth_keeping(&wanted, track->stream->codecpar);
    /* It was given them as options, and the decoder that goes with that does not read them. */
    if (track->codec && strcmp(track->codec->name, "libx264") == 0 &&
        !weft_av_encoders_take_side_data())
        lost &= ~(uint32_t)STATIC_HDR;
    if (!lost)
        return WEFT_OK;
    weft_av_enter(&track->fidelity->scope);
    int code = ask_container(track, first, &wanted, &lost);
    if (code >= 0 && lost)
        code = ask_bitstream(track, first, &wanted, &lost);
    weft_av_enter(&track->output->scope);
    /* What cannot be read back, such as a checksum or a device, promises nothing. */
    if (code >= 0)
        name_losses(track, &wanted, lost);
    return code == AVERROR(ENOMEM) ? weft_fail_memory(err) : WEFT_OK;
}
