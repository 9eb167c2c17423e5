#include <string.h>

#include "media/values.h"
#include "plan/filters/std.h"

enum { COMPONENTS, NEGATE_ALPHA };

/* In the order of FFmpeg's bits, which can also be given as a number. */
static const char letters[] = "rgbayuv";
enum { RGB = 0x07, ALPHA = 0x08, LUMA = 0x10, YUV = 0x70, LUMA_SHIFT = 4 };

/* Letters joined by + or -. A sign before the first makes them changes to the default. */
static WeftStatus read_components(WeftFilter *filter, const WeftOptionRule *rule,
                                  WeftOptionValue *value, WeftError *err)
{
    (void)filter;
    (void)rule;
    const char *at = value->text;
    int64_t bits = *at == '+' || *at == '-' ? RGB | YUV : 0;
    if (weft_value_integer(at, &bits))
        at = "";
    while (*at) {
        const bool without = *at == '-';
        at += without || *at == '+';
        const char *letter = strcspn(at, "+-") == 1 ? strchr(letters, *at++) : NULL;
        if (!letter)
            return weft_fail(err, WEFT_INVALID,
                             "it must be some of y, u, v, r, g, b and a, joined by +");
        const int64_t bit = INT64_C(1) << (letter - letters);
        bits = without ? bits & ~bit : bits | bit;
    }
    if (bits < 1 || bits > (RGB | ALPHA | YUV))
        return weft_fail(err, WEFT_INVALID, "it names no component");
    value->number = (double)bits;
    return WEFT_OK;
}

static const WeftFilterOptionInfo options[] = {
    [COMPONENTS] = {.name = "components",
                    .help = "Which of y, u, v, r, g, b and a to negate.",
                    WEFT_OPTION("flags", "y+u+v+r+g+b", .read = read_components)},
    [NEGATE_ALPHA] = {.name = "negate_alpha",
                      .help = "Add alpha to the default components.",
                      WEFT_BOOL_OPTION("false")},
};

static WeftStatus negate_apply(const WeftFilter *filter, WeftCanvas *canvas,
                               const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    static const struct {
        unsigned bits;
        const char *names;
    } models[] = {[WEFT_MODEL_GRAY] = {LUMA, "y"},
                  [WEFT_MODEL_YUV] = {YUV, "y+u+v"},
                  [WEFT_MODEL_RGB] = {RGB, "r+g+b"}};
    const WeftModel model = weft_picture_model(picture);
    const unsigned alpha = inputs[0].format.pixels->has_alpha ? ALPHA : 0;
    unsigned bits = (unsigned)filter->values[COMPONENTS].number;
    if (bits == (RGB | YUV))
        bits = models[model].bits | (filter->values[NEGATE_ALPHA].number != 0 ? alpha : 0);
    if (bits & ~(models[model].bits | alpha)) {
        weft_fail(err, WEFT_INVALID, "the picture has only %s%s", models[model].names,
                  alpha ? "+a" : "");
        return weft_option_blame(filter, COMPONENTS, WEFT_INVALID, err);
    }
    double planes[4];
    for (int p = 0; p < 4; p++)
        planes[p] = (bits | bits >> LUMA_SHIFT) >> p & 1;
    const WeftStdArg arg = {.name = "planes", .values = planes};
    const WeftStdCall call = {.file = "negate", .args = &arg, .arg_count = 1};
    return weft_std_run(canvas, &call, inputs, picture, err);
}

const WeftBinder weft_negate_binder = {
    .info = {"negate", "Makes a negative.", options, WEFT_COUNT(options)},
    .has_timeline = true,
    .apply = negate_apply,
};
