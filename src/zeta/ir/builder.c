/* Appending instructions. Pure ones are hashed, so that each is made once where it is visible. */
#include "zeta/ir/builder.h"

#include <math.h>
#include <stdlib.h>

/* Rules build through the builder, and so call each other. This bounds the stack and the work. */
enum { MAX_RULE_DEPTH = 12, FIRST_TABLE_SIZE = 128 };

static bool is_same(const WeftInst *a, const WeftInst *b)
{
    return a->op == b->op && a->type == b->type && a->args[0] == b->args[0] &&
           a->args[1] == b->args[1] && a->args[2] == b->args[2] && a->ref == b->ref &&
           a->flags == b->flags && a->imm.u == b->imm.u;
}

/* The table's entry for an equal instruction, or else the empty one where it belongs. */
static WeftValue *find_entry(const WeftIr *ir, const WeftInst *inst)
{
    const uint64_t words[] = {
        (uint64_t)inst->op << 40 | (uint64_t)inst->type << 32 | inst->ref,
        (uint64_t)inst->args[0] << 40 ^ (uint64_t)inst->args[1] << 20 ^ inst->args[2], inst->imm.u};
    uint64_t hash = 0;
    for (size_t i = 0; i < WEFT_COUNT(words); i++) {
        hash = (hash ^ words[i] ^ words[i] >> 32) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    const WeftIrBuilder *builder = ir->builder;
    for (;; hash++) {
        WeftValue *entry = &builder->table[hash & (builder->table_size - 1)];
        if (!*entry || is_same(&ir->insts[*entry], inst))
            return entry;
    }
}

static bool grow_table(WeftIr *ir)
{
    WeftIrBuilder *builder = ir->builder;
    WeftValue *old = builder->table;
    const size_t old_size = builder->table_size, size = old ? 4 * old_size : FIRST_TABLE_SIZE;
    WeftValue *table = calloc(size, sizeof *table);
    if (!table)
        return false;
    builder->table = table;
    builder->table_size = size;
    for (size_t i = 0; old && i < old_size; i++) {
        if (old[i])
            *find_entry(ir, &ir->insts[old[i]]) = old[i];
    }
    free(old);
    return true;
}

static bool make_room(WeftIr *ir)
{
    WeftIrBuilder *builder = ir->builder;
    const size_t count = ir->inst_count + 1;
    return WEFT_GROW(ir->insts, ir->inst_capacity, count) &&
           WEFT_GROW(builder->places, builder->place_capacity, count) &&
           WEFT_GROW(builder->walk.ranges, builder->range_capacity, count) &&
           (2 * builder->table_used < builder->table_size || grow_table(ir));
}

static void track_place(WeftIr *ir, WeftValue value, bool is_pure)
{
    WeftIrBuilder *builder = ir->builder;
    const WeftInst *inst = &ir->insts[value];
    WeftPlace *places = builder->places;
    if ((inst->op == WEFT_OP_ELSE || inst->op == WEFT_OP_END) && builder->arm) {
        places[builder->arm].closed = true;
        builder->arm = places[builder->arm].arm;
    }
    WeftPlace place = {.arm = inst->op == WEFT_OP_CONST ? 0 : builder->arm,
                       .level = is_pure ? 0 : builder->walk.last_loop};
    for (size_t i = 0; is_pure && i < WEFT_COUNT(inst->args); i++)
        place.level = WEFT_MAX(place.level, places[inst->args[i]].level);
    places[value] = place;
    if (inst->op == WEFT_OP_ELSE || weft_op_has(inst->op, WEFT_TRAIT_OPENS))
        builder->arm = value;
}

static WeftValue place(WeftIr *ir, WeftInst inst, WeftInterval range)
{
    if (ir->inst_count >= WEFT_IR_MAX_INSTS)
        return weft_ir_fail(ir, WEFT_INVALID);
    if (!make_room(ir))
        return weft_ir_fail(ir, WEFT_NO_MEMORY);
    if (!inst.line)
        inst.line = ir->line;
    const WeftValue value = (WeftValue)ir->inst_count++;
    const bool is_pure = weft_inst_is_pure(ir, &inst);
    ir->insts[value] = inst;
    weft_range_step(ir, &ir->builder->walk, value, range);
    track_place(ir, value, is_pure);
    if (is_pure && inst.op != WEFT_OP_NONE) {
        WeftValue *entry = find_entry(ir, &inst);
        ir->builder->table_used += !*entry;
        *entry = value;
    }
    return value;
}

static bool can_append(WeftIr *ir, const WeftInst *inst)
{
    for (int i = 0; i < 3; i++) {
        const bool missing = i < weft_op_info(inst->op)->operands && !inst->args[i];
        if (missing || (inst->args[i] && inst->args[i] >= ir->inst_count))
            weft_ir_fail(ir, WEFT_FAILED);
    }
    return ir->status == WEFT_OK;
}

WeftValue weft_ir_append_verbatim(WeftIr *ir, WeftInst inst)
{
    if (!can_append(ir, &inst))
        return 0;
    const bool is_sound = inst.op != WEFT_OP_NONE && !weft_inst_fault(ir, &inst);
    return place(ir, inst,
                 is_sound ? weft_range_of(ir, &ir->builder->walk, &inst)
                          : weft_range_of_type(inst.type));
}

/* Constants go to the right, and otherwise the earlier value to the left. */
static void order_operands(const WeftIr *ir, WeftInst *inst)
{
    const bool chooses = inst->op == WEFT_OP_MIN || inst->op == WEFT_OP_MAX;
    if (!weft_op_has(inst->op, WEFT_TRAIT_COMMUTATIVE) &&
        !(chooses && weft_type_info(inst->type)->is_integer))
        return;
    const WeftValue a = inst->args[0], b = inst->args[1];
    if (!weft_ir_constant(ir, b, NULL) && (weft_ir_constant(ir, a, NULL) || a > b)) {
        inst->args[0] = b;
        inst->args[1] = a;
    }
}

static bool is_proven_in_range(const WeftIr *ir, const WeftInst *inst)
{
    const WeftInterval a = weft_ir_range(ir, inst->args[0]);
    if (inst->op == WEFT_OP_CAST)
        return weft_type_info(weft_ir_type(ir, inst->args[0]))->is_float &&
               weft_type_info(inst->type)->is_integer && !a.maybe_nan &&
               weft_float_fits(a.low, inst->type) && weft_float_fits(a.high, inst->type);
    return (inst->op == WEFT_OP_LOAD || weft_op_has(inst->op, WEFT_TRAIT_WRITES)) && a.low >= 0 &&
           a.high < ir->arrays[inst->ref].length;
}

/* The constant that a range leaves as the only choice, or 0. */
static WeftValue only_value(WeftIr *ir, const WeftInst *inst, WeftInterval range)
{
    const bool may_go = inst->op == WEFT_OP_GET || weft_inst_is_pure(ir, inst);
    if (!may_go || inst->op == WEFT_OP_CONST || range.low != range.high || range.maybe_nan)
        return 0;
    if (weft_type_info(inst->type)->is_float)
        return weft_range_has_minus_zero(range) ? 0 : weft_ir_float(ir, inst->type, range.low);
    return fabs(range.low) < WEFT_EXACT_LIMIT ? weft_ir_int(ir, inst->type, (int64_t)range.low) : 0;
}

WeftValue weft_ir_append(WeftIr *ir, WeftInst inst)
{
    if (!can_append(ir, &inst))
        return 0;
    /* A faulty instruction is kept as it is, for the verifier to report. */
    if (inst.op == WEFT_OP_NONE || weft_inst_fault(ir, &inst))
        return weft_ir_append_verbatim(ir, inst);

    WeftIrBuilder *builder = ir->builder;
    order_operands(ir, &inst);
    if (builder->marks_in_range && is_proven_in_range(ir, &inst))
        inst.flags |= WEFT_INST_IN_RANGE;
    const WeftValue twin = weft_inst_is_pure(ir, &inst) ? *find_entry(ir, &inst) : 0;
    if (twin && !builder->places[builder->places[twin].arm].closed)
        return twin;

    const WeftInterval range = weft_range_of(ir, &builder->walk, &inst);
    const uint32_t line = ir->line;
    ir->line = inst.line ? inst.line : line;
    WeftValue better = only_value(ir, &inst, range);
    if (!better && builder->rule_depth < MAX_RULE_DEPTH) {
        builder->rule_depth++;
        better = weft_simplify(ir, &inst);
        builder->rule_depth--;
    }
    ir->line = line;
    if (ir->status != WEFT_OK)
        return 0;
    return better ? better : place(ir, inst, range);
}

WeftValue weft_ir_scalar(WeftIr *ir, WeftType type, WeftScalar value)
{
    return weft_ir_append(ir, (WeftInst){.op = WEFT_OP_CONST, .type = type, .imm = value});
}

WeftValue weft_ir_int(WeftIr *ir, WeftType type, int64_t value)
{
    if (weft_type_info(type)->is_float)
        return weft_ir_float(ir, type, (double)value);
    return weft_ir_scalar(ir, type, weft_scalar_wrap(type, (uint64_t)value));
}

WeftValue weft_ir_float(WeftIr *ir, WeftType type, double value)
{
    /* After a failure, callers pass the type of value 0. */
    if (ir->status != WEFT_OK)
        return 0;
    const WeftScalar number = {.f = value};
    return weft_ir_scalar(ir, type,
                          weft_op_evaluate(WEFT_OP_CAST, type, WEFT_F64, number, number, number));
}

WeftValue weft_ir_unary(WeftIr *ir, WeftOp op, WeftValue a)
{
    return weft_ir_binary(ir, op, a, 0);
}

WeftValue weft_ir_binary(WeftIr *ir, WeftOp op, WeftValue a, WeftValue b)
{
    WeftType type = weft_op_has(op, WEFT_TRAIT_COMPARES) ? WEFT_BOOL : weft_ir_type(ir, a);
    if (weft_op_info(op)->types == 1 << WEFT_VOID)
        type = WEFT_VOID;
    return weft_ir_append(ir, (WeftInst){.op = op, .type = type, .args = {a, b}});
}

WeftValue weft_ir_select(WeftIr *ir, WeftValue condition, WeftValue yes, WeftValue no)
{
    return weft_ir_append(ir, (WeftInst){.op = WEFT_OP_SELECT,
                                         .type = weft_ir_type(ir, yes),
                                         .args = {condition, yes, no}});
}

WeftValue weft_ir_cast(WeftIr *ir, WeftType type, WeftValue a)
{
    return weft_ir_append(ir, (WeftInst){.op = WEFT_OP_CAST, .type = type, .args = {a}});
}

WeftValue weft_ir_bitcast(WeftIr *ir, WeftType type, WeftValue a)
{
    return weft_ir_append(ir, (WeftInst){.op = WEFT_OP_BITCAST, .type = type, .args = {a}});
}

WeftValue weft_ir_clamp(WeftIr *ir, WeftValue a, WeftValue low, WeftValue high)
{
    return weft_ir_binary(ir, WEFT_OP_MIN, weft_ir_binary(ir, WEFT_OP_MAX, a, low), high);
}

WeftType weft_ir_type(const WeftIr *ir, WeftValue value)
{
    return value < ir->inst_count ? ir->insts[value].type : WEFT_VOID;
}

bool weft_ir_constant(const WeftIr *ir, WeftValue value, WeftScalar *out)
{
    if (value >= ir->inst_count || ir->insts[value].op != WEFT_OP_CONST)
        return false;
    if (out)
        *out = ir->insts[value].imm;
    return true;
}
