/* Probing and checking a buffer kernel, by a run on the host on copies of its buffers. */
#ifndef WEFT_JOB_KERNEL_INSPECT_H
#define WEFT_JOB_KERNEL_INSPECT_H

#include "device/device.h"
#include "job/kernel/kernel.h"

/* Neither looks at the dispatch's program. */
WeftStatus weft_kernel_probe_dispatch(const WeftKernel *kernel, const WeftDispatch *dispatch,
                                      const uint32_t id[3], const WeftAtomic *cancel, char **out,
                                      WeftError *err);
WeftStatus weft_kernel_check_dispatch(const WeftKernel *kernel, const WeftDispatch *dispatch,
                                      const WeftAtomic *cancel, WeftError *err);

#endif
