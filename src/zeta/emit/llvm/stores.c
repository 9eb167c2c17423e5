/* Stores of vectors. Those that together fill a stride are interleaved into one wide store. */
#include <stdlib.h>

#include "zeta/emit/llvm/emitter.h"

/* The values of a bundle in the order of memory. */
typedef struct Channels {
    WeftValue values[WEFT_MAX_BUNDLE];
    int count;
    WeftType type;
    bool is_reversed; /* The last lane comes first. */
} Channels;

/* The step between lanes, or 0 if it is not constant and small. */
static int stride_of(const WeftEmitter *e, const WeftLanes *index)
{
    if (!index->offsets)
        return 0;
    const int64_t stride = (int64_t)index->offsets[1] - index->offsets[0];
    for (int i = 2; i < e->each.lanes; i++) {
        if ((int64_t)index->offsets[i] - index->offsets[i - 1] != stride)
            return 0;
    }
    return llabs(stride) <= WEFT_MAX_BUNDLE ? (int)stride : 0;
}

static WeftLl in_memory_order(WeftEmitter *e, const Channels *channels, WeftLl value)
{
    const int lanes = e->each.lanes;
    return channels->is_reversed ? weft_ll_slice(e->w, value, lanes - 1, -1, lanes) : value;
}

static WeftLl interleave(WeftEmitter *e, const WeftLl *parts, int count)
{
    if (count == 1)
        return parts[0];
    const int lanes = parts[0].type.lanes;
    int32_t picks[WEFT_MAX_BUNDLE * WEFT_MAX_LANES] = {0};
    for (int i = 0; i < count * lanes; i++)
        picks[i] = i % count * lanes + i / count;
    /* LLVM knows this form, with two halves of a power of two, as st2, st3 and st4. */
    WeftLl padded[WEFT_MAX_BUNDLE];
    for (int i = 0; i < WEFT_MAX_BUNDLE; i++)
        padded[i] = i < count ? parts[i] : (WeftLl){.type = parts[0].type, .text = "poison"};
    const int half = count > 4 ? 4 : count > 2 ? 2 : 1;
    const WeftLl low = weft_ll_concat(e->w, padded, half);
    return weft_ll_shuffle(e->w, low, weft_ll_concat(e->w, padded + half, half), picks,
                           count * lanes);
}

/* When every channel is a constant or comes straight from one span, the whole is one shuffle. */
static WeftLl rearrange(WeftEmitter *e, const Channels *channels)
{
    const int lanes = e->each.lanes, count = channels->count * lanes;
    int32_t at[WEFT_MAX_BUNDLE * WEFT_MAX_LANES], constants[WEFT_MAX_BUNDLE * WEFT_MAX_LANES];
    WeftPicks picks = {.at = at, .count = count};
    if (e->isa->family == WEFT_ISA_NEON && channels->count > 1) /* It has ld4 and st4. */
        return (WeftLl){0};
    bool has_constant = false;
    for (int c = 0; c < channels->count; c++) {
        const WeftPicks *origin = e->values[channels->values[c]].origin;
        WeftScalar constant = {0};
        if (origin && (!picks.span.size || picks.span.address.id == origin->span.address.id))
            picks.span = origin->span;
        else if (weft_emit_size(channels->type) <= 2 &&
                 weft_ir_constant(e->ir, channels->values[c], &constant))
            has_constant = true;
        else
            return (WeftLl){0};
        for (int i = 0; i < lanes; i++) {
            const int lane = channels->is_reversed ? lanes - 1 - i : i;
            at[i * channels->count + c] = origin ? origin->at[lane] : WEFT_PICK_ZERO;
            constants[i * channels->count + c] = (int32_t)constant.i;
        }
    }
    if (!picks.span.size)
        return (WeftLl){0};
    const WeftLl bits = weft_emit_picks(e, &picks, picks.span.size);
    return has_constant ? weft_ll_binary(e->w, "or", bits, weft_ll_list(e->w, bits.type, constants))
                        : bits;
}

/* Signed lanes of `bits` that saturate to the channel's value. */
static WeftLl loose_form(WeftEmitter *e, const Channels *channels, int channel, int bits)
{
    const WeftValue value = channels->values[channel];
    WeftLl loose = e->values[value].loose;
    if (!loose.type.kind)
        loose = weft_ll_resize(e->w, weft_emit_vector(e, value), bits,
                               weft_type_info(channels->type)->is_signed);
    else if (loose.type.bits > bits)
        loose = weft_emit_saturate(e, loose, bits, true);
    return in_memory_order(e, channels, weft_ll_resize(e->w, loose, bits, true));
}

static WeftLl pack_together(WeftEmitter *e, const Channels *channels, int first, int count)
{
    WeftLl parts[4] = {0};
    for (int i = 0; i < count; i++)
        parts[i] = loose_form(e, channels, first + i, weft_emit_size(channels->type) * count * 8);
    return weft_simd_pack_channels(e, parts, count, weft_type_info(channels->type)->is_signed);
}

/* How many channels pack_together() should take at a time; 1 for none. */
static int channels_per_pack(const WeftEmitter *e, const Channels *channels)
{
    const WeftTypeInfo *type = weft_type_info(channels->type);
    int count = 1;
    for (int c = 0; c < channels->count; c++)
        count = WEFT_MAX(count, e->values[channels->values[c]].loose.type.bits / 8 / type->size);
    while (channels->count % count)
        count /= 2;
    const WeftLl operand = {.type = weft_ll_ints(count * type->size * 8, e->each.lanes)};
    const bool can_pack =
        count > 1 && channels->count <= 4 &&
        weft_simd_has(e, weft_simd_pack(type->size * 8, type->is_signed), operand);
    return can_pack ? count : 1;
}

static WeftLl combine(WeftEmitter *e, const Channels *channels)
{
    const WeftLl rearranged = rearrange(e, channels);
    if (rearranged.type.kind)
        return rearranged;
    const int together = channels_per_pack(e, channels);
    WeftLl parts[WEFT_MAX_BUNDLE] = {0};
    for (int c = 0; c < channels->count; c += together) {
        if (together > 1)
            parts[c / together] = pack_together(e, channels, c, together);
        else
            parts[c] = in_memory_order(
                e, channels, weft_emit_stored_form(e, weft_emit_vector(e, channels->values[c])));
    }
    return interleave(e, parts, channels->count / together);
}

/* Another thread may own a buffer's inactive elements, so they must not even be written back. */
static bool can_skip_lanes(const WeftEmitter *e, uint32_t array)
{
    const WeftArray *target = &e->ir->arrays[array];
    return target->kind != WEFT_ARRAY_BUFFER || e->isa->family == WEFT_ISA_AVX512 ||
           (e->isa->family == WEFT_ISA_AVX2 && weft_emit_size(target->type) >= 4);
}

static void store_active(WeftEmitter *e, const Channels *channels, uint32_t array, WeftLl address)
{
    WeftWriter *w = e->w;
    const WeftLl value = combine(e, channels), lanes = weft_emit_active(e);
    int32_t picks[WEFT_MAX_BUNDLE * WEFT_MAX_LANES] = {0};
    const int count = channels->count * e->each.lanes;
    for (int i = 0; i < count; i++)
        picks[i] = (channels->is_reversed ? count - 1 - i : i) / channels->count;
    const WeftLl active = weft_ll_shuffle(w, lanes, lanes, picks, count);
    const WeftLl elements = weft_ll_view(w, value, 'i', weft_emit_size(channels->type) * 8);
    if (e->ir->arrays[array].kind != WEFT_ARRAY_BUFFER) {
        const WeftLl old = weft_ll_load(w, elements.type, address);
        weft_ll_store(w, weft_ll_select(w, active, elements, old), address);
        return;
    }
    /* A masked store is slow on some processors, so a full vector takes a plain one. */
    const WeftLabel partial = weft_ll_label(w), done = weft_ll_label(w);
    weft_ll_require(w, weft_ll_reduce(w, "and", lanes), partial);
    weft_ll_store(w, value, address);
    weft_ll_jump(w, done, partial);
    weft_ll_store_masked(w, elements, address, active);
    weft_ll_enter(w, done);
}

static void store_bundle(WeftEmitter *e, const WeftBundle *bundle)
{
    WeftWriter *w = e->w;
    const WeftInst *leader = &e->ir->insts[bundle->members[0]];
    const WeftLanes *index = &e->values[leader->args[0]];
    const int lanes = e->each.lanes;
    Channels channels = {.count = bundle->count,
                         .type = e->ir->arrays[leader->ref].type,
                         .is_reversed = stride_of(e, index) < 0};
    for (int m = 0; m < bundle->count; m++)
        channels.values[bundle->distances[m] - bundle->low] =
            e->ir->insts[bundle->members[m]].args[1];

    const int64_t lowest =
        (int64_t)index->offsets[channels.is_reversed ? lanes - 1 : 0] + bundle->low;
    const bool is_masked = e->mask.type.kind, skips = is_masked && can_skip_lanes(e, leader->ref);
    WeftLl all_active = {0};
    if (is_masked && !skips)
        all_active = weft_ll_reduce(w, "and", weft_emit_active(e));
    WeftSpan span = {.length = bundle->count * lanes};
    const WeftLabel slow = weft_emit_span(e, bundle, lowest, all_active, &span);
    if (skips)
        store_active(e, &channels, leader->ref, span.address);
    else
        weft_ll_store(w, combine(e, &channels), span.address);
    if (!slow)
        return;
    const WeftLabel done = weft_ll_label(w);
    weft_ll_jump(w, done, slow);
    for (int m = 0; m < bundle->count; m++)
        weft_emit_lane_loop(e, bundle->members[m], weft_emit_member_indices(e, bundle, m));
    weft_ll_enter(w, done);
}

/* A pattern's lanes each have a constant place, so they need no index. */
static bool scatter_pattern(WeftEmitter *e, WeftValue at)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    const WeftLanes *index = &e->values[inst->args[0]];
    if (!index->offsets || e->mask.type.kind || !weft_emit_in_range(e, at))
        return false;
    const WeftLl value = weft_emit_stored_form(e, weft_emit_vector(e, inst->args[1]));
    const WeftLl first = weft_emit_address(
        e, inst->ref, weft_ll_with(w, "add", index->reg, index->offsets[0]), (WeftLl){0});
    for (int i = 0; i < e->each.lanes; i++) {
        const int64_t distance =
            (int32_t)((uint32_t)index->offsets[i] - (uint32_t)index->offsets[0]);
        const WeftLl lane =
            weft_ll_op(w, weft_ll_ints(value.type.bits, 0), "extractelement $v, i32 $d", value, i);
        weft_ll_store(w, lane, weft_ll_offset(w, first, distance * (value.type.bits / 8)));
    }
    return true;
}

/* Indices that come from data are often neighbours after all, as in a compaction or a sort. */
static bool store_runs(WeftEmitter *e, WeftValue at)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    const WeftLl indices = e->values[inst->args[0]].reg;
    const int lanes = e->each.lanes;
    if (!indices.type.lanes || e->each.is_rare)
        return false;
    const WeftLl first = weft_ll_op(w, weft_ll_ints(32, 0), "extractelement $v, i32 0", indices);
    const WeftLl run =
        weft_ll_binary(w, "add", weft_ll_splat(w, first, lanes), weft_ll_iota(w, lanes));
    WeftLl follows = weft_ll_compare(w, "icmp eq", indices, run);
    if (e->mask.type.kind)
        follows = weft_ll_binary(w, "and", follows, weft_emit_active(e));
    const WeftLl end = weft_ll_with(w, "add", weft_ll_resize(w, first, 64, false), lanes);
    const WeftLl length = weft_ll_resize(w, e->arrays[inst->ref].length, 64, false);

    const WeftLabel apart = weft_ll_label(w), done = weft_ll_label(w);
    weft_ll_require(w, weft_ll_reduce(w, "and", follows), apart);
    weft_ll_expect(w, weft_ll_compare(w, "icmp ule", end, length), apart);
    weft_ll_store(w, weft_emit_stored_form(e, weft_emit_vector(e, inst->args[1])),
                  weft_emit_address(e, inst->ref, first, (WeftLl){0}));
    weft_ll_jump(w, done, apart);
    weft_emit_lane_loop(e, at, indices);
    weft_ll_enter(w, done);
    return true;
}

void weft_emit_store(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    if (e->values[at].stores) {
        store_bundle(e, e->values[at].stores);
        return;
    }
    if (!weft_emit_is_per_lane(e, inst->ref)) {
        const int stride = abs(stride_of(e, &e->values[inst->args[0]]));
        const WeftBundle bundle = weft_emit_find_bundle(e, at, stride, stride);
        if (stride == 1) {
            store_bundle(e, &bundle);
            return;
        }
        WeftBundle *kept = bundle.count == stride ? weft_ll_alloc(e->w, 1, sizeof *kept) : NULL;
        if (kept) {
            *kept = bundle;
            for (int m = 0; m < stride - 1; m++)
                e->values[bundle.members[m]].done = true;
            e->values[bundle.members[stride - 1]].stores = kept;
            return;
        }
        if (scatter_pattern(e, at) || store_runs(e, at))
            return;
    }
    weft_emit_lane_loop(e, at, weft_emit_vector(e, inst->args[0]));
}
