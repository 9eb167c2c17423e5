#include <float.h>
#include <math.h>

#include "plan/filters/std.h"

enum { TONEMAP, PARAM, DESAT, PEAK };
enum { NONE, LINEAR, GAMMA, CLIP, REINHARD, HABLE, MOBIUS };
enum { TRANSFER_LINEAR = 8, TRANSFER_PQ = 16, MATRIX_BT2020_CONSTANT = 10, WHITE_NITS = 100 };

static const WeftChoice curves[] = {
    {"none", NONE},         {"linear", LINEAR}, {"gamma", GAMMA},   {"clip", CLIP},
    {"reinhard", REINHARD}, {"hable", HABLE},   {"mobius", MOBIUS}, {NULL, 0}};

static const double default_params[] = {
    [LINEAR] = 1, [GAMMA] = 1.8, [CLIP] = 1, [REINHARD] = 0.5, [MOBIUS] = 0.3};

static WeftStatus read_param(WeftFilter *filter, const WeftOptionRule *rule, WeftOptionValue *value,
                             WeftError *err)
{
    /* A NaN asks for the curve's default. */
    const WeftStatus status = weft_expr_constant(value->text, &value->number, err);
    if (status != WEFT_OK || isnan(value->number))
        return status;
    return weft_option_read_number(filter, rule, value, err);
}

static const WeftFilterOptionInfo options[] = {
    [TONEMAP] = {.name = "tonemap",
                 .help = "The curve: none, linear, gamma, clip, reinhard, hable or mobius.",
                 WEFT_CHOICE_OPTION("none", curves)},
    [PARAM] = {.name = "param",
               .help = "The gain of linear and clip (1), the power of gamma (1.8), the contrast of "
                       "reinhard (0.5), or the knee of mobius (0.3).",
               WEFT_OPTION("number", "nan", .read = read_param, .min = DBL_MIN, .max = DBL_MAX)},
    [DESAT] = {.name = "desat",
               .help = "Colours whose luma is above this fade to white; 0 is never.",
               WEFT_NUMBER_OPTION("2", 0, DBL_MAX)},
    [PEAK] = {.name = "peak",
              .help = "The brightest light, in hundreds of nits; 0 asks each frame's HDR data.",
              WEFT_NUMBER_OPTION("0", 0, DBL_MAX)},
};

/* `state` is the peak of a frame that states none. */
static void evaluate_peak(const void *state, const WeftFrameClock *clock, double *values)
{
    values[0] = clock->peak_nits > 0 ? clock->peak_nits / WHITE_NITS : *(const double *)state;
}

/* FFmpeg takes luma from the matrix tag even on RGB, where the tag of RGB itself adds all three. */
static bool luma_weights(uint8_t matrix, double weights[3])
{
    weights[0] = weights[1] = weights[2] = 1;
    if (matrix == WEFT_MATRIX_RGB)
        return true;
    if (matrix == WEFT_TAG_UNSPECIFIED ||
        !weft_matrix_weights(matrix == MATRIX_BT2020_CONSTANT ? WEFT_MATRIX_BT2020 : matrix,
                             &weights[0], &weights[2]))
        return false;
    weights[1] = 1 - weights[0] - weights[2];
    return true;
}

static WeftStatus make_floats(WeftCanvas *canvas, WeftPicture *picture, WeftError *err)
{
    const WeftFormat *pixels = picture->format.pixels;
    WeftVideoFormat format = weft_format_converted(
        &picture->format, weft_format_find(pixels->has_alpha ? "gbrapf32le" : "gbrpf32le", NULL));
    if (format.pixels != pixels)
        format.colour.matrix = WEFT_MATRIX_RGB;
    return weft_picture_convert(canvas, picture, &format, "tonemap works on floats", err);
}

static WeftStatus tonemap_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    const WeftStatus status = make_floats(canvas, picture, err);
    if (status != WEFT_OK)
        return status;
    const int curve = (int)values[TONEMAP].number;
    const double param = isnan(values[PARAM].number) ? default_params[curve] : values[PARAM].number;
    const uint8_t transfer = inputs[0].format.colour.transfer;
    const double usual_peak = transfer == TRANSFER_PQ ? 100 : 10;
    double weights[3];
    const bool has_luma = luma_weights(picture->format.colour.matrix, weights);
    const WeftStdArg args[] = {
        {"curve", .number = curve},
        {"param", .number = curve == REINHARD ? (1 - param) / param : param},
        {"desat", .number = has_luma ? values[DESAT].number : 0},
        {"peak", .number = values[PEAK].number, .varies = values[PEAK].number == 0, .low = 1e-6,
         .high = 1e8},
        {"weights", .values = weights},
    };
    if (transfer == WEFT_TAG_UNSPECIFIED)
        picture->format.colour.transfer = TRANSFER_LINEAR;
    const WeftStdCall call = {.file = "tonemap",
                              .args = args,
                              .arg_count = WEFT_COUNT(args),
                              .control = {evaluate_peak, &usual_peak, sizeof usual_peak}};
    return weft_std_run(canvas, &call, picture, picture, err);
}

const WeftBinder weft_tonemap_binder = {
    .info = {"tonemap", "Brings linear light of a high dynamic range into 0 to 1.", options,
             WEFT_COUNT(options)},
    .apply = tonemap_apply,
};
