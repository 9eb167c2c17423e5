/* When the frames of a copied stream are shown. Bare bitstreams, AVI and program streams state only
 * when most of them are decoded, and with B-frames that is another order.
 *
 * This does what a decoder would, with only the headers: it holds as many frames as the stream's
 * delay, and with each further one shows the first in rank, at that one's decode time. */
#include <string.h>

#include "nodes/ffmpeg/write/writing.h"

#define FULLY_TIMED_FORMATS "mov,matroska,flv,nut"

enum { MOST_HELD = 128 }; /* Far more than are ever decoded between a frame and its showing. */

typedef struct Held {
    AVPacket *packet;
    int64_t rank;
    int fields;
    bool is_shown;
} Held;

struct WeftAvReorderer {
    WeftAvScope scope;
    const WeftAvTrack *track;
    AVCodecParserContext *parser; /* NULL if the codec has none. */
    AVCodecContext *context;

    Held held[MOST_HELD]; /* In the order of decoding. */
    size_t count;
    int waiting_fields;
    int64_t period, highest_rank, shown_rank;
    int64_t next_time; /* Where the frame that was shown last ends. */
    bool has_warned;
};

static void destroy_reorderer(void *object)
{
    WeftAvReorderer *reorderer = object;
    for (size_t i = 0; i < reorderer->count; i++)
        av_packet_free(&reorderer->held[i].packet);
    av_parser_close(reorderer->parser);
    avcodec_free_context(&reorderer->context);
}

bool weft_av_reorderer_create(const WeftAvTrack *track, WeftAvReorderer **out)
{
    *out = NULL;
    if (track->kind != WEFT_AV_VIDEO || track->codec || track->source->codecpar->video_delay <= 0 ||
        weft_av_is_one_of(track->input->info.format, FULLY_TIMED_FORMATS))
        return true;
    WeftAvReorderer *reorderer =
        weft_av_object(track->scope.av, sizeof *reorderer, destroy_reorderer);
    if (!reorderer)
        return false;
    weft_av_set_quiet(&reorderer->scope, true);
    reorderer->track = track;
    reorderer->shown_rank = reorderer->next_time = INT64_MIN;
    reorderer->context = avcodec_alloc_context3(NULL);
    if (!reorderer->context ||
        avcodec_parameters_to_context(reorderer->context, track->source->codecpar) < 0)
        return false;
    if ((reorderer->parser = av_parser_init(track->source->codecpar->codec_id)))
        reorderer->parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    *out = reorderer;
    return true;
}

static void rank(WeftAvReorderer *reorderer, Held *held)
{
    AVCodecParserContext *parser = reorderer->parser;
    uint8_t *data;
    int size;
    av_parser_parse2(parser, reorderer->context, &data, &size, held->packet->data,
                     held->packet->size, AV_NOPTS_VALUE, AV_NOPTS_VALUE, -1);
    const enum AVCodecID id = reorderer->context->codec_id;
    if (id != AV_CODEC_ID_H264 && id != AV_CODEC_ID_HEVC) {
        /* In older codecs, B-frames come just before the last frame of another type. */
        const bool is_between =
            parser->pict_type == AV_PICTURE_TYPE_B || parser->pict_type == AV_PICTURE_TYPE_BI;
        reorderer->period += !is_between;
        held->rank = 2 * reorderer->period - is_between;
        return;
    }
    if (id == AV_CODEC_ID_H264 && (parser->picture_structure == AV_PICTURE_STRUCTURE_TOP_FIELD ||
                                   parser->picture_structure == AV_PICTURE_STRUCTURE_BOTTOM_FIELD))
        held->fields = 1;
    /* These number their pictures, and may start again at a key frame. */
    held->rank = reorderer->period + parser->output_picture_number;
    if (parser->key_frame == 1 && held->rank <= reorderer->highest_rank) {
        reorderer->period += INT64_C(1) << 32;
        held->rank += INT64_C(1) << 32;
    }
    reorderer->highest_rank = WEFT_MAX(reorderer->highest_rank, held->rank);
}

/* It is given `time`, unless it states its own or the frame before lasts longer. */
static void show_next(WeftAvReorderer *reorderer, int64_t time)
{
    Held *first = NULL;
    for (Held *held = reorderer->held; held < reorderer->held + reorderer->count; held++)
        if (!held->is_shown && (!first || held->rank < first->rank))
            first = held;
    if (!first)
        return;
    AVPacket *packet = first->packet;
    const bool is_sure = reorderer->parser && first->rank >= reorderer->shown_rank;
    if (packet->pts == AV_NOPTS_VALUE && !is_sure && !reorderer->has_warned) {
        reorderer->has_warned = true;
        weft_log(&reorderer->scope.av->desc.log, WEFT_LOG_WARNING,
                 "%s: the input does not say when its frames are shown, so a copy may show them "
                 "out of order; name an encoder",
                 reorderer->track->label);
    }
    if (packet->pts == AV_NOPTS_VALUE)
        packet->pts = WEFT_MAX(time != AV_NOPTS_VALUE ? time : reorderer->next_time, packet->dts);
    first->is_shown = true;
    reorderer->waiting_fields -= first->fields;
    reorderer->shown_rank = first->rank;
    reorderer->next_time = av_sat_add64(packet->pts, WEFT_MAX(packet->duration, 1));
}

int weft_av_reorderer_send(WeftAvReorderer *reorderer, AVPacket *packet)
{
    weft_av_enter(&reorderer->scope);
    if (packet) {
        Held *held = &reorderer->held[reorderer->count];
        *held = (Held){.packet = av_packet_alloc(), .fields = 2};
        if (!held->packet)
            return AVERROR(ENOMEM);
        av_packet_move_ref(held->packet, packet);
        reorderer->count++;
        if (reorderer->parser && held->packet->size > 0)
            rank(reorderer, held);
        reorderer->waiting_fields += held->fields;
        if (reorderer->waiting_fields > 2 * reorderer->track->source->codecpar->video_delay)
            show_next(reorderer, held->packet->dts);
    }
    while (reorderer->waiting_fields > (packet && reorderer->count < MOST_HELD
                                            ? 2 * reorderer->track->source->codecpar->video_delay
                                            : 0))
        show_next(reorderer, AV_NOPTS_VALUE);
    return 0;
}

bool weft_av_reorderer_receive(WeftAvReorderer *reorderer, AVPacket *packet)
{
    Held *first = reorderer->held;
    if (reorderer->count == 0 || !first->is_shown)
        return false;
    av_packet_move_ref(packet, first->packet);
    av_packet_free(&first->packet);
    memmove(first, first + 1, --reorderer->count * sizeof *first);
    return true;
}
