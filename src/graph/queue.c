#include <stdlib.h>

#include "graph/internal.h"

bool weft_queue_enlarge(WeftQueue *queue)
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

void weft_queue_drop_first(WeftQueue *queue)
{
    weft_packet_discard(weft_queue_remove_first(queue), &queue->consumer->graph->dead);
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
