/* Maths, as methods and as free functions, on numbers and per element on vectors. */
#include <math.h>

#include "zeta/front/notes.h"
#include "zeta/ir/maths.h"

enum { MOST_OPERANDS = 3 };

typedef enum Domain {
    ON_FLOATS,   /* An integer becomes an f32. */
    ON_NUMBERS,  /* As in arithmetic, an 8- or 16-bit integer widens. */
    ON_ORDER,    /* The result is one of the operands, so nothing needs to widen. */
    ON_BITS,     /* Integers, at their own width. */
    ON_PATTERNS, /* from_bits, whose type is that of its prefix. */
    ON_VECTORS   /* Floats; `build` is given all elements of each operand, four apart. */
} Domain;

typedef struct Function {
    const char *name;
    uint32_t operands;
    Domain domain;
    WeftOp op;   /* Unless there is a `build`. */
    bool counts; /* The last operand is any integer, and is given as an i32. */
    WeftValue (*build)(WeftIr *ir, const WeftValue *x);
} Function;

static const WeftTypeInfo *info_of(const WeftIr *ir, WeftValue value)
{
    return weft_type_info(weft_ir_type(ir, value));
}

static WeftValue number(WeftIr *ir, WeftValue model, int64_t value)
{
    return weft_ir_int(ir, weft_ir_type(ir, model), value);
}

static WeftValue add(WeftIr *ir, WeftValue a, WeftValue b)
{
    return weft_ir_binary(ir, WEFT_OP_ADD, a, b);
}

static WeftValue sub(WeftIr *ir, WeftValue a, WeftValue b)
{
    return weft_ir_binary(ir, WEFT_OP_SUB, a, b);
}

static WeftValue mul(WeftIr *ir, WeftValue a, WeftValue b)
{
    return weft_ir_binary(ir, WEFT_OP_MUL, a, b);
}

static WeftValue less(WeftIr *ir, WeftValue a, WeftValue b)
{
    return weft_ir_binary(ir, WEFT_OP_LT, a, b);
}

static WeftType unsigned_like(const WeftIr *ir, WeftValue value)
{
    return weft_elab_unsigned_of(info_of(ir, value)->size);
}

static WeftValue as_unsigned(WeftIr *ir, WeftValue value)
{
    return weft_ir_cast(ir, unsigned_like(ir, value), value);
}

static WeftValue is_nan(WeftIr *ir, const WeftValue *x)
{
    return weft_ir_binary(ir, WEFT_OP_NE, x[0], x[0]);
}

static WeftValue is_finite(WeftIr *ir, const WeftValue *x)
{
    const WeftValue size = weft_ir_unary(ir, WEFT_OP_ABS, x[0]);
    return less(ir, size, weft_ir_float(ir, weft_ir_type(ir, x[0]), INFINITY));
}

static WeftValue is_infinite(WeftIr *ir, const WeftValue *x)
{
    const WeftValue size = weft_ir_unary(ir, WEFT_OP_ABS, x[0]);
    return weft_ir_binary(ir, WEFT_OP_EQ, size,
                          weft_ir_float(ir, weft_ir_type(ir, x[0]), INFINITY));
}

/* Rust ignores a NaN, where the IR gives its second operand. */
static WeftValue extreme(WeftIr *ir, WeftOp op, WeftValue a, WeftValue b)
{
    WeftScalar known;
    if (!info_of(ir, a)->is_float)
        return weft_ir_binary(ir, op, a, b);
    if (weft_ir_constant(ir, a, &known) && !weft_ir_constant(ir, b, NULL) && !isnan(known.f))
        return weft_ir_binary(ir, op, b, a);
    return weft_ir_select(ir, is_nan(ir, &b), a, weft_ir_binary(ir, op, a, b));
}

static WeftValue minimum(WeftIr *ir, const WeftValue *x)
{
    return extreme(ir, WEFT_OP_MIN, x[0], x[1]);
}

static WeftValue maximum(WeftIr *ir, const WeftValue *x)
{
    return extreme(ir, WEFT_OP_MAX, x[0], x[1]);
}

/* In this order a NaN stays one, as in Rust. */
static WeftValue clamp(WeftIr *ir, const WeftValue *x)
{
    return weft_ir_binary(ir, WEFT_OP_MIN, x[2], weft_ir_binary(ir, WEFT_OP_MAX, x[1], x[0]));
}

static WeftValue absolute(WeftIr *ir, const WeftValue *x)
{
    const WeftTypeInfo *info = info_of(ir, x[0]);
    return info->is_float || info->is_signed ? weft_ir_unary(ir, WEFT_OP_ABS, x[0]) : x[0];
}

static WeftValue signum(WeftIr *ir, const WeftValue *x)
{
    if (info_of(ir, x[0])->is_float)
        return weft_math_find("signum")->build(ir, x);
    const WeftValue low = number(ir, x[0], info_of(ir, x[0])->is_signed ? -1 : 0);
    return weft_ir_clamp(ir, x[0], low, number(ir, x[0], 1));
}

static WeftValue mix(WeftIr *ir, const WeftValue *x)
{
    return add(ir, x[0], mul(ir, sub(ir, x[1], x[0]), x[2]));
}

static WeftValue smoothstep(WeftIr *ir, const WeftValue *x)
{
    const WeftValue zero = number(ir, x[0], 0), one = number(ir, x[0], 1);
    const WeftValue along = sub(ir, x[2], x[0]);
    const WeftValue t =
        weft_ir_clamp(ir, weft_ir_binary(ir, WEFT_OP_DIV, along, sub(ir, x[1], x[0])), zero, one);
    const WeftValue twice = add(ir, t, t);
    const WeftValue rest = sub(ir, number(ir, t, 3), twice);
    return mul(ir, mul(ir, t, t), rest);
}

/* By squaring, so that a constant power folds to a few products. */
static WeftValue power(WeftIr *ir, const WeftValue *x)
{
    const bool is_float = info_of(ir, x[0])->is_float;
    const WeftValue one = number(ir, x[0], 1);
    const WeftValue count = as_unsigned(ir, is_float ? weft_ir_unary(ir, WEFT_OP_ABS, x[1]) : x[1]);
    WeftScalar most = {.u = UINT32_MAX};
    weft_ir_constant(ir, count, &most);
    WeftValue result = one, square = x[0];
    for (uint64_t bit = 1; bit <= most.u; bit *= 2) {
        const WeftValue set =
            weft_ir_binary(ir, WEFT_OP_AND, count, number(ir, count, (int64_t)bit));
        const WeftValue product = mul(ir, result, square);
        result = weft_ir_select(ir, weft_ir_cast(ir, WEFT_BOOL, set), product, result);
        square = mul(ir, square, square);
    }
    if (!is_float)
        return result;
    const WeftValue inverse = weft_ir_binary(ir, WEFT_OP_DIV, one, result);
    return weft_ir_select(ir, less(ir, x[1], number(ir, x[1], 0)), inverse, result);
}

static WeftValue logarithm(WeftIr *ir, const WeftValue *x)
{
    const WeftMathFunction *ln = weft_math_find("ln");
    const WeftValue above = ln->build(ir, &x[0]);
    return weft_ir_binary(ir, WEFT_OP_DIV, above, ln->build(ir, &x[1]));
}

static WeftValue remainder_of(WeftIr *ir, const WeftValue *x)
{
    return info_of(ir, x[0])->is_float ? weft_math_remainder(ir, x[0], x[1])
                                       : weft_ir_binary(ir, WEFT_OP_REM, x[0], x[1]);
}

static WeftValue rem_euclid(WeftIr *ir, const WeftValue *x)
{
    const WeftValue rest = remainder_of(ir, x);
    const WeftValue raised = add(ir, rest, absolute(ir, &x[1]));
    return weft_ir_select(ir, less(ir, rest, number(ir, rest, 0)), raised, rest);
}

static WeftValue div_euclid(WeftIr *ir, const WeftValue *x)
{
    WeftValue quotient = weft_ir_binary(ir, WEFT_OP_DIV, x[0], x[1]);
    if (info_of(ir, quotient)->is_float)
        quotient = weft_ir_unary(ir, WEFT_OP_TRUNC, quotient);
    const WeftValue rest = remainder_of(ir, x);
    const WeftValue lowered = sub(ir, quotient, signum(ir, &x[1]));
    return weft_ir_select(ir, less(ir, rest, number(ir, rest, 0)), lowered, quotient);
}

static WeftValue div_ceil(WeftIr *ir, const WeftValue *x)
{
    const WeftValue zero = number(ir, x[0], 0), rest = remainder_of(ir, x);
    const WeftValue below = less(ir, rest, zero), above = less(ir, zero, rest);
    const WeftValue rises = weft_ir_select(ir, less(ir, x[1], zero), below, above);
    const WeftValue quotient = weft_ir_binary(ir, WEFT_OP_DIV, x[0], x[1]);
    return add(ir, quotient, weft_ir_cast(ir, weft_ir_type(ir, zero), rises));
}

static WeftValue abs_diff(WeftIr *ir, const WeftValue *x)
{
    const WeftValue high = weft_ir_binary(ir, WEFT_OP_MAX, x[0], x[1]);
    return as_unsigned(ir, sub(ir, high, weft_ir_binary(ir, WEFT_OP_MIN, x[0], x[1])));
}

static WeftValue unsigned_abs(WeftIr *ir, const WeftValue *x)
{
    return as_unsigned(ir, absolute(ir, x));
}

/* Limits the second operand to what cannot overflow, so nothing wider is needed. */
static WeftValue saturating(WeftIr *ir, const WeftValue *x, bool adds)
{
    const WeftTypeInfo *info = info_of(ir, x[0]);
    const uint64_t max = UINT64_MAX >> (64 - 8 * info->size + info->is_signed);
    const WeftValue top = number(ir, x[0], (int64_t)max), bottom = number(ir, x[0], (int64_t)~max);
    const WeftValue pivot = number(ir, x[0], adds || !info->is_signed ? 0 : -1);
    const WeftValue high = weft_ir_binary(ir, WEFT_OP_MAX, x[0], pivot);
    const WeftValue low = weft_ir_binary(ir, WEFT_OP_MIN, x[0], pivot);
    const WeftValue most =
        adds ? sub(ir, top, high) : sub(ir, info->is_signed ? low : high, bottom);
    WeftValue amount = weft_ir_binary(ir, WEFT_OP_MIN, x[1], most);
    if (info->is_signed)
        amount = weft_ir_binary(ir, WEFT_OP_MAX, amount,
                                adds ? sub(ir, bottom, low) : sub(ir, high, top));
    return adds ? add(ir, x[0], amount) : sub(ir, x[0], amount);
}

static WeftValue saturating_add(WeftIr *ir, const WeftValue *x)
{
    return saturating(ir, x, true);
}

static WeftValue saturating_sub(WeftIr *ir, const WeftValue *x)
{
    return saturating(ir, x, false);
}

static WeftValue wrapping_neg(WeftIr *ir, const WeftValue *x)
{
    return sub(ir, number(ir, x[0], 0), x[0]);
}

static WeftValue count_ones(WeftIr *ir, const WeftValue *x)
{
    return weft_ir_cast(ir, WEFT_U32, weft_ir_unary(ir, WEFT_OP_COUNT_ONES, x[0]));
}

static WeftValue count_zeros(WeftIr *ir, const WeftValue *x)
{
    return count_ones(ir, &(WeftValue){weft_ir_unary(ir, WEFT_OP_NOT, x[0])});
}

static WeftValue leading_zeros(WeftIr *ir, const WeftValue *x)
{
    return weft_ir_cast(ir, WEFT_U32, weft_ir_unary(ir, WEFT_OP_LEADING_ZEROS, x[0]));
}

static WeftValue trailing_zeros(WeftIr *ir, const WeftValue *x)
{
    const WeftValue before = sub(ir, x[0], number(ir, x[0], 1));
    const WeftValue zeros = weft_ir_unary(ir, WEFT_OP_NOT, x[0]);
    return count_ones(ir, &(WeftValue){weft_ir_binary(ir, WEFT_OP_AND, before, zeros)});
}

static WeftValue rotate_left(WeftIr *ir, const WeftValue *x)
{
    const WeftValue bits = as_unsigned(ir, x[0]);
    const WeftValue count = weft_ir_cast(ir, weft_ir_type(ir, bits), x[1]);
    const WeftValue left = weft_ir_binary(ir, WEFT_OP_SHL, bits, count);
    const WeftValue right = weft_ir_binary(ir, WEFT_OP_SHR, bits, wrapping_neg(ir, &count));
    return weft_ir_cast(ir, weft_ir_type(ir, x[0]), weft_ir_binary(ir, WEFT_OP_OR, left, right));
}

static WeftValue rotate_right(WeftIr *ir, const WeftValue *x)
{
    return rotate_left(ir, (WeftValue[]){x[0], wrapping_neg(ir, &x[1])});
}

static WeftValue to_bits(WeftIr *ir, const WeftValue *x)
{
    return weft_ir_bitcast(ir, unsigned_like(ir, x[0]), x[0]);
}

static WeftValue from_bits(WeftIr *ir, const WeftValue *x)
{
    return weft_ir_bitcast(ir, info_of(ir, x[0])->size == 4 ? WEFT_F32 : WEFT_F64, x[0]);
}

static WeftValue inner_product(WeftIr *ir, const WeftValue *a, const WeftValue *b)
{
    WeftValue sum = mul(ir, a[0], b[0]);
    for (int i = 1; i < 4 && a[i]; i++)
        sum = add(ir, sum, mul(ir, a[i], b[i]));
    return sum;
}

static WeftValue dot(WeftIr *ir, const WeftValue *x)
{
    return inner_product(ir, x, x + 4);
}

static WeftValue length(WeftIr *ir, const WeftValue *x)
{
    return weft_ir_unary(ir, WEFT_OP_SQRT, inner_product(ir, x, x));
}

static WeftValue distance(WeftIr *ir, const WeftValue *x)
{
    WeftValue apart[4] = {0};
    for (int i = 0; i < 4 && x[i]; i++)
        apart[i] = sub(ir, x[i], x[4 + i]);
    return length(ir, apart);
}

static const Function functions[] = {
    {"sqrt", 1, ON_FLOATS, .op = WEFT_OP_SQRT},
    {"floor", 1, ON_FLOATS, .op = WEFT_OP_FLOOR},
    {"ceil", 1, ON_FLOATS, .op = WEFT_OP_CEIL},
    {"trunc", 1, ON_FLOATS, .op = WEFT_OP_TRUNC},
    {"mix", 3, ON_FLOATS, .build = mix},
    {"smoothstep", 3, ON_FLOATS, .build = smoothstep},
    {"log", 2, ON_FLOATS, .build = logarithm},
    {"powi", 2, ON_FLOATS, .build = power, .counts = true},
    {"is_nan", 1, ON_FLOATS, .build = is_nan},
    {"is_finite", 1, ON_FLOATS, .build = is_finite},
    {"is_infinite", 1, ON_FLOATS, .build = is_infinite},
    {"to_bits", 1, ON_FLOATS, .build = to_bits},
    {"from_bits", 1, ON_PATTERNS, .build = from_bits},
    {"min", 2, ON_ORDER, .build = minimum},
    {"max", 2, ON_ORDER, .build = maximum},
    {"clamp", 3, ON_ORDER, .build = clamp},
    {"abs", 1, ON_NUMBERS, .build = absolute},
    {"signum", 1, ON_NUMBERS, .build = signum},
    {"pow", 2, ON_NUMBERS, .build = power, .counts = true},
    {"rem_euclid", 2, ON_NUMBERS, .build = rem_euclid},
    {"div_euclid", 2, ON_NUMBERS, .build = div_euclid},
    {"div_ceil", 2, ON_BITS, .build = div_ceil},
    {"abs_diff", 2, ON_BITS, .build = abs_diff},
    {"unsigned_abs", 1, ON_BITS, .build = unsigned_abs},
    {"saturating_add", 2, ON_BITS, .build = saturating_add},
    {"saturating_sub", 2, ON_BITS, .build = saturating_sub},
    {"wrapping_add", 2, ON_BITS, .op = WEFT_OP_ADD},
    {"wrapping_sub", 2, ON_BITS, .op = WEFT_OP_SUB},
    {"wrapping_mul", 2, ON_BITS, .op = WEFT_OP_MUL},
    {"wrapping_div", 2, ON_BITS, .op = WEFT_OP_DIV},
    {"wrapping_rem", 2, ON_BITS, .op = WEFT_OP_REM},
    {"wrapping_shl", 2, ON_BITS, .op = WEFT_OP_SHL, .counts = true},
    {"wrapping_shr", 2, ON_BITS, .op = WEFT_OP_SHR, .counts = true},
    {"wrapping_neg", 1, ON_BITS, .build = wrapping_neg},
    {"wrapping_abs", 1, ON_BITS, .build = absolute},
    {"wrapping_pow", 2, ON_BITS, .build = power, .counts = true},
    {"count_ones", 1, ON_BITS, .build = count_ones},
    {"count_zeros", 1, ON_BITS, .build = count_zeros},
    {"leading_zeros", 1, ON_BITS, .build = leading_zeros},
    {"trailing_zeros", 1, ON_BITS, .build = trailing_zeros},
    {"rotate_left", 2, ON_BITS, .build = rotate_left, .counts = true},
    {"rotate_right", 2, ON_BITS, .build = rotate_right, .counts = true},
    {"dot", 2, ON_VECTORS, .build = dot},
    {"length", 1, ON_VECTORS, .build = length},
    {"distance", 2, ON_VECTORS, .build = distance},
};

static bool find(const char *name, Function *out)
{
    for (size_t i = 0; i < WEFT_COUNT(functions); i++) {
        if (same(functions[i].name, name)) {
            *out = functions[i];
            return true;
        }
    }
    const WeftMathFunction *found = weft_math_find(name);
    if (found)
        *out = (Function){found->name, (uint32_t)found->operands, ON_FLOATS, .build = found->build};
    return found != NULL;
}

void weft_elab_suggest_maths(Elab *e, WeftSuggestion *suggestion)
{
    for (size_t i = 0; i < WEFT_COUNT(functions); i++)
        weft_elab_offer(e, suggestion, functions[i].name);
    for (size_t i = 0; weft_math_at(i); i++)
        weft_elab_offer(e, suggestion, weft_math_at(i)->name);
}

static bool literals_fit(const Elab *e, const Value *values, uint32_t count, const Type *type)
{
    for (const Value *value = values; value < values + count; value++) {
        for (uint32_t i = 0; value->type->literal && i < value->type->leaves; i++) {
            WeftScalar known;
            if (weft_ir_constant(e->ir, value->leaves[i], &known) &&
                !weft_elab_in_range(value->type->scalar, known, type->scalar))
                return false;
        }
    }
    return true;
}

/* The type in which the operands meet; NULL after an error. */
static const Type *operand_type(Elab *e, const Node *call, const Function *function,
                                const Value *values)
{
    const uint32_t count = WEFT_MIN(function->operands - function->counts, MOST_OPERANDS);
    const Domain domain = function->domain;
    const bool needs_floats =
        domain == ON_FLOATS || (domain == ON_VECTORS && function->build != dot);
    const Type *type = needs_floats ? &e->literals[WEFT_F64] : element_of(values[0].type);
    for (uint32_t i = 0; i < WEFT_MIN(function->operands, MOST_OPERANDS); i++) {
        const Type *next = element_of(values[i].type);
        if (next->scalar == WEFT_BOOL || (is_float(next) && (domain == ON_BITS || i == count))) {
            weft_elab_error(e, call, "'%s' does not work on %s\n%s", function->name,
                            weft_elab_type_name(e, values[i].type),
                            function->build == power ? "for a power that is a float, use .powf()"
                                                     : "convert it with 'as i32'");
            return NULL;
        }
        const Type *common = i < count ? weft_elab_unify(e, call, type, next, false) : type;
        if (!common) {
            weft_elab_mismatch(e, call, function->name, type, next);
            return NULL;
        }
        type = common;
    }
    if (is_narrow(type) && domain != ON_BITS &&
        (domain != ON_ORDER || !literals_fit(e, values, count, type)))
        return &e->scalars[WEFT_I32];
    return weft_elab_settle_type(e, call, type, false);
}

static WeftValue build(Elab *e, const Function *function, WeftValue *x)
{
    const size_t before = e->ir->inst_count;
    /* Folding a polynomial leaves little behind, but takes as long. */
    weft_elab_charge(e, weft_math_find(function->name) || function->build == logarithm ? 1000
                        : function->counts                                             ? 200
                                                                                       : 20);
    if (function->counts && !function->build)
        x[1] = weft_ir_cast(e->ir, weft_ir_type(e->ir, x[0]), x[1]);
    const WeftValue result = function->build ? function->build(e->ir, x)
                                             : weft_ir_binary(e->ir, function->op, x[0], x[1]);
    weft_elab_charge(e, 8 * (e->ir->inst_count - before));
    weft_elab_check_ir(e);
    return result;
}

static Value apply(Elab *e, const Node *call, const Function *function, const Value *values)
{
    uint32_t lanes = weft_elab_lanes(e, call, function->name, values, function->operands);
    const Type *type = lanes ? operand_type(e, call, function, values) : NULL;
    if (!type)
        return poison(e);
    const bool reduces = function->domain == ON_VECTORS;
    WeftValue x[4 * 4] = {0}, results[4];
    for (uint32_t lane = 0; lane < lanes; lane++) {
        for (uint32_t i = 0; i < WEFT_MIN(function->operands, MOST_OPERANDS); i++) {
            const bool is_count = function->counts && i + 1 == function->operands;
            x[reduces ? 4 * i + lane : 4 * lane + i] =
                is_count
                    ? weft_ir_cast(e->ir, WEFT_I32, values[i].leaves[lane % values[i].type->leaves])
                    : weft_elab_lane(e, call, values[i], lane, type);
        }
    }
    lanes = reduces ? 1 : lanes;
    WeftType scalar = type->scalar;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        results[lane] = build(e, function, &x[4 * lane]);
        scalar = weft_ir_type(e->ir, results[lane]);
        weft_elab_check_function(e, call, function->name, &x[4 * lane],
                                 reduces ? 0 : function->operands, results[lane]);
    }
    const Value result =
        weft_elab_lanes_value(e, call, scalar == type->scalar ? type : &e->scalars[scalar], lanes);
    memcpy(result.leaves, results, lanes * sizeof *results);
    return result;
}

bool weft_elab_maths(Elab *e, const Node *call, const char *name, const Value *self,
                     WeftType as_type, Value *out)
{
    if (same(name, "from") && as_type != WEFT_VOID) {
        *out = weft_elab_count_arguments(e, call, name, call->count, 1)
                   ? weft_elab_convert(e, call->list, weft_elab_expression(e, call->list),
                                       &e->scalars[as_type])
                   : poison(e);
        return true;
    }
    Function function;
    if (!find(name, &function) ||
        (function.domain == ON_PATTERNS && !weft_type_info(as_type)->is_float))
        return false;
    *out = poison(e);
    if (!weft_elab_count_arguments(e, call, name, call->count, function.operands - (self != NULL)))
        return true;
    Value values[MOST_OPERANDS] = {self ? *self : poison(e), poison(e), poison(e)};
    Value *next = values + (self != NULL);
    for (const Node *node = call->list; node; node = node->next)
        *next++ = weft_elab_expression(e, node);
    if (function.domain == ON_PATTERNS)
        as_type = weft_elab_unsigned_of(weft_type_info(as_type)->size);
    if (as_type != WEFT_VOID)
        values[0] = weft_elab_convert(e, call->list, values[0], &e->scalars[as_type]);
    *out = apply(e, call, &function, values);
    return true;
}
