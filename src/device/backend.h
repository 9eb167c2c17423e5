/* What a kind of device implements. Everything that reaches it has been validated. */
#ifndef WEFT_DEVICE_BACKEND_H
#define WEFT_DEVICE_BACKEND_H

#include "device/device.h"

enum { WEFT_MAX_THREADS = 1024 };

typedef struct WeftBackend WeftBackend;

struct WeftDevice {
    const WeftBackend *backend;
    void *state; /* The back end's own, as in the two structs below. */
    uint32_t threads;
    const WeftGpuLimits *gpu; /* Set by `create`, for a GPU. */
    WeftLog log;
};

struct WeftBuffer {
    WeftDevice *device;
    void *state;
    void *memory; /* Where the host sees the bytes, or NULL if it cannot. */
    size_t size;
};

/* One BUFFER array of a kernel. */
typedef struct WeftSlot {
    const char *name;
    size_t element_size;
    bool writable;
} WeftSlot;

struct WeftProgram {
    WeftDevice *device;
    void *state;
    const char *name;
    uint32_t workgroup[3];
    WeftSlot *slots;
    size_t slot_count, param_count;
    WeftArena arena;
};

/* A `destroy` entry is also called after its `create` has failed, with whatever `state` it left. */
struct WeftBackend {
    const char *name;

    /* `options` is the back end's own kind of descriptor, or NULL. WEFT_UNSUPPORTED means that this
     * machine cannot have the device, and lets `auto` try the next. */
    WeftStatus (*create)(WeftDevice *device, const void *options, WeftError *err);
    void (*destroy)(WeftDevice *device);
    void (*describe)(const WeftDevice *device, WeftText *out); /* One line. Optional. */

    WeftStatus (*program_create)(WeftProgram *program, const WeftIr *ir, WeftError *err);
    void (*program_destroy)(WeftProgram *program);

    /* Imports `buffer->memory` if that is set, and otherwise allocates zeroed bytes. */
    WeftStatus (*buffer_create)(WeftBuffer *buffer, WeftError *err);
    void (*buffer_destroy)(WeftBuffer *buffer);
    WeftStatus (*buffer_write)(WeftBuffer *buffer, size_t offset, const void *data, size_t size,
                               WeftError *err);
    WeftStatus (*buffer_read)(const WeftBuffer *buffer, size_t offset, void *data, size_t size,
                              WeftError *err);

    /* `cancel` is not NULL. */
    WeftStatus (*submit)(WeftDevice *device, const WeftDispatch *list, size_t count,
                         const WeftAtomic *cancel, WeftTicket *ticket, WeftError *err);
    /* Optional: without it, `submit` has done all the work. */
    WeftStatus (*wait)(WeftDevice *device, WeftTicket ticket, WeftError *err);
};

extern const WeftBackend weft_interpreter_backend;
extern const WeftBackend weft_cpu_backend;

/* weft_device_open() for one back end; `desc->name` is not read. */
WeftStatus weft_device_create(const WeftBackend *backend, const WeftDeviceDesc *desc,
                              const void *options, WeftDevice **out, WeftError *err);

#endif
