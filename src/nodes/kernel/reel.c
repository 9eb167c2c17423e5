#include "nodes/kernel/reel.h"

#include <stdlib.h>

#include "media/transfer.h"

bool weft_reel_init(WeftReel *reel, const WeftPlan *plan)
{
    *reel = (WeftReel){.plan = plan, .window = (size_t)plan->back + 1 + (size_t)plan->ahead};
    reel->held = calloc(plan->input_count * reel->window + 1, sizeof *reel->held);
    return reel->held != NULL;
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
}

static WeftHeld *place_of(const WeftReel *reel, size_t input, int64_t frame)
{
    return &reel->held[input * reel->window + (size_t)frame % reel->window];
}

WeftStatus weft_reel_give(WeftReel *reel, const WeftRunnerInput *inputs, WeftError *err)
{
    for (size_t i = 0; i < reel->plan->input_count; i++) {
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
    const WeftFrameClock *clock = &weft_reel_at(reel, uniform->input, uniform->moment)->clock;
    if (uniform->kind == WEFT_UNIFORM_TIME)
        return (WeftScalar){.f = (float)clock->seconds};
    if (uniform->kind == WEFT_UNIFORM_FIRST)
        return (WeftScalar){.u = reel->made == 0};
    if (uniform->kind == WEFT_UNIFORM_INDEX)
        return (WeftScalar){.i = (int32_t)(uint32_t)clock->index};
    if (uniform->kind == WEFT_UNIFORM_PEAK)
        return (WeftScalar){.f = (float)clock->peak_nits};
    const WeftControl *control = &reel->plan->controls[uniform->control];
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
