/* The table of maths functions, trigonometry, and the simple ones. */
#include "zeta/ir/maths.h"

#include <string.h>

#include "zeta/ir/floats.h"

#define PI 3.14159265358979323846

/* An angle as a count of quarter turns and a small rest. */
typedef struct Angle {
    WeftValue quarters, sin, cos; /* The last two are of the rest. */
} Angle;

static Angle angle_of(WeftIr *ir, WeftValue x)
{
    const WeftPrecision *precision = weft_precision_of(ir, x);
    Angle angle;
    WeftValue rest = absolute(ir, x);
    const WeftValue k =
        weft_float_nearest(ir, with(ir, WEFT_OP_MUL, rest, 2 / PI), &angle.quarters);
    for (int i = 0; i < precision->half_pi.count; i++)
        rest = sub(ir, rest, with(ir, WEFT_OP_MUL, k, precision->half_pi.terms[i]));
    rest = confine(ir, rest, 1); /* It is larger only when x is too large to mean an angle. */

    const WeftValue square = mul(ir, rest, rest);
    const WeftValue tail = mul(ir, square, weft_float_polynomial(ir, &precision->cos, square));
    angle.cos = with(ir, WEFT_OP_ADD, mul(ir, square, with(ir, WEFT_OP_SUB, tail, 0.5)), 1);
    angle.sin = weft_float_odd_polynomial(ir, &precision->sin, rest);
    return angle;
}

static WeftValue has_bit(WeftIr *ir, WeftValue integer, int bit)
{
    return with(ir, WEFT_OP_NE, with(ir, WEFT_OP_AND, integer, bit), 0);
}

static WeftValue sine_of(WeftIr *ir, Angle angle, WeftValue negated)
{
    const WeftValue value =
        weft_ir_select(ir, has_bit(ir, angle.quarters, 1), angle.cos, angle.sin);
    negated = weft_ir_binary(ir, WEFT_OP_XOR, negated, has_bit(ir, angle.quarters, 2));
    return weft_float_bounded(ir, negate_if(ir, value, negated), -1, 1);
}

static WeftValue build_sin(WeftIr *ir, const WeftValue *operands)
{
    const Angle angle = angle_of(ir, operands[0]);
    return sine_of(ir, angle, has_sign(ir, operands[0]));
}

static WeftValue build_cos(WeftIr *ir, const WeftValue *operands)
{
    Angle angle = angle_of(ir, operands[0]);
    angle.quarters = with(ir, WEFT_OP_ADD, angle.quarters, 1);
    return sine_of(ir, angle, weft_ir_int(ir, WEFT_BOOL, 0));
}

static WeftValue build_tan(WeftIr *ir, const WeftValue *operands)
{
    const Angle angle = angle_of(ir, operands[0]);
    const WeftValue is_odd = has_bit(ir, angle.quarters, 1);
    const WeftValue above = weft_ir_select(ir, is_odd, angle.cos, angle.sin);
    const WeftValue below = weft_ir_select(ir, is_odd, angle.sin, angle.cos);
    const WeftValue negated = weft_ir_binary(ir, WEFT_OP_XOR, is_odd, has_sign(ir, operands[0]));
    return negate_if(ir, weft_ir_binary(ir, WEFT_OP_DIV, above, below), negated);
}

/* The angle of (|x|, |y|). */
static WeftValue first_quadrant_angle(WeftIr *ir, WeftValue y, WeftValue x)
{
    const WeftValue across = absolute(ir, x), up = absolute(ir, y);
    const WeftValue is_steep = weft_ir_binary(ir, WEFT_OP_LT, across, up);
    const WeftValue lesser = weft_ir_select(ir, is_steep, across, up);
    const WeftValue greater = weft_ir_select(ir, is_steep, up, across);
    /* Two zeros, or two infinities, have no quotient. */
    const WeftValue of_equals = choose(ir, x, with(ir, WEFT_OP_EQ, across, 0), 0, 1);
    const WeftValue quotient = weft_ir_binary(ir, WEFT_OP_DIV, lesser, greater);
    const WeftValue slope =
        weft_ir_select(ir, weft_ir_binary(ir, WEFT_OP_EQ, across, up), of_equals, quotient);
    const WeftValue angle = weft_float_odd_polynomial(ir, &weft_precision_of(ir, x)->atan, slope);
    const WeftValue whole =
        weft_ir_select(ir, is_steep, from(ir, WEFT_OP_SUB, PI / 2, angle), angle);
    return weft_float_bounded(ir, whole, 0, PI / 2);
}

static WeftValue angle_towards(WeftIr *ir, WeftValue y, WeftValue x)
{
    WeftValue angle = first_quadrant_angle(ir, y, x);
    const WeftValue mirrored = from(ir, WEFT_OP_SUB, PI, angle);
    angle = weft_ir_select(ir, has_sign(ir, x), mirrored, angle);
    return negate_if(ir, angle, has_sign(ir, y));
}

static WeftValue build_atan2(WeftIr *ir, const WeftValue *operands)
{
    return angle_towards(ir, operands[0], operands[1]);
}

static WeftValue build_atan(WeftIr *ir, const WeftValue *operands)
{
    return angle_towards(ir, operands[0], like(ir, operands[0], 1));
}

/* sqrt(1 - x^2), in a form that does not cancel near 1. */
static WeftValue other_side(WeftIr *ir, WeftValue x)
{
    const WeftValue less = from(ir, WEFT_OP_SUB, 1, x);
    return weft_ir_unary(ir, WEFT_OP_SQRT, mul(ir, less, with(ir, WEFT_OP_ADD, x, 1)));
}

static WeftValue build_asin(WeftIr *ir, const WeftValue *operands)
{
    const WeftValue angle = first_quadrant_angle(ir, operands[0], other_side(ir, operands[0]));
    return negate_if(ir, angle, has_sign(ir, operands[0]));
}

static WeftValue build_acos(WeftIr *ir, const WeftValue *operands)
{
    const WeftValue angle = first_quadrant_angle(ir, other_side(ir, operands[0]), operands[0]);
    const WeftValue mirrored = from(ir, WEFT_OP_SUB, PI, angle);
    return weft_ir_select(ir, with(ir, WEFT_OP_LT, operands[0], 0), mirrored, angle);
}

static WeftValue build_hypot(WeftIr *ir, const WeftValue *operands)
{
    const WeftValue a = absolute(ir, operands[0]), b = absolute(ir, operands[1]);
    /* Very large and very small sides are scaled, so that their squares stay normal numbers. */
    const int bias = weft_precision_of(ir, a)->bias;
    const double limit = ldexp(1, bias * 2 / 5), factor = ldexp(1, bias * 3 / 4);
    const WeftValue longer = weft_ir_binary(ir, WEFT_OP_MAX, a, b);
    const WeftValue is_large = from(ir, WEFT_OP_LT, limit, longer);
    const WeftValue is_small = with(ir, WEFT_OP_LT, longer, 1 / limit);
    const WeftValue scale = except(ir, choose(ir, a, is_small, factor, 1), is_large, 1 / factor);
    const WeftValue back = except(ir, choose(ir, a, is_small, 1 / factor, 1), is_large, factor);
    const WeftValue p = mul(ir, a, scale), q = mul(ir, b, scale), p_squared = mul(ir, p, p);
    const WeftValue sum = add(ir, p_squared, mul(ir, q, q));
    WeftValue length = mul(ir, weft_ir_unary(ir, WEFT_OP_SQRT, sum), back);
    /* An infinite side wins even over a NaN. */
    length = except(ir, length, with(ir, WEFT_OP_EQ, a, INFINITY), INFINITY);
    return except(ir, length, with(ir, WEFT_OP_EQ, b, INFINITY), INFINITY);
}

static WeftValue build_round(WeftIr *ir, const WeftValue *operands)
{
    /* Adding a whole half would also carry the number just below a half up to 1. */
    const WeftValue x = operands[0];
    const double nearly_half = 0.5 - ldexp(0.25, -weft_precision_of(ir, x)->fraction_bits);
    const WeftValue push = choose(ir, x, has_sign(ir, x), -nearly_half, nearly_half);
    return weft_ir_unary(ir, WEFT_OP_TRUNC, add(ir, x, push));
}

static WeftValue build_fract(WeftIr *ir, const WeftValue *operands)
{
    const WeftValue x = operands[0];
    return weft_float_bounded(ir, sub(ir, x, weft_ir_unary(ir, WEFT_OP_TRUNC, x)), -1, 1);
}

static WeftValue build_signum(WeftIr *ir, const WeftValue *operands)
{
    const WeftValue x = operands[0], sign = choose(ir, x, has_sign(ir, x), -1, 1);
    return weft_ir_select(ir, weft_ir_binary(ir, WEFT_OP_NE, x, x), x, sign);
}

static WeftValue build_copysign(WeftIr *ir, const WeftValue *operands)
{
    const WeftValue size = absolute(ir, operands[0]);
    return negate_if(ir, size, has_sign(ir, operands[1]));
}

static WeftValue build_recip(WeftIr *ir, const WeftValue *operands)
{
    return from(ir, WEFT_OP_DIV, 1, operands[0]);
}

static WeftValue build_to_degrees(WeftIr *ir, const WeftValue *operands)
{
    return with(ir, WEFT_OP_MUL, operands[0], 180 / PI);
}

static WeftValue build_to_radians(WeftIr *ir, const WeftValue *operands)
{
    return with(ir, WEFT_OP_MUL, operands[0], PI / 180);
}

static WeftValue build_mul_add(WeftIr *ir, const WeftValue *operands)
{
    return add(ir, mul(ir, operands[0], operands[1]), operands[2]);
}

/* What rounding took from `product`, which is a * b. Halves of the two multiply exactly. */
static WeftValue product_error(WeftIr *ir, WeftValue a, WeftValue b, WeftValue product)
{
    const int half = weft_precision_of(ir, a)->fraction_bits / 2 + 1;
    const WeftValue a_high = weft_float_shorten(ir, a, half), a_low = sub(ir, a, a_high);
    const WeftValue b_high = weft_float_shorten(ir, b, half), b_low = sub(ir, b, b_high);
    WeftValue error = sub(ir, mul(ir, a_high, b_high), product);
    error = add(ir, error, mul(ir, a_high, b_low));
    error = add(ir, error, mul(ir, a_low, b_high));
    return add(ir, error, mul(ir, a_low, b_low));
}

WeftValue weft_math_remainder(WeftIr *ir, WeftValue a, WeftValue b)
{
    const WeftValue whole = absolute(ir, a), part = absolute(ir, b);
    const WeftValue count =
        weft_ir_unary(ir, WEFT_OP_TRUNC, weft_ir_binary(ir, WEFT_OP_DIV, whole, part));
    const WeftValue product = mul(ir, count, part), rough = sub(ir, whole, product);
    WeftValue rest = sub(ir, rough, product_error(ir, count, part, product));
    /* The quotient may have been rounded up to a whole number. */
    const WeftValue restored = add(ir, rest, part);
    rest = weft_ir_select(ir, with(ir, WEFT_OP_LT, rest, 0), restored, rest);

    const WeftValue zero = like(ir, a, 0);
    rest = weft_ir_binary(ir, WEFT_OP_MAX, rest, zero);
    rest = weft_ir_select(ir, weft_ir_binary(ir, WEFT_OP_LT, rest, part), rest, zero);
    rest = weft_ir_select(ir, weft_ir_binary(ir, WEFT_OP_LT, whole, part), whole, rest);
    const WeftValue is_finite = with(ir, WEFT_OP_LT, whole, INFINITY);
    const WeftValue is_defined =
        weft_ir_binary(ir, WEFT_OP_AND, is_finite, weft_ir_binary(ir, WEFT_OP_LT, zero, part));
    rest = negate_if(ir, rest, has_sign(ir, a));
    return weft_ir_select(ir, is_defined, rest, like(ir, a, NAN));
}

static const WeftMathFunction functions[] = {
    {"acos", 1, build_acos},
    {"asin", 1, build_asin},
    {"atan", 1, build_atan},
    {"atan2", 2, build_atan2},
    {"cbrt", 1, weft_math_cbrt},
    {"copysign", 2, build_copysign},
    {"cos", 1, build_cos},
    {"cosh", 1, weft_math_cosh},
    {"exp", 1, weft_math_exp},
    {"exp2", 1, weft_math_exp2},
    {"fract", 1, build_fract},
    {"hypot", 2, build_hypot},
    {"ln", 1, weft_math_ln},
    {"log10", 1, weft_math_log10},
    {"log2", 1, weft_math_log2},
    {"mul_add", 3, build_mul_add},
    {"powf", 2, weft_math_powf},
    {"recip", 1, build_recip},
    {"round", 1, build_round},
    {"signum", 1, build_signum},
    {"sin", 1, build_sin},
    {"sinh", 1, weft_math_sinh},
    {"tan", 1, build_tan},
    {"tanh", 1, weft_math_tanh},
    {"to_degrees", 1, build_to_degrees},
    {"to_radians", 1, build_to_radians},
};

const WeftMathFunction *weft_math_at(size_t index)
{
    return index < WEFT_COUNT(functions) ? &functions[index] : NULL;
}

const WeftMathFunction *weft_math_find(const char *name)
{
    for (size_t i = 0; i < WEFT_COUNT(functions); i++) {
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    }
    return NULL;
}
