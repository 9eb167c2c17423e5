/* The hidden names under which files grow. Their writer holds a lock on each, so one that nobody
 * has locked was left by a process that died. */
#ifndef WEFT_BASE_POSIX_HIDDEN_H
#define WEFT_BASE_POSIX_HIDDEN_H

#include <sys/types.h>

#include "base/memory.h"

size_t weft_folder_length(const char *path); /* With its last slash; 0 if there is none. */

/* Creates and locks a file beside `target`. Returns its descriptor, or -1 with errno set. The lock
 * lasts until that and every copy of it are closed. */
int weft_hidden_create(WeftArena *strings, const char *target, mode_t mode, const char **path);
/* A second, hidden name for the file `target`, or NULL with errno set. */
const char *weft_hidden_link(WeftArena *strings, const char *target);

/* Between these two, which any thread may call, weft_hidden_abandon() does nothing. The first never
 * returns once that has succeeded. */
void weft_hidden_begin_naming(void);
void weft_hidden_end_naming(void);
/* For a process that is about to end: removes the hidden files that it has open, where the system
 * tells their names. False while files are being named. Safe in a signal handler. */
bool weft_hidden_abandon(void);

/* Removes this user's abandoned files from the folder of `target`. */
void weft_hidden_sweep(const char *target);
/* Makes the names in the folder of `target` outlast a loss of power, where that is possible. */
void weft_folder_sync(const char *target);

#endif
