#include "graph/bmf/queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static size_t weight(const WeftPacket *packet)
{
    return sizeof *packet + packet->bytes;
}

bool weft_task_queue_add(WeftTaskQueue *queue, WeftPacket *packet)
{
    if (queue->end == queue->capacity && queue->kept > queue->capacity / 2) {
        queue->end -= queue->kept;
        queue->head -= queue->kept;
        memmove((void *)queue->items, (void *)(queue->items + queue->kept),
                queue->end * sizeof(WeftPacket *));
        queue->kept = 0;
    }
    if (!packet ||
        (queue->end == queue->capacity && !weft_grow((void *)&queue->items, &queue->capacity,
                                                     queue->end + 1, sizeof(WeftPacket *)))) {
        weft_packet_unref(packet);
        return false;
    }
    queue->items[queue->end++] = packet;
    queue->bytes += weight(packet);
    return true;
}

size_t weft_task_queue_length(const WeftTaskQueue *queue)
{
    return queue->end - queue->head;
}

WeftPacket *weft_task_queue_peek(const WeftTaskQueue *queue)
{
    return queue->head < queue->end ? queue->items[queue->head] : NULL;
}

WeftPacket *weft_task_queue_lend(WeftTaskQueue *queue)
{
    return queue->head < queue->end ? queue->items[queue->head++] : NULL;
}

bool weft_task_queue_is_lending(const WeftTaskQueue *queue, const WeftPacket *packet)
{
    return packet == weft_task_queue_peek(queue) ||
           (queue->head > queue->kept && packet == queue->items[queue->head - 1]);
}

void weft_task_queue_sweep(WeftTaskQueue *queue)
{
    for (; queue->kept < queue->head; queue->kept++) {
        queue->bytes -= weight(queue->items[queue->kept]);
        weft_packet_unref(queue->items[queue->kept]);
    }
}

WeftPacket *weft_task_queue_give(WeftTaskQueue *queue)
{
    weft_task_queue_sweep(queue);
    WeftPacket *packet = weft_task_queue_lend(queue);
    queue->kept = queue->head;
    queue->bytes -= packet ? weight(packet) : 0;
    return packet;
}

void weft_task_queue_clear(WeftTaskQueue *queue)
{
    queue->head = queue->end;
    weft_task_queue_sweep(queue);
    queue->has_eof = false;
}

void weft_task_queue_release(WeftTaskQueue *queue)
{
    weft_task_queue_clear(queue);
    free((void *)queue->items);
    *queue = (WeftTaskQueue){0};
}
