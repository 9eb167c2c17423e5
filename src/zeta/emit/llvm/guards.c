/* Hoisted checks. A value that moves steadily with an EACH's counter stays on one side of a bound
 * for a run of turns that can be worked out beforehand. Within the run that all such guards allow,
 * accesses need no check, and tests such as `x < width` or `max(x - 1, 0)` are decided. */
#include <stdlib.h>

#include "zeta/emit/llvm/emitter.h"

enum {
    MAX_SLOPE = 64,
    /* A constant bound up to this is taken for a left edge, which most turns are above; any other
     * for a right edge. A wrong guess costs only speed. */
    LEFT_EDGE = 8
};

typedef struct Guard {
    WeftValue moving, bound;
    bool is_below, is_strict;
    bool truth; /* Of the comparison, while the guard holds. */
} Guard;

static Guard guard_of(const WeftEmitter *e, WeftValue before, const WeftInst *inst)
{
    const bool on_left = inst->args[0] > before && e->facts[inst->args[0]].slope != 0;
    Guard guard = {.moving = inst->args[!on_left], .bound = inst->args[on_left]};
    WeftScalar constant;
    if (inst->op == WEFT_OP_MIN || inst->op == WEFT_OP_MAX) {
        guard.is_below = inst->op == WEFT_OP_MIN;
        return guard;
    }
    guard.is_below = !weft_ir_constant(e->ir, guard.bound, &constant) || constant.i > LEFT_EDGE;
    if (inst->op == WEFT_OP_EQ || inst->op == WEFT_OP_NE) {
        guard.truth = inst->op == WEFT_OP_NE;
        guard.is_strict = true;
    } else {
        guard.truth = on_left == guard.is_below;
        guard.is_strict = guard.truth == (inst->op == WEFT_OP_LT);
    }
    return guard;
}

/* Values up to `before` are made outside the EACH. */
static WeftFacts operand_facts(const WeftEmitter *e, WeftValue before, WeftValue value)
{
    if (value <= before || e->ir->insts[value].op == WEFT_OP_CONST)
        return (WeftFacts){.is_steady = true};
    return e->facts[value];
}

static bool slope_of(const WeftEmitter *e, const WeftInst *inst, int64_t a, int64_t b, int64_t *out)
{
    WeftScalar factor = {0};
    switch (inst->op) {
    case WEFT_OP_ADD:
    case WEFT_OP_MIN:
    case WEFT_OP_MAX:
        *out = a + b;
        return inst->op == WEFT_OP_ADD || !a || !b;
    case WEFT_OP_SUB:
        *out = a - b;
        return true;
    case WEFT_OP_NEG:
        *out = -a;
        return true;
    case WEFT_OP_MUL:
    case WEFT_OP_SHL:
        if (!weft_ir_constant(e->ir, inst->args[1], &factor))
            return false;
        *out = a * (inst->op == WEFT_OP_MUL ? (int32_t)factor.u : INT64_C(1) << (factor.u & 31));
        return true;
    default:
        *out = a;
        return inst->op == WEFT_OP_CAST || inst->op == WEFT_OP_BITCAST ||
               inst->op == WEFT_OP_ASSUME;
    }
}

static bool is_checked_access(const WeftEmitter *e, const WeftInst *inst)
{
    return (inst->op == WEFT_OP_LOAD || inst->op == WEFT_OP_STORE) &&
           !(inst->flags & WEFT_INST_IN_RANGE) &&
           e->ir->arrays[inst->ref].kind != WEFT_ARRAY_PRIVATE;
}

static void classify(WeftEmitter *e, WeftValue before, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    WeftFacts *facts = &e->facts[at];
    const WeftFacts a = operand_facts(e, before, inst->args[0]);
    const WeftFacts b = operand_facts(e, before, inst->args[1]);
    const WeftFacts c = operand_facts(e, before, inst->args[2]);
    if (is_checked_access(e, inst)) {
        facts->is_guarded = a.is_steady && a.slope != 0;
        return;
    }
    const bool is_pure = weft_op_info(inst->op)->op_class <= WEFT_CLASS_PURE ||
                         inst->op == WEFT_OP_GET || inst->op == WEFT_OP_LENGTH;
    if (!is_pure || !a.is_steady || !b.is_steady || !c.is_steady)
        return;
    if (!a.slope && !b.slope && !c.slope) {
        facts->is_steady = true;
        return;
    }
    int64_t slope;
    if (weft_op_has(inst->op, WEFT_TRAIT_COMPARES)) {
        facts->is_guarded = !a.slope || !b.slope;
    } else if (weft_type_is_index(inst->type) && slope_of(e, inst, a.slope, b.slope, &slope) &&
               slope != 0 && llabs(slope) <= MAX_SLOPE) {
        facts->is_steady = true;
        facts->slope = (int32_t)slope;
        facts->is_guarded = inst->op == WEFT_OP_MIN || inst->op == WEFT_OP_MAX;
    }
}

bool weft_emit_find_guards(WeftEmitter *e, WeftValue each)
{
    bool has_checks = false, has_guards = false;
    e->facts[each].is_steady = true;
    e->facts[each].slope = 1;
    for (WeftValue at = each + 1; at < e->partners[each]; at++) {
        classify(e, each - 1, at);
        has_checks |= is_checked_access(e, &e->ir->insts[at]);
        has_guards |= e->facts[at].is_guarded;
    }
    /* Whoever proved every access to be in range has dealt with the edges. */
    return has_checks && has_guards;
}

/* For how many turns `value`, an i64 that moves by `slope`, stays in [low, high]. The bounds lie
 * within its 32-bit type, so it does not wrap meanwhile. */
static WeftLl turns_within(WeftWriter *w, WeftLl value, int32_t slope, WeftLl low, WeftLl high)
{
    const WeftLl above = weft_ll_binary(w, "sub", value, low);
    const WeftLl below = weft_ll_binary(w, "sub", high, value);
    const WeftLl zero = weft_ll_zero(value.type);
    const WeftLl inside =
        weft_ll_compare(w, "icmp sge", weft_ll_binary(w, "or", above, below), zero);
    const WeftLl more = weft_ll_with(w, "udiv", slope > 0 ? below : above, abs(slope));
    return weft_ll_select(w, inside, weft_ll_with(w, "add", more, 1), zero);
}

static WeftLl turns_of_guard(WeftEmitter *e, WeftValue each, WeftValue at)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    Guard guard = {.moving = inst->args[0], .is_below = true, .is_strict = true};
    bool is_signed = false;
    WeftLl bound;
    if (weft_op_has(inst->op, WEFT_TRAIT_ARRAY)) {
        bound = e->arrays[inst->ref].length;
    } else {
        guard = guard_of(e, each - 1, inst);
        is_signed = e->ir->insts[guard.moving].type == WEFT_I32;
        bound = e->values[guard.bound].reg;
    }
    bound = weft_ll_resize(w, bound, 64, is_signed);
    if (guard.is_strict)
        bound = weft_ll_with(w, "add", bound, guard.is_below ? -1 : 1);
    const WeftLl value = weft_ll_resize(w, e->values[guard.moving].reg, 64, is_signed);
    const WeftLl lowest = weft_ll_int(w, value.type, is_signed ? INT32_MIN : 0);
    const WeftLl highest = weft_ll_int(w, value.type, is_signed ? INT32_MAX : (int64_t)UINT32_MAX);
    return turns_within(w, value, e->facts[guard.moving].slope, guard.is_below ? lowest : bound,
                        guard.is_below ? bound : highest);
}

WeftLl weft_emit_guarded_turns(WeftEmitter *e, WeftValue each, WeftLl first, WeftLl limit)
{
    const WeftEach vectors = e->each;
    e->each = (WeftEach){.at = each};
    e->values[each] = (WeftLanes){.reg = first};
    for (WeftValue at = each + 1; at < e->partners[each]; at++) {
        if (e->facts[at].is_steady)
            weft_emit_value(e, at);
        if (e->facts[at].is_guarded)
            limit = weft_ll_intrinsic(e->w, "umin", limit, turns_of_guard(e, each, at));
    }
    e->each = vectors;
    return limit;
}

WeftLanes weft_emit_guarded_value(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    const Guard guard = guard_of(e, e->each.at - 1, inst);
    if (inst->type != WEFT_BOOL)
        return e->values[guard.moving];
    return (WeftLanes){.reg = weft_ll_int(e->w, weft_ll_ints(1, 0), guard.truth)};
}
