/* Which memory a pass touches, and the slots that bind it. */
#include "plan/folds.h"
#include "plan/gpu/writer.h"
#include "zeta/ir/builder.h"

/* A pitch is a multiple of 64 bytes, so every fourth row can start a slot. */
enum { ALIGNED_ROWS = 4 };

size_t weft_gpu_binding_bytes(const WeftGpuLimits *limits)
{
    return (size_t)WEFT_MIN(limits->buffer_bytes, UINT64_C(1) << 31) / WEFT_GPU_ALIGNMENT *
           WEFT_GPU_ALIGNMENT;
}

size_t weft_store_pitch(const WeftStage *stage, uint32_t channel)
{
    /* With a word for taps to read past the end. */
    return weft_gpu_pitch((size_t)stage->width * weft_type_info(stage->types[channel])->size + 4);
}

unsigned weft_node_write_bit(const WeftNode *node, uint32_t channel)
{
    if (!(node->live >> channel & 1))
        return 0;
    return 1U << (node->keep == WEFT_KEEP_OUTPUT ? node->note->targets[channel].plane : channel);
}

static WeftUse use_of(const WeftNodes *nodes, const WeftPlan *plan, WeftChannel channel)
{
    const WeftNode *node = &nodes->items[channel.stage];
    const WeftStage *stage = &node->stage;
    const size_t row = (size_t)stage->width * weft_type_info(stage->types[channel.index])->size;
    WeftUse use = {.channel = channel};
    if (stage->kind == WEFT_STAGE_INPUT) {
        use.slot = (WeftSlot){WEFT_SLOT_INPUT, stage->input, stage->plane, .moment = stage->moment};
        use.pitch = weft_gpu_pitch(row);
    } else if (node->keep == WEFT_KEEP_OUTPUT) {
        const WeftTarget target = node->note->targets[channel.index];
        use.slot = (WeftSlot){WEFT_SLOT_OUTPUT, .plane = target.plane};
        use.pitch = weft_gpu_pitch(row * target.step);
    } else {
        channel.stage = weft_stage_is_earlier(stage) ? stage->source : channel.stage;
        use.slot = (WeftSlot){WEFT_SLOT_STORE, weft_plan_store(plan, channel), .age = stage->age,
                              .is_fed_back = stage->kind == WEFT_STAGE_PREVIOUS};
        use.pitch = weft_store_pitch(stage, channel.index);
    }
    return use;
}

/* Adds those rows to the use, which is added if it is new. False when memory runs out. */
static bool add_use(WeftPortion *portion, WeftUse use, WeftRowSpan rows)
{
    size_t i = 0;
    while (i < portion->use_count && (portion->uses[i].channel.stage != use.channel.stage ||
                                      portion->uses[i].channel.index != use.channel.index))
        i++;
    if (i < portion->use_count) {
        const WeftUse *old = &portion->uses[i];
        const int32_t count = (int32_t)(old->slot.size / old->pitch);
        rows = weft_span_union(rows, (WeftRowSpan){old->first_row, old->first_row + count - 1});
    } else if (!WEFT_GROW(portion->uses, portion->use_capacity, ++portion->use_count)) {
        return false;
    }
    use.first_row = rows.low / ALIGNED_ROWS * ALIGNED_ROWS;
    use.slot.offset = (size_t)use.first_row * use.pitch;
    use.slot.size = (size_t)(rows.high + 1 - use.first_row) * use.pitch;
    portion->uses[i] = use;
    return true;
}

static WeftStatus add_reads(const WeftTiling *tiling, const WeftPlan *plan, WeftPortion *portion,
                            uint32_t index, WeftError *err)
{
    const WeftNodes *nodes = tiling->nodes;
    const WeftArea area = weft_tile_area(tiling, index, portion->groups);
    WeftRowSpan rows = {0};
    uint32_t measured = UINT32_MAX; /* The source that `rows` are of. */
    WeftChannel read;
    for (uint32_t at = 0; weft_stage_next_read(&nodes->items[index].stage, &at, &read);) {
        read.stage = weft_nodes_stored(nodes, read.stage);
        const WeftNode *source = &nodes->items[read.stage];
        if (source->keep == WEFT_KEEP_RING)
            continue;
        const WeftUse use = use_of(nodes, plan, read);
        WeftStatus status = WEFT_OK;
        if (use.pitch * (size_t)source->stage.height <= weft_gpu_binding_bytes(tiling->limits))
            rows = (WeftRowSpan){0, source->stage.height - 1};
        else if (measured != read.stage)
            status = weft_node_spans_read((WeftNodePlace){nodes, index}, read.stage, 1, &area, 1,
                                          &rows, err);
        measured = read.stage;
        if (status != WEFT_OK)
            return status;
        if (!add_use(portion, use, rows))
            return weft_fail_memory(err);
    }
    return WEFT_OK;
}

static bool add_writes(const WeftTiling *tiling, const WeftPlan *plan, WeftPortion *portion,
                       uint32_t index)
{
    const WeftNode *node = &tiling->nodes->items[index];
    const uint32_t written = weft_nodes_written(tiling->nodes, index);
    const WeftRowSpan rows = written == index
                                 ? weft_tile_area(tiling, index, portion->groups).along[1]
                                 : (WeftRowSpan){0, 0};
    unsigned left = portion->writes;
    for (uint32_t c = 0; c < node->stage.channels; c++) {
        if (!(left & weft_node_write_bit(node, c)))
            continue;
        left &= ~weft_node_write_bit(node, c);
        WeftUse use = use_of(tiling->nodes, plan, (WeftChannel){written, c});
        use.written = true;
        if (!add_use(portion, use, rows))
            return false;
    }
    return true;
}

WeftStatus weft_portion_find_uses(const WeftTiling *tiling, const WeftPlan *plan,
                                  WeftPortion *portion, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    portion->use_count = 0;
    portion->bundle.size = 0;
    for (uint32_t i = 0; i < tiling->nodes->count && status == WEFT_OK; i++) {
        const WeftNode *node = &tiling->nodes->items[i];
        if (!weft_node_is_in(node, portion->nest))
            continue;
        status = add_reads(tiling, plan, portion, i, err);
        if (status == WEFT_OK && node->keep != WEFT_KEEP_RING &&
            !add_writes(tiling, plan, portion, i))
            status = weft_fail_memory(err);
    }
    return status;
}

static size_t count_parts(const WeftSlot *slot, const WeftGpuLimits *limits)
{
    const size_t part = weft_gpu_binding_bytes(limits);
    return (slot->size + part - 1) / part;
}

size_t weft_portion_slots(const WeftPortion *portion, const WeftGpuLimits *limits)
{
    size_t count = count_parts(&portion->bundle, limits);
    for (size_t i = 0; i < portion->use_count; i++)
        count += portion->uses[i].bundled ? 0 : count_parts(&portion->uses[i].slot, limits);
    return count;
}

static WeftWords bind(WeftGpuWriter *writer, WeftSlot whole, bool written)
{
    static const char *const names[] = {
        [WEFT_SLOT_INPUT] = "input", [WEFT_SLOT_OUTPUT] = "output", [WEFT_SLOT_STORE] = "frame"};
    const size_t part = weft_gpu_binding_bytes(writer->tiling->limits);
    WeftWords words = {.rows = {.known = true, .array = (uint32_t)writer->pass.ir->array_count},
                       .part = (int32_t)(part / 4)};
    for (size_t done = 0; done < whole.size; done += part, words.parts++) {
        WeftSlot slot = whole;
        slot.offset += done;
        slot.size = WEFT_MIN(whole.size - done, part);
        weft_pass_add_slot(&writer->pass, slot, names[slot.kind], WEFT_U32, written);
    }
    return words;
}

void weft_gpu_declare_uses(WeftGpuWriter *writer)
{
    WeftIr *ir = writer->pass.ir;
    const WeftPortion *portion = writer->portion;
    const WeftWords bundle = bind(writer, portion->bundle, false);
    for (size_t i = 0; i < portion->use_count; i++) {
        const WeftUse *use = &portion->uses[i];
        WeftWords words = use->bundled ? bundle : bind(writer, use->slot, use->written);
        words.rows.origin =
            weft_ir_int(ir, WEFT_I32, ((int64_t)use->place - (int64_t)use->slot.offset) / 4);
        words.rows.stride = weft_ir_int(ir, WEFT_I32, (int64_t)use->pitch / 4);
        words.flipped = weft_gpu_flipped_bits(writer->pass.nodes, use->channel);
        writer->words[use->channel.stage][use->channel.index] = words;
    }
}

/* The builder shares only the loads of what nothing writes, but a tile is complete before it is
 * read. */
static WeftValue earlier_load(const WeftIr *ir, uint32_t array, WeftValue index)
{
    const WeftPlace *places = ir->builder->places;
    for (WeftValue v = index + 1; v < ir->inst_count; v++) {
        const WeftInst *inst = &ir->insts[v];
        if (inst->op == WEFT_OP_LOAD && inst->args[0] == index && inst->ref == array &&
            !places[places[v].arm].closed)
            return v;
    }
    return 0;
}

WeftValue weft_words_touch(WeftIr *ir, const WeftWords *words, WeftValue x, WeftValue y,
                           WeftValue value)
{
    const WeftValue index = weft_rows_index(ir, &words->rows, x, y);
    const WeftValue earlier = value || !index ? 0 : earlier_load(ir, words->rows.array, index);
    if (words->parts == 1)
        return earlier ? earlier : weft_rows_touch(ir, &words->rows, x, y, value);
    /* Outside its array a load gives zero and a store does nothing, so no part needs a test. */
    WeftValue word = weft_ir_int(ir, WEFT_U32, 0);
    for (uint32_t i = 0; i < words->parts; i++) {
        const WeftValue within = weft_body_with(ir, WEFT_OP_SUB, index, (double)words->part * i);
        const WeftValue part =
            weft_ir_append(ir, (WeftInst){.op = value ? WEFT_OP_STORE : WEFT_OP_LOAD,
                                          .type = value ? WEFT_VOID : WEFT_U32,
                                          .args = {within, value},
                                          .ref = words->rows.array + i});
        word = value ? word : weft_ir_binary(ir, WEFT_OP_OR, word, part);
    }
    return word;
}
