/* What the steps of lowering share. */
#ifndef WEFT_LOWER_LOWERING_H
#define WEFT_LOWER_LOWERING_H

#include "lower/chunking.h"
#include "lower/lower.h"

/* Filters that run as one node: native ones with one result, or a graph of libavfilter's. */
typedef struct WeftGroup {
    bool native;
    size_t level;          /* Higher than that of each group that it reads. */
    WeftElement **members; /* Producers first. */
    WeftPort *inputs, *outputs;
    size_t member_count, input_count, output_count;
    WeftChain chain;
    const WeftElement *gate; /* The member that lines up streams or doubles frames, or NULL. */
    bool drops_first, looks_ahead;
    WeftAvFilters *filters;
} WeftGroup;

/* One output of an element. */
typedef struct WeftEdge {
    size_t readers;    /* Of its frames: filters' pads, and tracks that are not copied. */
    bool leaves_group; /* Some reader is a track, or in another group. */
    bool feeds_kernel, is_tapped;
    WeftRoute *route; /* Its only reader, if that is a track. */
    WeftAvFormat format;
    WeftVideoFormat kept; /* The input's or the last that was asked for, which a file should get. */
    WeftStream *stream;
} WeftEdge;

typedef struct WeftVertex {
    bool is_wiring; /* A split, which no edge reads any longer. */
    size_t rank;    /* Its place among the filters, from 1. */
    size_t mark;    /* For searches. */
    /* Of a native filter: its kernel's last filter, and the port that its frames' times are from.
     */
    const WeftElement *kernel;
    WeftPort clock;
    bool is_gate;
    size_t level;
    size_t joined; /* Another element of its group, or itself. */
    WeftGroup *group;
    WeftEdge *edges;
    uint32_t picture; /* Its number in a kernel's chain. */
    WeftAvDecoder *decoder;
    WeftAvDecoderDesc decoder_desc;
} WeftVertex;

/* What is kept of an element from one round of grouping to the next. */
typedef struct WeftMemo {
    WeftPort *inputs; /* As written. */
    unsigned traits;  /* They show only once its input's format is known. */
} WeftMemo;

struct WeftLowering {
    WeftDescription *description;
    const WeftLowerDesc *desc;
    WeftArena *arena;
    WeftError *err;
    WeftRoute *routes; /* Of each sink in turn. */
    WeftVertex *vertices;
    WeftElement **filters; /* Producers first. */
    WeftGroup **groups;    /* Producers first. */
    size_t route_count, filter_count, group_count;
    WeftMemo *memos;
    WeftPort *written_ends; /* Of each route. */
    size_t last_mark;
    struct WeftSender *senders; /* Of commands. */
    bool heeds_time;            /* The groups depend on which filters do. */
};

static inline WeftVertex *weft_vertex_of(const WeftLowering *l, const WeftElement *element)
{
    return &l->vertices[element->index];
}

static inline WeftEdge *weft_edge_of(const WeftLowering *l, WeftPort port)
{
    return &weft_vertex_of(l, port.element)->edges[port.pad];
}

static inline bool weft_port_equal(WeftPort a, WeftPort b)
{
    return a.element == b.element && a.pad == b.pad;
}

/* Whether a track takes its stream's packets, not frames. */
static inline bool weft_route_takes_packets(const WeftRoute *route)
{
    return route->copied || route->track->desc.kind > WEFT_AV_AUDIO;
}

/* The steps, in order. */
WeftStatus weft_lower_routes(WeftLowering *l);
WeftStatus weft_lower_commands(WeftLowering *l);
WeftStatus weft_lower_wiring(WeftLowering *l);
WeftStatus weft_lower_retiming(WeftLowering *l);
WeftStatus weft_lower_kernels(WeftLowering *l);
WeftStatus weft_lower_groups(WeftLowering *l);
/* Sets `*again` if it has added filters. */
WeftStatus weft_lower_relays(WeftLowering *l, bool *again);
/* Sets `*again` if a native filter fell to libavfilter or showed a trait that matters, so that all
 * from the wiring on must be done anew. */
WeftStatus weft_lower_formats(WeftLowering *l, bool *again);
WeftStatus weft_lower_endings(WeftLowering *l);
WeftStatus weft_lower_chunking(WeftLowering *l); /* For a job in chunks. */
/* `out` has its network, and may have its device. */
WeftStatus weft_lower_build(WeftLowering *l, WeftLowered *out);
WeftStatus weft_lower_choose_device(WeftLowering *l, WeftLowered *out);

/* Puts the edges back as they were written, so that filters can be added before the next round. */
void weft_lower_unwire(WeftLowering *l);
/* Lists the filters, producers first, and counts the readers of each edge. */
WeftStatus weft_lower_sort(WeftLowering *l);
/* Whether it is one of libavfilter's that only choose frames or change their times. */
bool weft_element_retimes(const WeftElement *element);
/* Whether a native filter makes one frame from each, by its pixels alone, as far as is known. */
bool weft_filter_is_timeless(const WeftLowering *l, const WeftElement *filter);

/* For a job in chunks. */
WeftStatus weft_lower_check_chunkable(WeftLowering *l, const bool *makes_video);
/* Whether two of libavfilter's filters treat stand-ins alike, and so may share a graph. */
bool weft_chunking_may_join(const WeftElement *producer, const WeftElement *reader);
/* These two accept any job. The second leaves `out->node` NULL where no cue belongs. */
bool weft_chunking_skips(const WeftLowering *l, const WeftGroup *group);
WeftStatus weft_lower_add_cue(WeftLowering *l, WeftNetwork *graph, WeftPort port, WeftPart *out);

/* Adds the route's track to FFmpeg's muxer. */
WeftStatus weft_route_need_av(WeftLowering *l, WeftRoute *route);

/* Puts the element's place before the message, unless that has a place of its own. */
WeftStatus weft_lower_blame(WeftLowering *l, const WeftElement *element, WeftStatus status);
/* Moves the text into the arena. NULL when memory ran out. */
const char *weft_lower_keep_text(WeftLowering *l, WeftText *text);

#endif
