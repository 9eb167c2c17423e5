/* What scripts make of one live option, as a function of a frame's time. FFmpeg sends commands as
 * frames pass; here the latest command by the clock holds, so a frame can be made without those
 * before it. */
#ifndef WEFT_PLAN_LIVE_TIMELINE_H
#define WEFT_PLAN_LIVE_TIMELINE_H

#include "media/frame.h"
#include "plan/filters/expr.h"
#include "plan/live/script.h"

/* From `time` on, the option has `value`, or else that of `expr`. */
typedef struct WeftCue {
    int64_t time;
    int64_t start, end; /* Of its command's interval. */
    size_t order;
    WeftStorage *value;
    const WeftExpr *expr;
    bool has_ended; /* The expression stays as it was at `end`. */
} WeftCue;

/* A zeroed timeline is empty. */
typedef struct WeftTimeline {
    WeftCue *cues;
    size_t count, capacity;
    WeftArena arena;
} WeftTimeline;

/* What an expression may know of a frame. */
typedef struct WeftCueFrame {
    int64_t time; /* Microseconds. */
    double index, width, height;
} WeftCueFrame;

void weft_timeline_release(WeftTimeline *timeline);

/* Adds the command's cues, and takes a reference to `value` for each. */
WeftStatus weft_timeline_add_value(WeftTimeline *timeline, const WeftScriptCommand *command,
                                   WeftStorage *value, WeftError *err);
/* The same for a command with [expr]. `*first` is its first cue, for the caller to try out. */
WeftStatus weft_timeline_add_expr(WeftTimeline *timeline, const WeftScriptCommand *command,
                                  WeftCue *first, WeftError *err);
/* Call it once, after the last command. */
WeftStatus weft_timeline_settle(WeftTimeline *timeline, WeftError *err);

const WeftCue *weft_timeline_at(const WeftTimeline *timeline, int64_t time); /* Or NULL. */
double weft_cue_evaluate(const WeftCue *cue, const WeftCueFrame *frame);     /* Or NaN. */
bool weft_cue_needs_frame(const WeftCue *cue); /* Its expression reads more than the time. */

#endif
