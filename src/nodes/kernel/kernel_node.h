/* The node that runs a chain of native filters on a device. */
#ifndef WEFT_NODES_KERNEL_KERNEL_NODE_H
#define WEFT_NODES_KERNEL_KERNEL_NODE_H

#include "device/capture/frames.h"
#include "graph/network.h"
#include "nodes/kernel/runner.h"
#include "plan/chain.h"

typedef struct WeftKernelNodeDesc {
    const char *name;          /* Default: "kernel". */
    const WeftChain *chain;    /* Copied, except its filters, which must outlive the graph. */
    WeftDevice *device;        /* Must outlive the graph. */
    WeftStream *const *inputs; /* Video, one per input of the chain. */
    /* Optional. The filter of the step where the chain's two inputs meet. The second must then have
     * frames only at the first's keys; where it has none, the step hands on its first picture. */
    const WeftFilter *optional;
    bool follows_size; /* When an input's size changes, so may the output's. */
    /* Only kernel nodes on the same device look at its pixels, so they need not leave a GPU. */
    bool stays_on_card;
    WeftFrameCapture *capture;       /* Optional. The node joins it if it has passes for a GPU. */
    struct WeftDebugging *debugging; /* Optional. Its inputs must then be in host memory. */
    /* It passes stand-ins by, and traces this many needs; see nodes/core/stand_in.h. */
    bool skips;
    size_t need_count;
} WeftKernelNodeDesc;

/* Plans the chain and adds its node, whose one output has the first input's time base and times.
 * Other inputs line up as WEFT_LINE_UP_LATEST says. When an input's size, pixels or colour change,
 * the chain is planned again for the same output format. Only the very first frames may correct
 * the output's tags, and none its size or pixels. */
WeftStatus weft_kernel_node_add(WeftNetwork *graph, const WeftKernelNodeDesc *desc, WeftNode **out,
                                WeftError *err);

/* The current plan, or NULL for a node of another kind. Not to be called during the run. */
const WeftPlan *weft_kernel_node_plan(const WeftNode *node);

const WeftDevice *weft_kernel_node_device(const WeftNode *node); /* NULL likewise. */
const WeftChain *weft_kernel_node_chain(const WeftNode *node);   /* NULL likewise. */

/* On the fpga device: its core, or else NULL, and the clocks that its frames have taken. Not to be
 * called during the run. */
const WeftCore *weft_kernel_node_core(const WeftNode *node);
int64_t weft_kernel_node_cycles(const WeftNode *node);

/* What a GPU's clock has counted for the node's passes, or a negative number if there is none. Not
 * to be called during the run. */
double weft_kernel_node_gpu_seconds(const WeftNode *node);
bool weft_kernel_node_stays_on_card(const WeftNode *node);

/* Before the run, plans the chain anew for another device. A failure leaves the node as it was.
 * Does nothing for a node of another kind. */
WeftStatus weft_kernel_node_move(WeftNode *node, WeftDevice *device, WeftError *err);

/* Builds the programs ahead of the run, which otherwise does so at the first frame. Does nothing
 * for a node of another kind. */
WeftStatus weft_kernel_node_prepare(WeftNode *node, WeftError *err);

/* Makes one result by hand, in a network that is never run. The chain has one input, and looks at
 * no other frame. `offered` is as for weft_runner_offer(). */
WeftStatus weft_kernel_node_apply(WeftNode *node, const WeftRunnerInput *input,
                                  const WeftFrame *offered, WeftFrame *out, WeftError *err);

/* The rest is for a kernel node alone, before the run. */

/* How many frames before and after its own a result depends on; see weft_plan_frames_back(). */
void weft_kernel_node_reach(const WeftNode *node, int64_t *back, int64_t *ahead);
size_t weft_kernel_node_inspected_filters(const WeftNode *node);

/* It is lent the frames of each step, before the kernel has them. */
typedef void (*WeftKernelListener)(void *user, const WeftRunnerInput *inputs, size_t count);
void weft_kernel_node_listen(WeftNode *node, WeftKernelListener listener, void *user);

/* In place of the run: takes `count` steps' frames, of one format, as though they were the whole
 * stream, and gives the result of step `wanted`. */
WeftStatus weft_kernel_node_replay(WeftNode *node, const WeftRunnerInput *inputs, size_t count,
                                   size_t wanted, WeftFrame *out, WeftError *err);

/* In the run it then takes no input, and gives this frame alone, which it empties. */
void weft_kernel_node_substitute(WeftNode *node, WeftFrame *frame);
/* The number of its first frame, where that is not 0. */
void weft_kernel_node_count_from(WeftNode *node, int64_t index);

#endif
