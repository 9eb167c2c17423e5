/* Writes the kernel of a GPU's pass. Planes, stores and tiles are all rows of 32-bit words. */
#ifndef WEFT_PLAN_GPU_WRITER_H
#define WEFT_PLAN_GPU_WRITER_H

#include "plan/access.h"
#include "plan/gpu/tiles.h"

/* The part of a plane or a store that a pass reads or writes. */
typedef struct WeftUse {
    WeftChannel channel; /* Of the node that is read or written. A sink's is the plane's first. */
    WeftSlot slot;       /* All of the part, however large. */
    size_t pitch;        /* In bytes. */
    int32_t first_row;
    bool written;
    bool bundled; /* The pass reads a copy of it, which starts `place` bytes into the bundle. */
    size_t place;
} WeftUse;

/* A pass is some of a nest's groups, and some of the planes or channels that its roots write. */
typedef struct WeftPortion {
    uint32_t nest;
    WeftArea groups;
    unsigned writes; /* A bit for each plane of sinks, or for each channel of a frame. */
    WeftUse *uses;
    size_t use_count, use_capacity;
    /* A store for copies of what the pass reads, where that would take too many slots. */
    WeftSlot bundle;
} WeftPortion;

/* slots.c */

/* Fills in the portion's uses, in place of any that it had. */
WeftStatus weft_portion_find_uses(const WeftTiling *tiling, const WeftPlan *plan,
                                  WeftPortion *portion, WeftError *err);
size_t weft_portion_slots(const WeftPortion *portion, const WeftGpuLimits *limits);
size_t weft_gpu_binding_bytes(const WeftGpuLimits *limits);
size_t weft_store_pitch(const WeftStage *stage, uint32_t channel);    /* In bytes. */
unsigned weft_node_write_bit(const WeftNode *node, uint32_t channel); /* As in `writes`. */

/* Rows of words, which may be spread over several arrays of `part` words each. */
typedef struct WeftWords {
    WeftRowMemory rows;
    uint32_t parts;
    int32_t part;
    uint32_t flipped; /* These bits of every word are stored inverted. */
} WeftWords;

/* What a group has of a fold before it adds that to the frame's totals. */
typedef struct WeftGroupFold {
    uint32_t shared;                  /* An array. */
    int32_t copies;                   /* Of each bin in it; 0 if they do not fit. */
    WeftValue own[WEFT_MAX_CHANNELS]; /* Each invocation's variables. */
} WeftGroupFold;

typedef struct WeftGpuWriter {
    WeftPassWriter pass;
    const WeftTiling *tiling;
    const WeftPortion *portion;
    WeftWords (*words)[WEFT_MAX_CHANNELS]; /* Per node. */
    WeftValue invocation, group[2];
    WeftValue (*starts)[2]; /* Of each node's tile, in its units. */
    WeftGroupFold fold;
    WeftCurve *curves;    /* Of the body that is being written, or NULL. */
    uint32_t curve_words; /* In all the kernel. */
} WeftGpuWriter;

void weft_gpu_declare_uses(WeftGpuWriter *writer);
/* Word `x` of row `y`: a load or, given a value, a store. */
WeftValue weft_words_touch(WeftIr *ir, const WeftWords *words, WeftValue x, WeftValue y,
                           WeftValue value);

/* block.c */

typedef struct WeftBlock {
    uint32_t index; /* Of the node. */
    WeftValue at[2];
    WeftValue values[WEFT_MAX_BLOCK_HEIGHT][WEFT_MAX_BLOCK_WIDTH][WEFT_MAX_CHANNELS];
} WeftBlock;

/* A WeftCopyFn for a node's body, whose user is the writer. */
bool weft_block_write_inst(const WeftCopy *copy, WeftValue value);
/* Pixels past the node's edge repeat the last one, and are stored only to fill its word. */
void weft_block_compute(WeftGpuWriter *writer, WeftBlock *block);
void weft_block_store(WeftGpuWriter *writer, const WeftBlock *block);

/* curves.c */

/* Fills the tables of a node's curves, and sets the writer's `curves`, which the caller frees. */
void weft_curves_fill(WeftGpuWriter *writer, uint32_t index);
/* False if the value of the node's body has no table. */
bool weft_curves_look_up(const WeftGpuWriter *writer, const WeftCopy *copy, WeftValue value);

/* fold_groups.c, for a nest whose root is a fold. */

void weft_group_declare_fold(WeftGpuWriter *writer);
void weft_group_fold_block(WeftGpuWriter *writer, const WeftBlock *block);
void weft_group_store_word(WeftGpuWriter *writer, WeftValue word, WeftValue value);
void weft_group_finish_fold(WeftGpuWriter *writer);

/* taps.c */

/* The bits of a channel's words that taps want inverted. */
uint32_t weft_gpu_flipped_bits(const WeftNodes *nodes, WeftChannel channel);

/* What WEFT_OP_TAPS gives for output `x` of row `y`. */
WeftValue weft_gpu_taps(WeftGpuWriter *writer, uint32_t index, const WeftWords *source, WeftValue x,
                        WeftValue y);

/* kernel.c */

/* Opens a region that the group runs once for each of `count` items, and gives the item. */
WeftValue weft_gpu_open_items(const WeftGpuWriter *writer, int32_t count);

WeftStatus weft_gpu_pass_write(const WeftTiling *tiling, const WeftPlan *plan,
                               const WeftPortion *portion, WeftPass *pass, WeftError *err);

/* A pass that copies one slot to another, of at most weft_gpu_copy_bytes(). */
WeftStatus weft_gpu_copy_write(const WeftTiling *tiling, WeftSlot from, WeftSlot to, WeftPass *pass,
                               WeftError *err);
size_t weft_gpu_copy_bytes(const WeftTiling *tiling);

#endif
