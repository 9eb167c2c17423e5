/* Folds on the CPU. A band keeps a total for each column, so that lanes never meet, or counts of
 * its own. It adds them to the frame's when it ends. */
#include "plan/folds.h"

static const WeftNode *fold_of(const WeftPassWriter *writer)
{
    return &writer->nodes->items[writer->index];
}

static int32_t count_bins(const WeftPassWriter *writer)
{
    return writer->nodes->items[weft_nodes_written(writer->nodes, writer->index)].stage.width;
}

static WeftTotals totals_of(const WeftPassWriter *writer, uint32_t channel)
{
    const uint32_t index = weft_nodes_written(writer->nodes, writer->index);
    return (WeftTotals){writer->channels[index][channel].array, 1, 0};
}

void weft_band_declare_fold(WeftPassWriter *writer)
{
    const WeftNode *node = fold_of(writer);
    writer->pass->undivided |= node->stage.fold == WEFT_FOLD_ONCE;
    for (uint32_t c = 0; c < node->stage.channels && node->stage.fold != WEFT_FOLD_ONCE; c++) {
        if (!(node->live >> c & 1))
            continue;
        const bool counts = node->stage.fold == WEFT_FOLD_COUNT;
        const int32_t bins = count_bins(writer);
        /* A column of 16-bit codes cannot overflow 32 bits. */
        const WeftArray own = {
            .name = "totals",
            .kind = WEFT_ARRAY_SHARED,
            .type = counts || c == WEFT_SUM_CHANNEL ? WEFT_U32 : node->stage.types[c],
            .length = (uint32_t)(counts ? bins * weft_count_copies(bins) : node->stage.width),
            .writable = true};
        writer->channels[writer->index][c] =
            (WeftRowMemory){.array = weft_ir_add_array(writer->ir, &own),
                            .origin = weft_ir_int(writer->ir, WEFT_I32, 0),
                            .ring = 1};
    }
}

static void count_pixel(WeftPassWriter *writer)
{
    WeftIr *ir = writer->ir;
    const int32_t copies = weft_count_copies(count_bins(writer));
    const WeftValue first = weft_body_affine(ir, writer->outputs[0], copies, 0);
    const WeftValue word = weft_ir_binary(
        ir, WEFT_OP_ADD, first, weft_body_with(ir, WEFT_OP_AND, writer->at[0], copies - 1));
    weft_totals_touch(ir, (WeftTotals){writer->channels[writer->index][0].array, 1, 0},
                      WEFT_OP_ATOMIC_ADD, word, weft_ir_int(ir, WEFT_U32, 1));
}

void weft_band_fold_pixel(WeftPassWriter *writer)
{
    WeftIr *ir = writer->ir;
    const WeftNode *node = fold_of(writer);
    if (node->stage.fold == WEFT_FOLD_COUNT)
        count_pixel(writer);
    for (uint32_t c = 0; c < node->stage.channels && node->stage.fold == WEFT_FOLD_SUMMARY; c++) {
        if (!(node->live >> c & 1))
            continue;
        const WeftRowMemory *columns = &writer->channels[writer->index][c];
        const WeftValue before = weft_rows_touch(ir, columns, writer->at[0], 0, 0);
        WeftValue value = weft_ir_cast(ir, weft_ir_type(ir, before), writer->outputs[c]);
        value = c == WEFT_LEAST_CHANNEL ? weft_ir_unary(ir, WEFT_OP_NOT, value) : value;
        const WeftOp op = c == WEFT_SUM_CHANNEL ? WEFT_OP_ADD : WEFT_OP_MAX;
        weft_rows_touch(ir, columns, writer->at[0], 0, weft_ir_binary(ir, op, before, value));
    }
}

static WeftValue open_loop(WeftIr *ir, int32_t count)
{
    const WeftValue first = weft_ir_int(ir, WEFT_I32, 0);
    return weft_ir_binary(ir, WEFT_OP_FOR, first, weft_ir_int(ir, WEFT_I32, count));
}

static void finish_channel(WeftPassWriter *writer, uint32_t channel)
{
    WeftIr *ir = writer->ir;
    const bool adds = channel == WEFT_SUM_CHANNEL;
    const WeftType type = adds ? WEFT_U64 : WEFT_U32;
    const WeftValue total = weft_ir_append(ir, (WeftInst){.op = WEFT_OP_VAR, .type = type});
    const WeftValue x = open_loop(ir, fold_of(writer)->stage.width);
    WeftValue column = weft_rows_touch(ir, &writer->channels[writer->index][channel], x, 0, 0);
    /* A column's complement is only as wide as its samples. */
    if (channel == WEFT_LEAST_CHANNEL)
        column = weft_ir_unary(ir, WEFT_OP_NOT,
                               weft_ir_cast(ir, type, weft_ir_unary(ir, WEFT_OP_NOT, column)));
    column = weft_ir_cast(ir, type, column);
    const WeftValue before = weft_ir_unary(ir, WEFT_OP_GET, total);
    weft_ir_binary(ir, WEFT_OP_SET, total,
                   weft_ir_binary(ir, adds ? WEFT_OP_ADD : WEFT_OP_MAX, before, column));
    weft_body_close(ir);

    const WeftValue all = weft_ir_unary(ir, WEFT_OP_GET, total);
    const WeftValue low = weft_ir_cast(ir, WEFT_U32, all);
    if (adds)
        weft_totals_add(ir, totals_of(writer, channel), low,
                        weft_ir_cast(ir, WEFT_U32, weft_body_with(ir, WEFT_OP_SHR, all, 32)));
    else
        weft_totals_touch(ir, totals_of(writer, channel), WEFT_OP_ATOMIC_MAX,
                          weft_ir_int(ir, WEFT_I32, 0), low);
}

void weft_band_finish_fold(WeftPassWriter *writer)
{
    const WeftNode *node = fold_of(writer);
    if (node->stage.fold == WEFT_FOLD_COUNT) {
        const int32_t bins = count_bins(writer);
        weft_totals_add_bin(writer->ir, totals_of(writer, 0),
                            writer->channels[writer->index][0].array, weft_count_copies(bins),
                            open_loop(writer->ir, bins));
        weft_body_close(writer->ir);
    }
    for (uint32_t c = 0; c < node->stage.channels && node->stage.fold == WEFT_FOLD_SUMMARY; c++) {
        if (node->live >> c & 1)
            finish_channel(writer, c);
    }
}
