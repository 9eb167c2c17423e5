/* The Vulkan functions that we call. Each device has its own table of them. */
#ifndef WEFT_DEVICE_VULKAN_FUNCTIONS_H
#define WEFT_DEVICE_VULKAN_FUNCTIONS_H

#ifndef VK_NO_PROTOTYPES
#define VK_NO_PROTOTYPES
#endif
#include <vulkan/vulkan_core.h>

/* Rows are (name, what it is asked of). Those of extensions may be missing. */
/* clang-format off */
#define WEFT_VK_FUNCTIONS(X) \
    X(CreateInstance, LOADER) \
    X(EnumerateInstanceExtensionProperties, LOADER) \
    X(EnumerateInstanceVersion, LOADER) \
    X(CreateDevice, INSTANCE) \
    X(DestroyInstance, INSTANCE) \
    X(EnumerateDeviceExtensionProperties, INSTANCE) \
    X(EnumeratePhysicalDevices, INSTANCE) \
    X(GetDeviceProcAddr, INSTANCE) \
    X(GetPhysicalDeviceFeatures2, INSTANCE) \
    X(GetPhysicalDeviceMemoryProperties, INSTANCE) \
    X(GetPhysicalDeviceProperties, INSTANCE) \
    X(GetPhysicalDeviceProperties2, INSTANCE) \
    X(GetPhysicalDeviceQueueFamilyProperties, INSTANCE) \
    X(CmdBeginDebugUtilsLabelEXT, DEBUG_UTILS) \
    X(CmdEndDebugUtilsLabelEXT, DEBUG_UTILS) \
    X(CreateDebugUtilsMessengerEXT, DEBUG_UTILS) \
    X(DestroyDebugUtilsMessengerEXT, DEBUG_UTILS) \
    X(SetDebugUtilsObjectNameEXT, DEBUG_UTILS) \
    X(DestroyDevice, DEVICE) \
    X(AllocateCommandBuffers, DEVICE) \
    X(AllocateDescriptorSets, DEVICE) \
    X(AllocateMemory, DEVICE) \
    X(BeginCommandBuffer, DEVICE) \
    X(BindBufferMemory, DEVICE) \
    X(CmdBindDescriptorSets, DEVICE) \
    X(CmdBindPipeline, DEVICE) \
    X(CmdCopyBuffer, DEVICE) \
    X(CmdDispatch, DEVICE) \
    X(CmdFillBuffer, DEVICE) \
    X(CmdPipelineBarrier, DEVICE) \
    X(CmdPushConstants, DEVICE) \
    X(CmdResetQueryPool, DEVICE) \
    X(CmdWriteTimestamp, DEVICE) \
    X(CreateBuffer, DEVICE) \
    X(CreateCommandPool, DEVICE) \
    X(CreateComputePipelines, DEVICE) \
    X(CreateDescriptorPool, DEVICE) \
    X(CreateDescriptorSetLayout, DEVICE) \
    X(CreateFence, DEVICE) \
    X(CreatePipelineCache, DEVICE) \
    X(CreatePipelineLayout, DEVICE) \
    X(CreateQueryPool, DEVICE) \
    X(CreateSemaphore, DEVICE) \
    X(CreateShaderModule, DEVICE) \
    X(DestroyBuffer, DEVICE) \
    X(DestroyCommandPool, DEVICE) \
    X(DestroyDescriptorPool, DEVICE) \
    X(DestroyDescriptorSetLayout, DEVICE) \
    X(DestroyFence, DEVICE) \
    X(DestroyPipeline, DEVICE) \
    X(DestroyPipelineCache, DEVICE) \
    X(DestroyPipelineLayout, DEVICE) \
    X(DestroyQueryPool, DEVICE) \
    X(DestroySemaphore, DEVICE) \
    X(DestroyShaderModule, DEVICE) \
    X(EndCommandBuffer, DEVICE) \
    X(FreeMemory, DEVICE) \
    X(GetBufferMemoryRequirements, DEVICE) \
    X(GetDeviceQueue, DEVICE) \
    X(GetPipelineCacheData, DEVICE) \
    X(GetQueryPoolResults, DEVICE) \
    X(MapMemory, DEVICE) \
    X(QueueSubmit, DEVICE) \
    X(QueueWaitIdle, DEVICE) \
    X(ResetCommandPool, DEVICE) \
    X(ResetDescriptorPool, DEVICE) \
    X(ResetFences, DEVICE) \
    X(UpdateDescriptorSets, DEVICE) \
    X(WaitForFences, DEVICE) \
    X(CmdPushDescriptorSetKHR, PUSH_DESCRIPTOR)
/* clang-format on */

typedef enum WeftVkScope {
    WEFT_VK_LOADER,
    WEFT_VK_INSTANCE,
    WEFT_VK_DEBUG_UTILS,
    WEFT_VK_DEVICE,
    WEFT_VK_PUSH_DESCRIPTOR
} WeftVkScope;

typedef struct WeftVkFunctions {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define WEFT_VK_MEMBER(name, scope) PFN_vk##name name;
    WEFT_VK_FUNCTIONS(WEFT_VK_MEMBER)
#undef WEFT_VK_MEMBER
} WeftVkFunctions;

#endif
