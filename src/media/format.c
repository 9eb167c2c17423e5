/* The table of pixel formats. */
#include "media/format.h"

#include <string.h>

#include "base/error.h"

/* clang-format off */
#define CODES(bits) .depth = (bits), .element_size = ((bits) + 7) / 8, .is_float = (bits) == 32
#define YUV(x, y) .model = WEFT_MODEL_YUV, .chroma_shift = {x, y}

#define PLANAR(text, bits, x, y) \
    {.name = (text), YUV(x, y), CODES(bits), .planes = 3, \
     .components = {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}}
#define PLANAR_ALPHA(text, bits, x, y) \
    {.name = (text), YUV(x, y), CODES(bits), .planes = 4, .has_alpha = true, \
     .components = {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}, {3, 0, 1}}}
/* Luma, then U and V in turns. Deeper codes stand in the high bits. */
#define SEMI_PLANAR(text, bits, x, y, u) \
    {.name = (text), YUV(x, y), CODES(bits), .planes = 2, .shift = (16 - (bits)) % 8, \
     .components = {{0, 0, 1}, {1, u, 2}, {1, 1 - (u), 2}}}
#define PACKED_422(text, y, u, v) \
    {.name = (text), YUV(1, 0), CODES(8), .planes = 1, \
     .components = {{0, y, 2}, {0, u, 4}, {0, v, 4}}}
#define GRAY(text, bits, order) \
    {.name = (text), .model = WEFT_MODEL_GRAY, CODES(bits), .planes = 1, .big_endian = (order), \
     .components = {{0, 0, 1}}}
#define GRAY_ALPHA(text, bits, order) \
    {.name = (text), .model = WEFT_MODEL_GRAY, CODES(bits), .planes = 1, .big_endian = (order), \
     .has_alpha = true, .components = {{0, 0, 2}, [3] = {0, 1, 2}}}
#define PACKED_3(text, bits, order, r, g, b) \
    {.name = (text), .model = WEFT_MODEL_RGB, CODES(bits), .planes = 1, .big_endian = (order), \
     .components = {{0, r, 3}, {0, g, 3}, {0, b, 3}}}
#define PACKED_4(text, bits, order, r, g, b, a, fourth) \
    {.name = (text), .model = WEFT_MODEL_RGB, CODES(bits), .planes = 1, .big_endian = (order), \
     .has_alpha = (fourth) == ALPHA, .has_filler = (fourth) == FILLER, \
     .components = {{0, r, 4}, {0, g, 4}, {0, b, 4}, {0, a, 4}}}
#define GBR(text, bits) \
    {.name = (text), .model = WEFT_MODEL_RGB, CODES(bits), .planes = 3, \
     .components = {{2, 0, 1}, {0, 0, 1}, {1, 0, 1}}}
#define GBR_ALPHA(text, bits) \
    {.name = (text), .model = WEFT_MODEL_RGB, CODES(bits), .planes = 4, .has_alpha = true, \
     .components = {{2, 0, 1}, {0, 0, 1}, {1, 0, 1}, {3, 0, 1}}}
/* clang-format on */

enum { LITTLE, BIG };
enum { FILLER, ALPHA };

/* Where two rows would serve equally well, the earlier one is chosen. */
static const WeftFormat formats[] = {
    PLANAR("yuv420p", 8, 1, 1),
    PLANAR("yuv420p9le", 9, 1, 1),
    PLANAR("yuv420p10le", 10, 1, 1),
    PLANAR("yuv420p12le", 12, 1, 1),
    PLANAR("yuv420p14le", 14, 1, 1),
    PLANAR("yuv420p16le", 16, 1, 1),
    PLANAR("yuv422p", 8, 1, 0),
    PLANAR("yuv422p9le", 9, 1, 0),
    PLANAR("yuv422p10le", 10, 1, 0),
    PLANAR("yuv422p12le", 12, 1, 0),
    PLANAR("yuv422p14le", 14, 1, 0),
    PLANAR("yuv422p16le", 16, 1, 0),
    PLANAR("yuv444p", 8, 0, 0),
    PLANAR("yuv444p9le", 9, 0, 0),
    PLANAR("yuv444p10le", 10, 0, 0),
    PLANAR("yuv444p12le", 12, 0, 0),
    PLANAR("yuv444p14le", 14, 0, 0),
    PLANAR("yuv444p16le", 16, 0, 0),
    PLANAR("yuv440p", 8, 0, 1),
    PLANAR("yuv440p10le", 10, 0, 1),
    PLANAR("yuv440p12le", 12, 0, 1),
    PLANAR("yuv411p", 8, 2, 0),
    PLANAR("yuv410p", 8, 2, 2),

    PLANAR_ALPHA("yuva420p", 8, 1, 1),
    PLANAR_ALPHA("yuva420p9le", 9, 1, 1),
    PLANAR_ALPHA("yuva420p10le", 10, 1, 1),
    PLANAR_ALPHA("yuva420p16le", 16, 1, 1),
    PLANAR_ALPHA("yuva422p", 8, 1, 0),
    PLANAR_ALPHA("yuva422p9le", 9, 1, 0),
    PLANAR_ALPHA("yuva422p10le", 10, 1, 0),
    PLANAR_ALPHA("yuva422p12le", 12, 1, 0),
    PLANAR_ALPHA("yuva422p16le", 16, 1, 0),
    PLANAR_ALPHA("yuva444p", 8, 0, 0),
    PLANAR_ALPHA("yuva444p9le", 9, 0, 0),
    PLANAR_ALPHA("yuva444p10le", 10, 0, 0),
    PLANAR_ALPHA("yuva444p12le", 12, 0, 0),
    PLANAR_ALPHA("yuva444p16le", 16, 0, 0),

    SEMI_PLANAR("nv12", 8, 1, 1, 0),
    SEMI_PLANAR("nv21", 8, 1, 1, 1),
    SEMI_PLANAR("nv16", 8, 1, 0, 0),
    SEMI_PLANAR("nv24", 8, 0, 0, 0),
    SEMI_PLANAR("nv42", 8, 0, 0, 1),
    SEMI_PLANAR("p010le", 10, 1, 1, 0),
    SEMI_PLANAR("p016le", 16, 1, 1, 0),
    SEMI_PLANAR("p210le", 10, 1, 0, 0),
    SEMI_PLANAR("p216le", 16, 1, 0, 0),
    SEMI_PLANAR("p410le", 10, 0, 0, 0),
    SEMI_PLANAR("p416le", 16, 0, 0, 0),

    PACKED_422("uyvy422", 1, 0, 2),
    PACKED_422("yuyv422", 0, 1, 3),
    PACKED_422("yvyu422", 0, 3, 1),

    GRAY("gray", 8, LITTLE),
    GRAY("gray9le", 9, LITTLE),
    GRAY("gray10le", 10, LITTLE),
    GRAY("gray12le", 12, LITTLE),
    GRAY("gray14le", 14, LITTLE),
    GRAY("gray16le", 16, LITTLE),
    GRAY("grayf32le", 32, LITTLE),
    GRAY("gray16be", 16, BIG),
    GRAY_ALPHA("ya8", 8, LITTLE),
    GRAY_ALPHA("ya16le", 16, LITTLE),
    GRAY_ALPHA("ya16be", 16, BIG),

    PACKED_3("rgb24", 8, LITTLE, 0, 1, 2),
    PACKED_3("bgr24", 8, LITTLE, 2, 1, 0),
    PACKED_3("rgb48le", 16, LITTLE, 0, 1, 2),
    PACKED_3("bgr48le", 16, LITTLE, 2, 1, 0),
    PACKED_3("rgb48be", 16, BIG, 0, 1, 2),
    PACKED_3("bgr48be", 16, BIG, 2, 1, 0),
    PACKED_4("rgba", 8, LITTLE, 0, 1, 2, 3, ALPHA),
    PACKED_4("bgra", 8, LITTLE, 2, 1, 0, 3, ALPHA),
    PACKED_4("argb", 8, LITTLE, 1, 2, 3, 0, ALPHA),
    PACKED_4("abgr", 8, LITTLE, 3, 2, 1, 0, ALPHA),
    PACKED_4("rgb0", 8, LITTLE, 0, 1, 2, 3, FILLER),
    PACKED_4("bgr0", 8, LITTLE, 2, 1, 0, 3, FILLER),
    PACKED_4("0rgb", 8, LITTLE, 1, 2, 3, 0, FILLER),
    PACKED_4("0bgr", 8, LITTLE, 3, 2, 1, 0, FILLER),
    PACKED_4("rgba64le", 16, LITTLE, 0, 1, 2, 3, ALPHA),
    PACKED_4("bgra64le", 16, LITTLE, 2, 1, 0, 3, ALPHA),
    PACKED_4("rgba64be", 16, BIG, 0, 1, 2, 3, ALPHA),
    PACKED_4("bgra64be", 16, BIG, 2, 1, 0, 3, ALPHA),

    GBR("gbrp", 8),
    GBR("gbrp9le", 9),
    GBR("gbrp10le", 10),
    GBR("gbrp12le", 12),
    GBR("gbrp14le", 14),
    GBR("gbrp16le", 16),
    GBR("gbrpf32le", 32),
    GBR_ALPHA("gbrap", 8),
    GBR_ALPHA("gbrap10le", 10),
    GBR_ALPHA("gbrap12le", 12),
    GBR_ALPHA("gbrap16le", 16),
    GBR_ALPHA("gbrapf32le", 32),
};

static const struct {
    const char *alias, *name;
    bool full_range;
} aliases[] = {
    {"yuvj420p", "yuv420p", true}, {"yuvj422p", "yuv422p", true}, {"yuvj444p", "yuv444p", true},
    {"yuvj440p", "yuv440p", true}, {"yuvj411p", "yuv411p", true}, {"gray8", "gray", false},
    {"y8", "gray", false},         {"gray8a", "ya8", false},      {"y9le", "gray9le", false},
    {"y10le", "gray10le", false},  {"y12le", "gray12le", false},  {"y14le", "gray14le", false},
    {"y16le", "gray16le", false},  {"y16be", "gray16be", false},  {"yf32le", "grayf32le", false},
    {"rgb32", "bgra", false},      {"bgr32", "rgba", false},
};

/* A name without a byte order means little-endian. */
static bool name_matches(const char *given, const char *name)
{
    const size_t size = strlen(given);
    return strncmp(given, name, size) == 0 && (!name[size] || strcmp(name + size, "le") == 0);
}

const WeftFormat *weft_format_find(const char *name, bool *full_range)
{
    if (full_range)
        *full_range = false;
    if (!name)
        return NULL;
    for (size_t i = 0; i < WEFT_COUNT(aliases); i++) {
        if (!name_matches(name, aliases[i].alias))
            continue;
        name = aliases[i].name;
        if (full_range)
            *full_range = aliases[i].full_range;
        break;
    }
    for (size_t i = 0; i < WEFT_COUNT(formats); i++)
        if (name_matches(name, formats[i].name))
            return &formats[i];
    return NULL;
}

const WeftFormat *weft_format_at(size_t index)
{
    return index < WEFT_COUNT(formats) ? &formats[index] : NULL;
}

bool weft_format_has_component(const WeftFormat *format, int component)
{
    if (component == 1 || component == 2)
        return format->model != WEFT_MODEL_GRAY;
    return component == 0 || (component == 3 && format->has_alpha);
}

/* The elements in a row of the plane (axis 0), or its rows (axis 1). */
static int64_t plane_extent(const WeftFormat *format, int plane, int axis, int32_t side)
{
    int64_t extent = 0;
    for (int c = 0; c < 4; c++) {
        if (!weft_format_has_component(format, c) || format->components[c].plane != plane)
            continue;
        const int shift = c == 1 || c == 2 ? format->chroma_shift[axis] : 0;
        const int64_t samples = ((int64_t)side + (1 << shift) - 1) >> shift;
        extent = WEFT_MAX(extent, axis == 0 ? samples * format->components[c].step : samples);
    }
    return extent;
}

size_t weft_format_row_bytes(const WeftFormat *format, int plane, int32_t width)
{
    return (size_t)plane_extent(format, plane, 0, width) * format->element_size;
}

int32_t weft_format_plane_height(const WeftFormat *format, int plane, int32_t height)
{
    return (int32_t)plane_extent(format, plane, 1, height);
}
