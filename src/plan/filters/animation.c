#include "plan/filters/animation.h"

#include <math.h>
#include <string.h>

static const double TAU = 6.28318530717958647692;

static const WeftExpr *expr_of(const WeftAnimation *animation, size_t item)
{
    return animation->filter->values[animation->items[item].option].expr;
}

WeftStatus weft_animation_check(const WeftAnimation *animation, WeftError *err)
{
    for (size_t i = 0; i < animation->count; i++) {
        const size_t option = animation->items[i].option;
        if (weft_expr_reads(expr_of(animation, i), WEFT_ANIMATION_STREAM)) {
            weft_fail(err, WEFT_UNSUPPORTED, "of the variables of time, only t and n are native");
            return weft_option_blame(animation->filter, option, WEFT_UNSUPPORTED, err);
        }
        const WeftStatus status = animation->each_frame
                                      ? weft_option_check_stateless(animation->filter, option, err)
                                      : WEFT_OK;
        if (status != WEFT_OK)
            return status;
    }
    return WEFT_OK;
}

/* Whole turns are removed here, since f32 would lose the angle some hours into a stream. */
static double in_units(const WeftAnimated *item, double value)
{
    return item->turn != 0 ? remainder(value, item->turn) * (TAU / item->turn) : value;
}

static void evaluate_frame(const void *state, const WeftFrameClock *clock, double *values)
{
    const WeftAnimation *animation = state;
    double variables[WEFT_ANIMATION_VARIABLES];
    memcpy(variables, animation->variables, sizeof variables);
    variables[WEFT_ANIMATION_T] = clock->seconds;
    variables[WEFT_ANIMATION_N] = (double)clock->index;
    for (size_t i = 0; i < animation->count; i++) {
        double value = 0;
        const WeftStatus status =
            weft_expr_evaluate(expr_of(animation, i), variables, &value, NULL);
        values[i] = status == WEFT_OK ? in_units(&animation->items[i], value) : NAN;
    }
}

WeftStatus weft_animation_give(const WeftAnimation *animation, WeftStdArg *args,
                               WeftControl *control, WeftError *err)
{
    for (size_t i = 0; i < animation->count; i++) {
        const WeftAnimated *item = &animation->items[i];
        const WeftExpr *expr = expr_of(animation, i);
        double value = 0;
        /* One that varies is tried too, because a control has no way to report an endless loop. */
        const WeftStatus status = weft_option_evaluate(animation->filter, item->option,
                                                       animation->variables, &value, err);
        if (status != WEFT_OK)
            return status;
        value = in_units(item, value);
        args[i] = (WeftStdArg){.name = item->parameter,
                               .number = fmin(fmax(value, item->low), item->high),
                               .varies = animation->each_frame &&
                                         (weft_expr_reads(expr, WEFT_ANIMATION_T) ||
                                          weft_expr_reads(expr, WEFT_ANIMATION_N)),
                               .slot = (uint32_t)i,
                               .low = item->low,
                               .high = item->high};
        if (args[i].varies) {
            *control = (WeftControl){
                .evaluate = evaluate_frame, .state = animation, .state_size = sizeof *animation};
        } else if (isnan(value)) {
            weft_fail(err, WEFT_INVALID, "the result is not a number");
            return weft_option_blame(animation->filter, item->option, WEFT_INVALID, err);
        }
    }
    return WEFT_OK;
}
