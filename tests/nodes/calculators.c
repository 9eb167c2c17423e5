/* MediaPipe's calculators and input handlers, against results worked out from its documented rules.
 * tests/conformance compares those that its wheel holds with the real ones. */
#include <string.h>

#include "base/error.h"
#include "nodes/transcript.h"
#include "support/test.h"

#define NODE(type, fields) "node { calculator: '" type "Calculator' " fields " }\n"
#define HANDLER(name, options)                                                                     \
    " input_stream_handler { input_stream_handler: '" name "InputStreamHandler' " options " }"
#define OPTIONS_OF(name, fields)                                                                   \
    "options { [mediapipe." name "InputStreamHandlerOptions.ext] { " fields " } }"
/* Shows the bound of `stream`: a packet sent to `probe` comes out of `seen` once it has passed. */
#define PROBE(stream)                                                                              \
    "input_stream: 'probe'" NODE("PassThrough", "input_stream: ['probe', '" stream                 \
                                                "'] output_stream: ['seen', 'unused']")

static void test_pass_through(void **state)
{
    (void)state;
    assert_transcript("input_stream: ['a', 'b']" NODE(
                          "PassThrough", "input_stream: ['a', 'B:b'] output_stream: ['B:y', 'x']"
                                         "input_side_packet: 'S:s' output_side_packet: 'S:t'"),
                      "x y",
                      "$s=hello ?t [?hello] a:1=10 b:2=two [x:1=10] a>3 [y:2=two] a. b:3=true "
                      "[y:3=true] b. [x.] [y.]");
    assert_transcript(
        "input_stream: 'a'" NODE("PassThrough", "input_stream: 'a' output_stream: 'x'") PROBE("x"),
        "seen", "probe:5=1 a>5 a>6 [seen:5=1]");
}

#define GATE(fields)                                                                               \
    "input_stream: ['a', 'c']" NODE(                                                               \
        "Gate", "input_stream: 'a' output_stream: ['x', 'STATE_CHANGE:change'] " fields)

static void test_gate(void **state)
{
    (void)state;
    assert_transcript(GATE("input_stream: 'ALLOW:c'"), "x change",
                      "a:1=1 c:1=true [x:1=1] a:2=2 c:2=false [change:2=false] a:3=3 c:4=true "
                      "a:4=4 [x:4=4] [change:4=true]");
    assert_transcript(GATE("input_stream: 'DISALLOW:c' options { empty_packets_as_allow: 1 "
                           "initial_gate_state: GATE_DISALLOW }"),
                      "x change", "a:1=1 c:2=true [x:1=1] [change:1=true] a:2=2 [change:2=false]");
    assert_transcript(GATE("options { allow: true initial_gate_state: 2 }"), "x change",
                      "a:1=1 [x:1=1]");
    assert_transcript(GATE("input_side_packet: 'DISALLOW:s'"), "x", "$s=true a:1=1 [x.] a:2=2");
    assert_transcript(GATE("") PROBE("x"), "x seen", "probe:1=0 a:1=1 [seen:1=0]");
}

#define MUX(fields)                                                                                \
    "input_stream: ['a', 'b', 's']" NODE(                                                          \
        "Mux", "input_stream: ['INPUT:0:a', 'INPUT:1:b'] output_stream: 'OUTPUT:x' " fields)

static void test_mux(void **state)
{
    (void)state;
    assert_transcript(MUX("input_stream: 'SELECT:s'"), "x",
                      "s:1=1 b:1=10 [x:1=10] a:1=1 a:2=2 s:2=0 [x:2=2] s:3=1 s:4=0 a:4=4 b>4 "
                      "[x:4=4] s. [x.]");
    assert_transcript(MUX("input_stream: 'SELECT:s'") PROBE("x"), "seen",
                      "probe:1=0 probe:4=0 s:1=0 a>2 [seen:1=0] s>5 [seen:4=0]");
    assert_transcript(MUX("input_stream: 'SELECT:s'" HANDLER("Default", "")), "x",
                      "s:1=1 b:1=10 a:1=1 [x:1=10]");
    assert_transcript(MUX("input_side_packet: 'SELECT:n'"), "x", "$n=1 a:1=1 b:1=10 [x:1=10]");
    assert_transcript(MUX("input_stream: 'SELECT:s'"), "x",
                      "s:1=2 [!MuxCalculator: SELECT is 2, but the INPUT streams are numbered 0 to "
                      "1]");
}

static const char demux_then_mux[] = "input_stream: 'a'" NODE(
    "RoundRobinDemux", "input_stream: 'a' output_stream: "
                       "['OUTPUT:0:p', 'OUTPUT:1:q', 'SELECT:s']")
    NODE("Mux", "input_stream: ['INPUT:0:p', 'INPUT:1:q', 'SELECT:s'] output_stream: 'OUTPUT:x'");

static void test_demux_and_merge(void **state)
{
    (void)state;
    assert_transcript(demux_then_mux, "p q s x",
                      "a:1=7 [p:1=7] [s:1=0] [x:1=7] a:5=8 [q:5=8] [s:5=1] [x:5=8] "
                      "a:6=9 [p:6=9] [s:6=0] [x:6=9]");
    assert_transcript(
        "input_stream: ['a', 'b']" NODE("Merge", "input_stream: ['a', 'b'] output_stream: 'x'"),
        "x", "b:1=one a:2=2 [x:1=one] b:2=two [x:2=2] b:3=three a. [x:3=three] b. [x.]");
}

#define CLONER(tick, options)                                                                      \
    "input_stream: ['a', 'b', 't']" NODE(                                                          \
        "PacketCloner", "input_stream: ['a', 'b', '" tick "'] "                                    \
                        "output_stream: ['x', 'y'] options {" options "}") PROBE("y")

static void test_packet_cloner(void **state)
{
    (void)state;
    assert_transcript(CLONER("t", ""), "x y seen",
                      "probe:2=0 a:1=1 a. t:2=0 b:3=30 [x:2=1] [seen:2=0] b:4=40 b. "
                      "t:4=0 [x:4=1] [y:4=40] t:9=0 [x:9=1] [y:9=40] probe:11=0 t>12 [seen:11=0]");
    assert_transcript(CLONER("TICK:t", "output_only_when_all_inputs_received: true"), "x y seen",
                      "probe:2=0 a:1=1 a. t:2=0 b>3 b:3=30 t:3=0 [x:3=1] [y:3=30] [seen:2=0]");
    assert_transcript(CLONER("TICK:t", "output_packets_only_when_all_inputs_received: true"),
                      "x y seen", "probe:2=0 a:1=1 a. t:2=0 b>3 [seen:2=0]");
}

#define LOOPBACK(loop)                                                                             \
    NODE("PreviousLoopback", "input_stream: ['MAIN:a', 'LOOP:" loop "'] "                          \
                             "output_stream: 'PREV_LOOP:x' "                                       \
                             "input_stream_info { tag_index: 'LOOP' back_edge: true }")

static const char first_for_ever[] =
    "input_stream: 'a'" LOOPBACK("y") NODE("Merge", "input_stream: ['x', 'a'] output_stream: 'y'");

static void test_previous_loopback(void **state)
{
    (void)state;
    assert_transcript("input_stream: ['a', 'l']" LOOPBACK("l") PROBE("x"), "x seen",
                      "probe:1=0 a:1=0 [seen:1=0] a:2=0 l:1=10 [x:2=10] probe:5=0 a:5=0 "
                      "l:3=30 [seen:5=0] l:5=50 a:6=0 [x:6=50]");
    assert_transcript(first_for_ever, "y", "a:1=7 [y:1=7] a:2=8 [y:2=7] a:3=9 [y:3=7] a. [y.]");
}

#define LIMITER(fields)                                                                            \
    "input_stream: ['a', 'b', 'f', 'o']" NODE(                                                     \
        "FlowLimiter", "input_stream: ['a', 'b', 'FINISHED:f', 'OPTIONS:o'] "                      \
                       "output_stream: ['x', 'y', 'ALLOW:ok'] " fields)

static void test_flow_limiter(void **state)
{
    (void)state;
    assert_transcript(LIMITER(""), "x y ok",
                      "b:1=10 b:2=20 a:1=1 [x:1=1] [y:1=10] [ok:1=true] a:2=2 [ok:2=false] f:1=0 "
                      "a:4=4 [x:4=4] [ok:4=true] b:3=30 b:4=40 [y:4=40] a. [x.] [ok.] b. [y.]");
    assert_transcript(LIMITER("options { max_in_queue: 1 }"), "x",
                      "a:1=1 [x:1=1] a:2=2 a:3=3 a. f>2 [x:3=3] [x.]");
    assert_transcript(LIMITER("options { in_flight_timeout: 10 }"), "x",
                      "a:1=1 [x:1=1] a:11=2 a:12=3 [x:12=3]");
    assert_transcript(LIMITER("input_side_packet: 'MAX_IN_FLIGHT:n'"), "x",
                      "$n=2 a:1=1 [x:1=1] a:2=2 [x:2=2] a:3=3 o:3={\"max_in_flight\":3} a:4=4 "
                      "[x:4=4] a:5=5");
}

static const char constants[] = NODE(
    "ConstantSidePacket",
    "output_side_packet: ['PACKET:0:i', 'PACKET:1:f', 'PACKET:2:b', 'PACKET:3:s', 'PACKET:4:v', "
    "'PACKET:5:m'] options { packet { int_value: -0x10 } packet { float_value: 0.25f } "
    "packet { bool_value: 1 } packet { string_value: 'hi' } "
    "packet { int_vector_value { int_value: 3 } } "
    "packet { time_series_header_value { num_channels: 2 } } }");

static void test_constants(void **state)
{
    (void)state;
    assert_transcript(constants, "",
                      "?i [?-16] ?f [?0.25] ?b [?true] ?s [?hi] ?v [?[3]] "
                      "?m [?{\"num_channels\":2}]");
}

#define COUNTER(sides) NODE("CountingSource", "output_stream: 'x' input_side_packet: [" sides "]")

static void test_counting_source(void **state)
{
    (void)state;
    assert_transcript(COUNTER("'MAX_COUNT:n', 'BATCH_SIZE:n', 'INITIAL_VALUE:v', 'INCREMENT:i'"),
                      "x", "$n=2 $v=-3 $i=5 [x:-3=-3] [x:2=2] [x:7=7] [x:12=12] [x.]");
    assert_transcript(COUNTER("'MAX_COUNT:n'"), "x", "$n=0 [x.]");
    assert_transcript(COUNTER("'ERROR_COUNT:n'"), "",
                      "$n=3 [!CountingSourceCalculator: expected error, as ERROR_COUNT asks]");
    assert_transcript(COUNTER("'MAX_COUNT:n', 'ERROR_ON_OPEN:e'"), "",
                      "$n=3 $e=true [!CountingSourceCalculator: expected error, as ERROR_ON_OPEN "
                      "asks]");
    assert_transcript(COUNTER("'MAX_COUNT:n'"), "",
                      "$n=-1 [!CountingSourceCalculator: the side packet MAX_COUNT is -1, but must "
                      "be at least 0]");
}

#define THREE(handler)                                                                             \
    "input_stream: ['a', 'b', 'c']" NODE(                                                          \
        "PassThrough", "input_stream: ['a', 'b', 'c'] output_stream: ['x', 'y', 'z']" handler)

static void test_handlers(void **state)
{
    (void)state;
    assert_transcript(THREE(HANDLER("Immediate", "")), "x y z",
                      "a:1=1 [x:1=1] c:2=2 [z:2=2] b:3=3 [y:3=3]");
    assert_transcript(
        THREE(HANDLER("SyncSet", OPTIONS_OF("SyncSet", "sync_set { tag_index: [':0', ':2'] }"))),
        "x y z", "b:1=1 [y:1=1] a:2=2 c:2=3 [x:2=2] [z:2=3]");
    assert_transcript(THREE(HANDLER("FixedSize", "")), "x y z",
                      "c. a:1=1 a:2=2 a:3=3 b:3=30 [x:3=3] [y:3=30]");
}

static void test_faults_are_found_before_the_run(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {GATE("options { alow: true }"), "there is no option 'alow'; did you mean 'allow'?"},
        {GATE("options { allow: 2 }"), "the option 'allow' takes true or false"},
        {GATE("options { initial_gate_state: OPEN }"),
         "takes UNSPECIFIED, GATE_UNINITIALIZED, GATE_ALLOW or GATE_DISALLOW"},
        {GATE("input_stream: ['ALLOW:c', 'DISALLOW:c']"), "it has more than one control"},
        {GATE("input_stream: 'c'"), "it passes on 2 of its inputs, but has 1 output for them"},
        {MUX("input_stream: 'SELECT:s' options { x: 1 }"), "there is no option 'x'"},
        {MUX(""), "lacks its input tagged SELECT"},
        {LIMITER("options { max_in_flight: 1.5 }"), "takes one whole number from 0 to 2147483647"},
        {COUNTER(""), "lacks its side input tagged MAX_COUNT"},
        {"input_stream: 'a'" NODE("PassThrough", "input_stream: 'A:a' output_stream: 'B:x'"),
         "'x' leaves on the port B:0, where nothing comes in"},
        {NODE("ConstantSidePacket", "output_side_packet: 'PACKET:p'"),
         "the packets in its options 0"},
        {NODE("ConstantSidePacket",
              "output_side_packet: 'PACKET:p' options {packet {in_value: 1}}"),
         "did you mean 'int_value'?"},
        {GATE("input_side_packet: 'ALLOW:p'")
             NODE("ConstantSidePacket",
                  "output_side_packet: 'PACKET:p' options {packet {int_value: 1}}"),
         "bool"},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        WeftGraph *graph;
        WeftError err;
        const WeftGraphDesc desc = {.struct_size = sizeof desc, .text = cases[i][0]};
        assert_ok(weft_graph_create(&desc, &graph, &err), &err);
        if (weft_graph_check(graph, &err) != WEFT_INVALID || !strstr(err.message, cases[i][1]))
            fail_msg("%s\nwanted \"%s\" in: %s", cases[i][0], cases[i][1], err.message);
        weft_graph_destroy(graph);
    }
}

static void test_allocations_may_fail(void **state)
{
    (void)state;
    static const Transcript runs[] = {
        {constants, "", "?v"},
        {first_for_ever, "y", "a:1=7 a:2=8 a."},
        {demux_then_mux, "x", "a:1=7 a."},
        {CLONER("t", ""), "x", "a:1=1 b:1=1 t:1=0 a. b. t:2=0"},
        {LIMITER("options { max_in_queue: 1 }"), "x", "a:1=1 b:1=1 a:2=2 a:3=3 f:1=0"},
    };
    for (size_t i = 0; i < WEFT_COUNT(runs); i++)
        assert_transcript_survives_allocations(&runs[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pass_through),
        cmocka_unit_test(test_gate),
        cmocka_unit_test(test_mux),
        cmocka_unit_test(test_demux_and_merge),
        cmocka_unit_test(test_packet_cloner),
        cmocka_unit_test(test_previous_loopback),
        cmocka_unit_test(test_flow_limiter),
        cmocka_unit_test(test_constants),
        cmocka_unit_test(test_counting_source),
        cmocka_unit_test(test_handlers),
        cmocka_unit_test(test_faults_are_found_before_the_run),
        cmocka_unit_test(test_allocations_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
