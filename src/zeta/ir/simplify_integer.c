/* Exact rewrite rules for integers. Sums end as `x + c` or `c - x` with the constant outermost, so
 * that equal addresses are one value, and near ones differ only in that constant. */
#include "zeta/ir/builder.h"

/* `offset` plus or minus `value`, which is 0 in a constant. */
typedef struct Term {
    WeftValue value;
    bool negated;
    uint64_t offset;
} Term;

/* Addresses have these types. Narrower ones hold pixels, where regrouping would only add work. */
static bool is_wide(WeftType type)
{
    return weft_type_info(type)->size >= 4;
}

static WeftValue with_constant(WeftIr *ir, WeftOp op, WeftValue a, uint64_t constant)
{
    return weft_ir_binary(ir, op, a, weft_ir_int(ir, weft_ir_type(ir, a), (int64_t)constant));
}

static Term term_of(const WeftIr *ir, WeftValue value)
{
    const WeftInst *inst = &ir->insts[value];
    WeftScalar constant;
    if (inst->op == WEFT_OP_CONST)
        return (Term){0, false, inst->imm.u};
    if (inst->op == WEFT_OP_NEG)
        return (Term){inst->args[0], true, 0};
    if (inst->op == WEFT_OP_ADD && weft_ir_constant(ir, inst->args[1], &constant))
        return (Term){inst->args[0], false, constant.u};
    if (inst->op == WEFT_OP_SUB && weft_ir_constant(ir, inst->args[0], &constant))
        return (Term){inst->args[1], true, constant.u};
    return (Term){value, false, 0};
}

static Term negate(Term term)
{
    return (Term){term.value, !term.negated, 0 - term.offset};
}

/* Builds a term, unless that would only make `inst` again. */
static WeftValue build_term(WeftIr *ir, const WeftInst *inst, Term term)
{
    const bool has_offset = weft_scalar_wrap(inst->type, term.offset).u != 0;
    if (term.value && !term.negated && !has_offset)
        return term.value;
    if (term.value && !has_offset) {
        const bool again = inst->op == WEFT_OP_NEG && inst->args[0] == term.value;
        return again ? 0 : weft_ir_unary(ir, WEFT_OP_NEG, term.value);
    }
    const WeftValue offset = weft_ir_int(ir, inst->type, (int64_t)term.offset);
    if (!term.value)
        return offset;
    const WeftOp op = term.negated ? WEFT_OP_SUB : WEFT_OP_ADD;
    const WeftValue a = term.negated ? offset : term.value, b = term.negated ? term.value : offset;
    const bool again = inst->op == op && inst->args[0] == a && inst->args[1] == b;
    return again ? 0 : weft_ir_binary(ir, op, a, b);
}

static bool says_nothing(WeftType type, WeftInterval range)
{
    const WeftInterval all = weft_range_of_type(type);
    return range.low <= all.low && range.high >= all.high;
}

/* Regrouping is always exact, but a new partial result that may wrap would lose `inst`'s range. */
static bool keeps_range(const WeftIr *ir, const WeftInst *inst, WeftOp op, WeftInterval a,
                        WeftInterval b)
{
    return !says_nothing(inst->type, weft_range_integer(op, inst->type, a, b, false)) ||
           says_nothing(inst->type, weft_range_of(ir, &ir->builder->walk, inst));
}

/* (p + q) + r becomes p + (q + r) if only p changes in a loop, which q + r can then leave. */
static WeftValue group_invariants(WeftIr *ir, const WeftInst *inst)
{
    for (int side = 0; side < 4; side++) {
        const WeftInst sum = ir->insts[inst->args[side / 2]];
        const WeftValue p = sum.args[side % 2], q = sum.args[1 - side % 2];
        const WeftValue r = inst->args[1 - side / 2];
        const WeftPlace *places = ir->builder->places;
        if (sum.op == WEFT_OP_ADD && places[p].level > WEFT_MAX(places[q].level, places[r].level) &&
            keeps_range(ir, inst, WEFT_OP_ADD, weft_ir_range(ir, q), weft_ir_range(ir, r)))
            return weft_ir_binary(ir, WEFT_OP_ADD, p, weft_ir_binary(ir, WEFT_OP_ADD, q, r));
    }
    return 0;
}

static WeftValue simplify_plain_sum(WeftIr *ir, const WeftInst *inst)
{
    const WeftInst left = ir->insts[inst->args[0]];
    if (inst->op == WEFT_OP_ADD)
        return is_wide(inst->type) ? group_invariants(ir, inst) : 0;
    if (left.op == WEFT_OP_ADD && (left.args[0] == inst->args[1] || left.args[1] == inst->args[1]))
        return left.args[left.args[0] == inst->args[1]];
    return 0;
}

static WeftValue simplify_sum(WeftIr *ir, const WeftInst *inst)
{
    Term a = term_of(ir, inst->args[0]), b = term_of(ir, inst->args[1]);
    const bool is_plain = a.value == inst->args[0] && b.value == inst->args[1];
    if (inst->op == WEFT_OP_SUB)
        b = negate(b);
    const uint64_t offset = a.offset + b.offset;
    if (a.value == b.value && a.negated != b.negated)
        return weft_ir_int(ir, inst->type, (int64_t)offset);
    if (!a.value || !b.value) {
        const Term only = a.value ? a : b;
        return build_term(ir, inst, (Term){only.value, only.negated, offset});
    }
    if (is_plain)
        return simplify_plain_sum(ir, inst);
    if (a.negated && !b.negated) {
        const Term first = a;
        a = b;
        b = first;
    }
    const WeftOp op = a.negated == b.negated ? WEFT_OP_ADD : WEFT_OP_SUB;
    if (!is_wide(inst->type) ||
        !keeps_range(ir, inst, op, weft_ir_range(ir, a.value), weft_ir_range(ir, b.value)))
        return 0;
    return build_term(ir, inst,
                      (Term){weft_ir_binary(ir, op, a.value, b.value), a.negated, offset});
}

static WeftValue simplify_product(WeftIr *ir, const WeftInst *inst, WeftScalar factor)
{
    WeftValue inner;
    WeftScalar inner_factor;
    if (factor.u <= 1)
        return inst->args[factor.u == 0];
    if (factor.u == weft_scalar_wrap(inst->type, UINT64_MAX).u)
        return weft_ir_unary(ir, WEFT_OP_NEG, inst->args[0]);
    if (weft_ir_match(ir, inst->args[0], WEFT_OP_MUL, &inner, &inner_factor))
        return with_constant(ir, WEFT_OP_MUL, inner, inner_factor.u * factor.u);
    const Term term = term_of(ir, inst->args[0]);
    if (term.value == inst->args[0] || !is_wide(inst->type) ||
        !keeps_range(ir, inst, WEFT_OP_MUL, weft_ir_range(ir, term.value),
                     weft_ir_range(ir, inst->args[1])))
        return 0;
    const WeftValue product = weft_ir_binary(ir, WEFT_OP_MUL, term.value, inst->args[1]);
    return build_term(ir, inst, (Term){product, term.negated, term.offset * factor.u});
}

/* x * scale + offset, with constants small enough to be exact in any sum or product here. */
typedef struct Affine {
    WeftValue x;
    int64_t scale, offset;
} Affine;

static int64_t as_signed(WeftType type, uint64_t bits)
{
    const uint64_t sign = UINT64_C(1) << (8 * weft_type_info(type)->size - 1);
    return (int64_t)(((bits & (2 * sign - 1)) ^ sign) - sign);
}

static bool is_small(int64_t number)
{
    return number >= INT32_MIN && number <= INT32_MAX;
}

static Affine affine_of(const WeftIr *ir, WeftValue value)
{
    const WeftType type = weft_ir_type(ir, value);
    const Term term = term_of(ir, value);
    Affine affine = {term.value, 1, as_signed(type, term.offset)};
    WeftScalar factor;
    if (weft_ir_match(ir, term.value, WEFT_OP_MUL, &affine.x, &factor))
        affine.scale = as_signed(type, factor.u);
    if (!affine.x || !is_small(affine.scale) || !is_small(affine.offset))
        return (Affine){value, 1, 0};
    if (term.negated)
        affine.scale = -affine.scale;
    return affine;
}

static bool never_wraps(const WeftIr *ir, Affine affine)
{
    const WeftInterval x = weft_ir_range(ir, affine.x);
    const double p = x.low * (double)affine.scale, q = x.high * (double)affine.scale;
    const double low = WEFT_MIN(p, q), high = WEFT_MAX(p, q), offset = (double)affine.offset;
    return weft_range_fits(WEFT_I64, low, high) &&
           weft_range_fits(weft_ir_type(ir, affine.x), low + offset, high + offset);
}

static uint64_t floor_shift(int64_t number, unsigned count)
{
    return number < 0 ? ~(~(uint64_t)number >> count) : (uint64_t)number >> count;
}

/* (min(x, limit) + c) >> n is min((x + c) >> n, (limit + c) >> n) if neither sum wraps, and so for
 * max. That leaves a clamp next to a narrowing cast, where the two are one saturating pack. */
static WeftValue shift_before_clamp(WeftIr *ir, Affine sum, unsigned count)
{
    const WeftInst choice = ir->insts[sum.x];
    if (sum.scale != 1 || (choice.op != WEFT_OP_MIN && choice.op != WEFT_OP_MAX) ||
        !weft_ir_constant(ir, choice.args[1], NULL))
        return 0;
    WeftValue shifted[2];
    for (int i = 0; i < 2; i++) {
        if (sum.offset != 0 && !never_wraps(ir, (Affine){choice.args[i], 1, sum.offset}))
            return 0;
    }
    for (int i = 0; i < 2; i++) {
        const WeftValue moved =
            with_constant(ir, WEFT_OP_ADD, choice.args[i], (uint64_t)sum.offset);
        shifted[i] = with_constant(ir, WEFT_OP_SHR, moved, count);
    }
    return weft_ir_binary(ir, choice.op, shifted[0], shifted[1]);
}

static WeftValue simplify_right_shift(WeftIr *ir, WeftValue a, unsigned count)
{
    const WeftTypeInfo *info = weft_type_info(weft_ir_type(ir, a));
    const unsigned width = 8u * info->size;
    WeftValue inner;
    WeftScalar earlier;
    if (weft_ir_match(ir, a, WEFT_OP_SHR, &inner, &earlier) && earlier.u < width - count)
        return with_constant(ir, WEFT_OP_SHR, inner, earlier.u + count);

    const Affine affine = affine_of(ir, a);
    const WeftValue clamped = shift_before_clamp(ir, affine, count);
    if (clamped || affine.x == a || !never_wraps(ir, affine))
        return clamped;
    const uint64_t dropped = (UINT64_C(1) << count) - 1;
    WeftValue scaled;
    if (((uint64_t)affine.scale & dropped) == 0)
        scaled = with_constant(ir, WEFT_OP_MUL, affine.x, floor_shift(affine.scale, count));
    else if (affine.scale == 1 && ((uint64_t)affine.offset & dropped) == 0 && width >= 32)
        scaled = with_constant(ir, WEFT_OP_SHR, affine.x, count);
    else
        return 0;
    return with_constant(ir, WEFT_OP_ADD, scaled, floor_shift(affine.offset, count));
}

static WeftValue simplify_shift(WeftIr *ir, const WeftInst *inst, WeftScalar given)
{
    const unsigned count = (unsigned)given.u & (8u * weft_type_info(inst->type)->size - 1) & 63;
    if (count == 0)
        return inst->args[0];
    if (count != given.u)
        return with_constant(ir, inst->op, inst->args[0], count);
    if (inst->op == WEFT_OP_SHR)
        return simplify_right_shift(ir, inst->args[0], count);
    if (is_wide(inst->type))
        return with_constant(ir, WEFT_OP_MUL, inst->args[0], UINT64_C(1) << count);
    return 0;
}

static WeftValue simplify_division(WeftIr *ir, const WeftInst *inst, WeftScalar divisor)
{
    const WeftValue a = inst->args[0];
    const WeftInterval range = weft_ir_range(ir, a), by = weft_ir_range(ir, inst->args[1]);
    const bool divides = inst->op == WEFT_OP_DIV;
    if (divisor.u == 0 || (divisor.u == 1 && !divides))
        return weft_ir_int(ir, inst->type, 0);
    if (divisor.u == 1 || (!divides && range.low >= 0 && range.high < by.low))
        return a;
    if (range.low < 0 || by.low < 0 || (divisor.u & (divisor.u - 1)) != 0)
        return 0;
    unsigned count = 0;
    while (divisor.u >> count > 1)
        count++;
    return divides ? with_constant(ir, WEFT_OP_SHR, a, count)
                   : with_constant(ir, WEFT_OP_AND, a, divisor.u - 1);
}

static WeftValue simplify_low_bits(WeftIr *ir, const WeftInst *inst, uint64_t mask)
{
    const WeftInterval range = weft_ir_range(ir, inst->args[0]);
    if (range.low >= 0 && range.high <= weft_ir_range(ir, inst->args[1]).low)
        return inst->args[0];
    const Affine affine = affine_of(ir, inst->args[0]);
    if (((uint64_t)affine.scale & mask) == 0)
        return weft_ir_int(ir, inst->type, (int64_t)((uint64_t)affine.offset & mask));
    return 0;
}

static WeftValue simplify_logic(WeftIr *ir, const WeftInst *inst)
{
    const WeftValue a = inst->args[0], b = inst->args[1];
    const WeftInst right = ir->insts[b];
    if (a == b)
        return inst->op == WEFT_OP_XOR ? weft_ir_int(ir, inst->type, 0) : a;
    if (right.op == WEFT_OP_NOT && right.args[0] == a)
        return weft_ir_int(ir, inst->type, inst->op == WEFT_OP_AND ? 0 : -1);
    if (right.op != WEFT_OP_CONST)
        return 0;
    const uint64_t mask = right.imm.u;
    if (mask == 0)
        return inst->op == WEFT_OP_AND ? b : a;
    if (mask == weft_scalar_wrap(inst->type, UINT64_MAX).u) {
        if (inst->op == WEFT_OP_XOR)
            return weft_ir_unary(ir, WEFT_OP_NOT, a);
        return inst->op == WEFT_OP_AND ? a : b;
    }
    WeftValue inner;
    WeftScalar inner_mask;
    if (weft_ir_match(ir, a, inst->op, &inner, &inner_mask))
        return weft_ir_binary(ir, inst->op, inner, with_constant(ir, inst->op, b, inner_mask.u));
    const bool keeps_low_bits = inst->op == WEFT_OP_AND && (mask & (mask + 1)) == 0;
    return keeps_low_bits ? simplify_low_bits(ir, inst, mask) : 0;
}

WeftValue weft_simplify_integer(WeftIr *ir, const WeftInst *inst)
{
    WeftScalar right;
    const bool by_constant = weft_ir_constant(ir, inst->args[1], &right);
    switch (inst->op) {
    case WEFT_OP_ADD:
    case WEFT_OP_SUB:
        return simplify_sum(ir, inst);
    case WEFT_OP_NEG:
        return build_term(ir, inst, negate(term_of(ir, inst->args[0])));
    case WEFT_OP_MUL:
        return by_constant ? simplify_product(ir, inst, right) : 0;
    case WEFT_OP_DIV:
    case WEFT_OP_REM:
        return by_constant ? simplify_division(ir, inst, right) : 0;
    case WEFT_OP_SHL:
    case WEFT_OP_SHR:
        return by_constant ? simplify_shift(ir, inst, right) : 0;
    case WEFT_OP_AND:
    case WEFT_OP_OR:
    case WEFT_OP_XOR:
        return simplify_logic(ir, inst);
    default:
        return 0;
    }
}
