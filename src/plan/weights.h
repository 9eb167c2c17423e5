/* The weight tables of a resize along one axis. */
#ifndef WEFT_PLAN_WEIGHTS_H
#define WEFT_PLAN_WEIGHTS_H

#include "plan/picture.h"

/* Output sample i lies at `start + step * i`, counted in input samples. */
typedef struct WeftAxisMap {
    double step, start;
} WeftAxisMap;

/* Output i is the sum over k of values[i * count + k] * input[first[i] + k]. */
typedef struct WeftWeights {
    uint32_t outputs, count;
    int32_t *first;
    double *values;    /* Those of one output add up to 1. */
    double undershoot; /* The largest sum of one output's negative weights, as a positive number. */
    double largest;    /* The largest magnitude. */
    /* The table has two outputs, and stands for a doubling: output x takes the weights of x & 1,
     * from input ((x + phase) >> 1) + first[0]. Its windows may cross the input's edges. */
    bool doubles;
    int32_t phase;
} WeftWeights;

/* Windows lie inside the input: weights beyond an edge go to the edge's sample. Both return NULL
 * when memory runs out. */
const WeftWeights *weft_weights_make(WeftArena *arena, WeftResizeKernel kernel, WeftAxisMap map,
                                     int32_t inputs, int32_t outputs);
const WeftWeights *weft_weights_make_doubling(WeftArena *arena, WeftResizeKernel kernel,
                                              double start);

const float *weft_weights_as_float(WeftArena *arena, const WeftWeights *weights);

typedef struct WeftFixedWeights {
    const int16_t *values;
    /* Over one output's weights, at most: the sum of the rounding errors' magnitudes, and the
     * magnitude of their sum. Both are in units of a real weight. */
    double spread_error, sum_error;
    int zeros; /* How many low bits are zero in all of them. */
} WeftFixedWeights;

/* Each weight times `one`, rounded so that an output's weights add up to `one` where they fit. */
bool weft_weights_as_fixed(WeftArena *arena, const WeftWeights *weights, double one,
                           WeftFixedWeights *out);

#endif
