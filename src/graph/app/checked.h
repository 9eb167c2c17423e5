/* A blueprint that has been checked: its subgraphs are expanded, its types are found, its contracts
 * are met, and every name is resolved. Each run has its own. */
#ifndef WEFT_GRAPH_APP_CHECKED_H
#define WEFT_GRAPH_APP_CHECKED_H

#include "base/thread.h"
#include "graph/app/registry.h"

const char *weft_port_kind_name(WeftPortKind kind); /* "input", "side output" and so on. */

static inline bool weft_port_is_side(WeftPortKind kind)
{
    return kind == WEFT_SIDE_INPUT || kind == WEFT_SIDE_OUTPUT;
}

static inline bool weft_port_is_input(WeftPortKind kind)
{
    return kind == WEFT_INPUT || kind == WEFT_SIDE_INPUT;
}

/* "stream" or "side packet". */
static inline const char *weft_wire_noun(WeftPortKind kind)
{
    return weft_port_is_side(kind) ? "side packet" : "stream";
}

typedef struct WeftCheckedNode WeftCheckedNode;
typedef struct WeftHost WeftHost;

/* A side packet, or a stream's header, during a run. The lock of its WeftBoard guards it. */
typedef struct WeftSlot {
    WeftPacket *packet;
    bool is_settled; /* There is the packet, or there will be none. */
    WeftHost *waiters;
} WeftSlot;

/* A stream or a side packet. */
typedef struct WeftWire {
    size_t index; /* Among the graph's streams, or its side packets. */
    const char *name;
    const char *type;          /* NULL: any. */
    WeftCheckedNode *producer; /* NULL: the program gives it. */
    size_t port;
    WeftPlace place;
    WeftSlot slot;
} WeftWire;

struct WeftCheckedNode {
    size_t index;
    const char *name; /* Unique in the graph. */
    const WeftBlueprintNode *written;
    const WeftNodeType *type;
    WeftWire **wires[WEFT_PORT_KINDS];           /* One for each of `written->ports`, */
    const WeftPortDesc **rules[WEFT_PORT_KINDS]; /* and what the contract says of it. */
    WeftTimingDesc timing;
    WeftHandler handler; /* Never unstated. */
    json_t *options;     /* An object, which is lent. */
    const char *options_text;
    WeftHost *host; /* Once it is in a network, unless it is a media node. */
    /* By WeftPortKind: see weft_context_keep_spare(), and how many queues updates have added. */
    bool has_spare[2];
    WeftAtomic added[2];
    struct WeftNode **joins; /* One for each added input; see bmf/added.h. */
    WeftAtomic is_removed;
    WeftAtomic is_cut_off; /* It was removed, or all that feeds it was. */
};

/* A zeroed one is empty. */
typedef struct WeftChecked {
    WeftCheckedNode **nodes; /* Producers first, except over back edges. */
    WeftWire **streams, **sides;
    size_t node_count, stream_count, side_count;
    size_t node_capacity, stream_capacity, side_capacity;
    WeftNames node_names, stream_names, side_names;
    json_t *no_options;
    json_t *made_options; /* An array that owns the options which were forwarded. */
    WeftArena arena;
} WeftChecked;

/* How much there was at some moment. */
typedef struct WeftCheckedMark {
    size_t nodes, streams, sides;
} WeftCheckedMark;

typedef struct WeftCheckDesc {
    const WeftBlueprint *blueprint; /* It and the finder must outlive what is added. */
    WeftFinder *finder;
    WeftLog log;
} WeftCheckDesc;

/* Adds a blueprint's nodes and wires after those that are there, which it may read but does not
 * change. If there are faults, what it added is good only for undoing: types and wires may be
 * NULL. It returns false if it had to stop early, and then even less is there. */
bool weft_checked_extend(WeftChecked *checked, const WeftCheckDesc *desc, WeftFaults *faults);
WeftCheckedMark weft_checked_mark(const WeftChecked *checked);
void weft_checked_undo(WeftChecked *checked, WeftCheckedMark mark);
/* Frees the names of a node and of its outputs, for nodes that come later. */
void weft_checked_forget(WeftChecked *checked, const WeftCheckedNode *node);
void weft_checked_release(WeftChecked *checked);

/* The nearest of the names in use, or NULL. */
const char *weft_checked_suggest_stream(const WeftChecked *checked, const char *name);

#endif
