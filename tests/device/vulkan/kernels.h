/* What the Vulkan device's own tests share. */
#ifndef WEFT_TESTS_DEVICE_VULKAN_KERNELS_H
#define WEFT_TESTS_DEVICE_VULKAN_KERNELS_H

#include "device/vulkan/state.h"
#include "support/vulkan.h"

/* to[i] = from[i] + amount, in groups of 64. */
extern const char test_add_source[];

WeftIr *test_kernel_ir(const char *source);
WeftProgram *test_kernel_build(WeftDevice *device, const char *source);
WeftStatus test_kernel_run(WeftDevice *device, const WeftDispatch *list, size_t count,
                           WeftError *err);
WeftDispatch test_add(const WeftProgram *program, WeftBuffer *const *from_and_to,
                      const WeftScalar *amount);

#endif
