#include "nodes/kernel/runner.h"

#include <stdlib.h>

#include "plan/plan.h"

/* Bands for each thread: a few, so that one slow core does not hold up the frame. */
enum { BANDS_PER_THREAD = 4 };

/* When a frame was, kept for `past`. */
typedef struct Moment {
    double seconds;
    int64_t index;
} Moment;

struct WeftRunner {
    const WeftPlan *plan;
    WeftDevice *device;
    WeftFramePool *pool;
    WeftProgram **programs;
    WeftBuffer ***stores;                 /* Per store, a ring of 1 + its history. */
    Moment (*moments)[WEFT_MAX_PAST + 1]; /* Per input, a ring. */
    uint64_t frames;                      /* That have been made. */

    /* Filled anew for each frame. */
    WeftDispatch *dispatches;
    WeftBuffer ***buffers; /* Per pass. */
    WeftScalar **params;
    WeftBuffer *(*imports)[WEFT_MAX_PLANES]; /* Per input, and last the output. */
    WeftArena arena;
};

static bool allocate(WeftRunner *runner)
{
    const WeftPlan *plan = runner->plan;
    WeftArena *arena = &runner->arena;
    const size_t passes = plan->info.pass_count;
    runner->programs = WEFT_NEW(arena, WeftProgram *, passes + 1);
    runner->stores = WEFT_NEW(arena, WeftBuffer **, plan->store_count + 1);
    runner->moments = weft_arena_alloc(arena, plan->input_count, sizeof *runner->moments);
    runner->dispatches = WEFT_NEW(arena, WeftDispatch, passes + 1);
    runner->buffers = WEFT_NEW(arena, WeftBuffer **, passes + 1);
    runner->params = WEFT_NEW(arena, WeftScalar *, passes + 1);
    runner->imports = weft_arena_alloc(arena, plan->input_count + 1, sizeof *runner->imports);
    bool ready = runner->programs && runner->stores && runner->moments && runner->dispatches &&
                 runner->buffers && runner->params && runner->imports;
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
        const uint32_t bands =
            threads == 1 ? 1 : WEFT_MIN(threads * each, WEFT_MAX(pass->most_bands, 2));
        runner->dispatches[i] =
            (WeftDispatch){runner->programs[i], runner->buffers[i],        runner->params[i],
                           pass->slot_count,    pass->kernel->param_count, {bands, 1, 1}};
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
    weft_frame_pool_destroy(runner->pool);
    weft_arena_release(&runner->arena);
    free(runner);
}

/* Where the frame of `age` ago is in a ring of `size`. Before the first frame, that one repeats. */
static size_t ring_place(const WeftRunner *runner, uint32_t age, uint32_t size)
{
    return (size_t)((runner->frames - WEFT_MIN(age, runner->frames)) % size);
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

static WeftScalar uniform_value(const WeftRunner *runner, WeftUniform uniform)
{
    const Moment *moment =
        &runner->moments[uniform.input][ring_place(runner, uniform.age, WEFT_MAX_PAST + 1)];
    if (uniform.kind == WEFT_UNIFORM_TIME)
        return (WeftScalar){.f = (float)moment->seconds};
    return (WeftScalar){.i = (int32_t)(uint32_t)moment->index};
}

static WeftStatus bind_pass(WeftRunner *runner, size_t index, const WeftRunnerInput *inputs,
                            const WeftFrame *output, WeftError *err)
{
    const WeftPlan *plan = runner->plan;
    const WeftPass *pass = &plan->passes[index];
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < pass->slot_count && status == WEFT_OK; i++) {
        const WeftSlot slot = pass->slots[i];
        if (slot.kind == WEFT_SLOT_STORE) {
            const uint32_t size = plan->stores[slot.index].history + 1;
            runner->buffers[index][i] =
                runner->stores[slot.index][ring_place(runner, slot.age, size)];
            continue;
        }
        const bool input = slot.kind == WEFT_SLOT_INPUT;
        WeftBuffer **buffer = &runner->imports[input ? slot.index : plan->input_count][slot.plane];
        if (!*buffer)
            status = import_plane(runner->device, input ? inputs[slot.index].frame : output,
                                  slot.plane, buffer, err);
        runner->buffers[index][i] = *buffer;
    }
    for (size_t i = 0; i < pass->kernel->param_count; i++) {
        const WeftArg arg = pass->args[i];
        if (arg.kind == WEFT_ARG_UNIFORM) {
            runner->params[index][i] = uniform_value(runner, arg.uniform);
            continue;
        }
        const WeftSlot slot = pass->slots[arg.slot];
        const WeftFrame *frame = slot.kind == WEFT_SLOT_INPUT ? inputs[slot.index].frame : output;
        const ptrdiff_t bytes = arg.kind == WEFT_ARG_STRIDE
                                    ? frame->planes[slot.plane].stride
                                    : (ptrdiff_t)bytes_before(frame, slot.plane);
        runner->params[index][i].i = bytes / frame->format.pixels->element_size;
    }
    return status;
}

static WeftStatus compute(WeftRunner *runner, const WeftRunnerInput *inputs,
                          const WeftAtomic *cancel, const WeftFrame *output, WeftError *err)
{
    const size_t passes = runner->plan->info.pass_count;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < passes && status == WEFT_OK; i++)
        status = bind_pass(runner, i, inputs, output, err);
    WeftTicket ticket = 0;
    if (status == WEFT_OK && passes > 0)
        status =
            weft_device_submit(runner->device, runner->dispatches, passes, cancel, &ticket, err);
    if (status == WEFT_OK && passes > 0)
        status = weft_device_wait(runner->device, ticket, err);
    for (size_t i = 0; i <= runner->plan->input_count; i++) {
        for (int p = 0; p < WEFT_MAX_PLANES; p++) {
            weft_buffer_destroy(runner->imports[i][p]);
            runner->imports[i][p] = NULL;
        }
    }
    return status;
}

static WeftPlane shared_plane(const WeftShare *share, const WeftRunnerInput *inputs)
{
    const WeftPlane *plane = &inputs[share->input].frame->planes[share->plane];
    return (WeftPlane){plane->data + share->row * plane->stride + share->byte,
                       share->upside_down ? -plane->stride : plane->stride,
                       weft_storage_ref(plane->storage)};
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
        runner->moments[i][ring_place(runner, 0, WEFT_MAX_PAST + 1)] =
            (Moment){inputs[i].seconds, inputs[i].index};
    }
    WeftStatus status =
        weft_frame_pool_get(runner->pool, WEFT_ALL_PLANES & ~plan->info.shared_planes, out, err);
    if (status == WEFT_OK)
        status = compute(runner, inputs, cancel, out, err);
    if (status != WEFT_OK) {
        weft_frame_release(out);
        return status;
    }
    for (int p = 0; p < WEFT_MAX_PLANES; p++) {
        if (plan->shares[p].shared)
            out->planes[p] = shared_plane(&plan->shares[p], inputs);
    }
    out->time = inputs[0].frame->time;
    out->duration = inputs[0].frame->duration;
    out->extra = weft_storage_ref(inputs[0].frame->extra);
    runner->frames++;
    return WEFT_OK;
}
