/* What the hosted nodes of one run share, beside their streams: side packets, headers, counters. */
#ifndef WEFT_GRAPH_APP_BOARD_H
#define WEFT_GRAPH_APP_BOARD_H

#include "base/thread.h"
#include "graph/app/checked.h"

typedef struct WeftCounter {
    struct WeftCounter *next, *next_of_node;
    WeftTally value;
    const char *own_name; /* The end of `name`. */
    char name[];
} WeftCounter;

/* Set `monitor` and `task_home`, and zero the rest. */
typedef struct WeftBoard {
    WeftMonitor *monitor; /* Guards the list of counters, every WeftSlot, and requests to hosts. */
    WeftCounter *counters;
    const struct WeftTaskHome *task_home;
    WeftAtomic stopping; /* A node with inputs has returned WEFT_END, so the sources stop. */
} WeftBoard;

void weft_board_release(WeftBoard *board);

/* The slot's packet, lent for the run, or NULL. */
WeftPacket *weft_board_read(WeftBoard *board, const WeftSlot *slot);
/* Takes the reference, unless the slot already has a packet. */
bool weft_board_write(WeftBoard *board, WeftSlot *slot, WeftPacket *packet);

/* `*of_node` is the list of one node's counters. False when memory runs out. */
bool weft_board_count(WeftBoard *board, WeftCounter **of_node, const char *node, const char *name,
                      int64_t amount);
int64_t weft_board_counter(WeftBoard *board, const char *name);
/* Every counter, as an object. NULL when memory runs out. */
json_t *weft_board_counters(WeftBoard *board);

#endif
