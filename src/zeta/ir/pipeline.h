/* Images as a graph of stages. Each stage gives up to four channels on a grid, as a pure function
 * of the pixel's position and of earlier stages. */
#ifndef WEFT_ZETA_IR_PIPELINE_H
#define WEFT_ZETA_IR_PIPELINE_H

#include "zeta/ir/ir.h"

enum { WEFT_MAX_CHANNELS = 4, WEFT_MAX_STAGES = 1024, WEFT_MAX_PAST = 64 };

typedef enum WeftStageKind {
    WEFT_STAGE_COMPUTED, /* By its body, which has only PRIVATE and CONSTANT arrays. */
    WEFT_STAGE_TOTALS,   /* One row of u32: what the fold `source`, just before it, comes to. */
    WEFT_STAGE_INPUT,    /* The elements of one plane of an input frame; one channel. */
    WEFT_STAGE_TAPS,     /* Each row of stage `source`, resampled as WEFT_OP_TAPS defines. */
    WEFT_STAGE_PREVIOUS, /* A later stage, `source`, one frame ago. At first it holds anything. */
    WEFT_STAGE_PAST      /* Stage `source` as it was `age` frames ago; the first frame repeats. */
} WeftStageKind;

/* A COMPUTED stage of one i32 channel may be a running sum, which wraps, of what its body gives.
 * The sum starts at any value, so only differences along the axis mean anything. */
typedef enum WeftScan { WEFT_SCAN_NONE, WEFT_SCAN_X, WEFT_SCAN_Y } WeftScan;

/* A COMPUTED stage may be part of a reduction, and what it reads then has no error from fixed
 * point. From SUMMARY on it is a fold, which nothing reads but its TOTALS. */
typedef enum WeftFold {
    WEFT_FOLD_NONE,
    WEFT_FOLD_STEP, /* An ordinary stage in a tree of float sums. */
    /* Of unsigned integers. Its channels give the complement of their least, so that zeros are a
     * start; their greatest; and, of 16 bits at most, their sum in two words, the low one first. */
    WEFT_FOLD_SUMMARY,
    WEFT_FOLD_COUNT, /* Word i is the number of pixels whose one i32 channel is i. */
    WEFT_FOLD_ONCE   /* Its one pixel stores every word itself, in a BUFFER array. */
} WeftFold;

enum { WEFT_LEAST_CHANNEL, WEFT_GREATEST_CHANNEL, WEFT_SUM_CHANNEL };

/* A way from the frame being made to another: `offset` frames on, stopping at the stream's first or
 * last, and from there as moment `then` says. Moments count from 1; 0 stays where it is. */
typedef struct WeftMoment {
    int32_t offset;
    uint32_t then;
} WeftMoment;

typedef struct WeftStage {
    WeftStageKind kind;
    const char *label; /* For people; lives in the pipeline's arena. */
    int32_t width, height;
    uint32_t channels;
    WeftType types[WEFT_MAX_CHANNELS]; /* What Zeta reads and makes is always f32. */
    WeftIr *body;
    WeftScan scan;
    WeftFold fold;
    bool is_whole;                 /* It must be made by a pass of its own. */
    uint32_t source, age;          /* TAPS, PREVIOUS and PAST */
    WeftTaps taps;                 /* TAPS; its tables outlive the pipeline. */
    uint32_t input, plane, moment; /* INPUT. A PREVIOUS shows a result's planes from `plane` on. */
    uint32_t original, moved_by;   /* Unless `moved_by` is 0, it is that stage at that moment. */
} WeftStage;

/* Whether the stage is what `source` stored for an earlier frame. */
static inline bool weft_stage_is_earlier(const WeftStage *stage)
{
    return stage->kind == WEFT_STAGE_PAST || stage->kind == WEFT_STAGE_PREVIOUS;
}

static inline bool weft_stage_has_totals(const WeftStage *stage)
{
    return stage->fold >= WEFT_FOLD_SUMMARY;
}

typedef struct WeftChannel {
    uint32_t stage, index;
} WeftChannel;

typedef enum WeftUniformKind {
    WEFT_UNIFORM_TIME,  /* f32 seconds. */
    WEFT_UNIFORM_INDEX, /* i32 count of frames, from 0. */
    WEFT_UNIFORM_FIRST, /* bool: the plan has made no frame yet. */
    WEFT_UNIFORM_PEAK,  /* f32 nits: the brightest light that the frame's HDR data states, or 0. */
    WEFT_UNIFORM_OPTION
} WeftUniformKind;

/* A number that is the same for all pixels of a frame. */
typedef struct WeftUniform {
    WeftUniformKind kind;
    uint32_t input, moment; /* Whose frame it describes. */
    /* An OPTION is value `slot` of the planner's `control`, and lies from `low` to `high`. */
    uint32_t control, slot;
    WeftType type;
    double low, high;
} WeftUniform;

/* A zeroed pipeline is empty. Stages read only stages of a lower index. */
typedef struct WeftPipeline {
    WeftStage *stages;
    WeftUniform *uniforms;
    WeftMoment *moments;
    size_t stage_count, stage_capacity, uniform_count, uniform_capacity;
    size_t moment_count, moment_capacity;
    struct WeftInspection *inspection; /* Set while a filter that is inspected is being built. */
    WeftArena arena;
} WeftPipeline;

void weft_pipeline_release(WeftPipeline *pipeline);

/* Appends a stage and copies its label. It takes the body, also when it fails, and fails if the
 * body's builder did. */
WeftStatus weft_pipeline_add(WeftPipeline *pipeline, const WeftStage *stage, uint32_t *index,
                             WeftError *err);

/* Steps through the channels that a stage reads, with repeats. `*cursor` starts at 0. */
bool weft_stage_next_read(const WeftStage *stage, uint32_t *cursor, WeftChannel *out);

/* `channel` as it is `offset` frames later, or if that is negative, earlier. Equal requests share
 * their stages. */
WeftStatus weft_pipeline_shift(WeftPipeline *pipeline, WeftChannel channel, int32_t offset,
                               WeftChannel *out, WeftError *err);
WeftStatus weft_pipeline_moment(WeftPipeline *pipeline, WeftMoment moment, uint32_t *out,
                                WeftError *err);
/* Raises `*back` and `*ahead` to how many frames the moment can be from the one being made. */
void weft_pipeline_reach(const WeftPipeline *pipeline, uint32_t moment, int32_t *back,
                         int32_t *ahead);

/* A wide box holds its samples to this magnitude. */
enum { WEFT_BOX_LIMIT = 15, WEFT_MAX_BOX_RADIUS = 4096 };

/* The mean of an f32 channel from `radius` before each sample to `radius` after it. */
WeftStatus weft_pipeline_box(WeftPipeline *pipeline, WeftChannel channel, uint32_t axis,
                             int32_t radius, WeftChannel *out, WeftError *err);

/* These append to a body that is being built, and fail as its builder does. */
WeftValue weft_stage_coord(WeftIr *body, uint32_t axis);
WeftValue weft_stage_uniform(WeftIr *body, WeftPipeline *pipeline, WeftUniform uniform);
WeftValue weft_stage_read(WeftIr *body, const WeftPipeline *pipeline, WeftChannel channel,
                          WeftValue x, WeftValue y);
void weft_stage_output(WeftIr *body, uint32_t index, WeftValue value);

#endif
