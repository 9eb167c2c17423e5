/* The interpreter against results worked out by hand, and the verifier against broken rules. */
#include <string.h>

#include "build.h"

/* Runs a kernel whose one buffer is `out`, and destroys it. */
static WeftStatus run(WeftIr *ir, int32_t *out, size_t length, uint32_t groups, WeftError *err)
{
    const WeftAtomic cancel = {0};
    const WeftLaunch launch = {&(WeftBinding){out, length}, NULL, &cancel, {groups, 1, 1}};
    WeftStatus status = weft_ir_verify(ir, err);
    if (status == WEFT_OK)
        status = weft_ir_interpret(ir, &launch, 0, groups, err);
    weft_ir_destroy(ir);
    return status;
}

static WeftIr *create_kernel(void)
{
    WeftIr *ir = weft_ir_create("test");
    array(ir, WEFT_ARRAY_BUFFER, WEFT_I32, 0);
    return ir;
}

static void jump_if(WeftIr *ir, WeftOp jump, WeftValue condition)
{
    weft_ir_unary(ir, WEFT_OP_IF, condition);
    mark(ir, jump);
    mark(ir, WEFT_OP_END);
}

static void test_loops_jump(void **state)
{
    (void)state;
    WeftIr *ir = create_kernel();
    const WeftValue sum = leaf(ir, WEFT_OP_VAR, WEFT_I32, 0), i = count(ir, WEFT_OP_FOR, -1, 9);
    jump_if(ir, WEFT_OP_CONTINUE, by(ir, WEFT_OP_EQ, i, 2));
    jump_if(ir, WEFT_OP_BREAK, by(ir, WEFT_OP_EQ, i, 5));
    const WeftValue next = weft_ir_binary(ir, WEFT_OP_ADD, weft_ir_unary(ir, WEFT_OP_GET, sum), i);
    weft_ir_binary(ir, WEFT_OP_SET, sum, next);
    store(ir, 0, i, next);
    mark(ir, WEFT_OP_END);
    int32_t out[6] = {9, 9, 9, 9, 9, 9};
    const int32_t want[6] = {-1, 0, 9, 3, 7, 9};
    WeftError err;
    assert_ok(run(ir, out, 6, 1, &err), &err);
    assert_memory_equal(out, want, sizeof want);
}

static void test_a_group_meets_at_a_barrier(void **state)
{
    (void)state;
    WeftIr *ir = create_kernel();
    ir->workgroup[0] = 3;
    const uint32_t total = array(ir, WEFT_ARRAY_SHARED, WEFT_I32, 1);
    const WeftValue id = weft_ir_cast(ir, WEFT_I32, leaf(ir, WEFT_OP_LOCAL_ID, WEFT_U32, 0));
    const WeftValue group = weft_ir_cast(ir, WEFT_I32, leaf(ir, WEFT_OP_GROUP_ID, WEFT_U32, 0));
    const WeftValue at = weft_ir_binary(ir, WEFT_OP_ADD, by(ir, WEFT_OP_MUL, group, 3), id);
    weft_ir_append(ir, (WeftInst){WEFT_OP_ATOMIC_ADD, WEFT_I32, {i32(ir, 0), at}, .ref = total});
    mark(ir, WEFT_OP_BARRIER);
    store(ir, 0, at, load(ir, total, i32(ir, 0)));
    int32_t out[6] = {0};
    const int32_t want[6] = {3, 3, 3, 12, 12, 12};
    WeftError err;
    assert_ok(run(ir, out, 6, 2, &err), &err);
    assert_memory_equal(out, want, sizeof want);
}

static void test_atomics(void **state)
{
    (void)state;
    int32_t out[] = {12, 12, 12, 12, 12, 12, 12, -6, 0};
    const int32_t want[] = {6, -6, 12, 8, -2, -10, -6, 77, 7 * 12 - 6};
    WeftIr *ir = create_kernel();
    WeftValue olds = i32(ir, 0);
    for (int i = 0; i < 8; i++) {
        const WeftInst inst = {(WeftOp)(WEFT_OP_ATOMIC_ADD + i), WEFT_I32,
                               .args = {i32(ir, i), i32(ir, -6), i == 7 ? i32(ir, 77) : 0}};
        olds = weft_ir_binary(ir, WEFT_OP_ADD, olds, weft_ir_append(ir, inst));
    }
    store(ir, 0, i32(ir, 8), olds);
    WeftError err;
    assert_ok(run(ir, out, WEFT_COUNT(out), 1, &err), &err);
    assert_memory_equal(out, want, sizeof want);
}

static WeftIr *create_resampler(int offset)
{
    static const int16_t samples[] = {10, -20, 30, 40}, weights[] = {1, 2, -3, 4};
    static const int32_t first[] = {0, 1};
    WeftIr *ir = create_kernel();
    const uint32_t row = weft_ir_add_array(
        ir, &(WeftArray){"row", WEFT_ARRAY_CONSTANT, WEFT_I16, 4, .data = samples});
    weft_ir_add_taps(ir, &(WeftTaps){WEFT_I16, 2, 2, first, .weights = weights});
    const uint32_t own = array(ir, WEFT_ARRAY_PRIVATE, WEFT_I32, 1);
    const WeftValue x = count(ir, WEFT_OP_EACH, 0, 2), zero = i32(ir, 0);
    const WeftValue sum =
        weft_ir_append(ir, (WeftInst){WEFT_OP_TAPS, WEFT_I32, {i32(ir, offset), x}, .ref = row});
    store(ir, own, zero, weft_ir_binary(ir, WEFT_OP_ADD, sum, load(ir, own, zero)));
    store(ir, 0, x, load(ir, own, zero));
    mark(ir, WEFT_OP_END);
    return ir;
}

static void test_taps_in_an_each(void **state)
{
    (void)state;
    int32_t out[2] = {0};
    WeftError err;
    assert_ok(run(create_resampler(1), out, 2, 1, &err), &err);
    assert_int_equal(out[0], -20 + 2 * 30);
    assert_int_equal(out[1], -3 * 30 + 4 * 40);
}

static void expect_fault(WeftIr *ir, const char *words)
{
    int32_t out[2] = {300, 0};
    WeftError err;
    assert_int_equal(run(ir, out, 2, 1, &err), WEFT_FAILED);
    if (!strstr(err.message, words))
        fail_msg("%s", err.message);
}

static void test_false_promises_are_reported(void **state)
{
    (void)state;
    expect_fault(create_resampler(2), "the window at 3 is out of range");
    WeftIr *ir = create_kernel();
    weft_ir_append(ir,
                   (WeftInst){WEFT_OP_LOAD, WEFT_I32, {i32(ir, 2)}, .flags = WEFT_INST_IN_RANGE});
    expect_fault(ir, "index 2 is out of range");
    ir = create_kernel();
    WeftValue x = weft_ir_cast(ir, WEFT_F32, load(ir, 0, i32(ir, 0)));
    weft_ir_append(ir, (WeftInst){WEFT_OP_CAST, WEFT_U8, {x}, .flags = WEFT_INST_IN_RANGE});
    expect_fault(ir, "cast: value 300 is out of range");
    ir = create_kernel();
    x = load(ir, 0, i32(ir, 0));
    weft_ir_append(ir, (WeftInst){WEFT_OP_ASSUME, WEFT_I32, .args = {x, i32(ir, 0), i32(ir, 299)}});
    expect_fault(ir, "assume: value 300 is out of range");
}

static void test_broken_rules_are_reported(void **state)
{
    (void)state;
    WeftIr *ir = create_kernel();
    store(ir, 0, i32(ir, 0), weft_ir_float(ir, WEFT_F32, 1));
    expect_fault(ir, "an operand has the wrong type");
    ir = create_kernel();
    const WeftValue counter = count(ir, WEFT_OP_FOR, 0, 2);
    mark(ir, WEFT_OP_END);
    store(ir, 0, counter, counter);
    expect_fault(ir, "an operand's region has ended");
    ir = create_kernel();
    mark(ir, WEFT_OP_LOOP);
    expect_fault(ir, "a region has no end");
    ir = create_kernel();
    mark(ir, WEFT_OP_ELSE);
    expect_fault(ir, "no region of the right kind is open");
    ir = create_kernel();
    count(ir, WEFT_OP_EACH, 0, 2);
    mark(ir, WEFT_OP_BREAK);
    expect_fault(ir, "it is not directly within a loop or a for");
    ir = create_kernel();
    const WeftValue outer = leaf(ir, WEFT_OP_VAR, WEFT_I32, 0);
    weft_ir_binary(ir, WEFT_OP_SET, outer, count(ir, WEFT_OP_EACH, 0, 2));
    expect_fault(ir, "an each sets a variable from outside it");
    ir = create_kernel();
    weft_ir_unary(ir, WEFT_OP_NEG, 99);
    expect_fault(ir, "refers to what does not exist");
}

static void test_an_endless_loop_is_cancelled(void **state)
{
    (void)state;
    WeftIr *ir = create_kernel();
    mark(ir, WEFT_OP_LOOP);
    store(ir, 0, i32(ir, 0), i32(ir, 1));
    mark(ir, WEFT_OP_END);
    WeftAtomic cancel = {0}; /* The kernel's buffer, so that it is set from within the loop. */
    const WeftLaunch launch = {&(WeftBinding){&cancel.value, 1}, NULL, &cancel, {1, 1, 1}};
    assert_int_equal(weft_ir_interpret(ir, &launch, 0, 1, NULL), WEFT_CANCELLED);
    weft_ir_destroy(ir);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_loops_jump),
        cmocka_unit_test(test_a_group_meets_at_a_barrier),
        cmocka_unit_test(test_atomics),
        cmocka_unit_test(test_taps_in_an_each),
        cmocka_unit_test(test_false_promises_are_reported),
        cmocka_unit_test(test_broken_rules_are_reported),
        cmocka_unit_test(test_an_endless_loop_is_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
