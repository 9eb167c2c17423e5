/* Seeded random kernels, with their inputs. They use every operation and type of a kernel, have no
 * races, always end, and never show a NaN's bits. */
#ifndef WEFT_TESTS_RANDOM_IR_H
#define WEFT_TESTS_RANDOM_IR_H

#include "support/test.h"
#include "zeta/ir/interpret.h"

typedef enum TestKernelShape {
    TEST_KERNEL_EACH, /* A workgroup of 1, 1, 1 around EACH loops. */
    TEST_KERNEL_GROUP /* A larger workgroup, with a SHARED array and barriers. */
} TestKernelShape;

/* An input and an output per type, and one for atomics. They are the IR's first arrays. */
enum { TEST_KERNEL_BUFFERS = 2 * (WEFT_TYPE_COUNT - 1) + 1 };

typedef struct TestKernel {
    WeftIr *ir; /* Built verbatim, so no rule of the builder has touched it. */
    WeftLaunch launch;
    uint64_t group_count;
    WeftBinding buffers[TEST_KERNEL_BUFFERS];
    void *expected[TEST_KERNEL_BUFFERS];
    WeftScalar params[WEFT_TYPE_COUNT - 1];
    WeftAtomic cancel;
} TestKernel;

/* Makes a kernel of about `size` statements, interprets it to learn what it should give, and zeroes
 * its outputs again. */
TestKernel *test_kernel_create(TestRandom *random, TestKernelShape shape, int size);
void test_kernel_destroy(TestKernel *kernel);

/* Call this after running `kernel->launch` in some other way. It fails the test, and prints the
 * kernel and `variant` (which may be NULL), unless the outputs are as expected. All NaNs count as
 * equal. It then zeroes the outputs. */
void test_kernel_check(TestKernel *kernel, const WeftIr *variant);

/* Often an edge case, often small, and otherwise anything. */
WeftScalar test_random_scalar(TestRandom *random, WeftType type);
bool test_same_scalar(WeftType type, WeftScalar a, WeftScalar b);
void test_print_ir(const WeftIr *ir);

#endif
