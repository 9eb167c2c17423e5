/* `--probe` and `--checked`. An inspector runs a second plan of a chain on the host, on the same
 * frames as the real one, which it leaves as it is. */
#ifndef WEFT_NODES_KERNEL_INSPECTOR_H
#define WEFT_NODES_KERNEL_INSPECTOR_H

#include "nodes/kernel/runner.h"

/* What a job asks of its inspectors, and what they have done. They share it. Until the run, its
 * frames may change, and either of the two may be switched off. */
typedef struct WeftDebugging {
    bool checks, probes;
    uint32_t pixel[2];
    int64_t probed_frame;
    int64_t first_checked, last_checked; /* Frames. */
    uint32_t threads;
    WeftLog found; /* Gets each probe's text. */

    /* These are counted before the run, */
    size_t filter_count, outside_count;
    int32_t outside_size[2];
    /* and these under the lock. */
    WeftMonitor *monitor;
    int64_t frame_count; /* The most that one inspector has been given. */
    bool has_probed;
    double earliest_probe, latest_probe; /* The seconds of the frames that were probed. */
} WeftDebugging;

typedef struct WeftInspector WeftInspector;

/* `*out` is NULL if `debugging` is, or if the chain has no filter of the user's. The chain's
 * filters outlive the result. */
WeftStatus weft_inspector_create(WeftDebugging *debugging, const WeftChain *chain,
                                 WeftInspector **out, WeftError *err);
void weft_inspector_destroy(WeftInspector *inspector);
/* Adds its filters to the counts of its WeftDebugging. */
void weft_inspector_count(const WeftInspector *inspector);

/* These accept NULL. The second raises the numbers to the frames that its plans look at. */
size_t weft_inspector_filter_count(const WeftInspector *inspector);
void weft_inspector_reach(const WeftInspector *inspector, int64_t *back, int64_t *ahead);

/* The next two accept NULL, and give WEFT_FAILED for a fault. `device` is the real plan's. */
WeftStatus weft_inspector_feed(WeftInspector *inspector, WeftDevice *device,
                               const WeftRunnerInput *inputs, const WeftAtomic *cancel,
                               WeftError *err);
/* Looks at the frames that were waiting for later ones. */
WeftStatus weft_inspector_finish(WeftInspector *inspector, const WeftAtomic *cancel,
                                 WeftError *err);

#endif
