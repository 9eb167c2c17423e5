/* The frei0r plug-in, in a host that keeps to the specification. */
#define _GNU_SOURCE

#include <frei0r.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "hosts/kit.h"

enum { WIDTH = 40, HEIGHT = 8, PIXELS = WIDTH * HEIGHT };
enum { FILTER, OPTIONS, KNOB_A, KNOB_B };

#define GREY(level) (0xFF000000U | (level)*0x010101U)

static f0r_instance_t make(const char *filter)
{
    f0r_instance_t instance = f0r_construct(WIDTH, HEIGHT);
    f0r_set_param_value(instance, (void *)&filter, FILTER);
    return instance;
}

static void set_text(f0r_instance_t instance, int index, const char *text)
{
    f0r_set_param_value(instance, (void *)&text, index);
}

/* The last pixel of the result for a flat frame. */
static uint32_t flat(f0r_instance_t instance, double time, uint32_t pixel)
{
    uint32_t in[PIXELS], out[PIXELS];
    for (int i = 0; i < PIXELS; i++)
        in[i] = pixel;
    f0r_update(instance, time, in, out);
    return out[PIXELS - 1];
}

static void test_parameters_change_between_frames(void **state)
{
    (void)state;
    f0r_instance_t instance = make("");
    assert_int_equal(flat(instance, 0, 0x80102030), 0x80102030);
    set_text(instance, FILTER, "lutrgb~g~val+{b}");
    set_text(instance, OPTIONS, "r=val*{a}");
    f0r_set_param_value(instance, &(double){0.5}, KNOB_A);
    f0r_set_param_value(instance, &(double){3}, KNOB_B);
    assert_int_equal(flat(instance, 1, 0x80102030), 0x80102318);
    f0r_set_param_value(instance, &(double){-2}, KNOB_B);
    assert_int_equal(flat(instance, 2, 0x80102030), 0x80101E18);

    const char *text;
    double number;
    f0r_get_param_value(instance, (void *)&text, OPTIONS);
    f0r_get_param_value(instance, &number, KNOB_A);
    assert_string_equal(text, "r=val*{a}");
    assert_true(number == 0.5);
    f0r_destruct(instance);
}

static void test_only_a_seek_forgets_earlier_frames(void **state)
{
    (void)state;
    f0r_instance_t instance = make("tmix=frames=2");
    assert_int_equal(flat(instance, 5, GREY(100)), GREY(100));
    set_text(instance, FILTER, "tmix=frames=2");
    f0r_set_param_value(instance, &(double){0.5}, KNOB_A);
    assert_int_equal(flat(instance, 6, GREY(200)), GREY(150));
    assert_int_equal(flat(instance, 6, GREY(20)), GREY(20));
    assert_int_equal(flat(instance, -1, GREY(60)), GREY(60));
    kit_listen();
    const uint32_t untimed[] = {flat(instance, NAN, GREY(80)), flat(instance, 1.8e10, GREY(100))};
    assert_non_null(strstr(kit_heard(), "counted at 25 a second"));
    assert_int_equal(untimed[0], GREY(70));
    assert_int_equal(untimed[1], GREY(90));
    f0r_destruct(instance);
}

static void test_feedback_lasts_until_a_seek(void **state)
{
    (void)state;
    f0r_instance_t instance = make("zeta=source=\\''pub fn f(s: Plane) -> Plane {"
                                   " image(s.size, |p| mix(s[p], previous(s)[p], 0.75)) }'\\'");
    assert_int_equal(flat(instance, 1, GREY(160)), GREY(160));
    assert_int_equal(flat(instance, 2, GREY(0)), GREY(120));
    assert_int_equal(flat(instance, 3, GREY(0)), GREY(90));
    assert_int_equal(flat(instance, 2, GREY(20)), GREY(20));
    f0r_destruct(instance);
}

/* A chain that started again would count its frames from 0. */
static void test_a_live_option_changes_without_a_restart(void **state)
{
    (void)state;
    f0r_instance_t instance = make(
        "hflip,zeta=source=\\''pub fn f(s: Plane, #[live] #[range(0..=99)] more: i32, fixed: i32)"
        " -> Plane { s.map(|v| (more + fixed + s.index) as f32 / 255.0) }'\\'");
    set_text(instance, OPTIONS, "more=10*{a}:fixed={b}");
    assert_int_equal(flat(instance, 1, GREY(0)), GREY(0));
    f0r_set_param_value(instance, &(double){2}, KNOB_A);
    assert_int_equal(flat(instance, 2, GREY(0)), GREY(21));
    f0r_set_param_value(instance, &(double){3}, KNOB_A);
    assert_int_equal(flat(instance, 3, GREY(0)), GREY(32));
    f0r_set_param_value(instance, &(double){100}, KNOB_B);
    assert_int_equal(flat(instance, 4, GREY(0)), GREY(130));
    f0r_destruct(instance);
}

static void test_a_live_option_keeps_its_last_good_value(void **state)
{
    (void)state;
    f0r_instance_t instance =
        make("zeta=source=\\''pub fn f(s: Plane, #[live] #[range(0..=9)] a: i32, #[live] b: i32,"
             " #[live] t: Vec<u8>) -> Plane {"
             " s.map(|v| (a + b + t.len() as i32 + s.index) as f32 / 255.0) }'\\'");
    set_text(instance, OPTIONS, "a=5:b=10:t=0");
    assert_int_equal(flat(instance, 1, GREY(0)), GREY(16));
    kit_listen();
    set_text(instance, OPTIONS, "a=10:b=20:t=0");
    const uint32_t refused = flat(instance, 2, GREY(0));
    set_text(instance, OPTIONS, "a=11:b=30:t=0");
    const uint32_t refused_again = flat(instance, 3, GREY(0));
    const uint32_t after_a_seek = flat(instance, 1, GREY(0));
    const char *heard = kit_heard();
    assert_non_null(strstr(heard, "a='10': it must be 0 to 9; it keeps its last value\n"));
    assert_null(strstr(heard, "a='11'"));
    assert_int_equal(refused, GREY(27));
    assert_int_equal(refused_again, GREY(38));
    assert_int_equal(after_a_seek, GREY(36));
    set_text(instance, OPTIONS, "a=1:b=30:t=0");
    assert_int_equal(flat(instance, 2, GREY(0)), GREY(33));
    set_text(instance, OPTIONS, "a=1:b=30:t=0|0|0|0");
    assert_int_equal(flat(instance, 3, GREY(0)), GREY(35));
    f0r_destruct(instance);
}

static void test_a_failure_is_striped_and_told_once(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"hflipp", "", "did you mean 'hflip'?\n"},
        {"crop=8:8", "", "makes 8x8 of 40x8, but frei0r cannot change a frame's size\n"},
        {"eq", "2", "write each '=' as '~'\n"},
    };
    uint32_t in[PIXELS] = {[16] = 16}, out[PIXELS];
    f0r_instance_t instance = make("");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        set_text(instance, FILTER, cases[i][0]);
        set_text(instance, OPTIONS, cases[i][1]);
        kit_listen();
        for (int time = 0; time < 3; time++)
            f0r_update(instance, time, in, out);
        const char *end = strstr(kit_heard(), cases[i][2]);
        assert_non_null(end);
        assert_string_equal(end, cases[i][2]);
        assert_int_equal(out[15], 0xFF0000FF);
        assert_int_equal(out[16], 16);
    }
    set_text(instance, FILTER, "negate");
    set_text(instance, OPTIONS, NULL);
    assert_int_equal(flat(instance, 3, GREY(5)), GREY(250));
    f0r_destruct(instance);
}

typedef struct Caller {
    f0r_instance_t shared;
    uint32_t level, wrong;
} Caller;

static void call_both(void *user)
{
    Caller *caller = user;
    f0r_instance_t own = make("negate");
    for (int time = 0; time < 5; time++) {
        caller->wrong += flat(own, time, GREY(caller->level)) != GREY(255 - caller->level);
        caller->wrong += flat(caller->shared, time, GREY(caller->level)) != GREY(caller->level);
    }
    f0r_destruct(own);
}

static void test_threads_use_their_own_instances_and_share_one(void **state)
{
    (void)state;
    enum { THREADS = 3 };
    f0r_instance_t shared = make("vflip");
    Caller callers[THREADS];
    WeftThread *threads[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        callers[i] = (Caller){.shared = shared, .level = 10 + 40 * i};
        assert_int_equal(weft_thread_start(call_both, &callers[i], &threads[i], NULL), WEFT_OK);
    }
    for (int i = 0; i < THREADS; i++) {
        weft_thread_join(threads[i]);
        assert_int_equal(callers[i].wrong, 0);
    }
    f0r_destruct(shared);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_parameters_change_between_frames),
        cmocka_unit_test(test_only_a_seek_forgets_earlier_frames),
        cmocka_unit_test(test_feedback_lasts_until_a_seek),
        cmocka_unit_test(test_a_live_option_changes_without_a_restart),
        cmocka_unit_test(test_a_live_option_keeps_its_last_good_value),
        cmocka_unit_test(test_a_failure_is_striped_and_told_once),
        cmocka_unit_test(test_threads_use_their_own_instances_and_share_one),
    };
    f0r_init();
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    f0r_deinit();
    return failures;
}
