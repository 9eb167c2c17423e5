/* Every arithmetic operation and cast on every type, on edge values, against the interpreter. */
#include "rig.h"
#include "zeta/ir/ops.h"

enum { COUNT = 512 };

static void test_every_operation(void **state)
{
    rig_start(state);
    for (WeftType type = WEFT_BOOL; type < WEFT_TYPE_COUNT; type++) {
        WeftIr *ir = weft_ir_create("operations");
        const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, type, 0, false);
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, type, 0, true);
        const WeftValue x = make_each(ir, 0, COUNT, WEFT_INST_REPEATABLE);
        const WeftValue a = make_load(ir, source, x, WEFT_INST_IN_RANGE);
        const WeftValue b =
            make_load(ir, source, make_with(ir, WEFT_OP_ADD, x, COUNT), WEFT_INST_IN_RANGE);
        uint64_t results = 0;
        for (WeftOp op = WEFT_OP_ADD; op <= WEFT_OP_LE; op++) {
            const WeftOpInfo *info = weft_op_info(op);
            if (!weft_op_has(op, WEFT_TRAIT_COMPARES) && !(info->types >> type & 1))
                continue;
            const WeftValue value =
                info->operands == 1 ? weft_ir_unary(ir, op, a) : weft_ir_binary(ir, op, a, b);
            make_store(ir, target, make_with(ir, WEFT_OP_ADD, x, (double)(results++ * COUNT)),
                       weft_ir_cast(ir, type, value), WEFT_INST_IN_RANGE);
        }
        make_mark(ir, WEFT_OP_END);
        rig_check(state, ir, &(RigRun){.lengths = {2 * (uint64_t)COUNT, results * COUNT}});
    }
}

static void test_every_cast(void **state)
{
    rig_start(state);
    for (WeftType from = WEFT_BOOL; from < WEFT_TYPE_COUNT; from++) {
        WeftIr *ir = weft_ir_create("casts");
        RigRun run = {.lengths = {COUNT}};
        const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, from, 0, false);
        const WeftValue x = make_each(ir, 0, COUNT, WEFT_INST_REPEATABLE);
        const WeftValue value = make_load(ir, source, x, WEFT_INST_IN_RANGE);
        for (WeftType to = WEFT_BOOL; to < WEFT_TYPE_COUNT; to++) {
            const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, to, 0, true);
            run.lengths[target] = COUNT;
            make_store(ir, target, x, weft_ir_cast(ir, to, value), WEFT_INST_IN_RANGE);
        }
        make_mark(ir, WEFT_OP_END);
        rig_check(state, ir, &run);
    }
}

/* Some of these can be fused without changing a bit, and some cannot. */
static void test_scaled_codes(void **state)
{
    static const double cases[][2] = {{0, 255},    {0, 1023},     {0, -219},   {0, 0.1},
                                      {16, 1.164}, {128, -0.392}, {-0.3, 1.7}, {100, 1.1}};
    static const WeftType types[] = {WEFT_U8, WEFT_I8, WEFT_U16};
    rig_start(state);
    for (size_t t = 0; t < WEFT_COUNT(types); t++) {
        WeftIr *ir = weft_ir_create("scaled");
        const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, types[t], 0, false);
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_F32, 0, true);
        const WeftValue x = make_each(ir, 0, COUNT, WEFT_INST_REPEATABLE);
        const WeftValue code = weft_ir_cast(ir, WEFT_F32,
                                            t ? make_load(ir, source, x, WEFT_INST_IN_RANGE)
                                              : weft_ir_cast(ir, WEFT_U8, x));
        for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
            const WeftValue value =
                make_with(ir, cases[i][0] ? WEFT_OP_MUL : WEFT_OP_DIV,
                          make_with(ir, WEFT_OP_SUB, code, cases[i][0]), cases[i][1]);
            make_store(ir, target, make_with(ir, WEFT_OP_ADD, x, (double)(i * COUNT)), value,
                       WEFT_INST_IN_RANGE);
        }
        make_mark(ir, WEFT_OP_END);
        rig_check(state, ir, &(RigRun){.lengths = {COUNT, WEFT_COUNT(cases) * COUNT}});
    }
}

static void test_sums_of_two_products(void **state)
{
    static const WeftType types[] = {WEFT_I16, WEFT_U16, WEFT_U8, WEFT_I8};
    rig_start(state);
    for (size_t t = 0; t < WEFT_COUNT(types); t++) {
        WeftIr *ir = weft_ir_create("products");
        const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, types[t], 0, false);
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_I32, 0, true);
        const WeftValue x = make_each(ir, 0, COUNT, WEFT_INST_REPEATABLE);
        WeftValue wide[2];
        for (int i = 0; i < 2; i++)
            wide[i] = weft_ir_cast(
                ir, WEFT_I32,
                make_load(ir, source, make_with(ir, WEFT_OP_ADD, x, i), WEFT_INST_IN_RANGE));
        const WeftValue square = weft_ir_binary(ir, WEFT_OP_MUL, wide[0], wide[0]);
        const WeftValue others[] = {weft_ir_binary(ir, WEFT_OP_MUL, wide[1], wide[1]),
                                    weft_ir_int(ir, WEFT_I32, -3001),
                                    weft_ir_int(ir, WEFT_I32, 40001)};
        for (int i = 0; i < 3; i++) {
            const WeftValue other =
                i ? weft_ir_binary(ir, WEFT_OP_MUL, wide[1], others[i]) : others[0];
            const WeftValue sum = weft_ir_binary(ir, WEFT_OP_ADD, square, other);
            make_store(ir, target, make_with(ir, WEFT_OP_ADD, x, i * COUNT), sum,
                       WEFT_INST_IN_RANGE);
        }
        make_mark(ir, WEFT_OP_END);
        rig_check(state, ir, &(RigRun){.lengths = {COUNT + 1, 3 * (uint64_t)COUNT}});
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {RIG_TEST(test_every_operation), RIG_TEST(test_every_cast),
                                       RIG_TEST(test_scaled_codes),
                                       RIG_TEST(test_sums_of_two_products)};
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
