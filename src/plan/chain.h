/* A group of native filters that is planned as one. */
#ifndef WEFT_PLAN_CHAIN_H
#define WEFT_PLAN_CHAIN_H

#include "plan/filter.h"
#include "zeta/ir/gpu.h"

enum { WEFT_MAX_FILTER_INPUTS = 8 };

/* Pictures are numbered: first the chain's inputs, then the result of each step. */
typedef struct WeftChainStep {
    const WeftFilter *filter;
    uint32_t inputs[WEFT_MAX_FILTER_INPUTS];
} WeftChainStep;

/* Its result is the last picture. With no steps it is a plain conversion. */
typedef struct WeftChain {
    const WeftVideoFormat *inputs;
    size_t input_count;
    const WeftChainStep *steps;
    size_t step_count;
    /* If set, the result is resized and converted to this, within the same passes. */
    const WeftVideoFormat *output;
    const char *output_why; /* For `weft explain`, as "libx264 takes it". */
    /* From black to white in a result of floats, which sets the size of a code. Default: 1. */
    double float_span;
    bool no_fuse;
    bool dither;              /* Wherever the depth drops, and not only after a filter that asks. */
    const WeftGpuLimits *gpu; /* If set, the passes are scheduled for such a GPU, not the CPU. */
    struct WeftInspection *inspection; /* Optional: see plan/inspect.h. */
} WeftChain;

/* Checks the chain against its input formats and gives the format of its result, which is far
 * cheaper than planning it. WEFT_UNSUPPORTED is as for weft_filter_bind(). */
WeftStatus weft_chain_format(const WeftChain *chain, WeftVideoFormat *out, WeftError *err);

/* What a step's result depends on, besides the pixels of the frame that is being made. */
enum {
    WEFT_TRAIT_TIME = 1, /* A frame's time, number or field order. */
    WEFT_TRAIT_PAST = 2,
    WEFT_TRAIT_FUTURE = 4,
    WEFT_TRAIT_COSTLY = 8,   /* It does more than move samples. */
    WEFT_TRAIT_FEEDBACK = 16 /* Its own last result, and so every earlier frame. */
};

/* The same as weft_chain_format(), and also gives the traits of each step. */
WeftStatus weft_chain_survey(const WeftChain *chain, WeftVideoFormat *out, unsigned *traits,
                             WeftError *err);

typedef struct WeftPlan WeftPlan; /* Immutable. Of the chain, only the filters must outlive it. */

WeftStatus weft_plan_create(const WeftChain *chain, WeftPlan **out, WeftError *err);
void weft_plan_destroy(WeftPlan *plan);

typedef struct WeftPassInfo {
    const WeftIr *kernel;
    const char *const *stages; /* A line for each: what it is, its lanes, and where it is kept. */
    size_t stage_count;
} WeftPassInfo;

typedef struct WeftConversionInfo {
    const char *from, *to, *why;
} WeftConversionInfo;

typedef struct WeftPlanInfo {
    WeftVideoFormat output;
    const WeftPassInfo *passes;
    size_t pass_count;
    const WeftConversionInfo *conversions;
    size_t conversion_count;
    /* Roughly what a frame costs: 16-bit operations on one sample, and the bytes of the input and
     * output planes that the passes touch. Only a plan for the CPU has the first. */
    double work, bytes;
    unsigned shared_planes; /* A bit per output plane that is an input's, and is not copied. */
} WeftPlanInfo;

const WeftPlanInfo *weft_plan_info(const WeftPlan *plan);

/* A result is right if the plan began at least this many frames before it. With feedback no number
 * is enough, and it is INT64_MAX. */
int64_t weft_plan_frames_back(const WeftPlan *plan);

#endif
