/* The kernel node and its runner on a GPU: frames in flight, batches, and what outlives what. */
#include <stdlib.h>
#include <string.h>

#include "nodes/frames.h"
#include "nodes/kernel/kernel_node.h"
#include "plan/harness.h"
#include "support/allocations.h"
#include "support/vulkan.h"

enum { FRAMES = 23 };

static WeftError err;

static void assert_frames_equal(const WeftFrame *a, const WeftFrame *b)
{
    const WeftVideoFormat *format = &a->format;
    assert_int_equal(a->time, b->time);
    for (int p = 0; p < format->pixels->planes; p++)
        for (int32_t y = 0; y < weft_format_plane_height(format->pixels, p, format->height); y++)
            assert_memory_equal(a->planes[p].data + y * a->planes[p].stride,
                                b->planes[p].data + y * b->planes[p].stride,
                                weft_format_row_bytes(format->pixels, p, format->width));
}

/* Takes results only when it must, so that as many frames as can be are under way. */
static WeftStatus run_frames(const WeftPlan *plan, WeftDevice *device, const WeftRunnerDesc *desc,
                             const TestFrames *in, TestFrames *out, WeftError *why)
{
    WeftRunner *runner;
    WeftStatus status = weft_runner_open(plan, device, desc, &runner, why);
    for (size_t i = 0; i < in->count && status == WEFT_OK; i++) {
        const WeftRunnerInput input = {&in->items[i], (double)i / 25, (int64_t)i};
        status = weft_runner_feed(runner, &input, NULL, why);
        while (status == WEFT_OK && weft_runner_is_full(runner))
            status =
                weft_runner_take(runner, WEFT_NO_TIMEOUT, NULL, &out->items[out->count++], why);
    }
    while (status == WEFT_OK && weft_runner_is_behind(runner))
        status = weft_runner_catch_up(runner, NULL, &out->items[out->count++], why);
    weft_runner_destroy(runner);
    return status;
}

static void make_noise(const WeftVideoFormat *format, size_t count, TestFrames *out)
{
    TestRandom random = test_random();
    for (; out->count < count; out->count++) {
        TestImage image = test_noise(&random, format);
        out->items[out->count] = test_frame(&image, out->count % 3 == 1);
        out->items[out->count].time = (int64_t)out->count;
        test_image_release(&image);
    }
}

/* It has several passes, reads stores and inputs of other frames, and follows the time. */
static const TestChain temporal = {{"bwdif=0", "boxblur=1", "tmix=3", "fade=in:0:20"},
                                   .no_fuse = true};

static void test_batches_of_any_size_give_the_same_frames(void **state)
{
    (void)state;
    WeftDevice *gpu = test_vulkan_open(NULL), *interpreter = test_device("interpreter", 1);
    const WeftVideoFormat format = test_format("gray", 21, 10);
    TestChain chain = temporal;
    TestFrames in = {0}, want = {0}, got = {0};
    make_noise(&format, FRAMES, &in);
    WeftPlan *reference = test_plan(&chain, &format);
    assert_ok(run_frames(reference, interpreter, &(WeftRunnerDesc){0}, &in, &want, &err), &err);
    assert_int_equal(run_frames(reference, gpu, &(WeftRunnerDesc){0}, &in, &got, &err),
                     WEFT_INVALID);

    chain.gpu = weft_device_gpu(gpu);
    WeftPlan *plan = test_plan(&chain, &format);
    assert_true(weft_plan_info(plan)->pass_count > 1);
    static const WeftRunnerDesc descs[] = {{0}, {.batch = 1}, {.batch = 3, .submission = 7}};
    for (size_t i = 0; i < WEFT_COUNT(descs); i++) {
        assert_ok(run_frames(plan, gpu, &descs[i], &in, &got, &err), &err);
        assert_int_equal(got.count, FRAMES);
        for (size_t k = 0; k < FRAMES; k++)
            assert_frames_equal(&got.items[k], &want.items[k]);
        test_frames_release(&got);
    }
    test_frames_release(&in);
    test_frames_release(&want);
    weft_plan_destroy(reference);
    weft_plan_destroy(plan);
    weft_device_destroy(interpreter);
    test_vulkan_close(gpu);
}

/* Frames of this size are staged in bands. The results are pinned, so the second runner uploads
 * them from where they lie, and they must outlive the device's owner. */
static void test_staged_and_pinned_frames_cross_the_link(void **state)
{
    (void)state;
    WeftDevice *gpu = test_vulkan_open(NULL);
    const WeftVideoFormat format = test_format("gray", 1001, 700);
    TestFrames frames[3] = {0};
    make_noise(&format, 2, &frames[0]);
    WeftPlan *plan = test_plan(&(TestChain){{"hflip"}, .gpu = weft_device_gpu(gpu)}, &format);
    for (int i = 0; i < 2; i++)
        assert_ok(run_frames(plan, gpu, &(WeftRunnerDesc){0}, &frames[i], &frames[i + 1], &err),
                  &err);
    weft_plan_destroy(plan);
    test_vulkan_close(gpu);
    for (size_t k = 0; k < 2; k++)
        assert_frames_equal(&frames[2].items[k], &frames[0].items[k]);
    for (int i = 0; i < 3; i++)
        test_frames_release(&frames[i]);
}

typedef struct Attempt {
    const WeftPlan *plan;
    WeftDevice *device;
    TestFrames in;
} Attempt;

static WeftStatus attempt(void *user, WeftError *why)
{
    const Attempt *given = user;
    TestFrames out = {0};
    const WeftStatus status =
        run_frames(given->plan, given->device, &(WeftRunnerDesc){0}, &given->in, &out, why);
    test_frames_release(&out);
    return status;
}

static void test_each_allocation_of_a_gpus_runner_may_fail(void **state)
{
    (void)state;
    static const WeftGpuLimits limits = {.invocations = 128,
                                         .workgroup = {128, 128, 64},
                                         .group_count = {65535, 65535, 65535},
                                         .shared_bytes = 16384,
                                         .buffers = 8,
                                         .buffer_bytes = 1 << 27};
    const WeftVideoFormat format = test_format("gray", 4, 2);
    WeftPlan *plan = test_plan(&(TestChain){{"tmix=2"}, .gpu = &limits}, &format);
    Attempt given = {.plan = plan, .device = test_device("interpreter", 1)};
    make_noise(&format, 2, &given.in);
    test_each_allocation_failing(attempt, &given);
    test_frames_release(&given.in);
    weft_plan_destroy(plan);
    weft_device_destroy(given.device);
}

typedef struct Live {
    TestFrames frames;
    WeftAtomic returned;
    int64_t deadline_ns;
} Live;

/* Sends a frame only once the one before it has come back. */
static WeftStatus send_in_turn(WeftNode *node, void *self, const WeftStep *step, WeftError *why)
{
    (void)step;
    Live *live = self;
    if ((size_t)weft_atomic_load(&live->returned) < live->frames.next) {
        weft_node_again_at(node, weft_clock_ns() + 200000);
        return weft_clock_ns() < live->deadline_ns
                   ? WEFT_OK
                   : weft_fail(why, WEFT_FAILED, "a frame was held back");
    }
    if (live->frames.next == live->frames.count) {
        weft_node_finish(node);
        return WEFT_OK;
    }
    WeftFrame frame;
    weft_frame_ref(&frame, &live->frames.items[live->frames.next++]);
    return weft_video_emit(node, 0, &frame, why);
}

static WeftStatus count_frame(WeftNode *node, void *self, const WeftStep *step, WeftError *why)
{
    (void)node;
    (void)step;
    (void)why;
    weft_atomic_add(&((Live *)self)->returned, 1);
    return WEFT_OK;
}

static void test_a_result_does_not_wait_for_the_next_input(void **state)
{
    (void)state;
    static const WeftNodeClass source = {.name = "live", .process = send_in_turn};
    static const WeftNodeClass sink = {.name = "count", .process = count_frame};
    WeftDevice *gpu = test_vulkan_open(NULL);
    const WeftVideoFormat format = test_format("gray", 64, 64);
    TestBoundChain bound;
    test_chain_bind(&(TestChain){.filters = {"hflip"}}, &format, &bound);
    for (uint32_t threads = 1; threads <= 2; threads++) {
        Live live = {.deadline_ns = weft_clock_ns() + 120 * (int64_t)1000000000};
        make_noise(&format, 6, &live.frames);
        WeftNetwork *graph = test_graph(threads);
        const WeftStreamDesc output = {.type = &weft_video_packet, .time_base = {1, 25}};
        const WeftNodeDesc first = {
            .kind = &source, .self = &live, .outputs = &output, .output_count = 1};
        WeftNode *node;
        assert_ok(weft_network_add(graph, &first, &node, &err), &err);
        WeftStream *stream = weft_node_output(node, 0);
        const WeftKernelNodeDesc kernel = {.chain = &bound.chain, .device = gpu, .inputs = &stream};
        assert_ok(weft_kernel_node_add(graph, &kernel, &node, &err), &err);
        stream = weft_node_output(node, 0);
        const WeftNodeDesc last = {
            .kind = &sink, .self = &live, .inputs = &stream, .input_count = 1};
        assert_ok(weft_network_add(graph, &last, NULL, &err), &err);
        assert_ok(weft_network_run(graph, &err), &err);
        assert_int_equal(weft_atomic_load(&live.returned), 6);
        weft_network_destroy(graph);
        test_frames_release(&live.frames);
    }
    test_chain_release(&bound);
    test_vulkan_close(gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_batches_of_any_size_give_the_same_frames),
        cmocka_unit_test(test_staged_and_pinned_frames_cross_the_link),
        cmocka_unit_test(test_each_allocation_of_a_gpus_runner_may_fail),
        cmocka_unit_test(test_a_result_does_not_wait_for_the_next_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
