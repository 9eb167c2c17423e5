/* Random chains give the same bytes however, and wherever, they are run. */
#include <string.h>

#include "device/cpu/cpu.h"
#include "plan/random_chain.h"

typedef struct Way {
    WeftDevice *device;
    bool no_fuse, upside_down;
} Way;

/* The first way is the reference. */
static void compare_ways(TestRandom *random, const Way *ways, size_t count)
{
    RandomChain chain;
    test_random_chain(random, &chain);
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

/* The interpreter also checks every address and every range that the planner has vouched for. */
static void fusion_and_threads_change_no_byte(void **state)
{
    TestRandom random = test_random();
    WeftDevice *threaded = test_device("interpreter", 3);
    const Way ways[] = {{*state, true, false}, {*state, false, false}, {threaded, false, true}};
    for (int round = 0; round < test_rounds(120); round++)
        compare_ways(&random, ways, WEFT_COUNT(ways));
    weft_device_destroy(threaded);
}

static void compare_with_cpu(WeftDevice *interpreter, const char *isa, int rounds)
{
    const WeftCpuOptions options = {.isa = weft_isa_find(isa), .no_cache = true};
    if (!weft_cpu_supports(options.isa)) {
        print_message("this machine cannot run %s\n", isa);
        skip();
    }
    WeftError err;
    WeftDevice *cpu = NULL;
    const WeftDeviceDesc desc = {.struct_size = sizeof desc, .threads = 2};
    assert_ok(weft_cpu_open(&desc, &options, &cpu, &err), &err);
    TestRandom random = test_random();
    random.state += options.isa->vector_bytes;
    for (int round = 0; round < test_rounds(rounds); round++) {
        const Way ways[] = {{interpreter, false, false}, {cpu, round % 8 == 7, round % 2}};
        compare_ways(&random, ways, WEFT_COUNT(ways));
    }
    weft_device_destroy(cpu);
}

static void sse2_matches_the_interpreter(void **state)
{
    compare_with_cpu(*state, "sse2", 25);
}

static void avx2_matches_the_interpreter(void **state)
{
    compare_with_cpu(*state, "avx2", 50);
}

static void avx512_matches_the_interpreter(void **state)
{
    compare_with_cpu(*state, "avx512", 50);
}

static void neon_matches_the_interpreter(void **state)
{
    compare_with_cpu(*state, "neon", 50);
}

static void chains_compile_for_every_instruction_set(void **state)
{
    (void)state;
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(16); round++) {
        RandomChain chain;
        test_random_chain(&random, &chain);
        WeftPlan *plan = test_plan(&chain.chain, &chain.input);
        const WeftPlanInfo *info = weft_plan_info(plan);
        for (size_t i = 0; i < info->pass_count; i++) {
            WeftError err;
            WeftText object = {0};
            const WeftIsa *isa = weft_isa_find(round % 2 ? "neon" : "avx512");
            assert_ok(
                weft_cpu_compile(info->passes[i].kernel, isa, WEFT_CODE_OBJECT, &object, &err),
                &err);
            assert_true(object.size > 0);
            weft_text_release(&object);
        }
        weft_plan_destroy(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fusion_and_threads_change_no_byte),
        cmocka_unit_test(sse2_matches_the_interpreter),
        cmocka_unit_test(avx2_matches_the_interpreter),
        cmocka_unit_test(avx512_matches_the_interpreter),
        cmocka_unit_test(neon_matches_the_interpreter),
        cmocka_unit_test(chains_compile_for_every_instruction_set),
    };
    return cmocka_run_group_tests(tests, test_open_interpreter, test_close_device);
}
