/* An EACH as a loop over vectors: how many lanes they have, and how the last one is handled. */
#include "zeta/emit/llvm/emitter.h"

enum {
    LARGE_BODY = 400,   /* Longer bodies hide latency by themselves, and are slow to compile. */
    CHAINS_TO_FILL = 4, /* Independent chains that keep the vector units busy. */
    TIGHT_LOOP = 48,
    MAX_GRANULE = 8
};

typedef struct Survey {
    int widest;     /* Bytes in the widest lane of data. */
    int live_bytes; /* Per lane, at the fullest point. */
    int operations;
    bool has_float_taps; /* They need an address in a register for each lane. */
    bool has_gathers, has_tight_loop;
    int depth;      /* Operations in the longest chain. */
    int by_size[9]; /* Operations, by the bytes of their result. */
    int granule;    /* Vectors must start on multiples of this for their patterns to hold. */
} Survey;

static bool varies(const WeftEmitter *e, WeftValue value)
{
    return value >= e->each.at && (e->spread[value] & WEFT_SPREAD_VALUE);
}

/* Guesses whether `at` will be a pattern, and notes the alignment that it would need. */
static bool is_shape(const WeftEmitter *e, WeftValue at, Survey *survey)
{
    const WeftInst *inst = &e->ir->insts[at];
    if (!weft_type_is_index(inst->type))
        return false;
    for (int i = 0; i < 3; i++) {
        if (varies(e, inst->args[i]) && !e->facts[inst->args[i]].is_shape)
            return false;
    }
    WeftScalar b = {0};
    const bool by_constant = inst->args[1] && weft_ir_constant(e->ir, inst->args[1], &b);
    uint64_t granule = 1;
    if (inst->op == WEFT_OP_SHR)
        granule <<= b.u & 31;
    else if (inst->op == WEFT_OP_DIV || inst->op == WEFT_OP_REM)
        granule = b.u;
    else if (inst->op == WEFT_OP_AND || inst->op == WEFT_OP_OR || inst->op == WEFT_OP_XOR)
        granule = WEFT_MIN((uint32_t)b.u, (uint32_t)~b.u) + 1;
    else if (inst->op != WEFT_OP_MUL && inst->op != WEFT_OP_SHL)
        return inst->op == WEFT_OP_ADD || inst->op == WEFT_OP_SUB || inst->op == WEFT_OP_NEG ||
               inst->op == WEFT_OP_CAST || inst->op == WEFT_OP_ASSUME || inst->op == WEFT_OP_MIN ||
               inst->op == WEFT_OP_MAX;
    while (by_constant && granule <= MAX_GRANULE && (uint64_t)survey->granule < granule)
        survey->granule *= 2;
    return by_constant;
}

static int lane_bytes(const WeftEmitter *e, WeftValue value)
{
    const WeftType type = e->ir->insts[value].type;
    if (!varies(e, value) || e->facts[value].is_shape || type == WEFT_VOID)
        return 0;
    /* A table that is permuted takes its index as it was before it was widened. */
    const WeftValue user = e->facts[value].last_use;
    if (weft_emit_can_permute(e, user, WEFT_MAX_LANES))
        value = weft_emit_narrowest(e, value);
    return weft_emit_size(e->ir->insts[value].type);
}

/* A short loop that only computes: each turn waits for the one before. */
static bool is_tight_loop(const WeftEmitter *e, WeftValue at)
{
    if (!weft_op_has(e->ir->insts[at].op, WEFT_TRAIT_REPEATS) || e->partners[at] - at > TIGHT_LOOP)
        return false;
    for (WeftValue inner = at + 1; inner < e->partners[at]; inner++) {
        if (weft_op_has(e->ir->insts[inner].op, WEFT_TRAIT_ARRAY))
            return false;
    }
    return true;
}

static Survey survey_body(WeftEmitter *e)
{
    Survey survey = {.widest = 1, .granule = 1};
    int live = 0;
    e->facts[e->each.at].is_shape = true;
    for (WeftValue at = e->each.at + 1; at < e->partners[e->each.at]; at++) {
        const WeftInst *inst = &e->ir->insts[at];
        survey.has_tight_loop |= is_tight_loop(e, at);
        if (!varies(e, at) && !varies(e, inst->args[0]) && !varies(e, inst->args[1]))
            continue;
        e->facts[at].is_shape = is_shape(e, at, &survey);
        for (int i = 0; i < 3; i++) {
            const WeftValue value = inst->args[i];
            if (varies(e, value))
                e->facts[at].depth = WEFT_MAX(e->facts[at].depth, e->facts[value].depth);
            const bool repeated =
                (i > 0 && value == inst->args[0]) || (i > 1 && value == inst->args[1]);
            if (e->facts[value].last_use == at && !repeated)
                live -= lane_bytes(e, value);
        }
        live += lane_bytes(e, at);
        survey.by_size[inst->type == WEFT_BOOL ? 0 : lane_bytes(e, at)]++;
        survey.has_float_taps |= inst->op == WEFT_OP_TAPS && inst->type == WEFT_F32;
        survey.has_gathers |= inst->op == WEFT_OP_LOAD && !e->facts[inst->args[0]].is_shape;
        e->facts[at].depth += !e->facts[at].is_shape;
        survey.depth = WEFT_MAX(survey.depth, e->facts[at].depth);
        survey.operations += !e->facts[at].is_shape;
        survey.live_bytes = WEFT_MAX(survey.live_bytes, live);
        survey.widest = WEFT_MAX(survey.widest, lane_bytes(e, at));
        if (inst->op == WEFT_OP_STORE)
            survey.widest = WEFT_MAX(survey.widest, weft_emit_size(e->ir->arrays[inst->ref].type));
    }
    return survey;
}

/* Two registers a value fill the packs and hide latency, if the values then still fit. */
static int choose_lanes(const WeftEmitter *e, const Survey *survey)
{
    const int bytes = (int)e->isa->vector_bytes, one = bytes / survey->widest;
    const int registers = e->isa->family >= WEFT_ISA_AVX512 ? 28 : 14;
    const bool two_fit = survey->live_bytes * 2 * one <= registers * bytes;
    /* Some spilling costs less than doing most of the work in half-empty registers. */
    const bool is_mostly_narrow =
        survey->by_size[survey->widest / 2] > survey->by_size[survey->widest];
    /* And less than waiting on one long chain. */
    const bool waits = survey->has_gathers || survey->has_tight_loop ||
                       survey->operations < CHAINS_TO_FILL * survey->depth;
    const bool wants_two = is_mostly_narrow || ((two_fit || waits) && !survey->has_float_taps &&
                                                survey->operations <= LARGE_BODY);
    return wants_two ? WEFT_MIN(2 * one, WEFT_MAX_LANES) : one;
}

/* One vector, or in scalar code one turn, from `first`, which is `phase` past a multiple of
 * 2^align. */
static void emit_body(WeftEmitter *e, WeftLl first, int phase, int align)
{
    const WeftValue each = e->each.at, end = e->partners[each];
    for (WeftValue at = each + 1; at < end; at++) {
        if (e->ir->insts[at].op != WEFT_OP_CONST)
            e->values[at] = (WeftLanes){0};
    }
    for (size_t i = 0; i < e->ir->array_count; i++) {
        const WeftArray *array = &e->ir->arrays[i];
        const uint64_t bytes = (uint64_t)array->length * (uint64_t)weft_emit_size(array->type);
        if (e->arrays[i].each == each)
            weft_emit_clear(e, e->arrays[i].address, bytes * (uint64_t)WEFT_MAX(e->each.lanes, 1));
    }
    /* Such an EACH was a FOR, whose length the kernel chose. */
    if (e->ir->insts[each].flags & WEFT_INST_IN_ORDER)
        weft_emit_poll_cancel(e);
    e->values[each] =
        e->each.lanes ? weft_emit_counter(e, first, phase, align) : (WeftLanes){.reg = first};
    weft_emit_range(e, each + 1, end);
}

/* `begin` is below `end`. */
static void emit_scalar_loop(WeftEmitter *e, WeftLl begin, WeftLl end)
{
    e->each = (WeftEach){.at = e->each.at};
    const WeftLlLoop loop = weft_ll_loop(e->w, begin);
    emit_body(e, loop.counter, 0, 0);
    weft_ll_repeat(e->w, &loop, 1, end);
}

static void emit_scalar_turns(WeftEmitter *e, int64_t begin, int64_t end)
{
    if (begin < end)
        emit_scalar_loop(e, weft_ll_i32(e->w, begin), weft_ll_i32(e->w, end));
}

/* Reading memory backwards defeats the prefetcher, while writing it backwards costs nothing. */
static bool reads_backwards(const WeftEmitter *e)
{
    if (e->ir->insts[e->each.at].flags & WEFT_INST_IN_ORDER)
        return false;
    int balance = 0;
    for (WeftValue at = e->each.at + 1; at < e->partners[e->each.at]; at++) {
        const WeftInst *inst = &e->ir->insts[at];
        if (inst->op != WEFT_OP_LOAD || e->ir->arrays[inst->ref].kind != WEFT_ARRAY_BUFFER)
            continue;
        const int32_t slope = inst->args[0] >= e->each.at ? e->facts[inst->args[0]].slope : 0;
        balance += (slope < 0) - (slope > 0);
    }
    return balance > 0;
}

/* Whole vectors with no masks; the last may overlap the one before it. */
static void emit_fixed_turns(WeftEmitter *e, int64_t begin, int64_t count)
{
    WeftWriter *w = e->w;
    const int lanes = e->each.lanes;
    const int align = weft_trailing_zeros((uint32_t)lanes | (uint32_t)count);
    const int64_t turns = (count + lanes - 1) / lanes;
    e->each.begin = (int32_t)begin;
    e->each.last = (int32_t)(begin + count - lanes);
    WeftLegs legs;
    if (!reads_backwards(e) && weft_emit_find_legs(e, turns, &legs)) {
        weft_emit_staggered_turns(e, &legs, turns, align);
        return;
    }
    const WeftLlLoop loop = weft_ll_loop(w, weft_ll_i32(w, 0));
    const WeftLl place =
        reads_backwards(e)
            ? weft_ll_binary(w, "sub", weft_ll_i32(w, (turns - 1) * lanes), loop.counter)
            : loop.counter;
    WeftLl done = place;
    if (count % lanes)
        done = weft_ll_intrinsic(w, "umin", done, weft_ll_i32(w, count - lanes));
    e->each.turn = weft_ll_with(w, "lshr", place, weft_trailing_zeros((uint32_t)lanes));
    emit_body(e, weft_ll_with(w, "add", done, begin), (int)(begin & ((1 << align) - 1)), align);
    weft_ll_repeat(w, &loop, lanes, weft_ll_i32(w, turns * lanes));
}

/* The same between bounds that come at run time. A span shorter than a vector is scalar code,
 * which is far smaller than a masked copy of the body. */
static void emit_overlapping_turns(WeftEmitter *e)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[e->each.at];
    const WeftLl begin = e->values[inst->args[0]].reg, end = e->values[inst->args[1]].reg;
    const WeftLabel few = weft_ll_label(w), done = weft_ll_label(w);
    weft_ll_require(w, weft_ll_compare(w, "icmp slt", begin, end), done);
    const WeftLl first = weft_ll_resize(w, begin, 64, true);
    const WeftLl last = weft_ll_with(w, "sub", weft_ll_resize(w, end, 64, true), e->each.lanes);
    weft_ll_require(w, weft_ll_compare(w, "icmp sle", first, last), few);

    const WeftLlLoop loop = weft_ll_loop(w, first);
    emit_body(e, weft_ll_resize(w, loop.counter, 32, true), 0, 0);
    const WeftLl next = weft_ll_with(w, "add", loop.counter, e->each.lanes);
    weft_ll_set(w, loop.slot, weft_ll_intrinsic(w, "smin", next, last));
    weft_ll_require(w, weft_ll_compare(w, "icmp eq", loop.counter, last), loop.head);
    weft_ll_jump(w, done, few);
    emit_scalar_loop(e, begin, end);
    weft_ll_enter(w, done);
}

/* Runs of whole vectors for which the guards hold, and single masked and checked vectors between
 * and after them. */
static void emit_guarded_turns(WeftEmitter *e, bool has_guards)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[e->each.at];
    const WeftLanes begin = e->values[inst->args[0]];
    const int lanes = e->each.lanes;
    int align = weft_trailing_zeros((uint32_t)lanes), phase = 0;
    WeftScalar constant;
    if (weft_ir_constant(e->ir, inst->args[0], &constant))
        phase = (int)(constant.i & (lanes - 1));
    else
        align = WEFT_MIN(align, begin.align);

    const WeftLabel head = weft_ll_label(w), general = weft_ll_label(w), done = weft_ll_label(w);
    const WeftLl end = weft_ll_resize(w, e->values[inst->args[1]].reg, 64, true);
    const WeftSlot position = weft_ll_slot(w, weft_ll_resize(w, begin.reg, 64, true));
    weft_ll_enter(w, head);
    const WeftLl here = weft_ll_get(w, position), first = weft_ll_resize(w, here, 32, true);
    weft_ll_require(w, weft_ll_compare(w, "icmp slt", here, end), done);
    const WeftLl left = weft_ll_binary(w, "sub", end, here);
    const WeftLl safe = has_guards ? weft_emit_guarded_turns(e, e->each.at, first, left) : left;
    const WeftLl whole = weft_ll_with(w, "and", safe, -lanes);
    weft_ll_expect(w, weft_ll_compare(w, "icmp ne", whole, weft_ll_zero(whole.type)), general);

    const WeftLl stop = weft_ll_binary(w, "add", here, whole);
    weft_ll_set(w, position, stop);
    const WeftLl last = weft_ll_resize(w, stop, 32, true);
    const WeftLlLoop loop = weft_ll_loop(w, first);
    e->each.trusts_guards = has_guards;
    emit_body(e, loop.counter, phase, align);
    e->each.trusts_guards = false;
    e->each.is_rare = true;
    weft_ll_repeat(w, &loop, lanes, last);
    weft_ll_jump(w, head, general);

    const WeftLl count = weft_ll_intrinsic(w, "umin", left, weft_ll_int(w, left.type, lanes));
    const WeftLl counts = weft_ll_splat(w, weft_ll_resize(w, count, 32, false), lanes);
    const WeftLl inside = weft_ll_compare(w, "icmp slt", weft_ll_iota(w, lanes), counts);
    e->mask = weft_ll_resize(w, inside, e->each.mask_bits, true);
    emit_body(e, first, phase, align);
    e->mask = (WeftLl){0};
    weft_ll_set(w, position, weft_ll_with(w, "add", here, lanes));
    weft_ll_jump(w, head, done);
}

/* LLVM leaves a broadcast in the loop when it expects registers to run short, though even a reload
 * would cost less. With no lanes, this forgets them again. */
static void spread_uniforms(WeftEmitter *e, int lanes)
{
    for (WeftValue at = e->each.at + 1; at < e->partners[e->each.at]; at++) {
        for (int i = 0; i < 3; i++) {
            const WeftValue operand = e->ir->insts[at].args[i];
            WeftLanes *value = &e->values[operand];
            if (operand < e->each.at && value->reg.id && value->spread.type.lanes != lanes)
                value->spread = weft_ll_splat(e->w, value->reg, lanes);
        }
    }
}

void weft_emit_each(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    e->each = (WeftEach){.at = at, .is_long_chain = weft_emit_is_long_chain(e, at)};
    const Survey survey = survey_body(e);
    const bool has_guards = weft_emit_find_guards(e, at);
    int lanes = choose_lanes(e, &survey);

    WeftScalar begin = {0}, end = {0};
    const bool is_fixed = weft_ir_constant(e->ir, inst->args[0], &begin) &&
                          weft_ir_constant(e->ir, inst->args[1], &end) &&
                          end.i - begin.i <= INT32_MAX;
    const bool may_overlap = (inst->flags & WEFT_INST_REPEATABLE) && !has_guards;
    int64_t count = end.i - begin.i;
    if (is_fixed) {
        while (lanes > 1 && lanes > count)
            lanes /= 2;
        if (may_overlap)
            count &= -WEFT_MIN(survey.granule, lanes);
        else if ((count & (lanes - 1)) == lanes / 2 &&
                 lanes * survey.widest > (int)e->isa->vector_bytes)
            lanes /= 2;
    }
    e->each.lanes = lanes;
    e->each.mask_bits = WEFT_MIN(survey.widest, 4) * 8;

    spread_uniforms(e, lanes > 1 ? lanes : 0);
    weft_emit_rows(e);
    weft_emit_note_rows(e);
    if (lanes <= 1) {
        emit_scalar_turns(e, begin.i, end.i);
    } else if (is_fixed && !has_guards && (may_overlap || (count & (lanes - 1)) == 0)) {
        emit_fixed_turns(e, begin.i, count);
        emit_scalar_turns(e, begin.i + count, end.i);
    } else if (may_overlap && survey.granule == 1) {
        emit_overlapping_turns(e);
    } else {
        emit_guarded_turns(e, has_guards);
    }
    spread_uniforms(e, 0);
    e->each = (WeftEach){0};
}
