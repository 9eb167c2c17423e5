/* What input.c and window.c share. */
#ifndef WEFT_BASE_POSIX_INPUT_H
#define WEFT_BASE_POSIX_INPUT_H

#include "base/input.h"
#include "base/thread.h"

struct WeftInput {
    WeftAtomic references; /* The opener's, and one for each window. */
    WeftAtomic faulted;
    char *label;
    int fd;
    int64_t size, position;
    int64_t mapped_end; /* The furthest that any window has reached. */
    bool (*give_up)(void *user);
    void *user;
    size_t buffer_at, buffer_end; /* The bytes between them follow `position`. */
    uint8_t buffer[];
};

#endif
