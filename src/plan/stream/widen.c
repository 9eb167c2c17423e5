/* Turns what the rewrite has left in floats into integers, with as few bits as keep the result.
 *
 * Sums, products and roots become wide fixed point. Anything else must be a function of one value,
 * and becomes a lookup; so does any float function of one code, since that is then exact. */
#include <math.h>
#include <stdlib.h>

#include "plan/rewrite/form.h"
#include "plan/stream/circuit.h"
#include "plan/stream/lookup.h"
#include "zeta/ir/builder.h"

enum { CODES = 256 };
/* How far out a value may be before it is rounded: to a sample, or to what decides something. */
static const double SAMPLE_AIM = 1.0 / 8, DECISION_AIM = 1.0 / 1024;

typedef struct Fact {
    WeftValue from; /* The latest value that this one is a function of, or 0. */
    bool deferred;  /* It is part of a lookup, which is emitted where its result is needed. */
    bool emitted;
    bool decides;  /* It is an integer on its way to a table or a comparison. */
    WeftReal real; /* What a float has become. */
} Fact;

typedef struct Widener {
    WeftReals reals;
    const WeftCircuit *circuit;
    const WeftUnit *unit;
    WeftReal *streams; /* For each unit. A `value` of 1 stands for its integer. */
    WeftInterval *levels;
    const WeftIr *from;
    WeftInterval *ranges;
    Fact *facts;
    WeftValue *map; /* What an integer has become. */
    WeftLookup lookup;
    WeftValue culprit, doubtful; /* The first that has no form, and that is not precise enough. */
} Widener;

static bool is_float(const Widener *w, WeftValue value)
{
    return weft_type_info(w->from->insts[value].type)->is_float;
}

static bool varies(const Widener *w, WeftValue value)
{
    return value && !weft_ir_constant(w->from, value, NULL);
}

static WeftReal real_of(Widener *w, WeftValue value)
{
    if (is_float(w, value) || !value)
        return w->facts[value].real;
    return (WeftReal){.value = weft_ir_cast(w->reals.ir, WEFT_I64, w->map[value]), .scale = 1};
}

static double count_levels(Widener *w, WeftValue value)
{
    const WeftInterval levels = weft_real_levels(&w->reals, real_of(w, value));
    return levels.high - levels.low + 1;
}

static WeftValue find_dominator(const Widener *w, const WeftInst *inst)
{
    WeftValue common = 0;
    bool any = false;
    for (int i = 0; i < 3; i++) {
        WeftValue other = inst->args[i];
        if (!varies(w, other))
            continue;
        common = any ? common : other;
        any = true;
        while (common != other) {
            WeftValue *later = common > other ? &common : &other;
            *later = w->facts[*later].from;
        }
    }
    return common;
}

/* What to look `value` up by: the earliest code, or else whatever has the fewest levels. */
static WeftValue find_root(Widener *w, WeftValue value)
{
    WeftValue best = 0;
    for (WeftValue v = w->facts[value].from; v; v = w->facts[v].from)
        if (!w->facts[v].deferred &&
            (!best || count_levels(w, v) <= fmax(count_levels(w, best), CODES)))
            best = v;
    return best;
}

static bool has_no_logic(const Widener *w, const WeftInst *inst)
{
    switch (inst->op) {
    case WEFT_OP_SHL:
    case WEFT_OP_SHR:
        return varies(w, inst->args[1]);
    case WEFT_OP_DIV:
        return varies(w, inst->args[1]) || !weft_type_info(inst->type)->is_float;
    case WEFT_OP_BITCAST:
        return weft_type_info(inst->type)->is_float || is_float(w, inst->args[0]);
    case WEFT_OP_REM:
    case WEFT_OP_COUNT_ONES:
    case WEFT_OP_LEADING_ZEROS:
    case WEFT_OP_LOAD:
        return true;
    default:
        return false;
    }
}

/* Whether fixed point could round it differently from f32. */
static bool is_delicate(const Widener *w, WeftValue value)
{
    const WeftInst *inst = &w->from->insts[value];
    if (!is_float(w, inst->args[0]))
        return false;
    if (inst->op == WEFT_OP_MUL)
        return varies(w, inst->args[0]) && varies(w, inst->args[1]);
    return !is_float(w, value) || (inst->op >= WEFT_OP_SQRT && inst->op <= WEFT_OP_TRUNC);
}

static bool look_up(Widener *w, WeftValue value)
{
    Fact *fact = &w->facts[value];
    if (!fact->deferred || fact->emitted)
        return true;
    w->lookup.result = value;
    w->lookup.root = find_root(w, value);
    w->lookup.argument = real_of(w, w->lookup.root);
    fact->emitted = weft_lookup_emit(&w->reals, &w->lookup, &fact->real);
    if (fact->emitted && !is_float(w, value))
        w->map[value] = weft_ir_cast(w->reals.ir, w->from->insts[value].type, fact->real.value);
    return fact->emitted;
}

static WeftReal widen_float(Widener *w, WeftValue value)
{
    WeftReals *reals = &w->reals;
    const WeftInst *inst = &w->from->insts[value];
    const bool selects = inst->op == WEFT_OP_SELECT;
    const WeftReal a = real_of(w, inst->args[selects]), b = real_of(w, inst->args[1 + selects]);
    switch (inst->op) {
    case WEFT_OP_CONST:
        /* An infinity can only be the start of a minimum or a maximum. */
        return (WeftReal){.offset = fmin(fmax(inst->imm.f, -0x1p128), 0x1p128)};
    case WEFT_OP_ADD:
        return weft_real_sum(reals, a, b);
    case WEFT_OP_SUB:
        return weft_real_sum(reals, a, weft_real_scaled(b, -1));
    case WEFT_OP_NEG:
        return weft_real_scaled(a, -1);
    case WEFT_OP_MUL:
        return weft_real_product(reals, a, b);
    case WEFT_OP_DIV:
        reals->failed |= b.offset == 0;
        return weft_real_scaled(a, b.offset == 0 ? 0 : 1 / b.offset);
    case WEFT_OP_ABS:
        return weft_real_absolute(reals, a);
    case WEFT_OP_SQRT:
        return weft_real_root(reals, a);
    case WEFT_OP_FLOOR:
    case WEFT_OP_CEIL:
    case WEFT_OP_TRUNC:
        return (WeftReal){.value = weft_real_whole(reals, inst->op, a, DECISION_AIM), .scale = 1};
    case WEFT_OP_MIN:
    case WEFT_OP_MAX:
    case WEFT_OP_SELECT:
        return weft_real_choice(reals, inst->op, w->map[inst->args[0]], a, b);
    default:
        return a;
    }
}

/* What reads it was sized for the float's range, so the result is held to that. */
static WeftValue widen_cast(Widener *w, WeftValue value)
{
    WeftIr *ir = w->reals.ir;
    const WeftInst *inst = &w->from->insts[value];
    const WeftReal a = real_of(w, inst->args[0]);
    if (inst->type == WEFT_BOOL)
        return weft_real_compare(&w->reals, WEFT_OP_NE, a, (WeftReal){0});
    const WeftInterval range = w->ranges[value];
    WeftValue whole = weft_real_whole(&w->reals, range.low < 0 ? WEFT_OP_TRUNC : WEFT_OP_FLOOR, a,
                                      w->facts[value].decides ? DECISION_AIM : SAMPLE_AIM);
    whole = weft_body_with(ir, WEFT_OP_MAX, whole, fmax(range.low, -0x1p52));
    return weft_ir_cast(ir, inst->type,
                        weft_body_with(ir, WEFT_OP_MIN, whole, fmin(range.high, 0x1p52)));
}

/* The rewrite shifts a value up to suit MUL_Q15, which here would only widen the multiplier. */
static WeftValue widen_q15(Widener *w, const WeftInst *inst)
{
    WeftIr *ir = w->reals.ir;
    WeftValue sides[2];
    int shift = 15;
    for (int i = 0; i < 2; i++) {
        WeftValue side = w->map[inst->args[i]], unshifted;
        WeftScalar count;
        if (side && weft_ir_match(ir, side, WEFT_OP_SHL, &unshifted, &count) &&
            count.u < (unsigned)shift &&
            ldexp(weft_magnitude(weft_ir_range(ir, unshifted)), (int)count.i) <= INT16_MAX) {
            side = unshifted;
            shift -= (int)count.i;
        }
        sides[i] = weft_ir_cast(ir, WEFT_I32, side);
    }
    const WeftValue product = weft_ir_binary(ir, WEFT_OP_MUL, sides[0], sides[1]);
    const WeftValue rounded = weft_body_with(ir, WEFT_OP_ADD, product, ldexp(0.5, shift));
    return weft_ir_cast(ir, WEFT_I16, weft_body_with(ir, WEFT_OP_SHR, rounded, shift));
}

static void widen_param(Widener *w, WeftValue value)
{
    WeftIr *ir = w->reals.ir;
    const WeftInst *inst = &w->from->insts[value];
    const uint32_t source = w->unit->taps[inst->ref].unit;
    const WeftValue level = weft_body_assume(
        ir, weft_ir_append(ir, (WeftInst){.op = WEFT_OP_PARAM, .type = WEFT_I64, .ref = inst->ref}),
        w->levels[source]);
    w->facts[value].real = w->streams[source];
    w->facts[value].real.value = w->streams[source].value ? level : 0;
    if (!is_float(w, value))
        w->map[value] = weft_ir_cast(ir, inst->type, level);
}

static void widen_value(Widener *w, WeftValue value)
{
    const WeftInst *inst = &w->from->insts[value];
    if (inst->op == WEFT_OP_PARAM)
        widen_param(w, value);
    else if (is_float(w, value))
        w->facts[value].real = widen_float(w, value);
    else if (is_float(w, inst->args[0]) && inst->op == WEFT_OP_CAST)
        w->map[value] = widen_cast(w, value);
    else if (is_float(w, inst->args[0]))
        w->map[value] = weft_real_compare(&w->reals, inst->op, real_of(w, inst->args[0]),
                                          real_of(w, inst->args[1]));
    else if (inst->op == WEFT_OP_MUL_Q15)
        w->map[value] = widen_q15(w, inst);
    else
        w->map[value] = weft_ir_import(w->reals.ir, w->from, value, w->map, NULL);
}

static void visit(Widener *w, WeftValue value)
{
    const WeftInst *inst = &w->from->insts[value];
    Fact *fact = &w->facts[value];
    /* A code that took a search is cheaper to go on from than the search's own argument. */
    const WeftValue index = inst->args[0];
    if (w->facts[index].deferred &&
        (inst->op == WEFT_OP_LOAD || w->from->insts[index].type == WEFT_U8) &&
        count_levels(w, find_root(w, index)) > CODES && look_up(w, index))
        w->facts[index].deferred = false;

    fact->from = find_dominator(w, inst);
    bool matters = has_no_logic(w, inst) || is_delicate(w, value);
    for (int i = 0; i < 3; i++)
        matters |= w->facts[inst->args[i]].deferred;
    const WeftValue root = matters ? find_root(w, value) : 0;
    fact->deferred =
        has_no_logic(w, inst) || (root && is_delicate(w, value) && count_levels(w, root) <= CODES &&
                                  real_of(w, root).error == 0);
    for (int i = 0; i < 3; i++)
        fact->deferred |= root && w->facts[inst->args[i]].deferred;
    if (fact->deferred && !root)
        w->culprit = value;
    for (int i = 0; i < 3 && !fact->deferred && !w->culprit; i++)
        w->culprit = look_up(w, inst->args[i]) ? 0 : inst->args[i];
    if (!fact->deferred && !w->culprit)
        widen_value(w, value);
}

static void mark_decisions(Widener *w, WeftValue output)
{
    for (WeftValue v = output; v > 0; v--) {
        const WeftInst *inst = &w->from->insts[v];
        const bool decides =
            w->facts[v].decides || inst->op == WEFT_OP_LOAD || inst->type == WEFT_BOOL;
        for (int i = 0; i < 3 && decides; i++)
            w->facts[inst->args[i]].decides = true;
    }
}

static WeftStatus refuse(const Widener *w, WeftError *err)
{
    /* The planner's own instructions, such as the rounding, have no line. */
    WeftSpot spot = w->unit->spot;
    const WeftValue value = w->culprit ? w->culprit : w->doubtful;
    for (WeftValue v = 1; v <= value; v++)
        spot = weft_spot_at(spot, w->from, w->from->insts[v].line);
    if (w->culprit && !w->facts[value].from)
        return weft_spot_refuse(spot, err,
                                "it divides by, shifts by or looks up what depends on several "
                                "samples at once");
    return weft_spot_refuse(spot, err, "%s\nround to codes before it, with a format filter",
                            w->culprit ? "it applies a function that needs a table to a value that "
                                         "has too many levels for one"
                                       : "fixed point cannot keep its result within one code");
}

static WeftStatus widen_body(Widener *w, size_t index, WeftArena *arena, WeftError *err)
{
    const WeftIr *from = w->from = w->unit->body;
    WeftIr *ir = w->reals.ir;
    w->ranges = WEFT_NEW(arena, WeftInterval, from->inst_count);
    w->facts = WEFT_NEW(arena, Fact, from->inst_count);
    w->map = WEFT_NEW(arena, WeftValue, from->inst_count);
    w->lookup = (WeftLookup){.body = from,
                             .needed = WEFT_NEW(arena, bool, from->inst_count),
                             .scalars = WEFT_NEW(arena, WeftScalar, from->inst_count)};
    if (!ir || !w->ranges || !w->facts || !w->map || !w->lookup.needed || !w->lookup.scalars)
        return weft_fail_memory(err);
    WeftUnitPlace place = {w->circuit, w->unit};
    weft_ir_ranges(from, &(WeftRangeHints){weft_unit_hint, &place}, w->ranges);
    for (size_t i = 0; i < from->param_count; i++)
        weft_ir_add_param(ir, "tap", WEFT_I64);

    const WeftValue output = weft_body_output(from, 0);
    mark_decisions(w, output);
    for (WeftValue v = 1; v <= output && !w->culprit && ir->status == WEFT_OK; v++) {
        if (from->insts[v].line)
            ir->line = weft_ir_import_line(ir, from, from->insts[v].line);
        visit(w, v);
        if (v == output && !w->culprit && !look_up(w, v))
            w->culprit = v;
        w->doubtful = w->reals.failed && !w->doubtful ? v : w->doubtful;
    }
    if (ir->status == WEFT_OK &&
        (w->culprit || (w->doubtful && w->reals.bits == WEFT_REAL_MOST_BITS)))
        return refuse(w, err);
    WeftReal result = real_of(w, output);
    result = is_float(w, output) ? weft_real_narrowed(&w->reals, result) : result;
    weft_stage_output(ir, 0, result.value ? result.value : weft_ir_int(ir, WEFT_I64, 0));
    w->levels[index] = weft_real_levels(&w->reals, result);
    w->streams[index] = result;
    w->streams[index].value = result.value != 0;
    return weft_ir_status(ir, err);
}

/* Fills `bodies`, as far as it gets. */
static WeftStatus attempt(Widener *w, WeftIr **bodies, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < w->circuit->unit_count && status == WEFT_OK && !w->doubtful; i++) {
        const WeftUnit *unit = w->unit = &w->circuit->units[i];
        w->levels[i] = unit->tap_count ? w->levels[unit->taps->unit] : unit->range;
        w->streams[i] = unit->tap_count ? w->streams[unit->taps->unit] : (WeftReal){1, 1, 0, 0, 0};
        if (!unit->body)
            continue;
        WeftArena arena = {0};
        weft_ir_destroy(bodies[i]);
        w->reals.ir = bodies[i] = weft_ir_create(unit->body->name);
        status = widen_body(w, i, &arena, err);
        weft_arena_release(&arena);
    }
    return status;
}

WeftStatus weft_circuit_widen(WeftCircuit *circuit, WeftError *err)
{
    WeftIr **bodies = WEFT_NEW(&circuit->arena, WeftIr *, circuit->unit_count);
    WeftReal *streams = WEFT_NEW(&circuit->arena, WeftReal, circuit->unit_count);
    WeftInterval *levels = WEFT_NEW(&circuit->arena, WeftInterval, circuit->unit_count);
    if (!bodies || !streams || !levels)
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    static const int bits[] = {10, 12, 14, 16, 19, 22, WEFT_REAL_MOST_BITS};
    for (size_t i = 0; i < WEFT_COUNT(bits) && status == WEFT_OK; i++) {
        Widener w = {
            .reals.bits = bits[i], .circuit = circuit, .streams = streams, .levels = levels};
        status = attempt(&w, bodies, err);
        if (!w.reals.coarse && !w.reals.failed)
            break;
    }
    for (size_t i = 0; i < circuit->unit_count; i++) {
        WeftUnit *unit = &circuit->units[i];
        if (status == WEFT_OK && unit->body) {
            WeftIr *old = unit->body;
            unit->spot.line = weft_ir_import_line(bodies[i], old, unit->spot.line);
            unit->body = bodies[i];
            bodies[i] = old;
            status = weft_ir_remove_dead(&unit->body, err);
            unit->spot.ir = unit->body;
        }
        unit->range = levels[i];
        weft_ir_destroy(bodies[i]);
    }
    return status == WEFT_OK ? weft_circuit_prune(circuit, err) : status;
}
