#include <math.h>

#include "plan/filters/planes.h"
#include "plan/filters/std.h"

enum { SIZE_X, PLANES, SIZE_Y };

static const WeftFilterOptionInfo options[] = {
    [SIZE_X] = {.name = "sizeX",
                .help = "How far the rectangle reaches to each side.",
                WEFT_INTEGER_OPTION("1", 1, 1024)},
    [PLANES] = WEFT_PLANES_OPTION,
    [SIZE_Y] = {.name = "sizeY",
                .help = "How far it reaches up and down; 0 is sizeX.",
                WEFT_INTEGER_OPTION("0", 0, 1024)},
};

static WeftStatus avgblur_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    const WeftVideoFormat *input = &inputs[0].format;
    double radius[2] = {values[SIZE_X].number,
                        values[values[SIZE_Y].number > 0 ? SIZE_Y : SIZE_X].number};
    /* On every plane, FFmpeg stops at half of the smallest one. */
    for (int axis = 0; axis < 2; axis++) {
        const int shift =
            weft_picture_model(inputs) == WEFT_MODEL_YUV ? input->pixels->chroma_shift[axis] : 0;
        const double side = ceil(ldexp(axis ? input->height : input->width, -shift));
        radius[axis] = fmin(radius[axis], floor(side / 2));
    }
    const WeftStdArg args[] = {{"radius", .values = radius},
                               {"planes", .number = weft_chosen_planes(inputs, &values[PLANES])}};
    const WeftStdCall call = {"avgblur", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, inputs, picture, err);
}

const WeftBinder weft_avgblur_binder = {
    .info = {"avgblur", "Blurs with the mean of a rectangle.", options, WEFT_COUNT(options)},
    .has_timeline = true,
    .apply = avgblur_apply,
};
