/* Fails the allocations of planning, and of running a plan, in turn. */
#include "plan/harness.h"
#include "support/allocations.h"

typedef struct Attempt {
    WeftChain chain;
    WeftPlan *plan;
    WeftDevice *device;
    WeftFrame frame;
} Attempt;

static WeftStatus plan_chain(void *user, WeftError *err)
{
    const Attempt *attempt = user;
    WeftPlan *plan = NULL;
    const WeftStatus status = weft_plan_create(&attempt->chain, &plan, err);
    weft_plan_destroy(plan);
    return status;
}

static WeftStatus run_plan(void *user, WeftError *err)
{
    const Attempt *attempt = user;
    WeftRunner *runner = NULL;
    WeftStatus status = weft_runner_create(attempt->plan, attempt->device, &runner, err);
    for (int i = 0; status == WEFT_OK && (i < 2 || weft_runner_is_behind(runner)); i++) {
        const WeftRunnerInput input = {.frame = &attempt->frame, .seconds = i / 25.0, .index = i};
        WeftFrame out;
        status = i < 2 ? weft_runner_run(runner, &input, NULL, &out, err)
                       : weft_runner_catch_up(runner, NULL, &out, err);
        weft_frame_release(&out);
    }
    weft_runner_destroy(runner);
    return status;
}

static void check(WeftDevice *device, const char *pixels, const TestChain *chain)
{
    const WeftVideoFormat input = test_format(pixels, 12, 6);
    TestImage black = test_image(&input);
    TestBoundChain bound;
    test_chain_bind(chain, &input, &bound);
    Attempt attempt = {bound.chain, NULL, device, test_frame(&black, false)};
    WeftError err;
    assert_ok(weft_plan_create(&bound.chain, &attempt.plan, &err), &err);
    test_each_path_failing(plan_chain, &attempt);
    test_each_allocation_failing(run_plan, &attempt);
    weft_frame_release(&attempt.frame);
    weft_plan_destroy(attempt.plan);
    test_chain_release(&bound);
    test_image_release(&black);
}

static void resizes_and_conversions(void **state)
{
    check(*state, "nv12", &(TestChain){.filters = {"scale=7:5", "hflip", "format=rgb24"}});
}

static void boxes_loops_and_other_frames(void **state)
{
    const TestChain chain = {
        .filters = {"pub fn f(s: Plane) -> Plane { let a = s.box_y(9).past(1); image(s.size, |p| {"
                    " let mut sum = a.future(1)[p] * s.time;"
                    " for i in 0..s.index { sum += a[p + [0, i]]; } sum }) }"}};
    check(*state, "gray", &chain);
}

static void dither(void **state)
{
    const TestChain chain = {.filters = {"scale=sws_dither=bayer", "format=yuv420p"}};
    check(*state, "yuv420p10le", &chain);
}

/* Its alpha turns out not to be opaque, so it is built twice. */
static void feedback(void **state)
{
    const TestChain chain = {
        .filters = {"pub fn f(s: Image<Rgb>) -> Image<Rgb> { s.with_a(previous(s).g) }"}};
    check(*state, "gbrp", &chain);
}

static void statistics(void **state)
{
    TestChain chain = {.filters = {"pub fn f(s: Plane) -> Plane { let mut sums = s.histogram(33);"
                                   " for i in 1..33 { sums[i] += sums[i - 1]; } let gain = "
                                   "s.mean() / s.map(|v| v * v).sum();"
                                   " s.map(|v| gain * sums[(v * 32.0) as i32]) }"}};
    check(*state, "gray", &chain);
    chain.filters[0] = "pub fn f(s: Plane) -> Plane { s.map(|v| v / s.maximum()) }";
    chain.gpu = &(WeftGpuLimits){16, {16, 16, 1},          {8, 8, 1},          4096,
                                 4,  .buffer_bytes = 4096, .is_software = true};
    const WeftVideoFormat input = test_format("gray", 64, 16);
    TestBoundChain bound;
    test_chain_bind(&chain, &input, &bound);
    test_each_path_failing(plan_chain, &(Attempt){.chain = bound.chain});
    test_chain_release(&bound);
}

static void expressions_and_switches(void **state)
{
    check(*state, "gray",
          &(TestChain){.filters = {"geq='if(X,p(X/2,Y),T)':enable=n", "lut=val^2"}});
}

/* A tile, taps and a running sum, with so few buffers that reads are bundled. */
static void plans_for_a_gpu(void **state)
{
    (void)state;
    const WeftGpuLimits limits = {16, {16, 16, 1}, {8, 8, 1}, 4096, 2, .buffer_bytes = 4096};
    const TestChain chain = {
        .filters = {"scale=4:1:flags=bilinear",
                    "pub fn f(a: Plane, b: Plane) -> Plane { let c = a.box_y(9);"
                    " image(a.size, |p| c[p] * b[p]) }"},
        .gpu = &limits};
    const WeftVideoFormat input = test_format("gray", 6, 1);
    TestBoundChain bound;
    test_chain_bind(&chain, &input, &bound);
    test_each_path_failing(plan_chain, &(Attempt){.chain = bound.chain});
    test_chain_release(&bound);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resizes_and_conversions),
        cmocka_unit_test(boxes_loops_and_other_frames),
        cmocka_unit_test(feedback),
        cmocka_unit_test(dither),
        cmocka_unit_test(statistics),
        cmocka_unit_test(expressions_and_switches),
        cmocka_unit_test(plans_for_a_gpu),
    };
    return cmocka_run_group_tests(tests, test_open_interpreter, test_close_device);
}
