#include "plan/live/timeline.h"

#include <math.h>
#include <stdlib.h>

enum { T, TS, TE, TI, N, W, H, STREAM, VARIABLE_COUNT };

static const WeftExprVariable variables[] = {
    {"T", T}, {"TS", TS}, {"TE", TE},      {"TI", TI},      {"N", N},
    {"W", W}, {"H", H},   {"PTS", STREAM}, {"POS", STREAM}, {NULL, 0},
};

void weft_timeline_release(WeftTimeline *timeline)
{
    for (size_t i = 0; i < timeline->count; i++)
        weft_storage_unref(timeline->cues[i].value);
    free(timeline->cues);
    weft_arena_release(&timeline->arena);
}

/* No frame is ever inside an empty interval, and none after an endless one. */
static bool add(WeftTimeline *timeline, WeftCue cue, int64_t time)
{
    if (cue.start == cue.end || time == WEFT_ENDLESS)
        return true;
    if (!WEFT_GROW(timeline->cues, timeline->capacity, timeline->count + 1))
        return false;
    cue.time = time;
    cue.order = timeline->count;
    weft_storage_ref(cue.value);
    timeline->cues[timeline->count++] = cue;
    return true;
}

WeftStatus weft_timeline_add_value(WeftTimeline *timeline, const WeftScriptCommand *command,
                                   WeftStorage *value, WeftError *err)
{
    const WeftCue cue = {.start = command->start, .end = command->end, .value = value};
    const bool added = (!(command->flags & WEFT_ON_ENTER) || add(timeline, cue, cue.start)) &&
                       (!(command->flags & WEFT_ON_LEAVE) || add(timeline, cue, cue.end));
    return added ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_timeline_add_expr(WeftTimeline *timeline, const WeftScriptCommand *command,
                                  WeftCue *first, WeftError *err)
{
    *first = (WeftCue){.time = command->start, .start = command->start, .end = command->end};
    WeftStatus status =
        weft_expr_parse(&timeline->arena, command->value, variables, &first->expr, err);
    if (status == WEFT_OK)
        status = weft_expr_check_stateless(first->expr, err);
    if (status != WEFT_OK)
        return status == WEFT_UNSUPPORTED ? WEFT_INVALID : status;
    if (weft_expr_reads(first->expr, STREAM))
        return weft_fail(err, WEFT_INVALID,
                         "PTS and POS are not known here; use T, TS, TE, TI, N, W or H");
    WeftCue last = *first;
    last.has_ended = true;
    return add(timeline, *first, first->start) && add(timeline, last, last.end)
               ? WEFT_OK
               : weft_fail_memory(err);
}

/* At one time FFmpeg goes by the starts of the intervals, and then as they were written. */
static int compare_cues(const void *a, const void *b)
{
    const WeftCue *x = a, *y = b;
    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    if (x->has_ended != y->has_ended)
        return x->has_ended ? -1 : 1;
    if (x->start != y->start)
        return x->start < y->start ? -1 : 1;
    return (x->order > y->order) - (x->order < y->order);
}

/* An expression is sent for each frame of its interval, so it overrules what comes meanwhile. */
static void overrule(WeftTimeline *timeline, WeftCue *running)
{
    size_t depth = 0;
    for (WeftCue *cue = timeline->cues; cue < timeline->cues + timeline->count; cue++) {
        if (cue->expr && !cue->has_ended)
            running[depth++] = *cue;
        while (depth > 0 && running[depth - 1].end <= cue->time)
            depth--;
        if (depth == 0)
            continue;
        weft_storage_unref(cue->value);
        running[depth - 1].time = cue->time;
        *cue = running[depth - 1];
    }
}

WeftStatus weft_timeline_settle(WeftTimeline *timeline, WeftError *err)
{
    if (timeline->count == 0)
        return WEFT_OK;
    WeftCue *running = malloc(timeline->count * sizeof *running);
    if (!running)
        return weft_fail_memory(err);
    qsort(timeline->cues, timeline->count, sizeof *timeline->cues, compare_cues);
    overrule(timeline, running);
    free(running);
    for (const WeftCue *cue = timeline->cues; cue < timeline->cues + timeline->count; cue++)
        if (cue->has_ended && weft_expr_reads(cue->expr, N) &&
            weft_timeline_at(timeline, cue->time) == cue)
            return weft_fail(err, WEFT_INVALID,
                             "an expression of N has no value once its interval ends, at %.10g s; "
                             "use T, or add a [leave] command",
                             (double)cue->time / 1e6);
    return WEFT_OK;
}

const WeftCue *weft_timeline_at(const WeftTimeline *timeline, int64_t time)
{
    size_t low = 0, high = timeline->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (timeline->cues[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &timeline->cues[low - 1] : NULL;
}

double weft_cue_evaluate(const WeftCue *cue, const WeftCueFrame *frame)
{
    const int64_t time = WEFT_MIN(frame->time, cue->end);
    const double values[VARIABLE_COUNT] = {[T] = (double)time / 1e6,
                                           [TS] = (double)cue->start / 1e6,
                                           [TE] = (double)cue->end / 1e6,
                                           [TI] = (double)(time - cue->start) /
                                                  (double)(cue->end - cue->start),
                                           [N] = frame->index,
                                           [W] = frame->width,
                                           [H] = frame->height};
    double value;
    return weft_expr_evaluate(cue->expr, values, &value, NULL) == WEFT_OK ? value : NAN;
}

bool weft_cue_needs_frame(const WeftCue *cue)
{
    return weft_expr_reads(cue->expr, N) || weft_expr_reads(cue->expr, W) ||
           weft_expr_reads(cue->expr, H);
}
