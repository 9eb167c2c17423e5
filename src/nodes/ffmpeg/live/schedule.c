/* When a live input's packets are due, and what is dropped for being late.
 *
 * A packet is due when a player would show it that began with the first packet and paused whenever
 * it ran dry. So a burst, as after a stall or from a playlist, makes nothing late: only a job that
 * is slower than real time does. Inputs share that player's clock, since they wait for each other.
 */
#include "nodes/ffmpeg/live/live.h"

enum {
    LATE_MS = 1000,     /* A frame is decoded, for the sake of later ones, and then dropped. */
    HOPELESS_MS = 4000, /* That has not helped, so packets go too, and sound with them. */
    LONGEST_LEAD_MS = 10000,
    /* Dropping does not speed up a slow decoder, which must not drop every frame for that. */
    LONGEST_DROPPING_NS = 500000000
};

struct WeftAvSchedule {
    const WeftAvInput *input;
    int64_t first_us, first_ms;
    int *key_waits; /* For each stream: how many more packets to drop, unless one is a key frame. */
    int64_t warning_due_ns;
};

static int64_t clock_ms(const WeftAv *av)
{
    return (weft_clock_ns() - av->created_ns) / 1000000;
}

/* A packet has room for the low 32 bits of a time. Zero is no time. */
static void write_time(AVPacket *packet, int64_t time_ms)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never used as a pointer. */
    packet->opaque = (void *)(uintptr_t)((uint32_t)time_ms | 1);
}

static int32_t age_ms(const AVPacket *packet, int64_t now_ms)
{
    return packet->opaque ? (int32_t)((uint32_t)now_ms - (uint32_t)(uintptr_t)packet->opaque) : 0;
}

WeftAvSchedule *weft_av_schedule_create(const WeftAvInput *input)
{
    WeftAv *av = input->scope.av;
    WeftAvSchedule *schedule = WEFT_NEW(&av->arena, WeftAvSchedule, 1);
    int *key_waits = WEFT_NEW(&av->arena, int, input->info.stream_count);
    if (!schedule || !key_waits)
        return NULL;
    *schedule =
        (WeftAvSchedule){.input = input, .first_us = AV_NOPTS_VALUE, .key_waits = key_waits};
    av->schedule_count++;
    return schedule;
}

void weft_av_schedule_stamp(const WeftAv *av, AVPacket *packet)
{
    write_time(packet, clock_ms(av));
}

static int32_t raise_to(WeftAtomic *atomic, int32_t least)
{
    int32_t value = weft_atomic_load(atomic);
    while (value < least && !weft_atomic_compare_exchange(atomic, value, least))
        value = weft_atomic_load(atomic);
    return WEFT_MAX(value, least);
}

static int64_t due_ms(WeftAvSchedule *schedule, const AVPacket *packet, int64_t now_ms)
{
    const WeftAvInput *input = schedule->input;
    const WeftRational base = input->info.streams[packet->stream_index].format.time_base;
    const int64_t time_us = weft_av_to_us(packet->dts, weft_av_q(base));
    if (schedule->first_us == AV_NOPTS_VALUE) {
        schedule->first_us = WEFT_MAX(time_us, input->span.start_us);
        schedule->first_ms = now_ms;
    }
    const double speed = input->read_rate > 0 ? input->read_rate : 1;
    const int64_t played_ms =
        (int64_t)av_clipd((double)av_sat_sub64(time_us, schedule->first_us) / 1e3 / speed, 0, 1e15);
    const int64_t arrival_ms =
        input->receiver ? now_ms - age_ms(packet, now_ms) : schedule->first_ms + played_ms;
    const int32_t lag_ms =
        raise_to(&input->scope.av->lag_ms, av_clipl_int32(arrival_ms - played_ms));
    return av_clip64(played_ms + lag_ms, arrival_ms, arrival_ms + LONGEST_LEAD_MS);
}

static void warn(const WeftAvInput *input, int64_t *due_ns, const char *what)
{
    if (weft_av_warning_is_due(due_ns))
        weft_log(&input->scope.av->desc.log, WEFT_LOG_WARNING,
                 "%s: the job cannot keep up; dropping %s", input->info.url, what);
}

bool weft_av_schedule_admit(WeftAvSchedule *schedule, AVPacket *packet)
{
    if (!schedule)
        return true;
    const WeftAvInput *input = schedule->input;
    WeftAv *av = input->scope.av;
    const int64_t now_ms = clock_ms(av);
    write_time(packet, due_ms(schedule, packet, now_ms));

    const bool is_video = input->info.streams[packet->stream_index].format.kind == WEFT_AV_VIDEO;
    int *key_wait = &schedule->key_waits[packet->stream_index];
    if (age_ms(packet, now_ms) > HOPELESS_MS) {
        *key_wait = is_video ? WEFT_AV_LONGEST_GOP : 1;
        warn(input, &schedule->warning_due_ns, "sound, and video up to a key frame");
    } else if (*key_wait > 0) {
        *key_wait = packet->flags & AV_PKT_FLAG_KEY ? 0 : *key_wait - 1;
    }
    if (*key_wait > 0 && is_video)
        weft_atomic_add(&av->counts.dropped_frames, 1);
    return *key_wait == 0;
}

/* Judged as it goes into the decoder, which may hold seconds of a slow camera's frames. */
void weft_av_lateness_note(WeftAvLateness *lateness, const WeftAvInput *input,
                           const AVPacket *packet)
{
    lateness->is_late = input->schedule && age_ms(packet, clock_ms(input->scope.av)) > LATE_MS;
}

bool weft_av_lateness_drops(WeftAvLateness *lateness, const WeftAvInput *input)
{
    const int64_t now = lateness->is_late ? weft_clock_ns() : 0;
    if (!lateness->dropping_since_ns)
        lateness->dropping_since_ns = now;
    if (!lateness->is_late || now - lateness->dropping_since_ns > LONGEST_DROPPING_NS) {
        lateness->dropping_since_ns = 0;
        return false;
    }
    weft_atomic_add(&input->scope.av->counts.dropped_frames, 1);
    warn(input, &lateness->warning_due_ns, "late frames");
    return true;
}

const WeftAvLiveCounts *weft_av_live_counts(const WeftAv *av)
{
    static const WeftAvLiveCounts none = {0};
    return av ? &av->counts : &none;
}
