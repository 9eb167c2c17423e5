#include "plan/filters/std.h"

static const WeftFilterOptionInfo options[] = {
    WEFT_EOF_ACTION_OPTION,
    WEFT_SHORTEST_OPTION,
    WEFT_REPEATLAST_OPTION,
    WEFT_TS_SYNC_MODE_OPTION,
};

static WeftStatus alphamerge_bind(WeftFilter *filter, WeftError *err)
{
    filter->input_count = 2;
    return weft_filter_sync(filter, WEFT_SYNC_MAIN, err);
}

static WeftStatus alphamerge_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                   const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    (void)filter;
    const WeftVideoFormat *base = &inputs[0].format, *mask = &inputs[1].format;
    if (base->width != mask->width || base->height != mask->height)
        return weft_fail(err, WEFT_INVALID,
                         "the picture is %dx%d and the mask is %dx%d; scale them to one size",
                         (int)base->width, (int)base->height, (int)mask->width, (int)mask->height);
    const bool rgb = weft_picture_model(picture) == WEFT_MODEL_RGB;
    const WeftStdCall call = {.file = "alphamerge",
                              .generated = rgb ? "type Picture = Image<Rgb>;" : NULL};
    return weft_std_run(canvas, &call, inputs, picture, err);
}

const WeftBinder weft_alphamerge_binder = {
    .info = {"alphamerge", "Makes the brightness of the second input the alpha of the first.",
             options, WEFT_COUNT(options)},
    .has_timeline = true,
    .bind = alphamerge_bind,
    .apply = alphamerge_apply,
};
