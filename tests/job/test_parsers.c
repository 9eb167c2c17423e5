/* The parsers of values, filter graphs, stream specifiers and whole command lines. */
#include <stdlib.h>
#include <string.h>

#include "job/arguments/translation.h"
#include "media/values.h"
#include "support/test.h"

static void test_times(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t microseconds;
    } good[] = {
        {"0", 0},
        {"90", 90000000},
        {"-1.5", -1500000},
        {"2.", 2000000},
        {"200ms", 200000},
        {"1.5ms", 1500},
        {"7us", 7},
        {"3s", 3000000},
        {"1:30", 90000000},
        {"0.0000019", 1},
        {"100:00:01.25", 360001250000},
    };
    static const char *const bad[] = {"",      "-",
                                      "1:60",  "1:2:3:4",
                                      "1:30s", "1 ",
                                      "1h",    "1e3",
                                      "0x10",  "99999999999999999999",
                                      "1:",    "9000000000:00:00"};
    int64_t value;
    for (size_t i = 0; i < WEFT_COUNT(good); i++) {
        assert_true(weft_value_time(good[i].text, &value));
        assert_int_equal(value, good[i].microseconds);
    }
    for (size_t i = 0; i < WEFT_COUNT(bad); i++)
        if (weft_value_time(bad[i], &value))
            fail_msg("'%s' was accepted", bad[i]);
}

static void test_rates_and_bytes(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int32_t num, den;
    } rates[] = {{"25", 25, 1},   {"29.97", 2997, 100}, {"60000/2002", 30000, 1001},
                 {"16:9", 16, 9}, {"1/2.5", 2, 5},      {"ntsc-film", 24000, 1001}};
    static const char *const bad[] = {"", "0", "-5", "1/0", "nan", "inf", "25x", "1e-30"};
    WeftRational rate;
    uint64_t bytes;
    for (size_t i = 0; i < WEFT_COUNT(rates); i++) {
        assert_true(weft_value_rate(rates[i].text, &rate));
        assert_int_equal(rate.num, rates[i].num);
        assert_int_equal(rate.den, rates[i].den);
    }
    for (size_t i = 0; i < WEFT_COUNT(bad); i++)
        if (weft_value_rate(bad[i], &rate) || weft_parse_bytes(bad[i], &bytes))
            fail_msg("'%s' was accepted", bad[i]);
    assert_true(weft_parse_bytes("1.5GiB", &bytes) && bytes == UINT64_C(3) << 29);
    assert_true(weft_parse_bytes("64k", &bytes) && bytes == 65536);
    assert_true(weft_parse_bytes("100", &bytes) && bytes == 100);
}

static void write_labels(const WeftLabel *label, WeftText *text)
{
    for (; label; label = label->next)
        weft_text_printf(text, "[%s]", label->name);
}

/* Compares the graph, written out with its parts marked, or else the error. */
static void expect_graph(const char *source, const char *expected)
{
    WeftArena arena = {0};
    WeftText text = {0};
    WeftError err;
    WeftFilterText graph = {.origin = "-vf", .text = source};
    if (weft_filter_text_parse(&arena, &graph, &err) != WEFT_OK) {
        weft_text_printf(&text, "%s", err.message);
        graph.first = NULL;
    } else if (graph.sws_flags) {
        weft_text_printf(&text, "{%s}", graph.sws_flags);
    }
    for (const WeftWrittenFilter *f = graph.first; f; f = f->next) {
        weft_text_printf(&text, "%s", f->follows_comma ? "," : ";");
        write_labels(f->inputs, &text);
        weft_text_printf(&text, "%s<%s>(%s)", f->name, f->id ? f->id : "",
                         f->options ? f->options : "");
        write_labels(f->outputs, &text);
    }
    assert_string_equal(text.data, expected);
    weft_text_release(&text);
    weft_arena_release(&arena);
}

static void test_graph_syntax(void **state)
{
    (void)state;
    expect_graph("hflip,scale=2:2", ";hflip<>(),scale<>(2:2)");
    expect_graph(" [0:v] [b]\n mix@m = a=1 [c][d] ;[c]x;", ";[0:v][b]mix<m>(a=1)[c][d];[c]x<>()");
    expect_graph("sws_flags=area+x; scale", "{area+x};scale<>()");
    expect_graph("a='x,y;[z]':b=\\,\\ ,c=", ";a<>(x,y;[z]:b=, ),c<>()");
    /* One level of quoting goes, and the options' own stays. */
    expect_graph("a=t=it\\\\\\'s\\\\:'\\:'", ";a<>(t=it\\'s\\:\\:)");
}

static void test_graph_errors(void **state)
{
    (void)state;
    expect_graph("a,,b", "-vf, column 3: expected the name of a filter\n    a,,b\n      ^");
    expect_graph("", "-vf, column 1: expected the name of a filter\n    \n    ^");
    expect_graph("a=\xC3\xA9'x,b",
                 "-vf, column 4: this quote is never closed\n    a=\xC3\xA9'x,b\n       ^");
    expect_graph("a;\n[x b", "-vf:2:1: this '[' has no ']'\n    [x b\n    ^");
    expect_graph("a[]", "-vf, column 2: a label needs a name\n    a[]\n     ^");
    expect_graph("a[x]b",
                 "-vf, column 5: expected ',' or ';' after the filter\n    a[x]b\n        ^");
    expect_graph("sws_flags=x",
                 "-vf, column 1: sws_flags must end with ';'\n    sws_flags=x\n    ^");
}

static void test_random_graphs_parse_or_say_where(void **state)
{
    (void)state;
    static const char alphabet[] = "ab=,;[]'\\@ \n\xC3\xA9";
    TestRandom random = test_random();
    for (int round = test_rounds(5000); round > 0; round--) {
        const size_t size = (size_t)test_between(&random, 0, 12);
        char *source = calloc(size + 1, 1);
        assert_non_null(source);
        for (size_t i = 0; i < size; i++)
            source[i] = alphabet[test_between(&random, 0, sizeof alphabet - 2)];
        WeftArena arena = {0};
        WeftError err;
        WeftFilterText graph = {.origin = "-vf", .text = source};
        if (weft_filter_text_parse(&arena, &graph, &err) == WEFT_OK)
            assert_true(graph.first && graph.first->name[0]);
        else
            assert_true(strncmp(err.message, "-vf", 3) == 0 && strchr(err.message, '^'));
        weft_arena_release(&arena);
        free(source);
    }
}

static void test_specifiers(void **state)
{
    (void)state;
    /* Stream 2: the second video stream, after a cover and a sound. */
    const WeftStreamKey key = {.kind = WEFT_AV_VIDEO, .index = 2, .index_in_kind = 1};
    static const char *const fits[] = {"", "v", "v:", "V", "2", "v:1", "V:0"};
    static const char *const misses[] = {"a", "1", "v:0", "V:1", "a:1", "s", "m:language:eng"};
    static const char *const wrong[] = {"x", "video", "v:x", "-1", "1:v"};
    bool matches;
    for (size_t i = 0; i < WEFT_COUNT(fits); i++)
        assert_true(weft_specifier_match(fits[i], &key, &matches, NULL) == WEFT_OK && matches);
    for (size_t i = 0; i < WEFT_COUNT(misses); i++)
        assert_true(weft_specifier_match(misses[i], &key, &matches, NULL) == WEFT_OK && !matches);
    for (size_t i = 0; i < WEFT_COUNT(wrong); i++)
        assert_int_equal(weft_specifier_match(wrong[i], &key, &matches, NULL), WEFT_INVALID);
}

static WeftStatus parse_line(WeftArena *arena, const char *line, WeftCommand *out, WeftError *err)
{
    const char *words[32];
    size_t count = 0;
    for (; *line; line += strspn(line, " ")) {
        const size_t length = strcspn(line, " ");
        words[count++] = weft_arena_string(arena, line, length);
        line += length;
    }
    return weft_command_parse(arena, words, count, out, err);
}

static void test_options_belong_to_the_next_file(void **state)
{
    (void)state;
    WeftArena arena = {0};
    WeftCommand command;
    WeftError err;
    assert_ok(parse_line(&arena,
                         "-ss 1 -y -i a -i - -vcodec x -c:a:1 y -ab 9k -s hd720 one --threads=3 "
                         "-t 1 -t 2 -- -two -v warning",
                         &command, &err),
              &err);
    assert_true(command.input_count == 2 && command.output_count == 2);
    assert_int_equal(weft_option_number(&command.inputs[0], WEFT_OPT_START, 0), 1000000);
    assert_string_equal(command.inputs[1].url, "-");
    assert_int_equal(command.inputs[1].count, 0);
    const WeftOption *first = command.outputs[0].items;
    assert_string_equal(first[0].specifier, "v");
    assert_string_equal(first[1].specifier, "a:1");
    assert_true(strcmp(first[2].name, "b") == 0 && strcmp(first[2].specifier, "a") == 0);
    assert_string_equal(first[3].text, "1280x720");
    assert_string_equal(command.outputs[1].url, "-two");
    assert_int_equal(weft_option_number(&command.outputs[1], WEFT_OPT_DURATION, 0), 2000000);
    assert_int_equal(weft_option_number(&command.global, WEFT_OPT_THREADS, 0), 3);
    assert_int_equal(weft_option_number(&command.global, WEFT_OPT_OVERWRITE, 0), 1);
    assert_int_equal(weft_option_number(&command.global, WEFT_OPT_LOG_LEVEL, 0),
                     WEFT_LEVEL_WARNING);
    weft_arena_release(&arena);
}

static void test_wrong_command_lines(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-i a -frames:v", "-frames:v needs a whole number, 0 or more"},
        {"-i a --threads 0 b", "--threads: '0' is not a whole number, 1 or more"},
        {"-i a --no-fuse=1 b", "--no-fuse takes no value"},
        {"-i a -t:v 1 b", "-t:v: -t takes no stream specifier"},
        {"-y -n -i a b", "-y and -n contradict each other"},
        {"-i a -fs 1 b", "-fs is an option of FFmpeg's that is not supported"},
        {"-i a -re b", "-re is an option of an input, but it comes before the output b; "
                       "move it to just before the -i"},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        WeftArena arena = {0};
        WeftCommand command;
        WeftError err;
        assert_int_equal(parse_line(&arena, cases[i][0], &command, &err), WEFT_INVALID);
        assert_string_equal(err.message, cases[i][1]);
        weft_arena_release(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_times),
        cmocka_unit_test(test_rates_and_bytes),
        cmocka_unit_test(test_graph_syntax),
        cmocka_unit_test(test_graph_errors),
        cmocka_unit_test(test_random_graphs_parse_or_say_where),
        cmocka_unit_test(test_specifiers),
        cmocka_unit_test(test_options_belong_to_the_next_file),
        cmocka_unit_test(test_wrong_command_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
