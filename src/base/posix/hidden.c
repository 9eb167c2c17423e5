#define _DEFAULT_SOURCE

#include "base/posix/hidden.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"

enum { NAME_ATTEMPTS = 100, LONGEST_STEM = 100, TAG_DIGITS = 8, MOST_DESCRIPTORS = 4096 };
enum { ABANDONED = INT32_MIN / 2 };

/* The commits under way, or below zero once the process is ending. Global because a signal handler
 * takes no pointer. */
static WeftAtomic naming;

static const char ending[] = ".weft-part";

size_t weft_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static const char *make_name(WeftArena *strings, const char *target, uint32_t attempt)
{
    const size_t folder = weft_folder_length(target);
    const char *name = target + folder;
    /* Shortened to leave room for the ending, but not within a UTF-8 sequence. */
    size_t stem = WEFT_MIN(strlen(name), LONGEST_STEM);
    while (stem > 0 && (name[stem] & 0xC0) == 0x80)
        stem--;
    const uint32_t tag = (uint32_t)weft_clock_ns() + (uint32_t)getpid() * 0x9E3779B9U + attempt;
    const char *path = weft_arena_printf(strings, "%.*s.%.*s.%0*" PRIx32 "%s", (int)folder, target,
                                         (int)stem, name, TAG_DIGITS, tag, ending);
    if (!path)
        errno = ENOMEM;
    return path;
}

static bool is_hidden_name(const char *name)
{
    const size_t length = strlen(name), tail = 1 + TAG_DIGITS + strlen(ending);
    if (name[0] != '.' || length <= tail)
        return false;
    const char *tag = name + length - tail;
    return tag[0] == '.' && strspn(tag + 1, "0123456789abcdef") == TAG_DIGITS &&
           strcmp(tag + 1 + TAG_DIGITS, ending) == 0;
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

void weft_hidden_begin_naming(void)
{
    if (weft_atomic_add(&naming, 1) < 0)
        for (;;)
            (void)pause();
}

void weft_hidden_end_naming(void)
{
    (void)weft_atomic_add(&naming, -1);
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
    if (is_hidden_name(path + weft_folder_length(path)))
        (void)unlink(path);
}

bool weft_hidden_abandon(void)
{
    if (!weft_atomic_compare_exchange(&naming, 0, ABANDONED))
        return false;
    for (int fd = STDERR_FILENO + 1; fd < MOST_DESCRIPTORS; fd++) {
        const int flags = fcntl(fd, F_GETFL);
        if (flags >= 0 && (flags & O_ACCMODE) == O_WRONLY)
            remove_if_hidden(fd);
    }
    return true;
}

static int open_folder(const char *target)
{
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)weft_folder_length(target), target);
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
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_hidden_name(entry->d_name))
            remove_if_abandoned(fd, entry->d_name);
    (void)closedir(folder);
}

void weft_folder_sync(const char *target)
{
    const int fd = open_folder(target);
    if (fd < 0)
        return;
    (void)fsync(fd);
    (void)close(fd);
}
