/* The schedule for a GPU. It takes the nodes that the CPU's does, and only orders their work. */
#ifndef WEFT_PLAN_GPU_GPU_H
#define WEFT_PLAN_GPU_GPU_H

#include "plan/nodes.h"
#include "plan/plan.h"

/* A WeftShouldInline. */
WeftStatus weft_gpu_should_inline(const WeftNodes *nodes, uint32_t index, bool *answer,
                                  WeftError *err);

/* Gives the plan its stores and passes. */
WeftStatus weft_gpu_add_passes(WeftPlan *plan, WeftNodes *nodes, const WeftGpuLimits *limits,
                               WeftError *err);

#endif
