#include "plan/filters/planes.h"
#include "plan/filters/std.h"

enum { SIGMA, STEPS, PLANES, SIGMA_V };

/* By the number of steps. The cost here grows with sigma, and FFmpeg's does not: beyond these it is
 * the faster. */
static const int max_sigma[] = {[1] = 40, 10, 10, 4, 4, 4};

static const WeftFilterOptionInfo options[] = {
    [SIGMA] = {.name = "sigma",
               .help = "The standard deviation, in each plane's own samples.",
               WEFT_NUMBER_OPTION("0.5", 0, 1024)},
    [STEPS] = {.name = "steps",
               .help = "More steps come closer to a Gaussian, and take longer.",
               WEFT_INTEGER_OPTION("1", 1, 6)},
    [PLANES] = WEFT_PLANES_OPTION,
    [SIGMA_V] = {.name = "sigmaV",
                 .help = "The standard deviation downwards; below 0 is sigma.",
                 WEFT_NUMBER_OPTION("-1", -1, 1024)},
};

static WeftStatus gblur_bind(WeftFilter *filter, WeftError *err)
{
    const size_t larger =
        filter->values[SIGMA_V].number > filter->values[SIGMA].number ? SIGMA_V : SIGMA;
    const int steps = (int)filter->values[STEPS].number;
    if (filter->values[larger].number <= max_sigma[steps])
        return WEFT_OK;
    weft_fail(err, WEFT_UNSUPPORTED, "with steps=%d, a sigma above %d is not native", steps,
              max_sigma[steps]);
    return weft_option_blame(filter, larger, WEFT_UNSUPPORTED, err);
}

static WeftStatus gblur_apply(const WeftFilter *filter, WeftCanvas *canvas,
                              const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    /* FFmpeg does nothing then, whatever sigmaV is. */
    if (values[SIGMA].number == 0)
        return WEFT_OK;
    const double sigma[2] = {values[SIGMA].number,
                             values[values[SIGMA_V].number < 0 ? SIGMA : SIGMA_V].number};
    const WeftStdArg args[] = {{"sigma", .values = sigma},
                               {"steps", .number = values[STEPS].number},
                               {"planes", .number = weft_chosen_planes(inputs, &values[PLANES])}};
    const WeftStdCall call = {"gblur", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, inputs, picture, err);
}

const WeftBinder weft_gblur_binder = {
    .info = {"gblur", "Blurs with an approximation to a Gaussian.", options, WEFT_COUNT(options)},
    .has_timeline = true,
    .bind = gblur_bind,
    .apply = gblur_apply,
};
