#include <float.h>
#include <math.h>
#include <string.h>

#include "plan/filters/paint.h"

enum { ANGLE, WIDTH, HEIGHT, COLOUR, BILINEAR };
enum { VAR_N = WEFT_VAR_OWN, VAR_T, VAR_COUNT };

static const double TURN = 6.283185307179586;

static const WeftExprVariable names[] = {
    {"iw", WEFT_VAR_IN_W},
    {"in_w", WEFT_VAR_IN_W},
    {"ih", WEFT_VAR_IN_H},
    {"in_h", WEFT_VAR_IN_H},
    {"ow", WEFT_VAR_OUT_W},
    {"out_w", WEFT_VAR_OUT_W},
    {"oh", WEFT_VAR_OUT_H},
    {"out_h", WEFT_VAR_OUT_H},
    {"hsub", WEFT_VAR_HSUB},
    {"vsub", WEFT_VAR_VSUB},
    {"n", VAR_N},
    {"t", VAR_T},
    {NULL, 0},
};

static double rotw(const double *values, const double *args)
{
    return fabs(values[WEFT_VAR_IN_W] * cos(args[0])) + fabs(values[WEFT_VAR_IN_H] * sin(args[0]));
}

static double roth(const double *values, const double *args)
{
    return fabs(values[WEFT_VAR_IN_W] * sin(args[0])) + fabs(values[WEFT_VAR_IN_H] * cos(args[0]));
}

static const WeftExprFunction functions[] = {{"rotw", 1, rotw}, {"roth", 1, roth}, {NULL, 0, NULL}};

static const WeftFilterOptionInfo options[] = {
    [ANGLE] = {.name = "angle",
               .alias = "a",
               .help = "In radians, clockwise. It may use t and n.",
               WEFT_EXPRESSION_OPTION("0")},
    [WIDTH] = {.name = "out_w",
               .alias = "ow",
               .help = "The result's width. rotw(angle) holds the whole picture.",
               WEFT_EXPRESSION_OPTION("iw")},
    [HEIGHT] = {.name = "out_h",
                .alias = "oh",
                .help = "The result's height. roth(angle) holds the whole picture.",
                WEFT_EXPRESSION_OPTION("ih")},
    [COLOUR] = {.name = "fillcolor",
                .alias = "c",
                .help = "Of what the picture does not cover; none is transparent black.",
                WEFT_TEXT_OPTION("colour", "black")},
    [BILINEAR] = {.name = "bilinear",
                  .help = "Interpolate between pixels.",
                  WEFT_BOOL_OPTION("true")},
};

typedef struct Spin {
    const WeftExpr *angle;
    double variables[VAR_COUNT];
} Spin;

/* Whole turns go here, where there is the precision for it. */
static double reduced(double angle)
{
    return isfinite(angle) ? remainder(angle, TURN) : 0;
}

static void spin_evaluate(const void *state, const WeftFrameClock *clock, double *values)
{
    Spin spin = *(const Spin *)state;
    spin.variables[VAR_N] = (double)clock->index;
    spin.variables[VAR_T] = clock->seconds;
    const WeftStatus status = weft_expr_evaluate(spin.angle, spin.variables, values, NULL);
    values[0] = status == WEFT_OK ? reduced(values[0]) : 0;
}

static WeftStatus rotate_bind(WeftFilter *filter, WeftError *err)
{
    const WeftStatus status = weft_option_check_stateless(filter, ANGLE, err);
    if (status != WEFT_OK || strcmp(filter->values[COLOUR].text, "none") == 0)
        return status;
    return weft_option_colour(filter, COLOUR, filter->state, err);
}

/* The width is evaluated twice, so that either side may refer to the other. */
static WeftStatus evaluate_size(const WeftFilter *filter, double *variables, double size[2],
                                WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < 3 && status == WEFT_OK; i++) {
        double *side = &variables[WEFT_VAR_OUT_W + i % 2];
        status = weft_option_evaluate(filter, WIDTH + i % 2, variables, side, err);
        size[i % 2] = floor(*side + 0.5);
        if (status == WEFT_OK && i > 0)
            status = weft_paint_check_side(filter, WIDTH + i % 2, size[i % 2], 1, err);
    }
    return status;
}

/* The quarter turns, 0 to 3, of a rotation that only moves samples; else -1. */
static int whole_quarters(const WeftVideoFormat *input, double angle, const double size[2])
{
    const double quarters = round(angle / TURN * 4);
    const int count = ((int)quarters + 4) % 4, odd = count % 2;
    const bool fits = size[odd] == input->width && size[1 - odd] == input->height &&
                      (!odd || input->pixels->chroma_shift[0] == input->pixels->chroma_shift[1]);
    return fits && fabs(angle - quarters * TURN / 4) < FLT_EPSILON ? count : -1;
}

static WeftStatus turn_quarters(WeftCanvas *canvas, WeftPicture *picture, int quarters,
                                WeftError *err)
{
    if (quarters % 2)
        return weft_paint_transpose(canvas, picture, quarters == 1, quarters == 3, err);
    WeftStatus status = WEFT_OK;
    for (int axis = 0; axis < quarters && status == WEFT_OK; axis++)
        status = weft_picture_flip(canvas, picture, axis, err);
    return status;
}

static WeftStatus rotate_apply(const WeftFilter *filter, WeftCanvas *canvas,
                               const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    Spin spin = {.angle = filter->values[ANGLE].expr};
    weft_geometry_variables(&inputs[0].format, spin.variables, VAR_COUNT);
    double size[2] = {0}, angle = 0;
    WeftStatus status = evaluate_size(filter, spin.variables, size, err);
    spin.variables[VAR_N] = spin.variables[VAR_T] = 0;
    if (status == WEFT_OK)
        status = weft_option_evaluate(filter, ANGLE, spin.variables, &angle, err);
    if (status != WEFT_OK)
        return status;
    angle = reduced(angle);
    const bool varies = weft_expr_reads(spin.angle, VAR_N) || weft_expr_reads(spin.angle, VAR_T);
    const int quarters = varies ? -1 : whole_quarters(&inputs[0].format, angle, size);
    if (quarters >= 0)
        return turn_quarters(canvas, picture, quarters, err);

    const WeftPaint paint = weft_paint_background(picture, filter->state);
    const WeftStdArg args[] = {{"angle", angle, .varies = varies, .low = -TURN, .high = TURN},
                               {"size", .values = size},
                               {"colour", .values = paint.colour},
                               {"bilinear", .number = filter->values[BILINEAR].number},
                               {"weights", .values = paint.weights}};
    const WeftStdCall call = {.file = "rotate",
                              .args = args,
                              .arg_count = WEFT_COUNT(args),
                              .control = {varies ? spin_evaluate : NULL, &spin, sizeof spin}};
    return weft_std_run(canvas, &call, picture, picture, err);
}

const WeftBinder weft_rotate_binder = {
    .info = {"rotate", "Turns the picture by any angle.", options, WEFT_COUNT(options)},
    .variables = names,
    .functions = functions,
    .has_timeline = true,
    .state_size = sizeof(uint8_t[4]),
    .bind = rotate_bind,
    .apply = rotate_apply,
};
