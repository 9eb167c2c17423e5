#include "plan/random_chain.h"

#include <stdio.h>
#include <string.h>

static const char *const programs[] = {
    "pub fn f(s: Plane) -> Plane { s.map(|v| 1.0 - v) }",
    "pub fn f(s: Plane) -> Plane { s.box_y(7).box_x(12) }",
    "pub fn f(a: Plane, b: Plane) -> Plane { image(a.size + [40, 20], |p| { let q = p - [26, 10];"
    " if q.x >= 0 && q.y >= 0 && q.x < a.width && q.y < a.height { a[q] } else { b[p] * 0.5 } }) }",
    "pub fn f(s: Plane) -> Plane { image(s.size, |p| { let x = p.x + 2;"
    " (s[[(p.x - 3).abs(), p.y]] + s[[if x < s.width { x } else { 2 * s.width - 1 - x }, p.y]]) / "
    "2.0 }) }",
    "#[alpha] pub fn f(s: Plane) -> Plane { s.box_x(2).box_y(40) }",
    "pub fn f(s: Plane) -> Plane { image(s.size, |p| s.future(1).past(2)[p] * s.future(1).time * "
    "9.0) }",
    "pub fn f(s: Plane) -> Plane { s.map(|v| v.powf(0.7)) }",
    "pub fn f(s: Plane) -> Plane { s.map(|v| if v > 0.5 { v * v } else { 0.1 }) }",
    "pub fn f(s: Plane) -> Plane { s.map(|v| v * (1.0 - 3.0 * s.time).clamp(0.0, 1.0)) }",
    "pub fn f(s: Image<Yuv>) -> Image<Yuv> { s.with_y(image(s.y.size, |p| 3.0 * s.y[p]"
    " - 0.5 * (s.y[p + [1, 0]] + s.y[p - [1, 0]] + s.y[p + [0, 1]] + s.y[p - [0, 1]]))) }",
    "pub fn f(s: Image<Yuv>) -> Image<Yuv> { s.with_u(s.v).with_v(s.u) }",
    "pub fn f(s: Plane) -> Plane {"
    " let a = image(s.size, |p| (s[p - [2, 0]] + s[p] + s[p + [7, 0]]) / 3.0);"
    " image(s.size, |p| (a[p - [0, 3]] - a[p + [0, 1]]).abs()) }",
    "pub fn f(s: Plane) -> Plane { image(s.size, |p| s[p].min(s[p + [1, 1]]).max(s[p - [1, 0]])) }",
    "pub fn f(s: Plane) -> Plane { image(s.size, |p| { let mut sum = 0.0;"
    " for i in -40..=40 { for j in -2..=2 { sum += s[p + [j, i / 8]]; } } sum / 405.0 }) }",
    "pub fn f(s: Plane) -> Plane { image(s.size, |p| (s[p] + s.past(1)[p + [1, 0]] + s.past(2)[p]) "
    "/ 3.0) }",
    "pub fn f(s: Plane) -> Plane { image(s.size, |p| mix(s[p], s[[p.x, s.size.y - 1 - p.y]], 0.3)) "
    "}",
    "pub fn f(s: Image<Rgb>) -> Image<Rgb> { image([s.size.y, s.size.x], |p| s[[p.y, p.x]]) }",
    "pub fn f(s: Image<Rgb>) -> Image<Rgb> { s.map(|c| rgba(c.g, 0.3 * c.r + 0.8 * c.b, c.r * c.b, "
    "c.a)) }",
    "pub fn f(s: Image<Rgb>) -> Image<Rgb> { s.map(|c| rgba(c.r, c.g, c.b, c.g)) }",
    "pub fn f(s: Image<Rgb>) -> Image<Rgb> { image(s.size, |p|"
    " s.sample([p.x + 3.0 * (p.y * 0.3 + s.time).sin(), p.y as f32])) }",
    "pub fn f(s: Image<Rgb>) -> Image<Rgb> { image(s.size, |p|"
    " s.sample([p.x + 9.0 * s[p].r, p.y - 4.0 * s[p].g])) }",
    "pub fn f(a: Image<Rgb>, b: Image<Rgb>) -> Image<Rgb> { image(a.size, |p| mix(a[p], b[p], "
    "a[p].g)) }",
    "pub fn f(s: Plane) -> Plane { image(s.size, |p| mix(s[p], previous(s)[p + [2, -1]], s.time)) "
    "}",
    "pub fn f(s: Plane) -> Plane { let low = s.minimum();"
    " s.map(|v| (v - low) / (s.maximum() - low).max(0.001)) }",
    "pub fn f(s: Image<Yuv>) -> Image<Yuv> { let mean = s.y.mean(); s.with_y(s.y.map(|v|"
    " 0.5 + 0.2 * (v - mean) / s.y.map(|w| (w - mean) * (w - mean)).mean().sqrt().max(0.01))) }",
    "pub fn f(s: Plane) -> Plane { let mut sums = s.histogram(40); for i in 1..40 {"
    " sums[i] += sums[i - 1]; } s.map(|v| sums[(v * 39.0) as i32] as f32 / sums[39] as f32) }",
    "pub fn f(a: Plane, b: Plane) -> Plane { image(a.size, |p| (a[p] - b[p / 2]) * 0.5 + 0.5) }",
};

static const char *random_filter(TestRandom *random, int tallest, char *text, size_t size)
{
    static const char *const kernels[] = {"neighbor", "bilinear", "bicubic", "lanczos", "area"};
    const int a = test_between(random, 4, 150), b = test_between(random, 4, tallest + 20);
    switch (test_between(random, 0, 9)) {
    case 0:
        return "hflip";
    case 1:
        return "vflip";
    case 2:
        (void)snprintf(text, size, "crop=max(iw-%d\\,1):max(ih-%d\\,1):%d:%d:exact=1", a % 9, b % 7,
                       a % 5, b % 4);
        return text;
    case 3:
        (void)snprintf(text, size, "format=%s", test_random_pixels(random)->name);
        return text;
    case 4:
    case 5:
        (void)snprintf(text, size, "scale=%d:%d:flags=%s", a, b,
                       kernels[test_between(random, 0, 4)]);
        return text;
    default:
        return programs[test_between(random, 0, WEFT_COUNT(programs) - 1)];
    }
}

void test_random_chain(TestRandom *random, int tallest, RandomChain *out)
{
    const int width = test_between(random, 1, 140);
    *out =
        (RandomChain){.input = test_random_format(random, width, test_between(random, 1, tallest))};
    const int count = test_between(random, 1, 4);
    bool feeds_back = false;
    for (int i = 0; i < count;) {
        const char *filter = random_filter(random, tallest, out->texts[i], sizeof out->texts[i]);
        /* One kernel cannot look ahead at a loop's results. */
        if (feeds_back && strstr(filter, "future"))
            continue;
        feeds_back = feeds_back || strstr(filter, "previous");
        out->chain.filters[i++] = filter;
    }
}

void test_describe_chain(const RandomChain *chain, char *out, size_t size)
{
    weft_video_format_describe(&chain->input, out, size);
    for (int i = 0; chain->chain.filters[i]; i++)
        (void)snprintf(out + strlen(out), size - strlen(out), "\n  %s", chain->chain.filters[i]);
}

void test_compare_ways(TestRandom *random, int tallest, const TestWay *ways, size_t count)
{
    RandomChain chain;
    test_random_chain(random, tallest, &chain);
    char what[2048];
    test_describe_chain(&chain, what, sizeof what);
    TestImage frames[3], want = {0};
    const int frame_count = strstr(what, "past") || strstr(what, "time") ? 3 : 1;
    for (int i = 0; i < frame_count; i++)
        frames[i] = test_noise(random, &chain.input);
    for (size_t i = 0; i < count; i++) {
        chain.chain.no_fuse = ways[i].no_fuse;
        WeftPlan *plan = test_plan(&chain.chain, &chain.input);
        TestImage got =
            test_run_plan(plan, ways[i].device, frames, frame_count, ways[i].upside_down);
        weft_plan_destroy(plan);
        if (i == 0) {
            want = got;
            continue;
        }
        assert_images_near(&got, &want, 0, what);
        test_image_release(&got);
    }
    test_image_release(&want);
    for (int i = 0; i < frame_count; i++)
        test_image_release(&frames[i]);
}
