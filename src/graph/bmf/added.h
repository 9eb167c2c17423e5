/* The queues that an update adds to a running task node. A node's ports are fixed, so each task
 * node has a spare input and a spare output, over which the packets of all its added queues travel
 * in envelopes. A join gathers a stream into the one, and a tap draws a stream from the other. */
#ifndef WEFT_GRAPH_BMF_ADDED_H
#define WEFT_GRAPH_BMF_ADDED_H

#include "graph/app/checked.h"
#include "graph/network.h"

typedef struct WeftEnvelope {
    size_t queue;       /* Counted among the added ones. */
    WeftPacket *packet; /* NULL: the stream has ended. */
    bool was_removed;
} WeftEnvelope;

const WeftEnvelope *weft_envelope_open(const WeftPacket *packet);
/* Sends an envelope, and takes its packet. */
WeftStatus weft_envelope_emit(WeftNode *node, size_t output, WeftEnvelope envelope, WeftError *err);

/* Adds a join for the added input `queue`. It reads `stream`, which `producer` makes. */
WeftStatus weft_join_add(WeftNetwork *network, WeftStream *stream, const WeftCheckedNode *producer,
                         size_t queue, WeftNode **out, WeftError *err);
/* Joins form a binary tree under the task node, so that a long life of updates makes no long chain.
 * `joins` are the node's so far, and end with the one for `queue`. */
WeftStatus weft_join_connect(WeftNode *task, size_t spare, WeftNode *const *joins, size_t queue,
                             WeftError *err);

/* Its option "queue" is the added output that it gives. It reads its spare input. */
extern const WeftNodeTypeDesc weft_tap_type;

#endif
