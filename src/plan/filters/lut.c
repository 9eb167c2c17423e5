/* lut, lutyuv and lutrgb. The expression is evaluated in f64 for every code, as FFmpeg's is. If the
 * results lie on a clipped line, the pixels get that line, which fuses in 16-bit lanes; otherwise
 * they get the table. */
#include <math.h>
#include <stdlib.h>

#include "plan/filters/std.h"
#include "plan/samples.h"

enum { VAR_W, VAR_H, VAR_VAL, VAR_MINVAL, VAR_MAXVAL, VAR_NEGVAL, VAR_CLIPVAL, VAR_COUNT };

static const WeftExprVariable names[] = {
    {"w", VAR_W},
    {"h", VAR_H},
    {"val", VAR_VAL},
    {"minval", VAR_MINVAL},
    {"maxval", VAR_MAXVAL},
    {"negval", VAR_NEGVAL},
    {"clipval", VAR_CLIPVAL},
    {NULL, 0},
};

static double level_of(const double *values)
{
    return (values[VAR_CLIPVAL] - values[VAR_MINVAL]) / (values[VAR_MAXVAL] - values[VAR_MINVAL]);
}

static double code_of(const double *values, double level)
{
    return level * (values[VAR_MAXVAL] - values[VAR_MINVAL]) + values[VAR_MINVAL];
}

static double gamma_plain(const double *values, const double *args)
{
    return code_of(values, pow(level_of(values), args[0]));
}

/* BT.709's camera curve, with another exponent. */
static double gamma_709(const double *values, const double *args)
{
    const double level = level_of(values);
    return code_of(values, level < 0.018 ? 4.5 * level : 1.099 * pow(level, 1 / args[0]) - 0.099);
}

static const WeftExprFunction functions[] = {
    {"gammaval", 1, gamma_plain}, {"gammaval709", 1, gamma_709}, {NULL, 0, NULL}};

static const WeftFilterOptionInfo options[] = {
    {.name = "c0", .help = "Luma or red, from its code 'val'.", WEFT_EXPRESSION_OPTION("clipval")},
    {.name = "c1", .help = "Blue chroma or green.", WEFT_EXPRESSION_OPTION("clipval")},
    {.name = "c2", .help = "Red chroma or blue.", WEFT_EXPRESSION_OPTION("clipval")},
    {.name = "c3", .help = "Alpha.", WEFT_EXPRESSION_OPTION("clipval")},
    {.name = "y", .help = "Another name for c0.", WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "u", .help = "Another name for c1.", WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "v", .help = "Another name for c2.", WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "r", .help = "Another name for c0.", WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "g", .help = "Another name for c1.", WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "b", .help = "Another name for c2.", WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "a", .help = "Another name for c3.", WEFT_EXPRESSION_OPTION(NULL)},
};
static const int plane_of_option[WEFT_COUNT(options)] = {0, 1, 2, 3, 0, 1, 2, 0, 1, 2, 3};

/* Of a plane's several names, the one that was given last. */
static size_t option_for(const WeftFilter *filter, int plane)
{
    size_t found = (size_t)plane;
    for (size_t i = 0; i < filter->argument_count; i++) {
        for (size_t option = 0; option < WEFT_COUNT(options); option++) {
            if (plane_of_option[option] == plane &&
                filter->values[option].text == filter->arguments[i].value)
                found = option;
        }
    }
    return found;
}

/* FFmpeg scales the limits up from those of 8 bits, except for alpha and for packed RGB. */
static void find_limits(const WeftPicture *picture, int plane, double *variables, double *ceiling)
{
    const WeftLayout layout = weft_samples_of(picture).layout;
    const WeftFormat *pixels = picture->format.pixels;
    const double step = ldexp(1, layout.depth - 8);
    const bool is_yuv = layout.model == WEFT_MODEL_YUV;
    const bool packed = pixels->model == WEFT_MODEL_RGB && pixels->planes == 1;
    const bool limited = is_yuv && !layout.full_range && plane != WEFT_ALPHA;
    *ceiling = is_yuv || packed || layout.unbounded || plane == WEFT_ALPHA
                   ? weft_layout_largest(&layout)
                   : 255 * step;
    variables[VAR_MINVAL] = limited ? 16 * step : 0;
    variables[VAR_MAXVAL] = !limited ? *ceiling : (plane == 0 ? 235 : 240) * step;
}

static WeftStatus tabulate(const WeftFilter *filter, const WeftPicture *picture, int plane,
                           size_t count, double *results, WeftError *err)
{
    const size_t option = option_for(filter, plane);
    double variables[VAR_COUNT] = {
        [VAR_W] = picture->format.width, [VAR_H] = picture->format.height};
    double registers[WEFT_EXPR_REGISTERS] = {0}, ceiling = 0;
    find_limits(picture, plane, variables, &ceiling);
    const double low = variables[VAR_MINVAL], high = variables[VAR_MAXVAL];
    for (size_t code = 0; code < count; code++) {
        variables[VAR_VAL] = (double)code;
        variables[VAR_CLIPVAL] = fmin(fmax((double)code, low), high);
        variables[VAR_NEGVAL] = low + high - variables[VAR_CLIPVAL];
        double result = 0;
        WeftStatus status = weft_expr_evaluate_next(filter->values[option].expr, variables,
                                                    registers, &result, err);
        if (status == WEFT_OK && isnan(result))
            status =
                weft_fail(err, WEFT_INVALID, "the result is not a number when val is %zu", code);
        if (status != WEFT_OK)
            return weft_option_blame(filter, option, status, err);
        results[code] = fmin(fmax(result, 0), ceiling);
    }
    return WEFT_OK;
}

typedef struct Lines {
    double tabled[4], gain[4], offset[4], low[4], high[4];
} Lines;

/* Looks for a clipped line that rounds to the whole part of every result. */
static bool fit_line(const double *results, size_t count, int plane, Lines *lines)
{
    /* In f64, 90 * 0.7 falls just short of 63, which should not spoil a line. */
    const double slack = 1e-7, largest = (double)(count - 1);
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, results[i]);
        most = fmax(most, results[i]);
    }
    size_t first = count, last = 0;
    for (size_t i = 0; i < count; i++) {
        if (results[i] > least && results[i] < most) {
            first = WEFT_MIN(first, i);
            last = i;
        }
    }
    const double gain =
        first < last ? (results[last] - results[first]) / (double)(last - first) : 0;
    const double low = floor(least + slack), high = floor(most + slack);
    double offsets[2] = {-INFINITY, INFINITY};
    for (size_t i = 0; i < count; i++) {
        const double code = floor(results[i] + slack), offset = code - gain * (double)i;
        if (code > low)
            offsets[0] = fmax(offsets[0], offset - 0.5);
        if (code < high)
            offsets[1] = fmin(offsets[1], offset + 0.5);
    }
    lines->gain[plane] = gain;
    lines->offset[plane] = (low == high ? low : (offsets[0] + offsets[1]) / 2) / largest;
    lines->low[plane] = low / largest;
    lines->high[plane] = high / largest;
    return offsets[0] < offsets[1];
}

static WeftStatus run_lut(WeftCanvas *canvas, const Lines *lines, const void *table, size_t size,
                          bool is_deep, WeftPicture *picture, WeftError *err)
{
    const WeftStdArg args[] = {
        {.name = "table", .table = table, .table_size = size},
        {.name = "tabled", .values = lines->tabled},
        {.name = "gain", .values = lines->gain},
        {.name = "offset", .values = lines->offset},
        {.name = "low", .values = lines->low},
        {.name = "high", .values = lines->high},
    };
    const WeftStdCall call = {.file = "lut",
                              .generated = is_deep ? "type Code = u16;" : NULL,
                              .args = args,
                              .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, picture, picture, err);
}

static WeftStatus map_codes(const WeftFilter *filter, WeftCanvas *canvas, WeftPicture *picture,
                            WeftError *err)
{
    const WeftSamples samples = weft_samples_of(picture);
    const bool is_deep = samples.layout.depth > 8;
    const size_t count = (size_t)1 << samples.layout.depth, size = count * (is_deep ? 8 : 4);
    void *table = weft_arena_alloc(&canvas->pipeline.arena, size, 1);
    double *results = table ? calloc(count, sizeof *results) : NULL;
    if (!results)
        return weft_fail_memory(err);
    Lines lines = {0};
    WeftStatus status = WEFT_OK;
    for (int plane = 0; plane < 4 && status == WEFT_OK; plane++) {
        if (!(samples.present >> plane & 1))
            continue;
        status = tabulate(filter, picture, plane, count, results, err);
        lines.tabled[plane] = !fit_line(results, count, plane, &lines);
        for (size_t i = 0, at = (size_t)plane * count; i < count; i++, at++) {
            if (is_deep)
                ((uint16_t *)table)[at] = (uint16_t)results[i];
            else
                ((uint8_t *)table)[at] = (uint8_t)results[i];
        }
    }
    free(results);
    return status == WEFT_OK ? run_lut(canvas, &lines, table, size, is_deep, picture, err) : status;
}

static WeftStatus lut_apply(const WeftFilter *filter, WeftCanvas *canvas, const WeftPicture *inputs,
                            WeftPicture *picture, WeftError *err)
{
    (void)inputs;
    const WeftModel model = filter->binder == &weft_lutrgb_binder   ? WEFT_MODEL_RGB
                            : filter->binder == &weft_lutyuv_binder ? WEFT_MODEL_YUV
                                                                    : weft_picture_model(picture);
    const WeftStatus status =
        weft_picture_require(canvas, picture, model, "the table is for that model", err);
    return status == WEFT_OK ? map_codes(filter, canvas, picture, err) : status;
}

#define LUT_BINDER(name, help)                                                                     \
    {                                                                                              \
        .info = {name, help, options, WEFT_COUNT(options)}, .source = "lut", .variables = names,   \
        .functions = functions, .has_timeline = true, .apply = lut_apply                           \
    }

const WeftBinder weft_lut_binder = LUT_BINDER("lut", "Maps each plane's codes by an expression.");
const WeftBinder weft_lutrgb_binder =
    LUT_BINDER("lutrgb", "Maps red, green and blue, each by an expression.");
const WeftBinder weft_lutyuv_binder =
    LUT_BINDER("lutyuv", "Maps luma and chroma, each by an expression.");
