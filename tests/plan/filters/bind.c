/* Native filters, from their options to the format of their result. */
#include <stdio.h>
#include <string.h>

#include "plan/chain.h"
#include "support/allocations.h"
#include "support/test.h"

typedef struct Case {
    const char *name, *options;
    WeftStatus status;
    const char *expected; /* The result's description and pixel shape, or the error. */
} Case;

static WeftStatus run(const char *pixels, const Case *test, WeftVideoFormat *out, WeftError *err)
{
    WeftVideoFormat input = {
        .width = 322, .height = 242, .colour = weft_colour_untagged(), .aspect = {1, 1}};
    input.pixels = weft_format_find(pixels, NULL);
    WeftFilter *filter;
    WeftStatus status = weft_filter_bind(test->name, test->options, &filter, err);
    const WeftChainStep step = {.filter = filter};
    const WeftChain chain = {.inputs = &input, .input_count = 1, .steps = &step, .step_count = 1};
    if (status == WEFT_OK)
        status = weft_chain_format(&chain, out, err);
    weft_filter_destroy(filter);
    return status;
}

static void expect_cases(const char *pixels, const Case *cases, size_t count)
{
    for (const Case *test = cases; test < cases + count; test++) {
        WeftError err;
        WeftVideoFormat out = {0};
        const WeftStatus status = run(pixels, test, &out, &err);
        if (status == WEFT_OK) {
            char text[100];
            weft_video_format_describe(&out, text, sizeof text);
            (void)snprintf(err.message, sizeof err.message, "%s %d:%d", text, out.aspect.num,
                           out.aspect.den);
        }
        assert_string_equal(err.message, test->expected);
        assert_int_equal(status, test->status);
    }
}

static void test_results(void **state)
{
    (void)state;
    static const Case from_yuv[] = {
        {"null", NULL, WEFT_OK, "322x242 yuv420p limited 1:1"},
        {"scale", "100:50:lanczos+accurate_rnd", WEFT_OK, "100x50 yuv420p limited 161:242"},
        {"scale", "hd720", WEFT_OK, "1280x720 yuv420p limited 1449:1936"},
        {"scale", "out_range=pc:out_color_matrix=bt709", WEFT_OK, "322x242 yuv420p bt709 full 1:1"},
        {"scale", "in_range=pc", WEFT_OK, "322x242 yuv420p limited 1:1"},
        {"crop", "101:51", WEFT_OK, "100x50 yuv420p limited 1:1"},
        {"crop", "161:exact=1:keep_aspect=1", WEFT_OK, "161x242 yuv420p limited 2:1"},
        {"format", "rgb24|yuv420p", WEFT_OK, "322x242 yuv420p limited 1:1"},
        {"format", "pal8|gray|yuv444p10", WEFT_OK, "322x242 yuv444p10le limited 1:1"},
        {"format", "yuvj420p", WEFT_OK, "322x242 yuv420p full 1:1"},
        {"format", "yuvj420p|yuv420p", WEFT_OK, "322x242 yuv420p limited 1:1"},
    };
    static const Case from_rgb[] = {
        {"scale", "iw*2:-1", WEFT_OK, "644x484 rgba 1:1"},
        {"scale", "out_color_matrix=bt709", WEFT_OK, "322x242 yuva444p bt709 limited 1:1"},
    };
    expect_cases("yuv420p", from_yuv, WEFT_COUNT(from_yuv));
    expect_cases("rgba", from_rgb, WEFT_COUNT(from_rgb));
}

static void test_what_is_left_to_libavfilter(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"drawtext", "", WEFT_UNSUPPORTED, "drawtext: the filter is not native"},
        {"scale", "interl=1", WEFT_UNSUPPORTED, "scale: interl=1 is not native"},
        {"scale", "100+n:-2:eval=frame", WEFT_UNSUPPORTED, "scale: eval=frame is not native"},
        {"scale", "8:8:spline", WEFT_UNSUPPORTED,
         "scale: flags='spline': the flag 'spline' is not native"},
        {"scale", "in_v_chr_pos=0", WEFT_UNSUPPORTED,
         "scale: the option 'in_v_chr_pos' is not native"},
        {"scale", "8:8:lanczos:param0=2.5", WEFT_UNSUPPORTED,
         "scale: param0='2.5': only a whole number from 1 to 10 is native"},
        {"crop", "8:8:t*10", WEFT_UNSUPPORTED,
         "crop: x='t*10': a position that can change with time is not native"},
        {"crop", "y=random(0)", WEFT_UNSUPPORTED,
         "crop: y='random(0)': a position that can change with time is not native"},
        {"hflip", "enable=pos", WEFT_UNSUPPORTED, "hflip: enable='pos': 'pos' is not native"},
        {"format", "pal8|rgb565|yuv420p10be", WEFT_UNSUPPORTED,
         "format: the pixel format 'pal8|rgb565|yuv420p10be' is not native"},
    };
    expect_cases("yuv420p", cases, WEFT_COUNT(cases));
}

static void test_mistakes(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"scale", "widht=8", WEFT_INVALID, "scale: unknown option 'widht'; did you mean 'width'?"},
        {"scale", "1280", WEFT_INVALID,
         "scale: a width needs a height; scale=1280:-2 keeps the picture's shape"},
        {"scale", "hd72", WEFT_INVALID,
         "scale: 'hd72' is not a frame size, such as 640x360 or hd720; did you mean 'hd720'?"},
        {"scale", "iw/:8", WEFT_INVALID,
         "scale: w='iw/': column 4: expected a value, but the text ends"},
        {"scale", "oh:ow", WEFT_INVALID, "scale: h='ow': the result is not a number"},
        {"scale", "t:8", WEFT_INVALID, "scale: w='t': n, t and pos need eval=frame"},
        {"scale", "20000:-1", WEFT_INVALID,
         "scale: 322x242 would become 20000x15031; each side must be 1 to 16384"},
        {"scale", "8:8:lanczo", WEFT_INVALID,
         "scale: flags='lanczo': unknown flag 'lanczo'; did you mean 'lanczos'?"},
        {"scale", "8:8:area+neighbor", WEFT_INVALID,
         "scale: flags='area+neighbor': choose one of area and neighbor"},
        {"scale", "eval=fram", WEFT_INVALID,
         "scale: eval='fram': it must be init or frame; did you mean 'frame'?"},
        {"scale", "force_divisible_by=0", WEFT_INVALID,
         "scale: force_divisible_by='0': it must be 1 to 256"},
        {"crop", "400", WEFT_INVALID,
         "crop: w='400': the width is 400, but it must be 2 to 322 for 322x242 yuv420p"},
        {"crop", "left=1", WEFT_INVALID,
         "crop: unknown option 'left'; the options are w, h, x, y, keep_aspect, exact"},
        {"crop", "enable=1", WEFT_INVALID, "crop: this filter does not take 'enable'"},
        {"vflip", "1", WEFT_INVALID, "vflip: it has no options, but was given '1'"},
        {"format", "yuv420", WEFT_INVALID,
         "format: unknown pixel format 'yuv420'; did you mean 'yuv420p'?"},
        {"format", NULL, WEFT_INVALID, "format: name a pixel format, as in format=yuv420p"},
        {"zeta", "amount=1", WEFT_INVALID, "zeta: name a source file, as in zeta=sharpen.zeta"},
    };
    expect_cases("yuv420p", cases, WEFT_COUNT(cases));
}

static WeftZeta *parse(const char *source)
{
    WeftError err;
    WeftZeta *zeta;
    assert_ok(weft_zeta_parse("test.zeta", source, strlen(source), &zeta, &err), &err);
    return zeta;
}

static const char options_source[] =
    "pub fn main(src: Plane, other: Plane, gain: f32, level: u8 = 3, on: bool = true,\n"
    "            taps: [f32; 3] = [0.1, 2.0, 1.0], tint: Colour = rgba(1.0, 0.0, 0.2, 1.0)) -> "
    "Plane { src }";

static void test_a_zeta_filter_describes_itself(void **state)
{
    (void)state;
    WeftZeta *zeta = parse(options_source);
    WeftError err;
    WeftFilter *filter;
    assert_ok(weft_filter_bind_zeta(zeta, "1/3:255:tint=orange", &filter, &err), &err);
    assert_int_equal(weft_filter_input_count(filter), 2);
    static const char *const defaults[] = {"none", "3", "true", "0.1|2|1", "#ff0033"};
    const WeftFilterInfo *info = weft_filter_info(filter);
    assert_int_equal(info->option_count, WEFT_COUNT(defaults));
    for (size_t i = 0; i < WEFT_COUNT(defaults); i++)
        assert_string_equal(info->options[i].default_text ? info->options[i].default_text : "none",
                            defaults[i]);
    weft_filter_destroy(filter);
    weft_zeta_destroy(zeta);
}

static void test_zeta_options_are_checked(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "the option 'gain' (f32) has no default; add :gain=VALUE"},
        {"gian=1", "unknown option 'gian'; did you mean 'gain'?"},
        {"1e39", "gain='1e39': it is not a finite f32"},
        {"1:256", "level='256': u8 holds only 0 to 255"},
        {"1:1.5", "level='1.5': u8 holds only whole numbers"},
        {"1:on=2", "on='2': '2' is not true, false, 1 or 0"},
        {"1:taps=1|2", "taps='1|2': [f32; 3] takes 3 values with '|' between them, not 2"},
        {"1:taps=1|x|3", "taps='1|x|3': value 2: column 1: unknown name 'x'"},
        {"1:tint=ornage", "tint='ornage': 'ornage' is not a colour, such as #ff8800 or orange; did "
                          "you mean 'orange'?"},
        {"1:2:0:1|2|3:red:6", "'6' is one value too many; the last option is 'tint'"},
    };
    WeftZeta *zeta = parse(options_source);
    WeftError err;
    WeftFilter *filter;
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        assert_int_equal(weft_filter_bind_zeta(zeta, cases[i][0], &filter, &err), WEFT_INVALID);
        assert_string_equal(err.message, cases[i][1]);
    }
    weft_zeta_destroy(zeta);
    zeta = parse("pub fn fill(mut out: Vec<u32>) { out[0] = 1; }");
    assert_int_equal(weft_filter_bind_zeta(zeta, NULL, &filter, &err), WEFT_INVALID);
    assert_non_null(strstr(err.message, "'fill' is a buffer kernel"));
    weft_zeta_destroy(zeta);
}

static void test_integers_are_exact_to_their_limits(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t value;
        WeftType type;
        bool fits;
    } cases[] = {
        {"18446744073709551615", UINT64_MAX, WEFT_U64, true},
        {"18446744073709551616", 0, WEFT_U64, false},
        {"-9223372036854775808", (uint64_t)INT64_MIN, WEFT_I64, true},
        {"9223372036854775808", 0, WEFT_I64, false},
        {"-128", (uint64_t)-128, WEFT_I8, true},
        {"-129", 0, WEFT_I8, false},
        {"-1", 0, WEFT_U32, false},
        {"0xffffffff", UINT32_MAX, WEFT_U32, true},
        {"0xfffffffffffffff1", UINT64_MAX - 14, WEFT_U64, true},
        {"2^10", 1024, WEFT_I16, true},
        {"010", 10, WEFT_I16, true},
        {"1/0", 0, WEFT_I32, false},
    };
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        const WeftZetaParam param = {.type = cases[i].type, .count = 1};
        WeftScalar value = {0};
        assert_int_equal(weft_zeta_option_parse(&param, cases[i].text, &value, NULL) == WEFT_OK,
                         cases[i].fits);
        assert_int_equal(value.u, cases[i].value);
    }
}

static WeftStatus bind_samples(void *zeta, WeftError *err)
{
    static const char *const samples[][2] = {{"scale", "s=vga:flags=lanczos:param0=2:out_range=pc"},
                                             {"crop", "iw/2"},
                                             {"format", "gray|rgba"}};
    WeftFilter *filter;
    WeftStatus status = weft_filter_bind_zeta(zeta, "2:taps=1|2|3", &filter, err);
    for (size_t i = 0; i < WEFT_COUNT(samples) && status == WEFT_OK; i++) {
        weft_filter_destroy(filter);
        status = weft_filter_bind(samples[i][0], samples[i][1], &filter, err);
    }
    weft_filter_destroy(filter);
    return status;
}

static void test_running_out_of_memory(void **state)
{
    (void)state;
    WeftZeta *zeta = parse(options_source);
    test_each_allocation_failing(bind_samples, zeta);
    weft_zeta_destroy(zeta);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_results),
        cmocka_unit_test(test_what_is_left_to_libavfilter),
        cmocka_unit_test(test_mistakes),
        cmocka_unit_test(test_a_zeta_filter_describes_itself),
        cmocka_unit_test(test_zeta_options_are_checked),
        cmocka_unit_test(test_integers_are_exact_to_their_limits),
        cmocka_unit_test(test_running_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
