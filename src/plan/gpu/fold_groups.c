/* Folds on a GPU. An invocation totals its blocks in registers, a group its invocations in shared
 * memory, and only then is there an atomic on the frame's totals. Counts skip the first step. */
#include "plan/folds.h"
#include "plan/gpu/writer.h"

static const WeftNode *fold_of(const WeftGpuWriter *writer)
{
    const WeftNodes *nodes = writer->tiling->nodes;
    return &nodes->items[nodes->nests[writer->portion->nest].root];
}

static uint32_t written_by(const WeftGpuWriter *writer)
{
    const WeftNodes *nodes = writer->tiling->nodes;
    return weft_nodes_written(nodes, nodes->nests[writer->portion->nest].root);
}

/* It has no parts if this portion leaves the channel to another. */
static WeftTotals totals_of(const WeftGpuWriter *writer, uint32_t channel)
{
    const WeftWords *words = &writer->words[written_by(writer)][channel];
    return (WeftTotals){words->rows.array, words->parts, words->part};
}

uint32_t weft_gpu_fold_words(const WeftTiling *tiling, uint32_t index)
{
    const WeftNodes *nodes = tiling->nodes;
    const WeftStage *stage = &nodes->items[index].stage;
    if (stage->fold != WEFT_FOLD_COUNT)
        return stage->fold == WEFT_FOLD_SUMMARY ? stage->channels : 0;
    const int32_t bins = nodes->items[weft_nodes_written(nodes, index)].stage.width;
    const uint32_t room = tiling->limits->shared_bytes / 4;
    const uint32_t copied = (uint32_t)(bins * weft_count_copies(bins));
    return copied <= room ? copied : (uint32_t)bins <= room ? (uint32_t)bins : 0;
}

static int32_t count_bins(const WeftGpuWriter *writer)
{
    return writer->tiling->nodes->items[written_by(writer)].stage.width;
}

void weft_group_declare_fold(WeftGpuWriter *writer)
{
    WeftIr *ir = writer->pass.ir;
    const WeftNode *node = fold_of(writer);
    WeftGroupFold *fold = &writer->fold;
    const uint32_t words =
        weft_gpu_fold_words(writer->tiling, (uint32_t)(node - writer->tiling->nodes->items));
    const WeftArray shared = {.name = "totals",
                              .kind = WEFT_ARRAY_SHARED,
                              .type = WEFT_U32,
                              .length = words,
                              .writable = true};
    fold->shared = words ? weft_ir_add_array(ir, &shared) : 0;
    fold->copies = (int32_t)words / count_bins(writer);
    for (uint32_t c = 0; c < node->stage.channels; c++)
        fold->own[c] = weft_ir_append(ir, (WeftInst){.op = WEFT_OP_VAR, .type = WEFT_U32});
}

void weft_group_store_word(WeftGpuWriter *writer, WeftValue word, WeftValue value)
{
    weft_totals_touch(writer->pass.ir, totals_of(writer, 0), WEFT_OP_STORE, word, value);
}

/* `value`, or zero for a pixel of the block that lies past the node's edge. */
static WeftValue if_inside(const WeftGpuWriter *writer, const WeftBlock *block, int32_t row,
                           int32_t lane, WeftValue value)
{
    WeftIr *ir = writer->pass.ir;
    const WeftStage *stage = &fold_of(writer)->stage;
    const WeftValue across = weft_body_with(ir, WEFT_OP_LT, block->at[0], stage->width - lane);
    const WeftValue down = weft_body_with(ir, WEFT_OP_LT, block->at[1], stage->height - row);
    return weft_ir_select(ir, weft_ir_binary(ir, WEFT_OP_AND, across, down), value,
                          weft_ir_int(ir, WEFT_U32, 0));
}

static void count_pixel(WeftGpuWriter *writer, const WeftBlock *block, int32_t row, int32_t lane)
{
    WeftIr *ir = writer->pass.ir;
    const WeftGroupFold *fold = &writer->fold;
    const WeftValue one = if_inside(writer, block, row, lane, weft_ir_int(ir, WEFT_U32, 1));
    WeftValue word = block->values[row][lane][0];
    if (fold->copies > 0) {
        const WeftValue copy =
            weft_body_with(ir, WEFT_OP_AND, writer->invocation, fold->copies - 1);
        word = weft_ir_binary(ir, WEFT_OP_ADD, weft_body_affine(ir, word, fold->copies, 0), copy);
    }
    weft_totals_touch(ir, fold->copies ? (WeftTotals){fold->shared, 1, 0} : totals_of(writer, 0),
                      WEFT_OP_ATOMIC_ADD, word, one);
}

static void total_block(WeftGpuWriter *writer, const WeftBlock *block, uint32_t channel)
{
    WeftIr *ir = writer->pass.ir;
    const int32_t *size = writer->tiling->tiles[block->index].block;
    const bool is_least = channel == WEFT_LEAST_CHANNEL;
    WeftValue total = weft_ir_unary(ir, WEFT_OP_GET, writer->fold.own[channel]);
    total = is_least ? weft_ir_unary(ir, WEFT_OP_NOT, total) : total;
    for (int32_t i = 0; i < size[0] * size[1]; i++) {
        const int32_t row = i / size[0], lane = i % size[0];
        const WeftValue value = weft_ir_cast(ir, WEFT_U32, block->values[row][lane][channel]);
        total =
            channel == WEFT_SUM_CHANNEL
                ? weft_ir_binary(ir, WEFT_OP_ADD, total, if_inside(writer, block, row, lane, value))
                : weft_ir_binary(ir, is_least ? WEFT_OP_MIN : WEFT_OP_MAX, total, value);
    }
    total = is_least ? weft_ir_unary(ir, WEFT_OP_NOT, total) : total;
    weft_ir_binary(ir, WEFT_OP_SET, writer->fold.own[channel], total);
}

void weft_group_fold_block(WeftGpuWriter *writer, const WeftBlock *block)
{
    const WeftStage *stage = &fold_of(writer)->stage;
    const int32_t *size = writer->tiling->tiles[block->index].block;
    for (int32_t i = 0; i < size[0] * size[1] && stage->fold == WEFT_FOLD_COUNT; i++)
        count_pixel(writer, block, i / size[0], i % size[0]);
    for (uint32_t c = 0; c < stage->channels && stage->fold == WEFT_FOLD_SUMMARY; c++) {
        if (totals_of(writer, c).parts)
            total_block(writer, block, c);
    }
}

static void finish_summary(WeftGpuWriter *writer)
{
    WeftIr *ir = writer->pass.ir;
    const uint32_t channels = fold_of(writer)->stage.channels;
    const WeftValue zero = weft_ir_int(ir, WEFT_I32, 0);
    const WeftRowMemory shared = {.array = writer->fold.shared, .origin = zero, .ring = 1};
    for (uint32_t c = 0; c < channels; c++) {
        if (!totals_of(writer, c).parts)
            continue;
        const WeftValue own = weft_ir_unary(ir, WEFT_OP_GET, writer->fold.own[c]);
        weft_totals_touch(ir, (WeftTotals){shared.array, 1, 0},
                          c == WEFT_SUM_CHANNEL ? WEFT_OP_ATOMIC_ADD : WEFT_OP_ATOMIC_MAX,
                          weft_ir_int(ir, WEFT_I32, c), own);
    }
    weft_ir_append(ir, (WeftInst){.op = WEFT_OP_BARRIER});
    weft_ir_unary(ir, WEFT_OP_IF, weft_body_with(ir, WEFT_OP_EQ, writer->invocation, 0));
    for (uint32_t c = 0; c < channels; c++) {
        if (!totals_of(writer, c).parts)
            continue;
        const WeftValue all = weft_rows_touch(ir, &shared, weft_ir_int(ir, WEFT_I32, c), 0, 0);
        if (c == WEFT_SUM_CHANNEL)
            weft_totals_add(ir, totals_of(writer, c), all, 0);
        else
            weft_totals_touch(ir, totals_of(writer, c), WEFT_OP_ATOMIC_MAX, zero, all);
    }
    weft_body_close(ir);
}

void weft_group_finish_fold(WeftGpuWriter *writer)
{
    WeftIr *ir = writer->pass.ir;
    const WeftFold kind = fold_of(writer)->stage.fold;
    if (kind == WEFT_FOLD_SUMMARY)
        finish_summary(writer);
    if (kind != WEFT_FOLD_COUNT || writer->fold.copies == 0)
        return;
    weft_ir_append(ir, (WeftInst){.op = WEFT_OP_BARRIER});
    weft_totals_add_bin(ir, totals_of(writer, 0), writer->fold.shared, writer->fold.copies,
                        weft_gpu_open_items(writer, count_bins(writer)));
    weft_body_close(ir);
}
