/* Instructions that are asked for by name, on vectors of any whole number of registers. */
#include "zeta/emit/llvm/emitter.h"

typedef struct SimdInfo {
    uint8_t result_bits;
    WeftIsaFamily since; /* The first x86 family that has it; NEON for none. */
    const char *x86[3];  /* For 16, 32 and 64 bytes. */
    const char *neon;
} SimdInfo;

static const SimdInfo infos[WEFT_SIMD_COUNT] = {
    [WEFT_SIMD_SHUFFLE_BYTES] = {8,
                                 WEFT_ISA_AVX2,
                                 {"x86.ssse3.pshuf.b.128", "x86.avx2.pshuf.b",
                                  "x86.avx512.pshuf.b.512"},
                                 "aarch64.neon.tbl1.v16i8"},
    [WEFT_SIMD_MUL_Q15] = {16,
                           WEFT_ISA_AVX2,
                           {"x86.ssse3.pmul.hr.sw.128", "x86.avx2.pmul.hr.sw",
                            "x86.avx512.pmul.hr.sw.512"},
                           "aarch64.neon.sqrdmulh.v8i16"},
    [WEFT_SIMD_MUL_HIGH] = {16,
                            WEFT_ISA_SSE2,
                            {"x86.sse2.pmulh.w", "x86.avx2.pmulh.w", "x86.avx512.pmulh.w.512"},
                            NULL},
    [WEFT_SIMD_MUL_ADD_PAIRS] = {32,
                                 WEFT_ISA_SSE2,
                                 {"x86.sse2.pmadd.wd", "x86.avx2.pmadd.wd",
                                  "x86.avx512.pmaddw.d.512"},
                                 NULL},
    [WEFT_SIMD_ADD_PAIRS] = {32, WEFT_ISA_NEON, {NULL}, "aarch64.neon.addp.v4i32"},
    [WEFT_SIMD_PACK_I8] = {8,
                           WEFT_ISA_SSE2,
                           {"x86.sse2.packsswb.128", "x86.avx2.packsswb",
                            "x86.avx512.packsswb.512"},
                           NULL},
    [WEFT_SIMD_PACK_U8] = {8,
                           WEFT_ISA_SSE2,
                           {"x86.sse2.packuswb.128", "x86.avx2.packuswb",
                            "x86.avx512.packuswb.512"},
                           NULL},
    [WEFT_SIMD_PACK_I16] = {16,
                            WEFT_ISA_SSE2,
                            {"x86.sse2.packssdw.128", "x86.avx2.packssdw",
                             "x86.avx512.packssdw.512"},
                            NULL},
    [WEFT_SIMD_PACK_U16] = {16,
                            WEFT_ISA_AVX2,
                            {"x86.sse41.packusdw", "x86.avx2.packusdw", "x86.avx512.packusdw.512"},
                            NULL},
};

bool weft_simd_has(const WeftEmitter *e, WeftSimdOp op, WeftLl operand)
{
    if (weft_ll_bytes(operand) < 16)
        return false;
    return e->isa->family == WEFT_ISA_NEON ? infos[op].neon != NULL
                                           : e->isa->family >= infos[op].since;
}

WeftSimdOp weft_simd_pack(int to_bits, bool to_signed)
{
    if (to_bits == 8)
        return to_signed ? WEFT_SIMD_PACK_I8 : WEFT_SIMD_PACK_U8;
    return to_signed ? WEFT_SIMD_PACK_I16 : WEFT_SIMD_PACK_U16;
}

WeftLl weft_simd(WeftEmitter *e, WeftSimdOp op, WeftLl a, WeftLl b)
{
    const SimdInfo *info = &infos[op];
    const int bytes = WEFT_MIN(weft_ll_bytes(a), (int)e->isa->vector_bytes);
    const int count = weft_ll_bytes(a) / bytes, lanes = a.type.lanes / count;
    const char *name = e->isa->family == WEFT_ISA_NEON ? info->neon : info->x86[bytes / 32];
    WeftLl parts[WEFT_MAX_VECTOR_BYTES / 16] = {0};
    for (int i = 0; i < count; i++) {
        WeftLl args[2];
        args[0] = weft_ll_slice(e->w, a, i * lanes, 1, lanes);
        args[1] = weft_ll_slice(e->w, b, i * lanes, 1, lanes);
        parts[i] = weft_ll_call(
            e->w, weft_ll_ints(info->result_bits, bytes * 8 / info->result_bits), name, 2, args);
    }
    return weft_ll_concat(e->w, parts, count);
}

WeftLl weft_simd_pick_bytes(WeftEmitter *e, WeftLl bytes, const int32_t *picks)
{
    const int count = bytes.type.lanes;
    if (weft_simd_has(e, WEFT_SIMD_SHUFFLE_BYTES, bytes))
        return weft_simd(e, WEFT_SIMD_SHUFFLE_BYTES, bytes, weft_ll_list(e->w, bytes.type, picks));
    int32_t whole[WEFT_MAX_VECTOR_BYTES] = {0};
    for (int i = 0; i < count; i++)
        whole[i] = picks[i] == WEFT_PICK_ZERO ? count + i : i / 16 * 16 + picks[i];
    return weft_ll_shuffle(e->w, bytes, weft_ll_zero(bytes.type), whole, count);
}

WeftLl weft_simd_pick_quads(WeftEmitter *e, WeftLl a, WeftLl b, const int32_t picks[4])
{
    const int count = a.type.lanes;
    int32_t whole[WEFT_MAX_VECTOR_BYTES / 4] = {0};
    for (int i = 0; i < count; i++)
        whole[i] = picks[i % 4] / 4 * count + i / 4 * 4 + picks[i % 4] % 4;
    return weft_ll_shuffle(e->w, a, b, whole, count);
}

/* Packs and byte shuffles both stay within 16 bytes, so nothing crosses a register's halves. */
WeftLl weft_simd_pack_channels(WeftEmitter *e, const WeftLl *channels, int count, bool to_signed)
{
    const int wide = channels[0].type.bits / 8, size = wide / count;
    WeftLl low = channels[0], high = channels[1];
    if (count == 4) {
        low = weft_simd(e, WEFT_SIMD_PACK_I16, channels[0], channels[1]);
        high = weft_simd(e, WEFT_SIMD_PACK_I16, channels[2], channels[3]);
    }
    const WeftLl packed = weft_simd(e, weft_simd_pack(size * 8, to_signed), low, high);
    int32_t picks[WEFT_MAX_VECTOR_BYTES] = {0};
    for (int i = 0; i < weft_ll_bytes(packed); i++)
        picks[i] = i % wide / size * (16 / count) + i % 16 / wide * size + i % size;
    const WeftLl bytes = weft_simd_pick_bytes(e, weft_ll_view(e->w, packed, 'i', 8), picks);
    return weft_ll_view(e->w, bytes, 'i', wide * 8);
}
