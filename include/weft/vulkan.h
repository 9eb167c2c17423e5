/* Running kernels on an application's own Vulkan device and buffers.
 *
 * <weft/weft.h> does not include this header, which needs Vulkan's. A library that was built
 * without Vulkan does not have these functions. */
#ifndef WEFT_VULKAN_H
#define WEFT_VULKAN_H

#include <vulkan/vulkan_core.h>
#include <weft/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WeftVulkanDesc {
    size_t struct_size;
    VkInstance instance; /* Made for Vulkan 1.1 or later. These five are required. */
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue; /* It can compute. All work goes to it. */
    uint32_t queue_family;
    /* What `device` was created with, from which the library learns what it may use: shaderInt64,
     * shaderFloat64, 8- and 16-bit storage, VK_KHR_push_descriptor and
     * VK_KHR_shader_float_controls. Default: none of them. */
    const VkDeviceCreateInfo *device_info;
    /* What `instance` was created with. With VK_EXT_debug_utils, work and buffers get names. */
    const VkInstanceCreateInfo *instance_info;
    PFN_vkGetInstanceProcAddr get_instance_proc_addr; /* Default: the system loader's. */
    /* Called around each use of `queue`. Give both if another thread may use it meanwhile. */
    void (*lock_queue)(void *user);
    void (*unlock_queue)(void *user);
    void *user;
} WeftVulkanDesc;

/* Makes a device over the application's. `desc` may be NULL, and its `name` is not read. Kernels
 * see what earlier submissions to the queue wrote, and later submissions see what kernels wrote.
 * Ownership: the handles stay the application's, and must outlive the result. The two create
 *   infos are not kept. */
WEFT_API WeftStatus weft_vulkan_device_adopt(const WeftDeviceDesc *desc,
                                             const WeftVulkanDesc *vulkan, WeftDevice **out,
                                             WeftError *err);

/* Makes a buffer over `size` bytes of the application's, with no copy. `handle` has storage usage,
 * and transfer usage if weft_buffer_write() or weft_buffer_read() is to reach it. It extends to
 * the end of the range's last 32-bit word. `offset` is a multiple of 16 and of the device's
 * minStorageBufferOffsetAlignment.
 * Ownership: `handle` stays the application's, and must outlive the result. */
WEFT_API WeftStatus weft_vulkan_buffer_adopt(WeftDevice *device, VkBuffer handle,
                                             VkDeviceSize offset, size_t size, WeftBuffer **out,
                                             WeftError *err);

/* The Vulkan buffer behind `buffer`, or VK_NULL_HANDLE if that is another kind of device's. One
 * from weft_buffer_create() has storage and transfer usage. `offset` may be NULL. */
WEFT_API VkBuffer weft_vulkan_buffer_handle(const WeftBuffer *buffer, VkDeviceSize *offset);

#ifdef __cplusplus
}
#endif
#endif
