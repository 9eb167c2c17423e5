#include "plan/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

WeftVideoFormat test_format(const char *pixels, int width, int height)
{
    const WeftVideoFormat format = {.pixels = weft_format_find(pixels, NULL),
                                    .width = width,
                                    .height = height,
                                    .colour = weft_colour_untagged(),
                                    .aspect = {1, 1}};
    assert_non_null(format.pixels);
    return format;
}

const WeftFormat *test_random_pixels(TestRandom *random)
{
    static const char *const common[] = {"yuv420p", "yuv420p10le", "nv12",
                                         "yuv444p", "uyvy422",     "rgba"};
    int count = 0;
    while (weft_format_at((size_t)count))
        count++;
    if (test_between(random, 0, 2) == 0)
        return weft_format_find(common[test_between(random, 0, WEFT_COUNT(common) - 1)], NULL);
    return weft_format_at((size_t)test_between(random, 0, count - 1));
}

WeftVideoFormat test_random_format(TestRandom *random, int width, int height)
{
    static const uint8_t matrices[] = {WEFT_TAG_UNSPECIFIED, WEFT_MATRIX_BT709,
                                       WEFT_MATRIX_SMPTE170M, WEFT_MATRIX_BT2020};
    WeftVideoFormat format = test_format(test_random_pixels(random)->name, width, height);
    if (format.pixels->model != WEFT_MODEL_RGB) {
        format.colour.matrix = matrices[test_between(random, 0, 3)];
        format.colour.range = (WeftRange)test_between(random, 0, WEFT_RANGE_FULL);
        format.colour.siting = (WeftSiting)test_between(random, 0, WEFT_SITING_BOTTOM);
    }
    return format;
}

double test_largest(const WeftFormat *pixels)
{
    return pixels->is_float ? 1 : (1 << pixels->depth) - 1;
}

TestPlane test_plane(int width, int height)
{
    const TestPlane plane = {width, height, calloc((size_t)width * (size_t)height, sizeof(double))};
    assert_non_null(plane.samples);
    return plane;
}

double test_at(const TestPlane *plane, int x, int y)
{
    x = WEFT_MIN(WEFT_MAX(x, 0), plane->width - 1);
    y = WEFT_MIN(WEFT_MAX(y, 0), plane->height - 1);
    return plane->samples[y * plane->width + x];
}

TestImage test_image(const WeftVideoFormat *format)
{
    TestImage image = {.format = *format};
    for (int c = 0; c < 4; c++) {
        const bool chroma = c == 1 || c == 2;
        const int across = chroma ? 1 << format->pixels->chroma_shift[0] : 1;
        const int down = chroma ? 1 << format->pixels->chroma_shift[1] : 1;
        if (weft_format_has_component(format->pixels, c))
            image.planes[c] = test_plane((format->width + across - 1) / across,
                                         (format->height + down - 1) / down);
    }
    return image;
}

TestImage test_noise(TestRandom *random, const WeftVideoFormat *format)
{
    TestImage image = test_image(format);
    for (int c = 0; c < 4; c++) {
        const TestPlane *plane = &image.planes[c];
        for (int i = 0; plane->samples && i < plane->width * plane->height; i++) {
            const double value = fmin(fmax(test_unit(random) * 1.5 - 0.25, 0), 1);
            plane->samples[i] = format->pixels->is_float
                                    ? (float)value
                                    : round(value * test_largest(format->pixels));
        }
    }
    return image;
}

void test_image_release(TestImage *image)
{
    for (int c = 0; c < 4; c++)
        free(image->planes[c].samples);
    *image = (TestImage){0};
}

void assert_images_near(const TestImage *got, const TestImage *want, double codes, const char *what)
{
    const WeftFormat *pixels = want->format.pixels;
    const double limit = pixels->is_float ? codes / 65535 : codes;
    assert_string_equal(got->format.pixels->name, pixels->name);
    for (int c = 0; c < 4; c++) {
        const TestPlane *a = &got->planes[c], *b = &want->planes[c];
        assert_int_equal(a->width, b->width);
        assert_int_equal(a->height, b->height);
        for (int i = 0; i < a->width * a->height; i++) {
            const bool same =
                a->samples[i] == b->samples[i] || (isnan(a->samples[i]) && isnan(b->samples[i]));
            if (!same && !(fabs(a->samples[i] - b->samples[i]) <= limit))
                fail_msg("%s: plane %d of %s at %d,%d is %.9g, not %.9g", what, c, pixels->name,
                         i % a->width, i / a->width, a->samples[i], b->samples[i]);
        }
    }
}

static uint8_t *element(const WeftFrame *frame, int component, int x, int y)
{
    const WeftFormat *pixels = frame->format.pixels;
    const WeftComponent place = pixels->components[component];
    const WeftPlane *plane = &frame->planes[place.plane];
    return plane->data + y * plane->stride +
           (ptrdiff_t)(place.offset + x * place.step) * pixels->element_size;
}

static void put(const WeftFormat *pixels, uint8_t *at, double sample)
{
    const float real = (float)sample;
    const unsigned code = pixels->is_float ? 0 : (unsigned)sample << pixels->shift;
    if (pixels->is_float)
        memcpy(at, &real, sizeof real);
    for (int i = 0; i < pixels->element_size && !pixels->is_float; i++)
        at[pixels->big_endian ? 1 - i : i] = (uint8_t)(code >> 8 * i);
}

static double get(const WeftFormat *pixels, const uint8_t *at)
{
    float real = 0;
    unsigned code = 0;
    if (pixels->is_float)
        memcpy(&real, at, sizeof real);
    for (int i = 0; i < pixels->element_size && !pixels->is_float; i++)
        code |= (unsigned)at[pixels->big_endian ? 1 - i : i] << 8 * i;
    return pixels->is_float ? real : (double)code / (1 << pixels->shift);
}

WeftFrame test_frame(const TestImage *image, bool upside_down)
{
    const WeftVideoFormat *format = &image->format;
    WeftFrame frame = {.format = *format};
    for (int p = 0; p < format->pixels->planes; p++) {
        const ptrdiff_t row = (ptrdiff_t)weft_format_row_bytes(format->pixels, p, format->width);
        const int rows = weft_format_plane_height(format->pixels, p, format->height);
        uint8_t *bytes = calloc((size_t)rows, (size_t)row);
        frame.planes[p] =
            (WeftPlane){upside_down ? bytes + (rows - 1) * row : bytes, upside_down ? -row : row,
                        weft_storage_create(NULL, bytes, free)};
    }
    for (int c = 0; c < 4; c++) {
        const TestPlane *plane = &image->planes[c];
        for (int i = 0; i < plane->width * plane->height; i++)
            put(format->pixels, element(&frame, c, i % plane->width, i / plane->width),
                plane->samples[i]);
    }
    return frame;
}

static TestImage image_of(const WeftFrame *frame)
{
    TestImage image = test_image(&frame->format);
    for (int c = 0; c < 4; c++) {
        const TestPlane *plane = &image.planes[c];
        for (int i = 0; i < plane->width * plane->height; i++)
            plane->samples[i] =
                get(frame->format.pixels, element(frame, c, i % plane->width, i / plane->width));
    }
    return image;
}

static WeftFilter *bind_filter(const char *text, WeftZeta **zeta)
{
    WeftError err;
    WeftFilter *filter = NULL;
    if (strstr(text, "fn ")) {
        assert_ok(weft_zeta_parse("test.zeta", text, strlen(text), zeta, &err), &err);
        assert_ok(weft_filter_bind_zeta(*zeta, NULL, &filter, &err), &err);
        return filter;
    }
    char name[32];
    const char *options = strchr(text, '=');
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(text, "="), text);
    assert_ok(weft_filter_bind(name, options ? options + 1 : NULL, &filter, &err), &err);
    return filter;
}

void test_chain_bind(const TestChain *chain, const WeftVideoFormat *input, TestBoundChain *out)
{
    *out = (TestBoundChain){.chain = {.inputs = input,
                                      .input_count = 1,
                                      .steps = out->steps,
                                      .output = chain->output,
                                      .no_fuse = chain->no_fuse,
                                      .gpu = chain->gpu}};
    for (uint32_t i = 0; chain->filters[i]; i++, out->chain.step_count++) {
        out->filters[i] = bind_filter(chain->filters[i], &out->sources[i]);
        out->steps[i] = (WeftChainStep){out->filters[i], {i, 0}};
    }
}

void test_chain_release(TestBoundChain *bound)
{
    for (size_t i = 0; i < bound->chain.step_count; i++) {
        weft_filter_destroy(bound->filters[i]);
        weft_zeta_destroy(bound->sources[i]);
    }
}

WeftPlan *test_plan(const TestChain *chain, const WeftVideoFormat *input)
{
    TestBoundChain bound;
    test_chain_bind(chain, input, &bound);
    WeftError err;
    WeftPlan *plan = NULL;
    assert_ok(weft_plan_create(&bound.chain, &plan, &err), &err);
    for (size_t i = 0; i < weft_plan_info(plan)->pass_count; i++)
        assert_ok(weft_ir_verify(weft_plan_info(plan)->passes[i].kernel, &err), &err);
    test_chain_release(&bound);
    return plan;
}

TestImage test_run_plan(const WeftPlan *plan, WeftDevice *device, const TestImage *frames,
                        int count, bool upside_down)
{
    WeftError err;
    WeftRunner *runner = NULL;
    WeftFrame out = {0};
    assert_ok(weft_runner_create(plan, device, &runner, &err), &err);
    for (int i = 0; i < count; i++) {
        WeftFrame in = test_frame(&frames[i], upside_down);
        weft_frame_release(&out);
        assert_ok(weft_runner_run(runner, &(WeftRunnerInput){&in, i / 25.0, i}, NULL, &out, &err),
                  &err);
        weft_frame_release(&in);
    }
    while (weft_runner_is_behind(runner)) {
        weft_frame_release(&out);
        assert_ok(weft_runner_catch_up(runner, NULL, &out, &err), &err);
    }
    const TestImage result = image_of(&out);
    weft_frame_release(&out);
    weft_runner_destroy(runner);
    return result;
}

TestImage test_run(const TestChain *chain, WeftDevice *device, const TestImage *input)
{
    WeftPlan *plan = test_plan(chain, &input->format);
    const TestImage result = test_run_plan(plan, device, input, 1, false);
    weft_plan_destroy(plan);
    return result;
}

WeftDevice *test_device(const char *name, uint32_t threads)
{
    WeftError err;
    WeftDevice *device = NULL;
    const WeftDeviceDesc desc = {.struct_size = sizeof desc, .name = name, .threads = threads};
    assert_ok(weft_device_open(&desc, &device, &err), &err);
    return device;
}

int test_open_interpreter(void **state)
{
    *state = test_device("interpreter", 1);
    return 0;
}

int test_close_device(void **state)
{
    weft_device_destroy(*state);
    return 0;
}
