/* The linker's --wrap sends the library's calls here. */
#include "support/allocations.h"

#include <errno.h>
#include <stdbool.h>

#include "support/test.h"

static _Thread_local long countdown = -1; /* The allocation that finds it at zero fails. */

static bool should_fail(void)
{
    return countdown >= 0 && countdown-- == 0;
}

#define WRAP(Result, name, parameters, arguments, failure)                                         \
    Result __real_##name parameters;                                                               \
    Result __wrap_##name parameters;                                                               \
    Result __wrap_##name parameters                                                                \
    {                                                                                              \
        return should_fail() ? (failure) : __real_##name arguments;                                \
    }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *memory, size_t size), (memory, size), NULL)
WRAP(int, posix_memalign, (void **out, size_t align, size_t size), (out, align, size), ENOMEM)

void test_each_allocation_failing(WeftStatus (*attempt)(void *user, WeftError *err), void *user)
{
    for (long failing = 0;; failing++) {
        WeftError err = {0};
        countdown = failing;
        const WeftStatus status = attempt(user, &err);
        const bool reached = countdown < 0;
        countdown = -1;
        if (status != (reached ? WEFT_NO_MEMORY : WEFT_OK))
            fail_msg("allocation %ld: status %d: %s", failing, (int)status, err.message);
        if (!reached) {
            assert_true(failing > 0);
            return;
        }
    }
}
