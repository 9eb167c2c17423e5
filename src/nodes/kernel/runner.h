/* Runs a plan on a device, frame after frame. One thread at a time may use a runner. */
#ifndef WEFT_NODES_KERNEL_RUNNER_H
#define WEFT_NODES_KERNEL_RUNNER_H

#include "device/device.h"
#include "media/frame.h"
#include "plan/chain.h"

typedef struct WeftRunner WeftRunner;

typedef struct WeftRunnerInput {
    const WeftFrame *frame; /* In the pixels and size that the plan was made for. */
    double seconds;
    int64_t index;
} WeftRunnerInput;

/* Builds the plan's programs. The plan and the device outlive the runner. */
WeftStatus weft_runner_create(const WeftPlan *plan, WeftDevice *device, WeftRunner **out,
                              WeftError *err);
void weft_runner_destroy(WeftRunner *runner);

/* Takes a frame of each input, and makes the next frame, with the time, duration and extra data of
 * the first input's. The caller releases it. A plan that looks ahead starts late: until it has
 * enough frames, `*out` stays zeroed. `cancel` may be NULL. */
WeftStatus weft_runner_run(WeftRunner *runner, const WeftRunnerInput *inputs,
                           const WeftAtomic *cancel, WeftFrame *out, WeftError *err);

/* When no more frames will come, these make those that are still owed, one at a time. The first
 * accepts NULL. */
bool weft_runner_is_behind(const WeftRunner *runner);
WeftStatus weft_runner_catch_up(WeftRunner *runner, const WeftAtomic *cancel, WeftFrame *out,
                                WeftError *err);

#endif
