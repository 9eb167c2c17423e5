/* A GPU's plans give the bytes of the CPU's. */
#include <stdio.h>
#include <string.h>

#include "plan/plan.h"
#include "plan/random_chain.h"
#include "plan/simulate.h"

static const WeftGpuLimits roomy = {1024, {1024, 1024, 64},          {65535, 65535, 65535}, 49152,
                                    64,   .buffer_bytes = UINT32_MAX};

/* The state of each test. */
typedef struct Bench {
    WeftDevice *interpreter;
} Bench;

static const char *const standard[] = {
    "alphamerge",
    "avgblur=3",
    "avgblur=12:sizeY=9",
    "blend=all_mode=softlight:all_opacity=0.7",
    "boxblur=2:1",
    "boxblur=9:2:3",
    "boxblur=2:1:enable=eq(n\\,1)",
    "bwdif=mode=send_frame",
    "chromakey=0x807060:0.2:0.1",
    "colorbalance=rs=.3:bm=-.2",
    "colorchannelmixer=.393:.769:.189:0:.349:.686:.168:0:.272:.534:.131",
    "colorkey=gray:0.3:0.2",
    "colorlevels=rimin=.1:gomax=.8",
    "colorspace=all=bt709:iall=bt601-6-625",
    "convolution=0 -1 0 -1 5 -1 0 -1 0",
    "crop=iw-6:ih-8:0:4",
    "crop=20:20:9:3",
    "curves=vintage",
    "dilation",
    "drawbox=3:4:20:11:red@0.5:2",
    "eq=contrast=1.1:saturation=1.2:gamma=0.8",
    "erosion",
    "fade=in:0:4",
    "gblur=sigma=2.5",
    "gblur=sigma=1.5:enable=eq(n\\,2)",
    "geq=lum='lum(X,Y)*(1-pow(X/W-0.5,2))':cb='cb(W-X,Y)':cr='cr(X,Y+N)'",
    "hstack",
    "hue=h=90*t:s=1.2",
    "lut=c0=negval",
    "median=radius=2",
    "negate",
    "overlay=5:3",
    "overlay=x=t*200:y=-4",
    "pad=iw+22:ih+10:6:4:blue",
    "rotate=0.3+t",
    "scale=3:2:flags=lanczos",
    "sobel",
    "tblend=all_mode=difference",
    "tmix=frames=4",
    "transpose=clock",
    "unsharp",
    "vignette",
    "vstack",
    "pub fn f(s: Plane) -> Plane { image(s.size, |p| { let mut bins = [0.0; 40];"
    " for i in -20..20 { bins[(s[p + [i, 0]] * 39.0) as i32] += 0.2; } bins[p.x % 40] }) }",
};

/* Each limit is tiny as often as not. */
static WeftGpuLimits random_limits(TestRandom *random)
{
    WeftGpuLimits limits = roomy;
    if (test_between(random, 0, 1))
        limits.invocations = (uint32_t)test_between(random, 1, 100);
    if (test_between(random, 0, 1))
        limits.workgroup[0] = (uint32_t)test_between(random, 8, 64);
    if (test_between(random, 0, 1))
        limits.shared_bytes = (uint32_t)test_between(random, 64, 8000);
    if (test_between(random, 0, 1))
        limits.group_count[test_between(random, 0, 1)] = (uint32_t)test_between(random, 2, 6);
    if (test_between(random, 0, 1))
        limits.buffers = (uint32_t)test_between(random, 2, 5);
    else
        limits.buffer_bytes = (uint64_t)test_between(random, 6000, 30000);
    return limits;
}

static bool looks_at_time(const WeftPlan *plan)
{
    bool looks = plan->back || plan->ahead;
    for (size_t i = 0; i < plan->info.pass_count; i++)
        looks |= plan->passes[i].kernel->param_count > 0;
    for (size_t i = 0; i < plan->store_count; i++)
        looks |= plan->stores[i].history > 0;
    return looks;
}

static void compare(const Bench *bench, TestRandom *random, RandomChain *chain,
                    const WeftGpuLimits *limits)
{
    char what[2048];
    test_describe_chain(chain, what, sizeof what);
    TestBoundChain bound;
    test_chain_bind(&chain->chain, &chain->input, &bound);
    WeftError err;
    WeftPlan *plan = NULL;
    bound.chain.no_fuse = false;
    assert_ok(weft_plan_create(&bound.chain, &plan, &err), &err);
    TestImage frames[3];
    const int count = looks_at_time(plan) ? 3 : 1;
    for (int i = 0; i < count; i++)
        frames[i] = test_noise(random, &chain->input);
    TestImage want = test_run_plan(plan, bench->interpreter, frames, count, false);
    weft_plan_destroy(plan);

    bound.chain.no_fuse = chain->chain.no_fuse;
    bound.chain.gpu = limits;
    assert_ok(weft_plan_create(&bound.chain, &plan, &err), &err);
    TestImage got = test_simulate(plan, limits, frames, count);
    assert_images_near(&got, &want, 0, what);
    weft_plan_destroy(plan);
    test_chain_release(&bound);
    test_image_release(&got);
    test_image_release(&want);
    for (int i = 0; i < count; i++)
        test_image_release(&frames[i]);
}

static void every_format_is_read_and_written(void **state)
{
    static const char *const filters[] = {"hflip", "vflip", "null"};
    TestRandom random = test_random();
    for (size_t i = 0; weft_format_at(i); i++) {
        const int width = test_between(&random, 1, 70), height = test_between(&random, 1, 9);
        const WeftVideoFormat output = test_format(weft_format_at(i)->name, width, height);
        RandomChain chain = {.chain = {.filters = {filters[i % WEFT_COUNT(filters)]}},
                             .input = output};
        compare(*state, &random, &chain, &roomy);
        chain = (RandomChain){.chain = {.output = &output},
                              .input = test_random_format(&random, width, height)};
        compare(*state, &random, &chain, &roomy);
    }
}

static void standard_filters_match(void **state)
{
    static const char *const formats[] = {"yuv420p", "yuva444p", "yuv422p10le"};
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(1) * (int)WEFT_COUNT(standard); round++) {
        const char *pixels = formats[test_between(&random, 0, WEFT_COUNT(formats) - 1)];
        const int width = 2 * test_between(&random, 20, 75),
                  height = 2 * test_between(&random, 19, 24);
        RandomChain chain = {.chain = {.filters = {standard[(size_t)round % WEFT_COUNT(standard)]}},
                             .input = test_format(pixels, width, height)};
        const WeftGpuLimits limits = test_between(&random, 0, 2) ? roomy : random_limits(&random);
        compare(*state, &random, &chain, &limits);
    }
}

static void random_chains_match(void **state)
{
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(80); round++) {
        RandomChain chain;
        test_random_chain(&random, &chain);
        chain.chain.no_fuse = round % 5 == 4;
        const WeftGpuLimits limits = round % 2 ? random_limits(&random) : roomy;
        compare(*state, &random, &chain, &limits);
    }
}

static int open_devices(void **state)
{
    Bench *bench = test_calloc(1, sizeof *bench);
    bench->interpreter = test_device("interpreter", 1);
    *state = bench;
    return 0;
}

static int close_devices(void **state)
{
    Bench *bench = *state;
    weft_device_destroy(bench->interpreter);
    test_free(bench);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_is_read_and_written),
        cmocka_unit_test(standard_filters_match),
        cmocka_unit_test(random_chains_match),
    };
    return cmocka_run_group_tests(tests, open_devices, close_devices);
}
