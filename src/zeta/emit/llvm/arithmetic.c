/* Arithmetic, on scalars and vectors alike. Inactive lanes hold anything, so no form used here may
 * trap or give poison on any input, whatever the ranges say. */
#include <math.h>
#include <string.h>

#include "zeta/emit/llvm/emitter.h"

static const WeftLl none = {0};

typedef enum Form { FORM_OTHER, FORM_BINARY, FORM_COMPARE, FORM_INTRINSIC } Form;

typedef struct Spelling {
    Form form;
    const char *of_unsigned, *of_signed, *of_float;
} Spelling;

/* A missing name sends the operation to emit_special(). */
static const Spelling spellings[WEFT_OP_COUNT] = {
    [WEFT_OP_ADD] = {FORM_BINARY, "add", "add", "fadd"},
    [WEFT_OP_SUB] = {FORM_BINARY, "sub", "sub", "fsub"},
    [WEFT_OP_MUL] = {FORM_BINARY, "mul", "mul", "fmul"},
    [WEFT_OP_DIV] = {FORM_BINARY, NULL, NULL, "fdiv"},
    [WEFT_OP_AND] = {FORM_BINARY, "and", "and", NULL},
    [WEFT_OP_OR] = {FORM_BINARY, "or", "or", NULL},
    [WEFT_OP_XOR] = {FORM_BINARY, "xor", "xor", NULL},
    [WEFT_OP_EQ] = {FORM_COMPARE, "icmp eq", "icmp eq", "fcmp oeq"},
    [WEFT_OP_NE] = {FORM_COMPARE, "icmp ne", "icmp ne", "fcmp une"},
    [WEFT_OP_LT] = {FORM_COMPARE, "icmp ult", "icmp slt", "fcmp olt"},
    [WEFT_OP_LE] = {FORM_COMPARE, "icmp ule", "icmp sle", "fcmp ole"},
    [WEFT_OP_MIN] = {FORM_INTRINSIC, "umin", "smin", NULL},
    [WEFT_OP_MAX] = {FORM_INTRINSIC, "umax", "smax", NULL},
    [WEFT_OP_ABS] = {FORM_INTRINSIC, NULL, NULL, "fabs"},
    [WEFT_OP_SQRT] = {FORM_INTRINSIC, NULL, NULL, "sqrt"},
    [WEFT_OP_COUNT_ONES] = {FORM_INTRINSIC, "ctpop", "ctpop", NULL},
};

int weft_emit_truth(WeftLl condition)
{
    if (!condition.text || condition.type.bits != 1 || condition.type.lanes)
        return -1;
    return strcmp(condition.text, "true") == 0;
}

/* No vector unit divides integers, but the quotient of two doubles truncates to the right one. */
static WeftLl divide_as_doubles(WeftWriter *w, WeftLl a, WeftLl b, bool is_signed)
{
    const WeftLlType doubles = {'f', 64, a.type.lanes};
    const char *to_float = is_signed ? "sitofp" : "uitofp";
    const WeftLl top = weft_ll_convert(w, to_float, a, doubles);
    const WeftLl quotient =
        weft_ll_binary(w, "fdiv", top, weft_ll_convert(w, to_float, b, doubles));
    return weft_ll_convert(w, is_signed ? "fptosi" : "fptoui", quotient, a.type);
}

static WeftLl divide(WeftEmitter *e, const WeftInst *inst, WeftLl a, WeftLl b)
{
    WeftWriter *w = e->w;
    const bool is_signed = weft_type_info(inst->type)->is_signed, is_rem = inst->op == WEFT_OP_REM;
    const char *name = is_rem ? (is_signed ? "srem" : "urem") : (is_signed ? "sdiv" : "udiv");
    WeftScalar constant;
    if (weft_ir_constant(e->ir, inst->args[1], &constant) && constant.i != 0 && constant.i != -1)
        return weft_ll_binary(w, name, a, b);

    const WeftLl zero = weft_ll_zero(a.type), one = weft_ll_int(w, a.type, 1);
    const WeftLl by_zero = weft_ll_compare(w, "icmp eq", b, zero);
    WeftLl top = weft_ll_select(w, by_zero, zero, a), bottom = weft_ll_select(w, by_zero, one, b);
    if (is_signed) {
        const WeftLl negates = weft_ll_compare(w, "icmp eq", b, weft_ll_int(w, a.type, -1));
        top = weft_ll_select(w, negates, weft_ll_binary(w, "sub", zero, a), top);
        bottom = weft_ll_select(w, negates, one, bottom);
    }
    if (!a.type.lanes || a.type.bits > 32)
        return weft_ll_binary(w, name, top, bottom);
    const WeftLl quotient = divide_as_doubles(w, top, bottom, is_signed);
    return is_rem ? weft_ll_binary(w, "sub", top, weft_ll_binary(w, "mul", quotient, bottom))
                  : quotient;
}

static WeftLl shift(WeftEmitter *e, const WeftInst *inst, WeftLl a, WeftLl b)
{
    const bool is_signed = weft_type_info(inst->type)->is_signed;
    const char *name = inst->op == WEFT_OP_SHL ? "shl" : is_signed ? "ashr" : "lshr";
    const WeftLanes *count = &e->values[inst->args[1]];
    WeftScalar constant;
    if (weft_ir_constant(e->ir, inst->args[1], &constant))
        return weft_ll_with(e->w, name, a, constant.i & (a.type.bits - 1));
    if (!weft_lanes_uniform(count))
        return weft_ll_binary(e->w, name, a, weft_ll_with(e->w, "and", b, a.type.bits - 1));
    const WeftLl wrapped = weft_ll_with(e->w, "and", count->reg, a.type.bits - 1);
    return weft_ll_binary(e->w, name, a, weft_ll_splat(e->w, wrapped, a.type.lanes));
}

static WeftLl multiply_q15(WeftEmitter *e, const WeftInst *inst, WeftLl a, WeftLl b)
{
    WeftWriter *w = e->w;
    if (weft_simd_has(e, WEFT_SIMD_MUL_Q15, a)) {
        const WeftLl product = weft_simd(e, WEFT_SIMD_MUL_Q15, a, b);
        if (e->isa->family != WEFT_ISA_NEON || e->ranges[inst->args[0]].low > INT16_MIN ||
            e->ranges[inst->args[1]].low > INT16_MIN)
            return product;
        /* Only -32768 squared saturates, to the complement of what it should wrap to. */
        const WeftLl larger = weft_ll_intrinsic(w, "smax", a, b);
        const WeftLl both =
            weft_ll_compare(w, "icmp eq", larger, weft_ll_int(w, a.type, INT16_MIN));
        return weft_ll_binary(w, "xor", product, weft_ll_resize(w, both, 16, true));
    }
    if (weft_simd_has(e, WEFT_SIMD_MUL_HIGH, a)) {
        const WeftLl high = weft_ll_with(w, "shl", weft_simd(e, WEFT_SIMD_MUL_HIGH, a, b), 1);
        const WeftLl low = weft_ll_with(w, "lshr", weft_ll_binary(w, "mul", a, b), 14);
        return weft_ll_binary(w, "add", high,
                              weft_ll_with(w, "lshr", weft_ll_with(w, "add", low, 1), 1));
    }
    const WeftLl wide = weft_ll_resize(w, a, 32, true);
    const WeftLl product = weft_ll_binary(w, "mul", wide, weft_ll_resize(w, b, 32, true));
    return weft_ll_resize(w, weft_ll_with(w, "ashr", weft_ll_with(w, "add", product, 0x4000), 15),
                          16, true);
}

/* SSE2 cannot round, and LLVM would call the C library. Adding and taking away the first number
 * that has no fraction rounds to nearest, and a comparison corrects that. */
static WeftLl round_by_adding(WeftWriter *w, WeftOp op, WeftLl a)
{
    const WeftLl whole = weft_ll_float(w, a.type, ldexp(1, a.type.bits == 32 ? 23 : 52));
    const WeftLl size = weft_ll_intrinsic(w, "fabs", a, none);
    WeftLl near = weft_ll_binary(w, "fsub", weft_ll_binary(w, "fadd", size, whole), whole);
    if (op != WEFT_OP_TRUNC)
        near = weft_ll_intrinsic(w, "copysign", near, a);
    const WeftLl overshot = weft_ll_compare(w, op == WEFT_OP_CEIL ? "fcmp olt" : "fcmp ogt", near,
                                            op == WEFT_OP_TRUNC ? size : a);
    const WeftLl step =
        weft_ll_select(w, overshot, weft_ll_float(w, a.type, 1), weft_ll_zero(a.type));
    near = weft_ll_binary(w, op == WEFT_OP_CEIL ? "fadd" : "fsub", near, step);
    near = weft_ll_intrinsic(w, "copysign", near, a);
    return weft_ll_select(w, weft_ll_compare(w, "fcmp olt", size, whole), near, a);
}

/* Unless both are negative, numbers are in the order of their bits. Some processors compare floats
 * only where they add them, and a long chain leaves those units no time. */
static WeftLl choose_float(WeftEmitter *e, const WeftInst *inst, WeftLl a, WeftLl b)
{
    WeftWriter *w = e->w;
    const bool is_min = inst->op == WEFT_OP_MIN;
    const WeftInterval in_a = e->ranges[inst->args[0]], in_b = e->ranges[inst->args[1]];
    /* Of two zeros the result is b, whatever their signs. */
    const bool is_ordered = in_a.low > 0 || (is_min ? in_b.low > 0 : !signbit(in_b.low));
    if (!e->each.is_long_chain || !a.type.lanes || a.type.bits != 32 ||
        e->isa->family == WEFT_ISA_SSE2 || in_a.maybe_nan || in_b.maybe_nan || !is_ordered)
        return weft_ll_select(w, weft_ll_compare(w, is_min ? "fcmp olt" : "fcmp ogt", a, b), a, b);
    const WeftLl bits = weft_emit_stored_form(e, a);
    return weft_emit_loaded_form(
        e, weft_ll_intrinsic(w, is_min ? "smin" : "smax", bits, weft_emit_stored_form(e, b)),
        inst->type);
}

static WeftLl emit_special(WeftEmitter *e, const WeftInst *inst, const WeftLl *args)
{
    WeftWriter *w = e->w;
    const WeftLl a = args[0], b = args[1], no = weft_ll_zero(weft_ll_ints(1, 0));
    switch (inst->op) {
    case WEFT_OP_DIV:
    case WEFT_OP_REM:
        return divide(e, inst, a, b);
    case WEFT_OP_NEG:
        return a.type.kind == 'f' ? weft_ll_op(w, a.type, "fneg $v", a)
                                  : weft_ll_binary(w, "sub", weft_ll_zero(a.type), a);
    case WEFT_OP_ABS:
        return weft_type_info(inst->type)->is_signed ? weft_ll_intrinsic(w, "abs", a, no) : a;
    case WEFT_OP_MIN:
    case WEFT_OP_MAX:
        return choose_float(e, inst, a, b);
    case WEFT_OP_NOT:
        return weft_ll_with(w, "xor", a, -1);
    case WEFT_OP_SHL:
    case WEFT_OP_SHR:
        return shift(e, inst, a, b);
    case WEFT_OP_LEADING_ZEROS:
        return weft_ll_intrinsic(w, "ctlz", a, no);
    case WEFT_OP_MUL_Q15:
        return multiply_q15(e, inst, a, b);
    case WEFT_OP_SELECT:
        return weft_ll_select(w, a, b, args[2]);
    case WEFT_OP_BITCAST:
        return weft_emit_loaded_form(e, weft_emit_stored_form(e, a), inst->type);
    default:
        if (e->isa->family == WEFT_ISA_SSE2)
            return round_by_adding(w, inst->op, a);
        return weft_ll_intrinsic(w,
                                 inst->op == WEFT_OP_FLOOR  ? "floor"
                                 : inst->op == WEFT_OP_CEIL ? "ceil"
                                                            : "trunc",
                                 a, none);
    }
}

/* Conditions that a guard has decided must stay constants, so that their branches vanish. */
static bool fold_logic(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    for (int side = 0; side < 2; side++) {
        const int truth = weft_emit_truth(e->values[inst->args[side]].reg);
        if (truth < 0)
            continue;
        if (inst->op == WEFT_OP_AND || inst->op == WEFT_OP_OR)
            e->values[at] = e->values[inst->args[truth == (inst->op == WEFT_OP_OR) ? side : !side]];
        else if (inst->op == WEFT_OP_NOT)
            e->values[at] = (WeftLanes){.reg = weft_ll_int(e->w, weft_ll_ints(1, 0), !truth)};
        else if (inst->op == WEFT_OP_SELECT && side == 0)
            e->values[at] = e->values[inst->args[truth ? 1 : 2]];
        else
            return false;
        return true;
    }
    return false;
}

static WeftLl half_of(WeftEmitter *e, WeftLl vector, int half)
{
    return weft_ll_slice(e->w, vector, half * vector.type.lanes / 2, 1, vector.type.lanes / 2);
}

/* Without mask registers, LLVM packs the bools of two registers into one before it combines them,
 * and unpacks them to select. Taken a register at a time, they stay as they are. */
static void keep_halves(WeftEmitter *e, WeftValue at, const char *name, const WeftLl *args)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    const WeftLl *a = e->values[inst->args[0]].halves, *b = e->values[inst->args[1]].halves;
    const bool fills_two = e->isa->family != WEFT_ISA_AVX512 && args[1].type.lanes >= 4 &&
                           weft_ll_bytes(args[1]) == 2 * (int)e->isa->vector_bytes;
    WeftLl halves[2] = {0};
    for (int i = 0; i < 2; i++) {
        if (spellings[inst->op].form == FORM_COMPARE && fills_two) {
            const WeftLl left = half_of(e, args[0], i);
            halves[i] = weft_ll_compare(w, name, left, half_of(e, args[1], i));
        } else if (inst->op == WEFT_OP_SELECT && a[i].type.kind && fills_two) {
            const WeftLl yes = half_of(e, args[1], i);
            halves[i] = weft_ll_select(w, a[i], yes, half_of(e, args[2], i));
        } else if (inst->op == WEFT_OP_NOT && a[i].type.kind) {
            halves[i] = weft_ll_with(w, "xor", a[i], -1);
        } else if (spellings[inst->op].form == FORM_BINARY && a[i].type.kind && b[i].type.kind) {
            halves[i] = weft_ll_binary(w, name, a[i], b[i]);
        } else {
            return;
        }
    }
    if (inst->op == WEFT_OP_SELECT)
        e->values[at].reg = weft_ll_concat(w, halves, 2);
    else
        memcpy(e->values[at].halves, halves, sizeof halves);
}

void weft_emit_arithmetic(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    if (inst->op == WEFT_OP_ASSUME) {
        e->values[at] = e->values[inst->args[0]];
        return;
    }
    if (fold_logic(e, at) || weft_emit_pattern(e, at) || weft_emit_packed_bytes(e, at) ||
        weft_emit_fused(e, at) || weft_emit_two_products(e, at))
        return;
    if (inst->op == WEFT_OP_CAST) {
        weft_emit_cast(e, at);
        return;
    }

    if (spellings[inst->op].form == FORM_COMPARE &&
        weft_emit_edge_test(e, at, spellings[inst->op].of_signed))
        return;

    bool is_uniform = true;
    for (int i = 0; i < 3; i++)
        is_uniform &= weft_lanes_uniform(&e->values[inst->args[i]]);
    WeftLl args[3] = {0};
    for (int i = 0; i < 3 && inst->args[i]; i++)
        args[i] = is_uniform ? e->values[inst->args[i]].reg : weft_emit_vector(e, inst->args[i]);

    const WeftTypeInfo *type = weft_type_info(e->ir->insts[inst->args[0]].type);
    const Spelling *spelling = &spellings[inst->op];
    const char *name = type->is_float    ? spelling->of_float
                       : type->is_signed ? spelling->of_signed
                                         : spelling->of_unsigned;
    WeftLl result;
    if (!name)
        result = emit_special(e, inst, args);
    else if (spelling->form == FORM_BINARY)
        result = weft_ll_binary(e->w, name, args[0], args[1]);
    else if (spelling->form == FORM_COMPARE)
        result = weft_ll_compare(e->w, name, args[0], args[1]);
    else
        result = weft_ll_intrinsic(e->w, name, args[0], args[1]);
    e->values[at] = (WeftLanes){.reg = result, .align = weft_emit_alignment(e, at)};
    keep_halves(e, at, name, args);
}
