/* Runs a kernel as emitted code and in the interpreter, and compares every byte of its buffers. */
#ifndef WEFT_TESTS_EMIT_RIG_H
#define WEFT_TESTS_EMIT_RIG_H

#include "support/test.h"
#include "zeta/emit/llvm.h"

enum { RIG_MAX_BUFFERS = 32 };

typedef struct RigRun {
    uint64_t lengths[RIG_MAX_BUFFERS]; /* In elements. */
    const void *data[RIG_MAX_BUFFERS]; /* NULL: random, with many edge values. */
    const WeftScalar *params;
    uint32_t groups[3]; /* A zero counts as one. */
} RigRun;

/* For cmocka: the group's set-up and tear-down. */
int rig_open(void **state);
int rig_close(void **state);
/* A test's tear-down: prints the kernel that it failed on, if any. */
int rig_report(void **state);
#define RIG_TEST(test) cmocka_unit_test_teardown(test, rig_report)

/* Skips the test if there is no LLVM. */
TestRandom *rig_start(void **state);

/* Checks on every instruction set that this machine runs, with each buffer first ending and then
 * starting at a page that cannot be touched. Code for the others is compiled for every few kernels.
 * Takes `ir`. */
void rig_check(void **state, WeftIr *ir, const RigRun *run);
/* Runs the first group, on the widest instruction set. */
void rig_run(void **state, const WeftIr *ir, const WeftLaunch *launch);
/* The kernel's assembly, which the caller frees. */
char *rig_assembly(void **state, const WeftIr *ir, const char *isa);
void rig_fill(TestRandom *random, WeftType type, void *elements, size_t count);

/* Short ways to build IR. */
uint32_t make_array(WeftIr *ir, WeftArrayKind kind, WeftType type, uint32_t length, bool writable);
WeftValue make_op(WeftIr *ir, WeftOp op, WeftType type, WeftValue a, WeftValue b);
WeftValue make_with(WeftIr *ir, WeftOp op, WeftValue a, double constant);
WeftValue make_id(WeftIr *ir, WeftOp op, WeftType type, uint32_t ref);
WeftValue make_each(WeftIr *ir, int32_t begin, int32_t end, uint32_t flags);
WeftValue make_load(WeftIr *ir, uint32_t array, WeftValue index, uint32_t flags);
void make_store(WeftIr *ir, uint32_t array, WeftValue index, WeftValue value, uint32_t flags);
void make_mark(WeftIr *ir, WeftOp op); /* One with no operand and no result, as END. */

#endif
