/* What the rooms below use of a device: programs, and lists of commands. */
#ifndef WEFT_DEVICE_DEVICE_H
#define WEFT_DEVICE_DEVICE_H

#include <weft/device.h>

#include "base/thread.h"
#include "zeta/ir/gpu.h"
#include "zeta/ir/ir.h"

enum { WEFT_MAX_THREADS = 1024 };

typedef struct WeftProgram WeftProgram;

/* Opens the best GPU that is not a software one, or gives WEFT_UNSUPPORTED and the reason. */
WeftStatus weft_device_open_hardware(const WeftDeviceDesc *desc, WeftDevice **out, WeftError *err);

/* Keeps the device alive past weft_device_destroy(), for frames that an application still holds. */
WeftDevice *weft_device_retain(WeftDevice *device);
void weft_device_release(WeftDevice *device);

uint32_t weft_device_threads(const WeftDevice *device);
bool weft_device_is_host(const WeftDevice *device); /* The CPU or the interpreter. */
/* What to plan for, or NULL if the device runs on the host. */
const WeftGpuLimits *weft_device_gpu(const WeftDevice *device);

/* Compiles a kernel, or finds it in the cache. `ir` is not kept. */
WeftStatus weft_program_build(WeftDevice *device, const WeftIr *ir, WeftProgram **out,
                              WeftError *err);
void weft_program_destroy(WeftProgram *program);

typedef enum WeftMemoryKind {
    WEFT_ON_DEVICE,
    WEFT_ON_HOST /* Pinned: a GPU copies to and from it at the link's full rate. */
} WeftMemoryKind;

/* A buffer whose bytes start as anything. */
WeftStatus weft_buffer_allocate(WeftDevice *device, WeftMemoryKind place, size_t size,
                                WeftBuffer **out, WeftError *err);

size_t weft_buffer_size(const WeftBuffer *buffer);
void *weft_buffer_memory(const WeftBuffer *buffer);          /* NULL if the host cannot see it. */
void weft_buffer_name(WeftBuffer *buffer, const char *name); /* For debuggers. */

enum { WEFT_BIND_ALIGN = 256 };

typedef struct WeftByteRange {
    size_t offset, size;
} WeftByteRange;

/* The buffer of an empty part may be NULL. */
bool weft_buffers_overlap(const WeftBuffer *a, WeftByteRange a_part, const WeftBuffer *b,
                          WeftByteRange b_part);

/* A buffer is as long as the whole elements in it, and is aligned to them. One that the kernel may
 * write overlaps no other. With no groups along an axis, nothing runs. */
typedef struct WeftDispatch {
    const WeftProgram *program;
    WeftBuffer *const *buffers; /* One per BUFFER array of the program's IR. */
    const WeftScalar *params;
    size_t buffer_count, param_count;
    uint32_t groups[3];
    /* The part of each buffer to bind, from a multiple of WEFT_BIND_ALIGN. Default: all of it. */
    const WeftByteRange *ranges;
    const char *label; /* For debuggers. Default: the kernel's name. */
} WeftDispatch;

/* Between two different buffers, neither of them from weft_buffer_wrap(). */
typedef struct WeftBufferCopy {
    WeftBuffer *to;
    const WeftBuffer *from;
    size_t to_offset, from_offset, size;
} WeftBufferCopy;

/* Uploads, then dispatches in order, then downloads. A dispatch or a download sees what earlier
 * uploads and dispatches wrote, those of earlier submissions too.
 *
 * Copies run at the same time as each other and as other submissions. So no unfinished submission
 * may use what a copy writes or write what an upload reads, and no later one may write what a copy
 * reads until this one has finished. */
typedef struct WeftSubmission {
    const WeftBufferCopy *uploads, *downloads;
    const WeftDispatch *dispatches;
    size_t upload_count, download_count, dispatch_count;
    const WeftAtomic
        *cancel; /* May be NULL. Once it is non-zero, long work gives WEFT_CANCELLED. */
} WeftSubmission;

typedef uint64_t WeftTicket;

/* The lists may go once this returns, their programs and buffers once the ticket has been waited
 * for. A device may do the work in either call, and does it in this one if a buffer is wrapped.
 * After a failure nothing is left running. */
WeftStatus weft_device_start(WeftDevice *device, const WeftSubmission *work, WeftTicket *ticket,
                             WeftError *err);
/* The same for dispatches alone. */
WeftStatus weft_device_submit(WeftDevice *device, const WeftDispatch *list, size_t count,
                              const WeftAtomic *cancel, WeftTicket *ticket, WeftError *err);

#define WEFT_NO_TIMEOUT INT64_MAX

/* Gives WEFT_TIMED_OUT, or else spends the ticket, as must be done once for each. It adds the time
 * that a GPU took over the dispatches to `*busy_ns`, unless that is NULL. */
WeftStatus weft_device_wait_for(WeftDevice *device, WeftTicket ticket, int64_t timeout_ns,
                                int64_t *busy_ns, WeftError *err);
WeftStatus weft_device_wait(WeftDevice *device, WeftTicket ticket, WeftError *err);

#endif
