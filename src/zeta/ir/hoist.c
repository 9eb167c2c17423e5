/* Moves each instruction out of as many loops as it can leave. Places are old instructions. */
#include "zeta/ir/rebuild.h"

typedef struct Motion {
    WeftValue ready;      /* Where it ends up: it is there for any loop that starts later. */
    WeftValue last_write; /* For a GET or a load: the nearest writes to what it reads, or 0. */
    WeftValue next_write;
    WeftValue first, last, next; /* For a loop, the list of what moves to just before it. */
    bool speculative;            /* It now runs where it might not have. */
} Motion;

typedef struct OpenRegion {
    WeftValue opener;
    WeftValue doubt; /* As it was outside. */
} OpenRegion;

typedef struct Hoister {
    WeftRebuild *r;
    Motion *motions;
    WeftInterval *ranges;
    OpenRegion *regions;
    WeftValue *loops; /* The open ones, outermost first. */
    size_t region_count, loop_count;
    /* The latest open region that may be skipped, and the latest jump. What is after both in a loop
     * that starts after both is certain to run. */
    WeftValue doubt, last_jump;
} Hoister;

/* Variables are numbered by their VAR, and arrays after the last instruction; 0 is neither. */
static size_t storage_of(const WeftIr *ir, const WeftInst *inst)
{
    if (inst->op == WEFT_OP_GET || inst->op == WEFT_OP_SET)
        return inst->args[0];
    return weft_op_has(inst->op, WEFT_TRAIT_ARRAY) ? ir->inst_count + inst->ref : 0;
}

/* Of two places on one side of an instruction, either of which may be missing. */
static WeftValue nearer(WeftValue a, WeftValue b, bool forwards)
{
    return !a || (b && (b > a) == forwards) ? b : a;
}

static void find_writes(Hoister *h, bool forwards)
{
    const WeftIr *ir = h->r->from;
    WeftValue *writes = weft_rebuild_alloc(h->r, ir->inst_count + ir->array_count, sizeof *writes);
    WeftValue barrier = 0; /* Past one, the writes of other invocations show. */
    for (WeftValue i = 1; writes && i < ir->inst_count; i++) {
        const WeftValue v = forwards ? i : (WeftValue)ir->inst_count - i;
        const WeftInst *inst = &ir->insts[v];
        const size_t storage = storage_of(ir, inst);
        if (inst->op == WEFT_OP_BARRIER)
            barrier = v;
        else if (inst->op == WEFT_OP_SET || weft_op_has(inst->op, WEFT_TRAIT_WRITES))
            writes[storage] = v;
        else if (storage && !weft_inst_is_pure(ir, inst))
            *(forwards ? &h->motions[v].last_write : &h->motions[v].next_write) =
                nearer(writes[storage], inst->op == WEFT_OP_GET ? 0 : barrier, forwards);
    }
}

static bool can_move(const WeftIr *ir, const WeftInst *inst)
{
    if (inst->op == WEFT_OP_LOAD)
        return ir->arrays[inst->ref].kind != WEFT_ARRAY_PRIVATE;
    return inst->op == WEFT_OP_GET || weft_inst_is_pure(ir, inst);
}

static void choose_place(Hoister *h, WeftValue value)
{
    const WeftInst *inst = &h->r->from->insts[value];
    Motion *motion = &h->motions[value];
    const WeftValue doubt = WEFT_MAX(h->doubt, h->last_jump);
    const bool needs_promise = inst->op == WEFT_OP_TAPS ||
                               (inst->op == WEFT_OP_ASSUME && !(inst->flags & WEFT_INST_ALWAYS));
    WeftValue after = WEFT_MAX(motion->last_write, needs_promise ? doubt : 0);
    for (size_t i = 0; i < WEFT_COUNT(inst->args); i++)
        after = WEFT_MAX(after, h->motions[inst->args[i]].ready);

    WeftValue target = 0;
    for (size_t i = h->loop_count; i-- > 0 && h->loops[i] > after;) {
        if (motion->next_write && motion->next_write < h->r->partners[h->loops[i]])
            break;
        target = h->loops[i];
    }
    if (!target)
        return;
    Motion *loop = &h->motions[target];
    *(loop->last ? &h->motions[loop->last].next : &loop->first) = value;
    loop->last = value;
    motion->ready = target - 1;
    motion->speculative = target <= doubt;
}

static void track_regions(Hoister *h, WeftValue value)
{
    const WeftInst *inst = &h->r->from->insts[value];
    if (inst->op == WEFT_OP_BREAK || inst->op == WEFT_OP_CONTINUE) {
        h->last_jump = value;
    } else if (inst->op == WEFT_OP_END) {
        const OpenRegion region = h->regions[--h->region_count];
        h->doubt = region.doubt;
        h->loop_count -= h->r->from->insts[region.opener].op != WEFT_OP_IF;
    } else if (weft_op_has(inst->op, WEFT_TRAIT_OPENS)) {
        h->regions[h->region_count++] = (OpenRegion){value, h->doubt};
        if (inst->op != WEFT_OP_IF)
            h->loops[h->loop_count++] = value;
        const bool runs = inst->op == WEFT_OP_LOOP ||
                          (inst->op != WEFT_OP_IF &&
                           h->ranges[inst->args[0]].high < h->ranges[inst->args[1]].low);
        if (!runs)
            h->doubt = value;
    }
}

void weft_pass_hoist(WeftRebuild *r)
{
    const WeftIr *from = r->from;
    Hoister h = {.r = r,
                 .motions = WEFT_PER_VALUE(r, Motion),
                 .ranges = WEFT_PER_VALUE(r, WeftInterval),
                 .regions = WEFT_PER_VALUE(r, OpenRegion),
                 .loops = WEFT_PER_VALUE(r, WeftValue)};
    if (!h.motions || !h.ranges || !h.regions || !h.loops)
        return;
    weft_ir_ranges(from, r->to->builder->walk.hints, h.ranges);
    find_writes(&h, true);
    find_writes(&h, false);
    for (WeftValue v = 1; v < from->inst_count; v++) {
        const WeftInst *inst = &from->insts[v];
        if (inst->op == WEFT_OP_CONST || inst->op == WEFT_OP_NONE)
            continue;
        h.motions[v].ready = v;
        if (can_move(from, inst))
            choose_place(&h, v);
        track_regions(&h, v);
    }
    for (WeftValue v = 1; v < from->inst_count; v++) {
        for (WeftValue moved = h.motions[v].first; moved; moved = h.motions[moved].next)
            (h.motions[moved].speculative ? weft_rebuild_speculate : weft_rebuild_copy)(r, moved);
        if (h.motions[v].ready == v)
            weft_rebuild_copy(r, v);
    }
}
