#include "plan/weights.h"

#include <math.h>
#include <stdlib.h>

static const double PI = 3.14159265358979323846;
/* Weights below this are the zeros of a kernel, missed by rounding. */
static const double NEGLIGIBLE = 1e-9;

WeftResizeKernel weft_resize_kernel(WeftResampler resampler)
{
    WeftResizeKernel kernel = {resampler, {0, 0}};
    if (resampler == WEFT_RESAMPLE_BICUBIC)
        kernel.params[1] = 0.6;
    if (resampler == WEFT_RESAMPLE_LANCZOS)
        kernel.params[0] = 3;
    return kernel;
}

/* Mitchell and Netravali's family of cubics. */
static double cubic(double t, double b, double c)
{
    if (t < 1)
        return (((12 - 9 * b - 6 * c) * t + (12 * b + 6 * c - 18)) * t * t + (6 - 2 * b)) / 6;
    if (t < 2)
        return (((-b - 6 * c) * t + (6 * b + 30 * c)) * t * t - (12 * b + 48 * c) * t + 8 * b +
                24 * c) /
               6;
    return 0;
}

static double sinc(double t)
{
    return t == 0 ? 1 : sin(PI * t) / (PI * t);
}

/* How far from an output's centre, in input samples, weights can be. A shrink stretches the kernel
 * by `stretch`, which is what keeps it from aliasing. */
static double reach(WeftResizeKernel kernel, double stretch)
{
    switch (kernel.resampler) {
    case WEFT_RESAMPLE_POINT:
        return 0.5;
    case WEFT_RESAMPLE_AREA:
        return (stretch + 1) / 2;
    case WEFT_RESAMPLE_BICUBIC:
        return 2 * stretch;
    case WEFT_RESAMPLE_LANCZOS:
        return kernel.params[0] * stretch;
    default:
        return stretch;
    }
}

static double weight_at(WeftResizeKernel kernel, double stretch, double distance)
{
    const double t = fabs(distance) / stretch;
    switch (kernel.resampler) {
    case WEFT_RESAMPLE_AREA:
        return fmin(fmax((stretch + 1) / 2 - fabs(distance), 0), 1);
    case WEFT_RESAMPLE_BICUBIC:
        return cubic(t, kernel.params[0], kernel.params[1]);
    case WEFT_RESAMPLE_LANCZOS:
        return t < kernel.params[0] ? sinc(t) * sinc(t / kernel.params[0]) : 0;
    default:
        return fmax(1 - t, 0);
    }
}

/* One output's weights, without the zeros at either end. */
typedef struct Window {
    int32_t first;
    uint32_t count;
    double *values;
} Window;

typedef struct Sampler {
    WeftResizeKernel kernel;
    WeftAxisMap map;
    int32_t low, high; /* The inputs that exist. */
    uint32_t room;     /* The most weights that one window can have. */
} Sampler;

static int32_t nearest_input(const Sampler *sampler, int32_t position)
{
    return WEFT_MIN(WEFT_MAX(position, sampler->low), sampler->high);
}

/* `values` has `room` zeros. */
static Window make_window(const Sampler *sampler, uint32_t output, double *values)
{
    const double centre = sampler->map.start + sampler->map.step * output;
    const double stretch = fmax(sampler->map.step, 1);
    const double radius = reach(sampler->kernel, stretch);
    const int32_t from = (int32_t)ceil(centre - radius);
    const int32_t to = (int32_t)floor(centre + radius);
    Window window = {nearest_input(sampler, from), sampler->room, values};

    double sum = 0;
    for (int32_t at = from; at <= to && sampler->kernel.resampler != WEFT_RESAMPLE_POINT; at++) {
        const double weight = weight_at(sampler->kernel, stretch, at - centre);
        values[nearest_input(sampler, at) - window.first] += weight;
        sum += weight;
    }
    /* The nearest sample, which is also all that a kernel too narrow to reach one can mean. */
    if (fabs(sum) < NEGLIGIBLE) {
        values[0] = 1;
        return (Window){nearest_input(sampler, (int32_t)floor(centre + 0.5 + NEGLIGIBLE)), 1,
                        values};
    }
    for (uint32_t k = 0; k < window.count; k++)
        values[k] /= sum;
    while (window.count > 1 && fabs(window.values[window.count - 1]) < NEGLIGIBLE)
        window.count--;
    for (; window.count > 1 && fabs(window.values[0]) < NEGLIGIBLE; window.count--) {
        window.values++;
        window.first++;
    }
    return window;
}

/* The windows and their weights are one block, which the caller frees. */
static Window *make_windows(Sampler sampler, uint32_t outputs)
{
    const double span = 2 * reach(sampler.kernel, fmax(sampler.map.step, 1)) + 2;
    sampler.room = (uint32_t)fmin(span, (double)sampler.high - sampler.low + 1);
    Window *windows = calloc(outputs, sizeof(Window) + sampler.room * sizeof(double));
    for (uint32_t i = 0; windows && i < outputs; i++)
        windows[i] =
            make_window(&sampler, i, (double *)(windows + outputs) + (size_t)i * sampler.room);
    return windows;
}

static WeftWeights *new_table(WeftArena *arena, uint32_t outputs, uint32_t count)
{
    WeftWeights *table = WEFT_NEW(arena, WeftWeights, 1);
    if (!table)
        return NULL;
    *table = (WeftWeights){.outputs = outputs, .count = count};
    table->first = WEFT_NEW(arena, int32_t, outputs);
    table->values = WEFT_NEW(arena, double, (size_t)outputs *count);
    return table->first && table->values ? table : NULL;
}

static void place(WeftWeights *table, uint32_t output, int32_t first, const Window *window)
{
    double *row = table->values + (size_t)output * table->count + (window->first - first);
    double negative = 0;
    for (uint32_t k = 0; k < window->count; k++) {
        row[k] = window->values[k];
        negative -= fmin(row[k], 0);
        table->largest = fmax(table->largest, fabs(row[k]));
    }
    table->first[output] = first;
    table->undershoot = fmax(table->undershoot, negative);
}

const WeftWeights *weft_weights_make(WeftArena *arena, WeftResizeKernel kernel, WeftAxisMap map,
                                     int32_t inputs, int32_t outputs)
{
    Window *windows = make_windows((Sampler){kernel, map, 0, inputs - 1, 0}, (uint32_t)outputs);
    if (!windows)
        return NULL;
    uint32_t count = 1;
    for (int32_t i = 0; i < outputs; i++)
        count = WEFT_MAX(count, windows[i].count);
    WeftWeights *table = new_table(arena, (uint32_t)outputs, count);
    for (int32_t i = 0; table && i < outputs; i++)
        place(table, (uint32_t)i, WEFT_MIN(windows[i].first, inputs - (int32_t)count), &windows[i]);
    free(windows);
    return table;
}

const WeftWeights *weft_weights_make_doubling(WeftArena *arena, WeftResizeKernel kernel,
                                              double start)
{
    const Sampler sampler = {kernel, {0.5, start}, -WEFT_MAX_SIDE, WEFT_MAX_SIDE, 0};
    Window *windows = make_windows(sampler, 2);
    if (!windows)
        return NULL;
    /* The odd output's window either starts with the even one's, or one sample later. */
    const int32_t phase = windows[1].first > windows[0].first;
    const int32_t first = WEFT_MIN(windows[0].first, windows[1].first - phase);
    const int32_t end = WEFT_MAX(windows[0].first + (int32_t)windows[0].count,
                                 windows[1].first - phase + (int32_t)windows[1].count);
    WeftWeights *table = new_table(arena, 2, (uint32_t)(end - first));
    if (table) {
        table->doubles = true;
        table->phase = phase;
        place(table, 0, first, &windows[0]);
        place(table, 1, first + phase, &windows[1]);
    }
    free(windows);
    return table;
}

const float *weft_weights_as_float(WeftArena *arena, const WeftWeights *weights)
{
    const size_t total = (size_t)weights->outputs * weights->count;
    float *values = WEFT_NEW(arena, float, total);
    for (size_t i = 0; values && i < total; i++)
        values[i] = (float)weights->values[i];
    return values;
}

bool weft_weights_as_fixed(WeftArena *arena, const WeftWeights *weights, double one,
                           WeftFixedWeights *out)
{
    int16_t *values = WEFT_NEW(arena, int16_t, (size_t)weights->outputs * weights->count);
    *out = (WeftFixedWeights){.values = values, .zeros = 15};
    for (size_t i = 0; values && i < weights->outputs; i++) {
        /* Rounding the running sum carries each weight's error into the next. */
        double exact = 0, given = 0, spread = 0;
        for (size_t at = i * weights->count; at < (i + 1) * weights->count; at++) {
            exact += weights->values[at] * one;
            const double rounded = fmin(fmax(floor(exact + 0.5) - given, -INT16_MAX), INT16_MAX);
            values[at] = (int16_t)rounded;
            while (values[at] % (1 << out->zeros) != 0)
                out->zeros--;
            given += rounded;
            spread += fabs(rounded / one - weights->values[at]);
        }
        out->spread_error = fmax(out->spread_error, spread);
        out->sum_error = fmax(out->sum_error, fabs(given / one - 1));
    }
    return values != NULL;
}
