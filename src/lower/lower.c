#include "lower/lowering.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

WeftStatus weft_lower_blame(WeftLowering *l, const WeftElement *element, WeftStatus status)
{
    if (status == WEFT_NO_MEMORY || strchr(l->err->message, '\n'))
        return status;
    return weft_fail_within(l->err, status, "%s", element->filter.place);
}

const char *weft_lower_keep_text(WeftLowering *l, WeftText *text)
{
    const char *kept =
        text->failed ? NULL : weft_arena_string(l->arena, text->data ? text->data : "", text->size);
    weft_text_release(text);
    return kept;
}

void weft_av_format_describe(const WeftAvFormat *format, char *out, size_t size)
{
    if (format->kind == WEFT_AV_AUDIO && format->sample_format)
        snprintf(out, size, "%" PRId32 " Hz %s %s", format->sample_rate,
                 format->layout ? format->layout : "", format->sample_format);
    else if (format->kind == WEFT_AV_VIDEO && format->foreign)
        snprintf(out, size, "%" PRId32 "x%" PRId32 " %s", format->video.width, format->video.height,
                 format->foreign);
    else if (format->kind == WEFT_AV_VIDEO && format->video.pixels)
        weft_video_format_describe(&format->video, out, size);
    else
        snprintf(out, size, "%s", weft_kind_name(format->kind));
}

/* Puts the filters that stand a stream upright between it and one of its readers. Each reader gets
 * its own, so that a flip costs nothing beside that reader's other filters. */
static WeftStatus stand_upright(WeftLowering *l, WeftPort *port)
{
    static const char *const turns[2][2] = {{"cclock_flip", "cclock"}, {"clock", "clock_flip"}};
    const WeftElement *element = port->element;
    if (!element->source || element->keep_orientation || weft_port_kind(*port) != WEFT_AV_VIDEO)
        return WEFT_OK;
    const WeftAvStreamInfo *info = weft_element_stream(element);
    WeftFilterDesc steps[3];
    size_t count = 0;
    if (info->transpose)
        steps[count++] =
            (WeftFilterDesc){.name = "transpose", .options = turns[info->hflip][info->vflip]};
    if (!info->transpose && info->hflip)
        steps[count++] = (WeftFilterDesc){.name = "hflip"};
    if (!info->transpose && info->vflip)
        steps[count++] = (WeftFilterDesc){.name = "vflip"};
    if (info->other_degrees != 0) {
        const char *angle = weft_arena_printf(l->arena, "%" PRId64 "*PI/180000",
                                              (int64_t)(info->other_degrees * 1000));
        if (!angle)
            return weft_fail_memory(l->err);
        steps[count++] = (WeftFilterDesc){.name = "rotate", .options = angle};
    }
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        steps[i].place = "the display matrix";
        status = weft_description_append(l->description, &steps[i], port, l->err);
    }
    return status;
}

static WeftStatus apply_display_matrices(WeftLowering *l)
{
    WeftStatus status = WEFT_OK;
    const size_t written = l->description->element_count;
    for (size_t i = 0; i < written; i++) {
        WeftElement *element = l->description->elements[i];
        for (size_t pad = 0; pad < element->pads.input_count && status == WEFT_OK; pad++)
            status = stand_upright(l, &element->inputs[pad]);
    }
    for (size_t i = 0; i < l->route_count && status == WEFT_OK; i++)
        if (!weft_route_takes_packets(&l->routes[i]))
            status = stand_upright(l, &l->routes[i].track->from);
    return status;
}

WeftStatus weft_lower_check(WeftDescription *description, const WeftLowerDesc *desc, WeftError *err)
{
    WeftLowering l = {
        .description = description, .desc = desc, .arena = &description->arena, .err = err};
    return weft_lower_routes(&l);
}

WeftStatus weft_lower_settle(WeftDescription *description, const WeftLowerDesc *desc,
                             WeftLowering **out, WeftError *err)
{
    WeftLowering *l = *out = WEFT_NEW(&description->arena, WeftLowering, 1);
    if (!l)
        return weft_fail_memory(err);
    *l = (WeftLowering){
        .description = description, .desc = desc, .arena = &description->arena, .err = err};
    WeftStatus status = weft_lower_routes(l);
    if (status == WEFT_OK)
        status = apply_display_matrices(l);
    if (status == WEFT_OK)
        status = weft_lower_commands(l);
    for (bool again = true; again && status == WEFT_OK;) {
        status = weft_lower_wiring(l);
        if (status == WEFT_OK)
            status = weft_lower_retiming(l);
        if (status == WEFT_OK)
            status = weft_lower_kernels(l);
        if (status == WEFT_OK)
            status = weft_lower_groups(l);
        if (status == WEFT_OK)
            status = weft_lower_relays(l, &again);
        if (status == WEFT_OK && !again)
            status = weft_lower_formats(l, &again);
    }
    if (status == WEFT_OK)
        status = weft_lower_endings(l);
    return status == WEFT_OK && desc->chunking ? weft_lower_chunking(l) : status;
}

WeftFrameUse weft_lowering_frame_use(const WeftLowering *lowering)
{
    unsigned traits = 0;
    WeftPort last = {lowering->description->elements[0], 0};
    for (size_t i = 0; i < lowering->group_count; i++) {
        const WeftGroup *group = lowering->groups[i];
        if (!group->native || group->input_count != 1 || group->gate || group->drops_first ||
            !weft_port_equal(group->inputs[0], last))
            return WEFT_FRAMES_RETIMED;
        for (size_t k = 0; k < group->member_count; k++)
            traits |= lowering->memos[group->members[k]->index].traits;
        last = group->outputs[0];
    }
    return traits & (WEFT_TRAIT_PAST | WEFT_TRAIT_FUTURE) ? WEFT_FRAMES_COMPARED
                                                          : WEFT_FRAMES_ONE_BY_ONE;
}

WeftStatus weft_lower_into(WeftLowering *lowering, WeftLowered *lowered, WeftError *err)
{
    lowering->err = err;
    return weft_lower_build(lowering, lowered);
}

WeftStatus weft_lower(WeftDescription *description, const WeftLowerDesc *desc, WeftLowered *out,
                      WeftError *err)
{
    *out =
        (WeftLowered){.device = desc->shared_device, .shares_device = desc->shared_device != NULL};
    WeftLowering *l;
    WeftStatus status = weft_lower_settle(description, desc, &l, err);
    if (status == WEFT_OK)
        status = weft_network_create(&desc->graph, &out->graph, err);
    if (status == WEFT_OK)
        status = weft_lower_build(l, out);
    return status == WEFT_OK ? weft_lower_choose_device(l, out) : status;
}

void weft_lowered_release(WeftLowered *lowered)
{
    weft_network_destroy(lowered->graph);
    if (!lowered->shares_device)
        weft_device_destroy(lowered->device);
    *lowered = (WeftLowered){0};
}

WeftAvProgress weft_part_progress(const WeftPart *part)
{
    const WeftRoute *first = &part->routes[0];
    if (first->sink->av)
        return weft_av_output_progress(first->sink->av);
    const WeftQueueStats taken = weft_node_queue_stats(first->end, 0);
    WeftAvProgress progress = {.frames = taken.packets};
    if (first->sink->plain != WEFT_PLAIN_NULL)
        progress.bytes = taken.bytes;
    if (taken.last_key != WEFT_NO_TIME) {
        const WeftRational rate = first->format.frame_rate;
        const WeftRational base = weft_stream_time_base(weft_node_input(first->end, 0));
        progress.position_s = weft_time_seconds(taken.last_key, base) +
                              (rate.num > 0 ? (double)rate.den / rate.num : 0);
    }
    return progress;
}
