/* Files that appear only when complete. */
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/thread.h"

enum { MOST_LINKS = 40, NAME_ATTEMPTS = 100, LONGEST_STEM = 100 };

struct WeftOutput {
    WeftArena strings;
    const char *label;  /* What errors call it: the path as the user gave it. */
    const char *target; /* That path after its links. */
    const char *hidden; /* The file to rename or remove. NULL if there is none. */
    int fd;             /* -1 once finished. */
    bool seekable;
    bool broken; /* Bytes were lost, so it must never be committed. */
};

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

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
        const int folder = link[0] == '/' ? 0 : (int)folder_length(path);
        output->target =
            weft_arena_printf(&output->strings, "%.*s%.*s", folder, path, (int)size, link);
        if (!output->target)
            return weft_fail_memory(err);
    }
    return weft_fail_errno(err, ELOOP, output->label, "create");
}

static WeftStatus fail_to_create(const WeftOutput *output, int code, WeftError *err)
{
    const int folder = (int)folder_length(output->target);
    if (code == ENOENT && folder > 1)
        return weft_fail(err, WEFT_IO, "%s: cannot create: the folder '%.*s' does not exist",
                         output->label, folder - 1, output->target);
    return weft_fail_errno(err, code, output->label, "create");
}

static WeftStatus create_hidden(WeftOutput *output, mode_t mode, WeftError *err)
{
    const size_t folder = folder_length(output->target);
    const char *name = output->target + folder;
    /* Shortened to leave room for the suffix, but not within a UTF-8 sequence. */
    size_t stem = WEFT_MIN(strlen(name), LONGEST_STEM);
    while (stem > 0 && (name[stem] & 0xC0) == 0x80)
        stem--;
    for (int i = 0; i < NAME_ATTEMPTS; i++) {
        const uint32_t tag = (uint32_t)weft_clock_ns() + (uint32_t)getpid() * 0x9E3779B9U + i;
        const char *path = weft_arena_printf(&output->strings, "%.*s.%.*s.%08" PRIx32 ".part",
                                             (int)folder, output->target, (int)stem, name, tag);
        if (!path)
            return weft_fail_memory(err);
        output->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (output->fd >= 0) {
            output->hidden = path;
            output->seekable = true;
            return WEFT_OK;
        }
        if (errno != EEXIST)
            break;
    }
    return fail_to_create(output, errno, err);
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

static WeftStatus open_in_place(WeftOutput *output, bool regular, WeftError *err)
{
    output->fd = open(output->target, O_WRONLY | O_CLOEXEC | O_NOCTTY | (regular ? O_TRUNC : 0));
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
    if (exists ? S_ISDIR(older.st_mode) : !output->target[folder_length(output->target)])
        return weft_fail(err, WEFT_IO, "%s: cannot create: it names a folder", output->label);
    if (!exists)
        return create_hidden(output, 0666, err);
    if (S_ISREG(older.st_mode) && !names_descriptor(output->target))
        return open_replacement(output, &older, err);
    return open_in_place(output, S_ISREG(older.st_mode), err);
}

static WeftStatus open_standard_output(WeftOutput *output, WeftError *err)
{
    output->label = "standard output";
    output->target = "-";
    output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return output->fd < 0 ? weft_fail_errno(err, errno, output->label, "open") : WEFT_OK;
}

WeftStatus weft_output_open(const char *path, WeftOutput **out, WeftError *err)
{
    *out = NULL;
    if (!path[0])
        return weft_fail(err, WEFT_INVALID, "the output's name is empty");
    WeftOutput *output = calloc(1, sizeof *output);
    if (!output)
        return weft_fail_memory(err);
    output->fd = -1;
    const WeftStatus status =
        strcmp(path, "-") == 0 ? open_standard_output(output, err) : open_path(output, path, err);
    if (status == WEFT_OK)
        *out = output;
    else
        weft_output_destroy(output);
    return status;
}

static WeftStatus fail_broken(WeftOutput *output, int code, const char *action, WeftError *err)
{
    output->broken = true;
    return weft_fail_errno(err, code, output->label, action);
}

WeftStatus weft_output_write(WeftOutput *output, const void *data, size_t size, WeftError *err)
{
    for (const char *bytes = data; size > 0;) {
        const ssize_t count = write(output->fd, bytes, size);
        if (count > 0) {
            bytes += count;
            size -= (size_t)count;
        } else if (count < 0 && errno == EAGAIN) {
            /* Whoever shares our standard output may have made it non-blocking. */
            (void)poll(&(struct pollfd){.fd = output->fd, .events = POLLOUT}, 1, -1);
        } else if (count == 0 || errno != EINTR) {
            return fail_broken(output, count ? errno : ENOSPC, "write", err);
        }
    }
    return WEFT_OK;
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

WeftStatus weft_output_finish(WeftOutput *output, WeftError *err)
{
    if (output->broken)
        return weft_fail(err, WEFT_IO, "%s: incomplete, since a write failed", output->label);
    if (output->fd < 0)
        return WEFT_OK;
    /* A full disk or quota may show only now. EINVAL is from a file system that cannot sync. */
    if (output->hidden && fsync(output->fd) != 0 && errno != EINVAL)
        return fail_broken(output, errno, "write", err);
    const int closed = close(output->fd);
    output->fd = -1;
    return closed == 0 || errno == EINTR ? WEFT_OK : fail_broken(output, errno, "write", err);
}

WeftStatus weft_output_commit(WeftOutput *output, WeftError *err)
{
    const WeftStatus status = weft_output_finish(output, err);
    if (status != WEFT_OK || !output->hidden)
        return status;
    if (rename(output->hidden, output->target) != 0)
        return weft_fail_errno(err, errno, output->label, "create");
    output->hidden = NULL;
    return WEFT_OK;
}

void weft_output_destroy(WeftOutput *output)
{
    if (!output)
        return;
    if (output->fd >= 0)
        (void)close(output->fd);
    if (output->hidden)
        (void)unlink(output->hidden);
    weft_arena_release(&output->strings);
    free(output);
}
