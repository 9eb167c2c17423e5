/* The Vulkan device: opening our own or adopting an application's, and the vtable. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/flight.h"

static WeftStatus read_hidden(WeftVk *vk, WeftError *err)
{
    static const struct {
        const char *name;
        unsigned bit;
    } features[] = {{"narrow-storage", WEFT_VK_NARROW_STORAGE},
                    {"push-descriptors", WEFT_VK_PUSH_DESCRIPTORS},
                    {"transfer-queues", WEFT_VK_TRANSFER_QUEUES},
                    {"int64", WEFT_VK_INT64},
                    {"float64", WEFT_VK_FLOAT64}};
    for (const char *at = weft_environment("WEFT_VULKAN_WITHOUT"); at && *at; at += *at == ',') {
        const size_t length = strcspn(at, ",");
        char word[32];
        snprintf(word, sizeof word, "%.*s", (int)length, at);
        WeftSuggestion suggestion = {.word = word};
        size_t i = 0;
        for (; i < WEFT_COUNT(features) && strcmp(features[i].name, word) != 0; i++)
            weft_suggestion_offer(&suggestion, features[i].name);
        if (i == WEFT_COUNT(features))
            return weft_fail_unknown(err, &suggestion, "WEFT_VULKAN_WITHOUT: unknown feature '%s'",
                                     word);
        vk->hidden |= features[i].bit;
        at += length;
    }
    return WEFT_OK;
}

static WeftStatus open_own(WeftVk *vk, WeftCardChoice choice, WeftError *err)
{
    WeftStatus status = read_hidden(vk, err);
    if (status == WEFT_OK)
        status = weft_vk_create_instance(vk, err);
    if (status == WEFT_OK)
        status = weft_vk_choose_card(vk, choice, err);
    return status == WEFT_OK ? weft_vk_create_device(vk, err) : status;
}

static WeftStatus adopt(WeftVk *vk, WeftError *err)
{
    const WeftVulkanDesc *given = &vk->adopted;
    vk->instance = given->instance;
    vk->card = given->physical_device;
    vk->device = given->device;
    vk->card_count = 1;
    for (int step = 0; step < WEFT_VK_STEPS; step++)
        vk->queues[step] = (WeftVkQueue){.handle = given->queue, .family = given->queue_family};
    WeftStatus status = weft_vk_load(vk, WEFT_VK_INSTANCE, err);
    if (status != WEFT_OK)
        return status;
    vk->fn.GetPhysicalDeviceProperties(vk->card, &vk->properties);
    if (vk->properties.apiVersion < VK_API_VERSION_1_1)
        return weft_fail(err, WEFT_UNSUPPORTED, "Vulkan 1.1 is needed, and %s has only 1.0",
                         vk->properties.deviceName);
    const VkInstanceCreateInfo *info = given->instance_info;
    if (info && weft_vk_names(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                              VK_EXT_DEBUG_UTILS_EXTENSION_NAME))
        status = weft_vk_load(vk, WEFT_VK_DEBUG_UTILS, err);
    return status == WEFT_OK ? weft_vk_survey(vk, given->device_info, err) : status;
}

static WeftStatus create(WeftDevice *device, const void *untyped, WeftError *err)
{
    const WeftVkOptions *options = untyped;
    WeftVk *vk = device->state = calloc(1, sizeof *vk);
    if (!vk)
        return weft_fail_memory(err);
    vk->owner = device;
    vk->epoch = 1;
    vk->lock = weft_monitor_create();
    vk->memory_lock = weft_monitor_create();
    if (!vk->lock || !vk->memory_lock)
        return weft_fail_memory(err);
    if (options->adopted)
        vk->adopted = *options->adopted;
    WeftStatus status = weft_vk_open_loader(vk, options->get_instance_proc_addr, err);
    if (status == WEFT_OK)
        status = options->adopted ? adopt(vk, err) : open_own(vk, options->card, err);
    if (status != WEFT_OK)
        return status;
    device->gpu = &vk->limits;
    device->debugger_handle = *(void **)vk->instance; /* Its dispatch table. */
    WeftError why;
    if (weft_store_open("vulkan", &vk->cache, &why) != WEFT_OK)
        weft_log(&device->log, WEFT_LOG_DEBUG, "pipelines are not cached: %s", why.message);
    return weft_vk_check(vk, VK_SUCCESS, "open the GPU", err);
}

static void destroy(WeftDevice *device)
{
    WeftVk *vk = device->state;
    if (!vk)
        return;
    while (vk->idle) {
        WeftVkFlight *flight = vk->idle;
        vk->idle = flight->next;
        weft_vk_flight_destroy(vk, flight);
    }
    if (vk->blocks)
        weft_vk_memory_trim(vk);
    if (!vk->adopted.device) {
        if (vk->device && vk->fn.DestroyDevice)
            vk->fn.DestroyDevice(vk->device, NULL);
        if (vk->messenger)
            vk->fn.DestroyDebugUtilsMessengerEXT(vk->instance, vk->messenger, NULL);
        if (vk->instance && vk->fn.DestroyInstance)
            vk->fn.DestroyInstance(vk->instance, NULL);
    }
    weft_library_close(vk->loader);
    weft_store_close(vk->cache);
    weft_monitor_destroy(vk->lock);
    weft_monitor_destroy(vk->memory_lock);
    free(vk);
}

static void describe(const WeftDevice *device, WeftText *out)
{
    static const char *const types[] = {[VK_PHYSICAL_DEVICE_TYPE_OTHER] = "of no known type",
                                        [VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU] = "integrated",
                                        [VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU] = "discrete",
                                        [VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU] = "virtual",
                                        [VK_PHYSICAL_DEVICE_TYPE_CPU] = "software"};
    const WeftVk *vk = device->state;
    const VkPhysicalDeviceProperties *card = &vk->properties;
    VkDeviceSize memory = 0;
    for (uint32_t i = 0; i < vk->memory.memoryHeapCount; i++)
        if (vk->memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            memory = WEFT_MAX(memory, vk->memory.memoryHeaps[i].size);
    weft_text_printf(out, "%s; %s; Vulkan %u.%u; memory: %" PRIu64 " MiB; UUID: %s; cache: %s",
                     card->deviceName,
                     types[(size_t)card->deviceType < WEFT_COUNT(types) ? card->deviceType : 0],
                     VK_VERSION_MAJOR(card->apiVersion), VK_VERSION_MINOR(card->apiVersion),
                     (uint64_t)memory >> 20, weft_vk_uuid(vk, vk->card).text,
                     vk->cache ? weft_store_path(vk->cache) : "none");
}

static WeftStatus open_card(const WeftDeviceDesc *desc, WeftCardChoice choice, WeftDevice **out,
                            WeftError *err)
{
    const WeftVkOptions options = {.card = choice};
    return weft_device_create(&weft_vulkan_backend, desc, &options, out, err);
}

static uint32_t card_count(const WeftDevice *device)
{
    return ((const WeftVk *)device->state)->card_count;
}

static double busy_seconds(const WeftDevice *device)
{
    const WeftVk *vk = device->state;
    weft_monitor_lock(vk->lock);
    const int64_t busy_ns = vk->busy_ns;
    weft_monitor_unlock(vk->lock);
    return vk->timestamp_bits ? (double)busy_ns / 1e9 : -1;
}

const WeftBackend weft_vulkan_backend = {
    .name = "vulkan",
    .create = create,
    .destroy = destroy,
    .describe = describe,
    .open_card = open_card,
    .card_count = card_count,
    .busy_seconds = busy_seconds,
    .program_create = weft_vk_program_create,
    .program_destroy = weft_vk_program_destroy,
    .buffer_create = weft_vk_buffer_create,
    .buffer_destroy = weft_vk_buffer_destroy,
    .buffer_write = weft_vk_buffer_write,
    .buffer_read = weft_vk_buffer_read,
    .buffer_name = weft_vk_buffer_name,
    .submit = weft_vk_submit,
    .wait = weft_vk_wait,
};

WeftStatus weft_vulkan_device_adopt(const WeftDeviceDesc *desc, const WeftVulkanDesc *vulkan,
                                    WeftDevice **out, WeftError *err)
{
    *out = NULL;
    WeftVulkanDesc full;
    const WeftStatus status = weft_desc_copy(&full, sizeof full, vulkan, "WeftVulkanDesc", err);
    if (status != WEFT_OK)
        return status;
    if (!full.instance || !full.physical_device || !full.device || !full.queue)
        return weft_fail(
            err, WEFT_INVALID,
            "WeftVulkanDesc needs an instance, a physical device, a device and a queue");
    if (!full.lock_queue != !full.unlock_queue)
        return weft_fail(err, WEFT_INVALID,
                         "WeftVulkanDesc needs both lock_queue and unlock_queue, or neither");
    const WeftVkOptions options = {.adopted = &full,
                                   .get_instance_proc_addr = full.get_instance_proc_addr};
    return weft_device_create(&weft_vulkan_backend, desc, &options, out, err);
}
