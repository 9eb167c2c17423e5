/* Makes allocations fail. A test that includes this adds `failing_allocations` to its 'deps'. */
#ifndef WEFT_TESTS_ALLOCATIONS_H
#define WEFT_TESTS_ALLOCATIONS_H

#include <weft/status.h>

/* Calls `attempt` with its first allocation failing, then its second, and so on until it makes them
 * all. Each failure must give WEFT_NO_MEMORY; the sanitizer build finds what it leaks. Only the
 * calling thread's allocations count. */
void test_each_allocation_failing(WeftStatus (*attempt)(void *user, WeftError *err), void *user);

#endif
