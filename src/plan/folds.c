#include "plan/folds.h"

#include "plan/gpu/writer.h"

enum { MOST_COPIES = 4, MOST_COPIED_WORDS = 1024, CLEARING_INVOCATIONS = 64 };

uint32_t weft_nodes_written(const WeftNodes *nodes, uint32_t index)
{
    return index + weft_stage_has_totals(&nodes->items[index].stage);
}

bool weft_node_has_stores(const WeftNode *node)
{
    return node->stage.kind == WEFT_STAGE_TOTALS ||
           (node->keep == WEFT_KEEP_FRAME && !weft_stage_has_totals(&node->stage));
}

const char *weft_fold_describe(const WeftNodes *nodes, uint32_t index, WeftArena *arena)
{
    static const char *const statistics[] = {
        "",    "minimum",         "maximum",         "minimum and maximum",
        "sum", "minimum and sum", "maximum and sum", "minimum, maximum and sum"};
    const WeftNode *node = &nodes->items[index];
    const int length = (int)nodes->items[weft_nodes_written(nodes, index)].stage.width;
    const char *plural = length == 1 ? "" : "s";
    if (node->stage.fold == WEFT_FOLD_SUMMARY)
        return weft_arena_printf(arena, "reduced to its %s", statistics[node->live & 7]);
    if (node->stage.fold == WEFT_FOLD_COUNT)
        return weft_arena_printf(arena, "counted into %d bin%s", length, plural);
    return weft_arena_printf(arena, "once a frame, into a table of %d word%s", length, plural);
}

WeftValue weft_totals_touch(WeftIr *ir, WeftTotals totals, WeftOp op, WeftValue word,
                            WeftValue value)
{
    /* Outside its array an access does nothing and gives zero, so no part needs a test. */
    WeftValue old = weft_ir_int(ir, WEFT_U32, 0);
    for (uint32_t i = 0; i < totals.parts; i++) {
        const WeftValue within = weft_body_with(ir, WEFT_OP_SUB, word, (double)totals.part * i);
        const WeftValue part =
            weft_ir_append(ir, (WeftInst){.op = op,
                                          .type = op == WEFT_OP_STORE ? WEFT_VOID : WEFT_U32,
                                          .args = {within, value},
                                          .ref = totals.array + i,
                                          .flags = totals.parts == 1 ? WEFT_INST_IN_RANGE : 0});
        old = op == WEFT_OP_STORE ? old : weft_ir_binary(ir, WEFT_OP_OR, old, part);
    }
    return old;
}

static void add_unless_zero(WeftIr *ir, WeftTotals totals, WeftValue word, WeftValue value)
{
    weft_ir_unary(ir, WEFT_OP_IF, weft_body_with(ir, WEFT_OP_NE, value, 0));
    weft_totals_touch(ir, totals, WEFT_OP_ATOMIC_ADD, word, value);
    weft_body_close(ir);
}

void weft_totals_add(WeftIr *ir, WeftTotals totals, WeftValue low, WeftValue high)
{
    /* In whatever order the parts come, the low word wraps equally often. */
    const WeftValue old =
        weft_totals_touch(ir, totals, WEFT_OP_ATOMIC_ADD, weft_ir_int(ir, WEFT_I32, 0), low);
    const WeftValue wrapped =
        weft_ir_binary(ir, WEFT_OP_LT, weft_ir_binary(ir, WEFT_OP_ADD, old, low), old);
    WeftValue carry = weft_ir_cast(ir, WEFT_U32, wrapped);
    carry = high ? weft_ir_binary(ir, WEFT_OP_ADD, carry, high) : carry;
    add_unless_zero(ir, totals, weft_ir_int(ir, WEFT_I32, 1), carry);
}

int32_t weft_count_copies(int32_t bins)
{
    return bins * MOST_COPIES <= MOST_COPIED_WORDS ? MOST_COPIES : 1;
}

void weft_totals_add_bin(WeftIr *ir, WeftTotals totals, uint32_t counts, int32_t copies,
                         WeftValue bin)
{
    WeftValue count = weft_ir_int(ir, WEFT_U32, 0);
    for (int32_t copy = 0; copy < copies; copy++) {
        const WeftInst load = {.op = WEFT_OP_LOAD,
                               .type = WEFT_U32,
                               .args = {weft_body_affine(ir, bin, copies, copy)},
                               .ref = counts};
        count = weft_ir_binary(ir, WEFT_OP_ADD, count, weft_ir_append(ir, load));
    }
    add_unless_zero(ir, totals, bin, count);
}

bool weft_clearing_next(const WeftPlan *plan, const WeftNodes *nodes, WeftClearing *clearing)
{
    for (; clearing->store < plan->store_count; clearing->store++, clearing->done = 0) {
        const WeftStore *store = &plan->stores[clearing->store];
        const WeftStage *stage = &nodes->items[store->channel.stage].stage;
        if (stage->kind == WEFT_STAGE_TOTALS && clearing->done < store->bytes &&
            nodes->items[stage->source].stage.fold != WEFT_FOLD_ONCE)
            return true;
    }
    return false;
}

static void clear_slot(WeftPassWriter *writer, WeftSlot slot)
{
    WeftIr *ir = writer->ir;
    const uint32_t array = weft_pass_add_slot(writer, slot, "totals", WEFT_U32, true);
    const int32_t invocations = (int32_t)ir->workgroup[0], words = (int32_t)(slot.size / 4);
    const WeftValue own = weft_ir_cast(
        ir, WEFT_I32, weft_ir_append(ir, (WeftInst){.op = WEFT_OP_LOCAL_ID, .type = WEFT_U32}));
    const WeftValue left = weft_body_affine(ir, own, -1, words + invocations - 1);
    const WeftValue turns = weft_body_with(ir, WEFT_OP_DIV, left, invocations);
    const WeftValue turn = weft_ir_binary(ir, WEFT_OP_FOR, weft_ir_int(ir, WEFT_I32, 0), turns);
    const WeftValue word =
        weft_ir_binary(ir, WEFT_OP_ADD, own, weft_body_affine(ir, turn, invocations, 0));
    weft_totals_touch(ir, (WeftTotals){array, 1, 0}, WEFT_OP_STORE, word,
                      weft_ir_int(ir, WEFT_U32, 0));
    weft_body_close(ir);
}

WeftStatus weft_clearing_write(const WeftPlan *plan, const WeftNodes *nodes,
                               const WeftGpuLimits *gpu, WeftClearing *clearing, WeftPass *pass,
                               WeftPassInfo *info, WeftError *err)
{
    static const char *const lines[] = {"zeros, for reductions to add to"};
    WeftPassWriter writer;
    WeftStatus status = weft_pass_begin(&writer, nodes, plan, pass, err);
    pass->undivided = true;
    if (status == WEFT_OK && gpu) {
        pass->groups[0] = pass->groups[1] = pass->groups[2] = 1;
        writer.ir->workgroup[0] =
            WEFT_MIN(WEFT_MIN(gpu->invocations, gpu->workgroup[0]), CLEARING_INVOCATIONS);
    }
    for (uint32_t slots = 0; status == WEFT_OK && (!gpu || slots < gpu->buffers) &&
                             weft_clearing_next(plan, nodes, clearing);
         slots++) {
        const size_t left = plan->stores[clearing->store].bytes - clearing->done;
        const WeftSlot slot = {.kind = WEFT_SLOT_STORE,
                               .index = (uint32_t)clearing->store,
                               .offset = clearing->done,
                               .size = gpu ? WEFT_MIN(left, weft_gpu_binding_bytes(gpu)) : left};
        clear_slot(&writer, slot);
        clearing->done += slot.size;
    }
    status = weft_pass_end(&writer, status, err);
    *info = (WeftPassInfo){pass->kernel, lines, 1};
    return status;
}
