/* hstack and vstack. */
#include "plan/chain.h"
#include "plan/filters/paint.h"

enum { INPUTS, SHORTEST };

static const WeftFilterOptionInfo options[] = {
    [INPUTS] = {.name = "inputs",
                .help = "How many pictures to join.",
                WEFT_INTEGER_OPTION("2", 2, INT32_MAX)},
    [SHORTEST] = WEFT_SHORTEST_OPTION,
};

static WeftStatus stack_bind(WeftFilter *filter, WeftError *err)
{
    if (filter->values[INPUTS].number > WEFT_MAX_FILTER_INPUTS)
        return weft_fail(err, WEFT_UNSUPPORTED, "more than %d inputs are not native",
                         WEFT_MAX_FILTER_INPUTS);
    filter->input_count = (size_t)filter->values[INPUTS].number;
    return weft_filter_sync(filter, WEFT_SYNC_ALL, err);
}

static WeftStatus check_sizes(const WeftPicture *inputs, size_t count, bool vertical,
                              WeftError *err)
{
    const WeftVideoFormat *first = &inputs[0].format;
    int32_t length = 0;
    for (size_t i = 0; i < count; i++) {
        const WeftVideoFormat *format = &inputs[i].format;
        if (vertical ? format->width != first->width : format->height != first->height)
            return weft_fail(err, WEFT_INVALID,
                             "input %zu is %dx%d and input 1 is %dx%d; scale or pad them to one %s",
                             i + 1, (int)format->width, (int)format->height, (int)first->width,
                             (int)first->height, vertical ? "width" : "height");
        length += vertical ? format->height : format->width;
    }
    if (length > WEFT_MAX_SIDE)
        return weft_fail(err, WEFT_INVALID, "the %s comes to %d, but must be at most %d",
                         vertical ? "height" : "width", (int)length, WEFT_MAX_SIDE);
    return WEFT_OK;
}

static WeftStatus stack_apply(const WeftFilter *filter, WeftCanvas *canvas,
                              const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    static const char why[] = "a stack has the format of its first input";
    const WeftFormat *pixels = inputs[0].format.pixels;
    const WeftStdCall call = {.file = filter->info.name};
    WeftStatus status =
        check_sizes(inputs, filter->input_count, filter->binder == &weft_vstack_binder, err);
    for (size_t i = 1; i < filter->input_count && status == WEFT_OK; i++) {
        WeftPicture pair[2] = {*picture, inputs[i]};
        if (weft_picture_model(&pair[0]) != weft_picture_model(&pair[1]))
            status = weft_paint_convert(canvas, &pair[0], pixels, why, err);
        if (status == WEFT_OK && pair[1].format.pixels->has_alpha && !pixels->has_alpha)
            status = weft_picture_convert(canvas, &pair[1], &pair[0].format, why, err);
        if (status == WEFT_OK)
            status = weft_std_run(canvas, &call, pair, picture, err);
    }
    return status;
}

const WeftBinder weft_hstack_binder = {
    .info = {"hstack", "Puts pictures of one height side by side.", options, WEFT_COUNT(options)},
    .bind = stack_bind,
    .apply = stack_apply,
};

const WeftBinder weft_vstack_binder = {
    .info = {"vstack", "Puts pictures of one width above each other.", options,
             WEFT_COUNT(options)},
    .bind = stack_bind,
    .apply = stack_apply,
};
