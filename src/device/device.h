/* What the rooms below use of a device: programs, and lists of commands. */
#ifndef WEFT_DEVICE_DEVICE_H
#define WEFT_DEVICE_DEVICE_H

#include <weft/device.h>

#include "base/thread.h"
#include "zeta/ir/gpu.h"
#include "zeta/ir/ir.h"

typedef struct WeftProgram WeftProgram;

uint32_t weft_device_threads(const WeftDevice *device);
/* What to plan for, or NULL if the device runs on the host. */
const WeftGpuLimits *weft_device_gpu(const WeftDevice *device);

/* Compiles a kernel, or finds it in the cache. `ir` is not kept. */
WeftStatus weft_program_build(WeftDevice *device, const WeftIr *ir, WeftProgram **out,
                              WeftError *err);
void weft_program_destroy(WeftProgram *program);

/* A buffer over the caller's memory, which must outlive it. */
WeftStatus weft_buffer_import(WeftDevice *device, void *memory, size_t size, WeftBuffer **out,
                              WeftError *err);

size_t weft_buffer_size(const WeftBuffer *buffer);

/* A buffer is as long as the whole elements in it, and is aligned to them. One that the kernel may
 * write overlaps no other. With no groups along an axis, nothing runs. */
typedef struct WeftDispatch {
    const WeftProgram *program;
    WeftBuffer *const *buffers; /* One per BUFFER array of the program's IR. */
    const WeftScalar *params;
    size_t buffer_count, param_count;
    uint32_t groups[3];
} WeftDispatch;

typedef uint64_t WeftTicket;

/* Runs dispatches in order; each sees what the earlier ones wrote. The list may go once this
 * returns, its programs and buffers once the ticket has been waited for. A device may do the work
 * in either call. When `cancel`, which may be NULL, turns non-zero, one gives WEFT_CANCELLED. */
WeftStatus weft_device_submit(WeftDevice *device, const WeftDispatch *list, size_t count,
                              const WeftAtomic *cancel, WeftTicket *ticket, WeftError *err);
WeftStatus weft_device_wait(WeftDevice *device, WeftTicket ticket, WeftError *err);

#endif
