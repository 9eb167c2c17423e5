/* Reading files and pipes. */
#define _POSIX_C_SOURCE 200809L

#include "base/posix/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
    BUFFER_SIZE = 64 << 10,
    /* How far to read ahead for one byte of a header, after which the caller may map or seek. */
    HEADER_READ = 128,
    POLL_MS = 50
};

WeftStatus weft_input_open(const char *path, bool (*give_up)(void *user), void *user,
                           WeftInput **out, WeftError *err)
{
    *out = NULL;
    const bool standard = strcmp(path, "-") == 0;
    WeftInput *input = malloc(sizeof *input + BUFFER_SIZE);
    char *label = weft_string_copy(standard ? "standard input" : path);
    if (!input || !label) {
        free(input);
        free(label);
        return weft_fail_memory(err);
    }
    *input = (WeftInput){.references = {1}, .label = label, .give_up = give_up, .user = user};
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer, beyond cancelling. */
    input->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                         : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat info;
    const bool opened = input->fd >= 0 && fstat(input->fd, &info) == 0;
    if (!opened || S_ISDIR(info.st_mode)) {
        const WeftStatus status = weft_fail_errno(err, opened ? EISDIR : errno, label, "open");
        weft_input_close(input);
        return status;
    }
    /* Standard input is read from wherever it stands, even when it is a file. */
    input->size = S_ISREG(info.st_mode) && !standard ? (int64_t)info.st_size : -1;
    *out = input;
    return WEFT_OK;
}

void weft_input_close(WeftInput *input)
{
    if (!input || weft_atomic_add(&input->references, -1) > 0)
        return;
    if (input->fd >= 0)
        close(input->fd);
    free(input->label);
    free(input);
}

const char *weft_input_label(const WeftInput *input)
{
    return input->label;
}

int64_t weft_input_size(const WeftInput *input)
{
    return input->size;
}

int64_t weft_input_position(const WeftInput *input)
{
    return input->position;
}

void weft_input_seek(WeftInput *input, int64_t position)
{
    input->position = position;
    input->buffer_at = input->buffer_end = 0;
}

static WeftStatus fail_shrunk(const WeftInput *input, WeftError *err)
{
    return weft_fail(err, WEFT_DAMAGED,
                     "%s: the file shrank from %" PRId64 " bytes while it was being read",
                     input->label, input->size);
}

static WeftStatus read_file(WeftInput *input, void *data, size_t size, size_t *got, WeftError *err)
{
    *got = 0;
    if (input->position >= input->size)
        return WEFT_OK;
    size = (size_t)WEFT_MIN((int64_t)size, input->size - input->position);
    ssize_t count;
    do
        count = pread(input->fd, data, size, (off_t)input->position);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return weft_fail_errno(err, errno, input->label, "read");
    *got = (size_t)count;
    return count ? WEFT_OK : fail_shrunk(input, err);
}

static WeftStatus read_pipe(WeftInput *input, void *data, size_t size, size_t *got, WeftError *err)
{
    for (*got = 0;;) {
        if (input->give_up && input->give_up(input->user))
            return weft_fail(err, WEFT_CANCELLED, "%s: reading was cancelled", input->label);
        const int ready = poll(&(struct pollfd){.fd = input->fd, .events = POLLIN}, 1, POLL_MS);
        if (ready == 0)
            continue;
        const ssize_t count = ready > 0 ? read(input->fd, data, size) : -1;
        if (count >= 0) {
            *got = (size_t)count;
            return WEFT_OK;
        }
        if (errno != EINTR && errno != EAGAIN)
            return weft_fail_errno(err, errno, input->label, "read");
    }
}

static WeftStatus read_some(WeftInput *input, void *data, size_t size, size_t *got, WeftError *err)
{
    WeftStatus (*const fetch)(WeftInput *, void *, size_t, size_t *, WeftError *) =
        input->size < 0 ? read_pipe : read_file;
    if (input->buffer_at == input->buffer_end) {
        if (size >= BUFFER_SIZE / 2)
            return fetch(input, data, size, got, err);
        const size_t ahead = input->size >= 0 && size == 1 ? HEADER_READ : BUFFER_SIZE;
        input->buffer_at = 0;
        const WeftStatus status = fetch(input, input->buffer, ahead, &input->buffer_end, err);
        if (status != WEFT_OK)
            return status;
    }
    *got = WEFT_MIN(size, input->buffer_end - input->buffer_at);
    memcpy(data, input->buffer + input->buffer_at, *got);
    input->buffer_at += *got;
    return WEFT_OK;
}

WeftStatus weft_input_read_some(WeftInput *input, void *data, size_t size, size_t *got,
                                WeftError *err)
{
    const WeftStatus status = read_some(input, data, size, got, err);
    input->position += status == WEFT_OK ? (int64_t)*got : 0;
    return status;
}

WeftStatus weft_input_read(WeftInput *input, void *data, size_t size, size_t *got, WeftError *err)
{
    for (*got = 0; *got < size;) {
        size_t count = 0;
        const WeftStatus status =
            weft_input_read_some(input, (char *)data + *got, size - *got, &count, err);
        if (status != WEFT_OK || count == 0)
            return status;
        *got += count;
    }
    return WEFT_OK;
}

WeftStatus weft_input_verify(const WeftInput *input, WeftError *err)
{
    if (input->mapped_end == 0)
        return WEFT_OK;
    /* A cut within a page raises no signal, so only the size shows it. */
    struct stat info;
    if (fstat(input->fd, &info) != 0)
        return weft_fail_errno(err, errno, input->label, "read");
    if (info.st_size < input->mapped_end)
        return fail_shrunk(input, err);
    if (weft_atomic_load(&input->faulted))
        return weft_fail(err, WEFT_IO,
                         "%s: the file was rewritten, or its disk failed, while it "
                         "was being read",
                         input->label);
    return WEFT_OK;
}
