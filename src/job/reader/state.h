/* What the parts of weft/reader.h share.
 *
 * Frames in order come from a job's own nodes, so they are a job's frames. Any other way to a frame
 * is a short cut, which is taken only where it must give the same, and left at the first surprise.
 */
#ifndef WEFT_JOB_READER_STATE_H
#define WEFT_JOB_READER_STATE_H

#include <weft/reader.h>

#include "graph/ends.h"
#include "job/arguments/options.h"
#include "lower/lower.h"
#include "nodes/ffmpeg/seeking.h"

enum { WEFT_MOST_LANES = 64 };

/* Filters and the tap after them. Those of a file run by themselves, a frame or so ahead. Those of
 * a feed never run, and their kernel is worked by hand. */
typedef struct WeftFlow {
    WeftDescription description;
    WeftLowerDesc desc;
    WeftSource *source;
    WeftPort end; /* Of the filters so far. */
    WeftSink *tap;
    WeftLowering *lowering;
    WeftLowered lowered;
    WeftOutlet *outlet;
    size_t position; /* The number of the packet that comes next. */
} WeftFlow;

/* The index of a stream, and the decoders that use it. */
typedef struct WeftLanes {
    size_t stream;
    bool is_tried;
    WeftFlow *flow;     /* Only its input is used. */
    WeftAvIndex *index; /* NULL if the stream has none. */
    WeftAvCursor *cursors[WEFT_MOST_LANES];
    size_t next_frame; /* The one after the last visit's, or 0. */
} WeftLanes;

typedef struct WeftSelection {
    WeftArena arena;
    size_t stream;
    const char *filters; /* NULL for none. */
    WeftFrameUse use;
    WeftAvFormat format; /* After the filters. */
    WeftOrigin origin;
    WeftReaderInfo info;

    WeftFlow *in_order;
    WeftFlow *walk; /* For what no index reaches. */
    WeftFlow *converter, *batcher;
    WeftArena batch_arena; /* For the text of its filters, */
    const char *batch_key; /* and this, which tells what it was made for. */
    int64_t *times;        /* NULL until they are known. */
    size_t count;
    bool doubts_times; /* They came from an index that has proved wrong. */

    WeftPacket *block;   /* The last that `walk` gave, if it is audio, */
    int64_t block_first; /* the number of its first sample, */
    int64_t passed;      /* and the end of the one before. */
} WeftSelection;

struct WeftReader {
    WeftArena arena;
    WeftInputDesc input;
    WeftCommand command;     /* Its one input has the caller's options, if there are any, */
    WeftAvInputDesc opening; /* and this is what they say. */
    WeftDeviceDesc device_desc;
    WeftDevice *device; /* NULL until one is needed. */
    bool owns_device;
    WeftAtomic cancelled;
    WeftMonitor *read_monitor; /* Flows run side by side, but `input.read` may not. */

    /* From the first opening. */
    char *json;
    WeftAvStreamInfo *streams;
    size_t stream_count;
    bool is_pipe, is_raw; /* Our own reader of raw files can start at any frame. */
    WeftFlow *unread;     /* An opened input that nothing has used yet. */

    WeftLanes lanes;
    bool is_selected;
    WeftSelection selection;
};

/* opening.c */

WeftStatus weft_reader_take_args(WeftReader *reader, const char *const *args, size_t count,
                                 WeftError *err);
/* Once the input is open: fails if nothing took one of them. */
WeftStatus weft_reader_check_args(const WeftReader *reader, WeftError *err);

/* describe.c: opens the input and notes what it holds, unless that has been done. */
WeftStatus weft_reader_probe(WeftReader *reader, WeftError *err);

/* flow.c. A flow is made by one of the first two, given filters, settled, and then built. */

/* The input from its start, or for a raw file from `start_us`, with its streams in `source`. */
WeftStatus weft_flow_open(WeftReader *reader, int64_t start_us, WeftFlow **out, WeftError *err);
WeftStatus weft_flow_feed(WeftReader *reader, const WeftAvStreamInfo *stream, WeftFlow **out,
                          WeftError *err);
void weft_flow_drop(WeftFlow **flow);
WeftStatus weft_flow_add_filters(WeftFlow *flow, const char *filters, WeftError *err);
/* `pixels` may be NULL, for what a raw file would get. */
WeftStatus weft_flow_settle(WeftFlow *flow, const WeftFormat *pixels, WeftError *err);

/* The selected stream's feed with the selected filters, settled. */
WeftStatus weft_flow_of_filters(WeftReader *reader, WeftFlow **out, WeftError *err);
/* Starts the selected stream. A bare one is only decoded, and may begin at any frame up to `from`.
 */
WeftStatus weft_flow_start(WeftReader *reader, bool is_bare, size_t from, WeftFlow **out,
                           WeftError *err);
WeftStatus weft_flow_take(WeftReader *reader, WeftFlow *flow, WeftPacket **out, WeftError *err);

/* Puts a frame through a feed's filters. `offered` is as for weft_runner_offer(). After a failure
 * the flow can only be dropped. */
WeftStatus weft_flow_apply(WeftReader *reader, WeftFlow *flow, const WeftFrame *frame,
                           size_t number, const WeftFrame *offered, WeftFrame *out, WeftError *err);

/* gather.c */

/* One place in the caller's list. */
typedef struct WeftWant {
    size_t frame, slot;
} WeftWant;

/* Gets a frame, which is only lent, with all the places that want it. If the selection's filters
 * take frames one by one, it has not been through them. Calls come one at a time, on any thread. */
typedef WeftStatus (*WeftDeliverFn)(void *user, const WeftFrame *frame, const WeftWant *wants,
                                    size_t count, WeftError *err);

/* It may deliver a frame twice, and the stream's first to no place. */
WeftStatus weft_reader_gather(WeftReader *reader, const size_t *indices, size_t count,
                              WeftDeliverFn deliver, void *user, WeftError *err);

/* batch.c: a frame over `data` with no padding, which takes no reference. Its planes are of one
 * size, and lie in the order of `components`, or with NULL red first. */
WeftFrame weft_frame_laid_out(const WeftVideoFormat *format, const int *components, uint8_t *data,
                              WeftStorage *storage);

/* lanes.c */

/* Indexes the selected stream, unless that has been tried. It may be left with no index. */
WeftStatus weft_lanes_open(WeftReader *reader, WeftError *err);
void weft_lanes_close(WeftLanes *lanes);
/* Shares a visit among the cores. Its `take` is called by one thread at a time. */
WeftStatus weft_lanes_visit(WeftReader *reader, const WeftAvVisit *visit, WeftError *err);

/* reader.c */

/* Fails unless a stream of this kind is selected, and the reader is not cancelled. */
WeftStatus weft_reader_expect(const WeftReader *reader, WeftAvKind kind, WeftError *err);
WeftStatus weft_reader_check_cancel(const WeftReader *reader, WeftError *err);
/* A time of the selected filters' result. */
int64_t weft_reader_microseconds(const WeftReader *reader, int64_t time);
/* A packet for the caller, with a new reference to such a result. */
WeftStatus weft_reader_export(const WeftReader *reader, const WeftFrame *frame, WeftPacket **out,
                              WeftError *err);

#endif
