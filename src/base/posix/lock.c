#define _DEFAULT_SOURCE

#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/posix/hidden.h"

enum { ATTEMPTS = 100 };

struct WeftFolderLock {
    WeftArena strings;
    const char *folder, *path;
    int fd;
};

/* Gives an errno value. ENOENT means that the last holder has just cleared away. */
static int try_lock(WeftFolderLock *lock)
{
    lock->fd = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock->fd < 0)
        return errno;
    struct stat held, named;
    int code = 0;
    if (flock(lock->fd, LOCK_EX | LOCK_NB) != 0 || fstat(lock->fd, &held) != 0 ||
        stat(lock->path, &named) != 0)
        code = errno;
    else if (held.st_dev != named.st_dev || held.st_ino != named.st_ino)
        code = ENOENT;
    if (code != 0)
        (void)close(lock->fd);
    return code;
}

static WeftStatus take(WeftFolderLock *lock, bool *is_taken, WeftError *err)
{
    int code = ENOENT;
    for (int i = 0; i < ATTEMPTS && code == ENOENT; i++) {
        if (mkdir(lock->folder, 0777) != 0 && errno != EEXIST)
            return weft_fail_errno(err, errno, lock->folder, "make the folder");
        code = try_lock(lock);
    }
    *is_taken = code == 0;
    return code == 0 || code == EWOULDBLOCK ? WEFT_OK
                                            : weft_fail_errno(err, code, lock->folder, "lock");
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
    lock->path = weft_arena_printf(&lock->strings, "%s/" WEFT_LOCK_NAME, folder);
    bool is_taken = false;
    const WeftStatus status =
        lock->folder && lock->path ? take(lock, &is_taken, err) : weft_fail_memory(err);
    if (!is_taken) {
        release(lock);
        return status;
    }
    weft_hidden_sweep(lock->path);
    *out = lock;
    return WEFT_OK;
}

void weft_folder_unlock(WeftFolderLock *lock)
{
    if (!lock)
        return;
    (void)unlink(lock->path);
    /* First, since NFS keeps an open file in its folder under another name. */
    (void)close(lock->fd);
    (void)rmdir(lock->folder);
    release(lock);
}
