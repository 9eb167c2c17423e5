/* The null sink, trimming and pacing. */
#include "nodes/core/flow.h"

#include <stdlib.h>

/* Adds a node whose output is of the same kind as its input. `self` is NULL if memory ran out. */
static WeftStatus add_relay(WeftNetwork *graph, const WeftNodeClass *kind, void *self,
                            WeftStream *input, WeftNode **out, WeftError *err)
{
    if (!self)
        return weft_fail_memory(err);
    const WeftStreamDesc output = {.type = weft_stream_type(input),
                                   .time_base = weft_stream_time_base(input)};
    const WeftNodeDesc desc = {.kind = kind,
                               .self = self,
                               .inputs = &input,
                               .input_count = 1,
                               .outputs = &output,
                               .output_count = 1};
    return weft_network_add(graph, &desc, out, err);
}

static WeftStatus discard(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)node;
    (void)self;
    (void)step;
    (void)err;
    return WEFT_OK;
}

WeftStatus weft_null_sink_add(WeftNetwork *graph, WeftStream *input, WeftNode **out, WeftError *err)
{
    static const WeftNodeClass kind = {.name = "null", .process = discard};
    const WeftNodeDesc desc = {.kind = &kind, .inputs = &input, .input_count = 1};
    return weft_network_add(graph, &desc, out, err);
}

typedef struct Trim {
    WeftTrimDesc desc;
    uint64_t seen, passed;
} Trim;

/* Times come from files, so the sum saturates. */
static int64_t shifted(int64_t time, int64_t shift)
{
    if (time == WEFT_NO_TIME)
        return time;
    if (shift > 0)
        return time > INT64_MAX - shift ? INT64_MAX : time + shift;
    return time <= INT64_MIN - shift ? INT64_MIN + 1 : time + shift;
}

static WeftStatus trim_advance(WeftNode *node, void *self, int64_t bound, WeftError *err)
{
    (void)err;
    const Trim *trim = self;
    const WeftTrimDesc *desc = &trim->desc;
    if ((desc->has_count && trim->passed >= desc->count) || (desc->has_end && bound >= desc->end))
        weft_node_finish(node);
    else
        weft_node_advance(node, 0, shifted(bound, desc->shift));
    return WEFT_OK;
}

static WeftStatus trim_open(WeftNode *node, void *self, WeftError *err)
{
    return trim_advance(node, self, WEFT_NO_TIME, err);
}

static WeftStatus trim_process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Trim *trim = self;
    const WeftTrimDesc *desc = &trim->desc;
    WeftPacket *packet = step->packet;
    WeftTiming timing = weft_packet_timing(packet);
    const int64_t time = timing.time == WEFT_NO_TIME ? packet->key : timing.time;
    const bool early = trim->seen++ < desc->skip || (desc->has_start && time < desc->start);
    const bool late = desc->has_end && packet->key >= desc->end;
    if (!early && !late) {
        timing.time = shifted(timing.time, desc->shift);
        const int64_t key = weft_node_next_key(node, 0, shifted(packet->key, desc->shift));
        WeftPacket *result =
            desc->shift ? weft_packet_retime(packet, timing, key) : weft_packet_ref(packet);
        const WeftStatus status = weft_node_emit(node, 0, result, err);
        if (status != WEFT_OK)
            return status;
        trim->passed++;
    }
    /* Ending now, if nothing more can pass, spares a live source the wait for one more packet. */
    return trim_advance(node, self, packet->key + 1, err);
}

WeftStatus weft_trim_add(WeftNetwork *graph, WeftStream *input, const WeftTrimDesc *desc,
                         WeftNode **out, WeftError *err)
{
    static const WeftNodeClass kind = {.name = "trim",
                                       .open = trim_open,
                                       .process = trim_process,
                                       .advance = trim_advance,
                                       .destroy = free};
    if (desc->shift && !weft_stream_type(input)->retime)
        return weft_fail(err, WEFT_UNSUPPORTED, "trim: the times of %s packets cannot be changed",
                         weft_stream_type(input)->name);
    Trim *trim = malloc(sizeof *trim);
    if (trim)
        *trim = (Trim){.desc = *desc};
    return add_relay(graph, &kind, trim, input, out, err);
}

typedef struct Pace {
    bool started;
    int64_t origin_ns; /* What the clock reads at key 0. */
} Pace;

static WeftStatus pace_process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    static const WeftRational nanosecond = {1, 1000000000};
    Pace *pace = self;
    const WeftRational base = weft_stream_time_base(weft_node_input(node, 0));
    const int64_t time_ns = weft_time_rescale(step->packet->key, base, nanosecond, WEFT_ROUND_UP);
    const int64_t now = weft_clock_ns();
    if (!pace->started)
        *pace = (Pace){true, shifted(now, -WEFT_MAX(time_ns, -INT64_MAX))};
    const int64_t due = shifted(time_ns, pace->origin_ns);
    if (due <= now)
        return weft_node_emit(node, 0, weft_packet_ref(step->packet), err);
    /* A merge downstream need not wait for this packet to know that none comes before it. */
    weft_node_advance(node, 0, step->packet->key);
    weft_node_again_at(node, due);
    return WEFT_OK;
}

WeftStatus weft_pace_add(WeftNetwork *graph, WeftStream *input, WeftNode **out, WeftError *err)
{
    static const WeftNodeClass kind = {
        .name = "pace", .process = pace_process, .advance = weft_node_pass_bound, .destroy = free};
    return add_relay(graph, &kind, calloc(1, sizeof(Pace)), input, out, err);
}
