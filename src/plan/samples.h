/* How a picture's samples are held between stages, which need not be as its file would have them.
 */
#ifndef WEFT_PLAN_SAMPLES_H
#define WEFT_PLAN_SAMPLES_H

#include "plan/canvas.h"

enum { WEFT_ALPHA = 3, WEFT_CHROMA_MASK = 6, WEFT_COLOUR_MASK = 7, WEFT_ALPHA_MASK = 8 };

/* What the numbers in a picture's planes mean, and where they lie. */
typedef struct WeftLayout {
    WeftModel model;
    uint8_t depth; /* A sample is its code over the largest code of this depth; 16 for floats. */
    uint8_t shift[2];
    bool unbounded; /* Floats, which are never clamped. */
    bool full_range;
    uint8_t matrix;
    WeftSiting siting;
} WeftLayout;

WeftLayout weft_layout_of(const WeftVideoFormat *format);
double weft_layout_largest(const WeftLayout *layout);
/* The samples that a plane has along an axis on which the picture has `size`. */
int32_t weft_layout_size(const WeftLayout *layout, int plane, int axis, int32_t size);
/* Where a plane's samples lie, counted in the picture's pixels. */
WeftAxisMap weft_layout_position(const WeftLayout *layout, int plane, int axis);

/* A sample is `zero + span * E`, where E is 0 to 1, or for chroma -0.5 to 0.5, as in H.273. */
typedef struct WeftLevels {
    double zero, span;
} WeftLevels;

WeftLevels weft_layout_levels(const WeftLayout *layout, int plane);

/* Says that a plane is still a rectangle of an input's, so that the output could point into it. */
typedef struct WeftView {
    const WeftFormat *pixels; /* NULL if it is not. */
    uint32_t input;
    int component;
    int32_t x, y; /* Of the plane's first sample. */
    bool upside_down;
} WeftView;

typedef struct WeftSamplePlane {
    WeftChannel
        channel; /* Integer codes of the layout's depth for as long as it can be; else f32. */
    WeftView view;
} WeftSamplePlane;

/* What chroma was last resized from. If it must then move to another grid, resampling this instead
 * loses less and costs less. */
typedef struct WeftChromaOrigin {
    bool valid;
    WeftSamplePlane planes[2];
    WeftAxisMap maps[2];
    WeftResizeKernel kernel;
} WeftChromaOrigin;

typedef struct WeftPictureSamples {
    /* Unless `detached`, the layout is that of the picture's format, and follows its tags. */
    WeftLayout layout;
    bool detached;
    unsigned present; /* A bit per plane. A picture with no alpha plane is opaque. */
    WeftSamplePlane planes[4];
    WeftChromaOrigin origin;
    uint32_t input; /* Whose frames time it. */
} WeftSamples;

/* A copy of the picture's samples to work on, and the call that makes it the picture's. */
WeftSamples weft_samples_of(const WeftPicture *picture);
WeftStatus weft_samples_keep(WeftCanvas *canvas, const WeftSamples *samples, WeftPicture *picture,
                             WeftError *err);

/* The present planes on the picture's own grid (0), or on a subsampled one (1). May be none. */
unsigned weft_samples_grid(const WeftSamples *samples, int grid);
int weft_first_plane(unsigned mask);
const WeftStage *weft_samples_stage(const WeftCanvas *canvas, const WeftSamples *samples,
                                    int plane);
bool weft_samples_are_codes(const WeftCanvas *canvas, const WeftSamples *samples, int plane);

/* A stage in the making, which replaces some planes of a picture. */
typedef struct WeftDraft {
    WeftCanvas *canvas;
    WeftSamples *samples;
    WeftStage stage;
    WeftStageNote note;
    WeftIr *body;
    WeftValue x, y;
    int planes[WEFT_MAX_CHANNELS];
} WeftDraft;

/* Begins a stage of the same size as the planes in `like`; change `stage` for another. */
WeftStatus weft_draft_begin(WeftCanvas *canvas, WeftSamples *samples, unsigned like,
                            const char *label, WeftDraft *draft, WeftError *err);
WeftValue weft_draft_read(const WeftDraft *draft, int plane, WeftValue x, WeftValue y);
/* Makes `value` the next channel, and the new `plane`; a negative plane is none. */
void weft_draft_give(WeftDraft *draft, int plane, WeftValue value);
WeftStatus weft_draft_end(WeftDraft *draft, WeftError *err);

/* `value` held between code 0 and the largest, unless the layout is unbounded. */
WeftValue weft_layout_clamp(const WeftLayout *layout, WeftIr *body, WeftValue value);

/* Makes the present planes of `mask` f32, or codes. */
WeftStatus weft_samples_normalise(WeftCanvas *canvas, WeftSamples *samples, unsigned mask,
                                  WeftError *err);
WeftStatus weft_samples_quantise(WeftCanvas *canvas, WeftSamples *samples, WeftError *err);

/* Adds, or replaces, planes that have one value everywhere. */
WeftStatus weft_samples_fill(WeftCanvas *canvas, WeftSamples *samples, unsigned mask,
                             const int32_t size[2], double value, WeftError *err);

#endif
