/* BMF's task modules and modes, through the public interface. */
#include <stdio.h>
#include <string.h>

#include "job/tasks.h"
#include "support/allocations.h"

enum { SEEDS = 8 }; /* 0 is real threads, and the rest are replayed orders. */

static void wait_idle(Rig *rig)
{
    assert_ok(weft_graph_wait_idle(rig->graph, WEFT_FOREVER, &rig->err), &rig->err);
}

static void expect_failure(Rig *rig, WeftStatus status, const char *message)
{
    assert_int_equal(weft_graph_wait_done(rig->graph, WEFT_FOREVER, &rig->err), status);
    assert_string_equal(rig->err.message, message);
}

static void test_generator(void **state)
{
    Rig *rig = *state;
    rig_start(
        rig,
        GRAPH("Generator", "",
              NODE("count", "'option': {'to': 3}, " PORTS("", "'a'")) "," NODE(
                  "pass_through",
                  PORTS("'a'", "'b'")) "," NODE("label",
                                                "'option': {'tag': 'x'}, " PORTS("'b'", "'out'"))));
    assert_string_equal(rig_poll(rig, -1), "x0:0|x1:1|x2:2");
    assert_string_equal(rig_finish(rig), "");
    assert_string_equal(rig->events, "create close");
}

static void test_pushed_times_need_no_order(void **state)
{
    Rig *rig = *state;
    rig_start(rig, GRAPH("Pushdata", "'in'",
                         NODE("pass_through",
                              PORTS("'in'", "'a'")) "," NODE("record", PORTS("'a'", "'out'"))));
    rig_send(rig, "in", "a@9 b@9 c@2 d EOF");
    assert_ok(weft_graph_wait_done(rig->graph, WEFT_FOREVER, &rig->err), &rig->err);
    assert_string_equal(rig_poll(rig, -1), "0:a@9|0:b@9|0:c@2|0:d|0:EOF");
}

static void test_a_placeholder_is_an_input_that_ends_at_once(void **state)
{
    Rig *rig = *state;
    rig_start(rig, GRAPH("Pushdata", "'in'",
                         NODE("record", "'id': 4, " PORTS("'record_4_1', 'in'", "'out'"))));
    assert_string_equal(rig_poll(rig, 1), "0:EOF");
    rig_send(rig, "in", "a");
    assert_string_equal(rig_finish(rig), "1:a|1:EOF");
}

static void test_an_endless_source_stops_with_its_readers(void **state)
{
    Rig *rig = *state;
    rig_start(rig,
              GRAPH("Generator", "",
                    NODE("count", PORTS("", "'a'")) "," NODE("label", PORTS("'a'", "'b'")) "," NODE(
                        "first", PORTS("'b'", "'out'"))));
    assert_string_equal(rig_finish(rig), "0:0");
}

static void test_packets_wait_until_the_module_is_ready(void **state)
{
    Rig *rig = *state;
    rig->memory = 1 << 20;
    rig_start(rig,
              GRAPH("Pushdata", "'data', 'go'", NODE("hoard", PORTS("'data', 'go'", "'out'"))));
    rig_send(rig, "data", "a b");
    wait_idle(rig);
    rig_send(rig, "go", "now");
    assert_string_equal(rig_poll(rig, 3), "0:a|1:b|2:now");

    static const char block[300000];
    for (int i = 0; i < 4; i++)
        (void)weft_graph_send(rig->graph, "data", weft_packet_bytes(block, sizeof block), 0, NULL);
    expect_failure(rig, WEFT_FAILED,
                   "hoard: the packets that wait on its input 0 (data) have passed the memory "
                   "budget of 1048576 bytes\n"
                   "hint: send what the module waits for sooner, or raise the budget");
}

#define MANAGED(manager)                                                                           \
    GRAPH("Pushdata", "'a', 'b'",                                                                  \
          NODE("record", "'input_manager': '" manager "', " PORTS("'a', 'b'", "'out'")))

/* BMF 0.2.0 makes the same pairs with framesync. Its default manager fails on these streams. */
static void test_managers_line_packets_up(void **state)
{
    static const char *const cases[][3] = {
        {MANAGED("default"), "p@15 q@20", "0:x@10|1:p@15|0:y@20 1:q@20|0:z@30|0:EOF 1:EOF"},
        {MANAGED("framesync"), "p@10 q@15 r@25 s@40 t@50",
         "0:x@10 1:p@10|0:y@20 1:q@20|0:z@30 1:r@30|0:z@40 1:s@40|0:z@50 1:t@50|0:EOF 1:EOF"},
        {MANAGED("framesync"), "p@5 q@12", "0:x@10 1:p@10|0:y@20 1:q@20|0:z@30 1:q@30|0:EOF 1:EOF"},
    };
    Rig *rig = *state;
    for (rig->replay_seed = 0; rig->replay_seed < SEEDS; rig->replay_seed++)
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            rig_start(rig, cases[i][0]);
            rig_send(rig, "a", "x@10 y@20 z@30");
            rig_send(rig, "b", cases[i][1]);
            assert_string_equal(rig_finish(rig), cases[i][2]);
        }
}

static void test_a_clock_takes_the_nearest_packets(void **state)
{
    Rig *rig = *state;
    rig_start(rig, MANAGED("clocksync"));
    rig_send(rig, "b", "p@1000 q@1004 r@1011 s@1038");
    wait_idle(rig);
    rig_send(rig, "a", "t@0 t@10 t@20 t@30");
    assert_string_equal(rig_poll(rig, 3), "1:p@1000|1:r@1010|1:r@1020");
    rig_send(rig, "a", "EOF");
    assert_string_equal(rig_poll(rig, -1), "1:s@1030|0:EOF 1:EOF");
}

static void test_a_server_keeps_jobs_apart(void **state)
{
    Rig *rig = *state;
    for (rig->replay_seed = 0; rig->replay_seed < SEEDS; rig->replay_seed++) {
        rig->events[0] = '\0';
        rig_start(rig, GRAPH("Server", "'in', 'side'",
                             NODE("pass_through", PORTS("'in', 'side'", "'a'")) "," NODE(
                                 "label", "'option': {'tag': 'x'}, " PORTS("'a'", "'out'"))));
        rig_send(rig, "in", "a b EOF EOF c EOF d");
        assert_string_equal(rig_poll(rig, 3), "x0:a|x1:b|EOF");
        rig_send(rig, "side", "EOF");
        assert_string_equal(rig_finish(rig), "EOF|x0:c|EOF|x0:d|EOF");
        assert_string_equal(rig->events, "create reset reset reset reset close");
    }
}

static void test_a_server_drops_the_rest_of_a_job_that_is_done(void **state)
{
    Rig *rig = *state;
    rig_start(rig, GRAPH("Server", "'in'", NODE("first", PORTS("'in'", "'out'"))));
    rig_send(rig, "in", "a b c EOF d e EOF");
    assert_string_equal(rig_finish(rig), "a|EOF|d|EOF");
}

static void test_a_subgraph_takes_the_mode_of_its_graph(void **state)
{
    Rig *rig = *state;
    const char *twice = rig_json(
        rig, GRAPH("Subgraph", "'in'",
                   NODE("label", PORTS("'in'", "'a'")) "," NODE("label", PORTS("'a'", "'out'"))));
    assert_ok(weft_registry_add_subgraph(rig->registry, "twice.json", twice, &rig->err), &rig->err);
    rig_start(rig, GRAPH("Server", "'jobs'", NODE("twice", PORTS("'jobs'", "'out'"))));
    rig_send(rig, "jobs", "a b EOF c EOF");
    assert_string_equal(rig_finish(rig), "0:0:a|1:1:b|EOF|0:0:c|EOF");
}

static WeftStatus answer(void *user, const char *name, int64_t key, WeftPacket *message,
                         WeftPacket **reply, WeftError *err)
{
    const char *text = NULL;
    char line[64];
    const WeftStatus status = weft_packet_get_text(message, &text, err);
    (void)snprintf(line, sizeof line, "%s %s %d %s", (const char *)user, name, (int)key, text);
    *reply = weft_packet_text(line);
    return status == WEFT_OK && strcmp(text, "no") == 0 ? weft_error(err, WEFT_IO, "no") : status;
}

static void test_callbacks(void **state)
{
    Rig *rig = *state;
    const char *graph = GRAPH("Pushdata", "'in'",
                              NODE("ask", "'alias': 'asker', 'meta_info': {'callback_binding': "
                                          "['4:1', '5:2']}, " PORTS("'in'", "'out'")));
    rig_start(rig, graph);
    rig_send(rig, "in", "unheard");
    assert_string_equal(rig_finish(rig), "");

    assert_ok(rig_create(rig, graph, &rig->err), &rig->err);
    assert_ok(weft_graph_set_task_callback(rig->graph, answer, "to", &rig->err), &rig->err);
    assert_ok(weft_graph_start(rig->graph, &rig->err), &rig->err);
    assert_int_equal(weft_graph_set_task_callback(rig->graph, NULL, NULL, NULL), WEFT_INVALID);
    rig_send(rig, "in", "a");
    assert_string_equal(rig_poll(rig, 1), "to asker 2 a");
    rig_send(rig, "in", "no");
    expect_failure(rig, WEFT_IO, "asker: no");
}

static WeftTaskModule *make_module(Rig *rig, const char *type, const char *options)
{
    const WeftTaskModuleDesc desc = {.struct_size = sizeof desc,
                                     .type = type,
                                     .options = rig_json(rig, options),
                                     .registry = rig->registry,
                                     .inputs = 1,
                                     .outputs = 1,
                                     .callback = answer,
                                     .user = "to"};
    WeftTaskModule *module = NULL;
    assert_ok(weft_task_module_create(&desc, &module, &rig->err), &rig->err);
    return module;
}

static void expect_call(Rig *rig, WeftTaskModule *module, const char *in, const char *out)
{
    const char *text = NULL;
    assert_ok(weft_task_module_send(module, 0, weft_packet_text(in), 7, &rig->err), &rig->err);
    assert_ok(weft_task_module_process(module, &rig->err), &rig->err);
    WeftPacket *packet = weft_task_module_receive(module, 0);
    assert_ok(weft_packet_get_text(packet, &text, &rig->err), &rig->err);
    assert_string_equal(text, out);
    weft_packet_unref(packet);
    assert_null(weft_task_module_receive(module, 0));
}

#define PREMADE(output) NODE("x", "'meta_info': {'premodule_id': 3}, " PORTS("'in'", output))

static void test_a_module_made_ahead_serves_several_graphs(void **state)
{
    Rig *rig = *state;
    const char *graph = GRAPH("Pushdata", "'in'", PREMADE("'out'"));
    assert_ok(rig_create(rig, graph, &rig->err), &rig->err);
    assert_int_equal(weft_graph_check(rig->graph, &rig->err), WEFT_INVALID);
    assert_string_equal(rig->err.message,
                        "<text>:1:100: error: there is no type of node named 'premodule_3'\n"
                        "hint: make the module, and add it with weft_registry_add_task_module()");

    WeftTaskModule *module = make_module(rig, "label", "{'tag': 'x'}");
    assert_ok(weft_registry_add_task_module(rig->registry, "premodule_3", module, &rig->err),
              &rig->err);
    for (int i = 0; i < 2; i++) {
        rig_start(rig, graph);
        rig_send(rig, "in", "a b");
        assert_int_equal(weft_task_module_process(module, &rig->err), WEFT_INVALID);
        assert_string_equal(rig->err.message,
                            "label: a graph or another call is running this module");
        assert_string_equal(rig_finish(rig), "x0:a|x1:b");
    }
    assert_ok(
        rig_create(rig, GRAPH("Pushdata", "'in'", PREMADE("'out'") "," PREMADE("'b'")), &rig->err),
        &rig->err);
    assert_int_equal(weft_graph_start(rig->graph, &rig->err), WEFT_INVALID);
    assert_non_null(strstr(rig->err.message, "another node is running the module 'premodule_3'"));
    weft_graph_destroy(rig->graph);
    rig->graph = NULL;

    expect_call(rig, module, "c", "x0:c");
    weft_task_module_destroy(module);
    assert_string_equal(rig->events, "create reset reset reset");
    weft_registry_destroy(rig->registry);
    rig->registry = NULL;
    assert_string_equal(rig->events, "create reset reset reset close");
}

static void test_a_module_with_no_graph(void **state)
{
    Rig *rig = *state;
    WeftError *err = &rig->err;
    WeftTaskModule *module = make_module(rig, "label", "{'tag': 'x'}");
    expect_call(rig, module, "a", "x0:a");
    assert_int_equal(weft_task_module_reconfigure(module, "{\"tag\": 1}", err), WEFT_INVALID);
    assert_string_equal(err->message, "label: the option 'tag' must be text, but is 1");
    expect_call(rig, module, "b", "x1:b");
    assert_ok(weft_task_module_reconfigure(module, "{\"tag\": \"y\"}", err), err);
    expect_call(rig, module, "c", "y2:c");

    assert_ok(weft_task_module_send(module, 0, weft_packet_eof(), WEFT_TIME_UNSET, err), err);
    assert_int_equal(weft_task_module_send(module, 0, weft_packet_text(""), 0, err), WEFT_INVALID);
    assert_string_equal(err->message, "label: a packet follows the EOF of input 0");
    assert_int_equal(weft_task_module_process(module, err), WEFT_END);
    assert_int_equal(weft_task_module_process(module, err), WEFT_END);
    WeftPacket *last = weft_task_module_receive(module, 0);
    assert_true(weft_packet_is_eof(last));
    weft_packet_unref(last);

    assert_ok(weft_task_module_reset(module, err), err);
    assert_ok(weft_task_module_send(module, 0, weft_packet_text("poison"), 0, err), err);
    assert_int_equal(weft_task_module_process(module, err), WEFT_DAMAGED);
    assert_int_equal(weft_task_module_process(module, err), WEFT_INVALID);
    assert_ok(weft_task_module_reset(module, err), err);
    expect_call(rig, module, "d", "y0:d");
    weft_task_module_destroy(module);

    module = make_module(rig, "ask", "{}");
    expect_call(rig, module, "a", "to ask 5 a");
    assert_int_equal(weft_task_module_reconfigure(module, "{}", err), WEFT_UNSUPPORTED);
    weft_task_module_destroy(module);
}

static void test_failures(void **state)
{
    Rig *rig = *state;
    rig_start(rig,
              GRAPH("Pushdata", "'in'",
                    NODE("label", "'id': 2, 'option': {'tag': 'x'}, " PORTS("'in'", "'out'"))));
    rig_send(rig, "in", "poison");
    (void)weft_graph_close_input(rig->graph, NULL, NULL);
    expect_failure(rig, WEFT_DAMAGED, "label_2: it is poison");
    assert_string_equal(rig->events, "create close");

    rig_start(rig, GRAPH("Pushdata", "'in'", NODE("rogue", PORTS("'in'", "'out'"))));
    rig_send(rig, "in", "a");
    expect_failure(rig, WEFT_INVALID, "rogue: there is no output 7; the module has 1, from 0");

    WeftTaskModule *module = NULL;
    assert_ok(weft_registry_add_subgraph(rig->registry, "empty.json", "{\"nodes\": []}", &rig->err),
              &rig->err);
    const WeftTaskModuleDesc desc = {
        .struct_size = sizeof desc, .type = "empty", .registry = rig->registry};
    assert_int_equal(weft_task_module_create(&desc, &module, &rig->err), WEFT_INVALID);
    assert_string_equal(rig->err.message,
                        "'empty' is not a type of task module\nhint: run it in a graph");
    const WeftTaskTypeDesc idle = {.struct_size = sizeof idle, .name = "idle"};
    assert_int_equal(weft_registry_add_task_type(rig->registry, &idle, &rig->err), WEFT_INVALID);
    assert_string_equal(rig->err.message, "WeftTaskTypeDesc.process is not set");
}

static WeftStatus attempt_module(void *user, WeftError *err)
{
    Rig rig = {0};
    (void)user;
    WeftTaskModule *module = NULL;
    WeftStatus status = rig_add_types(&rig, err);
    const WeftTaskModuleDesc desc = {.struct_size = sizeof desc,
                                     .type = "label",
                                     .registry = rig.registry,
                                     .inputs = 1,
                                     .outputs = 1};
    if (status == WEFT_OK)
        status = weft_task_module_create(&desc, &module, err);
    if (status == WEFT_OK)
        status = weft_registry_add_task_module(rig.registry, "made", module, err);
    if (status == WEFT_OK)
        status = weft_task_module_send(module, 0, weft_packet_text("a"), 1, err);
    if (status == WEFT_OK)
        status = weft_task_module_send(module, 0, weft_packet_eof(), 2, err);
    if (status == WEFT_OK)
        status = weft_task_module_process(module, err);
    weft_task_module_destroy(module);
    weft_registry_destroy(rig.registry);
    return status == WEFT_END ? WEFT_OK : status;
}

static WeftStatus attempt_server(Rig *rig, size_t *results)
{
    WeftStatus status = rig_create(
        rig,
        GRAPH("Server", "'in'",
              NODE("pass_through", PORTS("'in'", "'a'")) "," NODE("label", PORTS("'a'", "'out'"))),
        &rig->err);
    if (status == WEFT_OK)
        status = weft_graph_start(rig->graph, &rig->err);
    for (int i = 0; i < 4 && status == WEFT_OK; i++)
        status =
            weft_graph_send(rig->graph, "in", i % 2 ? weft_packet_eof() : weft_packet_text("a"),
                            WEFT_TIME_UNSET, &rig->err);
    if (status == WEFT_OK)
        status = weft_graph_close_input(rig->graph, NULL, &rig->err);
    for (*results = 0; status == WEFT_OK; *results += status == WEFT_OK) {
        WeftPacket *packet = NULL;
        status = weft_poller_next(rig->out, WEFT_FOREVER, &packet, &rig->err);
        weft_packet_unref(packet);
    }
    if (status == WEFT_END)
        status = weft_graph_wait_done(rig->graph, WEFT_FOREVER, &rig->err);
    weft_graph_destroy(rig->graph);
    rig->graph = NULL;
    return status;
}

static void test_failing_allocations(void **state)
{
    test_each_allocation_failing(attempt_module, NULL);
    bool failed = true;
    for (int32_t number = 1; failed; number++) {
        size_t results = 0;
        test_fail_allocation(number);
        const WeftStatus status = attempt_server(*state, &results);
        failed = test_allocation_failed();
        assert_true(status == WEFT_OK ? results == 4 : failed && status == WEFT_NO_MEMORY);
    }
}

static WeftStatus put_lent(WeftTask *task, void *state, WeftError *err)
{
    (void)state;
    return weft_task_put(task, 0, weft_task_take(task, 0), 0, err);
}

static void test_an_input_is_only_lent(void **state)
{
    Rig *rig = *state;
    WeftError *err = &rig->err;
    const WeftTaskTypeDesc type = {sizeof type, "thief", .process = put_lent};
    assert_ok(weft_registry_add_task_type(rig->registry, &type, err), err);
    static const char message[] = "thief: weft_task_put() takes a reference, but was given an "
                                  "input, which is only lent\nhint: pass weft_packet_ref(input)";
    WeftTaskModule *module = make_module(rig, "thief", "{}");
    assert_ok(weft_task_module_send(module, 0, weft_packet_text("a"), 0, err), err);
    assert_int_equal(weft_task_module_process(module, err), WEFT_INVALID);
    assert_string_equal(err->message, message);
    weft_task_module_destroy(module);

    rig_start(rig, GRAPH("Pushdata", "'in'", NODE("thief", PORTS("'in'", "'out'"))));
    (void)weft_graph_send(rig->graph, "in", weft_packet_text("a"), 0, NULL);
    assert_int_equal(weft_graph_wait_done(rig->graph, WEFT_FOREVER, err), WEFT_INVALID);
    assert_string_equal(err->message, message);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(test_generator),
        rig_test(test_pushed_times_need_no_order),
        rig_test(test_a_placeholder_is_an_input_that_ends_at_once),
        rig_test(test_an_endless_source_stops_with_its_readers),
        rig_test(test_packets_wait_until_the_module_is_ready),
        rig_test(test_managers_line_packets_up),
        rig_test(test_a_clock_takes_the_nearest_packets),
        rig_test(test_a_server_keeps_jobs_apart),
        rig_test(test_a_server_drops_the_rest_of_a_job_that_is_done),
        rig_test(test_a_subgraph_takes_the_mode_of_its_graph),
        rig_test(test_callbacks),
        rig_test(test_a_module_made_ahead_serves_several_graphs),
        rig_test(test_a_module_with_no_graph),
        rig_test(test_an_input_is_only_lent),
        rig_test(test_failures),
        rig_test(test_failing_allocations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
