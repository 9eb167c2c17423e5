/* The linker's --wrap sends the library's calls here. */
#include "support/allocations.h"

#include <errno.h>

#include "base/thread.h"
#include "support/test.h"

static _Thread_local long countdown = -1; /* The allocation that finds it at zero fails. */
static WeftAtomic shared_countdown;       /* Of all threads; the one that takes it to zero fails. */

static bool should_fail(void)
{
    if (weft_atomic_load(&shared_countdown) > 0 && weft_atomic_add(&shared_countdown, -1) == 0)
        return true;
    return countdown >= 0 && countdown-- == 0;
}

void test_fail_allocation(int32_t number)
{
    weft_atomic_store(&shared_countdown, number);
}

bool test_allocation_failed(void)
{
    const bool failed = weft_atomic_load(&shared_countdown) <= 0;
    weft_atomic_store(&shared_countdown, 0);
    return failed;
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
