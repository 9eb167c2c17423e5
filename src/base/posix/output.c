/* Files that appear only when complete. */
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

#include "base/file.h"
#include "base/memory.h"
#include "base/posix/hidden.h"
#include "base/thread.h"

enum { MOST_LINKS = 40, POLL_MS = 50, PIPE_BYTES = 1 << 20 };

struct WeftOutput {
    WeftArena strings;
    const char *label;  /* What errors call it: the path as the user gave it. */
    const char *target; /* That path after its links. */
    const char *hidden; /* The file to rename or remove. NULL if there is none. */
    const char *older;  /* During a commit, a hidden name for the file that it replaces. */
    const WeftAtomic *cancel;
    int fd;   /* -1 once finished. */
    int lock; /* Keeps the hidden file from being swept away after that, or is -1. */
    bool seekable, in_series, is_socket;
    bool is_new; /* It has been given a name that no file had. */
    bool broken; /* Bytes were lost, so it must never be committed. */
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
        const int folder = link[0] == '/' ? 0 : (int)weft_folder_length(path);
        output->target =
            weft_arena_printf(&output->strings, "%.*s%.*s", folder, path, (int)size, link);
        if (!output->target)
            return weft_fail_memory(err);
    }
    return weft_fail_errno(err, ELOOP, output->label, "create");
}

static WeftStatus fail_to_create(const WeftOutput *output, int code, WeftError *err)
{
    const int folder = (int)weft_folder_length(output->target);
    if (code == ENOENT && folder > 1)
        return weft_fail(err, WEFT_IO, "%s: cannot create: the folder '%.*s' does not exist",
                         output->label, folder - 1, output->target);
    return weft_fail_errno(err, code, output->label, "create");
}

static WeftStatus create_hidden(WeftOutput *output, mode_t mode, WeftError *err)
{
    if (!output->in_series)
        weft_hidden_sweep(output->target);
    output->fd = weft_hidden_create(&output->strings, output->target, mode, &output->hidden);
    if (output->fd >= 0)
        output->lock = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);
    output->seekable = true;
    return output->lock < 0 ? fail_to_create(output, errno, err) : WEFT_OK;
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
    const bool same_group = fchown(output->fd, older->st_uid, older->st_gid) == 0 ||
                            fchown(output->fd, (uid_t)-1, older->st_gid) == 0;
    const mode_t group = same_group ? 0070 : (older->st_mode & 0007) << 3;
    (void)fchmod(output->fd, older->st_mode & (0707 | group));
    return WEFT_OK;
}

static WeftStatus check_cancel(WeftOutput *output, WeftError *err)
{
    if (!output->cancel || !weft_atomic_load(output->cancel))
        return WEFT_OK;
    output->broken = true;
    return weft_fail(err, WEFT_CANCELLED, "%s: writing was cancelled", output->label);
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
    while ((output->fd = open_pipe(output->target)) < 0) {
        if (errno != ENXIO || names_descriptor(output->target))
            return weft_fail_errno(err, errno, output->label, "open");
        const WeftStatus status = check_cancel(output, err);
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
    output->fd =
        open(output->target, O_WRONLY | O_CLOEXEC | O_NOCTTY | (S_ISREG(kind) ? O_TRUNC : 0));
    if (output->fd < 0)
        return weft_fail_errno(err, errno, output->label, "open");
    output->seekable = lseek(output->fd, 0, SEEK_CUR) == 0;
    return WEFT_OK;
}

static WeftStatus open_path(WeftOutput *output, const char *path, WeftError *err)
{
    output->label = output->target = weft_arena_string(&output->strings, path, strlen(path));
    if (!output->label)
        return weft_fail_memory(err);
    const WeftStatus status = follow_links(output, err);
    if (status != WEFT_OK)
        return status;
    struct stat older;
    const bool exists = stat(output->target, &older) == 0;
    if (!exists && errno != ENOENT)
        return fail_to_create(output, errno, err);
    if (exists ? S_ISDIR(older.st_mode) : !output->target[weft_folder_length(output->target)])
        return weft_fail(err, WEFT_IO, "%s: cannot create: it names a folder", output->label);
    if (!exists)
        return create_hidden(output, 0666, err);
    if (S_ISREG(older.st_mode) && !names_descriptor(output->target))
        return open_replacement(output, &older, err);
    return open_in_place(output, older.st_mode, err);
}

static WeftStatus open_standard_output(WeftOutput *output, WeftError *err)
{
    output->label = "standard output";
    output->target = "-";
    struct stat info;
    const mode_t kind = output->cancel && fstat(STDOUT_FILENO, &info) == 0 ? info.st_mode : 0;
    output->is_socket = S_ISSOCK(kind);
    if (S_ISFIFO(kind))
        output->fd = open_pipe("/proc/self/fd/1");
    if (output->fd < 0)
        output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return output->fd < 0 ? weft_fail_errno(err, errno, output->label, "open") : WEFT_OK;
}

WeftStatus weft_output_create(const WeftOutputDesc *desc, WeftOutput **out, WeftError *err)
{
    *out = NULL;
    if (!desc->path[0])
        return weft_fail(err, WEFT_INVALID, "the output's name is empty");
    WeftOutput *output = malloc(sizeof *output);
    if (!output)
        return weft_fail_memory(err);
    *output =
        (WeftOutput){.cancel = desc->cancel, .fd = -1, .lock = -1, .in_series = desc->in_series};
    const WeftStatus status = strcmp(desc->path, "-") == 0 ? open_standard_output(output, err)
                                                           : open_path(output, desc->path, err);
    if (status == WEFT_OK)
        *out = output;
    else
        weft_output_destroy(output);
    return status;
}

WeftStatus weft_output_open(const char *path, WeftOutput **out, WeftError *err)
{
    return weft_output_create(&(WeftOutputDesc){.path = path}, out, err);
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
        const ssize_t count = output->is_socket ? send(output->fd, bytes, size, MSG_DONTWAIT)
                                                : write(output->fd, bytes, size);
        if (count > 0) {
            bytes += count;
            size -= (size_t)count;
        } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
            (void)poll(&(struct pollfd){.fd = output->fd, .events = POLLOUT}, 1, POLL_MS);
            status = check_cancel(output, err);
        } else {
            status = fail_broken(output, count ? errno : ENOSPC, "write", err);
        }
    }
    return status;
}

bool weft_output_seekable(const WeftOutput *output)
{
    return output->seekable;
}

WeftStatus weft_output_seek(WeftOutput *output, uint64_t offset, WeftError *err)
{
    if (!output->seekable)
        return weft_fail_errno(err, ESPIPE, output->label, "seek");
    if (lseek(output->fd, (off_t)offset, SEEK_SET) < 0)
        return fail_broken(output, errno, "seek", err);
    return WEFT_OK;
}

const char *weft_output_working_path(const WeftOutput *output)
{
    return output->hidden ? output->hidden : output->target;
}

static WeftStatus sync_file(WeftOutput *output, WeftError *err)
{
    if (output->broken)
        return weft_fail(err, WEFT_IO, "%s: incomplete, since a write failed", output->label);
    /* A full disk or quota may show only now. EINVAL is from a file system that cannot sync. */
    if (output->fd >= 0 && output->lock >= 0 && fsync(output->fd) != 0 && errno != EINVAL)
        return fail_broken(output, errno, "write", err);
    return WEFT_OK;
}

WeftStatus weft_output_finish(WeftOutput *output, WeftError *err)
{
    const WeftStatus status = sync_file(output, err);
    if (status != WEFT_OK || output->fd < 0)
        return status;
    const int closed = close(output->fd);
    output->fd = -1;
    return closed == 0 || errno == EINTR ? WEFT_OK : fail_broken(output, errno, "write", err);
}

static void forget_older(WeftOutput *output)
{
    if (output->older)
        (void)unlink(output->older);
    output->older = NULL;
}

static WeftStatus give_name(WeftOutput *output, bool may_take_back, WeftError *err)
{
    if (!output->hidden)
        return WEFT_OK;
    const bool is_new = weft_file_kind(output->target, NULL) == WEFT_FILE_MISSING;
    if (may_take_back && !is_new) {
        output->older = weft_hidden_link(&output->strings, output->target);
        /* Other codes say that this file system, or this file, never has a second name. */
        if (!output->older &&
            (errno == ENOSPC || errno == EDQUOT || errno == ENOMEM || errno == EIO))
            return weft_fail_errno(err, errno, output->label, "replace");
    }
    if (rename(output->hidden, output->target) != 0) {
        const int code = errno;
        forget_older(output);
        return weft_fail_errno(err, code, output->label, "create");
    }
    output->hidden = NULL;
    output->is_new = is_new;
    return WEFT_OK;
}

WeftStatus weft_output_reveal(WeftOutput *output, WeftError *err)
{
    WeftStatus status = sync_file(output, err);
    if (status == WEFT_OK)
        status = give_name(output, false, err);
    output->is_new = false; /* So that no failed commit takes the name back. */
    return status;
}

/* Where a file cannot have two names, the older one is gone, and the complete new one stays. */
static void take_name_back(WeftOutput *output)
{
    if (output->is_new)
        (void)unlink(output->target);
    else if (output->older)
        (void)rename(output->older, output->target);
}

WeftStatus weft_outputs_commit(WeftOutput *const *outputs, size_t count, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = weft_output_finish(outputs[i], err);
    weft_hidden_begin_naming();
    size_t tried = 0;
    for (; tried < count && status == WEFT_OK; tried++)
        status = give_name(outputs[tried], tried + 1 < count, err);
    while (tried-- > 0) {
        WeftOutput *output = outputs[tried];
        if (status != WEFT_OK)
            take_name_back(output);
        else if (output->lock >= 0 && !output->in_series)
            weft_folder_sync(output->target);
        forget_older(output);
    }
    weft_hidden_end_naming();
    return status;
}

WeftStatus weft_output_commit(WeftOutput *output, WeftError *err)
{
    return weft_outputs_commit(&output, 1, err);
}

void weft_output_destroy(WeftOutput *output)
{
    if (!output)
        return;
    if (output->fd >= 0)
        (void)close(output->fd);
    if (output->hidden)
        (void)unlink(output->hidden);
    if (output->lock >= 0)
        (void)close(output->lock);
    weft_arena_release(&output->strings);
    free(output);
}
