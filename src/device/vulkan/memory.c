/* Sub-allocation. Drivers allow few allocations and make them slowly, so buffers share blocks. */
#include <inttypes.h>
#include <stdlib.h>

#include "device/vulkan/state.h"

/* A new block is as large as all the others of its kind, within these bounds, so that a small job
 * pins little and a large one allocates seldom. */
enum { SMALLEST_BLOCK = 4 << 20, LARGEST_BLOCK = 128 << 20 };

/* So that whole lines of a GPU's cache are read, and no two buffers share one. */
enum { LEAST_ALIGNMENT = 256 };

struct WeftVkBlock {
    WeftVkBlock *next;
    VkDeviceMemory handle;
    VkDeviceSize size;
    WeftMemoryKind place;
    uint32_t type;
    uint8_t *mapped;
    WeftVkMemory *used; /* By offset. The gaps are what is free. */
};

#define LOCAL VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
#define MAPPED (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define CACHED VK_MEMORY_PROPERTY_HOST_CACHED_BIT

/* In order of preference. Vulkan lists types with fewer properties first, and promises that every
 * buffer can have the last row of each place. */
static const struct {
    WeftMemoryKind place;
    VkMemoryPropertyFlags flags;
} preferences[] = {
    {WEFT_ON_DEVICE, LOCAL}, {WEFT_ON_HOST, MAPPED | CACHED}, {WEFT_ON_HOST, MAPPED}};

static uint32_t choose_type(const WeftVk *vk, WeftMemoryKind place, uint32_t allowed)
{
    for (size_t i = 0; i < WEFT_COUNT(preferences); i++) {
        const VkMemoryPropertyFlags flags = preferences[i].flags;
        for (uint32_t type = 0; type < vk->memory.memoryTypeCount; type++)
            if (preferences[i].place == place && (allowed >> type & 1) &&
                (vk->memory.memoryTypes[type].propertyFlags & flags) == flags)
                return type;
    }
    return VK_MAX_MEMORY_TYPES;
}

static bool take_gap(WeftVkBlock *block, const VkMemoryRequirements *needs, WeftVkMemory *out)
{
    const VkDeviceSize align = WEFT_MAX(needs->alignment, LEAST_ALIGNMENT);
    VkDeviceSize start = 0;
    for (WeftVkMemory **link = &block->used;; link = &(*link)->next) {
        if (start + needs->size <= (*link ? (*link)->offset : block->size)) {
            *out = (WeftVkMemory){block,         *link,
                                  start,         needs->size,
                                  block->handle, block->mapped ? block->mapped + start : NULL};
            *link = out;
            return true;
        }
        if (!*link)
            return false;
        start = ((*link)->offset + (*link)->size + align - 1) / align * align;
    }
}

/* Frees the blocks that hold nothing, except `kept`; with one, only those of its place. */
static void free_empty(WeftVk *vk, const WeftVkBlock *kept)
{
    for (WeftVkBlock **link = &vk->blocks; *link;) {
        WeftVkBlock *block = *link;
        if (block->used || block == kept || (kept && kept->place != block->place)) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        vk->fn.FreeMemory(vk->device, block->handle, NULL);
        free(block);
    }
}

static VkResult add_block(WeftVk *vk, WeftMemoryKind place, uint32_t type, VkDeviceSize size)
{
    WeftVkBlock *block = malloc(sizeof *block);
    if (!block)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *block = (WeftVkBlock){.next = vk->blocks, .size = size, .place = place, .type = type};
    const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = size,
                                       .memoryTypeIndex = type};
    void *mapped = NULL;
    VkResult result = vk->fn.AllocateMemory(vk->device, &info, NULL, &block->handle);
    if (result == VK_SUCCESS && place == WEFT_ON_HOST) {
        result = vk->fn.MapMemory(vk->device, block->handle, 0, VK_WHOLE_SIZE, 0, &mapped);
        if (result != VK_SUCCESS)
            vk->fn.FreeMemory(vk->device, block->handle, NULL);
    }
    if (result != VK_SUCCESS) {
        free(block);
        return result;
    }
    block->mapped = mapped;
    vk->blocks = block;
    return VK_SUCCESS;
}

static VkResult allocate(WeftVk *vk, WeftMemoryKind place, uint32_t type,
                         const VkMemoryRequirements *needs, WeftVkMemory *out)
{
    VkDeviceSize total = 0;
    for (WeftVkBlock *block = vk->blocks; block; block = block->next) {
        if (block->place != place || block->type != type)
            continue;
        if (take_gap(block, needs, out))
            return VK_SUCCESS;
        total += block->size;
    }
    /* A block that took only one such buffer would waste the rest of itself. */
    VkDeviceSize size = WEFT_MIN(WEFT_MAX(total, SMALLEST_BLOCK), LARGEST_BLOCK);
    size = needs->size > size / 2 ? needs->size : size;
    VkResult result = add_block(vk, place, type, size);
    if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
        free_empty(vk, NULL);
        result = add_block(vk, place, type, needs->size);
    }
    if (result == VK_SUCCESS)
        take_gap(vk->blocks, needs, out);
    return result;
}

WeftStatus weft_vk_memory_allocate(WeftVk *vk, WeftMemoryKind place,
                                   const VkMemoryRequirements *needs, WeftVkMemory *out,
                                   WeftError *err)
{
    const uint32_t type = choose_type(vk, place, needs->memoryTypeBits);
    if (type == VK_MAX_MEMORY_TYPES)
        return weft_fail(err, WEFT_UNSUPPORTED, "the GPU has no memory that can hold a buffer");
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    weft_monitor_lock(vk->memory_lock);
    if (needs->size <= vk->memory.memoryHeaps[vk->memory.memoryTypes[type].heapIndex].size)
        result = allocate(vk, place, type, needs, out);
    weft_monitor_unlock(vk->memory_lock);
    if (result != VK_ERROR_OUT_OF_DEVICE_MEMORY)
        return weft_vk_check(vk, result, "allocate memory for the GPU", err);
    return weft_fail(err, WEFT_NO_MEMORY, "%s for %" PRIu64 " more bytes",
                     place == WEFT_ON_HOST ? "out of pinned memory" : "the GPU is out of memory",
                     (uint64_t)needs->size);
}

void weft_vk_memory_free(WeftVk *vk, WeftVkMemory *memory)
{
    WeftVkBlock *block = memory->block;
    if (!block)
        return;
    weft_monitor_lock(vk->memory_lock);
    WeftVkMemory **link = &block->used;
    while (*link != memory)
        link = &(*link)->next;
    *link = memory->next;
    /* One empty block is kept, since a buffer that comes and goes would otherwise allocate one
     * each time. */
    if (!block->used)
        free_empty(vk, block->size <= LARGEST_BLOCK ? block : NULL);
    weft_monitor_unlock(vk->memory_lock);
}

void weft_vk_memory_trim(WeftVk *vk)
{
    weft_monitor_lock(vk->memory_lock);
    free_empty(vk, NULL);
    weft_monitor_unlock(vk->memory_lock);
}
