/* The module as a whole: the instructions that it comes to, its refusals and its failures. */
#include <stdlib.h>
#include <string.h>

#include "rig.h"
#include "support/allocations.h"
#include "support/random_ir.h"

/* Half-rate chroma times a gain, added to luma, and stored as clamped bytes in four channels. */
static WeftIr *make_conversion(void)
{
    WeftIr *ir = weft_ir_create("conversion");
    const uint32_t luma = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_U8, 0, false);
    const uint32_t chroma = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_U8, 0, false);
    const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_U8, 0, true);
    const WeftValue x = make_each(ir, 0, 1000, WEFT_INST_REPEATABLE);
    const WeftValue y = weft_ir_cast(ir, WEFT_I16, make_load(ir, luma, x, WEFT_INST_IN_RANGE));
    WeftValue u = make_load(ir, chroma, make_with(ir, WEFT_OP_SHR, x, 1), WEFT_INST_IN_RANGE);
    u = make_with(ir, WEFT_OP_SUB, weft_ir_cast(ir, WEFT_I16, u), 128);
    for (int channel = 0; channel < 4; channel++) {
        WeftValue value = weft_ir_binary(ir, WEFT_OP_ADD, y,
                                         make_with(ir, WEFT_OP_MUL_Q15, u, 9000 + 5000 * channel));
        value = make_with(ir, WEFT_OP_MIN, make_with(ir, WEFT_OP_MAX, value, 0), 255);
        make_store(ir, target,
                   make_with(ir, WEFT_OP_ADD, make_with(ir, WEFT_OP_MUL, x, 4), channel),
                   weft_ir_cast(ir, WEFT_U8, value), WEFT_INST_IN_RANGE);
    }
    make_mark(ir, WEFT_OP_END);
    return ir;
}

static void test_a_conversion_uses_the_instructions_made_for_it(void **state)
{
    static const struct {
        const char *isa, *present[3], *absent[3];
    } cases[] = {
        {"sse2", {"pmulhw", "packuswb", "xmm"}, {"pshufb", "pminsw", "pinsr"}},
        {"avx2", {"vpmulhrsw", "vpackuswb", "ymm"}, {"vpextr", "vpminsw", "vpinsr"}},
        {"avx512", {"vpmulhrsw", "vpackuswb", "zmm"}, {"vpextr", "vpminsw", "vpinsr"}},
        {"neon", {"sqrdmulh", "sqxtun", "st4"}, {"smin", "strb", "ldrb"}},
    };
    rig_start(state);
    WeftIr *ir = make_conversion();
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        char *assembly = rig_assembly(state, ir, cases[i].isa);
        for (int k = 0; k < 3; k++) {
            if (!strstr(assembly, cases[i].present[k]) || strstr(assembly, cases[i].absent[k]))
                fail_msg("expected %s and no %s:\n%s", cases[i].present[k], cases[i].absent[k],
                         assembly);
        }
        free(assembly);
    }
    rig_check(state, ir, &(RigRun){.lengths = {1000, 500, 4000}});
}

/* Zeta's clamp has its bounds on the left, and the builder's has them on the right. */
static void test_clamped_floats_are_packed_into_words(void **state)
{
    rig_start(state);
    for (int on_left = 0; on_left < 2; on_left++) {
        WeftIr *ir = weft_ir_create("words");
        const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_U8, 0, false);
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_U32, 0, true);
        const WeftValue low = weft_ir_float(ir, WEFT_F32, 0),
                        high = weft_ir_float(ir, WEFT_F32, 255);
        const WeftValue x = make_each(ir, 0, 256, WEFT_INST_REPEATABLE);
        const WeftValue level =
            weft_ir_cast(ir, WEFT_F32, make_load(ir, source, x, WEFT_INST_IN_RANGE));
        WeftValue word = weft_ir_int(ir, WEFT_U32, 0xFF000000);
        for (int i = 0; i < 3; i++) {
            WeftValue value =
                make_with(ir, WEFT_OP_SUB, make_with(ir, WEFT_OP_MUL, level, 1.7 + i), 99);
            value = on_left ? weft_ir_binary(ir, WEFT_OP_MIN, high,
                                             weft_ir_binary(ir, WEFT_OP_MAX, low, value))
                            : weft_ir_clamp(ir, value, low, high);
            value = make_with(ir, WEFT_OP_SHL, weft_ir_cast(ir, WEFT_U32, value), 8.0 * i);
            word = weft_ir_binary(ir, WEFT_OP_OR, word, value);
        }
        make_store(ir, target, x, word, WEFT_INST_IN_RANGE);
        make_mark(ir, WEFT_OP_END);
        char *assembly = rig_assembly(state, ir, "avx2");
        assert_non_null(strstr(assembly, "vpackuswb"));
        assert_null(strstr(assembly, "vminps"));
        free(assembly);
        rig_check(state, ir, &(RigRun){.lengths = {256, 256}});
    }
}

static WeftStatus emit(void *ir, WeftError *err)
{
    WeftText text = {0};
    size_t scratch_size;
    const WeftStatus status = weft_emit_llvm(ir, weft_isa_find("avx2"), &text, &scratch_size, err);
    weft_text_release(&text);
    return status;
}

static void test_every_allocation_may_fail(void **state)
{
    (void)state;
    TestRandom random = test_random();
    for (int shape = TEST_KERNEL_EACH; shape <= TEST_KERNEL_GROUP; shape++) {
        TestKernel *kernel = test_kernel_create(&random, (TestKernelShape)shape, 4);
        test_each_allocation_failing(emit, kernel->ir);
        test_kernel_destroy(kernel);
    }
    WeftIr *ir = make_conversion();
    test_each_allocation_failing(emit, ir);
    weft_ir_destroy(ir);
}

static void test_the_same_kernel_gives_the_same_text(void **state)
{
    (void)state;
    TestRandom random = test_random();
    TestKernel *kernel = test_kernel_create(&random, TEST_KERNEL_GROUP, 60);
    WeftText texts[2] = {0};
    WeftError err;
    size_t scratch_size;
    for (int i = 0; i < 2; i++)
        assert_ok(weft_emit_llvm(kernel->ir, weft_isa_at(0), &texts[i], &scratch_size, &err), &err);
    assert_string_equal(texts[0].data, texts[1].data);
    for (int i = 0; i < 2; i++)
        weft_text_release(&texts[i]);
    test_kernel_destroy(kernel);
}

static void test_deep_nesting_is_refused(void **state)
{
    (void)state;
    WeftIr *ir = weft_ir_create("deep");
    for (int i = 0; i < 1200; i++)
        make_mark(ir, i < 600 ? WEFT_OP_LOOP : WEFT_OP_END);
    WeftError err;
    assert_int_equal(emit(ir, &err), WEFT_UNSUPPORTED);
    assert_string_equal(err.message, "deep: branches and loops nest deeper than 512");
    weft_ir_destroy(ir);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(test_a_conversion_uses_the_instructions_made_for_it),
        RIG_TEST(test_clamped_floats_are_packed_into_words),
        RIG_TEST(test_every_allocation_may_fail),
        RIG_TEST(test_the_same_kernel_gives_the_same_text),
        RIG_TEST(test_deep_nesting_is_refused),
    };
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
