/* Images of other frames.
 *
 * An image of another frame is either kept from when it was made, or made again from that frame's
 * inputs, which the runner holds on to without copying them. The future can only be had the second
 * way. The past is too, if making the image is hardly more than reading it. */
#include <stdlib.h>

#include "zeta/ir/pipeline.h"

/* Unpacking a channel and making it a float take about this many instructions. */
enum { CHEAP_INSTS = 12 };

void weft_pipeline_reach(const WeftPipeline *pipeline, uint32_t moment, int32_t *back,
                         int32_t *ahead)
{
    /* A step that stops at an end of the stream leaves the next, the other way, its full length. */
    for (int32_t low = 0, high = 0; moment; moment = pipeline->moments[moment - 1].then) {
        low = WEFT_MIN(low + pipeline->moments[moment - 1].offset, 0);
        high = WEFT_MAX(high + pipeline->moments[moment - 1].offset, 0);
        *back = WEFT_MAX(*back, -low);
        *ahead = WEFT_MAX(*ahead, high);
    }
}

WeftStatus weft_pipeline_moment(WeftPipeline *pipeline, WeftMoment moment, uint32_t *out,
                                WeftError *err)
{
    *out = moment.then;
    if (moment.offset == 0)
        return WEFT_OK;
    /* Two steps the same way stop at the same end of the stream as one would. */
    const WeftMoment next = moment.then ? pipeline->moments[moment.then - 1] : (WeftMoment){0};
    if ((next.offset < 0) == (moment.offset < 0))
        moment = (WeftMoment){moment.offset + next.offset, next.then};
    for (*out = 1; *out <= pipeline->moment_count; ++*out) {
        const WeftMoment *other = &pipeline->moments[*out - 1];
        if (other->offset == moment.offset && other->then == moment.then)
            return WEFT_OK;
    }
    if (!WEFT_GROW(pipeline->moments, pipeline->moment_capacity, *out))
        return weft_fail_memory(err);
    pipeline->moments[pipeline->moment_count] = moment;
    int32_t back = 0, ahead = 0;
    weft_pipeline_reach(pipeline, *out, &back, &ahead);
    if (back > WEFT_MAX_PAST || ahead > WEFT_MAX_PAST)
        return weft_fail(err, WEFT_INVALID, "cannot look %d frames %s; the most is %d",
                         (int)WEFT_MAX(back, ahead), back > ahead ? "back" : "ahead",
                         WEFT_MAX_PAST);
    pipeline->moment_count++;
    return WEFT_OK;
}

/* The steps of `first`, and then those of `second`. */
static WeftStatus join(WeftPipeline *pipeline, uint32_t first, uint32_t second, uint32_t *out,
                       WeftError *err)
{
    *out = second;
    if (!first)
        return WEFT_OK;
    WeftMoment step = pipeline->moments[first - 1];
    const WeftStatus status = join(pipeline, step.then, second, &step.then, err);
    return status == WEFT_OK ? weft_pipeline_moment(pipeline, step, out, err) : status;
}

/* Sets `copies[i]` for each stage that `last` is computed from, itself included, and says whether
 * they are all cheap. */
static bool mark_sources(const WeftPipeline *pipeline, uint32_t last, uint32_t *copies)
{
    bool cheap = true;
    copies[last] = 1;
    for (uint32_t i = last + 1; i-- > 0;) {
        const WeftStage *stage = &pipeline->stages[i];
        if (!copies[i] || stage->kind == WEFT_STAGE_INPUT)
            continue;
        uint32_t reads = 0;
        WeftChannel read;
        for (uint32_t at = 0;
             stage->kind != WEFT_STAGE_PAST && weft_stage_next_read(stage, &at, &read); reads++)
            copies[read.stage] = 1;
        cheap = cheap && stage->body && !stage->scan && !stage->fold && reads <= stage->channels &&
                stage->body->inst_count <= CHEAP_INSTS * stage->channels;
    }
    return cheap;
}

static WeftStatus retime_body(WeftPipeline *pipeline, WeftStage *stage, const uint32_t *copies,
                              WeftError *err)
{
    const WeftIr *from = stage->body;
    WeftValue *map = calloc(from->inst_count, sizeof *map);
    uint32_t *arrays = calloc(from->array_count + 1, sizeof *arrays);
    WeftIr *to = stage->body = weft_ir_create(from->name);
    WeftStatus status = map && arrays && to ? WEFT_OK : weft_fail_memory(err);
    for (WeftValue v = 1; map && arrays && to && v < from->inst_count && status == WEFT_OK; v++) {
        const WeftInst *inst = &from->insts[v];
        if (inst->op == WEFT_OP_READ) {
            const WeftChannel channel = {copies[inst->ref], (uint32_t)inst->imm.u};
            map[v] = weft_stage_read(to, pipeline, channel, map[inst->args[0]], map[inst->args[1]]);
        } else if (inst->op == WEFT_OP_UNIFORM) {
            WeftUniform uniform = pipeline->uniforms[inst->ref];
            status = join(pipeline, stage->moved_by, uniform.moment, &uniform.moment, err);
            map[v] = weft_stage_uniform(to, pipeline, uniform);
        } else {
            map[v] = weft_ir_import(to, from, v, map, arrays);
        }
    }
    free(arrays);
    free(map);
    if (status != WEFT_OK)
        weft_ir_destroy(to);
    return status;
}

static WeftStatus remake(WeftPipeline *pipeline, uint32_t last, uint32_t moment, uint32_t *out,
                         WeftError *err);

static WeftStatus remake_stage(WeftPipeline *pipeline, uint32_t index, uint32_t moment,
                               uint32_t *copies, WeftError *err)
{
    WeftStage stage = pipeline->stages[index];
    WeftStatus status = WEFT_OK;
    if (stage.kind == WEFT_STAGE_PAST) {
        uint32_t back = 0;
        status = weft_pipeline_moment(pipeline, (WeftMoment){-(int32_t)stage.age, 0}, &back, err);
        if (status == WEFT_OK)
            status = join(pipeline, moment, back, &back, err);
        return status == WEFT_OK ? remake(pipeline, stage.source, back, &copies[index], err)
                                 : status;
    }
    for (copies[index] = index + 1; copies[index] < pipeline->stage_count; copies[index]++) {
        const WeftStage *other = &pipeline->stages[copies[index]];
        if (other->moved_by == moment && other->original == index)
            return WEFT_OK;
    }
    stage.original = index;
    stage.moved_by = moment;
    /* A loop cannot be made again. Its copy stays open, and may be surveyed but not planned. */
    stage.source = stage.kind == WEFT_STAGE_PREVIOUS ? 0 : copies[stage.source];
    if (stage.kind == WEFT_STAGE_INPUT)
        status = join(pipeline, moment, stage.moment, &stage.moment, err);
    if (stage.body)
        status = retime_body(pipeline, &stage, copies, err);
    return status == WEFT_OK ? weft_pipeline_add(pipeline, &stage, &copies[index], err) : status;
}

static WeftStatus remake(WeftPipeline *pipeline, uint32_t last, uint32_t moment, uint32_t *out,
                         WeftError *err)
{
    uint32_t *copies = calloc(last + 1, sizeof *copies);
    if (!copies)
        return weft_fail_memory(err);
    mark_sources(pipeline, last, copies);
    WeftStatus status = WEFT_OK;
    for (uint32_t i = 0; i <= last && status == WEFT_OK; i++) {
        if (copies[i])
            status = remake_stage(pipeline, i, moment, copies, err);
    }
    *out = copies[last];
    free(copies);
    return status;
}

static WeftStatus keep(WeftPipeline *pipeline, uint32_t source, uint32_t age, uint32_t *out,
                       WeftError *err)
{
    const WeftStage *from = &pipeline->stages[source];
    const bool again = from->kind == WEFT_STAGE_PAST;
    WeftStage past = {.kind = WEFT_STAGE_PAST,
                      .label = from->label,
                      .width = from->width,
                      .height = from->height,
                      .channels = from->channels,
                      .source = again ? from->source : source,
                      .age = age + (again ? from->age : 0)};
    for (uint32_t c = 0; c < from->channels; c++)
        past.types[c] = from->types[c];
    if (past.age > WEFT_MAX_PAST)
        return weft_fail(err, WEFT_INVALID, "cannot look %d frames back; the most is %d",
                         (int)past.age, WEFT_MAX_PAST);
    for (*out = 0; *out < pipeline->stage_count; ++*out) {
        const WeftStage *other = &pipeline->stages[*out];
        if (other->kind == past.kind && other->source == past.source && other->age == past.age)
            return WEFT_OK;
    }
    return weft_pipeline_add(pipeline, &past, out, err);
}

WeftStatus weft_pipeline_shift(WeftPipeline *pipeline, WeftChannel channel, int32_t offset,
                               WeftChannel *out, WeftError *err)
{
    *out = channel;
    uint32_t moment = 0;
    const WeftStatus status = weft_pipeline_moment(pipeline, (WeftMoment){offset, 0}, &moment, err);
    if (status != WEFT_OK || offset == 0)
        return status;
    uint32_t *marks = calloc(channel.stage + 1, sizeof *marks);
    if (!marks)
        return weft_fail_memory(err);
    const bool cheap = mark_sources(pipeline, channel.stage, marks);
    free(marks);
    if (offset < 0 && !cheap)
        return keep(pipeline, channel.stage, (uint32_t)-offset, &out->stage, err);
    return remake(pipeline, channel.stage, moment, &out->stage, err);
}
