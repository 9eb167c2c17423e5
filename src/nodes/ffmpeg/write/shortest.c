/* -shortest: the node that ends an output's tracks together. It stands before the encoders, where
 * frames are still in the order of their times and sound can be cut to the sample. */
#include <stdlib.h>

#include "nodes/ffmpeg/write/writing.h"

typedef struct Lane {
    AVRational base;
    bool is_sound; /* And decoded. */
    int64_t end_us;
    /* Sound waits until the others have passed its end, or are known to stop short of it. */
    WeftPacket *held;
} Lane;

typedef struct Cutter {
    int64_t limit_us;
    AVFrame *frame;
    size_t count;
    Lane lanes[];
} Cutter;

static WeftStatus send_held(WeftNode *node, Cutter *cutter, size_t index, WeftError *err)
{
    Lane *lane = &cutter->lanes[index];
    WeftPacket *packet = lane->held;
    lane->held = NULL;
    if (lane->end_us <= cutter->limit_us)
        return weft_node_emit(node, index, packet, err);

    AVFrame *frame = cutter->frame;
    int code = weft_av_frame_from(packet, frame);
    const int64_t time = frame->pts != AV_NOPTS_VALUE ? frame->pts : packet->key;
    weft_packet_unref(packet);
    if (code < 0)
        return weft_fail_memory(err);
    const int64_t samples =
        weft_av_from_us(av_sat_sub64(cutter->limit_us, weft_av_to_us(time, lane->base)),
                        (AVRational){1, frame->sample_rate});
    if (samples <= 0) {
        av_frame_unref(frame);
        return WEFT_OK;
    }
    frame->nb_samples = (int)WEFT_MIN(frame->nb_samples, samples);
    return weft_av_emit_frame(node, index, frame, NULL, err);
}

/* No input gives anything more before `now_us`. */
static WeftStatus catch_up(WeftNode *node, Cutter *cutter, int64_t now_us, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < cutter->count && status == WEFT_OK; i++) {
        const Lane *lane = &cutter->lanes[i];
        if (lane->held && WEFT_MIN(lane->end_us, cutter->limit_us) <= now_us)
            status = send_held(node, cutter, i, err);
        if (!lane->held && now_us != INT64_MAX)
            weft_node_advance(node, i, weft_av_from_us(now_us, lane->base) - 1);
    }
    return status;
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Cutter *cutter = self;
    Lane *lane = &cutter->lanes[step->input];
    const int64_t now_us = weft_av_to_us(step->packet->key, lane->base);
    if (now_us >= cutter->limit_us) {
        weft_node_finish(node);
        return WEFT_OK;
    }
    WeftStatus status = lane->held ? send_held(node, cutter, step->input, err) : WEFT_OK;
    if (status != WEFT_OK)
        return status;

    WeftTiming timing = weft_packet_timing(step->packet);
    if (timing.time == WEFT_NO_TIME)
        timing.time = step->packet->key;
    const int64_t end = av_sat_add64(timing.time, WEFT_MAX(timing.duration, 1));
    lane->end_us = WEFT_MAX(lane->end_us, weft_av_to_us(end, lane->base));
    if (lane->is_sound)
        lane->held = weft_packet_ref(step->packet);
    else
        status = weft_node_emit(node, step->input, weft_packet_ref(step->packet), err);
    return status == WEFT_OK ? catch_up(node, cutter, now_us, err) : status;
}

static WeftStatus input_ended(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)node;
    (void)err;
    Cutter *cutter = self;
    cutter->limit_us = WEFT_MIN(cutter->limit_us, cutter->lanes[step->input].end_us);
    return WEFT_OK;
}

static WeftStatus flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    return catch_up(node, self, INT64_MAX, err);
}

static void destroy(void *self)
{
    Cutter *cutter = self;
    for (size_t i = 0; i < cutter->count; i++)
        weft_packet_unref(cutter->lanes[i].held);
    av_frame_free(&cutter->frame);
    free(cutter);
}

static const WeftNodeClass shortest_class = {.name = "shortest",
                                             .process = process,
                                             .input_ended = input_ended,
                                             .flush = flush,
                                             .destroy = destroy};

static bool takes_part(const WeftAvTrack *track)
{
    return track->kind <= WEFT_AV_AUDIO && !weft_av_track_is_cover(track);
}

WeftStatus weft_av_shortest_add(WeftNetwork *graph, WeftAvOutput *output, WeftStream **streams,
                                WeftError *err)
{
    size_t count = 0;
    for (size_t i = 0; i < output->track_count; i++)
        count += takes_part(output->tracks[i]);
    if (!output->shortest || count < 2)
        return WEFT_OK;
    WeftArena *arena = &output->scope.av->arena;
    WeftStream **inputs = WEFT_NEW(arena, WeftStream *, count);
    WeftStreamDesc *outputs = WEFT_NEW(arena, WeftStreamDesc, count);
    Cutter *cutter = calloc(1, sizeof *cutter + count * sizeof *cutter->lanes);
    if (!inputs || !outputs || !cutter || !(cutter->frame = av_frame_alloc())) {
        free(cutter);
        return weft_fail_memory(err);
    }
    cutter->limit_us = INT64_MAX;
    for (size_t i = 0; i < output->track_count; i++) {
        const WeftAvTrack *track = output->tracks[i];
        if (!takes_part(track))
            continue;
        const WeftRational base = weft_stream_time_base(streams[i]);
        inputs[cutter->count] = streams[i];
        outputs[cutter->count] =
            (WeftStreamDesc){.type = weft_stream_type(streams[i]), .time_base = base};
        cutter->lanes[cutter->count++] = (Lane){
            .base = weft_av_q(base), .is_sound = track->kind == WEFT_AV_AUDIO && track->codec};
    }
    const WeftNodeDesc desc = {.kind = &shortest_class,
                               .self = cutter,
                               .line_up = WEFT_LINE_UP_MERGE,
                               .inputs = inputs,
                               .input_count = count,
                               .outputs = outputs,
                               .output_count = count};
    WeftNode *node;
    const WeftStatus status = weft_network_add(graph, &desc, &node, err);
    for (size_t i = 0, lane = 0; i < output->track_count && status == WEFT_OK; i++)
        if (takes_part(output->tracks[i]))
            streams[i] = weft_node_output(node, lane++);
    return status;
}
