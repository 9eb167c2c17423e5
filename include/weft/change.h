/* Changing the `#[live]` options of a Zeta filter while it runs. Nothing is compiled again, and no
 * frame is dropped. */
#ifndef WEFT_CHANGE_H
#define WEFT_CHANGE_H

#include <stddef.h>
#include <weft/graph.h>
#include <weft/job.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An option's new value. Set `text` or `data`. */
typedef struct WeftLiveValue {
    size_t struct_size;
    const char *option;
    const char *text; /* As in a filter graph, without its quoting: "1.5", "orange", "1|2|1". */
    const void *data; /* Laid out as the C type or array of the same widths. */
    size_t size;      /* Of `data`, in bytes. A Vec keeps the length that it started with. */
} WeftLiveValue;

typedef struct WeftChangeDesc {
    size_t struct_size;
    /* "zeta@NAME", or just "NAME"; in a graph, the node's name.
     * Default: the only filter that has the first option. */
    const char *filter;
    const WeftLiveValue *const *values; /* They all reach the same frame. */
    size_t value_count;
    /* Non-zero: they hold from the first frame whose time, as the filter sees it, is at least
     * `time_s`. Default, and for a time that has passed: from the next frame that enters it. */
    int is_timed;
    double time_s;
} WeftChangeDesc;

/* Makes the whole change, or with WEFT_INVALID none of it; the job carries on either way.
 * A job with `--resume` takes no changes.
 * Ownership: nothing of `desc` is kept.
 * Threads: any, also the job's callbacks, from weft_job_create() until weft_job_destroy(). It does
 *   not wait for a frame. */
WEFT_API WeftStatus weft_job_change(WeftJob *job, const WeftChangeDesc *desc, WeftError *err);
/* The short form, for one option, as text and at once. `filter` may be NULL. */
WEFT_API WeftStatus weft_job_set(WeftJob *job, const char *filter, const char *option,
                                 const char *text, WeftError *err);

/* The same for a graph that has been started. A change lasts for the run. */
WEFT_API WeftStatus weft_graph_change(WeftGraph *graph, const WeftChangeDesc *desc, WeftError *err);
WEFT_API WeftStatus weft_graph_set(WeftGraph *graph, const char *filter, const char *option,
                                   const char *text, WeftError *err);

#ifdef __cplusplus
}
#endif
#endif
