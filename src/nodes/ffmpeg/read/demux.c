/* The node that reads an input's packets, and shifts and mends their times. */
#include "nodes/ffmpeg/damage/damage.h"
#include "nodes/ffmpeg/live/live.h"
#include "nodes/ffmpeg/read/dash.h"

enum {
    /* Audio or video that is silent for this long has a gap; less is only coarse interleaving. */
    GAP_US = 3000000,
    /* In a format whose clock may restart, a larger step forward or back is such a restart. */
    JUMP_FORWARD_US = 10000000,
    JUMP_BACK_US = 100000,
    RETRY_NS = 5000000
};

typedef struct Lane {
    AVRational base;
    bool sparse, seen;
    int64_t end;                /* Of the span. */
    int64_t last_dts, next_dts; /* Shifted; AV_NOPTS_VALUE before the first packet. */
    int64_t shift_us;           /* Of its last packet. */
    int64_t frame_ticks;        /* For packets that have no duration. */
    int64_t whole_frame_ticks;  /* Of audio whose frames all have one size. */
} Lane;

/* What has been read, and waits while damage before it is told. */
typedef enum Held { HELD_NOTHING, HELD_PACKET, HELD_USELESS_PACKET, HELD_FAILURE, HELD_END } Held;

typedef struct Demuxer {
    WeftAvScope scope;
    WeftAvInput *input;
    Lane *lanes;
    AVPacket *packet;
    Held held;
    WeftAvInspector *inspector;
    WeftAvSequence sequence;
    WeftAvDash *dash;
    size_t peeked_given;
    int64_t shift_us;
    int32_t loops_left;
    bool pass_has_packets;
    int64_t first_us, clock_us, end_us; /* Of the packets so far. */
    int64_t started_ns;
} Demuxer;

static void destroy_demuxer(void *object)
{
    av_packet_free(&((Demuxer *)object)->packet);
}

static WeftStatus open_demuxer(WeftNode *node, void *self, WeftError *err)
{
    (void)err;
    const Demuxer *demuxer = self;
    for (size_t i = 0; i < demuxer->input->info.stream_count; i++)
        if (demuxer->input->info.streams[i].format.kind == WEFT_AV_ATTACHMENT)
            weft_node_end_output(node, i);
    return WEFT_OK;
}

static bool is_followed(const WeftAvInput *input, size_t stream)
{
    return stream < WEFT_MIN(input->info.stream_count, 64) && (input->followed >> stream & 1) &&
           !input->info.streams[stream].is_cover;
}

/* Returns whether any stream is still wanted. */
static bool discard_unwanted(WeftNode *node, const Demuxer *demuxer)
{
    const WeftAvInput *input = demuxer->input;
    bool any = false;
    for (size_t i = 0; i < input->context->nb_streams; i++) {
        const bool wanted = i < input->info.stream_count && weft_node_wanted(node, i);
        const bool reads =
            (wanted || is_followed(input, i)) && !weft_av_dash_has_ended(demuxer->dash, i);
        input->context->streams[i]->discard = reads ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
        any |= wanted;
    }
    return any;
}

static int read_packet(Demuxer *demuxer)
{
    WeftAvInput *input = demuxer->input;
    if (input->receiver)
        return weft_av_receiver_read(input->receiver, demuxer->packet);
    if (demuxer->peeked_given < input->peeked_count) {
        av_packet_move_ref(demuxer->packet, input->peeked[demuxer->peeked_given++]);
        demuxer->sequence.next++;
        return 0;
    }
    const int earlier = input->peek_error;
    input->peek_error = 0;
    /* In DASH, what ended while it was probed may be a stream that nobody wants. */
    if (earlier && !demuxer->sequence.is_numbered && !(demuxer->dash && earlier == AVERROR_EOF))
        return earlier;
    if (weft_av_dash_is_over(demuxer->dash))
        return AVERROR_EOF;
    return weft_av_sequence_read(&demuxer->sequence, input, demuxer->packet);
}

static WeftStatus rewind_input(WeftNode *node, Demuxer *demuxer, WeftError *err)
{
    WeftAvInput *input = demuxer->input;
    const int code =
        avformat_seek_file(input->context, -1, INT64_MIN, input->origin_us, input->origin_us, 0);
    if (code < 0 && av_seek_frame(input->context, -1, input->origin_us, 0) < 0 &&
        av_seek_frame(input->context, -1, 0, AVSEEK_FLAG_BYTE) < 0)
        return weft_av_fail(&input->scope, err, WEFT_IO, code, "%s: cannot rewind it",
                            input->info.url);
    demuxer->shift_us = av_sat_sub64(demuxer->end_us, input->origin_us);
    demuxer->loops_left -= demuxer->loops_left > 0;
    demuxer->pass_has_packets = false;
    weft_av_dash_rewind(demuxer->dash);
    /* An empty stream would keep an endless loop running after the others had been cut. */
    for (size_t i = 0; i < input->info.stream_count; i++)
        if (!demuxer->lanes[i].seen && !input->span.has_start)
            weft_node_end_output(node, i);
    return WEFT_OK;
}

static WeftStatus stop_reading(WeftNode *node, Demuxer *demuxer, int code, WeftError *err)
{
    if (weft_atomic_load(weft_node_cancel_flag(node)))
        return weft_fail(err, WEFT_CANCELLED, "cancelled");
    WeftAvInput *input = demuxer->input;
    code = weft_av_link_correct_end(&input->link, &input->scope, input->context, code);
    bool goes_on;
    const WeftStatus status = weft_av_inspect_stop(demuxer->inspector, node, code, &goes_on, err);
    demuxer->held = goes_on ? HELD_FAILURE : HELD_END;
    return status;
}

static WeftStatus end_pass(WeftNode *node, Demuxer *demuxer, WeftError *err)
{
    weft_av_inspector_end_pass(demuxer->inspector);
    if (demuxer->loops_left && demuxer->pass_has_packets)
        return rewind_input(node, demuxer, err);
    weft_node_finish(node);
    return WEFT_OK;
}

/* Leaves the packet shifted, and with a decode time. Returns whether the clock has restarted. */
static bool mend_times(Demuxer *demuxer, Lane *lane, AVPacket *packet)
{
    const WeftAvInput *input = demuxer->input;
    weft_av_shift_packet(packet, weft_av_from_us(demuxer->shift_us, lane->base));

    if ((input->context->iformat->flags & AVFMT_TS_DISCONT) && !input->keep_times &&
        !input->receiver && !lane->sparse && lane->seen && packet->dts != AV_NOPTS_VALUE) {
        const int64_t jump = av_sat_sub64(packet->dts, lane->next_dts);
        const int64_t back = av_sat_sub64(lane->last_dts, packet->dts);
        if (weft_av_to_us(jump, lane->base) > JUMP_FORWARD_US ||
            weft_av_to_us(back, lane->base) > JUMP_BACK_US) {
            demuxer->shift_us = av_sat_sub64(demuxer->shift_us, weft_av_to_us(jump, lane->base));
            weft_av_shift_packet(packet, av_sat_sub64(0, jump));
        }
    }

    const int64_t duration = packet->duration > 0 ? packet->duration : lane->frame_ticks;
    const int delay = input->probed->streams[packet->stream_index]->codecpar->video_delay;
    if (packet->dts == AV_NOPTS_VALUE && lane->seen && (delay || packet->pts == AV_NOPTS_VALUE)) {
        packet->dts = lane->next_dts;
    } else if (packet->dts == AV_NOPTS_VALUE) {
        const int64_t shown =
            packet->pts != AV_NOPTS_VALUE
                ? packet->pts
                : weft_av_from_us(demuxer->shift_us + input->origin_us, lane->base);
        packet->dts = av_sat_sub64(shown, delay * WEFT_MIN(duration, INT32_MAX));
    }
    lane->seen = true;
    lane->last_dts = packet->dts;
    lane->next_dts = av_sat_add64(packet->dts, duration);

    const int64_t shown = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    /* Decoders give the last audio frame whole, whatever its stated duration. A loop that began
     * sooner would push the sound later on every pass. */
    const int64_t length = WEFT_MAX(duration, lane->whole_frame_ticks);
    if (!(packet->flags & AV_PKT_FLAG_DISCARD))
        demuxer->end_us =
            WEFT_MAX(demuxer->end_us, weft_av_to_us(av_sat_add64(shown, length), lane->base));

    const bool restarted = lane->shift_us != demuxer->shift_us;
    lane->shift_us = demuxer->shift_us;
    return restarted;
}

/* Tells the consumers of silent streams how far the file has come, so that they need not wait. A
 * packet that comes later than promised keeps its time, and only loses its place in the order. */
static void advance_silent(WeftNode *node, Demuxer *demuxer, int64_t now_us)
{
    if (demuxer->first_us == AV_NOPTS_VALUE)
        demuxer->first_us = now_us;
    if (now_us <= demuxer->clock_us)
        return;
    demuxer->clock_us = now_us;
    const int64_t lagging_us = av_sat_sub64(now_us, GAP_US);
    for (size_t i = 0; i < demuxer->input->info.stream_count; i++) {
        const Lane *lane = &demuxer->lanes[i];
        if (!weft_node_wanted(node, i))
            continue;
        const int64_t heard_us =
            lane->seen ? weft_av_to_us(lane->next_dts, lane->base) : demuxer->first_us;
        if (!lane->sparse && heard_us >= lagging_us)
            continue;
        if (lane->sparse && weft_av_from_us(lagging_us, lane->base) >= lane->end)
            weft_node_end_output(node, i);
        else
            weft_node_advance(node, i,
                              weft_av_from_us(lane->sparse ? now_us : lagging_us, lane->base));
    }
}

static WeftStatus pass_on(WeftNode *node, Demuxer *demuxer, size_t stream, WeftError *err)
{
    const WeftAvInput *input = demuxer->input;
    AVPacket *packet = demuxer->packet;
    Lane *lane = &demuxer->lanes[stream];
    if (input->info.streams[stream].is_cover) {
        packet->pts = packet->dts = weft_av_from_us(input->span.start_us, lane->base);
        const WeftStatus status = weft_av_emit_coded(node, stream, packet, 0, err);
        weft_node_end_output(node, stream);
        return status;
    }

    if (packet->dts >= lane->end) {
        weft_node_end_output(node, stream);
        return WEFT_OK;
    }
    demuxer->pass_has_packets = true;
    const int64_t now_us = weft_av_to_us(packet->dts, lane->base);
    const bool is_in_time = lane->sparse || weft_av_schedule_admit(input->schedule, packet);
    const WeftStatus status =
        is_in_time ? weft_av_emit_coded(node, stream, packet, 0, err) : WEFT_OK;
    if (status != WEFT_OK || lane->sparse)
        return status;
    advance_silent(node, demuxer, now_us);

    if (input->read_rate > 0) {
        if (!demuxer->started_ns)
            demuxer->started_ns = weft_clock_ns();
        const double played_us =
            (double)demuxer->clock_us - (double)WEFT_MAX(demuxer->first_us, input->span.start_us);
        const double wait_ns = av_clipd(played_us * 1e3 / input->read_rate, 0, 1e18);
        weft_node_again_at(node, demuxer->started_ns + (int64_t)wait_ns);
    }
    return WEFT_OK;
}

static void take_packet(WeftNode *node, Demuxer *demuxer)
{
    const WeftAvInput *input = demuxer->input;
    AVPacket *packet = demuxer->packet;
    const size_t stream = (size_t)packet->stream_index;
    if (stream >= input->info.stream_count || !weft_node_wanted(node, stream)) {
        if (is_followed(input, stream))
            mend_times(demuxer, &demuxer->lanes[stream], packet);
        av_packet_unref(packet);
        return;
    }
    demuxer->held = HELD_PACKET;
    if (input->info.streams[stream].is_cover)
        return;
    Lane *lane = &demuxer->lanes[stream];
    const bool restarted = mend_times(demuxer, lane, packet);
    if (!weft_av_inspect_packet(demuxer->inspector, node, packet, lane->next_dts, restarted))
        demuxer->held = HELD_USELESS_PACKET;
}

static WeftStatus give_held(WeftNode *node, Demuxer *demuxer, WeftError *err)
{
    const Held held = demuxer->held;
    AVPacket *packet = held == HELD_PACKET || held == HELD_USELESS_PACKET ? demuxer->packet : NULL;
    bool must_yield = false;
    WeftStatus status = weft_av_inspector_tell(demuxer->inspector, node, packet, &must_yield, err);
    if (status != WEFT_OK || must_yield)
        return status;
    demuxer->held = HELD_NOTHING;
    if (held == HELD_END)
        status = end_pass(node, demuxer, err);
    else if (held == HELD_PACKET)
        status = pass_on(node, demuxer, (size_t)demuxer->packet->stream_index, err);
    av_packet_unref(demuxer->packet);
    return status;
}

static WeftStatus demux(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    Demuxer *demuxer = self;
    WeftAvInput *input = demuxer->input;
    weft_av_enter(&input->scope);
    if (!discard_unwanted(node, demuxer)) {
        weft_node_finish(node);
        return WEFT_OK;
    }

    if (demuxer->held)
        return give_held(node, demuxer, err);

    const int code = read_packet(demuxer);
    if (weft_av_dash_skips(demuxer->dash, demuxer->packet, code))
        return WEFT_OK;
    if (code == AVERROR(EAGAIN)) {
        weft_node_again_at(node, weft_clock_ns() + RETRY_NS);
        return WEFT_OK;
    }
    const WeftStatus status = code < 0 ? stop_reading(node, demuxer, code, err) : WEFT_OK;
    if (code >= 0)
        take_packet(node, demuxer);
    return status == WEFT_OK && demuxer->held ? give_held(node, demuxer, err) : status;
}

static void close_demuxer(WeftNode *node, void *self)
{
    (void)node;
    weft_av_receiver_stop(((Demuxer *)self)->input->receiver);
}

static const WeftNodeClass demux_class = {
    .name = "demux", .open = open_demuxer, .process = demux, .close = close_demuxer};

WeftStatus weft_av_demux_add(WeftNetwork *graph, WeftAvInput *input, WeftNode **out, WeftError *err)
{
    WeftAv *av = input->scope.av;
    const size_t count = input->info.stream_count;
    Demuxer *demuxer = weft_av_object(av, sizeof *demuxer, destroy_demuxer);
    Lane *lanes = WEFT_NEW(&av->arena, Lane, count);
    WeftStreamDesc *outputs = WEFT_NEW(&av->arena, WeftStreamDesc, count);
    const char *name = weft_arena_printf(&av->arena, "read %s", input->info.url);
    if (!demuxer || !lanes || !outputs || !name || !(demuxer->packet = av_packet_alloc()) ||
        !(demuxer->inspector = weft_av_inspector_create(input)) ||
        !weft_av_dash_create(input, &demuxer->dash))
        return weft_fail_memory(err);
    demuxer->input = input;
    demuxer->lanes = lanes;
    demuxer->sequence = weft_av_sequence_begin(input);
    demuxer->shift_us = input->shift_us;
    demuxer->loops_left = input->loops;
    demuxer->first_us = demuxer->clock_us = demuxer->end_us = AV_NOPTS_VALUE;

    for (size_t i = 0; i < count; i++) {
        const WeftAvFormat *format = &input->info.streams[i].format;
        const AVRational base = weft_av_q(format->time_base);
        /* Retimed video is cut by the decoder, which alone knows its times. */
        const bool retimed = format->kind == WEFT_AV_VIDEO && input->forced_rate.num;
        lanes[i] = (Lane){
            .base = base,
            .sparse = format->kind != WEFT_AV_VIDEO && format->kind != WEFT_AV_AUDIO,
            .end = retimed ? INT64_MAX : weft_av_cut(&input->span, base).end,
            .last_dts = AV_NOPTS_VALUE,
            .next_dts = AV_NOPTS_VALUE,
            .frame_ticks = format->frame_rate.num
                               ? av_rescale_q(1, av_inv_q(weft_av_q(format->frame_rate)), base)
                               : 0,
        };
        const AVCodecParameters *codec = input->probed->streams[i]->codecpar;
        if (format->kind == WEFT_AV_AUDIO && codec->sample_rate > 0)
            lanes[i].whole_frame_ticks =
                av_rescale_q(codec->frame_size, (AVRational){1, codec->sample_rate}, base);
        outputs[i] =
            (WeftStreamDesc){.type = &weft_av_coded_packet, .time_base = format->time_base};
    }
    const WeftNodeDesc desc = {.kind = &demux_class,
                               .self = demuxer,
                               .name = name,
                               .outputs = outputs,
                               .output_count = count};
    return weft_network_add(graph, &desc, out, err);
}
