/* Frames at any place: by the index where there is one, and otherwise by walking to them. */
#include <stdlib.h>

#include "job/reader/state.h"
#include "nodes/core/samples.h"
#include "nodes/core/video.h"

/* So few frames are sooner decoded than a long file is indexed, or a raw one opened again. */
enum { SHORT_WALK = 4 };

typedef struct Gathering {
    WeftWant *wants; /* By frame. */
    size_t *frames;  /* Each one once, */
    size_t *starts;  /* and its first want. There is one more of these. */
    size_t count;
    WeftDeliverFn deliver;
    void *user;
} Gathering;

static int compare_wants(const void *left, const void *right)
{
    const WeftWant *a = left, *b = right;
    if (a->frame != b->frame)
        return a->frame < b->frame ? -1 : 1;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

static bool sort_wants(Gathering *g, WeftArena *arena, const size_t *indices, size_t count)
{
    g->wants = WEFT_NEW(arena, WeftWant, count);
    g->frames = WEFT_NEW(arena, size_t, count);
    g->starts = WEFT_NEW(arena, size_t, count + 1);
    if (!g->wants || !g->frames || !g->starts)
        return false;
    for (size_t i = 0; i < count; i++)
        g->wants[i] = (WeftWant){indices[i], i};
    qsort(g->wants, count, sizeof *g->wants, compare_wants);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || g->wants[i].frame != g->wants[i - 1].frame)
            g->frames[g->count++] = g->wants[i].frame;
        g->starts[g->count] = i + 1;
    }
    return true;
}

static WeftStatus hand_over(void *user, const size_t *which, const WeftFrame *frame, WeftError *err)
{
    const Gathering *g = user;
    const size_t *start = &g->starts[which - g->frames];
    return g->deliver(g->user, frame, &g->wants[start[0]], start[1] - start[0], err);
}

static WeftStatus fail_beyond(const WeftReader *reader, size_t frame, size_t count, WeftError *err)
{
    return weft_fail(err, WEFT_END, "%s: there is no frame %zu; the video has %zu",
                     reader->input.url, frame, count);
}

static WeftStatus walk_to(WeftReader *reader, Gathering *g, const size_t *which, WeftError *err)
{
    WeftFlow **flow = &reader->selection.walk;
    const bool is_bare = reader->selection.use == WEFT_FRAMES_ONE_BY_ONE;
    if (*flow && ((*flow)->position > *which ||
                  (is_bare && reader->is_raw && *which - (*flow)->position > SHORT_WALK)))
        weft_flow_drop(flow);
    if (!*flow && *which >= SHORT_WALK && !(is_bare && reader->is_raw))
        weft_log(&(WeftLog){reader->device_desc.log, reader->device_desc.log_user}, WEFT_LOG_DEBUG,
                 "%s: decoding from the start to reach frame %zu", reader->input.url, *which);
    WeftStatus status = *flow ? WEFT_OK : weft_flow_start(reader, is_bare, *which, flow, err);
    while (status == WEFT_OK && *flow && (*flow)->position <= *which) {
        WeftPacket *packet;
        const size_t number = (*flow)->position;
        status = weft_flow_take(reader, *flow, &packet, err);
        if (status == WEFT_END)
            return fail_beyond(reader, *which, number, err);
        if (status == WEFT_OK && number == *which)
            status = hand_over(g, which, weft_video_frame(packet), err);
        else if (status == WEFT_OK && number == 0) /* A kernel takes its tags from its first. */
            status = g->deliver(g->user, weft_video_frame(packet), &(WeftWant){0}, 0, err);
        weft_packet_unref(packet);
    }
    return status;
}

static WeftStatus walk(WeftReader *reader, Gathering *g, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < g->count && status == WEFT_OK; i++)
        status = walk_to(reader, g, &g->frames[i], err);
    if (status != WEFT_OK && status != WEFT_END)
        weft_flow_drop(&reader->selection.walk);
    return status;
}

static WeftStatus jump(WeftReader *reader, Gathering *g, WeftError *err)
{
    size_t count;
    weft_av_index_times(reader->lanes.index, &count);
    if (g->frames[g->count - 1] >= count)
        return fail_beyond(reader, g->frames[g->count - 1], count, err);
    weft_flow_drop(&reader->selection.walk);
    const WeftAvVisit visit = {
        .frames = g->frames, .count = g->count, .take = hand_over, .user = g};
    WeftStatus status = weft_lanes_visit(reader, &visit, err);
    if (status != WEFT_END && status != WEFT_DAMAGED)
        return status;

    /* The jump itself may be at fault, so what a job would make of these frames decides. */
    weft_log(&(WeftLog){reader->device_desc.log, reader->device_desc.log_user}, WEFT_LOG_DEBUG,
             "after a jump: %s", err->message);
    status = walk(reader, g, err);
    if (status == WEFT_OK || status == WEFT_END) {
        weft_lanes_close(&reader->lanes);
        reader->lanes = (WeftLanes){.stream = reader->selection.stream, .is_tried = true};
        reader->selection.doubts_times = true;
    }
    return status;
}

static WeftStatus gather(WeftReader *reader, Gathering *g, WeftError *err)
{
    const WeftSelection *selection = &reader->selection;
    const size_t last = g->frames[g->count - 1];
    if (selection->times && !selection->doubts_times && last >= selection->count)
        return fail_beyond(reader, last, selection->count, err);
    if (selection->use != WEFT_FRAMES_ONE_BY_ONE || (!reader->lanes.is_tried && last < SHORT_WALK))
        return walk(reader, g, err);
    const WeftStatus status = weft_lanes_open(reader, err);
    if (status != WEFT_OK && status != WEFT_DAMAGED)
        return status;
    return reader->lanes.index ? jump(reader, g, err) : walk(reader, g, err);
}

WeftStatus weft_reader_gather(WeftReader *reader, const size_t *indices, size_t count,
                              WeftDeliverFn deliver, void *user, WeftError *err)
{
    if (count == 0)
        return WEFT_OK;
    WeftArena arena = {0};
    Gathering g = {.deliver = deliver, .user = user};
    const WeftStatus status =
        sort_wants(&g, &arena, indices, count) ? gather(reader, &g, err) : weft_fail_memory(err);
    weft_arena_release(&arena);
    return status;
}

WeftStatus weft_reader_can_seek(WeftReader *reader, int *out, WeftError *err)
{
    *out = 0;
    WeftError fault;
    WeftStatus status = weft_reader_expect(reader, WEFT_AV_VIDEO, err);
    if (status != WEFT_OK || reader->is_pipe || reader->selection.use != WEFT_FRAMES_ONE_BY_ONE)
        return status;
    status = weft_lanes_open(reader, &fault);
    *out = status == WEFT_OK && (reader->lanes.index || reader->is_raw);
    return status == WEFT_OK || status == WEFT_DAMAGED
               ? WEFT_OK
               : weft_fail(err, status, "%s", fault.message);
}

typedef struct Packets {
    WeftReader *reader;
    WeftPacket **out;
    size_t count;
    WeftStorage *storage; /* Of a place for every frame, so that together they are one array. */
    uint8_t *places;
} Packets;

/* Zeroed if the frames are no such array, or memory is short, and they then lie apart. */
static WeftFrame place_for(Packets *packets, size_t slot)
{
    const WeftSelection *selection = &packets->reader->selection;
    const WeftVideoFormat *format = &selection->format.video;
    const size_t bytes = weft_frame_bytes(&(WeftFrame){.format = *format});
    const bool is_array = format->pixels->planes == 1 || format->pixels->model == WEFT_MODEL_RGB;
    if (!is_array || !selection->filters || packets->count < 2 ||
        packets->count > SIZE_MAX / 2 / bytes)
        return (WeftFrame){0};
    if (!packets->storage)
        packets->storage = weft_storage_allocate(packets->count * bytes, (void **)&packets->places);
    return packets->storage
               ? weft_frame_laid_out(format, NULL, packets->places + slot * bytes, packets->storage)
               : (WeftFrame){0};
}

static WeftStatus deliver_packets(void *user, const WeftFrame *frame, const WeftWant *wants,
                                  size_t count, WeftError *err)
{
    Packets *packets = user;
    WeftReader *reader = packets->reader;
    WeftFlow **converter = &reader->selection.converter;
    WeftFrame made = {0};
    WeftStatus status = WEFT_OK;
    if (reader->selection.use == WEFT_FRAMES_ONE_BY_ONE) {
        status = *converter ? WEFT_OK : weft_flow_of_filters(reader, converter, err);
        const WeftFrame place = count ? place_for(packets, wants->slot) : (WeftFrame){0};
        if (status == WEFT_OK)
            status = weft_flow_apply(reader, *converter, frame, wants->frame, &place, &made, err);
        if (status != WEFT_OK)
            weft_flow_drop(converter);
        frame = &made;
    }
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        weft_packet_unref(packets->out[wants[i].slot]);
        status = weft_reader_export(reader, frame, &packets->out[wants[i].slot], err);
    }
    weft_frame_release(&made);
    return status;
}

WeftStatus weft_reader_frames(WeftReader *reader, const size_t *indices, size_t count,
                              WeftPacket **out, WeftError *err)
{
    WeftError fault;
    for (size_t i = 0; i < count; i++)
        out[i] = NULL;
    WeftStatus status = weft_reader_expect(reader, WEFT_AV_VIDEO, err);
    Packets packets = {.reader = reader, .out = out, .count = count};
    if (status == WEFT_OK)
        status = weft_reader_gather(reader, indices, count, deliver_packets, &packets,
                                    err ? err : &fault);
    weft_storage_unref(packets.storage);
    for (size_t i = 0; i < count && status != WEFT_OK; i++) {
        weft_packet_unref(out[i]);
        out[i] = NULL;
    }
    return status;
}
