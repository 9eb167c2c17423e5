/* Planes in a GPU's buffers. A plane on the card has no `data`, and has the layout of
 * weft_gpu_pitch(). A pinned one is an ordinary host plane that the GPU can also copy. */
#ifndef WEFT_NODES_KERNEL_CARD_POOL_H
#define WEFT_NODES_KERNEL_CARD_POOL_H

#include "device/device.h"
#include "media/frame.h"

/* Reuses the buffers for one plane of a format. Any thread may use a pool, and its planes may
 * outlive it, the device's owner too. */
typedef struct WeftCardPool WeftCardPool;

typedef struct WeftCardPoolDesc {
    const char *name; /* For debuggers. */
    WeftMemoryKind kind;
    const WeftVideoFormat *format;
    int plane;
} WeftCardPoolDesc;

WeftStatus weft_card_pool_create(WeftDevice *device, const WeftCardPoolDesc *desc,
                                 WeftCardPool **out, WeftError *err);
void weft_card_pool_destroy(WeftCardPool *pool);

/* A plane of uninitialised pixels. Whoever has the GPU use it keeps a reference meanwhile. */
WeftStatus weft_card_pool_get(WeftCardPool *pool, WeftPlane *out, WeftError *err);

/* The buffer behind a plane's storage, or NULL if that is not from a pool of this device. */
WeftBuffer *weft_card_buffer(const WeftStorage *storage, const WeftDevice *device);

#endif
