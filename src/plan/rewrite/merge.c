/* Merges colour matrices. Where no clamp stands between two stages that each mix the channels of
 * one pixel, the first moves into the second, and fixed point then multiplies the matrices out. */
#include "plan/canvas.h"

static bool is_own_pixel(const WeftIr *body, const WeftInst *read)
{
    for (uint32_t axis = 0; axis < 2; axis++) {
        const WeftInst *coordinate = &body->insts[read->args[axis]];
        if (coordinate->op != WEFT_OP_COORD || coordinate->ref != axis)
            return false;
    }
    return true;
}

/* Whether the stage gives weighted sums of more than one channel of its own pixel. */
static bool is_matrix(const WeftCanvas *canvas, uint32_t index, bool may_clamp)
{
    const WeftStage *stage = &canvas->pipeline.stages[index];
    const WeftIr *body = stage->body;
    if (!body || stage->scan || stage->fold || canvas->notes[index].role != WEFT_ROLE_GENERAL)
        return false;
    bool mixes = false;
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        const bool by_constant = weft_ir_constant(body, inst->args[0], NULL) ||
                                 weft_ir_constant(body, inst->args[1], NULL);
        const WeftOp op = inst->op;
        const bool adds = op == WEFT_OP_ADD || op == WEFT_OP_SUB;
        mixes |= adds && !by_constant;
        const bool allowed = adds || op == WEFT_OP_CONST || op == WEFT_OP_COORD ||
                             op == WEFT_OP_OUTPUT || (op == WEFT_OP_MUL && by_constant) ||
                             (op == WEFT_OP_READ && is_own_pixel(body, inst)) ||
                             ((op == WEFT_OP_MIN || op == WEFT_OP_MAX) && may_clamp);
        if (!allowed)
            return false;
    }
    return mixes;
}

typedef struct Merger {
    uint32_t source;
    const WeftIr *body; /* The source's. */
    WeftValue outputs[WEFT_MAX_CHANNELS];
} Merger;

static bool replace_read(const WeftCopy *copy, WeftValue value)
{
    Merger *merger = copy->user;
    const WeftInst *inst = &copy->from->insts[value];
    if (inst->op != WEFT_OP_READ || inst->ref != merger->source)
        return false;
    if (!merger->outputs[inst->imm.u])
        weft_body_splice(copy->to, merger->body, NULL, merger->outputs);
    copy->map[value] = merger->outputs[inst->imm.u];
    return true;
}

WeftStatus weft_canvas_merge(WeftCanvas *canvas, uint32_t index, WeftError *err)
{
    WeftStage *stage = &canvas->pipeline.stages[index];
    const bool mixes = is_matrix(canvas, index, true);
    WeftChannel read;
    for (uint32_t at = 0; mixes && weft_stage_next_read(stage, &at, &read);) {
        const WeftStage *source = &canvas->pipeline.stages[read.stage];
        if (source->width != stage->width || source->height != stage->height ||
            !is_matrix(canvas, read.stage, false))
            continue;
        WeftIr *body = NULL;
        const WeftStatus status = weft_body_copy(
            stage->body, replace_read, &(Merger){read.stage, source->body, {0}}, &body, err);
        if (status != WEFT_OK)
            return status;
        weft_ir_destroy(stage->body);
        stage->body = body;
        stage->label = weft_arena_printf(&canvas->pipeline.arena, "%s merged with %s", stage->label,
                                         source->label);
        return stage->label ? weft_ir_remove_dead(&stage->body, err) : weft_fail_memory(err);
    }
    return WEFT_OK;
}
