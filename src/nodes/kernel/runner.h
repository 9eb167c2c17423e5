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

/* Makes the next frame, with the time, duration and extra data of the first input. The caller
 * releases it. `cancel` may be NULL. */
WeftStatus weft_runner_run(WeftRunner *runner, const WeftRunnerInput *inputs,
                           const WeftAtomic *cancel, WeftFrame *out, WeftError *err);

#endif
