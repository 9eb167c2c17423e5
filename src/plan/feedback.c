#include "plan/feedback.h"

#include "media/transfer.h"
#include "plan/inspect.h"
#include "zeta/ir/feedback.h"

bool weft_result_is_light(const WeftZetaImage *result)
{
    return result->kind == WEFT_IMAGE_RGB && result->retagged &&
           result->transfer == WEFT_TRANSFER_LINEAR;
}

bool weft_canvas_is_opaque(const WeftCanvas *canvas, WeftChannel alpha)
{
    const WeftInterval range = canvas->notes[alpha.stage].ranges[alpha.index];
    /* The weights of a blur add up to 1 only as nearly as f32 lets them. */
    return !range.maybe_nan && range.low > 1 - 5e-6 && range.high < 1 + 5e-6;
}

static bool is_open(const WeftStage *stage)
{
    return stage->kind == WEFT_STAGE_PREVIOUS && !stage->source && !stage->moved_by;
}

/* The note has a range for each plane of the filter's result. A loop that is closed already holds
 * something else, which is not clamped. */
void weft_loop_ranges(const WeftStage *stage, WeftStageNote *note)
{
    for (uint32_t c = 0; c < stage->channels; c++) {
        const WeftInterval assumed = note->ranges[stage->plane + c];
        const bool holds = is_open(stage) || assumed.low == assumed.high;
        note->ranges[c] = holds ? assumed : weft_type_range(WEFT_F32);
    }
}

static bool loops_are_opaque(const WeftCanvas *canvas, size_t first_stage,
                             const WeftZetaImage *result)
{
    for (size_t i = first_stage; i < canvas->pipeline.stage_count; i++) {
        const WeftStage *stage = &canvas->pipeline.stages[i];
        if (stage->kind != WEFT_STAGE_PREVIOUS || stage->moved_by ||
            stage->plane + stage->channels <= WEFT_ALPHA)
            continue;
        const WeftChannel alpha = is_open(stage)
                                      ? result->planes[WEFT_ALPHA].channel
                                      : (WeftChannel){stage->source, stage->channels - 1};
        if (!weft_canvas_is_opaque(canvas, alpha))
            return false;
    }
    return true;
}

/* Closes those that the result depends on. A plane that is not read back stays as it is. */
static WeftStatus close_loops(WeftPipeline *pipeline, size_t first_stage, bool clamps,
                              WeftZetaImage *result, WeftError *err)
{
    const size_t count = pipeline->stage_count;
    uint8_t *needed = WEFT_NEW(&pipeline->arena, uint8_t, count);
    if (!needed)
        return weft_fail_memory(err);
    const int plane_count = result->kind == WEFT_IMAGE_PLANE ? 1 : 4;
    WeftChannel planes[WEFT_MAX_CHANNELS] = {{0}};
    for (int p = 0; p < plane_count; p++) {
        planes[p] = result->planes[p].channel;
        needed[planes[p].stage] |= (uint8_t)(1U << planes[p].index);
    }
    weft_inspect_mark_needs(pipeline, first_stage, needed);
    weft_pipeline_spread_needs(pipeline, needed);
    WeftStatus status = WEFT_OK;
    for (size_t i = first_stage; i < count && status == WEFT_OK; i++) {
        if (needed[i] && is_open(&pipeline->stages[i]))
            status = weft_pipeline_close_loop(pipeline, (uint32_t)i, clamps, planes, err);
    }
    for (int p = 0; p < plane_count; p++)
        result->planes[p].channel = planes[p];
    return status;
}

WeftStatus weft_canvas_build_filter(WeftCanvas *canvas, const WeftZeta *zeta,
                                    const WeftZetaArg *args, const WeftLayout *layout,
                                    WeftZetaImage *out, WeftError *err)
{
    WeftPipeline *pipeline = &canvas->pipeline;
    /* Alpha that went round a loop would never be known to be opaque, and the file would gain a
     * plane. So what comes back is first taken to be opaque, which is right if what goes in then
     * is. */
    for (bool is_guess = true;; is_guess = false) {
        const size_t first_stage = pipeline->stage_count;
        WeftStatus status = weft_zeta_build_filter(zeta, args, pipeline, out, err);
        if (status != WEFT_OK)
            return status;
        const bool clamps = !layout->unbounded && !weft_result_is_light(out);
        const WeftInterval any = clamps ? (WeftInterval){0, 1, false} : weft_type_range(WEFT_F32);
        const WeftStageNote note = {
            .largest = weft_layout_largest(layout),
            .ranges = {any, any, any, is_guess ? (WeftInterval){1, 1, false} : any}};
        status = weft_canvas_settle(canvas, &note, err);
        if (status == WEFT_OK && is_guess && !loops_are_opaque(canvas, first_stage, out)) {
            weft_inspect_forget(pipeline, first_stage);
            continue;
        }
        if (status == WEFT_OK)
            status = close_loops(pipeline, first_stage, clamps, out, err);
        return status == WEFT_OK ? weft_canvas_settle(canvas, &note, err) : status;
    }
}

WeftStatus weft_nodes_keep_loops(WeftNodes *nodes, WeftError *err)
{
    WeftPipeline *pipeline = &nodes->canvas->pipeline;
    uint8_t *needed = WEFT_NEW(&pipeline->arena, uint8_t, nodes->count);
    if (!needed)
        return weft_fail_memory(err);
    for (uint32_t i = 0; i < nodes->count; i++)
        needed[i] = (uint8_t)nodes->items[i].live;
    weft_pipeline_spread_needs(pipeline, needed);
    for (uint32_t i = 0; i < nodes->count; i++) {
        const WeftStage *stage = &pipeline->stages[i];
        if (stage->kind != WEFT_STAGE_PREVIOUS || !needed[i])
            continue;
        /* Lowering never asks for this: it ends a kernel ahead of a filter that looks forward. */
        if (stage->moved_by)
            return weft_fail(
                err, WEFT_INVALID,
                "%s: it builds on earlier frames, so a filter in the same kernel cannot look "
                "at its later frames",
                nodes->canvas->notes[i].filter);
        nodes->items[stage->source].live |= needed[i];
    }
    return WEFT_OK;
}
