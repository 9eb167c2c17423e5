#include <math.h>
#include <string.h>

#include "plan/filters/paint.h"

enum { X, Y, WIDTH, HEIGHT, COLOUR, THICKNESS, REPLACE };
enum { VAR_X = WEFT_VAR_OWN, VAR_Y, VAR_W, VAR_H, VAR_THICKNESS, VAR_FILL, VAR_COUNT };

/* Far beyond any picture, and small enough to add up in 32 bits. */
static const double FARTHEST = 1 << 24;

typedef struct Box {
    uint8_t rgba[4];
    bool inverts;
} Box;

static const WeftExprVariable names[] = {
    {"iw", WEFT_VAR_IN_W},
    {"in_w", WEFT_VAR_IN_W},
    {"ih", WEFT_VAR_IN_H},
    {"in_h", WEFT_VAR_IN_H},
    {"sar", WEFT_VAR_SAR},
    {"dar", WEFT_VAR_DAR},
    {"hsub", WEFT_VAR_HSUB},
    {"vsub", WEFT_VAR_VSUB},
    {"x", VAR_X},
    {"y", VAR_Y},
    {"w", VAR_W},
    {"h", VAR_H},
    {"t", VAR_THICKNESS},
    {"fill", VAR_FILL},
    {NULL, 0},
};

static const WeftFilterOptionInfo options[] = {
    [X] = {.name = "x", .help = "The box's left edge.", WEFT_EXPRESSION_OPTION("0")},
    [Y] = {.name = "y", .help = "Its top edge.", WEFT_EXPRESSION_OPTION("0")},
    [WIDTH] = {.name = "width",
               .alias = "w",
               .help = "Its width; 0 is the picture's.",
               WEFT_EXPRESSION_OPTION("0")},
    [HEIGHT] = {.name = "height",
                .alias = "h",
                .help = "Its height, likewise.",
                WEFT_EXPRESSION_OPTION("0")},
    [COLOUR] = {.name = "color",
                .alias = "c",
                .help = "Of the line, or invert.",
                WEFT_TEXT_OPTION("colour", "black")},
    [THICKNESS] = {.name = "thickness",
                   .alias = "t",
                   .help = "Of the line, or fill.",
                   WEFT_EXPRESSION_OPTION("3")},
    [REPLACE] = {.name = "replace",
                 .help = "In a picture with alpha, write the colour and its alpha unblended.",
                 WEFT_BOOL_OPTION("false")},
};

static const char *const uncovered[] = {"box_source", NULL};

static WeftStatus drawbox_bind(WeftFilter *filter, WeftError *err)
{
    Box *box = filter->state;
    box->inverts = strcmp(filter->values[COLOUR].text, "invert") == 0;
    return box->inverts ? WEFT_OK : weft_option_colour(filter, COLOUR, box->rgba, err);
}

/* Each may refer to any other, so there are as many rounds as there are values, and one more. */
static WeftStatus evaluate_box(const WeftFilter *filter, double *variables, WeftError *err)
{
    static const size_t order[] = {X, Y, WIDTH, HEIGHT, THICKNESS};
    double *values = &variables[VAR_X];
    WeftStatus status = WEFT_OK;
    for (size_t round = 0; round <= WEFT_COUNT(order); round++) {
        for (size_t i = 0; i < WEFT_COUNT(order) && status == WEFT_OK; i++) {
            const double side = variables[WEFT_VAR_IN_W + i % 2];
            variables[VAR_FILL] = i < 2 ? side : i < 4 ? side - trunc(values[i - 2]) : FARTHEST;
            status = weft_option_evaluate(filter, order[i], variables, &values[i], err);
        }
    }
    for (size_t i = 0; i < WEFT_COUNT(order) && status == WEFT_OK; i++) {
        if (isnan(values[i]))
            status = weft_option_blame(
                filter, order[i], weft_fail(err, WEFT_INVALID, "the result is not a number"), err);
        values[i] = trunc(fmin(fmax(values[i], -FARTHEST), FARTHEST));
    }
    for (int axis = 0; axis < 2; axis++) {
        if (variables[VAR_W + axis] <= 0)
            variables[VAR_W + axis] = variables[WEFT_VAR_IN_W + axis];
    }
    return status;
}

static WeftStatus drawbox_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const Box *box = filter->state;
    const WeftFormat *pixels = inputs[0].format.pixels;
    double variables[VAR_COUNT];
    weft_geometry_variables(&inputs[0].format, variables, VAR_COUNT);
    /* In this filter alone, FFmpeg gives the subsampling as a shift. */
    for (int axis = 0; axis < 2; axis++)
        variables[WEFT_VAR_HSUB + axis] = pixels->chroma_shift[axis];
    WeftStatus status = evaluate_box(filter, variables, err);
    if (status == WEFT_OK && pixels->model == WEFT_MODEL_GRAY)
        status =
            weft_picture_require(canvas, picture, WEFT_MODEL_YUV, "drawbox draws in colour", err);
    if (status != WEFT_OK || variables[VAR_THICKNESS] <= 0)
        return status;

    const WeftPaint paint = weft_paint_of(picture, box->rgba);
    const WeftStdArg args[] = {
        {"corner", .values = &variables[VAR_X]},
        {"size", .values = &variables[VAR_W]},
        {"thickness", .number = variables[VAR_THICKNESS]},
        {"colour", .values = paint.colour},
        {"replace", .number = pixels->has_alpha && filter->values[REPLACE].number != 0},
        {"invert", .number = box->inverts},
        {"weights", .values = paint.weights}};
    const WeftStdCall call = {.file = "drawbox", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, picture, picture, err);
}

const WeftBinder weft_drawbox_binder = {
    .info = {"drawbox", "Draws the outline of a rectangle, or fills it.", options,
             WEFT_COUNT(options)},
    .variables = names,
    .uncovered = uncovered,
    .has_timeline = true,
    .state_size = sizeof(Box),
    .bind = drawbox_bind,
    .apply = drawbox_apply,
};
