/* The state that this room's files share.
 *
 * One lock guards what nodes share: queues, the published side of streams, and the lists. A step
 * runs without it, and touches only what is marked as the node's own; the scheduler publishes that
 * afterwards. So a hop takes the lock once, and a step's effects appear all at once. The functions
 * here need the lock unless they say otherwise. */
#ifndef WEFT_GRAPH_INTERNAL_H
#define WEFT_GRAPH_INTERNAL_H

#include "base/memory.h"
#include "base/text.h"
#include "graph/network.h"

/* A signal handler can set the cancel flag but cannot wake a thread, so no wait is longer. */
enum { WEFT_LONGEST_WAIT_NS = 50000000 };

/* The packets that wait before one input of a node. */
typedef struct WeftQueue {
    WeftStream *stream;
    WeftNode *consumer;
    struct WeftQueue *next; /* The stream's next consumer that has not closed. */
    WeftPacket **ring;
    size_t capacity, first, count; /* The capacity is zero or a power of two. */
    size_t bytes, limit, packet_limit;
    WeftNodeInputDesc desc;
    bool closed, end_reported, is_traced;
    int64_t stepped_to; /* The key of the last step for this input's set. */
    WeftQueueStats stats;

    /* The consumer's own. */
    WeftPacket *latest; /* For WEFT_LINE_UP_LATEST. */
    bool close_requested;
} WeftQueue;

typedef struct WeftStreamState {
    int64_t bound;
    bool ended, has_sent;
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
    WEFT_ACTION_OPEN,
    WEFT_ACTION_PROCESS,
    WEFT_ACTION_INPUT_ENDED,
    WEFT_ACTION_ADVANCE,
    WEFT_ACTION_KEEP_LATEST, /* Moves a side input's first packet out of its queue. */
    WEFT_ACTION_POKED,
    WEFT_ACTION_FLUSH,
    WEFT_ACTION_CLOSE
} WeftAction;

/* What a node does next. It is small enough to be returned in registers. */
typedef struct WeftMove {
    /* The input that it concerns, if any. With WAIT, the queue that it waits on: an input of its
     * own that is empty, or a consumer's that is full. NULL if it waits for something else. */
    WeftQueue *queue;
    WeftAction action;
    unsigned for_room : 1;        /* The queue is a consumer's. */
    unsigned has_alternative : 1; /* Another input might do as well. */
    unsigned on_bound : 1;        /* A PROCESS with no packets. */
    unsigned resumed : 1;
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

/* An inlet or an outlet: a node that takes no steps, since the program's threads act for it. */
typedef struct WeftEnd {
    WeftNode *node;
    WeftCondition *changed;
    size_t sleeping_callers; /* Those that nothing has woken yet. */
    uintptr_t last_user;     /* A thread, or zero. */
    bool wants_room;         /* A sender has found it full, and has sent nothing since. */
    bool defers_damage;
} WeftEnd;

struct WeftNode {
    WeftNetwork *graph;
    const WeftNodeClass *kind;
    void *self;
    const char *name;
    WeftLineUp line_up;
    WeftQueue *inputs;
    WeftStream *outputs;
    size_t input_count, output_count;
    const WeftPacketType *input_type;
    WeftEnd *end;
    uint32_t drop_at, keep;
    bool fixed_min_size, has_effects, steps_on_bounds, closes_cycle, drops;

    WeftNodeState state;
    WeftNode *next_ready, *next_sleeper;
    bool takes_turns; /* Its inputs may never run dry. */
    bool lacks_room;  /* When it was last considered. */
    bool is_routine;  /* See weft_node_has_routine_packet(). */
    bool sleeping, held, poked, retired, unwanted;
    bool pokes_when_idle;
    uint8_t slowness;  /* Rises with long steps, and falls with short ones. */
    int64_t due_ns;    /* When it stops sleeping. */
    int64_t kept_key;  /* With `drop_at`, earlier packets are dropped. */
    bool marks_damage; /* The step's own. */
    bool holds_fault;  /* What it holds is WEFT_FAILED, not WEFT_DAMAGED. */
    bool at_damage;    /* It is being held back, */
    char *damage;      /* and this is the message of its failure, if it gave one. */
    WeftNodeStats stats;

    /* What the last search that came by has left. */
    uint64_t visit;
    WeftNode *next_found;
    WeftMove found_by, awaits;
    int64_t neglected_ns; /* Since when a caller has waited for it to be used or poked, or zero. */

    /* The node's own while it runs. */
    WeftMove move, repeat;
    WeftStep step;
    WeftPacket **packets;
    int64_t *bounds;
    WeftEmission *outbox;
    size_t outbox_count, outbox_capacity;
    size_t chosen_input;
    int64_t advanced_to; /* What the node knows of its first input's bound. */
    int64_t wake_ns;
    char *awaited;
    bool opened, closed, finished, flushed, again, paused;
};

/* One of the threads that take steps. */
typedef struct WeftRunner {
    WeftNetwork *graph;
    struct WeftRunner *next;
    WeftThread *thread;
    uintptr_t id; /* Zero unless a thread is acting as this runner. */
    uint32_t index;
    int64_t clock_ns; /* When it last looked, or zero if that may be long ago. */
    WeftError error;
} WeftRunner;

typedef enum WeftGoal { WEFT_GOAL_ROOM, WEFT_GOAL_PACKET, WEFT_GOAL_IDLE, WEFT_GOAL_DONE } WeftGoal;

typedef struct WeftTrace {
    struct WeftTraceEvent *events;
    size_t count, capacity;
    uint64_t dropped;
} WeftTrace;

typedef enum WeftPhase {
    WEFT_PHASE_BUILDING,
    WEFT_PHASE_OPENING,
    WEFT_PHASE_RUNNING,
    WEFT_PHASE_CLOSING,
    WEFT_PHASE_COMMITTING, /* A cancellation now comes too late. */
    WEFT_PHASE_DONE
} WeftPhase;

struct WeftNetwork {
    WeftNetworkDesc desc;
    WeftAtomic own_cancel;
    WeftPhase phase;
    WeftMonitor *monitor;   /* Idle runners wait on it, */
    WeftCondition *settled; /* and callers who wait for idleness or the end, on this. */

    WeftArena arena;
    WeftNode **nodes;
    size_t node_count, node_capacity, queue_count;
    size_t usual_limit; /* Of a queue that has not grown. */
    WeftStream silence; /* What an input reads until it is connected, */
    WeftNode nobody;    /* and its producer. */

    WeftRunner first_runner;
    WeftRunner *quick_runner; /* One that is in a step that should be short. */
    bool watched;             /* An idle runner will soon look whether it was. */
    bool ticking;
    uint32_t runner_count;
    size_t idle_count, called_count;
    struct WeftCaller *callers;

    WeftNode *first_ready, *last_ready, *sleepers;
    size_t ready_count, running_count, live_count, damaged_count, open_inlets, holds;
    bool has_cycles, reached_damage;
    bool under_pressure; /* Some node may be waiting for room. */
    bool demand_fell;    /* A queue has closed since the cycles were last looked at. */
    int64_t latest_key;  /* Of any packet so far. */
    WeftPacket *dead;    /* To be destroyed by whoever next lets go of the lock. */
    uint64_t steps, next_search, visits, random;
    int64_t start_ns, next_tick_ns;
    WeftTrace trace;
    WeftStatus status;
    WeftError error;
};

/* network.c */
void weft_network_lock(const WeftNetwork *graph);
void weft_network_unlock(WeftNetwork *graph);
/* weft_network_add() for an inlet or an outlet, if `end` is not NULL. It takes the lock. */
WeftStatus weft_network_add_node(WeftNetwork *graph, const WeftNodeDesc *desc, WeftEnd *end,
                                 WeftNode **out, WeftError *err);

/* run.c */
void weft_network_fail(WeftNetwork *graph, WeftStatus status, const WeftError *err);
bool weft_network_has_failed(WeftNetwork *graph); /* This also notices a cancellation. */
WeftStatus weft_network_outcome(WeftNetwork *graph, WeftError *err);
/* Starts threads until there are enough for the nodes. */
void weft_network_hire(WeftNetwork *graph);
bool weft_network_owns_thread(const WeftNetwork *graph);

/* scheduler.c */
void weft_runner_work(WeftRunner *runner); /* Until the run is over. */
/* Calls idle runners for the nodes that are ready. */
void weft_network_call_runners(WeftNetwork *graph);
/* To be called after any change from outside a step. */
void weft_network_stir(WeftNetwork *graph);

static inline bool weft_network_is_quiet(const WeftNetwork *graph)
{
    return graph->ready_count == 0 && graph->running_count == 0;
}

/* ready.c. To consider a node is to put it on the ready list if it can move. */
void weft_node_consider(WeftNode *node);
void weft_node_consider_producers(const WeftNode *node);
void weft_node_consider_consumers(const WeftNode *node);
WeftNode *weft_network_take_ready(WeftNetwork *graph);
void weft_node_sleep(WeftNode *node, int64_t due_ns);
/* Returns how long a thread may wait before the next sleeper is due. */
int64_t weft_network_wake_sleepers(WeftNetwork *graph);

/* step.c. It lets go of the lock while the node runs. */
void weft_runner_step(WeftRunner *runner, WeftNode *node);
bool weft_node_is_quick(const WeftNode *node);

/* stream.c. The first three are for the producer, and need no lock. */
static inline bool weft_stream_accepts(const WeftStream *stream, const WeftPacket *packet)
{
    const int64_t key = packet->key;
    return (!stream->desc.type || packet->type == stream->desc.type) && !stream->own.ended &&
           key >= stream->own.bound && key >= WEFT_TIME_PRE_STREAM &&
           key <= (stream->own.has_sent ? WEFT_TIME_MAX : WEFT_TIME_POST_STREAM);
}

/* Fails with `status`, and the reason why the stream does not accept the packet. */
WeftStatus weft_stream_refuse(const WeftStream *stream, const WeftPacket *packet, WeftStatus status,
                              WeftError *err);

static inline void weft_stream_note_key(WeftStream *stream, int64_t key)
{
    stream->own.bound = (key == WEFT_TIME_PRE_STREAM ? WEFT_TIME_POST_STREAM : key) + 1;
    stream->own.has_sent = true;
}

static inline void weft_stream_publish(WeftStream *stream)
{
    stream->published.bound = stream->own.bound;
    stream->published.ended = stream->own.ended || stream->own.bound > WEFT_TIME_POST_STREAM;
}

/* Takes the reference. */
WeftStatus weft_stream_deliver(WeftStream *stream, WeftPacket *packet, WeftError *err);
/* "stream 'name'", or else "output 0", followed by " of NODE" if `in_full`. It needs no lock. */
typedef struct WeftStreamLabel {
    char text[200];
} WeftStreamLabel;
WeftStreamLabel weft_stream_label(const WeftStream *stream, bool in_full);

/* trace.c */
void weft_trace_step(const WeftRunner *runner, const WeftNode *node, int64_t start_ns,
                     int64_t end_ns);
void weft_trace_queue(const WeftQueue *queue);

/* queue.c */
bool weft_queue_enlarge(WeftQueue *queue);
void weft_queue_drop_first(WeftQueue *queue);
void weft_queue_close(WeftQueue *queue);
void weft_queue_reset_limits(WeftQueue *queue);

/* Takes the reference if it can. */
static inline bool weft_queue_push(WeftQueue *queue, WeftPacket *packet)
{
    if (queue->count == queue->capacity && !weft_queue_enlarge(queue))
        return false;
    queue->ring[(queue->first + queue->count++) & (queue->capacity - 1)] = packet;
    queue->bytes += packet->bytes;
    queue->stats.peak_packets = WEFT_MAX(queue->stats.peak_packets, queue->count);
    queue->stats.peak_bytes = WEFT_MAX(queue->stats.peak_bytes, queue->bytes);
    if (queue->is_traced)
        weft_trace_queue(queue);
    return true;
}

static inline WeftPacket *weft_queue_remove_first(WeftQueue *queue)
{
    WeftPacket *packet = queue->ring[queue->first];
    queue->first = (queue->first + 1) & (queue->capacity - 1);
    queue->count--;
    queue->bytes -= packet->bytes;
    if (queue->is_traced)
        weft_trace_queue(queue);
    return packet;
}

static inline WeftPacket *weft_queue_pop(WeftQueue *queue)
{
    WeftPacket *packet = weft_queue_remove_first(queue);
    queue->stats.packets++;
    queue->stats.bytes += packet->bytes;
    queue->stats.last_key = packet->key;
    queue->consumer->stats.packets_in++;
    return packet;
}

/* What a queue counts against its limit. Each packet costs something, however empty it is. */
static inline size_t weft_queue_charge(const WeftQueue *queue)
{
    return queue->bytes + queue->count * 128;
}

/* One that drops packets must be able to hold enough to do so. */
static inline bool weft_queue_is_full(const WeftQueue *queue)
{
    return (weft_queue_charge(queue) >= queue->limit || queue->count >= queue->packet_limit) &&
           queue->count > queue->consumer->drop_at;
}

static inline WeftPacket *weft_queue_at(const WeftQueue *queue, size_t index)
{
    return queue->ring[(queue->first + index) & (queue->capacity - 1)];
}

static inline bool weft_queue_is_drained(const WeftQueue *queue)
{
    return !queue->count && (queue->closed || queue->stream->published.ended);
}

/* The earliest key that a queue that is not drained may still give. */
static inline int64_t weft_queue_frontier(const WeftQueue *queue)
{
    return queue->count ? queue->ring[queue->first]->key : queue->stream->published.bound;
}

/* line_up.c */
WeftMove weft_node_next_move(const WeftNode *node);

/* Takes the packets for `move` out of the queues, and fills in the node's step. */
void weft_node_begin_move(WeftNode *node, WeftMove move);

static inline WeftQueue *weft_node_full_output(const WeftNode *node)
{
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i].published.ended)
            continue;
        for (WeftQueue *queue = node->outputs[i].consumers; queue; queue = queue->next)
            if (weft_queue_is_full(queue))
                return queue;
    }
    return NULL;
}

/* Whether the node has one input, and nothing to do but wait for packets and process them. */
static inline bool weft_node_is_routine(const WeftNode *node)
{
    return node->input_count == 1 && node->has_effects && !node->drops && node->opened &&
           !node->closed && !node->flushed && !node->at_damage && !node->poked && !node->paused &&
           !node->again && !node->finished;
}

/* The commonest case of weft_node_next_move(), decided cheaply: PROCESS for the only input. */
static inline bool weft_node_has_routine_packet(const WeftNode *node)
{
    return node->is_routine && node->inputs->count && !weft_node_full_output(node);
}

/* drop.c. Drops the packets that the node will never take, and says whether there were any. */
bool weft_node_drop_surplus(WeftNode *node);

/* node.c; neither needs the lock. */
WeftStatus weft_node_make_move(WeftNode *node, WeftError *err);
/* Closes the node if it is open, and drops every packet that is its own. */
void weft_node_close(WeftNode *node);

/* damage.c. Stops a node that has met damage, without failing the run yet. False if it must. */
bool weft_node_hold_damage(WeftNode *node, const WeftError *err);
void weft_node_hold_at_mark(WeftNode *node);
/* If all that came before some damage has been used, and more is still wanted, fails the run or
 * lets the node carry on. Returns whether it did either. */
bool weft_network_release_damage(WeftNetwork *graph);

/* waits.c. A list of nodes, linked by `next_found`, that holds each once. One is valid at a time.
 */
typedef struct WeftSearch {
    WeftNode *first, *last;
    size_t count;
    uint64_t mark;
    /* What weft_node_explore_waits() met. It stops at a node that is busy. */
    bool busy, full_queue, inlet, outlet, paused;
} WeftSearch;

WeftSearch weft_search_begin(WeftNetwork *graph);
bool weft_search_add(WeftSearch *search, WeftNode *node); /* False if it is there already. */
/* The node's move if it is waiting, or else one with no queue. */
WeftMove weft_node_wait(const WeftNode *node);
WeftNode *weft_wait_target(WeftMove wait);
WeftNode *weft_wait_origin(WeftMove wait);
/* Finds all that a node waits for, directly or not, and sets their `found_by`. */
WeftSearch weft_node_explore_waits(WeftNode *node);
/* Sets `awaits` along the path that the last search found between two nodes. */
void weft_waits_mark_path(const WeftNode *from, WeftNode *to);
/* A node of a ring in which none has an alternative, with `awaits` set all round; or NULL. */
WeftNode *weft_network_find_ring(WeftNetwork *graph);
/* A line for each wait along `awaits`, to the end of the path or once round the ring. */
void weft_waits_describe(const WeftNode *from, WeftText *text);

/* cycles.c. Each says whether it did anything. */
bool weft_network_stop_unwanted_cycles(WeftNetwork *graph);
bool weft_network_end_resting_cycle(WeftNetwork *graph, bool stalled);
bool weft_node_forward_inputs_drained(const WeftNode *node);
bool weft_node_has_forward_packets(const WeftNode *node);

/* deadlock.c. Grows a full queue and considers its producer, unless that is not allowed. */
bool weft_queue_grow(WeftQueue *queue);
/* Looks for nodes that wait on each other, and frees one or fails the run. False if it did not. */
bool weft_network_break_deadlock(WeftNetwork *graph);
/* Fails the run for a queue that could not grow, on the marked path or ring `from`. */
void weft_network_fail_deadlock(WeftNetwork *graph, const WeftNode *from, const char *hint);

/* callers.c. Waits on behalf of the program. `end` is for ROOM and PACKET. */
WeftStatus weft_network_await(WeftNetwork *graph, WeftGoal goal, WeftEnd *end, int64_t timeout_ns,
                              WeftError *err);
void weft_end_notice(WeftEnd *end); /* Its queues have changed. */
/* Whether no thread has used it, or the last that did is waiting for the network. */
bool weft_end_is_abandoned(const WeftEnd *end);
/* Wakes the callers who may have something to do, now that the network is quiet or over. */
void weft_network_wake_callers(WeftNetwork *graph);

#endif
