#include "plan/filters/syntax.h"

#include <string.h>

#include "support/test.h"

#if HAVE_AVUTIL
#include <libavutil/avstring.h>
#include <libavutil/log.h>
#include <libavutil/mem.h>
#include <libavutil/parseutils.h>

static void test_tokens_match_ffmpeg(void **state)
{
    (void)state;
    static const char alphabet[] = "ab  ''\\\\::,\t";
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(20000); round++) {
        char text[12] = {0};
        for (int i = test_between(&random, 0, 10); i >= 0; i--)
            text[i] = alphabet[test_between(&random, 0, sizeof alphabet - 2)];
        WeftArena arena = {0};
        const char *our_end = text, *their_end = text;
        const char *ours = weft_token_read(&arena, &our_end, ":,");
        char *theirs = av_get_token(&their_end, ":,");
        if (strcmp(ours, theirs) != 0 || our_end != their_end)
            fail_msg("[%s] gives [%s], not [%s]", text, ours, theirs);
        av_free(theirs);
        weft_arena_release(&arena);
    }
}

static void test_sizes_and_colours_match_ffmpeg(void **state)
{
    (void)state;
    av_log_set_level(AV_LOG_QUIET);
    static const char *const sizes[] = {"hd720",   "4cif", "ntsc-film", "uhd4320", "2k",
                                        "640x360", "1X2",  "3:4",       "640",     "0x5",
                                        "-1x5",    "5x",   "5x5x",      "hd",      ""};
    for (size_t i = 0; i < WEFT_COUNT(sizes); i++) {
        int32_t ours[2], theirs[2];
        const bool valid = av_parse_video_size(&theirs[0], &theirs[1], sizes[i]) >= 0;
        assert_int_equal(weft_size_parse(sizes[i], &ours[0], &ours[1], NULL) == WEFT_OK, valid);
        assert_true(!valid || memcmp(ours, theirs, sizeof ours) == 0);
    }
    static const char *const colours[] = {"#ff8800",      "0x11223344", "A0b0C0", "red@0.5",
                                          "#010203@0x7f", "red@2",      "red@x",  "#12345",
                                          "#12345g",      "reed",       ""};
    for (size_t i = 0;; i++) {
        const char *text = i < WEFT_COUNT(colours)
                               ? colours[i]
                               : av_get_known_color_name((int)(i - WEFT_COUNT(colours)), NULL);
        if (!text)
            break;
        uint8_t ours[4], theirs[4];
        const bool valid = av_parse_color(theirs, text, -1, NULL) >= 0;
        if ((weft_colour_parse(text, ours, NULL) == WEFT_OK) != valid ||
            (valid && memcmp(ours, theirs, 4) != 0))
            fail_msg("'%s' differs", text);
    }
}
#else
TEST_SKIPPED(test_tokens_match_ffmpeg)
TEST_SKIPPED(test_sizes_and_colours_match_ffmpeg)
#endif

static void test_arguments(void **state)
{
    (void)state;
    WeftArena arena = {0};
    WeftError err;
    WeftArgument *list;
    size_t count;
    assert_ok(weft_arguments_parse(&arena, "'a=b':c\\:d:: x = ' y:' :z=:", &list, &count, &err),
              &err);
    static const char *const expected[][2] = {
        {"none", "a=b"}, {"none", "c:d"}, {"none", ""}, {"x", " y:"}, {"z", ""}};
    assert_int_equal(count, WEFT_COUNT(expected));
    for (size_t i = 0; i < WEFT_COUNT(expected); i++) {
        assert_string_equal(list[i].key ? list[i].key : "none", expected[i][0]);
        assert_string_equal(list[i].value, expected[i][1]);
    }
    assert_int_equal(weft_arguments_parse(&arena, "w=1:2", &list, &count, &err), WEFT_INVALID);
    assert_string_equal(err.message, "'2' needs an option's name, since it comes after 'w='");
    weft_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tokens_match_ffmpeg),
        cmocka_unit_test(test_sizes_and_colours_match_ffmpeg),
        cmocka_unit_test(test_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
