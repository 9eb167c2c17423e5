/* Colour tags, and the description of a picture. */
#include <stdio.h>

#include "base/error.h"
#include "media/format.h"

/* By H.273 code point, with FFmpeg's names. Only a plain matrix has weights. */
static const struct {
    const char *name;
    double kr, kb;
} matrices[] = {
    [WEFT_MATRIX_RGB] = {"gbr", 0, 0},
    [WEFT_MATRIX_BT709] = {"bt709", 0.2126, 0.0722},
    [WEFT_TAG_UNSPECIFIED] = {"unknown", 0.299, 0.114},
    [3] = {"reserved", 0, 0},
    [WEFT_MATRIX_FCC] = {"fcc", 0.30, 0.11},
    [WEFT_MATRIX_BT470BG] = {"bt470bg", 0.299, 0.114},
    [WEFT_MATRIX_SMPTE170M] = {"smpte170m", 0.299, 0.114},
    [WEFT_MATRIX_SMPTE240M] = {"smpte240m", 0.212, 0.087},
    [8] = {"ycgco", 0, 0},
    [WEFT_MATRIX_BT2020] = {"bt2020nc", 0.2627, 0.0593},
    [10] = {"bt2020c", 0, 0},
    [11] = {"smpte2085", 0, 0},
    [12] = {"chroma-derived-nc", 0, 0},
    [13] = {"chroma-derived-c", 0, 0},
    [14] = {"ictcp", 0, 0},
};

WeftColour weft_colour_untagged(void)
{
    return (WeftColour){.matrix = WEFT_TAG_UNSPECIFIED,
                        .transfer = WEFT_TAG_UNSPECIFIED,
                        .primaries = WEFT_TAG_UNSPECIFIED};
}

bool weft_matrix_weights(uint8_t matrix, double *kr, double *kb)
{
    if (matrix >= WEFT_COUNT(matrices) || matrices[matrix].kr == 0)
        return false;
    *kr = matrices[matrix].kr;
    *kb = matrices[matrix].kb;
    return true;
}

const char *weft_matrix_name(uint8_t matrix)
{
    return matrix < WEFT_COUNT(matrices) ? matrices[matrix].name : "reserved";
}

static bool colour_equal(const WeftColour *a, const WeftColour *b)
{
    return a->matrix == b->matrix && a->transfer == b->transfer && a->primaries == b->primaries &&
           a->range == b->range && a->siting == b->siting;
}

static bool aspect_equal(WeftRational a, WeftRational b)
{
    if (a.num == 0 || b.num == 0)
        return a.num == b.num;
    return (int64_t)a.num * b.den == (int64_t)b.num * a.den;
}

bool weft_video_format_equal(const WeftVideoFormat *a, const WeftVideoFormat *b)
{
    return a->pixels == b->pixels && a->width == b->width && a->height == b->height &&
           colour_equal(&a->colour, &b->colour) && aspect_equal(a->aspect, b->aspect) &&
           a->fields == b->fields;
}

bool weft_video_is_full_range(const WeftVideoFormat *format)
{
    if (format->pixels->model == WEFT_MODEL_RGB || format->pixels->is_float)
        return true;
    if (format->colour.range == WEFT_RANGE_UNSPECIFIED)
        return format->pixels->model == WEFT_MODEL_GRAY;
    return format->colour.range == WEFT_RANGE_FULL;
}

void weft_video_format_describe(const WeftVideoFormat *format, char *out, size_t size)
{
    /* Only what bears on the meaning of the codes. */
    const WeftFormat *pixels = format->pixels;
    const bool has_matrix =
        pixels && pixels->model == WEFT_MODEL_YUV && format->colour.matrix != WEFT_TAG_UNSPECIFIED;
    const char *range = "";
    if (pixels && pixels->model != WEFT_MODEL_RGB && !pixels->is_float)
        range = weft_video_is_full_range(format) ? " full" : " limited";
    (void)snprintf(out, size, "%dx%d %s%s%s%s", (int)format->width, (int)format->height,
                   pixels ? pixels->name : "unknown", has_matrix ? " " : "",
                   has_matrix ? weft_matrix_name(format->colour.matrix) : "", range);
}
