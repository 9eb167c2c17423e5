#include <math.h>

#include "plan/filters/binder.h"

enum { WIDTH, HEIGHT, X, Y, KEEP_ASPECT, EXACT };
enum { VAR_X = WEFT_VAR_OWN, VAR_Y, VAR_COUNT };

static const WeftExprVariable names[] = {
    WEFT_GEOMETRY_VARIABLES,
    {"x", VAR_X},
    {"y", VAR_Y},
    {NULL, 0},
};

static const WeftFilterOptionInfo options[] = {
    [WIDTH] = {.name = "w",
               .alias = "out_w",
               .help = "The width to keep.",
               WEFT_EXPRESSION_OPTION("iw")},
    [HEIGHT] = {.name = "h",
                .alias = "out_h",
                .help = "The height to keep.",
                WEFT_EXPRESSION_OPTION("ih")},
    [X] = {.name = "x",
           .help = "The left edge, moved if need be to keep the area in the picture.",
           WEFT_EXPRESSION_OPTION("(iw-ow)/2")},
    [Y] = {.name = "y", .help = "The top edge, likewise.", WEFT_EXPRESSION_OPTION("(ih-oh)/2")},
    [KEEP_ASPECT] = {.name = "keep_aspect",
                     .help = "Keep the displayed shape, by changing that of the pixels.",
                     WEFT_BOOL_OPTION("false")},
    [EXACT] = {.name = "exact",
               .help = "Do not round the area down to whole chroma samples.",
               WEFT_BOOL_OPTION("false")},
};

static WeftStatus crop_bind(WeftFilter *filter, WeftError *err)
{
    for (size_t option = X; option <= Y; option++) {
        const WeftExpr *expr = filter->values[option].expr;
        if (weft_expr_reads(expr, WEFT_VAR_FRAME) || weft_expr_writes_register(expr)) {
            weft_fail(err, WEFT_UNSUPPORTED, "a position that can change with time is not native");
            return weft_option_blame(filter, option, WEFT_UNSUPPORTED, err);
        }
    }
    return WEFT_OK;
}

/* The first of each pair is evaluated twice, so that either may refer to the other. */
static WeftStatus evaluate_area(const WeftFilter *filter, double *variables, WeftError *err)
{
    static const struct {
        size_t option, slot;
    } steps[] = {
        {WIDTH, WEFT_VAR_OUT_W},
        {HEIGHT, WEFT_VAR_OUT_H},
        {WIDTH, WEFT_VAR_OUT_W},
        {X, VAR_X},
        {Y, VAR_Y},
        {X, VAR_X},
    };
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < WEFT_COUNT(steps) && status == WEFT_OK; i++)
        status = weft_option_evaluate(filter, steps[i].option, variables, &variables[steps[i].slot],
                                      err);
    return status;
}

static WeftStatus settle_axis(const WeftFilter *filter, const WeftVideoFormat *input,
                              const double *variables, int axis, int32_t *start, int32_t *size,
                              WeftError *err)
{
    const int32_t side = axis ? input->height : input->width;
    const int32_t grid =
        filter->values[EXACT].number != 0 ? 1 : 1 << input->pixels->chroma_shift[axis];
    const double asked = variables[WEFT_VAR_OUT_W + axis];
    const double kept = floor(nearbyint(asked) / grid) * grid;
    if (!(kept >= 1 && kept <= side)) {
        if (isnan(asked))
            weft_fail(err, WEFT_INVALID, "the result is not a number");
        else
            weft_fail(err, WEFT_INVALID, "the %s is %.10g, but it must be %d to %d for %dx%d %s",
                      axis ? "height" : "width", asked, (int)grid, (int)side, (int)input->width,
                      (int)input->height, input->pixels->name);
        return weft_option_blame(filter, WIDTH + (size_t)axis, WEFT_INVALID, err);
    }
    *size = (int32_t)kept;
    const double edge = variables[VAR_X + axis];
    const int32_t room = side - *size;
    *start = isnan(edge) ? room / 2 : (int32_t)fmin(fmax(nearbyint(edge), 0), room);
    *start -= *start % grid;
    return WEFT_OK;
}

static WeftStatus crop_apply(const WeftFilter *filter, WeftCanvas *canvas,
                             const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftVideoFormat *input = &inputs[0].format;
    double variables[VAR_COUNT];
    weft_geometry_variables(input, variables, VAR_COUNT);
    int32_t start[2] = {0}, size[2] = {0};
    WeftStatus status = evaluate_area(filter, variables, err);
    for (int axis = 0; axis < 2 && status == WEFT_OK; axis++)
        status = settle_axis(filter, input, variables, axis, &start[axis], &size[axis], err);
    if (status == WEFT_OK)
        status = weft_picture_crop(canvas, picture, start[0], start[1], size[0], size[1], err);
    if (status == WEFT_OK && filter->values[KEEP_ASPECT].number != 0)
        picture->format.aspect = weft_geometry_aspect(input, size[0], size[1]);
    return status;
}

const WeftBinder weft_crop_binder = {
    .info = {"crop", "Keeps a rectangle of the picture.", options, WEFT_COUNT(options)},
    .variables = names,
    .bind = crop_bind,
    .apply = crop_apply,
};
