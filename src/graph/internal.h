/* The state that this room's files share.
 *
 * One lock guards what nodes share: queues, the published side of streams, and the lists. A step
 * runs without it, and touches only what is marked as the node's own; the scheduler publishes that
 * afterwards. So a hop takes the lock once, and a step's effects appear all at once. */
#ifndef WEFT_GRAPH_INTERNAL_H
#define WEFT_GRAPH_INTERNAL_H

#include "base/memory.h"
#include "graph/network.h"

/* The packets that wait before one input of a node. */
typedef struct WeftQueue {
    WeftStream *stream;
    WeftNode *consumer;
    struct WeftQueue *next; /* The stream's next consumer. */
    WeftPacket **ring;
    size_t capacity, first, count; /* The capacity is zero or a power of two. */
    size_t bytes, limit;
    bool closed, end_reported;
    WeftQueueStats stats;

    /* The consumer's own. */
    WeftPacket *latest; /* For WEFT_LINE_UP_LATEST. */
    bool close_requested;
} WeftQueue;

typedef struct WeftStreamState {
    int64_t bound;
    bool ended;
} WeftStreamState;

struct WeftStream {
    WeftStreamDesc desc;
    WeftNode *producer;
    WeftQueue *consumers;
    WeftAtomic open_consumers;
    WeftStreamState published;
    WeftStreamState own; /* The producer's. */
};

typedef enum WeftAction {
    WEFT_ACTION_WAIT,
    WEFT_ACTION_PROCESS,
    WEFT_ACTION_INPUT_ENDED,
    WEFT_ACTION_ADVANCE,
    WEFT_ACTION_KEEP_LATEST, /* Moves a side input's first packet out of its queue. */
    WEFT_ACTION_FLUSH,
    WEFT_ACTION_CLOSE
} WeftAction;

/* What a node does next. */
typedef struct WeftMove {
    WeftAction action;
    size_t input;
    /* With WAIT, the queue that it waits on: an input of its own that is empty, or a consumer's
     * that is full. NULL while it sleeps or is damaged. */
    WeftQueue *obstacle;
    bool has_alternative; /* Another input would do as well as the obstacle. */
} WeftMove;

typedef enum WeftNodeState {
    WEFT_NODE_WAITING,
    WEFT_NODE_READY,
    WEFT_NODE_RUNNING,
    WEFT_NODE_DONE
} WeftNodeState;

typedef struct WeftEmission {
    WeftStream *stream;
    WeftPacket *packet;
} WeftEmission;

struct WeftNode {
    WeftNetwork *graph;
    const WeftNodeClass *kind;
    void *self;
    const char *name;
    WeftLineUp line_up;
    WeftQueue *inputs;
    WeftStream *outputs;
    size_t input_count, output_count;

    WeftNodeState state;
    WeftNode *next_ready, *next_sleeper;
    bool sleeping;
    char *damage;   /* The message of a WEFT_DAMAGED that is being held back. */
    uint64_t visit; /* The last search for a deadlock that came by. */
    WeftNodeStats stats;

    /* The node's own while it runs. */
    WeftMove move;
    WeftStep step;
    WeftPacket **packets;
    WeftEmission *outbox;
    size_t outbox_count, outbox_capacity;
    size_t chosen_input;
    int64_t advanced_to; /* What the node knows of its first input's bound. */
    int64_t wake_ns;
    bool opened, closed, finished, flushed, again;
};

struct WeftNetwork {
    WeftNetworkDesc desc;
    WeftAtomic own_cancel;
    WeftArena arena;
    WeftNode **nodes; /* Producers come before their consumers. */
    size_t node_count, node_capacity, queue_count;
    bool has_run;

    WeftMonitor *monitor;
    WeftNode *first_ready, *last_ready, *sleepers;
    size_t ready_count, running_count, idle_count, live_count, damaged_count;
    size_t steps_since_search;
    uint64_t visits, random;
    int64_t next_tick_ns;
    bool ticking;
    WeftStatus status;
    WeftError error;
};

/* queue.c */
bool weft_queue_push(WeftQueue *queue, WeftPacket *packet); /* Adds a reference. */
WeftPacket *weft_queue_pop(WeftQueue *queue);
void weft_queue_close(WeftQueue *queue);

/* What a queue counts against its limit. Each packet costs something, however empty it is. */
static inline size_t weft_queue_charge(const WeftQueue *queue)
{
    return queue->bytes + queue->count * 128;
}

/* line_up.c */
WeftMove weft_node_next_move(const WeftNode *node);
/* Takes the packets for `move` out of the queues, and fills in the node's step. */
void weft_node_begin_move(WeftNode *node, WeftMove move);

/* node.c; none needs the lock. */
WeftStatus weft_node_make_move(WeftNode *node, WeftError *err);
/* Closes the node if it is open, and drops every packet that is its own. */
void weft_node_close(WeftNode *node);

/* damage.c. Stops a node that has met damage, without failing the run yet. False if it must. */
bool weft_node_hold_damage(WeftNode *node, const WeftError *err);
/* Fails if all that came before some damage has been used, and more is still wanted. */
WeftStatus weft_network_release_damage(WeftNetwork *graph, WeftError *err);

/* deadlock.c. Looks for nodes that wait on each other in a ring, and grows one queue of it.
 * `*freed` is the producer that may now go on, or NULL. `stalled` says that nothing else can
 * happen. */
WeftStatus weft_network_break_deadlock(WeftNetwork *graph, bool stalled, WeftNode **freed,
                                       WeftError *err);

#endif
