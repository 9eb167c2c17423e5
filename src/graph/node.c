/* A node's own side of a step. Nothing here takes the lock. */
#include <stdlib.h>

#include "graph/internal.h"

const char *weft_node_name(const WeftNode *node)
{
    return node->name;
}

WeftStream *weft_node_input(const WeftNode *node, size_t input)
{
    WeftStream *stream = input < node->input_count ? node->inputs[input].stream : NULL;
    return stream == &node->graph->silence ? NULL : stream;
}

WeftStream *weft_node_output(const WeftNode *node, size_t output)
{
    return output < node->output_count ? &node->outputs[output] : NULL;
}

void *weft_node_self(const WeftNode *node, const WeftNodeClass *kind)
{
    return node->kind == kind ? node->self : NULL;
}

const WeftLog *weft_node_log(const WeftNode *node)
{
    return &node->graph->desc.log;
}

const WeftAtomic *weft_node_cancel_flag(const WeftNode *node)
{
    return node->graph->desc.cancel;
}

static WeftStatus prepare_emission(WeftNode *node, size_t output, const WeftPacket *packet,
                                   WeftError *err)
{
    if (!packet)
        return weft_fail_memory(err);
    if (output >= node->output_count)
        return weft_fail(err, WEFT_FAILED, "%s: sent a packet on output %zu, but has only %zu",
                         node->name, output, node->output_count);
    if (!weft_stream_accepts(&node->outputs[output], packet))
        return weft_stream_refuse(&node->outputs[output], packet, WEFT_FAILED, err);
    return WEFT_GROW(node->outbox, node->outbox_capacity, node->outbox_count + 1)
               ? WEFT_OK
               : weft_fail_memory(err);
}

static WeftStatus post(WeftNode *node, size_t output, WeftPacket *packet)
{
    weft_stream_note_key(&node->outputs[output], packet->key);
    node->outbox[node->outbox_count++] = (WeftEmission){&node->outputs[output], packet};
    return WEFT_OK;
}

WEFT_RARE static WeftStatus emit_with_care(WeftNode *node, size_t output, WeftPacket *packet,
                                           WeftError *err)
{
    const WeftStatus status = prepare_emission(node, output, packet, err);
    if (packet && status == WEFT_OK)
        return post(node, output, packet);
    weft_packet_unref(packet);
    return status;
}

WeftStatus weft_node_emit(WeftNode *node, size_t output, WeftPacket *packet, WeftError *err)
{
    const bool is_plain = packet && output < node->output_count &&
                          node->outbox_count < node->outbox_capacity &&
                          weft_stream_accepts(&node->outputs[output], packet);
    return is_plain ? post(node, output, packet) : emit_with_care(node, output, packet, err);
}

int64_t weft_node_next_key(const WeftNode *node, size_t output, int64_t time)
{
    const int64_t key = WEFT_MAX(time, node->outputs[output].own.bound);
    return key == WEFT_NO_TIME ? 0 : WEFT_MAX(key, WEFT_TIME_MIN);
}

void weft_node_advance(WeftNode *node, size_t output, int64_t bound)
{
    WeftStreamState *own = &node->outputs[output].own;
    own->bound = WEFT_MAX(own->bound, bound);
}

WeftStatus weft_node_pass_bound(WeftNode *node, void *self, int64_t bound, WeftError *err)
{
    (void)self;
    (void)err;
    const WeftRational from = node->inputs[0].stream->desc.time_base;
    for (size_t i = 0; i < node->output_count; i++) {
        const WeftRational to = node->outputs[i].desc.time_base;
        weft_node_advance(node, i, weft_time_rescale(bound, from, to, WEFT_ROUND_DOWN));
    }
    return WEFT_OK;
}

void weft_node_end_output(WeftNode *node, size_t output)
{
    node->outputs[output].own.ended = true;
}

bool weft_node_wanted(const WeftNode *node, size_t output)
{
    const WeftStream *stream = &node->outputs[output];
    return !stream->own.ended && weft_atomic_load(&stream->open_consumers) > 0;
}

void weft_node_again(WeftNode *node)
{
    const WeftAction action = node->move.action;
    if (action != WEFT_ACTION_PROCESS && action != WEFT_ACTION_INPUT_ENDED &&
        action != WEFT_ACTION_FLUSH)
        return;
    node->again = true;
    node->repeat = node->move;
}

void weft_node_again_at(WeftNode *node, int64_t clock_ns)
{
    weft_node_again(node);
    if (node->again && node->move.action != WEFT_ACTION_POKED)
        node->wake_ns = clock_ns;
}

void weft_node_close_input(WeftNode *node, size_t input)
{
    node->inputs[input].close_requested = true;
}

void weft_node_finish(WeftNode *node)
{
    node->finished = true;
    for (size_t i = 0; i < node->input_count; i++)
        weft_node_close_input(node, i);
}

void weft_node_poke_when_idle(WeftNode *node)
{
    node->pokes_when_idle = true;
}

void weft_node_pause(WeftNode *node, const char *awaited)
{
    node->paused = true;
    free(node->awaited);
    node->awaited = awaited ? weft_string_copy(awaited) : NULL;
}

void weft_node_choose_input(WeftNode *node, size_t input)
{
    node->chosen_input = input;
}

static void release_step(WeftNode *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        weft_packet_unref(node->packets[i]);
        node->packets[i] = NULL;
    }
}

void weft_node_close(WeftNode *node)
{
    if (node->closed)
        return;
    node->closed = true;
    if (node->opened && node->kind->close)
        node->kind->close(node, node->self);
    release_step(node);
    while (node->outbox_count)
        weft_packet_unref(node->outbox[--node->outbox_count].packet);
    for (size_t i = 0; i < node->input_count; i++) {
        weft_packet_unref(node->inputs[i].latest);
        node->inputs[i].latest = NULL;
    }
    weft_node_finish(node);
    for (size_t i = 0; i < node->output_count; i++)
        weft_node_end_output(node, i);
}

WeftStatus weft_node_make_move(WeftNode *node, WeftError *err)
{
    const WeftNodeClass *kind = node->kind;
    WeftStatus status = WEFT_OK;
    node->wake_ns = WEFT_NO_TIME;
    switch (node->move.action) {
    case WEFT_ACTION_OPEN:
        status = kind->open ? kind->open(node, node->self, err) : WEFT_OK;
        node->opened = status == WEFT_OK;
        break;
    case WEFT_ACTION_POKED:
        node->paused = false;
        status = kind->poked ? kind->poked(node, node->self, err) : WEFT_OK;
        break;
    case WEFT_ACTION_PROCESS:
        status = kind->process(node, node->self, &node->step, err);
        break;
    case WEFT_ACTION_INPUT_ENDED:
        status = kind->input_ended(node, node->self, &node->step, err);
        break;
    case WEFT_ACTION_ADVANCE:
        status = kind->advance(node, node->self, node->advanced_to, err);
        break;
    case WEFT_ACTION_FLUSH:
        status = kind->flush(node, node->self, &node->step, err);
        node->flushed = !node->again;
        break;
    case WEFT_ACTION_CLOSE:
        weft_node_close(node);
        break;
    case WEFT_ACTION_KEEP_LATEST:
    case WEFT_ACTION_WAIT:
        break;
    }
    if (!node->again)
        release_step(node);
    return status;
}
