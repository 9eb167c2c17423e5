/* Preloaded into weft, this spoils one system call. FAULT is "CALL NUMBER EFFECT TEXT": of the
 * calls on paths that hold TEXT, the one with that number, from 1, fails with the errno value
 * EFFECT. An EFFECT of 0 kills the process, and -1 never returns. Standard error then gets
 * "<fault>". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    char call[16], text[64];
    atomic_int countdown;
    int effect;
} fault;

__attribute__((constructor)) static void read_fault(void)
{
    const char *words = getenv("FAULT");
    int number = 0;
    if (!words ||
        sscanf(words, "%15s %d %d %63s", fault.call, &number, &fault.effect, fault.text) != 4)
        abort();
    fault.countdown = number;
}

static bool strikes(const char *call, const char *path)
{
    if (strcmp(call, fault.call) != 0 || !strstr(path, fault.text) || --fault.countdown != 0)
        return false;
    fputs("<fault>\n", stderr);
    if (fault.effect == 0)
        raise(SIGKILL);
    while (fault.effect < 0)
        pause();
    errno = fault.effect;
    return true;
}

static const char *name_of(int fd, char path[PATH_MAX])
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const ssize_t size = readlink(link, path, PATH_MAX - 1);
    path[size > 0 ? size : 0] = '\0';
    const char *slash = strrchr(path, '/');
    return slash ? slash : path;
}

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#define NAME_OF(fd) name_of(fd, (char[PATH_MAX]){0})
#define SPOIL(Result, name, call, path, parameters, arguments)                                     \
    Result name parameters                                                                         \
    {                                                                                              \
        return strikes(call, path)                                                                 \
                   ? -1                                                                            \
                   : REAL(name) arguments; /* NOLINT(bugprone-macro-parentheses): a list. */       \
    }

/* clang-format off */
SPOIL(ssize_t, read, "read", NAME_OF(fd), (int fd, void *buf, size_t nbytes), (fd, buf, nbytes))
SPOIL(ssize_t, pread, "read", NAME_OF(fd), (int fd, void *buf, size_t nbytes, off_t offset),
      (fd, buf, nbytes, offset))
SPOIL(ssize_t, pread64, "read", NAME_OF(fd), (int fd, void *buf, size_t nbytes, off64_t offset),
      (fd, buf, nbytes, offset))
SPOIL(ssize_t, write, "write", NAME_OF(fd), (int fd, const void *buf, size_t n), (fd, buf, n))
SPOIL(int, fsync, "fsync", NAME_OF(fd), (int fd), (fd))
SPOIL(int, rename, "rename", new, (const char *old, const char *new), (old, new))
SPOIL(int, link, "link", from, (const char *from, const char *to), (from, to))
SPOIL(int, unlink, "unlink", name, (const char *name), (name))
/* clang-format on */

/* A file whose reads are to fail cannot be mapped, so it has to be read. */
void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
    if (fd < 0 || strcmp(fault.call, "read") != 0 || !strstr(NAME_OF(fd), fault.text))
        return REAL(mmap64)(addr, len, prot, flags, fd, offset);
    errno = ENODEV;
    return MAP_FAILED;
}
