#include <string.h>

#include "media/values.h"
#include "plan/filters/std.h"

enum { TYPE, START_FRAME, FRAMES, ALPHA, START_TIME, DURATION, COLOUR };

static WeftStatus read_seconds(WeftFilter *filter, const WeftOptionRule *rule,
                               WeftOptionValue *value, WeftError *err)
{
    (void)filter;
    (void)rule;
    int64_t microseconds = 0;
    if (!weft_value_time(value->text, &microseconds) || microseconds < 0)
        return weft_fail(err, WEFT_INVALID, "it must be a time from 0 on, such as 1.5 or 500ms");
    value->number = (double)microseconds / 1e6;
    return WEFT_OK;
}

static const WeftChoice types[] = {{"in", false}, {"out", true}, {NULL, 0}};

static const WeftFilterOptionInfo options[] = {
    [TYPE] = {.name = "type",
              .alias = "t",
              .help = "Fade the picture in, or out.",
              WEFT_CHOICE_OPTION("in", types)},
    [START_FRAME] = {.name = "start_frame",
                     .alias = "s",
                     .help = "The frame at which the fade starts.",
                     WEFT_INTEGER_OPTION("0", 0, INT32_MAX)},
    [FRAMES] = {.name = "nb_frames",
                .alias = "n",
                .help = "How many frames it lasts, unless it has a duration.",
                WEFT_INTEGER_OPTION("25", 1, INT32_MAX)},
    [ALPHA] = {.name = "alpha",
               .help = "Fade only alpha, which is added if there is none.",
               WEFT_BOOL_OPTION("false")},
    [START_TIME] = {.name = "start_time",
                    .alias = "st",
                    .help = "The time at which the fade starts.",
                    WEFT_OPTION("time", "0", .read = read_seconds)},
    [DURATION] = {.name = "duration",
                  .alias = "d",
                  .help = "How long it lasts.",
                  WEFT_OPTION("time", "0", .read = read_seconds)},
    [COLOUR] = {.name = "color",
                .alias = "c",
                .help = "What to fade from or to.",
                WEFT_TEXT_OPTION("colour", "black")},
};

typedef struct Fade {
    bool out;
    double start_frame, frames, start_time, duration;
    uint8_t rgba[4];
} Fade;

static WeftStatus fade_bind(WeftFilter *filter, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    Fade *fade = filter->state;
    *fade = (Fade){.out = values[TYPE].number != 0,
                   .start_frame = values[START_FRAME].number,
                   .frames = values[FRAMES].number,
                   .start_time = values[START_TIME].number,
                   .duration = values[DURATION].number};
    const WeftStatus status = weft_option_colour(filter, COLOUR, fade->rgba, err);
    if (status != WEFT_OK)
        return status;

    /* These depend on when an earlier frame came, and a control has no memory. */
    if (fade->duration != 0 && fade->start_frame != 0 && fade->start_time == 0)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "a fade that starts at a frame and lasts for a time is not native");
    if (fade->duration == 0 && fade->start_time != 0 && fade->start_frame == 0)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "a fade that starts at a time and lasts for some frames is not native");
    return WEFT_OK;
}

static void evaluate_level(const void *state, const WeftFrameClock *clock, double *values)
{
    const Fade *fade = state;
    const double frames = (double)clock->index - fade->start_frame;
    const double seconds = clock->seconds - fade->start_time;
    double done = 0;
    /* Times are given in microseconds, so a frame within half of one has reached the start. */
    if (frames >= 0 && seconds > -0.5e-6)
        done = fade->duration != 0 ? seconds / fade->duration : frames / fade->frames;
    values[0] = fade->out ? 1 - done : done;
}

/* A mix is the same in any model, so the colour is converted rather than the picture. */
static WeftStatus find_target(const Fade *fade, const WeftPicture *picture, double target[3],
                              WeftError *err)
{
    const double r = fade->rgba[0] / 255.0, g = fade->rgba[1] / 255.0, b = fade->rgba[2] / 255.0;
    const WeftModel model = weft_picture_model(picture);
    if (model == WEFT_MODEL_RGB) {
        memcpy(target, (const double[]){r, g, b}, 3 * sizeof *target);
        return WEFT_OK;
    }
    const WeftVideoFormat *format = &picture->format;
    const uint8_t matrix =
        format->pixels->model == WEFT_MODEL_YUV ? format->colour.matrix : WEFT_TAG_UNSPECIFIED;
    double kr = 0, kb = 0;
    if (!weft_matrix_weights(matrix, &kr, &kb) && (r != g || b != g))
        return weft_fail(err, WEFT_UNSUPPORTED, "there is no conversion for the colour matrix %s",
                         weft_matrix_name(matrix));
    target[0] = g + kr * (r - g) + kb * (b - g);
    target[1] = (b - target[0]) / (2 * (1 - kb));
    target[2] = (r - target[0]) / (2 * (1 - kr));
    return WEFT_OK;
}

static WeftStatus fade_apply(const WeftFilter *filter, WeftCanvas *canvas,
                             const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const Fade *fade = filter->state;
    const WeftFormat *pixels = inputs[0].format.pixels;
    const bool only_alpha = filter->values[ALPHA].number != 0;
    const bool gray = fade->rgba[0] == fade->rgba[1] && fade->rgba[1] == fade->rgba[2];
    WeftStatus status = WEFT_OK;
    if (!only_alpha && !gray && weft_picture_model(picture) == WEFT_MODEL_GRAY)
        status = weft_picture_require(canvas, picture, WEFT_MODEL_RGB, "it fades to a colour", err);
    double target[3] = {0};
    if (status == WEFT_OK && !only_alpha)
        status = find_target(fade, picture, target, err);
    if (status != WEFT_OK)
        return status;

    /* FFmpeg's fade to black takes every byte of packed RGBA to zero, which is how a great many
     * commands fade in a logo. It packs what an RGB filter makes of 8-bit YUV too. */
    const bool packed_rgba = weft_picture_model(picture) == WEFT_MODEL_RGB && pixels->has_alpha &&
                             pixels->depth == 8 &&
                             (pixels->model != WEFT_MODEL_RGB || pixels->planes == 1);
    const bool black = gray && fade->rgba[0] == 0 && fade->rgba[3] == 255;
    const WeftStdArg args[] = {
        {.name = "level", .varies = true, .low = 0, .high = 1},
        {.name = "target", .values = target},
        {.name = "colour", .number = !only_alpha},
        {.name = "alpha", .number = only_alpha || (black && packed_rgba)},
    };
    const WeftStdCall call = {
        .file = "fade",
        .args = args,
        .arg_count = WEFT_COUNT(args),
        .control = {.evaluate = evaluate_level, .state = fade, .state_size = sizeof *fade}};
    return weft_std_run(canvas, &call, picture, picture, err);
}

const WeftBinder weft_fade_binder = {
    .info = {"fade", "Fades the picture in or out.", options, WEFT_COUNT(options)},
    .has_timeline = true,
    .state_size = sizeof(Fade),
    .bind = fade_bind,
    .apply = fade_apply,
};
