/* A blueprint that has been checked: its subgraphs are expanded, its types are found, its contracts
 * are met, and every name is resolved. */
#ifndef WEFT_GRAPH_CHECKED_H
#define WEFT_GRAPH_CHECKED_H

#include "graph/registry.h"

typedef struct WeftCheckedNode WeftCheckedNode;

/* A stream or a side packet. */
typedef struct WeftWire {
    size_t index; /* Among the graph's streams, or its side packets. */
    const char *name;
    const char *type;          /* NULL: any. */
    WeftCheckedNode *producer; /* NULL: the program gives it. */
    size_t port;
} WeftWire;

struct WeftCheckedNode {
    size_t index;
    const char *name; /* Unique in the graph. */
    const WeftBlueprintNode *written;
    WeftNodeType *type;
    WeftWire **wires[WEFT_PORT_KINDS]; /* One for each of `written->ports`. */
    WeftTimingDesc timing;
    WeftHandler handler; /* Never unstated. */
};

typedef struct WeftChecked {
    WeftCheckedNode **nodes; /* Producers first, except over back edges. */
    WeftWire **streams, **sides;
    size_t node_count, stream_count, side_count;
    WeftArena arena;
} WeftChecked;

#endif
