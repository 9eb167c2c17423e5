/* A host runs an application's type of node as a node of a network. */
#ifndef WEFT_GRAPH_APP_HOST_H
#define WEFT_GRAPH_APP_HOST_H

#include "graph/app/board.h"
#include "graph/app/context.h"
#include "graph/app/outflow.h"
#include "graph/network.h"

/* Of applications' streams. */
#define WEFT_MICROSECONDS ((WeftRational){1, 1000000})

typedef struct WeftHostDesc {
    WeftCheckedNode *node;
    WeftNetwork *network;
    WeftBoard *board;
    WeftArena *arena;   /* Must outlive the network. */
    WeftArena *scratch; /* Need not outlive the call. */
    /* By WeftWire.index. The outputs are filled in, and inputs that are NULL are left silent. */
    WeftStream **streams;
} WeftHostDesc;

/* Sets `desc->node->host`. A network that is running must be held. */
WeftStatus weft_host_add(const WeftHostDesc *desc, WeftError *err);
/* Connects the inputs that were left silent. */
WeftStatus weft_host_connect(WeftHost *host, WeftStream *const *streams, WeftError *err);

/* Has `options`, whose reference it takes, laid over the node's between two of its calls. Any
 * thread may ask. Unless it `waits` for the result, a refusal ends the run. */
WeftStatus weft_host_reset(WeftHost *host, json_t *options, bool waits, WeftError *err);

/* The rest is shared by the host's own files. */

struct WeftHost {
    WeftContext context;
    WeftNode *node;
    const WeftStep *step; /* During `process`. */
    int64_t time;
    WeftOutflow *outputs;
    size_t input_count, output_count, side_input_count;
    WeftStatus (*process)(WeftContext *context, void *state, WeftError *err);
    void *state;
    WeftTimingDesc timing;
    bool is_open;
    bool is_one_set;    /* Each step settles its time on every input. */
    bool checks_inputs; /* It joined a running graph, and reads a stream of no fixed type. */
    bool drops_packets; /* It is closing outside a step. */
    bool has_closed;
    WeftBoard *board;
    WeftCounter *counters;
    json_t *own_options; /* After a reset, as is the next. */
    char *own_options_text;

    /* Under the board's lock. */
    WeftHost *next_waiter;
    struct WeftResetRequest *requests;
    bool is_waiting, is_gone;
};

/* Says that the slot stays as it is now, and wakes the hosts that wait for it. */
void weft_host_settle(WeftBoard *board, WeftSlot *slot);
void weft_host_advance(WeftHost *host, size_t port, int64_t bound);
/* host_reset.c. Serves the requests that wait; once the node has closed, it refuses them. */
WeftStatus weft_host_serve_resets(WeftHost *host, WeftError *err);

#endif
