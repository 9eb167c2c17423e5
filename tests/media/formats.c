#include "base/error.h"
#include "media/format.h"
#include "support/test.h"

#if HAVE_AVUTIL
#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>

static void expect_components(const WeftFormat *format, const AVPixFmtDescriptor *theirs)
{
    int next = 0;
    for (int c = 0; c < 4; c++) {
        if (!weft_format_has_component(format, c))
            continue;
        const WeftComponent *ours = &format->components[c];
        const AVComponentDescriptor *component = &theirs->comp[next++];
        if (ours->plane != component->plane || format->depth != component->depth ||
            ours->step * format->element_size != component->step ||
            ours->offset * format->element_size != component->offset ||
            format->shift != component->shift)
            fail_msg("%s: component %d differs", format->name, c);
    }
    assert_int_equal(next, theirs->nb_components);
}

static void test_the_table_matches_ffmpeg(void **state)
{
    (void)state;
    for (size_t i = 0; weft_format_at(i); i++) {
        const WeftFormat *format = weft_format_at(i);
        const enum AVPixelFormat id = av_get_pix_fmt(format->name);
        const AVPixFmtDescriptor *theirs = av_pix_fmt_desc_get(id);
        assert_string_equal(theirs ? theirs->name : "none", format->name);
        assert_int_equal(format->planes, av_pix_fmt_count_planes(id));
        assert_int_equal(format->chroma_shift[0], theirs->log2_chroma_w);
        assert_int_equal(format->chroma_shift[1], theirs->log2_chroma_h);
        assert_int_equal(format->model == WEFT_MODEL_RGB, !!(theirs->flags & AV_PIX_FMT_FLAG_RGB));
        assert_int_equal(format->is_float, !!(theirs->flags & AV_PIX_FMT_FLAG_FLOAT));
        assert_int_equal(format->big_endian, !!(theirs->flags & AV_PIX_FMT_FLAG_BE));
        assert_int_equal(format->has_alpha, !!(theirs->flags & AV_PIX_FMT_FLAG_ALPHA));
        expect_components(format, theirs);
        for (int32_t side = 1; side < 10; side++) {
            int bytes = 0;
            for (int p = 0; p < format->planes; p++) {
                const int row = (int)weft_format_row_bytes(format, p, side);
                assert_int_equal(row, av_image_get_linesize(id, side, p));
                bytes += row * weft_format_plane_height(format, p, side);
            }
            assert_int_equal(bytes, av_image_get_buffer_size(id, side, side, 1));
        }
    }
}

static void test_choices_match_ffmpeg(void **state)
{
    (void)state;
    /* Those of libx264, libx265, libvpx, PNG, ProRes and MJPEG, near enough. */
    static const char *const lists[][12] = {
        {"yuv420p", "yuv422p", "yuv444p", "nv12", "nv16", "nv21", "yuv420p10le", "yuv422p10le",
         "yuv444p10le", "gray", "gray10le"},
        {"yuv420p", "yuv422p", "yuv444p", "gbrp", "yuv420p10le", "yuv444p10le", "gbrp10le",
         "yuv420p12le", "gray"},
        {"yuv420p", "yuva420p"},
        {"rgb24", "rgba", "rgb48be", "rgba64be", "gray", "ya8", "gray16be", "ya16be"},
        {"yuv422p10le", "yuv444p10le", "yuva444p10le"},
        {"yuv420p", "yuv422p"},
    };
    for (size_t l = 0; l < WEFT_COUNT(lists); l++) {
        for (size_t i = 0; weft_format_at(i); i++) {
            const WeftFormat *from = weft_format_at(i), *candidates[WEFT_COUNT(lists[0])];
            const enum AVPixelFormat source = av_get_pix_fmt(from->name);
            enum AVPixelFormat best = AV_PIX_FMT_NONE;
            size_t count = 0;
            for (; lists[l][count]; count++) {
                candidates[count] = weft_format_find(lists[l][count], NULL);
                best = av_find_best_pix_fmt_of_2(best, av_get_pix_fmt(lists[l][count]), source,
                                                 from->has_alpha, NULL);
            }
            const char *ours = weft_format_best(from, candidates, count)->name;
            if (av_get_pix_fmt(ours) != best)
                fail_msg("list %zu, from %s: %s, not %s", l, from->name, ours,
                         av_get_pix_fmt_name(best));
        }
    }
}
#else
TEST_SKIPPED(test_the_table_matches_ffmpeg)
TEST_SKIPPED(test_choices_match_ffmpeg)
#endif

static void test_names(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"yuv420p10", "yuv420p10le"},
        {"gray8", "gray"},
        {"gray", "gray"},
        {"rgb48", "rgb48le"},
        {"p010", "p010le"},
        {"y16", "gray16le"},
        {"yuvj422p", "yuv422p"},
        {"yuv420", "none"},
        {"yuv420p10l", "none"},
        {"", "none"},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        bool full_range;
        const WeftFormat *format = weft_format_find(cases[i][0], &full_range);
        assert_string_equal(format ? format->name : "none", cases[i][1]);
        assert_int_equal(full_range, i == 6);
    }
}

static void test_adding_alpha(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"yuv420p", "yuva420p"},
        {"nv12", "yuva420p"},
        {"uyvy422", "yuva422p"},
        {"p010le", "yuva420p10le"},
        {"yuv420p12le", "yuva420p16le"},
        {"gray", "ya8"},
        {"gray16be", "ya16be"},
        {"rgb24", "rgba"},
        {"bgr24", "bgra"},
        {"0bgr", "abgr"},
        {"rgb48be", "rgba64be"},
        {"gbrp", "gbrap"},
        {"gbrp10le", "gbrap10le"},
        {"gbrpf32le", "gbrapf32le"},
        {"argb", "argb"},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++)
        assert_string_equal(weft_format_with_alpha(weft_format_find(cases[i][0], NULL))->name,
                            cases[i][1]);
}

static void test_descriptions(void **state)
{
    (void)state;
    char text[64];
    WeftVideoFormat format = {weft_format_find("yuv420p", NULL),
                              1920,
                              1080,
                              weft_colour_untagged(),
                              {0, 1},
                              WEFT_PROGRESSIVE};
    weft_video_format_describe(&format, text, sizeof text);
    assert_string_equal(text, "1920x1080 yuv420p limited");
    format.colour.matrix = WEFT_MATRIX_BT709;
    weft_video_format_describe(&format, text, sizeof text);
    assert_string_equal(text, "1920x1080 yuv420p bt709 limited");
    format.pixels = weft_format_find("gray", NULL);
    weft_video_format_describe(&format, text, sizeof text);
    assert_string_equal(text, "1920x1080 gray full");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_table_matches_ffmpeg),
        cmocka_unit_test(test_choices_match_ffmpeg),
        cmocka_unit_test(test_names),
        cmocka_unit_test(test_adding_alpha),
        cmocka_unit_test(test_descriptions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
