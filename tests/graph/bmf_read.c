/* Reading BMF's graph files: what a blueprint gets, and the whole text of each fault. */
#include <stdlib.h>
#include <string.h>

#include "graph/app/blueprint.h"
#include "support/allocations.h"
#include "support/test.h"

static void print_links(WeftText *text, const WeftLinks *links)
{
    for (size_t i = 0; i < links->count; i++)
        weft_text_printf(text, "%s%s:%u:%s", i ? " " : "", links->items[i].tag,
                         (unsigned)links->items[i].index, links->items[i].name);
}

/* Reads JSON that is written with ' for ". */
static WeftStatus read_quoted(const char *quoted, WeftBlueprint *blueprint, WeftError *err)
{
    char json[2048];
    assert_true(strlen(quoted) < sizeof json);
    for (size_t i = 0; i <= strlen(quoted); i++)
        json[i] = (char)(quoted[i] == '\'' ? '"' : quoted[i]);
    WeftFaults faults = {0};
    *blueprint = (WeftBlueprint){.path = "g.json"};
    (void)weft_bmf_read(json, blueprint, &faults);
    return weft_faults_finish(&faults, err);
}

static void expect_nodes(const char *quoted, const char *expected)
{
    WeftBlueprint blueprint;
    WeftError err;
    assert_ok(read_quoted(quoted, &blueprint, &err), &err);
    WeftText text = {0};
    for (size_t i = 0; i < blueprint.node_count; i++) {
        const WeftBlueprintNode *node = blueprint.nodes[i];
        weft_text_printf(&text, "%u %s=%s%s%s(", (unsigned)node->place.line, node->name, node->type,
                         node->module ? "@" : "", node->module ? node->module : "");
        print_links(&text, &node->ports[WEFT_INPUT]);
        weft_text_printf(&text, ")(");
        print_links(&text, &node->ports[WEFT_OUTPUT]);
        weft_text_printf(&text, ")\n");
    }
    assert_string_equal(text.data, expected);
    weft_text_release(&text);
    weft_blueprint_release(&blueprint);
}

static const char every_kind[] =
    "{'mode': 'normal', 'option': {'dump_graph': 1, 'x': '}]\\''}, 'nodes': [\n"
    "{'id': 0, 'module_info': {'name': 'c_ffmpeg_decoder', 'type': ''}, 'option': null,\n"
    " 'output_streams': [{'identifier': 'audio:a'}, {'identifier': 'video:v'}]},\n"
    "{'id': 1, 'module_info': {'name': 'm', 'path': 'x/libm.so', 'entry': 'm:Mix'},\n"
    " 'meta_info': {'premodule_id': -1, 'callback_binding': ['0:7'], 'queue_length_limit': 3},\n"
    " 'input_streams': [{'identifier': 'm_1_1'}, 'video:v'], 'output_streams': ['audio:b']},\n"
    "{'id': 2, 'module_info': {'name': 'p', 'type': 'python'}, 'meta_info': {'premodule_id': 4},\n"
    " 'option': {'alias': 'model'}, 'input_streams': ['b']},\n"
    "{'id': 3, 'module_info': {'name': 'c_ffmpeg_encoder'}, 'alias': '',\n"
    " 'input_streams': ['c_ffmpeg_encoder_3_1', 'a']}]}";

static void test_streams_get_the_queues_that_bmf_gives_them(void **state)
{
    (void)state;
    expect_nodes(every_kind, "2 c_ffmpeg_decoder_0=c_ffmpeg_decoder()(AUDIO:0:a VIDEO:0:v)\n"
                             "4 m_1=Mix@x/libm.so(:0:m_1_1 :1:v)(:0:b_video :1:b)\n"
                             "6 empty_m_1_1=pass_through()(:0:m_1_1)\n"
                             "7 model=premodule_4(:0:b)()\n"
                             "9 c_ffmpeg_encoder_3=c_ffmpeg_encoder(AUDIO:0:a)()\n");
}

static void test_a_key_with_escapes_is_read(void **state)
{
    (void)state;
    expect_nodes("{'nodes': 1,\n'n\\u006fdes': [{'id': 5, 'module_info': {'name': 'm'}}]}",
                 "1 m_5=m()()\n");
}

static void test_faults(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'nodes': [\n  {'id': 0,}]}",
         "g.json:2:12: error: this is not JSON: string or '}' expected near '}'"},
        {"[1]", "g.json:1:1: error: this JSON is not a BMF graph\n"
                "hint: a graph is an object with a list of \"nodes\""},
        {"{'mode': 'Fast', 'nodes': {}}",
         "g.json:1:10: error: there is no mode 'Fast'\n"
         "hint: use Normal, Server, Generator, Subgraph or Pushdata\n"
         "g.json:1:27: error: \"nodes\" must be a list, not an object"},
        {"{'mode': 'Server', 'nodes': []}",
         "g.json:1:1: error: a graph in Server mode has no input for its jobs\n"
         "hint: list one in \"input_streams\"\n"
         "g.json:1:1: error: a graph in Server mode has no output for its results\n"
         "hint: list one in \"output_streams\""},
        {"{'nodes': [3,\n{'id': 'a',\n 'input_stream': []}]}",
         "g.json:1:12: error: a node must be an object\n"
         "g.json:2:1: error: a node names no module\n"
         "hint: add \"module_info\": {\"name\": \"c_ffmpeg_decoder\"}\n"
         "g.json:2:8: error: \"id\" must be a whole number, not a string\n"
         "g.json:3:2: error: a node has no field \"input_stream\"; did you mean 'input_streams'?"},
        {"{'nodes': [\n{'module_info': {'name': 'a', 'type': 'go'}},\n"
         "{'module_info': {'name': 'b', 'path': '/modules'}}]}",
         "g.json:2:17: error: 'a' is a Go module, which Frameweft cannot load\n"
         "hint: write it in Python, or in C or C++ with <weft/task.h>\n"
         "g.json:3:17: error: 'b' is a Python module, which only Python can load\n"
         "hint: run this graph with: python -m frameweft.bmf FILE.json"},
        {"{'nodes': [{'module_info': {'name': 'a'},\n'input_manager': 'fast',\n"
         "'meta_info': {'callback_binding': ['1'],\n'queue_length_limit': 0}}]}",
         "g.json:2:18: error: there is no input_manager 'fast'\n"
         "hint: use immediate, server, default, framesync or clocksync\n"
         "g.json:3:36: error: a callback binding is two numbers, as in \"0:1\": the module's key, "
         "and the id that the program gets\n"
         "g.json:4:23: error: queue_length_limit must be 1 to 2147483647"},
        {"{'nodes': [{'module_info': {'name': 'c_ffmpeg_decoder'},\n"
         "'output_streams': ['left:a',\n{},\n'c']}]}",
         "g.json:2:20: error: the decoder has no output 'left:a'\n"
         "hint: write video:a or audio:a\n"
         "g.json:3:1: error: a stream has no name\nhint: write it as {\"identifier\": \"name\"}\n"
         "g.json:4:1: error: 'c' is one stream too many for c_ffmpeg_decoder, which has video and "
         "audio"},
        {"{'nodes': [{'action': 'remove', 'alias': 'a'}]}",
         "g.json:1:12: error: a node with an action belongs in an update, not in a graph\n"
         "hint: give this file to weft_graph_update()"},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        WeftBlueprint blueprint;
        WeftError err;
        assert_int_equal(read_quoted(cases[i][0], &blueprint, &err), WEFT_INVALID);
        assert_string_equal(err.message, cases[i][1]);
        weft_blueprint_release(&blueprint);
    }
}

static void test_damaged_files_are_read_or_refused(void **state)
{
    (void)state;
    static const char letters[] = "{}[]':,\\ 0n\n";
    TestRandom random = test_random();
    for (int round = test_rounds(2000); round > 0; round--) {
        char text[sizeof every_kind];
        memcpy(text, every_kind, sizeof text);
        text[test_between(&random, 0, sizeof text - 2)] =
            letters[test_between(&random, 0, sizeof letters - 1)];
        WeftBlueprint blueprint;
        WeftError err;
        if (read_quoted(text, &blueprint, &err) != WEFT_OK)
            assert_memory_equal(err.message, "g.json:", 7);
        weft_blueprint_release(&blueprint);
    }
}

static WeftStatus attempt_read(void *user, WeftError *err)
{
    (void)user;
    WeftBlueprint blueprint;
    const WeftStatus status = read_quoted(every_kind, &blueprint, err);
    weft_blueprint_release(&blueprint);
    return status;
}

static void test_failing_allocations(void **state)
{
    (void)state;
    test_each_allocation_failing(attempt_read, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_streams_get_the_queues_that_bmf_gives_them),
        cmocka_unit_test(test_a_key_with_escapes_is_read),
        cmocka_unit_test(test_faults),
        cmocka_unit_test(test_damaged_files_are_read_or_refused),
        cmocka_unit_test(test_failing_allocations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
