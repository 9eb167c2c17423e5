/* Options whose values are worked out anew for each frame, by the host and in double precision. */
#ifndef WEFT_PLAN_CONTROL_H
#define WEFT_PLAN_CONTROL_H

#include "media/format.h"

/* What a control may know of the frame that is being made. */
typedef struct WeftFrameClock {
    double seconds;
    int64_t index;
    WeftFields fields;
    double peak_nits; /* As in WeftFrame. */
} WeftFrameClock;

enum { WEFT_MAX_CONTROL_VALUES = 32 };

typedef struct WeftControl {
    /* Sets up to WEFT_MAX_CONTROL_VALUES values. It is a function of its arguments alone. */
    void (*evaluate)(const void *state, const WeftFrameClock *clock, double *values);
    const void *state; /* Copied. It may point into the filter, which outlives its plans. */
    size_t state_size;
} WeftControl;

#endif
