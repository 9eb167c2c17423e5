#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "plan/filters/binder.h"

enum { PIX_FMTS };

/* The listed formats that are in our table. */
typedef struct Listed {
    const WeftFormat **pixels;
    bool *full_range; /* It was named as yuvj. */
    size_t count;
} Listed;

static const WeftFilterOptionInfo options[] = {
    [PIX_FMTS] = {.name = "pix_fmts",
                  .help = "One or more pixel formats, as yuv420p|rgb24. The nearest is chosen.",
                  WEFT_TEXT_OPTION("formats", NULL)},
};

static const char *const uncovered[] = {"color_spaces", "color_ranges", "alpha_modes", NULL};

/* FFmpeg's other formats, without their byte order. They tell a slip from a format that we leave
 * to swscale. */
static const char foreign[] =
    " amf ayuv ayuv64 bayer_bggr16 bayer_bggr8 bayer_gbrg16 bayer_gbrg8 bayer_grbg16 bayer_grbg8 "
    "bayer_rggb16 bayer_rggb8 bgr4 bgr444 bgr4_byte bgr555 bgr565 bgr8 cuda d3d11 d3d11va_vld "
    "d3d12 drm_prime dxva2_vld gbrap14 gbrap32 gbrapf16 gbrp10msb gbrp12msb gbrpf16 gray32 "
    "grayf16 mediacodec mmal monob monow nv20 ohcodec opencl p012 p212 p412 pal8 qsv rgb4 "
    "rgb444 rgb4_byte rgb555 rgb565 rgb8 rgb96 rgba128 rgbaf16 rgbaf32 rgbf16 rgbf32 uyva "
    "uyyvyy411 v30x vaapi vdpau videotoolbox_vld vulkan vuya vuyx vyu444 x2bgr10 x2rgb10 xv30 "
    "xv36 xv48 xvmc xyz12 y210 y212 y216 yaf16 yaf32 yuv444p10msb yuv444p12msb ";

static bool is_foreign(const char *name)
{
    size_t size = strlen(name);
    const bool big_endian = size > 2 && strcmp(name + size - 2, "be") == 0;
    if (big_endian || (size > 2 && strcmp(name + size - 2, "le") == 0))
        size -= 2;
    char word[32];
    if (size + 3 > sizeof word || strchr(name, ' '))
        return false;
    (void)snprintf(word, sizeof word, "%.*sle", (int)size, name);
    if (big_endian && weft_format_find(word, NULL))
        return true;
    (void)snprintf(word, sizeof word, " %.*s ", (int)size, name);
    return strstr(foreign, word) != NULL;
}

static WeftStatus fail_unknown_format(const char *name, WeftError *err)
{
    WeftSuggestion suggestion = {.word = name};
    for (size_t i = 0; weft_format_at(i); i++)
        weft_suggestion_offer(&suggestion, weft_format_at(i)->name);
    return weft_fail_unknown(err, &suggestion, "unknown pixel format '%s'", name);
}

static WeftStatus format_bind(WeftFilter *filter, WeftError *err)
{
    const char *text = filter->values[PIX_FMTS].text;
    if (!text || !*text)
        return weft_fail(err, WEFT_INVALID, "name a pixel format, as in format=yuv420p");
    Listed *listed = filter->state;
    const size_t most = strlen(text) / 2 + 1;
    listed->pixels = WEFT_NEW(&filter->arena, const WeftFormat *, most);
    listed->full_range = WEFT_NEW(&filter->arena, bool, most);
    if (!listed->pixels || !listed->full_range)
        return weft_fail_memory(err);
    for (const char *at = text; *at; at += *at == '|') {
        const char *name = weft_token_read(&filter->arena, &at, "|");
        if (!name)
            return weft_fail_memory(err);
        const WeftFormat *pixels = weft_format_find(name, &listed->full_range[listed->count]);
        if (pixels)
            listed->pixels[listed->count++] = pixels;
        else if (!is_foreign(name))
            return fail_unknown_format(name, err);
    }
    if (listed->count == 0)
        return weft_fail(err, WEFT_UNSUPPORTED, "the pixel format '%s' is not native", text);
    return WEFT_OK;
}

static WeftStatus format_apply(const WeftFilter *filter, WeftCanvas *canvas,
                               const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const Listed *listed = filter->state;
    const WeftVideoFormat *input = &inputs[0].format;
    const WeftFormat *pixels = weft_format_best(input->pixels, listed->pixels, listed->count);
    WeftVideoFormat to = weft_format_converted(input, pixels);
    bool must_be_full = true; /* A plain name takes either range. */
    for (size_t i = 0; i < listed->count; i++)
        if (listed->pixels[i] == pixels && !listed->full_range[i])
            must_be_full = false;
    if (must_be_full)
        to.colour.range = WEFT_RANGE_FULL;
    const WeftStatus status = weft_picture_convert(canvas, picture, &to, "format asks for it", err);
    return status == WEFT_OK ? weft_picture_round(canvas, picture, err) : status;
}

const WeftBinder weft_format_binder = {
    .info = {"format", "Converts to a pixel format, and rounds to its codes.", options,
             WEFT_COUNT(options)},
    .uncovered = uncovered,
    .state_size = sizeof(Listed),
    .bind = format_bind,
    .apply = format_apply,
};
