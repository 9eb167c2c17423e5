/* What the files behind <weft/kernel.h> share. */
#ifndef WEFT_JOB_KERNEL_H
#define WEFT_JOB_KERNEL_H

#include <weft/kernel.h>

#include "zeta/front/zeta.h"

struct WeftKernel {
    char *path;
    WeftZeta *zeta;
    const WeftZetaSignature *signature;
    WeftKernelInfo info;
    WeftParamInfo *params;
};

#endif
