#include "plan/pass.h"

#include <stdlib.h>
#include <string.h>

#include "plan/runs.h"
#include "plan/switches.h"

/* Rows start on a multiple of this many elements, so that stores to them are aligned. */
enum { ROW_ALIGNMENT = 32 };
/* Each cut at a moving test triples the code, so a body of more instructions gets only one. */
enum { LONG_BODY = 400 };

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

/* An array of the kernel, and how its rows are found. */
typedef struct Memory {
    bool known;
    uint32_t array;
    WeftValue origin, stride;
    int32_t ring; /* Its rows, if they are reused. */
} Memory;

typedef struct Writer {
    const WeftNodes *nodes;
    const WeftPlan *plan;
    WeftPass *pass;
    WeftIr *ir;
    Memory (*channels)[WEFT_MAX_CHANNELS]; /* Per node. */
    Memory planes[WEFT_MAX_PLANES];
    WeftValue *uniforms;
    WeftSwitches switches;

    /* The node being written. */
    uint32_t index;
    const WeftInterval *ranges;
    WeftValue at[2];
    WeftValue outputs[WEFT_MAX_CHANNELS];
} Writer;

static WeftValue add_arg(Writer *writer, WeftArg arg, const char *name, WeftType type)
{
    WeftPass *pass = writer->pass;
    const uint32_t param = weft_ir_add_param(writer->ir, name, type);
    if (!WEFT_GROW(pass->args, pass->arg_capacity, param + 1))
        writer->ir->status = WEFT_NO_MEMORY;
    else
        pass->args[param] = arg;
    return weft_ir_append(writer->ir, (WeftInst){.op = WEFT_OP_PARAM, .type = type, .ref = param});
}

static uint32_t add_slot(Writer *writer, WeftSlot slot, const char *name, WeftType type,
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

static Memory frame_plane(Writer *writer, WeftSlot slot, WeftType type)
{
    const bool output = slot.kind == WEFT_SLOT_OUTPUT;
    const uint32_t index = (uint32_t)writer->pass->slot_count;
    Memory memory = {.known = true,
                     .array = add_slot(writer, slot, output ? "output" : "input", type, output)};
    memory.origin =
        add_arg(writer, (WeftArg){.kind = WEFT_ARG_ORIGIN, .slot = index}, "origin", WEFT_I32);
    memory.stride =
        add_arg(writer, (WeftArg){.kind = WEFT_ARG_STRIDE, .slot = index}, "stride", WEFT_I32);
    return memory;
}

/* The node that holds the samples of `node`, whose pads they have. */
static const WeftNode *holder(const WeftNodes *nodes, const WeftNode *node)
{
    return node->stage.kind == WEFT_STAGE_PAST ? &nodes->items[node->stage.source] : node;
}

static void declare_channel(Writer *writer, WeftChannel channel, bool written)
{
    Memory *memory = &writer->channels[channel.stage][channel.index];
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
    *memory = (Memory){.known = true,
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
    WeftSlot slot = {.kind = WEFT_SLOT_STORE, .age = stage->age};
    while (memcmp(&writer->plan->stores[slot.index].channel, &held, sizeof held) != 0)
        slot.index++;
    memory->array = add_slot(writer, slot, "frame", type, written);
}

static void declare_uniform(Writer *writer, uint32_t index, WeftType type)
{
    const WeftArg arg = {.kind = WEFT_ARG_UNIFORM,
                         .uniform = writer->nodes->canvas->pipeline.uniforms[index]};
    if (!writer->uniforms[index])
        writer->uniforms[index] = add_arg(writer, arg, "uniform", type);
}

/* Parameters are declared before any loop, so that every loop sees them. */
static void declare_node(Writer *writer, uint32_t index)
{
    const WeftNode *node = &writer->nodes->items[index];
    const WeftIr *body = node->stage.body;
    for (uint32_t bit = 0; bit < WEFT_MAX_SWITCHES; bit++) {
        if (writer->switches.needed_by[index] >> bit & 1)
            declare_uniform(writer, bit, WEFT_BOOL);
    }
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op == WEFT_OP_READ)
            declare_channel(
                writer,
                (WeftChannel){weft_nodes_stored(writer->nodes, inst->ref), (uint32_t)inst->imm.u},
                false);
        if (inst->op == WEFT_OP_UNIFORM)
            declare_uniform(writer, inst->ref, inst->type);
        if (inst->op != WEFT_OP_OUTPUT)
            continue;
        const uint32_t plane = node->note->targets[inst->ref].plane;
        if (node->keep != WEFT_KEEP_OUTPUT)
            declare_channel(writer, (WeftChannel){index, inst->ref}, true);
        else if (!writer->planes[plane].known)
            writer->planes[plane] =
                frame_plane(writer, (WeftSlot){.kind = WEFT_SLOT_OUTPUT, .plane = plane},
                            node->stage.types[inst->ref]);
    }
}

static WeftValue row_start(WeftIr *ir, const Memory *memory, WeftValue y)
{
    if (memory->ring == 1)
        return memory->origin;
    if (memory->ring)
        y = weft_body_with(ir, WEFT_OP_REM, y, memory->ring);
    return weft_ir_binary(ir, WEFT_OP_ADD, weft_ir_binary(ir, WEFT_OP_MUL, y, memory->stride),
                          memory->origin);
}

/* A load or, given a value, a store. */
static WeftValue touch(WeftIr *ir, const Memory *memory, WeftValue x, WeftValue y, WeftValue value)
{
    const WeftValue index = weft_ir_binary(ir, WEFT_OP_ADD, row_start(ir, memory, y), x);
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
static bool taps_by_column(Writer *writer, const WeftIr *body, WeftValue column, WeftTaps *taps)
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

static WeftValue write_read(Writer *writer, const WeftCopy *copy, const WeftInst *inst)
{
    WeftIr *ir = writer->ir;
    const WeftNode *source = &writer->nodes->items[inst->ref];
    const int32_t *pads = holder(writer->nodes, source)->pads;
    const Memory *memory =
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
        value = touch(ir, memory, x, y, 0);
    }
    /* The range of fixed point is what lets the device narrow it with one instruction. */
    const bool fixed = (inst->type == WEFT_I16 || inst->type == WEFT_I32) && !source->stage.scan;
    return fixed ? weft_body_assume(ir, value, source->edges[inst->imm.u].stored) : value;
}

static void write_output(Writer *writer, uint32_t channel, WeftValue value)
{
    const WeftNode *node = &writer->nodes->items[writer->index];
    const WeftTarget target = node->note->targets[channel];
    if (node->keep == WEFT_KEEP_OUTPUT)
        touch(writer->ir, &writer->planes[target.plane],
              weft_body_affine(writer->ir, writer->at[0], (int32_t)target.step,
                               (int32_t)target.offset),
              writer->at[1], value);
    else
        touch(writer->ir, &writer->channels[writer->index][channel], writer->at[0], writer->at[1],
              value);
}

static bool write_inst(const WeftCopy *copy, WeftValue value)
{
    Writer *writer = copy->user;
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
    default:
        return false;
    }
}

static WeftValue open_loop(WeftIr *ir, WeftValue from, WeftValue to)
{
    return weft_ir_binary(ir, WEFT_OP_FOR, from, to);
}

static WeftValue open_span(WeftIr *ir, WeftOp op, uint32_t flags, int32_t from, int32_t to)
{
    const WeftValue begin = weft_ir_int(ir, WEFT_I32, from), end = weft_ir_int(ir, WEFT_I32, to);
    return weft_ir_append(
        ir, (WeftInst){.op = op, .type = WEFT_I32, .args = {begin, end}, .flags = flags});
}

static void close_region(WeftIr *ir)
{
    weft_ir_append(ir, (WeftInst){.op = WEFT_OP_END});
}

static void write_pads(Writer *writer, const WeftNode *node, const Memory *memory)
{
    WeftIr *ir = writer->ir;
    for (int side = 0; side < 2; side++) {
        const int32_t pad = node->pads[side], start = side ? node->stage.width : -pad;
        if (pad == 0)
            continue;
        const WeftValue column = weft_ir_int(ir, WEFT_I32, side ? node->stage.width - 1 : 0);
        const WeftValue edge = touch(ir, memory, column, writer->at[1], 0);
        const WeftValue x =
            pad > 4 ? open_span(ir, WEFT_OP_EACH, WEFT_INST_REPEATABLE, start, start + pad)
                    : open_span(ir, WEFT_OP_FOR, 0, start, start + pad);
        touch(ir, memory, x, writer->at[1], edge);
        close_region(ir);
    }
}

/* Turns the row that has just been stored into its running sum. */
static void sum_across(Writer *writer, const WeftNode *node)
{
    WeftIr *ir = writer->ir;
    const Memory *memory = &writer->channels[writer->index][0];
    const WeftValue total = weft_ir_append(ir, (WeftInst){.op = WEFT_OP_VAR, .type = WEFT_I32});
    const WeftValue x = open_span(ir, WEFT_OP_FOR, 0, 0, node->stage.width);
    const WeftValue before = weft_ir_unary(ir, WEFT_OP_GET, total);
    const WeftValue sum =
        weft_ir_binary(ir, WEFT_OP_ADD, before, touch(ir, memory, x, writer->at[1], 0));
    weft_ir_binary(ir, WEFT_OP_SET, total, sum);
    touch(ir, memory, x, writer->at[1], sum);
    close_region(ir);
}

/* Adds `value` to its column's total. Going upwards, the same differences come from the negated
 * total of the rows below. */
static WeftValue sum_down(Writer *writer, const WeftNode *node, WeftValue value)
{
    WeftIr *ir = writer->ir;
    const WeftArray totals = {.name = "totals",
                              .kind = WEFT_ARRAY_SHARED,
                              .type = WEFT_I32,
                              .length = (uint32_t)node->stage.width,
                              .writable = true};
    /* A sum has one channel, so the next one's place is free for what all its pieces share. */
    Memory *memory = &writer->channels[writer->index][1];
    if (!memory->known)
        *memory = (Memory){.known = true,
                           .array = weft_ir_add_array(ir, &totals),
                           .origin = weft_ir_int(ir, WEFT_I32, 0),
                           .ring = 1};
    const WeftValue before = touch(ir, memory, writer->at[0], 0, 0);
    const WeftValue after =
        weft_ir_binary(ir, node->upwards ? WEFT_OP_SUB : WEFT_OP_ADD, before, value);
    touch(ir, memory, writer->at[0], 0, after);
    /* Sums that outlive their band must all have had one start. */
    writer->pass->undivided |= node->keep == WEFT_KEEP_FRAME;
    return node->upwards ? before : after;
}

static void write_outputs(Writer *writer, const WeftNode *node)
{
    /* Stores come last, and together, so that a device can interleave them. */
    for (uint32_t c = 0; c < node->stage.channels && writer->ir->status == WEFT_OK; c++) {
        if (node->live >> c & 1)
            write_output(writer, c, writer->outputs[c]);
    }
}

/* The piece's columns in the blocks `first` to `end`, or all of them if those are no values. */
static void write_run(Writer *writer, const WeftNode *node, const WeftPiece *piece, WeftValue first,
                      WeftValue end)
{
    WeftIr *ir = writer->ir;
    const bool sums = node->stage.scan == WEFT_SCAN_Y;
    WeftInst each = {.op = WEFT_OP_EACH,
                     .type = WEFT_I32,
                     .args = {weft_ir_int(ir, WEFT_I32, piece->from[0])},
                     .flags = sums ? 0 : WEFT_INST_REPEATABLE};
    each.args[1] = weft_ir_int(ir, WEFT_I32, piece->to[0]);
    if (first) {
        each.args[0] = weft_body_affine(ir, first, WEFT_RUN_BLOCK, piece->from[0]);
        each.args[1] =
            weft_body_with(ir, WEFT_OP_MIN,
                           weft_body_affine(ir, end, WEFT_RUN_BLOCK, piece->from[0]), piece->to[0]);
    }
    writer->ranges = piece->ranges;
    writer->at[0] = weft_ir_append(ir, each);
    weft_body_append(ir, piece->body, write_inst, writer);
    if (sums)
        writer->outputs[0] = sum_down(writer, node, writer->outputs[0]);
    write_outputs(writer, node);
    close_region(ir);
}

static void write_runs(Writer *writer, const WeftNode *node, const WeftPiece *piece,
                       WeftValue first, WeftValue end, int cuts);

/* The core and what lies around it. `writer->outputs` are the bounds. */
static void write_around_core(Writer *writer, const WeftNode *node, const WeftPiece *piece,
                              const WeftRuns *runs, WeftValue first, WeftValue end, int cuts)
{
    WeftIr *ir = writer->ir;
    const int32_t blocks = (piece->to[0] - piece->from[0] + WEFT_RUN_BLOCK - 1) / WEFT_RUN_BLOCK;
    WeftValue at[6] = {first ? first : weft_ir_int(ir, WEFT_I32, 0)};
    at[5] = first ? end : weft_ir_int(ir, WEFT_I32, blocks);
    at[1] = weft_ir_clamp(ir, writer->outputs[WEFT_RUN_TOUCHED], at[0], at[5]);
    at[4] = weft_ir_clamp(ir, writer->outputs[WEFT_RUN_TOUCHED_END], at[1], at[5]);
    at[2] = weft_ir_clamp(ir, writer->outputs[WEFT_RUN_CORE], at[1], at[4]);
    at[3] = weft_ir_clamp(ir, writer->outputs[WEFT_RUN_CORE_END], at[2], at[4]);
    write_runs(writer, node, &runs->core, at[2], at[3], cuts);

    /* One loop serves the left and the right, which halves the code. */
    const WeftValue left = weft_body_with(ir, WEFT_OP_EQ, open_span(ir, WEFT_OP_FOR, 0, 0, 2), 0);
    WeftValue side[4];
    for (int i = 0; i < 4; i++)
        side[i] = weft_ir_select(ir, left, at[i < 2 ? i : i - 1], at[i < 2 ? i + 4 : i + 1]);
    if (runs->outside.body)
        write_runs(writer, node, &runs->outside, side[0], side[1], cuts);
    write_run(writer, node, piece, side[2], side[3]);
    close_region(ir);
}

/* As write_run(), but cut where up to `cuts` of the piece's moving tests change. */
static void write_runs(Writer *writer, const WeftNode *node, const WeftPiece *piece,
                       WeftValue first, WeftValue end, int cuts)
{
    WeftIr *ir = writer->ir;
    WeftRuns runs = {0};
    const WeftNodePlace place = {writer->nodes, writer->index};
    const WeftStatus status = cuts > 0 ? weft_piece_runs(place, piece, &runs, NULL) : WEFT_OK;
    if (status == WEFT_OK && runs.bounds.body)
        weft_body_append(ir, runs.bounds.body, write_inst, writer);
    if (status != WEFT_OK) {
        ir->status = status;
    } else if (!runs.bounds.body) {
        write_run(writer, node, piece, first, end);
    } else if (runs.whole_rows) {
        weft_ir_unary(ir, WEFT_OP_IF,
                      weft_body_with(ir, WEFT_OP_NE, writer->outputs[WEFT_RUN_TOUCHED_END], 0));
        write_runs(writer, node, &runs.core, first, end, cuts - 1);
        weft_ir_append(ir, (WeftInst){.op = WEFT_OP_ELSE});
        write_runs(writer, node, &runs.outside, first, end, cuts - 1);
        close_region(ir);
    } else {
        write_around_core(writer, node, piece, &runs, first, end, cuts - 1);
    }
    weft_runs_release(&runs);
}

static void write_piece(Writer *writer, const WeftNode *node, const WeftPiece *piece)
{
    WeftIr *ir = writer->ir;
    const bool all_rows = piece->to[1] - piece->from[1] == node->stage.height;
    if (!all_rows) {
        const WeftValue below = weft_body_with(ir, WEFT_OP_LT, writer->at[1], piece->to[1]);
        const WeftValue above = weft_body_with(ir, WEFT_OP_LT, writer->at[1], piece->from[1]);
        weft_ir_unary(ir, WEFT_OP_IF, weft_ir_binary(ir, WEFT_OP_XOR, below, above));
    }
    write_runs(writer, node, piece, 0, 0, piece->body->inst_count > LONG_BODY ? 1 : 2);
    if (!all_rows)
        close_region(ir);
}

/* Opens a loop over the rows `top` to `end` in blocks of `rows`, and gives each block's first. The
 * last block may overlap the one before it. */
static WeftValue open_blocks(WeftIr *ir, WeftValue top, WeftValue end, int32_t rows, WeftValue runs)
{
    const WeftValue zero = weft_ir_int(ir, WEFT_I32, 0);
    const WeftValue count =
        weft_body_affine(ir, weft_ir_binary(ir, WEFT_OP_SUB, end, top), 1, rows - 1);
    const WeftValue blocks =
        weft_ir_select(ir, runs, weft_body_with(ir, WEFT_OP_DIV, count, rows), zero);
    const WeftValue offset = weft_body_affine(ir, open_loop(ir, zero, blocks), rows, 0);
    const WeftValue start = weft_ir_binary(ir, WEFT_OP_ADD, top, offset);
    return weft_ir_binary(ir, WEFT_OP_MIN, start, weft_body_affine(ir, end, 1, -rows));
}

/* What the piece has of the rows `top` to `end`: in blocks if it gains by that, and has enough. */
static void write_piece_in_blocks(Writer *writer, const WeftNode *node, const WeftPiece *piece,
                                  WeftValue top, WeftValue end)
{
    WeftIr *ir = writer->ir;
    top = weft_body_with(ir, WEFT_OP_MAX, top, piece->from[1]);
    end = weft_body_with(ir, WEFT_OP_MIN, end, piece->to[1]);
    WeftValue singly = weft_ir_int(ir, WEFT_BOOL, true);
    if (piece->to[1] - piece->from[1] >= WEFT_BLOCK_ROWS && weft_body_reads_columns(piece->body)) {
        singly = weft_body_with(ir, WEFT_OP_LT, weft_ir_binary(ir, WEFT_OP_SUB, end, top),
                                WEFT_BLOCK_ROWS);
        const WeftValue enough = weft_ir_unary(ir, WEFT_OP_NOT, singly);
        const WeftInterval tops = {piece->from[1], piece->to[1] - WEFT_BLOCK_ROWS, false};
        const WeftValue y =
            weft_body_assume(ir, open_blocks(ir, top, end, WEFT_BLOCK_ROWS, enough), tops);
        writer->ranges = piece->ranges;
        writer->at[0] =
            open_span(ir, WEFT_OP_EACH, WEFT_INST_REPEATABLE, piece->from[0], piece->to[0]);
        for (int32_t row = 0; row < WEFT_BLOCK_ROWS; row++) {
            writer->at[1] = weft_body_affine(ir, y, 1, row);
            weft_body_append(ir, piece->body, write_inst, writer);
            write_outputs(writer, node);
        }
        close_region(ir);
        close_region(ir);
    }
    writer->at[1] = weft_body_assume(ir, open_loop(ir, top, weft_ir_select(ir, singly, end, top)),
                                     (WeftInterval){piece->from[1], piece->to[1] - 1, false});
    write_runs(writer, node, piece, 0, 0, 1);
    close_region(ir);
}

/* The rows that a node makes in step `step` of a band that began at `begin`. */
static void write_node(Writer *writer, uint32_t index, WeftValue step, WeftValue begin)
{
    WeftIr *ir = writer->ir;
    const WeftNode *node = &writer->nodes->items[index];
    const uint32_t length = 3 * writer->nodes->nests[node->nest].steps;
    const WeftValue entry = weft_body_affine(ir, step, 3, 0);
    const WeftValue carries_on =
        weft_ir_cast(ir, WEFT_I32, weft_ir_binary(ir, WEFT_OP_NE, step, begin));
    const WeftValue from = weft_body_lookup(ir, "steps", WEFT_I16, node->steps, length,
                                            weft_ir_binary(ir, WEFT_OP_ADD, entry, carries_on));
    const WeftValue to = weft_body_lookup(ir, "steps", WEFT_I16, node->steps, length,
                                          weft_body_affine(ir, step, 3, 2));
    const WeftValue first = weft_ir_cast(ir, WEFT_I32, from);
    const WeftValue end = weft_ir_cast(ir, WEFT_I32, to);
    const int32_t last = node->stage.height - 1;

    writer->index = index;
    WeftPieces pieces;
    const WeftStatus status = weft_node_pieces(writer->nodes, index, &pieces, NULL);
    if (status != WEFT_OK)
        ir->status = status;
    const bool in_blocks = weft_node_works_in_blocks(node);
    for (size_t i = 0; in_blocks && i < pieces.count && ir->status == WEFT_OK; i++) {
        const WeftValue top = node->upwards ? weft_body_affine(ir, end, -1, last + 1) : first;
        const WeftValue bottom = node->upwards ? weft_body_affine(ir, first, -1, last + 1) : end;
        write_piece_in_blocks(writer, node, &pieces.items[i], top, bottom);
    }

    const WeftValue turn = open_loop(ir, first, end);
    writer->at[1] =
        weft_body_assume(ir, node->upwards ? weft_body_affine(ir, turn, -1, last) : turn,
                         (WeftInterval){0, last, false});
    for (size_t i = 0; !in_blocks && i < pieces.count && ir->status == WEFT_OK; i++)
        write_piece(writer, node, &pieces.items[i]);
    weft_pieces_release(&pieces);
    if (node->stage.scan == WEFT_SCAN_X)
        sum_across(writer, node);

    for (uint32_t c = 0; c < node->stage.channels; c++) {
        if (writer->channels[index][c].known)
            write_pads(writer, node, &writer->channels[index][c]);
    }
    close_region(ir);
}

static void open_if_any(const Writer *writer, uint64_t switches)
{
    WeftValue any = weft_ir_int(writer->ir, WEFT_BOOL, false);
    for (uint32_t bit = 0; bit < WEFT_MAX_SWITCHES; bit++) {
        if (switches >> bit & 1)
            any = weft_ir_binary(writer->ir, WEFT_OP_OR, any, writer->uniforms[bit]);
    }
    weft_ir_unary(writer->ir, WEFT_OP_IF, any);
}

/* The same as write_node(), with no more work than the frame's switches call for. */
static void write_switched(Writer *writer, uint32_t index, WeftValue step, WeftValue begin)
{
    const WeftNodes *nodes = writer->nodes;
    const uint64_t needed_by = writer->switches.needed_by[index];
    const uint64_t read = writer->switches.read[index];
    if (needed_by)
        open_if_any(writer, needed_by);
    if (read)
        open_if_any(writer, read);
    write_node(writer, index, step, begin);
    if (read) {
        weft_ir_append(writer->ir, (WeftInst){.op = WEFT_OP_ELSE});
        writer->nodes = &writer->switches.idle;
        write_node(writer, index, step, begin);
        writer->nodes = nodes;
        close_region(writer->ir);
    }
    if (needed_by)
        close_region(writer->ir);
}

static bool is_in(const WeftNode *node, uint32_t first, uint32_t last)
{
    return node->keep != WEFT_KEEP_NOTHING && node->nest >= first && node->nest <= last;
}

static void write_nest(Writer *writer, uint32_t nest)
{
    WeftIr *ir = writer->ir;
    const WeftNodes *nodes = writer->nodes;
    const WeftValue band = weft_ir_append(ir, (WeftInst){.op = WEFT_OP_GROUP_ID, .type = WEFT_U32});
    const WeftValue bands =
        weft_ir_append(ir, (WeftInst){.op = WEFT_OP_GROUP_COUNT, .type = WEFT_U32});
    WeftValue ends[2];
    for (int i = 0; i < 2; i++) {
        const WeftValue share = weft_body_with(
            ir, WEFT_OP_MUL, weft_body_with(ir, WEFT_OP_ADD, band, i), nodes->nests[nest].steps);
        ends[i] = weft_ir_cast(ir, WEFT_I32, weft_ir_binary(ir, WEFT_OP_DIV, share, bands));
    }
    const WeftValue step = open_loop(ir, ends[0], ends[1]);
    for (uint32_t i = 0; i < nodes->count; i++) {
        const WeftNode *node = &nodes->items[i];
        if (!is_in(node, nest, nest))
            continue;
        write_switched(writer, i, step, ends[0]);
        const int32_t overlap = node->keep == WEFT_KEEP_RING ? node->rows - 1 : 0;
        const uint32_t most = (uint32_t)WEFT_MAX(node->stage.height / WEFT_MAX(4 * overlap, 4), 1);
        writer->pass->most_bands = WEFT_MIN(writer->pass->most_bands, most);
    }
    close_region(ir);
}

WeftStatus weft_pass_write(const WeftNodes *nodes, const WeftPlan *plan, uint32_t first,
                           uint32_t last, WeftPass *pass, WeftError *err)
{
    WeftPipeline *pipeline = &nodes->canvas->pipeline;
    *pass = (WeftPass){.kernel = weft_ir_create("pass"), .most_bands = UINT32_MAX};
    Writer writer = {.nodes = nodes, .plan = plan, .pass = pass, .ir = pass->kernel};
    writer.channels = weft_arena_alloc(&pipeline->arena, nodes->count, sizeof *writer.channels);
    writer.uniforms = WEFT_NEW(&pipeline->arena, WeftValue, pipeline->uniform_count + 1);
    if (!pass->kernel || !writer.channels || !writer.uniforms)
        return weft_fail_memory(err);

    WeftStatus status = weft_switches_find(nodes, &writer.switches, err);
    for (uint32_t i = 0; i < nodes->count && status == WEFT_OK; i++) {
        if (is_in(&nodes->items[i], first, last))
            declare_node(&writer, i);
    }
    for (uint32_t nest = last + 1; nest-- > first && status == WEFT_OK;)
        write_nest(&writer, nest);
    weft_switches_release(&writer.switches);
    if (status == WEFT_OK)
        status = weft_ir_status(pass->kernel, err);
    if (status == WEFT_OK)
        status = weft_ir_optimise(&pass->kernel, NULL, err);
    return status == WEFT_OK ? weft_kernel_tabulate(&pass->kernel, err) : status;
}

void weft_pass_release(WeftPass *pass)
{
    weft_ir_destroy(pass->kernel);
    free(pass->slots);
    free(pass->args);
}
