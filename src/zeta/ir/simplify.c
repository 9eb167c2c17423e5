/* Exact rewrite rules, other than those of integer arithmetic. Appending moves the instructions, so
 * rules work on copies. */
#include <math.h>

#include "zeta/ir/builder.h"

static bool is_float(WeftType type)
{
    return weft_type_info(type)->is_float;
}

static WeftValue fold(WeftIr *ir, const WeftInst *inst)
{
    WeftScalar operands[3] = {{0}, {0}, {0}};
    for (int i = 0; i < weft_op_info(inst->op)->operands; i++) {
        if (!weft_ir_constant(ir, inst->args[i], &operands[i]))
            return 0;
    }
    return weft_ir_scalar(ir, inst->type,
                          weft_op_evaluate(inst->op, inst->type, weft_ir_type(ir, inst->args[0]),
                                           operands[0], operands[1], operands[2]));
}

static WeftValue simplify_load(WeftIr *ir, const WeftInst *inst)
{
    const WeftArray *array = &ir->arrays[inst->ref];
    WeftScalar index;
    if (array->kind == WEFT_ARRAY_BUFFER || !weft_ir_constant(ir, inst->args[0], &index))
        return 0;
    if (index.u >= array->length)
        return inst->flags & WEFT_INST_IN_RANGE ? 0 : weft_ir_int(ir, inst->type, 0);
    if (array->kind != WEFT_ARRAY_CONSTANT)
        return 0;
    return weft_ir_scalar(ir, inst->type, weft_scalar_load(inst->type, array->data, index.u));
}

/* The operand of a MIN or a MAX that ranges show to be the result, or 0. */
static WeftValue decided_choice(const WeftIr *ir, const WeftInst *inst)
{
    const WeftInterval a = weft_ir_range(ir, inst->args[0]), b = weft_ir_range(ir, inst->args[1]);
    const WeftInterval lesser = inst->op == WEFT_OP_MIN ? a : b;
    const WeftInterval greater = inst->op == WEFT_OP_MIN ? b : a;
    if (inst->args[0] == inst->args[1] || greater.high <= lesser.low)
        return inst->args[1];
    if (a.maybe_nan || b.maybe_nan || lesser.high > greater.low)
        return 0;
    /* A tie gives b, which matters only between zeros of different signs. */
    const bool signs_matter = is_float(inst->type) && lesser.high == 0 && greater.low == 0 &&
                              (weft_range_has_minus_zero(a) || weft_range_has_minus_zero(b));
    return signs_matter ? 0 : inst->args[0];
}

/* Nested clamps end as one MIN of one MAX. */
static WeftValue simplify_choice(WeftIr *ir, const WeftInst *inst)
{
    const WeftValue decided = decided_choice(ir, inst), limit = inst->args[1];
    if (decided || !weft_ir_constant(ir, limit, NULL))
        return decided;
    const WeftInst inner = ir->insts[inst->args[0]];
    if ((inner.op != WEFT_OP_MIN && inner.op != WEFT_OP_MAX) ||
        !weft_ir_constant(ir, inner.args[1], NULL))
        return 0;
    const WeftInterval outer_limit = weft_ir_range(ir, limit);
    const WeftInterval inner_limit = weft_ir_range(ir, inner.args[1]);
    if (outer_limit.maybe_nan || inner_limit.maybe_nan)
        return 0;
    if (inner.op == inst->op)
        return weft_ir_binary(ir, inst->op, inner.args[0],
                              weft_ir_binary(ir, inst->op, inner.args[1], limit));
    if (inst->op == WEFT_OP_MAX && outer_limit.high < inner_limit.low &&
        !weft_ir_range(ir, inner.args[0]).maybe_nan)
        return weft_ir_clamp(ir, inner.args[0], limit, inner.args[1]);
    return 0;
}

static WeftValue select_between_bools(WeftIr *ir, WeftValue condition, WeftValue yes, WeftValue no)
{
    WeftScalar truth;
    if (yes == condition || no == condition)
        return weft_ir_binary(ir, yes == condition ? WEFT_OP_OR : WEFT_OP_AND, yes, no);
    if (weft_ir_constant(ir, no, &truth))
        return truth.u
                   ? weft_ir_binary(ir, WEFT_OP_OR, weft_ir_unary(ir, WEFT_OP_NOT, condition), yes)
                   : weft_ir_binary(ir, WEFT_OP_AND, condition, yes);
    if (weft_ir_constant(ir, yes, &truth))
        return truth.u
                   ? weft_ir_binary(ir, WEFT_OP_OR, condition, no)
                   : weft_ir_binary(ir, WEFT_OP_AND, weft_ir_unary(ir, WEFT_OP_NOT, condition), no);
    return 0;
}

static WeftValue simplify_select(WeftIr *ir, const WeftInst *inst)
{
    const WeftValue condition = inst->args[0], yes = inst->args[1], no = inst->args[2];
    const WeftInst test = ir->insts[condition], first = ir->insts[yes], second = ir->insts[no];
    if (test.op == WEFT_OP_CONST || yes == no)
        return test.imm.u ? yes : no;
    if (test.op == WEFT_OP_NOT)
        return weft_ir_select(ir, test.args[0], no, yes);
    if (first.op == WEFT_OP_SELECT && first.args[0] == condition)
        return weft_ir_select(ir, condition, first.args[1], no);
    if (second.op == WEFT_OP_SELECT && second.args[0] == condition)
        return weft_ir_select(ir, condition, yes, second.args[2]);
    if (inst->type == WEFT_BOOL)
        return select_between_bools(ir, condition, yes, no);
    if (test.op == WEFT_OP_LT || (test.op == WEFT_OP_LE && !is_float(inst->type))) {
        if (test.args[0] == yes && test.args[1] == no)
            return weft_ir_binary(ir, WEFT_OP_MIN, yes, no);
        if (test.args[0] == no && test.args[1] == yes)
            return weft_ir_binary(ir, WEFT_OP_MAX, yes, no);
    }
    return 0;
}

/* Whether casting `value` to `type` keeps it as it is. */
static bool cast_is_exact(const WeftIr *ir, WeftType type, WeftValue value)
{
    const WeftType from = weft_ir_type(ir, value);
    const WeftInterval range = weft_ir_range(ir, value);
    if (is_float(from))
        return type == WEFT_F64;
    if (type == WEFT_F32)
        return range.low >= -0x1p24 && range.high <= 0x1p24;
    return weft_range_fits(type, range.low, range.high);
}

static WeftValue simplify_cast(WeftIr *ir, const WeftInst *inst)
{
    const WeftInst inner = ir->insts[inst->args[0]];
    const WeftTypeInfo *to = weft_type_info(inst->type), *middle = weft_type_info(inner.type);
    const WeftValue source = inner.args[0];
    if (inner.type == inst->type)
        return inst->args[0];
    const bool truncates = inner.op == WEFT_OP_TRUNC ||
                           (inner.op == WEFT_OP_FLOOR && weft_ir_range(ir, source).low >= 0);
    if (truncates && to->is_integer)
        return weft_ir_append(ir,
                              (WeftInst){WEFT_OP_CAST, inst->type, {source}, .flags = inst->flags});
    if (inner.op != WEFT_OP_CAST)
        return 0;

    const WeftType source_type = weft_ir_type(ir, source);
    const WeftTypeInfo *from = weft_type_info(source_type);
    if (!from->is_float && middle->is_integer && to->is_integer && to->size <= middle->size)
        return weft_ir_cast(ir, inst->type, source);
    if (!cast_is_exact(ir, inner.type, source))
        return 0;
    /* From a float the second cast saturates, where one from an integer would wrap. */
    if (!from->is_float && middle->is_float && to->is_integer &&
        !cast_is_exact(ir, inst->type, source))
        return 0;
    /* Processors convert an i32 to a float faster than a u32 or anything wider. */
    if (to->is_float && from->is_integer && from->size >= 4 && source_type != WEFT_I32)
        return 0;
    return weft_ir_cast(ir, inst->type, source);
}

static WeftValue simplify_bitcast(WeftIr *ir, const WeftInst *inst)
{
    const WeftInst inner = ir->insts[inst->args[0]];
    if (is_float(inner.type) == is_float(inst->type))
        return weft_ir_cast(ir, inst->type, inst->args[0]);
    return inner.op == WEFT_OP_BITCAST ? weft_ir_bitcast(ir, inst->type, inner.args[0]) : 0;
}

static WeftValue simplify_assume(const WeftIr *ir, const WeftInst *inst)
{
    const WeftInterval known = weft_ir_range(ir, inst->args[0]);
    const bool adds_nothing = known.low >= weft_ir_range(ir, inst->args[1]).high &&
                              known.high <= weft_ir_range(ir, inst->args[2]).low;
    return adds_nothing ? inst->args[0] : 0;
}

static WeftValue simplify_sign(WeftIr *ir, const WeftInst *inst)
{
    const WeftInst inner = ir->insts[inst->args[0]];
    if (inst->op == WEFT_OP_NEG)
        return inner.op == WEFT_OP_NEG ? inner.args[0] : 0;
    if (inner.op == WEFT_OP_ABS || !signbit(weft_ir_range(ir, inst->args[0]).low))
        return inst->args[0];
    const bool negates =
        inner.op == WEFT_OP_NEG && (is_float(inst->type) || weft_type_info(inst->type)->is_signed);
    return negates ? weft_ir_unary(ir, WEFT_OP_ABS, inner.args[0]) : 0;
}

/* Rounding a sum or a product of whole numbers leaves it whole. */
static bool is_whole(const WeftIr *ir, WeftValue value, int depth)
{
    const WeftInst *inst = &ir->insts[value];
    switch (inst->op) {
    case WEFT_OP_CONST:
        return inst->imm.f == floor(inst->imm.f);
    case WEFT_OP_CAST:
        return !is_float(weft_ir_type(ir, inst->args[0]));
    case WEFT_OP_FLOOR:
    case WEFT_OP_CEIL:
    case WEFT_OP_TRUNC:
        return true;
    case WEFT_OP_ADD:
    case WEFT_OP_SUB:
    case WEFT_OP_MUL:
    case WEFT_OP_MIN:
    case WEFT_OP_MAX:
        return depth > 0 && is_whole(ir, inst->args[0], depth - 1) &&
               is_whole(ir, inst->args[1], depth - 1);
    default:
        return false;
    }
}

static WeftValue simplify_float(WeftIr *ir, const WeftInst *inst)
{
    const WeftValue a = inst->args[0];
    const WeftInst right = ir->insts[inst->args[1]];
    const double constant = right.op == WEFT_OP_CONST ? right.imm.f : NAN;
    const bool adds = inst->op == WEFT_OP_ADD;
    int exponent = 0;
    switch (inst->op) {
    case WEFT_OP_ADD:
    case WEFT_OP_SUB:
        /* Adding +0 changes -0, and nothing else. */
        if (constant == 0 &&
            ((signbit(constant) != 0) == adds || !weft_range_has_minus_zero(weft_ir_range(ir, a))))
            return a;
        if (right.op == WEFT_OP_NEG)
            return weft_ir_binary(ir, adds ? WEFT_OP_SUB : WEFT_OP_ADD, a, right.args[0]);
        if (adds && ir->insts[a].op == WEFT_OP_NEG)
            return weft_ir_binary(ir, WEFT_OP_SUB, inst->args[1], ir->insts[a].args[0]);
        return 0;
    case WEFT_OP_MUL:
        return constant == 1 ? a : constant == -1 ? weft_ir_unary(ir, WEFT_OP_NEG, a) : 0;
    case WEFT_OP_DIV:
        if (fabs(frexp(constant, &exponent)) != 0.5 || exponent < -120 || exponent > 120)
            return 0;
        return weft_ir_binary(ir, WEFT_OP_MUL, a, weft_ir_float(ir, inst->type, 1 / constant));
    case WEFT_OP_FLOOR:
    case WEFT_OP_CEIL:
    case WEFT_OP_TRUNC:
        return is_whole(ir, a, 4) ? a : 0;
    default:
        return 0;
    }
}

static WeftValue simplify_equality(WeftIr *ir, const WeftInst *inst)
{
    WeftScalar truth;
    if (weft_ir_type(ir, inst->args[0]) != WEFT_BOOL ||
        !weft_ir_constant(ir, inst->args[1], &truth))
        return 0;
    const bool keeps = (truth.u != 0) == (inst->op == WEFT_OP_EQ);
    return keeps ? inst->args[0] : weft_ir_unary(ir, WEFT_OP_NOT, inst->args[0]);
}

WeftValue weft_simplify(WeftIr *ir, const WeftInst *inst)
{
    if (inst->op == WEFT_OP_LOAD)
        return simplify_load(ir, inst);
    if (weft_op_info(inst->op)->op_class != WEFT_CLASS_ARITHMETIC)
        return 0;
    const WeftValue folded = fold(ir, inst);
    if (folded)
        return folded;
    switch (inst->op) {
    case WEFT_OP_MIN:
    case WEFT_OP_MAX:
        return simplify_choice(ir, inst);
    case WEFT_OP_SELECT:
        return simplify_select(ir, inst);
    case WEFT_OP_CAST:
        return simplify_cast(ir, inst);
    case WEFT_OP_BITCAST:
        return simplify_bitcast(ir, inst);
    case WEFT_OP_ASSUME:
        return simplify_assume(ir, inst);
    case WEFT_OP_ABS:
        return simplify_sign(ir, inst);
    case WEFT_OP_NEG:
        return is_float(inst->type) ? simplify_sign(ir, inst) : weft_simplify_integer(ir, inst);
    case WEFT_OP_NOT:
        return ir->insts[inst->args[0]].op == WEFT_OP_NOT ? ir->insts[inst->args[0]].args[0] : 0;
    case WEFT_OP_EQ:
    case WEFT_OP_NE:
        return simplify_equality(ir, inst);
    default:
        return is_float(inst->type) ? simplify_float(ir, inst) : weft_simplify_integer(ir, inst);
    }
}
