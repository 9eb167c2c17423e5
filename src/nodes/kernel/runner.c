#include <stdlib.h>
#include <string.h>

#include "nodes/kernel/engine.h"

static size_t ring_size(const WeftRunner *runner, size_t store)
{
    return (size_t)runner->plan->stores[store].history + runner->batch;
}

WeftBuffer *weft_runner_store(const WeftRunner *runner, const WeftSlot *slot)
{
    const size_t size = ring_size(runner, slot->index);
    const int64_t frame = runner->reel.made - slot->age;
    if (frame < 0)
        return runner->stores[slot->index][slot->is_fed_back ? size - 1 : 0];
    return runner->stores[slot->index][(size_t)frame % size];
}

static WeftStatus create_store(WeftRunner *runner, size_t store, WeftError *err)
{
    WeftBuffer **ring = WEFT_NEW(&runner->arena, WeftBuffer *, ring_size(runner, store));
    const char *name =
        weft_arena_printf(&runner->arena, "%s: store %zu", runner->desc.label, store);
    runner->stores[store] = ring;
    WeftStatus status = ring && name ? WEFT_OK : weft_fail_memory(err);
    for (size_t i = 0; ring && i < ring_size(runner, store) && status == WEFT_OK; i++) {
        status =
            weft_buffer_create(runner->device, runner->plan->stores[store].bytes, &ring[i], err);
        if (status == WEFT_OK)
            weft_buffer_name(ring[i], name);
    }
    return status;
}

static WeftStatus prepare(WeftRunner *runner, WeftError *err)
{
    const WeftPlan *plan = runner->plan;
    const char *label = runner->desc.label ? runner->desc.label : "kernel";
    runner->desc.label = weft_arena_string(&runner->arena, label, strlen(label));
    runner->programs = WEFT_NEW(&runner->arena, WeftProgram *, plan->info.pass_count + 1);
    runner->stores = WEFT_NEW(&runner->arena, WeftBuffer **, plan->store_count + 1);
    if (!runner->desc.label || !runner->programs || !runner->stores ||
        !weft_reel_init(&runner->reel, plan))
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < plan->info.pass_count && status == WEFT_OK; i++)
        status =
            weft_program_build(runner->device, plan->passes[i].kernel, &runner->programs[i], err);
    if (status == WEFT_OK)
        status = runner->engine->create(runner, err);
    for (size_t i = 0; i < plan->store_count && status == WEFT_OK; i++)
        status = create_store(runner, i, err);
    return status;
}

WeftStatus weft_runner_open(const WeftPlan *plan, WeftDevice *device, const WeftRunnerDesc *desc,
                            WeftRunner **out, WeftError *err)
{
    *out = NULL;
    /* The other way round is allowed, since that is how the interpreter checks a GPU's plan. */
    const bool is_gpu = weft_device_gpu(device) != NULL;
    const bool for_gpu = plan->info.pass_count > 0 ? plan->passes[0].groups[0] > 0 : is_gpu;
    if (is_gpu && !for_gpu)
        return weft_fail(err, WEFT_INVALID, "a GPU cannot run a plan that was made for the CPU");
    WeftRunner *runner = malloc(sizeof *runner);
    if (!runner)
        return weft_fail_memory(err);
    *runner = (WeftRunner){.plan = plan,
                           .device = device,
                           .desc = *desc,
                           .engine = desc->core ? &weft_fpga_engine
                                     : for_gpu  ? &weft_gpu_engine
                                                : &weft_cpu_engine,
                           .batch = 1};
    const WeftStatus status = prepare(runner, err);
    if (status == WEFT_OK)
        *out = runner;
    else
        weft_runner_destroy(runner);
    return status;
}

WeftStatus weft_runner_create(const WeftPlan *plan, WeftDevice *device, WeftRunner **out,
                              WeftError *err)
{
    return weft_runner_open(plan, device, &(WeftRunnerDesc){0}, out, err);
}

void weft_runner_destroy(WeftRunner *runner)
{
    if (!runner)
        return;
    if (runner->state)
        runner->engine->destroy(runner);
    const WeftPlan *plan = runner->plan;
    for (size_t i = 0; runner->programs && i < plan->info.pass_count; i++)
        weft_program_destroy(runner->programs[i]);
    for (size_t i = 0; runner->stores && i < plan->store_count; i++)
        for (size_t k = 0; runner->stores[i] && k < ring_size(runner, i); k++)
            weft_buffer_destroy(runner->stores[i][k]);
    weft_reel_release(&runner->reel);
    weft_arena_release(&runner->arena);
    free(runner);
}

WeftStatus weft_runner_feed(WeftRunner *runner, const WeftRunnerInput *inputs,
                            const WeftAtomic *cancel, WeftError *err)
{
    const WeftReel *reel = &runner->reel;
    const WeftStatus status = weft_reel_give(&runner->reel, inputs, err);
    return status == WEFT_OK && reel->given - reel->made > runner->plan->ahead
               ? runner->engine->begin(runner, cancel, err)
               : status;
}

bool weft_runner_is_full(const WeftRunner *runner)
{
    return runner->engine->is_full(runner);
}

bool weft_runner_is_busy(const WeftRunner *runner)
{
    return runner && runner->taken < runner->reel.made;
}

bool weft_runner_is_behind(const WeftRunner *runner)
{
    return runner && runner->taken < runner->reel.given;
}

WeftStatus weft_runner_take(WeftRunner *runner, int64_t timeout_ns, const WeftAtomic *cancel,
                            WeftFrame *out, WeftError *err)
{
    *out = (WeftFrame){0};
    if (!weft_runner_is_busy(runner))
        return WEFT_OK;
    const WeftStatus status = runner->engine->take(runner, timeout_ns, cancel, out, err);
    runner->taken += out->format.pixels != NULL;
    return status;
}

void weft_runner_offer(WeftRunner *runner, const WeftFrame *frame)
{
    const WeftVideoFormat *made = &runner->plan->info.output;
    const bool fits = frame && frame->format.pixels == made->pixels &&
                      frame->format.width == made->width && frame->format.height == made->height;
    runner->offered = fits ? frame : NULL;
}

WeftStatus weft_runner_run(WeftRunner *runner, const WeftRunnerInput *inputs,
                           const WeftAtomic *cancel, WeftFrame *out, WeftError *err)
{
    *out = (WeftFrame){0};
    const WeftStatus status = weft_runner_feed(runner, inputs, cancel, err);
    return status == WEFT_OK ? weft_runner_take(runner, WEFT_NO_TIMEOUT, cancel, out, err) : status;
}

WeftStatus weft_runner_catch_up(WeftRunner *runner, const WeftAtomic *cancel, WeftFrame *out,
                                WeftError *err)
{
    *out = (WeftFrame){0};
    const WeftStatus status =
        weft_runner_is_busy(runner) ? WEFT_OK : runner->engine->begin(runner, cancel, err);
    return status == WEFT_OK ? weft_runner_take(runner, WEFT_NO_TIMEOUT, cancel, out, err) : status;
}

int64_t weft_runner_gpu_ns(const WeftRunner *runner)
{
    return runner ? runner->gpu_ns : 0;
}

int64_t weft_runner_cycles(const WeftRunner *runner)
{
    return runner ? runner->cycles : 0;
}
