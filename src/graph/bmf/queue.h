/* A task's queue of packets. A zeroed one is empty. */
#ifndef WEFT_GRAPH_BMF_QUEUE_H
#define WEFT_GRAPH_BMF_QUEUE_H

#include "graph/packet.h"

typedef struct WeftTaskQueue {
    /* Those from `kept` to `head` have been taken but are still alive; the rest wait. */
    WeftPacket **items;
    size_t kept, head, end, capacity;
    size_t bytes;    /* Of those that are alive. */
    bool has_eof;    /* The job's last packet has been added. */
    bool is_removed; /* An update removed its producer. */
    bool is_absent;  /* It has no stream, and only keeps the later queues at their numbers. */
} WeftTaskQueue;

/* Takes the reference. False for NULL, and when memory runs out. */
bool weft_task_queue_add(WeftTaskQueue *queue, WeftPacket *packet);
size_t weft_task_queue_length(const WeftTaskQueue *queue);
WeftPacket *weft_task_queue_peek(const WeftTaskQueue *queue); /* NULL if none waits. */

/* The queue keeps a packet that it lends until it is swept. The caller owns one that it gives. */
WeftPacket *weft_task_queue_lend(WeftTaskQueue *queue);
/* Whether it is the packet that was last lent, or the next. */
bool weft_task_queue_is_lending(const WeftTaskQueue *queue, const WeftPacket *packet);
void weft_task_queue_sweep(WeftTaskQueue *queue);
WeftPacket *weft_task_queue_give(WeftTaskQueue *queue);

void weft_task_queue_clear(WeftTaskQueue *queue); /* For another job. */
void weft_task_queue_release(WeftTaskQueue *queue);

#endif
