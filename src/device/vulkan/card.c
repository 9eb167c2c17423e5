/* Choosing a card, making its device and queues, and learning its limits. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/flight.h"

enum { MAX_CARDS = 64, MAX_FAMILIES = 32 };

/* The emitter may add buffers for arguments, for tables and for the watch on loops. */
enum { HIDDEN_BINDINGS = 3 };

/* Mesa's software driver leaves an invocation's loops, without a word, after so many turns. */
enum { LLVMPIPE_LOOP_TURNS = 65535 };

static uint32_t list_families(const WeftVk *vk, VkPhysicalDevice card,
                              VkQueueFamilyProperties families[MAX_FAMILIES])
{
    uint32_t count = 0;
    vk->fn.GetPhysicalDeviceQueueFamilyProperties(card, &count, NULL);
    count = WEFT_MIN(count, MAX_FAMILIES);
    vk->fn.GetPhysicalDeviceQueueFamilyProperties(card, &count, families);
    return count;
}

/* The first family that has all of `with` and none of `without`, or `count`. */
static uint32_t find_family(const VkQueueFamilyProperties *families, uint32_t count,
                            VkQueueFlags with, VkQueueFlags without)
{
    uint32_t i = 0;
    while (i < count && (families[i].queueFlags & (with | without)) != with)
        i++;
    return i;
}

enum { RANK_UNUSABLE = 5 };

/* Lower is better. */
static int rank(const WeftVk *vk, VkPhysicalDevice card)
{
    static const VkPhysicalDeviceType order[RANK_UNUSABLE] = {
        VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER,
        VK_PHYSICAL_DEVICE_TYPE_CPU};
    VkPhysicalDeviceProperties properties;
    VkQueueFamilyProperties families[MAX_FAMILIES];
    vk->fn.GetPhysicalDeviceProperties(card, &properties);
    const uint32_t count = list_families(vk, card, families);
    if (properties.apiVersion < VK_API_VERSION_1_1 ||
        find_family(families, count, VK_QUEUE_COMPUTE_BIT, 0) == count)
        return RANK_UNUSABLE;
    int place = 0;
    while (place < RANK_UNUSABLE && order[place] != properties.deviceType)
        place++;
    return place;
}

WeftVkUuid weft_vk_uuid(const WeftVk *vk, VkPhysicalDevice card)
{
    VkPhysicalDeviceIDProperties ids = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &ids};
    vk->fn.GetPhysicalDeviceProperties2(card, &properties);
    WeftVkUuid uuid = {""};
    char *to = uuid.text;
    for (int i = 0; i < (int)VK_UUID_SIZE; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *to++ = '-';
        *to++ = "0123456789abcdef"[ids.deviceUUID[i] >> 4];
        *to++ = "0123456789abcdef"[ids.deviceUUID[i] & 15];
    }
    return uuid;
}

/* Counts a usable card, and takes it if it is the one. */
static void consider(WeftVk *vk, VkPhysicalDevice card, WeftCardChoice choice)
{
    const uint32_t index = vk->card_count++;
    if (vk->card ||
        (choice.uuid ? !weft_string_equal_nocase(weft_vk_uuid(vk, card).text, choice.uuid)
                     : index != choice.index))
        return;
    vk->card = card;
    if (index > 0)
        (void)snprintf(vk->owner->name, sizeof vk->owner->name, "vulkan:%" PRIu32, index);
}

WeftStatus weft_vk_choose_card(WeftVk *vk, WeftCardChoice choice, WeftError *err)
{
    VkPhysicalDevice cards[MAX_CARDS] = {0};
    uint32_t count = 0;
    VkResult result = vk->fn.EnumeratePhysicalDevices(vk->instance, &count, NULL);
    count = WEFT_MIN(count, MAX_CARDS);
    if (result >= 0 && count > 0)
        result = vk->fn.EnumeratePhysicalDevices(vk->instance, &count, cards);
    const WeftStatus status = weft_vk_check(vk, result, "list the GPUs", err);
    if (status != WEFT_OK)
        return status;
    for (int wanted = 0; wanted < RANK_UNUSABLE; wanted++)
        for (uint32_t i = 0; i < count; i++)
            if (rank(vk, cards[i]) == wanted)
                consider(vk, cards[i], choice);
    if (vk->card_count == 0)
        return weft_fail(err, WEFT_UNSUPPORTED, "%s",
                         count ? "no GPU here can compute with Vulkan 1.1; a newer driver may help"
                               : "Vulkan finds no GPU");
    if (!vk->card && choice.uuid)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "Vulkan finds no GPU with that UUID; 'weft devices' lists them");
    if (!vk->card)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "Vulkan finds %" PRIu32 " GPU%s, and they are numbered from 0; "
                         "'weft devices' lists them",
                         vk->card_count, vk->card_count == 1 ? "" : "s");
    vk->fn.GetPhysicalDeviceProperties(vk->card, &vk->properties);
    if (choice.hardware_only && weft_vk_is_software(&vk->properties))
        return weft_fail(err, WEFT_UNSUPPORTED, "the only GPU is a software one, %s",
                         vk->properties.deviceName);
    return WEFT_OK;
}

/* A family that can only transfer stands for the card's copy engines. With a queue for each
 * direction, both run at once. Returns how many of `infos` it filled. */
static uint32_t choose_queues(WeftVk *vk, VkDeviceQueueCreateInfo infos[2])
{
    static const float priorities[2] = {0.5F, 0.5F};
    VkQueueFamilyProperties families[MAX_FAMILIES];
    const uint32_t count = list_families(vk, vk->card, families);
    uint32_t compute =
        find_family(families, count, VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT, 0);
    if (compute == count)
        compute = find_family(families, count, VK_QUEUE_COMPUTE_BIT, 0);
    const uint32_t transfer = find_family(families, count, VK_QUEUE_TRANSFER_BIT,
                                          VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT);
    for (int step = 0; step < WEFT_VK_STEPS; step++)
        vk->queues[step].family = compute;
    infos[0] = (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = compute,
                                         .queueCount = 1,
                                         .pQueuePriorities = priorities};
    if (transfer == count || (vk->hidden & WEFT_VK_TRANSFER_QUEUES))
        return 1;
    infos[1] = infos[0];
    infos[1].queueFamilyIndex = transfer;
    infos[1].queueCount = WEFT_MIN(families[transfer].queueCount, 2);
    vk->queues[WEFT_VK_UPLOAD].family = vk->queues[WEFT_VK_DOWNLOAD].family = transfer;
    vk->queues[WEFT_VK_DOWNLOAD].index = infos[1].queueCount - 1;
    return 2;
}

static const struct {
    const char *name;
    unsigned hidden_by;
} device_extensions[] = {
    {VK_KHR_8BIT_STORAGE_EXTENSION_NAME, WEFT_VK_NARROW_STORAGE},
    {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME, WEFT_VK_PUSH_DESCRIPTORS},
    {VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME, 0},
    {"VK_KHR_portability_subset", 0}, /* Where it is offered, it must be enabled. */
};

static WeftStatus choose_extensions(WeftVk *vk, const char **names, uint32_t *chosen,
                                    WeftError *err)
{
    uint32_t count = 0;
    VkResult result = vk->fn.EnumerateDeviceExtensionProperties(vk->card, NULL, &count, NULL);
    VkExtensionProperties *offered = calloc((size_t)count + 1, sizeof *offered);
    if (!offered)
        return weft_fail_memory(err);
    if (result >= 0)
        result = vk->fn.EnumerateDeviceExtensionProperties(vk->card, NULL, &count, offered);
    for (size_t i = 0; i < WEFT_COUNT(device_extensions) && result >= 0; i++)
        if (!(vk->hidden & device_extensions[i].hidden_by) &&
            weft_vk_offers(offered, count, device_extensions[i].name))
            names[(*chosen)++] = device_extensions[i].name;
    free(offered);
    return weft_vk_check(vk, result, "list the GPU's extensions", err);
}

static bool enables(const VkDeviceCreateInfo *info, const char *extension)
{
    return info &&
           weft_vk_names(info->ppEnabledExtensionNames, info->enabledExtensionCount, extension);
}

WeftStatus weft_vk_create_device(WeftVk *vk, WeftError *err)
{
    const char *extensions[WEFT_COUNT(device_extensions)];
    VkDeviceQueueCreateInfo queues[2];
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .queueCreateInfoCount = choose_queues(vk, queues),
                               .pQueueCreateInfos = queues,
                               .ppEnabledExtensionNames = extensions};
    WeftStatus status = choose_extensions(vk, extensions, &info.enabledExtensionCount, err);
    if (status != WEFT_OK)
        return status;

    VkPhysicalDevice8BitStorageFeatures bytes = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES};
    VkPhysicalDevice16BitStorageFeatures halves = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
        .pNext = enables(&info, VK_KHR_8BIT_STORAGE_EXTENSION_NAME) ? &bytes : NULL};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext =
                                              vk->hidden & WEFT_VK_NARROW_STORAGE ? NULL : &halves};
    vk->fn.GetPhysicalDeviceFeatures2(vk->card, &features);
    /* Of the rest, robust buffer access would slow every load, and kernels check for themselves. */
    features.features = (VkPhysicalDeviceFeatures){
        .shaderInt64 = features.features.shaderInt64 && !(vk->hidden & WEFT_VK_INT64),
        .shaderFloat64 = features.features.shaderFloat64 && !(vk->hidden & WEFT_VK_FLOAT64)};
    info.pNext = &features;

    VkDevice device = NULL;
    const VkResult result = vk->fn.CreateDevice(vk->card, &info, NULL, &device);
    if (result != VK_SUCCESS)
        return weft_vk_check(vk, result, "open the GPU", err);
    vk->device = device;
    status = weft_vk_survey(vk, &info, err);
    for (int step = 0; step < WEFT_VK_STEPS && status == WEFT_OK; step++) {
        WeftVkQueue *queue = &vk->queues[step];
        vk->fn.GetDeviceQueue(vk->device, queue->family, queue->index, &queue->handle);
    }
    return status;
}

static void read_features(WeftVk *vk, const VkDeviceCreateInfo *info)
{
    const VkPhysicalDeviceFeatures *core = info->pEnabledFeatures;
    for (const VkBaseInStructure *link = info->pNext; link; link = link->pNext) {
        const void *it = link;
        VkBool32 bytes = VK_FALSE, halves = VK_FALSE;
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)
            core = &((const VkPhysicalDeviceFeatures2 *)it)->features;
        else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES)
            bytes = ((const VkPhysicalDevice8BitStorageFeatures *)it)->storageBuffer8BitAccess;
        else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)
            bytes = ((const VkPhysicalDeviceVulkan12Features *)it)->storageBuffer8BitAccess;
        else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES)
            halves = ((const VkPhysicalDevice16BitStorageFeatures *)it)->storageBuffer16BitAccess;
        else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES)
            halves = ((const VkPhysicalDeviceVulkan11Features *)it)->storageBuffer16BitAccess;
        vk->spirv.has_storage8 |= bytes != VK_FALSE;
        vk->spirv.has_storage16 |= halves != VK_FALSE;
    }
    vk->limits.has_i64 = core && core->shaderInt64;
    vk->limits.has_f64 = core && core->shaderFloat64;
}

static void read_limits(WeftVk *vk)
{
    const VkPhysicalDeviceLimits *given = &vk->properties.limits;
    WeftGpuLimits *limits = &vk->limits;
    limits->invocations = given->maxComputeWorkGroupInvocations;
    memcpy(limits->workgroup, given->maxComputeWorkGroupSize, sizeof limits->workgroup);
    memcpy(limits->group_count, given->maxComputeWorkGroupCount, sizeof limits->group_count);
    limits->shared_bytes = given->maxComputeSharedMemorySize;
    limits->buffers = WEFT_MIN(given->maxPerStageDescriptorStorageBuffers, WEFT_VK_MAX_BINDINGS) -
                      HIDDEN_BINDINGS;
    /* A bound range is rounded up to whole words. */
    limits->buffer_bytes = given->maxStorageBufferRange / 4 * 4;
    limits->is_software = weft_vk_is_software(&vk->properties);
    if (strstr(vk->properties.deviceName, "llvmpipe"))
        limits->loop_turns = LLVMPIPE_LOOP_TURNS;
    vk->spirv.push_bytes = WEFT_MIN(given->maxPushConstantsSize, WEFT_VK_MAX_PUSH_BYTES);
    vk->spirv.limits = limits;
}

WeftStatus weft_vk_survey(WeftVk *vk, const VkDeviceCreateInfo *info, WeftError *err)
{
    VkPhysicalDeviceMaintenance3Properties sizes = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
    VkPhysicalDevicePushDescriptorPropertiesKHR pushes = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR, .pNext = &sizes};
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
        .pNext = enables(info, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME) ? (void *)&pushes : &sizes};
    VkPhysicalDeviceFloatControlsProperties floats = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES,
        .pNext = properties.pNext};
    if (enables(info, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME))
        properties.pNext = &floats;
    vk->fn.GetPhysicalDeviceProperties2(vk->card, &properties);
    vk->fn.GetPhysicalDeviceMemoryProperties(vk->card, &vk->memory);
    vk->properties = properties.properties;
    vk->largest_allocation = sizes.maxMemoryAllocationSize;
    vk->pushed_descriptors = pushes.maxPushDescriptors;
    vk->spirv.preserves_nan = floats.shaderSignedZeroInfNanPreserveFloat32;
    read_limits(vk);
    if (info)
        read_features(vk, info);

    VkQueueFamilyProperties families[MAX_FAMILIES];
    const uint32_t family = vk->queues[WEFT_VK_COMPUTE].family;
    if (family >= list_families(vk, vk->card, families) ||
        !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        return weft_fail(err, WEFT_INVALID, "queue family %" PRIu32 " cannot compute", family);
    vk->timestamp_bits = families[family].timestampValidBits;

    const WeftStatus status = weft_vk_load(vk, WEFT_VK_DEVICE, err);
    return status == WEFT_OK && vk->pushed_descriptors
               ? weft_vk_load(vk, WEFT_VK_PUSH_DESCRIPTOR, err)
               : status;
}
