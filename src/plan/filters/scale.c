#include <float.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "plan/canvas.h"
#include "plan/filters/binder.h"

enum {
    WIDTH,
    HEIGHT,
    FLAGS,
    INTERLACED,
    SIZE,
    IN_MATRIX,
    OUT_MATRIX,
    IN_RANGE,
    OUT_RANGE,
    FIT,
    DIVISOR,
    PARAM0,
    PARAM1,
    EVAL,
    DITHER
};
enum { VAR_FOREIGN = WEFT_VAR_OWN, VAR_COUNT };
enum { FIT_NONE, FIT_INSIDE, FIT_AROUND };
enum { MATRIX_AUTO = -1 };
enum { DITHER_BAYER = 2 };
enum { FLAG_HARMLESS = -1, FLAG_UNCOVERED = -2 };

/* FFmpeg's releases agree on the order of the options only this far. */
enum { MOST_POSITIONS = OUT_RANGE + 1 };

/* The foreign ones describe the next filter's format, or a second input. */
static const WeftExprVariable names[] = {
    WEFT_GEOMETRY_VARIABLES,  {"ohsub", VAR_FOREIGN}, {"ovsub", VAR_FOREIGN},
    {"rw", VAR_FOREIGN},      {"rh", VAR_FOREIGN},    {"ref_w", VAR_FOREIGN},
    {"ref_h", VAR_FOREIGN},   {"ref_a", VAR_FOREIGN}, {"ref_sar", VAR_FOREIGN},
    {"ref_dar", VAR_FOREIGN}, {"rdar", VAR_FOREIGN},  {NULL, 0},
};

static const WeftChoice matrices[] = {
    {"auto", MATRIX_AUTO},
    {"bt601", WEFT_MATRIX_BT470BG},
    {"bt470", WEFT_MATRIX_BT470BG},
    {"bt470bg", WEFT_MATRIX_BT470BG},
    {"smpte170m", WEFT_MATRIX_SMPTE170M},
    {"bt709", WEFT_MATRIX_BT709},
    {"fcc", WEFT_MATRIX_FCC},
    {"smpte240m", WEFT_MATRIX_SMPTE240M},
    {"bt2020", WEFT_MATRIX_BT2020},
    {"bt2020nc", WEFT_MATRIX_BT2020},
    {NULL, 0},
};

static const WeftChoice ranges[] = {
    {"auto", WEFT_RANGE_UNSPECIFIED},
    {"unknown", WEFT_RANGE_UNSPECIFIED},
    {"limited", WEFT_RANGE_LIMITED},
    {"tv", WEFT_RANGE_LIMITED},
    {"mpeg", WEFT_RANGE_LIMITED},
    {"full", WEFT_RANGE_FULL},
    {"pc", WEFT_RANGE_FULL},
    {"jpeg", WEFT_RANGE_FULL},
    {NULL, 0},
};

static const WeftChoice fits[] = {
    {"disable", FIT_NONE}, {"decrease", FIT_INSIDE}, {"increase", FIT_AROUND}, {NULL, 0}};

static const WeftChoice dithers[] = {{"none", 0}, {"auto", 1}, {"bayer", DITHER_BAYER}, {NULL, 0}};

/* Whatever else it says is libavfilter's to run, or to refuse. */
static WeftStatus read_dither(WeftFilter *filter, const WeftOptionRule *rule,
                              WeftOptionValue *value, WeftError *err)
{
    const WeftStatus status = weft_option_read_choice(filter, rule, value, err);
    return status == WEFT_INVALID ? weft_fail(err, WEFT_UNSUPPORTED, "only bayer is native")
                                  : status;
}

/* The harmless ones ask swscale for a precision that we always have, or for a log line. */
static const WeftChoice flags[] = {
    {"neighbor", WEFT_RESAMPLE_POINT},
    {"bilinear", WEFT_RESAMPLE_BILINEAR},
    {"fast_bilinear", WEFT_RESAMPLE_BILINEAR},
    {"bicubic", WEFT_RESAMPLE_BICUBIC},
    {"lanczos", WEFT_RESAMPLE_LANCZOS},
    {"area", WEFT_RESAMPLE_AREA},
    {"accurate_rnd", FLAG_HARMLESS},
    {"full_chroma_int", FLAG_HARMLESS},
    {"full_chroma_inp", FLAG_HARMLESS},
    {"bitexact", FLAG_HARMLESS},
    {"print_info", FLAG_HARMLESS},
    {"spline", FLAG_UNCOVERED},
    {"gauss", FLAG_UNCOVERED},
    {"sinc", FLAG_UNCOVERED},
    {"bicublin", FLAG_UNCOVERED},
    {"experimental", FLAG_UNCOVERED},
    {"error_diffusion", FLAG_UNCOVERED},
    {"unstable", FLAG_UNCOVERED},
    {"strict", FLAG_UNCOVERED},
};

static const WeftFilterOptionInfo options[] = {
    [WIDTH] = {.name = "w",
               .alias = "width",
               .help = "The width. 0 keeps it; -1 keeps the shape; -n does so in multiples of n.",
               WEFT_TEXT_OPTION("expression", "iw")},
    [HEIGHT] = {.name = "h",
                .alias = "height",
                .help = "The height, likewise.",
                WEFT_TEXT_OPTION("expression", "ih")},
    [FLAGS] = {.name = "flags",
               .alias = "sws_flags",
               .help = "The resampler: neighbor, bilinear, bicubic, lanczos or area.",
               WEFT_TEXT_OPTION("flags", "bicubic")},
    [INTERLACED] = {.name = "interl",
                    .help = "Scale each field on its own, which libavfilter then does.",
                    WEFT_TEXT_OPTION("bool", "false")},
    [SIZE] = {.name = "size",
              .alias = "s",
              .help = "Both sides, as 640x360 or hd720.",
              WEFT_TEXT_OPTION("size", NULL)},
    [IN_MATRIX] = {.name = "in_color_matrix",
                   .help = "Read the input as bt601, bt709, bt2020, fcc or smpte240m.",
                   WEFT_CHOICE_OPTION("auto", matrices)},
    [OUT_MATRIX] = {.name = "out_color_matrix",
                    .help = "Convert to this matrix. RGB becomes YUV.",
                    WEFT_CHOICE_OPTION("auto", matrices)},
    [IN_RANGE] = {.name = "in_range",
                  .help = "Read the input as limited (tv) or full (pc) range.",
                  WEFT_CHOICE_OPTION("auto", ranges)},
    [OUT_RANGE] = {.name = "out_range",
                   .help = "Convert to this range. RGB becomes YUV.",
                   WEFT_CHOICE_OPTION("auto", ranges)},
    [FIT] = {.name = "force_original_aspect_ratio",
             .help = "Keep the shape: decrease fits inside the size, and increase covers it.",
             WEFT_CHOICE_OPTION("disable", fits)},
    [DIVISOR] = {.name = "force_divisible_by",
                 .help = "With the option above, make both sides multiples of this.",
                 WEFT_INTEGER_OPTION("1", 1, 256)},
    [PARAM0] = {.name = "param0",
                .help = "Bicubic's B (0), or the lobes of Lanczos (3).",
                WEFT_NUMBER_OPTION(NULL, -DBL_MAX, DBL_MAX)},
    [PARAM1] = {.name = "param1",
                .help = "Bicubic's C (0.6).",
                WEFT_NUMBER_OPTION(NULL, -DBL_MAX, DBL_MAX)},
    [EVAL] = {.name = "eval",
              .help = "When the size is worked out: init, or frame, which libavfilter then does.",
              WEFT_CHOICE_OPTION("init", weft_eval_modes)},
    [DITHER] = {.name = "sws_dither",
                .help = "bayer is an ordered dither, wherever the depth drops from here on.",
                WEFT_OPTION("choice", "auto", .read = read_dither, .choices = dithers)},
};

static const char *const uncovered[] = {
    "in_v_chr_pos",  "in_h_chr_pos",
    "out_v_chr_pos", "out_h_chr_pos",
    "in_chroma_loc", "out_chroma_loc",
    "in_primaries",  "out_primaries",
    "in_transfer",   "out_transfer",
    "reset_sar",     "src_v_chr_pos",
    "src_h_chr_pos", "dst_v_chr_pos",
    "dst_h_chr_pos", "src_range",
    "dst_range",     "srcw",
    "srch",          "dstw",
    "dsth",          "src_format",
    "dst_format",    "gamma",
    "alphablend",    "intent",
    "scaler",        "scaler_sub",
    "sws_backends",  "eof_action",
    "shortest",      "repeatlast",
    "ts_sync_mode",  NULL,
};

static WeftStatus find_flag(const char *name, int *value, WeftError *err)
{
    WeftSuggestion suggestion = {.word = name};
    for (size_t i = 0; i < WEFT_COUNT(flags); i++) {
        *value = flags[i].value;
        if (strcmp(name, flags[i].name) == 0)
            return WEFT_OK;
        weft_suggestion_offer(&suggestion, flags[i].name);
    }
    *value = FLAG_UNCOVERED;
    if (name[0] >= '0' && name[0] <= '9')
        return WEFT_OK; /* swscale's own bits. */
    return weft_fail_unknown(err, &suggestion, "unknown flag '%s'", name);
}

/* flags = [sign] name {sign name} */
static WeftStatus read_flags(WeftFilter *filter, WeftResampler *resampler, WeftError *err)
{
    const char *chosen = NULL;
    *resampler = WEFT_RESAMPLE_BICUBIC;
    for (const char *at = filter->values[FLAGS].text; *at;) {
        const bool removed = *at == '-';
        at += removed || *at == '+';
        const char *name = weft_token_read(&filter->arena, &at, "+-");
        if (!name)
            return weft_fail_memory(err);
        int value;
        const WeftStatus status = find_flag(name, &value, err);
        if (status != WEFT_OK)
            return status;
        if (value == FLAG_HARMLESS)
            continue;
        if (value == FLAG_UNCOVERED || removed)
            return weft_fail(err, WEFT_UNSUPPORTED, "the flag '%s%s' is not native",
                             removed ? "-" : "", name);
        if (chosen && strcmp(chosen, name) != 0)
            return weft_fail(err, WEFT_INVALID, "choose one of %s and %s", chosen, name);
        chosen = name;
        *resampler = (WeftResampler)value;
    }
    return WEFT_OK;
}

static WeftStatus bind_kernel(WeftFilter *filter, WeftResizeKernel *kernel, WeftError *err)
{
    WeftResampler resampler;
    const WeftStatus status = read_flags(filter, &resampler, err);
    if (status != WEFT_OK)
        return weft_option_blame(filter, FLAGS, status, err);
    *kernel = weft_resize_kernel(resampler);
    const bool bicubic = resampler == WEFT_RESAMPLE_BICUBIC;
    const size_t param_count = bicubic ? 2 : resampler == WEFT_RESAMPLE_LANCZOS;
    for (size_t i = 0; i < param_count; i++) {
        const WeftOptionValue *param = &filter->values[PARAM0 + i];
        if (!param->given)
            continue;
        const double value = kernel->params[i] = param->number;
        if (bicubic ? value >= 0 && value <= 1 : value >= 1 && value <= 10 && value == floor(value))
            continue;
        weft_fail(err, WEFT_UNSUPPORTED, "only %s is native",
                  bicubic ? "0 to 1" : "a whole number from 1 to 10");
        return weft_option_blame(filter, PARAM0 + i, WEFT_UNSUPPORTED, err);
    }
    return WEFT_OK;
}

/* Turns `size`, or a width that stands alone, into the two sides. */
static WeftStatus bind_size(WeftFilter *filter, WeftError *err)
{
    WeftOptionValue *values = filter->values;
    if (values[SIZE].given && (values[WIDTH].given || values[HEIGHT].given))
        return weft_fail(err, WEFT_INVALID, "give either a size, or a width and a height");
    if (!values[SIZE].given && (!values[WIDTH].given || values[HEIGHT].given))
        return WEFT_OK;
    const char *text = values[values[SIZE].given ? SIZE : WIDTH].text;
    int32_t sides[2];
    const WeftStatus status = weft_size_parse(text, &sides[0], &sides[1], err);
    if (status != WEFT_OK) {
        const WeftExpr *width;
        if (values[WIDTH].given &&
            weft_expr_parse(&filter->arena, text, names, &width, NULL) == WEFT_OK)
            return weft_fail(err, WEFT_INVALID,
                             "a width needs a height; scale=%s:-2 keeps the picture's shape", text);
        return status;
    }
    for (size_t axis = 0; axis < 2; axis++) {
        values[WIDTH + axis].text = weft_arena_printf(&filter->arena, "%d", (int)sides[axis]);
        if (!values[WIDTH + axis].text)
            return weft_fail_memory(err);
    }
    return WEFT_OK;
}

static WeftStatus bind_side(WeftFilter *filter, size_t option, WeftError *err)
{
    WeftStatus status = weft_option_parse(filter, option, err);
    if (status != WEFT_OK)
        return status;
    const WeftExpr *expr = filter->values[option].expr;
    if (weft_expr_reads(expr, WEFT_VAR_FRAME))
        status = weft_fail(err, WEFT_INVALID, "n, t and pos need eval=frame");
    else if (weft_expr_reads(expr, VAR_FOREIGN))
        status = weft_fail(err, WEFT_UNSUPPORTED,
                           "a size that depends on the next filter's format, "
                           "or on a second input, is not native");
    return weft_option_blame(filter, option, status, err);
}

static WeftStatus refuse_uncovered_modes(const WeftFilter *filter, WeftError *err)
{
    if (filter->argument_count > MOST_POSITIONS && !filter->arguments[MOST_POSITIONS].key)
        return weft_fail(err, WEFT_UNSUPPORTED, "more than %d values by position are not native",
                         MOST_POSITIONS);
    if (filter->values[EVAL].number != 0)
        return weft_fail(err, WEFT_UNSUPPORTED, "eval=frame is not native");
    const char *text = filter->values[INTERLACED].text;
    bool interlaced = strcmp(text, "-1") == 0 || strcmp(text, "auto") == 0;
    const WeftStatus status = interlaced ? WEFT_OK : weft_bool_parse(text, &interlaced, err);
    if (status == WEFT_OK && interlaced)
        return weft_fail(err, WEFT_UNSUPPORTED, "interl=%s is not native", text);
    return weft_option_blame(filter, INTERLACED, status, err);
}

static WeftStatus scale_bind(WeftFilter *filter, WeftError *err)
{
    WeftStatus status = refuse_uncovered_modes(filter, err);
    if (status == WEFT_OK)
        status = bind_size(filter, err);
    for (size_t option = WIDTH; option <= HEIGHT && status == WEFT_OK; option++)
        status = bind_side(filter, option, err);
    return status == WEFT_OK ? bind_kernel(filter, filter->state, err) : status;
}

/* The width is evaluated twice, so that either side may refer to the other. */
static WeftStatus evaluate_size(const WeftFilter *filter, const WeftVideoFormat *input,
                                int64_t size[2], WeftError *err)
{
    double variables[VAR_COUNT];
    weft_geometry_variables(input, variables, VAR_COUNT);
    for (size_t step = 0; step < 3; step++) {
        const size_t axis = step % 2;
        double side;
        const WeftStatus status = weft_option_evaluate(filter, WIDTH + axis, variables, &side, err);
        if (status != WEFT_OK)
            return status;
        side = trunc(side) == 0 ? variables[WEFT_VAR_IN_W + axis] : trunc(side);
        variables[WEFT_VAR_OUT_W + axis] = side;
        if (step == 0)
            continue;
        if (!(fabs(side) <= INT32_MAX)) {
            weft_fail(err, WEFT_INVALID, "the result is %s",
                      isnan(side) ? "not a number" : "too large");
            return weft_option_blame(filter, WIDTH + axis, WEFT_INVALID, err);
        }
        size[axis] = (int64_t)side;
    }
    return WEFT_OK;
}

/* The multiple of `step` on this axis that, with the other side of `size`, best keeps the shape. */
static int64_t matching_side(const int64_t input[2], const int64_t size[2], int axis, int64_t step)
{
    const int64_t divisor = input[!axis] * step;
    return (size[!axis] * input[axis] + divisor / 2) / divisor * step;
}

static void keep_shape(const WeftFilter *filter, const WeftVideoFormat *format, int64_t size[2])
{
    const int64_t input[2] = {format->width, format->height};
    if (size[0] < 0 && size[1] < 0)
        memcpy(size, input, sizeof input);
    for (int axis = 0; axis < 2; axis++)
        if (size[axis] < 0)
            size[axis] = matching_side(input, size, axis, -size[axis]);

    const int fit = (int)filter->values[FIT].number;
    const int64_t step = (int64_t)filter->values[DIVISOR].number;
    const int64_t box[2] = {size[0], size[1]};
    for (int axis = 0; axis < 2 && fit != FIT_NONE; axis++) {
        const int64_t matching = matching_side(input, box, axis, 1);
        size[axis] = fit == FIT_INSIDE ? WEFT_MIN(matching, box[axis])
                                       : WEFT_MAX(matching, box[axis]) + step - 1;
        size[axis] -= size[axis] % step;
    }
}

/* The in_ options correct the input's tags. A corrected range is converted to the one that the
 * tags claimed, unless out_range names another; a corrected matrix is kept. */
static WeftColour relabel_input(const WeftFilter *filter, WeftVideoFormat *format)
{
    const WeftModel model = format->pixels->model;
    if (model == WEFT_MODEL_YUV && filter->values[IN_MATRIX].number != MATRIX_AUTO)
        format->colour.matrix = (uint8_t)filter->values[IN_MATRIX].number;
    const WeftColour claimed = format->colour;
    if (model != WEFT_MODEL_RGB && filter->values[IN_RANGE].number != WEFT_RANGE_UNSPECIFIED)
        format->colour.range = (WeftRange)filter->values[IN_RANGE].number;
    return claimed;
}

/* The 4:4:4 format that loses least of an RGB one. */
static const WeftFormat *yuv_for(const WeftFormat *rgb)
{
    const WeftFormat *best[2] = {NULL, NULL};
    for (size_t i = 0; (best[1] = weft_format_at(i)) != NULL; i++)
        if (best[1]->model == WEFT_MODEL_YUV && best[1]->chroma_shift[0] == 0)
            best[0] = weft_format_best(rgb, best, 2);
    return best[0];
}

static WeftStatus convert_colour(const WeftFilter *filter, WeftCanvas *canvas, WeftPicture *picture,
                                 WeftColour colour, WeftError *err)
{
    const int matrix = (int)filter->values[OUT_MATRIX].number;
    const WeftRange range = (WeftRange)filter->values[OUT_RANGE].number;
    WeftVideoFormat to = picture->format;
    to.colour = colour;
    /* Both options describe YUV, and are how a user chooses what RGB turns into. */
    if (to.pixels->model == WEFT_MODEL_RGB &&
        (matrix != MATRIX_AUTO || range != WEFT_RANGE_UNSPECIFIED))
        to = weft_format_converted(&to, yuv_for(to.pixels));
    if (matrix != MATRIX_AUTO)
        to.colour.matrix = (uint8_t)matrix;
    if (range != WEFT_RANGE_UNSPECIFIED)
        to.colour.range = range;
    if (weft_video_format_equal(&to, &picture->format))
        return WEFT_OK;
    return weft_picture_convert(canvas, picture, &to, "scale's options ask for it", err);
}

static WeftStatus scale_apply(const WeftFilter *filter, WeftCanvas *canvas,
                              const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftVideoFormat *input = &inputs[0].format;
    int64_t size[2] = {0};
    WeftStatus status = evaluate_size(filter, input, size, err);
    if (status != WEFT_OK)
        return status;
    keep_shape(filter, input, size);
    if (WEFT_MIN(size[0], size[1]) < 1 || WEFT_MAX(size[0], size[1]) > WEFT_MAX_SIDE)
        return weft_fail(err, WEFT_INVALID,
                         "%dx%d would become %lldx%lld; each side must be 1 to %d",
                         (int)input->width, (int)input->height, (long long)size[0],
                         (long long)size[1], WEFT_MAX_SIDE);
    const int32_t width = (int32_t)size[0], height = (int32_t)size[1];
    canvas->dither |= filter->values[DITHER].number == DITHER_BAYER;
    const WeftColour colour = relabel_input(filter, &picture->format);
    /* Even at the same size, the flags choose how a conversion that follows resamples chroma. */
    const WeftResizeKernel *kernel = filter->state;
    status = weft_picture_resize(canvas, picture, width, height, *kernel, err);
    if (width != input->width || height != input->height)
        picture->format.aspect = weft_geometry_aspect(input, width, height);
    return status == WEFT_OK ? convert_colour(filter, canvas, picture, colour, err) : status;
}

const WeftBinder weft_scale_binder = {
    .info = {"scale", "Resizes the picture, and can change its range and matrix.", options,
             WEFT_COUNT(options)},
    .variables = names,
    .uncovered = uncovered,
    .state_size = sizeof(WeftResizeKernel),
    .bind = scale_bind,
    .apply = scale_apply,
};
