/* Which values, and which paths, differ between invocations. Facts flow backwards through
 * variables and loops, so the body is walked until nothing changes. */
#include <stdlib.h>
#include <string.h>

#include "zeta/ir/passes.h"

/* A long chain of variables in a loop takes a walk per link. After this many visits, all variables
 * are taken to differ, which is safe. */
enum { MAX_VISITS = 20 * 1000 * 1000 };

typedef struct Region {
    WeftValue start;
    uint32_t loop;  /* Depth of the innermost loop, which may be this region; 0 if none. */
    uint32_t split; /* Depth of the innermost region that splits; 0 if none. */
    bool partial;   /* Only some invocations are here. */
    bool thinned;   /* Loops: some invocations have left this turn. */
} Region;

typedef struct Analysis {
    const WeftIr *ir;
    uint8_t *spread;
    uint32_t *depth_of; /* Per VAR. */
    bool *repeats;      /* Per loop: it may have a second turn. */
    Region *regions;    /* Entry 0 is the body itself. */
    uint32_t depth;
    size_t visits;
    bool changed;
} Analysis;

static void mark(Analysis *analysis, WeftValue value, unsigned bits)
{
    analysis->changed |= (analysis->spread[value] & bits) != bits;
    analysis->spread[value] |= (uint8_t)bits;
}

static bool differs(const Analysis *analysis, WeftValue value)
{
    return analysis->spread[value] & WEFT_SPREAD_VALUE;
}

static bool is_source(const WeftIr *ir, const WeftInst *inst)
{
    switch (inst->op) {
    case WEFT_OP_LOCAL_ID:
        return ir->workgroup[inst->ref] > 1;
    case WEFT_OP_COORD:
    case WEFT_OP_READ:
        return true;
    case WEFT_OP_LOAD:
    case WEFT_OP_TAPS:
        return ir->arrays[inst->ref].kind == WEFT_ARRAY_PRIVATE;
    default:
        return inst->op >= WEFT_OP_ATOMIC_ADD && inst->op <= WEFT_OP_ATOMIC_COMPARE_EXCHANGE;
    }
}

static void open_region(Analysis *analysis, WeftValue at)
{
    const WeftInst *inst = &analysis->ir->insts[at];
    const bool first = differs(analysis, inst->args[0]);
    if (inst->op == WEFT_OP_EACH)
        mark(analysis, at, WEFT_SPREAD_VALUE);
    else if (first || differs(analysis, inst->args[1]))
        mark(analysis, at, WEFT_SPREAD_SPLITS | WEFT_SPREAD_PARTIAL);
    if (inst->op == WEFT_OP_FOR && first)
        mark(analysis, at, WEFT_SPREAD_VALUE);

    Region region = analysis->regions[analysis->depth++];
    region.start = at;
    region.thinned = false;
    region.partial = analysis->spread[at] & WEFT_SPREAD_PARTIAL;
    if (analysis->spread[at] & WEFT_SPREAD_SPLITS)
        region.split = analysis->depth;
    if (inst->op == WEFT_OP_LOOP || inst->op == WEFT_OP_FOR)
        region.loop = analysis->depth;
    analysis->regions[analysis->depth] = region;
}

static void close_region(Analysis *analysis, WeftValue at)
{
    if (analysis->regions[analysis->depth].loop == analysis->depth &&
        analysis->ir->insts[at - 1].op != WEFT_OP_BREAK) {
        bool *repeats = &analysis->repeats[analysis->regions[analysis->depth].start];
        analysis->changed |= !*repeats;
        *repeats = true;
    }
    analysis->depth--;
}

/* A BREAK or CONTINUE. In a loop of one turn, which is how an early return is written, a BREAK
 * affects only what follows it. */
static void leave_turn(Analysis *analysis, bool is_break)
{
    const uint32_t loop_depth = analysis->regions[analysis->depth].loop;
    Region *loop = &analysis->regions[loop_depth];
    if (!is_break && !analysis->repeats[loop->start])
        analysis->changed = analysis->repeats[loop->start] = true;
    if (analysis->regions[analysis->depth].split <= loop_depth && !loop->thinned)
        return;
    loop->thinned = true;
    mark(analysis, loop->start, WEFT_SPREAD_SPLITS);
    if (is_break && analysis->repeats[loop->start])
        mark(analysis, loop->start, WEFT_SPREAD_PARTIAL);
    for (uint32_t depth = loop_depth; depth <= analysis->depth; depth++)
        analysis->regions[depth].partial = true;
}

static void visit(Analysis *analysis, WeftValue at)
{
    const WeftInst *inst = &analysis->ir->insts[at];
    const Region *here = &analysis->regions[analysis->depth];
    if (here->partial)
        mark(analysis, at, WEFT_SPREAD_PARTIAL);
    switch (inst->op) {
    case WEFT_OP_IF:
    case WEFT_OP_LOOP:
    case WEFT_OP_FOR:
    case WEFT_OP_EACH:
        open_region(analysis, at);
        break;
    case WEFT_OP_END:
        close_region(analysis, at);
        break;
    case WEFT_OP_BREAK:
    case WEFT_OP_CONTINUE:
        leave_turn(analysis, inst->op == WEFT_OP_BREAK);
        break;
    case WEFT_OP_VAR:
        analysis->depth_of[at] = analysis->depth;
        if (analysis->visits > MAX_VISITS)
            mark(analysis, at, WEFT_SPREAD_VALUE);
        break;
    case WEFT_OP_SET:
        if (differs(analysis, inst->args[1]) || here->split > analysis->depth_of[inst->args[0]])
            mark(analysis, inst->args[0], WEFT_SPREAD_VALUE);
        break;
    default:
        if (is_source(analysis->ir, inst) || differs(analysis, inst->args[0]) ||
            differs(analysis, inst->args[1]) || differs(analysis, inst->args[2]))
            mark(analysis, at, WEFT_SPREAD_VALUE);
    }
}

WeftStatus weft_ir_spread(const WeftIr *ir, uint8_t *spread, WeftError *err)
{
    WeftArena arena = {0};
    Analysis analysis = {
        .ir = ir,
        .spread = spread,
        .depth_of = WEFT_NEW(&arena, uint32_t, ir->inst_count + 1),
        .repeats = WEFT_NEW(&arena, bool, ir->inst_count + 1),
        .regions = WEFT_NEW(&arena, Region, ir->inst_count + 1),
    };
    const bool ready = analysis.depth_of && analysis.repeats && analysis.regions;
    memset(spread, 0, ir->inst_count);
    for (analysis.changed = ready; analysis.changed;) {
        analysis.changed = false;
        analysis.depth = 0;
        analysis.visits += ir->inst_count;
        for (WeftValue at = 1; at < ir->inst_count; at++)
            visit(&analysis, at);
    }
    weft_arena_release(&arena);
    return ready ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_ir_divergence(const WeftIr *ir, bool *varies, WeftError *err)
{
    uint8_t *spread = malloc(ir->inst_count + 1);
    if (!spread)
        return weft_fail_memory(err);
    const WeftStatus status = weft_ir_spread(ir, spread, err);
    for (WeftValue at = 0; status == WEFT_OK && at < ir->inst_count; at++) {
        const WeftOp op = ir->insts[at].op;
        const bool is_control =
            (op >= WEFT_OP_IF && op <= WEFT_OP_CONTINUE) || op == WEFT_OP_BARRIER;
        varies[at] = spread[at] & (WEFT_SPREAD_VALUE | (is_control ? WEFT_SPREAD_PARTIAL : 0));
    }
    free(spread);
    return status;
}
