/* A GPU's plans give the bytes of the CPU's. */
#include <stdlib.h>
#include <string.h>

#include "plan/plan.h"
#include "plan/random_chain.h"

/* WEFT_TEST_DEVICE names the only GPU to use, which must then be there. */
#ifndef ONLY_DEVICE
#define ONLY_DEVICE getenv("WEFT_TEST_DEVICE")
#endif

static const WeftGpuLimits roomy = {1024, {1024, 1024, 64},          {65535, 65535, 65535}, 49152,
                                    64,   .buffer_bytes = UINT32_MAX};

/* The state of a group of tests. */
typedef struct Bench {
    WeftDevice *interpreter;
    WeftDevice *device; /* For the GPU's plans. NULL if there is none. */
    WeftGpuLimits limits;
    bool tries_blocks; /* Some plans are a real card's, even on a software one. */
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
    "format=rgb24",
    "gblur=sigma=2.5",
    "gblur=sigma=1.5:enable=eq(n\\,2)",
    "geq=lum='lum(X,Y)*(1-pow(X/W-0.5,2))':cb='cb(W-X,Y)':cr='cr(X,Y+N)'",
    "hflip",
    "hstack",
    "hue=h=90*t:s=1.2",
    "lut=c0=negval",
    ("lut3d='" TEST_SOURCE_ROOT "/tests/plan/small.cube'"),
    "lutrgb=r=negval:b=val/2",
    "lutyuv=y=gammaval(0.7):u=negval",
    "median=radius=2",
    "negate",
    "overlay=5:3",
    "overlay=x=t*200:y=-4",
    "pad=iw+22:ih+10:6:4:blue",
    "rotate=0.3+t",
    "scale=3:2:flags=lanczos",
    "scale=iw*3/2:ih*2:flags=bicubic",
    "sobel",
    "tblend=all_mode=difference",
    "tmix=frames=4",
    "tonemap=hable:peak=4",
    "tosdr=from=pq",
    "tosdr=from=hlg:dither=1",
    "transpose=clock",
    "unsharp",
    "vflip",
    "vignette",
    "vstack",
    ("pub fn f(s: Plane) -> Plane { image(s.size, |p| { let mut bins = [0.0; 40];"
     " for i in -20..20 { bins[(s[p + [i, 0]] * 39.0) as i32] += 0.2; } bins[p.x % 40] }) }"),
    ("pub fn f(s: Plane) -> Plane { let b = previous(s).box_y(7);"
     " image(s.size, |p| 0.4 * (s.future(1)[p] + b.sample(p * 0.7)) + 0.2 * noise(p, s.index)) }"),
    ("pub fn f(s: Image<Rgb>) -> Image<Rgb> {"
     " image(s.size, |p| mix(s[p], previous(s)[p + [1, -1]], 0.8)) }"),
    ("pub fn f(s: Plane) -> Plane { s.map(|v| (v - s.mean()) / (s.maximum() - s.minimum())"
     " + s.map(|w| w * w).mean()) }"),
    ("pub fn f(s: Plane) -> Plane { let mut sums = s.box_y(2).histogram(256); for i in 1..256 {"
     " sums[i] += sums[i - 1]; } s.map(|v| sums[(v * 255.0) as i32] as f32 / sums[255] as f32) }"),
    ("pub fn f(s: Plane) -> Plane { let v = remember([1, 0], |v| v.yx + s[[1, 2]]);"
     " remember(s, |b| image(s.size, |p| mix(s[p], b[p], v.x / v.sum()))) }"),
};

static const Bench *need_gpu(void **state)
{
    const Bench *bench = *state;
    if (!bench->device)
        skip();
    return bench;
}

/* A driver is slow to compile, so it gets every case only from WEFT_TEST_SCALE=12. */
static int rounds(const Bench *bench, int cases)
{
    return test_rounds(bench->device == bench->interpreter ? cases : (cases + 11) / 12);
}

/* A prime step visits every case, and spreads a few over the list. */
static size_t case_of(int round, size_t cases)
{
    return cases ? (size_t)round * 251 % cases : 0;
}

/* Each limit is tiny as often as not. */
static WeftGpuLimits random_limits(const Bench *bench, TestRandom *random)
{
    WeftGpuLimits limits = bench->limits;
    limits.is_software |= test_between(random, 0, 3) == 0;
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

static void assert_within(const WeftPass *pass, const WeftGpuLimits *limits)
{
    const WeftIr *kernel = pass->kernel;
    WeftError err;
    assert_ok(weft_ir_verify(kernel, &err), &err);
    size_t shared = 0, buffers = 0;
    for (size_t i = 0; i < kernel->array_count; i++) {
        const WeftArray *array = &kernel->arrays[i];
        if (array->kind == WEFT_ARRAY_SCRATCH || array->kind == WEFT_ARRAY_SHARED)
            shared += 4 * (size_t)array->length;
        buffers += array->kind == WEFT_ARRAY_BUFFER;
        assert_true(array->kind != WEFT_ARRAY_BUFFER || array->type == WEFT_U32);
    }
    for (size_t i = 0; i < pass->slot_count; i++) {
        assert_int_equal(pass->slots[i].offset % WEFT_GPU_ALIGNMENT, 0);
        assert_in_range(pass->slots[i].size, 4, limits->buffer_bytes);
    }
    assert_int_equal(buffers, pass->slot_count);
    assert_in_range(buffers, 1, limits->buffers);
    assert_in_range(shared, 0, limits->shared_bytes);
    assert_in_range(kernel->workgroup[0] * kernel->workgroup[1] * kernel->workgroup[2], 1,
                    limits->invocations);
    for (int axis = 0; axis < 3; axis++) {
        assert_in_range(kernel->workgroup[axis], 1, limits->workgroup[axis]);
        assert_in_range(pass->groups[axis], 1, limits->group_count[axis]);
    }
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
    for (size_t i = 0; i < plan->info.pass_count; i++)
        assert_within(&plan->passes[i], limits);
    TestImage got = test_run_plan(plan, bench->device, frames, count, false);
    /* For bytecode from a compiler that drops `precise`, the promise across devices is one code. */
    assert_images_near(&got, &want, getenv("WEFT_TEST_IMPRECISE") ? 1 : 0, what);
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
    const Bench *bench = need_gpu(state);
    TestRandom random = test_random();
    int count = 0;
    while (weft_format_at((size_t)count))
        count++;
    for (int round = 0; round < rounds(bench, count); round++) {
        const int width = test_between(&random, 1, 70), height = test_between(&random, 1, 9);
        const char *pixels = weft_format_at(case_of(round, (size_t)count))->name;
        const WeftVideoFormat output = test_format(pixels, width, height);
        RandomChain chain = {.chain = {.filters = {filters[round % WEFT_COUNT(filters)]}},
                             .input = output};
        compare(bench, &random, &chain, &bench->limits);
        chain = (RandomChain){.chain = {.output = &output},
                              .input = test_random_format(&random, width, height)};
        compare(bench, &random, &chain, &bench->limits);
    }
}

static void standard_filters_match(void **state)
{
    static const char *const formats[] = {"yuv420p", "yuva444p", "yuv422p10le"};
    const Bench *bench = need_gpu(state);
    TestRandom random = test_random();
    for (int round = 0; round < rounds(bench, WEFT_COUNT(standard)); round++) {
        const char *pixels = formats[test_between(&random, 0, WEFT_COUNT(formats) - 1)];
        const int width = 2 * test_between(&random, 20, 70),
                  height = 2 * test_between(&random, 19, 20);
        RandomChain chain = {.chain = {.filters = {standard[case_of(round, WEFT_COUNT(standard))]}},
                             .input = test_format(pixels, width, height)};
        WeftGpuLimits limits = round % 3 ? bench->limits : random_limits(bench, &random);
        limits.is_software &= !(bench->tries_blocks && round % 9 == 7);
        compare(bench, &random, &chain, &limits);
    }
}

static void every_native_filter_has_a_case(void **state)
{
    (void)state;
    static const char others[] =
        "null sendcmd setdar setsar split zeta"; /* With no code of their own. */
    const WeftFilterInfo *info;
    for (size_t i = 0; (info = weft_filter_info_at(i)) != NULL; i++) {
        bool found = strstr(others, info->name) != NULL;
        for (size_t k = 0; k < WEFT_COUNT(standard); k++)
            found |= strcspn(standard[k], "=") == strlen(info->name) &&
                     strncmp(standard[k], info->name, strlen(info->name)) == 0;
        if (!found)
            fail_msg("%s has no case", info->name);
    }
}

static void random_chains_match(void **state)
{
    const Bench *bench = need_gpu(state);
    TestRandom random = test_random();
    for (int round = 0; round < rounds(bench, 10); round++) {
        RandomChain chain;
        test_random_chain(&random, TEST_TALL, &chain);
        chain.chain.no_fuse = round % 5 == 4;
        const WeftGpuLimits limits = round % 2 ? random_limits(bench, &random) : bench->limits;
        compare(bench, &random, &chain, &limits);
    }
}

/* By rows, by columns, and into several slots where a read may go anywhere. */
static void planes_beyond_one_binding_are_split(void **state)
{
    static const char *const filters[] = {"transpose", "unsharp", "geq='p(p(X,Y),p(Y,X))'"};
    const Bench *bench = need_gpu(state);
    TestRandom random = test_random();
    WeftGpuLimits limits = bench->limits;
    limits.buffer_bytes = 5000;
    for (int round = 0; round < rounds(bench, WEFT_COUNT(filters)); round++) {
        RandomChain chain = {.chain = {.filters = {filters[round % WEFT_COUNT(filters)]}},
                             .input = test_format("gray", 135, 70)};
        compare(bench, &random, &chain, &limits);
    }
}

static void assert_described(const TestChain *chain, const char *pixels, size_t passes,
                             const char *words)
{
    const WeftVideoFormat input = test_format(pixels, 1920, 1080);
    WeftPlan *plan = test_plan(chain, &input);
    const WeftPlanInfo *info = weft_plan_info(plan);
    assert_int_equal(info->pass_count, passes);
    bool found = false;
    for (size_t i = 0; i < info->passes[0].stage_count; i++)
        found |= strstr(info->passes[0].stages[i], words) != NULL;
    if (!found)
        fail_msg("%s: the first pass does not say '%s'", chain->filters[0], words);
    weft_plan_destroy(plan);
}

static void windows_resizes_and_transposes_use_tiles(void **state)
{
    (void)state;
    assert_described(&(TestChain){{"scale=1280:720", "unsharp", "hflip"}, .gpu = &roomy}, "gray", 1,
                     "resize y, 1920x720, 16-bit, in shared memory, tiles of");
    assert_described(&(TestChain){{"transpose"}, .gpu = &roomy}, "rgba", 1, "in shared memory");
    assert_described(&(TestChain){{"avgblur=1:sizeY=30"}, .gpu = &roomy}, "gray", 2,
                     "summed into a whole frame");
    assert_described(&(TestChain){{"sobel", "rotate=1"}, .gpu = &roomy}, "gray", 2, "whole frame");
}

static bool has_curve(const char *filter, const char *pixels, const WeftGpuLimits *limits)
{
    const WeftVideoFormat input = test_format(pixels, 1920, 1080);
    WeftPlan *plan = test_plan(&(TestChain){{filter}, .gpu = limits}, &input);
    const WeftIr *kernel = plan->passes[plan->info.pass_count - 1].kernel;
    bool found = false;
    for (size_t i = 0; i < kernel->array_count; i++)
        found |= strcmp(kernel->arrays[i].name, "curve") == 0;
    weft_plan_destroy(plan);
    return found;
}

static void costly_functions_of_a_code_are_looked_up(void **state)
{
    (void)state;
    static const char stretch[] = "pub fn f(s: Plane) -> Plane { s.map(|v| v / s.maximum()) }";
    WeftGpuLimits limits = roomy;
    assert_true(has_curve(stretch, "gray", &limits));
    assert_true(has_curve(stretch, "gray10le", &limits));
    assert_true(
        has_curve("pub fn f(s: Plane) -> Plane { s.map(|v| v.powf(s.time)) }", "gray", &limits));
    assert_false(has_curve(stretch, "gray16le", &limits));
    assert_false(has_curve("fade=in:0:9", "gray", &limits));
    limits.block_insts = 500;
    assert_true(has_curve(stretch, "gray", &limits));
}

static void planes_are_shared_only_in_the_same_layout(void **state)
{
    (void)state;
    static const struct {
        const char *filter;
        unsigned planes;
    } cases[] = {{"unsharp", 6},          {"crop=iw-2:40:0:8", 7}, {"crop=iw:40:0:2", 1},
                 {"crop=iw-2:40:2:0", 0}, {"crop=640:40:0:0", 0},  {"vflip", 0}};
    const WeftVideoFormat input = test_format("yuv420p", 1920, 1080);
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        WeftPlan *plan = test_plan(&(TestChain){{cases[i].filter}, .gpu = &roomy}, &input);
        assert_int_equal(weft_plan_info(plan)->shared_planes, cases[i].planes);
        weft_plan_destroy(plan);
    }
}

static void assert_refused(const char *filter, const WeftGpuLimits *limits, const char *message)
{
    const WeftVideoFormat input = test_format("gray", 640, 480);
    TestBoundChain bound;
    test_chain_bind(&(TestChain){{filter}, .gpu = limits}, &input, &bound);
    WeftError err;
    WeftPlan *plan = NULL;
    assert_int_equal(weft_plan_create(&bound.chain, &plan, &err), WEFT_UNSUPPORTED);
    assert_non_null(strstr(err.message, message));
    test_chain_release(&bound);
}

static void what_no_schedule_can_fit_is_refused(void **state)
{
    (void)state;
    WeftGpuLimits limits = roomy;
    limits.loop_turns = 100;
    assert_refused("scale=640:2", &limits, "and this GPU stops them after 100; use --device cpu");
    limits.buffers = 3;
    limits.buffer_bytes = 65536;
    assert_refused(
        "geq='p(X,2*p(X,Y))'", &limits,
        "it reads more at once than this GPU can bind, which is 3 buffers of 65536 bytes");
}

static int open_interpreter(void **state)
{
    Bench *bench = calloc(1, sizeof *bench);
    assert_non_null(bench);
    *bench = (Bench){.interpreter = test_device("interpreter", 1), .limits = roomy};
    bench->device = bench->interpreter;
    *state = bench;
    return 0;
}

static int open_vulkan(void **state)
{
    open_interpreter(state);
    Bench *bench = *state;
    WeftError err;
    const WeftDeviceDesc desc = {.struct_size = sizeof desc, .name = "vulkan"};
    if (weft_device_open(&desc, &bench->device, &err) == WEFT_OK)
        bench->limits = *weft_device_gpu(bench->device);
    else
        print_message("%s\n", err.message);
    return 0;
}

static int open_named(void **state)
{
    open_interpreter(state);
    Bench *bench = *state;
    bench->device = test_device(ONLY_DEVICE, 1);
    bench->limits = *weft_device_gpu(bench->device);
    bench->tries_blocks = getenv("WEFT_TEST_DEVICE") != NULL; /* They are slow to compile. */
    return 0;
}

static int close_devices(void **state)
{
    Bench *bench = *state;
    if (bench->device != bench->interpreter)
        weft_device_destroy(bench->device);
    weft_device_destroy(bench->interpreter);
    free(bench);
    return 0;
}

int main(void)
{
    const struct CMUnitTest plans[] = {
        cmocka_unit_test(windows_resizes_and_transposes_use_tiles),
        cmocka_unit_test(costly_functions_of_a_code_are_looked_up),
        cmocka_unit_test(planes_are_shared_only_in_the_same_layout),
        cmocka_unit_test(what_no_schedule_can_fit_is_refused),
        cmocka_unit_test(every_native_filter_has_a_case),
    };
    const struct CMUnitTest pixels[] = {
        cmocka_unit_test(standard_filters_match),
        cmocka_unit_test(every_format_is_read_and_written),
        cmocka_unit_test(random_chains_match),
        cmocka_unit_test(planes_beyond_one_binding_are_split),
    };
    const char *only = ONLY_DEVICE;
    if (only)
        return cmocka_run_group_tests_name(only, pixels, open_named, close_devices);
    return cmocka_run_group_tests(plans, NULL, NULL) +
           cmocka_run_group_tests_name("vulkan", pixels, open_vulkan, close_devices) +
           cmocka_run_group_tests_name("interpreter", pixels, open_interpreter, close_devices);
}
