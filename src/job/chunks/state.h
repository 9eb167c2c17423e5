/* What the parts of --resume share. */
#ifndef WEFT_JOB_CHUNKS_STATE_H
#define WEFT_JOB_CHUNKS_STATE_H

#include "base/lock.h"
#include "job/chunks/chunks.h"
#include "lower/chunking.h"

enum { WEFT_MANIFEST_FORMAT = 1 };

#define WEFT_MANIFEST_NAME "manifest.json"
#define WEFT_JOINED_NAME "joined.json"

/* The frames of one cue. */
typedef struct WeftManifestSource {
    const char *name;
    bool is_listed;
    WeftDigest listing_digest;
    const WeftAvListing *listing; /* Once it has been read. */
} WeftManifestSource;

/* Zeroed, it is none. */
typedef struct WeftManifest {
    WeftArena arena;
    json_t *root; /* NULL until it is read. It has the fingerprint. */
    WeftAvChunks chunks;
    WeftManifestSource *sources;
    size_t source_count;
    int64_t *needs; /* For each chunk in turn, the first frame that it needs of each source. */
} WeftManifest;

typedef struct WeftNodeTime {
    char *name;
    int64_t busy_ns;
} WeftNodeTime;

struct WeftChunks {
    WeftChunking join;
    const char **words; /* The job's arguments. */
    size_t word_count;
    const char *output, *folder;
    WeftFolderLock *lock;
    WeftManifest manifest;
    int64_t *modified; /* When each input was last written, as of the last look at it. */

    bool is_split, is_joined;
    bool *was_done; /* Of each chunk, at the split. */

    WeftAtomic cancel; /* A graph that fails sets its flag, so the passes have their own. */
    WeftJob *pass;     /* The one that is running, or NULL. */
    WeftAtomic is_making;
    WeftAvProgress done, resumed;
    size_t made_count;
    WeftNodeTime *times; /* Of the chunks' nodes. */
    size_t time_count, time_capacity;
    const WeftNode *waiter; /* The join's node that has waited for chunks, which is not work. */
    int64_t waited_ns;
};

/* fingerprint.c */

/* Adds "inputs", "options", "files" and "encoder". If it `is_quick`, large inputs get no hash. */
WeftStatus weft_fingerprint_add(const WeftJob *job, bool is_quick, WeftJson *json, WeftError *err);
/* Fails with WEFT_INVALID, and a line for each thing that has changed. */
WeftStatus weft_fingerprint_compare(const json_t *was, const json_t *now, WeftError *err);
WeftStatus weft_fingerprint_check(const WeftJob *job, const json_t *was,
                                  WeftError *err); /* Both, quickly. */
/* Says whether any input has been written since the last call. */
bool weft_fingerprint_note_times(const WeftJob *job);
/* If one has, compares every byte again. */
WeftStatus weft_fingerprint_recheck(const WeftJob *job, const json_t *was, WeftError *err);
WeftStatus weft_file_digest(const char *path, const WeftAtomic *cancel, WeftDigest *out,
                            uint64_t *size, WeftError *err);

/* folder.c */

/* Refuses a folder in which the job would replace or remove a file that no run made. */
WeftStatus weft_chunks_check_folder(const WeftChunks *chunks, WeftError *err);
void weft_chunks_clear_listings(const WeftChunks *chunks);

/* manifest.c */

/* Adds all but the fingerprint, and gives the text. */
WeftStatus weft_manifest_write(const WeftManifest *manifest, WeftJson *json, char **out,
                               WeftError *err);
/* Into a zeroed one, without the listings. WEFT_END if the folder has none. */
WeftStatus weft_manifest_read(const char *folder, WeftManifest *out, WeftError *err);
/* The same from its text. Release it even after a failure. */
WeftStatus weft_manifest_parse(const char *text, size_t size, const char *folder, WeftManifest *out,
                               WeftError *err);
void weft_manifest_release(WeftManifest *manifest);
double weft_manifest_seconds(const WeftManifest *manifest, int64_t ticks);

/* survey.c */

/* Lists a source's packets. `*out` stays empty if it has to be decoded from its start. */
WeftStatus weft_chunks_list(const WeftJob *job, size_t source, WeftText *out, WeftError *err);
/* Finds the chunks, for a zeroed manifest. With a `folder`, the listings are also written there. */
WeftStatus weft_chunks_survey(const WeftJob *job, const char *folder, WeftManifest *out,
                              WeftError *err);
const char *weft_listing_path(WeftArena *arena, const char *folder, size_t source);

/* split.c */

WeftStatus weft_chunks_split(WeftJob *job, WeftError *err);
/* Reads the manifest and listings of a job that another has split, unless that has been done. */
WeftStatus weft_chunks_adopt(WeftJob *job, WeftError *err);
/* Adds how to start afresh to a message that tells of a change, and returns `status`. */
WeftStatus weft_chunks_advise(const WeftChunks *chunks, WeftStatus status, WeftError *err);

/* passes.c */

/* Makes a job for the pass, and runs it. `manifest`, if set, must have that job's fingerprint. */
WeftStatus weft_chunks_run_pass(const WeftJob *job, WeftChunking *pass, const json_t *manifest,
                                WeftError *err);
WeftStatus weft_chunks_make_one(WeftJob *job, size_t index, WeftError *err);
void weft_chunks_count_done(WeftChunks *chunks, size_t index, uint64_t bytes, WeftAvProgress *sum);

#endif
