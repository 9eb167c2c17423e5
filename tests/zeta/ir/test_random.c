/* Random kernels: the builder and the passes change no result, and ranges hold. */
#include <math.h>
#include <stdlib.h>

#include "support/allocations.h"
#include "support/random_ir.h"
#include "zeta/ir/passes.h"

static TestKernel *next_kernel(TestRandom *random, int round)
{
    return test_kernel_create(random, round % 2 ? TEST_KERNEL_GROUP : TEST_KERNEL_EACH,
                              round % 5 ? 30 : 120);
}

static void check(TestKernel *kernel, const WeftIr *variant)
{
    WeftError err;
    if (weft_ir_verify(variant, &err) != WEFT_OK ||
        weft_ir_interpret(variant, &kernel->launch, 0, kernel->group_count, &err) != WEFT_OK) {
        test_print_ir(kernel->ir);
        test_print_ir(variant);
        fail_msg("%s", err.message);
    }
    test_kernel_check(kernel, variant);
}

static void test_passes_keep_results(void **state)
{
    (void)state;
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(1000); round++) {
        TestKernel *kernel = next_kernel(&random, round);
        WeftIr *ir = weft_ir_clone(kernel->ir);
        WeftError err;
        if (round % 8 == 0) {
            assert_ok(weft_ir_remove_dead(&ir, &err), &err);
            check(kernel, ir);
        }
        /* The second time starts from code that is full of marks. */
        for (int time = 0; time < 2; time++) {
            assert_ok(weft_ir_optimise(&ir, NULL, &err), &err);
            check(kernel, ir);
        }
        weft_ir_destroy(ir);
        test_kernel_destroy(kernel);
    }
}

static WeftValue put(WeftIr *ir, WeftOp op, WeftType type, WeftValue a, WeftValue b)
{
    return weft_ir_append_verbatim(ir, (WeftInst){.op = op, .type = type, .args = {a, b}});
}

/* Makes the interpreter fail, and name `value`, if `condition` holds. */
static void forbid(WeftIr *ir, WeftValue condition, WeftValue value)
{
    const WeftValue zero = weft_ir_int(ir, WEFT_U32, 0), name = weft_ir_int(ir, WEFT_U32, value);
    put(ir, WEFT_OP_IF, WEFT_VOID, condition, 0);
    weft_ir_append_verbatim(ir, (WeftInst){WEFT_OP_ASSUME, WEFT_U32, .args = {name, zero, zero}});
    put(ir, WEFT_OP_END, WEFT_VOID, 0, 0);
}

static void guard(WeftIr *ir, WeftValue value, WeftValue name, WeftInterval range)
{
    const WeftValue x = put(ir, WEFT_OP_CAST, WEFT_F64, value, 0);
    forbid(ir, put(ir, WEFT_OP_LT, WEFT_BOOL, x, weft_ir_float(ir, WEFT_F64, range.low)), name);
    forbid(ir, put(ir, WEFT_OP_LT, WEFT_BOOL, weft_ir_float(ir, WEFT_F64, range.high), x), name);
    if (!range.maybe_nan)
        forbid(ir, put(ir, WEFT_OP_NE, WEFT_BOOL, x, x), name);
    if (!signbit(range.low)) {
        const WeftValue bits = put(ir, WEFT_OP_BITCAST, WEFT_I64, x, 0);
        forbid(ir, put(ir, WEFT_OP_EQ, WEFT_BOOL, bits, weft_ir_int(ir, WEFT_I64, INT64_MIN)),
               name);
    }
}

static WeftIr *with_guards(const WeftIr *from)
{
    WeftInterval *ranges = test_calloc(from->inst_count, sizeof *ranges);
    WeftValue *map = test_calloc(from->inst_count, sizeof *map);
    WeftIr *ir = weft_ir_create("guarded");
    weft_ir_ranges(from, NULL, ranges);
    for (int axis = 0; axis < 3; axis++)
        ir->workgroup[axis] = from->workgroup[axis];
    for (size_t i = 0; i < from->array_count; i++)
        weft_ir_add_array(ir, &from->arrays[i]);
    for (size_t i = 0; i < from->taps_count; i++)
        weft_ir_add_taps(ir, &from->taps[i]);
    for (size_t i = 0; i < from->param_count; i++)
        weft_ir_add_param(ir, from->params[i].name, from->params[i].type);
    for (WeftValue v = 1; v < from->inst_count; v++) {
        WeftInst inst = from->insts[v];
        for (int i = 0; i < 3; i++)
            inst.args[i] = map[inst.args[i]];
        map[v] = weft_ir_append_verbatim(ir, inst);
        if (inst.type != WEFT_VOID && inst.op != WEFT_OP_VAR)
            guard(ir, map[v], v, ranges[v]);
    }
    test_free(ranges);
    test_free(map);
    return ir;
}

static void test_ranges_hold(void **state)
{
    (void)state;
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(500); round++) {
        TestKernel *kernel = next_kernel(&random, round);
        WeftIr *guarded = with_guards(kernel->ir);
        WeftError err;
        if (weft_ir_interpret(guarded, &kernel->launch, 0, kernel->group_count, &err) != WEFT_OK) {
            test_print_ir(kernel->ir);
            fail_msg("%s", err.message);
        }
        test_kernel_check(kernel, NULL);
        weft_ir_destroy(guarded);
        test_kernel_destroy(kernel);
    }
}

static WeftStatus optimise_and_run(void *user, WeftError *err)
{
    const TestKernel *kernel = user;
    WeftIr *ir = weft_ir_clone(kernel->ir);
    WeftStatus status = ir ? weft_ir_optimise(&ir, NULL, err) : weft_fail_memory(err);
    if (status == WEFT_OK)
        status = weft_ir_interpret(ir, &kernel->launch, 0, kernel->group_count, err);
    weft_ir_destroy(ir);
    return status;
}

static void test_allocations_may_fail(void **state)
{
    (void)state;
    TestRandom random = test_random();
    for (int round = 0; round < 3; round++) {
        TestKernel *kernel = next_kernel(&random, round);
        test_each_allocation_failing(optimise_and_run, kernel);
        test_kernel_destroy(kernel);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_passes_keep_results),
        cmocka_unit_test(test_ranges_hold),
        cmocka_unit_test(test_allocations_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
