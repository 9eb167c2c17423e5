/* An expression tree to a number, with FFmpeg's results for NaN and division by zero. */
#include <math.h>

#include "plan/filters/expr.h"

typedef struct Machine {
    const double *values;
    double *registers;
    uint32_t steps_left; /* At zero every node gives 0, which ends every loop. */
} Machine;

static double evaluate(Machine *machine, const WeftExpr *expr);

static double (*const unary_functions[WEFT_EXPR_OP_COUNT])(double) = {
    [WEFT_EXPR_ABS] = fabs,  [WEFT_EXPR_ACOS] = acos,   [WEFT_EXPR_ASIN] = asin,
    [WEFT_EXPR_ATAN] = atan, [WEFT_EXPR_CEIL] = ceil,   [WEFT_EXPR_COS] = cos,
    [WEFT_EXPR_COSH] = cosh, [WEFT_EXPR_EXP] = exp,     [WEFT_EXPR_FLOOR] = floor,
    [WEFT_EXPR_LOG] = log,   [WEFT_EXPR_ROUND] = round, [WEFT_EXPR_SIN] = sin,
    [WEFT_EXPR_SINH] = sinh, [WEFT_EXPR_SQRT] = sqrt,   [WEFT_EXPR_TAN] = tan,
    [WEFT_EXPR_TANH] = tanh, [WEFT_EXPR_TRUNC] = trunc,
};

/* Truncates and saturates; NaN gives zero. */
static int64_t to_integer(double value)
{
    if (fabs(value) < 0x1p63)
        return (int64_t)value;
    return isnan(value) ? 0 : value < 0 ? -INT64_MAX : INT64_MAX;
}

static double divide(double a, double b)
{
    return b != 0 ? a / b : a * INFINITY;
}

static double greatest_common_divisor(int64_t a, int64_t b)
{
    if (a == 0 || b == 0)
        return (double)(a + b);
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return fabs((double)a);
}

static double apply(WeftExprOp op, double a, double b, double c)
{
    const double sqrt_two_pi = 2.50662827463100050242;
    switch (op) {
    case WEFT_EXPR_NEGATE:
        return -a;
    case WEFT_EXPR_ADD:
        return a + b;
    case WEFT_EXPR_MULTIPLY:
        return a * b;
    case WEFT_EXPR_DIVIDE:
        return divide(a, b);
    case WEFT_EXPR_SEQUENCE:
        return b;
    case WEFT_EXPR_ATAN2:
        return atan2(a, b);
    case WEFT_EXPR_BETWEEN:
        return a >= b && a <= c;
    case WEFT_EXPR_BITAND:
        return isunordered(a, b) ? NAN : (double)(to_integer(a) & to_integer(b));
    case WEFT_EXPR_BITOR:
        return isunordered(a, b) ? NAN : (double)(to_integer(a) | to_integer(b));
    case WEFT_EXPR_CLIP:
        return !isnan(a) && b <= c ? fmin(fmax(a, b), c) : NAN;
    case WEFT_EXPR_EQ:
        return a == b;
    case WEFT_EXPR_GAUSS:
        return exp(-a * a / 2) / sqrt_two_pi;
    case WEFT_EXPR_GCD:
        return greatest_common_divisor(to_integer(a), to_integer(b));
    case WEFT_EXPR_GT:
        return a > b;
    case WEFT_EXPR_GTE:
        return a >= b;
    case WEFT_EXPR_HYPOT:
        return hypot(a, b);
    case WEFT_EXPR_ISINF:
        return isinf(a) != 0;
    case WEFT_EXPR_ISNAN:
        return isnan(a) != 0;
    case WEFT_EXPR_LERP:
        return a + (b - a) * c;
    case WEFT_EXPR_LT:
        return a < b;
    case WEFT_EXPR_LTE:
        return a <= b;
    case WEFT_EXPR_MAX:
        return WEFT_MAX(a, b);
    case WEFT_EXPR_MIN:
        return WEFT_MIN(a, b);
    case WEFT_EXPR_MOD:
        return a - floor(divide(a, b)) * b;
    case WEFT_EXPR_NOT:
        return a == 0;
    case WEFT_EXPR_POW:
        return pow(a, b);
    case WEFT_EXPR_SGN:
        return (a > 0) - (a < 0);
    case WEFT_EXPR_SQUISH:
        return 1 / (1 + exp(4 * a));
    default:
        return unary_functions[op](a);
    }
}

static double *register_at(Machine *machine, double index)
{
    return &machine->registers[(int)fmin(fmax(index, 0), WEFT_EXPR_REGISTERS - 1)];
}

/* The linear congruential generator of Numerical Recipes, on 64 bits. */
static double next_random(double *state)
{
    const uint64_t seed = *state >= 0 && *state < 0x1p64 ? (uint64_t)*state : 0;
    *state = (double)(seed * 1664525 + 1013904223);
    return *state * 0x1p-64;
}

static double evaluate_while(Machine *machine, const WeftExpr *expr)
{
    double result = NAN;
    while (evaluate(machine, expr->args[0]) != 0)
        result = evaluate(machine, expr->args[1]);
    return result;
}

/* Evaluates `expr` with `value` in a register, which then gets its own value back. */
static double evaluate_at(Machine *machine, const WeftExpr *expr, double *target, double value)
{
    const double saved = *target;
    *target = value;
    const double result = evaluate(machine, expr);
    *target = saved;
    return result;
}

/* taylor(derivative, x, register): sums the series at x, given its nth derivative at 0. */
static double evaluate_taylor(Machine *machine, const WeftExpr *expr)
{
    enum { MOST_TERMS = 1000 };
    const double x = evaluate(machine, expr->args[1]);
    double *order =
        register_at(machine, expr->arg_count > 2 ? evaluate(machine, expr->args[2]) : 0);
    double sum = 0, power = 1;
    for (int n = 0; n < MOST_TERMS && machine->steps_left; n++) {
        const double derivative = evaluate_at(machine, expr->args[0], order, n);
        const double before = sum;
        sum += power * derivative;
        if (sum == before && derivative != 0)
            break;
        power *= x / (n + 1);
    }
    return sum;
}

/* root(f, max): where f, a function of register 0, first crosses zero between 0 and max. If it
 * never does, where it comes nearest. */
static double evaluate_root(Machine *machine, const WeftExpr *expr)
{
    enum { PROBES = 255, HALVINGS = 64 };
    const WeftExpr *f = expr->args[0];
    const double max = evaluate(machine, expr->args[1]);
    double low = 0, at_low = evaluate_at(machine, f, machine->registers, low);
    double nearest = 0, least = isnan(at_low) ? INFINITY : fabs(at_low);
    for (int i = 1; i <= PROBES && least != 0 && machine->steps_left; i++) {
        double high = max * i / PROBES;
        const double at_high = evaluate_at(machine, f, machine->registers, high);
        if ((at_low < 0 && at_high > 0) || (at_low > 0 && at_high < 0)) {
            for (int j = 0; j < HALVINGS; j++) {
                const double middle = (low + high) / 2;
                const double at_middle = evaluate_at(machine, f, machine->registers, middle);
                if (at_middle == 0)
                    return middle;
                *((at_middle < 0) == (at_low < 0) ? &low : &high) = middle;
            }
            return low;
        }
        if (fabs(at_high) < least) {
            least = fabs(at_high);
            nearest = high;
        }
        low = high;
        at_low = at_high;
    }
    return nearest;
}

static double evaluate_call(Machine *machine, const WeftExpr *expr)
{
    double args[WEFT_COUNT(expr->args)] = {0};
    for (uint32_t i = 0; i < expr->arg_count; i++)
        args[i] = evaluate(machine, expr->args[i]);
    switch (expr->op) {
    case WEFT_EXPR_CALL:
        return machine->values && expr->function->evaluate
                   ? expr->function->evaluate(machine->values, args)
                   : NAN;
    case WEFT_EXPR_LD:
        return *register_at(machine, args[0]);
    case WEFT_EXPR_ST:
        return *register_at(machine, args[0]) = args[1];
    case WEFT_EXPR_RANDOM:
        return next_random(register_at(machine, args[0]));
    case WEFT_EXPR_RANDOMI:
        return args[1] + (args[2] - args[1]) * next_random(register_at(machine, args[0]));
    default:
        return apply(expr->op, args[0], args[1], args[2]);
    }
}

static double evaluate(Machine *machine, const WeftExpr *expr)
{
    if (machine->steps_left == 0)
        return 0;
    machine->steps_left--;
    switch (expr->op) {
    case WEFT_EXPR_NUMBER:
        return expr->number;
    case WEFT_EXPR_VARIABLE:
        return machine->values ? machine->values[expr->slot] : NAN;
    case WEFT_EXPR_IF:
    case WEFT_EXPR_IFNOT:
        if ((evaluate(machine, expr->args[0]) != 0) == (expr->op == WEFT_EXPR_IF))
            return evaluate(machine, expr->args[1]);
        return expr->arg_count > 2 ? evaluate(machine, expr->args[2]) : 0;
    case WEFT_EXPR_WHILE:
        return evaluate_while(machine, expr);
    case WEFT_EXPR_TAYLOR:
        return evaluate_taylor(machine, expr);
    case WEFT_EXPR_ROOT:
        return evaluate_root(machine, expr);
    default:
        return evaluate_call(machine, expr);
    }
}

WeftStatus weft_expr_evaluate(const WeftExpr *expr, const double *values, double *out,
                              WeftError *err)
{
    double registers[WEFT_EXPR_REGISTERS] = {0};
    return weft_expr_evaluate_next(expr, values, registers, out, err);
}

WeftStatus weft_expr_evaluate_next(const WeftExpr *expr, const double *values, double *registers,
                                   double *out, WeftError *err)
{
    Machine machine = {.values = values, .steps_left = WEFT_EXPR_MAX_STEPS};
    machine.registers = registers;
    *out = evaluate(&machine, expr);
    if (machine.steps_left == 0)
        return weft_fail(err, WEFT_INVALID, "the expression has not finished after %d steps",
                         WEFT_EXPR_MAX_STEPS);
    return WEFT_OK;
}

WeftStatus weft_expr_constant(const char *text, double *out, WeftError *err)
{
    *out = NAN;
    WeftArena arena = {0};
    const WeftExpr *expr;
    WeftStatus status = weft_expr_parse(&arena, text, NULL, &expr, err);
    if (status == WEFT_OK)
        status = weft_expr_evaluate(expr, NULL, out, err);
    weft_arena_release(&arena);
    return status;
}
