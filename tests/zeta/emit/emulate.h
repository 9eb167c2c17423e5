/* Lets a machine with only AVX2 run what was emitted for AVX-512. LLVM splits the wide vectors; the
 * instructions that the emitter names are replaced with functions that do the same. */
#ifndef WEFT_TESTS_EMIT_EMULATE_H
#define WEFT_TESTS_EMIT_EMULATE_H

#include "base/text.h"

void emulate_avx512(WeftText *module);

#endif
