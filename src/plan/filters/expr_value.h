/* Arithmetic on the values of an expression, which writes Zeta statements as it goes.
 *
 * FFmpeg computes in f64 and we in f32, so a value is kept as an exact fraction for as long as it
 * can be. That makes floor(), mod() and comparisons exact, and a position such as W-1-X an integer
 * that the planner can follow. */
#ifndef WEFT_PLAN_FILTERS_EXPR_VALUE_H
#define WEFT_PLAN_FILTERS_EXPR_VALUE_H

#include "base/text.h"
#include "plan/filters/expr.h"

typedef struct WeftExprValue {
    /* A name or a literal: the i32 numerator of a fraction, or else an f32. */
    const char *text;
    double denominator; /* 0 unless it is a fraction. */
    double low, high;   /* Of the numerator. */
    bool is_constant;
    double constant;
} WeftExprValue;

/* Running out of memory sets `out->failed`. */
typedef struct WeftExprWriter {
    WeftText *out;
    WeftArena arena;
    unsigned names;
} WeftExprWriter;

const char *weft_writer_print(WeftExprWriter *writer, const char *format, ...) WEFT_PRINTF(2, 3);
/* Writes `let NAME = text;` and returns the name. */
const char *weft_writer_let(WeftExprWriter *writer, bool is_mutable, const char *text);

WeftExprValue weft_value_constant(WeftExprWriter *writer, double number);
WeftExprValue weft_value_real(WeftExprWriter *writer, const char *text);
WeftExprValue weft_value_whole(WeftExprWriter *writer, const char *text, double low, double high);

const char *weft_value_as_f32(WeftExprWriter *writer, WeftExprValue value);
const char *weft_value_as_i32(WeftExprWriter *writer, WeftExprValue value); /* Truncated. */
const char *weft_value_as_bool(WeftExprWriter *writer, WeftExprValue value);

/* `op` is an operator, or a function of its arguments alone. */
WeftExprValue weft_value_apply(WeftExprWriter *writer, WeftExprOp op, const WeftExprValue args[3]);
WeftExprValue weft_value_select(WeftExprWriter *writer, const char *condition, WeftExprValue a,
                                WeftExprValue b);

#endif
