/* The shapes that the builder and the optimiser promise. test_random.c checks their results. */
#include <math.h>

#include "build.h"
#include "zeta/ir/maths.h"
#include "zeta/ir/passes.h"
#include "zeta/ir/pipeline.h"

static bool picture_range(void *user, const WeftIr *ir, const WeftInst *inst, WeftInterval *out)
{
    (void)user;
    (void)ir;
    *out = (WeftInterval){0, inst->op == WEFT_OP_COORD ? 1919 : 1, false};
    return inst->op == WEFT_OP_COORD || inst->op == WEFT_OP_READ;
}

static void optimise(WeftIr **ir)
{
    WeftError err;
    assert_ok(weft_ir_optimise(ir, &(WeftRangeHints){picture_range, NULL}, &err), &err);
    assert_ok(weft_ir_verify(*ir, &err), &err);
}

static int count_of(const WeftIr *ir, WeftOp op)
{
    int total = 0;
    for (size_t v = 0; v < ir->inst_count; v++)
        total += ir->insts[v].op == op;
    return total;
}

static WeftValue first_of(const WeftIr *ir, WeftOp op)
{
    WeftValue v = 0;
    while (v < ir->inst_count && ir->insts[v].op != op)
        v++;
    assert_true(v < ir->inst_count);
    return v;
}

static WeftValue read_at(WeftIr *ir, WeftValue dx, WeftValue dy)
{
    const WeftValue x = weft_ir_binary(ir, WEFT_OP_ADD, weft_stage_coord(ir, 0), dx);
    const WeftValue y = weft_ir_binary(ir, WEFT_OP_ADD, weft_stage_coord(ir, 1), dy);
    return weft_ir_append(ir, (WeftInst){WEFT_OP_READ, WEFT_F32, .args = {x, y}});
}

static void test_equal_addresses_are_one_value(void **state)
{
    (void)state;
    WeftIr *ir = weft_ir_create("test");
    const WeftValue x = weft_ir_cast(ir, WEFT_I32, param(ir, WEFT_U16)), row = param(ir, WEFT_I32);
    const WeftValue next = by(ir, WEFT_OP_ADD, x, 1), twice = by(ir, WEFT_OP_MUL, x, 2);
    assert_int_equal(by(ir, WEFT_OP_ADD, next, 2), by(ir, WEFT_OP_SUB, x, -3));
    assert_int_equal(by(ir, WEFT_OP_MUL, next, 4),
                     by(ir, WEFT_OP_ADD, by(ir, WEFT_OP_SHL, x, 2), 4));
    const WeftValue flipped = weft_ir_binary(ir, WEFT_OP_SUB, i32(ir, 99), x);
    assert_int_equal(weft_ir_binary(ir, WEFT_OP_SUB, i32(ir, 100), flipped), next);
    assert_int_equal(by(ir, WEFT_OP_SHR, by(ir, WEFT_OP_ADD, twice, 1), 1), x);
    assert_int_equal(by(ir, WEFT_OP_DIV, by(ir, WEFT_OP_ADD, twice, 3), 2), next);
    assert_int_equal(by(ir, WEFT_OP_REM, by(ir, WEFT_OP_ADD, twice, 3), 2), i32(ir, 1));
    assert_int_equal(weft_ir_binary(ir, WEFT_OP_ADD, next, row),
                     by(ir, WEFT_OP_ADD, weft_ir_binary(ir, WEFT_OP_ADD, row, x), 1));
    const WeftValue as_float = weft_ir_unary(ir, WEFT_OP_FLOOR, weft_ir_cast(ir, WEFT_F32, x));
    assert_int_equal(weft_ir_cast(ir, WEFT_I32, as_float), x);
    weft_ir_destroy(ir);
}

static void test_inexact_identities_are_not_used(void **state)
{
    (void)state;
    WeftIr *ir = weft_ir_create("test");
    const WeftValue x = param(ir, WEFT_F32), n = param(ir, WEFT_I32);
    assert_int_equal(by(ir, WEFT_OP_SUB, by(ir, WEFT_OP_DIV, x, 1), 0), x);
    assert_int_equal(by(ir, WEFT_OP_DIV, x, 4), by(ir, WEFT_OP_MUL, x, 0.25));
    assert_int_not_equal(by(ir, WEFT_OP_DIV, x, 3), by(ir, WEFT_OP_MUL, x, 1.0 / 3));
    assert_int_not_equal(by(ir, WEFT_OP_ADD, x, 0), x);
    assert_false(weft_ir_constant(ir, by(ir, WEFT_OP_MUL, x, 0), NULL));
    assert_false(weft_ir_constant(ir, weft_ir_binary(ir, WEFT_OP_NE, x, x), NULL));
    assert_int_not_equal(by(ir, WEFT_OP_SHR, by(ir, WEFT_OP_MUL, n, 2), 1), n);
    assert_int_not_equal(weft_ir_cast(ir, WEFT_I32, weft_ir_cast(ir, WEFT_F32, n)), n);
    weft_ir_destroy(ir);
}

static WeftValue clamp(WeftIr *ir, WeftValue x, double low, double high)
{
    return by(ir, WEFT_OP_MIN, by(ir, WEFT_OP_MAX, x, low), high);
}

static void test_clamps_merge_next_to_the_narrowing_cast(void **state)
{
    (void)state;
    WeftIr *ir = weft_ir_create("test");
    WeftValue x = by(ir, WEFT_OP_SHR, param(ir, WEFT_I16), 1);
    x = clamp(ir, clamp(ir, x, -100, 8160), 0, 9000);
    x = by(ir, WEFT_OP_SHR, by(ir, WEFT_OP_ADD, x, 16), 5);
    const uint32_t out = array(ir, WEFT_ARRAY_BUFFER, WEFT_U8, 0);
    store(ir, out, i32(ir, 0), weft_ir_cast(ir, WEFT_U8, x));
    optimise(&ir);
    const WeftValue pack = ir->insts[first_of(ir, WEFT_OP_CAST)].args[0];
    const WeftInst upper = ir->insts[pack], lower = ir->insts[upper.args[0]];
    assert_true(upper.op == WEFT_OP_MIN && ir->insts[upper.args[1]].imm.i == 255);
    assert_true(lower.op == WEFT_OP_MAX && ir->insts[lower.args[1]].imm.i == 0);
    assert_int_equal(count_of(ir, WEFT_OP_MIN) + count_of(ir, WEFT_OP_MAX), 2);
    weft_ir_destroy(ir);
}

static void test_a_window_becomes_straight_code(void **state)
{
    (void)state;
    WeftIr *ir = weft_ir_create("test");
    const uint32_t sum = array(ir, WEFT_ARRAY_PRIVATE, WEFT_F32, 9);
    const WeftValue dy = count(ir, WEFT_OP_FOR, -4, 5), dx = count(ir, WEFT_OP_FOR, -4, 5);
    weft_ir_unary(ir, WEFT_OP_IF, by(ir, WEFT_OP_EQ, weft_ir_binary(ir, WEFT_OP_OR, dx, dy), 0));
    mark(ir, WEFT_OP_CONTINUE);
    mark(ir, WEFT_OP_END);
    const WeftValue sample = read_at(ir, dx, dy), row = by(ir, WEFT_OP_ADD, dy, 4);
    const WeftValue before = load(ir, sum, by(ir, WEFT_OP_MUL, row, 0));
    weft_ir_unary(ir, WEFT_OP_IF, by(ir, WEFT_OP_LT, sample, 0.5));
    store(ir, sum, i32(ir, 0), weft_ir_binary(ir, WEFT_OP_ADD, before, sample));
    mark(ir, WEFT_OP_END);
    store(ir, sum, by(ir, WEFT_OP_ADD, row, 1), sample);
    mark(ir, WEFT_OP_END);
    mark(ir, WEFT_OP_END);
    weft_stage_output(ir, 0, clamp(ir, by(ir, WEFT_OP_DIV, load(ir, sum, i32(ir, 0)), 80), 0, 1));
    optimise(&ir);
    assert_int_equal(count_of(ir, WEFT_OP_READ), 80);
    assert_int_equal(count_of(ir, WEFT_OP_END) + count_of(ir, WEFT_OP_VAR), 0);
    assert_int_equal(count_of(ir, WEFT_OP_MIN) + count_of(ir, WEFT_OP_MAX), 0);
    assert_int_equal(ir->array_count, 0);
    weft_ir_destroy(ir);
}

static void test_an_early_return_becomes_one_select(void **state)
{
    (void)state;
    WeftIr *ir = weft_ir_create("test");
    const WeftValue x = read_at(ir, i32(ir, 0), i32(ir, 0));
    const WeftValue result = leaf(ir, WEFT_OP_VAR, WEFT_F32, 0),
                    done = leaf(ir, WEFT_OP_VAR, WEFT_BOOL, 0);
    weft_ir_unary(ir, WEFT_OP_IF, by(ir, WEFT_OP_LT, x, 0.04));
    weft_ir_binary(ir, WEFT_OP_SET, result, by(ir, WEFT_OP_DIV, x, 12.92));
    weft_ir_binary(ir, WEFT_OP_SET, done, weft_ir_int(ir, WEFT_BOOL, 1));
    mark(ir, WEFT_OP_END);
    weft_ir_unary(ir, WEFT_OP_IF,
                  weft_ir_unary(ir, WEFT_OP_NOT, weft_ir_unary(ir, WEFT_OP_GET, done)));
    const WeftValue operands[] = {x, weft_ir_float(ir, WEFT_F32, 2)};
    weft_ir_binary(ir, WEFT_OP_SET, result, weft_math_find("powf")->build(ir, operands));
    mark(ir, WEFT_OP_END);
    weft_stage_output(ir, 0, weft_ir_unary(ir, WEFT_OP_GET, result));
    optimise(&ir);
    WeftText text = {0};
    weft_ir_print(ir, &text);
    assert_string_equal(text.data, "test, workgroup 1 x 1 x 1:\n"
                                   "  %1 = coord i32 #0\n"
                                   "  %2 = coord i32 #1\n"
                                   "  %3 = read f32 #0.0 %1, %2\n"
                                   "  %5 = lt bool %3, 0.0399999991_f32\n"
                                   "  %7 = div f32 %3, 12.9200001\n"
                                   "  %8 = mul f32 %3, %3\n"
                                   "  %9 = select f32 %5, %7, %8\n"
                                   "  output #0 %9\n");
    weft_text_release(&text);
    weft_ir_destroy(ir);
}

static void test_invariants_leave_and_checks_go(void **state)
{
    (void)state;
    WeftIr *ir = weft_ir_create("test");
    array(ir, WEFT_ARRAY_SCRATCH, WEFT_U8, 1000);
    const uint32_t out = array(ir, WEFT_ARRAY_BUFFER, WEFT_U8, 0);
    const uint32_t table = array(ir, WEFT_ARRAY_SHARED, WEFT_U8, 256);
    const WeftValue y = param(ir, WEFT_I32), base = param(ir, WEFT_I32);
    const WeftValue x = count(ir, WEFT_OP_EACH, 0, 4);
    WeftValue at = weft_ir_binary(ir, WEFT_OP_ADD, by(ir, WEFT_OP_ADD, x, 1), base);
    at = weft_ir_binary(ir, WEFT_OP_ADD, at, by(ir, WEFT_OP_MUL, y, 640));
    const WeftValue scaled = by(ir, WEFT_OP_MUL, weft_ir_cast(ir, WEFT_F32, x), 63.9);
    store(ir, out, at, load(ir, table, weft_ir_cast(ir, WEFT_I32, scaled)));
    mark(ir, WEFT_OP_END);
    optimise(&ir);
    const WeftValue each = first_of(ir, WEFT_OP_EACH);
    assert_true(first_of(ir, WEFT_OP_MUL) < each && first_of(ir, WEFT_OP_ADD) < each);
    const WeftInst lookup = ir->insts[first_of(ir, WEFT_OP_LOAD)];
    assert_true(lookup.flags & ir->insts[lookup.args[0]].flags & WEFT_INST_IN_RANGE);
    assert_int_equal(ir->insts[first_of(ir, WEFT_OP_STORE)].flags, 0);
    assert_int_equal(ir->arrays[out].kind, WEFT_ARRAY_BUFFER);
    assert_int_equal(ir->arrays[0].length, 1);
    weft_ir_destroy(ir);
}

static void test_a_dropped_promise_takes_what_relied_on_it(void **state)
{
    (void)state;
    WeftIr *ir = weft_ir_create("test");
    const WeftValue x = param(ir, WEFT_I32), result = leaf(ir, WEFT_OP_VAR, WEFT_I32, 0);
    const WeftValue low = i32(ir, INT32_MIN), high = i32(ir, 9), one = i32(ir, 1);
    weft_ir_unary(ir, WEFT_OP_IF, by(ir, WEFT_OP_LT, x, 10));
    const WeftValue small =
        weft_ir_append(ir, (WeftInst){WEFT_OP_ASSUME, WEFT_I32, .args = {x, low, high}});
    /* The MIN makes the second promise hold always, but goes because of the first. */
    const WeftValue size = by(ir, WEFT_OP_MAX, by(ir, WEFT_OP_MIN, small, 9), 1);
    const WeftValue ratio = weft_ir_binary(ir, WEFT_OP_DIV, by(ir, WEFT_OP_MUL, size, 9), size);
    weft_ir_binary(
        ir, WEFT_OP_SET, result,
        weft_ir_append(
            ir,
            (WeftInst){WEFT_OP_ASSUME, WEFT_I32, {ratio, one, high}, .flags = WEFT_INST_ALWAYS}));
    mark(ir, WEFT_OP_END);
    weft_stage_output(ir, 0, weft_ir_unary(ir, WEFT_OP_GET, result));
    assert_int_equal(count_of(ir, WEFT_OP_ASSUME), 2);
    optimise(&ir);
    assert_int_equal(count_of(ir, WEFT_OP_IF) + count_of(ir, WEFT_OP_ASSUME), 0);
    weft_ir_destroy(ir);
}

static void test_huge_and_deep_code_is_survived(void **state)
{
    (void)state;
    for (int depth = 6; depth <= 6000; depth *= 10) {
        WeftIr *ir = weft_ir_create("test");
        const uint32_t out = array(ir, WEFT_ARRAY_BUFFER, WEFT_I32, 0);
        WeftValue counter = 0;
        for (int i = 0; i < depth; i++)
            counter = count(ir, WEFT_OP_FOR, 0, 30);
        store(ir, out, counter, counter);
        for (int i = 0; i < depth; i++)
            mark(ir, WEFT_OP_END);
        optimise(&ir);
        assert_in_range(count_of(ir, WEFT_OP_FOR), 1, depth);
        for (int i = 0; i < WEFT_IR_MAX_INSTS; i++)
            mark(ir, WEFT_OP_BARRIER);
        assert_int_equal(weft_ir_status(ir, NULL), WEFT_INVALID);
        weft_ir_destroy(ir);
    }
}

static void test_constant_data_shows_in_the_text(void **state)
{
    (void)state;
    WeftText texts[2] = {{0}, {0}};
    for (uint8_t i = 0; i < 2; i++) {
        const uint8_t data[11] = {[10] = i};
        const WeftArray table = {"t", WEFT_ARRAY_CONSTANT, WEFT_U8, sizeof data, .data = data};
        WeftIr *ir = weft_ir_create("test");
        const uint32_t index = weft_ir_add_array(ir, &table);
        assert_int_equal(weft_ir_add_array(ir, &table), index);
        weft_ir_print(ir, &texts[i]);
        weft_ir_destroy(ir);
    }
    assert_string_not_equal(texts[0].data, texts[1].data);
    weft_text_release(&texts[0]);
    weft_text_release(&texts[1]);
}

static void test_ages_add_up(void **state)
{
    (void)state;
    WeftPipeline pipeline = {0};
    WeftChannel input = {0}, one, three, again;
    WeftError err;
    const WeftStage plane = {WEFT_STAGE_INPUT, "y", 4, 4, 1, .types = {WEFT_U8}};
    assert_ok(weft_pipeline_add(&pipeline, &plane, &input.stage, &err), &err);
    assert_ok(weft_pipeline_shift(&pipeline, input, -1, &one, &err), &err);
    assert_ok(weft_pipeline_shift(&pipeline, one, -2, &three, &err), &err);
    assert_ok(weft_pipeline_shift(&pipeline, input, -3, &again, &err), &err);
    assert_int_equal(pipeline.stages[again.stage].moment, pipeline.stages[three.stage].moment);
    assert_int_equal(pipeline.moments[pipeline.stages[three.stage].moment - 1].offset, -3);
    assert_int_equal(weft_pipeline_shift(&pipeline, three, -WEFT_MAX_PAST, &again, &err),
                     WEFT_INVALID);
    assert_string_equal(err.message, "cannot look 67 frames back; the most is 64");
    weft_pipeline_release(&pipeline);
}

static WeftInterval range_of_three(WeftType type, const void *elements)
{
    WeftIr *ir = weft_ir_create("table");
    const WeftArray table = {
        .kind = WEFT_ARRAY_CONSTANT, .type = type, .length = 3, .data = elements};
    const uint32_t array = weft_ir_add_array(ir, &table);
    const WeftInterval range = ir->arrays[array].range;
    weft_ir_destroy(ir);
    return range;
}

static void test_a_table_has_the_range_of_its_elements(void **state)
{
    (void)state;
    WeftInterval range = range_of_three(WEFT_F32, (float[]){-2, -7.5F, -3});
    assert_true(range.low == -7.5 && range.high == -2 && !range.maybe_nan);
    range = range_of_three(WEFT_F32, (float[]){0, -0.0F, 4});
    assert_true(range.low == 0 && signbit(range.low) && range.high == 4);
    assert_true(range_of_three(WEFT_F32, (float[]){1, NAN, 2}).maybe_nan);
    assert_true(range_of_three(WEFT_F32, (float[]){1, -NAN, 2}).maybe_nan);
    range = range_of_three(WEFT_I32, (int32_t[]){5, -9, 3});
    assert_true(range.low == -9 && range.high == 5);
    range = range_of_three(WEFT_U32, (uint32_t[]){5, UINT32_MAX, 3});
    assert_true(range.low == 3 && range.high == UINT32_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_equal_addresses_are_one_value),
        cmocka_unit_test(test_inexact_identities_are_not_used),
        cmocka_unit_test(test_clamps_merge_next_to_the_narrowing_cast),
        cmocka_unit_test(test_a_window_becomes_straight_code),
        cmocka_unit_test(test_an_early_return_becomes_one_select),
        cmocka_unit_test(test_invariants_leave_and_checks_go),
        cmocka_unit_test(test_a_dropped_promise_takes_what_relied_on_it),
        cmocka_unit_test(test_huge_and_deep_code_is_survived),
        cmocka_unit_test(test_constant_data_shows_in_the_text),
        cmocka_unit_test(test_a_table_has_the_range_of_its_elements),
        cmocka_unit_test(test_ages_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
