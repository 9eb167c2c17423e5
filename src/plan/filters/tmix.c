#include <math.h>
#include <string.h>

#include "base/text.h"
#include "plan/filters/planes.h"
#include "plan/filters/std.h"

enum { FRAMES, WEIGHTS, SCALE, PLANES };
enum { MOST_FRAMES = WEFT_MAX_PAST + 1 };

static const WeftFilterOptionInfo options[] = {
    [FRAMES] = {.name = "frames", .help = "How many to mix.", WEFT_INTEGER_OPTION("3", 1, 1024)},
    [WEIGHTS] = {.name = "weights",
                 .help = "One for each frame, oldest first, between spaces or |. The last repeats.",
                 WEFT_TEXT_OPTION("list", "1 1 1")},
    [SCALE] = {.name = "scale",
               .help =
                   "What the sum is multiplied by. With 0, it is divided by that of the weights.",
               WEFT_NUMBER_OPTION("0", 0, 32767)},
    [PLANES] = WEFT_PLANES_OPTION,
};

static WeftStatus tmix_bind(WeftFilter *filter, WeftError *err)
{
    const int frames = (int)filter->values[FRAMES].number;
    if (frames > MOST_FRAMES)
        return weft_fail(err, WEFT_UNSUPPORTED, "more than %d frames are not native", MOST_FRAMES);
    const char *text = filter->values[WEIGHTS].text;
    double *weights = filter->state, weight = 0, total = 0;
    for (int i = 0; i < frames; i++) {
        text += strspn(text, " |");
        const char *start = text;
        if (*start)
            weight = weft_parse_double(start, &text);
        if ((*text && !strchr(" |", *text)) || !(fabs(weight) < 1e30)) {
            weft_fail(err, WEFT_INVALID, "'%.*s' is not a number", (int)strcspn(start, " |"),
                      start);
            return weft_option_blame(filter, WEIGHTS, WEFT_INVALID, err);
        }
        total += weights[i] = weight;
    }
    if (total == 0 && filter->values[SCALE].number == 0)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "weights that add up to 0 are native only with a scale");
    return WEFT_OK;
}

static WeftStatus tmix_apply(const WeftFilter *filter, WeftCanvas *canvas,
                             const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    /* FFmpeg hands a lone frame on, whatever its weight. */
    if (values[FRAMES].number == 1)
        return WEFT_OK;
    const WeftFormat *pixels = inputs->format.pixels;
    if (values[PLANES].number != 15 && pixels->model != WEFT_MODEL_GRAY && pixels->planes < 3)
        return weft_fail(err, WEFT_UNSUPPORTED, "'planes' is native only for planar formats");
    const WeftStdArg args[] = {{"frames", .number = values[FRAMES].number},
                               {"weights", .values = filter->state},
                               {"scale", .number = values[SCALE].number},
                               {"planes", .number = weft_chosen_planes(inputs, &values[PLANES])}};
    const WeftStdCall call = {.file = "tmix", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, inputs, picture, err);
}

const WeftBinder weft_tmix_binder = {
    .info = {"tmix", "Mixes each frame with those before it.", options, WEFT_COUNT(options)},
    .has_timeline = true,
    .state_size = MOST_FRAMES * sizeof(double),
    .bind = tmix_bind,
    .apply = tmix_apply,
};
