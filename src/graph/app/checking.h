/* The steps of weft_checked_extend(), in their order. Each works on what lies after `from`. */
#ifndef WEFT_GRAPH_APP_CHECKING_H
#define WEFT_GRAPH_APP_CHECKING_H

#include "graph/app/checked.h"

typedef struct WeftChecking {
    WeftChecked *checked;
    WeftCheckedMark from;
    const WeftCheckDesc *desc;
    WeftFaults *faults;
} WeftChecking;

/* Adds the nodes, each with its name, its type if that is known, and what was written. False if
 * it had to give up. */
bool weft_check_expand(WeftChecking *checking);
void weft_check_contracts(WeftChecking *checking);
void weft_check_order(WeftChecking *checking);
void weft_check_types(WeftChecking *checking);

/* Returns `memory`, and records the failure if it is NULL. */
void *weft_check_need(WeftChecking *checking, void *memory);

#endif
