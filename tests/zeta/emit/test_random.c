/* Random kernels against the interpreter. */
#include "rig.h"
#include "support/random_ir.h"
#include "zeta/ir/passes.h"

static void check_emitted(void **state, TestKernelShape shape)
{
    TestRandom *random = rig_start(state);
    for (int round = 0; round < test_rounds(5); round++) {
        TestKernel *kernel = test_kernel_create(random, shape, test_between(random, 5, 40));
        RigRun run = {.params = kernel->params};
        for (int i = 0; i < TEST_KERNEL_BUFFERS; i++) {
            run.lengths[i] = kernel->buffers[i].length;
            run.data[i] = kernel->buffers[i].data;
        }
        for (int axis = 0; axis < 3; axis++)
            run.groups[axis] = kernel->launch.groups[axis];
        WeftError err;
        WeftIr *ir = weft_ir_clone(kernel->ir);
        assert_non_null(ir);
        if (round % 2)
            assert_ok(weft_ir_optimise(&ir, NULL, &err), &err);
        rig_check(state, ir, &run);
        test_kernel_destroy(kernel);
    }
}

static void test_each_loops(void **state)
{
    check_emitted(state, TEST_KERNEL_EACH);
}

static void test_groups(void **state)
{
    check_emitted(state, TEST_KERNEL_GROUP);
}

/* This needs no LLVM, and so can afford many more kernels. */
static void test_serialised_groups(void **state)
{
    (void)state;
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(100); round++) {
        TestKernel *kernel =
            test_kernel_create(&random, TEST_KERNEL_GROUP, test_between(&random, 5, 80));
        WeftError err;
        WeftIr *serial;
        assert_ok(weft_ir_serialise_group(kernel->ir, &serial, &err), &err);
        assert_int_equal(serial->workgroup[0] * serial->workgroup[1] * serial->workgroup[2], 1);
        assert_ok(weft_ir_verify(serial, &err), &err);
        assert_ok(weft_ir_interpret(serial, &kernel->launch, 0, kernel->group_count, &err), &err);
        test_kernel_check(kernel, serial);
        weft_ir_destroy(serial);
        test_kernel_destroy(kernel);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {RIG_TEST(test_serialised_groups), RIG_TEST(test_each_loops),
                                       RIG_TEST(test_groups)};
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
