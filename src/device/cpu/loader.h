/* Maps a self-contained x86-64 ELF object, so that cached code runs without loading LLVM. */
#ifndef WEFT_DEVICE_CPU_LOADER_H
#define WEFT_DEVICE_CPU_LOADER_H

#include "zeta/emit/llvm.h"

/* A zeroed one is empty. */
typedef struct WeftLoadedCode {
    uint8_t *pages;
    size_t size;
    WeftCompiledKernel entry;
} WeftLoadedCode;

/* Takes only code and constants that refer to each other by distance. Anything else, or anything
 * malformed, is declined with WEFT_UNSUPPORTED. */
WeftStatus weft_loader_map(const void *object, size_t size, WeftLoadedCode *out, WeftError *err);
void weft_loader_release(WeftLoadedCode *code);

#endif
