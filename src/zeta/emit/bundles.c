/* Finding the accesses that can be made together, as the channels of a packed pixel can. */
#include "zeta/emit/emitter.h"

enum { SEARCH_LIMIT = 1024 }; /* Instructions ahead; it keeps the search linear. */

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

WeftLabel weft_emit_span(WeftEmitter *e, const WeftBundle *bundle, WeftLl first, WeftLl also,
                         WeftSpan *span)
{
    WeftWriter *w = e->w;
    const uint32_t array = e->ir->insts[bundle->members[0]].ref;
    span->size = weft_emit_size(e->ir->arrays[array].type);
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
