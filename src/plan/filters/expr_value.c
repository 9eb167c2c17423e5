#include "plan/filters/expr_value.h"

#include <math.h>

typedef WeftExprWriter Writer;
typedef WeftExprValue Value;

static const double LARGEST_WHOLE = INT32_MAX;

/* How an operation is written on f32s; $0 to $2 are its arguments. */
static const char *const real_forms[WEFT_EXPR_OP_COUNT] = {
    [WEFT_EXPR_NEGATE] = "-$0",
    [WEFT_EXPR_ADD] = "$0 + $1",
    [WEFT_EXPR_MULTIPLY] = "$0 * $1",
    [WEFT_EXPR_DIVIDE] = "$0 / $1",
    [WEFT_EXPR_ABS] = "abs($0)",
    [WEFT_EXPR_ACOS] = "acos($0)",
    [WEFT_EXPR_ASIN] = "asin($0)",
    [WEFT_EXPR_ATAN] = "atan($0)",
    [WEFT_EXPR_ATAN2] = "atan2($0, $1)",
    [WEFT_EXPR_CEIL] = "-settled_floor(-$0)",
    [WEFT_EXPR_CLIP] = "if $1 <= $2 && !is_nan($0) { min(max($0, $1), $2) } else { NAN }",
    [WEFT_EXPR_COS] = "cos($0)",
    [WEFT_EXPR_COSH] = "cosh($0)",
    [WEFT_EXPR_EXP] = "exp($0)",
    [WEFT_EXPR_FLOOR] = "settled_floor($0)",
    [WEFT_EXPR_GAUSS] = "exp(-0.5 * $0 * $0) / sqrt(TAU)",
    [WEFT_EXPR_HYPOT] = "hypot($0, $1)",
    [WEFT_EXPR_LOG] = "ln($0)",
    [WEFT_EXPR_MAX] = "if $0 > $1 { $0 } else { $1 }",
    [WEFT_EXPR_MIN] = "if $0 < $1 { $0 } else { $1 }",
    [WEFT_EXPR_MOD] = "$0 - settled_floor($0 / $1) * $1",
    [WEFT_EXPR_POW] = "powf($0, $1)",
    [WEFT_EXPR_ROUND] = "copysign(settled_floor(abs($0) + 0.5), $0)",
    [WEFT_EXPR_SIN] = "sin($0)",
    [WEFT_EXPR_SINH] = "sinh($0)",
    [WEFT_EXPR_SQRT] = "sqrt($0)",
    [WEFT_EXPR_SQUISH] = "1.0 / (1.0 + exp(4.0 * $0))",
    [WEFT_EXPR_TAN] = "tan($0)",
    [WEFT_EXPR_TANH] = "tanh($0)",
    [WEFT_EXPR_TRUNC] = "copysign(settled_floor(abs($0)), $0)",
};

/* These give 0 or 1, and read the same on f32s and on numerators over one denominator. */
static const char *const tests[WEFT_EXPR_OP_COUNT] = {
    [WEFT_EXPR_BETWEEN] = "$0 >= $1 && $0 <= $2",
    [WEFT_EXPR_EQ] = "$0 == $1",
    [WEFT_EXPR_GT] = "$0 > $1",
    [WEFT_EXPR_GTE] = "$0 >= $1",
    [WEFT_EXPR_ISINF] = "is_infinite($0 as f32)",
    [WEFT_EXPR_ISNAN] = "is_nan($0 as f32)",
    [WEFT_EXPR_LT] = "$0 < $1",
    [WEFT_EXPR_LTE] = "$0 <= $1",
    [WEFT_EXPR_NOT] = "$0 == 0",
};

static const char *keep(Writer *writer, WeftText *text)
{
    const char *copy = text->data && !text->failed
                           ? weft_arena_copy(&writer->arena, text->data, text->size + 1)
                           : NULL;
    weft_text_release(text);
    writer->out->failed |= !copy;
    return copy ? copy : "";
}

const char *weft_writer_print(Writer *writer, const char *format, ...)
{
    WeftText text = {0};
    va_list args;
    va_start(args, format);
    weft_text_vprintf(&text, format, args);
    va_end(args);
    return keep(writer, &text);
}

const char *weft_writer_let(Writer *writer, bool is_mutable, const char *text)
{
    const char *name = weft_writer_print(writer, "v%u", writer->names++);
    weft_text_printf(writer->out, "let %s%s = %s;\n", is_mutable ? "mut " : "", name, text);
    return name;
}

static const char *fill(Writer *writer, const char *form, const char *const args[3])
{
    WeftText text = {0};
    for (; *form; form++) {
        if (*form == '$')
            weft_text_printf(&text, "%s", args[*++form - '0']);
        else
            weft_text_append(&text, form, 1);
    }
    return keep(writer, &text);
}

/* Of whole numbers. */
static double common_factor(double a, double b)
{
    while (b != 0) {
        const double rest = fmod(a, b);
        a = b;
        b = rest;
    }
    return fabs(a);
}

static const char *real_literal(Writer *writer, double number)
{
    if (isnan(number))
        return "NAN";
    if (fabs(number) > 3.4e38)
        return number < 0 ? "NEG_INFINITY" : "INFINITY";
    return weft_writer_print(writer, "(%.9ef32)", (double)(float)number);
}

WeftExprValue weft_value_constant(Writer *writer, double number)
{
    /* The convergents of its continued fraction, until one is the very same double. */
    double rest = number, above[2] = {1, 0}, below[2] = {0, 1};
    while (isfinite(rest)) {
        const double term = floor(rest);
        const double top = term * above[0] + above[1], bottom = term * below[0] + below[1];
        if (fabs(top) > LARGEST_WHOLE || bottom > 0x1p16)
            break;
        if (top / bottom == number)
            return (Value){
                weft_writer_print(writer, "(%.0fi32)", top + 0.0), bottom, top, top, true, number};
        above[1] = above[0];
        above[0] = top;
        below[1] = below[0];
        below[0] = bottom;
        rest = 1 / (rest - term);
    }
    return (Value){.text = real_literal(writer, number), .is_constant = true, .constant = number};
}

WeftExprValue weft_value_real(Writer *writer, const char *text)
{
    return (Value){.text = weft_writer_let(writer, false, text)};
}

WeftExprValue weft_value_whole(Writer *writer, const char *text, double low, double high)
{
    return (Value){weft_writer_let(writer, false, text), 1, low, high, false, 0};
}

const char *weft_value_as_f32(Writer *writer, Value value)
{
    if (value.is_constant)
        return real_literal(writer, value.constant);
    if (value.denominator == 0)
        return value.text;
    if (value.denominator == 1)
        return weft_writer_print(writer, "(%s as f32)", value.text);
    return weft_writer_print(writer, "(%s as f32 / %.1f)", value.text, value.denominator);
}

const char *weft_value_as_i32(Writer *writer, Value value)
{
    if (value.denominator == 0)
        return weft_writer_print(writer, "settled_whole(%s)", value.text);
    if (value.denominator == 1)
        return value.text;
    return weft_writer_print(writer, "(%s / %.0f)", value.text, value.denominator);
}

const char *weft_value_as_bool(Writer *writer, Value value)
{
    return weft_writer_print(writer, "(%s != 0)", value.text);
}

static bool fits(double denominator, double low, double high)
{
    return denominator >= 1 && fmax(denominator, fmax(-low, high)) <= LARGEST_WHOLE;
}

/* Gives false, and leaves `*out` alone, if an i32 might not hold it. */
static bool fraction(Writer *writer, const char *text, double denominator, double low, double high,
                     Value *out)
{
    if (!fits(denominator, low, high))
        return false;
    *out = (Value){weft_writer_let(writer, false, text), denominator, low, high, false, 0};
    return true;
}

/* Brings the values over one denominator if they can be, and else makes them all f32. `texts` then
 * has what to compute with. */
static bool align(Writer *writer, Value *values, size_t count, const char *texts[3])
{
    double common = 1;
    for (size_t i = 0; i < count && fits(common, 0, 0); i++)
        common *= values[i].denominator / common_factor(common, values[i].denominator);
    bool exact = fits(common, 0, 0);
    for (size_t i = 0; i < count && exact; i++) {
        const double factor = common / values[i].denominator;
        exact = fits(common, values[i].low * factor, values[i].high * factor);
    }
    for (size_t i = 0; i < count; i++) {
        Value *value = &values[i];
        if (!exact) {
            texts[i] = weft_value_as_f32(writer, *value);
            continue;
        }
        const double factor = common / value->denominator;
        if (factor != 1)
            value->text = weft_writer_print(writer, "(%s * %.0f)", value->text, factor);
        value->low *= factor;
        value->high *= factor;
        value->denominator = common;
        texts[i] = value->text;
    }
    return exact;
}

static bool multiply_exactly(Writer *writer, Value a, Value b, Value *out)
{
    if (a.is_constant && !b.is_constant)
        return multiply_exactly(writer, b, a, out);
    if (b.is_constant) {
        const double shared = common_factor(b.low, a.denominator);
        a.denominator /= shared;
        b.low = b.high = b.low / shared;
        b.text = weft_writer_print(writer, "(%.0f)", b.low + 0.0);
    }
    const double ends[4] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    const double low = fmin(fmin(ends[0], ends[1]), fmin(ends[2], ends[3]));
    const double high = fmax(fmax(ends[0], ends[1]), fmax(ends[2], ends[3]));
    return fraction(writer, weft_writer_print(writer, "%s * %s", a.text, b.text),
                    a.denominator * b.denominator, a.text == b.text ? fmax(low, 0) : low, high,
                    out);
}

static bool round_exactly(Writer *writer, WeftExprOp op, Value a, Value *out)
{
    static const char *const forms[WEFT_EXPR_OP_COUNT] = {
        [WEFT_EXPR_CEIL] = "-div_euclid(-$0, $1)",
        [WEFT_EXPR_FLOOR] = "div_euclid($0, $1)",
        [WEFT_EXPR_ROUND] = "signum($0) * ((abs($0) + $1 / 2) / $1)",
        [WEFT_EXPR_TRUNC] = "$0 / $1",
    };
    const double step = a.denominator;
    const char *const texts[3] = {a.text, weft_writer_print(writer, "%.0f", step), ""};
    *out = a;
    return step == 1 || (fits(step, a.low - step, a.high + step) &&
                         fraction(writer, fill(writer, forms[op], texts), 1, floor(a.low / step),
                                  ceil(a.high / step), out));
}

/* The operations that need their arguments over one denominator. */
static bool combine_exactly(Writer *writer, WeftExprOp op, const Value args[3], Value *out)
{
    Value v[3] = {args[0], args[1], args[2]};
    const char *texts[3] = {"", "", ""};
    if (!align(writer, v, weft_expr_op_info(op)->least, texts))
        return false;
    const char *form = NULL;
    double low = 0, high = 0;
    if (op == WEFT_EXPR_NEGATE) {
        form = "-$0";
        low = -v[0].high;
        high = -v[0].low;
    } else if (op == WEFT_EXPR_ABS) {
        form = "abs($0)";
        high = fmax(-v[0].low, v[0].high);
    } else if (op == WEFT_EXPR_ADD) {
        form = "$0 + $1";
        low = v[0].low + v[1].low;
        high = v[0].high + v[1].high;
    } else if (op == WEFT_EXPR_MIN || op == WEFT_EXPR_MAX) {
        double (*const pick)(double, double) = op == WEFT_EXPR_MIN ? fmin : fmax;
        form = op == WEFT_EXPR_MIN ? "min($0, $1)" : "max($0, $1)";
        low = pick(v[0].low, v[1].low);
        high = pick(v[0].high, v[1].high);
    } else if (op == WEFT_EXPR_CLIP && v[1].high <= v[2].low) {
        form = "min(max($0, $1), $2)";
        low = v[1].low;
        high = v[2].high;
    } else if (op == WEFT_EXPR_MOD && v[1].low > 0) {
        form = "rem_euclid($0, $1)";
        high = v[1].high - 1;
    }
    return form && fraction(writer, fill(writer, form, texts), v[0].denominator, low, high, out);
}

static bool apply_exactly(Writer *writer, WeftExprOp op, const Value args[3], Value *out)
{
    for (uint32_t i = 0; i < weft_expr_op_info(op)->least; i++) {
        if (args[i].denominator == 0)
            return false;
    }
    switch (op) {
    case WEFT_EXPR_MULTIPLY:
        return multiply_exactly(writer, args[0], args[1], out);
    case WEFT_EXPR_DIVIDE: {
        const double top = copysign(args[1].denominator, args[1].low);
        const Value inverse = {"", fabs(args[1].low), top, top, true, top / fabs(args[1].low)};
        return args[1].is_constant && args[1].low != 0 &&
               multiply_exactly(writer, args[0], inverse, out);
    }
    case WEFT_EXPR_CEIL:
    case WEFT_EXPR_FLOOR:
    case WEFT_EXPR_ROUND:
    case WEFT_EXPR_TRUNC:
        return round_exactly(writer, op, args[0], out);
    default:
        return combine_exactly(writer, op, args, out);
    }
}

static Value apply_two(Writer *writer, WeftExprOp op, Value a, Value b)
{
    return weft_value_apply(writer, op, (const Value[3]){a, b});
}

static Value whole_power(Writer *writer, Value base, int exponent)
{
    if (exponent == 1)
        return base;
    const Value half = whole_power(writer, base, exponent / 2);
    const Value square = apply_two(writer, WEFT_EXPR_MULTIPLY, half, half);
    return exponent % 2 ? apply_two(writer, WEFT_EXPR_MULTIPLY, square, base) : square;
}

static Value apply_to_whole_parts(Writer *writer, WeftExprOp op, const Value args[3])
{
    const char *const texts[3] = {weft_value_as_i32(writer, args[0]),
                                  weft_value_as_i32(writer, args[1]), ""};
    const char *form = op == WEFT_EXPR_GCD      ? "common_divisor($0, $1)"
                       : op == WEFT_EXPR_BITAND ? "$0 & $1"
                                                : "$0 | $1";
    double size = 0;
    bool negative = false;
    for (int i = 0; i < 2; i++) {
        const bool exact = args[i].denominator != 0;
        size = fmax(size, exact ? fmax(-args[i].low, args[i].high) : LARGEST_WHOLE);
        negative |= !exact || args[i].low < 0;
    }
    size = fmin(2 * size, LARGEST_WHOLE);
    return weft_value_whole(writer, fill(writer, form, texts), negative ? -size : 0, size);
}

WeftExprValue weft_value_apply(Writer *writer, WeftExprOp op, const Value args[3])
{
    const Value a = args[0], b = args[1];
    const uint32_t count = weft_expr_op_info(op)->least;
    const char *texts[3] = {"", "", ""};
    WeftExpr leaves[3] = {{0}}, node = {.op = op, .arg_count = count};
    bool constant = true;
    for (uint32_t i = 0; i < count; i++) {
        constant &= args[i].is_constant;
        leaves[i] = (WeftExpr){.op = WEFT_EXPR_NUMBER, .number = args[i].constant};
        node.args[i] = &leaves[i];
    }
    double number = 0;
    if (constant && weft_expr_evaluate(&node, NULL, &number, NULL) == WEFT_OK)
        return weft_value_constant(writer, number);

    if (tests[op]) {
        Value aligned[3] = {a, b, args[2]};
        (void)align(writer, aligned, count, texts);
        return weft_value_whole(
            writer, weft_writer_print(writer, "(%s) as i32", fill(writer, tests[op], texts)), 0, 1);
    }
    if (op == WEFT_EXPR_SEQUENCE)
        return b;
    if (op == WEFT_EXPR_SGN)
        return weft_value_whole(
            writer, weft_writer_print(writer, "(%s > 0) as i32 - (0 > %s) as i32", a.text, a.text),
            -1, 1);
    if (op == WEFT_EXPR_BITAND || op == WEFT_EXPR_BITOR || op == WEFT_EXPR_GCD)
        return apply_to_whole_parts(writer, op, args);
    if (op == WEFT_EXPR_LERP) {
        const Value span =
            apply_two(writer, WEFT_EXPR_ADD, b, apply_two(writer, WEFT_EXPR_NEGATE, a, a));
        return apply_two(writer, WEFT_EXPR_ADD, a,
                         apply_two(writer, WEFT_EXPR_MULTIPLY, span, args[2]));
    }
    if (op == WEFT_EXPR_POW && b.is_constant && b.denominator == 1 && b.low >= 1 && b.low <= 64)
        return whole_power(writer, a, (int)b.low);
    if (op == WEFT_EXPR_POW && b.is_constant && b.constant == 0.5)
        return apply_two(writer, WEFT_EXPR_SQRT, a, a);

    Value exact;
    if (apply_exactly(writer, op, args, &exact))
        return exact;
    for (uint32_t i = 0; i < count; i++)
        texts[i] = weft_value_as_f32(writer, args[i]);
    return weft_value_real(writer, fill(writer, real_forms[op], texts));
}

WeftExprValue weft_value_select(Writer *writer, const char *condition, Value a, Value b)
{
    if (a.text == b.text)
        return a;
    Value v[2] = {a, b};
    const char *texts[3] = {"", "", condition};
    const bool exact = align(writer, v, 2, texts);
    const char *name =
        weft_writer_let(writer, false, fill(writer, "if $2 { $0 } else { $1 }", texts));
    return (Value){.text = name,
                   .denominator = exact ? v[0].denominator : 0,
                   .low = fmin(v[0].low, v[1].low),
                   .high = fmax(v[0].high, v[1].high)};
}
