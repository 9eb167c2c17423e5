#include "support/random_ir.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "zeta/ir/ops.h"

enum {
    TYPES = WEFT_TYPE_COUNT - 1,
    ATOMICS = 2 * TYPES, /* The buffer's index. */
    SLOTS = 12,          /* Elements of each output that are one lane's alone. */
    INPUT_LENGTH = 400,
    TAPS_OUTPUTS = 64,
    MAX_VISIBLE = 4096,
    MAX_DEPTH = 4
};

typedef struct Generator {
    TestRandom *random;
    WeftIr *ir;
    WeftValue visible[MAX_VISIBLE]; /* Values and variables. */
    int visible_count, first_settable, depth, statements_left;
    bool in_loop, lanes_are_adjacent;
    WeftValue lane; /* An i32 that no other invocation or turn has. */
    int lane_count;
    uint32_t table, private_array;
} Generator;

static int below(Generator *g, int count)
{
    return test_between(g->random, 0, count - 1);
}

WeftScalar test_random_scalar(TestRandom *random, WeftType type)
{
    static const double edges[] = {0,      1,     0.5,    2,      0.25,     255,    256,
                                   32767,  32768, 65535,  0x1p24, 0x1p31,   0x1p32, 0x1p63,
                                   0x1p64, 1e-40, 1e-310, 3e38,   INFINITY, NAN,    1.7e308};
    const int kind = test_between(random, 0, 9);
    const uint64_t bits = test_next(random);
    if (weft_type_info(type)->is_float) {
        double number = kind < 3   ? edges[(bits >> 8) % WEFT_COUNT(edges)]
                        : kind < 6 ? (double)(bits >> 8 & 31) / 4
                                   : ldexp(test_unit(random), (int)(bits >> 8 & 15) - 4);
        number = bits % 3 ? number : -number;
        return (WeftScalar){.f = type == WEFT_F32 ? (float)number : number};
    }
    const int width = 8 * weft_type_info(type)->size;
    const int power = kind < 2 ? width - 1 : test_between(random, 0, kind < 3 ? width - 1 : 7);
    if (kind < 5)
        return weft_scalar_wrap(type, (UINT64_C(1) << power) - (bits & 1));
    return weft_scalar_wrap(type, kind < 9 ? (uint64_t)test_between(random, -4, 12) : bits);
}

bool test_same_scalar(WeftType type, WeftScalar a, WeftScalar b)
{
    return a.u == b.u || (weft_type_info(type)->is_float && isnan(a.f) && isnan(b.f));
}

void test_print_ir(const WeftIr *ir)
{
    WeftText text = {0};
    weft_ir_print(ir, &text);
    (void)fprintf(stderr, "%s\n", text.data ? text.data : "");
    weft_text_release(&text);
}

static WeftValue put(Generator *g, WeftOp op, WeftType type, WeftValue a, WeftValue b, WeftValue c)
{
    return weft_ir_append_verbatim(g->ir, (WeftInst){.op = op, .type = type, .args = {a, b, c}});
}

static WeftValue put_ref(Generator *g, WeftOp op, WeftType type, uint32_t ref, WeftValue a,
                         WeftValue b)
{
    return weft_ir_append_verbatim(g->ir, (WeftInst){op, type, {a, b}, .ref = ref});
}

static void put_mark(Generator *g, WeftOp op, WeftValue a, WeftValue b)
{
    put(g, op, WEFT_VOID, a, b, 0);
}

static WeftValue by(Generator *g, WeftOp op, WeftValue a, int64_t constant)
{
    const WeftType type = weft_ir_type(g->ir, a);
    return put(g, op, weft_op_has(op, WEFT_TRAIT_COMPARES) ? WEFT_BOOL : type, a,
               weft_ir_int(g->ir, type, constant), 0);
}

static WeftValue show(Generator *g, WeftValue value)
{
    if (g->visible_count < MAX_VISIBLE)
        g->visible[g->visible_count++] = value;
    return value;
}

static WeftType any_type(Generator *g)
{
    static const WeftType usual[] = {WEFT_I32, WEFT_I32, WEFT_F32, WEFT_F32, WEFT_I16, WEFT_U32};
    return below(g, 2) ? usual[below(g, WEFT_COUNT(usual))] : (WeftType)(1 + below(g, TYPES));
}

static WeftValue any_constant(Generator *g, WeftType type)
{
    return weft_ir_scalar(g->ir, type, test_random_scalar(g->random, type));
}

/* A value of the type, most often a recent one, so that expressions grow deep. */
static WeftValue any_value(Generator *g, WeftType type)
{
    if (below(g, 8) == 0)
        return any_constant(g, type);
    for (int i = g->visible_count - 1; i >= 0; i--) {
        const WeftValue value = g->visible[i];
        if (weft_ir_type(g->ir, value) == type && below(g, 2))
            return g->ir->insts[value].op == WEFT_OP_VAR ? put(g, WEFT_OP_GET, type, value, 0, 0)
                                                         : value;
    }
    const WeftType source = below(g, 2) ? type : below(g, 2) ? WEFT_U8 : WEFT_I8;
    const WeftValue index = by(g, WEFT_OP_ADD, g->lane, test_between(g->random, -2, 40));
    const WeftValue loaded = put_ref(g, WEFT_OP_LOAD, source, source - 1, index, 0);
    return show(g, source == type ? loaded : put(g, WEFT_OP_CAST, type, loaded, 0, 0));
}

static WeftValue any_index(Generator *g, int length)
{
    const WeftType type = below(g, 2) ? WEFT_I32 : WEFT_U32;
    if (below(g, 2))
        return weft_ir_int(g->ir, type, test_between(g->random, -1, length));
    const WeftValue index = any_value(g, type);
    return below(g, 4) ? by(g, WEFT_OP_REM, index, length + below(g, 2)) : index;
}

static WeftValue any_condition(Generator *g)
{
    const WeftType type = any_type(g);
    const WeftValue a = any_value(g, type);
    if (type == WEFT_BOOL)
        return a;
    const WeftValue b = below(g, 2) ? any_value(g, type) : any_constant(g, type);
    return put(g, (WeftOp)(WEFT_OP_EQ + below(g, 4)), WEFT_BOOL, a, b, 0);
}

static WeftValue any_bitcast(Generator *g, WeftType type)
{
    WeftType from;
    do
        from = (WeftType)(WEFT_I8 + below(g, TYPES - 1));
    while (weft_type_info(from)->size != weft_type_info(type)->size);
    WeftValue a = any_value(g, from);
    if (weft_type_info(from)->is_float) {
        const WeftValue is_number = put(g, WEFT_OP_EQ, WEFT_BOOL, a, a, 0);
        a = put(g, WEFT_OP_SELECT, from, is_number, a, weft_ir_int(g->ir, from, 1));
    }
    return put(g, WEFT_OP_BITCAST, type, a, 0, 0);
}

static WeftValue any_arithmetic(Generator *g)
{
    const WeftType type = any_type(g);
    WeftOp op;
    do
        op = (WeftOp)(WEFT_OP_ADD + below(g, below(g, 3) ? WEFT_OP_ASSUME - WEFT_OP_ADD : 3));
    while (!(weft_op_info(op)->types >> type & 1));
    if (weft_op_has(op, WEFT_TRAIT_COMPARES))
        return any_condition(g);
    if (op == WEFT_OP_CAST)
        return put(g, op, type, any_value(g, any_type(g)), 0, 0);
    if (op == WEFT_OP_BITCAST)
        return any_bitcast(g, type);
    const WeftValue a = any_value(g, type);
    if (weft_op_info(op)->operands == 1)
        return put(g, op, type, a, 0, 0);
    const WeftValue b = below(g, 2) ? any_value(g, type) : any_constant(g, type);
    if (op == WEFT_OP_SELECT)
        return put(g, op, type, any_condition(g), a, b);
    return below(g, 5) ? put(g, op, type, a, b, 0) : put(g, op, type, b, a, 0);
}

/* A few steps of what addresses and fixed-point code are made of. */
static WeftValue any_idiom(Generator *g)
{
    const WeftType type = any_type(g);
    WeftValue x = any_value(g, type);
    for (int steps = type == WEFT_BOOL ? 0 : 2 + below(g, 4); steps > 0; steps--) {
        const int kind = below(g, 8), power = 1 << below(g, 4);
        const bool is_integer = weft_type_info(type)->is_integer;
        if (kind < 2)
            x = by(g, WEFT_OP_MIN, by(g, WEFT_OP_MAX, x, -8 * below(g, 2)), 15 * power);
        else if (kind < 4)
            x = by(g, WEFT_OP_ADD, x, test_between(g->random, -8, 8));
        else if (kind == 4)
            x = by(g, WEFT_OP_MUL, x, below(g, 4) ? power : -power);
        else if (kind == 5 && is_integer)
            x = by(g, WEFT_OP_SHR, x, 1 + below(g, 3));
        else if (kind == 6)
            x = put(g, WEFT_OP_CAST, type, put(g, WEFT_OP_CAST, any_type(g), x, 0, 0), 0, 0);
        else
            x = is_integer && below(g, 2) ? by(g, WEFT_OP_AND, x, power - 1)
                                          : by(g, WEFT_OP_DIV, x, power);
    }
    return x;
}

static WeftValue any_taps(Generator *g)
{
    const bool is_float = below(g, 2);
    WeftInst inst = {.op = WEFT_OP_TAPS,
                     .type = is_float ? WEFT_F32 : WEFT_I32,
                     .ref = (is_float ? WEFT_F32 : WEFT_I16) - 1,
                     .imm.u = is_float};
    inst.args[0] = weft_ir_int(g->ir, WEFT_I32, below(g, 100));
    inst.args[1] =
        by(g, WEFT_OP_AND, below(g, 2) ? g->lane : any_value(g, WEFT_I32), TAPS_OUTPUTS - 1);
    return weft_ir_append_verbatim(g->ir, inst);
}

static WeftValue any_source(Generator *g)
{
    const WeftType type = any_type(g);
    const int kind = below(g, 9);
    if (kind < 2)
        return put_ref(g, WEFT_OP_PARAM, type, type - 1, 0, 0);
    if (kind == 2)
        return put_ref(g, WEFT_OP_LENGTH, WEFT_U32, below(g, 2) ? g->table : type - 1, 0, 0);
    if (kind == 3)
        return put_ref(g, (WeftOp)(WEFT_OP_LOCAL_ID + below(g, 3)), WEFT_U32, below(g, 3), 0, 0);
    if (kind == 4)
        return any_taps(g);
    const uint32_t ref = kind == 5 ? g->table : kind == 6 ? type - 1u : g->private_array;
    const WeftArray *array = &g->ir->arrays[ref];
    const WeftValue index = any_index(g, array->length ? (int)array->length : INPUT_LENGTH);
    return put_ref(g, WEFT_OP_LOAD, array->type, ref, index, 0);
}

static WeftValue own_slot(Generator *g)
{
    const int slot = below(g, SLOTS);
    if (g->lanes_are_adjacent)
        return by(g, WEFT_OP_ADD, g->lane, slot * g->lane_count);
    return by(g, WEFT_OP_ADD, by(g, WEFT_OP_MUL, g->lane, SLOTS), slot);
}

static void store(Generator *g, WeftValue value)
{
    put_ref(g, WEFT_OP_STORE, WEFT_VOID, TYPES + weft_ir_type(g->ir, value) - 1, own_slot(g),
            value);
}

static void any_atomic(Generator *g)
{
    if (below(g, 2)) { /* All lanes meet here, and sums do not depend on their order. */
        const WeftValue index = any_index(g, SLOTS);
        put_ref(g, WEFT_OP_ATOMIC_ADD, WEFT_U32, ATOMICS, index, any_value(g, WEFT_U32));
        return;
    }
    WeftInst inst = {
        .op = (WeftOp)(WEFT_OP_ATOMIC_ADD + below(g, WEFT_OP_TAPS - WEFT_OP_ATOMIC_ADD))};
    inst.type = below(g, 2) ? WEFT_I32 : WEFT_U32;
    inst.ref = TYPES + inst.type - 1;
    for (int i = 0; i < weft_op_info(inst.op)->operands; i++)
        inst.args[i] = i ? any_value(g, inst.type) : own_slot(g);
    show(g, weft_ir_append_verbatim(g->ir, inst));
}

static void any_assignment(Generator *g)
{
    for (int i = g->visible_count - 1; i >= g->first_settable; i--) {
        const WeftValue variable = g->visible[i];
        if (g->ir->insts[variable].op == WEFT_OP_VAR && below(g, 2)) {
            put_mark(g, WEFT_OP_SET, variable, any_value(g, weft_ir_type(g->ir, variable)));
            return;
        }
    }
    show(g, put(g, WEFT_OP_VAR, any_type(g), 0, 0, 0));
}

static void any_statement(Generator *g);

static void any_arm(Generator *g, WeftValue counter, bool may_jump)
{
    const int visible_count = g->visible_count;
    if (counter)
        show(g, counter);
    g->depth++;
    for (int i = below(g, 7); i > 0; i--)
        any_statement(g);
    for (int i = below(g, 3); i > 0; i--)
        any_assignment(g);
    if (may_jump && g->in_loop && below(g, 3) == 0)
        put_mark(g, below(g, 2) ? WEFT_OP_BREAK : WEFT_OP_CONTINUE, 0, 0);
    g->depth--;
    g->visible_count = visible_count;
}

static void any_loop(Generator *g)
{
    WeftValue counter;
    if (below(g, 4)) {
        const WeftType type = below(g, 2) ? WEFT_I32 : (WeftType)(WEFT_I8 + below(g, 8));
        const WeftValue first =
            weft_ir_int(g->ir, type, below(g, 3) - weft_type_info(type)->is_signed);
        const WeftValue last = below(g, 3) ? weft_ir_int(g->ir, type, below(g, 5))
                                           : by(g, WEFT_OP_AND, any_value(g, type), 3);
        counter = put(g, WEFT_OP_FOR, type, first, last, 0);
    } else {
        const WeftValue limit = by(g, WEFT_OP_AND, any_value(g, WEFT_I32), 3);
        const WeftValue turns = put(g, WEFT_OP_VAR, WEFT_I32, 0, 0, 0);
        put_mark(g, WEFT_OP_LOOP, 0, 0);
        counter = put(g, WEFT_OP_GET, WEFT_I32, turns, 0, 0);
        put_mark(g, WEFT_OP_IF, put(g, WEFT_OP_LE, WEFT_BOOL, limit, counter, 0), 0);
        put_mark(g, WEFT_OP_BREAK, 0, 0);
        put_mark(g, WEFT_OP_END, 0, 0);
        put_mark(g, WEFT_OP_SET, turns, by(g, WEFT_OP_ADD, counter, 1));
    }
    const bool was_in_loop = g->in_loop;
    g->in_loop = true;
    any_arm(g, counter, below(g, 4) == 0);
    g->in_loop = was_in_loop;
    put_mark(g, WEFT_OP_END, 0, 0);
}

static void any_branch(Generator *g)
{
    /* A promise that is true only where it stands. */
    const WeftValue promised = below(g, 6) ? 0 : any_value(g, WEFT_I16);
    const int visible_count = g->visible_count;
    put_mark(g, WEFT_OP_IF, promised ? by(g, WEFT_OP_LT, promised, 5) : any_condition(g), 0);
    const int after_condition = promised ? visible_count : g->visible_count;
    if (promised) {
        const WeftValue least = weft_ir_int(g->ir, WEFT_I16, INT16_MIN);
        show(g, put(g, WEFT_OP_ASSUME, WEFT_I16, promised, least, weft_ir_int(g->ir, WEFT_I16, 4)));
    }
    any_arm(g, 0, true);
    g->visible_count = after_condition;
    if (below(g, 2)) {
        put_mark(g, WEFT_OP_ELSE, 0, 0);
        any_arm(g, 0, true);
    }
    put_mark(g, WEFT_OP_END, 0, 0);
}

static void any_statement(Generator *g)
{
    const bool may_nest = --g->statements_left > 0 && g->depth < MAX_DEPTH;
    const int kind = below(g, may_nest ? 40 : 34);
    const WeftType type = any_type(g);
    if (kind < 20) {
        const WeftValue value = show(g, kind < 13 ? any_arithmetic(g) : any_idiom(g));
        if (below(g, 3 + 3 * g->depth) == 0)
            store(g, value);
    } else if (kind < 24) {
        show(g, any_source(g));
    } else if (kind < 29) {
        any_assignment(g);
    } else if (kind < 31) {
        const WeftValue value = any_value(g, g->ir->arrays[g->private_array].type);
        put_ref(g, WEFT_OP_STORE, WEFT_VOID, g->private_array, any_index(g, 3), value);
    } else if (kind == 31) {
        store(g, any_value(g, type));
    } else if (kind == 32) {
        show(g, put_ref(g, WEFT_OP_LOAD, type, TYPES + type - 1, own_slot(g), 0));
    } else if (kind == 33) {
        any_atomic(g);
    } else if (kind < 38) {
        any_branch(g);
    } else {
        any_loop(g);
    }
}

static void any_body(Generator *g, int size)
{
    const int first = g->visible_count;
    show(g, g->lane);
    for (g->statements_left = size; g->statements_left > 0;)
        any_statement(g);
    for (int i = first; i < g->visible_count; i++) {
        const WeftValue value = g->visible[i];
        if (g->ir->insts[value].op == WEFT_OP_VAR)
            store(g, put(g, WEFT_OP_GET, weft_ir_type(g->ir, value), value, 0, 0));
    }
}

static uint32_t add_array(Generator *g, const char *name, WeftArrayKind kind, WeftType type,
                          int length)
{
    return weft_ir_add_array(g->ir,
                             &(WeftArray){name, kind, type, (uint32_t)length, .writable = true});
}

static WeftValue id(Generator *g, WeftOp op, uint32_t axis)
{
    return put(g, WEFT_OP_CAST, WEFT_I32, put_ref(g, op, WEFT_U32, axis, 0, 0), 0, 0);
}

static WeftValue sum(Generator *g, WeftValue a, WeftValue b)
{
    return put(g, WEFT_OP_ADD, WEFT_I32, a, b, 0);
}

static void build_eaches(Generator *g, int width, int size)
{
    const WeftValue base = by(g, WEFT_OP_MUL, id(g, WEFT_OP_GROUP_ID, 0), width);
    const int loops = 1 + below(g, 2);
    for (int i = 0; i < loops; i++) {
        const WeftType type = any_type(g);
        const WeftValue outer = show(g, put(g, WEFT_OP_VAR, type, 0, 0, 0));
        put_mark(g, WEFT_OP_SET, outer, put_ref(g, WEFT_OP_PARAM, type, type - 1, 0, 0));
        g->first_settable = g->visible_count;
        g->private_array = add_array(g, "own", WEFT_ARRAY_PRIVATE, any_type(g), 3);
        const WeftValue first =
            below(g, 2) ? weft_ir_int(g->ir, WEFT_I32, 0) : id(g, WEFT_OP_GROUP_ID, 0);
        g->lane = sum(
            g, base, put(g, WEFT_OP_EACH, WEFT_I32, first, weft_ir_int(g->ir, WEFT_I32, width), 0));
        any_body(g, size / loops);
        put_mark(g, WEFT_OP_END, 0, 0);
        g->visible_count = g->first_settable;
    }
}

static void build_group(Generator *g, int group_size, int size)
{
    const WeftValue row = by(g, WEFT_OP_MUL, id(g, WEFT_OP_LOCAL_ID, 1), g->ir->workgroup[0]);
    const WeftValue local = sum(g, row, id(g, WEFT_OP_LOCAL_ID, 0));
    const WeftType type = any_type(g);
    const uint32_t shared = add_array(g, "tile", WEFT_ARRAY_SHARED, type, group_size);
    g->private_array = add_array(g, "own", WEFT_ARRAY_PRIVATE, any_type(g), 3);
    g->lane = sum(g, local, by(g, WEFT_OP_MUL, id(g, WEFT_OP_GROUP_ID, 0), group_size));
    const int exchanges = below(g, 3);
    for (int i = 0; i < exchanges; i++) {
        any_body(g, size / (exchanges + 1));
        const int visible_count = g->visible_count;
        const bool repeats = below(g, 2);
        if (repeats) {
            const WeftValue first = id(g, WEFT_OP_GROUP_ID, 0);
            show(g, put(g, WEFT_OP_FOR, WEFT_I32, first, weft_ir_int(g->ir, WEFT_I32, 2), 0));
        }
        put_ref(g, WEFT_OP_STORE, WEFT_VOID, shared, local, any_value(g, type));
        put_mark(g, WEFT_OP_BARRIER, 0, 0);
        store(g, show(g, put_ref(g, WEFT_OP_LOAD, type, shared, any_index(g, group_size), 0)));
        any_assignment(g);
        put_mark(g, WEFT_OP_BARRIER, 0, 0);
        if (repeats) {
            put_mark(g, WEFT_OP_END, 0, 0);
            g->visible_count = visible_count;
        }
    }
    any_body(g, size / (exchanges + 1));
}

static void *random_elements(TestRandom *random, WeftType type, size_t count)
{
    void *elements = calloc(count, weft_type_info(type)->size);
    assert_non_null(elements);
    for (size_t i = 0; random && i < count; i++)
        weft_scalar_store(type, elements, i, test_random_scalar(random, type));
    return elements;
}

static void add_tables(Generator *g)
{
    for (int i = 0; i < 2; i++) {
        int32_t first[TAPS_OUTPUTS];
        const int stride = 1 + below(g, 8);
        for (int k = 0; k < TAPS_OUTPUTS; k++)
            first[k] = k * stride / 4;
        WeftTaps taps = {i ? WEFT_F32 : WEFT_I16, TAPS_OUTPUTS, 1 + below(g, 6), .first = first};
        void *weights = random_elements(g->random, taps.type, (size_t)taps.outputs * taps.count);
        taps.weights = weights;
        weft_ir_add_taps(g->ir, &taps);
        free(weights);
    }
    WeftArray table = {.name = "table", .kind = WEFT_ARRAY_CONSTANT, .type = any_type(g)};
    table.length = 1 + below(g, below(g, 2) ? 8 : 100);
    void *elements = random_elements(g->random, table.type, table.length);
    table.data = elements;
    g->table = weft_ir_add_array(g->ir, &table);
    free(elements);
}

static size_t buffer_size(const TestKernel *kernel, size_t i)
{
    return kernel->buffers[i].length * weft_type_info(kernel->ir->arrays[i].type)->size;
}

static void add_interface(Generator *g, TestKernel *kernel)
{
    for (int i = 0; i < TEST_KERNEL_BUFFERS; i++) {
        const WeftType type = i == ATOMICS ? WEFT_U32 : (WeftType)(1 + i % TYPES);
        const bool is_input = i < TYPES;
        const size_t length = is_input ? INPUT_LENGTH : SLOTS * (size_t)g->lane_count - 1;
        weft_ir_add_array(g->ir, &(WeftArray){is_input ? "in" : "out", WEFT_ARRAY_BUFFER, type,
                                              .writable = !is_input});
        kernel->buffers[i] =
            (WeftBinding){random_elements(is_input ? g->random : NULL, type, length), length};
        if (is_input) {
            weft_ir_add_param(g->ir, "p", type);
            kernel->params[i] = test_random_scalar(g->random, type);
        }
    }
}

TestKernel *test_kernel_create(TestRandom *random, TestKernelShape shape, int size)
{
    TestKernel *kernel = calloc(1, sizeof *kernel);
    Generator g = {.random = random, .ir = weft_ir_create("random")};
    if (!kernel || !g.ir)
        abort();
    kernel->ir = g.ir;
    kernel->group_count = 1 + below(&g, 2);
    kernel->launch = (WeftLaunch){
        kernel->buffers, kernel->params, &kernel->cancel, {(uint32_t)kernel->group_count, 1, 1}};
    const int width = 2 + below(&g, 38), height = shape == TEST_KERNEL_GROUP ? 1 + below(&g, 2) : 1;
    g.lane_count = width * height * (int)kernel->group_count;
    g.lanes_are_adjacent = below(&g, 3);
    add_interface(&g, kernel);
    add_tables(&g);
    if (shape == TEST_KERNEL_GROUP) {
        g.ir->workgroup[0] = (uint32_t)width;
        g.ir->workgroup[1] = (uint32_t)height;
        build_group(&g, width * height, size);
    } else {
        build_eaches(&g, width, size);
    }

    WeftError err;
    assert_ok(weft_ir_verify(g.ir, &err), &err);
    assert_ok(weft_ir_interpret(g.ir, &kernel->launch, 0, kernel->group_count, &err), &err);
    for (size_t i = TYPES; i < TEST_KERNEL_BUFFERS; i++) {
        kernel->expected[i] = kernel->buffers[i].data;
        kernel->buffers[i].data =
            random_elements(NULL, g.ir->arrays[i].type, kernel->buffers[i].length);
    }
    return kernel;
}

void test_kernel_destroy(TestKernel *kernel)
{
    for (size_t i = 0; i < TEST_KERNEL_BUFFERS; i++) {
        free(kernel->buffers[i].data);
        free(kernel->expected[i]);
    }
    weft_ir_destroy(kernel->ir);
    free(kernel);
}

void test_kernel_check(TestKernel *kernel, const WeftIr *variant)
{
    for (size_t i = TYPES; i < TEST_KERNEL_BUFFERS; i++) {
        const WeftType type = kernel->ir->arrays[i].type;
        for (size_t k = 0; k < kernel->buffers[i].length; k++) {
            const WeftScalar got = weft_scalar_load(type, kernel->buffers[i].data, k);
            const WeftScalar want = weft_scalar_load(type, kernel->expected[i], k);
            if (test_same_scalar(type, got, want))
                continue;
            test_print_ir(kernel->ir);
            if (variant)
                test_print_ir(variant);
            fail_msg("@%zu[%zu] is %.17g (%" PRIx64 "), not %.17g (%" PRIx64 ")", i, k,
                     weft_scalar_to_double(type, got), got.u, weft_scalar_to_double(type, want),
                     want.u);
        }
        memset(kernel->buffers[i].data, 0, buffer_size(kernel, i));
    }
}
