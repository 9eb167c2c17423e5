/* Nodes that steer packets of any type without looking inside them. Each function adds one node;
 * weft_node_output(*out, 0) is its result. */
#ifndef WEFT_NODES_CORE_FLOW_H
#define WEFT_NODES_CORE_FLOW_H

#include "graph/network.h"

/* Takes every packet and keeps none. */
WeftStatus weft_null_sink_add(WeftNetwork *graph, WeftStream *input, WeftNode **out,
                              WeftError *err);

/* Times are in the stream's time base. Packets pass whole or not at all. */
typedef struct WeftTrimDesc {
    bool has_start, has_end, has_count;
    int64_t start;  /* Packets presented before this are dropped. */
    int64_t end;    /* The first packet whose key reaches this ends the stream. */
    uint64_t skip;  /* This many are dropped first. */
    uint64_t count; /* The stream ends when this many have passed. */
    int64_t shift;  /* Added to the times of those that pass. Needs the type's `retime`. */
} WeftTrimDesc;

WeftStatus weft_trim_add(WeftNetwork *graph, WeftStream *input, const WeftTrimDesc *desc,
                         WeftNode **out, WeftError *err);

/* How long a frame counts as, which decides the ones that are repeated. FFmpeg 5.1 takes the second
 * for a stream with no filter, and the third for one that has a filter and -r. */
typedef enum WeftRateLength {
    WEFT_RATE_LENGTH_EXACT,
    WEFT_RATE_LENGTH_ROUNDED, /* To whole output frames, unless that is none. */
    WEFT_RATE_LENGTH_CAPPED /* By the input's rate, and at most one, unless that rounds to more. */
} WeftRateLength;

typedef struct WeftRateDesc {
    WeftRational rate;       /* Frames a second. The output's time base is its inverse. */
    WeftRational input_rate; /* Gives a length to frames that have no duration. Optional. */
    /* Starts at the first frame's time. Default: at 0, repeating a first frame that is late. */
    bool keep_start;
    /* It only drops frames, and leaves gaps open, as FFmpeg's `-fps_mode vfr` does with a rate. */
    bool never_repeats;
    WeftRateLength length;
    /* Once this is not zero, gaps stay open: filling them would undo the shedding of load that made
     * them. Optional. */
    const WeftAtomic *shed;
} WeftRateDesc;

/* Makes the rate constant by repeating and dropping frames, as FFmpeg's `-fps_mode cfr` does.
 * Needs the type's `retime`. */
WeftStatus weft_rate_add(WeftNetwork *graph, WeftStream *input, const WeftRateDesc *desc,
                         WeftNode **out, WeftError *err);
/* What such a node did. Ask after the run. */
void weft_rate_counts(const WeftNode *node, uint64_t *repeated, uint64_t *dropped);

/* Sends each packet twice: at its time, and halfway to the next. Needs the type's `retime`. */
WeftStatus weft_fields_add(WeftNetwork *graph, WeftStream *input, WeftNode **out, WeftError *err);
WeftRational weft_fields_time_base(WeftRational base); /* Of its output. */

/* By default, each input's times count once all have started, and one that has ended repeats. */
typedef struct WeftSyncDesc {
    /* The others' times count only after the first input has ended, and they may start late. */
    bool has_main;
    bool side_lapses; /* With `has_main`: the others' times never count, and they do not repeat. */
    bool shortest;    /* It ends with the first input to end. */
    /* With `has_main` alone: it need not see the others' next packets if their bounds are later. */
    bool heeds_bounds;
} WeftSyncDesc;

/* Has an output for each input. At each time that counts, each sends its input's latest packet, if
 * there is one. The time base is the main input's, or else the common one. Needs `retime`. */
WeftStatus weft_sync_add(WeftNetwork *graph, WeftStream *const *inputs, size_t count,
                         const WeftSyncDesc *desc, WeftNode **out, WeftError *err);
/* A time base that holds the times of both, or else the microsecond. */
WeftRational weft_time_base_common(WeftRational a, WeftRational b);

/* Holds each packet until as much real time has passed since the first as their keys differ by. */
WeftStatus weft_pace_add(WeftNetwork *graph, WeftStream *input, WeftNode **out, WeftError *err);

#endif
