#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/filters/planes.h"
#include "plan/filters/std.h"

/* Each is the first of four options, one for each plane. */
enum { MATRIX = 0, RDIV = 4, BIAS = 8, MODE = 12 };
enum { SQUARE, ROW, COLUMN };
enum { MAX_WEIGHTS = 49, MAX_WEIGHT = 1 << 20 };

typedef struct Kernel {
    int weights[MAX_WEIGHTS];
    int count, columns;
    double scale, bias;
} Kernel;

static const WeftChoice modes[] = {{"square", SQUARE}, {"row", ROW}, {"column", COLUMN}, {NULL, 0}};

/* clang-format off */
#define FOR_EACH_PLANE(suffix, what, ...) \
    {.name = "0" suffix, .help = "For Y or G, " what, __VA_ARGS__}, \
    {.name = "1" suffix, .help = "The same for U or B.", __VA_ARGS__}, \
    {.name = "2" suffix, .help = "The same for V or R.", __VA_ARGS__}, \
    {.name = "3" suffix, .help = "The same for alpha.", __VA_ARGS__}
/* clang-format on */

static const WeftFilterOptionInfo options[] = {
    FOR_EACH_PLANE("m", "whole weights, row by row.",
                   WEFT_TEXT_OPTION("matrix", "0 0 0 0 1 0 0 0 0")),
    FOR_EACH_PLANE("rdiv", "what multiplies the sum; 0 divides by the total weight.",
                   WEFT_NUMBER_OPTION("0", 0, INT32_MAX)),
    FOR_EACH_PLANE("bias", "what is then added, in codes.", WEFT_NUMBER_OPTION("0", 0, INT32_MAX)),
    FOR_EACH_PLANE("mode", "the shape of the window.", WEFT_CHOICE_OPTION("square", modes)),
};

/* FFmpeg has its own readings of fractions, words and surplus weights, so those are left to it. */
static WeftStatus read_weights(const char *text, Kernel *kernel, WeftError *err)
{
    static const char separators[] = " |";
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        char *end;
        const long weight = strtol(text, &end, 10);
        if (end != text + strcspn(text, separators) || weight < -MAX_WEIGHT || weight > MAX_WEIGHT)
            return weft_fail(err, WEFT_UNSUPPORTED, "only whole weights of up to %d are native",
                             MAX_WEIGHT);
        if (kernel->count == MAX_WEIGHTS)
            return weft_fail(err, WEFT_UNSUPPORTED, "more than %d weights are not native",
                             MAX_WEIGHTS);
        kernel->weights[kernel->count++] = (int)weight;
        text = end;
    }
    return WEFT_OK;
}

static WeftStatus read_kernel(const WeftOptionValue *values, Kernel *kernel, WeftError *err)
{
    const WeftStatus status = read_weights(values[MATRIX].text, kernel, err);
    if (status != WEFT_OK)
        return status;
    const int count = kernel->count, mode = (int)values[MODE].number;
    if (mode == SQUARE && count != 9 && count != 25 && count != 49)
        return weft_fail(err, WEFT_INVALID, "a square has 9, 25 or 49 weights, not %d", count);
    if (count % 2 == 0)
        return weft_fail(err, WEFT_INVALID, "the number of weights must be odd, not %d", count);
    kernel->columns = mode == ROW ? count : mode == COLUMN ? 1 : (int)lround(sqrt(count));

    int total = 0;
    for (int i = 0; i < count; i++)
        total += kernel->weights[i];
    kernel->scale = values[RDIV].number != 0 ? values[RDIV].number : total ? 1.0 / total : 1;
    kernel->bias = values[BIAS].number;
    return WEFT_OK;
}

static WeftStatus convolution_bind(WeftFilter *filter, WeftError *err)
{
    Kernel *kernels = filter->state;
    for (size_t plane = 0; plane < 4; plane++) {
        const WeftStatus status = read_kernel(filter->values + plane, &kernels[plane], err);
        if (status != WEFT_OK)
            return weft_option_blame(filter, MATRIX + plane, status, err);
    }
    return WEFT_OK;
}

static bool changes_nothing(const Kernel *kernel)
{
    for (int i = 0; i < kernel->count; i++) {
        if (kernel->weights[i] * kernel->scale != (i == kernel->count / 2))
            return false;
    }
    return kernel->bias == 0;
}

static void write_arm(WeftText *text, size_t plane, const Kernel *kernel)
{
    weft_text_printf(text, "%zu%s => convolve(src, &[", plane,
                     plane == 3 ? " if src.has_alpha" : "");
    for (int i = 0; i < kernel->count; i++)
        weft_text_printf(text, "%s%d", i ? ", " : "", kernel->weights[i]);
    weft_text_printf(text, "], %d, scale[%zu], bias[%zu]),\n", kernel->columns, plane, plane);
}

static WeftStatus convolution_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                    const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const Kernel *kernels = filter->state;
    double scale[4], bias[4];
    WeftText entry = {0};
    weft_text_printf(&entry, "#[alpha]\n"
                             "pub fn convolution(src: Plane, scale: [f32; 4], bias: [f32; 4]) "
                             "-> Plane {\nmatch src.plane {\n");
    for (size_t plane = 0; plane < 4; plane++) {
        const Kernel *kernel = &kernels[weft_ffmpeg_plane(inputs, plane)];
        scale[plane] = kernel->scale;
        bias[plane] = kernel->bias;
        if (!changes_nothing(kernel))
            write_arm(&entry, plane, kernel);
    }
    weft_text_printf(&entry, "_ => src,\n}\n}\n");

    const WeftStdArg args[] = {{"scale", .values = scale}, {"bias", .values = bias}};
    const WeftStdCall call = {"convolution", .generated = entry.data, .args = args,
                              .arg_count = WEFT_COUNT(args)};
    const WeftStatus status =
        entry.failed ? weft_fail_memory(err) : weft_std_run(canvas, &call, inputs, picture, err);
    weft_text_release(&entry);
    return status;
}

const WeftBinder weft_convolution_binder = {
    .info = {"convolution", "Replaces each sample by a weighted sum of its neighbours.", options,
             WEFT_COUNT(options)},
    .has_timeline = true,
    .state_size = sizeof(Kernel[4]),
    .bind = convolution_bind,
    .apply = convolution_apply,
};
