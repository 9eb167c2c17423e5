/* Pictures: what flows between filters while a chain is being built into stages.
 *
 * Each operation appends stages to the pipeline, and changes the picture in place. */
#ifndef WEFT_PLAN_PICTURE_H
#define WEFT_PLAN_PICTURE_H

#include "media/format.h"
#include "plan/control.h"
#include "zeta/front/zeta.h"

typedef enum WeftResampler {
    WEFT_RESAMPLE_POINT,
    WEFT_RESAMPLE_BILINEAR,
    WEFT_RESAMPLE_BICUBIC,
    WEFT_RESAMPLE_LANCZOS,
    WEFT_RESAMPLE_AREA
} WeftResampler;

typedef struct WeftResizeKernel {
    WeftResampler resampler;
    double params[2]; /* Bicubic: B and C. Lanczos: the number of lobes. */
} WeftResizeKernel;

/* With FFmpeg's default parameters. */
WeftResizeKernel weft_resize_kernel(WeftResampler resampler);

typedef struct WeftCanvas WeftCanvas; /* A pipeline, and what the planner knows of its stages. */

typedef struct WeftPicture {
    /* What a file would get. Changing its tags or aspect by hand relabels the picture. */
    WeftVideoFormat format;
    const struct WeftPictureSamples *samples; /* The planner's own. */
} WeftPicture;

WeftStatus weft_picture_resize(WeftCanvas *canvas, WeftPicture *picture, int32_t width,
                               int32_t height, WeftResizeKernel kernel, WeftError *err);

/* The rectangle lies inside the picture. Chroma starts at (x, y) shifted down, as FFmpeg's does. */
WeftStatus weft_picture_crop(WeftCanvas *canvas, WeftPicture *picture, int32_t x, int32_t y,
                             int32_t width, int32_t height, WeftError *err);

/* Mirrors each plane along x (axis 0) or y (axis 1). */
WeftStatus weft_picture_flip(WeftCanvas *canvas, WeftPicture *picture, int axis, WeftError *err);

/* The format that `from` has in other pixels: tags that still apply are kept, RGB is full range,
 * and YUV that is made from RGB is limited range and tagged with its matrix. */
WeftVideoFormat weft_format_converted(const WeftVideoFormat *from, const WeftFormat *pixels);

/* Converts to the pixels, matrix, range and siting of `to`, without rounding. `why` is for
 * `weft explain`. */
WeftStatus weft_picture_convert(WeftCanvas *canvas, WeftPicture *picture, const WeftVideoFormat *to,
                                const char *why, WeftError *err);

/* The model that the samples are in now, which after a filter need not be the format's. A filter on
 * Plane runs on the planes of this model. */
WeftModel weft_picture_model(const WeftPicture *picture);
/* Converts the samples to that model, but leaves the format that a file would get. */
WeftStatus weft_picture_hold(WeftCanvas *canvas, WeftPicture *picture, WeftModel model,
                             const char *why, WeftError *err);

/* Adds a control that follows the picture's frames, and starts `*out` as a uniform of it. */
WeftStatus weft_picture_control(WeftCanvas *canvas, const WeftPicture *picture,
                                const WeftControl *control, WeftUniform *out, WeftError *err);

/* Rounds every sample to a code of the picture's format. */
WeftStatus weft_picture_round(WeftCanvas *canvas, WeftPicture *picture, WeftError *err);

/* Runs an image filter. `inputs` has a picture per image parameter, `args` an entry per parameter,
 * of which only the options need be filled in. */
WeftStatus weft_picture_filter(WeftCanvas *canvas, const WeftZeta *zeta, const WeftZetaArg *args,
                               const WeftPicture *inputs, WeftPicture *out, WeftError *err);

#endif
