#include "zeta/ir/pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "zeta/ir/builder.h"

void weft_pipeline_release(WeftPipeline *pipeline)
{
    if (!pipeline)
        return;
    for (size_t i = 0; i < pipeline->stage_count; i++)
        weft_ir_destroy(pipeline->stages[i].body);
    free(pipeline->stages);
    free(pipeline->uniforms);
    free(pipeline->moments);
    weft_arena_release(&pipeline->arena);
    *pipeline = (WeftPipeline){0};
}

WeftStatus weft_pipeline_add(WeftPipeline *pipeline, const WeftStage *stage, uint32_t *index,
                             WeftError *err)
{
    WeftStage copy = *stage; /* `stage` may be one of those that are about to move. */
    const char *label = copy.label ? copy.label : "stage";
    WeftStatus status = copy.kind == WEFT_STAGE_COMPUTED ? weft_ir_status(copy.body, err) : WEFT_OK;
    if (status != WEFT_OK)
        goto failed;
    if (pipeline->stage_count >= WEFT_MAX_STAGES) {
        status = weft_fail(err, WEFT_INVALID, "%s: the filters make more than %d images", label,
                           WEFT_MAX_STAGES);
        goto failed;
    }
    copy.label = weft_arena_string(&pipeline->arena, label, strlen(label));
    if (!copy.label ||
        !WEFT_GROW(pipeline->stages, pipeline->stage_capacity, pipeline->stage_count + 1)) {
        status = weft_fail_memory(err);
        goto failed;
    }
    *index = (uint32_t)pipeline->stage_count;
    pipeline->stages[pipeline->stage_count++] = copy;
    return WEFT_OK;
failed:
    weft_ir_destroy(copy.body);
    return status;
}

bool weft_stage_next_read(const WeftStage *stage, uint32_t *cursor, WeftChannel *out)
{
    if (stage->kind == WEFT_STAGE_INPUT || stage->kind == WEFT_STAGE_PREVIOUS)
        return false;
    if (stage->kind != WEFT_STAGE_COMPUTED) {
        *out = (WeftChannel){stage->source, (*cursor)++};
        return out->index < stage->channels;
    }
    while (++*cursor < stage->body->inst_count) {
        const WeftInst *inst = &stage->body->insts[*cursor];
        if (inst->op == WEFT_OP_READ) {
            *out = (WeftChannel){inst->ref, (uint32_t)inst->imm.u};
            return true;
        }
    }
    return false;
}

WeftValue weft_stage_coord(WeftIr *body, uint32_t axis)
{
    return weft_ir_append(body, (WeftInst){.op = WEFT_OP_COORD, .type = WEFT_I32, .ref = axis});
}

WeftValue weft_stage_uniform(WeftIr *body, WeftPipeline *pipeline, WeftUniform uniform)
{
    uint32_t index = 0;
    for (; index < pipeline->uniform_count; index++) {
        const WeftUniform *other = &pipeline->uniforms[index];
        if (other->kind == uniform.kind && other->input == uniform.input &&
            other->moment == uniform.moment && other->control == uniform.control &&
            other->slot == uniform.slot && other->type == uniform.type &&
            other->low == uniform.low && other->high == uniform.high)
            break;
    }
    if (index == pipeline->uniform_count) {
        if (!WEFT_GROW(pipeline->uniforms, pipeline->uniform_capacity, index + 1))
            return weft_ir_fail(body, WEFT_NO_MEMORY);
        pipeline->uniforms[pipeline->uniform_count++] = uniform;
    }
    const WeftType type = uniform.kind == WEFT_UNIFORM_OPTION  ? uniform.type
                          : uniform.kind == WEFT_UNIFORM_INDEX ? WEFT_I32
                          : uniform.kind == WEFT_UNIFORM_FIRST ? WEFT_BOOL
                                                               : WEFT_F32;
    return weft_ir_append(body, (WeftInst){.op = WEFT_OP_UNIFORM, .type = type, .ref = index});
}

WeftValue weft_stage_read(WeftIr *body, const WeftPipeline *pipeline, WeftChannel channel,
                          WeftValue x, WeftValue y)
{
    if (channel.stage >= pipeline->stage_count ||
        channel.index >= pipeline->stages[channel.stage].channels)
        return weft_ir_fail(body, WEFT_FAILED);
    return weft_ir_append(body,
                          (WeftInst){.op = WEFT_OP_READ,
                                     .type = pipeline->stages[channel.stage].types[channel.index],
                                     .args = {x, y},
                                     .ref = channel.stage,
                                     .imm.u = channel.index});
}

void weft_stage_output(WeftIr *body, uint32_t index, WeftValue value)
{
    weft_ir_append(body, (WeftInst){.op = WEFT_OP_OUTPUT, .args = {value}, .ref = index});
}
