/* A chain of filters for a host that wants each frame back before it gives the next. */
#ifndef WEFT_HOSTS_CHAIN_H
#define WEFT_HOSTS_CHAIN_H

#include <weft/media.h>

#include "filters.h"

/* Fill in the first four, and zero the rest. What they point to must outlive the chain's use. */
typedef struct WeftHostChain {
    const char *label; /* Starts each line on standard error. */
    const char *device_name;
    WeftHostFilters filters; /* Its format has one plane, and is also that of the input. */
    int32_t width, height;

    WeftHostSteps
        steps; /* The filters as they run: with the last good value of each live option. */
    bool has_told_refusal;
    WeftDevice *device;
    WeftGraph *graph;
    WeftPacket *result;
    WeftError failure;
} WeftHostChain;

/* Filters a copy of `pixels`, or with NULL, a frame of zeros. `time` is in microseconds, and must
 * rise. `*out` describes the result, until the next call on the chain. The first call opens the
 * device and compiles. A failure is described in `failure`, and lasts until a reset. */
WeftStatus weft_host_chain_apply(WeftHostChain *chain, const void *pixels, size_t stride,
                                 int64_t time, WeftVideo *out);

/* Takes other filters, by a reset unless only live options change. A live option that is given a
 * bad value keeps its old one, with a line on standard error. */
void weft_host_chain_change(WeftHostChain *chain, const WeftHostFilters *filters);

/* Forgets earlier frames and any failure. The next frame is planned anew. */
void weft_host_chain_reset(WeftHostChain *chain);

void weft_host_chain_close(WeftHostChain *chain); /* Also closes the device. */

void weft_host_say(const char *label, const char *message); /* On standard error. */

#endif
