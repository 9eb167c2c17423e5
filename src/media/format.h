/* Pixel formats, colour tags, and the description of a picture that joins them. */
#ifndef WEFT_MEDIA_FORMAT_H
#define WEFT_MEDIA_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "media/rational.h"

enum { WEFT_MAX_PLANES = 4, WEFT_MAX_SIDE = 16384 };

typedef enum WeftModel { WEFT_MODEL_GRAY, WEFT_MODEL_YUV, WEFT_MODEL_RGB } WeftModel;

/* Sample x of a component is element `offset + x * step` of its plane's row. */
typedef struct WeftComponent {
    uint8_t plane, offset, step;
} WeftComponent;

/* One row of the format table. Rows are compared by address. */
typedef struct WeftFormat {
    const char *name; /* FFmpeg's. */
    WeftModel model;
    uint8_t planes;
    uint8_t depth;           /* Bits in a code; 32 for float. */
    uint8_t shift;           /* A code is stored this many bits up, as in P010. */
    uint8_t element_size;    /* 1, 2 or 4 bytes. */
    uint8_t chroma_shift[2]; /* log2 of the subsampling in x and y. */
    bool is_float;
    bool big_endian;
    bool has_alpha;
    bool has_filler; /* Component 3 is stored, as the largest code, but means nothing: rgb0. */
    /* Y, U, V, A or R, G, B, A. Gray has only component 0, and 3 with alpha. */
    WeftComponent components[4];
} WeftFormat;

/* Finds a format by FFmpeg's name or alias (yuv420p10, gray8, rgb48), or returns NULL. A yuvj name
 * gives its yuv row and sets `*full_range`, which may be NULL. */
const WeftFormat *weft_format_find(const char *name, bool *full_range);
const WeftFormat *weft_format_at(size_t index); /* NULL past the end. */
/* The format of `candidates` that loses least of `from`, preferring what FFmpeg would. */
const WeftFormat *weft_format_best(const WeftFormat *from, const WeftFormat *const *candidates,
                                   size_t count);
/* The nearest format to `format` that has alpha. */
const WeftFormat *weft_format_with_alpha(const WeftFormat *format);

bool weft_format_has_component(const WeftFormat *format, int component); /* Filler is not one. */
/* Sizes round up, and a packed 4:2:2 row always holds whole pairs. */
size_t weft_format_row_bytes(const WeftFormat *format, int plane, int32_t width);
int32_t weft_format_plane_height(const WeftFormat *format, int plane, int32_t height);

/* H.273 code points, which FFmpeg's enumerations share. */
enum { WEFT_TAG_UNSPECIFIED = 2 };
enum {
    WEFT_MATRIX_RGB = 0,
    WEFT_MATRIX_BT709 = 1,
    WEFT_MATRIX_FCC = 4,
    WEFT_MATRIX_BT470BG = 5,
    WEFT_MATRIX_SMPTE170M = 6,
    WEFT_MATRIX_SMPTE240M = 7,
    WEFT_MATRIX_BT2020 = 9
};

typedef enum WeftRange { WEFT_RANGE_UNSPECIFIED, WEFT_RANGE_LIMITED, WEFT_RANGE_FULL } WeftRange;

/* In the order of FFmpeg's AVChromaLocation. */
typedef enum WeftSiting {
    WEFT_SITING_UNSPECIFIED,
    WEFT_SITING_LEFT,
    WEFT_SITING_CENTER,
    WEFT_SITING_TOP_LEFT,
    WEFT_SITING_TOP,
    WEFT_SITING_BOTTOM_LEFT,
    WEFT_SITING_BOTTOM
} WeftSiting;

typedef struct WeftColour {
    uint8_t matrix, transfer, primaries; /* Zero is not "unspecified": see weft_colour_untagged. */
    WeftRange range;
    WeftSiting siting;
} WeftColour;

WeftColour weft_colour_untagged(void);
/* Kr and Kb of a matrix; unspecified is BT.601. False if the matrix is not of that kind. */
bool weft_matrix_weights(uint8_t matrix, double *kr, double *kb);
const char *weft_matrix_name(uint8_t matrix);

typedef enum WeftFields { WEFT_PROGRESSIVE, WEFT_TOP_FIRST, WEFT_BOTTOM_FIRST } WeftFields;

/* Everything about a picture that a plan depends on. */
typedef struct WeftVideoFormat {
    const WeftFormat *pixels;
    int32_t width, height;
    WeftColour colour;
    WeftRational aspect; /* Of one pixel; 0/1 when unknown. */
    WeftFields fields;
} WeftVideoFormat;

bool weft_video_format_equal(const WeftVideoFormat *a, const WeftVideoFormat *b);
/* RGB and float are always full range, and so is untagged gray; untagged YUV is limited. */
bool weft_video_is_full_range(const WeftVideoFormat *format);
/* As "1920x1080 yuv420p bt709 limited". */
void weft_video_format_describe(const WeftVideoFormat *format, char *out, size_t size);

#endif
