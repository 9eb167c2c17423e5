/* CAST and BITCAST. */
#include <math.h>

#include "zeta/emit/shader/lowering.h"

static WeftShaderOp conversion(WeftType integer)
{
    return weft_type_info(integer)->is_signed ? WEFT_SH_SIGNED_CONVERT : WEFT_SH_CONVERT;
}

/* Narrowing a word that has been shifted down by a constant is one instruction. Gives 0 for
 * anything else. */
static WeftValue field_of_word(WeftLowering *l, const WeftInst *cast)
{
    const WeftInst *shift = &l->ir->insts[cast->args[0]];
    const WeftTypeInfo *info = weft_type_info(cast->type);
    WeftScalar count;
    if (shift->op != WEFT_OP_SHR || shift->type != WEFT_U32 || info->size >= 4 ||
        !weft_ir_constant(l->ir, shift->args[1], &count) || count.u > 32 - 8U * info->size)
        return 0;
    const WeftValue word = l->map[shift->args[0]], offset = l->map[shift->args[1]];
    if (count.u == 32 - 8U * info->size)
        return weft_sh_op(l, info->is_signed ? WEFT_SH_SIGNED_SHR : WEFT_SH_SHR, word, offset);
    return weft_sh_field(l, cast->type, word, offset);
}

static WeftValue between_integers(WeftLowering *l, const WeftInst *inst, WeftType from, WeftValue a)
{
    const WeftInterval range = l->ranges[inst->args[0]];
    if (weft_range_fits(inst->type, range.low, range.high))
        return weft_sh_as(l, conversion(from), inst->type, a);
    const WeftValue field = field_of_word(l, inst);
    if (field)
        return field;
    if (weft_type_info(inst->type)->size <= weft_type_info(from)->size)
        a = weft_lower_loose(l, inst->args[0]).value;
    return weft_sh_wrap(l, inst->type, weft_sh_as(l, conversion(from), inst->type, a));
}

/* A GPU's conversion is undefined unless the operand fits, so that is clamped first. */
static WeftValue saturate(WeftLowering *l, const WeftInst *inst, WeftType from, WeftValue a)
{
    const WeftTypeInfo *info = weft_type_info(inst->type);
    const WeftInterval range = l->ranges[inst->args[0]];
    const int magnitude_bits = 8 * info->size - info->is_signed;
    const double low = weft_range_of_type(inst->type).low, past = ldexp(1, magnitude_bits);
    const double high = from == WEFT_F32 ? nextafterf((float)past, 0) : nextafter(past, 0);
    WeftValue clamped = a;
    if (range.maybe_nan || range.low < low)
        clamped = weft_sh_op(l, WEFT_SH_MAX, clamped, weft_sh_float(l, from, low));
    if (range.high > high)
        clamped = weft_sh_op(l, WEFT_SH_MIN, clamped, weft_sh_float(l, from, high));
    WeftValue result = weft_sh_as(l, conversion(inst->type), inst->type, clamped);
    if (range.high > high && past - high > 1) {
        /* The float type does not hold the largest integer. */
        const WeftValue over = weft_sh_op(l, WEFT_SH_LE, weft_sh_float(l, from, past), a);
        const WeftValue most = weft_sh_const(l, inst->type, UINT64_MAX >> (64 - magnitude_bits));
        result = weft_sh_select(l, over, most, result);
    }
    if (range.maybe_nan && info->is_signed) {
        const WeftValue is_nan = weft_sh_op(l, WEFT_SH_NE, a, a);
        result = weft_sh_select(l, is_nan, weft_sh_const(l, inst->type, 0), result);
    }
    return result;
}

WeftValue weft_lower_cast(WeftLowering *l, const WeftInst *inst)
{
    const WeftType type = inst->type, from = l->ir->insts[inst->args[0]].type;
    const bool to_float = weft_type_info(type)->is_float;
    const WeftValue a = l->map[inst->args[0]];
    if (type == from)
        return a;
    if (type == WEFT_BOOL)
        return weft_sh_op(l, WEFT_SH_NE, a, weft_sh_const(l, from, 0));
    if (from == WEFT_BOOL) {
        const WeftValue one = to_float ? weft_sh_float(l, type, 1) : weft_sh_const(l, type, 1);
        return weft_sh_select(l, a, one, weft_sh_const(l, type, 0));
    }
    if (!to_float && !weft_type_info(from)->is_float)
        return between_integers(l, inst, from, a);
    if (inst->op == WEFT_OP_BITCAST)
        return weft_sh_as(l, WEFT_SH_BITCAST, type, a);
    if (to_float)
        return weft_sh_as(l, conversion(from), type, a);
    if (inst->flags & WEFT_INST_IN_RANGE)
        return weft_sh_as(l, conversion(type), type, a);
    return saturate(l, inst, from, a);
}
