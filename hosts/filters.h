/* From FFmpeg's spelling of a chain of filters to the nodes of a graph. */
#ifndef WEFT_HOSTS_FILTERS_H
#define WEFT_HOSTS_FILTERS_H

#include <stdbool.h>
#include <weft/graph.h>

#define WEFT_HOST_INPUT "frames"
#define WEFT_HOST_OUTPUT "results"

typedef struct WeftHostFilters {
    const char *text;    /* As after -vf, or the bare path of a Zeta file. It may be empty. */
    const char *options; /* More options for the last filter, or NULL. */
    const char *format;  /* FFmpeg's name for the pixels that come out. */
} WeftHostFilters;

/* Adds the input WEFT_HOST_INPUT, and nodes from there to the stream WEFT_HOST_OUTPUT. */
WeftStatus weft_host_add_filters(WeftGraph *graph, const WeftHostFilters *filters, WeftError *err);

/* Takes a running graph from the filters that it `was` given to those of `now`, if they differ only
 * in the values of live options. After false it must be started again. */
bool weft_host_change_filters(WeftGraph *graph, const WeftHostFilters *was,
                              const WeftHostFilters *now);

#endif
