/* Integer and boolean operations. Ranges decide which wraps and guards are needed. */
#include "zeta/emit/shader/lowering.h"

/* The operations that map to one instruction: unsigned, then signed. */
static const WeftShaderOp direct[WEFT_OP_COUNT][2] = {
    [WEFT_OP_ADD] = {WEFT_SH_ADD, WEFT_SH_ADD},
    [WEFT_OP_SUB] = {WEFT_SH_SUB, WEFT_SH_SUB},
    [WEFT_OP_MUL] = {WEFT_SH_MUL, WEFT_SH_MUL},
    [WEFT_OP_NEG] = {WEFT_SH_NEG, WEFT_SH_NEG},
    [WEFT_OP_ABS] = {WEFT_SH_NONE, WEFT_SH_ABS},
    [WEFT_OP_MIN] = {WEFT_SH_MIN, WEFT_SH_SIGNED_MIN},
    [WEFT_OP_MAX] = {WEFT_SH_MAX, WEFT_SH_SIGNED_MAX},
    [WEFT_OP_AND] = {WEFT_SH_AND, WEFT_SH_AND},
    [WEFT_OP_OR] = {WEFT_SH_OR, WEFT_SH_OR},
    [WEFT_OP_XOR] = {WEFT_SH_XOR, WEFT_SH_XOR},
    [WEFT_OP_NOT] = {WEFT_SH_NOT, WEFT_SH_NOT},
    [WEFT_OP_SHL] = {WEFT_SH_SHL, WEFT_SH_SHL},
    [WEFT_OP_SHR] = {WEFT_SH_SHR, WEFT_SH_SIGNED_SHR},
    [WEFT_OP_EQ] = {WEFT_SH_EQ, WEFT_SH_EQ},
    [WEFT_OP_NE] = {WEFT_SH_NE, WEFT_SH_NE},
    [WEFT_OP_LT] = {WEFT_SH_LT, WEFT_SH_SIGNED_LT},
    [WEFT_OP_LE] = {WEFT_SH_LE, WEFT_SH_SIGNED_LE},
};

static bool may_be(WeftInterval range, double number)
{
    return range.low <= number && range.high >= number;
}

static bool is_valid_count(WeftType type, WeftInterval count)
{
    return count.low >= 0 && count.high < 8 * weft_type_info(type)->size;
}

/* Whether a narrow operation that is done in 32 bits may give what its own type does not hold. */
static bool may_overflow(const WeftLowering *l, const WeftInst *inst)
{
    const WeftTypeInfo *info = weft_type_info(inst->type);
    if (!info->is_integer || info->size >= 4 || inst->op == WEFT_OP_AND || inst->op == WEFT_OP_OR ||
        inst->op == WEFT_OP_XOR)
        return false;
    WeftInterval b = l->ranges[inst->args[1]];
    if ((inst->op == WEFT_OP_SHL || inst->op == WEFT_OP_SHR) && !is_valid_count(inst->type, b))
        b = (WeftInterval){0, 8 * info->size - 1, false};
    const WeftInterval exact = weft_range_integer(inst->op, WEFT_I64, l->ranges[inst->args[0]], b,
                                                  inst->args[0] == inst->args[1]);
    return !weft_range_fits(inst->type, exact.low, exact.high);
}

static WeftValue equals(WeftLowering *l, WeftType type, WeftValue a, uint64_t bits)
{
    return weft_sh_op(l, WEFT_SH_EQ, a, weft_sh_const(l, type, bits));
}

/* Dividing by 1 instead of by 0, or MIN by 1 instead of by -1, gives the right remainder and all
 * but one of the right quotients. A GPU's own remainder is undefined for negative operands. */
static WeftValue divide(WeftLowering *l, const WeftInst *inst, WeftValue a, WeftValue b)
{
    const WeftType type = inst->type;
    const WeftInterval top = l->ranges[inst->args[0]], bottom = l->ranges[inst->args[1]];
    const double least = weft_range_of_type(type).low;
    const WeftValue by_zero = may_be(bottom, 0) ? equals(l, type, b, 0) : 0;
    WeftValue undefined = by_zero;
    if (weft_type_info(type)->size >= 4 && may_be(bottom, -1) && top.low <= least) {
        const WeftValue is_least = equals(l, type, a, (uint64_t)(int64_t)least);
        const WeftValue both = weft_sh_op(l, WEFT_SH_AND, is_least, equals(l, type, b, UINT64_MAX));
        undefined = by_zero ? weft_sh_op(l, WEFT_SH_OR, by_zero, both) : both;
    }
    if (undefined)
        b = weft_sh_select(l, undefined, weft_sh_const(l, type, 1), b);
    const bool has_sign = top.low < 0 || bottom.low < 0;
    if (inst->op == WEFT_OP_REM && !has_sign)
        return weft_sh_op(l, WEFT_SH_REM, a, b);
    const WeftValue quotient = weft_sh_op(l, has_sign ? WEFT_SH_SIGNED_DIV : WEFT_SH_DIV, a, b);
    if (inst->op == WEFT_OP_REM)
        return weft_sh_op(l, WEFT_SH_SUB, a, weft_sh_op(l, WEFT_SH_MUL, quotient, b));
    return by_zero ? weft_sh_select(l, by_zero, weft_sh_const(l, type, 0), quotient) : quotient;
}

static WeftValue shift_count(WeftLowering *l, const WeftInst *inst, WeftValue b)
{
    const WeftValue count = weft_sh_as(l, WEFT_SH_CONVERT, WEFT_U32, b);
    if (is_valid_count(inst->type, l->ranges[inst->args[1]]))
        return count;
    return weft_sh_op_word(l, WEFT_SH_AND, count, 8u * weft_type_info(inst->type)->size - 1);
}

/* COUNT_ONES or LEADING_ZEROS of the low `width` bits of a word whose other bits are clear. */
static WeftValue count_in_word(WeftLowering *l, WeftOp op, WeftValue word, uint32_t width)
{
    if (op == WEFT_OP_COUNT_ONES)
        return weft_sh_op(l, WEFT_SH_COUNT_ONES, word, 0);
    const WeftValue highest = weft_sh_op(l, WEFT_SH_HIGHEST_BIT, word, 0);
    return weft_sh_op(l, WEFT_SH_SUB, weft_sh_word(l, width - 1), highest);
}

static WeftValue count_bits(WeftLowering *l, const WeftInst *inst, WeftValue a)
{
    const uint32_t width = 8u * weft_type_info(inst->type)->size;
    if (width < 32 && l->ranges[inst->args[0]].low < 0)
        a = weft_sh_op_word(l, WEFT_SH_AND, a, (UINT32_C(1) << width) - 1);
    if (width <= 32)
        return count_in_word(l, inst->op, a, width);
    const WeftValue low = weft_sh_as(l, WEFT_SH_CONVERT, WEFT_U32, a);
    const WeftValue high =
        weft_sh_as(l, WEFT_SH_CONVERT, WEFT_U32, weft_sh_op_word(l, WEFT_SH_SHR, a, 32));
    const WeftValue of_high = count_in_word(l, inst->op, high, 32);
    WeftValue total = weft_sh_op(l, WEFT_SH_ADD, of_high, count_in_word(l, inst->op, low, 32));
    if (inst->op == WEFT_OP_LEADING_ZEROS)
        total = weft_sh_select(l, equals(l, WEFT_U32, high, 0), total, of_high);
    return weft_sh_as(l, WEFT_SH_CONVERT, WEFT_U64, total);
}

static bool is_negative_constant(const WeftShaderInst *inst)
{
    return inst->op == WEFT_SH_CONST && (inst->bits >> 31 & 1);
}

/* Whether a driver may come to see the value as the negative of another. */
static bool may_be_negation(const WeftLowering *l, WeftValue value)
{
    if (l->failed)
        return false;
    const WeftShaderInst *insts = l->out->insts, *inst = &insts[value];
    const WeftShaderInst *a = &insts[inst->args[0]], *b = &insts[inst->args[1]];
    switch (inst->op) {
    case WEFT_SH_SIGNED_FIELD:
        return may_be_negation(l, inst->args[0]);
    case WEFT_SH_SUB:
        return a->op != WEFT_SH_CONST || a->bits == 0;
    case WEFT_SH_MUL:
        return is_negative_constant(a) || is_negative_constant(b);
    default:
        return inst->op == WEFT_SH_NEG;
    }
}

/* For cards from Hopper on, NVIDIA's compiler joins two of these into one instruction, and drops
 * the sign of a negated operand as it does. It leaves a comparison and a selection alone. */
static WeftValue min_or_max(WeftLowering *l, const WeftInst *inst, WeftValue a, WeftValue b)
{
    const bool is_signed = weft_type_info(inst->type)->is_signed;
    if (!may_be_negation(l, a) && !may_be_negation(l, b))
        return weft_sh_op(l, direct[inst->op][is_signed], a, b);
    const WeftValue is_less = weft_sh_op(l, direct[WEFT_OP_LT][is_signed], a, b);
    return inst->op == WEFT_OP_MIN ? weft_sh_select(l, is_less, a, b)
                                   : weft_sh_select(l, is_less, b, a);
}

/* A factor without the low bits that are certain to be zero, which come off `*shift`. */
static WeftValue without_zeros(WeftLowering *l, WeftValue factor, uint32_t *shift)
{
    const WeftInst *inst = &l->ir->insts[factor];
    WeftScalar constant;
    if (weft_ir_constant(l->ir, factor, &constant)) {
        for (; *shift > 1 && constant.i % 2 == 0; --*shift)
            constant.i /= 2;
        return weft_sh_const(l, inst->type, constant.u);
    }
    if (inst->op != WEFT_OP_SHL || !weft_ir_constant(l->ir, inst->args[1], &constant) ||
        constant.u >= *shift || may_overflow(l, inst))
        return l->map[factor];
    *shift -= (uint32_t)constant.u;
    return l->map[inst->args[0]];
}

static WeftValue multiply_q15(WeftLowering *l, const WeftInst *inst)
{
    uint32_t shift = 15;
    const WeftValue a = without_zeros(l, inst->args[0], &shift);
    const WeftValue product =
        weft_sh_op(l, WEFT_SH_MUL, a, without_zeros(l, inst->args[1], &shift));
    const WeftValue rounded = weft_sh_op_word(l, WEFT_SH_ADD, product, UINT32_C(1) << (shift - 1));
    return weft_sh_op_word(l, WEFT_SH_SIGNED_SHR, rounded, shift);
}

static WeftValue unwrapped(WeftLowering *l, const WeftInst *inst)
{
    const WeftType type = l->ir->insts[inst->args[0]].type;
    const WeftShaderOp op = direct[inst->op][weft_type_info(type)->is_signed];
    const WeftValue a = l->map[inst->args[0]], b = l->map[inst->args[1]];
    switch (inst->op) {
    case WEFT_OP_DIV:
    case WEFT_OP_REM:
        return divide(l, inst, a, b);
    case WEFT_OP_SHL:
    case WEFT_OP_SHR:
        return weft_sh_op(l, op, a, shift_count(l, inst, b));
    case WEFT_OP_MIN:
    case WEFT_OP_MAX:
        return min_or_max(l, inst, a, b);
    case WEFT_OP_COUNT_ONES:
    case WEFT_OP_LEADING_ZEROS:
        return count_bits(l, inst, a);
    case WEFT_OP_MUL_Q15:
        return multiply_q15(l, inst);
    case WEFT_OP_LT:
    case WEFT_OP_LE:
        if (type == WEFT_BOOL)
            return weft_sh_op(l, inst->op == WEFT_OP_LT ? WEFT_SH_AND : WEFT_SH_OR,
                              weft_sh_op(l, WEFT_SH_NOT, a, 0), b);
        return weft_sh_op(l, op, a, b);
    default:
        return op ? weft_sh_op(l, op, a, b) : a;
    }
}

WeftLoose weft_lower_loose(const WeftLowering *l, WeftValue operand)
{
    while (l->ir->insts[operand].op == WEFT_OP_ASSUME &&
           l->loose[l->ir->insts[operand].args[0]].value)
        operand = l->ir->insts[operand].args[0];
    return l->loose[operand].value ? l->loose[operand]
                                   : (WeftLoose){l->map[operand], l->ranges[operand]};
}

/* A sum that may wrap takes its terms as they were before their own wraps, which leaves those dead.
 * Often it then comes back into range by itself. */
static WeftValue wrapping_sum(WeftLowering *l, const WeftInst *inst)
{
    const WeftLoose a = weft_lower_loose(l, inst->args[0]), b = weft_lower_loose(l, inst->args[1]);
    const WeftLoose sum = {weft_sh_op(l, direct[inst->op][0], a.value, b.value),
                           weft_range_integer(inst->op, WEFT_I32, a.range, b.range, false)};
    if (weft_range_fits(inst->type, sum.range.low, sum.range.high))
        return sum.value;
    l->loose[inst - l->ir->insts] = sum;
    return weft_sh_wrap(l, inst->type, sum.value);
}

WeftValue weft_lower_integer(WeftLowering *l, const WeftInst *inst)
{
    if (!may_overflow(l, inst))
        return unwrapped(l, inst);
    if (inst->op == WEFT_OP_ADD || inst->op == WEFT_OP_SUB)
        return wrapping_sum(l, inst);
    return weft_sh_wrap(l, inst->type, unwrapped(l, inst));
}
