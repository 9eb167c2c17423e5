/* Checking and translating a Zeta file or a chain of filters. An image filter's code is that of its
 * plan. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "device/cpu/cpu.h"
#include "job/arguments/filter_text.h"
#include "job/kernel/kernel.h"
#include "plan/stream/stream.h"
#include "zeta/emit/hlsl.h"
#include "zeta/ir/ops.h"

static WeftStatus write_ir(const WeftIr *ir, const WeftEmitDesc *desc, WeftText *out,
                           WeftError *err)
{
    (void)desc;
    (void)err;
    weft_ir_print(ir, out);
    return WEFT_OK;
}

static WeftStatus choose_isa(const WeftEmitDesc *desc, const WeftIsa **isa, WeftError *err)
{
    return desc->isa ? weft_cpu_find_isa(desc->isa, isa, err) : weft_cpu_choose_isa(isa, err);
}

static WeftStatus write_llvm(const WeftIr *ir, const WeftEmitDesc *desc, WeftText *out,
                             WeftError *err)
{
    const WeftIsa *isa;
    size_t scratch_size;
    const WeftStatus status = choose_isa(desc, &isa, err);
    return status == WEFT_OK ? weft_emit_llvm(ir, isa, out, &scratch_size, err) : status;
}

/* What desktop GPUs have in common. */
static const WeftGpuLimits usual_gpu = {.invocations = 1024,
                                        .workgroup = {1024, 1024, 64},
                                        .group_count = {65535, 65535, 65535},
                                        .shared_bytes = 32768,
                                        .buffers = 28,
                                        .buffer_bytes = 1 << 30,
                                        .has_i64 = true,
                                        .has_f64 = true};

typedef WeftStatus (*Write)(const WeftIr *ir, const WeftEmitDesc *desc, WeftText *out,
                            WeftError *err);

typedef struct Target {
    const char *name, *extension;
    Write write, write_pass; /* For a buffer kernel and a filter. NULL for a stream core. */
    bool takes_isa;
    /* For a shader, which is planned for this, has a layout, and holds one pass to a file. */
    const WeftGpuLimits *gpu;
} Target;

static const Target targets[] = {
    {"ir", "ir", write_ir, .write_pass = write_ir},
    {"llvm", "ll", write_llvm, write_llvm, .takes_isa = true},
    {"spirv", "spv", weft_kernel_write_spirv, weft_kernel_write_spirv, .gpu = &usual_gpu},
    {"hlsl", "hlsl", weft_kernel_write_hlsl, weft_kernel_write_hlsl_pass, .gpu = &weft_hlsl_limits},
    {"sv", "sv", .write = NULL},
};

/* An image filter alone in a chain. It points into itself, so it stays where it was filled in. */
typedef struct Solo {
    WeftFilter *filter;
    WeftVideoFormat inputs[WEFT_MAX_FILTER_INPUTS];
    WeftChainStep step;
    WeftChain chain;
} Solo;

static WeftStatus read_format(const WeftEmitDesc *desc, WeftVideoFormat *out, WeftError *err)
{
    const char *name = desc->pixel_format ? desc->pixel_format : "yuv420p";
    const uint32_t width = desc->width ? desc->width : 1920;
    const uint32_t height = desc->height ? desc->height : 1080;
    if (width > WEFT_MAX_SIDE || height > WEFT_MAX_SIDE)
        return weft_fail(err, WEFT_INVALID,
                         "the size is %" PRIu32 "x%" PRIu32 "; each side must be 1 to %d", width,
                         height, WEFT_MAX_SIDE);
    bool full_range = false;
    *out = (WeftVideoFormat){.pixels = weft_format_find(name, &full_range),
                             .width = (int32_t)width,
                             .height = (int32_t)height,
                             .colour = weft_colour_untagged(),
                             .aspect = {1, 1}};
    if (full_range)
        out->colour.range = WEFT_RANGE_FULL;
    if (out->pixels)
        return WEFT_OK;
    WeftSuggestion suggestion = {.word = name};
    for (size_t i = 0; weft_format_at(i); i++)
        weft_suggestion_offer(&suggestion, weft_format_at(i)->name);
    return weft_fail_unknown(err, &suggestion, "unknown pixel format '%s'", name);
}

/* The caller destroys `solo->filter`, also after a failure. */
static WeftStatus make_solo(const WeftKernel *kernel, const WeftEmitDesc *desc, Solo *solo,
                            WeftError *err)
{
    *solo = (Solo){0};
    WeftStatus status = read_format(desc, &solo->inputs[0], err);
    if (status == WEFT_OK)
        status = weft_filter_bind_zeta(kernel->zeta, desc->options, &solo->filter, err);
    if (status != WEFT_OK)
        return status;
    for (uint32_t i = 1; i < WEFT_MAX_FILTER_INPUTS; i++) {
        solo->inputs[i] = solo->inputs[0];
        solo->step.inputs[i] = i;
    }
    solo->step.filter = solo->filter;
    solo->chain = (WeftChain){.inputs = solo->inputs,
                              .input_count = weft_filter_input_count(solo->filter),
                              .steps = &solo->step,
                              .step_count = 1};
    return WEFT_OK;
}

static WeftScalar invent_scalar(const WeftZetaParam *param)
{
    const WeftScalar usual = {
        .f = param->kind == WEFT_PARAM_COLOUR ? 0.5 : param->kind != WEFT_PARAM_VEC};
    const WeftScalar value =
        weft_op_evaluate(WEFT_OP_CAST, param->type, WEFT_F64, usual, usual, usual);
    if (weft_zeta_range_holds(&param->range, param->type, value))
        return value;
    return weft_scalar_to_double(param->type, param->range.low) > usual.f ? param->range.low
                                                                          : param->range.high;
}

/* A filter is compiled with its options as constants, so a check must invent those it lacks. */
static void invent_options(const WeftZetaSignature *signature, WeftText *out)
{
    for (size_t i = 0; i < signature->param_count; i++) {
        const WeftZetaParam *param = &signature->params[i];
        if (param->defaults || param->kind == WEFT_PARAM_IMAGE)
            continue;
        weft_text_printf(out, "%s%s=", out->size > 0 ? ":" : "", param->name);
        const bool is_table = param->kind == WEFT_PARAM_VEC;
        const uint64_t most = WEFT_ZETA_MAX_TABLE / WEFT_MAX(param->count, 1);
        const uint64_t items = is_table ? WEFT_MIN(WEFT_MAX(param->length.low.u, 1), most) : 1;
        for (uint64_t k = 0; k < items * param->count; k++) {
            weft_text_append(out, "|", k > 0);
            weft_zeta_scalar_print(out, param->type, invent_scalar(param));
        }
    }
}

WeftStatus weft_kernel_check(const WeftKernel *kernel, WeftError *err)
{
    if (!kernel->info.is_filter) {
        WeftIr *ir = NULL;
        const WeftStatus status = weft_zeta_build_kernel(kernel->zeta, &ir, err);
        weft_ir_destroy(ir);
        return status;
    }
    WeftText options = {0};
    invent_options(kernel->signature, &options);
    Solo solo = {0};
    WeftStatus status =
        options.failed ? weft_fail_memory(err)
                       : make_solo(kernel, &(WeftEmitDesc){.options = options.data}, &solo, err);
    WeftVideoFormat result;
    if (status == WEFT_OK)
        status = weft_chain_format(&solo.chain, &result, err);
    weft_filter_destroy(solo.filter);
    weft_text_release(&options);
    return status;
}

static WeftStatus write_passes(const char *name, const WeftPlanInfo *info, const WeftEmitDesc *desc,
                               const Target *target, WeftText *out, WeftError *err)
{
    const size_t count = info->pass_count;
    if (count == 0 && (desc->pass || target->gpu))
        return weft_fail(err, WEFT_INVALID, "%s changes no sample, so it has no code", name);
    if (desc->pass > 1 && count == 1)
        return weft_fail(err, WEFT_INVALID, "%s runs in one pass, so leave --pass out", name);
    if (desc->pass > count || (target->gpu && count > 1 && !desc->pass))
        return weft_fail(err, WEFT_INVALID,
                         "%s runs in %zu passes; choose one with --pass, from 1 to %zu", name,
                         count, count);
    if (desc->pass)
        return target->write_pass(info->passes[desc->pass - 1].kernel, desc, out, err);
    if (count == 0)
        weft_text_printf(out, "; This filter changes no sample, so it needs no code.\n");
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < count; i++) {
        /* Each pass is a module of its own. LLVM's split-file tool cuts at such lines. */
        if (count > 1)
            weft_text_printf(out, ";--- pass%zu.%s\n", i + 1, target->extension);
        status = target->write_pass(info->passes[i].kernel, desc, out, err);
    }
    return status;
}

static WeftStatus emit_chain(const char *name, WeftChain *chain, const WeftEmitDesc *desc,
                             const Target *target, WeftText *out, WeftError *err)
{
    WeftPlan *plan = NULL;
    WeftCore *core = NULL;
    chain->gpu = target->gpu;
    const int32_t max_width = (int32_t)WEFT_MIN(desc->max_width, INT32_MAX);
    WeftStatus status = target->write ? weft_plan_create(chain, &plan, err)
                                      : weft_core_create(chain, max_width, &core, err);
    if (plan)
        status = write_passes(name, weft_plan_info(plan), desc, target, out, err);
    if (core)
        weft_text_append(out, core->text, core->size);
    weft_core_destroy(core);
    weft_plan_destroy(plan);
    return status;
}

static WeftStatus emit_filter(const WeftKernel *kernel, const WeftEmitDesc *desc,
                              const Target *target, WeftText *out, WeftError *err)
{
    Solo solo;
    WeftStatus status = make_solo(kernel, desc, &solo, err);
    if (status == WEFT_OK)
        status = emit_chain(kernel->path, &solo.chain, desc, target, out, err);
    weft_filter_destroy(solo.filter);
    return status;
}

static WeftStatus bind_written(const WeftWrittenFilter *written, WeftFilter **out, WeftError *err)
{
    WeftSuggestion suggestion = {.word = written->name};
    for (size_t i = 0; weft_filter_info_at(i); i++)
        weft_suggestion_offer(&suggestion, weft_filter_info_at(i)->name);
    if (!weft_filter_info_find(written->name))
        return weft_fail_unknown(err, &suggestion, "there is no native filter '%s'", written->name);
    const WeftStatus status = weft_filter_bind(written->name, written->options, out, err);
    if (status == WEFT_OK &&
        (written->inputs || written->outputs || (written->next && !written->next->follows_comma) ||
         weft_filter_input_count(*out) != 1 || weft_filter_output_count(*out) != 1))
        return weft_fail(err, WEFT_INVALID,
                         "a chain is filters of one input and one output, joined by commas");
    return status;
}

static WeftStatus emit_written(const char *filters, const WeftEmitDesc *desc, const Target *target,
                               WeftText *out, WeftError *err)
{
    if (desc->options)
        return weft_fail(err, WEFT_INVALID,
                         "a chain's options go in the chain, as in eq=gamma=1.2");
    WeftArena arena = {0};
    WeftVideoFormat input;
    WeftFilterText text = {.origin = "-vf", .text = filters};
    WeftStatus status = read_format(desc, &input, err);
    if (status == WEFT_OK)
        status = weft_filter_text_parse(&arena, &text, err);
    WeftChainStep *steps = WEFT_NEW(&arena, WeftChainStep, text.count + 1);
    WeftFilter **bound = WEFT_NEW(&arena, WeftFilter *, text.count + 1);
    if (status == WEFT_OK && (!steps || !bound))
        status = weft_fail_memory(err);
    WeftChain chain = {.inputs = &input, .input_count = 1, .steps = steps};
    for (const WeftWrittenFilter *at = text.first; at && steps && bound && status == WEFT_OK;
         at = at->next) {
        const size_t i = chain.step_count++;
        status = bind_written(at, &bound[i], err);
        if (status != WEFT_OK)
            status = weft_filter_text_blame(&text, at->offset, status, err);
        steps[i] = (WeftChainStep){bound[i], {(uint32_t)i}};
    }
    if (status == WEFT_OK)
        status = emit_chain("the chain", &chain, desc, target, out, err);
    for (size_t i = 0; i < chain.step_count; i++)
        weft_filter_destroy(bound[i]);
    weft_arena_release(&arena);
    return status;
}

static WeftStatus emit_buffer_kernel(const WeftKernel *kernel, const WeftEmitDesc *desc,
                                     const Target *target, WeftText *out, WeftError *err)
{
    if (!target->write)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "%s cannot be a stream: it is a buffer kernel, which may touch any "
                         "element, and not an image filter",
                         kernel->path);
    if (desc->pixel_format || desc->width || desc->height || desc->options)
        return weft_fail(err, WEFT_INVALID,
                         "%s is a buffer kernel, so it is compiled without a pixel format, a size "
                         "or arguments",
                         kernel->path);
    if (desc->pass > 1)
        return weft_fail(err, WEFT_INVALID, "%s is a buffer kernel, which has only one pass",
                         kernel->path);
    WeftIr *ir = NULL;
    WeftStatus status = weft_zeta_build_kernel(kernel->zeta, &ir, err);
    if (status == WEFT_OK)
        status = target->write(ir, desc, out, err);
    weft_ir_destroy(ir);
    return status;
}

static WeftStatus check_desc(const WeftEmitDesc *desc, const Target *target, WeftError *err)
{
    if (desc->max_width && target->write)
        return weft_fail(err, WEFT_INVALID, "the target '%s' has no largest width; 'sv' has",
                         target->name);
    if (desc->pass > 1 && !target->write)
        return weft_fail(err, WEFT_INVALID, "a stream core is one pass, so leave --pass out");
    if (desc->isa && !target->takes_isa)
        return weft_fail(err, WEFT_INVALID, "the target '%s' takes no instruction set",
                         target->name);
    if (desc->layout && !target->gpu)
        return weft_fail(err, WEFT_INVALID,
                         "the target '%s' has no layout; 'spirv' and 'hlsl' have", target->name);
    const WeftIsa *isa;
    return target->takes_isa ? choose_isa(desc, &isa, err) : WEFT_OK;
}

/* Translates the kernel, or without one the filters. */
static WeftStatus emit(const WeftKernel *kernel, const char *filters, const WeftEmitDesc *desc,
                       char **out, size_t *size, WeftError *err)
{
    *out = NULL;
    if (size)
        *size = 0;
    WeftEmitDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftEmitDesc", err);
    if (status != WEFT_OK)
        return status;

    WeftSuggestion name = {.word = full.target ? full.target : "ir"};
    const Target *target = NULL;
    for (size_t i = 0; i < WEFT_COUNT(targets); i++) {
        weft_suggestion_offer(&name, targets[i].name);
        if (strcmp(targets[i].name, name.word) == 0)
            target = &targets[i];
    }
    if (!target)
        return weft_fail_unknown(err, &name, "unknown target '%s'", name.word);

    WeftText text = {0};
    status = check_desc(&full, target, err);
    if (status == WEFT_OK && !kernel)
        status = emit_written(filters, &full, target, &text, err);
    else if (status == WEFT_OK)
        status = (kernel->info.is_filter ? emit_filter : emit_buffer_kernel)(kernel, &full, target,
                                                                             &text, err);
    const size_t length = text.size;
    if (status == WEFT_OK)
        status = weft_text_finish(&text, out, err);
    if (status == WEFT_OK && size)
        *size = length;
    weft_text_release(&text);
    return status;
}

WeftStatus weft_kernel_emit(const WeftKernel *kernel, const WeftEmitDesc *desc, char **out,
                            size_t *size, WeftError *err)
{
    return emit(kernel, "", desc, out, size, err);
}

WeftStatus weft_filters_emit(const char *filters, const WeftEmitDesc *desc, char **out,
                             size_t *size, WeftError *err)
{
    return emit(NULL, filters ? filters : "", desc, out, size, err);
}
