/* The mean of a window along one axis, at a cost that does not grow with the window. */
#include <math.h>

#include "zeta/ir/pipeline.h"

/* Up to this radius, adding the window up is quicker than a running sum. */
static const int32_t DIRECT_RADIUS[2] = {8, 5};

static WeftValue read_along(WeftIr *body, const WeftPipeline *pipeline, WeftChannel channel,
                            uint32_t axis, int32_t offset)
{
    WeftValue at[2] = {weft_stage_coord(body, 0), weft_stage_coord(body, 1)};
    at[axis] = weft_ir_binary(body, WEFT_OP_ADD, at[axis], weft_ir_int(body, WEFT_I32, offset));
    return weft_stage_read(body, pipeline, channel, at[0], at[1]);
}

static WeftValue with_float(WeftIr *body, WeftOp op, WeftValue value, double constant)
{
    return weft_ir_binary(body, op, value, weft_ir_float(body, WEFT_F32, constant));
}

static WeftStatus add(WeftPipeline *pipeline, WeftStage *stage, WeftValue value, WeftChannel *out,
                      WeftError *err)
{
    stage->types[0] = weft_ir_type(stage->body, value);
    weft_stage_output(stage->body, 0, value);
    *out = (WeftChannel){0, 0};
    return weft_pipeline_add(pipeline, stage, &out->stage, err);
}

/* Sums are integers, which unlike floats give the same differences wherever a thread starts. */
static WeftStatus add_running_sum(WeftPipeline *pipeline, WeftStage stage, WeftChannel *channel,
                                  uint32_t axis, int32_t radius, double scale, WeftError *err)
{
    WeftIr *body = stage.body = weft_ir_create("running sum");
    if (!body)
        return weft_fail_memory(err);
    stage.label = axis == 0 ? "running sum x" : "running sum y";
    stage.scan = axis == 0 ? WEFT_SCAN_X : WEFT_SCAN_Y;
    *(axis == 0 ? &stage.width : &stage.height) += 2 * radius + 1;
    WeftValue value = read_along(body, pipeline, *channel, axis, -radius - 1);
    value = weft_ir_clamp(body, value, weft_ir_float(body, WEFT_F32, -WEFT_BOX_LIMIT),
                          weft_ir_float(body, WEFT_F32, WEFT_BOX_LIMIT));
    value = with_float(body, WEFT_OP_ADD, with_float(body, WEFT_OP_MUL, value, scale), 0.5);
    return add(pipeline, &stage, weft_ir_cast(body, WEFT_I32, value), channel, err);
}

WeftStatus weft_pipeline_box(WeftPipeline *pipeline, WeftChannel channel, uint32_t axis,
                             int32_t radius, WeftChannel *out, WeftError *err)
{
    *out = channel;
    if (radius == 0)
        return WEFT_OK;
    const WeftStage *source = &pipeline->stages[channel.stage];
    WeftStage stage = {.label = axis == 0 ? "box x" : "box y",
                       .width = source->width,
                       .height = source->height,
                       .channels = 1};
    const int32_t window = 2 * radius + 1;
    const bool direct = radius <= DIRECT_RADIUS[axis];
    const double scale =
        direct ? 1 : exp2(floor(log2(INT32_MAX / (window * (WEFT_BOX_LIMIT + 1.0)))));
    const WeftStatus status =
        direct ? WEFT_OK : add_running_sum(pipeline, stage, &channel, axis, radius, scale, err);
    if (status != WEFT_OK)
        return status;
    WeftIr *body = stage.body = weft_ir_create(stage.label);
    if (!body)
        return weft_fail_memory(err);

    WeftValue sum = read_along(body, pipeline, channel, axis, direct ? -radius : window);
    for (int32_t offset = 1 - radius; direct && offset <= radius; offset++)
        sum = weft_ir_binary(body, WEFT_OP_ADD, sum,
                             read_along(body, pipeline, channel, axis, offset));
    if (!direct)
        sum = weft_ir_binary(body, WEFT_OP_SUB, sum, read_along(body, pipeline, channel, axis, 0));
    const WeftValue mean =
        with_float(body, WEFT_OP_MUL, weft_ir_cast(body, WEFT_F32, sum), 1 / (window * scale));
    return add(pipeline, &stage, mean, out, err);
}
