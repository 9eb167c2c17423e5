/* Resizing, cropping and flipping pictures. */
#include "plan/resample.h"

WeftStatus weft_picture_resize(WeftCanvas *canvas, WeftPicture *picture, int32_t width,
                               int32_t height, WeftResizeKernel kernel, WeftError *err)
{
    WeftSamples samples = weft_samples_of(picture);
    const int32_t from[2] = {picture->format.width, picture->format.height};
    const int32_t to[2] = {width, height};
    WeftChromaOrigin origin = {.valid = samples.layout.model == WEFT_MODEL_YUV,
                               .planes = {samples.planes[1], samples.planes[2]},
                               .kernel = kernel};
    /* Taking the nearest sample repeats or drops whole blocks, wherever their chroma is sited. */
    WeftLayout layout = samples.layout;
    if (kernel.resampler == WEFT_RESAMPLE_POINT)
        layout.siting = WEFT_SITING_CENTER;

    for (int grid = 0; grid < 2; grid++) {
        const unsigned mask = weft_samples_grid(&samples, grid);
        const int plane = weft_first_plane(mask);
        if (!mask)
            continue;
        WeftResampling how = {.kernel = kernel};
        for (int axis = 0; axis < 2; axis++) {
            const WeftAxisMap position = weft_layout_position(&layout, plane, axis);
            how.maps[axis] = weft_axis_between(position, position, (double)from[axis] / to[axis]);
            how.size[axis] = weft_layout_size(&layout, plane, axis, to[axis]);
            if (mask & WEFT_CHROMA_MASK)
                origin.maps[axis] = how.maps[axis];
        }
        const WeftStatus status = weft_samples_resample(canvas, &samples, mask, &how, err);
        if (status != WEFT_OK)
            return status;
    }
    samples.origin = origin;
    picture->format.width = width;
    picture->format.height = height;
    return weft_samples_keep(canvas, &samples, picture, err);
}

/* A change of address: sample i along an axis comes from `start + i`, or from `start - i`. */
typedef struct Move {
    int32_t size[2], start[2];
    bool reversed[2];
} Move;

static WeftView moved_view(WeftView view, const Move *move)
{
    if (move->reversed[0])
        return (WeftView){0};
    view.x += move->start[0];
    view.y += view.upside_down ? -move->start[1] : move->start[1];
    view.upside_down ^= move->reversed[1];
    return view;
}

static WeftStatus move_planes(WeftCanvas *canvas, WeftSamples *samples, unsigned mask,
                              const Move *move, const char *label, WeftError *err)
{
    const WeftSamples before = *samples;
    WeftDraft draft;
    WeftStatus status = weft_draft_begin(canvas, samples, 0, label, &draft, err);
    if (status != WEFT_OK)
        return status;
    draft.stage.width = move->size[0];
    draft.stage.height = move->size[1];
    WeftValue at[2] = {draft.x, draft.y};
    for (int axis = 0; axis < 2; axis++)
        at[axis] = weft_body_affine(draft.body, at[axis], move->reversed[axis] ? -1 : 1,
                                    move->start[axis]);
    for (int p = 0; p < 4; p++) {
        if (mask >> p & 1)
            weft_draft_give(&draft, p, weft_draft_read(&draft, p, at[0], at[1]));
    }
    status = weft_draft_end(&draft, err);
    for (int p = 0; p < 4; p++) {
        if (mask >> p & 1)
            samples->planes[p].view = moved_view(before.planes[p].view, move);
    }
    return status;
}

/* `whole` is the move of the picture's own grid. */
static WeftStatus move_picture(WeftCanvas *canvas, WeftPicture *picture, const Move *whole,
                               const char *label, WeftError *err)
{
    WeftSamples samples = weft_samples_of(picture);
    for (int grid = 0; grid < 2; grid++) {
        const unsigned mask = weft_samples_grid(&samples, grid);
        if (!mask)
            continue;
        Move move = *whole;
        for (int axis = 0; axis < 2 && grid == 1; axis++) {
            move.size[axis] = weft_layout_size(&samples.layout, 1, axis, whole->size[axis]);
            move.start[axis] >>= samples.layout.shift[axis];
        }
        const WeftStatus status = move_planes(canvas, &samples, mask, &move, label, err);
        if (status != WEFT_OK)
            return status;
    }
    picture->format.width = whole->size[0];
    picture->format.height = whole->size[1];
    return weft_samples_keep(canvas, &samples, picture, err);
}

WeftStatus weft_picture_crop(WeftCanvas *canvas, WeftPicture *picture, int32_t x, int32_t y,
                             int32_t width, int32_t height, WeftError *err)
{
    const Move move = {.size = {width, height}, .start = {x, y}};
    return move_picture(canvas, picture, &move, "crop", err);
}

WeftStatus weft_picture_flip(WeftCanvas *canvas, WeftPicture *picture, int axis, WeftError *err)
{
    Move move = {.size = {picture->format.width, picture->format.height}};
    move.start[axis] = move.size[axis] - 1;
    move.reversed[axis] = true;
    return move_picture(canvas, picture, &move, "flip", err);
}
