#include "plan/filters/paint.h"

enum { DIRECTION, PASSTHROUGH };
/* The bits of a direction. The last is an old way to write passthrough=landscape. */
enum { HFLIP = 1, VFLIP = 2, UNLESS_LANDSCAPE = 4 };
enum { NONE, LANDSCAPE, PORTRAIT };

static const WeftChoice directions[] = {
    {"cclock_flip", 0}, {"clock", HFLIP}, {"cclock", VFLIP}, {"clock_flip", HFLIP | VFLIP},
    {"4", 4},           {"5", 5},         {"6", 6},          {"7", 7},
    {NULL, 0},
};

static const WeftChoice shapes[] = {
    {"none", NONE}, {"portrait", PORTRAIT}, {"landscape", LANDSCAPE}, {NULL, 0}};

static const WeftFilterOptionInfo options[] = {
    [DIRECTION] = {.name = "dir",
                   .help = "The quarter turn, and whether to turn the result upside down.",
                   WEFT_CHOICE_OPTION("cclock_flip", directions)},
    [PASSTHROUGH] = {.name = "passthrough",
                     .help = "Leave a picture of this shape as it is.",
                     WEFT_CHOICE_OPTION("none", shapes)},
};

static WeftStatus transpose_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                  const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftVideoFormat *input = &inputs[0].format;
    const int direction = (int)filter->values[DIRECTION].number;
    const int kept =
        direction & UNLESS_LANDSCAPE ? LANDSCAPE : (int)filter->values[PASSTHROUGH].number;
    if ((kept == LANDSCAPE && input->width >= input->height) ||
        (kept == PORTRAIT && input->width <= input->height))
        return WEFT_OK;
    if (input->aspect.num)
        picture->format.aspect = weft_rational_make(input->aspect.den, input->aspect.num);
    return weft_paint_transpose(canvas, picture, direction & HFLIP, direction & VFLIP, err);
}

const WeftBinder weft_transpose_binder = {
    .info = {"transpose", "Turns the picture by a quarter.", options, WEFT_COUNT(options)},
    .apply = transpose_apply,
};
