#include "plan/gpu/habits.h"

#include <math.h>
#include <stdlib.h>

#include "zeta/ir/ops.h"

enum {
    /* In bytes. With more in a row, neighbouring invocations' stores would no longer join up. */
    WIDEST_ACCESS = 16,
    BLOCK_INSTS = 3000, /* A larger block would run out of registers. */
    ROUNDED_INSTS = 40, /* What a shader spends on an exact f32 division or square root. */
    FOLD_INSTS = 4,     /* On adding a pixel to the totals. */
    /* A tile is whole blocks, so large ones would widen its halo. */
    TILED_WIDTH = 8,
    TILED_HEIGHT = 2
};

static double certain_turns(const WeftIr *body, const WeftInterval *ranges, WeftValue from,
                            WeftValue to)
{
    double turns = 0;
    for (WeftValue v = from; v < to; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op != WEFT_OP_FOR)
            continue;
        const WeftValue end = weft_ir_region_end(body, v, NULL);
        turns += fmax(ranges[inst->args[1]].low - ranges[inst->args[0]].high, 0) *
                 (1 + certain_turns(body, ranges, v + 1, end));
        v = end;
    }
    return turns;
}

static void note_read(const WeftNodes *nodes, const WeftIr *body, const WeftInst *read,
                      WeftHabits *habits)
{
    const WeftStage *source = &nodes->items[read->ref].stage;
    if (source->kind == WEFT_STAGE_TOTALS)
        return;
    WeftScalar row;
    const bool by_row = weft_value_along(body, read->args[1], 1, 2, &row);
    const bool of_columns = weft_read_is_of_columns(body, read);
    habits->gathers |= source->kind == WEFT_STAGE_TAPS || of_columns ||
                       !weft_value_along(body, read->args[0], 0, 0, NULL);
    habits->shares_rows |= source->kind == WEFT_STAGE_TAPS || of_columns;
    habits->looks_up_rows |= !by_row && !of_columns;
    if (source->kind != WEFT_STAGE_TAPS)
        return;
    const bool is_long = source->taps.count > WEFT_GPU_UNROLLED_TAPS;
    habits->insts += 5 * (size_t)WEFT_MIN(source->taps.count, WEFT_GPU_UNROLLED_TAPS);
    habits->turns += is_long ? source->taps.count / 4.0 : 0;
}

bool weft_node_habits(const WeftNodes *nodes, uint32_t index, WeftHabits *habits)
{
    const WeftIr *body = nodes->items[index].stage.body;
    WeftInterval *ranges = weft_node_ranges(nodes, index);
    if (!ranges)
        return false;
    *habits = (WeftHabits){.insts = body->inst_count,
                           .turns = certain_turns(body, ranges, 1, (WeftValue)body->inst_count)};
    free(ranges);
    WeftCurve *curves = NULL;
    if (weft_node_curves(nodes, index, &curves, NULL) != WEFT_OK)
        return false;
    habits->has_curves = curves != NULL;
    free(curves);
    habits->insts += weft_stage_has_totals(&nodes->items[index].stage) ? FOLD_INSTS : 0;
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op == WEFT_OP_READ)
            note_read(nodes, body, inst, habits);
        habits->rounded +=
            inst->type == WEFT_F32 && (inst->op == WEFT_OP_DIV || inst->op == WEFT_OP_SQRT);
        habits->tests_parity |= (inst->op == WEFT_OP_SHR || inst->op == WEFT_OP_AND) &&
                                weft_value_along(body, v, 1, 0, NULL);
    }
    return true;
}

/* The fewest pixels that fill whole words, and the most that one access can store. */
static WeftRowSpan block_widths(const WeftNode *node)
{
    WeftRowSpan widths = {1, WEFT_MAX_BLOCK_WIDTH};
    if (weft_stage_has_totals(&node->stage))
        return widths;
    for (uint32_t c = 0; c < node->stage.channels; c++) {
        if (!(node->live >> c & 1))
            continue;
        const int32_t step =
            node->keep == WEFT_KEEP_OUTPUT ? (int32_t)node->note->targets[c].step : 1;
        const int32_t bytes = step * weft_type_info(node->stage.types[c])->size;
        while (widths.low * bytes % 4)
            widths.low *= 2;
        widths.high =
            WEFT_MIN(widths.high, WIDEST_ACCESS / WEFT_MIN(bytes & -bytes, WIDEST_ACCESS));
    }
    return widths;
}

static int32_t most_pixels(const WeftHabits *habits, const WeftGpuLimits *limits)
{
    if (habits->turns > 0 || limits->is_software)
        return 0;
    if (limits->block_insts)
        return (int32_t)(limits->block_insts / (habits->insts + ROUNDED_INSTS * habits->rounded));
    return (int32_t)(BLOCK_INSTS / habits->insts);
}

WeftTile weft_tile_begin(const WeftNode *node, const WeftHabits *habits,
                         const WeftGpuLimits *limits, bool has_tiles)
{
    const WeftRowSpan widths = block_widths(node);
    const WeftScan scan = node->stage.scan;
    int32_t width = has_tiles ? WEFT_MIN(widths.high, TILED_WIDTH) : widths.high;
    int32_t height = WEFT_MAX_BLOCK_HEIGHT;
    if (scan == WEFT_SCAN_Y || (habits->gathers && !scan))
        width = widths.low;
    if (scan == WEFT_SCAN_X || (habits->looks_up_rows && !has_tiles && !scan))
        height = 1;
    else if (has_tiles && !habits->shares_rows)
        height = TILED_HEIGHT;
    /* A reduction's later stages are small, and need all the invocations that they can get. */
    if (node->stage.fold == WEFT_FOLD_STEP)
        height = 1;
    const int32_t most = node->stage.fold == WEFT_FOLD_ONCE ? 0 : most_pixels(habits, limits);
    while (width * height > most && (width > widths.low || height > 1)) {
        if (width > widths.low && (width > 2 * height || height == 1))
            width /= 2;
        else
            height /= 2;
    }
    const bool starts_on_any_row = node->keep == WEFT_KEEP_RING && !habits->tests_parity;
    return (WeftTile){.block = {width, height},
                      .unit = {width, starts_on_any_row ? 1 : height},
                      .follows = {0, 1}};
}
