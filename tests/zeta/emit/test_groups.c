/* Kernels with groups of many invocations: masks, guards, barriers, atomics and cancelling. */
#include "rig.h"
#include "zeta/ir/passes.h"

static const uint32_t shapes[][3] = {{32, 2, 1}, {37, 1, 1}, {1, 24, 2}, {8, 3, 2}};

typedef struct Kernel {
    WeftIr *ir;
    uint32_t source, target, size;
    WeftValue local, global; /* Numbered over all axes. */
} Kernel;

enum { GROUPS = 3 };

static Kernel start_kernel(const uint32_t *shape)
{
    Kernel k = {.ir = weft_ir_create("groups"), .size = shape[0] * shape[1] * shape[2]};
    k.source = make_array(k.ir, WEFT_ARRAY_BUFFER, WEFT_U32, 0, false);
    k.target = make_array(k.ir, WEFT_ARRAY_BUFFER, WEFT_U32, 0, true);
    k.local = weft_ir_int(k.ir, WEFT_U32, 0);
    for (int axis = 0; axis < 3; axis++)
        k.ir->workgroup[axis] = shape[axis];
    for (int axis = 2; axis >= 0; axis--) {
        const WeftValue id = make_id(k.ir, WEFT_OP_LOCAL_ID, WEFT_U32, (uint32_t)axis);
        k.local = weft_ir_binary(k.ir, WEFT_OP_ADD,
                                 make_with(k.ir, WEFT_OP_MUL, k.local, shape[axis]), id);
    }
    const WeftValue group = make_id(k.ir, WEFT_OP_GROUP_ID, WEFT_U32, 0);
    k.global =
        weft_ir_binary(k.ir, WEFT_OP_ADD, make_with(k.ir, WEFT_OP_MUL, group, k.size), k.local);
    return k;
}

/* The last few invocations fall outside the buffers. */
static void check_kernel(void **state, const Kernel *k)
{
    const uint64_t length = (uint64_t)GROUPS * k->size - 5;
    rig_check(state, k->ir, &(RigRun){.lengths = {length, length}, .groups = {GROUPS}});
}

static WeftValue get(WeftIr *ir, WeftValue var)
{
    return make_op(ir, WEFT_OP_GET, weft_ir_type(ir, var), var, 0);
}

static void update(WeftIr *ir, WeftValue var, WeftOp op, WeftValue operand)
{
    make_op(ir, WEFT_OP_SET, WEFT_VOID, var, weft_ir_binary(ir, op, get(ir, var), operand));
}

static WeftValue variable(WeftIr *ir, WeftValue first)
{
    const WeftValue var = make_op(ir, WEFT_OP_VAR, weft_ir_type(ir, first), 0, 0);
    make_op(ir, WEFT_OP_SET, WEFT_VOID, var, first);
    return var;
}

static void open_if(WeftIr *ir, WeftValue condition)
{
    make_op(ir, WEFT_OP_IF, WEFT_VOID, condition, 0);
}

static void leave_if(WeftIr *ir, WeftValue condition, WeftOp how)
{
    open_if(ir, condition);
    make_mark(ir, how);
    make_mark(ir, WEFT_OP_END);
}

static WeftValue has_bits(WeftIr *ir, WeftValue value, uint32_t bits)
{
    return make_with(ir, WEFT_OP_EQ, make_with(ir, WEFT_OP_AND, value, bits), bits);
}

static void test_loops_that_diverge(void **state)
{
    rig_start(state);
    for (size_t shape = 0; shape < WEFT_COUNT(shapes); shape++) {
        Kernel k = start_kernel(shapes[shape]);
        WeftIr *ir = k.ir;
        const WeftValue input = make_load(ir, k.source, k.global, 0);
        const WeftValue rest = variable(ir, input), total = variable(ir, k.local);
        make_mark(ir, WEFT_OP_LOOP);
        leave_if(ir, make_with(ir, WEFT_OP_EQ, get(ir, rest), 0), WEFT_OP_BREAK);
        update(ir, rest, WEFT_OP_SHR, weft_ir_int(ir, WEFT_U32, 3));
        leave_if(ir, has_bits(ir, get(ir, rest), 1), WEFT_OP_CONTINUE);
        const WeftValue first =
            make_with(ir, WEFT_OP_AND, shape % 2 ? input : weft_ir_int(ir, WEFT_U32, 0), 3);
        const WeftValue i = make_op(ir, WEFT_OP_FOR, WEFT_U32, first,
                                    make_with(ir, WEFT_OP_AND, get(ir, rest), 15));
        open_if(ir, has_bits(ir, get(ir, total), 2));
        update(ir, total, WEFT_OP_ADD,
               make_load(ir, k.source, weft_ir_binary(ir, WEFT_OP_ADD, i, k.global), 0));
        leave_if(ir, has_bits(ir, get(ir, total), 12), WEFT_OP_BREAK);
        make_mark(ir, WEFT_OP_ELSE);
        update(ir, total, WEFT_OP_XOR, i);
        make_store(ir, k.target, k.global, get(ir, total), 0);
        make_mark(ir, WEFT_OP_END);
        update(ir, total, WEFT_OP_ADD, get(ir, rest));
        make_mark(ir, WEFT_OP_END);
        make_mark(ir, WEFT_OP_END);
        open_if(ir, has_bits(ir, input, 4));
        make_store(ir, k.target, k.global, get(ir, total), 0);
        make_mark(ir, WEFT_OP_END);
        check_kernel(state, &k);
    }
}

/* A sum by halves, in a `while` loop, with a variable, a value and a private array that live across
 * its barriers, inside a loop of one turn that some invocations leave after the last barrier. */
static void test_barriers_in_loops(void **state)
{
    rig_start(state);
    for (size_t shape = 0; shape < WEFT_COUNT(shapes); shape++) {
        Kernel k = start_kernel(shapes[shape]);
        WeftIr *ir = k.ir;
        const uint32_t shared = make_array(ir, WEFT_ARRAY_SHARED, WEFT_U32, k.size, true);
        const uint32_t own = make_array(ir, WEFT_ARRAY_PRIVATE, WEFT_U32, 3, true);
        make_mark(ir, WEFT_OP_LOOP);
        const WeftValue input = make_load(ir, k.source, k.global, 0),
                        slot = make_with(ir, WEFT_OP_AND, input, 3);
        make_store(ir, shared, k.local, input, 0);
        const WeftValue stride = variable(ir, weft_ir_int(ir, WEFT_U32, 32)),
                        seen = variable(ir, input);
        make_mark(ir, WEFT_OP_LOOP);
        leave_if(ir, make_with(ir, WEFT_OP_EQ, get(ir, stride), 0), WEFT_OP_BREAK);
        make_mark(ir, WEFT_OP_BARRIER);
        const WeftValue other =
            make_load(ir, shared, weft_ir_binary(ir, WEFT_OP_ADD, k.local, get(ir, stride)), 0);
        open_if(ir, make_with(ir, WEFT_OP_NE, get(ir, stride), 4));
        make_mark(ir, WEFT_OP_BARRIER);
        open_if(ir, weft_ir_binary(ir, WEFT_OP_LT, k.local, get(ir, stride)));
        make_store(ir, shared, k.local,
                   weft_ir_binary(ir, WEFT_OP_ADD, make_load(ir, shared, k.local, 0), other), 0);
        make_mark(ir, WEFT_OP_END);
        make_mark(ir, WEFT_OP_ELSE);
        update(ir, seen, WEFT_OP_MUL, other);
        make_mark(ir, WEFT_OP_END);
        update(ir, stride, WEFT_OP_SHR, weft_ir_int(ir, WEFT_U32, 1));
        leave_if(ir, has_bits(ir, other, 1), WEFT_OP_CONTINUE);
        make_store(ir, own, slot,
                   weft_ir_binary(ir, WEFT_OP_ADD, make_load(ir, own, slot, 0), other), 0);
        make_mark(ir, WEFT_OP_END);
        make_mark(ir, WEFT_OP_BARRIER);
        leave_if(ir, has_bits(ir, input, 48), WEFT_OP_BREAK);
        update(ir, seen, WEFT_OP_ADD, make_load(ir, shared, weft_ir_int(ir, WEFT_U32, 0), 0));
        update(ir, seen, WEFT_OP_ADD, make_load(ir, own, weft_ir_int(ir, WEFT_U32, 1), 0));
        make_store(ir, k.target, k.global, get(ir, seen), 0);
        make_mark(ir, WEFT_OP_BREAK);
        make_mark(ir, WEFT_OP_END);
        check_kernel(state, &k);
    }
}

static void test_private_arrays(void **state)
{
    rig_start(state);
    Kernel k = start_kernel(shapes[1]);
    WeftIr *ir = k.ir;
    const uint32_t own = make_array(ir, WEFT_ARRAY_PRIVATE, WEFT_U32, 6, true);
    const WeftValue input = make_load(ir, k.source, k.global, 0);
    const WeftValue end = make_with(ir, WEFT_OP_AND, input, 15);
    const WeftValue i = make_op(ir, WEFT_OP_FOR, WEFT_U32, weft_ir_int(ir, WEFT_U32, 0), end);
    const WeftValue place =
        make_with(ir, WEFT_OP_AND, weft_ir_binary(ir, WEFT_OP_SHR, input, i), 7);
    make_store(ir, own, i, weft_ir_binary(ir, WEFT_OP_ADD, make_load(ir, own, place, 0), input), 0);
    make_store(ir, own, place, weft_ir_binary(ir, WEFT_OP_MUL, make_load(ir, own, i, 0), i), 0);
    make_mark(ir, WEFT_OP_END);
    make_store(ir, k.target, k.global,
               make_load(ir, own, make_with(ir, WEFT_OP_AND, k.local, 7), 0), 0);
    check_kernel(state, &k);
}

/* In one row of one group, lanes take their turns in the interpreter's order. */
static void test_atomics(void **state)
{
    rig_start(state);
    for (int variant = 0; variant < 2; variant++) {
        const WeftType type = variant ? WEFT_I32 : WEFT_U32;
        Kernel k = start_kernel(shapes[1]);
        WeftIr *ir = k.ir;
        const uint32_t arrays[] = {make_array(ir, WEFT_ARRAY_BUFFER, type, 0, true),
                                   make_array(ir, WEFT_ARRAY_SHARED, type, 30, true)};
        const WeftValue input = make_load(ir, k.source, k.global, 0), total = variable(ir, input);
        const WeftValue value = weft_ir_cast(ir, type, input);
        open_if(ir, make_with(ir, WEFT_OP_NE, make_with(ir, WEFT_OP_AND, input, 12), 0));
        for (int i = 0; i < 16; i++) {
            WeftInst atomic = {
                .op = WEFT_OP_ATOMIC_ADD + i / 2, .type = type, .ref = arrays[i % 2]};
            atomic.args[0] =
                make_with(ir, WEFT_OP_ADD, make_with(ir, WEFT_OP_AND, input, 3), (i & ~1) * 2.0);
            atomic.args[1] = value;
            if (atomic.op == WEFT_OP_ATOMIC_COMPARE_EXCHANGE) {
                atomic.args[1] = weft_ir_int(ir, type, 0);
                atomic.args[2] = value;
            }
            update(ir, total, WEFT_OP_XOR, weft_ir_cast(ir, WEFT_U32, weft_ir_append(ir, atomic)));
        }
        make_mark(ir, WEFT_OP_END);
        make_store(ir, k.target, k.global, get(ir, total), 0);
        rig_check(state, ir, &(RigRun){.lengths = {k.size, k.size, 30}});
    }
}

/* A stencil with clamped neighbours and an early return, whose bytes are packed into a word. The
 * origin moves the indices across the ends of the buffers and of their own type. */
static WeftIr *make_stencil(WeftType type, WeftOp test)
{
    WeftIr *ir = weft_ir_create("stencil");
    ir->workgroup[0] = 32;
    ir->workgroup[1] = 2;
    const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_U8, 0, false);
    const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_U32, 0, true);
    const WeftValue width = make_id(ir, WEFT_OP_PARAM, type, weft_ir_add_param(ir, "width", type));
    const WeftValue origin =
        make_id(ir, WEFT_OP_PARAM, type, weft_ir_add_param(ir, "origin", type));
    WeftValue at[2];
    for (uint32_t axis = 0; axis < 2; axis++) {
        const WeftValue group = make_with(
            ir, WEFT_OP_MUL, make_id(ir, WEFT_OP_GROUP_ID, WEFT_U32, axis), ir->workgroup[axis]);
        at[axis] = weft_ir_cast(
            ir, type,
            weft_ir_binary(ir, WEFT_OP_ADD, group, make_id(ir, WEFT_OP_LOCAL_ID, WEFT_U32, axis)));
    }
    const WeftValue x = weft_ir_binary(ir, WEFT_OP_ADD, at[0], origin),
                    row = make_with(ir, WEFT_OP_MUL, at[1], 160);
    make_mark(ir, WEFT_OP_LOOP);
    leave_if(ir, weft_ir_binary(ir, test, width, x), WEFT_OP_BREAK);
    const WeftValue columns[] = {
        make_with(ir, WEFT_OP_MAX, make_with(ir, WEFT_OP_SUB, x, 1), 0),
        weft_ir_binary(ir, WEFT_OP_MIN, make_with(ir, WEFT_OP_ADD, x, 1), width),
        weft_ir_binary(ir, WEFT_OP_SUB, width, make_with(ir, WEFT_OP_MUL, x, 2))};
    WeftValue word = weft_ir_int(ir, WEFT_U32, 0xFF000000);
    for (int i = 0; i < 3; i++) {
        WeftValue level =
            make_load(ir, source, weft_ir_binary(ir, WEFT_OP_ADD, row, columns[i]), 0);
        level =
            make_with(ir, WEFT_OP_MUL, weft_ir_cast(ir, i == 1 ? WEFT_I32 : WEFT_F32, level), 2.3);
        level =
            make_with(ir, WEFT_OP_MIN,
                      make_with(ir, WEFT_OP_MAX, make_with(ir, WEFT_OP_SUB, level, 99), 0), 255);
        word =
            weft_ir_binary(ir, WEFT_OP_OR, word,
                           make_with(ir, WEFT_OP_SHL, weft_ir_cast(ir, WEFT_U32, level), 8.0 * i));
    }
    word = weft_ir_select(ir, make_with(ir, WEFT_OP_LT, x, 3), weft_ir_int(ir, WEFT_U32, 7), word);
    make_store(ir, target, weft_ir_binary(ir, WEFT_OP_ADD, row, at[0]), word, 0);
    make_mark(ir, WEFT_OP_BREAK);
    make_mark(ir, WEFT_OP_END);
    return ir;
}

static void test_hoisted_checks(void **state)
{
    static const struct {
        WeftType type;
        WeftOp test;
        WeftScalar params[2];
    } cases[] = {
        {WEFT_U32, WEFT_OP_LE, {{143}, {0}}},
        {WEFT_I32, WEFT_OP_LT, {{110}, {-17}}},
        {WEFT_U32, WEFT_OP_EQ, {{95}, {UINT32_MAX - 40}}},
        {WEFT_I32, WEFT_OP_LE, {{INT32_MAX}, {INT32_MAX - 70}}},
    };
    rig_start(state);
    for (size_t i = 0; i < WEFT_COUNT(cases); i++)
        rig_check(state, make_stencil(cases[i].type, cases[i].test),
                  &(RigRun){.lengths = {900, 911}, .params = cases[i].params, .groups = {5, 3}});
}

static void test_an_endless_kernel_can_be_cancelled(void **state)
{
    rig_start(state);
    Kernel k = start_kernel(shapes[0]);
    make_mark(k.ir, WEFT_OP_LOOP);
    make_store(k.ir, k.target, k.global, weft_ir_int(k.ir, WEFT_U32, 1), 0);
    leave_if(k.ir, has_bits(k.ir, k.local, 1), WEFT_OP_BREAK);
    make_mark(k.ir, WEFT_OP_END);

    uint32_t target[1] = {0};
    const WeftBinding bindings[] = {{NULL, 0}, {target, 1}};
    WeftAtomic cancel = {0};
    weft_atomic_store(&cancel, 1);
    rig_run(state, k.ir,
            &(WeftLaunch){.buffers = bindings, .cancel = &cancel, .groups = {1, 1, 1}});
    assert_int_equal(target[0], 1);
    weft_ir_destroy(k.ir);
}

static WeftValue barrier(WeftIr *ir)
{
    make_mark(ir, WEFT_OP_BARRIER);
    return (WeftValue)ir->inst_count - 1;
}

static void test_which_barriers_all_invocations_reach(void **state)
{
    (void)state;
    for (int how = 0; how < 3; how++) {
        const bool repeats = how > 0, breaks = how < 2;
        Kernel k = start_kernel(shapes[1]);
        WeftIr *ir = k.ir;
        const WeftValue turns = variable(ir, weft_ir_int(ir, WEFT_U32, 0));
        const WeftValue flat = make_id(ir, WEFT_OP_LOCAL_ID, WEFT_U32, 1);
        make_mark(ir, WEFT_OP_LOOP);
        const WeftValue before = barrier(ir);
        leave_if(ir, has_bits(ir, k.local, 1), breaks ? WEFT_OP_BREAK : WEFT_OP_CONTINUE);
        const WeftValue behind = barrier(ir);
        update(ir, turns, WEFT_OP_ADD, weft_ir_int(ir, WEFT_U32, 1));
        if (!repeats)
            make_mark(ir, WEFT_OP_BREAK);
        make_mark(ir, WEFT_OP_END);
        const WeftValue after = barrier(ir), count = get(ir, turns);

        bool varies[64];
        WeftError err;
        assert_true(ir->inst_count <= WEFT_COUNT(varies));
        assert_ok(weft_ir_divergence(ir, varies, &err), &err);
        assert_int_equal(varies[before], repeats && breaks);
        assert_true(varies[behind] && varies[count] && varies[k.local]);
        assert_false(varies[after] || varies[flat]);
        weft_ir_destroy(ir);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(test_which_barriers_all_invocations_reach),
        RIG_TEST(test_loops_that_diverge),
        RIG_TEST(test_barriers_in_loops),
        RIG_TEST(test_private_arrays),
        RIG_TEST(test_atomics),
        RIG_TEST(test_hoisted_checks),
        RIG_TEST(test_an_endless_kernel_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
