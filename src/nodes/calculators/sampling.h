/* Choosing which packet stands for each period of a new rate, and at what time. */
#ifndef WEFT_NODES_CALCULATORS_SAMPLING_H
#define WEFT_NODES_CALCULATORS_SAMPLING_H

#include "nodes/calculators/common.h"

/* Within this distance of zero, no sum or difference of two times overflows. */
#define WEFT_SAMPLING_REACH (INT64_C(1) << 61)

typedef enum WeftSampling {
    WEFT_SAMPLING_REGULAR,
    WEFT_SAMPLING_JITTER,      /* Each step is the period, give or take the jitter. */
    WEFT_SAMPLING_REFLECTED,   /* The same, but turned back so that each period has one sample. */
    WEFT_SAMPLING_REPRODUCIBLE /* REFLECTED with periods from time 0, wherever the stream starts. */
} WeftSampling;

/* Set the first group, call weft_sampler_seed() unless it is REGULAR, and zero the rest. */
typedef struct WeftSampler {
    WeftSampling sampling;
    size_t output;
    double rate, jitter;
    int64_t base;       /* REGULAR: a time on the grid, or unset. */
    int64_t start, end; /* Samples outside these are left out, */
    bool round_limits;  /* unless they are within half a period. */
    bool flush; /* REGULAR: the last period is sampled even if the stream ends early in it. */

    uint64_t random;
    WeftPacket *last;
    bool started;
    int64_t next;         /* The time of the coming sample. */
    int64_t origin;       /* Where periods are counted from. */
    int64_t periods;      /* REGULAR: how many have been sampled. */
    int64_t period_start; /* The others. */
    bool period_sampled;  /* REPRODUCIBLE. */
    /* JITTER and REFLECTED: a random one of the `candidates` that might end the stream unsampled.
     */
    WeftPacket *spare;
    uint64_t candidates;
} WeftSampler;

void weft_sampler_seed(WeftSampler *sampler, const char *seed);

/* Sends the samples that are due once `packet` has come. If it sets `*unfinished`, it has done a
 * burst's work and must be given the same packet again. */
WeftStatus weft_sampler_add(WeftSampler *sampler, WeftContext *context, WeftPacket *packet,
                            bool *unfinished, WeftError *err);
/* Sends the last sample, if one is owed. */
WeftStatus weft_sampler_finish(WeftSampler *sampler, WeftContext *context, WeftError *err);
void weft_sampler_release(WeftSampler *sampler);

#endif
