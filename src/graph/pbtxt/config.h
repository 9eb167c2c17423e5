/* The parts of reading MediaPipe's CalculatorGraphConfig. Each takes messages that conform. */
#ifndef WEFT_GRAPH_PBTXT_CONFIG_H
#define WEFT_GRAPH_PBTXT_CONFIG_H

#include "graph/pbtxt/schema.h"

/* The fields `options` and `any_name` of a node or a graph, as one object. NULL without either. */
json_t *weft_pb_options(const WeftPbField *owner, const char *any_name, WeftFaults *faults);
/* A node's option_value fields, in `arena`. */
const WeftForward *weft_pb_forwards(const WeftPbField *node, WeftArena *arena, WeftFaults *faults);

extern const WeftPbRule weft_pb_input_handler_rules[], weft_pb_output_handler_rules[];

/* `config` is an input_stream_handler or an output_stream_handler, or NULL. */
WeftHandler weft_pb_input_handler(const WeftPbField *config, WeftFaults *faults);
void weft_pb_check_output_handler(const WeftPbField *config, WeftFaults *faults);

/* Marks a node's inputs with the sync sets of an input_stream_handler. */
void weft_pb_mark_sync_sets(const WeftPbField *config, WeftBlueprintNode *node, WeftFaults *faults);
/* Marks them with the back edges of the node's input_stream_info. */
void weft_pb_mark_back_edges(const WeftPbField *written, WeftBlueprintNode *node,
                             WeftFaults *faults);

#endif
