/* Reading and writing raw video and Y4M, without FFmpeg. "-" is standard input or output. */
#ifndef WEFT_NODES_RAW_RAW_H
#define WEFT_NODES_RAW_RAW_H

#include "graph/network.h"
#include "media/format.h"
#include "nodes/core/losses.h"

typedef enum WeftRawContainer { WEFT_RAW_VIDEO, WEFT_RAW_Y4M } WeftRawContainer;

typedef struct WeftRawSourceDesc {
    const char *path;
    WeftRawContainer container;
    WeftVideoFormat format; /* Required for raw video; Y4M has its own. */
    WeftRational rate;      /* Default: a Y4M file's own, or 25. */
    /* Where the first pass starts: this many frames in, plus this time, to the nearest frame. The
     * first frame that is sent has time 0. */
    int64_t start_frame, start_us;
    int32_t loops;            /* Further passes over the whole file; -1 is for ever. */
    const WeftAtomic *cancel; /* Ends a wait for a pipe's header. Optional. */
    WeftDamagePolicy on_damage;
    WeftLosses *losses; /* Required unless damage fails. */
} WeftRawSourceDesc;

typedef struct WeftRawInfo {
    WeftVideoFormat format;
    WeftRational rate;   /* The stream's time base is its inverse. */
    int64_t frame_count; /* What will be sent, after the start and with loops; -1 is unknown. */
} WeftRawInfo;

typedef struct WeftRawSource WeftRawSource;

/* Opens the file and reads its header. */
WeftStatus weft_raw_source_open(const WeftRawSourceDesc *desc, WeftRawSource **out, WeftError *err);
const WeftRawInfo *weft_raw_source_info(const WeftRawSource *source);
void weft_raw_source_destroy(WeftRawSource *source);
/* Adds a node with one video output. The graph owns `source` from here on, even on failure. */
WeftStatus weft_raw_source_add(WeftNetwork *graph, WeftRawSource *source, WeftNode **out,
                               WeftError *err);

typedef struct WeftRawSinkDesc {
    const char *path;
    WeftRawContainer container;
    WeftVideoFormat format; /* Every frame must have these pixels and this size. */
    WeftRational rate;      /* For Y4M's header. Default: 25. */
} WeftRawSinkDesc;

bool weft_y4m_holds(const WeftFormat *pixels);

/* The file is created when the graph runs, and gets its name when the graph commits. The bytes of
 * the node's weft_node_queue_stats() are those written, but for Y4M's headers. */
WeftStatus weft_raw_sink_add(WeftNetwork *graph, WeftStream *input, const WeftRawSinkDesc *desc,
                             WeftNode **out, WeftError *err);

#endif
