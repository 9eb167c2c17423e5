/* Programs: a kernel becomes SPIR-V and then a pipeline, whose compiled form is kept on disk. */
#include <stdlib.h>

#include "device/cache.h"
#include "device/vulkan/flight.h"

static WeftStatus create_layouts(WeftVk *vk, WeftVkProgram *state, WeftError *err)
{
    VkDescriptorSetLayoutBinding bindings[WEFT_VK_MAX_BINDINGS];
    for (uint32_t i = 0; i < state->binding_count; i++)
        bindings[i] =
            (VkDescriptorSetLayoutBinding){.binding = i,
                                           .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                           .descriptorCount = 1,
                                           .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    state->pushes_descriptors =
        state->binding_count > 0 && state->binding_count <= vk->pushed_descriptors;
    const VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .flags =
            state->pushes_descriptors ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR : 0,
        .bindingCount = state->binding_count,
        .pBindings = bindings};
    VkResult result = vk->fn.CreateDescriptorSetLayout(vk->device, &set, NULL, &state->set_layout);

    const WeftSpirv *spirv = &state->spirv;
    const VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0, spirv->arg_bytes};
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &state->set_layout,
        .pushConstantRangeCount =
            spirv->arg_bytes > 0 && spirv->arg_binding == WEFT_SPIRV_NO_BINDING,
        .pPushConstantRanges = &pushed};
    if (result == VK_SUCCESS)
        result = vk->fn.CreatePipelineLayout(vk->device, &layout, NULL, &state->layout);
    return weft_vk_check(vk, result, "lay out its arguments", err);
}

/* Each pipeline has an entry of its own, so that processes never overwrite each other's work and
 * old entries can be dropped one by one. */
static WeftDigest pipeline_key(const WeftVk *vk, const WeftVkProgram *state)
{
    const VkPhysicalDeviceProperties *card = &vk->properties;
    const uint32_t facts[] = {card->vendorID, card->deviceID, card->driverVersion,
                              state->pushes_descriptors};
    WeftHash hash;
    weft_hash_begin(&hash);
    weft_hash_add(&hash, facts, sizeof facts);
    weft_hash_add(&hash, card->pipelineCacheUUID, sizeof card->pipelineCacheUUID);
    weft_hash_add(&hash, state->spirv.words, state->spirv.word_count * sizeof(uint32_t));
    return weft_hash_end(&hash);
}

static void save_pipeline(const WeftVk *vk, VkPipelineCache cache, const WeftDigest *key)
{
    size_t size = 0;
    if (!vk->cache || vk->fn.GetPipelineCacheData(vk->device, cache, &size, NULL) != VK_SUCCESS)
        return;
    void *data = malloc(size + 1);
    if (data && vk->fn.GetPipelineCacheData(vk->device, cache, &size, data) == VK_SUCCESS)
        weft_cache_put(vk->cache, key, data, size);
    free(data);
}

static VkResult compile(const WeftVk *vk, WeftVkProgram *state, VkPipelineCache cache)
{
    const VkShaderModuleCreateInfo source = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = state->spirv.word_count * sizeof(uint32_t),
                                             .pCode = state->spirv.words};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = state->layout};
    VkResult result = vk->fn.CreateShaderModule(vk->device, &source, NULL, &info.stage.module);
    if (result != VK_SUCCESS)
        return result;
    /* A driver may crash on a module that the validation layer has just refused. */
    if (!weft_atomic_load(&vk->complaint_ready))
        result = vk->fn.CreateComputePipelines(vk->device, cache, 1, &info, NULL, &state->pipeline);
    vk->fn.DestroyShaderModule(vk->device, info.stage.module, NULL);
    return result;
}

static WeftStatus create_pipeline(WeftVk *vk, const WeftProgram *program, WeftError *err)
{
    WeftVkProgram *state = program->state;
    const int64_t start = weft_clock_ns();
    const WeftDigest key = pipeline_key(vk, state);
    size_t size = 0;
    char *saved = weft_cache_get(vk->cache, &key, &size);
    const bool found = saved != NULL;
    const VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                            .initialDataSize = found ? size : 0,
                                            .pInitialData = saved};
    VkPipelineCache cache = VK_NULL_HANDLE;
    VkResult result = vk->fn.CreatePipelineCache(vk->device, &info, NULL, &cache);
    free(saved);
    if (result == VK_SUCCESS)
        result = compile(vk, state, cache);
    const WeftStatus status = weft_vk_check(vk, result, "compile it for the GPU", err);
    if (status == WEFT_OK && !found)
        save_pipeline(vk, cache, &key);
    vk->fn.DestroyPipelineCache(vk->device, cache, NULL);
    if (status != WEFT_OK)
        return status;
    weft_vk_name(vk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)state->pipeline, program->name);
    weft_log(&vk->owner->log, WEFT_LOG_DEBUG, "kernel '%s': %s in %.1f ms", program->name,
             found ? "found in the cache and loaded" : "compiled for the GPU",
             (double)(weft_clock_ns() - start) / 1e6);
    return WEFT_OK;
}

static WeftStatus upload_tables(const WeftProgram *program, WeftError *err)
{
    WeftVkProgram *state = program->state;
    const WeftSpirv *spirv = &state->spirv;
    if (spirv->table_binding == WEFT_SPIRV_NO_BINDING)
        return WEFT_OK;
    if (spirv->table_bytes > program->device->gpu->buffer_bytes)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "its tables have %zu bytes, which is more than this GPU binds",
                         spirv->table_bytes);
    const WeftStatus status = weft_buffer_allocate(program->device, WEFT_ON_DEVICE,
                                                   spirv->table_bytes, &state->tables, err);
    if (status != WEFT_OK)
        return status;
    weft_buffer_name(state->tables, "tables");
    return weft_buffer_write(state->tables, 0, spirv->tables, spirv->table_bytes, err);
}

WeftStatus weft_vk_program_create(WeftProgram *program, const WeftIr *ir, WeftError *err)
{
    WeftVk *vk = program->device->state;
    WeftVkProgram *state = program->state = calloc(1, sizeof *state);
    if (!state)
        return weft_fail_memory(err);
    const WeftSpirv *spirv = &state->spirv;
    WeftStatus status = weft_emit_spirv(ir, &vk->spirv, &state->spirv, err);
    if (status != WEFT_OK)
        return status;
    state->binding_count = (uint32_t)program->slot_count +
                           (spirv->arg_binding != WEFT_SPIRV_NO_BINDING) +
                           (spirv->table_binding != WEFT_SPIRV_NO_BINDING) +
                           (spirv->fault_binding != WEFT_SPIRV_NO_BINDING);
    status = create_layouts(vk, state, err);
    if (status == WEFT_OK)
        status = create_pipeline(vk, program, err);
    if (status == WEFT_OK)
        status = upload_tables(program, err);
    return status == WEFT_OK ? status : weft_fail_within(err, status, "kernel '%s'", program->name);
}

void weft_vk_program_destroy(WeftProgram *program)
{
    const WeftVk *vk = program->device->state;
    WeftVkProgram *state = program->state;
    if (!state)
        return;
    weft_buffer_destroy(state->tables);
    vk->fn.DestroyPipeline(vk->device, state->pipeline, NULL);
    vk->fn.DestroyPipelineLayout(vk->device, state->layout, NULL);
    vk->fn.DestroyDescriptorSetLayout(vk->device, state->set_layout, NULL);
    weft_spirv_release(&state->spirv);
    free(state);
}
