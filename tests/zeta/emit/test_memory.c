/* Lane patterns, interleaving, gathers and taps, against the interpreter. Buffers are exactly as
 * long as their accesses need, so a wide load that goes too far meets a fence. */
#include <stdlib.h>
#include <string.h>

#include "rig.h"

#define PICK(random, table) ((table)[test_next(random) % WEFT_COUNT(table)])

static const WeftType pixel_types[] = {WEFT_U8,  WEFT_U8,  WEFT_U8,  WEFT_U8, WEFT_U16, WEFT_U16,
                                       WEFT_I16, WEFT_F32, WEFT_I32, WEFT_I8, WEFT_F64};
static const int32_t counts[] = {1, 2, 3, 5, 8, 15, 16, 31, 33, 64, 67, 100, 128, 131, 202, 256};

/* ((x * sign + shift) >> halving) * stride + channel, moved so that its lowest value is 0. */
typedef struct Walk {
    int32_t sign, shift, halving, stride, channels;
    int32_t low, high;
} Walk;

static void measure(Walk *walk, int32_t begin, int32_t end)
{
    const int32_t first = ((begin * walk->sign + walk->shift) >> walk->halving) * walk->stride;
    const int32_t last = (((end - 1) * walk->sign + walk->shift) >> walk->halving) * walk->stride;
    walk->low = WEFT_MIN(first, last);
    walk->high = WEFT_MAX(first, last) + walk->channels;
}

static Walk random_walk(TestRandom *random, bool may_halve, int32_t begin, int32_t end)
{
    static const int32_t strides[] = {1, 1, 2, 2, 3, 3, 4, 4, 4, 6, 8, 21};
    Walk walk = {.sign = test_between(random, 0, 2) ? 1 : -1};
    walk.stride = PICK(random, strides);
    walk.shift = test_between(random, 300, 303);
    walk.halving = may_halve && test_between(random, 0, 1) ? test_between(random, 0, 2) : 0;
    walk.channels = WEFT_MIN(walk.stride, 8);
    if (test_between(random, 0, 4) == 0)
        walk.channels = test_between(random, 1, walk.channels);
    measure(&walk, begin, end);
    return walk;
}

static WeftValue walk_index(WeftIr *ir, const Walk *walk, WeftValue x, WeftValue row, int channel)
{
    WeftValue index =
        make_with(ir, WEFT_OP_ADD, make_with(ir, WEFT_OP_MUL, x, walk->sign), walk->shift);
    index =
        make_with(ir, WEFT_OP_MUL, make_with(ir, WEFT_OP_SHR, index, walk->halving), walk->stride);
    return weft_ir_binary(ir, WEFT_OP_ADD, row,
                          make_with(ir, WEFT_OP_ADD, index, channel - walk->low));
}

/* Takes a value through `work` to `to`, mostly by the clamps that become packs. */
static WeftValue process(WeftIr *ir, TestRandom *random, WeftValue value, WeftType work,
                         WeftType to)
{
    const WeftTypeInfo *info = weft_type_info(to);
    if (work == WEFT_VOID)
        return weft_ir_cast(ir, to, value);
    value = make_with(ir, WEFT_OP_SUB, make_with(ir, WEFT_OP_MUL, weft_ir_cast(ir, work, value), 3),
                      90);
    if (info->is_integer && info->size < weft_type_info(work)->size && test_between(random, 0, 5)) {
        const double above = 1 << (info->size * 8 - info->is_signed);
        value = make_with(ir, WEFT_OP_MAX, value,
                          (info->is_signed ? -above : 0) + !test_between(random, 0, 5));
        value = make_with(ir, WEFT_OP_MIN, value, above - 1 - !test_between(random, 0, 5));
    }
    return weft_ir_cast(ir, to, value);
}

static void check_walks(void **state, TestRandom *random, bool is_checked)
{
    static const WeftType works[] = {WEFT_VOID, WEFT_VOID, WEFT_I16, WEFT_I16, WEFT_I32, WEFT_F32};
    const int32_t begin = test_between(random, -2, 3), end = begin + PICK(random, counts);
    const Walk in = random_walk(random, true, begin, end),
               out = random_walk(random, false, begin, end);
    const WeftType work = PICK(random, works), from = PICK(random, pixel_types);
    const WeftType to = work == WEFT_VOID ? from : PICK(random, pixel_types);
    const uint32_t flags = is_checked ? 0 : WEFT_INST_IN_RANGE;

    WeftIr *ir = weft_ir_create("walks");
    const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, from, 0, false);
    const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, to, 0, true);
    const WeftValue row =
        make_id(ir, WEFT_OP_PARAM, WEFT_I32, weft_ir_add_param(ir, "row", WEFT_I32));
    const WeftValue x =
        make_each(ir, begin, end, test_between(random, 0, 4) ? WEFT_INST_REPEATABLE : 0);
    const bool is_masked = test_between(random, 0, is_checked ? 1 : 7) == 0;
    if (is_masked) {
        const WeftValue scattered =
            make_with(ir, WEFT_OP_AND, weft_ir_binary(ir, WEFT_OP_MUL, x, x), 0x1B0);
        make_op(ir, WEFT_OP_IF, WEFT_VOID, make_with(ir, WEFT_OP_NE, scattered, 16), 0);
    }
    const int turn = test_between(random, 0, 7);
    for (int i = 0; i < out.channels; i++) {
        const int channel = (out.channels - 1 - i + turn) % out.channels;
        WeftValue value =
            make_load(ir, source, walk_index(ir, &in, x, row, i % in.channels), flags);
        value = process(ir, random, value, work, to);
        if (i == 3 && turn < 4)
            value = weft_ir_cast(ir, to, weft_ir_int(ir, WEFT_I32, 255));
        make_store(ir, target, walk_index(ir, &out, x, row, channel), value, flags);
    }
    for (int open = 1 + is_masked; open > 0; open--)
        make_mark(ir, WEFT_OP_END);

    const WeftScalar shift = {.i = is_checked ? test_between(random, -9, 9) : 0};
    rig_check(state, ir,
              &(RigRun){.lengths = {(uint64_t)(in.high - in.low), (uint64_t)(out.high - out.low)},
                        .params = &shift});
}

static void test_patterns_in_range(void **state)
{
    TestRandom *random = rig_start(state);
    for (int round = 0; round < test_rounds(40); round++)
        check_walks(state, random, false);
}

static void test_patterns_that_leave_their_buffers(void **state)
{
    TestRandom *random = rig_start(state);
    for (int round = 0; round < test_rounds(6); round++)
        check_walks(state, random, true);
}

/* Chains of index arithmetic, which may wrap, must give the same numbers as patterns or not. */
static void test_index_arithmetic(void **state)
{
    static const WeftOp ops[] = {WEFT_OP_ADD, WEFT_OP_MUL, WEFT_OP_SHL, WEFT_OP_SHR,
                                 WEFT_OP_SHR, WEFT_OP_AND, WEFT_OP_OR,  WEFT_OP_XOR,
                                 WEFT_OP_DIV, WEFT_OP_REM, WEFT_OP_SUB};
    static const int32_t constants[] = {1,  1,   2,  3,  4,  7,   8,        31,
                                        64, 255, -1, -2, -4, -64, INT32_MAX};
    static const int32_t begins[] = {0, 0, 1, -37, 64, INT32_MAX - 200, INT32_MIN};
    enum { CHAINS = 8, COUNT = 128 };
    TestRandom *random = rig_start(state);
    for (int round = 0; round < test_rounds(8); round++) {
        WeftIr *ir = weft_ir_create("indices");
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_I32, 0, true);
        const int32_t begin = PICK(random, begins);
        const WeftValue x = make_each(ir, begin, begin + COUNT, WEFT_INST_REPEATABLE);
        for (int chain = 0; chain < CHAINS; chain++) {
            WeftValue value = weft_ir_cast(ir, chain % 2 ? WEFT_U32 : WEFT_I32, x);
            for (int step = test_between(random, 1, 4); step > 0; step--) {
                const WeftOp op = PICK(random, ops);
                const WeftValue constant =
                    weft_ir_int(ir, weft_ir_type(ir, value), PICK(random, constants));
                value = op == WEFT_OP_SUB ? weft_ir_binary(ir, op, constant, value)
                                          : weft_ir_binary(ir, op, value, constant);
            }
            make_store(ir, target, make_with(ir, WEFT_OP_ADD, x, (double)chain * COUNT - begin),
                       weft_ir_cast(ir, WEFT_I32, value), WEFT_INST_IN_RANGE);
        }
        make_mark(ir, WEFT_OP_END);
        rig_check(state, ir, &(RigRun){.lengths = {(uint64_t)CHAINS * COUNT}});
    }
}

static void test_neighbours_of_a_varying_index(void **state)
{
    TestRandom *random = rig_start(state);
    for (int round = 0; round < test_rounds(10); round++) {
        const WeftType type = PICK(random, pixel_types);
        const int32_t count = PICK(random, counts), width = test_between(random, 1, 5);
        const uint32_t flags = round % 5 == 4 ? 0 : WEFT_INST_IN_RANGE;
        uint64_t table[16];
        rig_fill(random, type, table, WEFT_COUNT(table));
        WeftIr *ir = weft_ir_create("neighbours");
        const uint32_t places = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_I32, 0, false);
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_F32, 0, true);
        const WeftArray constant = {.name = "table",
                                    .kind = WEFT_ARRAY_CONSTANT,
                                    .type = type,
                                    .length = 16,
                                    .data = table};
        const uint32_t source = round % 2 ? weft_ir_add_array(ir, &constant)
                                          : make_array(ir, WEFT_ARRAY_BUFFER, type, 0, false);
        const WeftValue x = make_each(ir, 0, count, WEFT_INST_REPEATABLE);
        WeftValue place = make_load(ir, places, x, flags);
        if (flags)
            place = make_with(ir, WEFT_OP_AND, place, 7);
        for (int k = 0; k < width; k++) {
            const WeftValue value =
                make_load(ir, source, make_with(ir, WEFT_OP_ADD, place, (k + 1) % width), flags);
            make_store(ir, target, make_with(ir, WEFT_OP_ADD, x, k * count),
                       weft_ir_cast(ir, WEFT_F32, value), flags);
        }
        make_mark(ir, WEFT_OP_END);
        rig_check(state, ir,
                  &(RigRun){.lengths = {(uint64_t)count, (uint64_t)(count * width),
                                        flags ? 7u + (uint64_t)width : 0}});
    }
}

/* Bounds and shifts come at run time, and put the edges before, in and after the vectors. */
static void test_clamped_patterns(void **state)
{
    static const int32_t shifts[] = {0, 3, -5, 40, -70, 500, -500, INT32_MAX - 50, INT32_MIN + 9};
    TestRandom *random = rig_start(state);
    for (int round = 0; round < test_rounds(16); round++) {
        const WeftType type = PICK(random, pixel_types);
        const int32_t count = test_between(random, 64, 200), width = test_between(random, 1, 150);
        const int32_t channels = round % 4 == 3 ? 3 : 1;
        WeftIr *ir = weft_ir_create("clamped");
        const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, type, 0, false);
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, type, 0, true);
        WeftValue shift =
            make_id(ir, WEFT_OP_PARAM, WEFT_I32, weft_ir_add_param(ir, "shift", WEFT_I32));
        if (round % 2)
            shift = make_with(ir, WEFT_OP_REM, shift, 1000);
        const WeftValue x = make_each(ir, 0, count, round % 5 ? WEFT_INST_REPEATABLE : 0);
        const WeftValue moved = weft_ir_binary(ir, round % 3 ? WEFT_OP_ADD : WEFT_OP_SUB, shift, x);
        WeftValue column = moved;
        for (int depth = test_between(random, 0, 1); depth >= 0; depth--) {
            column = make_with(ir, WEFT_OP_MAX, make_with(ir, WEFT_OP_SUB, column, 33 * !depth), 0);
            column = make_with(ir, WEFT_OP_MIN, column, width - 1 + 90 * depth);
        }
        column = make_with(ir, WEFT_OP_MUL, column, channels);
        static const WeftOp tests[] = {WEFT_OP_LT, WEFT_OP_LE, WEFT_OP_NE};
        const WeftValue edge = weft_ir_int(ir, WEFT_I32, test_between(random, -20, 120));
        const WeftValue shown = round & 4 ? weft_ir_binary(ir, PICK(random, tests), moved, edge)
                                          : weft_ir_binary(ir, PICK(random, tests), edge, moved);
        const bool is_masked = round % 7 == 6;
        if (is_masked)
            make_op(ir, WEFT_OP_IF, WEFT_VOID, shown, 0);
        WeftValue value = weft_ir_cast(ir, type, weft_ir_int(ir, WEFT_I32, 7));
        for (int c = 0; c < channels; c++) {
            const WeftValue sample =
                make_load(ir, source, make_with(ir, WEFT_OP_ADD, column, c), WEFT_INST_IN_RANGE);
            make_store(ir, target, make_with(ir, WEFT_OP_ADD, x, c * count),
                       c == 0 && round & 8 ? weft_ir_select(ir, shown, sample, value) : sample,
                       WEFT_INST_IN_RANGE);
        }
        for (int open = 1 + is_masked; open > 0; open--)
            make_mark(ir, WEFT_OP_END);
        rig_check(state, ir,
                  &(RigRun){.lengths = {(uint64_t)(width * channels), (uint64_t)(count * channels)},
                            .params = &(WeftScalar){.i = PICK(random, shifts)}});
    }
}

/* As a bilinear sample reads them, from buffers as short as one element. */
static void test_clamped_neighbours(void **state)
{
    static const int32_t widths[] = {1, 2, 3, 5, 40};
    rig_start(state);
    for (int round = 0; round < test_rounds(10); round++) {
        const WeftType type = round % 2 ? WEFT_U8 : WEFT_I16;
        const int32_t count = 70, width = widths[round % WEFT_COUNT(widths)];
        WeftIr *ir = weft_ir_create("pairs");
        const uint32_t places = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_I8, 0, false);
        const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, type, 0, false);
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_F32, 0, true);
        const WeftValue x = make_each(ir, 0, count, WEFT_INST_REPEATABLE);
        WeftValue place = weft_ir_cast(ir, WEFT_I32, make_load(ir, places, x, WEFT_INST_IN_RANGE));
        place = make_with(ir, WEFT_OP_REM, place, width + 4);
        for (int k = 0; k < 5; k++) {
            WeftValue column = make_with(ir, WEFT_OP_MAX, make_with(ir, WEFT_OP_ADD, place, k), 0);
            column = make_with(ir, WEFT_OP_MIN, column, width - 1);
            const WeftValue sample = make_load(ir, source, column, WEFT_INST_IN_RANGE);
            make_store(ir, target, make_with(ir, WEFT_OP_ADD, x, k * count),
                       weft_ir_cast(ir, WEFT_F32, sample), WEFT_INST_IN_RANGE);
        }
        make_mark(ir, WEFT_OP_END);
        rig_check(state, ir, &(RigRun){.lengths = {count, (uint64_t)width, 5 * (uint64_t)count}});
    }
}

static void test_bounds_at_run_time(void **state)
{
    static const int64_t spans[][2] = {{0, 200}, {7, 71}, {3, 8}, {9, 9}, {50, 2}, {133, 200}};
    rig_start(state);
    for (size_t i = 0; i < WEFT_COUNT(spans); i++) {
        WeftIr *ir = weft_ir_create("span");
        const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_U8, 0, false);
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_U8, 0, true);
        WeftInst each = {.op = WEFT_OP_EACH, .type = WEFT_I32, .flags = WEFT_INST_REPEATABLE};
        for (int k = 0; k < 2; k++)
            each.args[k] =
                make_id(ir, WEFT_OP_PARAM, WEFT_I32, weft_ir_add_param(ir, "end", WEFT_I32));
        const WeftValue x = weft_ir_append(ir, each);
        make_store(ir, target, x, make_load(ir, source, x, WEFT_INST_IN_RANGE), WEFT_INST_IN_RANGE);
        make_mark(ir, WEFT_OP_END);
        const WeftScalar params[] = {{.i = spans[i][0]}, {.i = spans[i][1]}};
        rig_check(state, ir, &(RigRun){.lengths = {200, 200}, .params = params});
    }
}

/* Rows of 16 words that the kernel has just made. Each lane picks from the row in hand. */
static void test_word_tables(void **state)
{
    enum { ROWS = 3, WORDS = 16, COUNT = 100 };
    static const int masks[] = {15, 7, 11, 31}; /* The last may leave the table. */
    (void)rig_start(state);
    for (size_t round = 0; round < WEFT_COUNT(masks); round++) {
        WeftIr *ir = weft_ir_create("word table");
        const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_I32, 0, false);
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_I32, 0, true);
        const uint32_t table = make_array(ir, WEFT_ARRAY_SCRATCH, WEFT_I32, ROWS * WORDS, true);
        const WeftValue at = make_each(ir, 0, ROWS * WORDS, WEFT_INST_REPEATABLE);
        make_store(ir, table, at, make_load(ir, source, at, WEFT_INST_IN_RANGE),
                   WEFT_INST_IN_RANGE);
        make_mark(ir, WEFT_OP_END);

        const WeftValue row = make_op(ir, WEFT_OP_FOR, WEFT_I32, weft_ir_int(ir, WEFT_I32, 0),
                                      weft_ir_int(ir, WEFT_I32, ROWS));
        const WeftValue start = make_with(ir, WEFT_OP_MUL, row, WORDS);
        const WeftValue x = make_each(ir, 0, COUNT, WEFT_INST_REPEATABLE);
        const WeftValue pick =
            make_with(ir, WEFT_OP_AND, make_load(ir, source, x, WEFT_INST_IN_RANGE), masks[round]);
        make_store(ir, target,
                   weft_ir_binary(ir, WEFT_OP_ADD, make_with(ir, WEFT_OP_MUL, row, COUNT), x),
                   make_load(ir, table, weft_ir_binary(ir, WEFT_OP_ADD, start, pick), 0),
                   WEFT_INST_IN_RANGE);
        make_mark(ir, WEFT_OP_END);
        make_mark(ir, WEFT_OP_END);
        static const char *const wanted[][2] = {
            {"avx2", "vblendvps"}, {"avx512", "vperm"}, {"neon", "tbl"}};
        for (size_t i = 0; round == 0 && i < WEFT_COUNT(wanted); i++) {
            char *assembly = rig_assembly(state, ir, wanted[i][0]);
            assert_non_null(strstr(assembly, wanted[i][1]));
            assert_null(strstr(assembly, "gather"));
            free(assembly);
        }
        rig_check(state, ir, &(RigRun){.lengths = {COUNT, (uint64_t)ROWS * COUNT}});
    }
}

static void test_tables(void **state)
{
    static const uint32_t lengths[] = {256, 256, 3, 16, 17, 100, 128, 129, 220, 300};
    TestRandom *random = rig_start(state);
    for (int round = 0; round < test_rounds(2 * WEFT_COUNT(lengths)); round++) {
        const WeftType type = round % 2 ? PICK(random, pixel_types) : WEFT_U8;
        const uint32_t length = lengths[(size_t)round / 2 % WEFT_COUNT(lengths)];
        enum { COUNT = 256 };
        uint64_t entries[300];
        uint8_t codes[COUNT];
        rig_fill(random, type, entries, length);
        for (int i = 0; i < COUNT; i++)
            codes[i] = (uint8_t)(i * 37);
        WeftIr *ir = weft_ir_create("table");
        const uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, WEFT_U8, 0, false);
        const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, type, 0, true);
        const WeftArray table = {.name = "table",
                                 .kind = WEFT_ARRAY_CONSTANT,
                                 .type = type,
                                 .length = length,
                                 .data = entries};
        uint32_t array = weft_ir_add_array(ir, &table);
        if (round % 3 == 2) {
            const uint32_t copy = make_array(ir, WEFT_ARRAY_SCRATCH, type, length, true);
            const WeftValue at = make_each(ir, 0, (int32_t)length, WEFT_INST_REPEATABLE);
            make_store(ir, copy, at, make_load(ir, array, at, 0), WEFT_INST_IN_RANGE);
            make_mark(ir, WEFT_OP_END);
            array = copy;
        }
        const WeftValue x = make_each(ir, 0, COUNT, WEFT_INST_REPEATABLE);
        WeftValue index = weft_ir_cast(ir, WEFT_I32, make_load(ir, source, x, WEFT_INST_IN_RANGE));
        if (test_between(random, 0, 4))
            index = make_with(ir, WEFT_OP_MIN, index, length - 1);
        make_store(ir, target, x, make_load(ir, array, index, 0), WEFT_INST_IN_RANGE);
        make_mark(ir, WEFT_OP_END);
        if (round == 0) {
            static const char *const wanted[][2] = {{"avx2", "vpshufb"}, {"neon", "tbl"}};
            for (size_t i = 0; i < WEFT_COUNT(wanted); i++) {
                char *assembly = rig_assembly(state, ir, wanted[i][0]);
                assert_non_null(strstr(assembly, wanted[i][1]));
                free(assembly);
            }
        }
        rig_check(state, ir, &(RigRun){.lengths = {COUNT, COUNT}, .data = {codes}});
    }
}

typedef struct Filter {
    int32_t outputs, taps;
    double ratio;
} Filter;

static void check_taps(void **state, TestRandom *random, Filter filter, WeftType type, int variant)
{
    enum { MAX_OUTPUTS = 160, MAX_TAPS = 130 };
    static int32_t first[MAX_OUTPUTS];
    static float weights[MAX_OUTPUTS * MAX_TAPS];
    const int32_t length = (int32_t)((filter.outputs - 1) * filter.ratio) + filter.taps;
    for (int32_t i = 0; i < filter.outputs; i++)
        first[variant & 1 ? filter.outputs - 1 - i : i] = (int32_t)(i * filter.ratio);
    const size_t count = (size_t)filter.outputs * (size_t)filter.taps;
    const size_t period = variant & 2 ? 2 * (size_t)filter.taps : count;
    rig_fill(random, WEFT_I16, weights, 2 * count);
    for (size_t i = 0; i < count; i++) {
        if (type == WEFT_F32)
            weights[i] = i < period ? (float)test_unit(random) - 0.3f : weights[i - period];
        else
            ((int16_t *)(void *)weights)[i] = ((int16_t *)(void *)weights)[i % period];
    }

    WeftIr *ir = weft_ir_create("taps");
    const WeftType result = type == WEFT_F32 ? WEFT_F32 : WEFT_I32;
    uint32_t source = make_array(ir, WEFT_ARRAY_BUFFER, type, 0, false);
    const uint32_t target = make_array(ir, WEFT_ARRAY_BUFFER, result, 0, true);
    const WeftTaps table = {.type = type,
                            .outputs = (uint32_t)filter.outputs,
                            .count = (uint32_t)filter.taps,
                            .first = first,
                            .weights = weights};
    if (variant % 7 != 6) {
        const uint32_t ring = make_array(ir, WEFT_ARRAY_SCRATCH, type, 2 * (uint32_t)length, true);
        const WeftValue x = make_each(ir, 0, 2 * length, WEFT_INST_REPEATABLE);
        make_store(ir, ring, x, make_load(ir, source, x, WEFT_INST_IN_RANGE), WEFT_INST_IN_RANGE);
        make_mark(ir, WEFT_OP_END);
        source = ring;
    }
    const WeftValue x =
        make_each(ir, 0, filter.outputs, variant % 11 == 10 ? 0 : WEFT_INST_REPEATABLE);
    for (int row = 0; row < 2; row++) {
        WeftInst taps = {.op = WEFT_OP_TAPS,
                         .type = result,
                         .ref = source,
                         .imm.u = weft_ir_add_taps(ir, &table)};
        taps.args[0] = weft_ir_int(ir, WEFT_I32, row * length);
        taps.args[1] = variant & 4 ? make_with(ir, WEFT_OP_ADD, make_with(ir, WEFT_OP_MUL, x, -1),
                                               filter.outputs - 1)
                                   : x;
        const WeftValue sum = weft_ir_append(ir, taps);
        make_store(ir, target, make_with(ir, WEFT_OP_ADD, x, row * filter.outputs), sum,
                   WEFT_INST_IN_RANGE);
    }
    make_mark(ir, WEFT_OP_END);
    rig_check(state, ir,
              &(RigRun){.lengths = {2 * (uint64_t)length, 2 * (uint64_t)filter.outputs}});
}

static void test_taps(void **state)
{
    static const Filter filters[] = {{160, 6, 1.5}, {99, 6, 3},    {150, 2, 2.0 / 3}, {70, 4, 0.3},
                                     {64, 1, 1.25}, {37, 12, 2.1}, {45, 3, 7},        {33, 129, 20},
                                     {7, 5, 1},     {3, 7, 2},     {50, 19, 1.1}};
    TestRandom *random = rig_start(state);
    for (int round = 0; round < test_rounds(2 * WEFT_COUNT(filters)); round++)
        check_taps(state, random, filters[(size_t)round / 2 % WEFT_COUNT(filters)],
                   round % 2 ? WEFT_F32 : WEFT_I16, test_between(random, 0, 615));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(test_patterns_in_range),  RIG_TEST(test_patterns_that_leave_their_buffers),
        RIG_TEST(test_index_arithmetic),   RIG_TEST(test_neighbours_of_a_varying_index),
        RIG_TEST(test_clamped_patterns),   RIG_TEST(test_clamped_neighbours),
        RIG_TEST(test_bounds_at_run_time), RIG_TEST(test_tables),
        RIG_TEST(test_word_tables),        RIG_TEST(test_taps),
    };
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
