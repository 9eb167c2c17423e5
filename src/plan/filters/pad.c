#include <math.h>
#include <string.h>

#include "plan/filters/paint.h"

enum { WIDTH, HEIGHT, X, Y, COLOUR, EVAL, ASPECT };
enum { VAR_X = WEFT_VAR_OWN, VAR_Y, VAR_COUNT };

typedef struct Pad {
    uint8_t rgba[4];
    double aspect;
} Pad;

static const WeftExprVariable names[] = {
    WEFT_GEOMETRY_VARIABLES,
    {"x", VAR_X},
    {"y", VAR_Y},
    {NULL, 0},
};

static const WeftFilterOptionInfo options[] = {
    [WIDTH] = {.name = "width",
               .alias = "w",
               .help = "The result's width; 0 is the input's.",
               WEFT_EXPRESSION_OPTION("iw")},
    [HEIGHT] = {.name = "height",
                .alias = "h",
                .help = "The result's height, likewise.",
                WEFT_EXPRESSION_OPTION("ih")},
    [X] = {.name = "x",
           .help = "The picture's left edge. It is centred if it would not fit there.",
           WEFT_EXPRESSION_OPTION("0")},
    [Y] = {.name = "y", .help = "Its top edge, likewise.", WEFT_EXPRESSION_OPTION("0")},
    [COLOUR] = {.name = "color", .help = "Of the border.", WEFT_TEXT_OPTION("colour", "black")},
    [EVAL] = {.name = "eval",
              .help = "Either way, the expressions follow the input's size.",
              WEFT_CHOICE_OPTION("init", weft_eval_modes)},
    [ASPECT] = {.name = "aspect",
                .help = "Enlarge one side to reach this displayed shape, as 16/9.",
                WEFT_TEXT_OPTION("ratio", "0")},
};

static WeftStatus read_aspect(WeftFilter *filter, double *aspect, WeftError *err)
{
    char *text = weft_arena_printf(&filter->arena, "%s", filter->values[ASPECT].text);
    if (!text)
        return weft_fail_memory(err);
    char *colon = strchr(text, ':');
    if (colon)
        *colon = '/';
    WeftStatus status = weft_expr_constant(text, aspect, err);
    if (status == WEFT_OK && !(*aspect >= 0 && isfinite(*aspect)))
        status = weft_fail(err, WEFT_INVALID, "it must be a ratio of 0 or more");
    return weft_option_blame(filter, ASPECT, status, err);
}

static WeftStatus pad_bind(WeftFilter *filter, WeftError *err)
{
    Pad *pad = filter->state;
    for (size_t option = WIDTH; option <= Y; option++) {
        if (weft_expr_reads(filter->values[option].expr, WEFT_VAR_FRAME)) {
            weft_fail(err, WEFT_INVALID, "it cannot change with time");
            return weft_option_blame(filter, option, WEFT_INVALID, err);
        }
    }
    const WeftStatus status = weft_option_colour(filter, COLOUR, pad->rgba, err);
    return status == WEFT_OK ? read_aspect(filter, &pad->aspect, err) : status;
}

/* The first of each pair is evaluated twice, so that either may refer to the other. */
static WeftStatus evaluate_area(const WeftFilter *filter, double *variables, WeftError *err)
{
    const Pad *pad = filter->state;
    double *size = &variables[WEFT_VAR_OUT_W];
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < 3 && status == WEFT_OK; i++) {
        status = weft_option_evaluate(filter, WIDTH + i % 2, variables, &size[i % 2], err);
        if (trunc(size[i % 2]) == 0)
            size[i % 2] = variables[WEFT_VAR_IN_W + i % 2];
    }
    if (pad->aspect > 0) {
        const double shape = pad->aspect / variables[WEFT_VAR_SAR];
        const double height = round(trunc(size[0]) / shape);
        if (trunc(size[1]) < height)
            size[1] = height;
        else
            size[0] = round(trunc(size[1]) * shape);
    }
    for (size_t i = 0; i < 3 && status == WEFT_OK; i++)
        status = weft_option_evaluate(filter, X + i % 2, variables, &variables[VAR_X + i % 2], err);
    return status;
}

static WeftStatus pad_apply(const WeftFilter *filter, WeftCanvas *canvas, const WeftPicture *inputs,
                            WeftPicture *picture, WeftError *err)
{
    const Pad *pad = filter->state;
    double variables[VAR_COUNT], extra[2] = {0}, corner[2] = {0};
    weft_geometry_variables(&inputs[0].format, variables, VAR_COUNT);
    WeftStatus status = evaluate_area(filter, variables, err);
    for (int axis = 0; axis < 2 && status == WEFT_OK; axis++) {
        const double grid = weft_paint_grid(picture, axis), side = variables[WEFT_VAR_IN_W + axis];
        const double asked = trunc(variables[WEFT_VAR_OUT_W + axis]);
        const double size = floor(asked / grid) * grid, edge = trunc(variables[VAR_X + axis]);
        status = weft_paint_check_side(filter, WIDTH + (size_t)axis, size, (int32_t)side, err);
        extra[axis] = size - side;
        corner[axis] = edge >= 0 && edge + side <= asked ? edge : trunc((asked - side) / 2);
        corner[axis] = floor(corner[axis] / grid) * grid;
    }
    if (status != WEFT_OK || (extra[0] == 0 && extra[1] == 0))
        return status;
    const WeftPaint paint = weft_paint_background(picture, pad->rgba);
    const WeftStdArg args[] = {{"extra", .values = extra},
                               {"corner", .values = corner},
                               {"colour", .values = paint.colour},
                               {"weights", .values = paint.weights}};
    const WeftStdCall call = {.file = "pad", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, picture, picture, err);
}

const WeftBinder weft_pad_binder = {
    .info = {"pad", "Puts a border around the picture.", options, WEFT_COUNT(options)},
    .variables = names,
    .state_size = sizeof(Pad),
    .bind = pad_bind,
    .apply = pad_apply,
};
