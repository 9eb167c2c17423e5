/* A graph file on the command line, with its options. */
#ifndef WEFT_CLI_GRAPH_FILE_H
#define WEFT_CLI_GRAPH_FILE_H

#include <jansson.h>

#include "cli/cli.h"

typedef struct CliGraph {
    const char *path;
    CliWords feeds, prints, sides, modules, folders;
    const char *report, *trace;
    int log_level; /* The most detailed WeftLogLevel that is shown, or 0 for none. */
    WeftGraph *graph;
    json_t *description;
    void (*before_commit)(void *user); /* As in WeftGraphDesc. It may be set until the start. */
    void *user;
} CliGraph;

/* Whether the words name a graph file, and are not FFmpeg's options. */
bool weft_cli_is_graph(CliWords words);

/* Reads the graph. Release `*out` also after a failure. */
WeftStatus weft_cli_graph_open(CliWords words, CliGraph *out, WeftError *err);
void weft_cli_graph_release(CliGraph *graph);
/* Checks it, and fills in `description`. */
WeftStatus weft_cli_graph_describe(CliGraph *graph, WeftError *err);

/* Does what `weft run` does with a graph file. */
WeftStatus weft_cli_graph_run(CliWords words, WeftError *err);

#endif
