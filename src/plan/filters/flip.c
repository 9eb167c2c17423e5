/* hflip and vflip. */
#include "plan/filters/binder.h"

static WeftStatus flip_apply(const WeftFilter *filter, WeftCanvas *canvas,
                             const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    (void)inputs;
    return weft_picture_flip(canvas, picture, filter->binder == &weft_vflip_binder, err);
}

const WeftBinder weft_hflip_binder = {
    .info = {.name = "hflip", .help = "Mirrors the picture from left to right."},
    .has_timeline = true,
    .apply = flip_apply,
};

const WeftBinder weft_vflip_binder = {
    .info = {.name = "vflip", .help = "Turns the picture upside down."},
    .has_timeline = true,
    .apply = flip_apply,
};
