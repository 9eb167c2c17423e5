/* What the files behind <weft/kernel.h> share. */
#ifndef WEFT_JOB_KERNEL_KERNEL_H
#define WEFT_JOB_KERNEL_KERNEL_H

#include <weft/kernel.h>

#include "zeta/front/zeta.h"

struct WeftKernel {
    char *path;
    WeftZeta *zeta;
    const WeftZetaSignature *signature;
    WeftKernelInfo info;
    WeftParamInfo *params;
    WeftArena arena; /* Holds those, and their defaults. */
};

WeftInterval weft_param_bounds(const WeftZetaParam *param); /* As WeftParamInfo has them. */

/* The module for a stranger's host, or with `desc->layout` its description. */
WeftStatus weft_kernel_write_spirv(const WeftIr *ir, const WeftEmitDesc *desc, WeftText *out,
                                   WeftError *err);
WeftStatus weft_kernel_write_hlsl(const WeftIr *ir, const WeftEmitDesc *desc, WeftText *out,
                                  WeftError *err);
/* The same as the d3d11 device compiles it, since a filter's tables are too large for the text. */
WeftStatus weft_kernel_write_hlsl_pass(const WeftIr *ir, const WeftEmitDesc *desc, WeftText *out,
                                       WeftError *err);

#endif
