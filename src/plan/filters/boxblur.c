#include <math.h>

#include "plan/filters/std.h"

/* There is a pair of these for each of luma, chroma and alpha. */
enum { RADIUS, POWER, PER_KIND };
enum { LUMA, CHROMA, ALPHA, KINDS };
enum { VAR_W, VAR_H, VAR_CW, VAR_CH, VAR_HSUB, VAR_VSUB, VAR_COUNT };
/* Each blur is compiled by itself. */
enum { MAX_POWER = 10 };

static const WeftExprVariable names[] = {
    {"w", VAR_W},       {"h", VAR_H},       {"cw", VAR_CW}, {"ch", VAR_CH},
    {"hsub", VAR_HSUB}, {"vsub", VAR_VSUB}, {NULL, 0},
};

static const WeftFilterOptionInfo options[] = {
    {.name = "luma_radius",
     .alias = "lr",
     .help = "How far the square reaches, from w, h, cw, ch, hsub and vsub.",
     WEFT_EXPRESSION_OPTION("2")},
    {.name = "luma_power",
     .alias = "lp",
     .help = "How many times to blur.",
     WEFT_INTEGER_OPTION("2", 0, INT32_MAX)},
    {.name = "chroma_radius",
     .alias = "cr",
     .help = "The radius for chroma, if it is not luma's.",
     WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "chroma_power",
     .alias = "cp",
     .help = "The power for chroma; -1 is luma's.",
     WEFT_INTEGER_OPTION("-1", -1, INT32_MAX)},
    {.name = "alpha_radius",
     .alias = "ar",
     .help = "The radius for alpha, if it is not luma's.",
     WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "alpha_power",
     .alias = "ap",
     .help = "The power for alpha; -1 is luma's.",
     WEFT_INTEGER_OPTION("-1", -1, INT32_MAX)},
};

static WeftStatus boxblur_bind(WeftFilter *filter, WeftError *err)
{
    for (size_t option = POWER; option < WEFT_COUNT(options); option += PER_KIND) {
        if (filter->values[option].number > MAX_POWER) {
            weft_fail(err, WEFT_UNSUPPORTED, "a power above %d is not native", MAX_POWER);
            return weft_option_blame(filter, option, WEFT_UNSUPPORTED, err);
        }
    }
    return WEFT_OK;
}

static WeftStatus evaluate_radius(const WeftFilter *filter, size_t kind, const double *variables,
                                  double *radius, WeftError *err)
{
    const size_t own = kind * PER_KIND + RADIUS, option = filter->values[own].expr ? own : RADIUS;
    const WeftStatus status = weft_option_evaluate(filter, option, variables, radius, err);
    if (status != WEFT_OK)
        return status;
    const double *size = &variables[kind == CHROMA ? VAR_CW : VAR_W];
    const double most = floor(fmin(size[0], size[1]) / 2);
    *radius = trunc(*radius);
    if (*radius >= 0 && *radius <= most)
        return WEFT_OK;
    weft_fail(err, WEFT_INVALID, "the radius is %.10g, but it must be 0 to %g for %gx%g %s",
              *radius, most, size[0], size[1], kind == CHROMA ? "chroma" : "samples");
    return weft_option_blame(filter, option, WEFT_INVALID, err);
}

static WeftStatus boxblur_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftVideoFormat *input = &inputs[0].format;
    const WeftModel model = weft_picture_model(inputs);
    double variables[VAR_COUNT], radius[KINDS], power[KINDS];
    for (int axis = 0; axis < 2; axis++) {
        const int32_t side = axis ? input->height : input->width;
        const int shift = model == WEFT_MODEL_YUV ? input->pixels->chroma_shift[axis] : 0;
        variables[VAR_W + axis] = side;
        variables[VAR_CW + axis] = side >> shift;
        variables[VAR_HSUB + axis] = 1 << shift;
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        const WeftStatus status = evaluate_radius(filter, kind, variables, &radius[kind], err);
        if (status != WEFT_OK)
            return status;
        const double own = filter->values[kind * PER_KIND + POWER].number;
        power[kind] = own < 0 ? filter->values[POWER].number : own;
    }

    /* FFmpeg takes green for luma, and red and blue for chroma. */
    const size_t first = model == WEFT_MODEL_RGB ? CHROMA : LUMA;
    const size_t second = model == WEFT_MODEL_RGB ? LUMA : CHROMA;
    const double radii[] = {radius[first], radius[second], radius[CHROMA], radius[ALPHA]};
    const double powers[] = {power[first], power[second], power[CHROMA], power[ALPHA]};
    const WeftStdArg args[] = {{"radius", .values = radii}, {"power", .values = powers}};
    const WeftStdCall call = {"boxblur", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, inputs, picture, err);
}

const WeftBinder weft_boxblur_binder = {
    .info = {"boxblur", "Blurs with the mean of a square, once or several times over.", options,
             WEFT_COUNT(options)},
    .variables = names,
    .has_timeline = true,
    .bind = boxblur_bind,
    .apply = boxblur_apply,
};
