/* Reading files, and writing files that appear only when complete. Errors name the path. */
#ifndef WEFT_BASE_FILE_H
#define WEFT_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/thread.h"

typedef enum WeftFileKind {
    WEFT_FILE_MISSING,
    WEFT_FILE_REGULAR,
    WEFT_FILE_FOLDER,
    WEFT_FILE_SPECIAL /* A pipe, socket or device. */
} WeftFileKind;

WeftFileKind weft_file_kind(const char *path,
                            uint64_t *size); /* Follows links; `size` may be NULL. */
/* Whether both lead to one file, or spell one name that no file has yet. */
bool weft_file_same(const char *a, const char *b);

void weft_file_remove(const char *path); /* If it is there and can be. */
/* In one step, and in place of any file of that name. */
WeftStatus weft_file_rename(const char *from, const char *to, WeftError *err);

/* For a file that is read as it grows, as a log is. NULL, with errno set, if it fails. */
FILE *weft_file_create_stream(const char *path);

/* Makes a folder and those above it, unless they are there. */
WeftStatus weft_folder_create(const char *path, WeftError *err);

/* Fails with "<path>: cannot <action>: <reason>" for an errno value: WEFT_IO or WEFT_NO_MEMORY. */
WeftStatus weft_fail_errno(WeftError *err, int code, const char *path, const char *action);

WeftStatus weft_fail_too_large(WeftError *err, const char *path, size_t limit);

/* Reads a whole file of at most `limit` bytes, and adds a zero byte. The caller calls free(). */
WeftStatus weft_file_read(const char *path, size_t limit, char **out, size_t *size, WeftError *err);

/* The same for text that a person saved: the result is UTF-8 with \n line ends and no byte-order
 * mark, whether the file had one, UTF-16, Latin-1 or CRLF. */
WeftStatus weft_file_read_text(const char *path, size_t limit, char **out, size_t *size,
                               WeftError *err);

/* A file being written. A regular file grows under a hidden name in its final folder; "-" (standard
 * output), pipes and devices are written in place. */
typedef struct WeftOutput WeftOutput;

typedef struct WeftOutputDesc {
    const char *path;
    /* Optional. Once it is non-zero, waiting for a pipe's reader gives WEFT_CANCELLED. */
    const WeftAtomic *cancel;
    /* It follows others in the same folder, as a segment does. The first has cleared away the
     * hidden files of runs that were killed, which takes as long as the folder is large. */
    bool in_series;
    bool is_disposable; /* A power cut may spoil it, so nothing waits for the disk. */
} WeftOutputDesc;

WeftStatus weft_output_create(const WeftOutputDesc *desc, WeftOutput **out, WeftError *err);
WeftStatus weft_output_open(const char *path, WeftOutput **out, WeftError *err);
WeftStatus weft_output_write(WeftOutput *output, const void *data, size_t size, WeftError *err);
bool weft_output_seekable(const WeftOutput *output);
WeftStatus weft_output_seek(WeftOutput *output, uint64_t offset, WeftError *err);
/* Where the bytes are until the commit, for a writer that must read them back. */
const char *weft_output_working_path(const WeftOutput *output);
/* Syncs the file and gives it its name now, for one that is read while it grows. Writing goes on.
 */
WeftStatus weft_output_reveal(WeftOutput *output, WeftError *err);
/* Syncs and closes the file. */
WeftStatus weft_output_finish(WeftOutput *output, WeftError *err);
/* Finishes the file if need be, and gives it its name. */
WeftStatus weft_output_commit(WeftOutput *output, WeftError *err);
/* The same for all of them or for none: after a failure, the older files are back. */
WeftStatus weft_outputs_commit(WeftOutput *const *outputs, size_t count, WeftError *err);
/* Creates, writes and commits a whole file. */
WeftStatus weft_file_write(const WeftOutputDesc *desc, const void *data, size_t size,
                           WeftError *err);
/* Writes, commits and frees the text of a call that returned `status`, unless that failed. */
WeftStatus weft_output_commit_text(WeftOutput *output, WeftStatus status, char *text,
                                   WeftError *err);
/* Each removes the file unless it was committed. After the first, it never can be. */
void weft_output_abandon(WeftOutput *output);
void weft_output_destroy(WeftOutput *output);

#endif
