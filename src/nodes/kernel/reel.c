#include "nodes/kernel/reel.h"

#include <stdlib.h>

#include "plan/live/knobs.h"

/* Where the scalars of a control start among a frame's settings. */
static size_t first_setting(const WeftPlan *plan, size_t control)
{
    size_t first = 0;
    for (size_t i = 0; i < control; i++)
        if (weft_knob_control(&plan->controls[i]))
            first += weft_knob_control(&plan->controls[i])->scalar_count;
    return first;
}

#include "media/transfer.h"

bool weft_reel_init(WeftReel *reel, const WeftPlan *plan)
{
    *reel = (WeftReel){.plan = plan, .window = (size_t)plan->back + 1 + (size_t)plan->ahead};
    reel->held = calloc(plan->input_count * reel->window + 1, sizeof *reel->held);
    reel->setting_count = first_setting(plan, plan->control_count);
    reel->settings = calloc(reel->setting_count * reel->window + 1, sizeof *reel->settings);
    reel->tables = calloc(plan->table_count + 1, sizeof *reel->tables);
    return reel->held && reel->settings && reel->tables;
}

static void drop_pixels(WeftHeld *held)
{
    weft_frame_release(&held->frame);
    for (int p = 0; p < WEFT_MAX_PLANES; p++) {
        weft_storage_unref(held->uploaded[p]);
        held->uploaded[p] = NULL;
    }
}

void weft_reel_release(WeftReel *reel)
{
    for (size_t i = 0; reel->held && i < reel->plan->input_count * reel->window; i++)
        drop_pixels(&reel->held[i]);
    free(reel->held);
    free(reel->settings);
    free(reel->tables);
}

static WeftHeld *place_of(const WeftReel *reel, size_t input, int64_t frame)
{
    return &reel->held[input * reel->window + (size_t)frame % reel->window];
}

/* Of the frame that `held` belongs to. */
static WeftScalar *settings_of(const WeftReel *reel, const WeftHeld *held, size_t control)
{
    const size_t place = (size_t)(held - reel->held) % reel->window;
    return &reel->settings[place * reel->setting_count + first_setting(reel->plan, control)];
}

/* Once for each frame, so that every pass, and every later look at it, finds the same values. */
static void read_live_options(WeftReel *reel)
{
    for (size_t i = 0; i < reel->plan->control_count; i++) {
        const WeftKnobControl *control = weft_knob_control(&reel->plan->controls[i]);
        if (!control)
            continue;
        const WeftHeld *held = place_of(reel, control->input, reel->given);
        weft_knobs_read(control, &held->clock, settings_of(reel, held, i), reel->tables);
        for (size_t k = 0; k < control->table_count; k++) {
            WeftHeld *place = place_of(reel, control->first_table + k, reel->given);
            drop_pixels(place);
            place->frame = reel->tables[k];
        }
    }
}

WeftStatus weft_reel_give(WeftReel *reel, const WeftRunnerInput *inputs, WeftError *err)
{
    for (size_t i = 0; i < reel->plan->input_count - reel->plan->table_count; i++) {
        /* The kernels check no bounds, so only this stands between them and a wrong frame. */
        const WeftVideoFormat *given = &inputs[i].frame->format, *planned = &reel->plan->inputs[i];
        if (given->pixels != planned->pixels || given->width != planned->width ||
            given->height != planned->height)
            return weft_fail(err, WEFT_FAILED,
                             "a frame is not of the size and format that was planned for");
        WeftHeld *place = place_of(reel, i, reel->given);
        drop_pixels(place);
        weft_frame_ref(&place->frame, inputs[i].frame);
        place->clock = (WeftFrameClock){inputs[i].seconds, inputs[i].index, given->fields,
                                        inputs[i].frame->peak_nits};
    }
    read_live_options(reel);
    reel->given++;
    return WEFT_OK;
}

void weft_reel_advance(WeftReel *reel, WeftFrame *made)
{
    const WeftPlan *plan = reel->plan;
    const WeftFrame *first = &weft_reel_at(reel, 0, 0)->frame;
    made->time = first->time;
    made->duration = first->duration;
    made->extra = weft_storage_ref(first->extra);
    const bool is_as_bright = weft_transfer_keeps_hdr_data(plan->inputs[0].colour.transfer,
                                                           plan->info.output.colour.transfer);
    made->peak_nits = is_as_bright ? first->peak_nits : 0;
    for (size_t i = 0; i < plan->input_count && reel->made >= plan->pixels_back; i++)
        drop_pixels(place_of(reel, i, reel->made - plan->pixels_back));
    reel->made++;
}

WeftHeld *weft_reel_at(const WeftReel *reel, size_t input, uint32_t moment)
{
    int64_t frame = reel->made;
    for (; moment; moment = reel->plan->moments[moment - 1].then) {
        frame += reel->plan->moments[moment - 1].offset;
        frame = WEFT_MIN(WEFT_MAX(frame, 0), reel->given - 1);
    }
    return place_of(reel, input, frame);
}

WeftScalar weft_reel_uniform(const WeftReel *reel, const WeftUniform *uniform)
{
    const WeftHeld *held = weft_reel_at(reel, uniform->input, uniform->moment);
    const WeftFrameClock *clock = &held->clock;
    if (uniform->kind == WEFT_UNIFORM_TIME)
        return (WeftScalar){.f = (float)clock->seconds};
    if (uniform->kind == WEFT_UNIFORM_FIRST)
        return (WeftScalar){.u = reel->made == 0};
    if (uniform->kind == WEFT_UNIFORM_INDEX)
        return (WeftScalar){.i = (int32_t)(uint32_t)clock->index};
    if (uniform->kind == WEFT_UNIFORM_PEAK)
        return (WeftScalar){.f = (float)clock->peak_nits};
    const WeftControl *control = &reel->plan->controls[uniform->control];
    if (weft_knob_control(control))
        return settings_of(reel, held, uniform->control)[uniform->slot];
    double values[WEFT_MAX_CONTROL_VALUES] = {0};
    control->evaluate(control->state, clock, values);
    return weft_option_value(uniform, values[uniform->slot]);
}

WeftPlane weft_plane_share(const WeftPlane *whole, const WeftShare *share)
{
    return (WeftPlane){whole->data + share->row * whole->stride + share->byte,
                       share->upside_down ? -whole->stride : whole->stride,
                       weft_storage_ref(whole->storage)};
}
