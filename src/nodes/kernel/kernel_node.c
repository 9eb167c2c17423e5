/* Making a kernel node, asking about it, and driving it by hand. */
#include <stdlib.h>
#include <string.h>

#include "nodes/kernel/kernel_state.h"
#include "plan/plan.h"

static bool copy_chain(Kernel *kernel, const WeftChain *chain)
{
    WeftArena *arena = &kernel->arena;
    WeftChain *copy = &kernel->chain;
    *copy = *chain;
    kernel->inputs = WEFT_NEW(arena, WeftRunnerInput, chain->input_count);
    copy->inputs = kernel->formats =
        weft_arena_copy(arena, chain->inputs, chain->input_count * sizeof *chain->inputs);
    if (chain->step_count)
        copy->steps =
            weft_arena_copy(arena, chain->steps, chain->step_count * sizeof *chain->steps);
    if (chain->output) {
        kernel->output = *chain->output;
        copy->output = &kernel->output;
    }
    if (chain->output_why)
        copy->output_why = weft_arena_string(arena, chain->output_why, strlen(chain->output_why));
    return kernel->inputs && copy->inputs && (copy->steps || !chain->step_count) &&
           (copy->output_why || !chain->output_why);
}

/* Makes `other` the chain without the optional step and all that comes from the second input. */
static bool leave_out(Kernel *kernel, const WeftFilter *optional)
{
    const WeftChain *chain = &kernel->chain;
    WeftChainStep *steps = WEFT_NEW(&kernel->arena, WeftChainStep, chain->step_count);
    uint32_t *numbers = WEFT_NEW(&kernel->arena, uint32_t, 2 + chain->step_count);
    if (!steps || !numbers)
        return false;
    uint32_t count = 0;
    numbers[1] = UINT32_MAX;
    for (size_t i = 0; i < chain->step_count; i++) {
        const WeftChainStep *step = &chain->steps[i];
        numbers[2 + i] = numbers[step->inputs[0]];
        if (step->filter == optional || numbers[2 + i] == UINT32_MAX)
            continue;
        steps[count].filter = step->filter;
        for (size_t k = 0; k < weft_filter_input_count(step->filter); k++)
            steps[count].inputs[k] = numbers[step->inputs[k]];
        numbers[2 + i] = ++count;
    }
    kernel->other = *chain;
    kernel->other.input_count = 1;
    kernel->other.steps = steps;
    kernel->other.step_count = count;
    return true;
}

WeftStatus weft_kernel_node_add(WeftNetwork *graph, const WeftKernelNodeDesc *desc, WeftNode **out,
                                WeftError *err)
{
    if (desc->chain->input_count == 0)
        return weft_fail(err, WEFT_INVALID, "a chain of filters needs an input to set its times");
    Kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return weft_fail_memory(err);
    kernel->follows_size = desc->follows_size;
    kernel->bound = WEFT_NO_TIME;
    const char *name = desc->name ? desc->name : weft_kernel_class.name;
    kernel->runner_desc =
        (WeftRunnerDesc){.label = weft_arena_string(&kernel->arena, name, strlen(name)),
                         .stays_on_card = desc->stays_on_card};
    const bool copied = kernel->runner_desc.label && copy_chain(kernel, desc->chain) &&
                        (!desc->optional || leave_out(kernel, desc->optional)) &&
                        (!desc->skips || (kernel->skipper = weft_skipper_create(desc->need_count)));
    WeftStatus status =
        copied ? weft_kernel_state_plan(kernel, desc->device, err) : weft_fail_memory(err);
    kernel->debugging = desc->debugging;
    if (status == WEFT_OK)
        status = weft_inspector_create(desc->debugging, &kernel->chain, &kernel->inspector, err);
    weft_inspector_count(kernel->inspector);
    if (status != WEFT_OK) {
        weft_kernel_class.destroy(kernel);
        return status;
    }
    kernel->output = weft_plan_info(kernel->plan)->output;
    if (weft_device_gpu(desc->device) && weft_plan_info(kernel->plan)->pass_count > 0) {
        kernel->capture = desc->capture;
        weft_frame_capture_join(desc->capture, desc->device);
    }

    const WeftStreamDesc output = {.type = &weft_video_packet,
                                   .time_base = weft_stream_time_base(desc->inputs[0])};
    const WeftNodeDesc node = {.kind = &weft_kernel_class,
                               .self = kernel,
                               .name = desc->name,
                               .line_up = desc->optional ? WEFT_LINE_UP_EXACT : WEFT_LINE_UP_LATEST,
                               .inputs = desc->inputs,
                               .input_count = desc->chain->input_count,
                               .input_type = &weft_video_packet,
                               .outputs = &output,
                               .output_count = 1};
    return weft_network_add(graph, &node, out, err);
}

const WeftPlan *weft_kernel_node_plan(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    return kernel ? kernel->plan : NULL;
}

const WeftDevice *weft_kernel_node_device(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    return kernel ? kernel->device : NULL;
}

const WeftChain *weft_kernel_node_chain(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    return kernel ? &kernel->chain : NULL;
}

const WeftCore *weft_kernel_node_core(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    return kernel ? kernel->core : NULL;
}

int64_t weft_kernel_node_cycles(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    return kernel ? kernel->earlier_cycles + weft_runner_cycles(kernel->runner) : 0;
}

double weft_kernel_node_gpu_seconds(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    if (!kernel || weft_device_busy_seconds(kernel->device) < 0)
        return -1;
    return (double)(kernel->earlier_gpu_ns + weft_runner_gpu_ns(kernel->runner)) / 1e9;
}

WeftStatus weft_kernel_node_move(WeftNode *node, WeftDevice *device, WeftError *err)
{
    Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    return kernel ? weft_kernel_state_plan(kernel, device, err) : WEFT_OK;
}

bool weft_kernel_node_stays_on_card(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    return kernel && kernel->runner_desc.stays_on_card && weft_device_gpu(kernel->device);
}

WeftStatus weft_kernel_node_prepare(WeftNode *node, WeftError *err)
{
    Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    return kernel ? weft_kernel_state_prepare(kernel, node, err) : WEFT_OK;
}

WeftStatus weft_kernel_node_apply(WeftNode *node, const WeftRunnerInput *input,
                                  const WeftFrame *offered, WeftFrame *out, WeftError *err)
{
    *out = (WeftFrame){0};
    Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    kernel->inputs[0] = *input;
    WeftStatus status = weft_kernel_state_follow(kernel, node, false, err);
    if (status == WEFT_OK)
        status = weft_kernel_state_prepare(kernel, node, err);
    if (status != WEFT_OK)
        return status;
    kernel->frame_count++;
    kernel->latest = input->frame->format;
    weft_runner_offer(kernel->runner, offered);
    status = weft_runner_run(kernel->runner, input, weft_node_cancel_flag(node), out, err);
    weft_runner_offer(kernel->runner, NULL);
    if (out->format.pixels)
        weft_kernel_state_relabel(kernel, &out->format);
    return status;
}

void weft_kernel_node_reach(const WeftNode *node, int64_t *back, int64_t *ahead)
{
    const Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    *back = weft_plan_frames_back(kernel->plan);
    *ahead = kernel->plan->ahead;
    weft_inspector_reach(kernel->inspector, back, ahead);
}

size_t weft_kernel_node_inspected_filters(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    return weft_inspector_filter_count(kernel->inspector);
}

void weft_kernel_node_listen(WeftNode *node, WeftKernelListener listener, void *user)
{
    Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    kernel->listener = listener;
    kernel->listener_user = user;
}

WeftStatus weft_kernel_node_replay(WeftNode *node, const WeftRunnerInput *inputs, size_t count,
                                   size_t wanted, WeftFrame *out, WeftError *err)
{
    *out = (WeftFrame){0};
    Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    const WeftAtomic *cancel = weft_node_cancel_flag(node);
    const size_t each = kernel->chain.input_count;
    memcpy(kernel->inputs, inputs, each * sizeof *inputs);
    WeftStatus status = weft_kernel_state_follow(kernel, node, false, err);
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status =
            weft_inspector_feed(kernel->inspector, kernel->device, &inputs[i * each], cancel, err);
    if (status == WEFT_OK)
        status = weft_inspector_finish(kernel->inspector, cancel, err);
    if (status == WEFT_OK)
        status = weft_kernel_state_prepare(kernel, node, err);
    for (size_t fed = 0, made = 0; made <= wanted && status == WEFT_OK; fed++) {
        weft_frame_release(out);
        status = fed < count
                     ? weft_runner_run(kernel->runner, &inputs[fed * each], cancel, out, err)
                     : weft_runner_catch_up(kernel->runner, cancel, out, err);
        made += out->format.pixels != NULL;
    }
    return status;
}

void weft_kernel_node_substitute(WeftNode *node, WeftFrame *frame)
{
    Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    kernel->substitute = *frame;
    *frame = (WeftFrame){0};
}

void weft_kernel_node_count_from(WeftNode *node, int64_t index)
{
    Kernel *kernel = weft_node_self(node, &weft_kernel_class);
    kernel->first_index = index;
}
