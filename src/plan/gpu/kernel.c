/* The outline of a GPU's kernel: tiles from the deepest to the roots, with barriers between. */
#include <stdlib.h>

#include "plan/gpu/writer.h"
#include "zeta/ir/builder.h"

/* A body that is larger gets no second copy for the last, partial block of a row. */
enum { LONG_BODY = 1000 };
enum { COPY_TURNS = 64 };

static WeftValue integer(WeftIr *ir, int64_t value)
{
    return weft_ir_int(ir, WEFT_I32, value);
}

static WeftValue add(WeftIr *ir, WeftValue a, WeftValue b)
{
    return weft_ir_binary(ir, WEFT_OP_ADD, a, b);
}

static WeftValue at_most(WeftIr *ir, WeftValue value, int32_t most)
{
    return weft_body_assume(ir, value, (WeftInterval){0, most, false});
}

static WeftValue id_along(WeftIr *ir, WeftOp op, uint32_t axis, int32_t count)
{
    const WeftValue id = weft_ir_append(ir, (WeftInst){.op = op, .type = WEFT_U32, .ref = axis});
    return weft_ir_cast(ir, WEFT_I32, at_most(ir, id, count - 1));
}

static void open_if_below(WeftIr *ir, WeftValue value, int32_t end)
{
    weft_ir_unary(ir, WEFT_OP_IF, weft_body_with(ir, WEFT_OP_LT, value, end));
}

static const WeftGrid *grid_of(const WeftGpuWriter *writer)
{
    return &writer->tiling->grids[writer->portion->nest];
}

/* Where the group's tile starts, in the tile's units. */
static WeftValue find_start(const WeftGpuWriter *writer, const WeftTile *tile, uint32_t axis)
{
    WeftIr *ir = writer->pass.ir;
    const WeftValue group = writer->group[tile->follows[axis]];
    const uint32_t count = grid_of(writer)->groups[tile->follows[axis]];
    const int32_t *starts = tile->starts[axis], unit = tile->unit[axis];
    const int32_t step = count > 1 ? starts[1] - starts[0] : 0;
    bool is_even = true;
    for (uint32_t g = 0; g < count; g++)
        is_even &= starts[g] == starts[0] + (int32_t)g * step;
    if (is_even)
        return weft_body_affine(ir, group, step / unit, starts[0] / unit);
    return weft_body_with(ir, WEFT_OP_DIV,
                          weft_body_lookup(ir, "starts", WEFT_I32, starts, count, group), unit);
}

static void declare_node(WeftGpuWriter *writer, uint32_t index)
{
    WeftIr *ir = writer->pass.ir;
    const WeftNode *node = &writer->pass.nodes->items[index];
    const WeftTile *tile = &writer->tiling->tiles[index];
    WeftValue *start = writer->starts[index];
    weft_pass_declare_uniforms(&writer->pass, index);
    for (uint32_t axis = 0; axis < 2; axis++)
        start[axis] = find_start(writer, tile, axis);
    for (uint32_t c = 0; c < node->stage.channels && node->keep == WEFT_KEEP_RING; c++) {
        if (!(node->live >> c & 1))
            continue;
        const WeftType type = node->stage.types[c];
        const int32_t pitch = weft_tile_pitch(tile, type);
        const WeftArray array = {.name = "tile",
                                 .kind = WEFT_ARRAY_SCRATCH,
                                 .type = WEFT_U32,
                                 .length = weft_tile_words(tile, type),
                                 .writable = true};
        const WeftValue left =
            weft_body_affine(ir, start[0], -tile->unit[0] * weft_type_info(type)->size / 4, 0);
        const WeftValue origin =
            add(ir, left, weft_body_affine(ir, start[1], -tile->unit[1] * pitch, 0));
        const WeftValue stride = integer(ir, pitch);
        writer->words[index][c] = (WeftWords){
            {true, weft_ir_add_array(ir, &array), origin, stride, 0},
            .parts = 1,
            .flipped = weft_gpu_flipped_bits(writer->pass.nodes, (WeftChannel){index, c})};
    }
}

static int32_t count_units(const WeftGpuWriter *writer, uint32_t index, uint32_t axis)
{
    return weft_divide_up(weft_stage_size(&writer->pass.nodes->items[index].stage, axis),
                          writer->tiling->tiles[index].unit[axis]);
}

/* `x` and `y` are in units, and `x` is at most `last`. */
static void compute_at(WeftGpuWriter *writer, WeftBlock *block, WeftValue x, int32_t last,
                       WeftValue y)
{
    WeftIr *ir = writer->pass.ir;
    const int32_t *unit = writer->tiling->tiles[block->index].unit;
    block->at[0] = weft_body_affine(ir, at_most(ir, x, last), unit[0], 0);
    block->at[1] =
        weft_body_affine(ir, at_most(ir, y, count_units(writer, block->index, 1) - 1), unit[1], 0);
    weft_block_compute(writer, block);
}

static void write_block_if(WeftGpuWriter *writer, uint32_t index, WeftValue condition, WeftValue x,
                           int32_t last, WeftValue y)
{
    WeftBlock block = {.index = index};
    weft_ir_unary(writer->pass.ir, WEFT_OP_IF, condition);
    compute_at(writer, &block, x, last, y);
    if (weft_stage_has_totals(&writer->pass.nodes->items[index].stage))
        weft_group_fold_block(writer, &block);
    else
        weft_block_store(writer, &block);
    weft_body_close(writer->pass.ir);
}

/* A row's partial block is written apart, so that the whole ones know where their words are. */
static void write_block(WeftGpuWriter *writer, uint32_t index, WeftValue x, WeftValue y)
{
    WeftIr *ir = writer->pass.ir;
    const WeftStage *stage = &writer->pass.nodes->items[index].stage;
    const int32_t all = count_units(writer, index, 0);
    const int32_t whole = stage->body->inst_count > LONG_BODY
                              ? all
                              : stage->width / writer->tiling->tiles[index].unit[0];
    open_if_below(ir, y, count_units(writer, index, 1));
    if (whole > 0)
        write_block_if(writer, index, weft_body_with(ir, WEFT_OP_LT, x, whole), x, whole - 1, y);
    if (whole < all)
        write_block_if(writer, index, weft_body_with(ir, WEFT_OP_EQ, x, whole), integer(ir, whole),
                       whole, y);
    weft_body_close(ir);
}

WeftValue weft_gpu_open_items(const WeftGpuWriter *writer, int32_t count)
{
    WeftIr *ir = writer->pass.ir;
    const int32_t invocations = (int32_t)ir->workgroup[0];
    WeftValue item = writer->invocation;
    if (count <= invocations) {
        open_if_below(ir, item, count);
    } else {
        /* A bound that differs between invocations also keeps the loop from being unrolled. */
        const WeftValue left = weft_body_affine(ir, item, -1, count + invocations - 1);
        const WeftValue turns = weft_body_with(ir, WEFT_OP_DIV, left, invocations);
        const WeftValue turn = weft_ir_binary(ir, WEFT_OP_FOR, integer(ir, 0), turns);
        item = add(ir, item, weft_body_affine(ir, turn, invocations, 0));
    }
    return at_most(ir, item, count - 1);
}

static void write_tile(void *user, uint32_t index)
{
    WeftGpuWriter *writer = user;
    WeftIr *ir = writer->pass.ir;
    const WeftTile *tile = &writer->tiling->tiles[index];
    const int32_t across = tile->size[0] / tile->block[0], down = tile->size[1] / tile->block[1];
    weft_curves_fill(writer, index);
    const WeftValue item = weft_gpu_open_items(writer, across * down);
    const WeftValue row = weft_body_with(ir, WEFT_OP_DIV, item, across);
    const WeftValue x =
        add(ir, writer->starts[index][0], weft_body_with(ir, WEFT_OP_REM, item, across));
    write_block(writer, index, x,
                add(ir, writer->starts[index][1],
                    weft_body_affine(ir, row, tile->block[1] / tile->unit[1], 0)));
    weft_body_close(ir);
    free(writer->curves);
    writer->curves = NULL;
}

/* The blocks of a line that one invocation sums. */
typedef struct Segment {
    uint32_t index, axis;
    WeftValue line, first, end;
    WeftValue total; /* A variable. */
} Segment;

static void sum_segment(WeftGpuWriter *writer, const Segment *segment, bool stores)
{
    WeftIr *ir = writer->pass.ir;
    const uint32_t axis = segment->axis;
    WeftBlock block = {.index = segment->index};
    open_if_below(ir, segment->line, count_units(writer, segment->index, 1 - axis));
    const WeftValue along = weft_ir_binary(ir, WEFT_OP_FOR, segment->first, segment->end);
    compute_at(writer, &block, axis ? segment->line : along,
               count_units(writer, segment->index, 0) - 1, axis ? along : segment->line);
    WeftValue sum = weft_ir_unary(ir, WEFT_OP_GET, segment->total);
    for (int32_t i = 0; i < writer->tiling->tiles[segment->index].block[axis]; i++) {
        WeftValue *value = axis ? block.values[i][0] : block.values[0][i];
        *value = sum = add(ir, sum, *value);
    }
    weft_ir_binary(ir, WEFT_OP_SET, segment->total, sum);
    if (stores)
        weft_block_store(writer, &block);
    weft_body_close(ir);
    weft_body_close(ir);
}

/* Each invocation totals a segment of a line, and then sums it again from the total of those before
 * it. Computing it twice spares reading back what it wrote. */
static void write_scan(void *user, uint32_t index)
{
    WeftGpuWriter *writer = user;
    WeftIr *ir = writer->pass.ir;
    const uint32_t axis = writer->pass.nodes->items[index].stage.scan == WEFT_SCAN_Y;
    const int32_t lines = writer->tiling->tiles[index].size[1 - axis];
    const int32_t units = count_units(writer, index, axis);
    const int32_t length = weft_divide_up(units, (int32_t)ir->workgroup[0] / lines);
    const WeftValue line = weft_body_with(ir, WEFT_OP_REM, writer->invocation, lines);
    const WeftValue number = weft_body_with(ir, WEFT_OP_DIV, writer->invocation, lines);
    Segment segment = {index, axis, add(ir, writer->starts[index][1 - axis], line),
                       .first = weft_body_affine(ir, number, length, 0)};
    segment.end =
        weft_body_with(ir, WEFT_OP_MIN, weft_body_affine(ir, number, length, length), units);
    segment.total = weft_ir_append(ir, (WeftInst){.op = WEFT_OP_VAR, .type = WEFT_I32});
    const WeftArray array = {.name = "totals",
                             .kind = WEFT_ARRAY_SCRATCH,
                             .type = WEFT_I32,
                             .length = ir->workgroup[0],
                             .writable = true};
    const WeftValue zero = integer(ir, 0);
    const WeftRowMemory totals = {true, weft_ir_add_array(ir, &array), zero,
                                  .stride = integer(ir, lines)};

    sum_segment(writer, &segment, false);
    weft_rows_touch(ir, &totals, line, number, weft_ir_unary(ir, WEFT_OP_GET, segment.total));
    weft_ir_append(ir, (WeftInst){.op = WEFT_OP_BARRIER});
    weft_ir_binary(ir, WEFT_OP_SET, segment.total, zero);
    const WeftValue before =
        weft_rows_touch(ir, &totals, line, weft_ir_binary(ir, WEFT_OP_FOR, zero, number), 0);
    weft_ir_binary(ir, WEFT_OP_SET, segment.total,
                   add(ir, before, weft_ir_unary(ir, WEFT_OP_GET, segment.total)));
    weft_body_close(ir);
    sum_segment(writer, &segment, true);
}

static void write_nest(WeftGpuWriter *writer)
{
    const WeftNodes *nodes = writer->pass.nodes;
    for (uint32_t i = 0; i < nodes->count; i++) {
        if (weft_node_is_in(&nodes->items[i], writer->portion->nest))
            declare_node(writer, i);
    }
    const bool folds =
        weft_stage_has_totals(&nodes->items[nodes->nests[writer->portion->nest].root].stage);
    if (folds)
        weft_group_declare_fold(writer);
    for (uint32_t depth = grid_of(writer)->depth + 1; depth-- > 0;) {
        for (uint32_t i = 0; i < nodes->count; i++) {
            const WeftNode *node = &nodes->items[i];
            if (weft_node_is_in(node, writer->portion->nest) &&
                writer->tiling->tiles[i].depth == depth)
                weft_pass_write_switched(&writer->pass, i,
                                         node->stage.scan ? write_scan : write_tile, writer);
        }
        if (depth > 0)
            weft_ir_append(writer->pass.ir, (WeftInst){.op = WEFT_OP_BARRIER});
    }
    if (folds)
        weft_group_finish_fold(writer);
}

static void declare_groups(WeftGpuWriter *writer, uint32_t invocations, WeftArea groups)
{
    WeftIr *ir = writer->pass.ir;
    ir->workgroup[0] = invocations;
    writer->invocation = id_along(ir, WEFT_OP_LOCAL_ID, 0, (int32_t)invocations);
    for (uint32_t axis = 0; axis < 2; axis++) {
        const int32_t count = groups.along[axis].high + 1 - groups.along[axis].low;
        writer->pass.pass->groups[axis] = (uint32_t)count;
        writer->group[axis] = weft_body_affine(ir, id_along(ir, WEFT_OP_GROUP_ID, axis, count), 1,
                                               groups.along[axis].low);
    }
    writer->pass.pass->groups[2] = 1;
}

WeftStatus weft_gpu_pass_write(const WeftTiling *tiling, const WeftPlan *plan,
                               const WeftPortion *portion, WeftPass *pass, WeftError *err)
{
    const WeftNodes *nodes = tiling->nodes;
    WeftArena arena = {0};
    WeftGpuWriter writer = {.tiling = tiling, .portion = portion};
    WeftStatus status = weft_pass_begin(&writer.pass, nodes, plan, pass, err);
    writer.words = weft_arena_alloc(&arena, nodes->count, sizeof *writer.words);
    writer.starts = weft_arena_alloc(&arena, nodes->count, sizeof *writer.starts);
    if (!writer.words || !writer.starts) {
        status = weft_fail_memory(err);
    } else if (status == WEFT_OK) {
        declare_groups(&writer, grid_of(&writer)->invocations, portion->groups);
        weft_gpu_declare_uses(&writer);
        write_nest(&writer);
    }
    weft_arena_release(&arena);
    return weft_pass_end(&writer.pass, status, err);
}

/* Words that one group copies. */
static int32_t copy_share(const WeftTiling *tiling)
{
    return (int32_t)tiling->grids[0].invocations * COPY_TURNS;
}

size_t weft_gpu_copy_bytes(const WeftTiling *tiling)
{
    const uint64_t reach =
        (uint64_t)tiling->limits->group_count[0] * (uint64_t)copy_share(tiling) * 4;
    return (size_t)WEFT_MIN(reach, weft_gpu_binding_bytes(tiling->limits));
}

WeftStatus weft_gpu_copy_write(const WeftTiling *tiling, WeftSlot from, WeftSlot to, WeftPass *pass,
                               WeftError *err)
{
    WeftGpuWriter writer = {.tiling = tiling};
    const WeftStatus status = weft_pass_begin(&writer.pass, tiling->nodes, NULL, pass, err);
    if (status == WEFT_OK) {
        WeftIr *ir = writer.pass.ir;
        const int32_t share = copy_share(tiling), words = (int32_t)(from.size / 4);
        declare_groups(&writer, tiling->grids[0].invocations,
                       (WeftArea){{{0, weft_divide_up(words, share) - 1}, {0, 0}}});
        WeftRowMemory source = {.origin = integer(ir, 0)};
        source.stride = integer(ir, share);
        WeftRowMemory copy = source;
        source.array = weft_pass_add_slot(&writer.pass, from, "source", WEFT_U32, false);
        copy.array = weft_pass_add_slot(&writer.pass, to, "bundle", WEFT_U32, true);
        const WeftValue x = weft_gpu_open_items(&writer, share), y = writer.group[0];
        open_if_below(ir, weft_rows_index(ir, &source, x, y), words);
        weft_rows_touch(ir, &copy, x, y, weft_rows_touch(ir, &source, x, y, 0));
        weft_body_close(ir);
        weft_body_close(ir);
    }
    return weft_pass_end(&writer.pass, status, err);
}
