#include <math.h>

#include "media/values.h"
#include "plan/filters/animation.h"

enum { ANGLE, X0, Y0, MODE, EVAL, DITHER, ASPECT };

static const WeftExprVariable names[] = {
    {"w", WEFT_ANIMATION_W},        {"h", WEFT_ANIMATION_H},
    {"t", WEFT_ANIMATION_T},        {"n", WEFT_ANIMATION_N},
    {"pts", WEFT_ANIMATION_STREAM}, {"r", WEFT_ANIMATION_STREAM},
    {"tb", WEFT_ANIMATION_STREAM},  {NULL, 0},
};

static const WeftChoice modes[] = {{"forward", false}, {"backward", true}, {NULL, 0}};

static const WeftFilterOptionInfo options[] = {
    [ANGLE] = {.name = "angle",
               .alias = "a",
               .help = "The lens's angle, 0 to PI/2. A wider one darkens more.",
               WEFT_EXPRESSION_OPTION("PI/5")},
    [X0] = {.name = "x0", .help = "The centre's column.", WEFT_EXPRESSION_OPTION("w/2")},
    [Y0] = {.name = "y0", .help = "The centre's row.", WEFT_EXPRESSION_OPTION("h/2")},
    [MODE] = {.name = "mode",
              .help = "Darken away from the centre, or undo that.",
              WEFT_CHOICE_OPTION("forward", modes)},
    [EVAL] = {.name = "eval",
              .help = "Evaluate the expressions once if they give numbers without t and n, or "
                      "always for each frame.",
              WEFT_CHOICE_OPTION("init", weft_eval_modes)},
    [DITHER] = {.name = "dither",
                .help = "Hide the steps between codes under a fine pattern.",
                WEFT_BOOL_OPTION("true")},
    [ASPECT] = {.name = "aspect",
                .help = "The bright area's width over its height, as displayed.",
                WEFT_TEXT_OPTION("ratio", "1")},
};

static const WeftAnimated items[] = {
    {ANGLE, "angle", .low = 0, .high = 1.57079632679489661923},
    {X0, "x0", .low = -1e6, .high = 1e6},
    {Y0, "y0", .low = -1e6, .high = 1e6},
};
enum { ITEM_COUNT = WEFT_COUNT(items) };

static WeftStatus vignette_bind(WeftFilter *filter, WeftError *err)
{
    WeftOptionValue *aspect = &filter->values[ASPECT];
    WeftRational ratio;
    WeftStatus status = WEFT_OK;
    if (weft_value_ratio(aspect->text, &ratio))
        aspect->number = (double)ratio.num / ratio.den;
    else
        status = weft_expr_constant(aspect->text, &aspect->number, err);
    if (status == WEFT_OK && !(aspect->number >= 0))
        status = weft_fail(err, WEFT_INVALID, "it must be a ratio, such as 16/9");
    if (status != WEFT_OK)
        return weft_option_blame(filter, ASPECT, status, err);

    /* Even `eval=init` can come to be evaluated for each frame. */
    const WeftAnimation animation = {filter, items, ITEM_COUNT, .each_frame = true};
    return weft_animation_check(&animation, err);
}

/* FFmpeg first tries the expressions with no time, and goes frame by frame if that gives a NaN. */
static bool needs_time(const WeftAnimation *animation)
{
    for (size_t i = 0; i < ITEM_COUNT; i++) {
        double value = NAN;
        if (weft_option_evaluate(animation->filter, items[i].option, animation->variables, &value,
                                 NULL) != WEFT_OK ||
            isnan(value))
            return true;
    }
    return false;
}

static WeftStatus vignette_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                 const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftVideoFormat *format = &inputs[0].format;
    const WeftOptionValue *values = filter->values;
    WeftAnimation animation = {filter, items, ITEM_COUNT,
                               .variables = {[WEFT_ANIMATION_T] = NAN,
                                             [WEFT_ANIMATION_N] = NAN,
                                             [WEFT_ANIMATION_W] = format->width,
                                             [WEFT_ANIMATION_H] = format->height}};
    animation.each_frame = values[EVAL].number != 0 || needs_time(&animation);
    if (animation.each_frame)
        animation.variables[WEFT_ANIMATION_T] = animation.variables[WEFT_ANIMATION_N] = 0;

    /* Wide pixels stretch x, and all others y. */
    const double pixel = format->aspect.num ? (double)format->aspect.num / format->aspect.den : 1;
    const double shape = values[ASPECT].number / pixel;
    const double stretch[2] = {pixel > 1 ? fmin(1 / shape, 1e6) : 1,
                               pixel > 1 ? 1 : fmin(shape, 1e6)};
    WeftStdArg args[] = {
        [ITEM_COUNT] = {.name = "stretch", .values = stretch},
        {.name = "backward", .number = values[MODE].number},
        {.name = "dither", .number = values[DITHER].number},
    };
    WeftStdCall call = {.file = "vignette", .args = args, .arg_count = WEFT_COUNT(args)};
    const WeftStatus status = weft_animation_give(&animation, args, &call.control, err);
    return status == WEFT_OK ? weft_std_run(canvas, &call, inputs, picture, err) : status;
}

const WeftBinder weft_vignette_binder = {
    .info = {"vignette", "Darkens the picture towards its corners, or undoes that.", options,
             WEFT_COUNT(options)},
    .variables = names,
    .has_timeline = true,
    .bind = vignette_bind,
    .apply = vignette_apply,
};
