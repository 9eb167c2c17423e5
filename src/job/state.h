/* A job, as its parts see it. */
#ifndef WEFT_JOB_STATE_H
#define WEFT_JOB_STATE_H

#include <stdio.h>
#include <weft/job.h>

#include "base/file.h"
#include "job/arguments/options.h"
#include "job/report.h"
#include "lower/lower.h"

typedef struct WeftChunks WeftChunks;

struct WeftJob {
    WeftJobDesc desc;
    WeftCommand command;
    WeftDescription description;
    WeftLowered lowered;
    struct WeftFrameCapture *capture; /* NULL unless one is asked for. */
    struct WeftDebugging *debugging;  /* Likewise. */
    WeftText probed;
    WeftAtomic cancel, stop;
    int64_t stopped_ns; /* When `stop` was first seen. */
    uint32_t threads;
    int64_t log_level;

    WeftMonitor *monitor; /* Guards the warnings, the losses, and calls of the log. */
    WeftWarnings warnings;
    WeftLosses losses;

    const char **vacant; /* For each sink, NULL or a name that no file may have at the commit. */

    bool planned, prepared, started, ended;
    int64_t prepare_ns, started_ns, run_ns;
    WeftError outcome;

    /* With --resume; see chunks/chunks.h. A pass has no `chunks`, and the whole job no `whole`. */
    WeftChunks *chunks;
    struct WeftChunking *chunking;
    WeftJob *whole;
    WeftAtomic *pass_cancel; /* What the passes have in place of `cancel`. */

    FILE *progress_file; /* For -progress, during the run. */
    int64_t progress_due_ns;
};

/* weft_job_create() for one pass of a job in chunks, which tells that job what it has to tell. */
WeftStatus weft_job_create_pass(const WeftJobDesc *desc, WeftJob *whole, struct WeftChunking *pass,
                                WeftJob **out, WeftError *err);

/* Refuses outputs that are inputs, or each other. */
WeftStatus weft_job_check_paths(const WeftJob *job, WeftError *err);
/* Applies -y and -n, or asks. */
WeftStatus weft_job_check_overwrite(WeftJob *job, WeftError *err);
/* Outputs are hidden until the end, so meanwhile another run may have taken one's name. */
WeftStatus weft_job_check_vacant(const WeftJob *job, WeftError *err);

/* Carries out weft_job_stop(). */
void weft_live_tick(WeftJob *job);
void weft_live_poll(void *user); /* For WeftAvDesc. */
void weft_live_sum_up(const WeftJob *job);
uint64_t weft_live_dropped_frames(const WeftJob *job);

WeftStatus weft_progress_check(const WeftJob *job, WeftError *err);
WeftStatus weft_progress_open(WeftJob *job, WeftError *err);
void weft_progress_tick(void *user);
void weft_progress_close(WeftJob *job, bool succeeded);
/* The file that -progress writes, or NULL. */
const char *weft_progress_path(const WeftJob *job);

WeftStatus weft_report_write(const WeftJob *job, WeftOutput *output, WeftError *err);

#endif
