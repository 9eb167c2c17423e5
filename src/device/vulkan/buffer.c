/* Buffers: our own and an application's, and moving bytes in and out of them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/state.h"

/* Large writes and reads go through two pinned pieces of this size, one being filled or emptied
 * while the other crosses the link. */
enum { PIECE_BYTES = 4 << 20 };

enum { WIDEST_ACCESS = 16 };

static WeftStatus start_copy(const WeftBufferCopy *copy, WeftVkStep step, WeftTicket *ticket,
                             WeftError *err)
{
    static const WeftAtomic never = {0};
    const WeftSubmission work = {.uploads = copy,
                                 .downloads = copy,
                                 .upload_count = step == WEFT_VK_UPLOAD,
                                 .download_count = step == WEFT_VK_DOWNLOAD,
                                 .cancel = &never};
    return weft_vk_submit(copy->to->device, &work, ticket, err);
}

static WeftStatus create_handle(WeftVk *vk, WeftVkBuffer *state, size_t size, WeftError *err)
{
    const uint32_t families[] = {vk->queues[WEFT_VK_COMPUTE].family,
                                 vk->queues[WEFT_VK_UPLOAD].family};
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        .sharingMode =
            families[0] == families[1] ? VK_SHARING_MODE_EXCLUSIVE : VK_SHARING_MODE_CONCURRENT,
        .queueFamilyIndexCount = 2,
        .pQueueFamilyIndices = families};
    return weft_vk_check(vk, vk->fn.CreateBuffer(vk->device, &info, NULL, &state->handle),
                         "make a buffer", err);
}

WeftStatus weft_vk_buffer_create(WeftBuffer *buffer, WeftError *err)
{
    WeftVk *vk = buffer->device->state;
    const size_t size = weft_vk_round_up(WEFT_MAX(buffer->size, 1), WIDEST_ACCESS);
    if (size > vk->largest_allocation)
        return weft_fail(err, WEFT_NO_MEMORY,
                         "a buffer of %zu bytes is too large; this GPU's limit is %" PRIu64,
                         buffer->size, (uint64_t)vk->largest_allocation);
    WeftVkBuffer *state = buffer->state = calloc(1, sizeof *state);
    if (!state)
        return weft_fail_memory(err);
    WeftStatus status = create_handle(vk, state, size, err);
    if (status != WEFT_OK)
        return status;
    VkMemoryRequirements needs;
    WeftVkMemory *memory = &state->memory;
    vk->fn.GetBufferMemoryRequirements(vk->device, state->handle, &needs);
    status = weft_vk_memory_allocate(vk, buffer->place, &needs, memory, err);
    if (status == WEFT_OK)
        status = weft_vk_check(
            vk, vk->fn.BindBufferMemory(vk->device, state->handle, memory->handle, memory->offset),
            "make a buffer", err);
    if (buffer->place == WEFT_ON_HOST)
        buffer->memory = memory->mapped;
    if (status != WEFT_OK || !buffer->zeroed)
        return status;
    WeftTicket ticket = 0;
    status =
        start_copy(&(WeftBufferCopy){.to = buffer, .size = size}, WEFT_VK_UPLOAD, &ticket, err);
    return status == WEFT_OK ? weft_device_wait(buffer->device, ticket, err) : status;
}

void weft_vk_buffer_destroy(WeftBuffer *buffer)
{
    WeftVk *vk = buffer->device->state;
    WeftVkBuffer *state = buffer->state;
    if (state && !state->adopted) {
        vk->fn.DestroyBuffer(vk->device, state->handle, NULL);
        weft_vk_memory_free(vk, &state->memory);
    }
    free(state);
}

void weft_vk_buffer_name(WeftBuffer *buffer, const char *name)
{
    const WeftVkBuffer *state = buffer->state;
    if (!state->adopted)
        weft_vk_name(buffer->device->state, VK_OBJECT_TYPE_BUFFER, (uint64_t)state->handle, name);
}

static size_t piece_size(size_t size, size_t piece)
{
    return WEFT_MIN(size - piece * PIECE_BYTES, PIECE_BYTES);
}

/* Moves bytes from `source` into the buffer, or if that is NULL from the buffer to `target`. */
static WeftStatus transfer(WeftBuffer *buffer, size_t offset, const uint8_t *source,
                           uint8_t *target, size_t size, WeftError *err)
{
    WeftDevice *device = buffer->device;
    WeftBuffer *staging;
    WeftStatus status = weft_buffer_allocate(
        device, WEFT_ON_HOST, WEFT_MIN(size, 2 * (size_t)PIECE_BYTES), &staging, err);
    if (status != WEFT_OK)
        return status;
    const size_t pieces = (size + PIECE_BYTES - 1) / PIECE_BYTES;
    WeftTicket tickets[2] = {0};
    for (size_t piece = 0; piece < pieces + 2; piece++) {
        const size_t half = piece % 2 * PIECE_BYTES, at = piece * PIECE_BYTES;
        const WeftStatus waited =
            weft_device_wait(device, tickets[piece % 2], status == WEFT_OK ? err : NULL);
        tickets[piece % 2] = 0;
        status = status == WEFT_OK ? waited : status;
        if (status == WEFT_OK && target && piece >= 2)
            memcpy(target + (piece - 2) * PIECE_BYTES, (uint8_t *)staging->memory + half,
                   piece_size(size, piece - 2));
        if (status != WEFT_OK || piece >= pieces)
            continue;
        const size_t bytes = piece_size(size, piece);
        if (source)
            memcpy((uint8_t *)staging->memory + half, source + at, bytes);
        const WeftBufferCopy copy =
            source ? (WeftBufferCopy){buffer, staging, offset + at, half, bytes}
                   : (WeftBufferCopy){staging, buffer, half, offset + at, bytes};
        status =
            start_copy(&copy, source ? WEFT_VK_UPLOAD : WEFT_VK_DOWNLOAD, &tickets[piece % 2], err);
    }
    weft_buffer_destroy(staging);
    return status;
}

WeftStatus weft_vk_buffer_write(WeftBuffer *buffer, size_t offset, const void *data, size_t size,
                                WeftError *err)
{
    return transfer(buffer, offset, data, NULL, size, err);
}

WeftStatus weft_vk_buffer_read(const WeftBuffer *buffer, size_t offset, void *data, size_t size,
                               WeftError *err)
{
    WeftBuffer readable = *buffer;
    return transfer(&readable, offset, NULL, data, size, err);
}

WeftStatus weft_vulkan_buffer_adopt(WeftDevice *device, VkBuffer handle, VkDeviceSize offset,
                                    size_t size, WeftBuffer **out, WeftError *err)
{
    *out = NULL;
    const WeftVk *vk = device && device->backend == &weft_vulkan_backend ? device->state : NULL;
    if (!vk || !vk->adopted.device)
        return weft_fail(err, WEFT_INVALID,
                         "only a device from weft_vulkan_device_adopt() takes Vulkan buffers");
    if (!handle || size == 0)
        return weft_fail(err, WEFT_INVALID, "a null or empty Vulkan buffer cannot be adopted");
    const uint64_t align =
        WEFT_MAX(vk->properties.limits.minStorageBufferOffsetAlignment, WIDEST_ACCESS);
    if (offset % align != 0)
        return weft_fail(err, WEFT_INVALID,
                         "the offset is %" PRIu64 "; on this GPU it must be a multiple of %" PRIu64,
                         (uint64_t)offset, align);
    WeftBuffer *buffer = malloc(sizeof *buffer);
    WeftVkBuffer *state = buffer ? malloc(sizeof *state) : NULL;
    if (!state) {
        free(buffer);
        return weft_fail_memory(err);
    }
    *state = (WeftVkBuffer){.handle = handle, .offset = offset, .adopted = true};
    *buffer = (WeftBuffer){.device = device, .state = state, .size = size};
    *out = buffer;
    return WEFT_OK;
}

VkBuffer weft_vulkan_buffer_handle(const WeftBuffer *buffer, VkDeviceSize *offset)
{
    const WeftVkBuffer *state =
        buffer->device->backend == &weft_vulkan_backend ? buffer->state : NULL;
    if (offset)
        *offset = state ? state->offset : 0;
    return state ? state->handle : VK_NULL_HANDLE;
}
