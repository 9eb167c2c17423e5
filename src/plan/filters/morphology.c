/* erosion and dilation. */
#include "plan/filters/planes.h"
#include "plan/filters/std.h"

enum { COORDINATES, THRESHOLDS };

#define THRESHOLD(number, planes)                                                                  \
    {                                                                                              \
        .name = "threshold" number, .help = "The most that " planes " may change, in codes.",      \
        WEFT_INTEGER_OPTION("65535", 0, 65535)                                                     \
    }

static const WeftFilterOptionInfo options[] = {
    {.name = "coordinates",
     .help = "A bit for each of the eight neighbours to look at, in reading order.",
     WEFT_INTEGER_OPTION("255", 0, 255)},
    THRESHOLD("0", "Y or G"),
    THRESHOLD("1", "U or B"),
    THRESHOLD("2", "V or R"),
    THRESHOLD("3", "alpha"),
};

static WeftStatus morphology_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                   const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    double thresholds[4];
    for (size_t plane = 0; plane < 4; plane++)
        thresholds[plane] = filter->values[THRESHOLDS + weft_ffmpeg_plane(inputs, plane)].number;
    const WeftStdArg args[] = {{"neighbours", .number = filter->values[COORDINATES].number},
                               {"threshold", .values = thresholds}};
    const WeftStdCall call = {filter->info.name, .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, inputs, picture, err);
}

const WeftBinder weft_dilation_binder = {
    .info = {"dilation", "Replaces each sample by the brightest of it and its neighbours.", options,
             WEFT_COUNT(options)},
    .has_timeline = true,
    .apply = morphology_apply,
};

const WeftBinder weft_erosion_binder = {
    .info = {"erosion", "Replaces each sample by the darkest of it and its neighbours.", options,
             WEFT_COUNT(options)},
    .has_timeline = true,
    .apply = morphology_apply,
};
