/* A GPU that is made of the interpreter, which checks every address. */
#ifndef WEFT_TESTS_PLAN_SIMULATE_H
#define WEFT_TESTS_PLAN_SIMULATE_H

#include "plan/harness.h"

/* test_run_plan() for a GPU's plan. It also fails if a pass is beyond `limits`. */
TestImage test_simulate(const WeftPlan *plan, const WeftGpuLimits *limits, const TestImage *frames,
                        int count);

#endif
