#include "nodes/calculators/sampling.h"

#include <math.h>

#include "base/hash.h"

static const double SECOND = 1e6;

void weft_sampler_seed(WeftSampler *sampler, const char *seed)
{
    WeftHash hash;
    weft_hash_begin(&hash);
    weft_hash_add_string(&hash, seed);
    const WeftDigest digest = weft_hash_end(&hash);
    for (size_t i = 0; i < sizeof sampler->random; i++)
        sampler->random = sampler->random << 8 | digest.bytes[i];
}

/* SplitMix64's finaliser. */
static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

static int64_t draw_below(WeftSampler *s, int64_t limit)
{
    s->random += UINT64_C(0x9E3779B97F4A7C15);
    return (int64_t)(scramble(s->random) % (uint64_t)limit);
}

static int64_t period(const WeftSampler *s)
{
    return (int64_t)(SECOND / s->rate);
}

/* These two round as MediaPipe does, in seconds, so that the same times come out. */
static int64_t periods_in(const WeftSampler *s, int64_t span)
{
    return llround((double)span / SECOND * s->rate);
}

static int64_t span_of(const WeftSampler *s, int64_t periods)
{
    return llround((double)periods / s->rate * SECOND);
}

static void start(WeftSampler *s, int64_t time)
{
    s->started = true;
    if (s->sampling == WEFT_SAMPLING_REGULAR) {
        s->next = s->origin =
            s->base == WEFT_TIME_UNSET ? time : s->base + span_of(s, periods_in(s, time - s->base));
        return;
    }
    s->origin = s->period_start = s->sampling == WEFT_SAMPLING_REPRODUCIBLE ? 0 : time;
    s->next = s->period_start + draw_below(s, period(s));
}

static void enter_next_period(WeftSampler *s)
{
    if (s->sampling == WEFT_SAMPLING_REGULAR) {
        s->next = s->origin + span_of(s, ++s->periods);
        return;
    }
    const int64_t length = period(s), jitter = (int64_t)(SECOND * s->jitter / s->rate);
    const int64_t step = length - jitter + draw_below(s, 2 * jitter + 1);
    s->period_start += length;
    s->period_sampled = false;
    s->candidates = 0;
    s->next += s->sampling == WEFT_SAMPLING_JITTER ? WEFT_MAX(step, 1) : step;
    if (s->sampling == WEFT_SAMPLING_JITTER)
        return;
    if (s->next < s->period_start)
        s->next = 2 * s->period_start - s->next - 1;
    else if (s->next >= s->period_start + length)
        s->next = 2 * (s->period_start + length) - s->next - 1;
}

static WeftStatus send(const WeftSampler *s, WeftContext *context, WeftPacket *packet, int64_t time,
                       WeftError *err)
{
    const int64_t margin = s->round_limits ? period(s) / 2 : 0;
    if (time + margin < s->start || time - margin >= s->end)
        return WEFT_OK;
    return weft_context_emit(context, s->output, weft_packet_ref(packet), time, err);
}

/* Whichever of the last packet and the new one stands for the coming sample; NULL if that cannot be
 * known yet. */
static WeftPacket *choose(const WeftSampler *s, WeftPacket *packet)
{
    const int64_t time = weft_packet_time(packet);
    if (s->sampling == WEFT_SAMPLING_REGULAR) {
        const int64_t index = periods_in(s, time - s->origin);
        if (index != s->periods && s->last)
            return index > s->periods ? s->last : NULL;
    }
    if (time < s->next)
        return NULL;
    if (!s->last)
        return packet;
    const int64_t lead = (s->next - weft_packet_time(s->last)) - (time - s->next);
    return lead > 0 || (lead == 0 && s->sampling != WEFT_SAMPLING_REPRODUCIBLE) ? packet : s->last;
}

/* Takes one sample or passes one period. Sets `*done` when `packet` allows neither. */
static WeftStatus step(WeftSampler *s, WeftContext *context, WeftPacket *packet, bool *done,
                       WeftError *err)
{
    const bool reproducible = s->sampling == WEFT_SAMPLING_REPRODUCIBLE;
    if (reproducible && (s->period_sampled || !s->last) &&
        weft_packet_time(packet) >= s->period_start + period(s)) {
        enter_next_period(s);
        return WEFT_OK;
    }
    WeftPacket *chosen = s->period_sampled ? NULL : choose(s, packet);
    *done = !chosen;
    if (!chosen)
        return WEFT_OK;
    const WeftStatus status = send(s, context, chosen, s->next, err);
    if (reproducible)
        s->period_sampled = true;
    else
        enter_next_period(s);
    return status;
}

static void keep(WeftPacket **slot, WeftPacket *packet)
{
    weft_packet_unref(*slot);
    *slot = weft_packet_ref(packet);
}

/* Whether a stream that ended now would owe its last period a sample from `packet` or one near it.
 * Unreflected jitter has no periods, so it only sees to it that a short stream gives something. */
static bool is_candidate(const WeftSampler *s, const WeftPacket *packet)
{
    if (s->sampling == WEFT_SAMPLING_REFLECTED)
        return weft_packet_time(packet) >= s->period_start;
    return s->sampling == WEFT_SAMPLING_JITTER && s->period_start == s->origin;
}

WeftStatus weft_sampler_add(WeftSampler *s, WeftContext *context, WeftPacket *packet,
                            bool *unfinished, WeftError *err)
{
    const int64_t time = weft_packet_time(packet);
    if (!s->started)
        start(s, time);
    WeftStatus status = WEFT_OK;
    bool done = false;
    for (int i = 0; i < WEFT_CALCULATOR_BURST && !done && status == WEFT_OK; i++)
        status = step(s, context, packet, &done, err);
    *unfinished = !done;
    if (!done)
        return status;
    keep(&s->last, packet);
    /* This leaves the generator alone, so that samples' times do not depend on the input's rate. */
    if (is_candidate(s, packet) && scramble(s->random ^ (uint64_t)time) % ++s->candidates == 0)
        keep(&s->spare, packet);
    weft_context_advance(context, s->output,
                         s->sampling == WEFT_SAMPLING_REFLECTED || s->candidates ? s->period_start
                                                                                 : s->next);
    return WEFT_OK;
}

WeftStatus weft_sampler_finish(WeftSampler *s, WeftContext *context, WeftError *err)
{
    if (s->candidates)
        return send(s, context, s->spare, weft_packet_time(s->spare), err);
    if (!s->last)
        return WEFT_OK;
    const bool owed =
        s->sampling == WEFT_SAMPLING_REGULAR
            ? s->flush && periods_in(s, weft_packet_time(s->last) - s->origin) == s->periods
            : s->sampling == WEFT_SAMPLING_REPRODUCIBLE && !s->period_sampled;
    return owed ? send(s, context, s->last, s->next, err) : WEFT_OK;
}

void weft_sampler_release(WeftSampler *s)
{
    weft_packet_unref(s->last);
    weft_packet_unref(s->spare);
}
