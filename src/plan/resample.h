/* The resize primitive: one stage along each axis. */
#ifndef WEFT_PLAN_RESAMPLE_H
#define WEFT_PLAN_RESAMPLE_H

#include "plan/samples.h"

typedef struct WeftResampling {
    WeftResizeKernel kernel;
    WeftAxisMap maps[2];
    int32_t size[2]; /* Of the result. */
} WeftResampling;

/* Resamples the planes of `mask`, which are all of one size. */
WeftStatus weft_samples_resample(WeftCanvas *canvas, WeftSamples *samples, unsigned mask,
                                 const WeftResampling *how, WeftError *err);

/* Maps the samples of a plane at `to` onto those of one at `from`, both given in pixels, when a
 * pixel of the first is `ratio` pixels of the second and the pictures' edges coincide. */
WeftAxisMap weft_axis_between(WeftAxisMap from, WeftAxisMap to, double ratio);

/* Fixed point rounds after each weight, so beyond this many it is not worth trying. */
enum { WEFT_MAX_UNROLLED_TAPS = 24 };

/* The weighted sum along an axis, for a RESAMPLE stage. `values` holds the weights: f32 for an f32
 * channel, or Q15 for an i16 one. */
WeftValue weft_resample_sum(WeftIr *body, const WeftStageNote *note, WeftChannel channel,
                            WeftType type, const void *values);

#endif
