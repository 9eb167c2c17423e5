/* A pass's arrays and parameters, and a node's reads and outputs as accesses to them. pass.c puts
 * the loops around these. */
#ifndef WEFT_PLAN_ACCESS_H
#define WEFT_PLAN_ACCESS_H

#include "plan/pass.h"
#include "plan/switches.h"

/* An array of the kernel, and how its rows are found. */
typedef struct WeftRowMemory {
    bool known;
    uint32_t array;
    WeftValue origin, stride;
    int32_t ring; /* Its rows, if they are reused. */
} WeftRowMemory;

typedef struct WeftPassWriter {
    const WeftNodes *nodes;
    const WeftPlan *plan;
    WeftPass *pass;
    WeftIr *ir;
    WeftRowMemory (*channels)[WEFT_MAX_CHANNELS]; /* Per node. */
    WeftRowMemory planes[WEFT_MAX_PLANES];
    WeftValue *uniforms;
    WeftSwitches switches;

    /* The node being written. */
    uint32_t index;
    const WeftInterval *ranges;
    WeftValue at[2];
    WeftValue outputs[WEFT_MAX_CHANNELS];
} WeftPassWriter;

/* Starts the pass's kernel. After it, even if it fails, call weft_pass_end() with the status so
 * far, which optimises the kernel. */
WeftStatus weft_pass_begin(WeftPassWriter *writer, const WeftNodes *nodes, const WeftPlan *plan,
                           WeftPass *pass, WeftError *err);
WeftStatus weft_pass_end(WeftPassWriter *writer, WeftStatus status, WeftError *err);

/* Calls `write` for each of the node's bodies, inside tests of the frame's switches. */
void weft_pass_write_switched(WeftPassWriter *writer, uint32_t index,
                              void (*write)(void *user, uint32_t index), void *user);

/* Gives the slot's array. */
uint32_t weft_pass_add_slot(WeftPassWriter *writer, WeftSlot slot, const char *name, WeftType type,
                            bool writable);
uint32_t weft_plan_store(const WeftPlan *plan, WeftChannel channel); /* It has one. */

/* Parameters are declared before any loop, so that every loop sees them. */
void weft_pass_declare_uniforms(WeftPassWriter *writer, uint32_t index);
void weft_pass_declare_node(WeftPassWriter *writer, uint32_t index);
WeftValue weft_rows_index(WeftIr *ir, const WeftRowMemory *memory, WeftValue x, WeftValue y);
/* A load or, given a value, a store. */
WeftValue weft_rows_touch(WeftIr *ir, const WeftRowMemory *memory, WeftValue x, WeftValue y,
                          WeftValue value);
/* The `value` of a READ, marked with what is known of its range. */
WeftValue weft_read_bounded(WeftIr *ir, const WeftNode *source, const WeftInst *read,
                            WeftValue value);
void weft_pass_write_output(WeftPassWriter *writer, uint32_t channel, WeftValue value);
/* A WeftCopyFn for a node's body, whose user is the writer. It leaves the outputs in that. */
bool weft_pass_write_inst(const WeftCopy *copy, WeftValue value);

#endif
