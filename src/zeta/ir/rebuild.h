/* Every pass reads one IR and builds the next through the builder, whose rules then apply again. */
#ifndef WEFT_ZETA_IR_REBUILD_H
#define WEFT_ZETA_IR_REBUILD_H

#include "zeta/ir/builder.h"

typedef struct WeftRebuild {
    const WeftIr *from;
    WeftIr *to;
    WeftValue *map;      /* From old values to new ones. */
    WeftValue *partners; /* Of `from`: see weft_ir_match_regions(). */
    WeftArena arena;
    bool restructured; /* The pass removed a region or an array, so another may find more. */
    /* A promise was left out. Earlier rewrites may have relied on it, so no later ASSUME is still
     * known to hold always. */
    bool dropped_promise;
} WeftRebuild;

/* Zeroed room that lasts as long as the pass. When it gives NULL, `to` has failed. */
void *weft_rebuild_alloc(WeftRebuild *r, size_t count, size_t item_size);
#define WEFT_PER_VALUE(r, Type)                                                                    \
    ((Type *)weft_rebuild_alloc(r, (r)->from->inst_count + 1, sizeof(Type)))

/* The new value of an old one. Constants are made when they are first needed. */
WeftValue weft_rebuild_value(WeftRebuild *r, WeftValue old);
/* Appends the instruction with its new operands. */
void weft_rebuild_copy(WeftRebuild *r, WeftValue old);
/* The same for a place where what it promises may be false, so without the promise. */
void weft_rebuild_speculate(WeftRebuild *r, WeftValue old);
WeftValue weft_rebuild_end(const WeftRebuild *r, WeftValue opener);

/* Unrolls loops, forwards variables, and removes the branches that are decided or small. */
void weft_pass_flatten(WeftRebuild *r);
/* Makes variables of the PRIVATE arrays that have only constant indices. */
void weft_pass_promote(WeftRebuild *r);
/* Moves what does not change in a loop to before it. */
void weft_pass_hoist(WeftRebuild *r);

/* Sets `live[v]` for each instruction that is needed. False when memory runs out. */
bool weft_ir_find_live(const WeftIr *ir, bool *live);

#endif
