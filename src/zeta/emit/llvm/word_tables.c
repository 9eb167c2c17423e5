/* Loads from among 16 neighbouring words, as of a piecewise polynomial's terms. All 16 are read
 * into registers, and each lane picks its own, so the table may be made while the kernel runs. */
#include "zeta/emit/llvm/emitter.h"

enum { WORDS = 16, HALF = WORDS / 2, MAX_STARTS = 4 };

/* An index is the sum of the uniform `starts` and of `pick`, which is below WORDS. */
typedef struct Index {
    WeftValue starts[MAX_STARTS], pick;
    int start_count;
} Index;

static bool varies(const WeftEmitter *e, WeftValue value)
{
    return value >= e->each.at && (e->spread[value] & WEFT_SPREAD_VALUE);
}

/* False unless the first of the words is in the array whenever the picked one is. */
static bool split_index(const WeftEmitter *e, WeftValue value, Index *index)
{
    *index = (Index){0};
    for (;;) {
        const WeftInst *inst = &e->ir->insts[value];
        const int side = varies(e, inst->args[0]);
        if (weft_emit_within(e, value, 0, WORDS - 1)) {
            index->pick = value;
            return true;
        }
        if (inst->op == WEFT_OP_ASSUME) {
            value = inst->args[0];
            continue;
        }
        if (inst->op != WEFT_OP_ADD || index->start_count == MAX_STARTS ||
            varies(e, inst->args[side]) ||
            !weft_emit_within(e, inst->args[side], 0, INT32_MAX / (2 * MAX_STARTS)))
            return false;
        index->starts[index->start_count++] = inst->args[side];
        value = inst->args[!side];
    }
}

bool weft_emit_is_word_table(const WeftEmitter *e, WeftValue load)
{
    const WeftInst *inst = &e->ir->insts[load];
    if (inst->op != WEFT_OP_LOAD || weft_emit_size(inst->type) != 4 ||
        e->isa->family == WEFT_ISA_SSE2 || e->each.lanes * 4 < (int)e->isa->vector_bytes ||
        !weft_emit_has_slack(e, inst->ref))
        return false;
    Index index;
    return (weft_emit_in_range(e, load) ||
            weft_emit_within(e, inst->args[0], 0, e->ir->arrays[inst->ref].length - 1.0)) &&
           split_index(e, inst->args[0], &index);
}

static WeftLl look_up_on_avx2(WeftWriter *w, WeftLl words, WeftLl picks, bool has_upper_half)
{
    WeftLl halves[2] = {0};
    for (int i = 0; i <= has_upper_half; i++)
        halves[i] = weft_ll_call(w, picks.type, "x86.avx2.permd", 2,
                                 (WeftLl[]){weft_ll_slice(w, words, i * HALF, 1, HALF), picks});
    if (!has_upper_half)
        return halves[0];
    const WeftLl sign = weft_ll_with(w, "shl", picks, 31 - weft_trailing_zeros(HALF));
    return weft_ll_select(w, weft_ll_compare(w, "icmp slt", sign, weft_ll_zero(sign.type)),
                          halves[1], halves[0]);
}

static WeftLl look_up_on_neon(WeftWriter *w, WeftLl words, WeftLl picks)
{
    WeftLl args[5];
    for (int i = 0; i < 4; i++)
        args[i] = weft_ll_view(w, weft_ll_slice(w, words, i * 4, 1, 4), 'i', 8);
    const WeftLl firsts = weft_ll_with(w, "mul", picks, 0x04040404);
    args[4] = weft_ll_view(w, weft_ll_with(w, "add", firsts, 0x03020100), 'i', 8);
    return weft_ll_view(w, weft_ll_call(w, args[4].type, "aarch64.neon.tbl4.v16i8", 5, args), 'i',
                        32);
}

/* x86 heeds only a pick's low bits, so a mask that clears the others can go. */
static WeftValue unmasked(const WeftEmitter *e, WeftValue pick)
{
    const WeftInst *inst = &e->ir->insts[pick];
    WeftScalar mask;
    if (inst->op == WEFT_OP_CAST && weft_type_is_index(e->ir->insts[inst->args[0]].type))
        return unmasked(e, inst->args[0]);
    const bool is_needless = e->isa->family != WEFT_ISA_NEON && inst->op == WEFT_OP_AND &&
                             weft_ir_constant(e->ir, inst->args[1], &mask) && mask.u == WORDS - 1;
    return is_needless ? inst->args[0] : pick;
}

WeftLl weft_emit_look_up_words(WeftEmitter *e, WeftValue load)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[load];
    Index index;
    (void)split_index(e, inst->args[0], &index);
    WeftLl start = weft_ll_i32(w, 0);
    for (int i = 0; i < index.start_count; i++)
        start = weft_ll_binary(w, "add", start, e->values[index.starts[i]].reg);
    const WeftLl words = weft_ll_load(w, weft_ll_ints(32, WORDS),
                                      weft_emit_address(e, inst->ref, start, (WeftLl){0}));

    const WeftLl all = weft_emit_vector(e, unmasked(e, index.pick));
    const int lanes = (int)e->isa->vector_bytes / 4, count = e->each.lanes / lanes;
    WeftLl parts[WEFT_MAX_LANES / 4] = {0};
    for (int i = 0; i < count; i++) {
        const WeftLl picks = weft_ll_slice(w, all, i * lanes, 1, lanes);
        if (e->isa->family == WEFT_ISA_AVX512)
            parts[i] = weft_ll_call(w, picks.type, "x86.avx512.permvar.si.512", 2,
                                    (WeftLl[]){words, picks});
        else if (e->isa->family == WEFT_ISA_AVX2)
            parts[i] =
                look_up_on_avx2(w, words, picks, !weft_emit_within(e, index.pick, 0, HALF - 1));
        else
            parts[i] = look_up_on_neon(w, words, picks);
    }
    return weft_ll_concat(w, parts, count);
}
