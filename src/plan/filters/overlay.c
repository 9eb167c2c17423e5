#include <math.h>

#include "plan/filters/paint.h"

enum { X, Y, EOF_ACTION, EVAL, SHORTEST, FORMAT, REPEATLAST, ALPHA, TS_SYNC_MODE };
enum { VAR_X = WEFT_VAR_OWN, VAR_Y, VAR_W, VAR_H, VAR_N, VAR_T, VAR_POS, VAR_COUNT };
enum { YUV420, YUV420P10, YUV422, YUV422P10, YUV444, YUV444P10, RGB, GBRP, AUTO };
enum { STRAIGHT, PREMULTIPLIED };

static const WeftExprVariable names[] = {
    {"W", WEFT_VAR_IN_W},
    {"main_w", WEFT_VAR_IN_W},
    {"H", WEFT_VAR_IN_H},
    {"main_h", WEFT_VAR_IN_H},
    {"w", VAR_W},
    {"overlay_w", VAR_W},
    {"h", VAR_H},
    {"overlay_h", VAR_H},
    {"hsub", WEFT_VAR_HSUB},
    {"vsub", WEFT_VAR_VSUB},
    {"x", VAR_X},
    {"y", VAR_Y},
    {"n", VAR_N},
    {"t", VAR_T},
    {"pos", VAR_POS},
    {NULL, 0},
};

static const WeftChoice formats[] = {
    {"yuv420", YUV420}, {"yuv420p10", YUV420P10},
    {"yuv422", YUV422}, {"yuv422p10", YUV422P10},
    {"yuv444", YUV444}, {"yuv444p10", YUV444P10},
    {"rgb", RGB},       {"gbrp", GBRP},
    {"auto", AUTO},     {NULL, 0},
};

/* The pixel formats that each of those allows the first input. */
enum { MOST_ALLOWED = 6 };
static const char *const allowed[AUTO][MOST_ALLOWED] = {
    [YUV420] = {"yuv420p", "yuva420p", "nv12", "nv21"},
    [YUV420P10] = {"yuv420p10le", "yuva420p10le"},
    [YUV422] = {"yuv422p", "yuva422p"},
    [YUV422P10] = {"yuv422p10le", "yuva422p10le"},
    [YUV444] = {"yuv444p", "yuva444p"},
    [YUV444P10] = {"yuv444p10le", "yuva444p10le"},
    [RGB] = {"argb", "rgba", "abgr", "bgra", "rgb24", "bgr24"},
    [GBRP] = {"gbrp", "gbrap"},
};

static const WeftChoice alphas[] = {{"straight", STRAIGHT},
                                    {"premultiplied", PREMULTIPLIED},
                                    {"auto", STRAIGHT},
                                    {"unknown", STRAIGHT},
                                    {NULL, 0}};

static const WeftFilterOptionInfo options[] = {
    [X] = {.name = "x",
           .help = "Where the second input's left edge goes. It may use t and n.",
           WEFT_EXPRESSION_OPTION("0")},
    [Y] = {.name = "y", .help = "Where its top edge goes.", WEFT_EXPRESSION_OPTION("0")},
    [EOF_ACTION] = WEFT_EOF_ACTION_OPTION,
    [EVAL] = {.name = "eval",
              .help = "When to work out the position.",
              WEFT_CHOICE_OPTION("frame", weft_eval_modes)},
    [SHORTEST] = WEFT_SHORTEST_OPTION,
    [FORMAT] = {.name = "format",
                .help = "Of the result; auto keeps the first input's.",
                WEFT_CHOICE_OPTION("yuv420", formats)},
    [REPEATLAST] = WEFT_REPEATLAST_OPTION,
    [ALPHA] = {.name = "alpha",
               .help = "Whether the second input's colours are already multiplied by its alpha.",
               WEFT_CHOICE_OPTION("straight", alphas)},
    [TS_SYNC_MODE] = WEFT_TS_SYNC_MODE_OPTION,
};

typedef struct Path {
    const WeftExpr *exprs[2];
    double variables[VAR_COUNT];
} Path;

/* x is evaluated twice, so that either may refer to the other. What is not a number is out of
 * sight. */
static WeftStatus locate(Path path, double corner[2], WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (int i = 0; i < 3 && status == WEFT_OK; i++)
        status = weft_expr_evaluate(path.exprs[i % 2], path.variables,
                                    &path.variables[VAR_X + i % 2], err);
    for (int axis = 0; axis < 2; axis++) {
        const double edge = status == WEFT_OK ? trunc(path.variables[VAR_X + axis]) : NAN;
        const double grid = path.variables[WEFT_VAR_HSUB + axis];
        corner[axis] = floor(fmax(fmin(edge, WEFT_MAX_SIDE), -WEFT_MAX_SIDE) / grid) * grid;
    }
    return status;
}

static void path_evaluate(const void *state, const WeftFrameClock *clock, double *values)
{
    Path path = *(const Path *)state;
    /* FFmpeg's overlay counts frames from 1, though its manual says 0. */
    path.variables[VAR_N] = (double)clock->index + 1;
    path.variables[VAR_T] = clock->seconds;
    locate(path, values, NULL);
}

static WeftStatus overlay_bind(WeftFilter *filter, WeftError *err)
{
    filter->input_count = 2;
    WeftStatus status = weft_filter_sync(filter, WEFT_SYNC_MAIN, err);
    for (size_t option = X; option <= Y && status == WEFT_OK; option++) {
        status = weft_option_check_stateless(filter, option, err);
        if (status == WEFT_OK && weft_expr_reads(filter->values[option].expr, VAR_POS))
            status = weft_option_blame(filter, option,
                                       weft_fail(err, WEFT_UNSUPPORTED, "pos is not native"), err);
    }
    return status;
}

static const WeftFormat *choose_pixels(const WeftFormat *input, int format)
{
    if (format == AUTO)
        return input->model == WEFT_MODEL_GRAY
                   ? weft_paint_planar(input->depth, 0, 0, input->has_alpha)
                   : input;
    const WeftFormat *candidates[MOST_ALLOWED];
    size_t count = 0;
    for (; count < MOST_ALLOWED && allowed[format][count]; count++)
        candidates[count] = weft_format_find(allowed[format][count], NULL);
    return weft_format_best(input, candidates, count);
}

static bool moves(const WeftFilter *filter, size_t option)
{
    const WeftExpr *expr = filter->values[option].expr, *other = filter->values[1 - option].expr;
    const bool follows = weft_expr_reads(expr, VAR_Y - (uint32_t)option);
    return filter->values[EVAL].number != 0 &&
           (weft_expr_reads(expr, VAR_N) || weft_expr_reads(expr, VAR_T) ||
            (follows && (weft_expr_reads(other, VAR_N) || weft_expr_reads(other, VAR_T))));
}

static WeftStatus overlay_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    WeftPicture pair[2] = {inputs[0], inputs[1]};
    const WeftFormat *pixels =
        choose_pixels(inputs[0].format.pixels, (int)filter->values[FORMAT].number);
    WeftStatus status = weft_paint_convert(canvas, &pair[0], pixels, "overlay's format", err);

    Path path = {.exprs = {filter->values[X].expr, filter->values[Y].expr}};
    weft_geometry_variables(&pair[0].format, path.variables, VAR_COUNT);
    path.variables[VAR_W] = inputs[1].format.width;
    path.variables[VAR_H] = inputs[1].format.height;
    path.variables[VAR_N] = 0;
    double corner[2] = {0};
    if (status == WEFT_OK)
        status = locate(path, corner, err);
    if (status != WEFT_OK)
        return status;

    const WeftStdArg args[] = {
        {"x", corner[0], .varies = moves(filter, X), .low = -WEFT_MAX_SIDE, .high = WEFT_MAX_SIDE},
        {"y", corner[1], .varies = moves(filter, Y), .slot = 1, .low = -WEFT_MAX_SIDE,
         .high = WEFT_MAX_SIDE},
        {"premultiplied", .number = filter->values[ALPHA].number}};
    const bool varies = args[X].varies || args[Y].varies;
    const WeftStdCall call = {.file = "overlay",
                              .args = args,
                              .arg_count = WEFT_COUNT(args),
                              .control = {varies ? path_evaluate : NULL, &path, sizeof path}};
    return weft_std_run(canvas, &call, pair, picture, err);
}

const WeftBinder weft_overlay_binder = {
    .info = {"overlay", "Lays the second input over the first.", options, WEFT_COUNT(options)},
    .variables = names,
    .has_timeline = true,
    .bind = overlay_bind,
    .apply = overlay_apply,
};
