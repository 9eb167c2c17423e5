#include "plan/filters/std.h"

/* There is a run of these for each of luma, chroma and alpha. */
enum { WIDTH, HEIGHT, AMOUNT, PER_KIND, KINDS = 3 };

/* clang-format off */
#define OPTIONS_FOR(kind, letter, amount) \
    {.name = kind "_msize_x", .alias = letter "x", \
     .help = "The odd width of the blur for " kind ".", WEFT_INTEGER_OPTION("5", 3, 23)}, \
    {.name = kind "_msize_y", .alias = letter "y", \
     .help = "Its odd height.", WEFT_INTEGER_OPTION("5", 3, 23)}, \
    {.name = kind "_amount", .alias = letter "a", \
     .help = "How much detail to add to " kind "; below 0 blurs.", \
     WEFT_NUMBER_OPTION(amount, -2, 5)}
/* clang-format on */

static const WeftFilterOptionInfo options[] = {
    OPTIONS_FOR("luma", "l", "1"),
    OPTIONS_FOR("chroma", "c", "0"),
    OPTIONS_FOR("alpha", "a", "0"),
};

static WeftStatus unsharp_bind(WeftFilter *filter, WeftError *err)
{
    for (size_t option = 0; option < WEFT_COUNT(options); option++) {
        if (option % PER_KIND != AMOUNT && (int)filter->values[option].number % 2 == 0)
            return weft_option_blame(filter, option, weft_fail(err, WEFT_INVALID, "it must be odd"),
                                     err);
    }
    return WEFT_OK;
}

static WeftStatus unsharp_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    double values[PER_KIND][KINDS];
    for (size_t option = 0; option < WEFT_COUNT(options); option++)
        values[option % PER_KIND][option / PER_KIND] = filter->values[option].number;
    const WeftStdArg args[] = {{"width", .values = values[WIDTH]},
                               {"height", .values = values[HEIGHT]},
                               {"amount", .values = values[AMOUNT]}};
    const WeftStdCall call = {"unsharp", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_picture_model(inputs) == WEFT_MODEL_RGB
               ? weft_std_run_in(canvas, &call, WEFT_MODEL_YUV, picture, err)
               : weft_std_run(canvas, &call, inputs, picture, err);
}

const WeftBinder weft_unsharp_binder = {
    .info = {"unsharp", "Sharpens or blurs with an unsharp mask.", options, WEFT_COUNT(options)},
    .has_timeline = true,
    .bind = unsharp_bind,
    .apply = unsharp_apply,
};
