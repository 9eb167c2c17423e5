/* FFmpeg's options number the planes of planar RGB as G, B, R, where Zeta has R, G, B. */
#ifndef WEFT_PLAN_FILTERS_PLANES_H
#define WEFT_PLAN_FILTERS_PLANES_H

#include "plan/filters/binder.h"

#define WEFT_PLANES_OPTION                                                                         \
    {                                                                                              \
        .name = "planes", .help = "A bit for each plane to filter: Y, U, V, A or G, B, R, A.",     \
        WEFT_INTEGER_OPTION("15", 0, 15)                                                           \
    }

/* FFmpeg's number for Zeta's plane `plane` of this picture. */
static inline size_t weft_ffmpeg_plane(const WeftPicture *picture, size_t plane)
{
    return weft_picture_model(picture) == WEFT_MODEL_RGB && plane < 3 ? (plane + 2) % 3 : plane;
}

/* The value of a WEFT_PLANES_OPTION, with its bits in Zeta's order. */
static inline double weft_chosen_planes(const WeftPicture *picture, const WeftOptionValue *value)
{
    unsigned chosen = 0;
    for (size_t plane = 0; plane < 4; plane++)
        chosen |= ((unsigned)value->number >> weft_ffmpeg_plane(picture, plane) & 1) << plane;
    return chosen;
}

#endif
