/* Small tables, looked up by byte shuffles: one pass for each byte of an element. */
#include "zeta/emit/llvm/emitter.h"

enum {
    ROW = 16, /* The entries that one shuffle reaches. */
    MAX_ENTRIES = 256,
    HALF_ROWS = 8 /* An x86 shuffle gives zero for an index of 128 or more. */
};

static int row_count(const WeftArray *table)
{
    return (int)(WEFT_MIN(table->length, MAX_ENTRIES) + ROW - 1) / ROW;
}

bool weft_emit_can_permute(const WeftEmitter *e, WeftValue load, int lanes)
{
    const WeftInst *inst = &e->ir->insts[load];
    if (inst->op != WEFT_OP_LOAD || e->isa->family == WEFT_ISA_SSE2)
        return false;
    const WeftArray *table = &e->ir->arrays[inst->ref];
    const int size = weft_emit_size(table->type);
    const double entries = WEFT_MIN(table->length, MAX_ENTRIES);
    const bool is_inside = ((inst->flags & WEFT_INST_IN_RANGE) && table->length <= MAX_ENTRIES) ||
                           weft_emit_within(e, inst->args[0], 0, entries - 1);
    const bool is_usable =
        table->kind == WEFT_ARRAY_CONSTANT ||
        (size == 1 && (table->kind == WEFT_ARRAY_SCRATCH || table->kind == WEFT_ARRAY_SHARED));
    if (!is_usable || !table->length || !is_inside || size > 4 || lanes < 8)
        return false;
    /* A row costs about as much as gathering one lane; NEON takes four rows at a time. */
    const int served = WEFT_MIN(lanes, (int)e->isa->vector_bytes);
    return row_count(table) * size <= (e->isa->family == WEFT_ISA_NEON ? 2 * served : served);
}

/* The index without the casts that widened it. */
WeftValue weft_emit_narrowest(const WeftEmitter *e, WeftValue index)
{
    for (;;) {
        const WeftInst *inst = &e->ir->insts[index];
        const WeftTypeInfo *from = weft_type_info(e->ir->insts[inst->args[0]].type);
        if (inst->op != WEFT_OP_CAST || !from->is_integer ||
            from->size > weft_emit_size(inst->type) ||
            !weft_emit_within(e, inst->args[0], 0, INT16_MAX))
            return index;
        index = inst->args[0];
    }
}

static int32_t byte_at(const WeftArray *table, int entry, int byte)
{
    const uint8_t *bytes = table->data;
    const bool exists = entry >= 0 && (uint32_t)entry < table->length;
    return exists ? bytes[entry * weft_emit_size(table->type) + byte] : 0;
}

/* The row in each 16 lanes; with `as_change`, its exclusive or with the row before. */
static WeftLl row_of(WeftEmitter *e, const WeftArray *table, int row, int byte, bool as_change,
                     int lanes)
{
    int32_t bytes[WEFT_MAX_LANES];
    if (table->kind != WEFT_ARRAY_CONSTANT) {
        const WeftLl start = e->arrays[table - e->ir->arrays].address;
        const WeftLl own = weft_ll_load(e->w, weft_ll_ints(8, ROW),
                                        weft_ll_offset(e->w, start, (int64_t)row * ROW));
        for (int i = 0; i < lanes; i++)
            bytes[i] = i % ROW;
        const WeftLl all = weft_ll_shuffle(e->w, own, own, bytes, lanes);
        return as_change
                   ? weft_ll_binary(e->w, "xor", all, row_of(e, table, row - 1, byte, false, lanes))
                   : all;
    }
    for (int i = 0; i < lanes; i++) {
        const int entry = row * ROW + i % ROW;
        bytes[i] =
            byte_at(table, entry, byte) ^ (as_change ? byte_at(table, entry - ROW, byte) : 0);
    }
    return weft_ll_list(e->w, weft_ll_ints(8, lanes), bytes);
}

/* Each step takes 16 from the index, so a lane collects the changes up to its own row, and then
 * goes negative. The two halves of the table share the steps. */
static WeftLl look_up_on_x86(WeftEmitter *e, const WeftArray *table, int byte, WeftLl index)
{
    WeftWriter *w = e->w;
    const int rows = row_count(table);
    WeftLl halves[2] = {0};
    WeftLl step = rows > HALF_ROWS ? weft_ll_with(w, "and", index, INT8_MAX) : index;
    for (int k = 0; k < WEFT_MIN(rows, HALF_ROWS); k++) {
        for (int half = 0; half < 2 && half * HALF_ROWS + k < rows; half++) {
            const WeftLl row =
                row_of(e, table, half * HALF_ROWS + k, byte, k > 0, index.type.lanes);
            const WeftLl change = weft_simd(e, WEFT_SIMD_SHUFFLE_BYTES, row, step);
            halves[half] = k ? weft_ll_binary(w, "xor", halves[half], change) : change;
        }
        /* Saturating, or LLVM would give each step a constant and a register of its own. */
        step = weft_ll_intrinsic(w, "ssub.sat", step, weft_ll_int(w, step.type, ROW));
    }
    if (rows <= HALF_ROWS)
        return halves[0];
    const WeftLl is_high = weft_ll_compare(w, "icmp slt", index, weft_ll_zero(index.type));
    return weft_ll_select(w, is_high, halves[1], halves[0]);
}

/* TBL reaches four rows, and gives zero beyond them. */
static WeftLl look_up_on_neon(WeftEmitter *e, const WeftArray *table, int byte, WeftLl index)
{
    static const char *const names[] = {"aarch64.neon.tbl1.v16i8", "aarch64.neon.tbl2.v16i8",
                                        "aarch64.neon.tbl3.v16i8", "aarch64.neon.tbl4.v16i8"};
    WeftWriter *w = e->w;
    WeftLl parts[WEFT_MAX_LANES / ROW] = {0};
    for (int p = 0; p < index.type.lanes / ROW; p++) {
        const WeftLl part = weft_ll_slice(w, index, p * ROW, 1, ROW);
        for (int first = 0; first < row_count(table); first += 4) {
            const int count = WEFT_MIN(row_count(table) - first, 4);
            WeftLl args[5];
            for (int k = 0; k < count; k++)
                args[k] = row_of(e, table, first + k, byte, false, ROW);
            args[count] = weft_ll_with(w, "sub", part, (int64_t)first * ROW);
            const WeftLl found = weft_ll_call(w, part.type, names[count - 1], count + 1, args);
            parts[p] = first ? weft_ll_binary(w, "or", parts[p], found) : found;
        }
    }
    return weft_ll_concat(w, parts, index.type.lanes / ROW);
}

WeftLl weft_emit_permute(WeftEmitter *e, WeftValue load)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[load];
    const WeftArray *table = &e->ir->arrays[inst->ref];
    const int size = weft_emit_size(table->type), lanes = e->each.lanes;
    WeftLl index = weft_emit_vector(e, weft_emit_narrowest(e, inst->args[0]));
    if (index.type.bits > 8)
        index = weft_emit_saturate(e, index, 8, false);
    if (lanes < ROW)
        index = weft_ll_concat(w, (WeftLl[]){index, index}, 2);

    WeftLl result = {0};
    for (int byte = 0; byte < size; byte++) {
        WeftLl part = (e->isa->family == WEFT_ISA_NEON ? look_up_on_neon
                                                       : look_up_on_x86)(e, table, byte, index);
        part = weft_ll_resize(w, weft_ll_slice(w, part, 0, 1, lanes), size * 8, false);
        result =
            byte ? weft_ll_binary(w, "or", result, weft_ll_with(w, "shl", part, (int64_t)byte * 8))
                 : part;
    }
    return result;
}
