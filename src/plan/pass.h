/* Writes the kernel of a pass. */
#ifndef WEFT_PLAN_PASS_H
#define WEFT_PLAN_PASS_H

#include "plan/nodes.h"
#include "plan/plan.h"

/* Elements from one stored row of the node to the next. */
int32_t weft_node_pitch(const WeftNode *node);

/* Fills `pass` with the work of nests `first` to `last`. The plan has its stores. */
WeftStatus weft_pass_write(const WeftNodes *nodes, const WeftPlan *plan, uint32_t first,
                           uint32_t last, WeftPass *pass, WeftError *err);
void weft_pass_release(WeftPass *pass);

/* Gives `info` a line for each stage of those nests. False when memory runs out. */
bool weft_pass_describe(WeftPlan *plan, const WeftNodes *nodes, uint32_t first, uint32_t last,
                        WeftPassInfo *info);

#endif
