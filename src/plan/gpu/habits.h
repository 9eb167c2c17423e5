/* What a node's body says about the block of pixels that one invocation should make. */
#ifndef WEFT_PLAN_GPU_HABITS_H
#define WEFT_PLAN_GPU_HABITS_H

#include "plan/gpu/tiles.h"

typedef struct WeftHabits {
    bool gathers;       /* Neighbouring pixels do not read neighbouring samples. */
    bool shares_rows;   /* The pixels of a column have work in common. */
    bool looks_up_rows; /* Which rows it reads is no plain function of y. */
    bool tests_parity;  /* It halves or masks y. */
    bool has_curves;
    size_t insts;
    size_t rounded; /* Those that divide or take a root in f32. */
    double turns;   /* That its loops are certain to make, if they are reached. */
} WeftHabits;

bool weft_node_habits(const WeftNodes *nodes, uint32_t index,
                      WeftHabits *habits); /* False when memory runs out. */

/* A tile that has only its block so far. `has_tiles` says that the nest uses shared memory. */
WeftTile weft_tile_begin(const WeftNode *node, const WeftHabits *habits,
                         const WeftGpuLimits *limits, bool has_tiles);

#endif
