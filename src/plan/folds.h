/* What the schedules for the CPU and for a GPU share of folds. A fold is the root of a pass, and
 * has no store of its own: each band or group adds its part to that of the fold's TOTALS. */
#ifndef WEFT_PLAN_FOLDS_H
#define WEFT_PLAN_FOLDS_H

#include "plan/access.h"

/* The node whose store a whole node writes: its TOTALS, or itself. */
uint32_t weft_nodes_written(const WeftNodes *nodes, uint32_t index);
/* Whether the plan has a store for each of the node's live channels. */
bool weft_node_has_stores(const WeftNode *node);

/* For people: what becomes of a fold's values. NULL when memory runs out. */
const char *weft_fold_describe(const WeftNodes *nodes, uint32_t index, WeftArena *arena);

/* A fold's totals, which on a GPU may be spread over several arrays of `part` words each. */
typedef struct WeftTotals {
    uint32_t array, parts;
    int32_t part;
} WeftTotals;

/* A STORE or an atomic on one word of them. */
WeftValue weft_totals_touch(WeftIr *ir, WeftTotals totals, WeftOp op, WeftValue word,
                            WeftValue value);
/* Adds `high` * 2^32 + `low` to a sum of two words. `high` may be no value. */
void weft_totals_add(WeftIr *ir, WeftTotals totals, WeftValue low, WeftValue high);

/* A band's or a group's own counts have this many words for each bin. Neighbouring pixels take
 * turns among them, or on a flat picture each would wait for the one before. */
int32_t weft_count_copies(int32_t bins);
/* Adds the copies of one bin to its total. */
void weft_totals_add_bin(WeftIr *ir, WeftTotals totals, uint32_t counts, int32_t copies,
                         WeftValue bin);

/* How far the passes that zero totals have come. */
typedef struct WeftClearing {
    size_t store, done; /* The second in bytes. */
} WeftClearing;

/* Moves on to the next totals that must start a frame as zeros. False if there are none. */
bool weft_clearing_next(const WeftPlan *plan, const WeftNodes *nodes, WeftClearing *clearing);
/* A pass that zeroes as many of them as one can. `gpu` is NULL for the CPU. */
WeftStatus weft_clearing_write(const WeftPlan *plan, const WeftNodes *nodes,
                               const WeftGpuLimits *gpu, WeftClearing *clearing, WeftPass *pass,
                               WeftPassInfo *info, WeftError *err);

/* fold_bands.c: the CPU's part. Each is for the fold that the writer's `index` names. */

void weft_band_declare_fold(WeftPassWriter *writer);
void weft_band_fold_pixel(WeftPassWriter *writer); /* Takes the writer's outputs. */
void weft_band_finish_fold(WeftPassWriter *writer);

#endif
