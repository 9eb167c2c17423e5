/* Opening, writing and naming outputs. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output_state.h"
#include "base/path.h"
#include "base/posix/hidden.h"
#include "base/thread.h"

enum { MOST_LINKS = 40, POLL_MS = 50, PIPE_BYTES = 1 << 20 };

struct WeftOutputFile {
    int fd;   /* -1 once finished. */
    int lock; /* Keeps the hidden file from being swept away after that, or is -1. */
    bool is_socket;
};

/* Such a path, which /dev/stdout leads to, stands for an open file and not for a name. */
static bool names_descriptor(const char *path)
{
    return strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/", 6) == 0;
}

/* Unlike realpath(), this also follows a link whose target does not exist yet. */
static WeftStatus follow_links(WeftOutput *output, WeftError *err)
{
    for (int i = 0; i < MOST_LINKS; i++) {
        const char *path = output->target;
        char link[PATH_MAX];
        const ssize_t size = names_descriptor(path) ? -1 : readlink(path, link, sizeof link);
        if (size <= 0)
            return WEFT_OK;
        const int folder = link[0] == '/' ? 0 : (int)weft_path_folder_length(path);
        output->target =
            weft_arena_printf(&output->strings, "%.*s%.*s", folder, path, (int)size, link);
        if (!output->target)
            return weft_fail_memory(err);
    }
    return weft_fail_errno(err, ELOOP, output->label, "create");
}

static WeftStatus fail_to_create(const WeftOutput *output, int code, WeftError *err)
{
    if (code == ENOENT && weft_path_folder_length(output->target) > 1)
        return weft_output_fail_folder(output, err);
    return weft_fail_errno(err, code, output->label, "create");
}

static WeftStatus create_hidden(WeftOutput *output, mode_t mode, WeftError *err)
{
    if (!output->in_series && weft_hidden_sweep_is_due(output->target))
        weft_hidden_sweep(output->target);
    output->file->fd = weft_hidden_create(&output->strings, output->target, mode, &output->hidden);
    if (output->file->fd >= 0)
        output->file->lock = fcntl(output->file->fd, F_DUPFD_CLOEXEC, 0);
    output->seekable = output->is_replaced_whole = true;
    return output->file->lock < 0 ? fail_to_create(output, errno, err) : WEFT_OK;
}

static WeftStatus open_replacement(WeftOutput *output, const struct stat *older, WeftError *err)
{
    /* Renaming would get round the older file's protection. */
    if (faccessat(AT_FDCWD, output->target, W_OK, AT_EACCESS) != 0)
        return weft_fail_errno(err, errno, output->label, "replace");
    const WeftStatus status = create_hidden(output, 0600, err);
    if (status != WEFT_OK)
        return status;
    /* Not every user may give a file away, and not every file system has permissions. But what the
     * older file's group could do must not pass to another group. */
    const bool same_group = fchown(output->file->fd, older->st_uid, older->st_gid) == 0 ||
                            fchown(output->file->fd, (uid_t)-1, older->st_gid) == 0;
    const mode_t group = same_group ? 0070 : (older->st_mode & 0007) << 3;
    (void)fchmod(output->file->fd, older->st_mode & (0707 | group));
    return WEFT_OK;
}

/* Our own descriptor of a pipe can be made not to block without harm to others who share it. */
static int open_pipe(const char *path)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
#if defined(F_SETPIPE_SZ)
    if (fd >= 0)
        (void)fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
#endif
    return fd;
}

static WeftStatus await_reader(WeftOutput *output, WeftError *err)
{
    while ((output->file->fd = open_pipe(output->target)) < 0) {
        if (errno != ENXIO || names_descriptor(output->target))
            return weft_fail_errno(err, errno, output->label, "open");
        const WeftStatus status = weft_output_check_cancel(output, err);
        if (status != WEFT_OK)
            return status;
        weft_sleep_ns(1000000);
    }
    return WEFT_OK;
}

static WeftStatus open_in_place(WeftOutput *output, mode_t kind, WeftError *err)
{
    if (S_ISFIFO(kind))
        return await_reader(output, err);
    output->file->fd =
        open(output->target, O_WRONLY | O_CLOEXEC | O_NOCTTY | (S_ISREG(kind) ? O_TRUNC : 0));
    if (output->file->fd < 0)
        return weft_fail_errno(err, errno, output->label, "open");
    output->seekable = lseek(output->file->fd, 0, SEEK_CUR) == 0;
    return WEFT_OK;
}

static WeftStatus open_path(WeftOutput *output, WeftError *err)
{
    const WeftStatus status = follow_links(output, err);
    if (status != WEFT_OK)
        return status;
    struct stat older;
    const bool exists = stat(output->target, &older) == 0;
    if (!exists && errno != ENOENT)
        return fail_to_create(output, errno, err);
    if (exists ? S_ISDIR(older.st_mode) : !output->target[weft_path_folder_length(output->target)])
        return weft_fail(err, WEFT_IO, "%s: cannot create: it names a folder", output->label);
    if (!exists)
        return create_hidden(output, 0666, err);
    if (S_ISREG(older.st_mode) && !names_descriptor(output->target))
        return open_replacement(output, &older, err);
    return open_in_place(output, older.st_mode, err);
}

static WeftStatus open_standard_output(WeftOutput *output, WeftError *err)
{
    struct stat info;
    const mode_t kind = output->cancel && fstat(STDOUT_FILENO, &info) == 0 ? info.st_mode : 0;
    output->file->is_socket = S_ISSOCK(kind);
    if (S_ISFIFO(kind))
        output->file->fd = open_pipe("/proc/self/fd/1");
    if (output->file->fd < 0)
        output->file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return output->file->fd < 0 ? weft_fail_errno(err, errno, output->label, "open") : WEFT_OK;
}

WeftStatus weft_output_start(WeftOutput *output, bool is_standard, WeftError *err)
{
    output->file = WEFT_NEW(&output->strings, WeftOutputFile, 1);
    if (!output->file)
        return weft_fail_memory(err);
    output->file->fd = output->file->lock = -1;
    return is_standard ? open_standard_output(output, err) : open_path(output, err);
}

static WeftStatus fail_broken(WeftOutput *output, int code, const char *action, WeftError *err)
{
    output->broken = true;
    return weft_fail_errno(err, code, output->label, action);
}

WeftStatus weft_output_write(WeftOutput *output, const void *data, size_t size, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (const char *bytes = data; size > 0 && status == WEFT_OK;) {
        const ssize_t count = output->file->is_socket
                                  ? send(output->file->fd, bytes, size, MSG_DONTWAIT)
                                  : write(output->file->fd, bytes, size);
        if (count > 0) {
            bytes += count;
            size -= (size_t)count;
        } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
            (void)poll(&(struct pollfd){.fd = output->file->fd, .events = POLLOUT}, 1, POLL_MS);
            status = weft_output_check_cancel(output, err);
        } else {
            status = fail_broken(output, count ? errno : ENOSPC, "write", err);
        }
    }
    return status;
}

WeftStatus weft_output_seek(WeftOutput *output, uint64_t offset, WeftError *err)
{
    if (!output->seekable)
        return weft_fail_errno(err, ESPIPE, output->label, "seek");
    if (lseek(output->file->fd, (off_t)offset, SEEK_SET) < 0)
        return fail_broken(output, errno, "seek", err);
    return WEFT_OK;
}

WeftStatus weft_output_sync(WeftOutput *output, WeftError *err)
{
    const int fd = output->file->fd;
    /* A full disk or quota may show only now. EINVAL is from a file system that cannot sync. */
    if (fd >= 0 && output->is_replaced_whole && fsync(fd) != 0 && errno != EINVAL)
        return fail_broken(output, errno, "write", err);
    return WEFT_OK;
}

WeftStatus weft_output_close(WeftOutput *output, WeftError *err)
{
    const int closed = output->file->fd < 0 ? 0 : close(output->file->fd);
    output->file->fd = -1;
    return closed == 0 || errno == EINTR ? WEFT_OK : fail_broken(output, errno, "write", err);
}

WeftStatus weft_output_keep_older(WeftOutput *output, WeftError *err)
{
    output->older = weft_hidden_link(&output->strings, output->target);
    /* Other codes say that this file system, or this file, never has a second name. */
    if (!output->older && (errno == ENOSPC || errno == EDQUOT || errno == ENOMEM || errno == EIO))
        return weft_fail_errno(err, errno, output->label, "replace");
    return WEFT_OK;
}

WeftStatus weft_output_rename(WeftOutput *output, const char **name, WeftError *err)
{
    if (rename(*name, output->target) != 0)
        return weft_fail_errno(err, errno, output->label, "create");
    *name = NULL;
    return WEFT_OK;
}

void weft_output_sync_name(const WeftOutput *output)
{
    weft_folder_sync(output->target);
}

void weft_output_stop(WeftOutput *output)
{
    if (output->file && output->file->fd >= 0)
        (void)close(output->file->fd);
    if (output->file && output->file->lock >= 0)
        (void)close(output->file->lock);
}
