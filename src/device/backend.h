/* What a kind of device implements. Everything that reaches it has been validated. */
#ifndef WEFT_DEVICE_BACKEND_H
#define WEFT_DEVICE_BACKEND_H

#include "device/device.h"

typedef struct WeftBackend WeftBackend;

struct WeftDevice {
    const WeftBackend *backend;
    void *state; /* The back end's own, as in the two structs below. */
    char name[24];
    WeftAtomic references;
    uint32_t threads;
    const WeftGpuLimits *gpu; /* Set by `create`, for a GPU. */
    void *debugger_handle;    /* Likewise: what RenderDoc knows the device by. */
    WeftLog log;
};

struct WeftBuffer {
    WeftDevice *device;
    void *state;
    void *memory; /* Where the host sees the bytes, or NULL if it cannot. */
    size_t size;
    WeftMemoryKind place;
    bool imported; /* `memory` is the caller's. */
    bool zeroed;   /* It must start so. */
};

typedef struct WeftCardChoice {
    uint32_t index; /* The best comes first. */
    bool hardware_only;
    const char *uuid; /* In place of the index, for Vulkan: 36 characters, in either case. */
} WeftCardChoice;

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
    /* For a kind that may have several cards. */
    WeftStatus (*open_card)(const WeftDeviceDesc *desc, WeftCardChoice choice, WeftDevice **out,
                            WeftError *err);
    uint32_t (*card_count)(const WeftDevice *device);
    double (*busy_seconds)(const WeftDevice *device); /* Optional. */

    WeftStatus (*program_create)(WeftProgram *program, const WeftIr *ir, WeftError *err);
    void (*program_destroy)(WeftProgram *program);

    /* For an imported buffer a GPU allocates a twin, which its `buffer_write` and `buffer_read`
     * reach; the layer above keeps the two alike. */
    WeftStatus (*buffer_create)(WeftBuffer *buffer, WeftError *err);
    void (*buffer_destroy)(WeftBuffer *buffer);
    /* For a back end whose memory the host cannot see. */
    WeftStatus (*buffer_write)(WeftBuffer *buffer, size_t offset, const void *data, size_t size,
                               WeftError *err);
    WeftStatus (*buffer_read)(const WeftBuffer *buffer, size_t offset, void *data, size_t size,
                              WeftError *err);
    void (*buffer_name)(WeftBuffer *buffer, const char *name); /* Optional. */

    /* `work->cancel` is not NULL. A ticket that is left at 0 says that all the work is done. */
    WeftStatus (*submit)(WeftDevice *device, const WeftSubmission *work, WeftTicket *ticket,
                         WeftError *err);
    /* For a back end that gives tickets. `busy_ns` is not NULL. */
    WeftStatus (*wait)(WeftDevice *device, WeftTicket ticket, int64_t timeout_ns, int64_t *busy_ns,
                       WeftError *err);

    const struct WeftTextureBackend *textures; /* Optional. */
};

extern const WeftBackend weft_interpreter_backend;
extern const WeftBackend weft_cpu_backend;
extern const WeftBackend weft_vulkan_backend;
extern const WeftBackend weft_d3d11_backend;
extern const WeftBackend weft_fpga_backend;

static inline WeftByteRange weft_dispatch_range(const WeftDispatch *dispatch, size_t index)
{
    return dispatch->ranges ? dispatch->ranges[index]
                            : (WeftByteRange){0, dispatch->buffers[index]->size};
}

static inline bool weft_buffer_holds(const WeftBuffer *buffer, size_t offset, size_t size)
{
    return offset <= buffer->size && size <= buffer->size - offset;
}

/* weft_device_open() for one back end; `desc->name` is not read. */
WeftStatus weft_device_create(const WeftBackend *backend, const WeftDeviceDesc *desc,
                              const void *options, WeftDevice **out, WeftError *err);

#endif
