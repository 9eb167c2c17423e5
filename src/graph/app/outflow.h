/* The rules for what enters an application's stream, whether a node or the program sends it. */
#ifndef WEFT_GRAPH_APP_OUTFLOW_H
#define WEFT_GRAPH_APP_OUTFLOW_H

#include "graph/app/checked.h"
#include "graph/app/values.h"

typedef struct WeftOutflow {
    const WeftWire *wire;
    const char *type;            /* The wire's. */
    const WeftPacketType *known; /* Packets of this type have been found to suit it. */
    int64_t last;                /* The time of the last packet, or unset. */
    int64_t bound;               /* The earliest time allowed; INT64_MAX once it has ended. */
} WeftOutflow;

static inline WeftOutflow weft_outflow_begin(const WeftWire *wire)
{
    return (WeftOutflow){
        .wire = wire, .type = wire->type, .last = WEFT_TIME_UNSET, .bound = WEFT_TIME_PRE_STREAM};
}

/* True for the usual packet, which needs no closer look. */
static inline bool weft_outflow_is_plain(const WeftOutflow *flow, const WeftPacket *packet,
                                         int64_t time)
{
    return time >= flow->bound && time >= WEFT_TIME_MIN && time < WEFT_TIME_MAX && packet &&
           (!flow->type || packet->type == flow->known);
}

/* Fails unless the packet may be sent at `time`. With `unordered`, any time will do. */
WeftStatus weft_outflow_check(WeftOutflow *flow, const WeftPacket *packet, int64_t time,
                              bool unordered, WeftError *err);

/* Whether no packet can follow one at `time`. */
static inline bool weft_time_is_final(int64_t time)
{
    return time < WEFT_TIME_MIN || time >= WEFT_TIME_MAX;
}

#endif
