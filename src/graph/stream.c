/* What may be sent on a stream, and handing it to the consumers. */
#include <inttypes.h>
#include <stdio.h>

#include "graph/internal.h"

const WeftPacketType *weft_stream_type(const WeftStream *stream)
{
    return stream->desc.type;
}

const char *weft_stream_name(const WeftStream *stream)
{
    return stream->desc.name;
}

WeftRational weft_stream_time_base(const WeftStream *stream)
{
    return stream->desc.time_base;
}

WeftStreamLabel weft_stream_label(const WeftStream *stream, bool in_full)
{
    WeftStreamLabel label;
    const WeftNode *producer = stream->producer;
    if (stream->desc.name)
        (void)snprintf(label.text, sizeof label.text, "stream '%s'", stream->desc.name);
    else
        (void)snprintf(label.text, sizeof label.text, "output %zu%s%s",
                       (size_t)(stream - producer->outputs), in_full ? " of " : "",
                       in_full ? producer->name : "");
    return label;
}

WeftStatus weft_stream_refuse(const WeftStream *stream, const WeftPacket *packet, WeftStatus status,
                              WeftError *err)
{
    const char *sender = stream->producer->name;
    const WeftStreamLabel label = weft_stream_label(stream, false);
    if (stream->desc.type && packet->type != stream->desc.type)
        return weft_fail(err, status, "%s: sent %s on %s, which carries %s", sender,
                         packet->type->name, label.text, stream->desc.type->name);
    if (stream->own.ended)
        return weft_fail(err, status, "%s: sent a packet on %s after ending it", sender,
                         label.text);
    if (packet->key < WEFT_TIME_PRE_STREAM || packet->key > WEFT_TIME_POST_STREAM)
        return weft_fail(err, status, "%s: sent a packet with no usable time on %s", sender,
                         label.text);
    if (stream->own.bound > WEFT_TIME_POST_STREAM || packet->key > WEFT_TIME_MAX ||
        (stream->own.has_sent && packet->key < WEFT_TIME_MIN))
        return weft_fail(err, status,
                         "%s: sent one packet too many on %s: a packet from before or after all "
                         "of time must be the only one",
                         sender, label.text);
    return weft_fail(err, status,
                     "%s: sent time %" PRId64 " on %s, where times must rise and the earliest "
                     "allowed is %" PRId64,
                     sender, packet->key, label.text, stream->own.bound);
}

static WeftStatus enqueue(WeftQueue *queue, WeftPacket *packet, WeftError *err)
{
    const WeftNode *consumer = queue->consumer;
    if (consumer->input_type && packet->type != consumer->input_type)
        return weft_fail(err, WEFT_INVALID, "%s: %s must carry %s, but %s sent %s", consumer->name,
                         weft_stream_label(queue->stream, true).text, consumer->input_type->name,
                         queue->stream->producer->name, packet->type->name);
    return weft_queue_push(queue, packet) ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_stream_deliver(WeftStream *stream, WeftPacket *packet, WeftError *err)
{
    WeftNetwork *graph = stream->producer->graph;
    graph->latest_key = WEFT_MAX(graph->latest_key, packet->key);
    stream->producer->stats.packets_out++;
    WeftStatus status = WEFT_OK;
    for (WeftQueue *queue = stream->consumers; queue && status == WEFT_OK; queue = queue->next) {
        status = enqueue(queue, packet, err);
        /* The last queue gets the sender's reference. */
        if (status == WEFT_OK && !queue->next)
            return WEFT_OK;
        if (status == WEFT_OK)
            weft_packet_ref(packet);
    }
    weft_packet_discard(packet, &graph->dead);
    return status;
}
