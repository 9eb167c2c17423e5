/* Tables change no value. The first frame's time is zero, but the planner cannot know that, so
 * adding it gives the same function with a table that the kernel fills, and adding a multiple of it
 * that depends on y gives it with no table. */
#include <stdio.h>
#include <string.h>

#include "plan/harness.h"
#include "plan/plan.h"

typedef struct Case {
    const char *pixels, *formula; /* Of the sample `v`, and the position `x` and `y`. */
    int tables[2];                /* Without the time, and with it. */
} Case;

static const Case cases[] = {
    {"gray", "v.powf(0.45)", {1, 1}},
    {"gray10le", "v.powf(2.2) * 0.9 + 0.05", {1, 1}},
    {"gray16le", "v.powf(2.2)", {0, 0}},
    {"gray", "(v - 0.5).ln() * y", {1, 1}},
    {"gray", "v.exp().sin() * 0.3 * y + v.exp().sin() * 0.4 * y * y", {1, 1}},
    {"gray", "v.sqrt() * (x / 19.0).sin().abs()", {1, 1}},
    {"gray", "v * v * (1.0 - (x / 67.0 - 0.5).powf(2.0) - (y / 9.0 - 0.5).powf(2.0))", {1, 1}},
    {"gray", "if (x * 0.3).cos() > 0.0 { v.cbrt() } else { y / 9.0 }", {2, 2}},
    {"gray", "(v * x).sin()", {0, 1}},
    {"gray10le", "(v.sqrt() * v.sqrt() * 1023.0 + 3.5) as i32 as f32 * y / 9000.0", {0, 0}},
};

static int count_tables(const WeftPlan *plan)
{
    int count = 0;
    const WeftIr *kernel = plan->passes[0].kernel;
    for (size_t i = 0; i < kernel->array_count; i++)
        count += strcmp(kernel->arrays[i].name, "table") == 0;
    return count;
}

static TestImage run_case(void **state, const Case *c, const TestImage *input, const char *zero,
                          int tables)
{
    char source[512];
    (void)snprintf(source, sizeof source,
                   "pub fn f(s: Plane) -> Plane { image(s.size, |p| { let v = s[p]%s;"
                   " let x = p.x as f32%s; let y = p.y as f32; %s }) }",
                   zero, zero, c->formula);
    WeftPlan *plan = test_plan(&(TestChain){.filters = {source}}, &input->format);
    if (count_tables(plan) != tables)
        fail_msg("%d tables in %s", count_tables(plan), source);
    const TestImage result = test_run_plan(plan, *state, input, 1, false);
    weft_plan_destroy(plan);
    return result;
}

static void test_tables_change_nothing(void **state)
{
    TestRandom random = test_random();
    for (const Case *c = cases; c < cases + WEFT_COUNT(cases); c++) {
        const WeftVideoFormat format = test_format(c->pixels, 67, 29);
        TestImage input = test_noise(&random, &format);
        TestImage want = run_case(state, c, &input, " + s.time * p.y", 0);
        for (int late = 0; late < 2; late++) {
            TestImage got = run_case(state, c, &input, late ? " + s.time" : "", c->tables[late]);
            assert_images_near(&got, &want, 0, c->formula);
            test_image_release(&got);
        }
        test_image_release(&want);
        test_image_release(&input);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_tables_change_nothing)};
    return cmocka_run_group_tests(tests, test_open_interpreter, test_close_device);
}
