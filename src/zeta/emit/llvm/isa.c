/* The instruction sets that code is made for. */
#include <string.h>

#include "zeta/emit/llvm.h"

static const WeftIsa isas[] = {
    {"sse2", "x86_64", "x86-64", "+sse2", 16, WEFT_ISA_SSE2},
    {"avx2", "x86_64", "x86-64-v3", "+avx2", 32, WEFT_ISA_AVX2},
    {"avx512", "x86_64", "x86-64-v4", "+avx2,+avx512f,+avx512bw,+avx512dq,+avx512vl", 64,
     WEFT_ISA_AVX512},
    {"neon", "aarch64", "generic", "+neon", 16, WEFT_ISA_NEON},
};

const WeftIsa *weft_isa_at(size_t index)
{
    return index < WEFT_COUNT(isas) ? &isas[index] : NULL;
}

const WeftIsa *weft_isa_find(const char *name)
{
    for (size_t i = 0; i < WEFT_COUNT(isas); i++) {
        if (strcmp(isas[i].name, name) == 0)
            return &isas[i];
    }
    return NULL;
}
