/* The reader of MediaPipe's graph files. tests/conformance compares it with protobuf's.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph/pbtxt/tree.h"
#include "support/allocations.h"
#include "support/test.h"

static const char rich_graph[] =
    "type: 'Rich' package: 'demo' num_threads: 3 max_queue_size: 4 report_deadlock: True\n"
    "input_stream: ['IN:a', \"b\"]; output_stream: 'd', input_side_packet: 's'\n"
    "profiler_config { enable_profiler: true } executor { name: 'other' }\n"
    "node <\n"
    "  calculator: 'Mix' \"er\" name: 'mix' module: 'lib/mix.so' executor: 'other'\n"
    "  input_stream: 'V:1:d' input_stream: 'V:a' input_stream: 'b' output_stream: 'c'\n"
    "  external_input: 's' output_side_packet: 'N:n' buffer_size_hint: 9 max_in_flight: 2\n"
    "  input_stream_info: [{tag_index: 'V:1' back_edge: t}, {back_edge: 0}]\n"
    "  input_stream_handler { input_stream_handler: 'SyncSetInputStreamHandler' options {\n"
    "    [mediapipe.SyncSetInputStreamHandlerOptions.ext] {\n"
    "      sync_set { tag_index: 'V:1' } sync_set { tag_index: ':0' } } } }\n"
    "  options { gain: 1.5 [demo.MixOptions.ext] { taps: [1, 2] band { low: -3 } } }\n"
    ">\n"
    "node: [{ calculator: 'scale' input_stream: 'c' output_stream: 'd' options: '1280:-2' }]\n"
    "input_stream_handler { input_stream_handler: 'FixedSizeInputStreamHandler' options {\n"
    "  [mediapipe.FixedSizeInputStreamHandlerOptions.ext] { trigger_queue_size: 5 } } }\n";

static WeftStatus read_text(const char *text, WeftBlueprint *blueprint, WeftError *err)
{
    *blueprint = (WeftBlueprint){.path = "g"};
    WeftFaults faults = {0};
    const bool usable = weft_pbtxt_read(text, blueprint, &faults);
    const WeftStatus status = weft_faults_finish(&faults, err);
    assert_true(usable || status != WEFT_OK);
    return status;
}

static void assert_json(const json_t *got, const char *want)
{
    char *text = json_dumps(got, JSON_COMPACT);
    assert_string_equal(text, want);
    free(text);
}

static void assert_link(const WeftLink *link, const char *tag, uint32_t index, const char *name)
{
    assert_string_equal(link->tag, tag);
    assert_int_equal(link->index, index);
    assert_string_equal(link->name, name);
}

static void test_fields_reach_the_blueprint(void **state)
{
    (void)state;
    WeftBlueprint b;
    WeftError err;
    assert_ok(read_text(rich_graph, &b, &err), &err);
    assert_string_equal(b.type, "Rich");
    assert_int_equal(b.threads, 3);
    assert_int_equal(b.max_queue_size, 9);
    assert_true(b.report_deadlock);
    assert_link(&b.ports[WEFT_INPUT].items[1], "IN", 0, "a");
    assert_int_equal(b.node_count, 2);

    const WeftBlueprintNode *mix = b.nodes[0], *scale = b.nodes[1];
    assert_string_equal(mix->type, "Mixer");
    assert_string_equal(mix->name, "mix");
    assert_string_equal(mix->module, "lib/mix.so");
    assert_int_equal(mix->place.line, 4);
    const WeftLink *in = mix->ports[WEFT_INPUT].items;
    assert_link(&in[0], "", 0, "b");
    assert_link(&in[1], "V", 0, "a");
    assert_link(&in[2], "V", 1, "d");
    assert_true(!in[0].back_edge && !in[1].back_edge && in[2].back_edge);
    assert_true(in[0].sync_set == 2 && in[1].sync_set == 0 && in[2].sync_set == 1);
    assert_link(mix->ports[WEFT_SIDE_INPUT].items, "", 0, "s");
    assert_link(mix->ports[WEFT_SIDE_OUTPUT].items, "N", 0, "n");
    assert_int_equal(mix->handler.kind, WEFT_HANDLER_SYNC_SETS);
    assert_json(mix->options, "{\"gain\":1.5,\"taps\":[1,2],\"band\":{\"low\":-3}}");

    assert_string_equal(scale->option_text, "1280:-2");
    assert_null(scale->options);
    assert_int_equal(scale->handler.kind, WEFT_HANDLER_FIXED_SIZE);
    assert_true(scale->handler.trigger_size == 5 && scale->handler.target_size == 1);
    weft_blueprint_release(&b);
}

static void test_values_in_every_spelling(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"options { v: [0, 017, 0x1F, 0X1f, -5, - # c\n 6] }", "{\"v\":[0,15,31,31,-5,-6]}"},
        {"options { v: [1., .5, 1e2, 25E-2, 1.5f, 10F, 0.0, 1.e+1] }",
         "{\"v\":[1.0,0.5,100.0,0.25,1.5,10.0,0.0,10.0]}"},
        {"options { v: [-9223372036854775808, 0xFFFFFFFFFFFFFFFF, 100000000000000000000] }",
         "{\"v\":[-9223372036854775808,\"18446744073709551615\",1e20]}"},
        {"options { v: [inf, -Infinity, NaN, -nan, 1e999] }",
         "{\"v\":[\"Infinity\",\"-Infinity\",\"NaN\",\"NaN\",\"Infinity\"]}"},
        {"options { v: [t, True, true, f, False, false, RED] }",
         "{\"v\":[true,true,true,false,false,false,\"RED\"]}"},
        {"options { v: '\\a\\b\\f\\n\\r\\t\\v\\?\\\\\\'\\\"' }",
         "{\"v\":\"\\u0007\\b\\f\\n\\r\\t\\u000B?\\\\'\\\"\"}"},
        {"options { v: '\\1011\\x414\\x9\\303\\251\\u00e9\\U0001F600\\ud83d\\ude00' }",
         "{\"v\":\"A1A4\\t\xc3\xa9\xc3\xa9\xf0\x9f\x98\x80\xf0\x9f\x98\x80\"}"},
        {"options { v: 'a\"#' # c\n \"b'\"'' w: '' }", "{\"v\":\"a\\\"#b'\",\"w\":\"\"}"},
        {"options: < v: 1; w: [], v: [2, 3] m [<>, {x: 1}] n: {} >",
         "{\"v\":[1,2,3],\"w\":[],\"m\":[{},{\"x\":1}],\"n\":{}}"},
        {"node_options { [ type.googleapis.com / a . B ]: { v: 1 } } node_options { [x/C] <w: 2> }",
         "{\"v\":1,\"w\":2}"},
        {"options { merge_fields: false [a.B.ext] { v: 1 } } node_options { [x/a.B] { v: 2 } }",
         "{\"v\":1}"},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "\xef\xbb\xbfnode{calculator:'A'%s}", cases[i][0]);
        WeftBlueprint b;
        WeftError err;
        assert_ok(read_text(text, &b, &err), &err);
        assert_json(b.nodes[0]->options, cases[i][1]);
        weft_blueprint_release(&b);
    }
}

static void assert_faults(const char *text, const char *want)
{
    WeftBlueprint b;
    WeftError err;
    assert_int_equal(read_text(text, &b, &err), WEFT_INVALID);
    assert_string_equal(err.message, want);
    weft_blueprint_release(&b);
}

static void test_faults_of_syntax(void **state)
{
    (void)state;
    assert_faults("type: \xe2\x80\x9cT\xe2\x80\x9d\n\xc2\xa0\xc2\xa0nodes {}",
                  "g:1:7: error: this is a curly quote (U+201C)\n"
                  "hint: replace it with a straight quote, \"\n"
                  "g:2:1: error: this is a non-breaking space (U+00A0)\n"
                  "hint: replace it with an ordinary space\n"
                  "g:2:3: error: a graph has no field 'nodes'\nhint: did you mean 'node'?");
    assert_faults("type: \"T\xe2\x80\x9d", "g:1:9: error: a curly quote does not end a string\n"
                                           "hint: replace it with a straight quote, \"");
    assert_faults("node {\n  calculator 'A'\n  name: }\nnode { a: [1 2] >\n}\nnode {\n",
                  "g:2:14: error: expected ':' or '{' after 'calculator', but found a string\n"
                  "g:3:9: error: expected a value for 'name', but found '}'\n"
                  "g:4:14: error: expected ',' or ']' in the list of 'a', but found '2'\n"
                  "g:4:17: error: expected '}' to close 'node', but found '>'\n"
                  "g:5:1: error: expected a field's name, but found '}'\n"
                  "g:6:6: error: the '{' of 'node' is never closed\n"
                  "hint: add '}' after its last field");
    assert_faults("type: 'C:\\dir' // why\npackage: 'a\n\xff",
                  "g:1:10: error: '\\d' is not an escape\n"
                  "hint: for a backslash itself, write '\\\\'\n"
                  "g:1:16: error: '//' does not start a comment here\nhint: write '#'\n"
                  "g:2:10: error: this string does not end on its line\nhint: close it with '\n"
                  "g:3:1: error: the byte 0xFF is not UTF-8\nhint: save the graph as UTF-8 text");
}

static void test_illegal_spellings_are_refused(void **state)
{
    (void)state;
    static const char *const fields[] = {
        "v: 08",      "v: 0x",      "v: 1e",   "v: 01.5",           "v: 10w: 1",
        "v: 1.2.3",   "v: 0b1",     "v: +1",   "v: -RED",           "v: -'a'",
        "v: [1,]",    "v [1]",      "v: 1;;",  "v: '\\ud800'",      "v: '\\U00110000'",
        "v: '\\u12'", "v: '\\xZ'",  "[] {}",   "[a..b] {}",         "[a.b] : 1",
        "v: '\\377'", "v: 'a\\0b'", "v: [[]]", "v: 1 [a] { v: 2 }",
    };
    for (size_t i = 0; i < WEFT_COUNT(fields); i++) {
        char text[128];
        snprintf(text, sizeof text, "node { calculator: 'A' options { %s } }", fields[i]);
        WeftBlueprint b;
        if (read_text(text, &b, NULL) != WEFT_INVALID)
            fail_msg("accepted %s", fields[i]);
        weft_blueprint_release(&b);
    }
}

static void test_faults_of_meaning(void **state)
{
    (void)state;
    assert_faults("type: 'A'\ntype: 'B'\nnum_threads: 0x80000000\npackage: ['a']\n"
                  "status_handler {}\nnode { name: 'n' }",
                  "g:2:1: error: 'type' was already set on line 1\n"
                  "g:3:14: error: 'num_threads' takes a whole number of 32 bits\n"
                  "g:4:1: error: 'package' takes one value, not a list\n"
                  "g:5:1: error: 'status_handler' is not supported\n"
                  "hint: take the run's status from weft_graph_wait_done()\n"
                  "g:6:6: error: this node has no calculator\n"
                  "hint: name its type, as in calculator: \"PassThroughCalculator\"");
    assert_faults("node { calculator: 'A' input_stream: ['a', 'LOOP:b']\n"
                  "input_stream_info { tag_index: 'b' backedge: true } }",
                  "g:2:32: error: A has no input 'b'\n"
                  "hint: tag_index names a port; that of the stream 'b' is \"LOOP:0\"\n"
                  "g:2:36: error: input_stream_info has no field 'backedge'\n"
                  "hint: did you mean 'back_edge'?");
}

static void test_limits(void **state)
{
    (void)state;
    char *text = calloc(WEFT_PB_LARGEST + 2, 1);
    for (size_t i = 0; i < 10000; i++)
        text[i] = "a{"[i % 2];
    assert_faults(text, "g:1:202: error: messages are nested more than 100 deep");
    memset(text, ' ', WEFT_PB_LARGEST + 1);
    assert_faults(text, "g:1:1: error: the graph's text is longer than 16 MiB\n"
                        "hint: pass data in side packets");
    free(text);
}

static void test_damaged_text_gives_faults_with_places(void **state)
{
    (void)state;
    static const char noise[] = "{}<>[]:;,'\"\\#-.0xe/ \n\xc2\xa0\xe2\x80\x9c";
    TestRandom random = test_random();
    for (int round = test_rounds(2000); round > 0; round--) {
        char text[sizeof rich_graph];
        memcpy(text, rich_graph, sizeof text);
        for (int n = test_between(&random, 1, 4); n > 0; n--)
            text[test_next(&random) % (sizeof text - 1)] = noise[test_next(&random) % sizeof noise];
        WeftBlueprint b;
        WeftError err;
        if (read_text(text, &b, &err) != WEFT_OK)
            assert_in_range(strtol(err.message + strlen("g:"), NULL, 10), 1, 21);
        weft_blueprint_release(&b);
    }
}

static WeftStatus read_rich_graph(void *user, WeftError *err)
{
    (void)user;
    WeftBlueprint b;
    const WeftStatus status = read_text(rich_graph, &b, err);
    weft_blueprint_release(&b);
    return status;
}

static void test_allocations_may_fail(void **state)
{
    (void)state;
    test_each_allocation_failing(read_rich_graph, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fields_reach_the_blueprint),
        cmocka_unit_test(test_values_in_every_spelling),
        cmocka_unit_test(test_faults_of_syntax),
        cmocka_unit_test(test_illegal_spellings_are_refused),
        cmocka_unit_test(test_faults_of_meaning),
        cmocka_unit_test(test_limits),
        cmocka_unit_test(test_damaged_text_gives_faults_with_places),
        cmocka_unit_test(test_allocations_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
