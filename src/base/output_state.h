/* Inside the room: what output.c needs of each system. */
#ifndef WEFT_BASE_OUTPUT_STATE_H
#define WEFT_BASE_OUTPUT_STATE_H

#include "base/file.h"
#include "base/memory.h"

typedef struct WeftOutputFile WeftOutputFile; /* The system's own. It lives in `strings`. */

struct WeftOutput {
    WeftArena strings;
    const char *label;  /* What errors call it: the path as the user gave it. */
    const char *target; /* That path after its links. */
    const char *hidden; /* The file to rename or remove. NULL if there is none. */
    const char *older;  /* During a commit, a hidden name for the file that it replaces. */
    const WeftAtomic *cancel;
    WeftOutputFile *file;
    bool seekable, in_series, is_disposable;
    bool is_replaced_whole; /* It started under a hidden name. */
    bool is_new;            /* It has been given a name that no file had. */
    bool broken;            /* Bytes were lost, so it must never be committed. */
};

WeftStatus weft_output_check_cancel(WeftOutput *output, WeftError *err);
WeftStatus weft_output_fail_folder(const WeftOutput *output, WeftError *err); /* It is missing. */

/* Each system has these, and also weft_output_write() and weft_output_seek(). */

/* Opens `target`, or standard output. weft_output_stop() follows, even if this fails. */
WeftStatus weft_output_start(WeftOutput *output, bool is_standard, WeftError *err);
/* These two may be called again. */
WeftStatus weft_output_sync(WeftOutput *output, WeftError *err);
WeftStatus weft_output_close(WeftOutput *output, WeftError *err);
/* Sets `older`, unless the file system gives no file a second name. */
WeftStatus weft_output_keep_older(WeftOutput *output, WeftError *err);
/* Renames `hidden` or `older` to `target`, and clears that field. */
WeftStatus weft_output_rename(WeftOutput *output, const char **name, WeftError *err);
/* Makes the new name outlast a loss of power, where that is possible. */
void weft_output_sync_name(const WeftOutput *output);
void weft_output_stop(WeftOutput *output);

#endif
