/* Jobs: what `weft run` does, from the same arguments. */
#ifndef WEFT_JOB_H
#define WEFT_JOB_H

#include <stddef.h>
#include <stdint.h>
#include <weft/device.h>
#include <weft/input.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WeftJob WeftJob;

typedef struct WeftProgressInfo {
    uint64_t frames;   /* Video frames that have reached the first output. */
    uint64_t bytes;    /* Written so far, over all outputs. */
    double position_s; /* How much media time is done. */
    double duration_s; /* How much is expected in all, or 0 when that is unknown. */
    double elapsed_s;  /* Wall time since the run began. */
    int finished;      /* Non-zero on the last call of a run that succeeded. */
    uint64_t dropped;  /* Video frames that `--live` has dropped for being late. */
    /* How much of `frames` and `position_s` earlier runs did, with `--resume`. */
    uint64_t resumed_frames;
    double resumed_s;
} WeftProgressInfo;

typedef void (*WeftProgressFn)(void *user, const WeftProgressInfo *progress);

/* Asks whether the existing file `path` may be replaced; non-zero means yes. */
typedef int (*WeftConfirmFn)(void *user, const char *path);

/* The functions of the next two structs, like those of a WeftInputDesc, are each called one at a
 * time, on any thread, and may block. One that fails fills `err`, and ends the job. Their packets
 * are those of weft/media.h, and weft_packet_time() gives their times. */

/* An output that the program receives. Set one of `take` and `write`. */
typedef struct WeftJobOutput {
    size_t struct_size;
    const char *name; /* Stands for it among the arguments, where a file's name would. */

    /* Gets each frame of one stream, with its reference. WEFT_END asks for no more. */
    WeftStatus (*take)(void *user, WeftPacket *packet, WeftError *err);

    /* Gets a file, in the format that -f or the name says. It is complete only if the job succeeds.
     * Without `can_seek` each piece follows the last, as in a pipe, and MP4 comes in fragments. */
    WeftStatus (*write)(void *user, uint64_t offset, const void *data, size_t size, WeftError *err);
    int can_seek;

    void *user;
} WeftJobOutput;

/* A filter that the program runs: `call=NAME` for video, or `acall=NAME` for audio. Put `format` or
 * `aformat` before it to choose what it gets. A file still keeps the pixels from before that. */
typedef struct WeftJobFunction {
    size_t struct_size;
    const char *name;

    /* Owns `*packet`, and leaves its result there, which the job then owns, even on failure. Only
     * the result's samples count: times, tags and side data stay the frame's. WEFT_END ends the
     * stream. To work in place, call weft_packet_make_writable(). */
    WeftStatus (*apply)(void *user, WeftPacket **packet, WeftError *err);
    void *user;

    /* What every result is. Default for each: as the frames that it gets. */
    const char *format; /* Of the pixels or the samples. */
    int32_t width, height;
    int32_t channels;
} WeftJobFunction;

typedef struct WeftJobDesc {
    size_t struct_size;
    const char *const *args; /* The words after `weft run`. Required; copied. */
    size_t arg_count;
    WeftLogFn log;           /* Gets what `-loglevel` lets through. Default: nothing is logged. */
    WeftProgressFn progress; /* Called a few times a second, unless `-nostats` or a quiet level. */
    WeftConfirmFn confirm;   /* Used without -y, -n and -nostdin. Default: the answer is no. */
    void *user;              /* Passed to the callbacks. */
    /* Non-zero if the job is going to be run: should weft_job_create() fail, it then writes the
     * file that `--report` names, as a failed run does. */
    int report_failure;
    /* Asked now and then while weft_job_create() waits for an input, which with `--live` it may do
     * for ever. Non-zero makes it give up, with WEFT_CANCELLED. Optional. */
    int (*interrupted)(void *user);
    /* An open device for the filters, in place of `--device`. It must outlive the job. That saves a
     * GPU's start-up, and lets one capture hold the work of several jobs. */
    WeftDevice *shared_device;

    /* Lists of what the arguments may name; copied. `-i URL` reads the input with that `url`, which
     * has `bytes`, `read` or `next`. If `next` gives video with no time, or -r comes before the -i,
     * its frames follow each other at their rate. */
    const WeftInputDesc *const *inputs;
    size_t input_count;
    const WeftJobOutput *const *outputs;
    size_t output_count;
    const WeftJobFunction *const *functions;
    size_t function_count;
} WeftJobDesc;

/* Reads the arguments, opens the inputs, and checks and plans the work. It writes no file,
 * but see `report_failure`. */
WEFT_API WeftStatus weft_job_create(const WeftJobDesc *desc, WeftJob **out, WeftError *err);
WEFT_API void weft_job_destroy(WeftJob *job);

/* Compiles the job's kernels. Optional: weft_job_run() does so if this has not. */
WEFT_API WeftStatus weft_job_prepare(WeftJob *job, WeftError *err);

/* Runs the job, once. WEFT_OK means that every output is complete and under its name. Only with
 * `--salvage` is there WEFT_SALVAGED: the outputs are under their names, and `err` and the report
 * list what they lack. After any other status, files of those names are as they were. */
WEFT_API WeftStatus weft_job_run(WeftJob *job, WeftError *err);

/* The next three let other processes make the chunks of a job whose arguments have `--resume`.
 * weft_job_run() then makes any that are missing, adds the other streams, joins and cleans up. */

/* Takes the output's lock until the job has run or is destroyed, and writes the manifest, or checks
 * the one that is there. Optional: weft_job_run() does so if this has not. */
WEFT_API WeftStatus weft_job_split(WeftJob *job, size_t *count, WeftError *err);
/* Non-zero if weft_job_split() found the chunk whole. */
WEFT_API int weft_job_chunk_is_done(const WeftJob *job, size_t index);
/* Makes one chunk of a job that this or another process has split with the same arguments. It takes
 * no lock, and may be called any number of times before weft_job_run(), also after a failure. */
WEFT_API WeftStatus weft_job_run_chunk(WeftJob *job, size_t index, WeftError *err);

/* Makes weft_job_run() return WEFT_CANCELLED soon. Safe from any thread and in a signal handler. */
WEFT_API void weft_job_cancel(WeftJob *job);

/* Ends a `--live` job as though its inputs had ended: weft_job_run() completes the outputs and
 * returns WEFT_OK. For any other job it does nothing, and returns 0. Safe from any thread and in a
 * signal handler. */
WEFT_API int weft_job_stop(WeftJob *job);

/* Describes the passes, the conversions and the device. Release `*out` with weft_free(). */
WEFT_API WeftStatus weft_job_explain(const WeftJob *job, WeftStyle style, char **out,
                                     WeftError *err);

/* The job's nodes in Graphviz's language. Release `*out` with weft_free(). */
WEFT_API WeftStatus weft_job_draw(const WeftJob *job, char **out, WeftError *err);

/* Writes the design that an FPGA card needs for the job's filters, whatever its device is, as a
 * folder for Intel's afu_synth_setup. Several kernels go to subfolders, numbered from 1. */
WEFT_API WeftStatus weft_job_export(const WeftJob *job, const char *folder, WeftError *err);

/* The JSON that `--report` writes, for a job that has run. Release `*out` with weft_free(). */
WEFT_API WeftStatus weft_job_report(const WeftJob *job, char **out, WeftError *err);

/* Lists the filters, or, given the `name` of a filter or a Zeta file, describes its options.
 * Release `*out` with weft_free(). */
WEFT_API WeftStatus weft_nodes_describe(const char *name, WeftStyle style, char **out,
                                        WeftError *err);

/* The Zeta of a standard filter, which `zeta=` can run. Release `*out` with weft_free(). */
WEFT_API WeftStatus weft_nodes_source(const char *name, char **out, WeftError *err);

#ifdef __cplusplus
}
#endif
#endif
