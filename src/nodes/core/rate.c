/* A constant frame rate. The output is a row of slots, one frame long, and times here are counted
 * in slots. The thresholds are FFmpeg's, so that the same frames are kept. */
#include <math.h>
#include <stdlib.h>

#include "nodes/core/flow.h"

/* A frame may end this far from its slot before one is repeated or dropped: more than a whole
 * slot, so that jitter alone changes nothing. */
static const double SLACK = 1.1;
/* The same where none is repeated. */
static const double DROP_SLACK = 0.6;
/* A last frame that would lose this many slots is held on purpose, and is not cut short. */
static const double HELD = 3;
/* A gap that would take more repeats than this, 30 hours at 30 fps, is a broken timestamp. */
static const double LONGEST_GAP = 3240000;

typedef struct Rate {
    WeftRateDesc desc;
    double slots_per_tick;
    int64_t next_slot;
    double end; /* Of the latest frame, by its own duration. */
    bool started;
    WeftPacket *previous;
    bool previous_sent;
    int64_t owed_previous, owed_current; /* Copies that this step has yet to send. */
    int64_t recent_gaps[3];              /* In copies of the previous frame. */
    uint64_t sent, received, dropped;
} Rate;

static double length_of(const Rate *rate, int64_t duration)
{
    const WeftRational in = rate->desc.input_rate, out = rate->desc.rate;
    const double usual =
        in.num > 0 && in.den > 0 ? (double)out.num * in.den / ((double)out.den * in.num) : 0;
    const double own = duration > 0 ? (double)duration * rate->slots_per_tick : usual;
    if (rate->desc.length == WEFT_RATE_LENGTH_EXACT)
        return own;
    /* Where every frame is repeated, the cap would show each early, and shorten the stream. */
    const bool rounds = rate->desc.length == WEFT_RATE_LENGTH_ROUNDED || usual >= 1.5;
    return rounds && rintf((float)own) > 0 ? rintf((float)own) : fmin(usual, 1);
}

/* To 1/65536, and then nudged away from zero, so that no decision rests on rounding a half. */
static double position_of(const Rate *rate, int64_t time)
{
    const double position = round((double)time * rate->slots_per_tick * 65536) / 65536;
    return position == floor(position) ? position : position + copysign(1.0 / 131072, position);
}

static WeftStatus plan_copies(Rate *rate, const WeftNode *node, const WeftPacket *packet,
                              WeftError *err)
{
    const WeftTiming timing = weft_packet_timing(packet);
    const int64_t time = timing.time == WEFT_NO_TIME ? packet->key : timing.time;
    double gap = position_of(rate, time) - (double)rate->next_slot;
    const bool skips = rate->started
                           ? gap > SLACK && rate->desc.shed && weft_atomic_load(rate->desc.shed)
                           : gap >= 0.5 && rate->desc.keep_start;
    if (skips && gap < 0x1p61) {
        rate->next_slot += llrint(gap);
        gap = 0;
    }
    rate->started = true;
    const double end = gap + length_of(rate, timing.duration);
    if (rate->desc.never_repeats) {
        if (end > DROP_SLACK && gap > 0 && gap < 0x1p61)
            rate->next_slot += llrint(gap);
        rate->received++;
        rate->owed_current = end > -DROP_SLACK - 1e-6; /* A tie is kept, as in BMF. */
        return WEFT_OK;
    }
    rate->end = (double)rate->next_slot + gap + (double)timing.duration * rate->slots_per_tick;
    if (end > LONGEST_GAP)
        return weft_fail(err, WEFT_DAMAGED,
                         "the frame at %.3f s would need %.0f repeats to keep the rate constant",
                         weft_time_seconds(time, weft_stream_time_base(weft_node_input(node, 0))),
                         end);

    const int64_t copies = end < -SLACK ? 0 : end > SLACK ? llrintf((float)end) : 1;
    const int64_t filling = gap > SLACK ? llrintf((float)(gap - 0.6)) : 0;
    rate->recent_gaps[rate->received++ % 3] = filling;
    rate->owed_previous = rate->previous ? filling : 0;
    rate->owed_current = copies - rate->owed_previous;
    return WEFT_OK;
}

static WeftStatus send_copy(Rate *rate, WeftNode *node, WeftError *err)
{
    const WeftTiming timing = {rate->next_slot++, 1};
    rate->previous_sent = true;
    rate->sent++;
    return weft_node_emit(node, 0, weft_packet_retime(rate->previous, timing, timing.time), err);
}

static void replace_previous(Rate *rate, WeftPacket *packet)
{
    rate->dropped += rate->previous && !rate->previous_sent;
    weft_packet_unref(rate->previous);
    rate->previous = weft_packet_ref(packet);
    rate->previous_sent = false;
}

static WeftStatus rate_process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Rate *rate = self;
    const WeftStatus status = step->resumed ? WEFT_OK : plan_copies(rate, node, step->packet, err);
    if (status != WEFT_OK)
        return status;
    if (rate->owed_previous > 0) {
        rate->owed_previous--;
        weft_node_again(node);
        return send_copy(rate, node, err);
    }
    if (rate->previous != step->packet)
        replace_previous(rate, step->packet);
    if (rate->owed_current <= 0)
        return WEFT_OK;
    if (--rate->owed_current > 0)
        weft_node_again(node);
    return send_copy(rate, node, err);
}

/* Where frames have been shorter than the gaps between them, the last gets the median gap too. */
static WeftStatus rate_flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Rate *rate = self;
    if (!step->resumed) {
        const int64_t *gaps = rate->recent_gaps;
        const int64_t low = WEFT_MIN(gaps[0], gaps[1]), high = WEFT_MAX(gaps[0], gaps[1]);
        rate->owed_previous = WEFT_MAX(low, WEFT_MIN(high, gaps[2]));
        const double left = rate->end - (double)rate->next_slot;
        if (rate->previous && left >= (double)rate->owed_previous + HELD && left < LONGEST_GAP)
            rate->owed_previous = llrint(left);
    }
    if (rate->owed_previous-- <= 0)
        return WEFT_OK;
    weft_node_again(node);
    return send_copy(rate, node, err);
}

static void rate_close(WeftNode *node, void *self)
{
    (void)node;
    replace_previous(self, NULL);
}

static const WeftNodeClass rate_class = {.name = "constant rate",
                                         .process = rate_process,
                                         .flush = rate_flush,
                                         .close = rate_close,
                                         .destroy = free};

WeftStatus weft_rate_add(WeftNetwork *graph, WeftStream *input, const WeftRateDesc *desc,
                         WeftNode **out, WeftError *err)
{
    const WeftPacketType *type = weft_stream_type(input);
    const WeftRational base = weft_stream_time_base(input);
    if (desc->rate.num <= 0 || desc->rate.den <= 0)
        return weft_fail(err, WEFT_INVALID, "the frame rate is %d/%d; it must be above zero",
                         (int)desc->rate.num, (int)desc->rate.den);
    if (!type->retime)
        return weft_fail(err, WEFT_UNSUPPORTED, "the rate of %s packets cannot be changed",
                         type->name);
    Rate *rate = calloc(1, sizeof *rate);
    if (!rate)
        return weft_fail_memory(err);
    rate->desc = *desc;
    rate->slots_per_tick = (double)base.num * desc->rate.num / ((double)base.den * desc->rate.den);
    const WeftStreamDesc output = {.type = type, .time_base = {desc->rate.den, desc->rate.num}};
    const WeftNodeDesc node = {.kind = &rate_class,
                               .self = rate,
                               .inputs = &input,
                               .input_count = 1,
                               .outputs = &output,
                               .output_count = 1};
    return weft_network_add(graph, &node, out, err);
}

void weft_rate_counts(const WeftNode *node, uint64_t *repeated, uint64_t *dropped)
{
    const Rate *rate = weft_node_self(node, &rate_class);
    *dropped = rate ? rate->dropped : 0;
    *repeated = rate ? rate->sent + rate->dropped - rate->received : 0;
}
