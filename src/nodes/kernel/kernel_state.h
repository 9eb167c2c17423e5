/* What the files of the kernel node share. */
#ifndef WEFT_NODES_KERNEL_KERNEL_STATE_H
#define WEFT_NODES_KERNEL_KERNEL_STATE_H

#include "base/memory.h"
#include "nodes/core/stand_in.h"
#include "nodes/kernel/inspector.h"
#include "nodes/kernel/kernel_node.h"

typedef struct Kernel {
    WeftArena arena;
    WeftDevice *device;
    WeftChain chain;
    /* With an optional step, `chain` changes places with this, the same without the second input.
     */
    WeftChain other;
    WeftVideoFormat *formats; /* The chain's inputs: what the current plan was made for. */
    WeftVideoFormat output;   /* Fixed from the first frame on. */
    WeftPlan *plan;
    WeftCore *core; /* On the fpga device. */
    WeftRunnerDesc runner_desc;
    WeftRunner *runner;
    WeftRunnerInput *inputs;
    WeftVideoFormat latest;                /* Of the first input. */
    bool probed, sets_aspect, sets_fields; /* The filters do, whatever the input's are. */
    bool follows_size, has_warned;
    int64_t first_index, frame_count;
    int64_t bound;          /* The input's, to hand on once no frame is owed; or WEFT_NO_TIME. */
    int64_t earlier_gpu_ns; /* Of the plans before this one. */
    int64_t earlier_cycles;
    WeftFrameCapture *capture; /* Until this node has passed its frames. */
    int64_t result_count;
    WeftDebugging *debugging;
    WeftInspector *inspector;
    WeftSkipper *skipper; /* In a job of chunks. */
    WeftKernelListener listener;
    void *listener_user;
    WeftFrame substitute;
} Kernel;

extern const WeftNodeClass weft_kernel_class;

/* Opens the plan's runner, unless it is open. */
WeftStatus weft_kernel_state_prepare(Kernel *kernel, WeftNode *node, WeftError *err);
/* No more frames will come for this plan: emits those that it owes. */
WeftStatus weft_kernel_state_finish(Kernel *kernel, WeftNode *node, WeftError *err);

/* Replaces the plan. A failure leaves it as it was. */
WeftStatus weft_kernel_state_plan(Kernel *kernel, WeftDevice *device, WeftError *err);
/* Plans again if the frames in `kernel->inputs` are not what the plan was made for. */
WeftStatus weft_kernel_state_follow(Kernel *kernel, WeftNode *node, bool has_new_chain,
                                    WeftError *err);
/* Whether the aspect or the field order differs from the last frame's. That needs no new plan. */
bool weft_kernel_state_labels_change(const Kernel *kernel, const WeftVideoFormat *now);
/* The plan labels its frames as the planned input was; this hands on a change since then. */
void weft_kernel_state_relabel(Kernel *kernel, WeftVideoFormat *out);

#endif
