/* A block is a copy of the node's body for each of its pixels. Its x is a known multiple of its
 * width, so the builder works out which word and which bits a read means, and loads each once. */
#include "plan/gpu/writer.h"
#include "zeta/ir/builder.h"

static int32_t per_word(WeftType type)
{
    return 4 / weft_type_info(type)->size;
}

/* Element `position` of a word of `type`s. */
static WeftValue element_of(WeftIr *ir, WeftValue word, WeftType type, WeftValue position)
{
    if (per_word(type) == 1)
        return weft_ir_bitcast(ir, type, word);
    const WeftValue shift =
        weft_ir_cast(ir, WEFT_U32, weft_body_affine(ir, position, 32 / per_word(type), 0));
    return weft_ir_cast(ir, type, weft_ir_binary(ir, WEFT_OP_SHR, word, shift));
}

static WeftValue word_of(WeftIr *ir, WeftValue element, WeftType type)
{
    const int32_t shift = per_word(type) / 2;
    return weft_body_with(ir, WEFT_OP_SHR, element, shift);
}

static WeftValue held_inside(WeftIr *ir, WeftValue position, int32_t size)
{
    return weft_body_confine(ir, position, weft_ir_range(ir, position), 0, size - 1);
}

static WeftValue write_read(WeftGpuWriter *writer, const WeftCopy *copy, const WeftInst *inst)
{
    WeftIr *ir = copy->to;
    const WeftNode *source = &writer->pass.nodes->items[inst->ref];
    const WeftWords *words =
        &writer->words[weft_nodes_stored(writer->pass.nodes, inst->ref)][inst->imm.u];
    const WeftValue x = held_inside(ir, copy->map[inst->args[0]], source->stage.width);
    const WeftValue y = held_inside(ir, copy->map[inst->args[1]], source->stage.height);
    if (source->stage.kind == WEFT_STAGE_TAPS)
        return weft_read_bounded(ir, source, inst, weft_gpu_taps(writer, inst->ref, words, x, y));
    const WeftValue stored = weft_words_touch(ir, words, word_of(ir, x, inst->type), y, 0);
    const WeftValue word = weft_body_with(ir, WEFT_OP_XOR, stored, words->flipped);
    const WeftValue position = weft_body_with(ir, WEFT_OP_AND, x, per_word(inst->type) - 1);
    return weft_read_bounded(ir, source, inst, element_of(ir, word, inst->type, position));
}

bool weft_block_write_inst(const WeftCopy *copy, WeftValue value)
{
    WeftGpuWriter *writer = copy->user;
    const WeftInst *inst = &copy->from->insts[value];
    if (inst->op == WEFT_OP_STORE && copy->from->arrays[inst->ref].kind == WEFT_ARRAY_BUFFER) {
        weft_group_store_word(writer, copy->map[inst->args[0]], copy->map[inst->args[1]]);
        return true;
    }
    if (inst->op != WEFT_OP_READ)
        return weft_pass_write_inst(&(WeftCopy){copy->to, copy->from, copy->map, &writer->pass},
                                    value);
    copy->map[value] = write_read(writer, copy, inst);
    return true;
}

static bool write_inst(const WeftCopy *copy, WeftValue value)
{
    return weft_curves_look_up(copy->user, copy, value) || weft_block_write_inst(copy, value);
}

/* A body expects its PRIVATE arrays to be zero, also when it makes the invocation's next block. */
static void clear_private(WeftIr *ir, size_t first)
{
    for (size_t i = first; i < ir->array_count && ir->status == WEFT_OK; i++) {
        const WeftArray array = ir->arrays[i];
        if (array.kind != WEFT_ARRAY_PRIVATE)
            continue;
        const WeftValue from = weft_ir_int(ir, WEFT_I32, 0), zero = weft_ir_int(ir, array.type, 0);
        const WeftValue entry =
            weft_ir_binary(ir, WEFT_OP_FOR, from, weft_ir_int(ir, WEFT_I32, array.length));
        weft_ir_append(ir,
                       (WeftInst){.op = WEFT_OP_STORE, .args = {entry, zero}, .ref = (uint32_t)i});
        weft_body_close(ir);
    }
}

/* A group of one may as well keep its arrays in shared memory, which is quicker to reach than an
 * invocation's own, and far quicker to compile. */
static void share_private(WeftIr *ir, size_t first, uint32_t room)
{
    for (size_t i = 0; i < ir->array_count; i++) {
        WeftArray *array = &ir->arrays[i];
        const uint64_t bytes =
            (uint64_t)array->length * WEFT_MAX(weft_type_info(array->type)->size, 4);
        if (i >= first && array->kind == WEFT_ARRAY_PRIVATE && bytes <= room)
            array->kind = WEFT_ARRAY_SHARED;
        if (array->kind == WEFT_ARRAY_SHARED || array->kind == WEFT_ARRAY_SCRATCH)
            room -= (uint32_t)bytes;
    }
}

void weft_block_compute(WeftGpuWriter *writer, WeftBlock *block)
{
    WeftPassWriter *pass = &writer->pass;
    WeftIr *ir = pass->ir;
    const WeftStage *stage = &pass->nodes->items[block->index].stage;
    const WeftTile *tile = &writer->tiling->tiles[block->index];
    const size_t arrays = ir->array_count;
    for (int32_t row = 0; row < tile->block[1]; row++) {
        for (int32_t lane = 0; lane < tile->block[0]; lane++) {
            pass->at[0] =
                held_inside(ir, weft_body_affine(ir, block->at[0], 1, lane), stage->width);
            pass->at[1] =
                held_inside(ir, weft_body_affine(ir, block->at[1], 1, row), stage->height);
            weft_body_append(ir, stage->body, write_inst, writer);
            for (uint32_t c = 0; c < stage->channels; c++)
                block->values[row][lane][c] = pass->outputs[c];
        }
    }
    if (stage->fold == WEFT_FOLD_ONCE)
        share_private(ir, arrays, writer->tiling->limits->shared_bytes);
    else
        clear_private(ir, arrays);
}

static WeftValue bits_of(WeftIr *ir, WeftValue value, WeftType type)
{
    if (per_word(type) == 1)
        return weft_ir_bitcast(ir, WEFT_U32, value);
    return weft_ir_cast(ir, WEFT_U32,
                        weft_ir_cast(ir, per_word(type) == 2 ? WEFT_U16 : WEFT_U8, value));
}

static WeftTarget target_of(const WeftNode *node, uint32_t channel)
{
    return node->keep == WEFT_KEEP_OUTPUT ? node->note->targets[channel]
                                          : (WeftTarget){channel, 0, 1};
}

/* Word `word` of what one row of the block has in the plane of channel `first`. */
static WeftValue pack_word(const WeftGpuWriter *writer, const WeftBlock *block, uint32_t first,
                           int32_t row, int32_t word)
{
    WeftIr *ir = writer->pass.ir;
    const WeftNode *node = &writer->pass.nodes->items[block->index];
    const WeftType type = node->stage.types[first];
    const WeftTarget plane = target_of(node, first);
    WeftValue packed = weft_ir_int(ir, WEFT_U32, 0);
    for (int32_t position = 0; position < per_word(type); position++) {
        const uint32_t element = (uint32_t)(word * per_word(type) + position);
        for (uint32_t c = 0; c < node->stage.channels; c++) {
            const WeftTarget target = target_of(node, c);
            if (target.plane != plane.plane || target.offset != element % plane.step)
                continue;
            WeftValue bits = bits_of(ir, block->values[row][element / plane.step][c], type);
            if (position == 0)
                bits =
                    weft_body_with(ir, WEFT_OP_XOR, bits, writer->words[block->index][c].flipped);
            /* A shift and an add are one instruction. */
            packed = weft_ir_binary(
                ir, WEFT_OP_ADD, packed,
                weft_body_with(ir, WEFT_OP_SHL, bits, position * 8 * weft_type_info(type)->size));
        }
    }
    return packed;
}

/* Opens a test that `value` is below `end`, unless that is known. Gives whether it did. */
static bool open_if_below(WeftIr *ir, WeftValue value, int32_t end)
{
    if (weft_ir_range(ir, value).high < end)
        return false;
    weft_ir_unary(ir, WEFT_OP_IF, weft_body_with(ir, WEFT_OP_LT, value, end));
    return true;
}

static void store_row(WeftGpuWriter *writer, const WeftBlock *block, uint32_t channel, int32_t row)
{
    WeftIr *ir = writer->pass.ir;
    const WeftNode *node = &writer->pass.nodes->items[block->index];
    const WeftType type = node->stage.types[channel];
    const int32_t step = (int32_t)target_of(node, channel).step;
    const int32_t count = writer->tiling->tiles[block->index].block[0] * step / per_word(type);
    const int32_t end = weft_divide_up(node->stage.width * step, per_word(type));
    const WeftValue first = word_of(ir, weft_body_affine(ir, block->at[0], step, 0), type);
    const WeftValue y = weft_body_affine(ir, block->at[1], 1, row);
    const bool tests_row = open_if_below(ir, y, node->stage.height);
    for (int32_t word = 0; word < count; word++) {
        const WeftValue x = weft_body_affine(ir, first, 1, word);
        const bool tests_word = open_if_below(ir, x, end);
        weft_words_touch(ir, &writer->words[block->index][channel], x, y,
                         pack_word(writer, block, channel, row, word));
        if (tests_word)
            weft_body_close(ir);
    }
    if (tests_row)
        weft_body_close(ir);
}

void weft_block_store(WeftGpuWriter *writer, const WeftBlock *block)
{
    for (int32_t row = 0; row < writer->tiling->tiles[block->index].block[1]; row++) {
        for (uint32_t c = 0; c < WEFT_MAX_CHANNELS; c++) {
            if (writer->words[block->index][c].rows.known)
                store_row(writer, block, c, row);
        }
    }
}
