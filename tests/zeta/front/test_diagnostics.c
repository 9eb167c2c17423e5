/* Compares whole diagnostics. In diagnostics.txt a case is a line of ===, its source, a line of
 * ---, and all that the compiler must say. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static void test_whole_text(void **state)
{
    (void)state;
    char *text = test_read("tests/zeta/front/diagnostics.txt");
    int count = 0;
    text[strlen(text) - 1] = '\0';
    for (char *source = text + strlen("===\n"); source; count++) {
        char *wanted = strstr(source, "\n---\n"), *next = strstr(source, "\n===\n");
        assert_non_null(wanted);
        *wanted = '\0';
        if (next)
            *next = '\0';
        WeftError err;
        if (test_compile("test.zeta", source, &err) != WEFT_INVALID)
            fail_msg("accepted: %s", source);
        assert_string_equal(err.message, wanted + strlen("\n---\n"));
        source = next ? next + strlen("\n===\n") : NULL;
    }
    assert_true(count > 1);
    free(text);
}

static void test_faults_in_use(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"use circle;", "circle.zeta:1:5: error: 'circle' is used in a circle"},
        {"use absent;", "test.zeta:1:5: error: cannot use 'absent': "},
        {"use shapes::aera;", "hint: did you mean 'area'?"},
        {"use shapes::area; fn main() { Square::new(1); }", "unknown function 'Square::new'"},
        {"use shapes; fn main() { shapes::aera(1); }", "hint: did you mean 'area'?"},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        WeftError err;
        assert_int_equal(test_compile(TEST_ZETA_PATH, cases[i][0], &err), WEFT_INVALID);
        if (!strstr(err.message, cases[i][1]))
            fail_msg("%s", err.message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_whole_text),
        cmocka_unit_test(test_faults_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
