/* chromakey and colorkey. */
#include <math.h>

#include "plan/filters/std.h"

enum { COLOUR, SIMILARITY, BLEND, IS_YUV };

/* colorkey has all but the last. */
static const WeftFilterOptionInfo options[] = {
    [COLOUR] = {.name = "color",
                .help = "The colour to make transparent.",
                WEFT_TEXT_OPTION("colour", "black")},
    [SIMILARITY] = {.name = "similarity",
                    .help = "Within this distance of the colour is transparent.",
                    WEFT_NUMBER_OPTION("0.01", 0.00001, 1)},
    [BLEND] = {.name = "blend",
               .help = "Over this further distance it becomes opaque.",
               WEFT_NUMBER_OPTION("0", 0, 1)},
    [IS_YUV] = {.name = "yuv",
                .help = "The colour's three bytes are Y, U and V.",
                WEFT_BOOL_OPTION("false")},
};

typedef struct Key {
    uint8_t bytes[4];
} Key;

static WeftStatus key_bind(WeftFilter *filter, WeftError *err)
{
    Key *key = filter->state;
    return weft_option_colour(filter, COLOUR, key->bytes, err);
}

/* `args` has room for three. */
static WeftStdCall key_call(const WeftFilter *filter, const double *key, WeftStdArg *args)
{
    args[0] = (WeftStdArg){.name = "key", .values = key};
    args[1] = (WeftStdArg){.name = "similarity", .number = filter->values[SIMILARITY].number};
    args[2] = (WeftStdArg){.name = "blend", .number = filter->values[BLEND].number};
    return (WeftStdCall){.file = filter->binder->info.name, .args = args, .arg_count = 3};
}

/* FFmpeg reads the colour as full-range BT.601 whatever the picture is, with 10-bit weights and
 * halves rounded down. One code moves a narrow blend a long way, so this is the same to the code.
 */
static double chroma_code(const uint8_t *rgb, int r, int g, int b)
{
    return 128 + ceil((r * rgb[0] + g * rgb[1] + b * rgb[2]) / 1024.0 - 0.5);
}

static WeftStatus chromakey_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                  const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    (void)inputs;
    const uint8_t *bytes = ((const Key *)filter->state)->bytes;
    const bool is_yuv = filter->values[IS_YUV].number != 0;
    const double key[2] = {is_yuv ? bytes[1] : chroma_code(bytes, -173, -339, 512),
                           is_yuv ? bytes[2] : chroma_code(bytes, 512, -429, -83)};
    WeftStdArg args[3];
    const WeftStdCall call = key_call(filter, key, args);
    return weft_std_run_in(canvas, &call, WEFT_MODEL_YUV, picture, err);
}

static WeftStatus colorkey_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                 const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    (void)inputs;
    const uint8_t *bytes = ((const Key *)filter->state)->bytes;
    const double key[4] = {bytes[0] / 255.0, bytes[1] / 255.0, bytes[2] / 255.0, 1};
    WeftStdArg args[3];
    const WeftStdCall call = key_call(filter, key, args);
    return weft_std_run_in(canvas, &call, WEFT_MODEL_RGB, picture, err);
}

const WeftBinder weft_chromakey_binder = {
    .info = {"chromakey", "Makes one chroma transparent, however light or dark.", options,
             WEFT_COUNT(options)},
    .has_timeline = true,
    .state_size = sizeof(Key),
    .bind = key_bind,
    .apply = chromakey_apply,
};

const WeftBinder weft_colorkey_binder = {
    .info = {"colorkey", "Makes one RGB colour transparent.", options, IS_YUV},
    .has_timeline = true,
    .state_size = sizeof(Key),
    .bind = key_bind,
    .apply = colorkey_apply,
};
