/* How a node is run: its calls, its times, its side packets, and what it may not do. */
#include <stdio.h>

#include "app/kit.h"

typedef WeftStatus (*NodeFn)(WeftContext *context, void *state, WeftError *err);

#define NODE_FN(name, ...)                                                                         \
    static WeftStatus name(WeftContext *context, void *state, WeftError *err)                      \
    {                                                                                              \
        (void)context, (void)state, (void)err;                                                     \
        __VA_ARGS__                                                                                \
    }

#define EMIT(value, time) weft_context_emit(context, 0, weft_packet_int(value), time, err)

NODE_FN(do_nothing, return WEFT_OK;)
NODE_FN(count_call, ++*(int *)weft_context_user(context); return WEFT_OK;)

static void add_type(Kit *kit, const WeftNodeTypeDesc *desc)
{
    assert_fine(weft_registry_add(kit->registry, desc, &kit->err));
}

static const char around_mine[] =
    "input_stream: 'in' node { calculator: 'Mine' input_stream: 'in' output_stream: 'out' }";

NODE_FN(emit_first, return EMIT(-1, -5);)
NODE_FN(add_up, int64_t value;
        const WeftStatus status = weft_packet_get_int(weft_context_input(context, 0), &value, err);
        *(int64_t *)state += value; return status;)
NODE_FN(emit_sum, return EMIT(*(int64_t *)state, 100);)

static void test_open_and_close_may_emit(void **state)
{
    Kit *kit = *state;
    add_type(kit, TYPE(.name = "Mine", .state_size = sizeof(int64_t), .open = emit_first,
                       .process = add_up, .close = emit_sum));
    kit_read(kit, around_mine);
    WeftPoller *poller = kit_poller(kit, "out");
    for (int run = 0; run < 2; run++) { /* Each run has a fresh state. */
        kit_start(kit);
        kit_send(kit, "in", 3, 0);
        kit_send(kit, "in", 4, 1);
        assert_fine(kit_finish(kit));
        assert_string_equal(kit_take(kit, poller), "-1@-5 7@100");
    }
}

static WeftStatus offset_contract(WeftContext *context, WeftError *err)
{
    (void)err;
    weft_context_declare(context, PORT(.kind = WEFT_INPUT));
    weft_context_declare(context, PORT(.kind = WEFT_OUTPUT));
    weft_context_set_timing(context, weft_context_user(context));
    return WEFT_OK;
}

static void test_offset_frees_consumers_of_a_silent_node(void **state)
{
    Kit *kit = *state;
    add_type(kit, TYPE(.name = "Mine", .user = TIMING(.has_offset = 1, .offset = -2),
                       .contract = offset_contract, .process = do_nothing));
    kit_read(kit, "input_stream: ['a', 'b']\n"
                  "node { calculator: 'Mine' input_stream: 'a' output_stream: 'silent' }\n"
                  "node { calculator: 'Relay' input_stream: 'silent' output_stream: 'later' }\n"
                  "node { calculator: 'Show' input_stream: ['later', 'b'] output_stream: 'out' }");
    WeftPoller *poller = kit_poller(kit, "out");
    kit_start(kit);
    for (int64_t time = 0; time < 6; time++)
        kit_send(kit, "b", time, time);
    assert_string_equal(kit_take(kit, poller), "");
    kit_send(kit, "a", 0, 3);
    assert_string_equal(kit_take(kit, poller), "-,0@0 -,1@1");
    assert_fine(weft_graph_advance_input(kit->graph, "a", 6, &kit->err));
    assert_string_equal(kit_take(kit, poller), "-,2@2 -,3@3");
    assert_fine(weft_graph_close_input(kit->graph, "a", &kit->err));
    assert_string_equal(kit_take(kit, poller), "-,4@4 -,5@5");
}

NODE_FN(emit_presence,
        return EMIT(weft_context_input(context, 0) != NULL, weft_context_time(context));)

static void test_process_bounds_calls_without_packets(void **state)
{
    Kit *kit = *state;
    add_type(kit, TYPE(.name = "Mine", .user = TIMING(.process_bounds = 1),
                       .contract = offset_contract, .process = emit_presence));
    kit_read(kit, around_mine);
    WeftPoller *poller = kit_poller(kit, "out");
    kit_start(kit);
    kit_send(kit, "in", 0, 3);
    assert_fine(weft_graph_advance_input(kit->graph, "in", 10, &kit->err));
    assert_string_equal(kit_take(kit, poller), "1@3 0@9");
    assert_fine(kit_finish(kit));
}

static WeftPoller *start_show(Kit *kit, const char *handler)
{
    (void)snprintf(kit->text, sizeof kit->text,
                   "input_stream: ['a', 'b', 'c']\n"
                   "node { calculator: 'Show' input_stream: ['a', 'b', 'c'] output_stream: 'out'\n"
                   "       input_stream_handler { input_stream_handler: %s } }",
                   handler);
    kit_read(kit, kit->text);
    WeftPoller *poller = kit_poller(kit, "out");
    kit_start(kit);
    return poller;
}

static void test_default_handler_lines_up_by_time(void **state)
{
    Kit *kit = *state;
    WeftPoller *poller = start_show(kit, "'DefaultInputStreamHandler'");
    kit_send(kit, "a", 1, 10);
    kit_send(kit, "b", 2, 10);
    assert_string_equal(kit_take(kit, poller), "");
    kit_send(kit, "c", 3, 20);
    assert_string_equal(kit_take(kit, poller), "1,2,-@10");
    assert_fine(kit_finish(kit));
    assert_string_equal(kit_take(kit, poller), "-,-,3@20");
}

static void test_immediate_handler_does_not_wait(void **state)
{
    Kit *kit = *state;
    WeftPoller *poller = start_show(kit, "'ImmediateInputStreamHandler'");
    kit_send(kit, "b", 2, 20);
    assert_string_equal(kit_take(kit, poller), "-,2,-@20");
    kit_send(kit, "a", 1, 10);
    assert_string_equal(kit_take(kit, poller), "1,-,-@10");
}

static void test_sync_sets_line_up_apart(void **state)
{
    Kit *kit = *state;
    WeftPoller *poller = start_show(kit, "'SyncSetInputStreamHandler' options {"
                                         "[mediapipe.SyncSetInputStreamHandlerOptions.ext] {"
                                         "sync_set { tag_index: [':0', ':1'] } } }");
    kit_send(kit, "a", 1, 10);
    kit_send(kit, "c", 3, 30);
    assert_string_equal(kit_take(kit, poller), "-,-,3@30");
    kit_send(kit, "b", 2, 10);
    assert_string_equal(kit_take(kit, poller), "1,2,-@10");
}

static void test_fixed_size_handler_keeps_the_newest(void **state)
{
    Kit *kit = *state;
    WeftPoller *poller = start_show(kit, "'FixedSizeInputStreamHandler'");
    for (int64_t time = 0; time < 5; time++) {
        kit_send(kit, "a", time, time);
        kit_send(kit, "b", time, time);
    }
    assert_fine(weft_graph_close_input(kit->graph, "c", &kit->err));
    assert_string_equal(kit_take(kit, poller), "4,4,-@4");
}

static void test_mux_handler_follows_its_last_input(void **state)
{
    Kit *kit = *state;
    WeftPoller *poller = start_show(kit, "'MuxInputStreamHandler'");
    kit_send(kit, "b", 7, 10);
    kit_send(kit, "c", 1, 10);
    assert_string_equal(kit_take(kit, poller), "-,7,1@10");
}

NODE_FN(make_side_late,
        return weft_context_set_side_output(context, 0, weft_packet_int(*(int64_t *)state), err);)

static const char late_side[] =
    "input_stream: ['terms', 'in']\n"
    "node { calculator: 'Mine' input_stream: 'terms' output_side_packet: 'sum' }\n"
    "node { calculator: 'Relay' input_side_packet: 'sum' output_side_packet: 'by' }\n"
    "node { calculator: 'Scale' input_stream: 'in' output_stream: 'out'\n"
    "       input_side_packet: 'BY:by' }\n";

static void test_late_side_packet_delays_open(void **state)
{
    Kit *kit = *state;
    add_type(kit, TYPE(.name = "Mine", .state_size = sizeof(int64_t), .process = add_up,
                       .close = make_side_late));
    kit_read(kit, late_side);
    WeftPoller *poller = kit_poller(kit, "out");
    WeftPacket *side;
    kit_start(kit);
    kit_send(kit, "in", 10, 0);
    kit_send(kit, "terms", 2, 0);
    kit_send(kit, "terms", 3, 1);
    assert_string_equal(kit_take(kit, poller), "");
    assert_refused(weft_graph_side_packet(kit->graph, "by", &side, &kit->err), WEFT_INVALID,
                   "the side packet 'by' has not been set so far");
    assert_fine(weft_graph_close_input(kit->graph, "terms", &kit->err));
    assert_string_equal(kit_take(kit, poller), "50@0");
    assert_fine(weft_graph_side_packet(kit->graph, "by", &side, &kit->err));
    assert_string_equal(weft_packet_type(side), "int");
    weft_packet_unref(side);
    assert_fine(kit_finish(kit));
}

static void test_side_packet_that_never_comes(void **state)
{
    Kit *kit = *state;
    add_type(kit, TYPE(.name = "Mine", .process = do_nothing));
    kit_read(kit, late_side);
    kit_start(kit);
    assert_refused(kit_finish(kit), WEFT_FAILED,
                   "Relay: cannot open, since the node 'Mine' closed without making the side "
                   "packet 'sum'");
}

static void test_node_that_waits_to_open_can_be_removed(void **state)
{
    Kit *kit = *state;
    add_type(kit, TYPE(.name = "Mine", .state_size = sizeof(int64_t), .process = add_up,
                       .close = make_side_late));
    kit_read(kit, late_side);
    WeftPoller *poller = kit_poller(kit, "out");
    kit_start(kit);
    kit_send(kit, "in", 10, 0);
    assert_fine(weft_graph_reset_node(kit->graph, "Scale", "{\"by\": 7}", &kit->err));
    assert_fine(weft_graph_remove_node(kit->graph, "Relay", &kit->err));
    assert_string_equal(kit_take(kit, poller), "70@0"); /* Its side input is optional. */
    assert_fine(kit_finish(kit));
}

NODE_FN(emit_header,
        return weft_context_emit(context, 0, weft_packet_ref(weft_context_header(context, 0)), 0,
                                 err);)

static void test_header_passes_a_node_that_opens_late(void **state)
{
    Kit *kit = *state;
    add_type(kit, TYPE(.name = "Late", .state_size = sizeof(int64_t), .process = add_up,
                       .close = make_side_late));
    add_type(kit, TYPE(.name = "Mine", .open = emit_header, .process = do_nothing));
    kit_read(kit, "input_stream: 'in'\n"
                  "node { calculator: 'Late' input_stream: 'in' output_side_packet: 's' }\n"
                  "node { calculator: 'Relay' input_stream: 'in' output_stream: 'b'\n"
                  "       input_side_packet: 's' }\n"
                  "node { calculator: 'Mine' input_stream: 'b' output_stream: 'out' }");
    WeftPoller *poller = kit_poller(kit, "out");
    assert_fine(weft_graph_set_header(kit->graph, "in", weft_packet_text("48 kHz"), &kit->err));
    kit_start(kit);
    assert_fine(kit_finish(kit));
    assert_string_equal(kit_take(kit, poller), "48 kHz@0");
}

NODE_FN(stop_at_five, return weft_context_time(context) == 5 ? WEFT_END : WEFT_OK;)

static void test_end_from_a_consumer_stops_the_sources(void **state)
{
    Kit *kit = *state;
    int closed = 0;
    add_type(kit,
             TYPE(.name = "Mine", .user = &closed, .process = stop_at_five, .close = count_call));
    kit_read(kit, "node { calculator: 'Count' output_stream: 'a' }\n"
                  "node { calculator: 'Relay' input_stream: 'a' output_stream: 'b' }\n"
                  "node { calculator: 'Mine' input_stream: 'b' }");
    kit_start(kit);
    assert_fine(kit_finish(kit));
    assert_int_equal(closed, 1);
}

NODE_FN(feed_back, const int64_t time = weft_context_time(context);
        return time < 3 ? EMIT(time, time + 1) : WEFT_OK;)

static void test_back_edge_closes_a_loop(void **state)
{
    Kit *kit = *state;
    add_type(kit, TYPE(.name = "Mine", .process = feed_back));
    kit_read(kit, "input_stream: 'in' input_stream_handler {"
                  "input_stream_handler: 'ImmediateInputStreamHandler' }");
    assert_fine(weft_graph_add_node(
        kit->graph,
        NODE(.type = "Mine", .inputs = "in back", .outputs = "out", .back_edges = "back"),
        &kit->err));
    assert_fine(weft_graph_add_node(
        kit->graph, NODE(.type = "Relay", .inputs = "out", .outputs = "back"), &kit->err));
    WeftPoller *poller = kit_poller(kit, "back");
    kit_start(kit);
    kit_send(kit, "in", 0, 0);
    assert_fine(kit_finish(kit));
    assert_string_equal(kit_take(kit, poller), "0@1 1@2 2@3");
}

NODE_FN(fail_silently, return WEFT_IO;)
NODE_FN(fail_aloud, return weft_error(err, WEFT_DAMAGED, "frame %d is cut short", 3);)
NODE_FN(repeat_time, EMIT(0, 5); EMIT(0, 5); return WEFT_OK;)
NODE_FN(emit_unset, return EMIT(0, WEFT_TIME_UNSET);)
NODE_FN(break_promise, weft_context_advance(context, 0, 9); return EMIT(0, 8);)
NODE_FN(follow_pre_stream, EMIT(0, WEFT_TIME_PRE_STREAM); return EMIT(0, 1);)
NODE_FN(late_post_stream, EMIT(0, 1); return EMIT(0, WEFT_TIME_POST_STREAM);)
NODE_FN(emit_after_end, weft_context_advance(context, 0, INT64_MAX); return EMIT(0, 1);)
NODE_FN(emit_text, return weft_context_emit(context, 0, weft_packet_text(""), 0, err);)
NODE_FN(emit_nowhere, return weft_context_emit(context, 1, weft_packet_int(0), 0, err);)
NODE_FN(emit_on_no_port,
        return weft_context_emit(context, WEFT_NO_PORT, weft_packet_int(0), 0, err);)
NODE_FN(emit_lent, return weft_context_emit(context, 0, weft_context_input(context, 0), 0, err);)
NODE_FN(late_header, return weft_context_set_header(context, 0, weft_packet_int(0), err);)
NODE_FN(late_declaration, weft_context_declare(context, PORT(.tag = "X")); return WEFT_OK;)

static void test_a_nodes_mistakes_end_the_run(void **state)
{
    Kit *kit = *state;
    static const struct {
        NodeFn process;
        WeftStatus status;
        const char *message;
    } cases[] = {
        {fail_silently, WEFT_IO, "n: 'process' failed, and did not say why"},
        {fail_aloud, WEFT_DAMAGED, "n: frame 3 is cut short"},
        {repeat_time, WEFT_INVALID,
         "n: the time on the stream 'b' does not rise: 5 comes after 5\n"
         "hint: give each packet a later time than the one before"},
        {emit_unset, WEFT_INVALID,
         "n: cannot send a packet on the stream 'b' at WEFT_TIME_UNSET, which is not a time\n"
         "hint: give it one in microseconds; only 'process' has an input time"},
        {break_promise, WEFT_INVALID,
         "n: cannot send a packet on the stream 'b' at 8, since it has promised none before 9\n"
         "hint: use a later time, or a lower bound or offset"},
        {follow_pre_stream, WEFT_INVALID,
         "n: cannot send a packet on the stream 'b' after one at WEFT_TIME_PRE_STREAM, which ends "
         "it\nhint: use another stream, or ordinary times"},
        {late_post_stream, WEFT_INVALID,
         "n: cannot send a packet on the stream 'b' at WEFT_TIME_POST_STREAM, after one at 1\n"
         "hint: such a packet must be the only one, so give it its own stream"},
        {emit_after_end, WEFT_INVALID,
         "n: cannot send a packet on the stream 'b', which has ended"},
        {emit_text, WEFT_INVALID,
         "n: cannot send text on the stream 'b', which carries int\n"
         "hint: send int, or change what the stream's nodes declare"},
        {emit_nowhere, WEFT_INVALID,
         "n: weft_context_emit() was given the output 1, but the node has only 1"},
        {emit_on_no_port, WEFT_INVALID,
         "n: weft_context_emit() was given WEFT_NO_PORT\n"
         "hint: use an optional output only if the graph has it"},
        {emit_lent, WEFT_INVALID,
         "n: weft_context_emit() takes a reference, but was given an input, which is only lent\n"
         "hint: pass weft_packet_ref(input)"},
        {late_header, WEFT_INVALID, "n: weft_context_set_header() cannot be called in 'process'"},
        {late_declaration, WEFT_INVALID, "n: weft_context_declare() cannot be called in 'process'"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        int closed = 0;
        char name[16];
        (void)snprintf(name, sizeof name, "Case%zu", i);
        add_type(kit, TYPE(.name = name, .user = &closed, .process = cases[i].process,
                           .close = count_call));
        kit_read(kit, "input_stream: 'a' "
                      "node { calculator: 'Scale' input_stream: 'b' output_stream: 'c' }");
        assert_fine(weft_graph_add_node(
            kit->graph, NODE(.type = name, .name = "n", .inputs = "a", .outputs = "b"), &kit->err));
        kit_start(kit);
        kit_send(kit, "a", 0, 0);
        assert_refused(kit_finish(kit), cases[i].status, cases[i].message);
        assert_int_equal(closed, 1);
    }
}

static WeftStatus emitting_contract(WeftContext *context, WeftError *err)
{
    assert_null(weft_context_input(context, 0));
    assert_null(weft_context_side_input(context, 0));
    return EMIT(0, 0);
}

static void test_contract_cannot_emit(void **state)
{
    Kit *kit = *state;
    add_type(kit, TYPE(.name = "Mine", .contract = emitting_contract, .process = do_nothing));
    kit_read(kit, around_mine);
    assert_refused(weft_graph_check(kit->graph, &kit->err), WEFT_INVALID,
                   "g.pbtxt:1:20: error: Mine: weft_context_emit() cannot be called in 'contract'");
}

static void test_failed_open_closes_only_what_opened(void **state)
{
    Kit *kit = *state;
    int good = 0, bad = 0;
    add_type(kit, TYPE(.name = "Good", .user = &good, .process = do_nothing, .close = count_call));
    add_type(kit, TYPE(.name = "Bad", .user = &bad, .open = fail_silently, .process = do_nothing,
                       .close = count_call));
    kit_read(kit, "node { calculator: 'Good' output_stream: 'a' }"
                  "node { calculator: 'Bad' input_stream: 'a' output_stream: 'b' }"
                  "node { calculator: 'Good' input_stream: 'b' }");
    assert_refused(weft_graph_start(kit->graph, &kit->err), WEFT_IO,
                   "Bad: 'open' failed, and did not say why");
    assert_int_equal(good, 1);
    assert_int_equal(bad, 0);
}

static WeftStatus read_options(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    const char *text = NULL;
    int64_t whole = 0, unset = 9;
    double real = 0;
    int flag = 0;
    if (weft_context_option_text(context, "a.b", &text, err) ||
        weft_context_option_int(context, "x.y", &whole, err) ||
        weft_context_option_int(context, "a.none", &unset, err) ||
        weft_context_option_float(context, "x.y", &real, err) ||
        weft_context_option_bool(context, "on", &flag, err))
        return err->status;
    return weft_error(err, WEFT_FAILED, "%s %d %d %g %d %s", text, (int)whole, (int)unset, real,
                      flag, weft_context_options(context));
}

static void test_options_are_read_by_path(void **state)
{
    Kit *kit = *state;
    add_type(kit, TYPE(.name = "Mine", .open = read_options));
    kit_read(kit, NULL);
    assert_fine(weft_graph_add_node(
        kit->graph,
        NODE(.type = "Mine", .options = "{\"a\": {\"b\": \"c\"}, \"x.y\": 2, \"on\": 1}"),
        &kit->err));
    assert_refused(weft_graph_start(kit->graph, &kit->err), WEFT_FAILED,
                   "Mine: c 2 9 2 1 {\"a\":{\"b\":\"c\"},\"x.y\":2,\"on\":1}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(test_open_and_close_may_emit),
        KIT_TEST(test_offset_frees_consumers_of_a_silent_node),
        KIT_TEST(test_process_bounds_calls_without_packets),
        KIT_TEST(test_default_handler_lines_up_by_time),
        KIT_TEST(test_immediate_handler_does_not_wait),
        KIT_TEST(test_sync_sets_line_up_apart),
        KIT_TEST(test_fixed_size_handler_keeps_the_newest),
        KIT_TEST(test_mux_handler_follows_its_last_input),
        KIT_TEST(test_late_side_packet_delays_open),
        KIT_TEST(test_side_packet_that_never_comes),
        KIT_TEST(test_node_that_waits_to_open_can_be_removed),
        KIT_TEST(test_header_passes_a_node_that_opens_late),
        KIT_TEST(test_end_from_a_consumer_stops_the_sources),
        KIT_TEST(test_back_edge_closes_a_loop),
        KIT_TEST(test_a_nodes_mistakes_end_the_run),
        KIT_TEST(test_contract_cannot_emit),
        KIT_TEST(test_failed_open_closes_only_what_opened),
        KIT_TEST(test_options_are_read_by_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
