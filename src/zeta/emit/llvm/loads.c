/* Loads whose index differs between lanes. */
#include "zeta/emit/llvm/emitter.h"

/* A pattern that spreads wider than this many bytes a lane is loaded lane by lane. */
enum { MAX_BYTES_PER_LANE = 16 };

/* The lane size in which a load is best delivered: a shuffle widens at no cost. */
static int delivered_bytes(const WeftEmitter *e, WeftValue load)
{
    const WeftTypeInfo *type = weft_type_info(e->ir->insts[load].type);
    const bool widens = type->is_integer && !type->is_signed;
    return widens ? WEFT_MAX(type->size, WEFT_MIN(e->facts[load].widen_to, 4)) : type->size;
}

void weft_emit_deliver(WeftEmitter *e, WeftValue load, WeftLl bits)
{
    const WeftType type = e->ir->insts[load].type;
    const WeftTypeInfo *info = weft_type_info(type);
    const bool packs = bits.type.bits == 32 && info->size < 4 && e->isa->family != WEFT_ISA_NEON;
    const WeftLl exact = packs && weft_simd_has(e, weft_simd_pack(info->size * 8, false), bits)
                             ? weft_emit_saturate(e, bits, info->size * 8, false)
                             : weft_ll_resize(e->w, bits, info->size * 8, false);
    WeftLanes *value = &e->values[load];
    *value = (WeftLanes){.reg = weft_emit_loaded_form(e, exact, type), .done = true};
    if (bits.type.bits > exact.type.bits && info->is_integer && !info->is_signed)
        value->wide = value->loose = bits;
}

static void note_origin(WeftEmitter *e, WeftValue load, const WeftPicks *picks)
{
    const WeftInst *inst = &e->ir->insts[load];
    if (inst->type == WEFT_BOOL || (e->arrays[inst->ref].is_written &&
                                    !(e->ir->insts[e->each.at].flags & WEFT_INST_REPEATABLE)))
        return;
    WeftPicks *origin = weft_ll_alloc(e->w, 1, sizeof *origin);
    if (origin)
        *origin = *picks;
    e->values[load].origin = origin;
}

/* Goes to `done` with the slots filled if a clamp gives every lane the same index. */
static void load_beyond(WeftEmitter *e, const WeftBundle *bundle, const WeftSlot *slots,
                        WeftLabel done)
{
    WeftWriter *w = e->w;
    const WeftInst *leader = &e->ir->insts[bundle->members[0]];
    WeftTrial trial = {0};
    bool is_in_range = true;
    for (int m = 0; m < bundle->count; m++)
        is_in_range &= (e->ir->insts[bundle->members[m]].flags & WEFT_INST_IN_RANGE) != 0;
    if (is_in_range && weft_emit_try_beyond(e, &trial, leader->args[0]) && trial.holds.type.kind) {
        const WeftLabel mixed = weft_ll_label(w);
        weft_ll_expect(w, trial.holds, mixed);
        for (int m = 0; m < bundle->count; m++) {
            const WeftLl index =
                weft_ll_with(w, "add", e->values[leader->args[0]].reg, bundle->distances[m]);
            const WeftLl edge = weft_ll_load(w, weft_emit_element(e, leader->ref, 0),
                                             weft_emit_address(e, leader->ref, index, (WeftLl){0}));
            const WeftLl bits = weft_ll_resize(w, edge, slots[m].type.bits, false);
            weft_ll_set(w, slots[m], weft_ll_splat(w, bits, e->each.lanes));
        }
        weft_ll_jump(w, done, mixed);
    }
    weft_emit_undo(e, &trial);
}

static void load_members(WeftEmitter *e, const WeftBundle *bundle, const WeftSpan *span,
                         int32_t low, WeftLabel slow, WeftTrial *trial)
{
    WeftWriter *w = e->w;
    const int lanes = e->each.lanes;
    const int32_t *offsets = e->values[e->ir->insts[bundle->members[0]].args[0]].offsets;
    WeftSlot slots[WEFT_MAX_BUNDLE];
    for (int m = 0; m < bundle->count; m++) {
        const int32_t distance = bundle->distances[m];
        int32_t *at = weft_ll_alloc(w, (size_t)lanes, sizeof *at);
        if (!at)
            return;
        for (int i = 0; i < lanes; i++)
            at[i] = (int32_t)((uint32_t)offsets[i] - (uint32_t)low) + distance - bundle->low;
        const WeftPicks picks = {*span, at, lanes, distance - bundle->low, bundle->high - distance};
        const WeftLl bits = weft_emit_picks(e, &picks, delivered_bytes(e, bundle->members[m]));
        if (slow) {
            slots[m] = weft_ll_slot(w, bits);
        } else {
            weft_emit_deliver(e, bundle->members[m], bits);
            note_origin(e, bundle->members[m], &picks);
        }
    }
    if (!slow)
        return;
    const WeftLabel done = weft_ll_label(w);
    weft_ll_jump(w, done, slow);
    const bool is_clamped = trial->count > 0;
    weft_emit_undo(e, trial);
    if (is_clamped)
        load_beyond(e, bundle, slots, done);
    weft_emit_again(e, trial, e->ir->insts[bundle->members[0]].args[0]);
    for (int m = 0; m < bundle->count; m++) {
        const WeftLl bits =
            weft_emit_lane_loop(e, bundle->members[m], weft_emit_member_indices(e, bundle, m));
        weft_ll_set(w, slots[m], weft_ll_resize(w, bits, slots[m].type.bits, false));
    }
    weft_ll_enter(w, done);
    for (int m = 0; m < bundle->count; m++)
        weft_emit_deliver(e, bundle->members[m], weft_ll_get(w, slots[m]));
}

static bool load_pattern(WeftEmitter *e, WeftValue at, WeftTrial *trial)
{
    const WeftInst *inst = &e->ir->insts[at];
    const WeftLanes *index = &e->values[inst->args[0]];
    if (!index->offsets || weft_emit_is_per_lane(e, inst->ref))
        return false;
    int64_t low = index->offsets[0], high = low, widest_step = 0;
    for (int i = 1; i < e->each.lanes; i++) {
        const int64_t step = (int64_t)index->offsets[i] - index->offsets[i - 1];
        low = WEFT_MIN(low, index->offsets[i]);
        high = WEFT_MAX(high, index->offsets[i]);
        widest_step = WEFT_MAX(widest_step, WEFT_MAX(step, -step));
    }
    if ((high - low) * weft_emit_size(inst->type) > (int64_t)e->each.lanes * MAX_BYTES_PER_LANE)
        return false;

    /* Only the loads that fill this one's gaps have anything to share with it. */
    const int reach = (int)WEFT_MIN(widest_step, WEFT_MAX_BUNDLE);
    const WeftBundle bundle = weft_emit_find_bundle(e, at, reach, reach);
    WeftSpan span = {.length = (int)(high - low) + bundle.high - bundle.low + 1};
    const WeftLabel slow = weft_emit_span(e, &bundle, low + bundle.low, trial->holds, &span);
    load_members(e, &bundle, &span, (int32_t)low, slow, trial);
    return true;
}

void weft_emit_load(WeftEmitter *e, WeftValue at)
{
    const WeftValue index = e->ir->insts[at].args[0];
    WeftTrial trial = {0};
    const bool is_loaded = weft_emit_try_inside(e, &trial, index) && load_pattern(e, at, &trial);
    weft_emit_undo(e, &trial);
    if (is_loaded)
        return;
    if (e->each.is_rare)
        weft_emit_deliver(e, at, weft_emit_lane_loop(e, at, weft_emit_vector(e, index)));
    else if (weft_emit_is_word_table(e, at))
        weft_emit_deliver(e, at, weft_emit_look_up_words(e, at));
    else if (weft_emit_can_permute(e, at, e->each.lanes))
        weft_emit_deliver(e, at, weft_emit_permute(e, at));
    else
        weft_emit_scattered_load(e, at);
}
