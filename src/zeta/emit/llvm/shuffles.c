/* Bringing elements from memory into lanes. Byte shuffles are cheap only within 16 bytes, but each
 * 16 bytes of a register can be loaded from anywhere, so loads do all the long moves. */
#include <limits.h>

#include "zeta/emit/llvm/emitter.h"

enum { PART = 16, MAX_PARTS = 4 };

/* One register of a result, in bytes of the span. */
typedef struct Register {
    int32_t bytes[MAX_PARTS * PART]; /* May hold WEFT_PICK_ZERO. */
    int parts;
    int chunk; /* Bytes per load. */
    int low[MAX_PARTS];
    int chunks;
} Register;

static WeftLl load_bytes(WeftEmitter *e, const WeftSpan *span, int start, int count)
{
    return weft_ll_load(e->w, weft_ll_ints(8, count), weft_ll_offset(e->w, span->address, start));
}

/* Four parts cost three inserts; if they lie close, one permutation of words does as well. */
static WeftLl load_permuted(WeftEmitter *e, const WeftSpan *span, const int *starts)
{
    const int whole = MAX_PARTS * PART, limit = span->length * span->size - whole;
    int low = starts[0], high = starts[0];
    for (int p = 1; p < MAX_PARTS; p++) {
        low = WEFT_MIN(low, starts[p]);
        high = WEFT_MAX(high, starts[p]);
    }
    const int windows[2] = {WEFT_MIN(low, limit),
                            WEFT_MAX(high + PART - whole, WEFT_MIN(low, limit))};
    int32_t picks[PART];
    for (int i = 0; i < PART; i++) {
        const int byte = starts[i / 4] + i % 4 * 4, side = byte + 4 > windows[0] + whole;
        if (limit < 0 || byte < windows[side] || (byte - windows[side]) % 4)
            return (WeftLl){0};
        picks[i] = side * PART + (byte - windows[side]) / 4;
    }
    WeftLl sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = weft_ll_view(e->w, load_bytes(e, span, windows[i], whole), 'i', 32);
    return weft_ll_view(e->w, weft_ll_shuffle(e->w, sides[0], sides[1], picks, PART), 'i', 8);
}

static WeftLl load_parts(WeftEmitter *e, const WeftSpan *span, const Register *reg,
                         const int *starts)
{
    WeftWriter *w = e->w;
    bool in_order = reg->chunk == PART, all_same = true;
    for (int p = 1; p < reg->parts; p++) {
        in_order &= starts[p] == starts[0] + p * PART;
        all_same &= starts[p] == starts[0];
    }
    if (in_order)
        return load_bytes(e, span, starts[0], reg->parts * PART);
    if (reg->parts == MAX_PARTS && reg->chunk == PART && !all_same) {
        const WeftLl permuted = load_permuted(e, span, starts);
        if (permuted.type.kind)
            return permuted;
    }
    WeftLl parts[MAX_PARTS] = {0};
    for (int p = 0; p < reg->parts; p++) {
        if (reg->chunk == PART) {
            parts[p] = load_bytes(e, span, starts[p], PART);
        } else {
            const WeftLl few = weft_ll_load(w, weft_ll_ints(reg->chunk * 8, 0),
                                            weft_ll_offset(w, span->address, starts[p]));
            parts[p] = weft_ll_view(w, weft_ll_splat(w, few, PART / reg->chunk), 'i', 8);
        }
    }
    return weft_ll_concat(w, parts, reg->parts);
}

/* Places the chunks that bytes [first, end) need where the loads that share the span will place
 * theirs, unless that takes more of them. Returns how many there are. */
static int place_chunks(const Register *reg, const WeftPicks *picks, int first, int end, int *start)
{
    int low = INT_MAX, high = -1;
    for (int i = first; i < end; i++) {
        if (reg->bytes[i] != WEFT_PICK_ZERO) {
            low = WEFT_MIN(low, reg->bytes[i]);
            high = WEFT_MAX(high, reg->bytes[i]);
        }
    }
    *start = 0;
    if (high < 0)
        return 0;
    const int shared_low = low - picks->before * picks->span.size;
    const int shared_high = high + picks->after * picks->span.size;
    const int count = (high - low) / reg->chunk + 1;
    *start = (shared_high - shared_low) / reg->chunk + 1 == count ? shared_low : low;
    return count;
}

static WeftLl fill_register(WeftEmitter *e, const WeftPicks *picks, Register *reg)
{
    const int size = reg->parts * PART, last = picks->span.length * picks->span.size - reg->chunk;
    int common;
    const bool is_broadcast = place_chunks(reg, picks, 0, size, &common) <= 1;
    for (int p = 0; p < reg->parts; p++) {
        const int chunks = place_chunks(reg, picks, p * PART, (p + 1) * PART, &reg->low[p]);
        reg->chunks = WEFT_MAX(reg->chunks, chunks);
        if (is_broadcast)
            reg->low[p] = common;
    }
    WeftLl result = weft_ll_zero(weft_ll_ints(8, size));
    for (int k = 0; k < reg->chunks; k++) {
        int starts[MAX_PARTS] = {0};
        int32_t mask[MAX_PARTS * PART] = {0};
        bool is_used = false;
        for (int i = 0; i < size; i++) {
            const int p = i / PART, byte = reg->bytes[i];
            const bool is_here = byte != WEFT_PICK_ZERO && (byte - reg->low[p]) / reg->chunk == k;
            starts[p] = WEFT_MIN(reg->low[p] + k * reg->chunk, last);
            mask[i] = is_here ? byte - starts[p] : WEFT_PICK_ZERO;
            is_used |= is_here;
        }
        if (!is_used)
            continue;
        const WeftLl picked =
            weft_simd_pick_bytes(e, load_parts(e, &picks->span, reg, starts), mask);
        result = result.text ? picked : weft_ll_binary(e->w, "or", result, picked);
    }
    return result;
}

static WeftLl pick_by_registers(WeftEmitter *e, const WeftPicks *picks, int bytes)
{
    const int size = picks->span.size, total = picks->count * bytes;
    int width = PART, chunk = PART;
    while (width < (int)e->isa->vector_bytes && width < total)
        width *= 2;
    while (chunk > picks->span.length * size)
        chunk /= 2;
    WeftLl registers[WEFT_MAX_BUNDLE * WEFT_MAX_VECTOR_BYTES / PART] = {0};
    const int count = (total + width - 1) / width;
    for (int r = 0; r < count; r++) {
        Register reg = {.parts = width / PART, .chunk = chunk};
        for (int i = 0; i < width; i++) {
            const int element = (r * width + i) / bytes, byte = i % bytes;
            const bool is_zero =
                element >= picks->count || byte >= size || picks->at[element] == WEFT_PICK_ZERO;
            reg.bytes[i] = is_zero ? WEFT_PICK_ZERO : picks->at[element] * size + byte;
        }
        registers[r] = weft_ll_view(e->w, fill_register(e, picks, &reg), 'i', bytes * 8);
    }
    return weft_ll_slice(e->w, weft_ll_concat(e->w, registers, count), 0, 1, picks->count);
}

/* The constant step between the picks, or 0. */
static int stride_of(const WeftPicks *picks)
{
    const int stride = picks->at[1] - picks->at[0];
    for (int i = 0; i < picks->count; i++) {
        if (picks->at[i] == WEFT_PICK_ZERO || picks->at[i] != picks->at[0] + i * stride)
            return 0;
    }
    return stride;
}

WeftLl weft_emit_picks(WeftEmitter *e, const WeftPicks *picks, int bytes)
{
    WeftWriter *w = e->w;
    const WeftSpan *span = &picks->span;
    const int stride = stride_of(picks), bits = span->size * 8, count = picks->count;
    const bool is_full = span->length == stride * count;
    WeftLl result;
    if (stride == 1) {
        const WeftLl first = weft_ll_offset(w, span->address, (int64_t)picks->at[0] * span->size);
        result = weft_ll_load(w, weft_ll_ints(bits, count), first);
    } else if (e->isa->family == WEFT_ISA_NEON && is_full && stride <= 4) {
        /* LLVM makes this ld2, ld3 or ld4. */
        const WeftLl all = weft_ll_load(w, weft_ll_ints(bits, span->length), span->address);
        result = weft_ll_slice(w, all, picks->at[0], stride, count);
    } else if (e->isa->family == WEFT_ISA_SSE2 && is_full &&
               (stride * bits == 16 || stride * bits == 32)) {
        result = weft_ll_load(w, weft_ll_ints(stride * bits, count), span->address);
        result = weft_ll_with(w, "lshr", result, (int64_t)picks->at[0] * bits);
        result = weft_ll_with(w, "and", result, (INT64_C(1) << bits) - 1);
    } else {
        return pick_by_registers(e, picks, bytes);
    }
    return weft_ll_resize(w, result, bytes * 8, false);
}

WeftLl weft_emit_gather(WeftEmitter *e, const WeftLl *addresses, int count, int bits)
{
    WeftLl result = {.type = weft_ll_ints(bits, count), .text = "poison"};
    for (int i = 0; i < count; i++) {
        const WeftLl lane = weft_ll_load(e->w, weft_ll_ints(bits, 0), addresses[i]);
        result = weft_ll_op(e->w, result.type, "insertelement $v, $v, i32 $d", result, lane, i);
    }
    return result;
}

void weft_emit_columns(WeftEmitter *e, const WeftLl *addresses, int count, int width,
                       WeftLl *columns)
{
    static const int32_t halves[2][4] = {{0, 1, 4, 5}, {2, 3, 6, 7}};
    static const int32_t parities[2][4] = {{0, 2, 4, 6}, {1, 3, 5, 7}};
    if (width == 1) {
        columns[0] = weft_emit_gather(e, addresses, count, 32);
        return;
    }
    /* Row r holds, in each 16 bytes, the r-th part of what four neighbouring lanes read. */
    const int per_row = 4 / width;
    WeftLl rows[4] = {0};
    for (int r = 0; r < width; r++) {
        WeftLl parts[WEFT_MAX_LANES] = {0};
        for (int i = 0; i < count / width; i++) {
            const WeftLl address = addresses[i / per_row * 4 + r * per_row + i % per_row];
            parts[i] = width == 4 ? weft_ll_load(e->w, weft_ll_ints(32, 4), address) : address;
        }
        rows[r] = width == 4
                      ? weft_ll_concat(e->w, parts, count / 4)
                      : weft_ll_view(e->w, weft_emit_gather(e, parts, count / 2, 64), 'i', 32);
    }
    /* Each pair of columns has its own four shuffles, which go if it is not used. */
    for (int pair = 0; pair < width / 2; pair++) {
        WeftLl low = rows[0], high = rows[1];
        if (width == 4) {
            low = weft_simd_pick_quads(e, rows[0], rows[1], halves[pair]);
            high = weft_simd_pick_quads(e, rows[2], rows[3], halves[pair]);
        }
        for (int k = 0; k < 2; k++)
            columns[2 * pair + k] = weft_simd_pick_quads(e, low, high, parities[k]);
    }
}
