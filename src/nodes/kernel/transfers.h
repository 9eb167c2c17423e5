/* Getting a plan's planes onto the card and back. */
#ifndef WEFT_NODES_KERNEL_TRANSFERS_H
#define WEFT_NODES_KERNEL_TRANSFERS_H

#include "nodes/kernel/card_pool.h"
#include "nodes/kernel/engine.h"

typedef struct WeftCopyList {
    WeftBufferCopy *items;
    size_t count, capacity;
} WeftCopyList;

/* The copies of one submission, and references to all the planes that it uses. */
typedef struct WeftCargo {
    WeftCopyList uploads, downloads;
    WeftStorage **kept;
    size_t kept_count, kept_capacity;
} WeftCargo;

void weft_cargo_empty(WeftCargo *cargo); /* Its arrays stay, for the next use. */
void weft_cargo_release(WeftCargo *cargo);

typedef struct WeftTransfers WeftTransfers;

/* `*out` lives in the runner's arena. Release it also after a failure. */
WeftStatus weft_transfers_create(WeftRunner *runner, WeftTransfers **out, WeftError *err);
void weft_transfers_release(WeftTransfers *transfers);

/* Gives the planes of the reel's frame, and in `targets` the buffers that the passes write. The
 * caller releases `*out` also after a failure. */
WeftStatus weft_transfers_output(WeftTransfers *transfers, WeftCargo *cargo, WeftFrame *out,
                                 WeftBuffer *targets[WEFT_MAX_PLANES], WeftError *err);

/* The buffer on the card for a WEFT_SLOT_INPUT. A plane is uploaded once, however often it is
 * read. Call weft_transfers_stage() before the reel advances. */
WeftStatus weft_transfers_input(WeftTransfers *transfers, WeftCargo *cargo, const WeftSlot *slot,
                                WeftBuffer **out, WeftError *err);
/* Copies into pinned memory the planes that the GPU cannot reach where they lie. */
WeftStatus weft_transfers_stage(WeftTransfers *transfers, WeftError *err);

#endif
