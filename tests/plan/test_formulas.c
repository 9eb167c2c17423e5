/* Conversions and resizes against their formulas in double precision. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "plan/harness.h"

typedef enum Kernel { NEIGHBOR, BILINEAR, BICUBIC, LANCZOS, AREA } Kernel;
static const char *const kernel_names[] = {"neighbor", "bilinear", "bicubic", "lanczos", "area"};

static double response(Kernel kernel, double distance, double stretch)
{
    const double t = fabs(distance) / stretch, pi = acos(-1), a = -0.6;
    switch (kernel) {
    case NEIGHBOR:
        return distance > -0.5 + 1e-7 && distance <= 0.5 + 1e-7;
    case BILINEAR:
        return t < 1 ? 1 - t : 0;
    case BICUBIC: /* Keys's form. */
        return t < 1   ? (a + 2) * t * t * t - (a + 3) * t * t + 1
               : t < 2 ? a * (t * t * t - 5 * t * t + 8 * t - 4)
                       : 0;
    case LANCZOS:
        return t == 0 ? 1 : t < 3 ? 3 * sin(pi * t) * sin(pi * t / 3) / (pi * pi * t * t) : 0;
    default:
        return fmax(fmin(distance + 0.5, stretch / 2) - fmax(distance - 0.5, -stretch / 2), 0);
    }
}

/* Along each axis, output i lies at `start + step * i` of the input. */
static TestPlane resample(const TestPlane *in, const int size[2], const double start[2],
                          const double step[2], Kernel kernel)
{
    const TestPlane out = test_plane(size[0], size[1]);
    const double stretch[2] = {fmax(step[0], 1), fmax(step[1], 1)};
    for (int i = 0; i < out.width * out.height; i++) {
        const int row = i / out.width;
        const double cx = start[0] + step[0] * (i % out.width), cy = start[1] + step[1] * row;
        double sum = 0, total = 0;
        for (int y = (int)(cy - 3 * stretch[1] - 2); y < cy + 3 * stretch[1] + 1; y++) {
            const double down = response(kernel, y - cy, stretch[1]);
            for (int x = (int)(cx - 3 * stretch[0] - 2); down != 0 && x < cx + 3 * stretch[0] + 1;
                 x++) {
                const double weight = down * response(kernel, x - cx, stretch[0]);
                sum += weight * test_at(in, x, y);
                total += weight;
            }
        }
        out.samples[i] = sum / total;
    }
    return out;
}

/* A plane's samples are `pitch` pixels apart, and the first is `offset` from the picture's edge. */
typedef struct Grid {
    double pitch[2], offset[2];
    int size[2];
} Grid;

static Grid grid_of(const WeftVideoFormat *format, bool chroma, Kernel kernel)
{
    const WeftSiting siting = kernel == NEIGHBOR ? WEFT_SITING_CENTER : format->colour.siting;
    const bool left = siting == WEFT_SITING_LEFT || siting == WEFT_SITING_TOP_LEFT ||
                      siting == WEFT_SITING_BOTTOM_LEFT;
    const bool top = siting == WEFT_SITING_TOP_LEFT || siting == WEFT_SITING_TOP;
    const bool bottom = siting == WEFT_SITING_BOTTOM_LEFT || siting == WEFT_SITING_BOTTOM;
    const double across = chroma ? 1 << format->pixels->chroma_shift[0] : 1;
    const double down = chroma ? 1 << format->pixels->chroma_shift[1] : 1;
    return (Grid){{across, down},
                  {left ? 0.5 : across / 2, top      ? 0.5
                                            : bottom ? down - 0.5
                                                     : down / 2},
                  {(int)ceil(format->width / across), (int)ceil(format->height / down)}};
}

static void regrid(TestPlane *plane, Grid from, Grid to, const double ratio[2], Kernel kernel)
{
    double start[2], step[2];
    for (int axis = 0; axis < 2; axis++) {
        start[axis] = (to.offset[axis] * ratio[axis] - from.offset[axis]) / from.pitch[axis];
        step[axis] = to.pitch[axis] * ratio[axis] / from.pitch[axis];
    }
    const TestPlane moved = resample(plane, to.size, start, step, kernel);
    free(plane->samples);
    *plane = moved;
}

static void clamp_plane(const TestPlane *plane, const WeftFormat *pixels)
{
    for (int i = 0; !pixels->is_float && i < plane->width * plane->height; i++)
        plane->samples[i] = fmin(fmax(plane->samples[i], 0), test_largest(pixels));
}

static void resizes_match_their_formulas(void **state)
{
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(250); round++) {
        const int longest = round % 10 == 0 ? 150 : 40;
        const WeftVideoFormat from = test_random_format(&random, test_between(&random, 1, longest),
                                                        test_between(&random, 1, longest));
        WeftVideoFormat to = from;
        to.width = round % 7 == 0 ? from.width * 2 : test_between(&random, 1, 40);
        to.height = round % 9 == 0 ? from.height : test_between(&random, 1, 40);
        const Kernel kernel = (Kernel)test_between(&random, NEIGHBOR, AREA);
        char filter[64], what[128];
        (void)snprintf(filter, sizeof filter, "scale=%d:%d:flags=%s", to.width, to.height,
                       kernel_names[kernel]);
        (void)snprintf(what, sizeof what, "%s of %dx%d", filter, from.width, from.height);

        TestImage image = test_noise(&random, &from);
        TestImage got = test_run(&(TestChain){.filters = {filter}}, *state, &image);
        const double ratio[2] = {(double)from.width / to.width, (double)from.height / to.height};
        for (int c = 0; c < 4; c++) {
            const bool chroma = c == 1 || c == 2;
            if (!image.planes[c].samples)
                continue;
            regrid(&image.planes[c], grid_of(&from, chroma, kernel), grid_of(&to, chroma, kernel),
                   ratio, kernel);
            clamp_plane(&image.planes[c], from.pixels);
        }
        assert_images_near(&got, &image, kernel == NEIGHBOR ? 0 : 1, what);
        test_image_release(&got);
        test_image_release(&image);
    }
}

/* H.273's quantisation: code = zero + span * E. */
static void quantisation(const WeftVideoFormat *format, int component, double *zero, double *span)
{
    const WeftFormat *pixels = format->pixels;
    const bool chroma = pixels->model == WEFT_MODEL_YUV && (component == 1 || component == 2);
    const double unit = pixels->is_float ? 0 : 1 << (pixels->depth - 8);
    const bool full = weft_video_is_full_range(format) || component == 3;
    *zero = chroma ? 128 * unit : full ? 0 : 16 * unit;
    *span = full ? test_largest(pixels) : (chroma ? 224 : 219) * unit;
}

static void luma_weights(const WeftVideoFormat *format, double *kr, double *kb)
{
    const uint8_t matrix = format->colour.matrix;
    *kr = matrix == WEFT_MATRIX_BT709 ? 0.2126 : matrix == WEFT_MATRIX_BT2020 ? 0.2627 : 0.299;
    *kb = matrix == WEFT_MATRIX_BT709 ? 0.0722 : matrix == WEFT_MATRIX_BT2020 ? 0.0593 : 0.114;
}

static void through_rgb(const WeftVideoFormat *from, const WeftVideoFormat *to, double e[3])
{
    double kr = 0, kb = 0;
    if (from->pixels->model != WEFT_MODEL_RGB) {
        luma_weights(from, &kr, &kb);
        const double r = e[0] + 2 * (1 - kr) * e[2], b = e[0] + 2 * (1 - kb) * e[1];
        e[1] = (e[0] - kr * r - kb * b) / (1 - kr - kb);
        e[0] = r;
        e[2] = b;
    }
    if (to->pixels->model != WEFT_MODEL_RGB) {
        luma_weights(to, &kr, &kb);
        const double y = kr * e[0] + (1 - kr - kb) * e[1] + kb * e[2], r = e[0];
        e[0] = y;
        e[1] = (e[2] - y) / (2 * (1 - kb));
        e[2] = (r - y) / (2 * (1 - kr));
    }
}

/* Whether a plane of the result depends on more than one of the source. */
static bool planes_mix(const WeftVideoFormat *from, const WeftVideoFormat *to)
{
    const WeftModel a = from->pixels->model, b = to->pixels->model;
    double weights[4];
    luma_weights(from, &weights[0], &weights[1]);
    luma_weights(to, &weights[2], &weights[3]);
    return (a == WEFT_MODEL_RGB) != (b == WEFT_MODEL_RGB) ||
           (a == WEFT_MODEL_YUV && b == WEFT_MODEL_YUV && weights[0] != weights[2]);
}

/* Works on `image`'s planes, which it leaves on other grids. */
static TestImage convert(TestImage *image, const WeftVideoFormat *to)
{
    const WeftVideoFormat *from = &image->format;
    const bool mixes = planes_mix(from, to);
    const double same[2] = {1, 1};
    const Grid full = grid_of(from, false, BILINEAR), last = grid_of(to, true, BILINEAR);
    for (int c = 1; c < 3 && image->planes[c].samples; c++)
        regrid(&image->planes[c], grid_of(from, true, BILINEAR), mixes ? full : last, same,
               BILINEAR);

    TestImage out = test_image(to);
    for (int c = 0; c < 4; c++) {
        TestPlane *plane = &out.planes[c];
        if (!plane->samples)
            continue;
        if (mixes) {
            free(plane->samples);
            *plane = test_plane(to->width, to->height);
        }
        for (int i = 0; i < plane->width * plane->height; i++) {
            double e[4] = {0, 0, 0, 1}, zero = 0, span = 0;
            for (int k = 0; k < 4; k++) {
                quantisation(from, k, &zero, &span);
                if (image->planes[k].samples && (mixes || k == c))
                    e[k] = (image->planes[k].samples[i] - zero) / span;
            }
            if (mixes)
                through_rgb(from, to, e);
            quantisation(to, c, &zero, &span);
            plane->samples[i] = zero + span * e[c];
        }
        clamp_plane(plane, to->pixels);
        if (mixes && (c == 1 || c == 2))
            regrid(plane, full, last, same, BILINEAR);
    }
    return out;
}

static void conversions_match_their_formulas(void **state)
{
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(1200); round++) {
        const WeftVideoFormat from =
            test_random_format(&random, test_between(&random, 1, 23), test_between(&random, 1, 13));
        const WeftVideoFormat to = test_random_format(&random, from.width, from.height);
        char what[96];
        weft_video_format_describe(&from, what, sizeof what);
        TestImage image = test_noise(&random, &from);
        TestImage got = test_run(&(TestChain){.output = &to}, *state, &image);
        TestImage want = convert(&image, &to);
        /* A float is within a quarter of one of the input's codes, and closer if none was
         * resampled. */
        const bool coarse =
            to.pixels->is_float && from.pixels->chroma_shift[0] + from.pixels->chroma_shift[1] > 0;
        assert_images_near(&got, &want, coarse ? 0.25 * 65535 / test_largest(from.pixels) : 1,
                           what);
        test_image_release(&want);
        test_image_release(&got);
        test_image_release(&image);
    }
}

/* Chroma goes from the source's grid to the full grid of the result in one step. */
static void a_resize_and_a_conversion_resample_chroma_once(void **state)
{
    TestRandom random = test_random();
    WeftVideoFormat from = test_format("yuv420p", 37, 29);
    from.colour.siting = WEFT_SITING_LEFT;
    const WeftVideoFormat to = test_format("yuv444p", 20, 11);
    TestImage image = test_noise(&random, &from);
    TestImage got = test_run(
        &(TestChain){.filters = {"scale=20:11:flags=lanczos", "format=yuv444p"}}, *state, &image);
    for (int c = 0; c < 3; c++) {
        regrid(&image.planes[c], grid_of(&from, c > 0, LANCZOS), grid_of(&to, false, LANCZOS),
               (double[]){37.0 / 20, 29.0 / 11}, LANCZOS);
        clamp_plane(&image.planes[c], to.pixels);
    }
    image.format = to;
    assert_images_near(&got, &image, 1, "scale, then format");
    test_image_release(&got);
    test_image_release(&image);
}

static void every_format_survives_a_deeper_one(void **state)
{
    TestRandom random = test_random();
    for (size_t i = 0; weft_format_at(i); i++) {
        const WeftVideoFormat format = test_format(weft_format_at(i)->name, 13, 7);
        const WeftFormat *pixels = format.pixels;
        if (pixels->model == WEFT_MODEL_YUV &&
            (pixels->chroma_shift[0] != 1 || pixels->chroma_shift[1] != 1))
            continue;
        static const char *const deeper[] = {[WEFT_MODEL_GRAY] = "format=gbrapf32le",
                                             [WEFT_MODEL_YUV] = "format=yuva420p16le",
                                             [WEFT_MODEL_RGB] = "format=gbrapf32le"};
        TestImage image = test_noise(&random, &format);
        TestImage got = test_run(
            &(TestChain){.filters = {deeper[pixels->model]}, .output = &format}, *state, &image);
        assert_images_near(&got, &image, 0.1, "there and back");
        test_image_release(&got);
        test_image_release(&image);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resizes_match_their_formulas),
        cmocka_unit_test(conversions_match_their_formulas),
        cmocka_unit_test(a_resize_and_a_conversion_resample_chroma_once),
        cmocka_unit_test(every_format_survives_a_deeper_one),
    };
    return cmocka_run_group_tests(tests, test_open_interpreter, test_close_device);
}
