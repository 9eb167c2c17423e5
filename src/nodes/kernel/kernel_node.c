#include "nodes/kernel/kernel_node.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "device/fpga/fpga.h"
#include "nodes/core/stand_in.h"
#include "nodes/kernel/fpga_engine.h"
#include "nodes/kernel/inspector.h"
#include "nodes/kernel/runner.h"
#include "plan/plan.h"

/* With no input to take, the node waits this long for the GPU before it looks for input again. */
enum { GPU_PATIENCE_NS = 500000 };

typedef struct Kernel {
    WeftArena arena;
    WeftDevice *device;
    WeftChain chain;
    /* With an optional step, `chain` changes places with this, the same without the second input.
     */
    WeftChain other;
    WeftVideoFormat *formats; /* The chain's inputs: what the current plan was made for. */
    WeftVideoFormat output;   /* Fixed from the first frame on. */
    WeftPlan *plan;
    WeftCore *core; /* On the fpga device. */
    WeftRunnerDesc runner_desc;
    WeftRunner *runner;
    WeftRunnerInput *inputs;
    WeftVideoFormat latest;                /* Of the first input. */
    bool probed, sets_aspect, sets_fields; /* The filters do, whatever the input's are. */
    bool follows_size, has_warned;
    int64_t first_index, frame_count;
    int64_t bound;          /* The input's, to hand on once no frame is owed; or WEFT_NO_TIME. */
    int64_t earlier_gpu_ns; /* Of the plans before this one. */
    int64_t earlier_cycles;
    WeftFrameCapture *capture; /* Until this node has passed its frames. */
    int64_t result_count;
    WeftDebugging *debugging;
    WeftInspector *inspector;
    WeftSkipper *skipper; /* In a job of chunks. */
    WeftKernelListener listener;
    void *listener_user;
    WeftFrame substitute;
} Kernel;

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

static WeftStatus prepare(Kernel *kernel, WeftNode *node, WeftError *err)
{
    if (kernel->runner)
        return WEFT_OK;
    kernel->runner_desc.core = kernel->core;
    kernel->runner_desc.cancel = weft_node_cancel_flag(node);
    return weft_runner_open(kernel->plan, kernel->device, &kernel->runner_desc, &kernel->runner,
                            err);
}

static bool same_samples(const WeftVideoFormat *a, const WeftVideoFormat *b)
{
    WeftVideoFormat relabelled = *b;
    relabelled.aspect = a->aspect;
    relabelled.fields = a->fields;
    /* Newer versions of libavfilter drop this tag from frames whose chroma they have not moved. */
    if (b->colour.siting == WEFT_SITING_UNSPECIFIED)
        relabelled.colour.siting = a->colour.siting;
    return weft_video_format_equal(a, &relabelled);
}

static WeftStatus plan_for(Kernel *kernel, WeftDevice *device, WeftError *err)
{
    WeftChain chain = kernel->chain;
    chain.gpu = chain.gpu ? chain.gpu : weft_device_gpu(device);
    WeftPlan *plan;
    WeftCore *core = NULL;
    const WeftStatus status = weft_device_fpga(device)
                                  ? weft_fpga_plan_create(&chain, &plan, &core, err)
                                  : weft_plan_create(&chain, &plan, err);
    if (status != WEFT_OK)
        return status;
    kernel->earlier_gpu_ns += weft_runner_gpu_ns(kernel->runner);
    kernel->earlier_cycles += weft_runner_cycles(kernel->runner);
    weft_runner_destroy(kernel->runner);
    weft_plan_destroy(kernel->plan);
    weft_core_destroy(kernel->core);
    kernel->runner = NULL;
    kernel->core = core;
    kernel->plan = plan;
    kernel->device = device;
    kernel->probed = false;
    return WEFT_OK;
}

static WeftStatus plan_again(Kernel *kernel, WeftError *err)
{
    if (!kernel->chain.output)
        kernel->chain.output_why = "the stream began in that format";
    kernel->chain.output = &kernel->output;
    weft_inspector_destroy(kernel->inspector);
    const WeftStatus status =
        weft_inspector_create(kernel->debugging, &kernel->chain, &kernel->inspector, err);
    return status == WEFT_OK ? plan_for(kernel, kernel->device, err) : status;
}

/* What the filters alone would give; no pixels if they cannot say, which planning then explains. */
static WeftVideoFormat unpinned_output(const Kernel *kernel)
{
    WeftChain chain = kernel->chain;
    WeftVideoFormat format;
    chain.output = NULL;
    return weft_chain_format(&chain, &format, NULL) == WEFT_OK ? format : (WeftVideoFormat){0};
}

/* Before frames flow, an input's tags are only a guess. Those of the output that came from the
 * guess follow the first frame instead, and those that were asked for stay. */
static void correct_tags(WeftVideoFormat *out, const WeftVideoFormat *guessed,
                         const WeftVideoFormat *actual)
{
    if (!actual->pixels || actual->pixels != guessed->pixels)
        return;
#define FOLLOW(tag) out->tag = out->tag == guessed->tag ? actual->tag : out->tag
    FOLLOW(fields);
    FOLLOW(colour.transfer);
    FOLLOW(colour.primaries);
    if (out->pixels->model == actual->pixels->model) {
        FOLLOW(colour.matrix);
        FOLLOW(colour.range);
        FOLLOW(colour.siting);
    }
#undef FOLLOW
    if (out->aspect.num == guessed->aspect.num && out->aspect.den == guessed->aspect.den)
        out->aspect = actual->aspect;
}

static bool same_aspect(WeftRational a, WeftRational b)
{
    return a.num == b.num && a.den == b.den;
}

/* Finds which labels follow the input's, by trying others. */
static void probe_labels(Kernel *kernel)
{
    WeftVideoFormat *input = &kernel->formats[0];
    const WeftVideoFormat planned = *input, before = unpinned_output(kernel);
    input->fields = planned.fields == WEFT_TOP_FIRST ? WEFT_BOTTOM_FIRST : WEFT_TOP_FIRST;
    input->aspect = same_aspect(planned.aspect, (WeftRational){2, 1}) ? (WeftRational){1, 1}
                                                                      : (WeftRational){2, 1};
    const WeftVideoFormat after = unpinned_output(kernel);
    *input = planned;
    kernel->sets_fields = after.pixels && after.fields == before.fields;
    kernel->sets_aspect = after.pixels && same_aspect(after.aspect, before.aspect);
    kernel->probed = true;
}

/* The plan labels its frames as the planned input was; a change since then is handed on. */
static void relabel(Kernel *kernel, WeftVideoFormat *out)
{
    const WeftVideoFormat *planned = &kernel->formats[0], *now = &kernel->latest;
    const WeftRational was = planned->aspect, is = now->aspect;
    if (!kernel->probed && (planned->fields != now->fields || !same_aspect(was, is)))
        probe_labels(kernel);
    if (out->fields == planned->fields && !kernel->sets_fields)
        out->fields = now->fields;
    if (same_aspect(was, is) || kernel->sets_aspect)
        return;
    if (out->aspect.num == was.num && out->aspect.den == was.den) {
        out->aspect = is;
    } else if (was.num > 0 && is.num > 0 && out->aspect.num > 0) {
        const WeftRational change =
            weft_rational_make((int64_t)is.num * was.den, (int64_t)is.den * was.num);
        out->aspect = weft_rational_make((int64_t)out->aspect.num * change.num,
                                         (int64_t)out->aspect.den * change.den);
    }
}

static WeftStatus emit(Kernel *kernel, WeftNode *node, WeftFrame *frame, WeftError *err)
{
    kernel->result_count++;
    relabel(kernel, &frame->format);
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

static void follow_size(Kernel *kernel)
{
    const WeftVideoFormat natural = unpinned_output(kernel);
    if (!natural.pixels)
        return;
    kernel->output.width = natural.width;
    kernel->output.height = natural.height;
    kernel->output.aspect = natural.aspect;
}

/* `had` is the first input's pixel format before the change. */
static void warn_of_change(Kernel *kernel, const WeftNode *node, const WeftFormat *had)
{
    const WeftVideoFormat natural = unpinned_output(kernel), *kept = &kernel->output;
    if (kernel->has_warned || !natural.pixels)
        return;
    const bool is_resized = natural.width != kept->width || natural.height != kept->height;
    kernel->has_warned =
        is_resized || (kernel->formats[0].pixels != had && natural.pixels != kept->pixels);
    if (kernel->has_warned)
        weft_log(weft_node_log(node), WEFT_LOG_WARNING,
                 "%s: the %s changes at %.3f s, but frames stay %dx%d %s", weft_node_name(node),
                 is_resized ? "size" : "pixel format", kernel->inputs[0].seconds, (int)kept->width,
                 (int)kept->height, kept->pixels->name);
}

static WeftStatus follow_formats(Kernel *kernel, WeftNode *node, bool has_new_chain, WeftError *err)
{
    const bool is_first = kernel->frame_count == 0;
    const WeftVideoFormat *changed = has_new_chain ? &kernel->inputs[0].frame->format : NULL;
    for (size_t i = 0; i < kernel->chain.input_count && !has_new_chain && !changed; i++) {
        const WeftVideoFormat *planned = &kernel->formats[i];
        const WeftVideoFormat *now = &kernel->inputs[i].frame->format;
        if (is_first ? !weft_video_format_equal(planned, now) : !same_samples(planned, now))
            changed = now;
    }
    if (!changed)
        return WEFT_OK;

    WeftStatus status = inspect(kernel, node, NULL, err);
    while (status == WEFT_OK && weft_runner_is_behind(kernel->runner))
        status = catch_up(kernel, node, err);
    if (status != WEFT_OK)
        return status;
    const WeftFormat *had = kernel->formats[0].pixels;
    const WeftVideoFormat guessed = is_first ? unpinned_output(kernel) : kernel->output;
    for (size_t i = 0; i < kernel->chain.input_count; i++)
        kernel->formats[i] = kernel->inputs[i].frame->format;
    if (is_first) {
        const WeftVideoFormat actual = unpinned_output(kernel);
        correct_tags(&kernel->output, &guessed, &actual);
    }
    if (kernel->follows_size)
        follow_size(kernel);
    else
        warn_of_change(kernel, node, had);

    char description[128];
    weft_video_format_describe(changed, description, sizeof description);
    weft_log(weft_node_log(node), WEFT_LOG_DEBUG, "%s: planning again for %s", weft_node_name(node),
             description);
    status = plan_again(kernel, err);
    if (status != WEFT_OK)
        return weft_fail_within(err, status, "%s: at %.3f s the input becomes %s",
                                weft_node_name(node), kernel->inputs[0].seconds, description);
    return WEFT_OK;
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
        status = follow_formats(kernel, node, has_new_chain, err);
    if (status == WEFT_OK)
        status = inspect(kernel, node, kernel->inputs, err);
    if (status != WEFT_OK)
        return status;
    /* Frames that are under way get the labels that held when they were begun. */
    const WeftVideoFormat *now = &kernel->inputs[0].frame->format;
    if (now->fields != kernel->latest.fields || !same_aspect(now->aspect, kernel->latest.aspect))
        status = drain(kernel, node, err);
    if (status == WEFT_OK)
        status = prepare(kernel, node, err);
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

static WeftStatus catch_up_wholly(Kernel *kernel, WeftNode *node, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    while (status == WEFT_OK && weft_runner_is_behind(kernel->runner))
        status = catch_up(kernel, node, err);
    return status;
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

static const WeftNodeClass kernel_class = {.name = "kernel",
                                           .open = open_node,
                                           .process = process_or_skip,
                                           .advance = advance,
                                           .poked = poked,
                                           .flush = flush,
                                           .close = close_node,
                                           .destroy = destroy};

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
    const char *name = desc->name ? desc->name : kernel_class.name;
    kernel->runner_desc =
        (WeftRunnerDesc){.label = weft_arena_string(&kernel->arena, name, strlen(name)),
                         .stays_on_card = desc->stays_on_card};
    const bool copied = kernel->runner_desc.label && copy_chain(kernel, desc->chain) &&
                        (!desc->optional || leave_out(kernel, desc->optional)) &&
                        (!desc->skips || (kernel->skipper = weft_skipper_create(desc->need_count)));
    WeftStatus status = copied ? plan_for(kernel, desc->device, err) : weft_fail_memory(err);
    kernel->debugging = desc->debugging;
    if (status == WEFT_OK)
        status = weft_inspector_create(desc->debugging, &kernel->chain, &kernel->inspector, err);
    weft_inspector_count(kernel->inspector);
    if (status != WEFT_OK) {
        destroy(kernel);
        return status;
    }
    kernel->output = weft_plan_info(kernel->plan)->output;
    if (weft_device_gpu(desc->device) && weft_plan_info(kernel->plan)->pass_count > 0) {
        kernel->capture = desc->capture;
        weft_frame_capture_join(desc->capture, desc->device);
    }

    const WeftStreamDesc output = {.type = &weft_video_packet,
                                   .time_base = weft_stream_time_base(desc->inputs[0])};
    const WeftNodeDesc node = {.kind = &kernel_class,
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
    const Kernel *kernel = weft_node_self(node, &kernel_class);
    return kernel ? kernel->plan : NULL;
}

const WeftDevice *weft_kernel_node_device(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &kernel_class);
    return kernel ? kernel->device : NULL;
}

const WeftChain *weft_kernel_node_chain(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &kernel_class);
    return kernel ? &kernel->chain : NULL;
}

const WeftCore *weft_kernel_node_core(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &kernel_class);
    return kernel ? kernel->core : NULL;
}

int64_t weft_kernel_node_cycles(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &kernel_class);
    return kernel ? kernel->earlier_cycles + weft_runner_cycles(kernel->runner) : 0;
}

double weft_kernel_node_gpu_seconds(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &kernel_class);
    if (!kernel || weft_device_busy_seconds(kernel->device) < 0)
        return -1;
    return (double)(kernel->earlier_gpu_ns + weft_runner_gpu_ns(kernel->runner)) / 1e9;
}

WeftStatus weft_kernel_node_move(WeftNode *node, WeftDevice *device, WeftError *err)
{
    Kernel *kernel = weft_node_self(node, &kernel_class);
    return kernel ? plan_for(kernel, device, err) : WEFT_OK;
}

bool weft_kernel_node_stays_on_card(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &kernel_class);
    return kernel && kernel->runner_desc.stays_on_card && weft_device_gpu(kernel->device);
}

WeftStatus weft_kernel_node_prepare(WeftNode *node, WeftError *err)
{
    Kernel *kernel = weft_node_self(node, &kernel_class);
    return kernel ? prepare(kernel, node, err) : WEFT_OK;
}

WeftStatus weft_kernel_node_apply(WeftNode *node, const WeftRunnerInput *input,
                                  const WeftFrame *offered, WeftFrame *out, WeftError *err)
{
    *out = (WeftFrame){0};
    Kernel *kernel = weft_node_self(node, &kernel_class);
    kernel->inputs[0] = *input;
    WeftStatus status = follow_formats(kernel, node, false, err);
    if (status == WEFT_OK)
        status = prepare(kernel, node, err);
    if (status != WEFT_OK)
        return status;
    kernel->frame_count++;
    kernel->latest = input->frame->format;
    weft_runner_offer(kernel->runner, offered);
    status = weft_runner_run(kernel->runner, input, weft_node_cancel_flag(node), out, err);
    weft_runner_offer(kernel->runner, NULL);
    if (out->format.pixels)
        relabel(kernel, &out->format);
    return status;
}

void weft_kernel_node_reach(const WeftNode *node, int64_t *back, int64_t *ahead)
{
    const Kernel *kernel = weft_node_self(node, &kernel_class);
    *back = weft_plan_frames_back(kernel->plan);
    *ahead = kernel->plan->ahead;
    weft_inspector_reach(kernel->inspector, back, ahead);
}

size_t weft_kernel_node_inspected_filters(const WeftNode *node)
{
    const Kernel *kernel = weft_node_self(node, &kernel_class);
    return weft_inspector_filter_count(kernel->inspector);
}

void weft_kernel_node_listen(WeftNode *node, WeftKernelListener listener, void *user)
{
    Kernel *kernel = weft_node_self(node, &kernel_class);
    kernel->listener = listener;
    kernel->listener_user = user;
}

WeftStatus weft_kernel_node_replay(WeftNode *node, const WeftRunnerInput *inputs, size_t count,
                                   size_t wanted, WeftFrame *out, WeftError *err)
{
    *out = (WeftFrame){0};
    Kernel *kernel = weft_node_self(node, &kernel_class);
    const WeftAtomic *cancel = weft_node_cancel_flag(node);
    const size_t each = kernel->chain.input_count;
    memcpy(kernel->inputs, inputs, each * sizeof *inputs);
    WeftStatus status = follow_formats(kernel, node, false, err);
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status =
            weft_inspector_feed(kernel->inspector, kernel->device, &inputs[i * each], cancel, err);
    if (status == WEFT_OK)
        status = weft_inspector_finish(kernel->inspector, cancel, err);
    if (status == WEFT_OK)
        status = prepare(kernel, node, err);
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
    Kernel *kernel = weft_node_self(node, &kernel_class);
    kernel->substitute = *frame;
    *frame = (WeftFrame){0};
}

void weft_kernel_node_count_from(WeftNode *node, int64_t index)
{
    Kernel *kernel = weft_node_self(node, &kernel_class);
    kernel->first_index = index;
}
