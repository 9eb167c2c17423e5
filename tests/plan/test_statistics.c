/* Statistics agree with sums in double precision, and have the same bits however they are run. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan/harness.h"
#include "plan/plan.h"

static const WeftGpuLimits roomy = {1024, {1024, 1024, 64},          {65535, 65535, 65535}, 49152,
                                    64,   .buffer_bytes = UINT32_MAX};
/* Too few buffers for a summary's three totals, and too little memory for most histograms. */
static const WeftGpuLimits cramped = {20, {20, 20, 1}, {2, 3, 1}, 200, 3, .buffer_bytes = 1 << 20};

typedef struct Devices {
    WeftDevice *interpreter, *threaded, *cpu, *gpu;
    int runs;
} Devices;

typedef struct Way {
    WeftDevice *device;
    bool no_fuse;
    const WeftGpuLimits *gpu;
} Way;

/* The last result of the chain, as `count` floats. Drivers are slow to compile, so they get every
 * case only from WEFT_TEST_SCALE=6. */
static TestImage run(Devices *devices, TestChain chain, const TestImage *frames, int frame_count,
                     int count)
{
    const bool compiles = devices->runs++ % 6 < test_rounds(1);
    const Way ways[] = {{devices->interpreter, true, NULL},
                        {devices->threaded, false, NULL},
                        {devices->interpreter, false, devices->runs % 2 ? &roomy : &cramped},
                        {devices->cpu, false, NULL},
                        {compiles ? devices->gpu : NULL, false,
                         devices->gpu ? weft_device_gpu(devices->gpu) : NULL}};
    const WeftVideoFormat output = test_format("grayf32le", count, 1);
    TestImage first = {0};
    chain.output = &output;
    for (const Way *way = ways; way < ways + WEFT_COUNT(ways); way++) {
        if (!way->device)
            continue;
        chain.no_fuse = way->no_fuse;
        chain.gpu = way->gpu;
        TestBoundChain bound;
        test_chain_bind(&chain, &frames->format, &bound);
        WeftError err;
        WeftPlan *plan = NULL;
        assert_ok(weft_plan_create(&bound.chain, &plan, &err), &err);
        TestImage got = test_run_plan(plan, way->device, frames, frame_count, false);
        weft_plan_destroy(plan);
        test_chain_release(&bound);
        if (way == ways) {
            first = got;
            continue;
        }
        /* Bytecode from a compiler that drops `precise` may round a division otherwise. */
        const bool imprecise = way->device == devices->gpu && getenv("WEFT_TEST_IMPRECISE");
        assert_images_near(&got, &first, imprecise ? 0.05 : 0, chain.filters[0]);
        test_image_release(&got);
    }
    return first;
}

static WeftVideoFormat gray(const char *pixels, int width, int height)
{
    WeftVideoFormat format = test_format(pixels, width, height);
    format.colour.range = WEFT_RANGE_FULL;
    return format;
}

static void assert_close(double got, double want, double relative, const char *what)
{
    if (got != want && !(isnan(got) && isnan(want)) && !(fabs(got - want) <= relative * fabs(want)))
        fail_msg("the %s is %.9g, not %.9g", what, got, want);
}

typedef struct Summary {
    double least, greatest, mean;
} Summary;

static Summary summarise(const TestImage *image)
{
    const TestPlane *plane = &image->planes[0];
    const double largest = test_largest(image->format.pixels);
    Summary summary = {NAN, NAN, 0};
    for (int i = 0; i < plane->width * plane->height; i++) {
        summary.least = fmin(summary.least, (float)(plane->samples[i] / largest));
        summary.greatest = fmax(summary.greatest, (float)(plane->samples[i] / largest));
        summary.mean += plane->samples[i] / largest / plane->width / plane->height;
    }
    return summary;
}

/* A result is clamped, so the sum is scaled. */
static void check_summary(Devices *devices, const TestImage *image)
{
    const TestChain chain = {
        .filters = {"pub fn f(s: Plane) -> Plane { image([4, 1], |p| [s.minimum(),"
                    " s.maximum(), s.mean(), s.sum() / 1048576.0][p.x]) }"}};
    TestImage result = run(devices, chain, image, 1, 4);
    const double *got = result.planes[0].samples;
    const Summary want = summarise(image);
    assert_close(got[0], want.least, 0, "minimum");
    assert_close(got[1], want.greatest, 0, "maximum");
    assert_close(got[2], want.mean, 1e-6, "mean");
    assert_close(got[3] * 1048576, want.mean * image->format.width * image->format.height, 1e-6,
                 "sum");
    if (want.least == want.greatest && !image->format.pixels->is_float)
        assert_close(got[2], want.least, 0, "mean of a flat plane");
    test_image_release(&result);
}

/* Noise whose extremes are each in one place. */
static TestImage narrow_noise(TestRandom *random, const WeftVideoFormat *format)
{
    TestImage image = test_image(format);
    const int count = format->width * format->height;
    const int largest = (int)test_largest(format->pixels);
    double *samples = image.planes[0].samples;
    for (int i = 0; i < count; i++)
        samples[i] = test_between(random, largest / 4, largest * 3 / 4);
    samples[count - 1] = test_between(random, 0, largest / 8);
    samples[test_between(random, 0, count - 1)] = test_between(random, largest * 7 / 8, largest);
    return image;
}

static void codes_are_summarised_at_any_size(void **state)
{
    static const char *const formats[] = {"gray", "gray10le", "gray16be"};
    static const int sizes[][2] = {{131, 67}, {1, 1}, {1, 77}, {600, 1}, {2, 3}, {64, 32}, {17, 9}};
    TestRandom random = test_random();
    for (size_t i = 0; i < WEFT_COUNT(sizes); i++) {
        const WeftVideoFormat format = gray(formats[i % 3], sizes[i][0], sizes[i][1]);
        TestImage image = narrow_noise(&random, &format);
        check_summary(*state, &image);
        test_image_release(&image);
    }
}

static void a_sum_of_codes_carries_past_32_bits(void **state)
{
    const WeftVideoFormat format = gray("gray16le", 331, 201);
    TestImage image = test_image(&format);
    for (int i = 0; i < format.width * format.height; i++)
        image.planes[0].samples[i] = 65533;
    ((Devices *)*state)->runs = 0;
    check_summary(*state, &image);
    test_image_release(&image);
}

static void floats_of_any_size_are_summarised(void **state)
{
    static const struct {
        int width, height;
        double scale, odd_one;
    } cases[] = {{97, 75, 1e-12, 0}, {1, 1, 1, -3},        {300, 1, -1e20, -1},
                 {1, 300, 1, 1e9},   {33, 9, 1, INFINITY}, {40, 20, 1, NAN},
                 {1, 1, 1, NAN},     {9, 9, -1, -INFINITY}};
    TestRandom random = test_random();
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        const WeftVideoFormat format = gray("grayf32le", cases[i].width, cases[i].height);
        TestImage image = test_image(&format);
        const int count = format.width * format.height;
        for (int k = 0; k < count; k++)
            image.planes[0].samples[k] = (float)(cases[i].scale * (test_unit(&random) - 0.1));
        image.planes[0].samples[test_between(&random, 0, count - 1)] = cases[i].odd_one;
        check_summary(*state, &image);
        test_image_release(&image);
    }
}

static void samples_fall_in_their_bins(void **state)
{
    static const struct {
        const char *pixels;
        int bins;
    } cases[] = {{"gray", 256},  {"gray", 1},        {"gray", 10},       {"gray10le", 64},
                 {"gray", 1000}, {"gray12le", 4096}, {"grayf32le", 100}, {"gray16le", 256}};
    TestRandom random = test_random();
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        const int bins = cases[i].bins;
        const WeftVideoFormat format = gray(cases[i].pixels, 75, 37);
        TestImage image = test_noise(&random, &format);
        double *samples = image.planes[0].samples;
        if (format.pixels->is_float)
            memcpy(samples, (double[]){NAN, -2, 7, INFINITY, -INFINITY}, 5 * sizeof *samples);
        char text[200];
        (void)snprintf(text, sizeof text,
                       "pub fn f(s: Plane) -> Plane {"
                       " image([%d, 1], |p| s.histogram(%d)[p.x - 1] as f32 / 4096.0) }",
                       bins + 2, bins);
        TestImage got = run(*state, (TestChain){.filters = {text}}, &image, 1, bins + 2);
        TestImage want = test_image(&got.format);
        for (int k = 0; k < format.width * format.height; k++) {
            const double bin = floor(samples[k] * bins / test_largest(format.pixels));
            want.planes[0].samples[1 + (int)fmin(fmax(bin, 0), bins - 1)] += 1.0 / 4096;
        }
        assert_images_near(&got, &want, 0, text);
        test_image_release(&want);
        test_image_release(&got);
        test_image_release(&image);
    }
}

static double one_number(Devices *devices, TestChain chain, const TestImage *frames, int count)
{
    TestImage result = run(devices, chain, frames, count, 1);
    const double number = result.planes[0].samples[0];
    test_image_release(&result);
    return number;
}

#define NUMBER(code) "pub fn f(s: Plane) -> Plane { let n = { " code " }; image([1, 1], |p| n) }"

static void any_plane_can_be_reduced(void **state)
{
    TestRandom random = test_random();
    const WeftVideoFormat format = gray("gray", 45, 41);
    TestImage frames[] = {narrow_noise(&random, &format), narrow_noise(&random, &format)};
    const TestPlane *last = &frames[1].planes[0];
    const Summary before = summarise(&frames[0]), now = summarise(&frames[1]);
    double variance = 0, motion = 0, cropped = 0, blurred = 1;
    for (int i = 0; i < 45 * 41; i++) {
        const int x = i % 45, y = i / 45;
        variance += pow(last->samples[i] / 255 - now.mean, 2) / (45 * 41);
        motion += fabs(last->samples[i] - frames[0].planes[0].samples[i]) / 255 / (45 * 41);
        cropped += x >= 3 && x < 23 && y >= 5 && y < 35 ? last->samples[i] / 255 / 600 : 0;
        blurred =
            fmin(blurred,
                 (test_at(last, x, y - 1) + test_at(last, x, y) + test_at(last, x, y + 1)) / 765);
    }
    const struct {
        TestChain chain;
        double want;
    } cases[] = {
        {{.filters = {NUMBER("let m = s.mean(); s.map(|v| (v - m) * (v - m)).mean()")}}, variance},
        {{.filters = {NUMBER("image(s.size, |p| (s[p] - s.past(1)[p]).abs()).mean()")}}, motion},
        {{.filters = {NUMBER("s.past(1).maximum()")}}, before.greatest},
        {{.filters = {NUMBER("s.map(|v| v - s.minimum()).future(1).past(2).mean()")}},
         now.mean - now.least},
        {{.filters = {"crop=20:30:3:5", "transpose", NUMBER("s.mean()")}}, cropped},
        {{.filters = {NUMBER("s.box_y(1).minimum()")}}, blurred},
        {{.filters = {"negate=enable=eq(n\\,1)", NUMBER("s.mean()")}}, 1 - now.mean},
        {{.filters = {"pub fn f(s: Plane) -> Plane { s.map(|v| s.mean()) }",
                      NUMBER("s.maximum()")}},
         now.mean},
        {{.filters = {"pub fn f(s: Plane) -> Plane { s.map(|v| 0.5 * (v + previous(s).mean())) }",
                      NUMBER("s.mean()")}},
         (now.mean + before.mean) / 2},
        {{.filters = {"pub fn f(s: Image<Rgb>) -> Plane { image([1, 1], |p| s.mean().g * "
                      "s.a.minimum()) }"}},
         now.mean},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++)
        assert_close(one_number(*state, cases[i].chain, frames, 2), cases[i].want, 2e-6,
                     cases[i].chain.filters[0]);
    test_image_release(&frames[0]);
    test_image_release(&frames[1]);
}

#define CUMULATIVE                                                                                 \
    "fn cumulative(counts) { let mut sums = counts; for i in 1..256 { sums[i] += sums[i - 1]; } "  \
    "sums }\n"

/* Each gives, for 256 pixels in a row, how many samples are at most that code, over 4096. */
static const char *const cumulatives[] = {
    CUMULATIVE
    "struct Stats { mean: f32, both: [[f32; 256]; 2] }\n"
    "pub fn f(s: Plane) -> Plane { let shares = s.histogram(256).map(|n| n as f32 / 4096.0);"
    " let stats = Stats { mean: s.mean(), both: [shares, cumulative(shares)] }; let sums = "
    "stats.both[1];"
    " image([256, 1], |p| sums[p.x] + (stats.both[p.y + 1][255] - shares.sum())) }",
    "pub fn f(s: Plane) -> Plane { let mut sums = [0.0; 256]; let mut sum = 0;"
    " for (i, count) in s.histogram(256).iter().enumerate() { sum += count; sums[i] = sum as f32; }"
    " image([256, 1], |p| sums[p.x] / 4096.0) }",
    CUMULATIVE "pub fn f(s: Plane) -> Plane { let sums = cumulative(s.histogram(256));"
               " image([256, 1], |p| if p.x % 3 == 0 { sums[p.x] as f32 / 4096.0 } else { "
               "sums[p.x] as f32 * 0.000244140625 }) }",
    CUMULATIVE "pub fn f(s: Plane) -> Plane {"
               " image([256, 1], |p| cumulative(s.histogram(256))[p.x] as f32 / 4096.0) }",
    CUMULATIVE
    "fn at(table, i) { table[i] as f32 }\n"
    "pub fn f(s: Plane) -> Plane { let mut sums = cumulative(s.histogram(256)); let kept = sums;"
    " for i in 0..256 { sums[255 - i] = kept[i]; }"
    " image([256, 1], |p| { let mut n = 0.0; for k in 0..p.x % 2 + 1 { n = at(sums, 255 - p.x); } "
    "n / 4096.0 }) }",
    "pub fn f(s: Plane) -> Plane { let counts = s.histogram(256); let mut sums = [(0u8, 0.0, "
    "false); 256];"
    " let mut i = 0; while i < 256 { sums[i] = (i as u8, sums[i - 1].1 + counts[i] as f32, true); "
    "i += 1; }"
    " image([256, 1], |p| { let (k, n, ok) = sums[p.x]; if ok && k == p.x { n / 4096.0 } else { "
    "1.0 } }) }",
    CUMULATIVE "pub fn f(s: Plane) -> Plane { let counts = s.histogram(256);"
               " let sums = if s.mean() > 0.01 { cumulative(counts) } else { counts };"
               " image([256, 1], |p| { let mut n = 0.0; for k in 0..p.x % 2 + 1 { n = sums[p.x] as "
               "f32; } n / 4096.0 }) }",
};

/* The pass that makes pixels has no array of its own to fill, and the one before it runs once. */
static void assert_runs_once(const char *filter, const WeftVideoFormat *input)
{
    WeftPlan *plan = test_plan(&(TestChain){{filter}, .gpu = &roomy}, input);
    const WeftPass *last = &plan->passes[plan->info.pass_count - 1], *once = last - 1;
    for (size_t i = 0; i < last->kernel->array_count; i++)
        if (last->kernel->arrays[i].kind == WEFT_ARRAY_PRIVATE)
            fail_msg("each pixel fills an array in %s", filter);
    assert_int_equal(once->groups[0] * once->groups[1] * once->kernel->workgroup[0], 1);
    assert_non_null(strstr(plan->info.passes[once - plan->passes].stages[0], "once a frame"));
    weft_plan_destroy(plan);
}

static void tables_are_made_once_a_frame(void **state)
{
    TestRandom random = test_random();
    const WeftVideoFormat format = gray("gray", 63, 31), row = test_format("grayf32le", 256, 1);
    TestImage image = test_noise(&random, &format), want = test_image(&row);
    for (int i = 0; i < format.width * format.height; i++)
        for (int code = (int)image.planes[0].samples[i]; code < 256; code++)
            want.planes[0].samples[code] += 1.0 / 4096;
    ((Devices *)*state)->runs = 0;
    for (size_t i = 0; i < WEFT_COUNT(cumulatives); i++) {
        TestImage got = run(*state, (TestChain){.filters = {cumulatives[i]}}, &image, 1, 256);
        assert_images_near(&got, &want, 0, cumulatives[i]);
        assert_runs_once(cumulatives[i], &format);
        test_image_release(&got);
    }
    test_image_release(&want);
    test_image_release(&image);
}

#define RANKED(pixel)                                                                              \
    "fn rank(counts, n) { let mut seen = 0; for i in 0..256 { seen += counts[i] as i32;"           \
    " if seen >= n { return i; } } 255 }\n" CUMULATIVE                                             \
    "pub fn f(s: Plane) -> Plane { let h = s.histogram(256);"                                      \
    " image([256, 1], |p| { " pixel " } as f32) }"

static void a_pixels_branch_does_not_repeat_the_frames_loops(void **state)
{
    /* Each marks the codes 63 to 126 of a ramp. Only the last has a loop that needs its branch. */
    static const char *const filters[] = {
        RANKED("p.x >= rank(h, 64) && p.x < rank(h, 128)"),
        RANKED("if p.x < 63 { false } else if p.x < rank(h, h.sum() as i32 / 2) { true } "
               "else { false }"),
        RANKED("p.x > 62 && cumulative(h)[p.x] < 128"),
        RANKED("let mut n = 0; for i in 1..4 { if p.x >= rank(h, 64 * i) { n += 1; } } n == 1"),
        RANKED("let mut end = 0; if p.x > 62 { end = rank(h, 128); } p.x < end"),
        RANKED("let mut n = 127; if p.x > 255 + h[0] as i32 { while h[n & 255] > 0 { n += 1; } }"
               " p.x > 62 && p.x < n"),
    };
    const WeftVideoFormat format = gray("gray", 256, 1), row = test_format("grayf32le", 256, 1);
    TestImage ramp = test_image(&format), want = test_image(&row);
    for (int code = 0; code < 256; code++) {
        ramp.planes[0].samples[code] = code;
        want.planes[0].samples[code] = code >= 63 && code <= 126;
    }
    for (size_t i = 0; i < WEFT_COUNT(filters); i++) {
        TestImage got = run(*state, (TestChain){.filters = {filters[i]}}, &ramp, 1, 256);
        assert_images_near(&got, &want, 0, filters[i]);
        test_image_release(&got);

        WeftPlan *plan = test_plan(&(TestChain){.filters = {filters[i]}}, &format);
        const WeftIr *last = plan->passes[plan->info.pass_count - 1].kernel;
        WeftScalar end;
        for (const WeftInst *inst = last->insts; inst < last->insts + last->inst_count; inst++)
            if (inst->op == WEFT_OP_FOR && weft_ir_constant(last, inst->args[1], &end) &&
                end.i == 256)
                fail_msg("each pixel goes through the bins in %s", filters[i]);
        weft_plan_destroy(plan);
    }
    test_image_release(&want);
    test_image_release(&ramp);
}

static void a_loop_may_stop_early_and_count_in_64_bits(void **state)
{
    TestRandom random = test_random();
    const WeftVideoFormat format = gray("gray", 51, 21);
    TestImage image = narrow_noise(&random, &format);
    int median = 0;
    for (int below = 0; 2 * below < 51 * 21; median++)
        for (int i = 0; i < 51 * 21; i++)
            below += image.planes[0].samples[i] == median + 1;
    const TestChain narrow = {
        .filters = {NUMBER("let counts = s.histogram(256); let mut below = 0; let mut median = 0;"
                           " for i in 0..256 { below += counts[i] as i32;"
                           " if 2 * below >= s.width * s.height { median = i; break; } }"
                           " median as f32 / 256.0")}};
    ((Devices *)*state)->runs = 0;
    assert_close(one_number(*state, narrow, &image, 1) * 256, median, 0, "median");
    const TestChain wide = {
        .filters = {
            "pub fn f(s: Plane) -> Plane { let mut sum = 0u64; let counts = s.histogram(256);"
            " for i in 0..256 { sum += counts[i] as u64 * (i as u64) << 24; }"
            " image([2, 1], |p| (sum >> (24 + p.x) as u64) as f32 / 1048576.0) }"}};
    Devices without_gpu = *(Devices *)*state;
    without_gpu.gpu = NULL;
    TestImage got = run(&without_gpu, wide, &image, 1, 2);
    assert_close(got.planes[0].samples[0] * 1048576, summarise(&image).mean * 255 * 51 * 21, 1e-9,
                 "sum of the codes");
    test_image_release(&got);
    test_image_release(&image);
}

static void assert_passes(const char *filter, const char *pixels, size_t count, const char *words)
{
    const WeftVideoFormat input = test_format(pixels, 1920, 1080);
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        WeftPlan *plan = test_plan(&(TestChain){{filter}, .gpu = on_gpu ? &roomy : NULL}, &input);
        const WeftPassInfo *fold = &plan->info.passes[1];
        assert_int_equal(plan->info.pass_count, count);
        assert_non_null(strstr(fold->stages[fold->stage_count - 1], words));
        weft_plan_destroy(plan);
    }
}

static void statistics_of_one_plane_share_a_pass(void **state)
{
    (void)state;
    assert_passes("pub fn f(s: Plane) -> Plane {"
                  " s.map(|v| (v - s.minimum()) / (s.maximum() - s.minimum())) }",
                  "gray", 3, "reduced to its minimum and maximum");
    assert_passes(CUMULATIVE "pub fn f(s: Image<Yuv>) -> Image<Yuv> {"
                             " let sums = cumulative(s.y.histogram(256));"
                             " s.map(|v| sums[(v * 255.0) as i32] as f32 / 2073600.0) }",
                  "yuv420p", 4, "counted into 256 bins");
}

static WeftDevice *open_if_there(const char *name)
{
    const WeftDeviceDesc desc = {.struct_size = sizeof desc, .name = name, .threads = 2};
    WeftDevice *device = NULL;
    WeftError err;
    if (weft_device_open(&desc, &device, &err) != WEFT_OK)
        print_message("%s is skipped: %s\n", name, err.message);
    return device;
}

/* WEFT_TEST_DEVICE names the only device to use beside the interpreter. */
static int open_devices(void **state)
{
    Devices *devices = calloc(1, sizeof *devices);
    assert_non_null(devices);
    *devices = (Devices){.interpreter = test_device("interpreter", 1),
                         .threaded = test_device("interpreter", 3)};
    const char *named = getenv("WEFT_TEST_DEVICE");
    devices->gpu = named ? test_device(named, 1) : open_if_there("vulkan");
    devices->cpu = named ? NULL : open_if_there("cpu");
    *state = devices;
    return 0;
}

static int close_devices(void **state)
{
    Devices *devices = *state;
    weft_device_destroy(devices->gpu);
    weft_device_destroy(devices->cpu);
    weft_device_destroy(devices->threaded);
    weft_device_destroy(devices->interpreter);
    free(devices);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(codes_are_summarised_at_any_size),
        cmocka_unit_test(a_sum_of_codes_carries_past_32_bits),
        cmocka_unit_test(floats_of_any_size_are_summarised),
        cmocka_unit_test(samples_fall_in_their_bins),
        cmocka_unit_test(any_plane_can_be_reduced),
        cmocka_unit_test(tables_are_made_once_a_frame),
        cmocka_unit_test(a_pixels_branch_does_not_repeat_the_frames_loops),
        cmocka_unit_test(a_loop_may_stop_early_and_count_in_64_bits),
        cmocka_unit_test(statistics_of_one_plane_share_a_pass),
    };
    return cmocka_run_group_tests(tests, open_devices, close_devices);
}
