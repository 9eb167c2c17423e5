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

int main(void)
{
    const struct CMUnitTest tests[] = {RIG_TEST(test_every_operation), RIG_TEST(test_every_cast)};
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
