/* Conversions of colour model, matrix, range, depth and chroma grid. */
#ifndef WEFT_PLAN_CONVERT_H
#define WEFT_PLAN_CONVERT_H

#include "plan/samples.h"

/* Converts samples that make a picture of `size`. Alpha is kept. */
WeftStatus weft_samples_convert(WeftCanvas *canvas, WeftSamples *samples, const int32_t size[2],
                                const WeftLayout *to, const char *why, WeftError *err);

/* Adds an ordered pattern of under half a code to the colour planes that are not yet codes. */
WeftStatus weft_samples_dither(WeftCanvas *canvas, WeftSamples *samples, WeftError *err);

#endif
