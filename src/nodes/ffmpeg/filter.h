/* libavfilter: its catalogue, and graphs of its filters as nodes. */
#ifndef WEFT_NODES_FFMPEG_FILTER_H
#define WEFT_NODES_FFMPEG_FILTER_H

#include "base/memory.h"
#include "nodes/ffmpeg/output.h"

const char *weft_av_filter_name(size_t index);        /* NULL past the end. */
const char *weft_av_filter_summary(const char *name); /* NULL if there is no such filter. */
/* Whether it is known to answer each frame at once, at that frame's time or not at all. */
bool weft_av_filter_keeps_time(const char *name);
/* Whether it is known to take the command. Some take others, which are not options. */
bool weft_av_filter_takes_command(const char *name, const char *command);

typedef struct WeftAvFilterOption {
    const char *name, *type, *help;
    const char *fallback; /* The default as text; may be empty. */
    const char *choices;  /* Named values, as "a|b|c"; may be empty. */
} WeftAvFilterOption;

WeftStatus weft_av_filter_options(const char *name, WeftArena *arena, WeftAvFilterOption **out,
                                  size_t *count, WeftError *err);

typedef struct WeftAvPads {
    WeftAvKind *inputs, *outputs;
    size_t input_count, output_count;
} WeftAvPads;

/* The pads of one filter, written as in a graph ("split=3", with a graph's escapes and no labels).
 * It also checks the options: an unknown one is refused with a suggestion. */
WeftStatus weft_av_filter_pads(WeftAv *av, const char *text, WeftArena *arena, WeftAvPads *out,
                               WeftError *err);

/* What an output may carry. With neither field set, it is whatever the filters give. */
typedef struct WeftAvFilterOutput {
    bool native;              /* Video: only formats of our table. */
    const WeftAvTrack *track; /* Only what this track's encoder takes or was asked for. */
} WeftAvFilterOutput;

typedef struct WeftAvFiltersDesc {
    /* A graph whose open pads are labelled [in0], [in1], ... and [out0], [out1], ... Open pads
     * without labels take those numbers in order, so a plain chain needs none. */
    const char *text;
    const WeftAvFormat *inputs; /* None for a graph of sources. */
    size_t input_count;
    const WeftAvFilterOutput *outputs;
    size_t output_count;
    const char *scale_flags; /* -sws_flags, for the conversions that libavfilter inserts. */
    bool passes_bounds;      /* It has one input, and each filter keeps time. */
} WeftAvFiltersDesc;

typedef struct WeftAvFilters WeftAvFilters;

/* Parses and configures the graph, and fills in one of `formats` for each output. The session owns
 * the result; `desc` is copied. */
WeftStatus weft_av_filters_open(WeftAv *av, const WeftAvFiltersDesc *desc, WeftAvFilters **out,
                                WeftAvFormat *formats, WeftError *err);

/* Adds the graph's node, once, with a stream for each of its inputs. */
WeftStatus weft_av_filters_add(WeftNetwork *graph, WeftAvFilters *filters,
                               WeftStream *const *inputs, WeftNode **out, WeftError *err);

#endif
