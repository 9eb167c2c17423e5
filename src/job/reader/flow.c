/* A stream and its filters, lowered as a job's are. */
#include <stdlib.h>
#include <string.h>

#include "job/arguments/translation.h"
#include "job/reader/state.h"
#include "nodes/ffmpeg/audio.h"
#include "nodes/kernel/kernel_node.h"

enum { CANCEL_CHECK_NS = 20000000 };

static WeftFlow *create_flow(WeftReader *reader)
{
    WeftFlow *flow = calloc(1, sizeof *flow);
    if (!flow)
        return NULL;
    const WeftDeviceDesc *device = &reader->device_desc;
    const WeftLog log = {device->log, device->log_user};
    /* With one thread more than there are cores, a decoder never leaves one idle. */
    const uint32_t spare = device->threads > 1;
    flow->description.av_desc = (WeftAvDesc){
        .log = log, .threads = WEFT_MIN(device->threads + spare, 16), .cancel = &reader->cancelled};
    flow->desc =
        (WeftLowerDesc){.device = *device, .graph = {.threads = device->threads, .log = log}};
    return flow;
}

void weft_flow_drop(WeftFlow **flow)
{
    if (!*flow)
        return;
    weft_network_destroy((*flow)->lowered.graph);
    weft_description_release(&(*flow)->description);
    free(*flow);
    *flow = NULL;
}

static WeftStatus keep_if(WeftStatus status, WeftFlow **flow)
{
    if (status != WEFT_OK)
        weft_flow_drop(flow);
    return status;
}

static WeftStatus read_alone(void *user, uint64_t offset, void *data, size_t size, WeftError *err)
{
    const WeftReader *reader = user;
    weft_monitor_lock(reader->read_monitor);
    WeftStatus status = weft_reader_check_cancel(reader, err);
    if (status == WEFT_OK)
        status = reader->input.read(reader->input.user, offset, data, size, err);
    weft_monitor_unlock(reader->read_monitor);
    return status;
}

WeftStatus weft_flow_open(WeftReader *reader, int64_t start_us, WeftFlow **out, WeftError *err)
{
    const WeftInputDesc *input = &reader->input;
    *out = start_us ? NULL : reader->unread;
    if (*out) {
        reader->unread = NULL;
        return WEFT_OK;
    }
    if (reader->is_pipe)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "%s: a pipe can be read only once, and in order; save it to a file first",
                         input->url);
    if (!(*out = create_flow(reader)))
        return weft_fail_memory(err);
    WeftAvInputDesc desc = reader->opening;
    desc.bytes = input->bytes;
    desc.read = input->read ? read_alone : NULL;
    desc.read_user = reader;
    desc.size_in_bytes = input->size;
    desc.span = (WeftAvSpan){.start_us = start_us, .has_start = start_us != 0};
    desc.offset_us = start_us;
    WeftStatus status =
        weft_description_add_source(&(*out)->description, &desc, &(*out)->source, err);
    if (weft_atomic_load(&reader->cancelled)) /* Probing may have stopped short, and not said so. */
        status = weft_reader_check_cancel(reader, err);
    if (status == WEFT_OK)
        status = weft_reader_check_args(reader, err);
    if (status == WEFT_OK && (*out)->source->info.stream_count < reader->stream_count)
        status = weft_fail(err, WEFT_IO, "%s: it has changed since it was opened", input->url);
    return keep_if(status, out);
}

/* Lowering stands a stream upright by what it finds here. */
static bool orient(WeftFlow *flow, const WeftAvStreamInfo *like)
{
    WeftAvInputInfo *info = &flow->source->info;
    WeftAvStreamInfo *streams = weft_arena_copy(&flow->description.arena, info->streams,
                                                info->stream_count * sizeof *streams);
    if (!streams)
        return false;
    WeftAvStreamInfo *stream = &streams[flow->end.element->stream];
    stream->transpose = like->transpose;
    stream->hflip = like->hflip;
    stream->vflip = like->vflip;
    stream->other_degrees = like->other_degrees;
    info->streams = streams;
    return true;
}

WeftStatus weft_flow_feed(WeftReader *reader, const WeftAvStreamInfo *stream, WeftFlow **out,
                          WeftError *err)
{
    WeftFlow *flow = *out = create_flow(reader);
    if (!flow) {
        weft_fail_memory(err);
        return WEFT_NO_MEMORY;
    }
    WeftFeedDesc desc = {.name = reader->input.url, .format = stream->format};
    desc.format.foreign = NULL;
    WeftStatus status = weft_description_add_feed(&flow->description, &desc, &flow->source, err);
    if (status == WEFT_OK) {
        flow->end = (WeftPort){flow->source->streams[0], 0};
        status = orient(flow, stream) ? WEFT_OK : weft_fail_memory(err);
    }
    return keep_if(status, out);
}

WeftStatus weft_flow_add_filters(WeftFlow *flow, const char *filters, WeftError *err)
{
    WeftTranslation translation = {.description = &flow->description,
                                   .arena = &flow->description.arena,
                                   .log = &flow->desc.graph.log,
                                   .err = err};
    const WeftOption option = {.written = "filters", .text = filters};
    return filters ? weft_translate_chain(&translation, &option, NULL, &flow->end) : WEFT_OK;
}

WeftStatus weft_flow_settle(WeftFlow *flow, const WeftFormat *pixels, WeftError *err)
{
    WeftDescription *description = &flow->description;
    const WeftStatus status =
        weft_description_add_tap(description, flow->source->info.url, flow->end, &flow->tap, err);
    if (status != WEFT_OK)
        return status;
    flow->tap->pixels = pixels;
    return weft_lower_settle(description, &flow->desc, &flow->lowering, err);
}

WeftStatus weft_flow_of_filters(WeftReader *reader, WeftFlow **out, WeftError *err)
{
    const WeftSelection *selection = &reader->selection;
    WeftStatus status = weft_flow_feed(reader, &reader->streams[selection->stream], out, err);
    if (status == WEFT_OK)
        status = weft_flow_add_filters(*out, selection->filters, err);
    if (status == WEFT_OK)
        status = weft_flow_settle(*out, NULL, err);
    return keep_if(status, out);
}

static WeftStatus build(WeftReader *reader, WeftFlow *flow, WeftError *err)
{
    WeftLowered *lowered = &flow->lowered;
    WeftStatus status = weft_network_create(&flow->desc.graph, &lowered->graph, err);
    if (status == WEFT_OK && flow->source->is_feed) {
        const WeftStreamDesc desc = weft_av_stream_desc(&flow->source->info.streams[0].format);
        WeftInlet *inlet;
        status = weft_inlet_add(lowered->graph, &desc, &inlet, err);
        flow->source->feed = status == WEFT_OK ? weft_inlet_stream(inlet) : NULL;
    }
    lowered->device = reader->device;
    if (status == WEFT_OK)
        status = weft_lower_into(flow->lowering, lowered, err);
    reader->device = lowered->device;
    return status;
}

WeftStatus weft_flow_start(WeftReader *reader, bool is_bare, size_t from, WeftFlow **out,
                           WeftError *err)
{
    const WeftSelection *selection = &reader->selection;
    const WeftAvStreamInfo *stream = &reader->streams[selection->stream];
    const bool jumps = is_bare && reader->is_raw && (int64_t)from < stream->frames;
    const int64_t start_us = jumps ? weft_reader_microseconds(reader, (int64_t)from) : 0;
    WeftStatus status = weft_flow_open(reader, start_us, out, err);
    WeftFlow *flow = *out;
    if (!flow)
        return status;
    flow->position = jumps ? from : 0;
    flow->end = (WeftPort){flow->source->streams[selection->stream], 0};
    if (is_bare)
        status = orient(flow, &(WeftAvStreamInfo){0}) ? WEFT_OK : weft_fail_memory(err);
    else
        status = weft_flow_add_filters(flow, selection->filters, err);
    if (status == WEFT_OK)
        status = weft_flow_settle(flow, NULL, err);
    if (status == WEFT_OK)
        status = build(reader, flow, err);
    if (status == WEFT_OK)
        status = weft_outlet_add(flow->lowered.graph, flow->tap->tapped, &flow->outlet, err);
    if (status == WEFT_OK) {
        weft_outlet_defer_damage(flow->outlet);
        status = weft_network_start(flow->lowered.graph, err);
    }
    return keep_if(status, out);
}

WeftStatus weft_flow_take(WeftReader *reader, WeftFlow *flow, WeftPacket **out, WeftError *err)
{
    *out = NULL;
    WeftStatus status;
    do {
        status = weft_reader_check_cancel(reader, err);
        if (status == WEFT_OK)
            status = weft_outlet_take(flow->outlet, CANCEL_CHECK_NS, out, err);
    } while (status == WEFT_TIMED_OUT);
    flow->position += status == WEFT_OK;
    if (status != WEFT_END)
        return status;
    /* A file that shrank while it was mapped is found out only as the nodes close. */
    status = weft_network_wait_done(flow->lowered.graph, -1, err);
    return status == WEFT_OK ? weft_fail(err, WEFT_END, "the stream has ended") : status;
}

WeftStatus weft_flow_apply(WeftReader *reader, WeftFlow *flow, const WeftFrame *frame,
                           size_t number, const WeftFrame *offered, WeftFrame *out, WeftError *err)
{
    *out = (WeftFrame){0};
    /* Only here may a network share this flag, which one that runs would set if it failed. */
    flow->desc.graph.cancel = &reader->cancelled;
    WeftStatus status = flow->lowered.graph ? WEFT_OK : build(reader, flow, err);
    if (status != WEFT_OK)
        return status;
    const WeftRational base = flow->source->info.streams[0].format.time_base;
    weft_frame_ref(out, frame);
    for (const WeftPart *part = flow->lowered.parts; part && status == WEFT_OK; part = part->next) {
        WeftFrame given = *out;
        const WeftRunnerInput input = {&given, weft_time_seconds(given.time, base),
                                       (int64_t)number};
        status = weft_kernel_node_apply(part->node, &input, part->next ? NULL : offered, out, err);
        weft_frame_release(&given);
    }
    return status;
}
