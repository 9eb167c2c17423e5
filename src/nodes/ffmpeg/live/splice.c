/* One timeline from a sender that comes and goes, and restarts its clock.
 *
 * Each run of the sender's clock is an era, and one offset moves all the streams of an era, which
 * keeps them in step. Within a connection the streams cross into a new era one by one. */
#include <string.h>

#include <libavutil/crc.h>

#include "nodes/ffmpeg/live/live.h"

enum {
    JUMP_FORWARD_US = 10000000,
    JUMP_BACK_US = 100000,
    REORDERING_US = 1000000, /* How far back a packet without a decode time may be. */
    /* A playlist that begins further back than this is not repeating its last segments. */
    LONGEST_REPLAY_US = 60000000
};

typedef struct Lane {
    bool lags;                /* It is still in the era before, */
    int64_t offset_us;        /* which has this offset. */
    bool has_entered;         /* It has had a packet in this era. */
    int64_t last_us, next_us; /* Decode times after the offset. AV_NOPTS_VALUE before the first. */

    bool is_new; /* It has had no packet from this connection. */
    bool repeats;
    int key_wait;
    uint32_t header_crc;
} Lane;

struct WeftAvSplicer {
    const WeftAvInput *input;
    Lane *lanes;
    int64_t offset_us, end_us;
    int64_t heard_ns; /* When the last packet came. */
    bool has_reconnected;
    int64_t returned_ns; /* Set until a new connection's first packet begins an era. */
    int64_t warning_due_ns;
};

static uint32_t header_crc(const AVCodecParameters *codec)
{
    return codec->extradata ? av_crc(av_crc_get_table(AV_CRC_32_IEEE), UINT32_MAX, codec->extradata,
                                     (size_t)codec->extradata_size)
                            : 0;
}

WeftAvSplicer *weft_av_splicer_create(const WeftAvInput *input)
{
    WeftArena *arena = &input->scope.av->arena;
    WeftAvSplicer *splicer = WEFT_NEW(arena, WeftAvSplicer, 1);
    Lane *lanes = WEFT_NEW(arena, Lane, input->info.stream_count);
    if (!splicer || !lanes)
        return NULL;
    *splicer = (WeftAvSplicer){.input = input, .lanes = lanes, .end_us = AV_NOPTS_VALUE};
    for (size_t i = 0; i < input->info.stream_count; i++)
        lanes[i] = (Lane){.last_us = AV_NOPTS_VALUE,
                          .next_us = AV_NOPTS_VALUE,
                          .header_crc = header_crc(input->probed->streams[i]->codecpar)};
    return splicer;
}

void weft_av_splicer_reconnect(WeftAvSplicer *splicer, AVFormatContext *context, bool resumes,
                               int64_t heard_ns)
{
    const int64_t reached_us = av_sat_sub64(splicer->end_us, splicer->offset_us);
    const bool has_end = weft_av_recording_size(context) > 0;
    if (splicer->end_us == AV_NOPTS_VALUE ||
        (!has_end && av_sat_sub64(reached_us, context->start_time) > LONGEST_REPLAY_US))
        resumes = false;
    if (resumes && has_end && (!context->pb || context->pb->seekable)) {
        const int64_t before_us = av_sat_sub64(reached_us, JUMP_FORWARD_US);
        if (before_us > context->start_time)
            avformat_seek_file(context, -1, INT64_MIN, before_us, before_us, 0);
    }
    splicer->has_reconnected = true;
    splicer->returned_ns = resumes || splicer->end_us == AV_NOPTS_VALUE ? 0 : heard_ns;
    for (size_t i = 0; i < splicer->input->info.stream_count; i++) {
        Lane *lane = &splicer->lanes[i];
        const bool is_video = splicer->input->info.streams[i].format.kind == WEFT_AV_VIDEO;
        lane->is_new = true;
        lane->repeats = resumes;
        lane->key_wait = is_video && !resumes ? WEFT_AV_LONGEST_GOP : 0;
    }
}

/* The second audio stream of this connection is the second of the first, and so on. */
static int find_stream(const WeftAvInput *input, const AVFormatContext *context, int index)
{
    const enum AVMediaType type = context->streams[index]->codecpar->codec_type;
    int before = 0;
    for (int i = 0; i < index; i++)
        before += context->streams[i]->codecpar->codec_type == type;
    for (unsigned i = 0; i < input->probed->nb_streams; i++)
        if (input->probed->streams[i]->codecpar->codec_type == type && before-- == 0)
            return (int)i;
    return -1;
}

/* A compressed stream states its own size or rate, and so may change them. */
static bool is_same_coding(const AVCodecParameters *first, const AVCodecParameters *now)
{
    if (first->codec_id != now->codec_id)
        return false;
    if (first->codec_id == AV_CODEC_ID_RAWVIDEO)
        return first->width == now->width && first->height == now->height &&
               first->format == now->format;
    return av_get_exact_bits_per_sample(first->codec_id) == 0 ||
           (first->sample_rate == now->sample_rate &&
            first->ch_layout.nb_channels == now->ch_layout.nb_channels);
}

static int announce_header(Lane *lane, const AVFormatContext *context,
                           const AVCodecParameters *codec, AVPacket *packet)
{
    const uint32_t crc = header_crc(codec);
    /* Broadcast formats repeat the headers inside the stream. */
    if (!crc || crc == lane->header_crc || (context->iformat->flags & AVFMT_TS_DISCONT))
        return 0;
    lane->header_crc = crc;
    const size_t size = (size_t)codec->extradata_size;
    uint8_t *copy = av_packet_new_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, size);
    if (!copy)
        return AVERROR(ENOMEM);
    memcpy(copy, codec->extradata, size);
    return 0;
}

/* Alone, an input carries on where it stopped. Beside others it must keep to the clock as they do.
 */
static void begin_era(WeftAvSplicer *splicer, int64_t start_us, int64_t began_ns, bool at_once)
{
    for (size_t i = 0; i < splicer->input->info.stream_count; i++) {
        Lane *lane = &splicer->lanes[i];
        if (!lane->lags)
            lane->offset_us = splicer->offset_us;
        lane->lags = !at_once && lane->last_us != AV_NOPTS_VALUE;
        lane->has_entered = false;
    }
    const bool is_alone = splicer->input->scope.av->schedule_count <= 1;
    const int64_t gap_us = is_alone ? 0 : WEFT_MAX(began_ns - splicer->heard_ns, 0) / 1000;
    splicer->offset_us = av_sat_sub64(av_sat_add64(splicer->end_us, gap_us), start_us);
}

static int64_t distance(int64_t a, int64_t b)
{
    return a > b ? av_sat_sub64(a, b) : av_sat_sub64(b, a);
}

static void follow_clock(WeftAvSplicer *splicer, Lane *lane, int64_t time_us, int64_t back_us,
                         int64_t now_ns)
{
    if (splicer->end_us == AV_NOPTS_VALUE)
        return;
    const int64_t forward_us = JUMP_FORWARD_US + (now_ns - splicer->heard_ns) / 1000;
    const int64_t own_us = av_sat_add64(time_us, lane->lags ? lane->offset_us : splicer->offset_us);
    const bool jumps = av_sat_sub64(lane->last_us, own_us) > back_us ||
                       av_sat_sub64(own_us, splicer->end_us) > forward_us;
    const int64_t off_us = distance(av_sat_add64(time_us, splicer->offset_us), splicer->end_us);
    const bool may_join = lane->lags || !lane->has_entered;
    if (jumps && !(may_join && off_us <= forward_us))
        begin_era(splicer, time_us, now_ns, false);
    if (jumps || off_us < distance(own_us, splicer->end_us))
        lane->lags = false;
    if (lane->lags || lane->has_entered)
        return;
    /* It begins before the stream that began the era, so all of them move on a little. */
    const int64_t overlap_us =
        av_sat_sub64(lane->next_us, av_sat_add64(time_us, splicer->offset_us));
    if (lane->next_us != AV_NOPTS_VALUE && overlap_us > 0)
        splicer->offset_us = av_sat_add64(splicer->offset_us, overlap_us);
}

static int64_t offset_of(const WeftAvSplicer *splicer, const Lane *lane, bool is_dense)
{
    return lane->lags && is_dense ? lane->offset_us : splicer->offset_us;
}

/* False if the packet has been had before. */
static bool retime(WeftAvSplicer *splicer, Lane *lane, const AVFormatContext *context,
                   AVPacket *packet)
{
    const WeftAvFormat *format = &splicer->input->info.streams[packet->stream_index].format;
    const AVRational base = weft_av_q(format->time_base);
    const bool has_dts = packet->dts != AV_NOPTS_VALUE, is_dense = format->kind <= WEFT_AV_AUDIO;
    if (!has_dts && packet->pts == AV_NOPTS_VALUE)
        return true;
    const int64_t time_us = weft_av_to_us(has_dts ? packet->dts : packet->pts, base);
    if (lane->repeats && av_sat_add64(time_us, offset_of(splicer, lane, is_dense)) <= lane->last_us)
        return false;
    lane->repeats = false;

    const int64_t now_ns = weft_clock_ns();
    if (splicer->returned_ns) {
        /* Other streams may begin a little sooner. */
        const bool is_near = distance(context->start_time, time_us) < JUMP_FORWARD_US;
        begin_era(splicer, is_near ? WEFT_MIN(context->start_time, time_us) : time_us,
                  splicer->returned_ns, true);
        splicer->returned_ns = 0;
    }
    if (is_dense)
        follow_clock(splicer, lane, time_us, has_dts ? JUMP_BACK_US : REORDERING_US, now_ns);
    const int64_t offset_us = offset_of(splicer, lane, is_dense);
    const int64_t start_us = av_sat_add64(time_us, offset_us);
    if (has_dts || !is_dense) {
        lane->last_us = start_us;
        lane->next_us = av_sat_add64(start_us, weft_av_to_us(packet->duration, base));
    }
    weft_av_shift_packet(packet, weft_av_from_us(offset_us, base));
    if (!is_dense)
        return true;
    const int64_t shown = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    const int64_t end_us = weft_av_to_us(av_sat_add64(shown, WEFT_MAX(packet->duration, 1)), base);
    splicer->end_us = WEFT_MAX(splicer->end_us, end_us);
    splicer->heard_ns = now_ns;
    lane->has_entered = !lane->lags;
    return true;
}

int weft_av_splicer_take(WeftAvSplicer *splicer, const AVFormatContext *context, AVPacket *packet)
{
    const WeftAvInput *input = splicer->input;
    const AVStream *from = context->streams[packet->stream_index];
    const int index = splicer->has_reconnected ? find_stream(input, context, packet->stream_index)
                                               : packet->stream_index;
    if (index < 0 || (size_t)index >= input->info.stream_count)
        return 0;
    const AVStream *to = input->probed->streams[index];
    Lane *lane = &splicer->lanes[index];
    if (lane->is_new && !is_same_coding(to->codecpar, from->codecpar)) {
        if (weft_av_warning_is_due(&splicer->warning_due_ns))
            weft_log(&input->scope.av->desc.log, WEFT_LOG_WARNING,
                     "%s: stream %d (%s) has come back as %s in a form that the job was not "
                     "planned for, and is left out",
                     input->info.url, index, input->info.streams[index].codec,
                     avcodec_get_name(from->codecpar->codec_id));
        return 0;
    }
    lane->key_wait = packet->flags & AV_PKT_FLAG_KEY ? 0 : WEFT_MAX(lane->key_wait - 1, 0);
    packet->stream_index = index;
    av_packet_rescale_ts(packet, from->time_base, to->time_base);
    if (lane->key_wait > 0 || !retime(splicer, lane, context, packet))
        return 0;
    const int code = lane->is_new ? announce_header(lane, context, from->codecpar, packet) : 0;
    lane->is_new = false;
    return code < 0 ? code : 1;
}
