/* Loads whose index differs between lanes. */
#include "zeta/emit/emitter.h"

/* A pattern that spreads wider than this many bytes a lane is loaded lane by lane. */
enum { MAX_BYTES_PER_LANE = 16 };

/* The lane size in which a load is best delivered: a shuffle widens at no cost. */
static int delivered_bytes(const WeftEmitter *e, WeftValue load)
{
    const WeftTypeInfo *type = weft_type_info(e->ir->insts[load].type);
    const bool widens = type->is_integer && !type->is_signed;
    return widens ? WEFT_MAX(type->size, WEFT_MIN(e->facts[load].widen_to, 4)) : type->size;
}

/* `bits` may be zero-extended. */
static void deliver(WeftEmitter *e, WeftValue load, WeftLl bits)
{
    const WeftType type = e->ir->insts[load].type;
    const WeftTypeInfo *info = weft_type_info(type);
    const WeftLl exact = weft_ll_resize(e->w, bits, info->size * 8, false);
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

static void load_members(WeftEmitter *e, const WeftBundle *bundle, const WeftSpan *span,
                         int32_t low, WeftLabel slow)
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
            deliver(e, bundle->members[m], bits);
            note_origin(e, bundle->members[m], &picks);
        }
    }
    if (!slow)
        return;
    const WeftLabel done = weft_ll_label(w);
    weft_ll_jump(w, done, slow);
    for (int m = 0; m < bundle->count; m++) {
        const WeftLl bits =
            weft_emit_lane_loop(e, bundle->members[m], weft_emit_member_indices(e, bundle, m));
        weft_ll_set(w, slots[m], weft_ll_resize(w, bits, slots[m].type.bits, false));
    }
    weft_ll_enter(w, done);
    for (int m = 0; m < bundle->count; m++)
        deliver(e, bundle->members[m], weft_ll_get(w, slots[m]));
}

static bool load_pattern(WeftEmitter *e, WeftValue at)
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
    const WeftLl first = weft_ll_with(e->w, "add", index->reg, low + bundle.low);
    const WeftLabel slow = weft_emit_span(e, &bundle, first, (WeftLl){0}, &span);
    load_members(e, &bundle, &span, (int32_t)low, slow);
    return true;
}

/* Indices go through memory: a load is cheaper than moving a lane out of a register. */
static void lane_addresses(WeftEmitter *e, uint32_t array, WeftLl base, WeftLl indices, WeftLl *out)
{
    weft_emit_spill(e, 0, indices);
    for (int i = 0; i < e->each.lanes; i++) {
        const WeftLl lane = weft_ll_i32(e->w, i);
        out[i] =
            weft_emit_address_from(e, array, base, weft_emit_lane(e, 0, indices.type, lane), lane);
    }
}

/* The neighbours that one load per lane can fetch with `at`, and in how many bytes. */
static WeftBundle find_neighbours(const WeftEmitter *e, WeftValue at, int *bytes)
{
    const WeftInst *inst = &e->ir->insts[at];
    const int size = weft_emit_size(inst->type);
    const bool can_share = size <= 4 && e->each.lanes >= 4 && !weft_emit_is_per_lane(e, inst->ref);
    for (int reach = can_share ? WEFT_MIN(16 / size, WEFT_MAX_BUNDLE) : 1;; reach /= 2) {
        const WeftBundle bundle = weft_emit_find_bundle(e, at, reach, reach);
        const int needed = (bundle.high - bundle.low + 1) * size;
        for (*bytes = size; *bytes < needed;)
            *bytes *= 2;
        if (*bytes == needed || weft_emit_has_slack(e, inst->ref))
            return bundle;
    }
}

static void gather_in_range(WeftEmitter *e, WeftValue at)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    const int size = weft_emit_size(inst->type), lanes = e->each.lanes;
    int bytes;
    const WeftBundle bundle = find_neighbours(e, at, &bytes);
    WeftLl addresses[WEFT_MAX_LANES], columns[4];
    const WeftLl base = weft_ll_offset(w, e->arrays[inst->ref].address, (int64_t)bundle.low * size);
    lane_addresses(e, inst->ref, base, weft_emit_vector(e, inst->args[0]), addresses);
    if (bundle.count == 1 || bytes <= 4)
        columns[0] = weft_emit_gather(e, addresses, lanes, bytes * 8);
    else
        weft_emit_columns(e, addresses, lanes, bytes / 4, columns);

    for (int m = 0; m < bundle.count; m++) {
        const int byte = (bundle.distances[m] - bundle.low) * size;
        WeftLl bits = columns[byte / 4];
        if (bits.type.bits > size * 8) {
            bits = weft_ll_with(w, "lshr", bits, byte % 4 * 8);
            bits = weft_ll_with(w, "and", bits, (INT64_C(1) << size * 8) - 1);
        }
        deliver(e, bundle.members[m], bits);
    }
}

/* Lanes that are out of range read element 0, or zeros if there is none, and drop it. */
static void gather_checked(WeftEmitter *e, WeftValue at)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    const WeftArrayPlace *array = &e->arrays[inst->ref];
    const WeftLl indices = weft_emit_vector(e, inst->args[0]);
    const WeftLl inside =
        weft_ll_compare(w, "icmp ult", indices, weft_ll_splat(w, array->length, e->each.lanes));
    const WeftLl is_empty = weft_ll_compare(w, "icmp eq", array->length, weft_ll_i32(w, 0));
    const WeftLl base = weft_ll_select(w, is_empty, e->zeros, array->address);
    WeftLl addresses[WEFT_MAX_LANES];
    lane_addresses(e, inst->ref, base,
                   weft_ll_select(w, inside, indices, weft_ll_zero(indices.type)), addresses);
    const WeftLl bits =
        weft_emit_gather(e, addresses, e->each.lanes, weft_emit_size(inst->type) * 8);
    deliver(e, at, weft_ll_select(w, inside, bits, weft_ll_zero(bits.type)));
}

void weft_emit_load(WeftEmitter *e, WeftValue at)
{
    if (load_pattern(e, at))
        return;
    if (e->each.is_rare)
        deliver(e, at, weft_emit_lane_loop(e, at, weft_emit_vector(e, e->ir->insts[at].args[0])));
    else if (weft_emit_in_range(e, at))
        gather_in_range(e, at);
    else
        gather_checked(e, at);
}
