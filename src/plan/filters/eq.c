#include "plan/filters/animation.h"

enum { CONTRAST, BRIGHTNESS, SATURATION, GAMMA, GAMMA_R, GAMMA_G, GAMMA_B, GAMMA_WEIGHT, EVAL };

static const WeftExprVariable names[] = {
    {"t", WEFT_ANIMATION_T},
    {"n", WEFT_ANIMATION_N},
    {"r", WEFT_ANIMATION_STREAM},
    {"pos", WEFT_ANIMATION_STREAM},
    {NULL, 0},
};

static const WeftFilterOptionInfo options[] = {
    [CONTRAST] = {.name = "contrast",
                  .help = "Stretches luma about mid-gray, -1000 to 1000.",
                  WEFT_EXPRESSION_OPTION("1")},
    [BRIGHTNESS] = {.name = "brightness",
                    .help = "Added to luma, -1 to 1.",
                    WEFT_EXPRESSION_OPTION("0")},
    [SATURATION] = {.name = "saturation",
                    .help = "Stretches chroma about neutral, 0 to 3.",
                    WEFT_EXPRESSION_OPTION("1")},
    [GAMMA] = {.name = "gamma",
               .help = "Above 1 lifts the darker tones. Each gamma is 0.1 to 10.",
               WEFT_EXPRESSION_OPTION("1")},
    [GAMMA_R] = {.name = "gamma_r",
                 .help = "Above 1 tints towards red.",
                 WEFT_EXPRESSION_OPTION("1")},
    [GAMMA_G] = {.name = "gamma_g",
                 .help = "Above 1 tints towards green, and lifts luma.",
                 WEFT_EXPRESSION_OPTION("1")},
    [GAMMA_B] = {.name = "gamma_b",
                 .help = "Above 1 tints towards blue.",
                 WEFT_EXPRESSION_OPTION("1")},
    [GAMMA_WEIGHT] = {.name = "gamma_weight",
                      .help = "How much of the gamma curves to apply, 0 to 1.",
                      WEFT_EXPRESSION_OPTION("1")},
    [EVAL] = {.name = "eval",
              .help = "Evaluate the expressions once, with t and n at 0, or for each frame.",
              WEFT_CHOICE_OPTION("init", weft_eval_modes)},
};

static const WeftAnimated items[] = {
    {CONTRAST, "contrast", .low = -1000, .high = 1000},
    {BRIGHTNESS, "brightness", .low = -1, .high = 1},
    {SATURATION, "saturation", .low = 0, .high = 3},
    {GAMMA, "gamma", .low = 0.1, .high = 10},
    {GAMMA_R, "gamma_r", .low = 0.1, .high = 10},
    {GAMMA_G, "gamma_g", .low = 0.1, .high = 10},
    {GAMMA_B, "gamma_b", .low = 0.1, .high = 10},
    {GAMMA_WEIGHT, "gamma_weight", .low = 0, .high = 1},
};

typedef struct Eq {
    WeftAnimation animation;
    WeftStdArg args[WEFT_COUNT(items)];
    WeftStdCall call;
} Eq;

static WeftStatus eq_bind(WeftFilter *filter, WeftError *err)
{
    Eq *eq = filter->state;
    eq->animation = (WeftAnimation){.filter = filter,
                                    .items = items,
                                    .count = WEFT_COUNT(items),
                                    .each_frame = filter->values[EVAL].number != 0};
    eq->call = (WeftStdCall){.file = "eq", .args = eq->args, .arg_count = WEFT_COUNT(items)};
    const WeftStatus status = weft_animation_check(&eq->animation, err);
    return status == WEFT_OK ? weft_animation_give(&eq->animation, eq->args, &eq->call.control, err)
                             : status;
}

static WeftStatus eq_apply(const WeftFilter *filter, WeftCanvas *canvas, const WeftPicture *inputs,
                           WeftPicture *picture, WeftError *err)
{
    const Eq *eq = filter->state;
    return weft_picture_model(picture) == WEFT_MODEL_GRAY
               ? weft_std_run(canvas, &eq->call, inputs, picture, err)
               : weft_std_run_in(canvas, &eq->call, WEFT_MODEL_YUV, picture, err);
}

const WeftBinder weft_eq_binder = {
    .info = {"eq", "Adjusts brightness, contrast, saturation and gamma.", options,
             WEFT_COUNT(options)},
    .variables = names,
    .has_timeline = true,
    .state_size = sizeof(Eq),
    .bind = eq_bind,
    .apply = eq_apply,
};
