#include "plan/filters/expr.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "support/allocations.h"
#include "support/test.h"

static const WeftExprVariable variables[] = {{"iw", 0}, {"x", 1}, {NULL, 0}};
static const double values[] = {1920, -2.5};

static WeftStatus evaluate(const char *text, double *out, WeftError *err)
{
    WeftArena arena = {0};
    const WeftExpr *expr;
    *out = NAN;
    WeftStatus status = weft_expr_parse(&arena, text, variables, &expr, err);
    if (status == WEFT_OK)
        status = weft_expr_evaluate(expr, values, out, err);
    weft_arena_release(&arena);
    return status;
}

static bool close_to(double a, double b)
{
    return a == b || (isnan(a) && isnan(b)) ||
           (isfinite(b) && fabs(a - b) <= 1e-12 * fmax(1, fabs(b)));
}

static const struct {
    const char *text;
    double value;
} known[] = {
    {"1 + 2*3 - 4/8", 6.5},
    {"-2^2", -4},
    {"2^3^2", 64},
    {"2^-1", 0.5},
    {"1--1", 2},
    {"trunc(iw/7/2)*2", 274},
    {"1.5k", 1500},
    {"1Ki", 1024},
    {"1MiB", 8388608},
    {"5m", 0.005},
    {"-20dB", 0.1},
    {"0x1F", 31},
    {"1e3", 1000},
    {"1/0", INFINITY},
    {"mod(x,2)", 1.5},
    {"if(0,1)", 0},
    {"ifnot(0,1,2)", 1},
    {"round(x)", -3},
    {"gcd(iw,1080)", 120},
    {"st(0,1);st(1,1);while(lte(ld(0),5),st(1,ld(1)*ld(0));st(0,ld(0)+1));ld(1)", 120},
    {"taylor(1,1)-E", 0},
    {"taylor(eq(mod(ld(1),4),1)-eq(mod(ld(1),4),3),PI/2,1)", 1},
    {"root(ld(0)^2-2,5)^2", 2},
    {"st(0,7);root(ld(0)-1,3)+ld(0)", 8},
    {"PHI^2-PHI", 1},
};

static void test_known_values(void **state)
{
    (void)state;
    for (size_t i = 0; i < WEFT_COUNT(known); i++) {
        WeftError err;
        double value;
        assert_ok(evaluate(known[i].text, &value, &err), &err);
        if (!close_to(value, known[i].value))
            fail_msg("%s is %.17g", known[i].text, value);
    }
}

#if HAVE_AVUTIL
#include <libavutil/eval.h>
#include <libavutil/log.h>

static void expect_as_ffmpeg(const char *text)
{
    static const char *const names[] = {"iw", "x", NULL};
    double ours, theirs;
    const int code =
        av_expr_parse_and_eval(&theirs, text, names, values, NULL, NULL, NULL, NULL, NULL, 0, NULL);
    /* FFmpeg reports a result of NaN as it does a fault in the text. */
    (void)evaluate(text, &ours, NULL);
    if (!close_to(ours, code < 0 ? NAN : theirs))
        fail_msg("%s is %.17g, not %.17g", text, ours, theirs);
}

/* Leaves out what may not end, what differs between FFmpeg's releases, and what C leaves undefined
 * there for NaN and large values. FFmpeg also drops a minus before gauss(), squish() and lerp(). */
static bool is_comparable(WeftExprOp op)
{
    return weft_expr_op_info(op)->function && op != WEFT_EXPR_GCD && op != WEFT_EXPR_BITAND &&
           op != WEFT_EXPR_BITOR && op != WEFT_EXPR_GAUSS && op != WEFT_EXPR_SQUISH &&
           op != WEFT_EXPR_LERP &&
           (op < WEFT_EXPR_LD || op == WEFT_EXPR_IF || op == WEFT_EXPR_IFNOT);
}

static void write_random(TestRandom *random, WeftText *text, int depth)
{
    static const char *const leaves[] = {"iw", "x", "0", "1", "2", "0.3", "-7", "PI", "2k", "-0dB"};
    const WeftExprOp op = (WeftExprOp)test_between(random, 0, WEFT_EXPR_OP_COUNT - 1);
    const WeftExprOpInfo *info = weft_expr_op_info(op);
    if (depth == 0) {
        weft_text_printf(text, "%s", leaves[test_between(random, 0, WEFT_COUNT(leaves) - 1)]);
        return;
    }
    const bool call = is_comparable(op);
    /* Whether these give -0 in FFmpeg depends on how it was compiled, so 0 is added to them. */
    const bool rounds = op == WEFT_EXPR_CEIL || op == WEFT_EXPR_FLOOR || op == WEFT_EXPR_ROUND ||
                        op == WEFT_EXPR_TRUNC;
    weft_text_printf(text, "%s%s(", rounds ? "(0+" : "", call ? info->function : "");
    const int count = call ? test_between(random, info->least, info->most) : 3;
    for (int i = 0; i < count; i++) {
        if (i > 0)
            weft_text_printf(text, "%c", call ? ',' : "+-*/^;"[test_between(random, 0, 5)]);
        write_random(random, text, test_between(random, 0, depth - 1));
    }
    weft_text_printf(text, "%s", rounds ? "))" : ")");
}

static void test_values_match_ffmpeg(void **state)
{
    (void)state;
    av_log_set_level(AV_LOG_QUIET);
    static const char *const others[] = {
        "lerp(1,x,0.3)",
        "gauss(x)",
        "squish(0.3)",
        "gcd(-12,18)",
        "gcd(0,5)",
        "bitand(13.7,-3)",
        "bitor(5,8)",
        "bitor(0/0,1)",
        "st(20,3);ld(9)",
        "st(-1,3);ld(0)",
        "while(0,1)",
        "1--2^2",
        "1--x",
        "2*-x",
        "+x",
        "i w",
        "1 2",
        "3B",
        "inf",
        "1+",
        "",
    };
    for (size_t i = 0; i < WEFT_COUNT(others); i++)
        expect_as_ffmpeg(others[i]);
    for (size_t i = 0; i < WEFT_COUNT(known); i++)
        expect_as_ffmpeg(known[i].text);
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(20000); round++) {
        WeftText text = {0};
        write_random(&random, &text, 3);
        expect_as_ffmpeg(text.data);
        weft_text_release(&text);
    }
}
#else
TEST_SKIPPED(test_values_match_ffmpeg)
#endif

static void test_errors_give_column_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "column 1: expected a value, but the text ends"},
        {"iw / * 2", "column 6: expected a value, but found '*'"},
        {"(1+2", "column 5: expected ')', but the text ends"},
        {"1+2)", "column 4: expected an operator, but found ')'"},
        {"2*iww", "column 3: unknown name 'iww'; did you mean 'iw'?"},
        {"trunk(1)", "column 1: unknown function 'trunk'; did you mean 'trunc'?"},
        {"1+min(1)", "column 3: min() takes 2 arguments, not 1"},
        {"if(1,2,3,4)", "column 1: if() takes 2 or 3 arguments, not 4"},
        {"if(x>1,2)",
         "column 5: there is no operator '>'; compare with lt(), lte(), gt(), gte() or eq()"},
        {"while(1,1)", "the expression has not finished after 4000000 steps"},
        {"taylor(taylor(taylor(0,1),1),1)", "the expression has not finished after 4000000 steps"},
    };
    WeftError err;
    double value;
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        assert_int_equal(evaluate(cases[i][0], &value, &err), WEFT_INVALID);
        assert_string_equal(err.message, cases[i][1]);
    }
    assert_int_equal(evaluate("print(1)", &value, &err), WEFT_UNSUPPORTED);
}

static void test_size_is_bounded(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"(", "column 101: brackets are nested more than 100 deep"},
        {"1+", "column 2000: more than 1000 operations in a row"},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        WeftText text = {0};
        for (int j = 0; j < 100000; j++)
            weft_text_append(&text, cases[i][0], strlen(cases[i][0]));
        WeftError err;
        double value;
        assert_int_equal(evaluate(text.data, &value, &err), WEFT_INVALID);
        assert_string_equal(err.message, cases[i][1]);
        weft_text_release(&text);
    }
}

static WeftStatus evaluate_sample(void *user, WeftError *err)
{
    return evaluate("-x^-2*if(iw,(1;2))-3", user, err);
}

static void test_running_out_of_memory(void **state)
{
    (void)state;
    double value;
    test_each_allocation_failing(evaluate_sample, &value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_known_values),
        cmocka_unit_test(test_values_match_ffmpeg),
        cmocka_unit_test(test_errors_give_column_and_cause),
        cmocka_unit_test(test_size_is_bounded),
        cmocka_unit_test(test_running_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
