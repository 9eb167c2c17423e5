/* PacketResamplerCalculator, against times worked out by its rules and the laws of its jitter. */
#include <stdio.h>

#include "base/error.h"
#include "nodes/transcript.h"
#include "support/test.h"

#define RESAMPLER(fields)                                                                          \
    "input_stream: ['a', 'h'] node { calculator: 'PacketResamplerCalculator' " fields " }"
/* A period is 100. */
#define PLAIN(options)                                                                             \
    RESAMPLER("input_stream: 'a' output_stream: 'x' options { frame_rate: 1e4 " options " }")

static void test_the_nearest_packet_stands_for_each_period(void **state)
{
    (void)state;
    assert_transcript(PLAIN(""), "x",
                      "a:10=1 [x:10=1] a:50=2 a:100=3 a:130=4 [x:110=3] a:200=5 a:220=6 [x:210=6] "
                      "a:480=7 [x:310=6] [x:410=6] a. [x:510=7] [x.]");
    assert_transcript(PLAIN("flush_last_packet: false"), "x", "a:0=1 [x:0=1] a:70=2 a. [x.]");
    assert_transcript(PLAIN("base_timestamp: 1005"), "x", "a:-70=1 [x:-95=1] a:10=2 [x:5=2]");
    assert_transcript(PLAIN("base_timestamp: 0"), "x", "a:80=1 a:130=2 [x:100=1]");
    assert_transcript(PLAIN("start_time: 120 end_time: 290"), "x", "a:0=1 a:500=2 [x:200=1]");
    assert_transcript(PLAIN("start_time: 120 end_time: 290 round_limits: true"), "x",
                      "a:0=1 a:500=2 [x:100=1] [x:200=1] [x:300=1]");
    assert_transcript(RESAMPLER("input_stream: 'a' output_stream: 'x' options { frame_rate: 30 }"),
                      "x", "a:0=1 [x:0=1] a:100000=2 [x:33333=1] [x:66667=1] [x:100000=2]");
}

static const char with_headers[] = RESAMPLER(
    "input_stream: ['DATA:a', 'VIDEO_HEADER:h'] output_stream: ['DATA:x', 'VIDEO_HEADER:y'] "
    "input_side_packet: 'OPTIONS:o' options { frame_rate: 1 use_input_frame_rate: true }");

static void test_headers(void **state)
{
    (void)state;
    assert_transcript(with_headers, "x y",
                      "$o={\"max_frame_rate\":1000} h:pre={\"width\":8,\"frame_rate\":5000} h. "
                      "a:0=1 [x:0=1] [y:pre={\"width\":8,\"frame_rate\":1000.0}] [y.] "
                      "a:1000=2 [x:1000=2]");
    assert_transcript(
        PLAIN(
            "output_header: UPDATE_VIDEO_HEADER") "node { calculator: 'PacketResamplerCalculator' "
                                                  "input_stream: 'x' output_stream: ['y', "
                                                  "'VIDEO_HEADER:z'] "
                                                  "options { frame_rate: 5 output_header: "
                                                  "UPDATE_VIDEO_HEADER } }",
        "z", "^a={\"width\":8} a:0=1 [z:pre={\"width\":8,\"frame_rate\":5.0}] [z.]");
    assert_transcript_survives_allocations(
        &(Transcript){with_headers, "x", "$o={} h:pre={\"frame_rate\":5} h. a:0=1 a:150000=2 a."});
}

static void test_bad_options(void **state)
{
    (void)state;
    assert_transcript(
        PLAIN("jitter: 0.5"), "",
        "[!g:1:26: error: PacketResamplerCalculator: jitter and reproducible_sampling "
        "need a seed\nhint: add input_side_packet: \"SEED:seed\"]");
    assert_transcript(
        with_headers, "",
        "$o={\"frame_rate\":0} [!PacketResamplerCalculator: frame_rate is 0, but must "
        "be from 0.000001 to 1000000\nhint: write options { frame_rate: 30 }]");
}

enum { PERIOD = 100, MOST_SAMPLES = 2048 };

typedef struct Samples {
    int64_t times[MOST_SAMPLES], sources[MOST_SAMPLES];
    size_t count;
} Samples;

static WeftStatus collect(void *user, WeftPacket *packet, WeftError *err)
{
    Samples *samples = user;
    if (samples->count == MOST_SAMPLES)
        return weft_error(err, WEFT_FAILED, "too many samples");
    samples->times[samples->count] = weft_packet_time(packet);
    return weft_packet_get_int(packet, &samples->sources[samples->count++], err);
}

/* Sends packets that hold their own times: `from`, and on by `step` while they are below `to`. */
static void resample(const char *options, const char *seed, int64_t from, int64_t step, int64_t to,
                     Samples *samples)
{
    char text[512];
    snprintf(text, sizeof text,
             RESAMPLER("input_stream: 'a' output_stream: 'x' input_side_packet: 'SEED:s' "
                       "options { frame_rate: 1e4 %s }"),
             options);
    WeftGraph *graph;
    WeftError err;
    samples->count = 0;
    assert_ok(
        weft_graph_create(&(WeftGraphDesc){.struct_size = sizeof(WeftGraphDesc), .text = text},
                          &graph, &err),
        &err);
    assert_ok(weft_graph_add_callback(graph, "x", collect, samples, &err), &err);
    assert_ok(weft_graph_set_side_packet(graph, "s", weft_packet_text(seed), &err), &err);
    assert_ok(weft_graph_start(graph, &err), &err);
    for (int64_t time = from; time < to; time += step)
        assert_ok(weft_graph_send(graph, "a", weft_packet_int(time), time, &err), &err);
    assert_ok(weft_graph_close_input(graph, NULL, &err), &err);
    assert_ok(weft_graph_wait_done(graph, WEFT_FOREVER, &err), &err);
    weft_graph_destroy(graph);
}

static void test_a_long_gap_is_filled(void **state)
{
    (void)state;
    static Samples got;
    resample("", "", 0, 1000 * PERIOD, 1000 * PERIOD + 1, &got);
    assert_int_equal(got.count, 1001);
    for (size_t i = 0; i < got.count; i++)
        assert_true(got.times[i] == (int64_t)i * PERIOD && (got.sources[i] == 0) == (i < 1000));
}

static void test_jitter(void **state)
{
    (void)state;
    static Samples got, other;
    resample("jitter: 0.3", "one", 0, 10, 200 * PERIOD, &got);
    assert_in_range(got.count, 190, 210);
    int64_t least = PERIOD, most = PERIOD;
    for (size_t i = 1; i < got.count; i++) {
        least = WEFT_MIN(least, got.times[i] - got.times[i - 1]);
        most = WEFT_MAX(most, got.times[i] - got.times[i - 1]);
        assert_int_equal(got.sources[i], (got.times[i] + 5) / 10 * 10);
    }
    assert_in_range(least, 70, 75);
    assert_in_range(most, 125, 130);
    resample("jitter: 0.3", "two", 0, 10, 200 * PERIOD, &other);
    assert_memory_not_equal(got.times, other.times, 100 * sizeof(int64_t));
}

static void test_reflected_jitter_samples_each_period_once(void **state)
{
    (void)state;
    static const char *const modes[] = {"jitter: 1 jitter_with_reflection: true",
                                        "jitter: 0.9 reproducible_sampling: true"};
    static Samples got;
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(20); round++) {
        char seed[16];
        snprintf(seed, sizeof seed, "%d", test_between(&random, 0, 99999));
        const int64_t step = test_between(&random, 5, 95), packets = test_between(&random, 1, 60);
        resample(modes[round % 2], seed, 0, step, packets * step, &got);
        assert_int_equal(got.count, (packets - 1) * step / PERIOD + 1);
        for (size_t i = 0; i < got.count; i++)
            assert_int_equal(got.times[i] / PERIOD, i);
        resample("jitter: 0.5", seed, 0, 1, 3, &got);
        assert_int_equal(got.count, 1);
    }
}

static void test_reproducible_times_do_not_depend_on_the_start(void **state)
{
    (void)state;
    static Samples whole, part;
    const char *options = "jitter: 0.5 reproducible_sampling: true";
    resample(options, "seed", 0, 50, 400 * PERIOD, &whole);
    resample(options, "seed", 300 * PERIOD + 40, 30, 400 * PERIOD, &part);
    assert_int_equal(part.count, 100);
    assert_memory_equal(part.times, whole.times + 300, 100 * sizeof(int64_t));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_nearest_packet_stands_for_each_period),
        cmocka_unit_test(test_headers),
        cmocka_unit_test(test_bad_options),
        cmocka_unit_test(test_a_long_gap_is_filled),
        cmocka_unit_test(test_jitter),
        cmocka_unit_test(test_reflected_jitter_samples_each_period_once),
        cmocka_unit_test(test_reproducible_times_do_not_depend_on_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
