/* colorchannelmixer, colorlevels and colorbalance, whose options are rows of a number for each of
 * red, green, blue and perhaps alpha. */
#include <math.h>

#include "plan/filters/std.h"

#define NUMBER(key, text, low, high, about)                                                        \
    {                                                                                              \
        .name = (key), .help = (about), WEFT_NUMBER_OPTION(text, low, high)                        \
    }

enum { ALPHA = 3, RGB = 3, RGBA = 4, MATRIX = RGBA * RGBA };

/* Numbered as in std/lightness.zeta. */
static const WeftChoice measures[] = {{"none", 0}, {"lum", 1}, {"max", 2}, {"avg", 3},
                                      {"sum", 4},  {"nrm", 5}, {"pwr", 6}, {NULL, 0}};

static void read_rows(const WeftFilter *filter, size_t count, size_t width, double (*rows)[RGBA])
{
    for (size_t i = 0; i < count * width; i++)
        rows[i / width][i % width] = filter->values[i].number;
}

static WeftStatus run(const WeftFilter *filter, WeftCanvas *canvas, const WeftStdArg *args,
                      size_t count, WeftPicture *picture, WeftError *err)
{
    const WeftStdCall call = {.file = filter->binder->info.name, .args = args, .arg_count = count};
    return weft_std_run_in(canvas, &call, WEFT_MODEL_RGB, picture, err);
}

enum { MIXER_PRESERVE = MATRIX, MIXER_AMOUNT };

static const WeftFilterOptionInfo mixer_options[] = {
    NUMBER("rr", "1", -2, 2, "The weight of red in red."),
    NUMBER("rg", "0", -2, 2, "The weight of green in red."),
    NUMBER("rb", "0", -2, 2, "The weight of blue in red."),
    NUMBER("ra", "0", -2, 2, "The weight of alpha in red."),
    NUMBER("gr", "0", -2, 2, "The weight of red in green."),
    NUMBER("gg", "1", -2, 2, "The weight of green in green."),
    NUMBER("gb", "0", -2, 2, "The weight of blue in green."),
    NUMBER("ga", "0", -2, 2, "The weight of alpha in green."),
    NUMBER("br", "0", -2, 2, "The weight of red in blue."),
    NUMBER("bg", "0", -2, 2, "The weight of green in blue."),
    NUMBER("bb", "1", -2, 2, "The weight of blue in blue."),
    NUMBER("ba", "0", -2, 2, "The weight of alpha in blue."),
    NUMBER("ar", "0", -2, 2, "The weight of red in alpha."),
    NUMBER("ag", "0", -2, 2, "The weight of green in alpha."),
    NUMBER("ab", "0", -2, 2, "The weight of blue in alpha."),
    NUMBER("aa", "1", -2, 2, "The weight of alpha in alpha."),
    [MIXER_PRESERVE] = {.name = "pc",
                        .help = "A measure of lightness to keep as it was.",
                        WEFT_CHOICE_OPTION("none", measures)},
    [MIXER_AMOUNT] = NUMBER("pa", "0", 0, 1, "How far to keep it."),
};

static WeftStatus mixer_apply(const WeftFilter *filter, WeftCanvas *canvas,
                              const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    double rows[RGBA][RGBA];
    read_rows(filter, RGBA, RGBA, rows);
    /* A format without alpha neither adds any to the mix nor gains some. */
    for (int i = 0; i < RGBA && !inputs[0].format.pixels->has_alpha; i++)
        rows[i][ALPHA] = rows[ALPHA][i] = i == ALPHA;
    const WeftStdArg args[] = {
        {.name = "red", .values = rows[0]},
        {.name = "green", .values = rows[1]},
        {.name = "blue", .values = rows[2]},
        {.name = "alpha", .values = rows[ALPHA]},
        {.name = "preserve", .number = filter->values[MIXER_PRESERVE].number},
        {.name = "amount", .number = filter->values[MIXER_AMOUNT].number},
    };
    return run(filter, canvas, args, WEFT_COUNT(args), picture, err);
}

const WeftBinder weft_colorchannelmixer_binder = {
    .info = {"colorchannelmixer",
             "Makes each channel a weighted sum of red, green, blue and alpha.", mixer_options,
             WEFT_COUNT(mixer_options)},
    .has_timeline = true,
    .apply = mixer_apply,
};

enum { IN_BLACK, IN_WHITE, OUT_BLACK, OUT_WHITE, POINTS };
enum { LEVELS_PRESERVE = POINTS * RGBA };

static const WeftFilterOptionInfo levels_options[] = {
    NUMBER("rimin", "0", -1, 1, "The input's black point in red."),
    NUMBER("gimin", "0", -1, 1, "The input's black point in green."),
    NUMBER("bimin", "0", -1, 1, "The input's black point in blue."),
    NUMBER("aimin", "0", -1, 1, "The input's black point in alpha."),
    NUMBER("rimax", "1", -1, 1, "The input's white point in red."),
    NUMBER("gimax", "1", -1, 1, "The input's white point in green."),
    NUMBER("bimax", "1", -1, 1, "The input's white point in blue."),
    NUMBER("aimax", "1", -1, 1, "The input's white point in alpha."),
    NUMBER("romin", "0", 0, 1, "The output's black point in red."),
    NUMBER("gomin", "0", 0, 1, "The output's black point in green."),
    NUMBER("bomin", "0", 0, 1, "The output's black point in blue."),
    NUMBER("aomin", "0", 0, 1, "The output's black point in alpha."),
    NUMBER("romax", "1", 0, 1, "The output's white point in red."),
    NUMBER("gomax", "1", 0, 1, "The output's white point in green."),
    NUMBER("bomax", "1", 0, 1, "The output's white point in blue."),
    NUMBER("aomax", "1", 0, 1, "The output's white point in alpha."),
    [LEVELS_PRESERVE] = {.name = "preserve",
                         .help = "A measure of lightness to keep as it was.",
                         WEFT_CHOICE_OPTION("none", measures)},
};

static WeftStatus levels_bind(WeftFilter *filter, WeftError *err)
{
    for (size_t option = 0; option < LEVELS_PRESERVE; option++) {
        if (filter->values[option].number < 0) {
            weft_fail(err, WEFT_UNSUPPORTED, "a point measured from each frame is not native");
            return weft_option_blame(filter, option, WEFT_UNSUPPORTED, err);
        }
    }
    return WEFT_OK;
}

static WeftStatus levels_apply(const WeftFilter *filter, WeftCanvas *canvas,
                               const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    double rows[POINTS][RGBA];
    read_rows(filter, POINTS, RGBA, rows);
    const WeftFormat *pixels = inputs[0].format.pixels;
    const double largest = ldexp(1, pixels->depth) - 1;
    for (int i = 0; i < POINTS; i++) {
        /* Each point is a whole code, as in FFmpeg: a steep stretch would magnify the fraction. */
        for (int c = 0; c < RGBA; c++)
            rows[i][c] = nearbyint(rows[i][c] * largest) / largest;
        if (!pixels->has_alpha)
            rows[i][ALPHA] = i == IN_WHITE || i == OUT_WHITE;
    }
    const WeftStdArg args[] = {
        {.name = "in_black", .values = rows[IN_BLACK]},
        {.name = "in_white", .values = rows[IN_WHITE]},
        {.name = "out_black", .values = rows[OUT_BLACK]},
        {.name = "out_white", .values = rows[OUT_WHITE]},
        {.name = "preserve", .number = filter->values[LEVELS_PRESERVE].number},
    };
    return run(filter, canvas, args, WEFT_COUNT(args), picture, err);
}

const WeftBinder weft_colorlevels_binder = {
    .info = {"colorlevels", "Moves the black and white points of each RGB channel.", levels_options,
             WEFT_COUNT(levels_options)},
    .has_timeline = true,
    .bind = levels_bind,
    .apply = levels_apply,
};

enum { SHADOWS, MIDTONES, HIGHLIGHTS, TONES };
enum { BALANCE_PRESERVE = TONES * RGB };

static const WeftFilterOptionInfo balance_options[] = {
    NUMBER("rs", "0", -1, 1, "Tints the shadows, from cyan to red."),
    NUMBER("gs", "0", -1, 1, "Tints the shadows, from magenta to green."),
    NUMBER("bs", "0", -1, 1, "Tints the shadows, from yellow to blue."),
    NUMBER("rm", "0", -1, 1, "Tints the midtones, from cyan to red."),
    NUMBER("gm", "0", -1, 1, "Tints the midtones, from magenta to green."),
    NUMBER("bm", "0", -1, 1, "Tints the midtones, from yellow to blue."),
    NUMBER("rh", "0", -1, 1, "Tints the highlights, from cyan to red."),
    NUMBER("gh", "0", -1, 1, "Tints the highlights, from magenta to green."),
    NUMBER("bh", "0", -1, 1, "Tints the highlights, from yellow to blue."),
    [BALANCE_PRESERVE] = {.name = "pl",
                          .help = "Keep each pixel as light as it was.",
                          WEFT_BOOL_OPTION("false")},
};

static WeftStatus balance_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    (void)inputs;
    double rows[TONES][RGBA];
    read_rows(filter, TONES, RGB, rows);
    const WeftStdArg args[] = {
        {.name = "shadows", .values = rows[SHADOWS]},
        {.name = "midtones", .values = rows[MIDTONES]},
        {.name = "highlights", .values = rows[HIGHLIGHTS]},
        {.name = "preserve", .number = filter->values[BALANCE_PRESERVE].number},
    };
    return run(filter, canvas, args, WEFT_COUNT(args), picture, err);
}

const WeftBinder weft_colorbalance_binder = {
    .info = {"colorbalance", "Tints shadows, midtones and highlights separately.", balance_options,
             WEFT_COUNT(balance_options)},
    .has_timeline = true,
    .apply = balance_apply,
};
