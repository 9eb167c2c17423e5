/* The stages of a chain as its filters define them, in real numbers, before any rewrite. */
#ifndef WEFT_PLAN_CANVAS_H
#define WEFT_PLAN_CANVAS_H

#include "plan/body.h"
#include "plan/chain.h"
#include "plan/weights.h"

/* Generated stages whose meaning the rewrite uses. */
typedef enum WeftRole {
    WEFT_ROLE_GENERAL,
    WEFT_ROLE_NORMALISE, /* Codes to f32: each channel is a READ, divided by `largest`. */
    WEFT_ROLE_QUANTISE,  /* f32 to the nearest codes. */
    WEFT_ROLE_RESAMPLE,  /* Stage `source` along `axis`, by `weights`, channel for channel. */
    WEFT_ROLE_SINK       /* Its channels are stored in the output frame. */
} WeftRole;

/* Channel value at x is element `offset + x * step` of a row of the output's `plane`. */
typedef struct WeftTarget {
    uint32_t plane, offset, step;
} WeftTarget;

typedef struct WeftStageNote {
    WeftRole role;
    bool is_matrix;     /* A generated conversion. */
    const char *filter; /* The label of the filter that it belongs to. */
    double largest;     /* The largest code of the samples that it works on. */
    WeftInterval ranges[WEFT_MAX_CHANNELS];
    const WeftWeights *weights; /* RESAMPLE, and a TAPS stage. */
    uint32_t axis;
    WeftTarget targets[WEFT_MAX_CHANNELS]; /* SINK */
} WeftStageNote;

/* A zeroed canvas is empty. Whatever it allocates lives in the pipeline's arena. */
struct WeftCanvas {
    WeftPipeline pipeline;
    WeftStageNote *notes; /* Stages from `note_count` on still wait for weft_canvas_settle(). */
    size_t note_count, note_capacity;
    WeftConversionInfo *conversions;
    size_t conversion_count, conversion_capacity;
    WeftControl *controls;
    size_t control_count, control_capacity;
    size_t input_count;
    WeftVideoFormat *tables; /* Of live options. They are further inputs, after the chain's. */
    size_t table_count, table_capacity;
    const char *filter; /* Given to new stages. */
    double largest;     /* The largest code of the deepest input. */
    bool dither;     /* Samples that are rounded to fewer bits than `deepest` get an ordered one. */
    uint8_t deepest; /* The most bits that any samples have been converted from. */
    struct WeftInspection *inspection; /* As in WeftChain. */
};

void weft_canvas_release(WeftCanvas *canvas);

/* Gives `note` to each stage that has none yet, simplifies its body and finds its ranges. */
WeftStatus weft_canvas_settle(WeftCanvas *canvas, const WeftStageNote *note, WeftError *err);

/* Moves into a simplified stage a matrix that it reads, if it is one too. */
WeftStatus weft_canvas_merge(WeftCanvas *canvas, uint32_t index, WeftError *err);

/* Adds a stage, as weft_pipeline_add() does, and settles it. */
WeftStatus weft_canvas_add(WeftCanvas *canvas, const WeftStage *stage, const WeftStageNote *note,
                           uint32_t *index, WeftError *err);

/* The ranges of a settled stage's values, or NULL when memory runs out. The caller calls free(). */
WeftInterval *weft_canvas_ranges(const WeftCanvas *canvas, uint32_t stage);

/* Whether it is a COORD or an option, and if so its range in that stage. */
bool weft_canvas_given_range(const WeftCanvas *canvas, uint32_t stage, const WeftInst *inst,
                             WeftInterval *out);

/* What an OPTION is when its control gives `value`. */
WeftScalar weft_option_value(const WeftUniform *option, double value);

WeftInterval weft_type_range(WeftType type);

#endif
