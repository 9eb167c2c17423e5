/* The stages that take frames apart and put them together, generated from the format table. */
#ifndef WEFT_PLAN_PACKING_H
#define WEFT_PLAN_PACKING_H

#include "plan/samples.h"

WeftStatus weft_picture_unpack(WeftCanvas *canvas, uint32_t input, const WeftVideoFormat *format,
                               WeftPicture *out, WeftError *err);

/* An output plane that is a part of an input's plane. */
typedef struct WeftShare {
    bool shared;
    uint32_t input, plane;
    size_t byte; /* Of the first row. */
    int32_t row;
    bool upside_down;
} WeftShare;

/* Adds the sink stages for the planes of the picture's format that cannot be shared. */
WeftStatus weft_picture_pack(WeftCanvas *canvas, const WeftChain *chain, WeftPicture *picture,
                             WeftShare shares[WEFT_MAX_PLANES], WeftError *err);

#endif
