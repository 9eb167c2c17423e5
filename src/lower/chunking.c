/* Finding the video of a job in chunks, and putting a cue after each of its sources. */
#include <string.h>

#include "lower/lowering.h"
#include "nodes/core/stand_in.h"

WeftStatus weft_chunking_refuse(WeftError *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    weft_vfail(err, WEFT_INVALID, format, args);
    va_end(args);
    return weft_fail_within(err, WEFT_INVALID, "--resume");
}

static bool is_cover(const WeftRoute *route)
{
    const WeftElement *element = route->track->from.element;
    return element->source && weft_element_stream(element)->is_cover;
}

static WeftStatus find_video(WeftLowering *l, const WeftRoute **out)
{
    *out = NULL;
    for (size_t i = 0; i < l->route_count; i++) {
        const WeftRoute *route = &l->routes[i];
        if (route->track->desc.kind != WEFT_AV_VIDEO || route->copied || is_cover(route))
            continue;
        if (*out)
            return weft_chunking_refuse(l->err, "more than one video is encoded; make each in a "
                                                "job of its own");
        *out = route;
    }
    return *out ? WEFT_OK
                : weft_chunking_refuse(l->err, "no video is encoded, and only that is cut into "
                                               "chunks; leave --resume out");
}

/* The others would be given stand-ins. */
static WeftStatus check_readers(WeftLowering *l, const WeftRoute *video, const bool *makes_video)
{
    for (size_t i = 0; i < l->filter_count; i++) {
        const WeftElement *filter = l->filters[i];
        for (size_t pad = 0; !makes_video[filter->index] && pad < filter->pads.input_count; pad++)
            if (makes_video[filter->inputs[pad].element->index])
                return weft_chunking_refuse(l->err, "%s (%s) reads the video for another purpose",
                                            filter->filter.name, filter->filter.place);
    }
    for (const WeftRoute *route = l->routes; route < l->routes + l->route_count; route++)
        if (route != video && !weft_route_takes_packets(route) &&
            makes_video[route->track->from.element->index])
            return weft_chunking_refuse(l->err, "another stream is made from the video's sources");
    return WEFT_OK;
}

static bool is_decoded_plainly(const WeftElement *element)
{
    for (size_t i = 0; i < element->decoder_options.count; i++)
        if (strcmp(element->decoder_options.items[i].name, "threads") != 0)
            return false;
    return true;
}

/* With no `points`, it only counts them. */
static size_t list_points(WeftLowering *l, const bool *makes_video, WeftCuePoint *points)
{
    size_t count = 0;
    for (size_t i = 0; i < l->description->element_count; i++) {
        WeftElement *element = l->description->elements[i];
        const WeftGroup *group = l->vertices[i].group;
        const bool begins = element->source || (group && group->input_count == 0);
        for (size_t pad = 0; makes_video[i] && begins && pad < element->pads.output_count; pad++) {
            if (!element->source && !l->vertices[i].edges[pad].leaves_group)
                continue;
            if (points)
                points[count] = (WeftCuePoint){
                    .port = {element, pad},
                    .name = element->source
                                ? weft_arena_printf(l->arena, "%zu:%zu", element->source->index,
                                                    element->stream)
                                : group->members[0]->filter.name,
                    .may_be_listed = element->source && is_decoded_plainly(element)};
            count++;
        }
    }
    return count;
}

static WeftStatus place_cues(WeftLowering *l, WeftChunking *chunking)
{
    const size_t count = list_points(l, chunking->makes_video, NULL);
    if (!(chunking->points = WEFT_NEW(l->arena, WeftCuePoint, count)))
        return weft_fail_memory(l->err);
    list_points(l, chunking->makes_video, chunking->points);
    if (chunking->cues)
        return count == chunking->pass.cue_count
                   ? WEFT_OK
                   : weft_chunking_refuse(l->err, "the inputs have changed during the run");
    chunking->pass.cue_count = count;
    if (!(chunking->cues = WEFT_NEW(l->arena, WeftAvCue, count)))
        return weft_fail_memory(l->err);
    for (size_t i = 0; i < count; i++)
        chunking->cues[i].first = WEFT_NO_NEED;
    return WEFT_OK;
}

static void follow_read_streams(const WeftLowering *l)
{
    for (size_t i = 0; i < l->description->element_count; i++) {
        const WeftElement *element = l->description->elements[i];
        if (!element->source)
            continue;
        bool is_read = l->vertices[i].edges[0].readers > 0;
        for (size_t k = 0; k < l->route_count; k++)
            is_read |= l->routes[k].track->from.element == element;
        if (is_read)
            weft_av_input_follow(element->source->av, element->stream);
    }
}

WeftStatus weft_lower_chunking(WeftLowering *l)
{
    WeftChunking *chunking = l->desc->chunking;
    const WeftRoute *video;
    WeftStatus status = find_video(l, &video);
    if (status != WEFT_OK || !video)
        return status;
    bool *makes_video = WEFT_NEW(l->arena, bool, l->description->element_count);
    if (!(chunking->makes_video = makes_video))
        return weft_fail_memory(l->err);
    makes_video[video->track->from.element->index] = true;
    for (size_t i = l->filter_count; i-- > 0;) {
        const WeftElement *filter = l->filters[i];
        for (size_t pad = 0; makes_video[filter->index] && pad < filter->pads.input_count; pad++)
            makes_video[filter->inputs[pad].element->index] = true;
    }
    status = weft_lower_check_chunkable(l, makes_video);
    if (status == WEFT_OK)
        status = check_readers(l, video, makes_video);
    if (status == WEFT_OK)
        status = place_cues(l, chunking);
    if (status != WEFT_OK)
        return status;
    follow_read_streams(l);
    chunking->track = video->av;
    status = weft_av_track_set_pass(video->av, &chunking->pass, l->err);
    return status == WEFT_INVALID ? weft_fail_within(l->err, status, "--resume") : status;
}

/* A frame's peak reaches a kernel as its time does. */
static bool heeds_peak(const WeftLowering *l)
{
    for (size_t i = 0; i < l->filter_count; i++) {
        const WeftElement *filter = l->filters[i];
        const char *name = filter->filter.name;
        if ((strcmp(name, "tonemap") == 0 || strcmp(name, "tosdr") == 0 ||
             strcmp(name, "zeta") == 0) &&
            (!filter->native || (l->memos[filter->index].traits & WEFT_TRAIT_TIME)))
            return true;
    }
    return false;
}

WeftStatus weft_lower_add_cue(WeftLowering *l, WeftNetwork *graph, WeftPort port, WeftPart *out)
{
    WeftChunking *chunking = l->desc->chunking;
    *out = (WeftPart){.kind = WEFT_PART_TIMING, .input_count = 1, .output_count = 1};
    for (size_t i = 0; chunking && i < chunking->pass.cue_count; i++) {
        WeftCuePoint *point = &chunking->points[i];
        if (!weft_port_equal(point->port, port))
            continue;
        WeftEdge *edge = weft_edge_of(l, port);
        const WeftSource *source = port.element->source;
        out->title = "skip to each chunk";
        const WeftAvCueDesc desc = {
            .cue = &chunking->cues[i],
            .name = point->name ? weft_arena_printf(l->arena, "cue %s", point->name) : NULL,
            .frames = edge->stream,
            .number = i,
            .pass = &chunking->pass,
            .heeds_peak = heeds_peak(l),
            .opened = source ? source->av : NULL,
            .input = source ? &source->desc : NULL,
            .stream = port.element->stream,
            .decoder = &weft_vertex_of(l, port.element)->decoder_desc};
        const WeftStatus status =
            desc.name ? weft_av_cue_add(graph, l->description->av, &desc, &point->node, l->err)
                      : weft_fail_memory(l->err);
        if (status != WEFT_OK)
            return status;
        out->node = point->node;
        edge->stream = weft_node_output(point->node, 0);
    }
    return WEFT_OK;
}
