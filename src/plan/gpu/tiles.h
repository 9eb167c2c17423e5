/* How a GPU's groups share out a nest. Each group makes one tile of the nest's roots, which are the
 * sinks or one whole frame, and before that a tile in shared memory of each node that they need. */
#ifndef WEFT_PLAN_GPU_TILES_H
#define WEFT_PLAN_GPU_TILES_H

#include "plan/rows.h"

enum { WEFT_MAX_BLOCK_WIDTH = 16, WEFT_MAX_BLOCK_HEIGHT = 4 };
enum { WEFT_GPU_UNROLLED_TAPS = 32 }; /* More are summed in a loop. */

typedef struct WeftTile {
    int32_t block[2]; /* The pixels that an invocation makes together. They are whole words. */
    int32_t unit[2];  /* A block starts on a multiple of this. */
    int32_t size[2];  /* In pixels, and whole blocks. */
    /* Along each axis: the axis of the groups that moves the tile, and its start for each group. */
    uint32_t follows[2];
    int32_t *starts[2];
    uint32_t depth;  /* The most barriers between it and a root. */
    bool by_columns; /* It is read down its columns. */
} WeftTile;

typedef struct WeftGrid {
    uint32_t groups[2];
    uint32_t invocations; /* In a group, all along x. */
    uint32_t depth;       /* Of its deepest tile. */
} WeftGrid;

typedef struct WeftTiling {
    WeftNodes *nodes;
    const WeftGpuLimits *limits;
    WeftTile *tiles; /* Per node. */
    WeftGrid *grids; /* Per nest. */
} WeftTiling;

/* Puts the kept nodes in nests, from the last to the first, and makes whole frames of those that
 * fit in no tile. `tiling` comes with its nodes and limits. */
WeftStatus weft_tiling_make(WeftTiling *tiling, WeftError *err);

/* Sizes and places the tiles of a nest whose largest root gets tiles of `shape`. It stops at a node
 * whose tiles would overlap too much, and sets `*wasteful` to that, or else to 0. */
WeftStatus weft_tiles_place(const WeftTiling *tiling, uint32_t nest, const int32_t shape[2],
                            uint32_t *wasteful, WeftError *err);

/* Whether it reads the rows of `source`, itself or through taps. */
bool weft_node_reads_stored(const WeftNodes *nodes, const WeftNode *reader, uint32_t source);

static inline bool weft_node_is_in(const WeftNode *node, uint32_t nest)
{
    return node->keep != WEFT_KEEP_NOTHING && node->nest == nest;
}

static inline int32_t weft_stage_size(const WeftStage *stage, uint32_t axis)
{
    return axis ? stage->height : stage->width;
}

static inline int32_t weft_divide_up(int32_t number, int32_t by)
{
    return (number + by - 1) / by;
}

/* The words of shared memory in which a group totals its part of a fold. */
uint32_t weft_gpu_fold_words(const WeftTiling *tiling, uint32_t index);

/* The pixels of a node that a rectangle of groups makes. */
WeftArea weft_tile_area(const WeftTiling *tiling, uint32_t index, WeftArea groups);

/* Words from one row of a tile's channel to the next, and in all of it. */
int32_t weft_tile_pitch(const WeftTile *tile, WeftType type);
uint32_t weft_tile_words(const WeftTile *tile, WeftType type);

#endif
