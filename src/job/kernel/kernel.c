/* Loading a Zeta file, and describing its entry. */
#include "job/kernel/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "zeta/ir/ops.h"

static void *lay_out_default(WeftArena *arena, const WeftZetaParam *param)
{
    const size_t size = weft_type_info(param->type)->size;
    void *value = weft_arena_alloc(arena, param->count * size, size);
    for (uint32_t i = 0; value && i < param->count; i++)
        weft_scalar_store(param->type, value, i, param->defaults[i]);
    return value;
}

WeftInterval weft_param_bounds(const WeftZetaParam *param)
{
    const WeftZetaRange *range = &param->range, whole = weft_zeta_whole_range(param->type);
    const bool is_float = weft_type_info(param->type)->is_float;
    WeftInterval bounds = {-INFINITY, INFINITY, false};
    if (range->text && !(is_float && range->low.u == whole.low.u))
        bounds.low = weft_scalar_to_double(param->type, range->low);
    if (range->text && !(is_float && range->high.u == whole.high.u))
        bounds.high = weft_scalar_to_double(param->type, range->high);
    return bounds;
}

static WeftStatus describe(WeftKernel *kernel, WeftError *err)
{
    static const WeftArgKind kinds[] = {
        [WEFT_PARAM_VALUE] = WEFT_ARG_VALUE,
        [WEFT_PARAM_COLOUR] = WEFT_ARG_VALUE,
        [WEFT_PARAM_VEC] = WEFT_ARG_BUFFER,
        [WEFT_PARAM_IMAGE] = WEFT_ARG_IMAGE,
    };
    const WeftZetaSignature *signature = kernel->signature = weft_zeta_signature(kernel->zeta);
    kernel->info = (WeftKernelInfo){.name = signature->name,
                                    .help = signature->help,
                                    .is_filter = signature->is_filter,
                                    .param_count = signature->param_count};
    kernel->params = WEFT_NEW(&kernel->arena, WeftParamInfo, signature->param_count + 1);
    if (!kernel->params)
        return weft_fail_memory(err);
    for (size_t i = 0; i < signature->param_count; i++) {
        const WeftZetaParam *param = &signature->params[i];
        const bool is_image = param->kind == WEFT_PARAM_IMAGE;
        kernel->params[i] = (WeftParamInfo){
            .name = param->name,
            .type = param->type_name,
            .help = param->help,
            .kind = kinds[param->kind],
            .item_size = is_image ? 0 : (size_t)param->count * weft_type_info(param->type)->size,
            .writable = param->writable,
            .has_default = param->defaults != NULL,
            .default_value = param->defaults ? lay_out_default(&kernel->arena, param) : NULL,
            .is_live = param->live,
            .min = weft_param_bounds(param).low,
            .max = weft_param_bounds(param).high,
            .min_length = (size_t)WEFT_MIN(param->length.low.u, SIZE_MAX),
            .max_length =
                param->length.text ? (size_t)WEFT_MIN(param->length.high.u, SIZE_MAX) : SIZE_MAX};
        if (param->defaults && !kernel->params[i].default_value)
            return weft_fail_memory(err);
    }
    return WEFT_OK;
}

static WeftStatus read_desc(const WeftKernelDesc *desc, WeftZetaDesc *out, WeftError *err)
{
    WeftKernelDesc full;
    const WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftKernelDesc", err);
    if (status != WEFT_OK)
        return status;
    *out = (WeftZetaDesc){.path = full.path ? full.path : "kernel.zeta",
                          .text = full.text,
                          .size = full.text ? strlen(full.text) : 0,
                          .entry = full.entry};
    return full.path || full.text ? WEFT_OK
                                  : weft_fail(err, WEFT_INVALID, "a kernel needs a path or a text");
}

static WeftStatus load(const WeftZetaDesc *source, WeftKernel **out, WeftError *err)
{
    WeftKernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return weft_fail_memory(err);
    kernel->path = weft_string_copy(source->path);
    WeftStatus status =
        kernel->path ? weft_zeta_open(source, &kernel->zeta, err) : weft_fail_memory(err);
    if (status == WEFT_OK)
        status = describe(kernel, err);
    if (status == WEFT_OK)
        *out = kernel;
    else
        weft_kernel_destroy(kernel);
    return status;
}

WeftStatus weft_kernel_load(const WeftKernelDesc *desc, WeftKernel **out, WeftError *err)
{
    *out = NULL;
    WeftZetaDesc source;
    const WeftStatus status = read_desc(desc, &source, err);
    return status == WEFT_OK ? load(&source, out, err) : status;
}

static WeftStatus check_entries(WeftZetaDesc source, WeftError *err)
{
    WeftKernel *kernel = NULL;
    WeftStatus status = load(&source, &kernel, err);
    if (!kernel)
        return status;
    status = weft_kernel_check(kernel, err);
    for (size_t i = 0; status == WEFT_OK && (source.entry = weft_zeta_other_entry(kernel->zeta, i));
         i++)
        status = check_entries(source, err);
    weft_kernel_destroy(kernel);
    return status;
}

WeftStatus weft_kernel_check_file(const WeftKernelDesc *desc, WeftError *err)
{
    WeftZetaDesc source;
    const WeftStatus status = read_desc(desc, &source, err);
    source.first_of_many = true;
    return status == WEFT_OK ? check_entries(source, err) : status;
}

void weft_kernel_destroy(WeftKernel *kernel)
{
    if (!kernel)
        return;
    weft_zeta_destroy(kernel->zeta);
    weft_arena_release(&kernel->arena);
    free(kernel->path);
    free(kernel);
}

const WeftKernelInfo *weft_kernel_info(const WeftKernel *kernel)
{
    return &kernel->info;
}

const WeftParamInfo *weft_kernel_param(const WeftKernel *kernel, size_t index)
{
    return index < kernel->info.param_count ? &kernel->params[index] : NULL;
}
