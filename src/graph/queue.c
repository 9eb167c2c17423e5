#include <stdlib.h>

#include "graph/internal.h"

static bool enlarge(WeftQueue *queue)
{
    const size_t capacity = queue->capacity ? queue->capacity * 2 : 4;
    WeftPacket **ring = malloc(capacity * sizeof *ring);
    if (!ring)
        return false;
    for (size_t i = 0; i < queue->count; i++)
        ring[i] = weft_queue_at(queue, i);
    free(queue->ring);
    queue->ring = ring;
    queue->capacity = capacity;
    queue->first = 0;
    return true;
}

static void note_depth(const WeftQueue *queue)
{
    if (queue->consumer->graph->desc.trace)
        weft_trace_queue(queue);
}

bool weft_queue_push(WeftQueue *queue, WeftPacket *packet)
{
    if (queue->count == queue->capacity && !enlarge(queue))
        return false;
    queue->ring[(queue->first + queue->count++) & (queue->capacity - 1)] = packet;
    queue->bytes += packet->bytes;
    queue->stats.peak_packets = WEFT_MAX(queue->stats.peak_packets, queue->count);
    queue->stats.peak_bytes = WEFT_MAX(queue->stats.peak_bytes, queue->bytes);
    note_depth(queue);
    return true;
}

static WeftPacket *remove_first(WeftQueue *queue)
{
    WeftPacket *packet = queue->ring[queue->first];
    queue->first = (queue->first + 1) & (queue->capacity - 1);
    queue->count--;
    queue->bytes -= packet->bytes;
    note_depth(queue);
    return packet;
}

WeftPacket *weft_queue_pop(WeftQueue *queue)
{
    WeftPacket *packet = remove_first(queue);
    queue->stats.packets++;
    queue->stats.bytes += packet->bytes;
    queue->stats.last_key = packet->key;
    queue->consumer->stats.packets_in++;
    return packet;
}

void weft_queue_drop_first(WeftQueue *queue)
{
    weft_packet_discard(remove_first(queue), &queue->consumer->graph->dead);
}

void weft_queue_close(WeftQueue *queue)
{
    if (queue->closed)
        return;
    queue->closed = true;
    queue->consumer->graph->demand_fell = true;
    weft_atomic_add(&queue->stream->open_consumers, -1);
    for (WeftQueue **link = &queue->stream->consumers; *link; link = &(*link)->next)
        if (*link == queue) {
            *link = queue->next;
            break;
        }
    while (queue->count)
        weft_queue_drop_first(queue);
    free(queue->ring);
    queue->ring = NULL;
    queue->capacity = 0;
}

void weft_queue_reset_limits(WeftQueue *queue)
{
    const WeftNetwork *graph = queue->consumer->graph;
    queue->limit = graph->usual_limit;
    queue->packet_limit = graph->desc.queue_packets ? graph->desc.queue_packets : SIZE_MAX;
}
