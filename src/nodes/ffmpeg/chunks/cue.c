/* The node that sends stand-ins for a source's frames, up to the first that a chunk needs.
 *
 * Its first input is the job's own stream. With a listing it takes only one frame from that, as the
 * likeness of all the stand-ins, and the true frames come from a second input that starts late. */
#include <inttypes.h>
#include <stdlib.h>

#include "nodes/ffmpeg/chunks/listing.h"

enum { MOST_IN_A_STEP = 64 };

typedef struct Cue {
    WeftAvCue *cue;
    int64_t next; /* The frame to send. */
    WeftPacket *model;
    int64_t end;     /* Of a still picture. */
    bool needs_peak; /* It is heeded, and the first frame has one. */
    size_t number, need_count;
    int64_t needs[];
} Cue;

/* Sends the packet's likeness as the next frame, and keeps that as the model. */
static WeftStatus send_stand_in(WeftNode *node, Cue *cue, const WeftPacket *packet,
                                WeftTiming timing, WeftError *err)
{
    WeftPacket *copy = weft_packet_retime(packet, timing, weft_node_next_key(node, 0, timing.time));
    if (cue->need_count)
        cue->needs[cue->number] = cue->next;
    cue->next++;
    if (!copy || !weft_av_make_stand_in(copy, cue->needs, cue->need_count)) {
        weft_packet_unref(copy);
        return weft_fail_memory(err);
    }
    if (cue->cue->listing) {
        copy->bytes = WEFT_STAND_IN_BYTES;
        weft_packet_unref(cue->model);
        cue->model = weft_packet_ref(copy);
    }
    return weft_node_emit(node, 0, copy, err);
}

static bool owes_stand_ins(const Cue *cue)
{
    return cue->model && cue->cue->listing &&
           cue->next < WEFT_MIN(cue->cue->first, cue->cue->listing->frame_count);
}

static WeftStatus send_stand_ins(WeftNode *node, Cue *cue, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (int i = 0; i < MOST_IN_A_STEP && status == WEFT_OK && owes_stand_ins(cue); i++)
        status =
            send_stand_in(node, cue, cue->model, cue->cue->listing->frames[cue->next].timing, err);
    weft_node_again(node);
    return status;
}

/* As damage, which counts only if the chunk needs the frame. */
static WeftStatus fail_astray(const WeftNode *node, Cue *cue, WeftError *err)
{
    cue->cue->has_strayed = true;
    return weft_fail(err, WEFT_DAMAGED,
                     "%s: frame %" PRId64 " is not the one that its packets tell",
                     weft_node_name(node), cue->next);
}

/* A stream may state it only at its start, and then only a decoder that began there knows it. */
static WeftStatus fail_without_peak(const WeftNode *node, Cue *cue, WeftError *err)
{
    weft_log(
        weft_node_log(node), WEFT_LOG_WARNING,
        "the video's HDR data is not at every key frame, so chunks decode it from its start; "
        "that costs less with a larger --chunk-length, and nothing with a filter's own 'peak'");
    return fail_astray(node, cue, err);
}

static WeftStatus repeat_still(WeftNode *node, Cue *cue, WeftError *err)
{
    WeftTiming timing = weft_packet_timing(cue->model);
    timing.time = av_sat_add64(timing.time, cue->next * timing.duration);
    if (timing.time >= cue->end || !weft_node_wanted(node, 0))
        return WEFT_OK;
    weft_node_again(node);
    if (cue->next < cue->cue->first)
        return send_stand_in(node, cue, cue->model, timing, err);
    cue->next++;
    const int64_t key = weft_node_next_key(node, 0, timing.time);
    return weft_node_emit(node, 0, weft_packet_retime(cue->model, timing, key), err);
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Cue *cue = self;
    const WeftAvListing *listing = cue->cue->listing;
    const WeftTiming timing = weft_packet_timing(step->packet);
    if (cue->cue->is_still) {
        cue->model = weft_packet_ref(step->packet);
        weft_node_finish(node);
        return WEFT_OK;
    }
    if (!listing && cue->next < cue->cue->first)
        return send_stand_in(node, cue, step->packet, timing, err);
    if (!listing)
        return weft_node_emit(node, 0, weft_packet_ref(step->packet), err);
    if (step->input == 0) {
        if (timing.time != listing->frames[0].timing.time)
            return fail_astray(node, cue, err);
        cue->model = weft_packet_ref(step->packet);
        cue->needs_peak &= weft_av_states_peak(step->packet);
        weft_node_close_input(node, 0);
        return WEFT_OK;
    }
    if (owes_stand_ins(cue))
        return send_stand_ins(node, cue, err);
    const WeftTiming due = listing->frames[WEFT_MIN(cue->next, listing->frame_count - 1)].timing;
    if (cue->next == cue->cue->first && timing.time < due.time)
        return WEFT_OK;
    if (!cue->model || cue->next == listing->frame_count || timing.time != due.time ||
        timing.duration != due.duration)
        return fail_astray(node, cue, err);
    if (cue->needs_peak && !weft_av_states_peak(step->packet))
        return fail_without_peak(node, cue, err);
    cue->next++;
    return weft_node_emit(node, 0, weft_packet_ref(step->packet), err);
}

static WeftStatus flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    Cue *cue = self;
    if (cue->cue->is_still)
        return cue->model ? repeat_still(node, cue, err) : WEFT_OK;
    if (owes_stand_ins(cue))
        return send_stand_ins(node, cue, err);
    const WeftAvListing *listing = cue->cue->listing;
    return listing && cue->next < listing->frame_count ? fail_astray(node, cue, err) : WEFT_OK;
}

static WeftStatus open_node(WeftNode *node, void *self, WeftError *err)
{
    (void)self, (void)err;
    weft_node_choose_input(node, 0);
    return WEFT_OK;
}

static void close_node(WeftNode *node, void *self)
{
    (void)node;
    weft_packet_unref(((Cue *)self)->model);
}

WeftStatus weft_av_cue_add(WeftNetwork *graph, WeftAv *av, const WeftAvCueDesc *desc,
                           WeftNode **out, WeftError *err)
{
    static const WeftNodeClass kind = {.name = "cue",
                                       .open = open_node,
                                       .process = process,
                                       .flush = flush,
                                       .close = close_node,
                                       .destroy = free};
    WeftStream *inputs[2] = {desc->frames};
    const WeftAvListing *listing = desc->cue->listing;
    const WeftStatus status = listing && desc->cue->first < listing->frame_count
                                  ? weft_av_listed_frames_add(graph, av, desc, &inputs[1], err)
                                  : weft_av_is_looped_still(desc, &desc->cue->is_still, err);
    if (status != WEFT_OK)
        return status;
    const size_t need_count = weft_av_pass_need_count(desc->pass);
    Cue *cue = calloc(1, sizeof *cue + need_count * sizeof *cue->needs);
    if (!cue)
        return weft_fail_memory(err);
    cue->cue = desc->cue;
    cue->number = desc->number;
    cue->needs_peak = desc->heeds_peak;
    if (desc->cue->is_still)
        cue->end =
            weft_av_cut(&desc->opened->span, weft_av_q(weft_stream_time_base(desc->frames))).end;
    cue->need_count = need_count;
    for (size_t i = 0; i < need_count; i++)
        cue->needs[i] = WEFT_NO_NEED;
    const WeftStreamDesc output = {.type = weft_stream_type(desc->frames),
                                   .time_base = weft_stream_time_base(desc->frames)};
    const WeftNodeDesc node = {.kind = &kind,
                               .self = cue,
                               .name = desc->name,
                               .line_up = WEFT_LINE_UP_ARRIVAL,
                               .inputs = inputs,
                               .input_count = inputs[1] ? 2 : 1,
                               .outputs = &output,
                               .output_count = 1};
    return weft_network_add(graph, &node, out, err);
}
