/* A pair of sockets, since a write to those can fail without a signal. */
#define _DEFAULT_SOURCE

#include "base/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

extern char **environ;

enum { POLL_MS = 50, REAP_NS = 1000000 };

struct WeftChannel {
    int fd;
    pid_t child; /* 0 in the child itself. */
};

const char *weft_program_path(WeftArena *arena, const char *otherwise)
{
    char path[PATH_MAX];
    const ssize_t size = readlink("/proc/self/exe", path, sizeof path);
    return size > 0 ? weft_arena_string(arena, path, (size_t)size) : otherwise;
}

static int spawn(const char *const *words, bool is_quiet, int end, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code)
        return code;
    code = posix_spawn_file_actions_adddup2(&actions, end, STDIN_FILENO);
    if (!code && is_quiet)
        code = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (!code)
        code = posix_spawnp(child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

WeftStatus weft_channel_start(const char *const *words, bool is_quiet, WeftChannel **out,
                              WeftError *err)
{
    *out = NULL;
    WeftChannel *channel = calloc(1, sizeof *channel);
    if (!channel)
        return weft_fail_memory(err);
    int ends[2] = {-1, -1};
    const int code = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0
                         ? spawn(words, is_quiet, ends[1], &channel->child)
                         : errno;
    for (int i = code ? 0 : 1; i < 2; i++)
        if (ends[i] >= 0)
            (void)close(ends[i]);
    if (code) {
        free(channel);
        return weft_fail_errno(err, code, words[0], "run");
    }
    channel->fd = ends[0];
    *out = channel;
    return WEFT_OK;
}

WeftStatus weft_channel_adopt(WeftChannel **out, WeftError *err)
{
    *out = NULL;
    struct stat info;
    if (fstat(STDIN_FILENO, &info) != 0 || !S_ISSOCK(info.st_mode))
        return weft_fail(err, WEFT_INVALID, "this process was not started as a worker");
    WeftChannel *channel = calloc(1, sizeof *channel);
    if (!channel)
        return weft_fail_memory(err);
    channel->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int nothing = channel->fd < 0 ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
    const int code = nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 ? 0 : errno;
    if (nothing >= 0)
        (void)close(nothing);
    if (code) {
        weft_channel_close(channel, 0, NULL);
        return weft_fail_errno(err, code, "standard input", "read");
    }
    *out = channel;
    return WEFT_OK;
}

bool weft_channel_read(WeftChannel *channel, void *data, size_t size, bool (*give_up)(void *user),
                       void *user)
{
    for (char *at = data; size > 0;) {
        if (give_up && give_up(user))
            return false;
        struct pollfd wanted = {.fd = channel->fd, .events = POLLIN};
        if (poll(&wanted, 1, give_up ? POLL_MS : -1) <= 0)
            continue;
        const ssize_t count = read(channel->fd, at, size);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        at += WEFT_MAX(count, 0);
        size -= (size_t)WEFT_MAX(count, 0);
    }
    return true;
}

bool weft_channel_write(WeftChannel *channel, const void *data, size_t size)
{
    for (const char *at = data; size > 0;) {
        const ssize_t count = send(channel->fd, at, size, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        at += WEFT_MAX(count, 0);
        size -= (size_t)WEFT_MAX(count, 0);
    }
    return true;
}

void weft_channel_hang_up(WeftChannel *channel)
{
    (void)shutdown(channel->fd, SHUT_WR);
}

static void describe(int outcome, char ending[64])
{
    static const struct {
        int number;
        const char *words;
    } signals[] = {{SIGSEGV, "a segmentation fault"},
                   {SIGBUS, "a bus error"},
                   {SIGFPE, "an arithmetic fault"},
                   {SIGILL, "an illegal instruction"},
                   {SIGABRT, "an abort"},
                   {SIGKILL, "a kill, as when memory runs out"}};
    const bool is_signal = WIFSIGNALED(outcome);
    (void)snprintf(ending, 64, "%s %d", is_signal ? "signal" : "exit status",
                   is_signal ? WTERMSIG(outcome) : WEXITSTATUS(outcome));
    for (size_t i = 0; is_signal && i < WEFT_COUNT(signals); i++)
        if (signals[i].number == WTERMSIG(outcome))
            (void)snprintf(ending, 64, "%s", signals[i].words);
}

void weft_channel_close(WeftChannel *channel, int64_t patience_ns, char ending[64])
{
    if (!channel)
        return;
    /* A fork of our host may hold a copy of the descriptor, so closing is not enough. */
    if (channel->fd >= 0) {
        (void)shutdown(channel->fd, SHUT_RDWR);
        (void)close(channel->fd);
    }
    const int64_t limit = weft_clock_ns() + patience_ns;
    int outcome = 0;
    pid_t found = 0;
    while (channel->child && (found = waitpid(channel->child, &outcome, WNOHANG)) == 0) {
        if (weft_clock_ns() > limit)
            (void)kill(channel->child, SIGKILL);
        weft_sleep_ns(REAP_NS);
    }
    /* A host that reaps all children takes the outcome from us. */
    if (ending && found <= 0)
        (void)snprintf(ending, 64, "an unknown fault");
    else if (ending)
        describe(outcome, ending);
    free(channel);
}
