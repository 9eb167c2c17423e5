/* From a description to the graph that runs. */
#ifndef WEFT_LOWER_LOWER_H
#define WEFT_LOWER_LOWER_H

#include <weft/device.h>

#include "lower/description.h"
#include "plan/chain.h"

typedef struct WeftLowerDesc {
    /* A named device must open. Otherwise one is opened only if there is a kernel to run. */
    WeftDeviceDesc device;
    WeftDevice *shared_device; /* Optional: it is lent, and used in place of `device`. */
    WeftNetworkDesc graph;
    struct WeftFrameCapture *capture; /* Optional. The kernels join it. */
    struct WeftDebugging *debugging;  /* Optional. */
    double float_span;                /* As in WeftChain, for filters that make one kernel. */
    bool no_fuse;
    bool is_island; /* It is part of an application's graph, whose nodes wait on bounds. */
    struct WeftChunking *chunking; /* For a pass of a job in chunks. */
} WeftLowerDesc;

/* What becomes of one track. */
typedef struct WeftRoute {
    WeftSink *sink;
    WeftTrack *track;
    WeftAvTrack *av; /* NULL in a plain sink. */
    bool copied;
    const char *why;     /* It is copied, or is not. */
    WeftAvFormat format; /* Of the frames that reach the sink. */
    WeftNode *end;       /* The node that takes them. */

    bool converts;           /* A kernel makes `format`, */
    const char *convert_why; /* for this reason, */
    bool folded;             /* and it is the one that runs the last filters. */
} WeftRoute;

typedef enum WeftPartKind {
    WEFT_PART_READ,
    WEFT_PART_DECODE,
    WEFT_PART_KERNEL,
    WEFT_PART_LIBAVFILTER,
    WEFT_PART_FUNCTION,
    WEFT_PART_TIMING,
    WEFT_PART_RATE,
    WEFT_PART_WRITE
} WeftPartKind;

/* A node as `weft explain` shows it. */
typedef struct WeftPart {
    WeftPartKind kind;
    WeftNode *node;
    const char *title;
    WeftStream *const *inputs;
    size_t input_count, output_count;
    const WeftAvFormat *gives; /* Of its first output, or NULL. */
    WeftPort port;             /* Of a kernel: an edge that has a frame for each of its own. */
    WeftElement *const *filters;
    size_t filter_count;
    const WeftRoute *routes; /* A sink's. */
    size_t route_count;
    const WeftDevice *source_device; /* Of a source that draws its frames. */
    struct WeftPart *next;
} WeftPart;

/* What the kernels of a job would take in all. Zero if that was not weighed. */
typedef struct WeftEstimate {
    double cpu_s, gpu_s;
} WeftEstimate;

typedef struct WeftLowered {
    WeftNetwork *graph;
    WeftDevice *device;     /* NULL if nothing needs one. */
    const char *device_why; /* NULL unless `auto` chose it. */
    bool shares_device;
    WeftEstimate estimate;
    WeftPart *parts; /* Producers first. */
} WeftLowered;

/* The result lives in the description's arena, so release it first, also after a failure. */
WeftStatus weft_lower(WeftDescription *description, const WeftLowerDesc *desc, WeftLowered *out,
                      WeftError *err);
void weft_lowered_release(WeftLowered *lowered);

/* The same in steps, for a network that has other nodes too. `desc` must outlive the result, which
 * lives in the description's arena. */
typedef struct WeftLowering WeftLowering;

WeftStatus weft_lower_settle(WeftDescription *description, const WeftLowerDesc *desc,
                             WeftLowering **out, WeftError *err);

/* What settled filters do with the frames of a description's one feed. */
typedef enum WeftFrameUse {
    WEFT_FRAMES_ONE_BY_ONE, /* Kernels make each result of one frame, its time and its number. */
    WEFT_FRAMES_COMPARED,   /* They look at others too, but give one for each, at its time. */
    WEFT_FRAMES_RETIMED     /* Anything else. */
} WeftFrameUse;

WeftFrameUse weft_lowering_frame_use(const WeftLowering *lowering);

/* Adds the nodes to `lowered->graph`, and lists them. If a device is needed and `lowered` has none,
 * it opens one, which the caller destroys. */
WeftStatus weft_lower_into(WeftLowering *lowering, WeftLowered *lowered, WeftError *err);
/* Checks the sinks of a description whose feeds have no formats yet. It cannot be lowered after. */
WeftStatus weft_lower_check(WeftDescription *description, const WeftLowerDesc *desc,
                            WeftError *err);

/* What has reached the sink of a WEFT_PART_WRITE. Any thread may ask. */
WeftAvProgress weft_part_progress(const WeftPart *part);

/* As "1920x1080 yuv420p bt709 limited" or "48000 Hz stereo fltp". */
void weft_av_format_describe(const WeftAvFormat *format, char *out, size_t size);

#endif
