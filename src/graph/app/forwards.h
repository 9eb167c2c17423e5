/* Options on their way from the user of a subgraph to the nodes inside it. */
#ifndef WEFT_GRAPH_APP_FORWARDS_H
#define WEFT_GRAPH_APP_FORWARDS_H

#include "graph/app/blueprint.h"

/* A new object: the node's options, and over them what it takes from its graph's, which may be
 * NULL. NULL when memory runs out. */
json_t *weft_forwards_apply(const WeftBlueprintNode *node, const json_t *graph_options);

/* Reports each of `options` that no node of the subgraph takes. */
void weft_forwards_check(const WeftBlueprintNode *user, const json_t *options,
                         const WeftBlueprint *subgraph, WeftFaults *faults);

#endif
