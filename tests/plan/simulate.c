#include "plan/simulate.h"

#include <string.h>

#include "plan/plan.h"
#include "zeta/ir/interpret.h"

enum { MAX_FRAMES = 4 };

typedef struct Memory {
    uint8_t *bytes;
    size_t size;
} Memory;

typedef struct Gpu {
    const WeftPlan *plan;
    int count, made;
    Memory inputs[MAX_FRAMES][WEFT_MAX_PLANES], output[WEFT_MAX_PLANES];
    Memory (*stores)[MAX_FRAMES];
    WeftArena arena;
} Gpu;

/* Filled with what no pass may rely on. */
static Memory new_memory(Gpu *gpu, size_t size)
{
    const Memory memory = {weft_arena_alloc(&gpu->arena, size, 1), size};
    assert_non_null(memory.bytes);
    memset(memory.bytes, 0xcd, size);
    return memory;
}

static size_t pitch_of(const WeftVideoFormat *format, int plane)
{
    return weft_gpu_pitch(weft_format_row_bytes(format->pixels, plane, format->width));
}

static Memory new_plane(Gpu *gpu, const WeftVideoFormat *format, int plane)
{
    const int rows = weft_format_plane_height(format->pixels, plane, format->height);
    return new_memory(gpu, pitch_of(format, plane) * (size_t)rows);
}

static void upload(Gpu *gpu, const TestImage *image, Memory *planes)
{
    WeftFrame frame = test_frame(image, false);
    for (int p = 0; p < image->format.pixels->planes; p++) {
        planes[p] = new_plane(gpu, &image->format, p);
        const size_t pitch = pitch_of(&image->format, p), row = (size_t)frame.planes[p].stride;
        for (size_t y = 0; y < planes[p].size / pitch; y++)
            memcpy(planes[p].bytes + y * pitch, frame.planes[p].data + y * row, row);
    }
    weft_frame_release(&frame);
}

static int frame_at(const Gpu *gpu, uint32_t moment)
{
    int frame = gpu->made;
    for (; moment; moment = gpu->plan->moments[moment - 1].then)
        frame =
            WEFT_MIN(WEFT_MAX(frame + gpu->plan->moments[moment - 1].offset, 0), gpu->count - 1);
    return frame;
}

static WeftScalar uniform_value(const Gpu *gpu, const WeftUniform *uniform)
{
    const int frame = frame_at(gpu, uniform->moment);
    if (uniform->kind != WEFT_UNIFORM_OPTION)
        return uniform->kind == WEFT_UNIFORM_TIME ? (WeftScalar){.f = frame / 25.0}
                                                  : (WeftScalar){.i = frame};
    const WeftControl *control = &gpu->plan->controls[uniform->control];
    double values[WEFT_MAX_CONTROL_VALUES] = {0};
    control->evaluate(control->state, &(WeftFrameClock){.seconds = frame / 25.0, .index = frame},
                      values);
    return weft_option_value(uniform, values[uniform->slot]);
}

static WeftBinding bind(const Gpu *gpu, const WeftSlot *slot, const WeftGpuLimits *limits)
{
    Memory memory = gpu->output[slot->plane];
    if (slot->kind == WEFT_SLOT_INPUT)
        memory = gpu->inputs[frame_at(gpu, slot->moment)][slot->plane];
    if (slot->kind == WEFT_SLOT_STORE)
        memory = gpu->stores[slot->index][WEFT_MAX(gpu->made - (int)slot->age, 0)];
    assert_int_equal(slot->offset % WEFT_GPU_ALIGNMENT, 0);
    assert_in_range(slot->size, 4, limits->buffer_bytes);
    assert_true(slot->offset + slot->size <= memory.size);
    return (WeftBinding){memory.bytes + slot->offset, slot->size / 4};
}

static void assert_within(const WeftPass *pass, const WeftGpuLimits *limits)
{
    const WeftIr *kernel = pass->kernel;
    size_t shared = 0, buffers = 0;
    for (size_t i = 0; i < kernel->array_count; i++) {
        const WeftArray *array = &kernel->arrays[i];
        if (array->kind == WEFT_ARRAY_SCRATCH || array->kind == WEFT_ARRAY_SHARED)
            shared += 4 * (size_t)array->length;
        buffers += array->kind == WEFT_ARRAY_BUFFER;
        assert_true(array->kind != WEFT_ARRAY_BUFFER || array->type == WEFT_U32);
    }
    assert_int_equal(buffers, pass->slot_count);
    assert_in_range(buffers, 1, limits->buffers);
    assert_in_range(shared, 0, limits->shared_bytes);
    assert_in_range(kernel->workgroup[0] * kernel->workgroup[1] * kernel->workgroup[2], 1,
                    limits->invocations);
    for (int axis = 0; axis < 3; axis++) {
        assert_in_range(kernel->workgroup[axis], 1, limits->workgroup[axis]);
        assert_in_range(pass->groups[axis], 1, limits->group_count[axis]);
    }
}

static void run_pass(Gpu *gpu, const WeftPass *pass, const WeftGpuLimits *limits)
{
    WeftError err;
    assert_ok(weft_ir_verify(pass->kernel, &err), &err);
    assert_within(pass, limits);
    WeftBinding *buffers = WEFT_NEW(&gpu->arena, WeftBinding, pass->slot_count);
    WeftScalar *params = WEFT_NEW(&gpu->arena, WeftScalar, pass->kernel->param_count + 1);
    for (size_t i = 0; i < pass->slot_count; i++)
        buffers[i] = bind(gpu, &pass->slots[i], limits);
    for (size_t i = 0; i < pass->kernel->param_count; i++)
        params[i] = uniform_value(gpu, &pass->args[i].uniform);
    const WeftAtomic cancel = {0};
    const uint32_t *groups = pass->groups;
    const WeftLaunch launch = {buffers, params, &cancel, {groups[0], groups[1], groups[2]}};
    assert_ok(weft_ir_interpret(pass->kernel, &launch, 0, (uint64_t)groups[0] * groups[1], &err),
              &err);
}

TestImage test_simulate(const WeftPlan *plan, const WeftGpuLimits *limits, const TestImage *frames,
                        int count)
{
    assert_in_range(count, 1, MAX_FRAMES);
    Gpu gpu = {.plan = plan, .count = count};
    gpu.stores = weft_arena_alloc(&gpu.arena, plan->store_count + 1, sizeof *gpu.stores);
    for (int i = 0; i < count; i++)
        upload(&gpu, &frames[i], gpu.inputs[i]);
    WeftFrame out = {.format = plan->info.output};
    for (; gpu.made < count; gpu.made++) {
        for (int p = 0; p < out.format.pixels->planes; p++)
            gpu.output[p] = new_plane(&gpu, &out.format, p);
        for (size_t i = 0; i < plan->store_count; i++)
            gpu.stores[i][gpu.made] = new_memory(&gpu, plan->stores[i].bytes);
        for (size_t i = 0; i < plan->info.pass_count; i++)
            run_pass(&gpu, &plan->passes[i], limits);
    }
    for (int p = 0; p < out.format.pixels->planes; p++) {
        const WeftShare *share = &plan->shares[p];
        const size_t pitch = pitch_of(&out.format, p), skipped = (size_t)share->row * pitch;
        assert_int_equal(skipped % WEFT_GPU_ALIGNMENT, 0);
        out.planes[p].stride = (ptrdiff_t)pitch;
        out.planes[p].data = share->shared ? gpu.inputs[count - 1][share->plane].bytes + skipped
                                           : gpu.output[p].bytes;
    }
    const TestImage result = test_image_of(&out);
    weft_arena_release(&gpu.arena);
    return result;
}
