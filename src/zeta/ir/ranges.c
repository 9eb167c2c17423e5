/* Range analysis: one pass, in order, with no fixed point to find. */
#include "zeta/ir/ranges.h"

#include <math.h>

#include "zeta/ir/ops.h"

/* A load that can reach no more constants than this has them looked at one by one. */
enum { MAX_SCANNED_ELEMENTS = 64 };

static const WeftInterval zero = {0, 0, false};

/* `known`, narrowed by a promise. If the two cannot both hold, the value is never made. */
static WeftInterval narrow(WeftType type, WeftInterval known, WeftInterval promise)
{
    if (!weft_type_info(type)->is_float) {
        promise.low = ceil(promise.low) + 0.0;
        promise.high = floor(promise.high);
    }
    WeftInterval r = known;
    if (promise.low > r.low || (promise.low == r.low && !signbit(promise.low)))
        r.low = promise.low;
    if (promise.high < r.high)
        r.high = promise.high;
    r.maybe_nan = known.maybe_nan && promise.maybe_nan;
    return r.low <= r.high ? r : known;
}

static WeftInterval hinted(const WeftIr *ir, const WeftRangeWalk *walk, const WeftInst *inst,
                           WeftInterval known)
{
    const WeftRangeHints *hints = walk->hints;
    WeftInterval hint = known;
    if (!hints || !hints->range || !hints->range(hints->user, ir, inst, &hint))
        return known;
    return narrow(inst->type, known, hint);
}

static WeftInterval of_load(const WeftIr *ir, const WeftRangeWalk *walk, const WeftInst *inst)
{
    const WeftArray *array = &ir->arrays[inst->ref];
    const WeftInterval index = walk->ranges[inst->args[0]];
    WeftInterval range = weft_range_of_type(inst->type);
    if (array->kind == WEFT_ARRAY_CONSTANT) {
        const double first = fmax(index.low, 0), last = fmin(index.high, array->length - 1.0);
        if (first > last)
            return zero;
        range = last - first < MAX_SCANNED_ELEMENTS
                    ? weft_range_of_elements(array, (size_t)first, (size_t)last)
                    : array->range;
    }
    range = hinted(ir, walk, inst, range);
    const bool inside =
        inst->flags & WEFT_INST_IN_RANGE || (index.low >= 0 && index.high < array->length);
    return inside ? range : weft_range_union(range, zero);
}

static WeftInterval of_taps(const WeftIr *ir, const WeftInst *inst)
{
    const WeftArray *array = &ir->arrays[inst->ref];
    const WeftTaps *taps = &ir->taps[inst->imm.u];
    const WeftInterval element =
        array->kind == WEFT_ARRAY_CONSTANT ? array->range : weft_range_of_type(array->type);
    const double most = taps->gain * fmax(-element.low, element.high);
    if (inst->type == WEFT_I32)
        return weft_range_wrap(WEFT_I32, -most, most);
    /* Each product and each sum may round up, by a part of itself or by the least f32. */
    const double rounded = most * pow(1 + 0x1p-23, taps->count + 1.0) + taps->count * 0x1p-148;
    if (element.maybe_nan || !(rounded < 0x1p127))
        return weft_range_of_type(WEFT_F32);
    return (WeftInterval){-rounded, rounded, false};
}

static WeftInterval of_comparison(WeftOp op, WeftInterval a, WeftInterval b, bool same)
{
    bool always, never; /* NaNs aside. */
    if (op == WEFT_OP_LT) {
        always = a.high < b.low;
        never = same || a.low >= b.high;
    } else if (op == WEFT_OP_LE) {
        always = same || a.high <= b.low;
        never = a.low > b.high;
    } else {
        always = same || (a.high <= b.low && b.high <= a.low);
        never = a.high < b.low || b.high < a.low;
    }
    always = always && !a.maybe_nan && !b.maybe_nan;
    if (op == WEFT_OP_NE)
        return (WeftInterval){never, !always, false};
    return (WeftInterval){always, !never, false};
}

static WeftInterval of_cast(WeftType type, WeftType from, WeftInterval a)
{
    const WeftInterval all = weft_range_of_type(type);
    if (type == WEFT_BOOL)
        return of_comparison(WEFT_OP_NE, a, zero, false);
    if (type == WEFT_F64)
        return a;
    if (type == WEFT_F32)
        return (WeftInterval){(float)a.low, (float)a.high, a.maybe_nan};
    if (!weft_type_info(from)->is_float)
        return weft_range_wrap(type, a.low, a.high);
    /* The top of a 64-bit type is one more than it holds, so it cannot be a lower bound. */
    const double top = weft_type_info(type)->size == 8 ? nextafter(all.high, 0) : all.high;
    const WeftInterval r = {fmin(fmax(trunc(a.low), all.low), top) + 0.0,
                            fmin(fmax(trunc(a.high), all.low), all.high) + 0.0, false};
    return a.maybe_nan ? weft_range_union(r, zero) : r;
}

static WeftInterval of_bitcast(WeftType type, WeftType from, WeftInterval a)
{
    WeftInterval all = weft_range_of_type(type);
    if (weft_type_info(type)->is_float)
        return all;
    if (!weft_type_info(from)->is_float)
        return weft_range_wrap(type, a.low, a.high);
    if (!a.maybe_nan && !signbit(a.low))
        all.low = 0;
    return all;
}

static WeftInterval of_arithmetic(const WeftIr *ir, const WeftInterval *ranges,
                                  const WeftInst *inst)
{
    const WeftInterval a = ranges[inst->args[0]], b = ranges[inst->args[1]];
    const WeftInterval c = ranges[inst->args[2]];
    const bool same = inst->args[0] == inst->args[1];
    const bool is_float = weft_type_info(inst->type)->is_float;
    if (weft_op_has(inst->op, WEFT_TRAIT_COMPARES))
        return of_comparison(inst->op, a, b, same);
    switch (inst->op) {
    case WEFT_OP_SELECT:
        return a.low == 1 ? b : a.high == 0 ? c : weft_range_union(b, c);
    case WEFT_OP_CAST:
        return of_cast(inst->type, ir->insts[inst->args[0]].type, a);
    case WEFT_OP_BITCAST:
        return of_bitcast(inst->type, ir->insts[inst->args[0]].type, a);
    case WEFT_OP_ASSUME:
        return narrow(inst->type, a, (WeftInterval){b.low == 0 ? -0.0 : b.low, c.high, true});
    default:
        return is_float ? weft_range_float(inst->op, inst->type, a, b, same)
                        : weft_range_integer(inst->op, inst->type, a, b, same);
    }
}

static WeftInterval of_counter(WeftInterval from, WeftInterval to)
{
    const double last = fabs(to.high) < WEFT_EXACT_LIMIT ? to.high - 1 : to.high;
    return (WeftInterval){from.low, fmax(last, from.low), false};
}

WeftInterval weft_range_of(const WeftIr *ir, const WeftRangeWalk *walk, const WeftInst *inst)
{
    if (weft_op_info(inst->op)->op_class == WEFT_CLASS_ARITHMETIC)
        return of_arithmetic(ir, walk->ranges, inst);
    WeftInterval all = weft_range_of_type(inst->type);
    switch (inst->op) {
    case WEFT_OP_CONST:
        return weft_range_of_scalar(inst->type, inst->imm);
    case WEFT_OP_VAR:
        return zero;
    case WEFT_OP_GET:
        /* In a loop that began after the variable, it may hold what a later SET gave it. */
        return inst->args[0] > walk->last_loop ? walk->ranges[inst->args[0]] : all;
    case WEFT_OP_LENGTH:
        if (ir->arrays[inst->ref].kind == WEFT_ARRAY_BUFFER)
            return (WeftInterval){0, INT32_MAX, false};
        return (WeftInterval){ir->arrays[inst->ref].length, ir->arrays[inst->ref].length, false};
    case WEFT_OP_LOAD:
        return of_load(ir, walk, inst);
    case WEFT_OP_TAPS:
        return of_taps(ir, inst);
    case WEFT_OP_FOR:
    case WEFT_OP_EACH:
        return of_counter(walk->ranges[inst->args[0]], walk->ranges[inst->args[1]]);
    case WEFT_OP_LOCAL_ID:
        if (walk->workgroup_is_final)
            all.high = ir->workgroup[inst->ref] - 1.0;
        return hinted(ir, walk, inst, all);
    case WEFT_OP_PARAM:
    case WEFT_OP_GROUP_ID:
    case WEFT_OP_GROUP_COUNT:
    case WEFT_OP_COORD:
    case WEFT_OP_UNIFORM:
    case WEFT_OP_READ:
        return hinted(ir, walk, inst, all);
    default:
        return all;
    }
}

void weft_range_step(const WeftIr *ir, WeftRangeWalk *walk, WeftValue value, WeftInterval range)
{
    const WeftInst *inst = &ir->insts[value];
    WeftInterval *ranges = walk->ranges;
    ranges[value] = range;
    if (inst->op == WEFT_OP_SET)
        ranges[inst->args[0]] = weft_range_union(ranges[inst->args[0]], ranges[inst->args[1]]);
    if (weft_op_has(inst->op, WEFT_TRAIT_OPENS))
        walk->depth++;
    if (weft_op_has(inst->op, WEFT_TRAIT_REPEATS))
        walk->last_loop = value;
    if (inst->op == WEFT_OP_END && walk->depth > 0 && --walk->depth == 0)
        walk->last_loop = 0;
}

void weft_ir_ranges(const WeftIr *ir, const WeftRangeHints *hints, WeftInterval *ranges)
{
    WeftRangeWalk walk = {.hints = hints, .ranges = ranges, .workgroup_is_final = true};
    for (WeftValue v = 0; v < ir->inst_count; v++)
        weft_range_step(ir, &walk, v, weft_range_of(ir, &walk, &ir->insts[v]));
}
