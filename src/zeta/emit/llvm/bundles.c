/* Finding the accesses that can be made together, as the channels of a packed pixel can. */
#include <math.h>

#include "zeta/emit/llvm/emitter.h"

enum {
    SEARCH_LIMIT = 1024, /* Instructions ahead; it keeps the search linear. */
    NEAR = 1 << 28       /* The most that a constant, or a term, may move an access from its row. */
};

static bool joins(const WeftEmitter *e, const WeftBundle *bundle, WeftValue at, int reach,
                  int32_t *distance)
{
    const WeftValue first = bundle->members[0];
    const WeftInst *leader = &e->ir->insts[first], *inst = &e->ir->insts[at];
    if (inst->op != leader->op || e->values[at].done || e->values[at].stores ||
        !(e->spread[inst->args[0]] & WEFT_SPREAD_VALUE) ||
        weft_emit_in_range(e, at) != weft_emit_in_range(e, first) ||
        !weft_sum_distance(&e->sums[leader->args[0]], &e->sums[inst->args[0]], distance) ||
        *distance >= bundle->low + reach || *distance <= bundle->high - reach)
        return false;
    for (int i = 0; i < bundle->count; i++) {
        if (bundle->distances[i] == *distance)
            return false;
    }
    return true;
}

/* Members lie within `reach` consecutive elements. Loads move up to the first and stores down to
 * the last, so the search ends at anything that they could not be moved across. */
WeftBundle weft_emit_find_bundle(const WeftEmitter *e, WeftValue first, int reach, int limit)
{
    const WeftInst *leader = &e->ir->insts[first];
    WeftBundle bundle = {.members = {first}, .count = 1};
    for (WeftValue at = first + 1; at < first + SEARCH_LIMIT && bundle.count < limit; at++) {
        const WeftInst *inst = &e->ir->insts[at];
        int32_t distance;
        if (weft_op_info(inst->op)->op_class == WEFT_CLASS_REGION)
            break;
        if (!weft_op_has(inst->op, WEFT_TRAIT_ARRAY) || inst->op == WEFT_OP_LENGTH ||
            inst->ref != leader->ref)
            continue;
        if (joins(e, &bundle, at, reach, &distance)) {
            bundle.members[bundle.count] = at;
            bundle.distances[bundle.count++] = distance;
            bundle.low = WEFT_MIN(bundle.low, distance);
            bundle.high = WEFT_MAX(bundle.high, distance);
        } else if (leader->op == WEFT_OP_STORE || weft_op_has(inst->op, WEFT_TRAIT_WRITES)) {
            break;
        }
    }
    return bundle;
}

static bool has_row(const WeftEmitter *e, const WeftInst *inst)
{
    const WeftSum *sum = &e->sums[inst->args[0]];
    if ((inst->op != WEFT_OP_LOAD && inst->op != WEFT_OP_STORE) || sum->count == 0 ||
        (sum->count > 1 && sum->terms[sum->count - 2].value >= e->each.at))
        return false;
    const WeftTerm *moving = &sum->terms[sum->count - 1];
    const double reach = NEAR / fabs((double)(int32_t)moving->factor);
    return moving->value >= e->each.at && sum->constant + NEAR <= 2U * NEAR &&
           weft_emit_within(e, moving->value, -reach, reach);
}

/* An index wraps at 32 bits and an address does not, so a row is widened from a point below all
 * that its accesses add: from there, a sum that is in range cannot have wrapped. */
void weft_emit_rows(WeftEmitter *e)
{
    WeftWriter *w = e->w;
    for (WeftValue at = e->each.at + 1; at < e->partners[e->each.at]; at++) {
        const WeftInst *inst = &e->ir->insts[at];
        if (!has_row(e, inst))
            continue;
        const WeftSum *sum = &e->sums[inst->args[0]];
        WeftLl start = weft_ll_i32(w, -2 * (int64_t)NEAR);
        for (uint32_t i = 0; i + 1 < sum->count; i++) {
            const WeftLl term = e->values[sum->terms[i].value].reg;
            start =
                weft_ll_binary(w, "add", start, weft_ll_with(w, "mul", term, sum->terms[i].factor));
        }
        start = weft_ll_with(w, "add", weft_ll_resize(w, start, 64, true), 2 * (int64_t)NEAR);
        /* `freeze` keeps LLVM from taking the sum apart again. */
        if (sum->count > 1)
            start = weft_ll_op(w, start.type, "freeze $v", start);
        e->facts[at].row = weft_ll_index(w, e->arrays[inst->ref].address, start,
                                         weft_emit_size(e->ir->arrays[inst->ref].type));
    }
}

/* The address of offset `low` of an access's pattern, from its row; no value if it has none. */
static WeftLl address_in_row(WeftEmitter *e, WeftValue access, int64_t low, int size)
{
    WeftWriter *w = e->w;
    const WeftValue index = e->ir->insts[access].args[0];
    const WeftSum *sum = &e->sums[index];
    if (!e->facts[access].row.type.kind || e->mask.type.kind || !weft_emit_in_range(e, access))
        return (WeftLl){0};
    const WeftTerm *term = &sum->terms[sum->count - 1];
    const WeftLanes *moving = &e->values[term->value];
    if (!moving->offsets)
        return (WeftLl){0};
    const WeftLl first = weft_ll_with(w, "add", moving->reg, moving->offsets[0]);
    const WeftLl along =
        weft_ll_with(w, "mul", weft_ll_resize(w, first, 64, true), (int32_t)term->factor);
    const int64_t rest = (int32_t)sum->constant + low - e->values[index].offsets[0];
    return weft_ll_offset(w, weft_ll_index(w, e->facts[access].row, along, size), rest * size);
}

WeftLabel weft_emit_span(WeftEmitter *e, const WeftBundle *bundle, int64_t low, WeftLl also,
                         WeftSpan *span)
{
    WeftWriter *w = e->w;
    const WeftInst *leader = &e->ir->insts[bundle->members[0]];
    const uint32_t array = leader->ref;
    const WeftLl first = weft_ll_with(w, "add", e->values[leader->args[0]].reg, low);
    span->size = weft_emit_size(e->ir->arrays[array].type);
    span->address = address_in_row(e, bundle->members[0], low, span->size);
    if (!span->address.type.kind)
        span->address = weft_ll_index(w, e->arrays[array].address, first, span->size);
    WeftLl condition = also;
    if (!weft_emit_in_range(e, bundle->members[0])) {
        const WeftLl end =
            weft_ll_with(w, "add", weft_ll_resize(w, first, 64, false), span->length);
        condition = weft_ll_compare(w, "icmp ule", end,
                                    weft_ll_resize(w, e->arrays[array].length, 64, false));
        if (also.type.kind)
            condition = weft_ll_binary(w, "and", condition, also);
    }
    if (!condition.type.kind)
        return 0;
    const WeftLabel slow = weft_ll_label(w);
    weft_ll_expect(w, condition, slow);
    return slow;
}

WeftLl weft_emit_member_indices(WeftEmitter *e, const WeftBundle *bundle, int member)
{
    const WeftLl indices = weft_emit_vector(e, e->ir->insts[bundle->members[0]].args[0]);
    return weft_ll_with(e->w, "add", indices, bundle->distances[member]);
}
