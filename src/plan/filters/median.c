#include "plan/filters/planes.h"
#include "plan/filters/std.h"

enum { RADIUS, PLANES, RADIUS_V, PERCENTILE };
/* A sorting network grows faster than its window, while FFmpeg's histograms cost the same for all.
 */
enum { MAX_SAMPLES = 49 };

static const WeftFilterOptionInfo options[] = {
    [RADIUS] = {.name = "radius",
                .help = "How far the window reaches to each side.",
                WEFT_INTEGER_OPTION("1", 1, 127)},
    [PLANES] = WEFT_PLANES_OPTION,
    [RADIUS_V] = {.name = "radiusV",
                  .help = "How far it reaches up and down; 0 is radius.",
                  WEFT_INTEGER_OPTION("0", 0, 127)},
    [PERCENTILE] = {.name = "percentile",
                    .help = "Which sample to take, from 0 for the darkest to 1 for the brightest.",
                    WEFT_NUMBER_OPTION("0.5", 0, 1)},
};

static WeftStatus median_bind(WeftFilter *filter, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    double *radius = filter->state;
    radius[0] = values[RADIUS].number;
    radius[1] = values[values[RADIUS_V].number > 0 ? RADIUS_V : RADIUS].number;
    if ((2 * radius[0] + 1) * (2 * radius[1] + 1) <= MAX_SAMPLES)
        return WEFT_OK;
    weft_fail(err, WEFT_UNSUPPORTED, "a window of more than %d samples is not native", MAX_SAMPLES);
    return weft_option_blame(filter, radius[1] > radius[0] ? RADIUS_V : RADIUS, WEFT_UNSUPPORTED,
                             err);
}

static WeftStatus median_apply(const WeftFilter *filter, WeftCanvas *canvas,
                               const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    const WeftStdArg args[] = {{"radius", .values = filter->state},
                               {"percentile", .number = values[PERCENTILE].number},
                               {"planes", .number = weft_chosen_planes(inputs, &values[PLANES])}};
    const WeftStdCall call = {"median", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, inputs, picture, err);
}

const WeftBinder weft_median_binder = {
    .info = {"median", "Replaces each sample by the middle one of those around it.", options,
             WEFT_COUNT(options)},
    .has_timeline = true,
    .state_size = sizeof(double[2]),
    .bind = median_bind,
    .apply = median_apply,
};
