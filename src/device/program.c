/* Programs: what every back end needs to know of a kernel. */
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
