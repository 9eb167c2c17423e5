/* Each operation against plain C, and against the words of ir.h where C leaves a case open. */
#include <math.h>

#include "support/random_ir.h"
#include "zeta/ir/ops.h"

static int64_t on_integers(WeftOp op, WeftType type, int64_t a, int64_t b)
{
    const WeftType result = weft_op_has(op, WEFT_TRAIT_COMPARES) ? WEFT_BOOL : type;
    return weft_op_evaluate(op, result, type, (WeftScalar){.i = a}, (WeftScalar){.i = b},
                            (WeftScalar){0})
        .i;
}

#define EXPECT(op, c_value)                                                                        \
    assert_int_equal(on_integers(WEFT_OP_##op, type, a, b), (int64_t)(c_value))

#define CHECK_INTEGERS(name, Type)                                                                 \
    static void name(WeftType type, WeftScalar left, WeftScalar right)                             \
    {                                                                                              \
        const Type a = (Type)left.u, b = (Type)right.u;                                            \
        const int width = 8 * sizeof a, count = (int)(right.u % width);                            \
        int ones = 0, zeros = 0;                                                                   \
        for (int bit = width - 1; bit >= 0; bit--) {                                               \
            ones += (int)(left.u >> bit & 1);                                                      \
            zeros += ones == 0;                                                                    \
        }                                                                                          \
        EXPECT(ADD, (Type)(left.u + right.u));                                                     \
        EXPECT(SUB, (Type)(left.u - right.u));                                                     \
        EXPECT(MUL, (Type)(left.u * right.u));                                                     \
        if (b != 0 && right.i != -1) {                                                             \
            EXPECT(DIV, a / b);                                                                    \
            EXPECT(REM, a % b);                                                                    \
        }                                                                                          \
        EXPECT(NEG, (Type)(0 - left.u));                                                           \
        EXPECT(ABS, (Type)(a > 0 ? left.u : 0 - left.u));                                          \
        EXPECT(MIN, a < b ? a : b);                                                                \
        EXPECT(MAX, a > b ? a : b);                                                                \
        EXPECT(AND, (Type)(a & b));                                                                \
        EXPECT(OR, (Type)(a | b));                                                                 \
        EXPECT(XOR, (Type)(a ^ b));                                                                \
        EXPECT(NOT, (Type)~a);                                                                     \
        EXPECT(SHL, (Type)(left.u << count));                                                      \
        EXPECT(SHR, a >> count);                                                                   \
        EXPECT(COUNT_ONES, ones);                                                                  \
        EXPECT(LEADING_ZEROS, zeros);                                                              \
        EXPECT(EQ, a == b);                                                                        \
        EXPECT(NE, a != b);                                                                        \
        EXPECT(LT, a < b);                                                                         \
        EXPECT(LE, a <= b);                                                                        \
        assert_true(weft_op_evaluate(WEFT_OP_CAST, WEFT_F32, type, left, left, left).f ==          \
                    (float)a);                                                                     \
        assert_true(weft_op_evaluate(WEFT_OP_CAST, WEFT_F64, type, left, left, left).f ==          \
                    (double)a);                                                                    \
        assert_int_equal(weft_op_evaluate(WEFT_OP_CAST, WEFT_I16, type, left, left, left).i,       \
                         (int16_t)a);                                                              \
    }

CHECK_INTEGERS(check_i8, int8_t)
CHECK_INTEGERS(check_u8, uint8_t)
CHECK_INTEGERS(check_i16, int16_t)
CHECK_INTEGERS(check_u16, uint16_t)
CHECK_INTEGERS(check_i32, int32_t)
CHECK_INTEGERS(check_u32, uint32_t)
CHECK_INTEGERS(check_i64, int64_t)
CHECK_INTEGERS(check_u64, uint64_t)

static void expect_float(WeftOp op, WeftType type, WeftScalar a, WeftScalar b, double want)
{
    const bool compares = weft_op_has(op, WEFT_TRAIT_COMPARES);
    WeftScalar got = weft_op_evaluate(op, compares ? WEFT_BOOL : type, type, a, b, b);
    if (compares)
        got.f = (double)got.u;
    if (!test_same_scalar(type, got, (WeftScalar){.f = want}))
        fail_msg("%s(%a, %a) is %a, not %a", weft_op_info(op)->name, a.f, b.f, got.f, want);
}

#define EXPECT_FLOAT(op, c_value) expect_float(WEFT_OP_##op, type, left, right, c_value)

#define CHECK_FLOATS(name, Type, suffix)                                                           \
    static void name(WeftType type, WeftScalar left, WeftScalar right)                             \
    {                                                                                              \
        const Type a = (Type)left.f, b = (Type)right.f;                                            \
        EXPECT_FLOAT(ADD, a + b);                                                                  \
        EXPECT_FLOAT(SUB, a - b);                                                                  \
        EXPECT_FLOAT(MUL, (a) * (b));                                                              \
        EXPECT_FLOAT(DIV, a / b);                                                                  \
        EXPECT_FLOAT(NEG, -a);                                                                     \
        EXPECT_FLOAT(ABS, fabs##suffix(a));                                                        \
        EXPECT_FLOAT(MIN, a < b ? a : b);                                                          \
        EXPECT_FLOAT(MAX, a > b ? a : b);                                                          \
        EXPECT_FLOAT(SQRT, sqrt##suffix(a));                                                       \
        EXPECT_FLOAT(FLOOR, floor##suffix(a));                                                     \
        EXPECT_FLOAT(CEIL, ceil##suffix(a));                                                       \
        EXPECT_FLOAT(TRUNC, trunc##suffix(a));                                                     \
        EXPECT_FLOAT(EQ, a == b);                                                                  \
        EXPECT_FLOAT(NE, a != b);                                                                  \
        EXPECT_FLOAT(LT, a < b);                                                                   \
        EXPECT_FLOAT(LE, a <= b);                                                                  \
    }

CHECK_FLOATS(check_f32, float, f)
CHECK_FLOATS(check_f64, double, )

static void test_arithmetic_matches_c(void **state)
{
    static void (*const checks[])(WeftType, WeftScalar, WeftScalar) = {
        check_i8,  check_u8,  check_i16, check_u16, check_i32,
        check_u32, check_i64, check_u64, check_f32, check_f64};
    (void)state;
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(100000); round++) {
        const WeftType type = (WeftType)(WEFT_I8 + round % WEFT_COUNT(checks));
        const WeftScalar a = test_random_scalar(&random, type);
        checks[type - WEFT_I8](type, a, test_random_scalar(&random, type));
    }
}

static void test_cases_that_c_leaves_open(void **state)
{
    (void)state;
    assert_int_equal(on_integers(WEFT_OP_DIV, WEFT_I32, 7, 0), 0);
    assert_int_equal(on_integers(WEFT_OP_REM, WEFT_U64, 7, 0), 0);
    assert_int_equal(on_integers(WEFT_OP_DIV, WEFT_I8, 7, -1), -7);
    assert_int_equal(on_integers(WEFT_OP_DIV, WEFT_I32, INT32_MIN, -1), INT32_MIN);
    assert_int_equal(on_integers(WEFT_OP_DIV, WEFT_I64, INT64_MIN, -1), INT64_MIN);
    assert_int_equal(on_integers(WEFT_OP_REM, WEFT_I64, INT64_MIN, -1), 0);
    assert_int_equal(on_integers(WEFT_OP_REM, WEFT_U64, 5, -1), 5);
    assert_int_equal(on_integers(WEFT_OP_NOT, WEFT_BOOL, 0, 0), 1);
    assert_int_equal(on_integers(WEFT_OP_MUL_Q15, WEFT_I16, -32768, -32768), -32768);
    assert_int_equal(on_integers(WEFT_OP_MUL_Q15, WEFT_I16, 3, 16384), 2);
    assert_int_equal(on_integers(WEFT_OP_MUL_Q15, WEFT_I16, -3, 16384), -1);
}

static void test_casts_saturate(void **state)
{
    static const struct {
        double from;
        WeftType type;
        int64_t want;
    } cases[] = {
        {NAN, WEFT_I32, 0},
        {-0.9, WEFT_U8, 0},
        {-5, WEFT_U8, 0},
        {255.9, WEFT_U8, 255},
        {256, WEFT_U8, 255},
        {-128.9, WEFT_I8, -128},
        {-129, WEFT_I8, -128},
        {-2.7, WEFT_I16, -2},
        {0x1p31, WEFT_I32, INT32_MAX},
        {0x1p31, WEFT_U32, INT64_C(1) << 31},
        {0x1p63, WEFT_I64, INT64_MAX},
        {-0x1p63, WEFT_I64, INT64_MIN},
        {-INFINITY, WEFT_I64, INT64_MIN},
        {0x1p63, WEFT_U64, INT64_MIN},
        {0x1p64, WEFT_U64, -1},
        {-0.0, WEFT_BOOL, 0},
    };
    (void)state;
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        const WeftScalar a = {.f = cases[i].from};
        assert_int_equal(weft_op_evaluate(WEFT_OP_CAST, cases[i].type, WEFT_F64, a, a, a).i,
                         cases[i].want);
    }
}

static void test_bitcasts_keep_every_bit(void **state)
{
    static const uint32_t patterns[] = {0x3f800000, 0x80000000, 1, 0x7f800001, 0xffc12345};
    (void)state;
    for (size_t i = 0; i < WEFT_COUNT(patterns); i++) {
        const WeftScalar a = {.u = patterns[i]};
        const WeftScalar b = weft_op_evaluate(WEFT_OP_BITCAST, WEFT_F32, WEFT_U32, a, a, a);
        assert_true(i > 0 || b.f == 1);
        assert_int_equal(weft_op_evaluate(WEFT_OP_BITCAST, WEFT_U32, WEFT_F32, b, b, b).u, a.u);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_arithmetic_matches_c),
        cmocka_unit_test(test_cases_that_c_leaves_open),
        cmocka_unit_test(test_casts_saturate),
        cmocka_unit_test(test_bitcasts_keep_every_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
