/* What the back ends that run on the host's own cores share: plain memory, and a pool of workers.
 */
#ifndef WEFT_DEVICE_HOST_H
#define WEFT_DEVICE_HOST_H

#include "device/backend.h"
#include "zeta/ir/interpret.h"

typedef struct WeftHost WeftHost;

/* The first member of such a back end's program state. */
typedef struct WeftHostProgram {
    /* Runs groups as weft_ir_interpret() does. */
    WeftStatus (*run)(const struct WeftHostProgram *program, const WeftLaunch *launch,
                      uint64_t first, uint64_t count, void *scratch, WeftError *err);
    size_t scratch_size;
} WeftHostProgram;

WeftStatus weft_host_create(uint32_t threads, WeftHost **out, WeftError *err);
void weft_host_destroy(WeftHost *host);

/* Runs the work to its end. Several threads may call this at once. */
WeftStatus weft_host_run(WeftHost *host, const WeftSubmission *work, WeftError *err);

/* Entries for a WeftBackend. */
WeftStatus weft_host_buffer_create(WeftBuffer *buffer, WeftError *err);
void weft_host_buffer_destroy(WeftBuffer *buffer);

#endif
