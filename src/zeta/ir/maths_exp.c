/* Exponentials, logarithms and the functions that are made of them. */
#include "zeta/ir/floats.h"

#define LN_2 0.693147180559945309417
#define LOG2_E 1.44269504088896340736
#define LOG10_E 0.434294481903251827651
/* Constants in two parts. The first has few bits, so its product with an exponent is exact. */
#define LN_2_HIGH 0x1.62e4p-1
#define LN_2_LOW 0.00000142860682030941723212
#define LOG10_2_HIGH 0x1.3442p-2
#define LOG10_2_LOW (-0.00000302435555005478626111)

/* The number (1 + excess) * 2^exponent. */
typedef struct Power {
    WeftValue excess, exponent;
} Power;

/* Past this exponent, either way, every result is zero or infinite. */
static double exponent_limit(const WeftIr *ir, WeftValue x)
{
    const WeftPrecision *precision = weft_precision_of(ir, x);
    return precision->bias + precision->fraction_bits + 4;
}

/* e^r - 1 for a small r. */
static WeftValue small_excess(WeftIr *ir, WeftValue r)
{
    const WeftValue square = mul(ir, r, r);
    return add(ir, r,
               mul(ir, square, weft_float_polynomial(ir, &weft_precision_of(ir, r)->exp, r)));
}

static Power power_of_e(WeftIr *ir, WeftValue x)
{
    Power power;
    x = confine(ir, x, exponent_limit(ir, x) * LN_2);
    const WeftValue k = weft_float_nearest(ir, with(ir, WEFT_OP_MUL, x, LOG2_E), &power.exponent);
    const WeftValue rough = sub(ir, x, with(ir, WEFT_OP_MUL, k, LN_2_HIGH));
    power.excess = small_excess(ir, sub(ir, rough, with(ir, WEFT_OP_MUL, k, LN_2_LOW)));
    return power;
}

/* 2^exponent, which must be a normal number, in x's type. */
static WeftValue two_to(WeftIr *ir, WeftValue x, WeftValue exponent)
{
    const WeftPrecision *precision = weft_precision_of(ir, x);
    const WeftValue biased = with(ir, WEFT_OP_ADD, exponent, precision->bias);
    return weft_ir_bitcast(ir, weft_ir_type(ir, x),
                           with(ir, WEFT_OP_SHL, biased, precision->fraction_bits));
}

static WeftValue value_of(WeftIr *ir, Power power)
{
    /* Scaling in two steps reaches the denormals and infinity. */
    const WeftValue half = with(ir, WEFT_OP_SHR, power.exponent, 1);
    WeftValue value = with(ir, WEFT_OP_ADD, power.excess, 1);
    value = mul(ir, value, two_to(ir, value, half));
    value = mul(ir, value, two_to(ir, value, sub(ir, power.exponent, half)));
    return weft_float_bounded(ir, value, 0, INFINITY);
}

WeftValue weft_math_exp(WeftIr *ir, const WeftValue *operands)
{
    return value_of(ir, power_of_e(ir, operands[0]));
}

WeftValue weft_math_exp2(WeftIr *ir, const WeftValue *operands)
{
    Power power;
    const WeftValue x = confine(ir, operands[0], exponent_limit(ir, operands[0]));
    const WeftValue fraction = sub(ir, x, weft_float_nearest(ir, x, &power.exponent));
    power.excess = small_excess(ir, with(ir, WEFT_OP_MUL, fraction, LN_2));
    return value_of(ir, power);
}

/* ln x = exponent * ln 2 + rest, for a finite x above zero. Any other gives finite nonsense. */
typedef struct Logarithm {
    WeftValue exponent, rest;
} Logarithm;

static Logarithm logarithm_of(WeftIr *ir, WeftValue x)
{
    const WeftPrecision *precision = weft_precision_of(ir, x);
    const WeftType type = weft_ir_type(ir, x);
    const int fraction_bits = precision->fraction_bits;
    const WeftValue is_denormal = with(ir, WEFT_OP_LT, x, ldexp(1, 1 - precision->bias));
    const WeftValue raised = with(ir, WEFT_OP_MUL, x, ldexp(1, fraction_bits));
    const WeftValue bits = bits_of(ir, weft_ir_select(ir, is_denormal, raised, x));

    /* Counting from sqrt(1/2) gives x = m * 2^e with m as near to 1 as it can be. */
    const WeftValue distance = sub(ir, bits, bits_of(ir, like(ir, x, sqrt(0.5))));
    const WeftValue e = with(ir, WEFT_OP_SHR, distance, fraction_bits);
    const WeftValue m =
        weft_ir_bitcast(ir, type, sub(ir, bits, with(ir, WEFT_OP_SHL, e, fraction_bits)));
    const WeftValue exponent = weft_ir_cast(ir, type, weft_ir_cast(ir, WEFT_I32, e));

    /* ln m = 2 atanh s, and 2s = f - sf, which keeps the largest term exact. */
    const WeftValue f = with(ir, WEFT_OP_SUB, weft_float_bounded(ir, m, 0.7, 1.42), 1);
    const WeftValue s = weft_ir_binary(ir, WEFT_OP_DIV, f, with(ir, WEFT_OP_ADD, f, 2));
    const WeftValue square = mul(ir, s, s);
    const WeftValue tail = mul(ir, square, weft_float_polynomial(ir, &precision->ln, square));
    const WeftValue rest = sub(ir, f, mul(ir, s, sub(ir, f, tail)));
    return (Logarithm){sub(ir, exponent, choose(ir, x, is_denormal, fraction_bits, 0)), rest};
}

/* In the base where 2 has the logarithm high + low, and e has `scale`. */
static WeftValue logarithm(WeftIr *ir, WeftValue x, double high, double low, double scale)
{
    const Logarithm parts = logarithm_of(ir, x);
    WeftValue sum = with(ir, WEFT_OP_MUL, parts.rest, scale);
    if (low != 0)
        sum = add(ir, sum, with(ir, WEFT_OP_MUL, parts.exponent, low));
    sum = add(ir, sum, with(ir, WEFT_OP_MUL, parts.exponent, high));
    sum = weft_ir_select(ir, with(ir, WEFT_OP_LT, x, INFINITY), sum, x);
    sum = except(ir, sum, with(ir, WEFT_OP_EQ, x, 0), -INFINITY);
    return except(ir, sum, with(ir, WEFT_OP_LT, x, 0), NAN);
}

WeftValue weft_math_ln(WeftIr *ir, const WeftValue *operands)
{
    return logarithm(ir, operands[0], LN_2_HIGH, LN_2_LOW, 1);
}

WeftValue weft_math_log2(WeftIr *ir, const WeftValue *operands)
{
    return logarithm(ir, operands[0], 1, 0, LOG2_E);
}

WeftValue weft_math_log10(WeftIr *ir, const WeftValue *operands)
{
    return logarithm(ir, operands[0], LOG10_2_HIGH, LOG10_2_LOW, LOG10_E);
}

/* For a finite x above zero, and a finite y. */
static WeftValue positive_power(WeftIr *ir, WeftValue x, WeftValue y)
{
    /* Most of y * log2 x is formed exactly, or its rounding would grow with x's exponent. */
    const Logarithm parts = logarithm_of(ir, x);
    const WeftValue y_high = weft_float_shorten(ir, y, 12);
    const WeftValue exact = mul(ir, y_high, parts.exponent);
    const WeftValue missed = mul(ir, sub(ir, y, y_high), parts.exponent);
    const WeftValue rest = add(ir, missed, mul(ir, with(ir, WEFT_OP_MUL, y, LOG2_E), parts.rest));

    Power power;
    const WeftValue total = confine(ir, add(ir, exact, rest), exponent_limit(ir, x));
    const WeftValue k = weft_float_nearest(ir, total, &power.exponent);
    const WeftValue fraction = confine(ir, add(ir, sub(ir, exact, k), rest), 1);
    power.excess = small_excess(ir, with(ir, WEFT_OP_MUL, fraction, LN_2));
    return value_of(ir, power);
}

/* x to a constant power that needs no logarithm, or 0. */
static WeftValue easy_power(WeftIr *ir, WeftValue x, double y)
{
    if (y == 0 || y == 1)
        return y == 0 ? like(ir, x, 1) : x;
    if (y == -1)
        return from(ir, WEFT_OP_DIV, 1, x);
    if (y == 0.5) {
        const WeftValue root = absolute(ir, weft_ir_unary(ir, WEFT_OP_SQRT, x));
        return except(ir, root, with(ir, WEFT_OP_EQ, x, -INFINITY), INFINITY);
    }
    if (y != 2 && y != 3 && y != 4)
        return 0;
    const WeftValue square = mul(ir, x, x);
    return y == 2 ? square : mul(ir, square, y == 3 ? x : square);
}

static WeftValue both(WeftIr *ir, WeftValue a, WeftValue b)
{
    return weft_ir_binary(ir, WEFT_OP_AND, a, b);
}

static WeftValue has_fraction(WeftIr *ir, WeftValue x)
{
    return weft_ir_binary(ir, WEFT_OP_NE, x, weft_ir_unary(ir, WEFT_OP_FLOOR, x));
}

WeftValue weft_math_powf(WeftIr *ir, const WeftValue *operands)
{
    const WeftValue x = operands[0];
    WeftScalar constant;
    WeftValue result =
        weft_ir_constant(ir, operands[1], &constant) ? easy_power(ir, x, constant.f) : 0;
    if (result)
        return result;

    /* This power is even, and takes any x but 1 to zero or infinity, as all larger ones do. */
    const WeftValue y =
        confine(ir, operands[1], ldexp(1, weft_precision_of(ir, x)->fraction_bits + 12));
    const WeftValue size = absolute(ir, x), inverts = with(ir, WEFT_OP_LT, y, 0);
    const WeftValue of_zero = choose(ir, x, inverts, INFINITY, 0);
    const WeftValue of_infinity = choose(ir, x, inverts, 0, INFINITY);
    const WeftValue is_infinite = with(ir, WEFT_OP_EQ, size, INFINITY);
    result = positive_power(ir, size, y);
    result = weft_ir_select(ir, with(ir, WEFT_OP_EQ, x, 0), of_zero, result);
    result = weft_ir_select(ir, is_infinite, of_infinity, result);

    const WeftValue is_fractional = has_fraction(ir, y);
    const WeftValue is_whole = weft_ir_unary(ir, WEFT_OP_NOT, is_fractional);
    const WeftValue is_odd = both(ir, is_whole, has_fraction(ir, with(ir, WEFT_OP_MUL, y, 0.5)));
    result = negate_if(ir, result, both(ir, is_odd, has_sign(ir, x)));
    const WeftValue is_complex = both(ir, is_fractional, with(ir, WEFT_OP_LT, x, 0));
    result =
        except(ir, result, both(ir, is_complex, weft_ir_unary(ir, WEFT_OP_NOT, is_infinite)), NAN);

    /* A NaN gives a NaN, except in 1^y and x^0. */
    const WeftValue y_is_nan = weft_ir_binary(ir, WEFT_OP_NE, y, y);
    result =
        weft_ir_select(ir, y_is_nan, choose(ir, x, with(ir, WEFT_OP_EQ, x, 1), 1, NAN), result);
    result = weft_ir_select(ir, weft_ir_binary(ir, WEFT_OP_NE, x, x), x, result);
    return except(ir, result, with(ir, WEFT_OP_EQ, y, 0), 1);
}

WeftValue weft_math_cbrt(WeftIr *ir, const WeftValue *operands)
{
    const WeftValue x = operands[0], size = absolute(ir, x);
    const WeftValue guess = positive_power(ir, size, like(ir, x, 1.0 / 3));
    /* One of Newton's steps makes up for 1/3 not being exact. */
    const WeftValue other = weft_ir_binary(ir, WEFT_OP_DIV, size, mul(ir, guess, guess));
    const WeftValue root = add(ir, guess, with(ir, WEFT_OP_MUL, sub(ir, other, guess), 1.0 / 3));
    const WeftValue is_finite = with(ir, WEFT_OP_LT, size, INFINITY);
    const WeftValue is_ordinary = both(ir, is_finite, with(ir, WEFT_OP_NE, x, 0));
    return weft_ir_select(ir, is_ordinary, negate_if(ir, root, with(ir, WEFT_OP_LT, x, 0)), x);
}

/* (e^x op e^-x) / 2, which is finite a little further than e^x is. */
static WeftValue hyperbolic(WeftIr *ir, WeftOp op, WeftValue x)
{
    Power power = power_of_e(ir, x);
    power.exponent = with(ir, WEFT_OP_SUB, power.exponent, 1);
    const WeftValue half = value_of(ir, power);
    return weft_ir_binary(ir, op, half, from(ir, WEFT_OP_DIV, 0.25, half));
}

WeftValue weft_math_sinh(WeftIr *ir, const WeftValue *operands)
{
    const WeftValue x = operands[0], size = absolute(ir, x);
    const WeftValue near_zero = weft_float_odd_polynomial(ir, &weft_precision_of(ir, x)->sinh, x);
    WeftValue further = hyperbolic(ir, WEFT_OP_SUB, size);
    further = negate_if(ir, further, with(ir, WEFT_OP_LT, x, 0));
    return weft_ir_select(ir, with(ir, WEFT_OP_LT, size, 1), near_zero, further);
}

WeftValue weft_math_cosh(WeftIr *ir, const WeftValue *operands)
{
    return hyperbolic(ir, WEFT_OP_ADD, absolute(ir, operands[0]));
}

WeftValue weft_math_tanh(WeftIr *ir, const WeftValue *operands)
{
    /* With t = e^2x - 1, formed without cancelling, it is t / (t + 2). From 20 on that is 1. */
    const WeftValue x = operands[0], size = from(ir, WEFT_OP_MIN, 20, absolute(ir, x));
    const Power power = power_of_e(ir, add(ir, size, size));
    const WeftValue scale = two_to(ir, x, power.exponent), scaled = mul(ir, scale, power.excess);
    const WeftValue t = add(ir, scaled, with(ir, WEFT_OP_SUB, scale, 1));
    const WeftValue ratio = weft_ir_binary(ir, WEFT_OP_DIV, t, with(ir, WEFT_OP_ADD, t, 2));
    const WeftValue bounded = weft_float_bounded(ir, ratio, 0, 1);
    return negate_if(ir, bounded, has_sign(ir, x));
}
