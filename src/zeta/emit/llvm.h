/* IR to LLVM's text, as explicit vectors. LLVM is left to select instructions. */
#ifndef WEFT_ZETA_EMIT_LLVM_H
#define WEFT_ZETA_EMIT_LLVM_H

#include "zeta/ir/interpret.h"

/* Which instructions there are to choose from. Each x86 family has those of the one before. */
typedef enum WeftIsaFamily {
    WEFT_ISA_SSE2,
    WEFT_ISA_AVX2,
    WEFT_ISA_AVX512,
    WEFT_ISA_NEON
} WeftIsaFamily;

/* One row per instruction set; those of one architecture are in rising order. Rows are compared by
 * address. */
typedef struct WeftIsa {
    const char *name;     /* "sse2", "avx2", "avx512" or "neon". */
    const char *arch;     /* The first part of a triple: "x86_64" or "aarch64". */
    const char *cpu;      /* LLVM's name for the baseline processor. */
    const char *features; /* LLVM's feature string. */
    uint32_t vector_bytes;
    WeftIsaFamily family;
} WeftIsa;

const WeftIsa *weft_isa_find(const char *name); /* NULL if there is none. */
const WeftIsa *weft_isa_at(size_t index);       /* NULL past the end. */

/* The module's one external function, which calls nothing outside the module. It runs groups as
 * weft_ir_interpret() does. `scratch` starts on a 64-byte boundary, is this thread's alone, and may
 * hold anything. */
#define WEFT_LLVM_ENTRY "weft_kernel"
typedef void (*WeftCompiledKernel)(const WeftLaunch *launch, uint64_t first, uint64_t count,
                                   void *scratch);

/* The passes that the text expects before code generation, as LLVMRunPasses() takes them. */
#define WEFT_LLVM_PASSES "function(mem2reg,dce,early-cse,dce)"

/* Appends a module, without a triple, for any kernel that weft_ir_verify() accepts. The same IR
 * always gives the same text. */
WeftStatus weft_emit_llvm(const WeftIr *ir, const WeftIsa *isa, WeftText *out, size_t *scratch_size,
                          WeftError *err);

/* The same, but large CONSTANT arrays are appended to `tables`, and not spelt out in the text. The
 * caller stores the address of those bytes at the start of `scratch` before each call. */
WeftStatus weft_emit_llvm_apart(const WeftIr *ir, const WeftIsa *isa, WeftText *out,
                                WeftText *tables, size_t *scratch_size, WeftError *err);

#endif
