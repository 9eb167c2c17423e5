/* The operations of expressions, and questions about a tree. */
#include "plan/filters/expr.h"

#include <math.h>

static const WeftExprOpInfo ops[WEFT_EXPR_OP_COUNT] = {
    [WEFT_EXPR_NEGATE] = {NULL, 1, 1, false},
    [WEFT_EXPR_ADD] = {NULL, 2, 2, false},
    [WEFT_EXPR_MULTIPLY] = {NULL, 2, 2, false},
    [WEFT_EXPR_DIVIDE] = {NULL, 2, 2, false},
    [WEFT_EXPR_SEQUENCE] = {NULL, 2, 2, false},
    [WEFT_EXPR_ABS] = {"abs", 1, 1, false},
    [WEFT_EXPR_ACOS] = {"acos", 1, 1, false},
    [WEFT_EXPR_ASIN] = {"asin", 1, 1, false},
    [WEFT_EXPR_ATAN] = {"atan", 1, 1, false},
    [WEFT_EXPR_ATAN2] = {"atan2", 2, 2, false},
    [WEFT_EXPR_BETWEEN] = {"between", 3, 3, false},
    [WEFT_EXPR_BITAND] = {"bitand", 2, 2, false},
    [WEFT_EXPR_BITOR] = {"bitor", 2, 2, false},
    [WEFT_EXPR_CEIL] = {"ceil", 1, 1, false},
    [WEFT_EXPR_CLIP] = {"clip", 3, 3, false},
    [WEFT_EXPR_COS] = {"cos", 1, 1, false},
    [WEFT_EXPR_COSH] = {"cosh", 1, 1, false},
    [WEFT_EXPR_EQ] = {"eq", 2, 2, false},
    [WEFT_EXPR_EXP] = {"exp", 1, 1, false},
    [WEFT_EXPR_FLOOR] = {"floor", 1, 1, false},
    [WEFT_EXPR_GAUSS] = {"gauss", 1, 1, false},
    [WEFT_EXPR_GCD] = {"gcd", 2, 2, false},
    [WEFT_EXPR_GT] = {"gt", 2, 2, false},
    [WEFT_EXPR_GTE] = {"gte", 2, 2, false},
    [WEFT_EXPR_HYPOT] = {"hypot", 2, 2, false},
    [WEFT_EXPR_ISINF] = {"isinf", 1, 1, false},
    [WEFT_EXPR_ISNAN] = {"isnan", 1, 1, false},
    [WEFT_EXPR_LERP] = {"lerp", 3, 3, false},
    [WEFT_EXPR_LOG] = {"log", 1, 1, false},
    [WEFT_EXPR_LT] = {"lt", 2, 2, false},
    [WEFT_EXPR_LTE] = {"lte", 2, 2, false},
    [WEFT_EXPR_MAX] = {"max", 2, 2, false},
    [WEFT_EXPR_MIN] = {"min", 2, 2, false},
    [WEFT_EXPR_MOD] = {"mod", 2, 2, false},
    [WEFT_EXPR_NOT] = {"not", 1, 1, false},
    [WEFT_EXPR_POW] = {"pow", 2, 2, false},
    [WEFT_EXPR_ROUND] = {"round", 1, 1, false},
    [WEFT_EXPR_SGN] = {"sgn", 1, 1, false},
    [WEFT_EXPR_SIN] = {"sin", 1, 1, false},
    [WEFT_EXPR_SINH] = {"sinh", 1, 1, false},
    [WEFT_EXPR_SQRT] = {"sqrt", 1, 1, false},
    [WEFT_EXPR_SQUISH] = {"squish", 1, 1, false},
    [WEFT_EXPR_TAN] = {"tan", 1, 1, false},
    [WEFT_EXPR_TANH] = {"tanh", 1, 1, false},
    [WEFT_EXPR_TRUNC] = {"trunc", 1, 1, false},
    [WEFT_EXPR_LD] = {"ld", 1, 1, false},
    [WEFT_EXPR_ST] = {"st", 2, 2, true},
    [WEFT_EXPR_RANDOM] = {"random", 1, 1, true},
    [WEFT_EXPR_RANDOMI] = {"randomi", 3, 3, true},
    [WEFT_EXPR_IF] = {"if", 2, 3, false},
    [WEFT_EXPR_IFNOT] = {"ifnot", 2, 3, false},
    [WEFT_EXPR_WHILE] = {"while", 2, 2, false},
    [WEFT_EXPR_TAYLOR] = {"taylor", 2, 3, false},
    [WEFT_EXPR_ROOT] = {"root", 2, 2, false},
};

const WeftExprOpInfo *weft_expr_op_info(WeftExprOp op)
{
    return &ops[op];
}

bool weft_expr_reads(const WeftExpr *expr, uint32_t slot)
{
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (weft_expr_reads(expr->args[i], slot))
            return true;
    return expr->op == WEFT_EXPR_VARIABLE && expr->slot == slot;
}

bool weft_expr_writes_register(const WeftExpr *expr)
{
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (weft_expr_writes_register(expr->args[i]))
            return true;
    return ops[expr->op].writes_register;
}

static bool is_literal(const WeftExpr *expr)
{
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (!is_literal(expr->args[i]))
            return false;
    return expr->op != WEFT_EXPR_VARIABLE && expr->op != WEFT_EXPR_CALL && expr->op < WEFT_EXPR_LD;
}

int weft_expr_register(const WeftExpr *expr)
{
    double index = 0;
    if (!is_literal(expr->args[0]) ||
        weft_expr_evaluate(expr->args[0], NULL, &index, NULL) != WEFT_OK)
        return -1;
    return (int)fmin(fmax(index, 0), WEFT_EXPR_REGISTERS - 1);
}

unsigned weft_expr_stored_registers(const WeftExpr *expr)
{
    const int index = expr->op == WEFT_EXPR_ST ? weft_expr_register(expr) : -1;
    unsigned stored = index < 0 ? 0 : 1U << index;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        stored |= weft_expr_stored_registers(expr->args[i]);
    return stored;
}

static WeftStatus refuse_state(const WeftExpr *expr, const char *reason, WeftError *err)
{
    return weft_fail(err, WEFT_UNSUPPORTED, "column %u: %s() %s, which is not native",
                     (unsigned)expr->column, ops[expr->op].function, reason);
}

/* `*stale` has a bit for each register that may still hold what the last evaluation left. */
static WeftStatus follow_registers(const WeftExpr *expr, unsigned *stale, WeftError *err)
{
    if (expr->op == WEFT_EXPR_RANDOM || expr->op == WEFT_EXPR_RANDOMI)
        return refuse_state(expr, "depends on the evaluations before it", err);
    const bool branches = expr->op >= WEFT_EXPR_IF;
    unsigned after[3] = {0};
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        after[i] = i == 0 ? *stale : after[branches ? 0 : i - 1];
        const WeftStatus status = follow_registers(expr->args[i], &after[i], err);
        if (status != WEFT_OK)
            return status;
    }
    if (expr->op == WEFT_EXPR_IF || expr->op == WEFT_EXPR_IFNOT)
        *stale = after[1] | after[expr->arg_count > 2 ? 2 : 0];
    else if (expr->arg_count)
        *stale = after[branches ? 0 : expr->arg_count - 1];
    if (expr->op != WEFT_EXPR_LD && expr->op != WEFT_EXPR_ST)
        return WEFT_OK;

    const int index = weft_expr_register(expr);
    if (index < 0)
        return refuse_state(expr, "has a register that varies", err);
    if (expr->op == WEFT_EXPR_LD && (*stale >> index & 1))
        return refuse_state(expr, "may read what the evaluation before it stored", err);
    *stale &= ~(1U << index);
    return WEFT_OK;
}

WeftStatus weft_expr_check_stateless(const WeftExpr *expr, WeftError *err)
{
    unsigned stale = weft_expr_stored_registers(expr);
    return follow_registers(expr, &stale, err);
}
