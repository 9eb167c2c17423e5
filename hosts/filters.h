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

/* Those filters one by one, and then the conversion to the format. */
typedef struct WeftHostSteps {
    struct WeftHostStep *items;
    size_t count;
} WeftHostSteps;

/* After a failure `*out` has no steps. */
WeftStatus weft_host_steps_read(const WeftHostFilters *filters, WeftHostSteps *out, WeftError *err);
void weft_host_steps_release(WeftHostSteps *steps);

/* Adds the input WEFT_HOST_INPUT, and nodes from there to the stream WEFT_HOST_OUTPUT. */
WeftStatus weft_host_steps_add(WeftGraph *graph, const WeftHostSteps *steps, WeftError *err);

/* Gives a graph that runs the steps of `was` the live options of `now`. Returns false if more than
 * those differ, so that it must be started again. A value that a live option refuses is described
 * in `*refusal`, and the old one takes its place in `now`. */
bool weft_host_steps_change(WeftGraph *graph, const WeftHostSteps *was, WeftHostSteps *now,
                            WeftError *refusal);

#endif
