/* Looking through folders, and telling whether two names are one. */
#ifndef WEFT_BASE_TREE_H
#define WEFT_BASE_TREE_H

#include "base/file.h"
#include "base/memory.h"

#if defined(_WIN32)
#define WEFT_TREE_FOLDS_CASE true
#else
#define WEFT_TREE_FOLDS_CASE false
#endif

typedef struct WeftTreeEntry {
    const char *name;
    WeftFileKind kind; /* Of what a link leads to. */
    bool is_link;
} WeftTreeEntry;

/* Visits each entry but "." and "..", in no order, until `visit` fails. `folder` ends with a
 * separator, or is "" for the working one. */
WeftStatus weft_tree_list(const char *folder,
                          WeftStatus (*visit)(void *user, const WeftTreeEntry *entry), void *user,
                          WeftError *err);

/* When the file was last written, in this system's own unit, or 0 if it is missing. */
int64_t weft_tree_modified(const char *path);

/* Text that is equal for all spellings of a name, whether or not a file has that name yet. It is
 * only for comparing. NULL when memory runs out. */
const char *weft_tree_identity(WeftArena *arena, const char *path);

void weft_tree_remove_if_empty(const char *folder);

#endif
