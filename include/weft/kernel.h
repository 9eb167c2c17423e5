/* Zeta files: loading, checking and translating them, and dispatching buffer kernels.
 * An image filter runs in a job instead, as the `zeta` filter. */
#ifndef WEFT_KERNEL_H
#define WEFT_KERNEL_H

#include <stddef.h>
#include <stdint.h>
#include <weft/device.h>
#include <weft/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WeftKernel WeftKernel;         /* An entry of a Zeta file. Threads may share it. */
typedef struct WeftDispatcher WeftDispatcher; /* A kernel on a device, with its arguments. */

typedef struct WeftKernelDesc {
    size_t struct_size;
    /* The file to read. With `text`, it only names the source in diagnostics and says where `use`
     * looks; its default is then "kernel.zeta". */
    const char *path;
    const char *text; /* Default: the contents of `path`. */
    /* The name of a `pub fn`, or "main". Default: the only `pub fn`, or else `main`. */
    const char *entry;
} WeftKernelDesc;

/* Reads and parses a Zeta file. A fault in it gives WEFT_INVALID and diagnostics, here or in
 * whichever call first compiles it. Nothing of `desc` is kept. */
WEFT_API WeftStatus weft_kernel_load(const WeftKernelDesc *desc, WeftKernel **out, WeftError *err);
WEFT_API void weft_kernel_destroy(WeftKernel *kernel);

typedef struct WeftKernelInfo {
    const char *name; /* Of the entry function. */
    const char *help; /* Its `///` comment, or "". */
    int is_filter;    /* Non-zero for an image filter, zero for a buffer kernel. */
    size_t param_count;
} WeftKernelInfo;

/* Later releases may add values. */
typedef enum WeftArgKind {
    WEFT_ARG_VALUE = 0, /* A number, a bool, a colour or a fixed array. */
    WEFT_ARG_BUFFER = 1,
    WEFT_ARG_IMAGE = 2
} WeftArgKind;

typedef struct WeftParamInfo {
    const char *name;
    const char *type; /* As written in Zeta. */
    const char *help; /* Its `///` comment, or "". */
    WeftArgKind kind;
    size_t item_size; /* Bytes in the value, or in one item of the buffer; 0 for an image. */
    int writable;     /* Non-zero for a `mut Vec`. */
    int has_default;
    const void *default_value; /* As weft_dispatcher_set_value() takes it, or NULL. */
    int is_live;               /* Non-zero for `#[live]`. */
    double min, max; /* Of each number, by `#[range]`. Infinite where there is no bound. */
    size_t min_length, max_length; /* In items, by `#[len]`. Default: 0 and SIZE_MAX. */
} WeftParamInfo;

/* The results live as long as the kernel. An `index` past the last parameter gives NULL. */
WEFT_API const WeftKernelInfo *weft_kernel_info(const WeftKernel *kernel);
WEFT_API const WeftParamInfo *weft_kernel_param(const WeftKernel *kernel, size_t index);

/* Finds the faults that parsing cannot, such as those of types. It needs no device. */
WEFT_API WeftStatus weft_kernel_check(const WeftKernel *kernel, WeftError *err);
/* Loads and checks in one call. If the file has several entries and neither it nor `desc` singles
 * one out, this checks them in turn, up to the first that has a fault. */
WEFT_API WeftStatus weft_kernel_check_file(const WeftKernelDesc *desc, WeftError *err);

typedef struct WeftEmitDesc {
    size_t struct_size;
    const char *target; /* "ir", "llvm", "spirv", "hlsl" or "sv". Default: "ir". */
    /* For "llvm": "sse2", "avx2", "avx512" or "neon". Default: what the cpu device would use. */
    const char *isa;
    /* An image filter is compiled for its exact input. Leave these zero for a buffer kernel. */
    const char *pixel_format; /* FFmpeg's name. Default: "yuv420p". */
    uint32_t width, height;   /* Default: 1920 by 1080. */
    const char *options;      /* As in a filter graph: "amount=0.8:radius=2". Default: none. */
    /* Which of a filter's passes, from 1. Default: all, which for a shader must be one. */
    uint32_t pass;
    int layout; /* For "spirv" and "hlsl": non-zero gives JSON of what a host binds instead. */
    uint32_t max_width; /* For "sv": the pixels that a line buffer holds. Default: 4096. */
} WeftEmitDesc;

/* Translates a kernel. `desc` and `size` may be NULL. A zero byte, which `*size` does not count,
 * follows the result. Release `*out` with weft_free(). */
WEFT_API WeftStatus weft_kernel_emit(const WeftKernel *kernel, const WeftEmitDesc *desc, char **out,
                                     size_t *size, WeftError *err);
/* The same for a chain of native filters, written as for -vf: "hflip,eq=contrast=1.2". */
WEFT_API WeftStatus weft_filters_emit(const char *filters, const WeftEmitDesc *desc, char **out,
                                      size_t *size, WeftError *err);

/* Compiles a buffer kernel for a device, or finds it in the cache.
 * Ownership: the kernel and the device must outlive the dispatcher.
 * Threads: one at a time may use a dispatcher, except to cancel. Several may share a device. */
WEFT_API WeftStatus weft_dispatcher_create(const WeftKernel *kernel, WeftDevice *device,
                                           WeftDispatcher **out, WeftError *err);
WEFT_API void weft_dispatcher_destroy(WeftDispatcher *dispatcher);

/* Each of these gives the parameter `name` its argument, which stays until it is set again.
 * A buffer holds a whole number of items, and must exist whenever the dispatcher runs with it.
 * A value is `item_size` bytes, laid out as the C type or array of the same widths.
 * Text is as on the command line: "1.5", "true", "1|2|1". What breaks a `#[range]` or a `#[len]` is
 * refused, and the old argument stays. A buffer's items are checked at each run instead. */
WEFT_API WeftStatus weft_dispatcher_set_buffer(WeftDispatcher *dispatcher, const char *name,
                                               WeftBuffer *buffer, WeftError *err);
WEFT_API WeftStatus weft_dispatcher_set_value(WeftDispatcher *dispatcher, const char *name,
                                              const void *value, size_t size, WeftError *err);
WEFT_API WeftStatus weft_dispatcher_set_text(WeftDispatcher *dispatcher, const char *name,
                                             const char *text, WeftError *err);

/* Runs x by y by z groups, and returns when they are done. After WEFT_CANCELLED, the writable
 * buffers may hold any part of the result. */
WEFT_API WeftStatus weft_dispatcher_run(WeftDispatcher *dispatcher, uint32_t x, uint32_t y,
                                        uint32_t z, WeftError *err);

/* These two try such a run on the host, on copies of the buffers, and so change nothing.
 * The first gives WEFT_FAILED and a diagnostic for the first access out of range, division by zero
 * or NaN. The second gives a line for each value of the invocation with that global_id(); release
 * `*out` with weft_free(). */
WEFT_API WeftStatus weft_dispatcher_check(WeftDispatcher *dispatcher, uint32_t x, uint32_t y,
                                          uint32_t z, WeftError *err);
WEFT_API WeftStatus weft_dispatcher_probe(WeftDispatcher *dispatcher, uint32_t x, uint32_t y,
                                          uint32_t z, const uint32_t id[3], char **out,
                                          WeftError *err);

/* Makes the run in progress, or else the next one, return WEFT_CANCELLED soon. Safe from any thread
 * and in a signal handler. */
WEFT_API void weft_dispatcher_cancel(WeftDispatcher *dispatcher);

#ifdef __cplusplus
}
#endif
#endif
