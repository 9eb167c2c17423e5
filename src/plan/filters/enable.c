/* The option `enable`, which chooses the frames that a filter applies to. */
#include <math.h>

#include "plan/filters/std.h"
#include "plan/inspect.h"
#include "plan/samples.h"

enum { VAR_T, VAR_N, VAR_W, VAR_H, VAR_POS, VAR_COUNT };

static const WeftExprVariable names[] = {
    {"t", VAR_T}, {"n", VAR_N}, {"w", VAR_W}, {"h", VAR_H}, {"pos", VAR_POS}, {NULL, 0},
};

typedef struct Timeline {
    const WeftExpr *expr;
    double width, height;
} Timeline;

WeftStatus weft_enable_read(WeftFilter *filter, const char *text, WeftError *err)
{
    WeftStatus status = weft_expr_parse(&filter->arena, text, names, &filter->enable, err);
    if (status == WEFT_OK && weft_expr_reads(filter->enable, VAR_POS))
        status = weft_fail(err, WEFT_UNSUPPORTED, "'pos' is not native");
    if (status == WEFT_OK)
        status = weft_expr_check_stateless(filter->enable, err);
    /* libavfilter has no such filter to take over. */
    if (status == WEFT_UNSUPPORTED && filter->binder == &weft_zeta_binder)
        status = WEFT_INVALID;
    if (status == WEFT_OK || status == WEFT_NO_MEMORY)
        return status;
    return weft_fail_within(err, status, "enable='%.200s'", text);
}

static WeftStatus is_on(const Timeline *timeline, const WeftFrameClock *clock, bool *on,
                        WeftError *err)
{
    const double variables[VAR_COUNT] = {[VAR_T] = clock->seconds,
                                         [VAR_N] = (double)clock->index,
                                         [VAR_W] = timeline->width,
                                         [VAR_H] = timeline->height};
    double value = 0;
    const WeftStatus status = weft_expr_evaluate(timeline->expr, variables, &value, err);
    *on = status == WEFT_OK && fabs(value) >= 0.5;
    return status;
}

static void evaluate_switch(const void *state, const WeftFrameClock *clock, double *values)
{
    bool on = false;
    (void)is_on(state, clock, &on, NULL);
    values[0] = on;
}

/* The frames that are passed over must be in the same format as the others. */
static WeftStatus match_format(WeftCanvas *canvas, WeftPicture *before, const WeftVideoFormat *to,
                               WeftError *err)
{
    const WeftVideoFormat *from = &before->format;
    if (from->width != to->width || from->height != to->height)
        return weft_fail(err, WEFT_INVALID,
                         "'enable' needs a filter that keeps the size, but this one makes %dx%d of "
                         "%dx%d",
                         (int)to->width, (int)to->height, (int)from->width, (int)from->height);
    if (from->colour.transfer != to->colour.transfer ||
        from->colour.primaries != to->colour.primaries)
        return weft_fail(err, WEFT_INVALID,
                         "'enable' needs a filter that keeps the transfer and the primaries, since "
                         "all frames of a video share those tags");
    if (weft_video_format_equal(from, to))
        return WEFT_OK;
    const WeftStatus status =
        weft_picture_convert(canvas, before, to, "the filter's other frames have this format", err);
    before->format.aspect = to->aspect;
    before->format.fields = to->fields;
    return status;
}

static WeftStatus choose(WeftCanvas *canvas, const Timeline *timeline, const WeftPicture *input,
                         WeftPicture *picture, WeftError *err)
{
    WeftPicture both[2] = {*input, *picture};
    WeftStatus status = match_format(canvas, &both[0], &picture->format, err);
    if (status != WEFT_OK)
        return status;
    const WeftSamples *before = both[0].samples, *after = both[1].samples;
    double changes[4];
    for (int p = 0; p < 4; p++) {
        const WeftChannel a = before->planes[p].channel, b = after->planes[p].channel;
        changes[p] =
            (before->present & after->present) >> p & 1
                ? a.stage != b.stage || a.index != b.index || before->detached != after->detached
                : p != WEFT_ALPHA || (before->present | after->present) >> p & 1;
    }
    const WeftStdArg args[] = {{.name = "on", .varies = true},
                               {.name = "changes", .values = changes}};
    const WeftStdCall call = {.file = "enable",
                              .args = args,
                              .arg_count = WEFT_COUNT(args),
                              .control = {evaluate_switch, timeline, sizeof *timeline}};
    status = weft_inspect_switch(canvas, input, &call.control, err);
    return status == WEFT_OK ? weft_std_run(canvas, &call, both, picture, err) : status;
}

WeftStatus weft_enable_apply(const WeftFilter *filter, WeftCanvas *canvas,
                             const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const Timeline timeline = {filter->enable, inputs->format.width, inputs->format.height};
    const bool varies =
        weft_expr_reads(timeline.expr, VAR_T) || weft_expr_reads(timeline.expr, VAR_N);
    bool on = false;
    WeftStatus status = is_on(&timeline, &(const WeftFrameClock){0}, &on, err);
    if (status != WEFT_OK)
        return weft_fail_within(err, status, "enable");
    if (on || varies)
        status = filter->binder->apply(filter, canvas, inputs, picture, err);
    return status == WEFT_OK && varies ? choose(canvas, &timeline, inputs, picture, err) : status;
}
