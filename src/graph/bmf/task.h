/* A living task module with its queues, whether a graph's node or the program drives it. */
#ifndef WEFT_GRAPH_BMF_TASK_H
#define WEFT_GRAPH_BMF_TASK_H

#include <weft/task.h>

#include "graph/app/blueprint.h"
#include "graph/bmf/queue.h"

/* What a module has around it: a graph's settings, or those of a WeftTaskModuleDesc. */
typedef struct WeftTaskHome {
    WeftTaskCallbackFn callback;
    int (*interrupted)(void *user); /* It also gets `callback_user`. */
    void *callback_user;
    WeftLog log;
    const char *device;
    struct WeftDevice *shared_device;
    uint32_t threads;
    uint64_t memory;
    bool serves_jobs;
} WeftTaskHome;

typedef struct WeftTaskPorts {
    WeftTaskQueue *queues;
    size_t count, capacity;
} WeftTaskPorts;

/* Who drives a task now. Everything is borrowed. */
typedef struct WeftTaskSeat {
    const char *name;
    const WeftTaskHome *home;
    const WeftTaskNotes *notes; /* Optional, as is the next. */
    const WeftAtomic *cancel;
} WeftTaskSeat;

struct WeftTask {
    const WeftTaskTypeDesc *type;
    WeftTaskSeat seat;
    void *state;
    json_t *options;
    char *options_text;
    WeftTaskPorts inputs, outputs;
    const WeftPacket *arrived; /* During a step of a graph, the packet that the step holds too. */
    uint64_t moves;            /* Packets taken and put, so far. */
    bool is_created, is_processing, is_done;
    /* The first put that was refused, which fails the call even if the module goes on. */
    WeftStatus refused;
    char *refusal;
};

/* Calls `create` for a zeroed task whose type, seat and ports are set. Release it either way. */
WeftStatus weft_task_create(WeftTask *task, const json_t *options, WeftError *err);
void weft_task_release(WeftTask *task);

bool weft_task_ports_resize(WeftTaskPorts *ports, size_t count); /* False when memory runs out. */
/* Adds a packet to a queue, and takes the reference. `what` is "input" or "output". */
WeftStatus weft_task_ports_add(WeftTaskPorts *ports, const char *what, size_t number,
                               WeftPacket *packet, int64_t time, WeftError *err);

/* Calls `process`. The done mark sets `is_done`, and is WEFT_OK. */
WeftStatus weft_task_process(WeftTask *task, WeftError *err);
WeftStatus weft_task_reset(WeftTask *task, WeftError *err);
/* `options` replace the task's, unless the module refuses them. */
WeftStatus weft_task_reconfigure(WeftTask *task, const json_t *options, WeftError *err);

#endif
