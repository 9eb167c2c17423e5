#include "zeta/ir/sums.h"

#include <string.h>

bool weft_type_is_index(WeftType type)
{
    return type == WEFT_I32 || type == WEFT_U32;
}

/* Adds `factor` times `other` to `sum`. False if that has too many terms. */
static bool add(WeftSum *sum, const WeftSum *other, uint32_t factor)
{
    WeftSum result = {.constant = sum->constant + factor * other->constant};
    for (uint32_t i = 0, j = 0; i < sum->count || j < other->count;) {
        const WeftValue left = i < sum->count ? sum->terms[i].value : UINT32_MAX;
        const WeftValue right = j < other->count ? other->terms[j].value : UINT32_MAX;
        WeftTerm term = {.value = WEFT_MIN(left, right)};
        if (left == term.value)
            term.factor += sum->terms[i++].factor;
        if (right == term.value)
            term.factor += factor * other->terms[j++].factor;
        if (term.factor == 0)
            continue;
        if (result.count == WEFT_SUM_TERMS)
            return false;
        result.terms[result.count++] = term;
    }
    *sum = result;
    return true;
}

static bool expand(const WeftIr *ir, const WeftInst *inst, const WeftSum *sums, WeftSum *out)
{
    const WeftSum *a = &sums[inst->args[0]], *b = &sums[inst->args[1]];
    switch (inst->op) {
    case WEFT_OP_CONST:
        out->constant = (uint32_t)inst->imm.u;
        return true;
    case WEFT_OP_ADD:
        return add(out, a, 1) && add(out, b, 1);
    case WEFT_OP_SUB:
        return add(out, a, 1) && add(out, b, UINT32_MAX);
    case WEFT_OP_NEG:
        return add(out, a, UINT32_MAX);
    case WEFT_OP_MUL:
        if (a->count == 0)
            return add(out, b, a->constant);
        return b->count == 0 && add(out, a, b->constant);
    case WEFT_OP_SHL:
        return b->count == 0 && add(out, a, UINT32_C(1) << (b->constant & 31));
    case WEFT_OP_CAST:
    case WEFT_OP_BITCAST:
    case WEFT_OP_ASSUME:
        return weft_type_is_index(ir->insts[inst->args[0]].type) && add(out, a, 1);
    default:
        return false;
    }
}

void weft_ir_sums(const WeftIr *ir, WeftSum *sums)
{
    for (WeftValue at = 0; at < ir->inst_count; at++) {
        WeftSum sum = {0};
        if (!weft_type_is_index(ir->insts[at].type) || !expand(ir, &ir->insts[at], sums, &sum))
            sum = (WeftSum){.terms = {{at, 1}}, .count = 1};
        sums[at] = sum;
    }
}

bool weft_sum_distance(const WeftSum *a, const WeftSum *b, int32_t *distance)
{
    *distance = (int32_t)(b->constant - a->constant);
    return memcmp(a->terms, b->terms, sizeof a->terms) == 0;
}
