/* What the files behind weft/graph.h share. */
#ifndef WEFT_JOB_GRAPH_STATE_H
#define WEFT_JOB_GRAPH_STATE_H

#include <weft/graph.h>

#include "graph/app/host.h"
#include "graph/bmf/task.h"
#include "graph/ends.h"
#include "job/islands.h"
#include "job/report.h"

/* A poller, or with `callback`, a callback. */
struct WeftPoller {
    WeftGraph *graph;
    WeftPoller *next;
    const char *stream;
    WeftPacketFn callback;
    void *user;
    WeftOutlet *outlet; /* In the current run. */
};

/* A side packet or a header that the program has set. */
typedef struct WeftGiven {
    struct WeftGiven *next;
    const char *name;
    WeftPacket *packet;
} WeftGiven;

typedef struct WeftGivens {
    WeftGiven *first;
    WeftNames names;
} WeftGivens;

/* An input of the graph, during a run. */
typedef struct WeftFeed {
    struct WeftFeed *next;
    WeftInlet *inlet;
    WeftOutflow flow;
} WeftFeed;

/* What was added to a run at one time. */
typedef struct WeftBatch {
    struct WeftBatch *next;
    WeftBlueprint blueprint; /* Empty for the graph's own. */
    WeftIslands *islands;
} WeftBatch;

typedef struct WeftRun {
    WeftChecked checked; /* Its arena also holds the feeds, the batches and the hosts. */
    WeftBoard board;
    WeftNetwork *network;
    struct WeftFrameCapture *capture; /* NULL unless one is asked for. */
    WeftStream **streams; /* By WeftWire.index. NULL for one that lies inside an island. */
    size_t stream_capacity;
    WeftFeed *feeds;
    WeftNames feed_names;
    WeftBatch *batches;   /* The latest first. */
    size_t written_count; /* Of the nodes that the graph had when it began. */
    int64_t created_ns, started_ns, ended_ns;
    bool is_over;      /* The program has been told of its end, */
    WeftError outcome; /* which was this. */
} WeftRun;

struct WeftGraph {
    WeftGraphDesc desc;
    WeftLog log;
    WeftAtomic cancel;
    WeftMonitor *log_monitor;
    WeftWarnings warnings;

    /* It guards the rest, and the run. It is never held while waiting for the network. */
    WeftMonitor *monitor;
    WeftBlueprint blueprint; /* Its arena also holds the pollers and the givens. */
    WeftFaults read_faults;
    WeftFinder finder;
    WeftTaskHome task_home;
    WeftPoller *watches, **watches_end;
    WeftGivens sides, headers;
    WeftRun *run;    /* The latest, or NULL. */
    size_t visitors; /* Calls that use the run without the lock. */
};

/* With the lock held. */
static inline bool weft_graph_is_running(const WeftGraph *graph)
{
    return graph->run && !graph->run->is_over;
}

/* assembly.c, with the lock held. */

/* Checks the graph as it was built, into an empty `checked`, as weft_checked_extend() does. */
bool weft_graph_check_into(WeftGraph *graph, WeftChecked *checked, WeftFaults *faults);
/* A run whose network has yet to start. With `only_check` it has none, and side packets that the
 * program has not set are no fault. */
WeftStatus weft_run_create(WeftGraph *graph, bool only_check, WeftRun **out, WeftError *err);
/* For a run that was only checked: plans its filters, in a network that is never started. */
WeftStatus weft_run_plan(WeftGraph *graph, WeftRun *run, WeftError *err);
void weft_run_destroy(WeftRun *run);
/* Adds all of a blueprint's nodes and inputs to the run that is going on, or none. It empties the
 * blueprint either way. */
WeftStatus weft_run_extend(WeftGraph *graph, WeftBlueprint *blueprint, WeftError *err);

/* run.c. The first takes the lock, unless it fails: because there is no run, or with
 * `needs_health`, because it has failed. */
WeftStatus weft_graph_lock_run(WeftGraph *graph, bool needs_health, WeftError *err);
/* With the lock held. Fails if the run has failed or is over. */
WeftStatus weft_run_health(WeftGraph *graph, WeftError *err);
/* Between these two the lock is free, and the run stays. */
void weft_graph_step_out(WeftGraph *graph);
void weft_graph_step_in(WeftGraph *graph);

/* change.c, with the lock held. NULL, with the reason, unless there is such a node, and it
 * can be changed. */
WeftCheckedNode *weft_run_find_node(WeftRun *run, const char *name, WeftError *err);

#endif
