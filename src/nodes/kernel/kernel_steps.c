/* The kernel node as it runs: feeding its runner, and emitting what that has finished. */
#include <stdlib.h>

#include "nodes/kernel/kernel_state.h"
#include "plan/plan.h"

/* With no input to take, the node waits this long for the GPU before it looks for input again. */
enum { GPU_PATIENCE_NS = 500000 };

static void destroy(void *self)
{
    Kernel *kernel = self;
    weft_frame_release(&kernel->substitute);
    weft_inspector_destroy(kernel->inspector);
    weft_skipper_destroy(kernel->skipper);
    weft_runner_destroy(kernel->runner);
    weft_plan_destroy(kernel->plan);
    weft_core_destroy(kernel->core);
    weft_arena_release(&kernel->arena);
    free(kernel);
}

WeftStatus weft_kernel_state_prepare(Kernel *kernel, WeftNode *node, WeftError *err)
{
    if (kernel->runner)
        return WEFT_OK;
    kernel->runner_desc.core = kernel->core;
    kernel->runner_desc.cancel = weft_node_cancel_flag(node);
    return weft_runner_open(kernel->plan, kernel->device, &kernel->runner_desc, &kernel->runner,
                            err);
}

static WeftStatus emit(Kernel *kernel, WeftNode *node, WeftFrame *frame, WeftError *err)
{
    kernel->result_count++;
    weft_kernel_state_relabel(kernel, &frame->format);
    return kernel->skipper ? weft_skipper_emit(kernel->skipper, node, frame, err)
                           : weft_video_emit(node, 0, frame, err);
}

static WeftStatus catch_up(Kernel *kernel, WeftNode *node, WeftError *err)
{
    WeftFrame frame;
    const WeftStatus status =
        weft_runner_catch_up(kernel->runner, weft_node_cancel_flag(node), &frame, err);
    return status == WEFT_OK ? emit(kernel, node, &frame, err) : status;
}

/* Emits the frames that are finished, after waiting up to `timeout_ns` for the first. */
static WeftStatus collect(Kernel *kernel, WeftNode *node, int64_t timeout_ns, WeftError *err)
{
    for (; weft_runner_is_busy(kernel->runner); timeout_ns = 0) {
        WeftFrame frame;
        WeftStatus status = weft_runner_take(
            kernel->runner, weft_runner_is_full(kernel->runner) ? WEFT_NO_TIMEOUT : timeout_ns,
            weft_node_cancel_flag(node), &frame, err);
        if (status == WEFT_OK && !frame.format.pixels)
            break;
        if (status == WEFT_OK)
            status = emit(kernel, node, &frame, err);
        if (status != WEFT_OK)
            return status;
    }
    /* So that a result never waits for the next input, which a live source is slow to give. */
    if (weft_runner_is_busy(kernel->runner))
        weft_node_poke_when_idle(node);
    return WEFT_OK;
}

static WeftStatus drain(Kernel *kernel, WeftNode *node, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    while (status == WEFT_OK && weft_runner_is_busy(kernel->runner))
        status = catch_up(kernel, node, err);
    return status;
}

/* With no `inputs`, no more will come for this plan. The frames before a fault are all handed on,
 * so that whether it is reached does not depend on how far the node has run ahead. */
static WeftStatus inspect(Kernel *kernel, WeftNode *node, const WeftRunnerInput *inputs,
                          WeftError *err)
{
    const WeftAtomic *cancel = weft_node_cancel_flag(node);
    const WeftStatus status =
        inputs ? weft_inspector_feed(kernel->inspector, kernel->device, inputs, cancel, err)
               : weft_inspector_finish(kernel->inspector, cancel, err);
    if (status == WEFT_FAILED && drain(kernel, node, NULL) == WEFT_OK)
        weft_node_hold_fault(node);
    return status;
}

static WeftStatus catch_up_wholly(Kernel *kernel, WeftNode *node, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    while (status == WEFT_OK && weft_runner_is_behind(kernel->runner))
        status = catch_up(kernel, node, err);
    return status;
}

WeftStatus weft_kernel_state_finish(Kernel *kernel, WeftNode *node, WeftError *err)
{
    const WeftStatus status = inspect(kernel, node, NULL, err);
    return status == WEFT_OK ? catch_up_wholly(kernel, node, err) : status;
}

/* Takes the chain that has as many inputs as the step has frames, and says if that is a change. */
static bool choose_chain(Kernel *kernel, const WeftStep *step)
{
    const WeftChain unwanted = kernel->chain;
    if (!kernel->other.inputs || unwanted.input_count == (step->packets[1] ? 2 : 1))
        return false;
    kernel->chain = kernel->other;
    kernel->other = unwanted;
    return true;
}

static WeftStatus gather_inputs(Kernel *kernel, const WeftNode *node, const WeftStep *step,
                                WeftError *err)
{
    for (size_t i = 0; i < kernel->chain.input_count; i++) {
        const WeftPacket *packet = step->packets[i];
        if (!packet)
            return weft_fail(err, WEFT_FAILED, "%s: input %zu ended without giving a frame",
                             weft_node_name(node), i);
        WeftRunnerInput *input = &kernel->inputs[i];
        input->frame = weft_video_frame(packet);
        const int64_t time = input->frame->time == WEFT_NO_TIME ? packet->key : input->frame->time;
        input->seconds = weft_time_seconds(time, weft_stream_time_base(weft_node_input(node, i)));
        /* A faster side input has frames that are passed over, and they count too. */
        const int64_t taken = i ? (int64_t)weft_node_queue_stats(node, i).packets : 0;
        input->index = i ? WEFT_MAX(taken - 1, 0) : kernel->first_index + kernel->frame_count;
    }
    return WEFT_OK;
}

static void leave_capture(Kernel *kernel)
{
    weft_frame_capture_leave(kernel->capture);
    kernel->capture = NULL;
}

/* Frames run one at a time, so that a capture holds those that were chosen and no others. */
static WeftStatus feed_captured(Kernel *kernel, WeftNode *node, WeftError *err)
{
    WeftStatus status = weft_frame_capture_reach(kernel->capture, kernel->result_count, err);
    if (status == WEFT_OK)
        status = weft_runner_feed(kernel->runner, kernel->inputs, weft_node_cancel_flag(node), err);
    kernel->latest = kernel->inputs[0].frame->format;
    if (status == WEFT_OK)
        status = drain(kernel, node, err);
    if (weft_frame_capture_is_past(kernel->capture, kernel->result_count))
        leave_capture(kernel);
    return status;
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Kernel *kernel = self;
    const bool has_new_chain = choose_chain(kernel, step);
    WeftStatus status = gather_inputs(kernel, node, step, err);
    if (status == WEFT_OK && kernel->listener)
        kernel->listener(kernel->listener_user, kernel->inputs, kernel->chain.input_count);
    if (status == WEFT_OK)
        status = weft_kernel_state_follow(kernel, node, has_new_chain, err);
    if (status == WEFT_OK)
        status = inspect(kernel, node, kernel->inputs, err);
    if (status != WEFT_OK)
        return status;
    /* Frames that are under way get the labels that held when they were begun. */
    const WeftVideoFormat *now = &kernel->inputs[0].frame->format;
    if (weft_kernel_state_labels_change(kernel, now))
        status = drain(kernel, node, err);
    if (status == WEFT_OK)
        status = weft_kernel_state_prepare(kernel, node, err);
    if (status == WEFT_OK && kernel->capture)
        status = feed_captured(kernel, node, err);
    else if (status == WEFT_OK)
        status = weft_runner_feed(kernel->runner, kernel->inputs, weft_node_cancel_flag(node), err);
    if (status != WEFT_OK)
        return status;
    kernel->frame_count++;
    kernel->latest = *now;
    kernel->bound = WEFT_NO_TIME;
    return collect(kernel, node, 0, err);
}

static WeftStatus process_or_skip(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Kernel *kernel = self;
    if (!kernel->skipper)
        return process(node, self, step, err);
    const size_t count = WEFT_MAX(kernel->chain.input_count, kernel->other.input_count);
    const WeftLook look = {(int32_t)weft_plan_frames_back(kernel->plan), kernel->plan->ahead};
    bool has_stand_in, has_skipped = false;
    WeftStatus status =
        weft_skipper_meet(kernel->skipper, step->packets, count, look, &has_stand_in, err);
    if (status == WEFT_OK && has_stand_in)
        status = catch_up_wholly(kernel, node, err);
    if (status == WEFT_OK && has_stand_in)
        status = weft_skipper_skip(kernel->skipper, node, weft_packet_timing(step->packets[0]),
                                   &has_skipped, err);
    kernel->frame_count += has_skipped;
    if (status == WEFT_OK && !has_skipped)
        status = process(node, self, step, err);
    return status == WEFT_OK && has_stand_in ? catch_up_wholly(kernel, node, err) : status;
}

static WeftStatus advance(WeftNode *node, void *self, int64_t bound, WeftError *err)
{
    Kernel *kernel = self;
    kernel->bound = bound;
    return bound == WEFT_NO_TIME || weft_runner_is_behind(kernel->runner)
               ? WEFT_OK
               : weft_node_pass_bound(node, self, bound, err);
}

static WeftStatus poked(WeftNode *node, void *self, WeftError *err)
{
    Kernel *kernel = self;
    const WeftStatus status = collect(kernel, node, GPU_PATIENCE_NS, err);
    return status == WEFT_OK ? advance(node, self, kernel->bound, err) : status;
}

static WeftStatus flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    Kernel *kernel = self;
    if (kernel->substitute.format.pixels)
        return weft_video_emit(node, 0, &kernel->substitute, err);
    WeftStatus status = inspect(kernel, node, NULL, err);
    if (status != WEFT_OK || !weft_runner_is_behind(kernel->runner))
        return status;
    weft_node_again(node);
    if (weft_frame_capture_is_past(kernel->capture, kernel->result_count))
        leave_capture(kernel);
    status = weft_frame_capture_reach(kernel->capture, kernel->result_count, err);
    return status == WEFT_OK ? catch_up(kernel, node, err) : status;
}

static WeftStatus open_node(WeftNode *node, void *self, WeftError *err)
{
    (void)err;
    if (((Kernel *)self)->substitute.format.pixels)
        weft_node_finish(node);
    return WEFT_OK;
}

static void close_node(WeftNode *node, void *self)
{
    (void)node;
    leave_capture(self);
}

const WeftNodeClass weft_kernel_class = {.name = "kernel",
                                         .open = open_node,
                                         .process = process_or_skip,
                                         .advance = advance,
                                         .poked = poked,
                                         .flush = flush,
                                         .close = close_node,
                                         .destroy = destroy};
