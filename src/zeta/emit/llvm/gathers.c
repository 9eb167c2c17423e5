/* Loads at indices that follow no pattern. Neighbours in memory share one load a lane. */
#include "zeta/emit/llvm/emitter.h"

enum {
    GATHER_LANES = 8,
    SEARCH_LIMIT = 256, /* Instructions back. */
    BOUNDED = 1 << 30
};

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

/* AVX2's gather is microcode on many processors. On Zen 3 it wins in a loop of its own, but costs
 * a sixth more than single loads in a body that has other work to overlap with them. */
static bool has_instruction(const WeftEmitter *e, uint32_t array)
{
    return e->isa->family == WEFT_ISA_AVX512 && e->each.lanes >= GATHER_LANES &&
           weft_emit_size(e->ir->arrays[array].type) <= 4 && !weft_emit_is_per_lane(e, array);
}

/* Whether to read four bytes a lane, whatever the elements' size. That needs a shift by lane. */
static bool reads_words(const WeftEmitter *e, WeftValue load)
{
    const WeftInst *inst = &e->ir->insts[load];
    return has_instruction(e, inst->ref) ||
           (e->isa->family != WEFT_ISA_SSE2 && e->facts[load].widen_to >= 4 &&
            weft_emit_size(inst->type) < 4 && !weft_emit_is_per_lane(e, inst->ref));
}

/* The four bytes at each index, or zero where `wanted`, if there is one, is false. */
static WeftLl gather_words(WeftEmitter *e, uint32_t array, WeftLl indices, WeftLl wanted)
{
    WeftWriter *w = e->w;
    const WeftLl base = e->arrays[array].address;
    const int size = weft_emit_size(e->ir->arrays[array].type);
    if (!has_instruction(e, array)) {
        WeftLl addresses[WEFT_MAX_LANES];
        weft_emit_spill(e, 0, indices);
        for (int i = 0; i < e->each.lanes; i++) {
            const WeftLl index = weft_emit_lane(e, 0, indices.type, weft_ll_i32(w, i));
            addresses[i] = weft_ll_index(w, base, weft_ll_resize(w, index, 64, true), size);
        }
        return weft_emit_gather(e, addresses, e->each.lanes, 32);
    }
    const WeftLlType type = weft_ll_ints(32, GATHER_LANES);
    const WeftLl mask =
        wanted.type.kind ? weft_ll_resize(w, wanted, 32, true) : weft_ll_int(w, indices.type, -1);
    WeftLl parts[WEFT_MAX_LANES / GATHER_LANES] = {0};
    for (int p = 0; p < e->each.lanes / GATHER_LANES; p++) {
        WeftLl args[5] = {weft_ll_zero(type), base};
        args[2] = weft_ll_slice(w, indices, p * GATHER_LANES, 1, GATHER_LANES);
        args[3] = weft_ll_slice(w, mask, p * GATHER_LANES, 1, GATHER_LANES);
        args[4] = weft_ll_int(w, weft_ll_ints(8, 0), size);
        parts[p] = weft_ll_call(w, type, "x86.avx2.gather.d.d.256", 5, args);
    }
    return weft_ll_concat(w, parts, e->each.lanes / GATHER_LANES);
}

/* The last index at which a word may start. One that is longer than its whole buffer stays within
 * the aligned words that the buffer touches, and so within its pages. */
WeftLl weft_emit_last_word(WeftEmitter *e, uint32_t array)
{
    const int size = WEFT_MIN(weft_emit_size(e->ir->arrays[array].type), 4);
    WeftWriter *w = e->w;
    const WeftArrayPlace *place = &e->arrays[array];
    const WeftLl address = weft_ll_convert(w, "ptrtoint", place->address, weft_ll_ints(32, 0));
    const WeftLl before = weft_ll_with(w, "lshr", weft_ll_with(w, "and", address, 3), size / 2);
    const WeftLl aligned = weft_ll_binary(w, "sub", weft_ll_i32(w, 0), before);
    return weft_ll_intrinsic(w, "smax", weft_ll_with(w, "sub", place->length, 4 / size), aligned);
}

/* Moves the element at `indices` to the bottom of words that were read at `starts`. */
static WeftLl align_words(WeftWriter *w, WeftLl words, WeftLl starts, WeftLl indices, int size)
{
    if (starts.id == indices.id && starts.text == indices.text)
        return words;
    const WeftLl bits = weft_ll_with(w, "shl", weft_ll_binary(w, "sub", indices, starts), 2 + size);
    return weft_ll_binary(w, "lshr", words, weft_ll_with(w, "and", bits, 31));
}

/* Words whose lowest element is the one at `indices`. */
static WeftLl words_at(WeftEmitter *e, uint32_t array, WeftLl indices, WeftLl wanted)
{
    const int size = weft_emit_size(e->ir->arrays[array].type);
    WeftLl starts = indices;
    if (size < 4 && !weft_emit_has_slack(e, array))
        starts = weft_ll_intrinsic(e->w, "smin", indices,
                                   weft_ll_splat(e->w, e->arrays[array].last_word, e->each.lanes));
    const WeftLl words = gather_words(e, array, starts, wanted);
    return align_words(e->w, words, starts, indices, size);
}

static void deliver_part(WeftEmitter *e, WeftValue load, WeftLl bits, int byte)
{
    const int size = weft_emit_size(e->ir->insts[load].type);
    if (bits.type.bits > size * 8) {
        bits = weft_ll_with(e->w, "lshr", bits, (int64_t)byte * 8);
        bits = weft_ll_with(e->w, "and", bits, (INT64_C(1) << size * 8) - 1);
    }
    weft_emit_deliver(e, load, bits);
}

/* Whether `b` is from 0 to `most` above `a`, as clamp(x + 1) is above clamp(x). */
static bool is_just_above(const WeftEmitter *e, WeftValue a, WeftValue b, int most, int depth)
{
    const WeftInst *low = &e->ir->insts[a], *high = &e->ir->insts[b];
    int32_t distance;
    if (weft_sum_distance(&e->sums[a], &e->sums[b], &distance))
        return distance >= 0 && distance <= most &&
               (depth == 0 || (weft_emit_within(e, a, -BOUNDED, BOUNDED) &&
                               weft_emit_within(e, b, -BOUNDED, BOUNDED)));
    const bool is_clamp = low->op == WEFT_OP_MIN || low->op == WEFT_OP_MAX;
    if (low->op != high->op || low->type != high->type ||
        (!is_clamp && (low->op != WEFT_OP_ADD || depth > 0)))
        return false;
    for (int i = 0; i < 4; i++) {
        if (low->args[i / 2] == high->args[i % 2])
            return is_just_above(e, low->args[!(i / 2)], high->args[!(i % 2)], most,
                                 depth + is_clamp);
    }
    return false;
}

/* Takes the elements from the words that an earlier load gathered, if they are sure to be there. */
static bool share_words(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    const int size = weft_emit_size(inst->type);
    for (WeftValue other = at - 1; size < 4 && other + SEARCH_LIMIT > at; other--) {
        const WeftInst *earlier = &e->ir->insts[other];
        if (weft_op_info(earlier->op)->op_class == WEFT_CLASS_REGION ||
            (weft_op_has(earlier->op, WEFT_TRAIT_WRITES) && earlier->ref == inst->ref))
            break;
        if (earlier->op != WEFT_OP_LOAD || earlier->ref != inst->ref ||
            !e->values[other].words.type.kind ||
            !is_just_above(e, earlier->args[0], inst->args[0], 4 / size - 1, 0))
            continue;
        const WeftLl starts = weft_emit_vector(e, earlier->args[0]);
        const WeftLl indices = weft_emit_vector(e, inst->args[0]);
        deliver_part(e, at, align_words(e->w, e->values[other].words, starts, indices, size), 0);
        return true;
    }
    return false;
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
        if (*bytes == needed || weft_emit_has_slack(e, inst->ref) ||
            (*bytes <= 4 && reads_words(e, at)))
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
    WeftLl indices = weft_emit_vector(e, inst->args[0]), columns[4];
    if (bundle.low)
        indices = weft_ll_with(w, "add", indices, bundle.low);
    const bool is_whole = bytes <= 4 && reads_words(e, at);
    if (is_whole) {
        columns[0] = words_at(e, inst->ref, indices, (WeftLl){0});
    } else {
        WeftLl addresses[WEFT_MAX_LANES];
        lane_addresses(e, inst->ref, e->arrays[inst->ref].address, indices, addresses);
        if (bundle.count == 1 || bytes <= 4)
            columns[0] = weft_emit_gather(e, addresses, lanes, bytes * 8);
        else
            weft_emit_columns(e, addresses, lanes, bytes / 4, columns);
    }
    for (int m = 0; m < bundle.count; m++) {
        const int byte = (bundle.distances[m] - bundle.low) * size;
        deliver_part(e, bundle.members[m], columns[byte / 4], byte % 4);
    }
    if (is_whole && bundle.low == 0)
        e->values[at].words = columns[0];
}

/* Without an instruction, lanes that are out of range read element 0, or zeros if there is none,
 * and drop it. */
static void gather_checked(WeftEmitter *e, WeftValue at)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    const WeftArrayPlace *array = &e->arrays[inst->ref];
    const WeftLl indices = weft_emit_vector(e, inst->args[0]);
    const WeftLl inside =
        weft_ll_compare(w, "icmp ult", indices, weft_ll_splat(w, array->length, e->each.lanes));
    if (has_instruction(e, inst->ref)) {
        deliver_part(e, at, words_at(e, inst->ref, indices, inside), 0);
        return;
    }
    const WeftLl is_empty = weft_ll_compare(w, "icmp eq", array->length, weft_ll_i32(w, 0));
    const WeftLl base = weft_ll_select(w, is_empty, e->zeros, array->address);
    WeftLl addresses[WEFT_MAX_LANES];
    lane_addresses(e, inst->ref, base,
                   weft_ll_select(w, inside, indices, weft_ll_zero(indices.type)), addresses);
    const WeftLl bits =
        weft_emit_gather(e, addresses, e->each.lanes, weft_emit_size(inst->type) * 8);
    weft_emit_deliver(e, at, weft_ll_select(w, inside, bits, weft_ll_zero(bits.type)));
}

void weft_emit_scattered_load(WeftEmitter *e, WeftValue at)
{
    if (!weft_emit_in_range(e, at))
        gather_checked(e, at);
    else if (!share_words(e, at))
        gather_in_range(e, at);
}
