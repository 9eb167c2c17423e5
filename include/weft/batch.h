/* Batches: what `weft batch` does, from the same arguments. One job is applied to many files. */
#ifndef WEFT_BATCH_H
#define WEFT_BATCH_H

#include <stddef.h>
#include <stdint.h>
#include <weft/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WeftBatchJob WeftBatchJob;

typedef enum WeftBatchState {
    WEFT_BATCH_PENDING = 0, /* Still to be made. So is a file whose job was interrupted. */
    WEFT_BATCH_OK = 1,
    WEFT_BATCH_SKIPPED = 2,  /* It was finished before, or -n keeps what is there. */
    WEFT_BATCH_SALVAGED = 3, /* In this run or an earlier one. */
    WEFT_BATCH_FAILED = 4
} WeftBatchState;

typedef struct WeftBatchFileInfo {
    const char *input;
    const char *const *outputs;
    size_t output_count;
    const char *const *args; /* Its job, for WeftJobDesc, without -y, -n and --threads. */
    size_t arg_count;
    WeftBatchState state;
    const char *message; /* What went wrong, or why it is skipped or made again. May be NULL. */
} WeftBatchFileInfo;

typedef struct WeftBatchProgressInfo {
    size_t count;         /* The files that this run has to make. */
    size_t ended, failed; /* Of those. */
    double fraction;      /* Of the work, from 0 to 1, going by the inputs' sizes. */
    uint64_t bytes;       /* Written so far. */
    double elapsed_s;
    int finished; /* Non-zero on the last call, unless the run was cut short. */
} WeftBatchProgressInfo;

/* The callbacks are optional. They are called one at a time, on any thread, and may call only
 * weft_batch_job_cancel(). */
typedef struct WeftBatchJobDesc {
    size_t struct_size;
    const char *const *args; /* The words after `weft batch`, but for --dry-run. Copied. */
    size_t arg_count;
    WeftLogFn log;
    /* Called a few times a second, unless `-nostats` or a quiet level. */
    void (*progress)(void *user, const WeftBatchProgressInfo *progress);
    /* Told of each file that fails. A refusal that may be the request's fault is held back until
     * another file succeeds. If none does, only weft_batch_job_run() tells it. */
    void (*failed)(void *user, const WeftBatchFileInfo *file);
    void *user;
    /* A command, ending with NULL, that calls weft_batch_job_serve(), as {"weft", "batch",
     * "--serve", NULL} does. Jobs run in such processes, so a crash costs only its file. Copied.
     * Default: they run on threads of this process. */
    const char *const *worker;
    int report_failure; /* As in WeftJobDesc. */
} WeftBatchJobDesc;

/* Finds the inputs, names their outputs, checks the filters and sees what is finished. It opens no
 * input, and writes no file but for `report_failure`. */
WEFT_API WeftStatus weft_batch_job_create(const WeftBatchJobDesc *desc, WeftBatchJob **out,
                                          WeftError *err);
WEFT_API void weft_batch_job_destroy(WeftBatchJob *batch);

/* NULL past the last. Not to be read while weft_batch_job_run() is running. */
WEFT_API const WeftBatchFileInfo *weft_batch_job_file(const WeftBatchJob *batch, size_t index);

/* Makes the pending files, once, and writes `--report`. WEFT_OK means that every output is
 * complete. WEFT_FAILED says that some are not, WEFT_SALVAGED that some were salvaged and none
 * failed, and WEFT_INVALID or WEFT_UNSUPPORTED that the request suits no file. */
WEFT_API WeftStatus weft_batch_job_run(WeftBatchJob *batch, WeftError *err);

/* Makes weft_batch_job_run() return WEFT_CANCELLED soon. Safe from any thread and in a signal
 * handler. */
WEFT_API void weft_batch_job_cancel(WeftBatchJob *batch);

/* The JSON that `--report` writes, before the run or after it. Release `*out` with weft_free(). */
WEFT_API WeftStatus weft_batch_job_report(WeftBatchJob *batch, char **out, WeftError *err);

/* For a program that has a pending file made elsewhere, as on a cluster, before the run. The first
 * makes the outputs' folders. The program then runs the file's `args`, with -y if it may do so more
 * than once. The second takes that job's failure, or NULL, and its report, or NULL. It follows the
 * first even where that has failed, and takes that failure. WEFT_CANCELLED from the first means
 * that the batch has stopped, and weft_batch_job_run() then says why. They take no lock. */
WEFT_API WeftStatus weft_batch_job_begin(WeftBatchJob *batch, size_t index, WeftError *err);
WEFT_API void weft_batch_job_end(WeftBatchJob *batch, size_t index, const WeftError *outcome,
                                 const char *report);

/* Runs jobs for the batch that started this process, until that has no more. If the batch goes away
 * during a job that cannot be cancelled, this removes the job's files and ends the process. */
WEFT_API WeftStatus weft_batch_job_serve(WeftError *err);

#ifdef __cplusplus
}
#endif
#endif
