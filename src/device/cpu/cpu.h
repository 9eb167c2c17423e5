/* The CPU device, for those who need more say than weft_device_open() gives. */
#ifndef WEFT_DEVICE_CPU_CPU_H
#define WEFT_DEVICE_CPU_CPU_H

#include "device/device.h"
#include "zeta/emit/llvm.h"

bool weft_cpu_supports(const WeftIsa *isa); /* Whether this machine can run it. */

/* The instruction set `name`, for any machine. An unknown one is WEFT_INVALID. */
WeftStatus weft_cpu_find_isa(const char *name, const WeftIsa **out, WeftError *err);
/* What WEFT_ISA names, or else the widest that this machine can run. */
WeftStatus weft_cpu_choose_isa(const WeftIsa **out, WeftError *err);

typedef struct WeftCpuOptions {
    const WeftIsa *isa; /* Default: weft_cpu_choose_isa(). */
    bool no_cache;
    bool always_orc; /* Links with ORC even what our own loader could map. */
} WeftCpuOptions;

/* Either descriptor may be NULL. WEFT_UNSUPPORTED: the machine lacks LLVM or the instructions. */
WeftStatus weft_cpu_open(const WeftDeviceDesc *desc, const WeftCpuOptions *options,
                         WeftDevice **out, WeftError *err);

typedef enum WeftCodeKind { WEFT_CODE_OBJECT, WEFT_CODE_ASSEMBLY } WeftCodeKind;

/* Compiles a kernel for any instruction set, without the cache, and appends the result. */
WeftStatus weft_cpu_compile(const WeftIr *ir, const WeftIsa *isa, WeftCodeKind kind, WeftText *out,
                            WeftError *err);

#endif
