/* Curves: costly functions of one code and of what is fixed for a frame. A group works each out for
 * every code, in shared memory, and its pixels only look it up. */
#include <stdlib.h>

#include "plan/gpu/writer.h"

/* A table must serve this many pixels for each of its entries. */
enum { LEAST_USES = 4 };

typedef struct Filler {
    WeftGpuWriter *writer;
    WeftValue value, code; /* Of the node's body. */
    WeftValue entry;       /* The code's value in the kernel. */
    const bool *needed;
} Filler;

static WeftValue touch(WeftIr *ir, const WeftCurve *curve, WeftValue code, WeftValue value)
{
    const WeftRowMemory table = {
        .array = curve->array, .origin = weft_ir_int(ir, WEFT_I32, -curve->low), .ring = 1};
    return weft_rows_touch(ir, &table, weft_ir_cast(ir, WEFT_I32, code), 0, value);
}

static bool fill_inst(const WeftCopy *copy, WeftValue value)
{
    const Filler *filler = copy->user;
    const WeftInst *inst = &copy->from->insts[value];
    WeftIr *ir = copy->to;
    const WeftValue operand = copy->map[inst->args[0]];
    if (!filler->needed[value])
        return true;
    /* Only the codes that reach a promise need keep it, and a table has them all. */
    if (value == filler->code)
        copy->map[value] = weft_ir_cast(ir, inst->type, filler->entry);
    else if (inst->op == WEFT_OP_ASSUME && !(inst->flags & WEFT_INST_ALWAYS))
        copy->map[value] = operand;
    else if (inst->op == WEFT_OP_CAST)
        copy->map[value] = weft_ir_cast(ir, inst->type, operand);
    else if (inst->op == WEFT_OP_LOAD)
        copy->map[value] = weft_ir_append(
            ir, (WeftInst){.op = WEFT_OP_LOAD,
                           .type = inst->type,
                           .args = {operand},
                           .ref = weft_ir_add_array(ir, &copy->from->arrays[inst->ref])});
    else
        return weft_block_write_inst(&(WeftCopy){ir, copy->from, copy->map, filler->writer}, value);
    return true;
}

/* The copy of the curve's own instruction is the last to be made, so the one after it stores it. */
static bool fill_and_store(const WeftCopy *copy, WeftValue value)
{
    const Filler *filler = copy->user;
    if (value == filler->value + 1)
        touch(copy->to, &filler->writer->curves[filler->value], filler->entry,
              copy->map[filler->value]);
    return fill_inst(copy, value);
}

static void fill(WeftGpuWriter *writer, const WeftIr *body, WeftValue value, WeftCurve *curve)
{
    WeftIr *ir = writer->pass.ir;
    bool *needed = calloc(body->inst_count, sizeof *needed);
    if (!needed) {
        ir->status = WEFT_NO_MEMORY;
        return;
    }
    needed[value] = true;
    for (WeftValue v = value; v > 0; v--) {
        for (int i = 0; i < 3 && needed[v] && v != curve->code; i++)
            needed[body->insts[v].args[i]] = true;
    }
    const WeftArray table = {.name = "curve",
                             .kind = WEFT_ARRAY_SCRATCH,
                             .type = body->insts[value].type,
                             .length = (uint32_t)curve->entries,
                             .writable = true};
    curve->array = weft_ir_add_array(ir, &table);
    const WeftValue entry =
        weft_body_affine(ir, weft_gpu_open_items(writer, curve->entries), 1, curve->low);
    weft_body_append(ir, body, fill_and_store,
                     &(Filler){writer, value, curve->code, entry, needed});
    weft_body_close(ir);
    free(needed);
}

void weft_curves_fill(WeftGpuWriter *writer, uint32_t index)
{
    WeftIr *ir = writer->pass.ir;
    const WeftTiling *tiling = writer->tiling;
    const WeftIr *body = writer->pass.nodes->items[index].stage.body;
    const int32_t *size = tiling->tiles[index].size;
    WeftCurve *curves = NULL;
    /* Tiles have the shared memory to themselves. */
    const WeftStatus status = tiling->grids[writer->portion->nest].depth == 0
                                  ? weft_node_curves(writer->pass.nodes, index, &curves, NULL)
                                  : WEFT_OK;
    if (status != WEFT_OK)
        ir->status = status;
    writer->curves = curves;
    bool any = false;
    for (WeftValue v = 1; curves && v < body->inst_count; v++) {
        const uint32_t words = writer->curve_words + (uint32_t)curves[v].entries;
        if (LEAST_USES * curves[v].entries > size[0] * size[1] ||
            4 * (words + weft_gpu_fold_words(tiling, index)) > tiling->limits->shared_bytes)
            curves[v].code = 0;
        if (!curves[v].code)
            continue;
        fill(writer, body, v, &curves[v]);
        writer->curve_words = words;
        any = true;
    }
    if (any)
        weft_ir_append(ir, (WeftInst){.op = WEFT_OP_BARRIER});
}

bool weft_curves_look_up(const WeftGpuWriter *writer, const WeftCopy *copy, WeftValue value)
{
    const WeftCurve *curve = writer->curves ? &writer->curves[value] : NULL;
    if (!curve || !curve->code)
        return false;
    copy->map[value] = touch(copy->to, curve, copy->map[curve->code], 0);
    return true;
}
