/* BMF's input managers: what stands between the packets that reach a node and its module's queues.
 * It turns the ends of streams into EOF packets, and in server mode keeps jobs apart. */
#ifndef WEFT_GRAPH_BMF_MANAGER_H
#define WEFT_GRAPH_BMF_MANAGER_H

#include "graph/bmf/task.h"

typedef struct WeftArrivals {
    WeftTaskQueue held;
    WeftPacket *latest; /* For the managers that repeat a packet. */
    bool has_ended;     /* Nothing more will arrive. */
    bool is_spent;      /* Nothing more of this job is to come, but its EOF. */
} WeftArrivals;

/* Set the first two fields, and zero the rest. */
typedef struct WeftInputManager {
    WeftTask *task;
    WeftManager kind;
    WeftArrivals *inputs; /* One for each of the task's. */
    size_t capacity;
    bool in_job;          /* In server mode: a job's first packet has come. */
    bool clock_is_set;    /* For WEFT_MANAGER_CLOCK_SYNC, as is the next. */
    int64_t clock_offset; /* From the clock's times to the other inputs'. */
} WeftInputManager;

/* Gives the task this many inputs, if it has fewer. False when memory runs out. */
bool weft_manager_grow(WeftInputManager *manager, size_t count);
void weft_manager_release(WeftInputManager *manager);

/* Keeps a reference to the packet. False when memory runs out. */
bool weft_manager_receive(WeftInputManager *manager, size_t input, WeftPacket *packet);
void weft_manager_end(WeftInputManager *manager, size_t input, bool was_removed);

/* Moves what is due to the task's queues, and says in `*moved` whether there was anything. */
WeftStatus weft_manager_deliver(WeftInputManager *manager, bool *moved, WeftError *err);
bool weft_manager_has_due(const WeftInputManager *manager);  /* Another delivery would move more. */
bool weft_manager_is_spent(const WeftInputManager *manager); /* The job's last EOF is delivered. */
bool weft_manager_has_ended(const WeftInputManager *manager); /* No job will follow. */
void weft_manager_next_job(WeftInputManager *manager);

/* The input that keeps the most memory alive, and in `*total`, what they all do. */
size_t weft_manager_fullest(const WeftInputManager *manager, uint64_t *total);

#endif
