/* Timing a plan over frames that stay on the card, and the card's own rates to compare it with. */
#ifndef WEFT_BENCH_GPU_RESIDENT_H
#define WEFT_BENCH_GPU_RESIDENT_H

#include "nodes/kernel/runner.h"

typedef struct WeftResident WeftResident;

/* Uploads `frames` copies of `inputs`, which has a host frame for each input of the plan. `batch`
 * frames run pass by pass, and so share their barriers. */
WeftStatus weft_resident_create(const WeftPlan *plan, WeftDevice *device, const WeftFrame *inputs,
                                size_t frames, size_t batch, WeftResident **out, WeftError *err);
void weft_resident_destroy(WeftResident *resident);

/* Makes every frame once, each into memory of its own, in one submission. The time is the GPU's,
 * from the start of the first pass to the end of the last. */
WeftStatus weft_resident_run(WeftResident *resident, double *gpu_seconds, WeftError *err);

typedef enum WeftLink {
    WEFT_LINK_NONE, /* On the card, by a kernel that moves 16 bytes at a time. */
    WEFT_LINK_UP,
    WEFT_LINK_DOWN,
    WEFT_LINK_BOTH /* `bytes` each way at once. */
} WeftLink;

/* The best of several copies of `bytes`. The rate counts what is read and what is written on the
 * card, or what crosses the link. */
WeftStatus weft_resident_copy_rate(WeftDevice *device, WeftLink link, size_t bytes,
                                   double *bytes_per_second, WeftError *err);

#endif
