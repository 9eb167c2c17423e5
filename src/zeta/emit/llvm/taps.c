/* Resampling along a row. Which outputs each vector holds is known when the code is written, so
 * their offsets, shuffles and weights are laid out in tables, in the order that they are used. */
#include <string.h>

#include "zeta/emit/llvm/emitter.h"

enum {
    MAX_UNROLLED_STEPS = 6,
    MAX_TABLE_BYTES = 1 << 24,
    SHARING_SEARCH = 64, /* Earlier blocks that a new one is compared with. */
    PART_WORDS = 8,      /* The reach of a byte shuffle. */
    WIDE_WORDS = 32      /* The reach of AVX-512's word permutation. */
};

/* Adding to it changes nothing, not even the sign of a zero. */
static const double empty_sum = -0.0;

/* For i16, each 16 bytes of a sum serve `group` outputs, with 8 / `group` taps a step, and
 * 4 / `group` such sums are folded into one vector. `share` parts of 16 bytes read one window. */
typedef struct Plan {
    const WeftTaps *taps;
    int lanes, turns;
    int64_t begin, last;
    uint32_t factor, constant; /* Turn x makes output x * factor + constant. */
    int group, share, reach;
    int steps, windows;
    size_t block_bytes;
    bool has_slack;
} Plan;

static uint32_t output_of(const Plan *plan, int turn, int lane)
{
    const int64_t first = WEFT_MIN(plan->begin + (int64_t)turn * plan->lanes, plan->last);
    return (uint32_t)(first + lane) * plan->factor + plan->constant;
}

static bool start_plan(const WeftEmitter *e, const WeftInst *inst, Plan *plan)
{
    const WeftSum *output = &e->sums[inst->args[1]];
    if (!e->each.turn.type.kind || e->each.lanes < 4 || e->mask.type.kind ||
        !weft_lanes_uniform(&e->values[inst->args[0]]) || weft_emit_is_per_lane(e, inst->ref) ||
        output->count != 1 || output->terms[0].value != e->each.at)
        return false;
    *plan = (Plan){.taps = &e->ir->taps[inst->imm.u],
                   .lanes = e->each.lanes,
                   .begin = e->each.begin,
                   .last = e->each.last,
                   .has_slack = weft_emit_has_slack(e, inst->ref),
                   .factor = output->terms[0].factor,
                   .constant = output->constant};
    plan->turns = (int)((plan->last - plan->begin + plan->lanes - 1) / plan->lanes + 1);
    if ((uint64_t)plan->turns * (uint64_t)plan->lanes * (plan->taps->count + UINT64_C(8)) >
        MAX_TABLE_BYTES / 4)
        return false;
    for (int i = 0; i < plan->turns * plan->lanes; i++) {
        if (output_of(plan, i / plan->lanes, i % plan->lanes) >= plan->taps->outputs)
            return false;
    }
    return true;
}

/* The output that slot `slot` of part `part` of sum `sum` serves. */
static uint32_t served(const Plan *plan, int turn, int sum, int part, int slot)
{
    return output_of(plan, turn, part * 4 + sum * plan->group + slot);
}

/* The first word of a window, and in `*words` how many one step needs. */
static int32_t window_of(const Plan *plan, int turn, int window, int64_t *words)
{
    const int per_sum = plan->lanes / 4 / plan->share;
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (int i = 0; i < plan->share * plan->group; i++) {
        const int part = window % per_sum * plan->share + i / plan->group;
        const int32_t first =
            plan->taps->first[served(plan, turn, window / per_sum, part, i % plan->group)];
        low = WEFT_MIN(low, first);
        high = WEFT_MAX(high, first);
    }
    *words = (int64_t)high - low + PART_WORDS / plan->group;
    return low;
}

static bool try_layout(Plan *plan, int group, int share, int reach)
{
    const int sums = 4 / group, per_step = PART_WORDS / group;
    plan->group = group;
    plan->share = share;
    plan->reach = reach;
    plan->windows = sums * plan->lanes / 4 / share;
    plan->steps = ((int)plan->taps->count + per_step - 1) / per_step;
    plan->block_bytes = (size_t)(plan->steps + (group > 1)) * (size_t)(sums * plan->lanes * 4);
    if (share > plan->lanes / 4)
        return false;
    for (int i = 0; i < plan->turns * plan->windows; i++) {
        int64_t words;
        window_of(plan, i / plan->windows, i % plan->windows, &words);
        if (words > reach)
            return false;
    }
    return true;
}

static void choose_layout(const WeftEmitter *e, Plan *plan)
{
    const int parts = (int)e->isa->vector_bytes / 16;
    /* With many taps, the shuffles that a wider group needs cost more than its folds save. */
    if (e->isa->family != WEFT_ISA_SSE2 && plan->taps->count <= 20 && plan->taps->count % 8 != 0) {
        if (try_layout(plan, 4, parts, PART_WORDS) ||
            (e->isa->family == WEFT_ISA_AVX512 && try_layout(plan, 4, parts, WIDE_WORDS)) ||
            (parts > 2 && try_layout(plan, 4, 2, PART_WORDS)) ||
            try_layout(plan, 4, 1, PART_WORDS) || try_layout(plan, 2, 1, PART_WORDS))
            return;
    }
    try_layout(plan, 1, 1, PART_WORDS);
}

/* A block holds a shuffle for each sum, then the weights of each step and sum. */
static void fill_words(const Plan *plan, int turn, int32_t *offsets, void *block)
{
    const int sums = 4 / plan->group, per_step = PART_WORDS / plan->group, words = plan->lanes * 2;
    const int16_t *weights = plan->taps->weights;
    int16_t *out = block, *steps = plan->group > 1 ? out + sums * words : out;
    int64_t needed;
    for (int window = 0; window < plan->windows; window++)
        offsets[window] = window_of(plan, turn, window, &needed);
    for (int i = 0; i < sums * words; i++) {
        const int tap = i % per_step, part = i % words / PART_WORDS;
        const uint32_t output = served(plan, turn, i / words, part, i % PART_WORDS / per_step);
        const int word = plan->taps->first[output] - offsets[i / PART_WORDS / plan->share] + tap;
        if (plan->group > 1)
            out[i] = (int16_t)(plan->reach == WIDE_WORDS ? word : word * 0x202 + 0x100);
        for (int step = 0; step < plan->steps; step++) {
            const size_t k = (size_t)step * (size_t)per_step + (size_t)tap;
            steps[step * sums * words + i] =
                k < plan->taps->count ? weights[(size_t)output * plan->taps->count + k] : 0;
        }
    }
}

/* A block holds a vector of weights for each tap. */
static void fill_floats(const Plan *plan, int turn, int32_t *offsets, void *block)
{
    const float *weights = plan->taps->weights;
    const size_t count = plan->taps->count;
    for (int lane = 0; lane < plan->lanes; lane++) {
        const uint32_t output = output_of(plan, turn, lane);
        offsets[lane] = plan->taps->first[output];
        for (size_t k = 0; k < count; k++)
            ((float *)block)[k * (size_t)plan->lanes + (size_t)lane] = weights[output * count + k];
    }
}

/* Whether a window keeps its distance from the first in every turn, and so needs no look-up. */
static bool keeps_distance(const Plan *plan, const int32_t *offsets, int window)
{
    const int64_t distance = (int64_t)offsets[window] - offsets[0];
    for (int turn = 1; turn < plan->turns; turn++) {
        offsets += plan->windows + 1;
        if ((int64_t)offsets[window] - offsets[0] != distance)
            return false;
    }
    return true;
}

/* Gives the address of this turn's block, and of each of its windows. Most ratios repeat after a
 * few vectors, so equal blocks are stored once, and stay in the cache. */
static WeftLl emit_tables(WeftEmitter *e, const WeftInst *inst, const Plan *plan, WeftLl *windows)
{
    WeftWriter *w = e->w;
    const size_t row = (size_t)plan->windows + 1, turns = (size_t)plan->turns;
    const int size = weft_emit_size(plan->taps->type);
    int32_t *rows = weft_ll_alloc(w, turns * row, sizeof *rows);
    uint8_t *blocks = weft_ll_alloc(w, turns, plan->block_bytes);
    size_t count = 0;
    for (size_t turn = 0; turn < turns && rows && blocks; turn++) {
        uint8_t *block = blocks + count * plan->block_bytes;
        (size == 2 ? fill_words : fill_floats)(plan, (int)turn, rows + turn * row + 1, block);
        size_t same = count - WEFT_MIN(count, SHARING_SEARCH);
        while (memcmp(blocks + same * plan->block_bytes, block, plan->block_bytes) != 0)
            same++;
        rows[turn * row] = (int32_t)(same * plan->block_bytes);
        count += same == count;
    }
    const WeftLl row_table = weft_ll_table(w, rows, count ? turns * row * sizeof *rows : 0);
    const WeftLl block_table = weft_ll_table(w, blocks, count * plan->block_bytes);

    const WeftLlType word = weft_ll_ints(32, 0);
    const WeftLl entry = weft_ll_index(w, row_table, e->each.turn, (int)(row * sizeof *rows));
    const char *const advance = "getelementptr [$d x i8], $v, $v"; /* By a signed index. */
    const WeftLl source = weft_ll_op(w, weft_ll_pointer(), advance, size,
                                     e->arrays[inst->ref].address, e->values[inst->args[0]].reg);
    for (int i = 0; i < plan->windows; i++) {
        if (i > 0 && count && keeps_distance(plan, rows + 1, i)) {
            windows[i] = weft_ll_offset(w, windows[0], ((int64_t)rows[i + 1] - rows[1]) * size);
            continue;
        }
        const WeftLl offset = weft_ll_load_fixed(w, word, weft_ll_offset(w, entry, 4 + 4 * i));
        windows[i] = weft_ll_op(w, source.type, advance, size, source, offset);
    }
    return count == 1 ? block_table
                      : weft_ll_index(w, block_table, weft_ll_load_fixed(w, word, entry), 1);
}

static WeftLl add_neighbours(WeftEmitter *e, WeftLl a, WeftLl b)
{
    static const int32_t evens[4] = {0, 2, 4, 6}, odds[4] = {1, 3, 5, 7};
    if (weft_simd_has(e, WEFT_SIMD_ADD_PAIRS, a))
        return weft_simd(e, WEFT_SIMD_ADD_PAIRS, a, b);
    const WeftLl left = weft_simd_pick_quads(e, a, b, evens);
    return weft_ll_binary(e->w, "add", left, weft_simd_pick_quads(e, a, b, odds));
}

static WeftLl multiply_pairs(WeftEmitter *e, WeftLl a, WeftLl b)
{
    WeftWriter *w = e->w;
    if (weft_simd_has(e, WEFT_SIMD_MUL_ADD_PAIRS, a))
        return weft_simd(e, WEFT_SIMD_MUL_ADD_PAIRS, a, b);
    /* NEON, where a register is 16 bytes. */
    const WeftLl wide = weft_ll_resize(w, a, 32, true);
    const WeftLl products = weft_ll_binary(w, "mul", wide, weft_ll_resize(w, b, 32, true));
    const int half = a.type.lanes / 2;
    const WeftLl low = weft_ll_slice(w, products, 0, 1, half);
    return add_neighbours(e, low, weft_ll_slice(w, products, half, 1, half));
}

/* What one step adds to the register of sum `sum` that starts at part `part`. */
static WeftLl word_step(WeftEmitter *e, const Plan *plan, const WeftLl *windows, WeftLl block,
                        WeftLl step, int sum, int part)
{
    WeftWriter *w = e->w;
    const int parts = WEFT_MIN(plan->lanes / 4, (int)e->isa->vector_bytes / 16);
    const int first = sum * plan->lanes / 4 + part, sums_bytes = 4 / plan->group * plan->lanes * 4;
    const WeftLlType type = weft_ll_ints(16, parts * PART_WORDS);
    const int loads = plan->reach == WIDE_WORDS ? 1 : parts;
    WeftLl pieces[4] = {0};
    for (int i = 0; i < loads; i++)
        pieces[i] = weft_ll_load(
            w, weft_ll_ints(16, plan->reach),
            weft_ll_index(w, windows[(first + i) / plan->share], step, 16 / plan->group));
    WeftLl words = weft_ll_concat(w, pieces, loads),
           place = weft_ll_offset(w, block, (int64_t)first * 16);
    if (plan->reach == WIDE_WORDS) {
        const WeftLl args[] = {words, weft_ll_load_fixed(w, type, place)};
        words = weft_ll_call(w, type, "x86.avx512.permvar.hi.512", 2, args);
    } else if (plan->group > 1) {
        const WeftLl bytes = weft_ll_view(w, words, 'i', 8);
        const WeftLl mask = weft_ll_load_fixed(w, bytes.type, place);
        words = weft_ll_view(w, weft_simd(e, WEFT_SIMD_SHUFFLE_BYTES, bytes, mask), 'i', 16);
    }
    place = weft_ll_index(w, weft_ll_offset(w, place, plan->group > 1 ? sums_bytes : 0), step,
                          sums_bytes);
    return multiply_pairs(e, words, weft_ll_load_fixed(w, type, place));
}

static WeftLl word_register(WeftEmitter *e, const Plan *plan, const WeftLl *windows, WeftLl block,
                            int part)
{
    WeftWriter *w = e->w;
    const int count = 4 / plan->group;
    WeftLl sums[4] = {0};
    for (int step = 0; step < (plan->steps <= MAX_UNROLLED_STEPS ? plan->steps : 1); step++) {
        for (int s = 0; s < count; s++) {
            const WeftLl more = word_step(e, plan, windows, block, weft_ll_i32(w, step), s, part);
            sums[s] = step ? weft_ll_binary(w, "add", sums[s], more) : more;
        }
    }
    if (plan->steps > MAX_UNROLLED_STEPS) {
        WeftSlot slots[4];
        for (int s = 0; s < count; s++)
            slots[s] = weft_ll_slot(w, sums[s]);
        const WeftLlLoop loop = weft_ll_loop(w, weft_ll_i32(w, 1));
        for (int s = 0; s < count; s++) {
            const WeftLl more = word_step(e, plan, windows, block, loop.counter, s, part);
            sums[s] = weft_ll_binary(w, "add", weft_ll_get(w, slots[s]), more);
            weft_ll_set(w, slots[s], sums[s]);
        }
        weft_ll_repeat(w, &loop, 1, weft_ll_i32(w, plan->steps));
    }
    for (int left = count; left > 1; left /= 2) {
        for (int s = 0; s < left / 2; s++)
            sums[s] = add_neighbours(e, sums[2 * s], sums[2 * s + 1]);
    }
    return sums[0];
}

/* Reads `width` floats from tap `first` on, and adds those from `from` up to `to`, in order. */
static WeftLl float_step(WeftEmitter *e, const Plan *plan, const WeftLl *windows, WeftLl block,
                         WeftLl sum, WeftLl first, int width, int from, int to)
{
    WeftWriter *w = e->w;
    WeftLl addresses[WEFT_MAX_LANES], columns[4];
    for (int i = 0; i < sum.type.lanes; i++)
        addresses[i] = weft_ll_index(w, windows[i], first, 4);
    weft_emit_columns(e, addresses, sum.type.lanes, width, columns);
    const WeftLl weights = weft_ll_index(w, block, first, plan->lanes * 4);
    for (int k = from; k < to; k++) {
        const WeftLl weight = weft_ll_load_fixed(
            w, sum.type, weft_ll_offset(w, weights, (int64_t)k * plan->lanes * 4));
        sum =
            weft_ll_binary(w, "fadd", sum,
                           weft_ll_binary(w, "fmul", weight, weft_ll_view(w, columns[k], 'f', 32)));
    }
    return sum;
}

static WeftLl float_register(WeftEmitter *e, const Plan *plan, const WeftLl *windows, WeftLl block,
                             int part)
{
    WeftWriter *w = e->w;
    const int count = (int)plan->taps->count,
              lanes = WEFT_MIN(plan->lanes, (int)e->isa->vector_bytes / 4);
    WeftLl sum = weft_ll_float(w, (WeftLlType){'f', 32, (uint16_t)lanes}, empty_sum);
    int done = 0;
    windows += part * 4;
    block = weft_ll_offset(w, block, (int64_t)part * 16);
    if (count / 4 > MAX_UNROLLED_STEPS / 2) {
        const WeftSlot slot = weft_ll_slot(w, sum);
        const WeftLlLoop loop = weft_ll_loop(w, weft_ll_i32(w, 0));
        sum = float_step(e, plan, windows, block, weft_ll_get(w, slot), loop.counter, 4, 0, 4);
        weft_ll_set(w, slot, sum);
        done = count / 4 * 4;
        weft_ll_repeat(w, &loop, 4, weft_ll_i32(w, done));
    }
    while (done < count) {
        /* Four floats are the cheapest to read, even if some are taps already added, or slack. */
        const int left = WEFT_MIN(count - done, 4);
        const int width = count >= 4 || plan->has_slack ? 4 : WEFT_MIN(left, 2);
        const int skip = count >= 4 ? 4 - left : 0, taken = WEFT_MIN(left, width);
        sum = float_step(e, plan, windows, block, sum, weft_ll_i32(w, done - skip), width, skip,
                         skip + taken);
        done += taken;
    }
    return sum;
}

static WeftLl emit_planned(WeftEmitter *e, const WeftInst *inst, Plan *plan)
{
    const bool is_float = inst->type == WEFT_F32;
    if (is_float) {
        plan->windows = plan->lanes;
        plan->block_bytes = (size_t)plan->lanes * plan->taps->count * sizeof(float);
    } else {
        choose_layout(e, plan);
    }
    WeftLl windows[WEFT_MAX_LANES] = {0}, registers[WEFT_MAX_LANES / 4] = {0};
    const WeftLl block = emit_tables(e, inst, plan, windows);
    int count = 0;
    for (int part = 0; part < plan->lanes / 4; part += (int)e->isa->vector_bytes / 16)
        registers[count++] =
            (is_float ? float_register : word_register)(e, plan, windows, block, part);
    return weft_ll_concat(e->w, registers, count);
}

/* One output, tap by tap. */
static WeftLl emit_one(WeftEmitter *e, const WeftInst *inst, WeftLl a, WeftLl b, WeftLl lane)
{
    WeftWriter *w = e->w;
    const WeftTaps *taps = &e->ir->taps[inst->imm.u];
    const int size = weft_emit_size(taps->type);
    const bool is_float = inst->type == WEFT_F32;
    const WeftLlType element = weft_emit_type(taps->type, 0), type = weft_emit_type(inst->type, 0);
    const WeftLl firsts = weft_ll_table(w, taps->first, taps->outputs * sizeof *taps->first);
    const WeftLl table =
        weft_ll_table(w, taps->weights, (size_t)taps->outputs * taps->count * (size_t)size);
    const WeftLl weights = weft_ll_index(w, table, b, (int)taps->count * size);
    const WeftLl first =
        weft_ll_binary(w, "add", a, weft_ll_load(w, a.type, weft_ll_index(w, firsts, b, 4)));

    const WeftSlot total =
        weft_ll_slot(w, is_float ? weft_ll_float(w, type, empty_sum) : weft_ll_zero(type));
    const WeftLlLoop loop = weft_ll_loop(w, weft_ll_i32(w, 0));
    const WeftLl index = weft_ll_binary(w, "add", first, loop.counter);
    WeftLl sample = weft_ll_load(w, element, weft_emit_address(e, inst->ref, index, lane));
    WeftLl weight = weft_ll_load(w, element, weft_ll_index(w, weights, loop.counter, size));
    sample = weft_ll_convert(w, "sext", sample, type);
    weight = weft_ll_convert(w, "sext", weight, type);
    const WeftLl product = weft_ll_binary(w, is_float ? "fmul" : "mul", weight, sample);
    const WeftLl sum = weft_ll_binary(w, is_float ? "fadd" : "add", weft_ll_get(w, total), product);
    weft_ll_set(w, total, sum);
    weft_ll_repeat(w, &loop, 1, weft_ll_i32(w, taps->count));
    return sum;
}

static WeftLl emit_lane_by_lane(WeftEmitter *e, const WeftInst *inst)
{
    WeftWriter *w = e->w;
    const WeftLlType word = weft_ll_ints(32, 0);
    WeftLl outputs = weft_emit_vector(e, inst->args[1]);
    if (e->mask.type.kind) {
        const WeftLl inactive = weft_ll_int(w, outputs.type, -1);
        outputs = weft_ll_select(w, weft_emit_active(e), outputs, inactive);
    }
    weft_emit_spill(e, 0, weft_emit_vector(e, inst->args[0]));
    weft_emit_spill(e, 1, outputs);
    const WeftLabel next = weft_ll_label(w);
    const WeftLlLoop loop = weft_ll_loop(w, weft_ll_i32(w, 0));
    const WeftLl a = weft_emit_lane(e, 0, word, loop.counter),
                 b = weft_emit_lane(e, 1, word, loop.counter);
    weft_ll_require(w, weft_ll_compare(w, "icmp sge", b, weft_ll_zero(word)), next);
    const WeftLl sum = emit_one(e, inst, a, b, loop.counter);
    weft_ll_store(w, sum, weft_ll_index(w, e->lane_buffers[1], loop.counter, 4));
    weft_ll_enter(w, next);
    weft_ll_repeat(w, &loop, 1, weft_ll_i32(w, e->each.lanes));
    return weft_ll_load(w, weft_emit_type(inst->type, e->each.lanes), e->lane_buffers[1]);
}

void weft_emit_taps(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    const WeftLanes *a = &e->values[inst->args[0]], *b = &e->values[inst->args[1]];
    Plan plan;
    WeftLl result;
    if (weft_lanes_uniform(a) && weft_lanes_uniform(b) && !weft_emit_is_per_lane(e, inst->ref))
        result = emit_one(e, inst, a->reg, b->reg, (WeftLl){0});
    /* Windows of words are read whole, past the last tap. */
    else if ((inst->type == WEFT_F32 || weft_emit_has_slack(e, inst->ref)) &&
             start_plan(e, inst, &plan))
        result = emit_planned(e, inst, &plan);
    else
        result = emit_lane_by_lane(e, inst);
    e->values[at] = (WeftLanes){.reg = result};
}
