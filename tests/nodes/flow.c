/* Trimming, constant rate and pacing. Frame i is filled with the value i. */
#include "nodes/core/flow.h"
#include "nodes/frames.h"

static TestFrames in, out;
static WeftError err;

static int release_frames(void **state)
{
    (void)state;
    test_frames_release(&in);
    test_frames_release(&out);
    return 0;
}

static void make_frames(const int64_t *times, size_t count, int64_t duration)
{
    release_frames(NULL);
    for (size_t i = 0; i < count; i++)
        test_frames_append(&in, test_video_format("gray", 1, 1), (uint8_t)i,
                           times ? times[i] : (int64_t)i, duration);
}

static const char *trimmed(WeftTrimDesc desc)
{
    WeftNetwork *graph = test_graph(1);
    WeftNode *node;
    test_frames_release(&out);
    WeftStream *stream = test_frames_send(graph, &in, (WeftRational){1, 25});
    assert_ok(weft_trim_add(graph, stream, &desc, &node, &err), &err);
    test_frames_collect(graph, node, &out);
    assert_ok(weft_network_run(graph, &err), &err);
    weft_network_destroy(graph);
    return test_frames_describe(&out, true);
}

static void test_trim_reads_no_more_than_it_needs(void **state)
{
    (void)state;
    make_frames(NULL, 10, 1);
    assert_string_equal(trimmed((WeftTrimDesc){.has_count = true, .count = 2}), "0@0 1@1");
    assert_int_equal(in.next, 2);
    assert_string_equal(trimmed((WeftTrimDesc){.has_count = true}), "");
    assert_int_equal(in.next, 0);
    const WeftTrimDesc span = {
        .has_start = true, .start = 3, .has_end = true, .end = 6, .shift = -3};
    assert_string_equal(trimmed(span), "3@0 4@1 5@2");
    assert_int_equal(in.next, 6);
}

static void test_repeated_and_reversed_times_pass_unchanged(void **state)
{
    (void)state;
    make_frames((const int64_t[]){4, 4, 2, 9}, 4, 1);
    assert_string_equal(trimmed((WeftTrimDesc){.shift = 1}), "0@5 1@5 2@3 3@10");
}

static WeftStatus convert(WeftRational time_base, WeftRateDesc desc)
{
    WeftNetwork *graph = test_graph(2);
    WeftNode *node;
    test_frames_release(&out);
    assert_ok(weft_rate_add(graph, test_frames_send(graph, &in, time_base), &desc, &node, &err),
              &err);
    test_frames_collect(graph, node, &out);
    const WeftStatus status = weft_network_run(graph, &err);
    uint64_t repeated, dropped;
    weft_rate_counts(node, &repeated, &dropped);
    if (status == WEFT_OK)
        assert_int_equal(in.count + repeated - dropped, out.count);
    weft_network_destroy(graph);
    return status;
}

static void test_rate_keeps_the_frames_that_ffmpeg_keeps(void **state)
{
    (void)state;
    /* From FFmpeg 9: -f rawvideo -framerate FROM -i 13_FRAMES -r TO -fps_mode cfr. */
    static const struct {
        WeftRational from;
        int32_t to;
        const char *frames;
    } cases[] = {
        {{25, 1}, 25, "0 1 2 3 4 5 6 7 8 9 10 11 12"},
        {{25, 1}, 10, "0 1 2 4 7 9 12"},
        {{25, 1}, 30, "0 1 2 2 3 4 5 6 7 7 8 9 10 11 12 12"},
        {{50, 1}, 25, "0 1 2 3 5 7 9 11"},
        {{30000, 1001}, 25, "0 1 2 3 4 5 6 7 8 9 10 11"},
        {{24, 1}, 60, "0 0 1 1 1 2 2 3 3 3 4 4 5 5 5 6 6 7 7 7 8 8 9 9 9 10 10 11 11 11 12 12"},
    };
    for (size_t i = 0; i < 2 * WEFT_COUNT(cases); i++) {
        const WeftRational from = cases[i / 2].from;
        make_frames(NULL, 13, (int64_t)i % 2);
        const WeftRateDesc desc = {.rate = {cases[i / 2].to, 1}, .input_rate = from};
        assert_ok(convert((WeftRational){from.den, from.num}, desc), &err);
        assert_string_equal(test_frames_describe(&out, false), cases[i / 2].frames);
    }
}

static void test_rate_fills_gaps(void **state)
{
    (void)state;
    const WeftRational base = {1, 25}, rate = {25, 1};
    make_frames((const int64_t[]){2, 3, 7, 8}, 4, 1);
    assert_ok(convert(base, (WeftRateDesc){.rate = rate}), &err);
    assert_string_equal(test_frames_describe(&out, true), "0@0 0@1 0@2 1@3 1@4 1@5 2@6 2@7 3@8");
    assert_ok(convert(base, (WeftRateDesc){.rate = rate, .keep_start = true}), &err);
    assert_string_equal(test_frames_describe(&out, true), "0@2 1@3 1@4 1@5 2@6 2@7 3@8");

    make_frames((const int64_t[]){0, 25000000}, 2, 1);
    assert_int_equal(convert(base, (WeftRateDesc){.rate = rate}), WEFT_DAMAGED);
}

static void test_pace_is_never_early(void **state)
{
    (void)state;
    make_frames((const int64_t[]){-5, 5, 25}, 3, 1);
    WeftNetwork *graph = test_graph(2);
    WeftNode *node;
    WeftStream *stream = test_frames_send(graph, &in, (WeftRational){1, 1000});
    assert_ok(weft_pace_add(graph, stream, &node, &err), &err);
    test_frames_collect(graph, node, &out);
    const int64_t start = weft_clock_ns();
    assert_ok(weft_network_run(graph, &err), &err);
    assert_true(weft_clock_ns() - start >= 30000000);
    assert_string_equal(test_frames_describe(&out, true), "0@-5 1@5 2@25");
    weft_network_destroy(graph);
}

static void cancel(void *flag)
{
    weft_atomic_store(flag, 1);
}

/* The second frame is years away, so each run ends only if the wait is cut short. */
static void test_a_paced_wait_ends_when_unwanted_or_cancelled(void **state)
{
    (void)state;
    make_frames((const int64_t[]){0, 100000000}, 2, 1);
    for (int cancels = 0; cancels < 2; cancels++) {
        WeftAtomic flag = {0};
        const WeftNetworkDesc desc = {
            .cancel = &flag, .tick = cancels ? cancel : NULL, .user = &flag, .tick_ns = 1000000};
        const WeftTrimDesc trim = {.has_end = !cancels, .end = 10};
        WeftNetwork *graph;
        WeftNode *node;
        assert_ok(weft_network_create(&desc, &graph, &err), &err);
        WeftStream *stream = test_frames_send(graph, &in, (WeftRational){1, 1});
        assert_ok(weft_pace_add(graph, stream, &node, &err), &err);
        assert_ok(weft_trim_add(graph, weft_node_output(node, 0), &trim, &node, &err), &err);
        assert_ok(weft_null_sink_add(graph, weft_node_output(node, 0), NULL, &err), &err);
        assert_int_equal(weft_network_run(graph, &err), cancels ? WEFT_CANCELLED : WEFT_OK);
        weft_network_destroy(graph);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_trim_reads_no_more_than_it_needs),
        cmocka_unit_test(test_repeated_and_reversed_times_pass_unchanged),
        cmocka_unit_test(test_rate_keeps_the_frames_that_ffmpeg_keeps),
        cmocka_unit_test(test_rate_fills_gaps),
        cmocka_unit_test(test_pace_is_never_early),
        cmocka_unit_test(test_a_paced_wait_ends_when_unwanted_or_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, release_frames);
}
