/* A job's `--probe` and `--checked`. */
#ifndef WEFT_JOB_DEBUGGING_H
#define WEFT_JOB_DEBUGGING_H

#include "job/state.h"

/* Sets `job->debugging`, if the options ask for any. */
WeftStatus weft_debugging_read(WeftJob *job, WeftError *err);
/* Once the job is lowered: refuses a probe that can show nothing. */
WeftStatus weft_debugging_check(const WeftJob *job, WeftError *err);
/* After a run that succeeded. */
void weft_debugging_sum_up(const WeftJob *job);

#endif
