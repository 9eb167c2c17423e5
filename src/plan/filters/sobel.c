#include "plan/filters/planes.h"
#include "plan/filters/std.h"

enum { PLANES, SCALE, DELTA };

static const WeftFilterOptionInfo options[] = {
    [PLANES] = WEFT_PLANES_OPTION,
    [SCALE] = {.name = "scale",
               .help = "Multiplies the result.",
               WEFT_NUMBER_OPTION("1", 0, 65535)},
    [DELTA] = {.name = "delta",
               .help = "Is then added to it, in codes.",
               WEFT_NUMBER_OPTION("0", -65535, 65535)},
};

static WeftStatus sobel_apply(const WeftFilter *filter, WeftCanvas *canvas,
                              const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    const WeftStdArg args[] = {{"planes", .number = weft_chosen_planes(inputs, &values[PLANES])},
                               {"scale", .number = values[SCALE].number},
                               {"delta", .number = values[DELTA].number}};
    const WeftStdCall call = {"sobel", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, inputs, picture, err);
}

const WeftBinder weft_sobel_binder = {
    .info = {"sobel", "Finds edges.", options, WEFT_COUNT(options)},
    .has_timeline = true,
    .apply = sobel_apply,
};
