#include "zeta/ir/feedback.h"

/* A glow that decays would end among the denormal numbers, which are slow on a CPU and zero on many
 * GPUs. So a sample below this is kept as zero. Even its cube is a normal number. A NaN, which
 * would stay for ever, is kept as zero too. */
static const double FAINTEST = 0x1p-40;

static WeftValue read_here(WeftIr *body, const WeftPipeline *pipeline, WeftChannel channel)
{
    const WeftValue x = weft_stage_coord(body, 0);
    return weft_stage_read(body, pipeline, channel, x, weft_stage_coord(body, 1));
}

static WeftStage stage_like(const WeftStage *model, const char *label, uint32_t channels)
{
    WeftStage stage = {
        .label = label, .width = model->width, .height = model->height, .channels = channels};
    for (uint32_t c = 0; c < channels; c++)
        stage.types[c] = WEFT_F32;
    return stage;
}

WeftStatus weft_pipeline_open_loop(WeftPipeline *pipeline, WeftChannel like, uint32_t plane,
                                   uint32_t count, uint32_t *index, WeftError *err)
{
    WeftStage stage = stage_like(&pipeline->stages[like.stage], "the frame before", count);
    stage.kind = WEFT_STAGE_PREVIOUS;
    stage.age = 1;
    stage.plane = plane;
    return weft_pipeline_add(pipeline, &stage, index, err);
}

WeftStatus weft_pipeline_start_with(WeftPipeline *pipeline, WeftChannel first, WeftChannel later,
                                    WeftChannel *out, WeftError *err)
{
    WeftStage stage = stage_like(&pipeline->stages[first.stage], "from the last frame", 1);
    WeftIr *body = stage.body = weft_ir_create(stage.label);
    if (!body)
        return weft_fail_memory(err);
    const WeftValue starts =
        weft_stage_uniform(body, pipeline, (WeftUniform){.kind = WEFT_UNIFORM_FIRST});
    const WeftValue start = read_here(body, pipeline, first);
    weft_stage_output(body, 0,
                      weft_ir_select(body, starts, start, read_here(body, pipeline, later)));
    *out = (WeftChannel){0, 0};
    return weft_pipeline_add(pipeline, &stage, &out->stage, err);
}

WeftStatus weft_pipeline_close_loop(WeftPipeline *pipeline, uint32_t index, bool clamps,
                                    WeftChannel planes[WEFT_MAX_CHANNELS], WeftError *err)
{
    const WeftStage *open = &pipeline->stages[index];
    WeftChannel *held = planes + open->plane;
    WeftStage stage = stage_like(open, "keep for the next frame", open->channels);
    WeftIr *body = stage.body = weft_ir_create(stage.label);
    if (!body)
        return weft_fail_memory(err);
    const WeftValue zero = weft_ir_float(body, WEFT_F32, 0);
    const WeftValue faintest = weft_ir_float(body, WEFT_F32, FAINTEST);
    for (uint32_t c = 0; c < stage.channels; c++) {
        WeftValue value = read_here(body, pipeline, held[c]);
        if (clamps)
            value = weft_ir_clamp(body, value, zero, weft_ir_float(body, WEFT_F32, 1));
        const WeftValue size = clamps ? value : weft_ir_unary(body, WEFT_OP_ABS, value);
        const WeftValue counts = weft_ir_binary(body, WEFT_OP_LE, faintest, size);
        weft_stage_output(body, c, weft_ir_select(body, counts, value, zero));
    }
    uint32_t source = 0;
    const WeftStatus status = weft_pipeline_add(pipeline, &stage, &source, err);
    if (status != WEFT_OK)
        return status;
    pipeline->stages[index].source = source;
    for (uint32_t c = 0; c < stage.channels; c++)
        held[c] = (WeftChannel){source, c};
    return WEFT_OK;
}

void weft_pipeline_spread_needs(const WeftPipeline *pipeline, uint8_t *needed)
{
    for (bool again = true; again;) {
        again = false;
        for (size_t i = pipeline->stage_count; i-- > 0;) {
            const WeftStage *stage = &pipeline->stages[i];
            if (stage->kind == WEFT_STAGE_PREVIOUS && stage->source) {
                again |= (needed[i] & ~needed[stage->source]) != 0;
                needed[stage->source] |= needed[i];
            }
            WeftChannel read;
            for (uint32_t at = 0; needed[i] && weft_stage_next_read(stage, &at, &read);)
                needed[read.stage] |= (uint8_t)(1U << read.index);
        }
    }
}
