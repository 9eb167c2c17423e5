#include "graph/bmf/added.h"

#include <stdlib.h>

enum { JOINED, BRANCHES = 2 }; /* A join's first input, and how many follow it for other joins. */

static void release_envelope(void *payload)
{
    weft_packet_unref(((WeftEnvelope *)payload)->packet);
}

static const WeftPacketType envelope_type = {
    .name = "envelope", .payload_size = sizeof(WeftEnvelope), .release = release_envelope};

const WeftEnvelope *weft_envelope_open(const WeftPacket *packet)
{
    return packet->payload;
}

WeftStatus weft_envelope_emit(WeftNode *node, size_t output, WeftEnvelope envelope, WeftError *err)
{
    const size_t bytes = envelope.packet ? sizeof *envelope.packet + envelope.packet->bytes : 0;
    const int64_t key = weft_node_next_key(node, output, WEFT_NO_TIME);
    return weft_node_emit(node, output, weft_packet_create(&envelope_type, &envelope, key, bytes),
                          err);
}

typedef struct Join {
    const WeftCheckedNode *producer;
    size_t queue;
} Join;

static WeftStatus join_process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    const Join *join = self;
    WeftEnvelope envelope = step->input == JOINED
                                ? (WeftEnvelope){.queue = join->queue, .packet = step->packet}
                                : *weft_envelope_open(step->packet);
    weft_packet_ref(envelope.packet);
    return weft_envelope_emit(node, 0, envelope, err);
}

static WeftStatus join_input_ended(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    const Join *join = self;
    if (step->input != JOINED)
        return WEFT_OK;
    const WeftEnvelope end = {.queue = join->queue,
                              .was_removed = weft_atomic_load(&join->producer->is_cut_off)};
    return weft_envelope_emit(node, 0, end, err);
}

static const WeftNodeClass join_class = {.name = "added_input",
                                         .process = join_process,
                                         .input_ended = join_input_ended,
                                         .destroy = free};

WeftStatus weft_join_add(WeftNetwork *network, WeftStream *stream, const WeftCheckedNode *producer,
                         size_t queue, WeftNode **out, WeftError *err)
{
    Join *join = malloc(sizeof *join);
    if (!join)
        return weft_fail_memory(err);
    *join = (Join){producer, queue};
    WeftStream *inputs[1 + BRANCHES] = {[JOINED] = stream};
    const WeftNodeDesc desc = {.kind = &join_class,
                               .self = join,
                               .line_up = WEFT_LINE_UP_ARRIVAL,
                               .inputs = inputs,
                               .input_count = WEFT_COUNT(inputs),
                               .outputs = &(WeftStreamDesc){.time_base = {1, 1000000}},
                               .output_count = 1};
    return weft_network_add(network, &desc, out, err);
}

WeftStatus weft_join_connect(WeftNode *task, size_t spare, WeftNode *const *joins, size_t queue,
                             WeftError *err)
{
    WeftStream *stream = weft_node_output(joins[queue], 0);
    if (queue == 0)
        return weft_network_connect(task, spare, stream, err);
    return weft_network_connect(joins[(queue - 1) / BRANCHES], 1 + (queue - 1) % BRANCHES, stream,
                                err);
}

static WeftStatus tap_contract(WeftContext *context, WeftError *err)
{
    (void)err;
    weft_context_declare(context,
                         &(WeftPortDesc){.struct_size = sizeof(WeftPortDesc), .kind = WEFT_OUTPUT});
    weft_context_set_timing(context, &(WeftTimingDesc){.struct_size = sizeof(WeftTimingDesc),
                                                       .inputs = WEFT_INPUTS_IMMEDIATE,
                                                       .unordered = 1});
    weft_context_keep_spare(context, WEFT_INPUT);
    return WEFT_OK;
}

static WeftStatus tap_open(WeftContext *context, void *state, WeftError *err)
{
    return weft_context_option_int(context, "queue", state, err);
}

static WeftStatus tap_process(WeftContext *context, void *state, WeftError *err)
{
    const WeftPacket *packet = weft_context_step(context)->packet;
    const WeftEnvelope *envelope = packet ? weft_envelope_open(packet) : NULL;
    if (!envelope || (int64_t)envelope->queue != *(const int64_t *)state)
        return WEFT_OK;
    if (envelope->packet && weft_node_wanted(weft_context_node(context), 0))
        return weft_context_emit(context, 0, weft_packet_ref(envelope->packet),
                                 envelope->packet->time, err);
    weft_context_finish(context);
    return WEFT_OK;
}

const WeftNodeTypeDesc weft_tap_type = {.struct_size = sizeof(WeftNodeTypeDesc),
                                        .name = "added_output",
                                        .state_size = sizeof(int64_t),
                                        .contract = tap_contract,
                                        .open = tap_open,
                                        .process = tap_process};
