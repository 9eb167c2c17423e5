/* What the maths functions are written with: short names for float operations, and the facts of
 * each precision. C leaves the order of a call's arguments open, so no call here has two arguments
 * that append: the same source must give the same IR under any compiler. */
#ifndef WEFT_ZETA_IR_FLOATS_H
#define WEFT_ZETA_IR_FLOATS_H

#include <math.h>

#include "zeta/ir/ir.h"

typedef struct WeftSeries {
    int count;
    double terms[21];
} WeftSeries;

typedef struct WeftPrecision {
    WeftType integer; /* The signed type of the same size. */
    int fraction_bits, bias;
    /* Polynomials, lowest power first. Each interpolates its function at the Chebyshev nodes. */
    WeftSeries exp;  /* (e^r - 1 - r) / r^2 in r, for |r| <= 0.3466. */
    WeftSeries ln;   /* (2 atanh(s) / s - 2) / s^2 in s^2, for s^2 <= 0.02944. */
    WeftSeries sin;  /* (sin(r) / r - 1) / r^2 in r^2, for r^2 <= 0.63. */
    WeftSeries cos;  /* (cos(r) - 1 + r^2 / 2) / r^4, likewise. */
    WeftSeries atan; /* (atan(t) / t - 1) / t^2 in t^2, for t^2 <= 1. */
    WeftSeries sinh; /* (sinh(x) / x - 1) / x^2 in x^2, for x^2 <= 1. */
    /* Parts that add up to pi / 2. All but the last are short, so their multiples are exact. */
    WeftSeries half_pi;
} WeftPrecision;

const WeftPrecision *weft_precision_of(const WeftIr *ir, WeftValue x);

static inline WeftValue like(WeftIr *ir, WeftValue x, double number)
{
    return weft_ir_float(ir, weft_ir_type(ir, x), number);
}

/* x op number */
static inline WeftValue with(WeftIr *ir, WeftOp op, WeftValue x, double number)
{
    return weft_ir_binary(ir, op, x, like(ir, x, number));
}

/* number op x */
static inline WeftValue from(WeftIr *ir, WeftOp op, double number, WeftValue x)
{
    return weft_ir_binary(ir, op, like(ir, x, number), x);
}

static inline WeftValue add(WeftIr *ir, WeftValue a, WeftValue b)
{
    return weft_ir_binary(ir, WEFT_OP_ADD, a, b);
}

static inline WeftValue sub(WeftIr *ir, WeftValue a, WeftValue b)
{
    return weft_ir_binary(ir, WEFT_OP_SUB, a, b);
}

static inline WeftValue mul(WeftIr *ir, WeftValue a, WeftValue b)
{
    return weft_ir_binary(ir, WEFT_OP_MUL, a, b);
}

static inline WeftValue absolute(WeftIr *ir, WeftValue x)
{
    return weft_ir_unary(ir, WEFT_OP_ABS, x);
}

/* `number` where `condition` holds, and else x. */
static inline WeftValue except(WeftIr *ir, WeftValue x, WeftValue condition, double number)
{
    return weft_ir_select(ir, condition, like(ir, x, number), x);
}

static inline WeftValue choose(WeftIr *ir, WeftValue x, WeftValue condition, double yes, double no)
{
    return except(ir, like(ir, x, no), condition, yes);
}

static inline WeftValue negate_if(WeftIr *ir, WeftValue x, WeftValue condition)
{
    return weft_ir_select(ir, condition, weft_ir_unary(ir, WEFT_OP_NEG, x), x);
}

static inline WeftValue bits_of(WeftIr *ir, WeftValue x)
{
    return weft_ir_bitcast(ir, weft_precision_of(ir, x)->integer, x);
}

/* Also true for -0. */
static inline WeftValue has_sign(WeftIr *ir, WeftValue x)
{
    return with(ir, WEFT_OP_LT, bits_of(ir, x), 0);
}

/* Clamps to [-limit, limit], and lets a NaN through. */
static inline WeftValue confine(WeftIr *ir, WeftValue x, double limit)
{
    return from(ir, WEFT_OP_MIN, limit, from(ir, WEFT_OP_MAX, -limit, x));
}

WeftValue weft_float_polynomial(WeftIr *ir, const WeftSeries *series, WeftValue x);
/* x + x^3 * series(x^2) */
WeftValue weft_float_odd_polynomial(WeftIr *ir, const WeftSeries *series, WeftValue x);
/* The whole number nearest to a small x, and in `*integer` the same as an integer. */
WeftValue weft_float_nearest(WeftIr *ir, WeftValue x, WeftValue *integer);
/* x rounded so that the last `dropped` bits of its fraction are zero. */
WeftValue weft_float_shorten(WeftIr *ir, WeftValue x, int dropped);
/* x, with bounds that hold for every input. */
WeftValue weft_float_bounded(WeftIr *ir, WeftValue x, double low, double high);

WeftValue weft_math_exp(WeftIr *ir, const WeftValue *operands);
WeftValue weft_math_exp2(WeftIr *ir, const WeftValue *operands);
WeftValue weft_math_ln(WeftIr *ir, const WeftValue *operands);
WeftValue weft_math_log2(WeftIr *ir, const WeftValue *operands);
WeftValue weft_math_log10(WeftIr *ir, const WeftValue *operands);
WeftValue weft_math_powf(WeftIr *ir, const WeftValue *operands);
WeftValue weft_math_cbrt(WeftIr *ir, const WeftValue *operands);
WeftValue weft_math_sinh(WeftIr *ir, const WeftValue *operands);
WeftValue weft_math_cosh(WeftIr *ir, const WeftValue *operands);
WeftValue weft_math_tanh(WeftIr *ir, const WeftValue *operands);

#endif
