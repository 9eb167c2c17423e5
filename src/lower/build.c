/* Adding the nodes, once everything about them is settled. */
#include <inttypes.h>
#include <string.h>

#include "lower/lowering.h"
#include "nodes/core/flow.h"
#include "nodes/kernel/kernel_node.h"

typedef struct Builder {
    WeftLowering *l;
    WeftLowered *out;
    WeftNetwork *graph;
    WeftError *err;
    WeftPart **tail;
    WeftNode **readers; /* One for each source, or NULL while nothing reads it. */
} Builder;

static const WeftRational microsecond = {1, 1000000};

/* Records the node that was just added, if `status` says that it was. */
static WeftStatus record(Builder *b, WeftStatus status, const WeftPart *part)
{
    if (status != WEFT_OK)
        return status;
    WeftPart *kept = part->title ? weft_arena_copy(b->l->arena, part, sizeof *part) : NULL;
    WeftStream **inputs = WEFT_NEW(b->l->arena, WeftStream *, part->input_count);
    if (!kept || !inputs)
        return weft_fail_memory(b->err);
    /* A sink's node may read its encoders, which are not parts. */
    for (size_t i = 0; i < part->input_count; i++)
        inputs[i] = part->inputs ? part->inputs[i] : weft_node_input(part->node, i);
    kept->inputs = inputs;
    *b->tail = kept;
    b->tail = &kept->next;
    return WEFT_OK;
}

/* Records a node that steers `*stream`, and moves `*stream` to its output. */
static WeftStatus record_flow(Builder *b, WeftStatus status, WeftPartKind kind, WeftNode *node,
                              const char *title, WeftStream **stream)
{
    if (status == WEFT_OK)
        *stream = weft_node_output(node, 0);
    const WeftPart part = {
        .kind = kind, .node = node, .title = title, .input_count = 1, .output_count = 1};
    return record(b, status, &part);
}

static WeftStatus add_cut(Builder *b, const WeftAvSpan *span, int64_t offset_us,
                          WeftStream **stream)
{
    if (!span->has_start && !span->has_duration && offset_us == 0)
        return WEFT_OK;
    const WeftRational base = weft_stream_time_base(*stream);
    const int64_t end_us = span->start_us + span->duration_us;
    const WeftTrimDesc desc = {
        .has_start = span->has_start,
        .has_end = span->has_duration,
        .start = weft_time_rescale(span->start_us, microsecond, base, WEFT_ROUND_NEAREST),
        .end = span->includes_end
                   ? weft_time_rescale(end_us, microsecond, base, WEFT_ROUND_DOWN) + 1
                   : weft_time_rescale(end_us, microsecond, base, WEFT_ROUND_NEAREST),
        .shift =
            weft_time_rescale(offset_us - span->start_us, microsecond, base, WEFT_ROUND_NEAREST),
    };
    WeftNode *node = NULL;
    const WeftStatus status = weft_trim_add(b->graph, *stream, &desc, &node, b->err);
    return record_flow(b, status, WEFT_PART_TIMING, node, "cut and shift to the times asked for",
                       stream);
}

static WeftStatus add_limit(Builder *b, int64_t frames, WeftStream **stream)
{
    const WeftTrimDesc desc = {.has_count = true, .count = (uint64_t)frames};
    WeftNode *node = NULL;
    const WeftStatus status = weft_trim_add(b->graph, *stream, &desc, &node, b->err);
    const char *title = weft_arena_printf(b->l->arena, "stop after %" PRId64 " frame%s", frames,
                                          frames == 1 ? "" : "s");
    return record_flow(b, status, WEFT_PART_TIMING, node, title, stream);
}

static WeftStatus need_device(Builder *b)
{
    return b->out->device ? WEFT_OK
                          : weft_device_open(&b->l->desc->device, &b->out->device, b->err);
}

static WeftStatus add_puller(Builder *b, const WeftSource *source, WeftPart *part)
{
    const WeftPuller *puller = &source->puller;
    const WeftStatus status = puller->use_device ? need_device(b) : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    if (puller->use_device) {
        puller->use_device(puller->user, b->out->device);
        part->source_device = b->out->device;
    }
    part->gives = &source->info.streams[0].format;
    return weft_pull_add(b->graph, source->info.url, part->gives, puller, &part->node, b->err);
}

static WeftStatus add_reader(Builder *b, WeftSource *source)
{
    WeftPart part = {
        .kind = WEFT_PART_READ,
        .title = weft_arena_printf(b->l->arena, "%s (%s)", source->info.url, source->info.format),
        .output_count = source->info.stream_count,
    };
    WeftStatus status;
    if (source->av) {
        status = weft_av_demux_add(b->graph, source->av, &part.node, b->err);
    } else if (source->puller.next) {
        status = add_puller(b, source, &part);
    } else {
        status = weft_raw_source_add(b->graph, source->raw, &part.node, b->err);
        source->raw = NULL;
        part.gives = &source->info.streams[0].format;
    }
    b->readers[source->index] = part.node;
    return record(b, status, &part);
}

/* The stream's packets, or from our own reader its frames. */
static WeftStatus read_stream(Builder *b, const WeftElement *element, WeftStream **out)
{
    WeftSource *source = element->source;
    *out = source->feed;
    if (source->is_feed && !source->puller.next)
        return WEFT_OK;
    const WeftStatus status = b->readers[source->index] ? WEFT_OK : add_reader(b, source);
    if (status == WEFT_OK)
        *out = weft_node_output(b->readers[source->index], element->stream);
    return status;
}

static WeftStatus add_decoded(Builder *b, const WeftElement *element)
{
    const WeftSource *source = element->source;
    WeftVertex *vertex = weft_vertex_of(b->l, element);
    WeftEdge *edge = &vertex->edges[0];
    WeftStatus status = read_stream(b, element, &edge->stream);
    if (status != WEFT_OK)
        return status;
    if (!source->av) {
        const WeftAvSpan span = {.has_duration = source->desc.span.has_duration,
                                 .duration_us = source->desc.span.duration_us,
                                 .includes_end = source->desc.span.includes_end};
        status = add_cut(b, &span, source->desc.offset_us, &edge->stream);
        if (status != WEFT_OK || source->desc.read_rate == 0)
            return status;
        WeftNode *node = NULL;
        status = weft_pace_add(b->graph, edge->stream, &node, b->err);
        return record_flow(b, status, WEFT_PART_TIMING, node, "keep to real time", &edge->stream);
    }
    WeftPart part = {
        .kind = WEFT_PART_DECODE,
        .title = weft_arena_printf(b->l->arena, "%zu:%zu (%s)", source->index, element->stream,
                                   weft_element_stream(element)->codec),
        .input_count = 1,
        .output_count = 1,
        .gives = &edge->format,
    };
    status = weft_av_decode_add(b->graph, vertex->decoder, edge->stream, &part.node, b->err);
    if (status == WEFT_OK)
        edge->stream = weft_node_output(part.node, 0);
    return record(b, status, &part);
}

static WeftStatus add_rate(Builder *b, const WeftRateDesc *desc, WeftStream **stream)
{
    WeftNode *node = NULL;
    const WeftStatus status = weft_rate_add(b->graph, *stream, desc, &node, b->err);
    const char *title =
        weft_arena_printf(b->l->arena, "%sdrop frames to make %" PRId32 "/%" PRId32 " fps",
                          desc->never_repeats ? "" : "repeat and ", desc->rate.num, desc->rate.den);
    return record_flow(b, status, WEFT_PART_RATE, node, title, stream);
}

static bool has_own_kernel(const WeftRoute *route)
{
    return route->converts && !route->folded;
}

/* Whether only kernels look at the port's pixels. The timing nodes on the way to them do not. */
static bool stays_on_card(const WeftLowering *l, WeftPort port)
{
    for (size_t i = 0; i < l->route_count; i++)
        if (weft_port_equal(l->routes[i].track->from, port) && !has_own_kernel(&l->routes[i]) &&
            !l->routes[i].sink->takes_card)
            return false;
    for (size_t i = 0; i < l->group_count; i++)
        for (size_t k = 0; !l->groups[i]->native && k < l->groups[i]->input_count; k++)
            if (weft_port_equal(l->groups[i]->inputs[k], port))
                return false;
    return true;
}

static WeftStatus add_cue(Builder *b, WeftPort port)
{
    WeftPart part;
    const WeftStatus status = weft_lower_add_cue(b->l, b->graph, port, &part);
    return part.node ? record(b, status, &part) : status;
}

static WeftStatus add_frames(Builder *b, WeftElement *element)
{
    if (element->source->is_feed)
        element->source->may_be_on_card = stays_on_card(b->l, (WeftPort){element, 0});
    WeftStream **stream = &weft_vertex_of(b->l, element)->edges[0].stream;
    const WeftRateDesc rate = {.rate = element->highest_rate,
                               .input_rate = weft_element_stream(element)->format.frame_rate,
                               .never_repeats = true};
    WeftStatus status = add_decoded(b, element);
    if (status == WEFT_OK)
        status = add_cue(b, (WeftPort){element, 0});
    if (status == WEFT_OK && rate.rate.num)
        status = add_rate(b, &rate, stream);
    if (status == WEFT_OK && element->has_frame_limit)
        status = add_limit(b, element->frame_limit, stream);
    return status;
}

static WeftStatus add_kernel(Builder *b, WeftKernelNodeDesc desc, WeftPart *part)
{
    const WeftStatus status = part->title ? need_device(b) : weft_fail_memory(b->err);
    if (status != WEFT_OK)
        return status;
    desc.name = part->title;
    desc.device = b->out->device;
    desc.capture = b->l->desc->capture;
    desc.debugging = b->l->desc->debugging;
    desc.stays_on_card = desc.stays_on_card && !desc.debugging;
    desc.skips = b->l->desc->chunking != NULL;
    desc.need_count = desc.skips ? weft_av_pass_need_count(&b->l->desc->chunking->pass) : 0;
    desc.follows_size =
        weft_has_only_taps(b->l->description) && !b->l->description->given.function_count;
    return weft_kernel_node_add(b->graph, &desc, &part->node, b->err);
}

/* A kernel gives one frame for each of its first input, so a limit can be applied before it. */
static bool can_limit_early(const WeftRoute *route)
{
    return route && route->track->desc.has_frame_limit && !route->track->constant_rate &&
           !route->sink->desc.span.has_start;
}

/* The route whose limit is applied before the group, or NULL. */
static const WeftRoute *limited_route(const WeftLowering *l, const WeftGroup *group)
{
    if (!group || !group->native || group->gate || group->drops_first || group->looks_ahead)
        return NULL;
    const WeftRoute *route = weft_edge_of(l, group->outputs[0])->route;
    return can_limit_early(route) ? route : NULL;
}

/* Adds the node that makes the frames that the gate needs, and moves `inputs` to its outputs. */
static WeftStatus add_gate(Builder *b, const WeftGroup *group, WeftStream **inputs,
                           WeftKernelNodeDesc *kernel)
{
    const WeftFilterTiming *timing = weft_filter_timing(group->gate->native);
    WeftPart part = {.kind = WEFT_PART_TIMING,
                     .input_count = group->input_count,
                     .output_count = group->input_count};
    WeftStatus status;
    if (timing->per_field) {
        part.title = "give each frame twice, once for each field";
        status = weft_fields_add(b->graph, inputs[0], &part.node, b->err);
    } else if (timing->sync != WEFT_SYNC_FIRST) {
        const WeftSyncDesc desc = {.has_main = timing->sync == WEFT_SYNC_MAIN,
                                   .side_lapses = timing->skips_after,
                                   .shortest = timing->shortest,
                                   .heeds_bounds = b->l->desc->is_island &&
                                                   weft_element_may_lack(group->gate, 1)};
        part.title = weft_arena_printf(b->l->arena, "line up the inputs of %s, until the %s ends",
                                       group->gate->filter.name,
                                       desc.shortest      ? "shortest"
                                       : desc.side_lapses ? "first"
                                                          : "longest");
        status = weft_sync_add(b->graph, inputs, group->input_count, &desc, &part.node, b->err);
        kernel->optional = desc.has_main ? group->gate->native : NULL;
    } else {
        return WEFT_OK;
    }
    for (size_t i = 0; i < group->input_count && status == WEFT_OK; i++)
        inputs[i] = weft_node_output(part.node, i);
    return record(b, status, &part);
}

static WeftStatus add_group_kernel(Builder *b, const WeftGroup *group, WeftStream **inputs,
                                   WeftPart *part)
{
    WeftKernelNodeDesc desc = {.chain = &group->chain,
                               .inputs = inputs,
                               .stays_on_card = stays_on_card(b->l, group->outputs[0])};
    part->port = group->outputs[0];
    const WeftRoute *limited = limited_route(b->l, group);
    WeftStatus status = WEFT_OK;
    if (limited)
        status = add_limit(b, limited->track->desc.frame_limit, &inputs[0]);
    else if (group->gate)
        status = add_gate(b, group, inputs, &desc);
    return status == WEFT_OK ? add_kernel(b, desc, part) : status;
}

static WeftStatus drop_first_frame(Builder *b, WeftStream **stream)
{
    const WeftTrimDesc desc = {.skip = 1};
    WeftNode *node = NULL;
    const WeftStatus status = weft_trim_add(b->graph, *stream, &desc, &node, b->err);
    return record_flow(b, status, WEFT_PART_TIMING, node, "drop the first frame", stream);
}

static const char *group_title(WeftLowering *l, const WeftGroup *group)
{
    WeftText text = {0};
    for (size_t i = 0; i < group->member_count; i++) {
        weft_text_printf(&text, "%s", i ? "," : "");
        const WeftElement *member = group->members[i];
        /* The label leaves out a Zeta filter's source text. */
        if (member->native && member->filter.options &&
            strncmp(member->filter.options, "source=", 7) == 0)
            weft_text_printf(&text, "%s", weft_filter_label(member->native));
        else
            weft_element_write(member, &text);
    }
    return weft_lower_keep_text(l, &text);
}

static WeftStatus add_group_node(Builder *b, const WeftGroup *group, WeftStream **inputs,
                                 WeftPart *part)
{
    if (part->kind == WEFT_PART_KERNEL)
        return add_group_kernel(b, group, inputs, part);
    if (part->kind == WEFT_PART_FUNCTION)
        return weft_call_add(b->graph, inputs[0], group->members[0]->function, part->gives,
                             &part->node, b->err);
    if (weft_chunking_skips(b->l, group))
        weft_av_filters_skip(group->filters);
    return weft_av_filters_add(b->graph, group->filters, inputs, &part->node, b->err);
}

static WeftStatus add_group(Builder *b, const WeftGroup *group)
{
    WeftStream **inputs = WEFT_NEW(b->l->arena, WeftStream *, group->input_count);
    if (!inputs)
        return weft_fail_memory(b->err);
    for (size_t i = 0; i < group->input_count; i++)
        inputs[i] = weft_edge_of(b->l, group->inputs[i])->stream;
    const WeftEdge *first = group->output_count ? weft_edge_of(b->l, group->outputs[0]) : NULL;
    WeftPart part = {
        .kind = group->native                 ? WEFT_PART_KERNEL
                : group->members[0]->function ? WEFT_PART_FUNCTION
                                              : WEFT_PART_LIBAVFILTER,
        .title = group_title(b->l, group),
        .input_count = group->input_count,
        .output_count = group->output_count,
        .gives = first ? &first->format : NULL,
        .filters = group->members,
        .filter_count = group->member_count,
    };
    WeftStatus status = add_group_node(b, group, inputs, &part);
    for (size_t i = 0; i < group->output_count && status == WEFT_OK; i++)
        weft_edge_of(b->l, group->outputs[i])->stream = weft_node_output(part.node, i);
    status = record(b, status, &part);
    for (size_t i = 0; i < group->output_count && status == WEFT_OK; i++)
        status = add_cue(b, group->outputs[i]);
    if (status == WEFT_OK && group->drops_first)
        status = drop_first_frame(b, &weft_edge_of(b->l, group->outputs[0])->stream);
    return status;
}

static WeftStatus add_conversion(Builder *b, const WeftRoute *route, WeftStream **stream)
{
    const WeftChain chain = {
        .inputs = &weft_edge_of(b->l, route->track->from)->format.video,
        .input_count = 1,
        .output = &route->format.video,
        .output_why = route->convert_why,
        .no_fuse = b->l->desc->no_fuse,
        .dither = route->track->dither,
    };
    const bool range_only = chain.output->pixels == chain.inputs->pixels;
    const char *range = weft_video_is_full_range(chain.output) ? "full range" : "limited range";
    WeftPart part = {
        .kind = WEFT_PART_KERNEL,
        .title = weft_arena_printf(b->l->arena, "convert to %s",
                                   range_only ? range : chain.output->pixels->name),
        .input_count = 1,
        .output_count = 1,
        .gives = &route->format,
        .port = route->track->from,
    };
    const WeftKernelNodeDesc desc = {
        .chain = &chain, .inputs = stream, .stays_on_card = route->sink->takes_card};
    const WeftStatus status = add_kernel(b, desc, &part);
    if (status == WEFT_OK)
        *stream = weft_node_output(part.node, 0);
    return record(b, status, &part);
}

static bool keeps_times(const WeftDescription *description)
{
    return description->source_count && description->sources[0]->desc.keep_times;
}

static WeftStatus add_constant_rate(Builder *b, const WeftRoute *route, WeftStream **stream)
{
    const WeftRateDesc desc = {
        .rate = route->format.frame_rate,
        .input_rate = weft_edge_of(b->l, route->track->from)->format.frame_rate,
        .keep_start = keeps_times(b->l->description),
        .never_repeats = route->track->never_repeats,
        .length = route->track->frame_length,
        .shed = route->sink->info.constant_rate
                    ? NULL
                    : &weft_av_live_counts(b->l->description->av)->dropped_frames,
    };
    return add_rate(b, &desc, stream);
}

/* The nodes between a track's last filter and its sink. FFmpeg's sinks cut for themselves. */
static WeftStatus add_route(Builder *b, const WeftRoute *route, WeftStream **stream)
{
    const WeftTrack *track = route->track;
    if (weft_route_takes_packets(route))
        return read_stream(b, track->from.element, stream);
    const WeftEdge *edge = weft_edge_of(b->l, track->from);
    *stream = edge->stream;
    const bool own_kernel = has_own_kernel(route);
    bool limited = limited_route(b->l, weft_vertex_of(b->l, track->from.element)->group) != NULL;
    WeftStatus status = WEFT_OK;
    if (own_kernel && !limited && can_limit_early(route)) {
        status = add_limit(b, track->desc.frame_limit, stream);
        limited = true;
    }
    if (status == WEFT_OK && own_kernel)
        status = add_conversion(b, route, stream);
    if (status == WEFT_OK && !route->av)
        status = add_cut(b, &route->sink->desc.span, 0, stream);
    if (status == WEFT_OK && track->constant_rate)
        status = add_constant_rate(b, route, stream);
    if (status == WEFT_OK && !route->av && !limited && track->desc.has_frame_limit)
        status = add_limit(b, track->desc.frame_limit, stream);
    return status;
}

static WeftStatus add_writer(Builder *b, const WeftRoute *first, WeftStream *const *streams,
                             WeftNode **out)
{
    const WeftSink *sink = first->sink;
    if (sink->av)
        return weft_av_mux_add(b->graph, sink->av, streams, out, b->err);
    if (sink->taker)
        return weft_take_add(b->graph, streams[0], sink->taker, sink->origin, out, b->err);
    if (sink->plain == WEFT_PLAIN_NULL)
        return weft_null_sink_add(b->graph, streams[0], out, b->err);
    const WeftRawSinkDesc desc = {
        .path = weft_url_path(sink->desc.url, 1),
        .container = sink->plain == WEFT_PLAIN_Y4M ? WEFT_RAW_Y4M : WEFT_RAW_VIDEO,
        .format = first->format.video,
        .rate = first->format.frame_rate,
    };
    return weft_raw_sink_add(b->graph, streams[0], &desc, out, b->err);
}

static WeftStatus add_sink(Builder *b, WeftRoute *routes)
{
    WeftSink *sink = routes->sink;
    if (sink->is_tap && !sink->taker)
        return add_route(b, routes, &sink->tapped);
    WeftStream **streams = WEFT_NEW(b->l->arena, WeftStream *, sink->track_count);
    if (!streams)
        return weft_fail_memory(b->err);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < sink->track_count && status == WEFT_OK; i++)
        status = add_route(b, &routes[i], &streams[i]);
    WeftPart part = {
        .kind = WEFT_PART_WRITE,
        .title = weft_arena_printf(b->l->arena, "%s (%s)", sink->info.url, sink->info.format),
        .inputs = streams,
        .input_count = sink->track_count,
        .routes = routes,
        .route_count = sink->track_count,
    };
    if (status == WEFT_OK)
        status = add_writer(b, routes, streams, &part.node);
    for (size_t i = 0; i < sink->track_count; i++)
        routes[i].end = part.node;
    if (status == WEFT_OK && sink->desc.is_pushed)
        sink->tapped = weft_node_output(part.node, 0);
    return record(b, status, &part);
}

WeftStatus weft_lower_build(WeftLowering *l, WeftLowered *out)
{
    const WeftDescription *description = l->description;
    Builder b = {.l = l,
                 .out = out,
                 .graph = out->graph,
                 .err = l->err,
                 .tail = &out->parts,
                 .readers = WEFT_NEW(l->arena, WeftNode *, description->source_count)};
    if (!b.readers)
        return weft_fail_memory(l->err);
    WeftStatus status = WEFT_OK;
    const char *device = l->desc->device.name;
    if (device && strcmp(device, "auto") != 0)
        status = need_device(&b);
    for (size_t i = 0; i < description->element_count && status == WEFT_OK; i++)
        if (description->elements[i]->source && l->vertices[i].edges[0].readers)
            status = add_frames(&b, description->elements[i]);
    for (size_t i = 0; i < l->group_count && status == WEFT_OK; i++)
        status = add_group(&b, l->groups[i]);
    for (size_t i = 0; i < l->route_count && status == WEFT_OK; i += l->routes[i].sink->track_count)
        status = add_sink(&b, &l->routes[i]);
    return status;
}
