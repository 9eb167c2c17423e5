/* The filters, decoders and encoders of an application's graph. Each connected set of them is an
 * island, which is lowered as a `weft run` line is, and so is fused. An island that other nodes
 * feed is lowered into the running network when its first frames show their formats. */
#ifndef WEFT_JOB_ISLANDS_H
#define WEFT_JOB_ISLANDS_H

#include <weft/device.h>

#include "base/json.h"
#include "graph/app/checked.h"
#include "graph/network.h"

typedef struct WeftIslands WeftIslands;

/* For WeftBuiltIns. */
bool weft_media_type_find(const char *name, WeftNodeTypeDesc *out);
void weft_media_type_suggest(WeftSuggestion *suggestion);

typedef struct WeftIslandsDesc {
    WeftCheckedNode *const *nodes; /* Those to add, producers first. Only media nodes are read. */
    size_t node_count;
    /* By WeftWire.index: whether a node outside these islands, or the program, reads the stream. */
    const bool *is_read_outside;
    const char *device;
    WeftDevice *shared_device;        /* Optional. */
    struct WeftFrameCapture *capture; /* Optional. */
    uint32_t threads;
    WeftLog log;
    WeftAtomic *cancel;
} WeftIslandsDesc;

/* Opens the input files and checks the options. It writes no file. Faults go to `faults`, and then
 * the result is NULL; so it is if there is no media node. */
WeftIslands *weft_islands_create(const WeftIslandsDesc *desc, WeftFaults *faults);
void weft_islands_destroy(WeftIslands *islands); /* After the network. */

/* `streams` is indexed by WeftWire.index. The first adds nodes, and fills in the streams that are
 * read outside. The second connects the islands' inputs, once every other stream is filled in. */
WeftStatus weft_islands_add(WeftIslands *islands, WeftNetwork *network, WeftStream **streams,
                            WeftError *err);
WeftStatus weft_islands_connect(WeftIslands *islands, WeftStream *const *streams, WeftError *err);

/* Adds an entry for each island to the array `groups`. Any thread may call it. */
void weft_islands_explain(WeftIslands *islands, WeftJson *json, json_t *groups);

typedef struct WeftElementList {
    struct WeftElement **items;
    size_t count, capacity;
} WeftElementList;

/* The first appends their filters, which stay until the second; false when memory runs out. Any
 * thread may call them, and both accept NULL. */
bool weft_islands_lock_filters(WeftIslands *islands, WeftElementList *list);
void weft_islands_unlock_filters(WeftIslands *islands);

/* Whether one of their nodes can be removed from a run: it is alone in its island, or is all that
 * feeds one that writes no file. The second ends the island's streams. */
bool weft_islands_can_remove(const WeftIslands *islands, const WeftCheckedNode *node);
void weft_islands_remove(const WeftIslands *islands, const WeftCheckedNode *node);

#endif
