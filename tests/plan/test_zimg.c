/* Conversions and resizes against zimg, which shares nothing with our formulas. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "plan/harness.h"

#if TEST_HAS_ZIMG
#include <zimg.h>

static zimg_image_format describe(const WeftVideoFormat *format)
{
    const bool rgb = format->pixels->model == WEFT_MODEL_RGB;
    zimg_image_format out;
    zimg_image_format_default(&out, ZIMG_API_VERSION);
    out.width = (unsigned)format->width;
    out.height = (unsigned)format->height;
    out.pixel_type = format->pixels->is_float ? ZIMG_PIXEL_FLOAT : ZIMG_PIXEL_WORD;
    out.depth = format->pixels->depth;
    out.subsample_w = format->pixels->chroma_shift[0];
    out.subsample_h = format->pixels->chroma_shift[1];
    out.color_family = rgb ? ZIMG_COLOR_RGB : ZIMG_COLOR_YUV;
    out.matrix_coefficients =
        rgb ? ZIMG_MATRIX_RGB : (zimg_matrix_coefficients_e)format->colour.matrix;
    out.pixel_range = weft_video_is_full_range(format) ? ZIMG_RANGE_FULL : ZIMG_RANGE_LIMITED;
    out.chroma_location =
        rgb ? ZIMG_CHROMA_LEFT : (zimg_chroma_location_e)(format->colour.siting - 1);
    return out;
}

enum { STRIDE = 1024 };

static TestImage with_zimg(const TestImage *in, const WeftVideoFormat *to,
                           zimg_resample_filter_e filter)
{
    const zimg_image_format source = describe(&in->format), target = describe(to);
    zimg_graph_builder_params params;
    zimg_graph_builder_params_default(&params, ZIMG_API_VERSION);
    params.resample_filter = params.resample_filter_uv = filter;
    if (filter == ZIMG_RESIZE_BICUBIC) {
        params.filter_param_a = params.filter_param_a_uv = 0;
        params.filter_param_b = params.filter_param_b_uv = 0.6;
    }
    zimg_filter_graph *graph = zimg_filter_graph_build(&source, &target, &params);
    size_t scratch_size = 0;
    assert_non_null(graph);
    assert_int_equal(zimg_filter_graph_get_tmp_size(graph, &scratch_size), ZIMG_ERROR_SUCCESS);

    TestImage out = test_image(to);
    zimg_image_buffer_const from = {.version = ZIMG_API_VERSION};
    zimg_image_buffer into = {.version = ZIMG_API_VERSION};
    char *memory[2][3];
    for (int c = 0; c < 3; c++) {
        const TestPlane *plane = &in->planes[c];
        memory[0][c] = weft_aligned_alloc((size_t)STRIDE * (size_t)plane->height);
        memory[1][c] = weft_aligned_alloc((size_t)STRIDE * (size_t)out.planes[c].height);
        for (int i = 0; i < plane->width * plane->height; i++) {
            char *row = memory[0][c] + i / plane->width * STRIDE;
            if (in->format.pixels->is_float)
                ((float *)row)[i % plane->width] = (float)plane->samples[i];
            else
                ((uint16_t *)row)[i % plane->width] = (uint16_t)plane->samples[i];
        }
        from.plane[c].data = memory[0][c];
        into.plane[c].data = memory[1][c];
        from.plane[c].stride = into.plane[c].stride = STRIDE;
        from.plane[c].mask = into.plane[c].mask = ZIMG_BUFFER_MAX;
    }
    void *scratch = weft_aligned_alloc(scratch_size + 1);
    assert_int_equal(
        zimg_filter_graph_process(graph, &from, &into, scratch, NULL, NULL, NULL, NULL),
        ZIMG_ERROR_SUCCESS);
    for (int c = 0; c < 3; c++) {
        const TestPlane *plane = &out.planes[c];
        for (int i = 0; i < plane->width * plane->height; i++) {
            const char *row = memory[1][c] + i / plane->width * STRIDE;
            plane->samples[i] = to->pixels->is_float
                                    ? (double)((const float *)row)[i % plane->width]
                                    : ((const uint16_t *)row)[i % plane->width];
        }
        weft_aligned_free(memory[0][c]);
        weft_aligned_free(memory[1][c]);
    }
    weft_aligned_free(scratch);
    zimg_filter_graph_free(graph);
    return out;
}

/* zimg mirrors a picture's edge where we repeat it, so pictures get a flat border. Nor does it
 * clamp between its steps, so samples keep near the middle, where nothing is clamped. */
static TestImage bordered_noise(TestRandom *random, const WeftVideoFormat *format)
{
    TestImage image = test_noise(random, format);
    const double largest = test_largest(format->pixels);
    for (int c = 0; c < 3; c++) {
        const TestPlane *plane = &image.planes[c];
        for (int i = 0; i < plane->width * plane->height; i++) {
            const int x = i % plane->width, y = i / plane->width, border = 10;
            const bool inside = x >= border && y >= border && x < plane->width - border &&
                                y < plane->height - border;
            plane->samples[i] =
                round(inside ? 0.35 * largest + 0.3 * plane->samples[i] : largest / 2);
        }
    }
    return image;
}

static WeftVideoFormat tagged(TestRandom *random, const char *pixels, int width, int height)
{
    static const uint8_t matrices[] = {WEFT_MATRIX_BT709, WEFT_MATRIX_SMPTE170M,
                                       WEFT_MATRIX_BT2020};
    WeftVideoFormat format = test_format(pixels, width, height);
    if (format.pixels->model == WEFT_MODEL_YUV) {
        format.colour.matrix = matrices[test_between(random, 0, 2)];
        format.colour.range = (WeftRange)test_between(random, WEFT_RANGE_LIMITED, WEFT_RANGE_FULL);
        format.colour.siting =
            (WeftSiting)test_between(random, WEFT_SITING_LEFT, WEFT_SITING_BOTTOM);
    }
    return format;
}

static const char *const formats[] = {"yuv420p", "yuv422p10le", "yuv420p12le",
                                      "yuv444p", "gbrp",        "gbrp10le"};

static void compare(WeftDevice *device, TestRandom *random, const WeftVideoFormat *from,
                    const TestChain *chain, zimg_resample_filter_e filter, double codes)
{
    char what[96];
    weft_video_format_describe(from, what, sizeof what);
    TestImage image = bordered_noise(random, from);
    TestImage got = test_run(chain, device, &image);
    /* By way of floats, or zimg would round to the input's depth after each of its steps. */
    WeftFormat float_pixels = *from->pixels;
    float_pixels.is_float = true;
    WeftVideoFormat floats = *from;
    floats.pixels = &float_pixels;
    TestImage between = with_zimg(&image, &floats, filter);
    TestImage want = with_zimg(&between, chain->output, filter);
    test_image_release(&between);
    assert_images_near(&got, &want, codes, what);
    test_image_release(&want);
    test_image_release(&got);
    test_image_release(&image);
}

static void resizes_match_zimg(void **state)
{
    static const struct {
        const char *name;
        zimg_resample_filter_e filter;
    } kernels[] = {{"bilinear", ZIMG_RESIZE_BILINEAR},
                   {"bicubic", ZIMG_RESIZE_BICUBIC},
                   {"lanczos", ZIMG_RESIZE_LANCZOS}};
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(54); round++) {
        const WeftVideoFormat from = tagged(&random, formats[round % 6], 72, 64);
        WeftVideoFormat to = from;
        to.width = 2 * test_between(&random, 20, 60);
        to.height = 2 * test_between(&random, 20, 50);
        char filter[64];
        (void)snprintf(filter, sizeof filter, "scale=%d:%d:flags=%s", to.width, to.height,
                       kernels[round / 6 % 3].name);
        compare(*state, &random, &from, &(TestChain){.filters = {filter}, .output = &to},
                kernels[round / 6 % 3].filter, 1);
    }
}

static void conversions_match_zimg(void **state)
{
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(108); round++) {
        const WeftVideoFormat from = tagged(&random, formats[round % 6], 56, 52);
        const WeftVideoFormat to = tagged(&random, formats[round / 6 % 6], 56, 52);
        compare(*state, &random, &from, &(TestChain){.output = &to}, ZIMG_RESIZE_BILINEAR, 1);
    }
}
#else
static void resizes_match_zimg(void **state)
{
    (void)state;
    skip(); /* zimg is not installed. */
}

static void conversions_match_zimg(void **state)
{
    resizes_match_zimg(state);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resizes_match_zimg),
        cmocka_unit_test(conversions_match_zimg),
    };
    return cmocka_run_group_tests(tests, test_open_interpreter, test_close_device);
}
