/* The loops of a pass: bands, steps, rows, pieces and runs. */
#include <stdlib.h>

#include "plan/access.h"
#include "plan/cpu/runs.h"
#include "plan/folds.h"

/* Each cut at a moving test triples the code, so a body of more instructions gets only one. */
enum { LONG_BODY = 400 };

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

static void write_pads(WeftPassWriter *writer, const WeftNode *node, const WeftRowMemory *memory)
{
    WeftIr *ir = writer->ir;
    for (int side = 0; side < 2; side++) {
        const int32_t pad = node->pads[side], start = side ? node->stage.width : -pad;
        if (pad == 0)
            continue;
        const WeftValue column = weft_ir_int(ir, WEFT_I32, side ? node->stage.width - 1 : 0);
        const WeftValue edge = weft_rows_touch(ir, memory, column, writer->at[1], 0);
        const WeftValue x =
            pad > 4 ? open_span(ir, WEFT_OP_EACH, WEFT_INST_REPEATABLE, start, start + pad)
                    : open_span(ir, WEFT_OP_FOR, 0, start, start + pad);
        weft_rows_touch(ir, memory, x, writer->at[1], edge);
        weft_body_close(ir);
    }
}

/* Turns the row that has just been stored into its running sum. */
static void sum_across(WeftPassWriter *writer, const WeftNode *node)
{
    WeftIr *ir = writer->ir;
    const WeftRowMemory *memory = &writer->channels[writer->index][0];
    const WeftValue total = weft_ir_append(ir, (WeftInst){.op = WEFT_OP_VAR, .type = WEFT_I32});
    const WeftValue x = open_span(ir, WEFT_OP_FOR, 0, 0, node->stage.width);
    const WeftValue before = weft_ir_unary(ir, WEFT_OP_GET, total);
    const WeftValue sum =
        weft_ir_binary(ir, WEFT_OP_ADD, before, weft_rows_touch(ir, memory, x, writer->at[1], 0));
    weft_ir_binary(ir, WEFT_OP_SET, total, sum);
    weft_rows_touch(ir, memory, x, writer->at[1], sum);
    weft_body_close(ir);
}

/* Adds `value` to its column's total. Going upwards, the same differences come from the negated
 * total of the rows below. */
static WeftValue sum_down(WeftPassWriter *writer, const WeftNode *node, WeftValue value)
{
    WeftIr *ir = writer->ir;
    const WeftArray totals = {.name = "totals",
                              .kind = WEFT_ARRAY_SHARED,
                              .type = WEFT_I32,
                              .length = (uint32_t)node->stage.width,
                              .writable = true};
    /* A sum has one channel, so the next one's place is free for what all its pieces share. */
    WeftRowMemory *memory = &writer->channels[writer->index][1];
    if (!memory->known)
        *memory = (WeftRowMemory){.known = true,
                                  .array = weft_ir_add_array(ir, &totals),
                                  .origin = weft_ir_int(ir, WEFT_I32, 0),
                                  .ring = 1};
    const WeftValue before = weft_rows_touch(ir, memory, writer->at[0], 0, 0);
    const WeftValue after =
        weft_ir_binary(ir, node->upwards ? WEFT_OP_SUB : WEFT_OP_ADD, before, value);
    weft_rows_touch(ir, memory, writer->at[0], 0, after);
    /* Sums that outlive their band must all have had one start. */
    writer->pass->undivided |= node->keep == WEFT_KEEP_FRAME;
    return node->upwards ? before : after;
}

static void write_outputs(WeftPassWriter *writer, const WeftNode *node)
{
    /* Stores come last, and together, so that a device can interleave them. */
    for (uint32_t c = 0; c < node->stage.channels && writer->ir->status == WEFT_OK; c++) {
        if (node->live >> c & 1)
            weft_pass_write_output(writer, c, writer->outputs[c]);
    }
}

/* The piece's columns in the blocks `first` to `end`, or all of them if those are no values. */
static void write_run(WeftPassWriter *writer, const WeftNode *node, const WeftPiece *piece,
                      WeftValue first, WeftValue end)
{
    WeftIr *ir = writer->ir;
    const bool sums = node->stage.scan == WEFT_SCAN_Y, folds = weft_stage_has_totals(&node->stage);
    WeftInst each = {.op = WEFT_OP_EACH,
                     .type = WEFT_I32,
                     .args = {weft_ir_int(ir, WEFT_I32, piece->from[0])},
                     .flags = sums || folds ? 0 : WEFT_INST_REPEATABLE};
    each.args[1] = weft_ir_int(ir, WEFT_I32, piece->to[0]);
    if (first) {
        each.args[0] = weft_body_affine(ir, first, WEFT_RUN_BLOCK, piece->from[0]);
        each.args[1] =
            weft_body_with(ir, WEFT_OP_MIN,
                           weft_body_affine(ir, end, WEFT_RUN_BLOCK, piece->from[0]), piece->to[0]);
    }
    writer->ranges = piece->ranges;
    writer->at[0] = weft_ir_append(ir, each);
    weft_body_append(ir, piece->body, weft_pass_write_inst, writer);
    if (sums)
        writer->outputs[0] = sum_down(writer, node, writer->outputs[0]);
    if (folds)
        weft_band_fold_pixel(writer);
    else
        write_outputs(writer, node);
    weft_body_close(ir);
}

static void write_runs(WeftPassWriter *writer, const WeftNode *node, const WeftPiece *piece,
                       WeftValue first, WeftValue end, int cuts);

/* The core and what lies around it. `writer->outputs` are the bounds. */
static void write_around_core(WeftPassWriter *writer, const WeftNode *node, const WeftPiece *piece,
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
    weft_body_close(ir);
}

/* As write_run(), but cut where up to `cuts` of the piece's moving tests change. */
static void write_runs(WeftPassWriter *writer, const WeftNode *node, const WeftPiece *piece,
                       WeftValue first, WeftValue end, int cuts)
{
    WeftIr *ir = writer->ir;
    WeftRuns runs = {0};
    const WeftNodePlace place = {writer->nodes, writer->index};
    const WeftStatus status = cuts > 0 ? weft_piece_runs(place, piece, &runs, NULL) : WEFT_OK;
    if (status == WEFT_OK && runs.bounds.body)
        weft_body_append(ir, runs.bounds.body, weft_pass_write_inst, writer);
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
        weft_body_close(ir);
    } else {
        write_around_core(writer, node, piece, &runs, first, end, cuts - 1);
    }
    weft_runs_release(&runs);
}

static void write_piece(WeftPassWriter *writer, const WeftNode *node, const WeftPiece *piece)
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
        weft_body_close(ir);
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
static void write_piece_in_blocks(WeftPassWriter *writer, const WeftNode *node,
                                  const WeftPiece *piece, WeftValue top, WeftValue end)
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
            weft_body_append(ir, piece->body, weft_pass_write_inst, writer);
            write_outputs(writer, node);
        }
        weft_body_close(ir);
        weft_body_close(ir);
    }
    writer->at[1] = weft_body_assume(ir, open_loop(ir, top, weft_ir_select(ir, singly, end, top)),
                                     (WeftInterval){piece->from[1], piece->to[1] - 1, false});
    write_runs(writer, node, piece, 0, 0, 1);
    weft_body_close(ir);
}

typedef struct Band {
    WeftPassWriter *writer;
    WeftValue step, begin;
} Band;

/* The rows that a node makes in one step of a band. */
static void write_node(void *user, uint32_t index)
{
    const Band *band = user;
    WeftPassWriter *writer = band->writer;
    const WeftValue step = band->step, begin = band->begin;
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
    weft_body_close(ir);
}

static void open_if_any(const WeftPassWriter *writer, uint64_t switches)
{
    WeftValue any = weft_ir_int(writer->ir, WEFT_BOOL, false);
    for (uint32_t bit = 0; bit < WEFT_MAX_SWITCHES; bit++) {
        if (switches >> bit & 1)
            any = weft_ir_binary(writer->ir, WEFT_OP_OR, any, writer->uniforms[bit]);
    }
    weft_ir_unary(writer->ir, WEFT_OP_IF, any);
}

void weft_pass_write_switched(WeftPassWriter *writer, uint32_t index,
                              void (*write)(void *user, uint32_t index), void *user)
{
    const WeftNodes *nodes = writer->nodes;
    const uint64_t needed_by = writer->switches.needed_by[index];
    const uint64_t read = writer->switches.read[index];
    if (needed_by)
        open_if_any(writer, needed_by);
    if (read)
        open_if_any(writer, read);
    write(user, index);
    if (read) {
        weft_ir_append(writer->ir, (WeftInst){.op = WEFT_OP_ELSE});
        writer->nodes = &writer->switches.idle;
        write(user, index);
        writer->nodes = nodes;
        weft_body_close(writer->ir);
    }
    if (needed_by)
        weft_body_close(writer->ir);
}

static bool is_in(const WeftNode *node, uint32_t first, uint32_t last)
{
    return node->keep != WEFT_KEEP_NOTHING && node->nest >= first && node->nest <= last;
}

static void write_nest(WeftPassWriter *writer, uint32_t nest)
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
    const uint32_t root = writer->index = nodes->nests[nest].root;
    const bool folds = weft_stage_has_totals(&nodes->items[root].stage);
    if (folds)
        weft_band_declare_fold(writer);
    const WeftValue step = open_loop(ir, ends[0], ends[1]);
    for (uint32_t i = 0; i < nodes->count; i++) {
        const WeftNode *node = &nodes->items[i];
        if (!is_in(node, nest, nest))
            continue;
        weft_pass_write_switched(writer, i, write_node, &(Band){writer, step, ends[0]});
        const int32_t overlap = node->keep == WEFT_KEEP_RING ? node->rows - 1 : 0;
        const uint32_t most = (uint32_t)WEFT_MAX(node->stage.height / WEFT_MAX(4 * overlap, 4), 1);
        writer->pass->most_bands = WEFT_MIN(writer->pass->most_bands, most);
    }
    weft_body_close(ir);
    writer->index = root;
    if (folds)
        weft_band_finish_fold(writer);
}

WeftStatus weft_pass_begin(WeftPassWriter *writer, const WeftNodes *nodes, const WeftPlan *plan,
                           WeftPass *pass, WeftError *err)
{
    WeftPipeline *pipeline = &nodes->canvas->pipeline;
    *pass = (WeftPass){.kernel = weft_ir_create("pass"), .most_bands = UINT32_MAX};
    *writer = (WeftPassWriter){.nodes = nodes, .plan = plan, .pass = pass, .ir = pass->kernel};
    writer->channels = weft_arena_alloc(&pipeline->arena, nodes->count, sizeof *writer->channels);
    writer->uniforms = WEFT_NEW(&pipeline->arena, WeftValue, pipeline->uniform_count + 1);
    if (!pass->kernel || !writer->channels || !writer->uniforms)
        return weft_fail_memory(err);
    return weft_switches_find(nodes, &writer->switches, err);
}

WeftStatus weft_pass_end(WeftPassWriter *writer, WeftStatus status, WeftError *err)
{
    weft_switches_release(&writer->switches);
    if (status == WEFT_OK)
        status = weft_ir_status(writer->pass->kernel, err);
    return status == WEFT_OK ? weft_ir_optimise(&writer->pass->kernel, NULL, err) : status;
}

WeftStatus weft_pass_write(const WeftNodes *nodes, const WeftPlan *plan, uint32_t first,
                           uint32_t last, WeftPass *pass, WeftError *err)
{
    WeftPassWriter writer;
    WeftStatus status = weft_pass_begin(&writer, nodes, plan, pass, err);
    for (uint32_t i = 0; i < nodes->count && status == WEFT_OK; i++) {
        if (is_in(&nodes->items[i], first, last))
            weft_pass_declare_node(&writer, i);
    }
    for (uint32_t nest = last + 1; nest-- > first && status == WEFT_OK;)
        write_nest(&writer, nest);
    status = weft_pass_end(&writer, status, err);
    return status == WEFT_OK ? weft_kernel_tabulate(&pass->kernel, err) : status;
}

void weft_pass_release(WeftPass *pass)
{
    weft_ir_destroy(pass->kernel);
    free(pass->slots);
    free(pass->args);
}
