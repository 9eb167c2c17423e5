/* The loader, its functions, and the instance. */
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/state.h"

/* Linux, Android, Windows, and macOS with and without a loader. */
static const char *const loaders[] = {"libvulkan.so.1", "libvulkan.so", "vulkan-1.dll",
                                      "libvulkan.1.dylib", "libMoltenVK.dylib"};

/* These never free their global tables, so they would leak each time that they were unloaded. */
static const char *const pinned[] = {"libvulkan_lvp.so", "libvulkan_radeon.so",
                                     "libvulkan_intel.so", "libvulkan_intel_hasvk.so",
                                     "libVkLayer_khronos_validation.so"};

static const char validation_layer[] = "VK_LAYER_KHRONOS_validation";

static const struct {
    const char *name;
    size_t offset;
    WeftVkScope scope;
} functions[] = {
#define ROW(name, scope) {"vk" #name, offsetof(WeftVkFunctions, name), WEFT_VK_##scope},
    WEFT_VK_FUNCTIONS(ROW)
#undef ROW
};

WeftStatus weft_vk_load(WeftVk *vk, WeftVkScope scope, WeftError *err)
{
    for (size_t i = 0; i < WEFT_COUNT(functions); i++) {
        if (functions[i].scope != scope)
            continue;
        const PFN_vkVoidFunction found =
            scope >= WEFT_VK_DEVICE
                ? vk->fn.GetDeviceProcAddr(vk->device, functions[i].name)
                : vk->fn.GetInstanceProcAddr(scope == WEFT_VK_LOADER ? NULL : vk->instance,
                                             functions[i].name);
        if (!found)
            return weft_fail(err, WEFT_UNSUPPORTED,
                             "Vulkan 1.1 is needed, and this driver has no %s; update it",
                             functions[i].name);
        memcpy((char *)&vk->fn + functions[i].offset, (const void *)&found, sizeof found);
    }
    return WEFT_OK;
}

WeftStatus weft_vk_open_loader(WeftVk *vk, PFN_vkGetInstanceProcAddr given, WeftError *err)
{
    for (size_t i = 0; i < WEFT_COUNT(loaders) && !given && !vk->loader; i++)
        weft_library_open(loaders[i], &vk->loader, NULL);
    vk->fn.GetInstanceProcAddr =
        vk->loader
            ? (PFN_vkGetInstanceProcAddr)weft_library_find(vk->loader, "vkGetInstanceProcAddr")
            : given;
    if (!vk->fn.GetInstanceProcAddr)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "the Vulkan loader is not installed (on Debian, the package libvulkan1)");
    return weft_vk_load(vk, WEFT_VK_LOADER, err);
}

bool weft_vk_offers(const VkExtensionProperties *list, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(list[i].extensionName, name) == 0)
            return true;
    return false;
}

bool weft_vk_names(const char *const *list, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(list[i], name) == 0)
            return true;
    return false;
}

/* Adds to `names` what we want of the loader's extensions. */
static WeftStatus choose_extensions(WeftVk *vk, VkInstanceCreateInfo *info, const char **names,
                                    WeftError *err)
{
    /* Without the second, drivers that stand on Metal are not listed. */
    static const struct {
        const char *name;
        VkInstanceCreateFlags flags;
    } wanted[] = {{VK_EXT_DEBUG_UTILS_EXTENSION_NAME, 0}, {"VK_KHR_portability_enumeration", 1}};
    uint32_t count = 0;
    VkResult result = vk->fn.EnumerateInstanceExtensionProperties(NULL, &count, NULL);
    VkExtensionProperties *offered = calloc((size_t)count + 1, sizeof *offered);
    if (!offered)
        return weft_fail_memory(err);
    if (result >= 0)
        result = vk->fn.EnumerateInstanceExtensionProperties(NULL, &count, offered);
    for (size_t i = 0; i < WEFT_COUNT(wanted) && result >= 0; i++) {
        if (weft_vk_offers(offered, count, wanted[i].name)) {
            names[info->enabledExtensionCount++] = wanted[i].name;
            info->flags |= wanted[i].flags;
        }
    }
    free(offered);
    return weft_vk_check(vk, result, "list Vulkan's extensions", err);
}

static WeftStatus create(WeftVk *vk, const VkInstanceCreateInfo *info, WeftError *err)
{
    VkInstance instance = NULL;
    const VkResult result = vk->fn.CreateInstance(info, NULL, &instance);
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "WEFT_VULKAN_VALIDATE is set, but the validation layer is not installed "
                         "(on Debian, the package vulkan-validationlayers)");
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "no Vulkan driver is installed; get the one from your GPU's maker");
    if (result != VK_SUCCESS)
        return weft_vk_check(vk, result, "start Vulkan", err);
    vk->instance = instance;
    for (size_t i = 0; i < WEFT_COUNT(pinned); i++)
        weft_library_pin(pinned[i]);
    const WeftStatus status = weft_vk_load(vk, WEFT_VK_INSTANCE, err);
    if (status != WEFT_OK ||
        !weft_vk_names(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                       VK_EXT_DEBUG_UTILS_EXTENSION_NAME))
        return status;
    return weft_vk_load(vk, WEFT_VK_DEBUG_UTILS, err);
}

WeftStatus weft_vk_create_instance(WeftVk *vk, WeftError *err)
{
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pEngineName = "Frameweft",
                                           .apiVersion = VK_API_VERSION_1_1};
    const char *extensions[3];
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application,
                                 .ppEnabledExtensionNames = extensions};
    WeftStatus status = choose_extensions(vk, &info, extensions, err);
    if (status != WEFT_OK)
        return status;
    const char *validate = weft_environment("WEFT_VULKAN_VALIDATE");
    if (!validate || strcmp(validate, "0") == 0)
        return create(vk, &info, err);

    const char *const layer = validation_layer;
    const VkValidationFeatureEnableEXT synchronisation =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkDebugUtilsMessengerCreateInfoEXT messenger = weft_vk_messenger_info(vk);
    const VkValidationFeaturesEXT features = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                              .pNext = &messenger,
                                              .enabledValidationFeatureCount = 1,
                                              .pEnabledValidationFeatures = &synchronisation};
    extensions[info.enabledExtensionCount++] = VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME;
    info.pNext = &features;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &layer;
    status = create(vk, &info, err);
    if (status != WEFT_OK)
        return status;
    if (!vk->fn.CreateDebugUtilsMessengerEXT)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "WEFT_VULKAN_VALIDATE is set, but the loader has no VK_EXT_debug_utils");
    return weft_vk_check(
        vk, vk->fn.CreateDebugUtilsMessengerEXT(vk->instance, &messenger, NULL, &vk->messenger),
        "listen to the validation layer", err);
}
