#define _DEFAULT_SOURCE

#include "base/posix/hidden.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

enum { NAME_ATTEMPTS = 100, MOST_DESCRIPTORS = 4096 };

static const char *make_name(WeftArena *strings, const char *target, uint32_t attempt)
{
    const char *path = weft_hidden_name(strings, target, attempt);
    if (!path)
        errno = ENOMEM;
    return path;
}

/* False if another process swept the new file away first. A file system without locks is never
 * swept. */
static bool claim(int fd)
{
    struct stat info;
    if (flock(fd, LOCK_EX | LOCK_NB) != 0)
        return errno != EWOULDBLOCK;
    return fstat(fd, &info) != 0 || info.st_nlink > 0;
}

int weft_hidden_create(WeftArena *strings, const char *target, mode_t mode, const char **path)
{
    for (uint32_t i = 0; i < NAME_ATTEMPTS && (*path = make_name(strings, target, i)); i++) {
        const int fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd >= 0 && claim(fd))
            return fd;
        if (fd >= 0)
            (void)close(fd);
        else if (errno != EEXIST)
            break;
    }
    *path = NULL;
    return -1;
}

const char *weft_hidden_link(WeftArena *strings, const char *target)
{
    const char *path = make_name(strings, target, 0);
    return path && link(target, path) == 0 ? path : NULL;
}

static void remove_if_hidden(int fd)
{
    char link[32] = "/proc/self/fd/", path[PATH_MAX];
    char *digit = link + strlen(link);
    for (int unit = 1000; unit > 0; unit /= 10) /* snprintf() is not safe in a handler. */
        if (fd >= unit)
            *digit++ = (char)('0' + fd / unit % 10);
    const ssize_t size = readlink(link, path, sizeof path - 1);
    path[WEFT_MAX(size, 0)] = '\0';
    if (weft_hidden_is_name(path + weft_path_folder_length(path)))
        (void)unlink(path);
}

void weft_hidden_remove_open(void)
{
    for (int fd = STDERR_FILENO + 1; fd < MOST_DESCRIPTORS; fd++) {
        const int flags = fcntl(fd, F_GETFL);
        if (flags >= 0 && (flags & O_ACCMODE) == O_WRONLY)
            remove_if_hidden(fd);
    }
}

static int open_folder(const char *target)
{
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)weft_path_folder_length(target), target);
    return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void remove_if_abandoned(int folder, const char *name)
{
    struct stat info;
    if (fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(info.st_mode) ||
        info.st_uid != geteuid())
        return;
    const int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    if (flock(fd, LOCK_SH | LOCK_NB) == 0)
        (void)unlinkat(folder, name, 0);
    (void)close(fd);
}

void weft_hidden_sweep(const char *target)
{
    const int fd = open_folder(target);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        if (fd >= 0)
            (void)close(fd);
        return;
    }
    size_t entries = 0;
    for (const struct dirent *entry; (entry = readdir(folder)); entries++)
        if (weft_hidden_is_name(entry->d_name))
            remove_if_abandoned(fd, entry->d_name);
    (void)closedir(folder);
    weft_hidden_note_sweep(target, entries);
}

void weft_folder_sync(const char *target)
{
    const int fd = open_folder(target);
    if (fd < 0)
        return;
    (void)fsync(fd);
    (void)close(fd);
}
