/* Running a filter of std/ from its binder. */
#ifndef WEFT_PLAN_FILTERS_STD_H
#define WEFT_PLAN_FILTERS_STD_H

#include "plan/filters/binder.h"

/* What one parameter of the Zeta entry is given. One that is not named takes its default. */
typedef struct WeftStdArg {
    const char *name;
    /* A constant: `number`, or if the parameter is an array or a Colour, as many `values`. */
    double number;
    const double *values;
    /* A Vec: its items as they lie in memory. */
    const void *table;
    size_t table_size; /* In bytes. */
    /* Instead, the control gives it for each frame, from its value number `slot` on. The values are
     * held to `low` .. `high`, and a NaN is `low`. Close bounds are what allow fixed point. */
    bool varies;
    uint32_t slot;
    double low, high;
} WeftStdArg;

typedef struct WeftStdCall {
    const char *file; /* "eq" for std/eq.zeta. */
    /* Optional Zeta that replaces all of the file from the line WEFT_STD_GENERATED on. */
    const char *generated;
    const WeftStdArg *args;
    size_t arg_count;
    WeftControl control;
} WeftStdCall;

#define WEFT_STD_GENERATED "// From here on, the filter's options decide the source."

/* `inputs` has a picture for each image parameter; it may be `out`. */
WeftStatus weft_std_run(WeftCanvas *canvas, const WeftStdCall *call, const WeftPicture *inputs,
                        WeftPicture *out, WeftError *err);

/* Puts the samples in `model`, for a filter that may give them any colour. The format stays if it
 * can show the result; otherwise it becomes planar 4:4:4, as it would in FFmpeg. */
WeftStatus weft_picture_require(WeftCanvas *canvas, WeftPicture *picture, WeftModel model,
                                const char *why, WeftError *err);

/* Runs a filter of one input, on the picture as weft_picture_require() leaves it. */
WeftStatus weft_std_run_in(WeftCanvas *canvas, const WeftStdCall *call, WeftModel model,
                           WeftPicture *picture, WeftError *err);

#endif
