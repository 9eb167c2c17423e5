/* LLVM, opened at run time: text to machine code, and machine code into this process.
 * No module, however bad, ends the process. Any thread may call these; they take turns. */
#ifndef WEFT_DEVICE_CPU_LLVM_H
#define WEFT_DEVICE_CPU_LLVM_H

#include "device/cpu/cpu.h"

typedef struct WeftLlvm WeftLlvm;

/* Opens the library `name`; or, given NULL, what WEFT_LLVM names, or else the first usable one on
 * the system. WEFT_UNSUPPORTED says what to install. */
WeftStatus weft_llvm_open(const char *name, WeftLlvm **out, WeftError *err);
void weft_llvm_close(WeftLlvm *llvm);
char *weft_llvm_path(const WeftLlvm *llvm); /* NULL on failure. The caller calls free(). */
void weft_llvm_trim(const WeftLlvm *llvm);  /* Gives back the memory that compiling took. */

/* Verifies the module, runs WEFT_LLVM_PASSES, and appends the code. */
WeftStatus weft_llvm_compile(const WeftLlvm *llvm, const WeftText *module, const WeftIsa *isa,
                             WeftCodeKind kind, WeftText *out, WeftError *err);

/* An object that ORC has linked. Destroy it before closing `llvm`. */
typedef struct WeftOrc WeftOrc;

WeftStatus weft_orc_link(const WeftLlvm *llvm, const WeftText *object, WeftOrc **out,
                         WeftCompiledKernel *entry, WeftError *err);
void weft_orc_destroy(WeftOrc *orc);

#endif
