/* --commands: lines that change live options, from a pipe or a file. */
#ifndef WEFT_JOB_REMOTE_H
#define WEFT_JOB_REMOTE_H

#include <weft/job.h>

typedef struct WeftRemote WeftRemote;

/* Checks the option, and makes the changes of a regular file. A fault in that is WEFT_INVALID. */
WeftStatus weft_remote_plan(WeftJob *job, WeftError *err);
/* `*out` is NULL unless there is a pipe to follow. */
WeftStatus weft_remote_start(WeftJob *job, WeftRemote **out, WeftError *err);
void weft_remote_stop(WeftRemote *remote); /* Accepts NULL. */

#endif
