/* Instructions that multiply and add.
 *
 * Floats are never fused in a way that shows. But a sample that has just become a float takes few
 * values, so a fused form can be tried on every one, and used if it gives the same bits. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "zeta/emit/llvm/emitter.h"

enum { MAX_CODES = 1 << 16 };

/* code * high + (scales ? code * low : low), with the second product rounded. */
typedef struct Fused {
    float high, low;
    bool scales;
} Fused;

static bool is_code(const WeftEmitter *e, WeftValue value)
{
    const WeftInst *inst = &e->ir->insts[value];
    return inst->op == WEFT_OP_CAST &&
           weft_type_info(e->ir->insts[inst->args[0]].type)->is_integer &&
           weft_emit_within(e, value, -MAX_CODES, MAX_CODES);
}

static bool is_same(float a, float b)
{
    uint32_t bits[2];
    memcpy(&bits[0], &a, sizeof a);
    memcpy(&bits[1], &b, sizeof b);
    return bits[0] == bits[1] && isfinite(a);
}

/* Whether it always equals (code + shift) * by, or that sum divided by `by`. */
static bool agrees(Fused fused, WeftInterval codes, WeftOp op, float shift, float by)
{
    for (int32_t whole = (int32_t)codes.low; whole <= (int32_t)codes.high; whole++) {
        const float code = (float)whole, sum = code + shift;
        const float rest = fused.scales ? code * fused.low : fused.low;
        if (!is_same(fmaf(code, fused.high, rest), op == WEFT_OP_DIV ? sum / by : sum * by))
            return false;
    }
    return true;
}

bool weft_emit_fused(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at], *sum = &e->ir->insts[inst->args[0]];
    WeftScalar by, shift = {0};
    if ((inst->op != WEFT_OP_MUL && inst->op != WEFT_OP_DIV) || inst->type != WEFT_F32 ||
        e->isa->family == WEFT_ISA_SSE2 || !e->values[inst->args[0]].reg.type.lanes ||
        !weft_ir_constant(e->ir, inst->args[1], &by) || !(fabs(by.f) > 0x1p-30) ||
        !(fabs(by.f) < 0x1p30))
        return false;
    WeftValue code = inst->args[0];
    Fused fused;
    if (inst->op == WEFT_OP_DIV) {
        const float high = (float)(1 / by.f);
        fused = (Fused){high, (float)(1 / by.f - high), true};
    } else if ((sum->op == WEFT_OP_ADD || sum->op == WEFT_OP_SUB) &&
               weft_ir_constant(e->ir, sum->args[1], &shift) && fabs(shift.f) <= MAX_CODES) {
        code = sum->args[0];
        shift.f = sum->op == WEFT_OP_SUB ? -shift.f : shift.f;
        fused = (Fused){(float)by.f, (float)(shift.f * by.f), false};
    } else {
        return false;
    }
    if (!is_code(e, code) || !agrees(fused, e->ranges[code], inst->op, (float)shift.f, (float)by.f))
        return false;

    WeftLl args[3] = {weft_emit_vector(e, code)};
    args[1] = weft_ll_float(e->w, args[0].type, fused.high);
    args[2] = weft_ll_float(e->w, args[0].type, fused.low);
    if (fused.scales)
        args[2] = weft_ll_binary(e->w, "fmul", args[0], args[2]);
    char name[32];
    (void)snprintf(name, sizeof name, "fma.v%df32", args[0].type.lanes);
    e->values[at] = (WeftLanes){.reg = weft_ll_call(e->w, args[0].type, name, 3, args)};
    return true;
}

/* The i16 lanes that an i32 was widened from, or those of a small constant; else no value. */
static WeftLl words_of(WeftEmitter *e, WeftValue value)
{
    const WeftInst *inst = &e->ir->insts[value];
    const WeftTypeInfo *from = weft_type_info(e->ir->insts[inst->args[0]].type);
    if (!weft_emit_within(e, value, INT16_MIN, INT16_MAX))
        return (WeftLl){0};
    if (inst->op == WEFT_OP_CONST)
        return weft_ll_int(e->w, weft_ll_ints(16, e->each.lanes), inst->imm.i);
    if (inst->op != WEFT_OP_CAST || !from->is_integer || from->size > 2)
        return (WeftLl){0};
    return weft_ll_resize(e->w, weft_emit_vector(e, inst->args[0]), 16, from->is_signed);
}

bool weft_emit_two_products(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    const int lanes = e->each.lanes;
    const WeftLl like = {.type = weft_ll_ints(32, lanes)};
    if (inst->op != WEFT_OP_ADD || inst->type != WEFT_I32 ||
        !weft_simd_has(e, WEFT_SIMD_MUL_ADD_PAIRS, like))
        return false;
    WeftLl factors[2][2];
    for (int i = 0; i < 4; i++) {
        const WeftInst *product = &e->ir->insts[inst->args[i / 2]];
        if (product->op != WEFT_OP_MUL || !e->values[inst->args[i / 2]].reg.type.lanes)
            return false;
        factors[i % 2][i / 2] = words_of(e, product->args[i % 2]);
        if (!factors[i % 2][i / 2].type.kind)
            return false;
    }
    int32_t picks[2 * WEFT_MAX_LANES] = {0};
    for (int i = 0; i < 2 * lanes; i++)
        picks[i] = i % 2 * lanes + i / 2;
    WeftLl pairs[2];
    for (int i = 0; i < 2; i++)
        pairs[i] = weft_ll_shuffle(e->w, factors[i][0], factors[i][1], picks, 2 * lanes);
    e->values[at] = (WeftLanes){.reg = weft_simd(e, WEFT_SIMD_MUL_ADD_PAIRS, pairs[0], pairs[1])};
    return true;
}
