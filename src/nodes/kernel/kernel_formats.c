/* Keeping a kernel node's plan and its output's tags in step with the formats that arrive. */
#include "device/fpga/fpga.h"
#include "nodes/kernel/fpga_engine.h"
#include "nodes/kernel/kernel_state.h"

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

WeftStatus weft_kernel_state_plan(Kernel *kernel, WeftDevice *device, WeftError *err)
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
    return status == WEFT_OK ? weft_kernel_state_plan(kernel, kernel->device, err) : status;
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

bool weft_kernel_state_labels_change(const Kernel *kernel, const WeftVideoFormat *now)
{
    return now->fields != kernel->latest.fields || !same_aspect(now->aspect, kernel->latest.aspect);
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

void weft_kernel_state_relabel(Kernel *kernel, WeftVideoFormat *out)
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

WeftStatus weft_kernel_state_follow(Kernel *kernel, WeftNode *node, bool has_new_chain,
                                    WeftError *err)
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

    WeftStatus status = weft_kernel_state_finish(kernel, node, err);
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
