/* A folder that one process at a time is in charge of. The system holds the lock, so it goes with
 * the process, however that ends. */
#ifndef WEFT_BASE_LOCK_H
#define WEFT_BASE_LOCK_H

#include <stdbool.h>

#include "base/error.h"

#define WEFT_LOCK_NAME "lock" /* Of the file in the folder. */

typedef struct WeftFolderLock WeftFolderLock;

/* Makes the folder if it is missing, though not those above it. `*out` stays NULL, with WEFT_OK, if
 * another holds the lock. */
WeftStatus weft_folder_lock(const char *folder, WeftFolderLock **out, WeftError *err);

/* For the lock's holder: removes the files that `is_ours` picks by name, and the hidden ones that
 * were being written. */
void weft_folder_clear(const char *folder, bool (*is_ours)(const char *name));

/* Also removes the folder, if nothing is left in it. Accepts NULL. */
void weft_folder_unlock(WeftFolderLock *lock);

#endif
