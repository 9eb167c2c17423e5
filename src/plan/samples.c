#include "plan/samples.h"

#include <math.h>

WeftLayout weft_layout_of(const WeftVideoFormat *format)
{
    const WeftFormat *pixels = format->pixels;
    return (WeftLayout){.model = pixels->model,
                        .depth = pixels->is_float ? 16 : pixels->depth,
                        .shift = {pixels->chroma_shift[0], pixels->chroma_shift[1]},
                        .unbounded = pixels->is_float,
                        .full_range = weft_video_is_full_range(format),
                        .matrix = format->colour.matrix,
                        .siting = format->colour.siting};
}

double weft_layout_largest(const WeftLayout *layout)
{
    return ldexp(1, layout->depth) - 1;
}

static bool is_chroma(const WeftLayout *layout, int plane)
{
    return layout->model == WEFT_MODEL_YUV && (plane == 1 || plane == 2);
}

int32_t weft_layout_size(const WeftLayout *layout, int plane, int axis, int32_t size)
{
    const int shift = is_chroma(layout, plane) ? layout->shift[axis] : 0;
    return (size + (1 << shift) - 1) >> shift;
}

WeftAxisMap weft_layout_position(const WeftLayout *layout, int plane, int axis)
{
    /* How far a chroma sample lies from the first to the last pixel that it covers. Untagged chroma
     * is centred, as FFmpeg takes it. */
    static const double places[][2] = {
        [WEFT_SITING_UNSPECIFIED] = {0.5, 0.5}, [WEFT_SITING_LEFT] = {0, 0.5},
        [WEFT_SITING_CENTER] = {0.5, 0.5},      [WEFT_SITING_TOP_LEFT] = {0, 0},
        [WEFT_SITING_TOP] = {0.5, 0},           [WEFT_SITING_BOTTOM_LEFT] = {0, 1},
        [WEFT_SITING_BOTTOM] = {0.5, 1},
    };
    const double step = is_chroma(layout, plane) ? 1 << layout->shift[axis] : 1;
    return (WeftAxisMap){step, (step - 1) * places[layout->siting][axis]};
}

WeftLevels weft_layout_levels(const WeftLayout *layout, int plane)
{
    const double step = ldexp(1, layout->depth - 8) / weft_layout_largest(layout);
    const bool full = layout->full_range || plane == WEFT_ALPHA;
    if (is_chroma(layout, plane))
        return (WeftLevels){128 * step, full ? 1 : 224 * step};
    return full ? (WeftLevels){0, 1} : (WeftLevels){16 * step, 219 * step};
}

WeftValue weft_layout_clamp(const WeftLayout *layout, WeftIr *body, WeftValue value)
{
    if (layout->unbounded)
        return value;
    return weft_ir_clamp(body, value, weft_ir_float(body, WEFT_F32, 0),
                         weft_ir_float(body, WEFT_F32, 1));
}

WeftSamples weft_samples_of(const WeftPicture *picture)
{
    WeftSamples samples = *picture->samples;
    if (!samples.detached)
        samples.layout = weft_layout_of(&picture->format);
    return samples;
}

WeftStatus weft_samples_keep(WeftCanvas *canvas, const WeftSamples *samples, WeftPicture *picture,
                             WeftError *err)
{
    picture->samples = weft_arena_copy(&canvas->pipeline.arena, samples, sizeof *samples);
    return picture->samples ? WEFT_OK : weft_fail_memory(err);
}

unsigned weft_samples_grid(const WeftSamples *samples, int grid)
{
    const WeftLayout *layout = &samples->layout;
    const bool subsampled = is_chroma(layout, 1) && (layout->shift[0] || layout->shift[1]);
    const unsigned coarse = subsampled ? WEFT_CHROMA_MASK : 0;
    return samples->present & (grid ? coarse : ~coarse);
}

int weft_first_plane(unsigned mask)
{
    int plane = 0;
    while (plane < WEFT_ALPHA && !(mask >> plane & 1))
        plane++;
    return plane;
}

const WeftStage *weft_samples_stage(const WeftCanvas *canvas, const WeftSamples *samples, int plane)
{
    return &canvas->pipeline.stages[samples->planes[plane].channel.stage];
}

bool weft_samples_are_codes(const WeftCanvas *canvas, const WeftSamples *samples, int plane)
{
    const WeftStage *stage = weft_samples_stage(canvas, samples, plane);
    return stage->types[samples->planes[plane].channel.index] != WEFT_F32;
}

WeftStatus weft_draft_begin(WeftCanvas *canvas, WeftSamples *samples, unsigned like,
                            const char *label, WeftDraft *draft, WeftError *err)
{
    *draft = (WeftDraft){.canvas = canvas,
                         .samples = samples,
                         .stage = {.label = label},
                         .note = {.largest = weft_layout_largest(&samples->layout)},
                         .body = weft_ir_create(label)};
    if (!draft->body)
        return weft_fail_memory(err);
    if (like) {
        const WeftStage *model = weft_samples_stage(canvas, samples, weft_first_plane(like));
        draft->stage.width = model->width;
        draft->stage.height = model->height;
    }
    draft->x = weft_stage_coord(draft->body, 0);
    draft->y = weft_stage_coord(draft->body, 1);
    return WEFT_OK;
}

WeftValue weft_draft_read(const WeftDraft *draft, int plane, WeftValue x, WeftValue y)
{
    return weft_stage_read(draft->body, &draft->canvas->pipeline,
                           draft->samples->planes[plane].channel, x, y);
}

void weft_draft_give(WeftDraft *draft, int plane, WeftValue value)
{
    const uint32_t channel = draft->stage.channels++;
    draft->planes[channel] = plane;
    draft->stage.types[channel] = weft_ir_type(draft->body, value);
    weft_stage_output(draft->body, channel, value);
}

WeftStatus weft_draft_end(WeftDraft *draft, WeftError *err)
{
    uint32_t index = 0;
    draft->stage.body = draft->body;
    const WeftStatus status =
        weft_canvas_add(draft->canvas, &draft->stage, &draft->note, &index, err);
    for (uint32_t c = 0; status == WEFT_OK && c < draft->stage.channels; c++) {
        const int plane = draft->planes[c];
        if (plane < 0)
            continue;
        draft->samples->planes[plane] = (WeftSamplePlane){.channel = {index, c}};
        draft->samples->present |= 1U << plane;
        if (WEFT_CHROMA_MASK >> plane & 1)
            draft->samples->origin.valid = false;
    }
    return status;
}

static WeftValue nearest_code(const WeftLayout *layout, WeftIr *body, WeftValue value)
{
    const double largest = weft_layout_largest(layout);
    value = weft_body_with(body, WEFT_OP_MUL, value, largest);
    value = weft_ir_cast(body, WEFT_I32, weft_body_with(body, WEFT_OP_ADD, value, 0.5));
    return weft_ir_cast(
        body, layout->depth > 8 ? WEFT_U16 : WEFT_U8,
        weft_body_confine(body, value, weft_type_range(WEFT_I32), 0, (int32_t)largest));
}

/* Turns the planes of `mask` that are not yet so into codes, or into f32. */
static WeftStatus recode(WeftCanvas *canvas, WeftSamples *samples, unsigned mask, bool to_codes,
                         WeftError *err)
{
    for (int p = 0; p < 4; p++) {
        if ((mask >> p & 1) && weft_samples_are_codes(canvas, samples, p) == to_codes)
            mask &= ~(1U << p);
    }
    if (!mask)
        return WEFT_OK;
    WeftDraft draft;
    const WeftStatus status =
        weft_draft_begin(canvas, samples, mask, to_codes ? "round" : "normalise", &draft, err);
    if (status != WEFT_OK)
        return status;
    draft.note.role = to_codes ? WEFT_ROLE_QUANTISE : WEFT_ROLE_NORMALISE;
    for (int p = 0; p < 4; p++) {
        if (!(mask >> p & 1))
            continue;
        const WeftValue value = weft_draft_read(&draft, p, draft.x, draft.y);
        weft_draft_give(&draft, p,
                        to_codes ? nearest_code(&samples->layout, draft.body, value)
                                 : weft_body_with(draft.body, WEFT_OP_DIV,
                                                  weft_ir_cast(draft.body, WEFT_F32, value),
                                                  draft.note.largest));
    }
    return weft_draft_end(&draft, err);
}

WeftStatus weft_samples_normalise(WeftCanvas *canvas, WeftSamples *samples, unsigned mask,
                                  WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (int grid = 0; grid < 2 && status == WEFT_OK; grid++)
        status = recode(canvas, samples, mask & weft_samples_grid(samples, grid), false, err);
    return status;
}

WeftStatus weft_samples_quantise(WeftCanvas *canvas, WeftSamples *samples, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (int grid = 0; grid < 2 && status == WEFT_OK && !samples->layout.unbounded; grid++)
        status = recode(canvas, samples, weft_samples_grid(samples, grid), true, err);
    return status;
}

WeftStatus weft_samples_fill(WeftCanvas *canvas, WeftSamples *samples, unsigned mask,
                             const int32_t size[2], double value, WeftError *err)
{
    WeftDraft draft;
    const WeftStatus status = weft_draft_begin(canvas, samples, 0, "fill", &draft, err);
    if (status != WEFT_OK)
        return status;
    draft.stage.width = weft_layout_size(&samples->layout, weft_first_plane(mask), 0, size[0]);
    draft.stage.height = weft_layout_size(&samples->layout, weft_first_plane(mask), 1, size[1]);
    for (int p = 0; p < 4; p++) {
        if (mask >> p & 1)
            weft_draft_give(&draft, p, weft_ir_float(draft.body, WEFT_F32, value));
    }
    return weft_draft_end(&draft, err);
}
