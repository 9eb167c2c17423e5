#include "media/rational.h"

#include <math.h>
#include <stdbool.h>

#include "base/error.h"

/* MSVC has no 128-bit integer. */
typedef struct Wide {
    uint64_t high, low;
} Wide;

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

static int sign(int64_t value)
{
    return (value > 0) - (value < 0);
}

static Wide wide_multiply(uint64_t a, uint64_t b)
{
    const uint64_t a_low = a & UINT32_MAX, a_high = a >> 32;
    const uint64_t b_low = b & UINT32_MAX, b_high = b >> 32;
    const uint64_t first = a_high * b_low + (a_low * b_low >> 32);
    const uint64_t second = a_low * b_high + (first & UINT32_MAX);
    return (Wide){a_high * b_high + (first >> 32) + (second >> 32), a * b};
}

static int wide_compare(Wide a, Wide b)
{
    if (a.high != b.high)
        return a.high < b.high ? -1 : 1;
    return (a.low > b.low) - (a.low < b.low);
}

/* Needs n.high < divisor < 2^63. */
static uint64_t wide_divide(Wide n, uint64_t divisor, uint64_t *remainder)
{
    if (n.high == 0) {
        *remainder = n.low % divisor;
        return n.low / divisor;
    }
    uint64_t quotient = 0, rest = n.high;
    for (int bit = 63; bit >= 0; bit--) {
        rest = rest << 1 | (n.low >> bit & 1);
        if (rest >= divisor) {
            rest -= divisor;
            quotient |= UINT64_C(1) << bit;
        }
    }
    *remainder = rest;
    return quotient;
}

/* The nearest fraction to num/den whose terms are at most `limit`, from its continued fraction. */
static WeftRational approximate(uint64_t num, uint64_t den, bool negative, uint64_t limit)
{
    uint64_t older[2] = {0, 1}, last[2] = {1, 0};
    while (den) {
        const uint64_t term = num / den, rest = num % den;
        uint64_t step = term;
        for (int i = 0; i < 2; i++)
            if (last[i])
                step = WEFT_MIN(step, (limit - older[i]) / last[i]);
        /* A step that the limit cut short helps only if it goes more than about half the way. */
        if (step < term && wide_compare(wide_multiply(den, 2 * step * last[1] + older[1]),
                                        wide_multiply(num, last[1])) <= 0)
            break;
        for (int i = 0; i < 2; i++) {
            const uint64_t next = step * last[i] + older[i];
            older[i] = last[i];
            last[i] = next;
        }
        if (step < term)
            break;
        num = den;
        den = rest;
    }
    return (WeftRational){negative ? -(int32_t)last[0] : (int32_t)last[0], (int32_t)last[1]};
}

WeftRational weft_rational_make(int64_t num, int64_t den)
{
    if (den == 0)
        return (WeftRational){sign(num), 0};
    return approximate(magnitude(num), magnitude(den), (num < 0) != (den < 0), INT32_MAX);
}

WeftRational weft_rational_from_double(double value, int32_t largest_term)
{
    if (isnan(value))
        return (WeftRational){0, 0};
    if (fabs(value) >= 0x1p32)
        return (WeftRational){value < 0 ? -1 : 1, 0};
    int exponent;
    (void)frexp(value, &exponent);
    const int shift = 62 - WEFT_MAX(exponent, 0);
    return approximate((uint64_t)round(ldexp(fabs(value), shift)), UINT64_C(1) << shift, value < 0,
                       (uint64_t)WEFT_MAX(largest_term, 1));
}

int64_t weft_time_rescale(int64_t time, WeftRational from, WeftRational to, WeftRounding rounding)
{
    const int64_t num = (int64_t)from.num * to.den, den = (int64_t)from.den * to.num;
    if (time == WEFT_NO_TIME || den == 0)
        return WEFT_NO_TIME;
    const bool negative = sign(time) * sign(num) * sign(den) < 0;
    const Wide product = wide_multiply(magnitude(time), magnitude(num));
    const uint64_t divisor = magnitude(den);
    uint64_t remainder = 0;
    uint64_t result =
        product.high < divisor ? wide_divide(product, divisor, &remainder) : INT64_MAX;
    if (result >= INT64_MAX)
        result = INT64_MAX;
    else if (rounding == WEFT_ROUND_NEAREST)
        result += 2 * remainder >= divisor;
    else if ((rounding == WEFT_ROUND_DOWN) == negative)
        result += remainder != 0;
    return negative ? -(int64_t)result : (int64_t)result;
}

int weft_time_compare(int64_t a, WeftRational a_base, int64_t b, WeftRational b_base)
{
    const int a_sign = sign(a) * sign(a_base.num) * sign(a_base.den);
    const int b_sign = sign(b) * sign(b_base.num) * sign(b_base.den);
    if (a_sign != b_sign)
        return a_sign < b_sign ? -1 : 1;
    const Wide left = wide_multiply(magnitude(a), magnitude((int64_t)a_base.num * b_base.den));
    const Wide right = wide_multiply(magnitude(b), magnitude((int64_t)b_base.num * a_base.den));
    return a_sign * wide_compare(left, right);
}

double weft_time_seconds(int64_t time, WeftRational base)
{
    return time == WEFT_NO_TIME ? NAN : (double)time * base.num / base.den;
}
