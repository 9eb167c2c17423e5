/* A batch, as its parts see it. */
#ifndef WEFT_JOB_BATCH_STATE_H
#define WEFT_JOB_BATCH_STATE_H

#include <weft/batch.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/lock.h"
#include "base/names.h"
#include "job/arguments/options.h"

typedef struct WeftBatchOutput {
    const char *path; /* NULL for a URL, or for what -f null is given. */
    bool is_series;   /* It has a %d, for numbered pictures or segments. */
    int64_t first;    /* The number that the options give a series' first file, or -1. */
    bool is_claimed;  /* This run has written an empty receipt for it. */
} WeftBatchOutput;

typedef struct WeftBatchFile {
    WeftBatchFileInfo info;
    const char *within; /* What {dir} stands for. */
    size_t number;
    const char **inputs; /* One for each -i. */
    WeftBatchOutput *outputs;
    WeftDigest options_digest, inputs_digest;
    uint64_t weight;
    bool replaces, is_begun, is_held, was_tried;
    struct WeftBatchFile *next_put_off; /* By the same lane. */

    const char **warnings;
    size_t warning_count;
    uint64_t frames, bytes;
    double run_s;
} WeftBatchFile;

/* A Zeta file that every job reads, as it was when the outputs' fingerprints were taken. */
typedef struct WeftBatchKernel {
    const char *path;
    WeftDigest text;
    struct WeftBatchKernel *next;
} WeftBatchKernel;

struct WeftBatchJob {
    WeftBatchJobDesc desc;
    WeftArena arena;
    WeftLog log; /* Drops what the level does not let through. */
    WeftAtomic cancel;

    /* The request. The command's first input stands for each file in turn. */
    WeftCommand command;
    const char **sources, *list;
    size_t source_count;
    uint32_t jobs, threads;
    int64_t timeout_ns, log_level;
    bool redoes;

    WeftBatchFile *files;
    size_t count, capacity;
    size_t left_out;   /* Files in its folders that are not of the kind taken. */
    WeftNames digests; /* Of filter graphs, by their text. */
    WeftBatchKernel *kernels;
    const char **stems; /* For each output, its pattern in a form that all spellings share. */

    WeftMonitor *monitor; /* Guards the rest, the files' results, the arena, and the callbacks. */
    bool is_proven;       /* Some file shows that the request is sound. */
    size_t held, misspelt;
    WeftError halt;    /* Why no more files are begun. */
    WeftError refusal; /* The first that was held. */
    WeftBatchProgressInfo progress;
    uint64_t weight, ended_weight;
    int64_t started_ns;
    bool has_run, has_ended;
    WeftError outcome;
};

/* request.c */
WeftStatus weft_batch_read_request(WeftBatchJob *batch, WeftError *err);
/* Whether the batch acts on an option itself, and keeps it from its jobs. */
bool weft_batch_option_is_own(const WeftOption *option);
/* Whether an option changes nothing in what is written. */
bool weft_batch_option_is_neutral(const WeftOption *option);

/* fields.c */
typedef enum WeftFieldUse {
    WEFT_FIELDS_IN_NAME,
    WEFT_FIELDS_IN_SERIES, /* A name in which % is special. */
    WEFT_FIELDS_IN_TEXT,
    WEFT_FIELDS_IN_GRAPH
} WeftFieldUse;

bool weft_fields_are_in(const char *text);
WeftStatus weft_fields_check_name(const char *pattern, WeftError *err);
/* The pattern itself if there is nothing to fill in. NULL when memory runs out. */
const char *weft_fields_fill(WeftArena *arena, const char *pattern, WeftFieldUse use,
                             const WeftBatchFile *file);
/* The length of the folder that all of a pattern's names are in, with its last separator. */
size_t weft_fields_fixed_length(const char *pattern);
/* The first %d or %04d, and its length; or NULL. */
const char *weft_series_mark(const char *name, size_t *length);

/* finding.c: fills in each file's `input` and `within`. */
WeftStatus weft_batch_find(WeftBatchJob *batch, WeftError *err);
bool weft_batch_is_picture(const char *name);

/* naming.c: drops the batch's own outputs from its inputs, makes each job, and refuses clashes. */
WeftStatus weft_batch_name(WeftBatchJob *batch, WeftError *err);
/* An option's value for one file. NULL when memory runs out, or if it has none. */
const char *weft_batch_value(WeftBatchJob *batch, const WeftOption *option,
                             const WeftBatchFile *file);

/* fingerprint.c: fills in the file's digests and weight, and refuses a filter that is wrong. */
WeftStatus weft_batch_fingerprint(WeftBatchJob *batch, WeftBatchFile *file, WeftError *err);
/* Fails if a kernel is no longer what the fingerprints say. */
WeftStatus weft_batch_check_kernels(const WeftBatchJob *batch, WeftError *err);

/* members.c */
typedef void (*WeftVisitFileFn)(void *user, const char *path, uint64_t size);
/* Visits each file of the output that exists. False when memory runs out. */
bool weft_batch_output_visit(const WeftBatchOutput *output, WeftVisitFileFn visit, void *user);
/* Whether it appears under its name before it is complete. */
bool weft_batch_output_grows(const WeftBatchOutput *output);

/* receipts.c */
typedef enum WeftReceiptKind {
    WEFT_RECEIPT_NONE,
    WEFT_RECEIPT_OTHER, /* A batch made the file, or began to. */
    WEFT_RECEIPT_OURS   /* It did so with one of this batch's patterns. */
} WeftReceiptKind;

WeftStatus weft_receipt_kind(const WeftBatchJob *batch, const char *path, WeftReceiptKind *kind,
                             WeftError *err);
/* Sets each file's state, and refuses to replace what needs -y. */
WeftStatus weft_receipts_judge(WeftBatchJob *batch, WeftError *err);
/* The same for one file whose turn has come, as another batch may have made it since. */
WeftStatus weft_receipts_judge_again(WeftBatchJob *batch, WeftBatchFile *file, WeftError *err);
WeftStatus weft_receipts_claim(const WeftBatchJob *batch, WeftBatchFile *file, WeftError *err);
/* Turns an output's receipt into a claim, so that it is made again. */
void weft_receipt_spoil(const WeftBatchOutput *output);
/* Records how the file's job ended. It fails if an output that should be there is not. */
WeftStatus weft_receipts_settle(const WeftBatchJob *batch, WeftBatchFile *file,
                                const WeftError *outcome, WeftError *err);
/* The path of an output's receipt, with that extension. NULL when memory runs out. */
char *weft_receipt_path(WeftArena *arena, const char *output, const char *extension);

/* sharing.c */
/* False if another batch is making the file. `*out` stays NULL where nothing can be locked. */
bool weft_batch_lock(const WeftBatchFile *file, WeftFolderLock **out);
void weft_batch_unlock(const WeftBatchFile *file, WeftFolderLock *lock);
/* Clears the folders that were written to of the hidden files of jobs that died. */
void weft_batch_sweep(const WeftBatchJob *batch);

/* results.c. The caller of the first holds the monitor. */
void weft_batch_tell(WeftBatchJob *batch, WeftLogLevel level, const WeftBatchFile *file,
                     const char *message);
/* Counts a file that was pending, and has turned out not to need making. */
void weft_batch_note_skipped(WeftBatchJob *batch, const WeftBatchFile *file);
WeftStatus weft_batch_sum_up(WeftBatchJob *batch, WeftError *err);

/* lanes.c: makes the pending files. It fails only for what is no file's fault. */
WeftStatus weft_batch_run_lanes(WeftBatchJob *batch, WeftError *err);

#endif
