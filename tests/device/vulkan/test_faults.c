/* Faults, injected through the table of functions and only into a software GPU. The validation
 * layer reports whatever one of them leaks. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "device/vulkan/kernels.h"
#include "job/state.h"
#include "support/allocations.h"

#define INPUT "test_vulkan_faults_input.yuv"
#define OUTPUT "test_vulkan_faults_output.yuv"

/* Rows are (name, parameters, arguments). */
/* clang-format off */
#define CREATE(X, name, Info, Handle) \
    X(name, (VkDevice a, const Info *b, const VkAllocationCallbacks *c, Handle *d), (a, b, c, d)) /* NOLINT(bugprone-macro-parentheses): a type. */
#define FALLIBLE(X) \
    CREATE(X, AllocateMemory, VkMemoryAllocateInfo, VkDeviceMemory) \
    CREATE(X, CreateBuffer, VkBufferCreateInfo, VkBuffer) \
    CREATE(X, CreateCommandPool, VkCommandPoolCreateInfo, VkCommandPool) \
    CREATE(X, CreateDescriptorPool, VkDescriptorPoolCreateInfo, VkDescriptorPool) \
    CREATE(X, CreateDescriptorSetLayout, VkDescriptorSetLayoutCreateInfo, VkDescriptorSetLayout) \
    CREATE(X, CreateFence, VkFenceCreateInfo, VkFence) \
    CREATE(X, CreatePipelineCache, VkPipelineCacheCreateInfo, VkPipelineCache) \
    CREATE(X, CreatePipelineLayout, VkPipelineLayoutCreateInfo, VkPipelineLayout) \
    CREATE(X, CreateQueryPool, VkQueryPoolCreateInfo, VkQueryPool) \
    CREATE(X, CreateSemaphore, VkSemaphoreCreateInfo, VkSemaphore) \
    CREATE(X, CreateShaderModule, VkShaderModuleCreateInfo, VkShaderModule) \
    X(AllocateCommandBuffers, (VkDevice a, const VkCommandBufferAllocateInfo *b, VkCommandBuffer *c), (a, b, c)) \
    X(AllocateDescriptorSets, (VkDevice a, const VkDescriptorSetAllocateInfo *b, VkDescriptorSet *c), (a, b, c)) \
    X(BeginCommandBuffer, (VkCommandBuffer a, const VkCommandBufferBeginInfo *b), (a, b)) \
    X(BindBufferMemory, (VkDevice a, VkBuffer b, VkDeviceMemory c, VkDeviceSize d), (a, b, c, d)) \
    X(CreateComputePipelines, (VkDevice a, VkPipelineCache b, uint32_t c, const VkComputePipelineCreateInfo *d, const VkAllocationCallbacks *e, VkPipeline *f), (a, b, c, d, e, f)) \
    X(EndCommandBuffer, (VkCommandBuffer a), (a)) \
    X(MapMemory, (VkDevice a, VkDeviceMemory b, VkDeviceSize c, VkDeviceSize d, VkMemoryMapFlags e, void **f), (a, b, c, d, e, f)) \
    X(QueueSubmit, (VkQueue a, uint32_t b, const VkSubmitInfo *c, VkFence d), (a, b, c, d)) \
    X(ResetCommandPool, (VkDevice a, VkCommandPool b, VkCommandPoolResetFlags c), (a, b, c)) \
    X(ResetFences, (VkDevice a, uint32_t b, const VkFence *c), (a, b, c)) \
    X(WaitForFences, (VkDevice a, uint32_t b, const VkFence *c, VkBool32 d, uint64_t e), (a, b, c, d, e))
/* clang-format on */

static WeftVkFunctions real;
static WeftAtomic countdown; /* The call that brings it to zero fails. */
static VkResult fault;
static WeftJob *job_to_cancel; /* If set, that call cancels this instead. */
static WeftError err;

static bool strikes(void)
{
    if (weft_atomic_add(&countdown, -1) != 0)
        return false;
    if (job_to_cancel)
        weft_job_cancel(job_to_cancel);
    return !job_to_cancel;
}

#define DEFINE(name, parameters, arguments)                                                        \
    static VKAPI_ATTR VkResult VKAPI_CALL failing_##name parameters                                \
    {                                                                                              \
        return strikes() ? fault : real.name arguments;                                            \
    }
FALLIBLE(DEFINE)

static void inject(WeftDevice *device, VkResult result, int32_t call)
{
    WeftVkFunctions *fn = &((WeftVk *)device->state)->fn;
    if (fn->QueueSubmit != failing_QueueSubmit)
        real = *fn;
#define INSTALL(name, parameters, arguments) fn->name = failing_##name;
    FALLIBLE(INSTALL)
    fault = result;
    weft_atomic_store(&countdown, call);
}

typedef struct Work {
    WeftDevice *device;
    WeftIr *ir;
} Work;

static WeftStatus do_work(void *user, WeftError *why)
{
    const Work *work = user;
    WeftProgram *program = NULL;
    WeftBuffer *buffers[2] = {0};
    uint32_t word = 7;
    WeftStatus status = WEFT_OK;
    for (int i = 0; i < 2 && status == WEFT_OK; i++)
        status = weft_buffer_create(work->device, sizeof word, &buffers[i], why);
    if (status == WEFT_OK)
        status = weft_buffer_write(buffers[0], 0, &word, sizeof word, why);
    if (status == WEFT_OK)
        status = weft_program_build(work->device, work->ir, &program, why);
    const WeftScalar amount = {.u = 2};
    if (status == WEFT_OK)
        status = test_kernel_run(work->device,
                                 (WeftDispatch[]){test_add(program, buffers, &amount)}, 1, why);
    if (status == WEFT_OK)
        status = weft_buffer_read(buffers[1], 0, &word, sizeof word, why);
    assert_true(status != WEFT_OK || word == 9);
    weft_buffer_destroy(buffers[0]);
    weft_buffer_destroy(buffers[1]);
    weft_program_destroy(program);
    weft_vk_memory_trim(work->device->state);
    return status;
}

static void test_each_call_may_run_out_of_memory(void **state)
{
    (void)state;
    Work work = {test_vulkan_open_software(TEST_LESSER_GPU), test_kernel_ir(test_add_source)};
    int32_t call = 1;
    for (;; call++) {
        inject(work.device, VK_ERROR_OUT_OF_HOST_MEMORY, call);
        const WeftStatus status = do_work(&work, &err);
        if (weft_atomic_load(&countdown) > 0) {
            assert_ok(status, &err);
            break;
        }
        assert_int_equal(status, WEFT_NO_MEMORY);
        assert_non_null(strstr(err.message, "out of memory"));
    }
    assert_true(call > 40);
    weft_ir_destroy(work.ir);
    test_vulkan_close(work.device);
}

static void test_each_allocation_may_fail(void **state)
{
    (void)state;
    Work work = {test_vulkan_open_software(NULL), test_kernel_ir(test_add_source)};
    /* A cache that cannot be read or written is no failure. */
    WeftVk *vk = work.device->state;
    weft_store_close(vk->cache);
    vk->cache = NULL;
    test_each_allocation_failing(do_work, &work);
    weft_ir_destroy(work.ir);
    test_vulkan_close(work.device);
}

static void test_a_lost_device_stays_lost(void **state)
{
    (void)state;
    Work work = {test_vulkan_open_software(NULL), test_kernel_ir(test_add_source)};
    inject(work.device, VK_ERROR_DEVICE_LOST, 20);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(do_work(&work, &err), WEFT_FAILED);
        assert_non_null(strstr(err.message, "the GPU was lost"));
    }
    weft_ir_destroy(work.ir);
    test_vulkan_close(work.device);
}

static void test_a_message_from_the_validation_layer_fails_the_run(void **state)
{
    (void)state;
    Work work = {test_vulkan_open_software(NULL), test_kernel_ir(test_add_source)};
    WeftVk *vk = work.device->state;
    const bool validates = vk->messenger != VK_NULL_HANDLE;
    work.device->log.fn = NULL;
    VkBuffer empty = VK_NULL_HANDLE;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 4};
    vk->fn.CreateBuffer(vk->device, &info, NULL, &empty);
    vk->fn.DestroyBuffer(vk->device, empty, NULL);
    const WeftStatus status = do_work(&work, &err);
    weft_ir_destroy(work.ir);
    test_vulkan_close(work.device);
    if (!validates)
        skip();
    assert_int_equal(status, WEFT_FAILED);
    assert_non_null(strstr(err.message, "Vulkan's validation layer reports: "));
}

static const char *missing_function;

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL find_some(VkInstance instance, const char *name)
{
    return strcmp(name, missing_function) == 0 ? NULL : real.GetInstanceProcAddr(instance, name);
}

static void test_a_driver_that_is_missing_or_too_old_is_named(void **state)
{
    (void)state;
    WeftDevice *holder = test_vulkan_open_software(NULL), *device;
    real = ((WeftVk *)holder->state)->fn;
    const WeftVkOptions options = {.get_instance_proc_addr = find_some};
    static const char *const names[] = {"vkEnumerateInstanceVersion",
                                        "vkGetPhysicalDeviceFeatures2"};
    for (size_t i = 0; i < WEFT_COUNT(names); i++) {
        missing_function = names[i];
        assert_int_equal(weft_device_create(&weft_vulkan_backend, NULL, &options, &device, &err),
                         WEFT_UNSUPPORTED);
        assert_non_null(strstr(err.message, "Vulkan 1.1 is needed"));
    }
    assert_int_equal(weft_device_open_hardware(NULL, &device, &err), WEFT_UNSUPPORTED);
    assert_non_null(strstr(err.message, "the only GPU is a software one"));
    test_vulkan_close(holder);
}

/* Two kernels, with frames on the card between them. Says whether the fault struck. */
static bool run_job(VkResult result, int32_t call, WeftStatus expected, const char *words)
{
    static const char *const args[] = {"--device",
                                       "vulkan",
                                       "--threads",
                                       "2",
                                       "-f",
                                       "rawvideo",
                                       "-s",
                                       "16x8",
                                       "-pix_fmt",
                                       "gray",
                                       "-i",
                                       INPUT,
                                       "-filter_complex",
                                       "negate,split[a][b];[a]hflip[c];[b]negate[d]",
                                       "-map",
                                       "[c]",
                                       "-f",
                                       "rawvideo",
                                       OUTPUT,
                                       "-map",
                                       "[d]",
                                       "-f",
                                       "null",
                                       "-"};
    const WeftJobDesc desc = {sizeof desc, .args = args, .arg_count = WEFT_COUNT(args),
                              .log = test_vulkan_log};
    WeftJob *job;
    assert_ok(weft_job_create(&desc, &job, &err), &err);
    assert_ok(weft_job_prepare(job, &err), &err);
    inject(job->lowered.device, result, call);
    job_to_cancel = expected == WEFT_CANCELLED ? job : NULL;
    const WeftStatus status = weft_job_run(job, &err);
    const bool struck = weft_atomic_load(&countdown) <= 0;
    job_to_cancel = NULL;
    weft_job_destroy(job);
    test_vulkan_close(NULL);
    assert_int_equal(status, struck ? expected : WEFT_OK);
    assert_true(!struck || strstr(err.message, words));
    assert_int_equal(remove(OUTPUT) == 0, !struck);
    return struck;
}

static void test_a_job_that_fails_on_the_gpu_leaves_no_file(void **state)
{
    (void)state;
    WeftDevice *holder = test_vulkan_open_software(NULL);
    FILE *file = fopen(INPUT, "wb");
    assert_non_null(file);
    for (int i = 0; i < 16 * 8 * 60; i++)
        fputc(i, file);
    assert_int_equal(fclose(file), 0);
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(2); round++) {
        assert_true(run_job(VK_ERROR_DEVICE_LOST, test_between(&random, 1, 250), WEFT_FAILED,
                            "the GPU was lost"));
        assert_true(run_job(VK_ERROR_OUT_OF_HOST_MEMORY, test_between(&random, 1, 250),
                            WEFT_NO_MEMORY, "out of memory"));
        assert_true(
            run_job(VK_SUCCESS, test_between(&random, 1, 150), WEFT_CANCELLED, "cancelled"));
    }
    assert_false(run_job(VK_SUCCESS, INT32_MAX, WEFT_OK, ""));
    assert_int_equal(remove(INPUT), 0);
    test_vulkan_close(holder);
}

static VKAPI_ATTR VkResult VKAPI_CALL allocate_little(VkDevice device,
                                                      const VkMemoryAllocateInfo *info,
                                                      const VkAllocationCallbacks *callbacks,
                                                      VkDeviceMemory *out)
{
    return info->allocationSize > 4096 ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                                       : real.AllocateMemory(device, info, callbacks, out);
}

static void test_a_nearly_full_card_gives_what_it_has(void **state)
{
    (void)state;
    WeftDevice *device = test_vulkan_open_software(NULL);
    WeftVk *vk = device->state;
    real = vk->fn;
    vk->fn.AllocateMemory = allocate_little;
    WeftBuffer *buffer;
    assert_int_equal(weft_buffer_create(device, 8192, &buffer, &err), WEFT_NO_MEMORY);
    assert_string_equal(err.message, "the GPU is out of memory for 8192 more bytes");
    assert_ok(weft_buffer_create(device, 4096, &buffer, &err), &err);
    weft_buffer_destroy(buffer);
    test_vulkan_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_call_may_run_out_of_memory),
        cmocka_unit_test(test_each_allocation_may_fail),
        cmocka_unit_test(test_a_lost_device_stays_lost),
        cmocka_unit_test(test_a_message_from_the_validation_layer_fails_the_run),
        cmocka_unit_test(test_a_driver_that_is_missing_or_too_old_is_named),
        cmocka_unit_test(test_a_job_that_fails_on_the_gpu_leaves_no_file),
        cmocka_unit_test(test_a_nearly_full_card_gives_what_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
