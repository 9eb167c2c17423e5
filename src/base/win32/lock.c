#include "base/lock.h"

#include <stdlib.h>
#include <string.h>

#include "base/tree.h"
#include "base/win32/system.h"

struct WeftFolderLock {
    WeftArena strings;
    const char *folder, *path;
    HANDLE file;
};

/* The file is the lock: it is shared with nobody, and goes when it is closed. */
static WeftStatus take(WeftFolderLock *lock, WeftError *err)
{
    WeftWidePath wide;
    if (!weft_wide_path(lock->folder, &wide) ||
        (!CreateDirectoryW(wide.text, NULL) && GetLastError() != ERROR_ALREADY_EXISTS))
        return weft_fail_windows(err, GetLastError(), lock->folder, "make the folder");
    HANDLE file = weft_wide_path(lock->path, &wide)
                      ? CreateFileW(wide.text, GENERIC_WRITE, 0, NULL, OPEN_ALWAYS,
                                    FILE_FLAG_DELETE_ON_CLOSE, NULL)
                      : INVALID_HANDLE_VALUE;
    if (file != INVALID_HANDLE_VALUE)
        lock->file = file;
    else if (GetLastError() != ERROR_SHARING_VIOLATION)
        return weft_fail_windows(err, GetLastError(), lock->folder, "lock");
    return WEFT_OK;
}

static void release(WeftFolderLock *lock)
{
    weft_arena_release(&lock->strings);
    free(lock);
}

WeftStatus weft_folder_lock(const char *folder, WeftFolderLock **out, WeftError *err)
{
    *out = NULL;
    WeftFolderLock *lock = calloc(1, sizeof *lock);
    if (!lock)
        return weft_fail_memory(err);
    lock->folder = weft_arena_string(&lock->strings, folder, strlen(folder));
    lock->path = weft_arena_printf(&lock->strings, "%s\\" WEFT_LOCK_NAME, folder);
    const WeftStatus status = lock->folder && lock->path ? take(lock, err) : weft_fail_memory(err);
    if (lock->file)
        *out = lock;
    else
        release(lock);
    return status;
}

void weft_folder_unlock(WeftFolderLock *lock)
{
    if (!lock)
        return;
    CloseHandle(lock->file);
    weft_tree_remove_if_empty(lock->folder);
    release(lock);
}
