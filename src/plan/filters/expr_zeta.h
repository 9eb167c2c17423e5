/* FFmpeg's expressions as Zeta, for the filters that evaluate one at every pixel. */
#ifndef WEFT_PLAN_FILTERS_EXPR_ZETA_H
#define WEFT_PLAN_FILTERS_EXPR_ZETA_H

#include "base/text.h"
#include "plan/filters/std.h"

/* The variables of a pixel's expression. */
enum {
    WEFT_PIXEL_X,
    WEFT_PIXEL_Y,
    WEFT_PIXEL_TOP, /* The samples of the Planes `top` and `bottom` at the pixel. */
    WEFT_PIXEL_BOTTOM,
    WEFT_PIXEL_N,
    WEFT_PIXEL_T,
    WEFT_PIXEL_W,
    WEFT_PIXEL_H,
    WEFT_PIXEL_SW,
    WEFT_PIXEL_SH,
    WEFT_PIXEL_VARIABLE_COUNT
};

/* clang-format off */
#define WEFT_PIXEL_VARIABLES \
    {"X", WEFT_PIXEL_X}, {"Y", WEFT_PIXEL_Y}, {"W", WEFT_PIXEL_W}, {"H", WEFT_PIXEL_H}, \
    {"SW", WEFT_PIXEL_SW}, {"SH", WEFT_PIXEL_SH}, {"N", WEFT_PIXEL_N}, {"T", WEFT_PIXEL_T}
/* clang-format on */

/* WEFT_UNSUPPORTED, with the column and the reason, unless the expression can be translated. */
WeftStatus weft_expr_check_pixelwise(const WeftExpr *expr, WeftError *err);

/* The parts of the expressions that change only from frame to frame. The host evaluates them, since
 * an f32 is too coarse for the time in a long video. */
typedef struct WeftFrameTerms {
    const WeftExpr *exprs[WEFT_MAX_CONTROL_VALUES];
    uint8_t planes[WEFT_MAX_CONTROL_VALUES];
    uint32_t count;
    double variables[4][WEFT_PIXEL_VARIABLE_COUNT]; /* Of each plane. */
    int32_t first_index;                            /* N of frame 0. */
} WeftFrameTerms;

/* Zeta in the making. It sees the helpers of std/expression.zeta, the pixel `p`, the image `src`
 * and an array `terms` of WEFT_MAX_CONTROL_VALUES numbers. */
typedef struct WeftPixelProgram {
    WeftText text;
    WeftFrameTerms terms;
    double largest; /* Code; 0 if the samples are floats. */
    /* A filter's own functions, which all read a plane at (x, y): the Zeta for the plane of each.
     */
    const WeftExprFunction *readers;
    const char *const *sources;
    bool nearest; /* Rather than bilinear. */
} WeftPixelProgram;

/* Starts a program for the planes of `picture`. The caller releases its text. */
WeftPixelProgram weft_pixel_program(const WeftPicture *picture);
/* Appends a block whose value is the plane's sample. */
void weft_pixel_program_add(WeftPixelProgram *program, int plane, const WeftExpr *expr);
/* Runs `file` with the text as its generated part, giving it `terms` after the other `args`, which
 * must have room for that. */
WeftStatus weft_pixel_program_run(const WeftPixelProgram *program, WeftCanvas *canvas,
                                  const char *file, WeftStdArg *args, size_t arg_count,
                                  const WeftPicture *inputs, WeftPicture *out, WeftError *err);

#endif
