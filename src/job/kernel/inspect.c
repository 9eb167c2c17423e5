#include "job/kernel/inspect.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "zeta/front/inspection.h"
#include "zeta/ir/interpret.h"

typedef struct Trial {
    const WeftDispatch *dispatch;
    const WeftAtomic *cancel;
    WeftInspection inspection;
    WeftIr *ir;
    WeftBinding *copies; /* Of each buffer, and then the record. */
    uint32_t *record;
    WeftArena arena;
} Trial;

static size_t copy_size(const Trial *trial, size_t index)
{
    return index < trial->dispatch->buffer_count
               ? weft_buffer_size(trial->dispatch->buffers[index])
               : trial->inspection.sheets->words * sizeof(uint32_t);
}

static WeftStatus begin(Trial *trial, const WeftKernel *kernel, WeftError *err)
{
    const WeftStatus status =
        weft_zeta_inspect_kernel(kernel->zeta, &trial->inspection, &trial->ir, err);
    if (status != WEFT_OK)
        return status;
    WeftBinding *copy = trial->copies =
        WEFT_NEW(&trial->arena, WeftBinding, trial->dispatch->buffer_count + 1);
    for (size_t i = 0; copy && i < trial->ir->array_count; i++) {
        const WeftArray *array = &trial->ir->arrays[i];
        if (array->kind != WEFT_ARRAY_BUFFER)
            continue;
        const size_t size = copy_size(trial, (size_t)(copy - trial->copies));
        trial->record =
            weft_arena_alloc(&trial->arena, size / sizeof(uint64_t) + 1, sizeof(uint64_t));
        if (!trial->record)
            return weft_fail_memory(err);
        *copy++ = (WeftBinding){trial->record, size / weft_type_info(array->type)->size};
    }
    return copy ? WEFT_OK : weft_fail_memory(err);
}

static void release(Trial *trial)
{
    weft_ir_destroy(trial->ir);
    weft_inspection_release(&trial->inspection);
    weft_arena_release(&trial->arena);
}

static WeftStatus refill(const Trial *trial, WeftError *err)
{
    const size_t count = trial->dispatch->buffer_count;
    memset(trial->record, 0, copy_size(trial, count));
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = weft_buffer_read(trial->dispatch->buffers[i], 0, trial->copies[i].data,
                                  copy_size(trial, i), err);
    return status;
}

static WeftStatus interpret(const Trial *trial, uint64_t group, WeftError *err)
{
    WeftLaunch launch = {trial->copies, trial->dispatch->params, trial->cancel, {0}};
    memcpy(launch.groups, trial->dispatch->groups, sizeof launch.groups);
    return weft_ir_interpret(trial->ir, &launch, group, 1, err);
}

/* Finds the number of the invocation's group. */
static WeftStatus locate(const Trial *trial, const uint32_t id[3], uint64_t *group, WeftError *err)
{
    const uint32_t *sides = trial->ir->workgroup, *groups = trial->dispatch->groups;
    *group = 0;
    for (int axis = 3; axis-- > 0;) {
        if (id[axis] / sides[axis] >= groups[axis])
            return weft_fail(err, WEFT_INVALID,
                             "the invocation %" PRIu32 ",%" PRIu32 ",%" PRIu32
                             " is outside the %" PRIu64 "x%" PRIu64 "x%" PRIu64 " that are run",
                             id[0], id[1], id[2], (uint64_t)sides[0] * groups[0],
                             (uint64_t)sides[1] * groups[1], (uint64_t)sides[2] * groups[2]);
        *group = *group * groups[axis] + id[axis] / sides[axis];
    }
    return WEFT_OK;
}

WeftStatus weft_kernel_probe_dispatch(const WeftKernel *kernel, const WeftDispatch *dispatch,
                                      const uint32_t id[3], const WeftAtomic *cancel, char **out,
                                      WeftError *err)
{
    Trial trial = {dispatch, cancel, .inspection = {.is_probe = true, .at = {id[0], id[1], id[2]}}};
    uint64_t group = 0;
    WeftStatus status = begin(&trial, kernel, err);
    if (status == WEFT_OK)
        status = locate(&trial, id, &group, err);
    if (status == WEFT_OK)
        status = refill(&trial, err);
    /* Groups may run in any order, so this one may as well be the first. */
    if (status == WEFT_OK)
        status = interpret(&trial, group, err);
    if (status == WEFT_OK) {
        WeftText text = {0};
        weft_text_printf(&text, "%s at invocation %" PRIu32 ",%" PRIu32 ",%" PRIu32, kernel->path,
                         id[0], id[1], id[2]);
        weft_inspection_print(&trial.inspection, 0, trial.record, &text);
        status = weft_text_finish(&text, out, err);
    }
    release(&trial);
    return status;
}

/* Runs every group as compiled code, on one thread, so that their order is always the same. */
static WeftStatus search(Trial *trial, WeftError *err)
{
    WeftDispatch dispatch = *trial->dispatch;
    WeftBuffer **buffers = WEFT_NEW(&trial->arena, WeftBuffer *, ++dispatch.buffer_count);
    if (!buffers)
        return weft_fail_memory(err);
    const WeftDeviceDesc desc = {.struct_size = sizeof desc, .threads = 1};
    WeftDevice *device = NULL;
    WeftProgram *program = NULL;
    WeftStatus status = weft_device_open(&desc, &device, err);
    if (status == WEFT_OK)
        status = weft_program_build(device, trial->ir, &program, err);
    for (size_t i = 0; i < dispatch.buffer_count && status == WEFT_OK; i++)
        status =
            weft_buffer_wrap(device, trial->copies[i].data, copy_size(trial, i), &buffers[i], err);
    dispatch.program = program;
    dispatch.buffers = buffers;
    WeftTicket ticket = 0;
    if (status == WEFT_OK)
        status = weft_device_submit(device, &dispatch, 1, trial->cancel, &ticket, err);
    if (status == WEFT_OK)
        status = weft_device_wait(device, ticket, err);
    for (size_t i = 0; i < dispatch.buffer_count; i++)
        weft_buffer_destroy(buffers[i]);
    weft_program_destroy(program);
    weft_device_destroy(device);
    return status;
}

/* Interprets the lowest group that the search found. If its fault needs what other groups wrote, as
 * when a shared counter passes the end of a Vec, it interprets them all in turn. */
static WeftStatus pin_down(Trial *trial, WeftError *err)
{
    const uint32_t *groups = trial->dispatch->groups;
    const uint64_t count = (uint64_t)groups[0] * groups[1] * groups[2];
    const uint32_t lowest = ~trial->record[WEFT_FAULT_GROUP];
    WeftStatus status = refill(trial, err);
    if (status == WEFT_OK)
        status = interpret(trial, lowest, err);
    if (status == WEFT_OK && !trial->record[0])
        status = refill(trial, err);
    for (uint64_t group = 0; status == WEFT_OK && !trial->record[0] && group < count; group++)
        status = interpret(trial, group, err);
    return status;
}

WeftStatus weft_kernel_check_dispatch(const WeftKernel *kernel, const WeftDispatch *dispatch,
                                      const WeftAtomic *cancel, WeftError *err)
{
    Trial trial = {dispatch, cancel, .inspection = {0}};
    uint32_t found[WEFT_FAULT_KERNEL_WORDS] = {0};
    WeftStatus status = begin(&trial, kernel, err);
    /* The dispatcher shows that the kernel is sound, so that is a fault in a constant. */
    if (status == WEFT_INVALID && err)
        err->status = WEFT_FAILED;
    status = status == WEFT_INVALID ? WEFT_FAILED : status;
    if (status == WEFT_OK)
        status = refill(&trial, err);
    if (status == WEFT_OK)
        status = search(&trial, err);
    if (status == WEFT_OK && trial.record[0]) {
        memcpy(found, trial.record, sizeof found);
        status = pin_down(&trial, err);
        /* Invocations that race may fault in one order only. */
        if (status == WEFT_OK)
            status = weft_inspection_fail_in_kernel(&trial.inspection,
                                                    trial.record[0] ? trial.record : found, err);
    }
    release(&trial);
    return status;
}
