/* setsar and setdar, which relabel the picture. */
#include <string.h>

#include "plan/filters/binder.h"

enum { RATIO, SHORT_RATIO, MAX };

static const WeftExprVariable names[] = {
    {"w", WEFT_VAR_IN_W},  {"h", WEFT_VAR_IN_H},    {"a", WEFT_VAR_A},       {"sar", WEFT_VAR_SAR},
    {"dar", WEFT_VAR_DAR}, {"hsub", WEFT_VAR_HSUB}, {"vsub", WEFT_VAR_VSUB}, {NULL, 0},
};

/* clang-format off */
#define OPTIONS(ratio, help_text) { \
    [RATIO] = {.name = (ratio), .alias = "ratio", .help = (help_text), \
               WEFT_TEXT_OPTION("expression", "0")}, \
    [SHORT_RATIO] = {.name = "r", .help = "The same.", WEFT_TEXT_OPTION("expression", NULL)}, \
    [MAX] = {.name = "max", .help = "The largest term of the fraction that the ratio becomes.", \
             WEFT_INTEGER_OPTION("100", 1, INT32_MAX)}}
/* clang-format on */

static const WeftFilterOptionInfo sar_options[] =
    OPTIONS("sar", "A pixel's width over its height, as 1 or 16/15; 0 is unknown.");
static const WeftFilterOptionInfo dar_options[] =
    OPTIONS("dar", "The displayed width over the height, as 16/9.");

static WeftStatus aspect_bind(WeftFilter *filter, WeftError *err)
{
    WeftOptionValue *values = filter->values;
    /* FFmpeg counts no position for another name of an option. */
    if (filter->argument_count > 1 && !filter->arguments[1].key)
        return weft_fail(err, WEFT_UNSUPPORTED, "a second value with no name is not native");
    if (values[SHORT_RATIO].given)
        values[RATIO] = values[SHORT_RATIO];
    char *text = weft_arena_printf(&filter->arena, "%s", values[RATIO].text);
    if (!text)
        return weft_fail_memory(err);
    char *colon = strchr(text, ':');
    if (colon)
        *colon = '/';
    values[RATIO].text = text;
    return weft_option_parse(filter, RATIO, err);
}

static WeftStatus setsar_apply(const WeftFilter *filter, WeftCanvas *canvas,
                               const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    (void)canvas;
    double variables[WEFT_VAR_OWN], ratio = 0;
    weft_geometry_variables(&inputs->format, variables, WEFT_VAR_OWN);
    const WeftStatus status = weft_option_evaluate(filter, RATIO, variables, &ratio, err);
    if (status != WEFT_OK)
        return status;
    if (!(ratio >= 0 && ratio <= INT32_MAX)) {
        weft_fail(err, WEFT_INVALID, "the ratio is %.10g, but it must be 0 to %d", ratio,
                  INT32_MAX);
        return weft_option_blame(filter, RATIO, WEFT_INVALID, err);
    }
    picture->format.aspect = weft_rational_from_double(ratio, (int32_t)filter->values[MAX].number);
    return WEFT_OK;
}

static WeftStatus setdar_apply(const WeftFilter *filter, WeftCanvas *canvas,
                               const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftStatus status = setsar_apply(filter, canvas, inputs, picture, err);
    WeftVideoFormat *format = &picture->format;
    const WeftRational shape = format->aspect;
    if (status == WEFT_OK && shape.num)
        format->aspect = weft_rational_make((int64_t)shape.num * format->height,
                                            (int64_t)shape.den * format->width);
    return status;
}

const WeftBinder weft_setdar_binder = {
    .info = {"setdar", "Sets the shape in which the picture is displayed.", dar_options,
             WEFT_COUNT(dar_options)},
    .variables = names,
    .bind = aspect_bind,
    .apply = setdar_apply,
};

const WeftBinder weft_setsar_binder = {
    .info = {"setsar", "Sets the shape in which a pixel is displayed.", sar_options,
             WEFT_COUNT(sar_options)},
    .variables = names,
    .bind = aspect_bind,
    .apply = setsar_apply,
};
