/* A progress bar on the last line of the terminal, with messages above it. */
#ifndef WEFT_CLI_PROGRESS_H
#define WEFT_CLI_PROGRESS_H

#include "base/thread.h"
#include "cli/cli.h"

typedef struct CliProgress {
    WeftMonitor *lock;
    char line[256]; /* What is on the screen now, or "". */
} CliProgress;

/* The callbacks of a job, whose `user` is a CliProgress. */
void weft_cli_progress_show(void *user, const WeftProgressInfo *info);
void weft_cli_progress_log(void *user, WeftLogLevel level, const char *message);
/* Those of a batch. */
void weft_cli_progress_show_batch(void *user, const WeftBatchProgressInfo *info);
void weft_cli_progress_error(CliProgress *progress, const WeftError *err);

/* Removes a bar that never reached its end. */
void weft_cli_progress_clear(CliProgress *progress);

#endif
