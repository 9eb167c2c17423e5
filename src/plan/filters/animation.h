/* Options that are expressions of the frame's time and number, each of which gives one parameter of
 * a filter of std/. Only those that do read the time are left to a control. */
#ifndef WEFT_PLAN_FILTERS_ANIMATION_H
#define WEFT_PLAN_FILTERS_ANIMATION_H

#include "plan/filters/std.h"

enum {
    WEFT_ANIMATION_T,
    WEFT_ANIMATION_N,
    WEFT_ANIMATION_W,
    WEFT_ANIMATION_H,
    WEFT_ANIMATION_STREAM, /* For FFmpeg's variables that a control cannot know, such as `pts`. */
    WEFT_ANIMATION_VARIABLES
};

typedef struct WeftAnimated {
    size_t option;
    const char *parameter;
    double low, high; /* The value is held to these. */
    /* For an angle, what the option calls a whole turn. It becomes radians from -pi to pi. */
    double turn;
} WeftAnimated;

typedef struct WeftAnimation {
    const WeftFilter *filter;
    const WeftAnimated *items;
    size_t count;
    bool each_frame; /* Otherwise all are evaluated once, with the time that `variables` has. */
    double variables[WEFT_ANIMATION_VARIABLES];
} WeftAnimation;

/* WEFT_UNSUPPORTED if an option needs more than the time, the frame's number and its size. */
WeftStatus weft_animation_check(const WeftAnimation *animation, WeftError *err);

/* Sets one of `args` for each item, and `*control` if any varies. That points to `animation`. */
WeftStatus weft_animation_give(const WeftAnimation *animation, WeftStdArg *args,
                               WeftControl *control, WeftError *err);

#endif
