#include "nodes/calculators/common.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "graph/bmf/task.h"
#include "nodes/calculators/calculators.h"

const WeftNodeTypeDesc *const weft_calculator_types[] = {
    &weft_constant_side_packet_calculator,
    &weft_counting_source_calculator,
    &weft_flow_limiter_calculator,
    &weft_gate_calculator,
    &weft_merge_calculator,
    &weft_mux_calculator,
    &weft_packet_cloner_calculator,
    &weft_packet_resampler_calculator,
    &weft_pass_through_calculator,
    &weft_previous_loopback_calculator,
    &weft_round_robin_demux_calculator,
    NULL,
};

void weft_calculator_declare(WeftContext *context, const WeftPortDesc *ports, size_t count,
                             WeftTimingDesc timing)
{
    for (size_t i = 0; i < count; i++) {
        WeftPortDesc port = ports[i];
        port.struct_size = sizeof port;
        weft_context_declare(context, &port);
    }
    timing.struct_size = sizeof timing;
    weft_context_set_timing(context, &timing);
}

WeftStatus weft_calculator_expect_outputs(const WeftContext *context, const char *tag,
                                          size_t wanted, WeftError *err)
{
    const size_t count = weft_context_port_count(context, WEFT_OUTPUT, tag);
    if (count == wanted)
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID,
                     "it passes on %zu of its inputs, but has %zu output%s for them\n"
                     "hint: give it one output_stream for each",
                     wanted, count, count == 1 ? "" : "s");
}

bool weft_calculator_has(const WeftContext *context, WeftPortKind kind, const char *tag)
{
    return weft_context_port_count(context, kind, tag) > 0;
}

WeftPortDesc weft_calculator_side_port(const WeftContext *context, const char *tag,
                                       const char *type)
{
    return (WeftPortDesc){.kind = WEFT_SIDE_INPUT,
                          .tag = tag,
                          .type = type,
                          .optional = !weft_calculator_has(context, WEFT_SIDE_INPUT, tag)};
}

WeftPacket *weft_calculator_side(const WeftContext *context, const char *tag)
{
    return weft_context_side_input(context, weft_context_port(context, WEFT_SIDE_INPUT, tag, 0));
}

WeftStatus weft_calculator_side_int(const WeftContext *context, const char *tag, int64_t least,
                                    int64_t *value, WeftError *err)
{
    const WeftPacket *packet = weft_calculator_side(context, tag);
    if (!packet)
        return WEFT_OK;
    const WeftStatus status = weft_packet_get_int(packet, value, err);
    if (status != WEFT_OK || *value >= least)
        return status;
    return weft_fail(err, WEFT_INVALID,
                     "the side packet %s is %" PRId64 ", but must be at least %" PRId64, tag,
                     *value, least);
}

WeftStatus weft_calculator_pass_header(WeftContext *context, size_t input, size_t output,
                                       WeftError *err)
{
    WeftPacket *header = weft_context_header(context, input);
    return header ? weft_context_set_header(context, output, weft_packet_ref(header), err)
                  : WEFT_OK;
}

WeftStatus weft_calculator_pass_headers(WeftContext *context, size_t count, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = weft_calculator_pass_header(context, i, i, err);
    return status;
}

WeftStatus weft_calculator_pass_packets(WeftContext *context, size_t count, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = weft_calculator_forward(context, i, weft_context_input(context, i), err);
    return status;
}

WeftStatus weft_calculator_forward(WeftContext *context, size_t output, WeftPacket *packet,
                                   WeftError *err)
{
    if (!packet)
        return WEFT_OK;
    return weft_context_emit(context, output, weft_packet_ref(packet), weft_packet_time(packet),
                             err);
}

int64_t weft_time_after(int64_t time)
{
    if (time >= WEFT_TIME_MAX || time == WEFT_TIME_PRE_STREAM)
        return INT64_MAX;
    return WEFT_MAX(time + 1, WEFT_TIME_MIN);
}

int64_t weft_calculator_settled(const WeftContext *context, size_t input)
{
    const WeftPacket *packet = weft_context_input(context, input);
    if (packet)
        return weft_packet_time(packet);
    const int64_t bound = weft_context_input_bound(context, input);
    if (bound <= WEFT_TIME_MIN || bound == WEFT_TIME_POST_STREAM)
        return WEFT_TIME_UNSTARTED;
    return WEFT_MIN(bound - 1, WEFT_TIME_MAX);
}

static size_t weight(const WeftBacklogItem *item)
{
    return sizeof *item + (item->packet ? sizeof *item->packet + item->packet->bytes : 0);
}

WeftStatus weft_backlog_push(WeftBacklog *backlog, WeftBacklogItem item, WeftError *err)
{
    if (backlog->first > backlog->count) {
        memmove(backlog->items, backlog->items + backlog->first, backlog->count * sizeof item);
        backlog->first = 0;
    }
    if (!WEFT_GROW(backlog->items, backlog->capacity, backlog->first + backlog->count + 1))
        return weft_fail_memory(err);
    weft_packet_ref(item.packet);
    backlog->bytes += weight(&item);
    backlog->items[backlog->first + backlog->count++] = item;
    return WEFT_OK;
}

const WeftBacklogItem *weft_backlog_at(const WeftBacklog *backlog, size_t index)
{
    return index < backlog->count ? &backlog->items[backlog->first + index] : NULL;
}

void weft_backlog_pop(WeftBacklog *backlog)
{
    backlog->bytes -= weight(&backlog->items[backlog->first]);
    weft_packet_unref(backlog->items[backlog->first++].packet);
    backlog->count--;
}

void weft_backlog_release(WeftBacklog *backlog)
{
    while (backlog->count)
        weft_backlog_pop(backlog);
    free(backlog->items);
    *backlog = (WeftBacklog){0};
}

WeftStatus weft_backlog_check(const WeftContext *context, uint64_t bytes, size_t awaited,
                              WeftError *err)
{
    const uint64_t budget = weft_context_home(context)->memory;
    if (bytes <= budget)
        return WEFT_OK;
    return weft_fail(err, WEFT_FAILED,
                     "what it holds while it waits for the stream '%s' has passed the memory "
                     "budget of %" PRIu64 " bytes\n"
                     "hint: send on that stream or advance its bound sooner, or raise the budget",
                     weft_context_written(context)->ports[WEFT_INPUT].items[awaited].name, budget);
}
