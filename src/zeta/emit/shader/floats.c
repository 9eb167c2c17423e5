/* Float operations. */
#include <math.h>

#include "zeta/emit/shader/lowering.h"

static const WeftShaderOp direct[WEFT_OP_COUNT] = {
    [WEFT_OP_ADD] = WEFT_SH_ADD,     [WEFT_OP_SUB] = WEFT_SH_SUB,   [WEFT_OP_MUL] = WEFT_SH_MUL,
    [WEFT_OP_DIV] = WEFT_SH_DIV,     [WEFT_OP_NEG] = WEFT_SH_NEG,   [WEFT_OP_ABS] = WEFT_SH_ABS,
    [WEFT_OP_MIN] = WEFT_SH_MIN,     [WEFT_OP_MAX] = WEFT_SH_MAX,   [WEFT_OP_SQRT] = WEFT_SH_SQRT,
    [WEFT_OP_FLOOR] = WEFT_SH_FLOOR, [WEFT_OP_CEIL] = WEFT_SH_CEIL, [WEFT_OP_TRUNC] = WEFT_SH_TRUNC,
    [WEFT_OP_EQ] = WEFT_SH_EQ,       [WEFT_OP_NE] = WEFT_SH_NE,     [WEFT_OP_LT] = WEFT_SH_LT,
    [WEFT_OP_LE] = WEFT_SH_LE,
};

/* Whether an instruction can tell an operand of -0 from one of 0, in a way that shows. */
static bool shows_zero_sign(const WeftLowering *l, WeftValue value, int operand)
{
    const WeftInst *inst = &l->ir->insts[value];
    if (weft_op_info(inst->op)->op_class != WEFT_CLASS_ARITHMETIC || inst->op == WEFT_OP_BITCAST ||
        (inst->op == WEFT_OP_DIV && operand == 1))
        return true;
    return weft_type_info(inst->type)->is_float && inst->op != WEFT_OP_ABS &&
           l->zero_sign_matters[value];
}

void weft_lower_find_zero_signs(WeftLowering *l)
{
    for (WeftValue v = (WeftValue)l->ir->inst_count; v-- > 1;) {
        const WeftInst *inst = &l->ir->insts[v];
        for (int i = 0; i < weft_op_info(inst->op)->operands; i++)
            l->zero_sign_matters[inst->args[i]] |= shows_zero_sign(l, v, i);
    }
}

static bool has_zero(WeftInterval range)
{
    return range.low <= 0 && range.high >= 0;
}

/* A GPU's own minimum and maximum differ from the IR's for a NaN in b and for unlike zeros. */
static WeftValue choose(WeftLowering *l, WeftValue value, WeftValue a, WeftValue b)
{
    const WeftInst *inst = &l->ir->insts[value];
    const WeftInterval left = l->ranges[inst->args[0]], right = l->ranges[inst->args[1]];
    const bool unlike_zeros = has_zero(left) && has_zero(right) &&
                              (weft_range_has_minus_zero(left) || weft_range_has_minus_zero(right));
    if (!right.maybe_nan && !(unlike_zeros && l->zero_sign_matters[value]))
        return weft_sh_op(l, direct[inst->op], a, b);
    const WeftValue first =
        inst->op == WEFT_OP_MIN ? weft_sh_op(l, WEFT_SH_LT, a, b) : weft_sh_op(l, WEFT_SH_LT, b, a);
    return weft_sh_select(l, first, a, b);
}

static WeftValue root(WeftLowering *l, const WeftInst *inst, WeftValue a)
{
    WeftValue result = weft_sh_op(l, WEFT_SH_SQRT, a, 0);
    if (l->ranges[inst->args[0]].low < 0) {
        const WeftValue negative = weft_sh_op(l, WEFT_SH_LT, a, weft_sh_float(l, inst->type, 0));
        result = weft_sh_select(l, negative, weft_sh_float(l, inst->type, NAN), result);
    }
    return inst->type == WEFT_F32 ? weft_lower_root(l, a, result) : result;
}

WeftValue weft_lower_float(WeftLowering *l, WeftValue value)
{
    const WeftInst *inst = &l->ir->insts[value];
    const WeftValue a = l->map[inst->args[0]], b = l->map[inst->args[1]];
    if (inst->op == WEFT_OP_MIN || inst->op == WEFT_OP_MAX)
        return choose(l, value, a, b);
    if (inst->op == WEFT_OP_SQRT)
        return root(l, inst, a);
    if (inst->op == WEFT_OP_DIV && inst->type == WEFT_F32)
        return weft_lower_divide(l, inst);
    if (inst->op == WEFT_OP_TRUNC && inst->type == WEFT_F64) {
        /* Mesa's own loses the sign of a zero. */
        const WeftValue negative = weft_sh_op(l, WEFT_SH_LT, a, weft_sh_float(l, WEFT_F64, 0));
        const WeftValue up = weft_sh_op(l, WEFT_SH_CEIL, a, 0);
        return weft_sh_select(l, negative, up, weft_sh_op(l, WEFT_SH_FLOOR, a, 0));
    }
    return weft_sh_op(l, direct[inst->op], a, b);
}
