/* A task module as a node of a graph. */
#ifndef WEFT_GRAPH_BMF_NODE_H
#define WEFT_GRAPH_BMF_NODE_H

#include "graph/bmf/manager.h"
#include "graph/bmf/type.h"

typedef struct WeftTaskNode {
    WeftTask own;
    WeftInputManager manager; /* Its task is `own`, or that of a module made ahead. */
    size_t written[2];        /* By WeftPortKind: the queues that it began with. */
    bool was_wanted, has_finished, has_warned;
    int64_t idle_since; /* When a module with no more input last did nothing; 0 if it is busy. */
} WeftTaskNode;

WeftStatus weft_task_node_contract(WeftContext *context, WeftError *err);
WeftStatus weft_task_node_open(WeftContext *context, void *state, WeftError *err);
WeftStatus weft_task_node_process(WeftContext *context, void *state, WeftError *err);
WeftStatus weft_task_node_close(WeftContext *context, void *state, WeftError *err);
WeftStatus weft_task_node_reset(WeftContext *context, void *state, WeftError *err);

/* The initialiser of a WeftNodeTypeDesc for a WeftTaskType. */
#define WEFT_TASK_NODE_TYPE(type_name, type_help, task_type, task_contract)                        \
    {                                                                                              \
        .struct_size = sizeof(WeftNodeTypeDesc), .name = (type_name), .help = (type_help),         \
        .state_size = sizeof(WeftTaskNode), .user = (void *)(task_type),                           \
        .contract = (task_contract), .open = weft_task_node_open,                                  \
        .process = weft_task_node_process, .close = weft_task_node_close,                          \
        .reset = weft_task_node_reset                                                              \
    }

extern const WeftNodeTypeDesc weft_pass_through_type;

#endif
