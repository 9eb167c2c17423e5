/* What the files of the Vulkan device share. */
#ifndef WEFT_DEVICE_VULKAN_STATE_H
#define WEFT_DEVICE_VULKAN_STATE_H

#include "device/vulkan/functions.h"

#include <weft/vulkan.h>

#include "base/library.h"
#include "base/store.h"
#include "device/backend.h"
#include "zeta/emit/spirv.h"

/* What WEFT_VULKAN_WITHOUT can hide, to try what a lesser GPU would do. */
enum {
    WEFT_VK_NARROW_STORAGE = 1,
    WEFT_VK_PUSH_DESCRIPTORS = 2,
    WEFT_VK_TRANSFER_QUEUES = 4,
    WEFT_VK_INT64 = 8,
    WEFT_VK_FLOAT64 = 16
};

typedef struct WeftVkOptions {
    WeftCardChoice card;
    const WeftVulkanDesc *adopted;                    /* Or NULL. */
    PFN_vkGetInstanceProcAddr get_instance_proc_addr; /* Default: the system loader's. */
} WeftVkOptions;

/* The steps of a submission. Each has a queue, though on some cards all have the same one. */
typedef enum WeftVkStep {
    WEFT_VK_UPLOAD,
    WEFT_VK_COMPUTE,
    WEFT_VK_DOWNLOAD,
    WEFT_VK_STEPS
} WeftVkStep;

typedef struct WeftVkQueue {
    VkQueue handle;
    uint32_t family, index;
} WeftVkQueue;

typedef struct WeftVkBlock WeftVkBlock;
typedef struct WeftVkFlight WeftVkFlight;

typedef struct WeftVk {
    WeftVkFunctions fn;
    WeftDevice *owner;
    WeftLibrary *loader;
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice card;
    VkDevice device;
    WeftVulkanDesc adopted; /* Zero if the handles are our own. */
    uint32_t card_count;
    unsigned hidden;

    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    VkDeviceSize largest_allocation;
    uint32_t pushed_descriptors; /* The most in one set; 0 without the extension. */
    uint32_t timestamp_bits;
    WeftGpuLimits limits;
    WeftSpirvDesc spirv;
    WeftVkQueue queues[WEFT_VK_STEPS];
    WeftStore *cache; /* NULL if there is none. */

    WeftMonitor *memory_lock;
    WeftVkBlock *blocks;

    /* Guards the queues, the lists of flights, and what is known of hazards. It is held while
     * dispatches are recorded, so that they reach the queue in the order that was assumed. */
    WeftMonitor *lock;
    WeftVkFlight *idle, *flying;
    WeftTicket last_ticket;
    uint64_t epoch; /* Counts the barriers between dispatches. */
    int64_t busy_ns;

    WeftAtomic lost;
    WeftAtomic complaints; /* From the validation layer. */
    WeftAtomic complaint_ready;
    char complaint[2048]; /* The first. */
} WeftVk;

/* instance.c */
WeftStatus weft_vk_open_loader(WeftVk *vk, PFN_vkGetInstanceProcAddr given, WeftError *err);
WeftStatus weft_vk_load(WeftVk *vk, WeftVkScope scope, WeftError *err);
WeftStatus weft_vk_create_instance(WeftVk *vk, WeftError *err);
bool weft_vk_offers(const VkExtensionProperties *list, uint32_t count, const char *name);
bool weft_vk_names(const char *const *list, uint32_t count, const char *name);

/* card.c */
typedef struct WeftVkUuid {
    char text[37];
} WeftVkUuid;

WeftVkUuid weft_vk_uuid(const WeftVk *vk, VkPhysicalDevice card);
WeftStatus weft_vk_choose_card(WeftVk *vk, WeftCardChoice choice, WeftError *err);
WeftStatus weft_vk_create_device(WeftVk *vk, WeftError *err);
/* Learns the limits of `vk->device`, which was made from `info`. That may be NULL. */
WeftStatus weft_vk_survey(WeftVk *vk, const VkDeviceCreateInfo *info, WeftError *err);

static inline bool weft_vk_is_software(const VkPhysicalDeviceProperties *properties)
{
    return properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

/* faults.c */
/* Turns the result of an attempt to `action` into a status. It also fails on success, once the
 * device is lost or the validation layer has spoken. */
WeftStatus weft_vk_check(WeftVk *vk, VkResult result, const char *action, WeftError *err);
VkDebugUtilsMessengerCreateInfoEXT weft_vk_messenger_info(WeftVk *vk);
void weft_vk_name(const WeftVk *vk, VkObjectType type, uint64_t handle, const char *name);

/* memory.c */
typedef struct WeftVkMemory {
    WeftVkBlock *block;
    struct WeftVkMemory *next; /* In its block, by offset. */
    VkDeviceSize offset, size;
    VkDeviceMemory handle;
    uint8_t *mapped; /* For WEFT_ON_HOST. */
} WeftVkMemory;

/* `*out` must stay where it is until it is freed. Freeing accepts a zeroed one. */
WeftStatus weft_vk_memory_allocate(WeftVk *vk, WeftMemoryKind place,
                                   const VkMemoryRequirements *needs, WeftVkMemory *out,
                                   WeftError *err);
void weft_vk_memory_free(WeftVk *vk, WeftVkMemory *memory);
void weft_vk_memory_trim(WeftVk *vk); /* Gives back the blocks that hold nothing. */

/* buffer.c */
/* The bytes that dispatches have touched since the barrier that began `epoch`. */
typedef struct WeftVkTouch {
    uint64_t epoch;
    size_t begin, end;
} WeftVkTouch;

typedef struct WeftVkBuffer {
    VkBuffer handle;
    VkDeviceSize offset;
    WeftVkMemory memory;
    bool adopted;
    WeftVkTouch read, written;
} WeftVkBuffer;

WeftStatus weft_vk_buffer_create(WeftBuffer *buffer, WeftError *err);
void weft_vk_buffer_destroy(WeftBuffer *buffer);
WeftStatus weft_vk_buffer_write(WeftBuffer *buffer, size_t offset, const void *data, size_t size,
                                WeftError *err);
WeftStatus weft_vk_buffer_read(const WeftBuffer *buffer, size_t offset, void *data, size_t size,
                               WeftError *err);
void weft_vk_buffer_name(WeftBuffer *buffer, const char *name);

static inline size_t weft_vk_round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* program.c */
typedef struct WeftVkProgram {
    WeftSpirv spirv;
    uint32_t binding_count;
    bool pushes_descriptors;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    WeftBuffer *tables;
} WeftVkProgram;

WeftStatus weft_vk_program_create(WeftProgram *program, const WeftIr *ir, WeftError *err);
void weft_vk_program_destroy(WeftProgram *program);

/* submit.c. A copy with no `from` writes zeros. */
WeftStatus weft_vk_submit(WeftDevice *device, const WeftSubmission *work, WeftTicket *ticket,
                          WeftError *err);
WeftStatus weft_vk_wait(WeftDevice *device, WeftTicket ticket, int64_t timeout_ns, int64_t *busy_ns,
                        WeftError *err);

#endif
