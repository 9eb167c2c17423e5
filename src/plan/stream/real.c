#include "plan/stream/real.h"

#include <math.h>

#include "plan/rewrite/form.h"
#include "zeta/ir/builder.h"

/* Constants are f32, so ratios that were meant to be whole are so only to within this. */
static const double NOISE = 0x1p-21;
static const double LARGEST = 0x1p52;
enum { MAX_DENOMINATOR = 1024 };

WeftInterval weft_real_levels(const WeftReals *reals, WeftReal a)
{
    return a.value && reals->ir->status == WEFT_OK ? weft_ir_range(reals->ir, a.value)
                                                   : (WeftInterval){0};
}

static double top_level(const WeftReals *reals, WeftReal a)
{
    return weft_magnitude(weft_real_levels(reals, a));
}

static WeftInterval range_of(const WeftReals *reals, WeftReal a)
{
    const WeftInterval levels = weft_real_levels(reals, a);
    const double ends[2] = {levels.low * a.scale + a.offset, levels.high * a.scale + a.offset};
    return (WeftInterval){fmin(ends[0], ends[1]), fmax(ends[0], ends[1]), false};
}

/* The scale at which its integer would have `bits`. */
static double finest(const WeftReals *reals, WeftReal a)
{
    return ldexp(top_level(reals, a) * fabs(a.scale), -reals->bits);
}

static bool is_whole(double number)
{
    return fabs(number - round(number)) <= fabs(number) * NOISE;
}

static WeftValue with(WeftReals *reals, WeftOp op, WeftValue value, double constant)
{
    const bool fits = fabs(constant) < LARGEST;
    value = weft_body_with(reals->ir, op, value, fits ? constant : 0);
    reals->failed |= !fits || (weft_ir_type(reals->ir, value) == WEFT_I64 &&
                               top_level(reals, (WeftReal){.value = value}) > LARGEST);
    return value;
}

static WeftValue integer_of(WeftReals *reals, WeftReal a)
{
    return a.value ? a.value : weft_ir_int(reals->ir, WEFT_I64, 0);
}

/* It takes the shortest multiplier that is out by no more than a quarter of a step. */
static WeftReal rescaled(WeftReals *reals, WeftReal a, double scale)
{
    const double size = top_level(reals, a), factor = a.scale / scale;
    if (size > ldexp(2, WEFT_REAL_MOST_BITS) && fabs(factor) < 1 && !is_whole(log2(fabs(factor)))) {
        const double coarser = ldexp(a.scale, ilogb(size) + 1 - WEFT_REAL_MOST_BITS);
        return rescaled(reals, rescaled(reals, a, coarser), scale);
    }
    int shift = 0;
    double multiplier = factor, slip = 0;
    for (; a.value && shift < 52; shift++, multiplier *= 2) {
        slip =
            is_whole(multiplier) ? 0 : ldexp(fabs(multiplier - round(multiplier)), -shift) * size;
        if (slip <= 0.25)
            break;
    }
    if (a.value)
        a.value = with(reals, WEFT_OP_MUL, a.value, round(multiplier));
    if (shift > 0)
        a.value =
            with(reals, WEFT_OP_SHR, with(reals, WEFT_OP_ADD, a.value, ldexp(0.5, shift)), shift);
    const double error = (slip + (shift > 0 ? 0.5 : 0)) * fabs(scale);
    a.drift += a.drift > 0 ? sqrt(error) : 0;
    a.error += error;
    a.scale = scale;
    return a;
}

WeftReal weft_real_scaled(WeftReal a, double factor)
{
    return (WeftReal){factor == 0 ? 0 : a.value, a.scale * factor, a.offset * factor,
                      a.error * fabs(factor), a.drift * sqrt(fmax(factor, 0))};
}

WeftReal weft_real_narrowed(WeftReals *reals, WeftReal a)
{
    const double size = top_level(reals, a);
    return size <= ldexp(1, reals->bits)
               ? a
               : rescaled(reals, a, ldexp(a.scale, ilogb(size) + 1 - reals->bits));
}

/* One that both are whole multiples of, if that is not much finer than they need. */
static double common_scale(const WeftReals *reals, WeftReal a, WeftReal b)
{
    if (!a.value || !b.value)
        return fabs(a.value ? a.scale : b.scale);
    const double small = fmin(fabs(a.scale), fabs(b.scale));
    const double ratio = fmax(fabs(a.scale), fabs(b.scale)) / small;
    const double step = fmax(finest(reals, a), finest(reals, b));
    if (ratio <= 16 && is_whole(ratio))
        return small;
    for (int parts = 1; parts <= MAX_DENOMINATOR && small / parts >= step / 16; parts++)
        if (is_whole(ratio * parts))
            return small / parts;
    /* A long sum keeps its scale, and so is not rounded again for each term. */
    const int shift = step > 0 ? ilogb(step / small) : 0;
    return shift > 0 && shift <= 3 ? small : ldexp(small, shift);
}

WeftReal weft_real_sum(WeftReals *reals, WeftReal a, WeftReal b)
{
    if (!a.value || !b.value) {
        WeftReal sum = a.value ? a : b;
        sum.drift = (a.value ? b : a).offset >= 0 ? sum.drift : 0;
        sum.offset = a.offset + b.offset;
        sum.error = a.error + b.error;
        return sum;
    }
    const double scale = copysign(common_scale(reals, a, b), a.scale);
    const bool subtract = (a.scale < 0) != (b.scale < 0);
    a = rescaled(reals, a, scale);
    b = rescaled(reals, b, subtract ? -scale : scale);
    return (WeftReal){
        weft_ir_binary(reals->ir, subtract ? WEFT_OP_SUB : WEFT_OP_ADD, a.value, b.value), scale,
        a.offset + b.offset, a.error + b.error,
        a.drift > 0 && b.drift > 0 ? hypot(a.drift, b.drift) : 0};
}

/* Gives both one positive scale, and the offset of `b`, so that their integers can be compared. */
static void align(WeftReals *reals, WeftReal *a, WeftReal *b)
{
    const double gap = a->offset - b->offset, step = fmax(finest(reals, *a), finest(reals, *b));
    double scale = a->value || b->value ? common_scale(reals, *a, *b) : fabs(gap) + (gap == 0);
    while (!is_whole(gap / scale) && fabs(remainder(gap, scale)) > step / 2 && step > 0)
        scale /= 2;
    *a = rescaled(reals, *a, scale);
    *b = rescaled(reals, *b, scale);
    const double slip = is_whole(gap / scale) ? 0 : fabs(remainder(gap, scale));
    a->value = with(reals, WEFT_OP_ADD, integer_of(reals, *a), round(gap / scale));
    a->offset = b->offset;
    a->error += slip;
    a->drift += a->drift > 0 ? sqrt(slip) : 0;
    b->value = integer_of(reals, *b);
}

static WeftReal without_offset(WeftReals *reals, WeftReal a)
{
    align(reals, &a, &(WeftReal){0});
    return a;
}

WeftReal weft_real_product(WeftReals *reals, WeftReal a, WeftReal b)
{
    if (!a.value && b.value)
        return weft_real_product(reals, b, a);
    if (!b.value) {
        WeftReal product = weft_real_scaled(a, b.offset);
        product.error += b.error * (weft_magnitude(range_of(reals, a)) + a.error);
        return product;
    }
    a = weft_real_narrowed(reals, without_offset(reals, a));
    b = weft_real_narrowed(reals, without_offset(reals, b));
    const double error = weft_magnitude(range_of(reals, a)) * b.error +
                         (weft_magnitude(range_of(reals, b)) + b.error) * a.error;
    const bool square = a.value == b.value && a.scale == b.scale;
    return (WeftReal){weft_ir_binary(reals->ir, WEFT_OP_MUL, a.value, b.value), a.scale * b.scale,
                      0, error, square ? fmax(a.error, 0x1p-60) : 0};
}

WeftReal weft_real_absolute(WeftReals *reals, WeftReal a)
{
    a = without_offset(reals, a);
    return (WeftReal){weft_ir_unary(reals->ir, WEFT_OP_ABS, a.value), a.scale, 0, a.error, 0};
}

/* The whole part of the root of `square * 4^extra`, one bit at a time. */
static WeftValue whole_root(WeftReals *reals, WeftValue square, int digits, int extra)
{
    WeftIr *ir = reals->ir;
    WeftValue root = weft_ir_int(ir, WEFT_I64, 0), rest = root;
    for (int i = digits - 1; i >= -extra; i--) {
        rest = with(reals, WEFT_OP_SHL, rest, 2);
        if (i >= 0)
            rest = weft_ir_binary(
                ir, WEFT_OP_OR, rest,
                with(reals, WEFT_OP_AND, with(reals, WEFT_OP_SHR, square, 2 * i), 3));
        const WeftValue trial = with(reals, WEFT_OP_OR, with(reals, WEFT_OP_SHL, root, 2), 1);
        const WeftValue less = weft_ir_binary(ir, WEFT_OP_SUB, rest, trial);
        const WeftValue fits = weft_ir_unary(ir, WEFT_OP_NOT, with(reals, WEFT_OP_LT, less, 0));
        rest = weft_body_assume(ir, weft_ir_select(ir, fits, less, rest),
                                (WeftInterval){0, ldexp(2, digits - i) - 2, false});
        root = weft_ir_binary(ir, WEFT_OP_OR, with(reals, WEFT_OP_SHL, root, 1),
                              weft_ir_cast(ir, WEFT_I64, fits));
    }
    return root;
}

WeftReal weft_real_root(WeftReals *reals, WeftReal a)
{
    a = without_offset(reals, a);
    const WeftValue square = with(reals, WEFT_OP_MAX, a.value, 0);
    const int digits = ilogb(fmax(weft_real_levels(reals, a).high, 1)) / 2 + 1;
    const int extra = reals->bits - digits;
    const double low = fmax(range_of(reals, a).low - a.error, 0),
                 step = ldexp(sqrt(a.scale), -extra);
    const double error = fmin(sqrt(low + a.error) - sqrt(low), a.drift > 0 ? a.drift : INFINITY);
    return (WeftReal){whole_root(reals, square, digits, extra), step, step / 2, error + step / 2,
                      0};
}

WeftReal weft_real_choice(WeftReals *reals, WeftOp op, WeftValue condition, WeftReal a, WeftReal b)
{
    const WeftInterval in_a = range_of(reals, a), in_b = range_of(reals, b);
    if (op != WEFT_OP_SELECT && (in_a.high <= in_b.low || in_b.high <= in_a.low)) {
        WeftReal winner = (in_a.high <= in_b.low) == (op == WEFT_OP_MIN) ? a : b;
        winner.error = fmax(a.error, b.error);
        return winner;
    }
    /* The gap between the offsets is added to a constant if there is one, where it costs nothing.
     */
    if (b.value)
        align(reals, &a, &b);
    else
        align(reals, &b, &a);
    const WeftValue value = op == WEFT_OP_SELECT
                                ? weft_ir_select(reals->ir, condition, a.value, b.value)
                                : weft_ir_binary(reals->ir, op, a.value, b.value);
    return (WeftReal){value, a.scale, a.offset, fmax(a.error, b.error), 0};
}

WeftValue weft_real_compare(WeftReals *reals, WeftOp op, WeftReal a, WeftReal b)
{
    WeftReal gap = weft_real_sum(reals, a, weft_real_scaled(b, -1));
    gap = rescaled(reals, gap, gap.value ? fabs(gap.scale) : 1);
    reals->coarse |= gap.error > ldexp(weft_magnitude(range_of(reals, gap)), -20);
    const double reach = top_level(reals, gap) + 1;
    double limit = fmin(fmax(-gap.offset / gap.scale, -reach), reach);
    limit = is_whole(limit) ? round(limit) : limit;
    if (limit != round(limit) && (op == WEFT_OP_EQ || op == WEFT_OP_NE))
        return weft_ir_int(reals->ir, WEFT_BOOL, op == WEFT_OP_NE);
    return with(reals, op, integer_of(reals, gap), op == WEFT_OP_LT ? ceil(limit) : floor(limit));
}

WeftValue weft_real_whole(WeftReals *reals, WeftOp op, WeftReal a, double aim)
{
    WeftIr *ir = reals->ir;
    if (op == WEFT_OP_CEIL)
        return weft_ir_unary(ir, WEFT_OP_NEG,
                             weft_real_whole(reals, WEFT_OP_FLOOR, weft_real_scaled(a, -1), aim));
    if (op == WEFT_OP_TRUNC && range_of(reals, a).low < 0)
        return weft_ir_select(ir, weft_real_compare(reals, WEFT_OP_LT, a, (WeftReal){0}),
                              weft_real_whole(reals, WEFT_OP_CEIL, a, aim),
                              weft_real_whole(reals, WEFT_OP_FLOOR, a, aim));
    const int enough = a.value ? -ilogb(fmax(fmin(finest(reals, a), 0.5), 0x1p-40)) : 0;
    int shift = 0;
    while (shift < enough && !is_whole(ldexp(a.scale, shift)))
        shift++;
    a = rescaled(reals, a, ldexp(1, -shift));
    reals->coarse |= a.error > aim;
    reals->failed |= !(a.error <= 0.5);
    const double offset = ldexp(a.offset, shift);
    return with(reals, WEFT_OP_SHR,
                with(reals, WEFT_OP_ADD, integer_of(reals, a),
                     is_whole(offset) ? round(offset) : floor(offset)),
                shift);
}
