/* Changing live options, by scripts and by hand, and reading them for a frame. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/live/knob.h"
#include "zeta/ir/ops.h"

/* docs/limits.md states these. */
enum { MOST_WAITING = 65536, MOST_WAITING_BYTES = 256 << 20 };
enum { EXPRESSION_TRIALS = 64 };

/* The nearest value that the option may have. Returns whether that is the number itself. */
static bool fit(const WeftKnob *knob, double number, WeftScalar *out)
{
    const WeftType type = knob->param->type;
    const WeftScalar whole = {.f = weft_type_info(type)->is_integer ? nearbyint(number) : number};
    const double low = weft_scalar_to_double(type, knob->bounds.low);
    const double high = weft_scalar_to_double(type, knob->bounds.high);
    *out = weft_op_evaluate(WEFT_OP_CAST, type, WEFT_F64, whole, whole, whole);
    const double value = type == WEFT_F32 ? out->f : type == WEFT_BOOL ? (double)out->u : whole.f;
    if (isnan(number) || value < low || value > high ||
        !weft_zeta_range_holds(&knob->bounds, type, *out)) {
        *out = value >= high ? knob->bounds.high : knob->bounds.low;
        return false;
    }
    return true;
}

static const char *allowed(const WeftKnob *knob)
{
    return knob->param->range.text || weft_type_info(knob->param->type)->is_float
               ? knob->bounds.text
               : "within its type";
}

static WeftStatus add_expression(WeftKnob *knob, const WeftScriptCommand *command, WeftError *err)
{
    const WeftZetaParam *param = knob->param;
    if (param->kind != WEFT_PARAM_VALUE || param->count != 1)
        return weft_fail(err, WEFT_INVALID, "[expr] gives one number, but the option is %s",
                         param->type_name);
    WeftCue cue;
    const WeftStatus status = weft_timeline_add_expr(&knob->timeline, command, &cue, err);
    if (status != WEFT_OK || weft_cue_needs_frame(&cue) || cue.start == cue.end)
        return status;
    /* No frame inside the interval is at its very end. */
    const int64_t span = cue.end == WEFT_ENDLESS ? 0 : cue.end - cue.start - 1;
    for (int64_t trial = 0; trial <= EXPRESSION_TRIALS; trial++) {
        const int64_t time = cue.start + span * trial / EXPRESSION_TRIALS;
        const double number = weft_cue_evaluate(&cue, &(WeftCueFrame){.time = time});
        WeftScalar value;
        if (!fit(knob, number, &value))
            return weft_fail(err, WEFT_INVALID, "it is %g at %.6g s, but must be %s", number,
                             (double)time / 1e6, allowed(knob));
    }
    return WEFT_OK;
}

WeftStatus weft_knobs_add_command(WeftKnobs *knobs, const WeftScriptCommand *command,
                                  WeftError *err)
{
    WeftKnob *knob;
    WeftStatus status = weft_knob_named(knobs, command->option, &knob, err);
    if (status != WEFT_OK)
        return status;
    if (command->flags & WEFT_ON_EXPR) {
        status = add_expression(knob, command, err);
        return status == WEFT_OK || status == WEFT_NO_MEMORY
                   ? status
                   : weft_fail_within(err, status, "%s='%.200s'", command->option, command->value);
    }
    WeftStorage *value;
    status = weft_knob_value_create(knob, &(WeftLiveValue){.text = command->value}, &value, err);
    if (status == WEFT_OK)
        status = weft_timeline_add_value(&knob->timeline, command, value, err);
    weft_storage_unref(value);
    return status;
}

WeftStatus weft_knobs_settle(WeftKnobs *knobs, const char *name, WeftLog log, WeftError *err)
{
    knobs->name = name;
    knobs->log = log;
    for (size_t i = 0; i < knobs->count; i++) {
        const WeftStatus status = weft_timeline_settle(&knobs->items[i].timeline, err);
        if (status != WEFT_OK)
            return weft_fail_within(err, status, "%s", knobs->items[i].param->name);
    }
    return WEFT_OK;
}

typedef struct Turn {
    WeftKnob *knob;
    WeftStorage *value; /* Once the change is made, the one that it has displaced. */
} Turn;

/* Of the first that is not earlier. */
static size_t place_of(const WeftKnob *knob, int64_t time)
{
    size_t at = knob->waiting_count;
    while (at > 0 && knob->waiting[at - 1].time >= time)
        at--;
    return at;
}

static WeftStatus make_room(WeftKnob *knob, int64_t time, WeftError *err)
{
    const size_t most = WEFT_MIN(MOST_WAITING, MOST_WAITING_BYTES / WEFT_MAX(knob->size, 1));
    const size_t at = place_of(knob, time);
    if (at < knob->waiting_count && knob->waiting[at].time == time)
        return WEFT_OK;
    if (knob->waiting_count >= most)
        return weft_fail(err, WEFT_INVALID,
                         "'%s' already has %zu changes that wait for their times, which is the "
                         "most; a sendcmd script can hold more",
                         knob->param->name, most);
    return WEFT_GROW(knob->waiting, knob->waiting_capacity, knob->waiting_count + 1)
               ? WEFT_OK
               : weft_fail_memory(err);
}

/* Where the value for that time goes. */
static WeftStorage **place_for(WeftKnob *knob, int64_t time)
{
    const size_t at = place_of(knob, time);
    WeftTimedValue *place = &knob->waiting[at];
    if (at == knob->waiting_count || place->time != time) {
        memmove(place + 1, place, (knob->waiting_count++ - at) * sizeof *place);
        *place = (WeftTimedValue){time, NULL};
    }
    return &place->value;
}

static WeftStatus commit(WeftKnobs *knobs, Turn *turns, size_t count, int64_t time, WeftError *err)
{
    weft_monitor_lock(knobs->monitor);
    const bool waits = time > knobs->latest;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; waits && i < count && status == WEFT_OK; i++)
        status = make_room(turns[i].knob, time, err);
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        WeftStorage **place = waits ? place_for(turns[i].knob, time) : &turns[i].knob->next;
        WeftStorage *displaced = *place;
        *place = turns[i].value;
        turns[i].value = displaced;
    }
    weft_monitor_unlock(knobs->monitor);
    return status;
}

WeftStatus weft_knobs_change(WeftKnobs *knobs, const WeftLiveValue *values, size_t count,
                             int64_t time, WeftError *err)
{
    Turn *turns = calloc(count + 1, sizeof *turns);
    if (!turns)
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        status = weft_knob_named(knobs, values[i].option, &turns[i].knob, err);
        if (status == WEFT_OK)
            status = weft_knob_value_create(turns[i].knob, &values[i], &turns[i].value, err);
    }
    if (status == WEFT_OK)
        status = commit(knobs, turns, count, time, err);
    for (size_t i = 0; i < count; i++)
        weft_storage_unref(turns[i].value);
    free(turns);
    return status;
}

/* The filter's file may have changed in between. */
static bool is_alike(const WeftKnob *a, const WeftKnob *b)
{
    return strcmp(a->param->name, b->param->name) == 0 && a->param->type == b->param->type &&
           a->size == b->size && a->format.pixels == b->format.pixels &&
           a->bounds.low.u == b->bounds.low.u && a->bounds.high.u == b->bounds.high.u;
}

void weft_knobs_inherit(WeftKnobs *knobs, WeftKnobs *older)
{
    for (size_t i = 0; i < WEFT_MIN(knobs->count, older->count); i++) {
        WeftKnob *to = &knobs->items[i], *from = &older->items[i];
        if (!is_alike(to, from))
            continue;
        to->next = from->next;
        to->waiting = from->waiting;
        to->waiting_count = from->waiting_count;
        to->waiting_capacity = from->waiting_capacity;
        from->next = NULL;
        from->waiting = NULL;
        from->waiting_count = from->waiting_capacity = 0;
    }
}

static void take_effect(WeftKnob *knob, WeftStorage *value, int64_t time)
{
    weft_storage_unref(knob->set.value);
    knob->set = (WeftTimedValue){time, value};
}

static void take_due_changes(WeftKnob *knob, int64_t time)
{
    if (knob->next)
        take_effect(knob, knob->next, time);
    knob->next = NULL;
    size_t due = 0;
    for (; due < knob->waiting_count && knob->waiting[due].time <= time; due++)
        take_effect(knob, knob->waiting[due].value, time);
    if (due == 0)
        return;
    knob->waiting_count -= due;
    memmove(knob->waiting, knob->waiting + due, knob->waiting_count * sizeof *knob->waiting);
}

/* The script's cue, unless a change by hand came after it. */
static const WeftCue *cue_in_force(const WeftKnob *knob, int64_t time)
{
    const WeftCue *cue = weft_timeline_at(&knob->timeline, time);
    const bool is_running = cue && cue->expr && !cue->has_ended;
    return cue && (is_running || !knob->set.value || knob->set.time < cue->time) ? cue : NULL;
}

/* Returns false, with the `number`, if an expression had to be held to the option's range. */
static bool read_knob(const WeftKnob *knob, const WeftCueFrame *frame, WeftScalar *scalars,
                      WeftFrame *tables, double *number)
{
    const WeftZetaParam *param = knob->param;
    const WeftCue *cue = cue_in_force(knob, frame->time);
    WeftStorage *value = cue ? cue->value : knob->set.value ? knob->set.value : knob->initial;
    if (knob->format.pixels) {
        const size_t row = weft_format_row_bytes(knob->format.pixels, 0, knob->format.width);
        tables[knob->slot] = (WeftFrame){
            .format = knob->format,
            .planes = {{weft_knob_value_bytes(value), (ptrdiff_t)row, weft_storage_ref(value)}}};
        return true;
    }
    bool fits = true;
    scalars += knob->slot;
    if (cue && cue->expr)
        fits = fit(knob, *number = weft_cue_evaluate(cue, frame), scalars) || cue->has_ended;
    for (uint32_t i = 0; i < param->count; i++) {
        if (value)
            scalars[i] = weft_scalar_load(param->type, weft_knob_value_bytes(value), i);
        /* A range that starts at 0 promises that there is no negative zero. */
        if (weft_type_info(param->type)->is_float)
            scalars[i].f += 0.0;
    }
    return fits;
}

void weft_knobs_read(const WeftKnobControl *control, const WeftFrameClock *clock,
                     WeftScalar *scalars, WeftFrame *tables)
{
    WeftKnobs *knobs = control->knobs;
    const WeftKnob *strayed = NULL;
    double stray = 0;
    weft_monitor_lock(knobs->monitor);
    if (fabs(clock->seconds) < 9e12)
        knobs->latest = llround(clock->seconds * 1e6);
    const WeftCueFrame frame = {knobs->latest, (double)clock->index, control->width,
                                control->height};
    for (WeftKnob *knob = knobs->items; knob < knobs->items + knobs->count; knob++) {
        double number = 0;
        take_due_changes(knob, frame.time);
        if (!read_knob(knob, &frame, scalars, tables, &number) && !knob->has_warned && !strayed) {
            knob->has_warned = true;
            strayed = knob;
            stray = number;
        }
    }
    weft_monitor_unlock(knobs->monitor);
    /* Outside the lock, since the program's log may itself make a change. */
    if (strayed)
        weft_log(&knobs->log, WEFT_LOG_WARNING,
                 "%s: sendcmd gives '%s' the value %g at %.3f s, but it must be %s, and is held "
                 "to that",
                 knobs->name, strayed->param->name, stray, clock->seconds, allowed(strayed));
}
