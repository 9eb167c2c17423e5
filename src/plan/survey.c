/* What a filter needs besides the frame that is being made, as its stages show. */
#include "plan/survey.h"

#include "plan/samples.h"

static bool has_stage(const WeftPicture *picture, uint32_t stage)
{
    for (int p = 0; p < 4; p++)
        if ((picture->samples->present >> p & 1) &&
            picture->samples->planes[p].channel.stage == stage)
            return true;
    return false;
}

/* Stages of other frames are shared, so one that a filter reads or gives need not be its own. */
static unsigned traits_of_use(const WeftPipeline *pipeline, const WeftSurvey *survey,
                              uint32_t index)
{
    for (size_t i = 0; i < survey->input_count; i++)
        if (has_stage(&survey->inputs[i], index))
            return 0;
    const WeftStage *stage = &pipeline->stages[index];
    int32_t back = 0, ahead = 0;
    weft_pipeline_reach(pipeline, stage->moved_by, &back, &ahead);
    return (back || stage->kind == WEFT_STAGE_PAST ? WEFT_TRAIT_PAST : 0) |
           (ahead ? WEFT_TRAIT_FUTURE : 0);
}

static unsigned traits_of_stage(const WeftPipeline *pipeline, const WeftSurvey *survey,
                                uint32_t index)
{
    const WeftStage *stage = &pipeline->stages[index];
    unsigned traits = traits_of_use(pipeline, survey, index);
    if (stage->kind == WEFT_STAGE_PREVIOUS && !stage->moved_by)
        traits |= WEFT_TRAIT_FEEDBACK | WEFT_TRAIT_PAST;
    /* The only input that a filter adds is a live table. */
    if (stage->kind == WEFT_STAGE_INPUT && !stage->moved_by)
        traits |= WEFT_TRAIT_TIME;
    for (uint32_t c = 0; c < stage->channels; c++)
        if (stage->types[c] == WEFT_F32 || stage->kind == WEFT_STAGE_TAPS)
            traits |= WEFT_TRAIT_COSTLY;
    WeftChannel read;
    for (uint32_t at = 0; stage->body && weft_stage_next_read(stage, &at, &read);)
        traits |= traits_of_use(pipeline, survey, read.stage);
    for (WeftValue v = 1; stage->body && v < stage->body->inst_count; v++)
        if (stage->body->insts[v].op == WEFT_OP_UNIFORM)
            traits |= WEFT_TRAIT_TIME;
    return traits;
}

unsigned weft_canvas_survey(const WeftCanvas *canvas, const WeftSurvey *survey)
{
    const WeftSamples *result = survey->result->samples;
    unsigned traits = 0;
    for (size_t i = survey->first_stage; i < canvas->pipeline.stage_count; i++)
        traits |= traits_of_stage(&canvas->pipeline, survey, (uint32_t)i);
    for (int p = 0; p < 4; p++)
        if (result->present >> p & 1)
            traits |= traits_of_use(&canvas->pipeline, survey, result->planes[p].channel.stage);
    return traits;
}
