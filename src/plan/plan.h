/* What a runner needs of a plan: the passes' kernels, and what to bind to them. */
#ifndef WEFT_PLAN_PLAN_H
#define WEFT_PLAN_PLAN_H

#include "plan/packing.h"

typedef enum WeftSlotKind { WEFT_SLOT_INPUT, WEFT_SLOT_OUTPUT, WEFT_SLOT_STORE } WeftSlotKind;

/* What one BUFFER array of a kernel is. */
typedef struct WeftSlot {
    WeftSlotKind kind;
    uint32_t index; /* Of the input or the store. */
    uint32_t plane;
    uint32_t age;     /* A store as it was this many frames ago. */
    uint32_t moment;  /* Of an input. */
    bool is_fed_back; /* Before the first frame it is a spare buffer, not that frame's. */
    /* On a GPU: the bytes to bind, so that one plane may take several slots. */
    size_t offset, size;
} WeftSlot;

typedef enum WeftArgKind {
    WEFT_ARG_ORIGIN, /* Where a slot's top row starts, in elements from its lowest address. */
    WEFT_ARG_STRIDE, /* In elements. */
    WEFT_ARG_UNIFORM
} WeftArgKind;

/* What one parameter of a kernel is. */
typedef struct WeftArg {
    WeftArgKind kind;
    uint32_t slot;
    WeftUniform uniform;
} WeftArg;

enum { WEFT_GPU_ALIGNMENT = 256 }; /* Of a plane, and of the part of one that a slot binds. */

/* A GPU plan knows the layout of every plane: the top row first, on a multiple of 256 bytes, and
 * the rows this far apart. It reads and writes whole words, so it may touch a row's padding. */
static inline size_t weft_gpu_pitch(size_t row_bytes)
{
    return (row_bytes + 63) / 64 * 64;
}

/* On the CPU, any number of groups along x share its work between them, as bands of rows. */
typedef struct WeftPass {
    WeftIr *kernel;
    WeftSlot *slots;
    WeftArg *args;
    size_t slot_count, slot_capacity, arg_capacity;
    uint32_t most_bands; /* With more, the rows that two bands both make would begin to count. */
    bool undivided;      /* It must have one band. */
    uint32_t groups[3];  /* On a GPU. */
} WeftPass;

/* A whole channel that one pass leaves for later ones, or for later frames. */
typedef struct WeftStore {
    WeftChannel channel;
    size_t bytes;
    uint32_t history;
} WeftStore;

struct WeftPlan {
    WeftPlanInfo info;
    const WeftVideoFormat *inputs;
    size_t input_count;
    size_t table_count; /* The last of the inputs are live options, which the reel fetches. */
    WeftPass *passes;   /* As many as `info` has. */
    WeftStore *stores;
    size_t store_count;
    WeftShare shares[WEFT_MAX_PLANES];
    WeftControl *controls;
    size_t control_count;
    const WeftMoment *moments;
    /* How far from the frame being made the passes look: for pixels, and for those or for times. */
    int32_t pixels_back, back, ahead;
    WeftArena arena;
};

#endif
