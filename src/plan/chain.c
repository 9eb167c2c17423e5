/* From a chain of filters to a plan: build the stages, rewrite them, then schedule them. */
#include <stdlib.h>

#include "plan/build.h"
#include "plan/folds.h"
#include "plan/gpu/gpu.h"
#include "plan/inspect.h"
#include "plan/pass.h"
#include "plan/survey.h"

/* The last step of a chain whose output format is given. */
static WeftStatus conform(WeftCanvas *canvas, const WeftChain *chain, WeftPicture *picture,
                          WeftError *err)
{
    const WeftVideoFormat *output = chain->output;
    WeftStatus status = WEFT_OK;
    if (picture->format.width != output->width || picture->format.height != output->height)
        status = weft_picture_resize(canvas, picture, output->width, output->height,
                                     weft_resize_kernel(WEFT_RESAMPLE_BICUBIC), err);
    if (status == WEFT_OK)
        status = weft_picture_convert(
            canvas, picture, output,
            chain->output_why ? chain->output_why : "the output asks for it", err);
    picture->format = *output;
    return status;
}

WeftStatus weft_chain_build(const WeftChain *chain, WeftCanvas *canvas, WeftPicture *out,
                            unsigned *traits, WeftError *err)
{
    WeftPicture *pictures =
        WEFT_NEW(&canvas->pipeline.arena, WeftPicture, chain->input_count + chain->step_count);
    if (!pictures)
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    size_t count = 0;
    canvas->dither = chain->dither;
    canvas->filter = "input";
    canvas->input_count = chain->input_count;
    for (; count < chain->input_count && status == WEFT_OK; count++) {
        const WeftVideoFormat *format = &chain->inputs[count];
        if (format->width < 1 || format->height < 1 || format->width > WEFT_MAX_SIDE ||
            format->height > WEFT_MAX_SIDE)
            return weft_fail(err, WEFT_INVALID, "the picture is %dx%d; each side must be 1 to %d",
                             (int)format->width, (int)format->height, WEFT_MAX_SIDE);
        status = weft_picture_unpack(canvas, (uint32_t)count, format, &pictures[count], err);
    }
    for (size_t i = 0; i < chain->step_count && status == WEFT_OK; i++, count++) {
        const WeftChainStep *step = &chain->steps[i];
        WeftPicture inputs[WEFT_MAX_FILTER_INPUTS];
        for (size_t k = 0; k < weft_filter_input_count(step->filter) && k < WEFT_MAX_FILTER_INPUTS;
             k++)
            inputs[k] = pictures[step->inputs[k]];
        canvas->filter = weft_filter_label(step->filter);
        const WeftSurvey survey = {inputs, &pictures[count], weft_filter_input_count(step->filter),
                                   canvas->pipeline.stage_count};
        status = weft_filter_apply(step->filter, canvas, inputs, &pictures[count], err);
        if (status == WEFT_OK && traits)
            traits[i] = weft_canvas_survey(canvas, &survey);
    }
    if (status != WEFT_OK)
        return status;
    canvas->filter = "output";
    *out = pictures[count - 1];
    if (chain->output)
        return conform(canvas, chain, out, err);
    return weft_picture_convert(canvas, out, &out->format, "the picture keeps its pixel format",
                                err);
}

WeftStatus weft_chain_format(const WeftChain *chain, WeftVideoFormat *out, WeftError *err)
{
    return weft_chain_survey(chain, out, NULL, err);
}

WeftStatus weft_chain_survey(const WeftChain *chain, WeftVideoFormat *out, unsigned *traits,
                             WeftError *err)
{
    WeftCanvas canvas = {0};
    WeftPicture picture = {0};
    const WeftStatus status = weft_chain_build(chain, &canvas, &picture, traits, err);
    if (status == WEFT_OK)
        *out = picture.format;
    weft_canvas_release(&canvas);
    return status;
}

static bool add_stores(WeftPlan *plan, const WeftNodes *nodes)
{
    plan->stores = WEFT_NEW(&plan->arena, WeftStore, (size_t)nodes->count * WEFT_MAX_CHANNELS);
    for (uint32_t i = 0; plan->stores && i < nodes->count; i++) {
        const WeftNode *node = &nodes->items[i];
        for (uint32_t c = 0; c < node->stage.channels && weft_node_has_stores(node); c++) {
            const size_t elements = (size_t)weft_node_pitch(node) * (size_t)node->stage.height;
            if (node->live >> c & 1)
                plan->stores[plan->store_count++] = (WeftStore){
                    {i, c}, elements * weft_type_info(node->stage.types[c])->size, node->history};
        }
    }
    return plan->stores != NULL;
}

/* Nests were made from the last to the first. Those of the sinks share the last pass. */
static WeftStatus add_passes(WeftPlan *plan, const WeftNodes *nodes, WeftError *err)
{
    WeftPassInfo *infos = WEFT_NEW(&plan->arena, WeftPassInfo, nodes->nest_count + 1);
    plan->passes = WEFT_NEW(&plan->arena, WeftPass, nodes->nest_count + 1);
    plan->info.passes = infos;
    if (!infos || !plan->passes || !add_stores(plan, nodes))
        return weft_fail_memory(err);
    WeftClearing clearing = {0};
    if (weft_clearing_next(plan, nodes, &clearing)) {
        plan->info.pass_count++;
        const WeftStatus status =
            weft_clearing_write(plan, nodes, NULL, &clearing, plan->passes, infos, err);
        if (status != WEFT_OK)
            return status;
    }
    for (uint32_t end = nodes->nest_count; end > 0;) {
        const uint32_t last = end - 1;
        end = nodes->items[nodes->nests[last].root].keep == WEFT_KEEP_OUTPUT ? 0 : last;
        const size_t index = plan->info.pass_count++;
        const WeftStatus status =
            weft_pass_write(nodes, plan, end, last, &plan->passes[index], err);
        if (status != WEFT_OK)
            return status;
        infos[index].kernel = plan->passes[index].kernel;
        if (!weft_pass_describe(plan, nodes, end, last, &infos[index]))
            return weft_fail_memory(err);
    }
    return WEFT_OK;
}

static WeftStatus schedule(WeftPlan *plan, const WeftChain *chain, WeftNodes *nodes, WeftError *err)
{
    const WeftShouldInline judge = chain->gpu ? weft_gpu_should_inline : weft_cpu_should_inline;
    WeftStatus status = weft_nodes_inline(nodes, chain->no_fuse ? NULL : judge, err);
    if (status == WEFT_OK && chain->gpu)
        return weft_gpu_add_passes(plan, nodes, chain->gpu, err);
    if (status == WEFT_OK)
        status = weft_nodes_schedule(nodes, err);
    if (status == WEFT_OK)
        status = add_passes(plan, nodes, err);
    return status == WEFT_OK ? weft_nodes_work(nodes, &plan->info.work, err) : status;
}

static bool touches(const WeftPlan *plan, WeftSlotKind kind, size_t index, int plane)
{
    for (const WeftPass *pass = plan->passes; pass < plan->passes + plan->info.pass_count; pass++)
        for (const WeftSlot *slot = pass->slots; slot < pass->slots + pass->slot_count; slot++)
            if (slot->kind == kind && slot->plane == (uint32_t)plane &&
                (kind == WEFT_SLOT_OUTPUT || slot->index == index))
                return true;
    return false;
}

static double bytes_touched(const WeftPlan *plan)
{
    double bytes = 0;
    for (size_t i = 0; i <= plan->input_count; i++) {
        const bool is_input = i < plan->input_count;
        const WeftVideoFormat *format = is_input ? &plan->inputs[i] : &plan->info.output;
        for (int p = 0; p < format->pixels->planes; p++)
            if (touches(plan, is_input ? WEFT_SLOT_INPUT : WEFT_SLOT_OUTPUT, i, p))
                bytes += (double)weft_format_row_bytes(format->pixels, p, format->width) *
                         weft_format_plane_height(format->pixels, p, format->height);
    }
    return bytes;
}

static bool keep_facts(WeftPlan *plan, const WeftChain *chain, const WeftCanvas *canvas)
{
    WeftArena *arena = &plan->arena;
    WeftConversionInfo *conversions =
        WEFT_NEW(arena, WeftConversionInfo, canvas->conversion_count + 1);
    plan->table_count = canvas->table_count;
    plan->input_count = chain->input_count + canvas->table_count;
    WeftVideoFormat *inputs = WEFT_NEW(arena, WeftVideoFormat, plan->input_count + 1);
    for (size_t i = 0; inputs && i < plan->input_count; i++)
        inputs[i] =
            i < chain->input_count ? chain->inputs[i] : canvas->tables[i - chain->input_count];
    plan->inputs = inputs;
    plan->info.conversions = conversions;
    plan->info.conversion_count = canvas->conversion_count;
    for (int p = 0; p < WEFT_MAX_PLANES; p++)
        plan->info.shared_planes |= (unsigned)plan->shares[p].shared << p;
    for (size_t i = 0; conversions && i < canvas->conversion_count; i++) {
        const WeftConversionInfo *from = &canvas->conversions[i];
        conversions[i] = (WeftConversionInfo){weft_arena_printf(arena, "%s", from->from),
                                              weft_arena_printf(arena, "%s", from->to),
                                              weft_arena_printf(arena, "%s", from->why)};
        if (!conversions[i].from || !conversions[i].to || !conversions[i].why)
            return false;
    }
    return conversions && plan->inputs;
}

static bool keep_timing(WeftPlan *plan, const WeftCanvas *canvas)
{
    const WeftPipeline *pipeline = &canvas->pipeline;
    for (size_t i = 0; i < plan->info.pass_count; i++) {
        const WeftPass *pass = &plan->passes[i];
        for (size_t k = 0; k < pass->slot_count; k++)
            weft_pipeline_reach(pipeline, pass->slots[k].moment, &plan->pixels_back, &plan->ahead);
        for (size_t k = 0; k < pass->kernel->param_count; k++)
            weft_pipeline_reach(pipeline, pass->args[k].uniform.moment, &plan->back, &plan->ahead);
    }
    plan->back = WEFT_MAX(plan->back, plan->pixels_back);
    WeftMoment *moments = WEFT_NEW(&plan->arena, WeftMoment, pipeline->moment_count + 1);
    plan->moments = moments;
    for (size_t i = 0; moments && i < pipeline->moment_count; i++)
        moments[i] = pipeline->moments[i];

    plan->control_count = canvas->control_count;
    plan->controls = WEFT_NEW(&plan->arena, WeftControl, canvas->control_count + 1);
    for (size_t i = 0; plan->controls && i < canvas->control_count; i++) {
        WeftControl *control = &plan->controls[i];
        *control = canvas->controls[i];
        control->state = weft_arena_copy(&plan->arena, control->state, control->state_size);
        if (!control->state)
            return false;
    }
    return moments && plan->controls;
}

WeftStatus weft_plan_create(const WeftChain *chain, WeftPlan **out, WeftError *err)
{
    *out = NULL;
    WeftPlan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return weft_fail_memory(err);
    WeftCanvas canvas = {.inspection = chain->inspection};
    WeftNodes nodes = {0};
    WeftPicture picture = {0};
    WeftStatus status = weft_chain_build(chain, &canvas, &picture, NULL, err);
    if (status == WEFT_OK)
        status = chain->inspection ? weft_inspect_pack(&canvas, &picture.format, err)
                                   : weft_picture_pack(&canvas, chain, &picture, plan->shares, err);
    if (status == WEFT_OK)
        status = weft_nodes_create(&canvas, &nodes, err);
    if (status == WEFT_OK)
        status = weft_nodes_rewrite(&nodes, chain->float_span, err);
    if (status == WEFT_OK)
        status = schedule(plan, chain, &nodes, err);
    if (status == WEFT_OK && !(keep_facts(plan, chain, &canvas) && keep_timing(plan, &canvas)))
        status = weft_fail_memory(err);
    plan->info.output = picture.format;
    if (status == WEFT_OK)
        plan->info.bytes = bytes_touched(plan);
    weft_nodes_release(&nodes);
    weft_canvas_release(&canvas);
    if (status == WEFT_OK)
        *out = plan;
    else
        weft_plan_destroy(plan);
    return status;
}

void weft_plan_destroy(WeftPlan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->info.pass_count; i++)
        weft_pass_release(&plan->passes[i]);
    weft_arena_release(&plan->arena);
    free(plan);
}

int64_t weft_plan_frames_back(const WeftPlan *plan)
{
    for (const WeftPass *pass = plan->passes; pass < plan->passes + plan->info.pass_count; pass++)
        for (size_t i = 0; i < pass->slot_count; i++)
            if (pass->slots[i].is_fed_back)
                return INT64_MAX;
    /* One stage's history may be made from another's. Its channels share theirs. */
    int64_t frames = plan->back;
    for (size_t i = 0; i < plan->store_count; i++)
        if (i == 0 || plan->stores[i].channel.stage != plan->stores[i - 1].channel.stage)
            frames += plan->stores[i].history;
    return frames;
}

const WeftPlanInfo *weft_plan_info(const WeftPlan *plan)
{
    return &plan->info;
}
