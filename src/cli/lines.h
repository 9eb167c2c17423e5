/* Packets as lines of text: --feed reads them, and --print writes them. Each has a thread. */
#ifndef WEFT_CLI_LINES_H
#define WEFT_CLI_LINES_H

#include "base/file.h"
#include "base/input.h"
#include "base/thread.h"
#include "cli/cli.h"

typedef struct CliLines {
    WeftGraph *graph;
    const char *stream, *path;
    WeftThread *thread;
    WeftError error; /* If its status is set, this cancelled the graph. */

    /* A feed's. */
    const char *type;
    WeftInput *input;
    WeftAtomic stop;

    /* A print's. */
    WeftPoller *poller;
    WeftOutput *output;
    WeftAtomic is_done;  /* Its output is finished, or it has cancelled the graph. */
    WeftMonitor *shared; /* Set where several streams go to standard output; lines are labelled. */
} CliLines;

/* A packet of `type` from its text. No type is text. */
WeftStatus weft_cli_parse_packet(const char *type, const char *text, size_t size, WeftPacket **out,
                                 WeftError *err);
bool weft_cli_can_parse(const char *type);

/* The threads' functions, given a CliLines. */
void weft_cli_feed(void *user);
void weft_cli_print(void *user);

#endif
