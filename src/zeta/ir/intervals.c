/* Interval arithmetic that follows the IR's: integers wrap, and floats round. */
#include <math.h>
#include <string.h>

#include "zeta/ir/ops.h"
#include "zeta/ir/ranges.h"

static WeftInterval between(double low, double high)
{
    /* Adding zero turns -0 into 0, which is how an integer's bound is written. */
    return (WeftInterval){.low = low + 0.0, .high = high + 0.0};
}

WeftInterval weft_range_of_type(WeftType type)
{
    /* The top of a 64-bit type rounds up, which is safe. */
    static const WeftInterval ranges[WEFT_TYPE_COUNT] = {
        [WEFT_BOOL] = {0, 1, false},         [WEFT_I8] = {INT8_MIN, INT8_MAX, false},
        [WEFT_U8] = {0, UINT8_MAX, false},   [WEFT_I16] = {INT16_MIN, INT16_MAX, false},
        [WEFT_U16] = {0, UINT16_MAX, false}, [WEFT_I32] = {INT32_MIN, INT32_MAX, false},
        [WEFT_U32] = {0, UINT32_MAX, false}, [WEFT_I64] = {-0x1p63, 0x1p63, false},
        [WEFT_U64] = {0, 0x1p64, false},
    };
    if (weft_type_info(type)->is_float)
        return (WeftInterval){-INFINITY, INFINITY, true};
    return ranges[(unsigned)type < WEFT_TYPE_COUNT ? type : WEFT_VOID];
}

WeftInterval weft_range_of_scalar(WeftType type, WeftScalar value)
{
    const double number = weft_scalar_to_double(type, value);
    const WeftInterval all = weft_range_of_type(type);
    if (isnan(number))
        return all;
    if (weft_type_info(type)->is_float || fabs(number) < WEFT_EXACT_LIMIT)
        return (WeftInterval){number, number, false};
    return between(fmax(nextafter(number, -INFINITY), all.low),
                   fmin(nextafter(number, INFINITY), all.high));
}

/* Large tables have 32-bit elements. Their bits can be put in the order of their values, with any
 * NaN at one end or the other, and then only the two ends need a closer look. */
static WeftInterval range_of_words(const WeftArray *array, size_t first, size_t last)
{
    const uint32_t flip = array->type == WEFT_U32 ? 0 : UINT32_C(1) << 31;
    const uint32_t mirror = array->type == WEFT_F32 ? INT32_MAX : 0;
    uint32_t ends[2] = {UINT32_MAX, 0};
    for (size_t i = first; i <= last; i++) {
        uint32_t word;
        memcpy(&word, (const char *)array->data + i * sizeof word, sizeof word);
        word ^= flip ^ (word >> 31 ? mirror : 0);
        ends[0] = WEFT_MIN(ends[0], word);
        ends[1] = WEFT_MAX(ends[1], word);
    }
    WeftInterval ranges[2];
    for (size_t i = 0; i < 2; i++) {
        ends[i] ^= flip ^ (ends[i] >> 31 ? 0 : mirror);
        ranges[i] = weft_range_of_scalar(array->type, weft_scalar_load(array->type, ends, i));
    }
    return weft_range_union(ranges[0], ranges[1]);
}

WeftInterval weft_range_of_elements(const WeftArray *array, size_t first, size_t last)
{
    if (weft_type_info(array->type)->size == 4 && first <= last)
        return range_of_words(array, first, last);
    WeftInterval range = {INFINITY, -INFINITY, false};
    for (size_t i = first; i <= last; i++) {
        const WeftScalar element = weft_scalar_load(array->type, array->data, i);
        range = weft_range_union(range, weft_range_of_scalar(array->type, element));
    }
    return range;
}

WeftInterval weft_range_union(WeftInterval a, WeftInterval b)
{
    const bool a_is_lower = a.low < b.low || (a.low == b.low && signbit(a.low));
    return (WeftInterval){a_is_lower ? a.low : b.low, WEFT_MAX(a.high, b.high),
                          a.maybe_nan || b.maybe_nan};
}

static bool is_exact(double low, double high)
{
    return low > -WEFT_EXACT_LIMIT && high < WEFT_EXACT_LIMIT;
}

bool weft_range_fits(WeftType type, double low, double high)
{
    const WeftInterval all = weft_range_of_type(type);
    return is_exact(low, high) && low >= all.low && high <= all.high;
}

bool weft_range_has_minus_zero(WeftInterval range)
{
    return signbit(range.low) && range.high >= 0;
}

WeftInterval weft_range_wrap(WeftType type, double low, double high)
{
    const WeftInterval all = weft_range_of_type(type);
    if (weft_range_fits(type, low, high))
        return between(low, high);
    if (!is_exact(low, high) || weft_type_info(type)->size == 8 || high - low > all.high - all.low)
        return all;
    /* Both ends may wrap alike, as they do when an unsigned value has a "negative" one added. */
    const double start = (double)weft_scalar_wrap(type, (uint64_t)(int64_t)low).i;
    return start + (high - low) <= all.high ? between(start, start + (high - low)) : all;
}

static double magnitude(WeftInterval a)
{
    return WEFT_MAX(-a.low, a.high);
}

static bool has_zero(WeftInterval a)
{
    return a.low <= 0 && a.high >= 0;
}

static WeftInterval absolute(WeftInterval a)
{
    WeftInterval range = between(has_zero(a) ? 0 : fmin(fabs(a.low), fabs(a.high)), magnitude(a));
    range.maybe_nan = a.maybe_nan;
    return range;
}

static WeftInterval hull(double p, double q, double r, double s)
{
    return between(fmin(fmin(p, q), fmin(r, s)), fmax(fmax(p, q), fmax(r, s)));
}

/* As a bound, zero times infinity is zero. */
static double times(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b;
}

static WeftInterval product(WeftInterval a, WeftInterval b, bool same)
{
    if (same) {
        a = absolute(a);
        b = a;
    }
    return hull(times(a.low, b.low), times(a.low, b.high), times(a.high, b.low),
                times(a.high, b.high));
}

static double quotient(double a, double b)
{
    const int64_t whole = (int64_t)a / (int64_t)b;
    return (double)whole;
}

static WeftInterval integer_divide(WeftType type, WeftInterval a, WeftInterval b)
{
    if (!has_zero(b) && is_exact(a.low, a.high) && is_exact(b.low, b.high)) {
        const WeftInterval q = hull(quotient(a.low, b.low), quotient(a.low, b.high),
                                    quotient(a.high, b.low), quotient(a.high, b.high));
        return weft_range_wrap(type, q.low, q.high);
    }
    if (b.low >= 0)
        return between(fmin(a.low, 0), fmax(a.high, 0));
    return weft_range_wrap(type, -magnitude(a), magnitude(a));
}

static WeftInterval integer_remainder(WeftInterval a, WeftInterval b)
{
    const double most = is_exact(b.low, b.high) ? fmax(magnitude(b) - 1, 0) : magnitude(b);
    return between(fmin(fmax(a.low, -most), 0), fmax(fmin(a.high, most), 0));
}

/* The least power of two above a number that is not negative. */
static double power_above(double number)
{
    int exponent;
    (void)frexp(number, &exponent);
    return ldexp(1, exponent);
}

static WeftInterval bitwise(WeftOp op, WeftType type, WeftInterval a, WeftInterval b)
{
    if (op == WEFT_OP_AND && (a.low >= 0 || b.low >= 0))
        return between(0, fmin(a.low >= 0 ? a.high : INFINITY, b.low >= 0 ? b.high : INFINITY));
    if (!is_exact(a.low, a.high) || !is_exact(b.low, b.high))
        return weft_range_of_type(type);
    /* No bit is set above the highest of either operand, other than copies of the sign. */
    const double past = power_above(fmax(fmax(a.high, b.high), -fmin(a.low, b.low) - 1));
    if (a.low < 0 || b.low < 0)
        return between(-past, past - 1);
    return between(op == WEFT_OP_OR ? fmax(a.low, b.low) : 0, fmin(past - 1, a.high + b.high));
}

static WeftInterval shift(WeftOp op, WeftType type, WeftInterval a, WeftInterval count)
{
    const int width = 8 * weft_type_info(type)->size;
    if (count.low < 0 || count.high >= width)
        count = between(0, width - 1);
    const int sign = op == WEFT_OP_SHL ? 1 : -1;
    const int near = sign * (int)count.low, far = sign * (int)count.high;
    const WeftInterval scaled =
        hull(ldexp(a.low, near), ldexp(a.low, far), ldexp(a.high, near), ldexp(a.high, far));
    if (op == WEFT_OP_SHL)
        return weft_range_wrap(type, scaled.low, scaled.high);
    return between(floor(scaled.low), floor(scaled.high));
}

/* A result that passes 2^53 may have been rounded, but not to below it, so wrapping rejects it. */
static WeftInterval wrapping(WeftOp op, WeftType type, WeftInterval a, WeftInterval b, bool same)
{
    WeftInterval r;
    switch (op) {
    case WEFT_OP_ADD:
        r = between(a.low + b.low, a.high + b.high);
        break;
    case WEFT_OP_SUB:
        r = between(a.low - b.high, a.high - b.low);
        break;
    case WEFT_OP_MUL:
        r = product(a, b, same);
        break;
    case WEFT_OP_MUL_Q15:
        r = product(a, b, same);
        r = between(floor((r.low + 0x4000) / 0x8000), floor((r.high + 0x4000) / 0x8000));
        break;
    case WEFT_OP_NEG:
        r = between(-a.high, -a.low);
        break;
    case WEFT_OP_NOT:
        r = between(-a.high - 1, -a.low - 1);
        break;
    default:
        r = absolute(a);
    }
    return weft_range_wrap(type, r.low, r.high);
}

WeftInterval weft_range_integer(WeftOp op, WeftType type, WeftInterval a, WeftInterval b, bool same)
{
    switch (op) {
    case WEFT_OP_DIV:
        return integer_divide(type, a, b);
    case WEFT_OP_REM:
        return integer_remainder(a, b);
    case WEFT_OP_MIN:
        return between(fmin(a.low, b.low), fmin(a.high, b.high));
    case WEFT_OP_MAX:
        return between(fmax(a.low, b.low), fmax(a.high, b.high));
    case WEFT_OP_AND:
    case WEFT_OP_OR:
    case WEFT_OP_XOR:
        return bitwise(op, type, a, b);
    case WEFT_OP_SHL:
    case WEFT_OP_SHR:
        return shift(op, type, a, b);
    case WEFT_OP_COUNT_ONES:
    case WEFT_OP_LEADING_ZEROS:
        return between(0, 8 * weft_type_info(type)->size);
    default:
        return wrapping(op, type, a, b, same);
    }
}

static bool is_unbounded(WeftInterval a)
{
    return isinf(a.low) || isinf(a.high);
}

static WeftInterval float_sum(WeftInterval a, WeftInterval b)
{
    const double low = a.low + b.low, high = a.high + b.high;
    WeftInterval r = between(isnan(low) ? -INFINITY : low, isnan(high) ? INFINITY : high);
    r.maybe_nan = isnan(a.low + b.high) || isnan(a.high + b.low);
    return r;
}

static WeftInterval float_divide(WeftInterval a, WeftInterval b)
{
    const bool both_unbounded = is_unbounded(a) && is_unbounded(b);
    if (!has_zero(b) && !both_unbounded)
        return hull(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
    return (WeftInterval){signbit(a.low) || signbit(b.low) ? -INFINITY : 0, INFINITY,
                          both_unbounded || has_zero(a)};
}

static WeftInterval float_choice(WeftOp op, WeftInterval a, WeftInterval b)
{
    /* A NaN in a gives b, whichever is larger. */
    WeftInterval r = weft_range_union(a, b);
    r.maybe_nan = b.maybe_nan;
    if (op == WEFT_OP_MIN) {
        r.high = a.maybe_nan ? b.high : fmin(a.high, b.high);
    } else if (a.maybe_nan || b.low >= a.low) {
        r.low = b.low;
    } else {
        r.low = a.low == 0 && weft_range_has_minus_zero(b) ? -0.0 : a.low;
    }
    return r;
}

WeftInterval weft_range_float(WeftOp op, WeftType type, WeftInterval a, WeftInterval b, bool same)
{
    const WeftInterval minus_b = {-b.high, -b.low, b.maybe_nan};
    bool minus_zero = signbit(a.low); /* Whether a zero result may be -0. */
    WeftInterval r;
    switch (op) {
    case WEFT_OP_MIN:
    case WEFT_OP_MAX:
        return float_choice(op, a, b);
    case WEFT_OP_ABS:
        return absolute(a);
    case WEFT_OP_ADD:
        r = float_sum(a, b);
        minus_zero = weft_range_has_minus_zero(a) && weft_range_has_minus_zero(b);
        break;
    case WEFT_OP_SUB:
        r = float_sum(a, minus_b);
        minus_zero = weft_range_has_minus_zero(a);
        break;
    case WEFT_OP_MUL:
        r = product(a, b, same);
        r.maybe_nan =
            !same && ((has_zero(a) && is_unbounded(b)) || (has_zero(b) && is_unbounded(a)));
        minus_zero = !same && (signbit(a.low) || signbit(b.low));
        break;
    case WEFT_OP_DIV:
        r = float_divide(a, b);
        minus_zero = signbit(a.low) || signbit(b.low);
        break;
    case WEFT_OP_NEG:
        r = between(-a.high, -a.low);
        minus_zero = true;
        break;
    case WEFT_OP_SQRT:
        r = (WeftInterval){sqrt(fmax(a.low, 0)), sqrt(fmax(a.high, 0)), a.low < 0};
        break;
    default: /* FLOOR, CEIL and TRUNC never fall as their operand rises. */
        r = between(weft_op_evaluate(op, WEFT_F64, type, (WeftScalar){.f = a.low}, (WeftScalar){0},
                                     (WeftScalar){0})
                        .f,
                    weft_op_evaluate(op, WEFT_F64, type, (WeftScalar){.f = a.high}, (WeftScalar){0},
                                     (WeftScalar){0})
                        .f);
    }
    /* Nor does rounding, so rounding the bounds is exact. */
    if (type == WEFT_F32) {
        r.low = (float)r.low;
        r.high = (float)r.high;
    }
    if (r.low == 0)
        r.low = minus_zero ? -0.0 : 0.0;
    r.maybe_nan = r.maybe_nan || a.maybe_nan || b.maybe_nan;
    return r;
}
