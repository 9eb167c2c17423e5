#include "media/rational.h"

#include <math.h>

#include "support/test.h"

__extension__ typedef __int128 Exact;

/* Of any magnitude, since the hard cases lie at both ends. */
static int64_t any_time(TestRandom *random)
{
    const int64_t size = (int64_t)(test_next(random) >> test_between(random, 1, 63));
    return test_between(random, 0, 1) ? size : -size;
}

static WeftRational any_base(TestRandom *random)
{
    const int32_t num = test_between(random, 1, INT32_MAX >> test_between(random, 0, 30));
    return (WeftRational){num, test_between(random, 1, INT32_MAX >> test_between(random, 0, 30))};
}

static Exact divide_down(Exact num, Exact den)
{
    return num / den - (num % den < 0);
}

static int64_t saturate(Exact value)
{
    return value > INT64_MAX ? INT64_MAX : value < -INT64_MAX ? -INT64_MAX : (int64_t)value;
}

static void test_times_match_128_bit_arithmetic(void **state)
{
    (void)state;
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(50000); round++) {
        const int64_t time = any_time(&random);
        const WeftRational from = any_base(&random), to = any_base(&random);
        const Exact num = (Exact)time * from.num * to.den, den = (Exact)from.den * to.num;
        const int64_t down = saturate(divide_down(num, den));
        assert_int_equal(weft_time_rescale(time, from, to, WEFT_ROUND_DOWN), down);
        assert_int_equal(weft_time_rescale(time, from, to, WEFT_ROUND_UP),
                         saturate(-divide_down(-num, den)));
        assert_int_equal(weft_time_rescale(time, from, to, WEFT_ROUND_NEAREST),
                         saturate((2 * num + (num < 0 ? -den : den)) / (2 * den)));
        const int64_t other = round % 2 ? down : any_time(&random);
        assert_int_equal(weft_time_compare(time, from, other, to),
                         (num > other * den) - (num < other * den));
    }
    const WeftRational second = {1, 1};
    assert_int_equal(weft_time_rescale(WEFT_NO_TIME, second, second, WEFT_ROUND_UP), WEFT_NO_TIME);
    assert_true(isnan(weft_time_seconds(WEFT_NO_TIME, second)));
}

static void expect_fraction(WeftRational got, int32_t num, int32_t den)
{
    assert_int_equal(got.num, num);
    assert_int_equal(got.den, den);
}

static void test_known_fractions(void **state)
{
    (void)state;
    expect_fraction(weft_rational_make(1920, -1080), -16, 9);
    expect_fraction(weft_rational_make(0, 7), 0, 1);
    expect_fraction(weft_rational_make(INT64_MIN, INT64_MIN), 1, 1);
    expect_fraction(weft_rational_make(INT64_MAX, 1), INT32_MAX, 1);
    expect_fraction(weft_rational_make(1, INT64_MAX), 0, 1);
    expect_fraction(weft_rational_from_double(30000.0 / 1001, 1001000), 30000, 1001);
    expect_fraction(weft_rational_from_double(-3.14159265358979, 1000), -355, 113);
}

static void test_no_fraction_is_nearer(void **state)
{
    (void)state;
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(2000); round++) {
        const double value = test_unit(&random) * (round % 2 ? 1 : 8);
        const int32_t limit = test_between(&random, 1, 200);
        const WeftRational got = weft_rational_from_double(value, limit);
        assert_true(got.num <= limit && got.den <= limit);
        const double error = fabs((double)got.num / got.den - value);
        for (int32_t den = 1; den <= limit; den++)
            assert_true(fabs(fmin(rint(value * den), limit) / den - value) >= error - 1e-15);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_times_match_128_bit_arithmetic),
        cmocka_unit_test(test_known_fractions),
        cmocka_unit_test(test_no_fraction_is_nearer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
