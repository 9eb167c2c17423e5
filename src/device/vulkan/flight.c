#include "device/vulkan/flight.h"

#include <stdlib.h>

static VkResult create_commands(const WeftVk *vk, WeftVkFlight *flight, int step)
{
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                          .queueFamilyIndex = vk->queues[step].family};
    const VkResult result = vk->fn.CreateCommandPool(vk->device, &pool, NULL, &flight->pools[step]);
    if (result != VK_SUCCESS)
        return result;
    const VkCommandBufferAllocateInfo info = {.sType =
                                                  VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = flight->pools[step],
                                              .commandBufferCount = 1};
    return vk->fn.AllocateCommandBuffers(vk->device, &info, &flight->commands[step]);
}

static VkResult create(const WeftVk *vk, WeftVkFlight *flight)
{
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkSemaphoreCreateInfo semaphore = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    const VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = 2};
    VkResult result = vk->fn.CreateFence(vk->device, &fence, NULL, &flight->fence);
    for (int step = 0; step < WEFT_VK_STEPS && result == VK_SUCCESS; step++)
        result = create_commands(vk, flight, step);
    for (size_t i = 0; i < WEFT_COUNT(flight->done) && result == VK_SUCCESS; i++)
        result = vk->fn.CreateSemaphore(vk->device, &semaphore, NULL, &flight->done[i]);
    if (result == VK_SUCCESS && vk->timestamp_bits > 0)
        result = vk->fn.CreateQueryPool(vk->device, &queries, NULL, &flight->timestamps);
    return result;
}

static VkResult reset(const WeftVk *vk, WeftVkFlight *flight)
{
    VkResult result = vk->fn.ResetFences(vk->device, 1, &flight->fence);
    if (result == VK_SUCCESS && flight->sets_used > 0)
        result = vk->fn.ResetDescriptorPool(vk->device, flight->descriptors, 0);
    flight->sets_used = flight->descriptors_used = 0;
    flight->scratch_used = flight->watch_count = 0;
    return result;
}

WeftStatus weft_vk_flight_take(WeftVk *vk, WeftVkFlight **out, WeftError *err)
{
    *out = NULL;
    weft_monitor_lock(vk->lock);
    WeftVkFlight *used = vk->idle;
    if (used)
        vk->idle = used->next;
    weft_monitor_unlock(vk->lock);
    WeftVkFlight *flight = used ? used : calloc(1, sizeof *flight);
    if (!flight)
        return weft_fail_memory(err);
    const WeftStatus status = weft_vk_check(vk, used ? reset(vk, flight) : create(vk, flight),
                                            "prepare work for the GPU", err);
    if (status == WEFT_OK)
        *out = flight;
    else
        weft_vk_flight_destroy(vk, flight);
    return status;
}

void weft_vk_flight_return(WeftVk *vk, WeftVkFlight *flight)
{
    weft_monitor_lock(vk->lock);
    flight->next = vk->idle;
    vk->idle = flight;
    weft_monitor_unlock(vk->lock);
}

void weft_vk_flight_destroy(WeftVk *vk, WeftVkFlight *flight)
{
    if (!flight)
        return;
    for (int step = 0; step < WEFT_VK_STEPS; step++)
        vk->fn.DestroyCommandPool(vk->device, flight->pools[step], NULL);
    for (size_t i = 0; i < WEFT_COUNT(flight->done); i++)
        vk->fn.DestroySemaphore(vk->device, flight->done[i], NULL);
    vk->fn.DestroyFence(vk->device, flight->fence, NULL);
    vk->fn.DestroyQueryPool(vk->device, flight->timestamps, NULL);
    vk->fn.DestroyDescriptorPool(vk->device, flight->descriptors, NULL);
    weft_buffer_destroy(flight->scratch);
    free(flight->watches);
    free(flight);
}
