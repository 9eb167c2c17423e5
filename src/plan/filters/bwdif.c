#include "plan/filters/std.h"

enum { MODE, PARITY, DEINT };
enum { AUTOMATIC = -1, TOP_FIRST, BOTTOM_FIRST };

static const WeftChoice modes[] = {{"send_frame", 0}, {"send_field", 1}, {NULL, 0}};
static const WeftChoice parities[] = {
    {"tff", TOP_FIRST}, {"bff", BOTTOM_FIRST}, {"auto", AUTOMATIC}, {NULL, 0}};
static const WeftChoice subjects[] = {{"all", 0}, {"interlaced", 1}, {NULL, 0}};

static const WeftFilterOptionInfo options[] = {
    [MODE] = {.name = "mode",
              .help = "A frame for each frame, or for each field, which doubles the rate.",
              WEFT_CHOICE_OPTION("send_field", modes)},
    [PARITY] = {.name = "parity",
                .help = "Which field is first. With auto, the top one unless the frame says.",
                WEFT_CHOICE_OPTION("auto", parities)},
    [DEINT] = {.name = "deint",
               .help = "Which frames to deinterlace: all, or those marked as interlaced.",
               WEFT_CHOICE_OPTION("all", subjects)},
};

static WeftStatus bwdif_bind(WeftFilter *filter, WeftError *err)
{
    filter->timing.per_field = filter->values[MODE].number != 0;
    if (filter->timing.per_field && (filter->values[DEINT].number != 0 || filter->enable))
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "doubling only some frames is not native; mode=send_frame is");
    return WEFT_OK;
}

static void read_fields(const void *state, const WeftFrameClock *clock, double *values)
{
    (void)state;
    values[0] = clock->fields != WEFT_BOTTOM_FIRST;
    values[1] = clock->fields != WEFT_PROGRESSIVE;
}

static WeftStatus bwdif_apply(const WeftFilter *filter, WeftCanvas *canvas,
                              const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    const WeftStdArg args[] = {
        {"per_field", .number = filter->timing.per_field},
        {"top_first", .number = values[PARITY].number == TOP_FIRST,
         .varies = values[PARITY].number == AUTOMATIC},
        {"interlaced", .number = true, .varies = values[DEINT].number != 0, .slot = 1},
    };
    const WeftStdCall call = {.file = "bwdif",
                              .args = args,
                              .arg_count = WEFT_COUNT(args),
                              .control = {read_fields, .state = ""}};
    const WeftStatus status = weft_std_run(canvas, &call, inputs, picture, err);
    picture->format.fields = WEFT_PROGRESSIVE;
    return status;
}

const WeftBinder weft_bwdif_binder = {
    .info = {"bwdif", "Deinterlaces.", options, WEFT_COUNT(options)},
    .has_timeline = true,
    .bind = bwdif_bind,
    .apply = bwdif_apply,
};
