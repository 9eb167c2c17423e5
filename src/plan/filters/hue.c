#include "plan/filters/animation.h"

enum { DEGREES, SATURATION, RADIANS, BRIGHTNESS };
enum { ITEM_COUNT = 3 };

static const WeftExprVariable names[] = {
    {"t", WEFT_ANIMATION_T},      {"n", WEFT_ANIMATION_N},       {"pts", WEFT_ANIMATION_STREAM},
    {"r", WEFT_ANIMATION_STREAM}, {"tb", WEFT_ANIMATION_STREAM}, {NULL, 0},
};

static const WeftFilterOptionInfo options[] = {
    [DEGREES] = {.name = "h",
                 .help = "How far to turn the hue, in degrees.",
                 WEFT_EXPRESSION_OPTION("0")},
    [SATURATION] = {.name = "s",
                    .help = "Scales the saturation, -10 to 10.",
                    WEFT_EXPRESSION_OPTION("1")},
    [RADIANS] = {.name = "H", .help = "The turn in radians instead.", WEFT_EXPRESSION_OPTION("0")},
    [BRIGHTNESS] = {.name = "b",
                    .help = "Added to luma in tenths of its range, -10 to 10.",
                    WEFT_EXPRESSION_OPTION("0")},
};

typedef struct Hue {
    WeftAnimated items[ITEM_COUNT];
    WeftAnimation animation;
    WeftStdArg args[ITEM_COUNT];
    WeftStdCall call;
} Hue;

static WeftStatus hue_bind(WeftFilter *filter, WeftError *err)
{
    const double pi = 3.14159265358979323846;
    const bool radians = filter->values[RADIANS].given;
    if (radians && filter->values[DEGREES].given)
        return weft_fail(err, WEFT_INVALID, "give the angle as 'h' or as 'H', but not as both");
    Hue *hue = filter->state;
    *hue = (Hue){
        .items = {{radians ? RADIANS : DEGREES, "angle", -pi, pi, radians ? 2 * pi : 360},
                  {SATURATION, "saturation", .low = -10, .high = 10},
                  {BRIGHTNESS, "brightness", .low = -10, .high = 10}},
        .animation = {filter, hue->items, ITEM_COUNT, .each_frame = true},
        .call = {.file = "hue", .args = hue->args, .arg_count = ITEM_COUNT},
    };
    const WeftStatus status = weft_animation_check(&hue->animation, err);
    return status == WEFT_OK
               ? weft_animation_give(&hue->animation, hue->args, &hue->call.control, err)
               : status;
}

static WeftStatus hue_apply(const WeftFilter *filter, WeftCanvas *canvas, const WeftPicture *inputs,
                            WeftPicture *picture, WeftError *err)
{
    (void)inputs;
    const Hue *hue = filter->state;
    return weft_std_run_in(canvas, &hue->call, WEFT_MODEL_YUV, picture, err);
}

const WeftBinder weft_hue_binder = {
    .info = {"hue", "Turns the hue, and adjusts saturation and brightness.", options,
             WEFT_COUNT(options)},
    .variables = names,
    .has_timeline = true,
    .state_size = sizeof(Hue),
    .bind = hue_bind,
    .apply = hue_apply,
};
