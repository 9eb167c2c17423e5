#include "plan/filters/paint.h"

#include <math.h>

#include "plan/samples.h"

WeftPaint weft_paint_of(const WeftPicture *picture, const uint8_t rgba[4])
{
    WeftPaint paint = {0};
    for (int i = 0; i < 4; i++)
        paint.colour[i] = rgba[i] / 255.0;
    if (!weft_matrix_weights(weft_samples_of(picture).layout.matrix, &paint.weights[0],
                             &paint.weights[1]))
        weft_matrix_weights(WEFT_TAG_UNSPECIFIED, &paint.weights[0], &paint.weights[1]);
    return paint;
}

WeftPaint weft_paint_background(const WeftPicture *picture, const uint8_t rgba[4])
{
    WeftPaint paint = weft_paint_of(picture, rgba);
    if (!picture->format.pixels->has_alpha)
        paint.colour[3] = 1;
    return paint;
}

int32_t weft_paint_grid(const WeftPicture *picture, int axis)
{
    return 1 << weft_samples_of(picture).layout.shift[axis];
}

WeftStatus weft_paint_convert(WeftCanvas *canvas, WeftPicture *picture, const WeftFormat *pixels,
                              const char *why, WeftError *err)
{
    const WeftVideoFormat to = weft_format_converted(&picture->format, pixels);
    return weft_picture_convert(canvas, picture, &to, why, err);
}

const WeftFormat *weft_paint_planar(int depth, int shift_x, int shift_y, bool has_alpha)
{
    const WeftFormat *best = NULL, *row;
    for (size_t i = 0; (row = weft_format_at(i)) != NULL; i++) {
        if (row->model == WEFT_MODEL_YUV && row->planes == 3 + has_alpha &&
            row->chroma_shift[0] == shift_x && row->chroma_shift[1] == shift_y &&
            row->depth >= WEFT_MIN(depth, 16) && (!best || row->depth < best->depth))
            best = row;
    }
    return best;
}

WeftStatus weft_paint_check_side(const WeftFilter *filter, size_t option, double side,
                                 int32_t least, WeftError *err)
{
    if (side >= least && side <= WEFT_MAX_SIDE)
        return WEFT_OK;
    if (isnan(side))
        weft_fail(err, WEFT_INVALID, "the result is not a number");
    else
        weft_fail(err, WEFT_INVALID, "it comes to %.10g, but must be %d to %d", side, (int)least,
                  WEFT_MAX_SIDE);
    return weft_option_blame(filter, option, WEFT_INVALID, err);
}

WeftStatus weft_paint_transpose(WeftCanvas *canvas, WeftPicture *picture, bool hflip, bool vflip,
                                WeftError *err)
{
    const WeftFormat *pixels = picture->format.pixels;
    WeftStatus status = WEFT_OK;
    if (pixels->chroma_shift[0] != pixels->chroma_shift[1])
        status = weft_paint_convert(canvas, picture,
                                    weft_paint_planar(pixels->depth, 0, 0, pixels->has_alpha),
                                    "a quarter turn needs square chroma samples", err);
    const WeftStdArg args[] = {{"hflip", .number = hflip}, {"vflip", .number = vflip}};
    const WeftStdCall call = {.file = "transpose", .args = args, .arg_count = WEFT_COUNT(args)};
    return status == WEFT_OK ? weft_std_run(canvas, &call, picture, picture, err) : status;
}
