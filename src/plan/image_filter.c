/* Runs a Zeta image filter on pictures: converts what it takes, and makes a picture of its result.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "media/primaries.h"
#include "plan/convert.h"
#include "plan/feedback.h"
#include "plan/resample.h"

/* An image parameter's picture, in the model that the filter asks for. */
typedef struct Operand {
    size_t param;
    const WeftVideoFormat *format;
    WeftSamples given;  /* Perhaps still codes. */
    WeftSamples floats; /* The same planes as f32. */
} Operand;

typedef struct Call {
    WeftCanvas *canvas;
    const WeftZeta *zeta;
    const WeftZetaSignature *signature;
    WeftZetaArg *args;
    Operand operands[WEFT_MAX_FILTER_INPUTS];
    size_t operand_count;
    WeftZetaImage made; /* For its tags. */
} Call;

static WeftImageKind kind_of(const Call *call, size_t operand)
{
    return call->signature->params[call->operands[operand].param].image;
}

/* `held` in another model, at full resolution. */
static WeftLayout in_model(const WeftLayout *held, const WeftVideoFormat *nominal, WeftModel model)
{
    if (held->model == model)
        return *held;
    WeftLayout layout = weft_layout_of(nominal);
    if (layout.model == model)
        return layout;
    layout = (WeftLayout){.model = model,
                          .depth = held->depth,
                          .unbounded = held->unbounded,
                          .full_range = true,
                          .matrix = WEFT_TAG_UNSPECIFIED};
    if (model != WEFT_MODEL_RGB && held->model != WEFT_MODEL_RGB)
        layout.full_range = held->full_range;
    return layout;
}

static WeftLayout wanted_layout(const Call *call, size_t index)
{
    const Operand *operand = &call->operands[index];
    const WeftLayout *held = &operand->given.layout;
    const WeftImageKind kind = kind_of(call, index);
    /* Samples of two pictures can meet only if they mean the same. */
    if (index > 0 && kind == kind_of(call, 0) && kind != WEFT_IMAGE_RGB)
        return call->operands[0].given.layout;
    if (kind == WEFT_IMAGE_PLANE)
        return index == 0 ? *held : in_model(held, operand->format, WEFT_MODEL_GRAY);
    return in_model(held, operand->format,
                    kind == WEFT_IMAGE_RGB ? WEFT_MODEL_RGB : WEFT_MODEL_YUV);
}

static WeftStatus prepare_operand(Call *call, size_t index, const WeftLayout *layout,
                                  WeftError *err)
{
    static const char *const reasons[] = {[WEFT_IMAGE_PLANE] = "the filter takes a Plane",
                                          [WEFT_IMAGE_YUV] = "the filter takes Image<Yuv>",
                                          [WEFT_IMAGE_RGB] = "the filter takes Image<Rgb>"};
    Operand *operand = &call->operands[index];
    const int32_t size[2] = {operand->format->width, operand->format->height};
    const WeftImageKind kind = kind_of(call, index);
    /* A guess at where untagged chroma lies is no reason to resample, and so blur, a picture. */
    WeftLayout *held = &operand->given.layout;
    if (memcmp(held->shift, layout->shift, sizeof held->shift) == 0 &&
        (held->siting == WEFT_SITING_UNSPECIFIED || layout->siting == WEFT_SITING_UNSPECIFIED))
        held->siting = layout->siting;
    WeftStatus status =
        weft_samples_convert(call->canvas, &operand->given, size, layout, reasons[kind], err);
    operand->floats = operand->given;
    if (status == WEFT_OK)
        status =
            weft_samples_normalise(call->canvas, &operand->floats, operand->floats.present, err);
    if (status == WEFT_OK && !(operand->floats.present & WEFT_ALPHA_MASK))
        status = weft_samples_fill(call->canvas, &operand->floats, WEFT_ALPHA_MASK, size, 1, err);
    return status;
}

static WeftZetaPlane zeta_plane(const WeftSamples *samples, int plane)
{
    const WeftLayout *layout = &samples->layout;
    const WeftLevels levels = weft_layout_levels(layout, plane);
    const double largest = weft_layout_largest(layout);
    const bool chroma = layout->model == WEFT_MODEL_YUV && (WEFT_CHROMA_MASK >> plane & 1);
    const bool full = layout->full_range || plane == WEFT_ALPHA;
    const double black = chroma ? levels.zero - levels.span / 2 : levels.zero;
    /* Each is a whole code over the largest, divided as a sample is, so that the two compare equal.
     */
    const double codes[3] = {full ? 0 : round(black * largest),
                             full ? largest : round((black + levels.span) * largest),
                             layout->unbounded && !chroma ? largest / 2 : (largest + 1) / 2};
    return (WeftZetaPlane){.channel = samples->planes[plane].channel,
                           .black = (float)codes[0] / (float)largest,
                           .white = (float)codes[1] / (float)largest,
                           .neutral = (float)codes[2] / (float)largest,
                           .index = (uint8_t)plane,
                           .shift = {chroma ? layout->shift[0] : 0, chroma ? layout->shift[1] : 0},
                           .is_rgb = layout->model == WEFT_MODEL_RGB,
                           .is_chroma = chroma};
}

/* Builds the filter's stages once. A Plane parameter that is like the first gets `plane`. */
static WeftStatus build(Call *call, int plane, WeftZetaImage *result, WeftError *err)
{

    for (size_t i = 0; i < call->operand_count; i++) {
        const Operand *operand = &call->operands[i];
        const WeftImageKind kind = kind_of(call, i);
        WeftZetaImage *image = &call->args[operand->param].image;
        *image = (WeftZetaImage){
            .kind = kind,
            .input = operand->given.input,
            .bits = operand->given.layout.unbounded ? 32 : operand->given.layout.depth,
            .has_alpha = operand->given.present & WEFT_ALPHA_MASK,
            .full_range = operand->given.layout.full_range,
            .transfer = operand->format->colour.transfer,
            .primaries = operand->format->colour.primaries,
            .gamut = weft_primaries_gamut,
            .usual_matrix = weft_primaries_usual_matrix,
            .matrix = operand->given.layout.matrix};
        for (int axis = 0; axis < 2; axis++)
            image->chroma_start[axis] =
                (float)weft_layout_position(&operand->given.layout, 1, axis).start;
        for (int p = 0; p < 4; p++) {
            const int own = kind == WEFT_IMAGE_PLANE && p != WEFT_ALPHA ? plane : p;
            image->planes[p] =
                zeta_plane(&operand->floats, operand->floats.present >> own & 1 ? own : 0);
        }
    }
    return weft_canvas_build_filter(call->canvas, call->zeta, call->args,
                                    &call->operands[0].given.layout, result, err);
}

static bool same_channel(WeftChannel a, WeftChannel b)
{
    return a.stage == b.stage && a.index == b.index;
}

/* A plane that the filter handed on goes back to being what it was given, codes included. */
static WeftSamplePlane as_given(const Call *call, const WeftLayout *layout, WeftChannel channel)
{
    for (size_t i = 0; i < call->operand_count; i++) {
        const Operand *operand = &call->operands[i];
        const WeftLayout *own = &operand->given.layout;
        for (int p = 0; p < 4 && own->depth == layout->depth && own->unbounded == layout->unbounded;
             p++) {
            if ((operand->given.present >> p & 1) &&
                same_channel(operand->floats.planes[p].channel, channel))
                return operand->given.planes[p];
        }
    }
    return (WeftSamplePlane){.channel = channel};
}

static bool clamp_output(const WeftCopy *copy, WeftValue value)
{
    const WeftInst *inst = &copy->from->insts[value];
    if (inst->op == WEFT_OP_OUTPUT)
        weft_stage_output(copy->to, inst->ref,
                          weft_layout_clamp(copy->user, copy->to, copy->map[inst->args[0]]));
    return inst->op == WEFT_OP_OUTPUT;
}

/* Replaces the stage of `plane` by one that clamps, in every plane that it gives. The filter's own
 * stage stays, unclamped, for whatever else in the filter reads it. */
static WeftStatus clamp_plane(WeftCanvas *canvas, WeftSamples *samples, int plane, WeftError *err)
{
    const uint32_t old = samples->planes[plane].channel.stage;
    const WeftInterval range = canvas->notes[old].ranges[samples->planes[plane].channel.index];
    if (samples->layout.unbounded || weft_samples_are_codes(canvas, samples, plane) ||
        (range.low >= 0 && range.high <= 1 && !range.maybe_nan))
        return WEFT_OK;

    WeftStage stage = canvas->pipeline.stages[old];
    stage.moved_by = 0;
    if (stage.kind != WEFT_STAGE_COMPUTED || canvas->notes[old].role != WEFT_ROLE_GENERAL) {
        WeftDraft draft;
        const WeftStatus status =
            weft_draft_begin(canvas, samples, 1U << plane, "clamp", &draft, err);
        if (status != WEFT_OK)
            return status;
        const WeftValue sample = weft_draft_read(&draft, plane, draft.x, draft.y);
        weft_draft_give(&draft, plane, weft_layout_clamp(&samples->layout, draft.body, sample));
        return weft_draft_end(&draft, err);
    }
    WeftStatus status =
        weft_body_copy(stage.body, clamp_output, &samples->layout, &stage.body, err);
    const WeftStageNote note = {.largest = weft_layout_largest(&samples->layout)};
    uint32_t index = 0;
    if (status == WEFT_OK)
        status = weft_canvas_add(canvas, &stage, &note, &index, err);
    for (int p = 0; p < 4; p++) {
        if (samples->planes[p].channel.stage == old)
            samples->planes[p].channel.stage = index;
    }
    return status;
}

/* The first plane sets the picture's size. Another that is off by the rounding of an odd size
 * repeats or drops its edge; one of any other size is resized. */
static WeftStatus fit_plane(WeftCanvas *canvas, WeftSamples *samples, int plane,
                            const int32_t size[2], WeftError *err)
{
    const WeftStage *stage = weft_samples_stage(canvas, samples, plane);
    const int32_t has[2] = {stage->width, stage->height};
    WeftResampling how = {.kernel = weft_resize_kernel(WEFT_RESAMPLE_BILINEAR)};
    for (int axis = 0; axis < 2; axis++) {
        how.size[axis] = weft_layout_size(&samples->layout, plane, axis, size[axis]);
        const bool subsampled = how.size[axis] != size[axis];
        const double ratio = subsampled && abs(has[axis] - how.size[axis]) <= 1
                                 ? 1
                                 : (double)has[axis] / how.size[axis];
        how.maps[axis] = weft_axis_between((WeftAxisMap){1, 0}, (WeftAxisMap){1, 0}, ratio);
    }
    return weft_samples_resample(canvas, samples, 1U << plane, &how, err);
}

static WeftLayout result_layout(const Call *call, WeftImageKind kind)
{
    const Operand *first = &call->operands[0];
    for (size_t i = 0; i < call->operand_count && kind == WEFT_IMAGE_YUV; i++) {
        if (kind_of(call, i) == WEFT_IMAGE_YUV)
            return call->operands[i].given.layout;
    }
    static const WeftModel models[] = {[WEFT_IMAGE_PLANE] = WEFT_MODEL_GRAY,
                                       [WEFT_IMAGE_YUV] = WEFT_MODEL_YUV,
                                       [WEFT_IMAGE_RGB] = WEFT_MODEL_RGB};
    return in_model(&first->given.layout, first->format, models[kind]);
}

/* Gives `result` the planes that the filter makes, in the layout that they have. */
static WeftStatus run(Call *call, WeftSamples *result, WeftError *err)
{
    const WeftSamples *first = &call->operands[0].given;
    WeftZetaImage image;
    WeftStatus status = build(call, 0, &image, err);
    if (status != WEFT_OK)
        return status;
    call->made = image;
    const bool per_plane = kind_of(call, 0) == WEFT_IMAGE_PLANE && image.kind == WEFT_IMAGE_PLANE;
    result->layout = per_plane ? first->layout : result_layout(call, image.kind);
    if (image.kind == WEFT_IMAGE_YUV && image.new_matrix)
        result->layout.matrix = image.matrix;
    if (weft_result_is_light(&image)) {
        result->layout.unbounded = true;
        result->layout.depth = 16;
    }
    result->present = result->layout.model == WEFT_MODEL_GRAY ? 1 : WEFT_COLOUR_MASK;
    if (image.kind != WEFT_IMAGE_PLANE || (per_plane && call->signature->on_alpha))
        result->present |= WEFT_ALPHA_MASK;
    for (int p = 0; p < 4 && status == WEFT_OK; p++) {
        if (!(result->present >> p & 1))
            continue;
        if (per_plane && p > 0)
            status = build(call, p, &image, err);
        result->planes[p] =
            as_given(call, &result->layout, image.planes[per_plane ? 0 : p].channel);
    }
    if (first->present & ~result->present & WEFT_ALPHA_MASK) {
        result->planes[WEFT_ALPHA] =
            as_given(call, &result->layout, call->operands[0].floats.planes[WEFT_ALPHA].channel);
        result->present |= WEFT_ALPHA_MASK;
    }
    return status;
}

static bool is_opaque(const WeftCanvas *canvas, const WeftSamples *samples)
{
    return !weft_samples_are_codes(canvas, samples, WEFT_ALPHA) &&
           weft_canvas_is_opaque(canvas, samples->planes[WEFT_ALPHA].channel);
}

static bool is_layout_of(const WeftLayout *layout, const WeftVideoFormat *format)
{
    const WeftLayout own = weft_layout_of(format);
    return own.model == layout->model && own.depth == layout->depth &&
           own.unbounded == layout->unbounded && own.full_range == layout->full_range &&
           own.matrix == layout->matrix && own.siting == layout->siting &&
           memcmp(own.shift, layout->shift, sizeof own.shift) == 0;
}

static void retag(const WeftZetaImage *made, WeftVideoFormat *format)
{
    if (!made->retagged)
        return;
    format->colour.transfer = made->transfer;
    format->colour.primaries = made->primaries;
    if (made->new_matrix && made->kind != WEFT_IMAGE_PLANE &&
        format->pixels->model == WEFT_MODEL_YUV)
        format->colour.matrix = weft_primaries_usual_matrix(made->primaries);
}

static WeftStatus finish(const Call *call, WeftSamples *result, WeftPicture *out, WeftError *err)
{
    WeftCanvas *canvas = call->canvas;
    const WeftStage *leader = weft_samples_stage(canvas, result, 0);
    const int32_t size[2] = {leader->width, leader->height};
    WeftStatus status = WEFT_OK;
    for (int p = 0; p < 4 && status == WEFT_OK; p++) {
        if (result->present >> p & 1)
            status = clamp_plane(canvas, result, p, err);
    }
    if (status == WEFT_OK && (result->present & WEFT_ALPHA_MASK) && is_opaque(canvas, result))
        result->present &= WEFT_COLOUR_MASK;
    for (int p = 1; p < 4 && status == WEFT_OK; p++) {
        if (result->present >> p & 1)
            status = fit_plane(canvas, result, p, size, err);
    }
    if (status != WEFT_OK)
        return status;

    WeftVideoFormat format = *call->operands[0].format;
    format.width = size[0];
    format.height = size[1];
    retag(&call->made, &format);
    if ((result->present & WEFT_ALPHA_MASK) && !format.pixels->has_alpha)
        format = weft_format_converted(&format, weft_format_with_alpha(format.pixels));
    result->detached = !is_layout_of(&result->layout, &format);
    out->format = format;
    return weft_samples_keep(canvas, result, out, err);
}

WeftStatus weft_picture_filter(WeftCanvas *canvas, const WeftZeta *zeta, const WeftZetaArg *args,
                               const WeftPicture *inputs, WeftPicture *out, WeftError *err)
{
    Call call = {.canvas = canvas, .zeta = zeta, .signature = weft_zeta_signature(zeta)};
    const size_t count = call.signature->param_count;
    call.args = weft_arena_copy(&canvas->pipeline.arena, args, count * sizeof *args);
    if (!call.args)
        return weft_fail_memory(err);

    WeftStatus status = WEFT_OK;
    for (size_t param = 0; param < count && status == WEFT_OK; param++) {
        if (call.signature->params[param].kind != WEFT_PARAM_IMAGE)
            continue;
        if (call.operand_count == WEFT_MAX_FILTER_INPUTS)
            return weft_fail(err, WEFT_INVALID, "'%s' takes more than %d images",
                             call.signature->name, WEFT_MAX_FILTER_INPUTS);
        const size_t index = call.operand_count++;
        call.operands[index] = (Operand){.param = param,
                                         .format = &inputs[index].format,
                                         .given = weft_samples_of(&inputs[index])};
        const WeftLayout layout = wanted_layout(&call, index);
        status = prepare_operand(&call, index, &layout, err);
    }
    if (status == WEFT_OK && call.operand_count == 0)
        return weft_fail(err, WEFT_INVALID, "'%s' takes no image, so it cannot filter a video",
                         call.signature->name);

    WeftSamples result = {.input = call.operands[0].given.input};
    if (status == WEFT_OK)
        status = run(&call, &result, err);
    return status == WEFT_OK ? finish(&call, &result, out, err) : status;
}

WeftModel weft_picture_model(const WeftPicture *picture)
{
    return weft_samples_of(picture).layout.model;
}

WeftStatus weft_picture_hold(WeftCanvas *canvas, WeftPicture *picture, WeftModel model,
                             const char *why, WeftError *err)
{
    WeftSamples samples = weft_samples_of(picture);
    const WeftLayout layout = in_model(&samples.layout, &picture->format, model);
    const int32_t size[2] = {picture->format.width, picture->format.height};
    const WeftStatus status = weft_samples_convert(canvas, &samples, size, &layout, why, err);
    samples.detached = !is_layout_of(&layout, &picture->format);
    return status == WEFT_OK ? weft_samples_keep(canvas, &samples, picture, err) : status;
}

WeftStatus weft_picture_control(WeftCanvas *canvas, const WeftPicture *picture,
                                const WeftControl *control, WeftUniform *out, WeftError *err)
{
    WeftControl copy = *control;
    copy.state = weft_arena_copy(&canvas->pipeline.arena, control->state, control->state_size);
    if (!copy.state ||
        !WEFT_GROW(canvas->controls, canvas->control_capacity, canvas->control_count + 1))
        return weft_fail_memory(err);
    *out = (WeftUniform){.kind = WEFT_UNIFORM_OPTION,
                         .input = picture->samples->input,
                         .control = (uint32_t)canvas->control_count};
    canvas->controls[canvas->control_count++] = copy;
    return WEFT_OK;
}
