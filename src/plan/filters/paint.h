/* What the binders of the filters that place or paint something have in common. */
#ifndef WEFT_PLAN_FILTERS_PAINT_H
#define WEFT_PLAN_FILTERS_PAINT_H

#include "plan/filters/std.h"

/* The arguments of level_of() in std/paint.zeta. */
typedef struct WeftPaint {
    double colour[4], weights[2];
} WeftPaint;

WeftPaint weft_paint_of(const WeftPicture *picture, const uint8_t rgba[4]);
/* The same for a background, which is opaque unless the picture's format has alpha. */
WeftPaint weft_paint_background(const WeftPicture *picture, const uint8_t rgba[4]);

/* The pixels along `axis` that share a chroma sample, as the picture is now held. */
int32_t weft_paint_grid(const WeftPicture *picture, int axis);

/* Converts to other pixels, if need be, and keeps the tags that still apply. */
WeftStatus weft_paint_convert(WeftCanvas *canvas, WeftPicture *picture, const WeftFormat *pixels,
                              const char *why, WeftError *err);

/* The planar YUV format that has this depth, subsampling and alpha, or failing that more depth. */
const WeftFormat *weft_paint_planar(int depth, int shift_x, int shift_y, bool has_alpha);

/* An option's value as a side of a picture: WEFT_INVALID unless it is `least` to WEFT_MAX_SIDE. */
WeftStatus weft_paint_check_side(const WeftFilter *filter, size_t option, double side,
                                 int32_t least, WeftError *err);

/* Runs std/transpose.zeta, after giving the picture chroma samples that are square. */
WeftStatus weft_paint_transpose(WeftCanvas *canvas, WeftPicture *picture, bool hflip, bool vflip,
                                WeftError *err);

#endif
