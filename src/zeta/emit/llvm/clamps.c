/* Clamped patterns. An index such as `row + clamp(x + shift)` is a pattern in the vectors that the
 * clamp leaves alone, and uniform in those that lie wholly beyond it. A load tests for each in
 * turn, and writes its index again in that form, so that only a vector that straddles an edge is
 * taken apart. */
#include "zeta/emit/llvm/emitter.h"

enum { BOUNDED = 1 << 30 }; /* A result within this has not wrapped. */

static bool is_vector(const WeftEmitter *e, WeftValue value)
{
    return e->values[value].reg.type.lanes != 0;
}

static bool is_clamp(const WeftInst *inst)
{
    return inst->op == WEFT_OP_MIN || inst->op == WEFT_OP_MAX;
}

static bool is_index_arithmetic(const WeftEmitter *e, const WeftInst *inst)
{
    return weft_op_info(inst->op)->op_class == WEFT_CLASS_ARITHMETIC &&
           weft_type_is_index(inst->type) && weft_type_is_index(e->ir->insts[inst->args[0]].type);
}

static bool remember(WeftEmitter *e, WeftTrial *trial, WeftValue value)
{
    if (trial->count == WEFT_MAX_TRIAL || !is_index_arithmetic(e, &e->ir->insts[value]))
        return false;
    trial->values[trial->count] = value;
    trial->saved[trial->count++] = e->values[value];
    return true;
}

void weft_emit_undo(WeftEmitter *e, WeftTrial *trial)
{
    while (trial->count > 0) {
        trial->count--;
        e->values[trial->values[trial->count]] = trial->saved[trial->count];
    }
    trial->holds = (WeftLl){0};
}

static void demand(WeftEmitter *e, WeftTrial *trial, bool is_signed, WeftLl low, WeftLl high)
{
    const WeftLl holds = weft_ll_compare(e->w, is_signed ? "icmp sle" : "icmp ule", low, high);
    trial->holds =
        trial->holds.type.kind ? weft_ll_binary(e->w, "and", trial->holds, holds) : holds;
}

/* The lanes of a pattern with the least and the greatest offset, between which it must not wrap. */
static void pattern_ends(WeftEmitter *e, WeftTrial *trial, WeftValue value, WeftLl ends[2])
{
    const WeftLanes *pattern = &e->values[value];
    const bool is_signed = e->ir->insts[value].type == WEFT_I32;
    int32_t low, high;
    weft_emit_extent(e, pattern, &low, &high);
    ends[0] = weft_ll_with(e->w, "add", pattern->reg, low);
    ends[1] = weft_ll_with(e->w, "add", pattern->reg, high);
    if (e->mask.type.kind || (int64_t)high - low > BOUNDED ||
        !weft_emit_within(e, value, -BOUNDED, BOUNDED))
        demand(e, trial, is_signed, ends[0], ends[1]);
}

bool weft_emit_try_inside(WeftEmitter *e, WeftTrial *trial, WeftValue value)
{
    const WeftInst *inst = &e->ir->insts[value];
    if (!is_vector(e, value))
        return true;
    if (!remember(e, trial, value) || !weft_emit_try_inside(e, trial, inst->args[0]) ||
        !weft_emit_try_inside(e, trial, inst->args[1]))
        return false;
    if (!is_clamp(inst)) {
        weft_emit_arithmetic(e, value);
        return !is_vector(e, value);
    }
    const int side = !e->values[inst->args[0]].offsets;
    const WeftValue moving = inst->args[side];
    const WeftLanes *bound = &e->values[inst->args[!side]];
    if (!e->values[moving].offsets || bound->offsets)
        return false;
    WeftLl ends[2];
    pattern_ends(e, trial, moving, ends);
    if (inst->op == WEFT_OP_MIN)
        demand(e, trial, inst->type == WEFT_I32, ends[1], bound->reg);
    else
        demand(e, trial, inst->type == WEFT_I32, bound->reg, ends[0]);
    e->values[value] = e->values[moving];
    return true;
}

static bool keeps_order(const WeftEmitter *e, WeftValue value)
{
    const WeftInst *inst = &e->ir->insts[value];
    const bool is_linear =
        inst->op == WEFT_OP_ADD || inst->op == WEFT_OP_SUB || inst->op == WEFT_OP_MUL ||
        inst->op == WEFT_OP_ASSUME ||
        (inst->op == WEFT_OP_SHR && weft_lanes_uniform(&e->values[inst->args[1]]));
    return is_clamp(inst) ||
           (is_linear && !e->mask.type.kind && weft_emit_within(e, value, -BOUNDED, BOUNDED));
}

/* Two lanes of `value` between which all the others lie. */
static bool find_ends(WeftEmitter *e, WeftTrial *trial, WeftValue value, int depth, WeftLl ends[2])
{
    const WeftInst *inst = &e->ir->insts[value];
    if (e->values[value].offsets) {
        pattern_ends(e, trial, value, ends);
        return true;
    }
    if (depth == WEFT_MAX_TRIAL || !is_index_arithmetic(e, inst) || !keeps_order(e, value))
        return false;
    const int side = weft_lanes_uniform(&e->values[inst->args[0]]);
    const WeftValue moving = inst->args[side];
    if (!weft_lanes_uniform(&e->values[inst->args[!side]]) ||
        !find_ends(e, trial, moving, depth + 1, ends))
        return false;
    const WeftLanes operand = e->values[moving], result = e->values[value];
    for (int i = 0; i < 2; i++) {
        e->values[moving] = (WeftLanes){.reg = ends[i]};
        weft_emit_arithmetic(e, value);
        ends[i] = e->values[value].reg;
    }
    e->values[moving] = operand;
    e->values[value] = result;
    return true;
}

bool weft_emit_try_beyond(WeftEmitter *e, WeftTrial *trial, WeftValue value)
{
    const WeftInst *inst = &e->ir->insts[value];
    if (!is_vector(e, value))
        return !e->values[value].offsets;
    if (!remember(e, trial, value))
        return false;
    if (is_clamp(inst)) {
        WeftLl ends[2];
        if (!find_ends(e, trial, value, 0, ends))
            return false;
        demand(e, trial, false, weft_ll_binary(e->w, "xor", ends[0], ends[1]),
               weft_ll_i32(e->w, 0));
        e->values[value] = (WeftLanes){.reg = ends[0]};
        return true;
    }
    if (!weft_emit_try_beyond(e, trial, inst->args[0]) ||
        !weft_emit_try_beyond(e, trial, inst->args[1]))
        return false;
    weft_emit_arithmetic(e, value);
    return true;
}

void weft_emit_again(WeftEmitter *e, WeftTrial *trial, WeftValue value)
{
    const WeftInst *inst = &e->ir->insts[value];
    if (!is_vector(e, value) || !remember(e, trial, value))
        return;
    weft_emit_again(e, trial, inst->args[0]);
    weft_emit_again(e, trial, inst->args[1]);
    weft_emit_arithmetic(e, value);
}

/* Only the bound's place among the lanes matters, and that fits in a lane of any size. */
bool weft_emit_edge_test(WeftEmitter *e, WeftValue at, const char *name)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    const int side = !e->values[inst->args[0]].offsets;
    const WeftLanes *pattern = &e->values[inst->args[side]], *bound = &e->values[inst->args[!side]];
    if (!pattern->offsets || !weft_lanes_uniform(bound) || e->each.mask_bits >= 32 ||
        !weft_emit_within(e, inst->args[side], -BOUNDED, BOUNDED))
        return false;
    int32_t low, high, places[WEFT_MAX_LANES];
    weft_emit_extent(e, pattern, &low, &high);
    if ((int64_t)high - low >= (1 << (e->each.mask_bits - 1)) - 1)
        return false;
    for (int i = 0; i < e->each.lanes; i++)
        places[i] = pattern->offsets[i] - low;

    const bool is_signed = e->ir->insts[inst->args[0]].type == WEFT_I32;
    const WeftLl first = weft_ll_resize(w, weft_ll_with(w, "add", pattern->reg, low), 64, true);
    WeftLl edge = weft_ll_binary(w, "sub", weft_ll_resize(w, bound->reg, 64, is_signed), first);
    edge = weft_ll_intrinsic(w, "smax", edge, weft_ll_int(w, edge.type, -1));
    edge = weft_ll_intrinsic(w, "smin", edge, weft_ll_int(w, edge.type, high - low + 1));
    WeftLl sides[2];
    sides[!side] =
        weft_ll_splat(w, weft_ll_resize(w, edge, e->each.mask_bits, true), e->each.lanes);
    sides[side] = weft_ll_list(w, sides[!side].type, places);
    e->values[at] = (WeftLanes){.reg = weft_ll_compare(w, name, sides[0], sides[1])};
    return true;
}
