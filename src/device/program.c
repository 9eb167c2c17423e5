/* Programs and dispatches: the checks that stand above every back end. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "device/backend.h"

static const char *copy_name(WeftArena *arena, const char *name, const char *otherwise)
{
    return name ? weft_arena_string(arena, name, strlen(name)) : otherwise;
}

static bool copy_interface(WeftProgram *program, const WeftIr *ir)
{
    memcpy(program->workgroup, ir->workgroup, sizeof program->workgroup);
    program->param_count = ir->param_count;
    program->name = copy_name(&program->arena, ir->name, "kernel");
    program->slots = WEFT_NEW(&program->arena, WeftSlot, ir->array_count + 1);
    if (!program->name || !program->slots)
        return false;
    for (size_t i = 0; i < ir->array_count; i++) {
        const WeftArray *array = &ir->arrays[i];
        if (array->kind != WEFT_ARRAY_BUFFER)
            continue;
        const char *name = copy_name(&program->arena, array->name, "unnamed");
        if (!name)
            return false;
        program->slots[program->slot_count++] =
            (WeftSlot){name, weft_type_info(array->type)->size, array->writable};
    }
    return true;
}

WeftStatus weft_program_build(WeftDevice *device, const WeftIr *ir, WeftProgram **out,
                              WeftError *err)
{
    *out = NULL;
    WeftStatus status = weft_ir_verify(ir, err);
    if (status != WEFT_OK)
        return status;
    WeftProgram *program = calloc(1, sizeof *program);
    if (!program)
        return weft_fail_memory(err);
    program->device = device;
    status = copy_interface(program, ir) ? device->backend->program_create(program, ir, err)
                                         : weft_fail_memory(err);
    if (status == WEFT_OK)
        *out = program;
    else
        weft_program_destroy(program);
    return status;
}

void weft_program_destroy(WeftProgram *program)
{
    if (!program)
        return;
    program->device->backend->program_destroy(program);
    weft_arena_release(&program->arena);
    free(program);
}

static bool overlap(const WeftBuffer *a, const WeftBuffer *b)
{
    if (a->size == 0 || b->size == 0)
        return false;
    const uintptr_t a_start = (uintptr_t)a->memory, b_start = (uintptr_t)b->memory;
    if (!a_start || !b_start)
        return a == b;
    return a_start < b_start + b->size && b_start < a_start + a->size;
}

static WeftStatus check_buffer(const WeftDispatch *dispatch, size_t index, WeftError *err)
{
    const WeftProgram *program = dispatch->program;
    const WeftSlot *slot = &program->slots[index];
    const WeftBuffer *buffer = dispatch->buffers[index];
    if (!buffer)
        return weft_fail(err, WEFT_INVALID, "'%s' has no buffer", slot->name);
    if (buffer->device != program->device)
        return weft_fail(err, WEFT_INVALID, "the buffer for '%s' is another device's", slot->name);
    if (buffer->size / slot->element_size > INT32_MAX)
        return weft_fail(err, WEFT_INVALID, "'%s' has %zu elements; the limit is %" PRId32,
                         slot->name, buffer->size / slot->element_size, INT32_MAX);
    if ((uintptr_t)buffer->memory % slot->element_size != 0)
        return weft_fail(err, WEFT_INVALID, "the buffer for '%s' is not aligned to %zu bytes",
                         slot->name, slot->element_size);
    for (size_t i = 0; i < index; i++) {
        const WeftSlot *other = &program->slots[i];
        if ((slot->writable || other->writable) && overlap(buffer, dispatch->buffers[i]))
            return weft_fail(err, WEFT_INVALID, "'%s' and '%s' share memory, and one is written",
                             other->name, slot->name);
    }
    return WEFT_OK;
}

static WeftStatus check_groups(const WeftDispatch *dispatch, WeftError *err)
{
    const uint32_t *groups = dispatch->groups;
    for (int axis = 0; axis < 3; axis++) {
        /* So that global_id() cannot wrap. */
        const uint32_t limit = UINT32_MAX / dispatch->program->workgroup[axis];
        if (groups[axis] > limit)
            return weft_fail(err, WEFT_INVALID,
                             "%" PRIu32 " groups along %c are too many; the limit is %" PRIu32,
                             groups[axis], "xyz"[axis], limit);
    }
    const uint64_t most = (uint64_t)1 << 48;
    if (groups[2] > 0 && (uint64_t)groups[0] * groups[1] > most / groups[2])
        return weft_fail(err, WEFT_INVALID, "too many groups in all; the limit is 2^48");
    return WEFT_OK;
}

static WeftStatus check_dispatch(const WeftDevice *device, const WeftDispatch *dispatch,
                                 WeftError *err)
{
    const WeftProgram *program = dispatch->program;
    if (program->device != device)
        return weft_fail(err, WEFT_INVALID, "it was built for another device");
    if (dispatch->buffer_count != program->slot_count ||
        dispatch->param_count != program->param_count)
        return weft_fail(err, WEFT_INVALID, "it takes %zu buffers and %zu scalars, not %zu and %zu",
                         program->slot_count, program->param_count, dispatch->buffer_count,
                         dispatch->param_count);
    WeftStatus status = check_groups(dispatch, err);
    for (size_t i = 0; status == WEFT_OK && i < program->slot_count; i++)
        status = check_buffer(dispatch, i, err);
    return status;
}

WeftStatus weft_device_submit(WeftDevice *device, const WeftDispatch *list, size_t count,
                              const WeftAtomic *cancel, WeftTicket *ticket, WeftError *err)
{
    static const WeftAtomic never = {0};
    *ticket = 0;
    for (size_t i = 0; i < count; i++) {
        if (!list[i].program)
            return weft_fail(err, WEFT_INVALID, "dispatch %zu has no program", i);
        const WeftStatus status = check_dispatch(device, &list[i], err);
        if (status != WEFT_OK)
            return weft_fail_within(err, status, "kernel '%s'", list[i].program->name);
    }
    return device->backend->submit(device, list, count, cancel ? cancel : &never, ticket, err);
}

WeftStatus weft_device_wait(WeftDevice *device, WeftTicket ticket, WeftError *err)
{
    return device->backend->wait ? device->backend->wait(device, ticket, err) : WEFT_OK;
}
