/* Lane analysis. An index is rarely any vector: it is a scalar plus a constant for each lane, and
 * while it is kept in that form its accesses can be wide loads and stores. */
#include <string.h>

#include "zeta/emit/llvm/emitter.h"

/* Offsets and values below this cannot make a sum wrap. */
enum { SMALL = 1 << 29 };

int weft_emit_size(WeftType type)
{
    return weft_type_info(type)->size;
}

WeftLlType weft_emit_type(WeftType type, int lanes)
{
    const WeftTypeInfo *info = weft_type_info(type);
    return (WeftLlType){info->is_float ? 'f' : 'i',
                        (uint8_t)(type == WEFT_BOOL ? 1 : info->size * 8), (uint16_t)lanes};
}

bool weft_lanes_uniform(const WeftLanes *value)
{
    return !value->reg.type.lanes && !value->offsets;
}

bool weft_emit_within(const WeftEmitter *e, WeftValue value, double low, double high)
{
    const WeftInterval *range = &e->ranges[value];
    return !range->maybe_nan && range->low >= low && range->high <= high;
}

int weft_trailing_zeros(uint32_t value)
{
    int count = 0;
    while (count < 32 && !(value >> count & 1))
        count++;
    return count;
}

void weft_emit_extent(const WeftEmitter *e, const WeftLanes *pattern, int32_t *low, int32_t *high)
{
    *low = *high = pattern->offsets[0];
    for (int i = 1; i < e->each.lanes; i++) {
        *low = WEFT_MIN(*low, pattern->offsets[i]);
        *high = WEFT_MAX(*high, pattern->offsets[i]);
    }
}

WeftLl weft_emit_vector(WeftEmitter *e, WeftValue value)
{
    const WeftLanes *lanes = &e->values[value];
    if (lanes->reg.type.lanes)
        return lanes->reg;
    if (e->each.lanes && lanes->spread.type.lanes == e->each.lanes)
        return lanes->spread;
    const WeftLl spread = weft_ll_splat(e->w, lanes->reg, e->each.lanes);
    if (!lanes->offsets)
        return spread;
    return weft_ll_binary(e->w, "add", spread, weft_ll_list(e->w, spread.type, lanes->offsets));
}

/* A scalar and offsets being worked on. */
typedef struct Pattern {
    WeftLl base;
    int align;
    uint32_t offsets[WEFT_MAX_LANES];
} Pattern;

static Pattern pattern_of(const WeftEmitter *e, WeftValue value)
{
    const WeftLanes *lanes = &e->values[value];
    Pattern pattern = {.base = lanes->reg, .align = lanes->align};
    if (lanes->offsets)
        memcpy(pattern.offsets, lanes->offsets, (size_t)e->each.lanes * sizeof *lanes->offsets);
    return pattern;
}

static void move_to_base(WeftEmitter *e, Pattern *pattern, uint32_t amount)
{
    if (amount == 0)
        return;
    pattern->base = weft_ll_with(e->w, "add", pattern->base, amount);
    pattern->align = WEFT_MIN(pattern->align, weft_trailing_zeros(amount));
    for (int i = 0; i < e->each.lanes; i++)
        pattern->offsets[i] -= amount;
}

static bool offsets_agree(const WeftEmitter *e, const Pattern *pattern, uint32_t bits)
{
    for (int i = 1; i < e->each.lanes; i++) {
        if ((pattern->offsets[i] ^ pattern->offsets[0]) & bits)
            return false;
    }
    return true;
}

static WeftLanes finish(WeftEmitter *e, Pattern *pattern)
{
    int32_t *offsets = NULL;
    if (offsets_agree(e, pattern, UINT32_MAX))
        move_to_base(e, pattern, pattern->offsets[0]);
    else
        offsets = weft_ll_alloc(e->w, (size_t)e->each.lanes, sizeof *offsets);
    if (offsets)
        memcpy(offsets, pattern->offsets, (size_t)e->each.lanes * sizeof *offsets);
    return (WeftLanes){.reg = pattern->base, .offsets = offsets, .align = pattern->align};
}

WeftLanes weft_emit_counter(WeftEmitter *e, WeftLl first, int phase, int align)
{
    Pattern pattern = {.base = phase ? weft_ll_with(e->w, "sub", first, phase) : first,
                       .align = align};
    for (int i = 0; i < WEFT_MAX_LANES; i++)
        pattern.offsets[i] = (uint32_t)(phase + i);
    return finish(e, &pattern);
}

static void scale(WeftEmitter *e, Pattern *pattern, uint32_t factor)
{
    pattern->base = weft_ll_with(e->w, "mul", pattern->base, factor);
    pattern->align = WEFT_MIN(31, pattern->align + weft_trailing_zeros(factor));
    for (int i = 0; i < e->each.lanes; i++)
        pattern->offsets[i] *= factor;
}

/* A constant goes to the offsets, so that the base stays aligned. */
static void add(WeftEmitter *e, Pattern *pattern, WeftValue value, bool subtract)
{
    const uint32_t sign = subtract ? UINT32_MAX : 1;
    const Pattern other = pattern_of(e, value);
    WeftScalar constant = {0};
    if (!weft_ir_constant(e->ir, value, &constant)) {
        pattern->base = weft_ll_binary(e->w, subtract ? "sub" : "add", pattern->base, other.base);
        pattern->align = WEFT_MIN(pattern->align, other.align);
    }
    for (int i = 0; i < e->each.lanes; i++)
        pattern->offsets[i] += sign * (other.offsets[i] + (uint32_t)constant.u);
}

/* The bits that are zero in the base. */
static uint32_t low_bits(const Pattern *pattern)
{
    return (uint32_t)((UINT64_C(1) << pattern->align) - 1);
}

/* Tries to leave base and offsets with no bit in common, so that their sum has no carry. */
static bool separate(WeftEmitter *e, Pattern *pattern)
{
    if (!offsets_agree(e, pattern, ~low_bits(pattern)))
        return false;
    move_to_base(e, pattern, pattern->offsets[0] & ~low_bits(pattern));
    return true;
}

static uint32_t shift_signed(uint32_t value, int count)
{
    return value >> 31 ? ~(~value >> count) : value >> count;
}

static bool shift_right(WeftEmitter *e, Pattern *pattern, WeftValue value, int count)
{
    bool is_signed = e->ir->insts[value].type == WEFT_I32;
    if (count > pattern->align)
        return false;
    if (!separate(e, pattern)) {
        if (!weft_emit_within(e, value, -SMALL, SMALL))
            return false;
        for (int i = 0; i < e->each.lanes; i++) {
            if (pattern->offsets[i] + SMALL > 2u * SMALL)
                return false;
        }
        is_signed = true; /* The base may be below zero where the value is not. */
    }
    pattern->base = weft_ll_with(e->w, is_signed ? "ashr" : "lshr", pattern->base, count);
    pattern->align -= count;
    for (int i = 0; i < e->each.lanes; i++) {
        const uint32_t offset = pattern->offsets[i];
        pattern->offsets[i] = is_signed ? shift_signed(offset, count) : offset >> count;
    }
    return true;
}

static bool mask_bits(WeftEmitter *e, Pattern *pattern, WeftOp op, uint32_t bits)
{
    const uint32_t low = low_bits(pattern), high = bits & ~low;
    const uint32_t neutral = op == WEFT_OP_AND ? ~low : 0;
    if (op == WEFT_OP_AND && high == 0) {
        pattern->base = weft_ll_i32(e->w, 0);
        pattern->align = 31;
    } else if (high != neutral) {
        if (!separate(e, pattern))
            return false;
        const char *name = op == WEFT_OP_AND ? "and" : op == WEFT_OP_OR ? "or" : "xor";
        pattern->base = weft_ll_with(e->w, name, pattern->base, high);
        bits &= low;
    }
    for (int i = 0; i < e->each.lanes; i++) {
        const uint32_t offset = pattern->offsets[i];
        pattern->offsets[i] = op == WEFT_OP_AND  ? offset & bits
                              : op == WEFT_OP_OR ? offset | bits
                                                 : offset ^ bits;
    }
    return true;
}

/* All lanes lie in one aligned block, which a shift by more than its size reduces to one value. */
static bool shift_past_lanes(WeftEmitter *e, Pattern *pattern, WeftValue value, int count)
{
    if (count <= pattern->align || !separate(e, pattern))
        return false;
    const bool is_signed = e->ir->insts[value].type == WEFT_I32;
    *pattern =
        (Pattern){.base = weft_ll_with(e->w, is_signed ? "ashr" : "lshr", pattern->base, count)};
    return true;
}

static bool apply_constant(WeftEmitter *e, Pattern *pattern, WeftOp op, WeftValue a, uint32_t b)
{
    if (op == WEFT_OP_DIV || op == WEFT_OP_REM) {
        if (b == 0 || (b & (b - 1)) || b > SMALL || !weft_emit_within(e, a, 0, UINT32_MAX))
            return false;
        b = op == WEFT_OP_DIV ? (uint32_t)weft_trailing_zeros(b) : b - 1;
        op = op == WEFT_OP_DIV ? WEFT_OP_SHR : WEFT_OP_AND;
    }
    switch (op) {
    case WEFT_OP_MUL:
        scale(e, pattern, b);
        return true;
    case WEFT_OP_SHL:
        scale(e, pattern, UINT32_C(1) << (b & 31));
        return true;
    case WEFT_OP_SHR:
        return shift_right(e, pattern, a, (int)(b & 31)) ||
               shift_past_lanes(e, pattern, a, (int)(b & 31));
    case WEFT_OP_AND:
    case WEFT_OP_OR:
    case WEFT_OP_XOR:
        return mask_bits(e, pattern, op, b);
    default:
        return false;
    }
}

bool weft_emit_pattern(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    WeftValue a = inst->args[0], b = inst->args[1];
    if (!weft_type_is_index(inst->type) || !weft_type_is_index(e->ir->insts[a].type) ||
        e->values[a].reg.type.lanes || e->values[b].reg.type.lanes ||
        (!e->values[a].offsets && !e->values[b].offsets))
        return false;
    const bool swapped = !e->values[a].offsets &&
                         (inst->op == WEFT_OP_SUB || weft_op_has(inst->op, WEFT_TRAIT_COMMUTATIVE));
    if (swapped) {
        a = inst->args[1];
        b = inst->args[0];
    }

    Pattern pattern = pattern_of(e, a);
    WeftScalar constant;
    if (inst->op == WEFT_OP_ADD || inst->op == WEFT_OP_SUB) {
        if (swapped && inst->op == WEFT_OP_SUB)
            scale(e, &pattern, UINT32_MAX);
        add(e, &pattern, b, inst->op == WEFT_OP_SUB && !swapped);
    } else if (inst->op == WEFT_OP_NEG) {
        scale(e, &pattern, UINT32_MAX);
    } else if (inst->op != WEFT_OP_CAST && inst->op != WEFT_OP_BITCAST) {
        if (!b || !weft_ir_constant(e->ir, b, &constant) ||
            !apply_constant(e, &pattern, inst->op, a, (uint32_t)constant.u))
            return false;
    }
    e->values[at] = finish(e, &pattern);
    return true;
}

int weft_emit_alignment(const WeftEmitter *e, WeftValue at)
{
    if (!weft_type_is_index(e->ir->insts[at].type))
        return 0;
    const WeftSum *sum = &e->sums[at];
    int align = weft_trailing_zeros(sum->constant);
    for (uint32_t i = 0; i < sum->count; i++)
        align = WEFT_MIN(align, weft_trailing_zeros(sum->terms[i].factor));
    return WEFT_MIN(align, 31);
}
