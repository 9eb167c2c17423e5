/* Running one file's job, in this process or in a worker. */
#ifndef WEFT_JOB_BATCH_ATTEMPT_H
#define WEFT_JOB_BATCH_ATTEMPT_H

#include <weft/job.h>

#include "base/channel.h"

typedef struct WeftAttempt {
    const char *const *args;
    size_t arg_count;
    /* Any thread may call these. Warnings are left to the report. */
    WeftLogFn log;
    void (*progress)(void *user, double fraction, uint64_t bytes);
    bool (*give_up)(void *user);
    void *user;
    bool is_quiet; /* A worker that is started for it has no standard error. */

    WeftError outcome;
    char *report; /* May stay NULL. The caller calls free(). */
} WeftAttempt;

/* `*gpu` is opened if the job names one, and is kept for the next job. */
void weft_attempt_run(WeftAttempt *attempt, WeftDevice **gpu);

/* Starts `command` if `*worker` is NULL, and leaves that NULL if the worker ends. A worker that
 * dies is the attempt's outcome. This fails only if none can be started. */
WeftStatus weft_attempt_delegate(WeftAttempt *attempt, const char *const *command,
                                 WeftChannel **worker, WeftError *err);
void weft_worker_dismiss(WeftChannel *worker); /* Accepts NULL. */

#endif
