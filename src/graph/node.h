/* What a node implements, and what it may call while it runs.
 *
 * A node's life: `open`; steps (`process`, `input_ended`, `advance`); `flush` when its inputs have
 * all ended; `close`; `verify`; `file` if the whole graph succeeded; `destroy`. It runs on one
 * thread at a time, though not always the same one, and it may block. */
#ifndef WEFT_GRAPH_NODE_H
#define WEFT_GRAPH_NODE_H

#include "base/file.h"
#include "graph/packet.h"
#include "media/rational.h"

typedef struct WeftNode WeftNode;
typedef struct WeftStream WeftStream;

/* How the packets of several inputs line up. Keys are compared as times, across time bases. All
 * but ARRIVAL give the same `process` steps however the graph is scheduled. */
typedef enum WeftLineUp {
    /* A step for each time that any input has, with the packets of exactly that time. */
    WEFT_LINE_UP_EXACT,
    /* A step for each packet of the first input. The others give their latest packet at or before
     * it, their first before they start, and NULL if they end with none. The node ends with the
     * first input. */
    WEFT_LINE_UP_LATEST,
    /* A step for each packet, as they arrive; see also weft_node_choose_input(). */
    WEFT_LINE_UP_ARRIVAL,
    /* A step for each packet, in order of time, the lower input first on a tie. A silent input
     * holds the others back only until its bound passes them. */
    WEFT_LINE_UP_MERGE,
    /* EXACT within each set of inputs, and the sets take turns as they become ready. */
    WEFT_LINE_UP_SETS,
    /* A step for each packet of the last input, with the packet of that time from the input that
     * the class's `select` names. The others' packets of that time are dropped. */
    WEFT_LINE_UP_MUX
} WeftLineUp;

/* The packets are lent for the step: weft_packet_ref() keeps one. A source's step has none. */
typedef struct WeftStep {
    WeftPacket *packet;         /* The packet that sets the step's time, */
    size_t input;               /* and the input that it came from. */
    WeftPacket *const *packets; /* One per input, or NULL where an input gives none. */
    bool resumed;               /* This is a repeat that weft_node_again() asked for. */
    /* The step's key. With WeftNodeDesc.steps_on_bounds, the latest key that is now settled. */
    int64_t key;
    /* With WeftNodeDesc.tracks_bounds, one per input: the earliest key that it may give after this
     * step, or INT64_MAX once it has ended. */
    const int64_t *bounds;
} WeftStep;

/* `self` is the node's own state. Only `name` and `process` are required. */
typedef struct WeftNodeClass {
    const char *name;
    /* Every node is opened, producers first, before any takes a step. */
    WeftStatus (*open)(WeftNode *node, void *self, WeftError *err);
    /* A node with no inputs is a source: it is called until it calls weft_node_finish(). */
    WeftStatus (*process)(WeftNode *node, void *self, const WeftStep *step, WeftError *err);
    /* For ARRIVAL and MERGE: `step->input` has given its last packet. */
    WeftStatus (*input_ended)(WeftNode *node, void *self, const WeftStep *step, WeftError *err);
    /* The first input is silent, but has promised no key below `bound`. A node that delays nothing
     * sets this to weft_node_pass_bound. */
    WeftStatus (*advance)(WeftNode *node, void *self, int64_t bound, WeftError *err);
    /* For MUX. It runs under the lock, so it only reads the packet. Out of range: none. */
    size_t (*select)(const WeftPacket *control);
    /* A step with no packets, after weft_node_poke(); also while the node is paused. */
    WeftStatus (*poked)(WeftNode *node, void *self, WeftError *err);
    /* The last step, with no packets: emit what is held back; complete and sync a file. Skipped
     * when the run has failed, or when the node has outputs and none is wanted. */
    WeftStatus (*flush)(WeftNode *node, void *self, const WeftStep *step, WeftError *err);
    /* Called once if `open` succeeded, however the run ends. */
    void (*close)(WeftNode *node, void *self);
    /* Called for every opened node when all have closed, before any commits: fail if what this node
     * lent to others went bad meanwhile. That is then reported ahead of the errors it caused. */
    WeftStatus (*verify)(WeftNode *node, void *self, WeftError *err);
    /* Called when every node has closed and none has failed: the node's finished file `index`, or
     * NULL past the last. All of the network's files then get their names, or none does. */
    WeftOutput *(*file)(void *self, size_t index);
    /* Called instead, on an opened node, when the run has failed: remove its unfinished files. */
    void (*abandon)(void *self);
    /* Called with the graph's destruction, whether or not it ran. */
    void (*destroy)(void *self);
} WeftNodeClass;

/* Facts that are fixed once the node is added. Any thread may ask. */
const char *weft_node_name(const WeftNode *node);
WeftStream *weft_node_input(const WeftNode *node, size_t input);
WeftStream *weft_node_output(const WeftNode *node, size_t output);
void *weft_node_self(const WeftNode *node, const WeftNodeClass *kind); /* NULL if another kind. */
const WeftPacketType *weft_stream_type(const WeftStream *stream);
const char *weft_stream_name(const WeftStream *stream); /* NULL if it has none. */
WeftRational weft_stream_time_base(const WeftStream *stream);
const WeftLog *weft_node_log(const WeftNode *node);
/* Non-zero once the run is cancelled or has failed. Long or blocking work polls it, and returns
 * WEFT_CANCELLED. */
const WeftAtomic *weft_node_cancel_flag(const WeftNode *node);

/* The rest is for the node itself, in `open` or a step. Consumers see the effects when it
 * returns. */

/* Sends a packet, taking the reference even on failure; NULL is WEFT_NO_MEMORY. Keys must rise
 * strictly and respect the bound. It never blocks; a packet that nobody wants is dropped. */
WeftStatus weft_node_emit(WeftNode *node, size_t output, WeftPacket *packet, WeftError *err);
/* The legal key nearest to `time`, which may be WEFT_NO_TIME. Real files repeat and reverse their
 * times: the key then keeps the order, and the payload keeps the time. */
int64_t weft_node_next_key(const WeftNode *node, size_t output, int64_t time);
/* Promises no key below `bound`, so that consumers need not wait for a sparse stream. */
void weft_node_advance(WeftNode *node, size_t output, int64_t bound);
WeftStatus weft_node_pass_bound(WeftNode *node, void *self, int64_t bound, WeftError *err);
/* Ends one output early. All of them end after `flush`. */
void weft_node_end_output(WeftNode *node, size_t output);
/* False once the output has ended, or no consumer wants more of it. */
bool weft_node_wanted(const WeftNode *node, size_t output);

/* Asks for this call (`process`, `input_ended` or `flush`) to be repeated, with the same packets,
 * when the outputs have room. A node with much to emit sends a packet or so, and calls this. */
void weft_node_again(WeftNode *node);
/* The same, but no sooner than `clock_ns` on weft_clock_ns(). No thread is held meanwhile. */
void weft_node_again_at(WeftNode *node, int64_t clock_ns);

/* Wants no more from an input, which then counts as ended, with no `input_ended`. Producers that
 * nobody needs any longer stop, and so on upstream. */
void weft_node_close_input(WeftNode *node, size_t input);
/* Closes every input, so that `flush` comes next. This is also how a source ends. */
void weft_node_finish(WeftNode *node);

/* The node has met damage, and means to carry on past it. This step must send nothing. The next
 * waits until its consumers have used all that came before; see weft_network_reached_damage(). */
void weft_node_mark_damage(WeftNode *node);

/* The WEFT_FAILED that this step is about to give is due to one frame. Like WEFT_DAMAGED, it then
 * fails the run only if the node's consumers want more than all that came before. */
void weft_node_hold_fault(WeftNode *node);

/* Takes no further step, not even `flush`, until `poked` has run and not called this again. If the
 * whole network then waits for it, the run fails, with `awaited` as what this node lacks. */
void weft_node_pause(WeftNode *node, const char *awaited);
/* Asks for `poked` once, when the node has no other step to take: for work that goes on elsewhere.
 */
void weft_node_poke_when_idle(WeftNode *node);
/* These two are for any thread, another node's step included. The second closes the node's inputs
 * from outside, or ends it if it is a source. */
void weft_node_poke(WeftNode *node);
void weft_node_retire(WeftNode *node);

/* For ARRIVAL: takes steps only from this input until it ends or another is chosen, so that the
 * others wait under back-pressure. */
#define WEFT_ANY_INPUT SIZE_MAX
void weft_node_choose_input(WeftNode *node, size_t input);

#endif
