/* Reading one of BMF's graph files: what read.c and streams.c share. */
#ifndef WEFT_GRAPH_BMF_READ_H
#define WEFT_GRAPH_BMF_READ_H

#include "graph/bmf/document.h"

#define WEFT_BMF_DECODER "c_ffmpeg_decoder"
#define WEFT_BMF_FILTER "c_ffmpeg_filter"
#define WEFT_BMF_ENCODER "c_ffmpeg_encoder"
#define WEFT_BMF_PASS_THROUGH "pass_through"
#define WEFT_BMF_PREMODULE "premodule_" /* And its id: the type of a node that has one. */

typedef struct WeftBmfReader {
    WeftDocument document;
    WeftBlueprint *blueprint;
    bool is_update;
} WeftBmfReader;

/* Reads the "input_streams" and "output_streams" of the graph, or of a node. `stem` is how BMF's
 * builders start the names that they make up for that node's streams. */
void weft_bmf_read_graph_streams(WeftBmfReader *reader, WeftJsonValue graph);
void weft_bmf_read_node_streams(WeftBmfReader *reader, WeftJsonValue written,
                                WeftBlueprintNode *node, const char *stem);

#endif
