/* What the calculators share. */
#ifndef WEFT_NODES_CALCULATORS_COMMON_H
#define WEFT_NODES_CALCULATORS_COMMON_H

#include "graph/app/registry.h"

extern const WeftNodeTypeDesc weft_pass_through_calculator, weft_gate_calculator,
    weft_mux_calculator, weft_round_robin_demux_calculator, weft_merge_calculator,
    weft_packet_cloner_calculator, weft_packet_resampler_calculator,
    weft_previous_loopback_calculator, weft_flow_limiter_calculator,
    weft_constant_side_packet_calculator, weft_counting_source_calculator;

/* The most packets that one call sends, so that a long burst meets back-pressure. */
enum { WEFT_CALCULATOR_BURST = 256 };

/* Declares `ports` and `timing`, whose `struct_size` may be left out. */
void weft_calculator_declare(WeftContext *context, const WeftPortDesc *ports, size_t count,
                             WeftTimingDesc timing);
/* Fails unless there are `wanted` outputs with `tag`, as weft_context_port_count() counts them. */
WeftStatus weft_calculator_expect_outputs(const WeftContext *context, const char *tag,
                                          size_t wanted, WeftError *err);

bool weft_calculator_has(const WeftContext *context, WeftPortKind kind, const char *tag);
/* A side input that a graph may leave out, but must set if it has it. */
WeftPortDesc weft_calculator_side_port(const WeftContext *context, const char *tag,
                                       const char *type);
WeftPacket *weft_calculator_side(const WeftContext *context, const char *tag); /* Or NULL. */
/* Reads a side packet that must be at least `least`. Without one, `*value` keeps what it holds. */
WeftStatus weft_calculator_side_int(const WeftContext *context, const char *tag, int64_t least,
                                    int64_t *value, WeftError *err);

/* Gives an output the header of an input, if that has one. */
WeftStatus weft_calculator_pass_header(WeftContext *context, size_t input, size_t output,
                                       WeftError *err);
/* These two pass each of the first `count` inputs to the output of the same number. */
WeftStatus weft_calculator_pass_headers(WeftContext *context, size_t count, WeftError *err);
WeftStatus weft_calculator_pass_packets(WeftContext *context, size_t count, WeftError *err);
/* Sends a lent packet at its own time. NULL sends nothing. */
WeftStatus weft_calculator_forward(WeftContext *context, size_t output, WeftPacket *packet,
                                   WeftError *err);

/* Earlier than any packet, and later than WEFT_TIME_UNSET. */
#define WEFT_TIME_UNSTARTED (WEFT_TIME_UNSET + 1)

/* The bound that follows a packet at `time`; INT64_MAX if no packet can. */
int64_t weft_time_after(int64_t time);
/* The time of an input's packet, or without one, the latest time at which it can give no more. */
int64_t weft_calculator_settled(const WeftContext *context, size_t input);

/* A queue of times, each with a packet or a number. A zeroed one is empty. */
typedef struct WeftBacklogItem {
    int64_t time, mark;
    WeftPacket *packet;
} WeftBacklogItem;

typedef struct WeftBacklog {
    WeftBacklogItem *items;
    size_t first, count, capacity;
    uint64_t bytes; /* Of the items and their packets. */
} WeftBacklog;

/* Takes a new reference to the item's packet. */
WeftStatus weft_backlog_push(WeftBacklog *backlog, WeftBacklogItem item, WeftError *err);
const WeftBacklogItem *weft_backlog_at(const WeftBacklog *backlog, size_t index); /* Or NULL. */
void weft_backlog_pop(WeftBacklog *backlog);
void weft_backlog_release(WeftBacklog *backlog);
/* Backlogs are beyond the scheduler's sight. This fails if a node's hold more than the graph's
 * budget while they wait for the input `awaited`. */
WeftStatus weft_backlog_check(const WeftContext *context, uint64_t bytes, size_t awaited,
                              WeftError *err);

#endif
