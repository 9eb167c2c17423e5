#include "nodes/kernel/runner.h"

#include <stdlib.h>

#include "plan/plan.h"

/* Bands for each thread: a few, so that one slow core does not hold up the frame. */
enum { BANDS_PER_THREAD = 4 };

/* An input's frame, for as long as the plan can look back to it. */
typedef struct Held {
    WeftFrame frame;
    WeftFrameClock clock;
} Held;

struct WeftRunner {
    const WeftPlan *plan;
    WeftDevice *device;
    WeftFramePool *pool;
    WeftProgram **programs;
    WeftBuffer ***stores; /* Per store, a ring of 1 + its history. */
    Held *held;           /* Per input, a ring of `window`. */
    size_t window;
    int64_t given, made; /* Frames. */

    /* Filled anew for each frame. */
    WeftDispatch *dispatches;
    WeftBuffer ***buffers; /* Per pass. */
    WeftScalar **params;

    WeftArena arena;
};

static bool allocate(WeftRunner *runner)
{
    const WeftPlan *plan = runner->plan;
    WeftArena *arena = &runner->arena;
    const size_t passes = plan->info.pass_count;
    runner->programs = WEFT_NEW(arena, WeftProgram *, passes + 1);
    runner->stores = WEFT_NEW(arena, WeftBuffer **, plan->store_count + 1);
    runner->window = (size_t)plan->back + 1 + (size_t)plan->ahead;
    runner->held = WEFT_NEW(arena, Held, plan->input_count * runner->window);
    runner->dispatches = WEFT_NEW(arena, WeftDispatch, passes + 1);
    runner->buffers = WEFT_NEW(arena, WeftBuffer **, passes + 1);
    runner->params = WEFT_NEW(arena, WeftScalar *, passes + 1);

    bool ready = runner->programs && runner->stores && runner->held && runner->dispatches &&
                 runner->buffers && runner->params;
    for (size_t i = 0; ready && i < passes; i++) {
        runner->buffers[i] = WEFT_NEW(arena, WeftBuffer *, plan->passes[i].slot_count + 1);
        runner->params[i] = WEFT_NEW(arena, WeftScalar, plan->passes[i].kernel->param_count + 1);
        ready = runner->buffers[i] && runner->params[i];
    }
    for (size_t i = 0; ready && i < plan->store_count; i++) {
        runner->stores[i] = WEFT_NEW(arena, WeftBuffer *, plan->stores[i].history + 1);
        ready = runner->stores[i] != NULL;
    }
    return ready;
}

static WeftStatus prepare(WeftRunner *runner, WeftError *err)
{
    const WeftPlan *plan = runner->plan;
    if (!allocate(runner))
        return weft_fail_memory(err);
    WeftStatus status = weft_frame_pool_create(&plan->info.output, &runner->pool, err);
    for (size_t i = 0; i < plan->store_count; i++) {
        for (uint32_t age = 0; age <= plan->stores[i].history && status == WEFT_OK; age++)
            status = weft_buffer_create(runner->device, plan->stores[i].bytes,
                                        &runner->stores[i][age], err);
    }
    const uint32_t threads = weft_device_threads(runner->device);
    for (size_t i = 0; i < plan->info.pass_count && status == WEFT_OK; i++) {
        const WeftPass *pass = &plan->passes[i];
        status = weft_program_build(runner->device, pass->kernel, &runner->programs[i], err);
        const uint32_t each =
            WEFT_MAX(WEFT_MIN(pass->most_bands / threads / 4, BANDS_PER_THREAD), 1);
        const uint32_t bands = threads == 1 || pass->undivided
                                   ? 1
                                   : WEFT_MIN(threads * each, WEFT_MAX(pass->most_bands, 2));
        runner->dispatches[i] = (WeftDispatch){.program = runner->programs[i],
                                               .buffers = runner->buffers[i],
                                               .params = runner->params[i],
                                               .buffer_count = pass->slot_count,
                                               .param_count = pass->kernel->param_count,
                                               .groups = {bands, 1, 1}};
    }
    return status;
}

WeftStatus weft_runner_create(const WeftPlan *plan, WeftDevice *device, WeftRunner **out,
                              WeftError *err)
{
    *out = NULL;
    WeftRunner *runner = calloc(1, sizeof *runner);
    if (!runner)
        return weft_fail_memory(err);
    runner->plan = plan;
    runner->device = device;
    const WeftStatus status = prepare(runner, err);
    if (status == WEFT_OK)
        *out = runner;
    else
        weft_runner_destroy(runner);
    return status;
}

void weft_runner_destroy(WeftRunner *runner)
{
    if (!runner)
        return;
    const WeftPlan *plan = runner->plan;
    for (size_t i = 0; runner->programs && i < plan->info.pass_count; i++)
        weft_program_destroy(runner->programs[i]);
    for (size_t i = 0; runner->stores && i < plan->store_count; i++) {
        for (uint32_t age = 0; runner->stores[i] && age <= plan->stores[i].history; age++)
            weft_buffer_destroy(runner->stores[i][age]);
    }
    for (size_t i = 0; runner->held && i < plan->input_count * runner->window; i++)
        weft_frame_release(&runner->held[i].frame);
    weft_frame_pool_destroy(runner->pool);
    weft_arena_release(&runner->arena);
    free(runner);
}

/* How many bytes of a plane lie before its top row, which is none unless it is upside down. */
static size_t bytes_before(const WeftFrame *frame, uint32_t plane)
{
    const ptrdiff_t stride = frame->planes[plane].stride;
    const int32_t rows =
        weft_format_plane_height(frame->format.pixels, (int)plane, frame->format.height);
    return stride < 0 ? (size_t)-stride * (size_t)(rows - 1) : 0;
}

static WeftStatus import_plane(WeftDevice *device, const WeftFrame *frame, uint32_t plane,
                               WeftBuffer **out, WeftError *err)
{
    const WeftVideoFormat *format = &frame->format;
    const ptrdiff_t stride = frame->planes[plane].stride;
    const int32_t rows = weft_format_plane_height(format->pixels, (int)plane, format->height);
    const size_t size = (size_t)(stride < 0 ? -stride : stride) * (size_t)(rows - 1) +
                        weft_format_row_bytes(format->pixels, (int)plane, format->width);
    return weft_buffer_import(device, frame->planes[plane].data - bytes_before(frame, plane), size,
                              out, err);
}

static Held *held(const WeftRunner *runner, size_t input, int64_t frame)
{
    return &runner->held[input * runner->window + (size_t)frame % runner->window];
}

/* An input as it is at a moment of the plan, seen from the frame that is being made. */
static Held *held_at(const WeftRunner *runner, size_t input, uint32_t moment)
{
    int64_t frame = runner->made;
    for (; moment; moment = runner->plan->moments[moment - 1].then) {
        frame += runner->plan->moments[moment - 1].offset;
        frame = WEFT_MIN(WEFT_MAX(frame, 0), runner->given - 1);
    }
    return held(runner, input, frame);
}

static WeftScalar uniform_value(const WeftRunner *runner, const WeftUniform *uniform)
{
    const WeftFrameClock *clock = &held_at(runner, uniform->input, uniform->moment)->clock;
    if (uniform->kind == WEFT_UNIFORM_TIME)
        return (WeftScalar){.f = (float)clock->seconds};
    if (uniform->kind == WEFT_UNIFORM_INDEX)
        return (WeftScalar){.i = (int32_t)(uint32_t)clock->index};
    const WeftControl *control = &runner->plan->controls[uniform->control];
    double values[WEFT_MAX_CONTROL_VALUES] = {0};
    control->evaluate(control->state, clock, values);
    return weft_option_value(uniform, values[uniform->slot]);
}

static const WeftFrame *frame_in(const WeftRunner *runner, const WeftSlot *slot,
                                 const WeftFrame *output)
{
    return slot->kind == WEFT_SLOT_INPUT ? &held_at(runner, slot->index, slot->moment)->frame
                                         : output;
}

static WeftStatus bind_pass(WeftRunner *runner, size_t index, const WeftFrame *output,
                            WeftError *err)
{
    const WeftPass *pass = &runner->plan->passes[index];
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < pass->slot_count && status == WEFT_OK; i++) {
        const WeftSlot *slot = &pass->slots[i];
        WeftBuffer **buffer = &runner->buffers[index][i];
        if (slot->kind == WEFT_SLOT_STORE) {
            const int64_t frame = WEFT_MAX(runner->made - slot->age, 0);
            *buffer =
                runner
                    ->stores[slot->index][frame % (runner->plan->stores[slot->index].history + 1)];
        } else {
            status = import_plane(runner->device, frame_in(runner, slot, output), slot->plane,
                                  buffer, err);
        }
    }
    for (size_t i = 0; i < pass->kernel->param_count; i++) {
        const WeftArg *arg = &pass->args[i];
        if (arg->kind == WEFT_ARG_UNIFORM) {
            runner->params[index][i] = uniform_value(runner, &arg->uniform);
            continue;
        }
        const WeftSlot *slot = &pass->slots[arg->slot];
        const WeftFrame *frame = frame_in(runner, slot, output);
        const ptrdiff_t bytes = arg->kind == WEFT_ARG_STRIDE
                                    ? frame->planes[slot->plane].stride
                                    : (ptrdiff_t)bytes_before(frame, slot->plane);
        runner->params[index][i].i = bytes / frame->format.pixels->element_size;
    }
    return status;
}

static WeftStatus compute(WeftRunner *runner, const WeftAtomic *cancel, const WeftFrame *output,
                          WeftError *err)
{
    const size_t passes = runner->plan->info.pass_count;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < passes && status == WEFT_OK; i++)
        status = bind_pass(runner, i, output, err);
    WeftTicket ticket = 0;
    if (status == WEFT_OK && passes > 0)
        status =
            weft_device_submit(runner->device, runner->dispatches, passes, cancel, &ticket, err);
    if (status == WEFT_OK && passes > 0)
        status = weft_device_wait(runner->device, ticket, err);
    for (size_t i = 0; i < passes; i++) {
        const WeftPass *pass = &runner->plan->passes[i];
        for (size_t k = 0; k < pass->slot_count; k++) {
            if (pass->slots[k].kind != WEFT_SLOT_STORE)
                weft_buffer_destroy(runner->buffers[i][k]);
            runner->buffers[i][k] = NULL;
        }
    }
    return status;
}

static WeftPlane shared_plane(const WeftRunner *runner, const WeftShare *share)
{
    const WeftPlane *plane = &held_at(runner, share->input, 0)->frame.planes[share->plane];
    return (WeftPlane){plane->data + share->row * plane->stride + share->byte,
                       share->upside_down ? -plane->stride : plane->stride,
                       weft_storage_ref(plane->storage)};
}

bool weft_runner_is_behind(const WeftRunner *runner)
{
    return runner && runner->made < runner->given;
}

WeftStatus weft_runner_catch_up(WeftRunner *runner, const WeftAtomic *cancel, WeftFrame *out,
                                WeftError *err)
{
    const WeftPlan *plan = runner->plan;
    *out = (WeftFrame){0};
    WeftStatus status =
        weft_frame_pool_get(runner->pool, WEFT_ALL_PLANES & ~plan->info.shared_planes, out, err);
    if (status == WEFT_OK)
        status = compute(runner, cancel, out, err);
    if (status != WEFT_OK) {
        weft_frame_release(out);
        return status;
    }
    for (int p = 0; p < WEFT_MAX_PLANES; p++) {
        if (plan->shares[p].shared)
            out->planes[p] = shared_plane(runner, &plan->shares[p]);
    }
    const WeftFrame *first = &held_at(runner, 0, 0)->frame;
    out->time = first->time;
    out->duration = first->duration;
    out->extra = weft_storage_ref(first->extra);
    out->peak_nits = first->peak_nits;
    for (size_t i = 0; i < plan->input_count && runner->made >= plan->pixels_back; i++)
        weft_frame_release(&held(runner, i, runner->made - plan->pixels_back)->frame);
    runner->made++;
    return WEFT_OK;
}

WeftStatus weft_runner_run(WeftRunner *runner, const WeftRunnerInput *inputs,
                           const WeftAtomic *cancel, WeftFrame *out, WeftError *err)
{
    const WeftPlan *plan = runner->plan;
    *out = (WeftFrame){0};
    for (size_t i = 0; i < plan->input_count; i++) {
        /* The kernels check no bounds, so this is all that stands between them and a wrong frame.
         */
        const WeftVideoFormat *given = &inputs[i].frame->format, *planned = &plan->inputs[i];
        if (given->pixels != planned->pixels || given->width != planned->width ||
            given->height != planned->height)
            return weft_fail(err, WEFT_FAILED,
                             "a frame is not of the size and format that was planned for");
        Held *place = held(runner, i, runner->given);
        weft_frame_release(&place->frame);
        weft_frame_ref(&place->frame, inputs[i].frame);
        place->clock = (WeftFrameClock){inputs[i].seconds, inputs[i].index, given->fields,
                                        inputs[i].frame->peak_nits};
    }
    runner->given++;
    return runner->given - runner->made > plan->ahead
               ? weft_runner_catch_up(runner, cancel, out, err)
               : WEFT_OK;
}
