/* Loading a Zeta file, and describing its entry. */
#include "job/kernel.h"

#include <stdlib.h>
#include <string.h>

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
    kernel->params = calloc(signature->param_count + 1, sizeof *kernel->params);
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
            .has_default = param->defaults != NULL};
    }
    return WEFT_OK;
}

WeftStatus weft_kernel_load(const WeftKernelDesc *desc, WeftKernel **out, WeftError *err)
{
    *out = NULL;
    WeftKernelDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftKernelDesc", err);
    if (status != WEFT_OK)
        return status;
    if (!full.path && !full.text)
        return weft_fail(err, WEFT_INVALID, "a kernel needs a path or a text");
    WeftKernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return weft_fail_memory(err);

    kernel->path = weft_string_copy(full.path ? full.path : "kernel.zeta");
    if (!kernel->path)
        status = weft_fail_memory(err);
    else if (full.text)
        status = weft_zeta_parse(kernel->path, full.text, strlen(full.text), &kernel->zeta, err);
    else
        status = weft_zeta_load(kernel->path, &kernel->zeta, err);
    if (status == WEFT_OK)
        status = describe(kernel, err);
    if (status == WEFT_OK)
        *out = kernel;
    else
        weft_kernel_destroy(kernel);
    return status;
}

void weft_kernel_destroy(WeftKernel *kernel)
{
    if (!kernel)
        return;
    weft_zeta_destroy(kernel->zeta);
    free(kernel->params);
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
