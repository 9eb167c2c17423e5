#include "plan/convert.h"

#include <math.h>
#include <string.h>

#include "plan/resample.h"

WeftVideoFormat weft_format_converted(const WeftVideoFormat *from, const WeftFormat *pixels)
{
    WeftVideoFormat to = *from;
    to.pixels = pixels;
    const WeftModel before = from->pixels->model;
    if (!pixels->chroma_shift[0] && !pixels->chroma_shift[1])
        to.colour.siting = WEFT_SITING_UNSPECIFIED;
    if (pixels->model == before)
        return to;
    to.colour.range = pixels->model == WEFT_MODEL_YUV ? WEFT_RANGE_LIMITED : WEFT_RANGE_FULL;
    if (pixels->model == WEFT_MODEL_RGB)
        to.colour.matrix = WEFT_MATRIX_RGB;
    else if (before == WEFT_MODEL_RGB)
        to.colour.matrix =
            pixels->model == WEFT_MODEL_YUV ? WEFT_MATRIX_BT470BG : WEFT_TAG_UNSPECIFIED;
    return to;
}

/* Row i gives plane i from the three planes of the source and, last, a constant. */
typedef struct Affine {
    double m[3][4];
} Affine;

static const Affine IDENTITY = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

/* `second` after `first`. */
static Affine compose(const Affine *second, const Affine *first)
{
    Affine result = {0};
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 4; j++) {
            double sum = j == 3 ? second->m[i][3] : 0;
            for (int k = 0; k < 3; k++)
                sum += second->m[i][k] * first->m[k][j];
            result.m[i][j] = fabs(sum) < 1e-12 ? 0 : sum;
        }
    }
    return result;
}

static Affine levels(const WeftLayout *layout, bool to_samples)
{
    Affine result = {0};
    for (int p = 0; p < (layout->model == WEFT_MODEL_GRAY ? 1 : 3); p++) {
        const WeftLevels level = weft_layout_levels(layout, p);
        result.m[p][p] = to_samples ? level.span : 1 / level.span;
        result.m[p][3] = to_samples ? level.zero : -level.zero / level.span;
    }
    return result;
}

/* Between E'YCbCr and E'RGB. Gray is YCbCr whose chroma is zero. */
static WeftStatus matrix(const WeftLayout *layout, bool to_rgb, Affine *out, WeftError *err)
{
    double kr = 0, kb = 0;
    if (layout->model == WEFT_MODEL_RGB) {
        *out = IDENTITY;
        return WEFT_OK;
    }
    if (!weft_matrix_weights(layout->matrix, &kr, &kb) &&
        (layout->model == WEFT_MODEL_YUV || !weft_matrix_weights(WEFT_TAG_UNSPECIFIED, &kr, &kb)))
        return weft_fail(err, WEFT_UNSUPPORTED, "there is no conversion for the colour matrix %s",
                         weft_matrix_name(layout->matrix));
    const double kg = 1 - kr - kb, cb = 2 * (1 - kb), cr = 2 * (1 - kr);
    if (to_rgb)
        *out = (Affine){{{1, 0, cr, 0}, {1, -cb * kb / kg, -cr * kr / kg, 0}, {1, cb, 0, 0}}};
    else
        *out =
            (Affine){{{kr, kg, kb, 0}, {-kr / cb, -kg / cb, 0.5, 0}, {0.5, -kg / cr, -kb / cr, 0}}};
    return WEFT_OK;
}

static WeftStatus find_affine(const WeftLayout *from, const WeftLayout *to, Affine *out,
                              WeftError *err)
{
    Affine steps[3] = {IDENTITY, IDENTITY, levels(to, true)};
    const bool both_yuv = from->model == WEFT_MODEL_YUV && to->model == WEFT_MODEL_YUV;
    const bool one_rgb = (from->model == WEFT_MODEL_RGB) != (to->model == WEFT_MODEL_RGB);
    WeftStatus status = WEFT_OK;
    if (one_rgb || (both_yuv && from->matrix != to->matrix)) {
        status = matrix(from, true, &steps[0], err);
        if (status == WEFT_OK)
            status = matrix(to, false, &steps[1], err);
    }
    *out = levels(from, false);
    for (int i = 0; i < 3; i++)
        *out = compose(&steps[i], out);
    return status;
}

/* The source's planes that the rows in `rows` use. */
static unsigned planes_used(const Affine *affine, unsigned rows)
{
    unsigned used = 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            used |= (unsigned)((rows >> i & 1) && affine->m[i][j] != 0) << j;
    }
    return used;
}

/* Applies the rows in `rows` to planes that are all f32 and on one grid. */
static WeftStatus apply(WeftCanvas *canvas, WeftSamples *samples, const Affine *affine,
                        unsigned rows, const WeftLayout *to, WeftError *err)
{
    const unsigned used = planes_used(affine, rows);
    WeftDraft draft;
    const WeftStatus status = weft_draft_begin(
        canvas, samples, used, used == rows && rows != WEFT_COLOUR_MASK ? "levels" : "matrix",
        &draft, err);
    if (status != WEFT_OK)
        return status;
    draft.note.largest = weft_layout_largest(to);
    draft.note.is_matrix = true;
    for (int i = 0; i < 3; i++) {
        if (!(rows >> i & 1))
            continue;
        WeftValue sum = weft_ir_float(draft.body, WEFT_F32, affine->m[i][3]);
        for (int j = 0; j < 3; j++) {
            if (affine->m[i][j] == 0)
                continue;
            const WeftValue sample = weft_draft_read(&draft, j, draft.x, draft.y);
            sum = weft_ir_binary(draft.body, WEFT_OP_ADD, sum,
                                 weft_body_with(draft.body, WEFT_OP_MUL, sample, affine->m[i][j]));
        }
        weft_draft_give(&draft, i, weft_layout_clamp(to, draft.body, sum));
    }
    return weft_draft_end(&draft, err);
}

static bool same_grid(const WeftLayout *a, const WeftLayout *b)
{
    for (int axis = 0; axis < 2; axis++) {
        const WeftAxisMap in_a = weft_layout_position(a, 1, axis);
        const WeftAxisMap in_b = weft_layout_position(b, 1, axis);
        if (in_a.step != in_b.step || in_a.start != in_b.start)
            return false;
    }
    return true;
}

/* Moves the chroma of YUV samples to the grid of `to`, which may be that of RGB. */
static WeftStatus regrid(WeftCanvas *canvas, WeftSamples *samples, const int32_t size[2],
                         const WeftLayout *to, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    if (samples->layout.model == WEFT_MODEL_YUV && !same_grid(&samples->layout, to)) {
        const WeftChromaOrigin origin = samples->origin;
        WeftResampling how = {.kernel = origin.valid ? origin.kernel
                                                     : weft_resize_kernel(WEFT_RESAMPLE_BILINEAR)};
        WeftLayout ends[2] = {samples->layout, *to};
        if (how.kernel.resampler == WEFT_RESAMPLE_POINT)
            ends[0].siting = ends[1].siting = WEFT_SITING_CENTER;
        for (int axis = 0; axis < 2; axis++) {
            const WeftAxisMap map = weft_axis_between(weft_layout_position(&ends[0], 1, axis),
                                                      weft_layout_position(&ends[1], 1, axis), 1);
            const WeftAxisMap back = origin.valid ? origin.maps[axis] : (WeftAxisMap){1, 0};
            how.maps[axis] =
                (WeftAxisMap){back.step * map.step, back.start + back.step * map.start};
            how.size[axis] = weft_layout_size(to, 1, axis, size[axis]);
        }
        if (origin.valid)
            memcpy(&samples->planes[1], origin.planes, sizeof origin.planes);
        status = weft_samples_resample(canvas, samples, WEFT_CHROMA_MASK, &how, err);
        samples->origin.valid = false;
    }
    memcpy(samples->layout.shift, to->shift, sizeof to->shift);
    samples->layout.siting = to->siting;
    return status;
}

/* Where no plane of the result depends on another plane, each stays on its own grid. */
static WeftStatus convert_planes(WeftCanvas *canvas, WeftSamples *samples, const int32_t size[2],
                                 const Affine *affine, const WeftLayout *to, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    if (to->model == WEFT_MODEL_GRAY)
        samples->present &= ~(unsigned)WEFT_CHROMA_MASK;
    else
        status = regrid(canvas, samples, size, to, err);

    unsigned changed = 0;
    for (int p = 0; p < 3; p++) {
        const bool same = fabs(affine->m[p][p] - 1) < 1e-9 && fabs(affine->m[p][3]) < 1e-9 &&
                          (to->unbounded || !samples->layout.unbounded);
        changed |= (unsigned)!same << p;
    }
    if (status == WEFT_OK)
        status = weft_samples_normalise(canvas, samples, changed, err);
    for (int grid = 0; grid < 2 && status == WEFT_OK; grid++) {
        const unsigned rows = changed & weft_samples_grid(samples, grid);
        if (rows)
            status = apply(canvas, samples, affine, rows, to, err);
    }
    return status;
}

static WeftStatus convert_pixels(WeftCanvas *canvas, WeftSamples *samples, const int32_t size[2],
                                 const Affine *affine, const WeftLayout *to, WeftError *err)
{
    WeftLayout full = *to;
    full.shift[0] = full.shift[1] = 0;
    const unsigned rows = to->model == WEFT_MODEL_GRAY ? 1 : WEFT_COLOUR_MASK;
    WeftStatus status = regrid(canvas, samples, size, &full, err);
    if (status == WEFT_OK)
        status = weft_samples_normalise(canvas, samples, WEFT_COLOUR_MASK, err);
    if (status == WEFT_OK)
        status = apply(canvas, samples, affine, rows, to, err);
    samples->present &= rows | WEFT_ALPHA_MASK;
    return status;
}

static bool describe(WeftCanvas *canvas, const WeftLayout *layout, const char **out)
{
    static const char *const ratios[3][3] = {
        {"4:4:4", "4:4:0", "4:4:0"}, {"4:2:2", "4:2:0", "4:2:0"}, {"4:1:1", "4:1:0", "4:1:0"}};
    WeftArena *arena = &canvas->pipeline.arena;
    const char *range = layout->full_range ? "full" : "limited";
    const char *depth =
        layout->unbounded ? "float" : weft_arena_printf(arena, "%d-bit", layout->depth);
    if (!depth)
        return false;
    if (layout->model == WEFT_MODEL_YUV)
        *out = weft_arena_printf(
            arena, "%s YUV %s, %s, %s range", depth, ratios[layout->shift[0]][layout->shift[1]],
            layout->matrix == WEFT_TAG_UNSPECIFIED ? "untagged (read as bt601)"
                                                   : weft_matrix_name(layout->matrix),
            range);
    else if (layout->model == WEFT_MODEL_GRAY)
        *out = weft_arena_printf(arena, "%s gray, %s range", depth, range);
    else
        *out = weft_arena_printf(arena, "%s RGB", depth);
    return *out != NULL;
}

static WeftStatus record(WeftCanvas *canvas, const WeftLayout *from, const WeftLayout *to,
                         const char *why, WeftError *err)
{
    WeftConversionInfo info = {.why = weft_arena_printf(&canvas->pipeline.arena, "%s", why)};
    if (!info.why || !describe(canvas, from, &info.from) || !describe(canvas, to, &info.to) ||
        !WEFT_GROW(canvas->conversions, canvas->conversion_capacity, canvas->conversion_count + 1))
        return weft_fail_memory(err);
    if (strcmp(info.from, info.to) != 0)
        canvas->conversions[canvas->conversion_count++] = info;
    return WEFT_OK;
}

WeftStatus weft_samples_convert(WeftCanvas *canvas, WeftSamples *samples, const int32_t size[2],
                                const WeftLayout *to, const char *why, WeftError *err)
{
    const WeftLayout from = samples->layout;
    canvas->deepest = WEFT_MAX(canvas->deepest, from.unbounded ? 32 : from.depth);
    Affine affine;
    WeftStatus status = find_affine(&from, to, &affine, err);
    if (status == WEFT_OK)
        status = record(canvas, &from, to, why, err);
    if (status != WEFT_OK)
        return status;

    bool mixes = false;
    for (int p = 0; p < 3; p++)
        mixes |= (planes_used(&affine, 1U << p) & ~(1U << p)) != 0;
    status = (mixes ? convert_pixels : convert_planes)(canvas, samples, size, &affine, to, err);
    /* Codes mean nothing at another depth. */
    if (status == WEFT_OK && (from.depth != to->depth || from.unbounded != to->unbounded))
        status = weft_samples_normalise(canvas, samples, samples->present, err);
    if (status != WEFT_OK)
        return status;
    if (from.depth != to->depth || from.unbounded != to->unbounded)
        samples->origin.valid = false;

    samples->layout = *to;
    if (to->model == WEFT_MODEL_YUV && from.model == WEFT_MODEL_GRAY)
        return weft_samples_fill(canvas, samples, WEFT_CHROMA_MASK, size, affine.m[1][3], err);
    if (!mixes)
        return WEFT_OK;
    samples->layout.shift[0] = samples->layout.shift[1] = 0;
    return regrid(canvas, samples, size, to, err);
}

WeftStatus weft_picture_convert(WeftCanvas *canvas, WeftPicture *picture, const WeftVideoFormat *to,
                                const char *why, WeftError *err)
{
    WeftSamples samples = weft_samples_of(picture);
    WeftVideoFormat format = picture->format;
    format.pixels = to->pixels;
    format.colour = to->colour;
    if (!format.pixels->has_alpha)
        samples.present &= WEFT_COLOUR_MASK;

    const WeftLayout layout = weft_layout_of(&format);
    const int32_t size[2] = {format.width, format.height};
    const WeftStatus status = weft_samples_convert(canvas, &samples, size, &layout, why, err);
    if (status != WEFT_OK)
        return status;
    samples.detached = false;
    picture->format = format;
    return weft_samples_keep(canvas, &samples, picture, err);
}

WeftStatus weft_picture_round(WeftCanvas *canvas, WeftPicture *picture, WeftError *err)
{
    WeftStatus status = weft_picture_convert(canvas, picture, &picture->format,
                                             "the picture keeps its pixel format", err);
    if (status != WEFT_OK)
        return status;
    WeftSamples samples = weft_samples_of(picture);
    if (canvas->dither && samples.layout.depth < canvas->deepest)
        status = weft_samples_dither(canvas, &samples, err);
    if (status == WEFT_OK)
        status = weft_samples_quantise(canvas, &samples, err);
    return status == WEFT_OK ? weft_samples_keep(canvas, &samples, picture, err) : status;
}
