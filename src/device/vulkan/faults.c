/* Vulkan's failures in the user's words, and what debuggers are told. */
#include <stdio.h>

#include "device/vulkan/state.h"

static const struct {
    VkResult result;
    WeftStatus status;
    const char *reason;
} reasons[] = {
    {VK_ERROR_OUT_OF_HOST_MEMORY, WEFT_NO_MEMORY, "out of memory"},
    {VK_ERROR_OUT_OF_DEVICE_MEMORY, WEFT_NO_MEMORY, "the GPU is out of memory"},
    {VK_ERROR_MEMORY_MAP_FAILED, WEFT_NO_MEMORY, "the driver cannot map its memory"},
    {VK_ERROR_TOO_MANY_OBJECTS, WEFT_NO_MEMORY, "the driver has too many objects"},
    {VK_ERROR_INITIALIZATION_FAILED, WEFT_UNSUPPORTED, "the driver finds no GPU that works"},
    {VK_ERROR_EXTENSION_NOT_PRESENT, WEFT_UNSUPPORTED, "the driver lacks an extension"},
    {VK_ERROR_FEATURE_NOT_PRESENT, WEFT_UNSUPPORTED, "the GPU lacks a feature"},
    {VK_ERROR_DEVICE_LOST, WEFT_FAILED,
     "the GPU was lost: it was reset or removed, or a kernel ran for too long"},
};

WeftStatus weft_vk_check(WeftVk *vk, VkResult result, const char *action, WeftError *err)
{
    if (result == VK_ERROR_DEVICE_LOST)
        weft_atomic_store(&vk->lost, 1);
    if (weft_atomic_load(&vk->complaint_ready))
        return weft_fail(err, WEFT_FAILED, "Vulkan's validation layer reports: %s", vk->complaint);
    if (weft_atomic_load(&vk->lost))
        result = VK_ERROR_DEVICE_LOST;
    if (result >= 0)
        return WEFT_OK;
    for (size_t i = 0; i < WEFT_COUNT(reasons); i++)
        if (reasons[i].result == result)
            return weft_fail(err, reasons[i].status, "cannot %s: %s", action, reasons[i].reason);
    return weft_fail(err, WEFT_FAILED, "cannot %s: the driver gives the error %d", action,
                     (int)result);
}

static VKAPI_ATTR VkBool32 VKAPI_CALL hear(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                           VkDebugUtilsMessageTypeFlagsEXT types,
                                           const VkDebugUtilsMessengerCallbackDataEXT *data,
                                           void *user)
{
    (void)severity;
    (void)types;
    WeftVk *vk = user;
    weft_log(&vk->owner->log, WEFT_LOG_WARNING, "Vulkan's validation layer reports: %s",
             data->pMessage);
    if (weft_atomic_add(&vk->complaints, 1) == 1) {
        snprintf(vk->complaint, sizeof vk->complaint, "%s", data->pMessage);
        weft_atomic_store(&vk->complaint_ready, 1);
    }
    return VK_FALSE;
}

VkDebugUtilsMessengerCreateInfoEXT weft_vk_messenger_info(WeftVk *vk)
{
    /* General messages are the loader's, about other makers' drivers that it finds. */
    return (VkDebugUtilsMessengerCreateInfoEXT){
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = hear,
        .pUserData = vk};
}

void weft_vk_name(const WeftVk *vk, VkObjectType type, uint64_t handle, const char *name)
{
    const VkDebugUtilsObjectNameInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
        .objectType = type,
        .objectHandle = handle,
        .pObjectName = name};
    if (!vk->fn.SetDebugUtilsObjectNameEXT)
        return;
    /* Several threads may name one buffer, which Vulkan does not allow at once. */
    weft_monitor_lock(vk->memory_lock);
    vk->fn.SetDebugUtilsObjectNameEXT(vk->device, &info);
    weft_monitor_unlock(vk->memory_lock);
}
