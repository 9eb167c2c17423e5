/* Inside the room: a libavfilter graph, shared by the files that build and run it. */
#ifndef WEFT_NODES_FFMPEG_FILTER_FILTERING_H
#define WEFT_NODES_FFMPEG_FILTER_FILTERING_H

#include "nodes/ffmpeg/filter.h"
#include "nodes/ffmpeg/frames.h"

typedef struct WeftAvSource {
    WeftAvFormat format;
    AVFilterContext *filter;
    AVFrame *shape;   /* What the graph was built for. */
    AVFrame *waiting; /* A frame that has not gone in yet, if it has a buffer. */
    bool ended;
    int64_t end_time;
} WeftAvSource;

typedef struct WeftAvSink {
    WeftAvFilterOutput limits;
    WeftAvFormat format;
    AVFilterContext *filter;
    WeftAvScaler scaler;
    bool ended;
    int64_t next_time; /* AV_NOPTS_VALUE before the first frame. */
} WeftAvSink;

struct WeftAvFilters {
    WeftAvScope scope;
    const char *text, *scale_flags;
    WeftAvSource *sources;
    WeftAvSink *sinks;
    size_t source_count, sink_count;
    AVFilterGraph *graph;
    AVFrame *frame;
    bool passes_bounds;
    bool skips;     /* It passes stand-ins by, */
    AVFrame *model; /* once it has made this of one. */
    bool running;   /* Every input has shown its first frame, or ended. */
};

/* Builds the graph for the sources' shapes, in place of any earlier one. */
WeftStatus weft_av_filters_build(WeftAvFilters *filters, WeftError *err);
/* Labels video as this libavfilter expects it. */
void weft_av_filters_label(AVFrame *frame);
WeftAvKind weft_av_pad_kind(const AVFilterInOut *pad, bool is_input);

#endif
