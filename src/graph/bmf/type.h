/* Types of task module, and modules that are made ahead, as types of node. */
#ifndef WEFT_GRAPH_BMF_TYPE_H
#define WEFT_GRAPH_BMF_TYPE_H

#include "graph/bmf/task.h"

/* The `user` of a type of node. It is counted apart from the registry, since a module that the
 * registry holds needs its own type. */
typedef struct WeftTaskType {
    WeftTaskTypeDesc desc;
    WeftTaskModule *premade;   /* If set, every node runs this one. */
    struct WeftTaskType *self; /* NULL for a built-in type, which is not counted. */
    WeftAtomic references;
} WeftTaskType;

struct WeftTaskModule {
    WeftTask task;
    const WeftTaskType *type;
    WeftTaskHome home;
    char *device;
    size_t inputs, outputs; /* Outside a graph. */
    bool has_failed;
    WeftAtomic references, is_in_use;
};

/* NULL if this is another kind of node. */
const WeftTaskType *weft_task_type_of(const WeftNodeTypeDesc *desc);
const WeftTaskType *weft_task_type_ref(const WeftTaskType *type);
void weft_task_type_unref(const WeftTaskType *type);

/* Takes a module back from a graph, with its own seat and empty queues. */
void weft_task_module_return(WeftTaskModule *module);

#endif
