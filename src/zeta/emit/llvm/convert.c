/* Casts. Ranges choose the cheap forms: a pack for a clamp, and a bare conversion for a float. */
#include <math.h>

#include "zeta/emit/llvm/emitter.h"

typedef struct Limits {
    double low, above; /* The type holds `low`, but not `above`. */
} Limits;

static Limits limits_of(WeftType type)
{
    const WeftTypeInfo *info = weft_type_info(type);
    const double above = ldexp(1, info->size * 8 - info->is_signed);
    return (Limits){info->is_signed ? -above : 0, above};
}

/* Halves the width of the lanes with one pack per pair of registers. */
static WeftLl pack(WeftEmitter *e, WeftSimdOp op, WeftLl value)
{
    WeftWriter *w = e->w;
    const int bytes = weft_ll_bytes(value), half = value.type.lanes / 2;
    if (bytes == 16)
        return weft_ll_slice(w, weft_simd(e, op, value, value), 0, 1, value.type.lanes);
    WeftLl halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = weft_ll_slice(w, value, i * half, 1, half);
    if (bytes > 2 * (int)e->isa->vector_bytes) {
        for (int i = 0; i < 2; i++)
            halves[i] = pack(e, op, halves[i]);
        return weft_ll_concat(w, halves, 2);
    }
    /* A pack takes eight bytes from each side in turn. */
    const WeftLl mixed = weft_ll_view(w, weft_simd(e, op, halves[0], halves[1]), 'i', 64);
    const int count = mixed.type.lanes;
    int32_t picks[8] = {0};
    for (int i = 0; i < count; i++)
        picks[i] = i * 2 % count + i * 2 / count;
    return weft_ll_view(w, weft_ll_shuffle(w, mixed, mixed, picks, count), 'i',
                        value.type.bits / 2);
}

static WeftLl narrow_on_neon(WeftWriter *w, WeftLl value, bool to_signed)
{
    static const char *const names[2][2] = {
        {"aarch64.neon.sqxtun.v8i8", "aarch64.neon.sqxtn.v8i8"},
        {"aarch64.neon.sqxtun.v4i16", "aarch64.neon.sqxtn.v4i16"}};
    const int count = weft_ll_bytes(value) / 16, lanes = value.type.lanes / count;
    WeftLl parts[WEFT_MAX_VECTOR_BYTES / 16] = {0};
    for (int i = 0; i < count; i++) {
        const WeftLl part = weft_ll_slice(w, value, i * lanes, 1, lanes);
        parts[i] = weft_ll_call(w, weft_ll_ints(value.type.bits / 2, lanes),
                                names[value.type.bits == 32][to_signed], 1, &part);
    }
    return weft_ll_concat(w, parts, count);
}

WeftLl weft_emit_saturate(WeftEmitter *e, WeftLl value, int bits, bool to_signed)
{
    if (value.type.bits > 2 * bits)
        value = weft_emit_saturate(e, value, 2 * bits, true);
    const WeftSimdOp op = weft_simd_pack(bits, to_signed);
    if (weft_simd_has(e, op, value))
        return pack(e, op, value);
    if (e->isa->family == WEFT_ISA_NEON && weft_ll_bytes(value) >= 16)
        return narrow_on_neon(e->w, value, to_signed);
    const int64_t above = INT64_C(1) << (bits - to_signed);
    value = weft_ll_intrinsic(e->w, "smax", value,
                              weft_ll_int(e->w, value.type, to_signed ? -above : 0));
    value = weft_ll_intrinsic(e->w, "smin", value, weft_ll_int(e->w, value.type, above - 1));
    return weft_ll_resize(e->w, value, bits, false);
}

/* Looks through the steps of a clamp that saturating to `type` would repeat. */
static WeftValue strip_clamp(const WeftEmitter *e, WeftValue value, WeftType type)
{
    const Limits limits = limits_of(type);
    for (;;) {
        const WeftInst *inst = &e->ir->insts[value];
        const WeftTypeInfo *info = weft_type_info(inst->type);
        if (inst->op != WEFT_OP_MIN && inst->op != WEFT_OP_MAX)
            return value;
        /* A float's bound may be on either side: the order says what a NaN gives. */
        const int side = weft_ir_constant(e->ir, inst->args[0], NULL);
        WeftScalar constant;
        if (!weft_ir_constant(e->ir, inst->args[!side], &constant))
            return value;
        const double bound = trunc(weft_scalar_to_double(inst->type, constant));
        const double above = info->is_float ? 0x1p30 : ldexp(1, info->size * 8 - 1);
        if (bound != (inst->op == WEFT_OP_MIN ? limits.above - 1 : limits.low) ||
            !weft_emit_within(e, inst->args[side], -above, above - 1))
            return value;
        value = inst->args[side];
    }
}

/* `loose` has signed lanes; `is_exact` says that they need no saturating. */
static WeftLanes from_loose(WeftEmitter *e, WeftValue at, WeftLl loose, bool is_exact)
{
    const WeftTypeInfo *to = weft_type_info(e->ir->insts[at].type);
    WeftLanes result = {.loose = loose};
    if (is_exact && !to->is_signed)
        result.wide = loose;
    if (is_exact && e->isa->family == WEFT_ISA_NEON)
        result.reg = weft_ll_resize(e->w, loose, to->size * 8, false);
    else
        result.reg = weft_emit_saturate(
            e, loose, to->size * 8,
            to->is_signed || (is_exact && to->size == 2 && weft_emit_within(e, at, 0, INT16_MAX)));
    return result;
}

/* A lane that is out of range gives poison, which `freeze` turns into some number. */
static WeftLl truncate_float(WeftWriter *w, WeftLl value, int bits, bool is_signed)
{
    const WeftLl raw = weft_ll_convert(w, is_signed ? "fptosi" : "fptoui", value,
                                       weft_ll_ints(bits, value.type.lanes));
    return weft_ll_op(w, raw.type, "freeze $v", raw);
}

static WeftLl bound_float(WeftWriter *w, const char *test, WeftLl value, double bound)
{
    const WeftLl constant = weft_ll_float(w, value.type, bound);
    return weft_ll_select(w, weft_ll_compare(w, test, value, constant), value, constant);
}

static WeftLanes float_to_integer(WeftEmitter *e, WeftValue at, WeftLl value)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    const WeftTypeInfo *to = weft_type_info(inst->type);
    const Limits limits = limits_of(inst->type);
    const bool is_packed = to->size < 4 && value.type.lanes;
    if (is_packed) {
        const WeftValue inner = strip_clamp(e, inst->args[0], inst->type);
        const bool is_exact = inner == inst->args[0] && (inst->flags & WEFT_INST_IN_RANGE);
        if ((is_exact || weft_emit_within(e, inner, -0x1p30, 0x1p30)) &&
            weft_emit_within(e, inst->args[0], -0x1p30, 0x1p30))
            return from_loose(e, at, truncate_float(w, weft_emit_vector(e, inner), 32, true),
                              is_exact);
    }

    const WeftInterval *range = &e->ranges[inst->args[0]];
    const bool fits = inst->flags & WEFT_INST_IN_RANGE;
    const bool too_high = !fits && !(range->high < limits.above);
    if (!fits && range->maybe_nan && to->is_signed)
        value = weft_ll_select(w, weft_ll_compare(w, "fcmp ord", value, value), value,
                               weft_ll_zero(value.type));
    if (!fits && (!(range->low >= limits.low) || (range->maybe_nan && !to->is_signed)))
        value = bound_float(w, "fcmp ogt", value, limits.low);
    if (to->size < 4) {
        if (too_high)
            value = bound_float(w, "fcmp olt", value, limits.above - 1);
        const WeftLl exact = truncate_float(w, value, 32, true);
        return is_packed ? from_loose(e, at, exact, true)
                         : (WeftLanes){.reg = weft_ll_resize(w, exact, to->size * 8, false)};
    }
    WeftLl result = truncate_float(w, value, to->size * 8, to->is_signed || range->high < 0x1p31);
    if (too_high) {
        const uint64_t largest = UINT64_MAX >> (64 - to->size * 8 + to->is_signed);
        const WeftLl over =
            weft_ll_compare(w, "fcmp oge", value, weft_ll_float(w, value.type, limits.above));
        result = weft_ll_select(w, over, weft_ll_int(w, result.type, (int64_t)largest), result);
    }
    return (WeftLanes){.reg = result};
}

static WeftLanes between_integers(WeftEmitter *e, WeftValue at, WeftLl value)
{
    const WeftInst *inst = &e->ir->insts[at];
    const WeftValue a = inst->args[0];
    const int bits = weft_emit_size(inst->type) * 8;
    const Limits limits = limits_of(inst->type);
    if (value.type.lanes && bits < value.type.bits && value.type.bits <= 32 &&
        weft_emit_within(e, a, limits.low, limits.above - 1)) {
        const WeftValue inner = strip_clamp(e, a, inst->type);
        return from_loose(e, at, weft_emit_vector(e, inner), inner == a);
    }
    const WeftLl wide = e->values[a].wide;
    if (wide.type.kind && bits > value.type.bits)
        value = wide;
    const bool is_signed = weft_type_info(e->ir->insts[a].type)->is_signed;
    return (WeftLanes){.reg = weft_ll_resize(e->w, value, bits, is_signed),
                       .align = weft_emit_alignment(e, at)};
}

static WeftLl integer_to_float(WeftEmitter *e, WeftValue a, WeftLl value, WeftLlType type)
{
    const bool is_signed = weft_type_info(e->ir->insts[a].type)->is_signed;
    const bool is_small = value.type.bits < 32 || weft_emit_within(e, a, 0, INT32_MAX);
    if (e->values[a].wide.type.kind)
        value = e->values[a].wide;
    if (value.type.bits < 32)
        value = weft_ll_resize(e->w, value, 32, is_signed);
    return weft_ll_convert(e->w, is_signed || is_small ? "sitofp" : "uitofp", value, type);
}

void weft_emit_cast(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    const WeftValue a = inst->args[0];
    const WeftLl value =
        weft_lanes_uniform(&e->values[a]) ? e->values[a].reg : weft_emit_vector(e, a);
    const WeftLlType type = weft_emit_type(inst->type, value.type.lanes);
    const bool from_float = value.type.kind == 'f';
    WeftLanes result = {0};
    if (inst->type == WEFT_BOOL)
        result.reg = weft_ll_compare(e->w, from_float ? "fcmp une" : "icmp ne", value,
                                     weft_ll_zero(value.type));
    else if (type.kind != 'f')
        result = from_float ? float_to_integer(e, at, value) : between_integers(e, at, value);
    else if (from_float)
        result.reg = weft_ll_convert(e->w, type.bits == 64 ? "fpext" : "fptrunc", value, type);
    else
        result.reg = integer_to_float(e, a, value, type);
    e->values[at] = result;
}

/* A word that is put together from bytes, as `r | g << 8 | b << 16 | 0xFF000000` is. */
typedef struct Word {
    WeftValue bytes[4];
    uint32_t constant;
} Word;

static bool split_word(const WeftEmitter *e, WeftValue value, int depth, Word *word)
{
    const WeftInst *inst = &e->ir->insts[value];
    WeftScalar constant = {0};
    if (weft_ir_constant(e->ir, value, &constant)) {
        const bool is_apart = !(word->constant & constant.u);
        word->constant |= (uint32_t)constant.u;
        return is_apart;
    }
    uint64_t shift = 0;
    if (depth == 0 || !weft_emit_within(e, value, 0, UINT8_MAX)) {
        if (inst->op == WEFT_OP_OR || inst->op == WEFT_OP_ADD)
            return depth < 4 && split_word(e, inst->args[0], depth + 1, word) &&
                   split_word(e, inst->args[1], depth + 1, word);
        if ((inst->op != WEFT_OP_SHL && inst->op != WEFT_OP_MUL) ||
            !weft_ir_constant(e->ir, inst->args[1], &constant))
            return false;
        shift = inst->op == WEFT_OP_SHL ? constant.u & 31
                                        : (uint64_t)weft_trailing_zeros((uint32_t)constant.u);
        value = inst->args[0];
        if (inst->op == WEFT_OP_MUL && constant.u != UINT64_C(1) << shift)
            return false;
    }
    if (shift % 8 || shift > 24 || word->bytes[shift / 8] ||
        !weft_emit_within(e, value, 0, UINT8_MAX))
        return false;
    word->bytes[shift / 8] = value;
    return true;
}

/* The value that a byte was clamped from, as 32-bit lanes; no value if there is none. */
static WeftLl unclamped(WeftEmitter *e, WeftValue byte)
{
    const WeftInst *inst = &e->ir->insts[byte];
    WeftValue clamped = byte;
    if (inst->op == WEFT_OP_CAST) {
        clamped = inst->args[0];
        if (e->ir->insts[clamped].type == WEFT_U8 && e->values[clamped].loose.type.bits == 32)
            return e->values[clamped].loose;
    }
    if (!weft_emit_within(e, clamped, 0, UINT8_MAX) ||
        weft_emit_size(e->ir->insts[clamped].type) != 4)
        return (WeftLl){0};
    const WeftValue inner = strip_clamp(e, clamped, WEFT_U8);
    if (inner == clamped)
        return (WeftLl){0};
    const WeftLl lanes = weft_emit_vector(e, inner);
    return lanes.type.kind == 'f' ? truncate_float(e->w, lanes, 32, true) : lanes;
}

/* Three packs and a shuffle replace all the clamps, shifts and ors. */
bool weft_emit_packed_bytes(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    const WeftLl like = {.type = weft_ll_ints(32, e->each.lanes)};
    Word word = {0};
    if ((inst->op != WEFT_OP_OR && inst->op != WEFT_OP_ADD) || !weft_type_is_index(inst->type) ||
        e->isa->family == WEFT_ISA_SSE2 || !weft_simd_has(e, WEFT_SIMD_PACK_U8, like) ||
        (!e->values[inst->args[0]].reg.type.lanes && !e->values[inst->args[1]].reg.type.lanes) ||
        !split_word(e, at, 0, &word))
        return false;
    WeftLl channels[4];
    int clamps = 0;
    for (int i = 0; i < 4; i++) {
        const uint32_t constant = word.constant >> i * 8 & UINT8_MAX;
        if (word.bytes[i] && constant)
            return false;
        channels[i] =
            word.bytes[i] ? unclamped(e, word.bytes[i]) : weft_ll_int(e->w, like.type, constant);
        clamps += word.bytes[i] && channels[i].type.kind;
        if (!channels[i].type.kind)
            channels[i] = weft_emit_vector(e, word.bytes[i]);
    }
    if (clamps < 2)
        return false;
    e->values[at] = (WeftLanes){.reg = weft_simd_pack_channels(e, channels, 4, false)};
    return true;
}
