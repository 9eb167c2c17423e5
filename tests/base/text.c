#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#include "base/characters.h"
#include "support/allocations.h"
#include "support/test.h"

static WeftStatus build_text(void *user, WeftError *err)
{
    (void)user;
    WeftText text = {0};
    for (int i = 0; i < 100; i++) {
        weft_text_printf(&text, "%03d%.1f", i, 0.5);
        weft_text_append(&text, ";!", 1);
    }
    char *out;
    const WeftStatus status = weft_text_finish(&text, &out, err);
    assert_null(text.data);
    if (out) {
        assert_int_equal(strlen(out), 700);
        assert_string_equal(out + 686, "0980.5;0990.5;");
    }
    free(out);
    return status;
}

static void test_a_builder_reports_failure_at_the_end(void **state)
{
    (void)state;
    test_each_allocation_failing(build_text, NULL);
}

static void test_an_empty_builder_gives_an_empty_string(void **state)
{
    (void)state;
    WeftText text = {0};
    char *out;
    assert_int_equal(weft_text_finish(&text, &out, NULL), WEFT_OK);
    assert_string_equal(out, "");
    weft_free(out);
}

static void test_suggestions(void **state)
{
    (void)state;
    static const char *const names[] = {"scale", "crop", "hflip", "vflip", "w", "amount"};
    static const char *const cases[][2] = {
        {"sacle", "no; did you mean 'scale'?"},
        {"SCALE", "no; did you mean 'scale'?"},
        {"vflp", "no; did you mean 'vflip'?"},
        {"ammount", "no; did you mean 'amount'?"},
        {"x", "no"},
        {"banana", "no"},
        {"", "no"},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        WeftSuggestion suggestion = {.word = cases[i][0]};
        for (size_t j = 0; j < WEFT_COUNT(names); j++)
            weft_suggestion_offer(&suggestion, names[j]);
        WeftError err;
        assert_int_equal(weft_fail_unknown(&err, &suggestion, "no"), WEFT_INVALID);
        assert_string_equal(err.message, cases[i][1]);
    }
}

static void test_context_never_pushes_out_the_cause(void **state)
{
    (void)state;
    WeftError err;
    weft_fail(&err, WEFT_IO, "cause");
    assert_int_equal(weft_fail_within(&err, WEFT_FAILED, "line %d", 3), WEFT_FAILED);
    assert_string_equal(err.message, "line 3: cause");
    weft_fail_within(&err, WEFT_FAILED, "%20000d", 1);
    assert_non_null(strstr(err.message, ": line 3: cause"));
    assert_int_equal(weft_fail_within(NULL, WEFT_IO, "nowhere"), WEFT_IO);
}

/* A pipe may end a read anywhere. */
static void test_decoding_a_byte_at_a_time(void **state)
{
    (void)state;
#define BYTES(literal) (literal), sizeof(literal) - 1
    static const struct {
        const char *bytes;
        size_t size;
        const char *text;
    } cases[] = {
        {BYTES("\xEF\xBB\xBF\xF0\x9F\x98\x80\r\n\r\r\n"), "\xF0\x9F\x98\x80\n\n\n"},
        {BYTES("\xC3\xA9 \xE9 \x93\xE2"), "\xC3\xA9 \xC3\xA9 \xE2\x80\x9C\xC3\xA2"},
        {BYTES("\xFF\xFE\r\0\n\0\x3D\xD8\x00\xDE"), "\n\xF0\x9F\x98\x80"},
        {BYTES("\0x\0\r\0y"), "x\ny"},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        WeftDecoder decoder = {0};
        WeftText text = {0};
        for (size_t taken = 0, given = 1; given <= cases[i].size; given++) {
            taken += weft_decode(&decoder, cases[i].bytes + taken, given - taken,
                                 given == cases[i].size, &text);
            assert_in_range(given - taken, 0, 3);
        }
        assert_string_equal(text.data, cases[i].text);
        weft_text_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_builder_reports_failure_at_the_end),
        cmocka_unit_test(test_an_empty_builder_gives_an_empty_string),
        cmocka_unit_test(test_suggestions),
        cmocka_unit_test(test_decoding_a_byte_at_a_time),
        cmocka_unit_test(test_context_never_pushes_out_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
