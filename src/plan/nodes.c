#include "plan/nodes.h"

#include <stdlib.h>

#include "plan/feedback.h"
#include "zeta/ir/ops.h"

static WeftStatus drop_unused_channels(WeftStage *stage, unsigned live, WeftError *err)
{
    for (WeftValue v = 1; v < stage->body->inst_count; v++) {
        WeftInst *inst = &stage->body->insts[v];
        if (inst->op == WEFT_OP_OUTPUT && !(live >> inst->ref & 1))
            inst->op = WEFT_OP_NONE;
    }
    return weft_ir_remove_dead(&stage->body, err);
}

WeftStatus weft_nodes_create(WeftCanvas *canvas, WeftNodes *nodes, WeftError *err)
{
    const uint32_t count = (uint32_t)canvas->pipeline.stage_count;
    WeftArena *arena = &canvas->pipeline.arena;
    *nodes = (WeftNodes){.canvas = canvas,
                         .items = WEFT_NEW(arena, WeftNode, count),
                         .nests = WEFT_NEW(arena, WeftNest, count)};
    if (!nodes->items || !nodes->nests)
        return weft_fail_memory(err);
    nodes->count = count;

    for (uint32_t i = 0; i < count; i++) {
        WeftNode *node = &nodes->items[i];
        node->stage = canvas->pipeline.stages[i];
        node->stage.body = NULL;
        node->note = &canvas->notes[i];
        node->host = i;
        if (node->note->role == WEFT_ROLE_SINK)
            node->live = (1U << node->stage.channels) - 1;
    }
    WeftStatus status = weft_nodes_keep_loops(nodes, err);
    for (uint32_t i = count; status == WEFT_OK && i-- > 0;) {
        WeftStage *stage = &canvas->pipeline.stages[i];
        const WeftNode *node = &nodes->items[i];
        if (!node->live)
            continue;
        const bool computed = stage->kind == WEFT_STAGE_COMPUTED;
        status = computed ? drop_unused_channels(stage, node->live, err) : WEFT_OK;
        if (status != WEFT_OK)
            return status;
        WeftChannel read;
        for (uint32_t cursor = 0; weft_stage_next_read(stage, &cursor, &read);)
            nodes->items[read.stage].live |= (1U << read.index) & (computed ? ~0U : node->live);
    }
    return status;
}

void weft_nodes_release(WeftNodes *nodes)
{
    for (uint32_t i = 0; i < nodes->count; i++)
        weft_ir_destroy(nodes->items[i].stage.body);
    *nodes = (WeftNodes){0};
}

uint32_t weft_nodes_stored(const WeftNodes *nodes, uint32_t index)
{
    const WeftStage *stage = &nodes->items[index].stage;
    return stage->kind == WEFT_STAGE_TAPS ? stage->source : index;
}

bool weft_sinks_meet(const WeftNodes *nodes, uint32_t a, uint32_t b, uint8_t *reached)
{
    for (uint32_t i = 0; i < nodes->count; i++)
        reached[i] = (uint8_t)((i == a) | (i == b) << 1);
    for (uint32_t i = nodes->count; i-- > 0;) {
        const WeftNode *node = &nodes->items[i];
        if (node->keep == WEFT_KEEP_RING && reached[i] == 3)
            return true;
        const bool follows = node->keep == WEFT_KEEP_RING || node->keep == WEFT_KEEP_OUTPUT;
        WeftChannel read;
        for (uint32_t at = 0; follows && weft_stage_next_read(&node->stage, &at, &read);)
            reached[weft_nodes_stored(nodes, read.stage)] |= reached[i];
    }
    return false;
}

bool weft_node_hint(void *user, const WeftIr *ir, const WeftInst *inst, WeftInterval *out)
{
    (void)ir;
    const WeftNodePlace *place = user;
    if (inst->op == WEFT_OP_READ) {
        *out = place->nodes->items[inst->ref].edges[inst->imm.u].stored;
        return true;
    }
    return weft_canvas_given_range(place->nodes->canvas, place->index, inst, out);
}

WeftInterval *weft_node_ranges(const WeftNodes *nodes, uint32_t index)
{
    const WeftIr *body = nodes->items[index].stage.body;
    WeftInterval *ranges = calloc(body->inst_count, sizeof *ranges);
    WeftNodePlace place = {nodes, index};
    if (ranges)
        weft_ir_ranges(body, &(WeftRangeHints){weft_node_hint, &place}, ranges);
    return ranges;
}

/* Addresses are short, so a value that takes more than `*budget` steps is not one. */
static bool evaluate(const WeftIr *body, WeftValue value, uint32_t axis, int32_t position,
                     int *budget, WeftScalar *out)
{
    const WeftInst *inst = &body->insts[value];
    const WeftOpInfo *info = weft_op_info(inst->op);
    if (inst->op == WEFT_OP_CONST || inst->op == WEFT_OP_COORD) {
        *out = inst->op == WEFT_OP_CONST ? inst->imm : (WeftScalar){.i = position};
        return inst->op == WEFT_OP_CONST || inst->ref == axis;
    }
    if (info->op_class != WEFT_CLASS_ARITHMETIC || --*budget < 0)
        return false;
    WeftScalar args[3] = {{0}};
    for (int i = 0; i < info->operands; i++) {
        if (!evaluate(body, inst->args[i], axis, position, budget, &args[i]))
            return false;
    }
    *out = weft_op_evaluate(inst->op, inst->type, body->insts[inst->args[0]].type, args[0], args[1],
                            args[2]);
    return true;
}

bool weft_value_along(const WeftIr *body, WeftValue value, uint32_t axis, int32_t position,
                      WeftScalar *out)
{
    int budget = 32;
    WeftScalar unwanted;
    return evaluate(body, value, axis, position, &budget, out ? out : &unwanted);
}

/* Whether that coordinate, and no other, decides `value`. */
static bool follows(const WeftIr *body, WeftValue value, uint32_t axis)
{
    return weft_value_along(body, value, axis, 0, NULL) &&
           !weft_value_along(body, value, 1 - axis, 0, NULL);
}

bool weft_read_is_of_columns(const WeftIr *body, const WeftInst *read)
{
    return follows(body, read->args[0], 1) && follows(body, read->args[1], 0);
}

bool weft_body_reads_columns(const WeftIr *body)
{
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op == WEFT_OP_READ && weft_read_is_of_columns(body, inst))
            return true;
    }
    return false;
}

bool weft_node_works_in_blocks(const WeftNode *node)
{
    /* A longer body is not held up by its loads, and its copies would be slow to compile. */
    enum { LONGEST = 160 };
    const WeftIr *body = node->stage.body;
    return body && !node->stage.scan && !node->stage.fold && body->inst_count <= LONGEST &&
           weft_body_is_straight(body) && weft_body_reads_columns(body);
}
