/* Images as a graph of stages. Each stage gives up to four channels on a grid, as a pure function
 * of the pixel's position and of earlier stages. */
#ifndef WEFT_ZETA_IR_PIPELINE_H
#define WEFT_ZETA_IR_PIPELINE_H

#include "zeta/ir/ir.h"

enum { WEFT_MAX_CHANNELS = 4, WEFT_MAX_STAGES = 1024, WEFT_MAX_PAST = 64 };

typedef enum WeftStageKind {
    WEFT_STAGE_COMPUTED, /* By its body, which has only PRIVATE and CONSTANT arrays. */
    WEFT_STAGE_INPUT,    /* The elements of one plane of an input frame; one channel. */
    WEFT_STAGE_TAPS,     /* Each row of stage `source`, resampled as WEFT_OP_TAPS defines. */
    WEFT_STAGE_PAST      /* Stage `source` as it was `age` frames ago; the first frame repeats. */
} WeftStageKind;

typedef struct WeftStage {
    WeftStageKind kind;
    const char *label; /* For people; lives in the pipeline's arena. */
    int32_t width, height;
    uint32_t channels;
    WeftType types[WEFT_MAX_CHANNELS]; /* What Zeta reads and makes is always f32. */
    WeftIr *body;
    uint32_t source, age;  /* TAPS and PAST */
    WeftTaps taps;         /* TAPS; its tables outlive the pipeline. */
    uint32_t input, plane; /* INPUT */
} WeftStage;

typedef struct WeftChannel {
    uint32_t stage, index;
} WeftChannel;

typedef enum WeftUniformKind {
    WEFT_UNIFORM_TIME, /* f32 seconds. */
    WEFT_UNIFORM_INDEX /* i32 count of frames, from 0. */
} WeftUniformKind;

/* A number that is the same for all pixels of a frame. */
typedef struct WeftUniform {
    WeftUniformKind kind;
    uint32_t input, age; /* Whose frame it describes. */
} WeftUniform;

/* A zeroed pipeline is empty. Stages read only stages of a lower index. */
typedef struct WeftPipeline {
    WeftStage *stages;
    WeftUniform *uniforms;
    size_t stage_count, stage_capacity, uniform_count, uniform_capacity;
    WeftArena arena;
} WeftPipeline;

void weft_pipeline_release(WeftPipeline *pipeline);

/* Appends a stage and copies its label. It takes the body, also when it fails, and fails if the
 * body's builder did. */
WeftStatus weft_pipeline_add(WeftPipeline *pipeline, const WeftStage *stage, uint32_t *index,
                             WeftError *err);
/* `channel` as it was `age` frames ago. Ages add up, and equal requests share a stage. */
WeftStatus weft_pipeline_past(WeftPipeline *pipeline, WeftChannel channel, uint32_t age,
                              WeftChannel *out, WeftError *err);

/* These append to a body that is being built, and fail as its builder does. */
WeftValue weft_stage_coord(WeftIr *body, uint32_t axis);
WeftValue weft_stage_uniform(WeftIr *body, WeftPipeline *pipeline, WeftUniform uniform);
WeftValue weft_stage_read(WeftIr *body, const WeftPipeline *pipeline, WeftChannel channel,
                          WeftValue x, WeftValue y);
void weft_stage_output(WeftIr *body, uint32_t index, WeftValue value);

#endif
