/* IR to SPIR-V, for Vulkan 1.1. The entry is `main`, and the BUFFER arrays are the storage buffers
 * 0, 1, 2... of set 0.
 *
 * Loads or stores of a 32-bit BUFFER that are all WEFT_INST_IN_RANGE, in one region, at a multiple
 * of four plus 0, 1, 2 and 3, become one access of 16 bytes; so do pairs, of 8. Bound ranges
 * therefore start on a multiple of 16 bytes. They hold at least one element, even for a buffer
 * whose length is zero. */
#ifndef WEFT_ZETA_EMIT_SPIRV_H
#define WEFT_ZETA_EMIT_SPIRV_H

#include "zeta/emit/shader.h"

typedef struct WeftSpirvDesc {
    /* For a stranger's host: no hidden arguments. Lengths come from the bound ranges, and the
     * module may require 8- and 16-bit storage. */
    bool standalone;
    /* The device has, and has enabled, storageBuffer8BitAccess or storageBuffer16BitAccess. Without
     * them narrow elements are parts of words, and a bound range is rounded up to whole words. */
    bool has_storage8, has_storage16;
    bool preserves_nan;          /* shaderSignedZeroInfNanPreserveFloat32 may be asked for. */
    uint32_t push_bytes;         /* The most that push constants may take. Default: 128. */
    const WeftGpuLimits *limits; /* A kernel past them is WEFT_UNSUPPORTED. NULL: no check. */
} WeftSpirvDesc;

#define WEFT_SPIRV_NO_BINDING UINT32_MAX

/* A module, and what its host must give it. */
typedef struct WeftSpirv {
    uint32_t *words;
    size_t word_count;
    WeftShaderArg *args;
    size_t arg_count;
    uint32_t arg_bytes;
    /* The arguments are push constants, unless they are too many and this names a buffer. */
    uint32_t arg_binding;
    /* A read-only buffer that holds `tables`, which are the large CONSTANT arrays and taps. */
    uint32_t table_binding;
    void *tables;
    size_t table_bytes;
    /* With `limits->loop_turns`: a buffer of one u32, which starts as 0 and is set if the driver
     * cut a loop short. */
    uint32_t fault_binding;
    const char *features[4]; /* The optional ones that it requires, by their names in Vulkan. */
    size_t feature_count;
} WeftSpirv;

/* Takes any kernel that weft_ir_verify() accepts. The same IR always gives the same words. Release
 * `*out` also after a failure. */
WeftStatus weft_emit_spirv(const WeftIr *ir, const WeftSpirvDesc *desc, WeftSpirv *out,
                           WeftError *err);
void weft_spirv_release(WeftSpirv *spirv);

#endif
