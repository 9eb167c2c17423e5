#include "plan/access.h"

#include <string.h>

#include "plan/folds.h"

/* Rows start on a multiple of this many elements, so that stores to them are aligned. */
enum { ROW_ALIGNMENT = 32 };

static int32_t aligned(int32_t count)
{
    return (count + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;
}

int32_t weft_node_pitch(const WeftNode *node)
{
    const int32_t pitch = aligned(node->pads[0]) + aligned(node->stage.width + node->pads[1]);
    /* Rows a whole number of pages apart would fight over the same cache sets. */
    return pitch % 1024 == 0 ? pitch + ROW_ALIGNMENT : pitch;
}

static WeftValue add_arg(WeftPassWriter *writer, WeftArg arg, const char *name, WeftType type)
{
    WeftPass *pass = writer->pass;
    const uint32_t param = weft_ir_add_param(writer->ir, name, type);
    if (!WEFT_GROW(pass->args, pass->arg_capacity, param + 1))
        writer->ir->status = WEFT_NO_MEMORY;
    else
        pass->args[param] = arg;
    return weft_ir_append(writer->ir, (WeftInst){.op = WEFT_OP_PARAM, .type = type, .ref = param});
}

uint32_t weft_pass_add_slot(WeftPassWriter *writer, WeftSlot slot, const char *name, WeftType type,
                            bool writable)
{
    WeftPass *pass = writer->pass;
    if (!WEFT_GROW(pass->slots, pass->slot_capacity, pass->slot_count + 1))
        writer->ir->status = WEFT_NO_MEMORY;
    else
        pass->slots[pass->slot_count++] = slot;
    return weft_ir_add_array(
        writer->ir,
        &(WeftArray){.name = name, .kind = WEFT_ARRAY_BUFFER, .type = type, .writable = writable});
}

static WeftRowMemory frame_plane(WeftPassWriter *writer, WeftSlot slot, WeftType type)
{
    const bool output = slot.kind == WEFT_SLOT_OUTPUT;
    const uint32_t index = (uint32_t)writer->pass->slot_count;
    WeftRowMemory memory = {
        .known = true,
        .array = weft_pass_add_slot(writer, slot, output ? "output" : "input", type, output)};
    memory.origin =
        add_arg(writer, (WeftArg){.kind = WEFT_ARG_ORIGIN, .slot = index}, "origin", WEFT_I32);
    memory.stride =
        add_arg(writer, (WeftArg){.kind = WEFT_ARG_STRIDE, .slot = index}, "stride", WEFT_I32);
    return memory;
}

/* The node that holds the samples of `node`, whose pads they have. */
static const WeftNode *holder(const WeftNodes *nodes, const WeftNode *node)
{
    return weft_stage_is_earlier(&node->stage) ? &nodes->items[node->stage.source] : node;
}

uint32_t weft_plan_store(const WeftPlan *plan, WeftChannel channel)
{
    uint32_t index = 0;
    while (memcmp(&plan->stores[index].channel, &channel, sizeof channel) != 0)
        index++;
    return index;
}

static void declare_channel(WeftPassWriter *writer, WeftChannel channel, bool written)
{
    WeftRowMemory *memory = &writer->channels[channel.stage][channel.index];
    const WeftStage *stage = &writer->nodes->items[channel.stage].stage;
    const WeftType type = stage->types[channel.index];
    if (memory->known)
        return;
    if (stage->kind == WEFT_STAGE_INPUT) {
        *memory = frame_plane(writer,
                              (WeftSlot){.kind = WEFT_SLOT_INPUT,
                                         .index = stage->input,
                                         .plane = stage->plane,
                                         .moment = stage->moment},
                              type);
        return;
    }
    const WeftNode *node = holder(writer->nodes, &writer->nodes->items[channel.stage]);
    const int32_t pitch = weft_node_pitch(node);
    *memory = (WeftRowMemory){.known = true,
                              .origin = weft_ir_int(writer->ir, WEFT_I32, aligned(node->pads[0])),
                              .stride = weft_ir_int(writer->ir, WEFT_I32, pitch)};
    if (node->keep == WEFT_KEEP_RING) {
        memory->ring = node->rows;
        const WeftArray ring = {.name = "ring",
                                .kind = WEFT_ARRAY_SCRATCH,
                                .type = type,
                                .length = (uint32_t)(pitch * node->rows),
                                .writable = true};
        memory->array = weft_ir_add_array(writer->ir, &ring);
        return;
    }
    const WeftChannel held = {(uint32_t)(node - writer->nodes->items), channel.index};
    const WeftSlot slot = {.kind = WEFT_SLOT_STORE,
                           .index = weft_plan_store(writer->plan, held),
                           .age = stage->age,
                           .is_fed_back = stage->kind == WEFT_STAGE_PREVIOUS};
    memory->array = weft_pass_add_slot(writer, slot, "frame", type, written);
}

static void declare_uniform(WeftPassWriter *writer, uint32_t index, WeftType type)
{
    const WeftArg arg = {.kind = WEFT_ARG_UNIFORM,
                         .uniform = writer->nodes->canvas->pipeline.uniforms[index]};
    if (!writer->uniforms[index])
        writer->uniforms[index] = add_arg(writer, arg, "uniform", type);
}

void weft_pass_declare_uniforms(WeftPassWriter *writer, uint32_t index)
{
    const WeftIr *body = writer->nodes->items[index].stage.body;
    for (uint32_t bit = 0; bit < WEFT_MAX_SWITCHES; bit++) {
        if (writer->switches.needed_by[index] >> bit & 1)
            declare_uniform(writer, bit, WEFT_BOOL);
    }
    for (WeftValue v = 1; v < body->inst_count; v++) {
        if (body->insts[v].op == WEFT_OP_UNIFORM)
            declare_uniform(writer, body->insts[v].ref, body->insts[v].type);
    }
}

void weft_pass_declare_node(WeftPassWriter *writer, uint32_t index)
{
    const WeftNode *node = &writer->nodes->items[index];
    const WeftIr *body = node->stage.body;
    weft_pass_declare_uniforms(writer, index);
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op == WEFT_OP_READ)
            declare_channel(
                writer,
                (WeftChannel){weft_nodes_stored(writer->nodes, inst->ref), (uint32_t)inst->imm.u},
                false);
        if (inst->op != WEFT_OP_OUTPUT)
            continue;
        const uint32_t plane = node->note->targets[inst->ref].plane;
        if (node->keep != WEFT_KEEP_OUTPUT)
            declare_channel(
                writer, (WeftChannel){weft_nodes_written(writer->nodes, index), inst->ref}, true);
        else if (!writer->planes[plane].known)
            writer->planes[plane] =
                frame_plane(writer, (WeftSlot){.kind = WEFT_SLOT_OUTPUT, .plane = plane},
                            node->stage.types[inst->ref]);
    }
}

static WeftValue row_start(WeftIr *ir, const WeftRowMemory *memory, WeftValue y)
{
    if (memory->ring == 1)
        return memory->origin;
    if (memory->ring)
        y = weft_body_with(ir, WEFT_OP_REM, y, memory->ring);
    return weft_ir_binary(ir, WEFT_OP_ADD, weft_ir_binary(ir, WEFT_OP_MUL, y, memory->stride),
                          memory->origin);
}

WeftValue weft_rows_index(WeftIr *ir, const WeftRowMemory *memory, WeftValue x, WeftValue y)
{
    return weft_ir_binary(ir, WEFT_OP_ADD, row_start(ir, memory, y), x);
}

WeftValue weft_rows_touch(WeftIr *ir, const WeftRowMemory *memory, WeftValue x, WeftValue y,
                          WeftValue value)
{
    const WeftValue index = weft_rows_index(ir, memory, x, y);
    if (ir->status != WEFT_OK)
        return 0;
    return weft_ir_append(ir, (WeftInst){.op = value ? WEFT_OP_STORE : WEFT_OP_LOAD,
                                         .type = value ? WEFT_VOID : ir->arrays[memory->array].type,
                                         .args = {index, value},
                                         .ref = memory->array,
                                         .flags = WEFT_INST_IN_RANGE});
}

/* The table of a TAPS stage, rearranged for a reader that crops or flips it, so that the reader's
 * own x indexes it. False if the column is no function of x alone. */
static bool taps_by_column(WeftPassWriter *writer, const WeftIr *body, WeftValue column,
                           WeftTaps *taps)
{
    if (!weft_value_along(body, column, 0, 0, NULL))
        return false;
    WeftArena *arena = &writer->nodes->canvas->pipeline.arena;
    const int32_t width = writer->nodes->items[writer->index].stage.width;
    const size_t row = (size_t)taps->count * weft_type_info(taps->type)->size;
    int32_t *first = WEFT_NEW(arena, int32_t, (size_t)width);
    char *weights = weft_arena_alloc(arena, (size_t)width, row);
    if (!first || !weights) {
        writer->ir->status = WEFT_NO_MEMORY;
        return false;
    }
    for (int32_t x = 0; x < width; x++) {
        WeftScalar at;
        weft_value_along(body, column, 0, x, &at);
        const size_t from = (size_t)WEFT_MIN(WEFT_MAX(at.i, 0), (int64_t)taps->outputs - 1);
        first[x] = taps->first[from];
        memcpy(weights + (size_t)x * row, (const char *)taps->weights + from * row, row);
    }
    taps->outputs = (uint32_t)width;
    taps->first = first;
    taps->weights = weights;
    return true;
}

WeftValue weft_read_bounded(WeftIr *ir, const WeftNode *source, const WeftInst *read,
                            WeftValue value)
{
    /* The range of fixed point is what lets the device narrow it with one instruction. */
    const bool fixed = (read->type == WEFT_I16 || read->type == WEFT_I32) && !source->stage.scan;
    return fixed ? weft_body_assume(ir, value, source->edges[read->imm.u].stored) : value;
}

static WeftValue write_read(WeftPassWriter *writer, const WeftCopy *copy, const WeftInst *inst)
{
    WeftIr *ir = writer->ir;
    const WeftNode *source = &writer->nodes->items[inst->ref];
    const int32_t *pads = holder(writer->nodes, source)->pads;
    const WeftRowMemory *memory =
        &writer->channels[weft_nodes_stored(writer->nodes, inst->ref)][inst->imm.u];
    WeftValue x = weft_body_confine(ir, copy->map[inst->args[0]], writer->ranges[inst->args[0]],
                                    -pads[0], source->stage.width - 1 + pads[1]);
    const WeftValue y = weft_body_confine(
        ir, copy->map[inst->args[1]], writer->ranges[inst->args[1]], 0, source->stage.height - 1);

    WeftValue value;
    if (source->stage.kind == WEFT_STAGE_TAPS) {
        WeftTaps taps = source->stage.taps;
        if (taps_by_column(writer, copy->from, inst->args[0], &taps))
            x = writer->at[0];
        const WeftValue row = row_start(ir, memory, y);
        value = weft_ir_append(ir, (WeftInst){.op = WEFT_OP_TAPS,
                                              .type = inst->type,
                                              .args = {row, x},
                                              .ref = memory->array,
                                              .imm.u = weft_ir_add_taps(ir, &taps)});
    } else {
        value = weft_rows_touch(ir, memory, x, y, 0);
    }
    return weft_read_bounded(ir, source, inst, value);
}

void weft_pass_write_output(WeftPassWriter *writer, uint32_t channel, WeftValue value)
{
    const WeftNode *node = &writer->nodes->items[writer->index];
    const WeftTarget target = node->note->targets[channel];
    if (node->keep == WEFT_KEEP_OUTPUT)
        weft_rows_touch(writer->ir, &writer->planes[target.plane],
                        weft_body_affine(writer->ir, writer->at[0], (int32_t)target.step,
                                         (int32_t)target.offset),
                        writer->at[1], value);
    else
        weft_rows_touch(writer->ir, &writer->channels[writer->index][channel], writer->at[0],
                        writer->at[1], value);
}

bool weft_pass_write_inst(const WeftCopy *copy, WeftValue value)
{
    WeftPassWriter *writer = copy->user;
    const WeftInst *inst = &copy->from->insts[value];
    switch (inst->op) {
    case WEFT_OP_COORD:
        copy->map[value] = writer->at[inst->ref];
        return true;
    case WEFT_OP_UNIFORM:
        copy->map[value] = writer->uniforms[inst->ref];
        return true;
    case WEFT_OP_READ:
        copy->map[value] = write_read(writer, copy, inst);
        return true;
    case WEFT_OP_OUTPUT:
        writer->outputs[inst->ref] = copy->map[inst->args[0]];
        return true;
    case WEFT_OP_STORE:
        if (copy->from->arrays[inst->ref].kind != WEFT_ARRAY_BUFFER)
            return false;
        weft_rows_touch(writer->ir,
                        writer->channels[weft_nodes_written(writer->nodes, writer->index)],
                        copy->map[inst->args[0]], weft_ir_int(writer->ir, WEFT_I32, 0),
                        copy->map[inst->args[1]]);
        return true;
    default:
        return false;
    }
}
