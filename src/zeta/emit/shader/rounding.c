/* Correctly rounded f32 division and square root, from a GPU's approximate ones.
 *
 * No GPU interface promises a fused multiply-add, so the remainder is found in integers. The exact
 * products have 48 bits, but an estimate is near enough that the remainder fits in the 32 that
 * wrapping arithmetic keeps. Operands and results that are not normal numbers get the estimate. */
#include <math.h>

#include "zeta/emit/shader/lowering.h"

enum { FRACTION_BITS = 23, BIAS = 127, NORMAL_EXPONENTS = 254, MAX_TRIED_NUMERATORS = 65536 };

#define LEADING_ONE (UINT32_C(1) << FRACTION_BITS)
#define SIGN_BIT (UINT32_C(1) << 31)

typedef struct Parts {
    WeftValue bits, exponent, significand;
} Parts;

static Parts split(WeftLowering *l, WeftValue number)
{
    Parts parts = {.bits = weft_sh_as(l, WEFT_SH_BITCAST, WEFT_U32, number)};
    parts.exponent = weft_sh_field(l, WEFT_U8, parts.bits, weft_sh_word(l, FRACTION_BITS));
    parts.significand = weft_sh_op_word(
        l, WEFT_SH_OR, weft_sh_op_word(l, WEFT_SH_AND, parts.bits, LEADING_ONE - 1), LEADING_ONE);
    return parts;
}

static WeftValue to_float(WeftLowering *l, WeftValue integer)
{
    return weft_sh_as(l, WEFT_SH_SIGNED_CONVERT, WEFT_F32, integer);
}

static WeftValue to_integer(WeftLowering *l, WeftValue number)
{
    return weft_sh_as(l, WEFT_SH_SIGNED_CONVERT, WEFT_I32, number);
}

static WeftValue scaled(WeftLowering *l, WeftValue number, double factor)
{
    return weft_sh_op(l, WEFT_SH_MUL, number, weft_sh_float(l, WEFT_F32, factor));
}

static WeftValue minus_product(WeftLowering *l, WeftValue a, WeftValue b, WeftValue c)
{
    return weft_sh_op(l, WEFT_SH_SUB, a, weft_sh_op(l, WEFT_SH_MUL, b, c));
}

static WeftValue one_if(WeftLowering *l, WeftValue condition)
{
    const WeftValue one = weft_sh_word(l, 1);
    return weft_sh_select(l, condition, one, weft_sh_word(l, 0));
}

/* Takes an estimate to the floor of the exact result, given its remainder and what one unit of the
 * remainder adds. It may be one off only where that result is all but whole, which rounding mends.
 */
static WeftValue refine(WeftLowering *l, WeftValue estimate, WeftValue remainder, WeftValue slope)
{
    const WeftValue error = weft_sh_op(l, WEFT_SH_MUL, to_float(l, remainder), slope);
    return weft_sh_op(l, WEFT_SH_ADD, estimate,
                      to_integer(l, weft_sh_op(l, WEFT_SH_FLOOR, error, 0)));
}

/* The bits of a number. The significand's leading one raises `exponent_less_one` to what it is. */
static WeftValue join(WeftLowering *l, WeftValue exponent_less_one, WeftValue floor,
                      WeftValue round_up)
{
    const WeftValue significand = weft_sh_op(l, WEFT_SH_ADD, floor, one_if(l, round_up));
    return weft_sh_op(l, WEFT_SH_ADD, significand,
                      weft_sh_op_word(l, WEFT_SH_SHL, exponent_less_one, FRACTION_BITS));
}

static WeftValue divide(WeftLowering *l, WeftValue a, WeftValue b)
{
    const Parts top = split(l, a), bottom = split(l, b);
    const WeftValue divisor = bottom.significand;
    const WeftValue doubled = one_if(l, weft_sh_op(l, WEFT_SH_LT, top.significand, divisor));
    const WeftValue dividend = weft_sh_op(l, WEFT_SH_SHL, top.significand, doubled);
    const WeftValue whole = weft_sh_op_word(l, WEFT_SH_SHL, dividend, FRACTION_BITS);
    const WeftValue one = weft_sh_float(l, WEFT_F32, 1);
    const WeftValue slope = weft_sh_op(l, WEFT_SH_DIV, one, to_float(l, divisor));
    const WeftValue ratio = weft_sh_op(l, WEFT_SH_MUL, to_float(l, dividend), slope);
    const WeftValue estimate = to_integer(l, scaled(l, ratio, LEADING_ONE));
    const WeftValue floor = refine(l, estimate, minus_product(l, whole, estimate, divisor), slope);
    const WeftValue twice_left =
        weft_sh_op_word(l, WEFT_SH_SHL, minus_product(l, whole, floor, divisor), 1);

    WeftValue exponent = weft_sh_op(l, WEFT_SH_SUB, top.exponent, bottom.exponent);
    exponent =
        weft_sh_op_word(l, WEFT_SH_ADD, weft_sh_op(l, WEFT_SH_SUB, exponent, doubled), BIAS - 1);
    const WeftValue magnitude =
        join(l, exponent, floor, weft_sh_op(l, WEFT_SH_SIGNED_LT, divisor, twice_left));
    const WeftValue sign = weft_sh_op_word(
        l, WEFT_SH_AND, weft_sh_op(l, WEFT_SH_XOR, top.bits, bottom.bits), SIGN_BIT);
    const WeftValue exact =
        weft_sh_as(l, WEFT_SH_BITCAST, WEFT_F32, weft_sh_op(l, WEFT_SH_OR, magnitude, sign));

    WeftValue worst = weft_sh_op_word(l, WEFT_SH_SUB, top.exponent, 1);
    worst = weft_sh_op(l, WEFT_SH_MAX, worst, weft_sh_op_word(l, WEFT_SH_SUB, bottom.exponent, 1));
    worst = weft_sh_op(l, WEFT_SH_MAX, worst, exponent);
    const WeftValue all_normal = weft_sh_op_word(l, WEFT_SH_LT, worst, NORMAL_EXPONENTS);
    return weft_sh_select(l, all_normal, exact, weft_sh_op(l, WEFT_SH_DIV, a, b));
}

/* Whether n * high + n * low, or with no `low` the first alone, is n / divisor for all of them. */
static bool always_agrees(WeftInterval numerators, float divisor, float high, float low)
{
    for (int32_t n = (int32_t)numerators.low; n <= (int32_t)numerators.high; n++) {
        const float first = (float)n * high, second = (float)n * low;
        const float got = low == 0 ? first : first + second;
        if (got != (float)n / divisor)
            return false;
    }
    return true;
}

/* Samples are divided by their largest code. There are few enough of them to try each with the
 * reciprocal, whole or in two parts. Gives 0 if this is no such division. */
static WeftValue divide_code(WeftLowering *l, const WeftInst *inst)
{
    const WeftInst *top = &l->ir->insts[inst->args[0]];
    const WeftInterval range = l->ranges[inst->args[0]];
    WeftScalar divisor;
    if (top->op != WEFT_OP_CAST || !weft_type_info(l->ir->insts[top->args[0]].type)->is_integer ||
        !weft_ir_constant(l->ir, inst->args[1], &divisor) ||
        !(divisor.f > 0x1p-32 && divisor.f < 0x1p32) ||
        range.high - range.low >= MAX_TRIED_NUMERATORS ||
        fmax(-range.low, range.high) > LEADING_ONE)
        return 0;
    const WeftValue a = l->map[inst->args[0]];
    const double reciprocal = 1 / divisor.f;
    if (always_agrees(range, (float)divisor.f, (float)reciprocal, 0))
        return scaled(l, a, (float)reciprocal);
    /* With eight bits in the first part, its product with a 16-bit code is exact. */
    const int scale = 7 - ilogb(reciprocal);
    const float high = (float)ldexp(floor(ldexp(reciprocal, scale)), -scale);
    const float low = (float)(reciprocal - high);
    if (!always_agrees(range, (float)divisor.f, high, low))
        return 0;
    const WeftValue first = scaled(l, a, high);
    return weft_sh_op(l, WEFT_SH_ADD, first, scaled(l, a, low));
}

WeftValue weft_lower_divide(WeftLowering *l, const WeftInst *inst)
{
    const WeftValue quick = divide_code(l, inst);
    return quick ? quick : divide(l, l->map[inst->args[0]], l->map[inst->args[1]]);
}

WeftValue weft_lower_root(WeftLowering *l, WeftValue a, WeftValue estimate)
{
    const Parts parts = split(l, a);
    const WeftValue rebiased = weft_sh_op_word(l, WEFT_SH_ADD, parts.exponent, BIAS - 2);
    const WeftValue radicand =
        weft_sh_op(l, WEFT_SH_SHL, parts.significand, weft_sh_op_word(l, WEFT_SH_AND, rebiased, 1));
    const WeftValue whole = weft_sh_op_word(l, WEFT_SH_SHL, radicand, FRACTION_BITS);
    const WeftValue near =
        weft_sh_op(l, WEFT_SH_SQRT, scaled(l, to_float(l, radicand), LEADING_ONE), 0);
    const WeftValue slope = weft_sh_op(l, WEFT_SH_DIV, weft_sh_float(l, WEFT_F32, 0.5), near);
    const WeftValue guess = to_integer(l, near);
    const WeftValue floor = refine(l, guess, minus_product(l, whole, guess, guess), slope);
    const WeftValue round_up =
        weft_sh_op(l, WEFT_SH_SIGNED_LT, floor, minus_product(l, whole, floor, floor));
    const WeftValue bits = join(l, weft_sh_op_word(l, WEFT_SH_SHR, rebiased, 1), floor, round_up);
    const WeftValue is_normal =
        weft_sh_op_word(l, WEFT_SH_LT, weft_sh_op_word(l, WEFT_SH_SUB, parts.bits, LEADING_ONE),
                        NORMAL_EXPONENTS * LEADING_ONE);
    return weft_sh_select(l, is_normal, weft_sh_as(l, WEFT_SH_BITCAST, WEFT_F32, bits), estimate);
}
