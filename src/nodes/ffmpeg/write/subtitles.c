/* The node that turns subtitles of one codec into another. */
#include <string.h>

#include "nodes/ffmpeg/write/writing.h"

enum { MOST_CUE_BYTES = 1 << 20 };

typedef struct Converter {
    WeftAvScope scope;
    WeftAvTrack *track;
    AVCodecContext *decoder;
    AVPacket *packet;
    uint8_t *buffer;
} Converter;

static void destroy_converter(void *object)
{
    Converter *converter = object;
    avcodec_free_context(&converter->decoder);
    av_packet_free(&converter->packet);
    av_free(converter->buffer);
}

/* The cue keeps its uncut time: the muxer's node cuts subtitles, as it does copies. */
static WeftStatus encode_cue(WeftNode *node, Converter *converter, AVSubtitle *cue, WeftError *err)
{
    WeftAvTrack *track = converter->track;
    cue->pts += (int64_t)cue->start_display_time * 1000;
    cue->end_display_time -= WEFT_MIN(cue->start_display_time, cue->end_display_time);
    cue->start_display_time = 0;
    const int size =
        avcodec_encode_subtitle(track->encoder, converter->buffer, MOST_CUE_BYTES, cue);
    if (size < 0)
        return weft_av_fail(&track->scope, err, WEFT_FAILED, size, "%s: %s failed", track->label,
                            track->codec->name);
    AVPacket *packet = converter->packet;
    if (av_new_packet(packet, size) < 0)
        return weft_fail_memory(err);
    memcpy(packet->data, converter->buffer, (size_t)size);
    packet->pts = packet->dts = weft_av_from_us(cue->pts, track->time_base);
    packet->duration = weft_av_from_us((int64_t)cue->end_display_time * 1000, track->time_base);
    packet->flags |= AV_PKT_FLAG_KEY;
    return weft_av_emit_coded(node, 0, packet, 0, err);
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Converter *converter = self;
    WeftAvTrack *track = converter->track;
    weft_av_enter(&track->scope);
    if (av_packet_ref(converter->packet, weft_av_coded_from(step->packet)) < 0)
        return weft_fail_memory(err);
    const int64_t time = converter->packet->dts;
    AVSubtitle cue = {0};
    int has_cue = 0;
    const int code =
        avcodec_decode_subtitle2(converter->decoder, &cue, &has_cue, converter->packet);
    av_packet_unref(converter->packet);
    if (code < 0) {
        char cause[WEFT_AV_CAUSE_SIZE];
        if (!weft_av_take_cause(&track->scope, cause))
            av_strerror(code, cause, sizeof cause);
        const WeftAvCut lost = {time,
                                av_sat_add64(time, weft_av_coded_from(step->packet)->duration)};
        return weft_av_meet_damage(track->input, (size_t)track->source->index, node, lost, cause,
                                   err);
    }
    if (cue.pts == AV_NOPTS_VALUE)
        cue.pts = weft_av_to_us(time, track->source->time_base);
    const WeftStatus status =
        has_cue && cue.num_rects ? encode_cue(node, converter, &cue, err) : WEFT_OK;
    avsubtitle_free(&cue);
    return status;
}

static WeftStatus advance(WeftNode *node, void *self, int64_t bound, WeftError *err)
{
    (void)err;
    const WeftAvTrack *track = ((Converter *)self)->track;
    weft_node_advance(node, 0, av_rescale_q(bound, track->source->time_base, track->time_base));
    return WEFT_OK;
}

static const WeftNodeClass subtitles_class = {
    .name = "subtitles", .process = process, .advance = advance};

WeftStatus weft_av_subtitles_add(WeftNetwork *graph, WeftAvTrack *track, WeftStream **stream,
                                 WeftError *err)
{
    Converter *converter = weft_av_object(track->scope.av, sizeof *converter, destroy_converter);
    if (!converter)
        return weft_fail_memory(err);
    const AVCodec *codec = weft_av_usual_decoder(track->source);
    converter->track = track;
    converter->decoder = weft_av_decoder_context(&track->scope, codec, track->source);
    converter->packet = av_packet_alloc();
    converter->buffer = av_malloc(MOST_CUE_BYTES);
    if (!converter->decoder || !converter->packet || !converter->buffer)
        return weft_fail_memory(err);
    WeftStatus status =
        weft_av_apply_options(&track->scope, converter->decoder, track->decoder_options, err);
    if (status != WEFT_OK)
        return status;
    const int code = avcodec_open2(converter->decoder, codec, NULL);
    if (code < 0)
        return weft_av_fail(&track->scope, err, WEFT_FAILED, code, "%s: cannot start %s",
                            track->label, codec->name);
    status = weft_av_encoder_open(track, NULL, converter->decoder, err);
    return status != WEFT_OK
               ? status
               : weft_av_encoder_node_add(graph, track, &subtitles_class, converter, stream, err);
}
