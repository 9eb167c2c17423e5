/* A chain of filters: their options, expressions and files. If a line that names a pixel format
 * comes first, the chain is also planned, which is far slower. If it is cheap enough it then runs
 * in the interpreter, which checks every address, and must give the same bytes fused and unfused.
 */
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "job/arguments/filter_text.h"
#include "plan/harness.h"
#include "plan/live/script.h"

enum { MOST_STEPS = 4, WIDTH = 18, HEIGHT = 10, MOST_PIXELS = 4096, MOST_WORK = 200000 };

typedef struct Bound {
    WeftChain chain;
    WeftChainStep steps[MOST_STEPS];
    WeftFilter *filters[MOST_STEPS];
    bool is_small, ends;
} Bound;

static WeftDevice *interpreter;

/* A script that is written out again must say the same. */
static void check_script(const char *options)
{
    WeftArena arena = {0};
    WeftText text = {0};
    WeftError err = {0};
    WeftScript script, again;
    const bool is_read = fuzz_ok(weft_script_read(&arena, options, &script, &err), &err);
    for (size_t i = 0; is_read && i < script.count; i++)
        weft_script_write(&script.commands[i], &text);
    if (is_read && !text.failed) {
        assert_ok(weft_script_read(&arena, text.data, &again, &err), &err);
        assert_int_equal(again.count, script.count);
    }
    for (size_t i = 0; is_read && !text.failed && i < script.count; i++) {
        const WeftScriptCommand *a = &script.commands[i], *b = &again.commands[i];
        assert_true(a->start == b->start && a->end == b->end && a->flags == b->flags);
        assert_string_equal(a->target, b->target);
        assert_string_equal(a->option, b->option);
        assert_string_equal(a->value, b->value);
    }
    weft_text_release(&text);
    weft_arena_release(&arena);
}

/* Each input of a filter is the result of the one before. */
static bool bind_filters(const WeftWrittenFilter *written, Bound *bound)
{
    WeftError err = {0};
    for (uint32_t i = 0; written && i < MOST_STEPS; written = written->next, i++) {
        WeftFilter **filter = &bound->filters[i];
        if (strcmp(written->name, "sendcmd") == 0)
            check_script(written->options);
        if (!fuzz_ok(weft_filter_bind(written->name, written->options, filter, &err), &err))
            return false;
        bound->steps[i] = (WeftChainStep){*filter, {i, i, i, i, i, i, i, i}};
        bound->chain.step_count++;
        WeftVideoFormat format;
        if (weft_filter_output_count(*filter) != 1 ||
            !fuzz_ok(weft_chain_format(&bound->chain, &format, &err), &err))
            return false;
        bound->is_small &= (int64_t)format.width * format.height <= MOST_PIXELS;
        bound->ends &= strcmp(written->name, "zeta") != 0;
    }
    return true;
}

/* No samples if the chain is refused, or would take too long. */
static TestImage result_of(const Bound *bound, const TestImage *input)
{
    WeftError err = {0};
    WeftPlan *plan;
    TestImage result = {0};
    if (!fuzz_ok(weft_plan_create(&bound->chain, &plan, &err), &err))
        return result;
    const WeftPlanInfo *info = weft_plan_info(plan);
    for (size_t i = 0; i < info->pass_count; i++)
        assert_ok(weft_ir_verify(info->passes[i].kernel, &err), &err);
    if (bound->ends && info->work <= MOST_WORK)
        result = test_run_plan(plan, interpreter, input, 1, false);
    weft_plan_destroy(plan);
    return result;
}

static void compare_fusion(Bound *bound, const char *what)
{
    TestRandom random = {.state = 1};
    TestImage input = test_noise(&random, bound->chain.inputs);
    TestImage fused = result_of(bound, &input), apart = {0};
    bound->chain.no_fuse = true;
    if (fused.format.pixels)
        apart = result_of(bound, &input);
    if (apart.format.pixels)
        assert_images_near(&fused, &apart, 0, what);
    test_image_release(&apart);
    test_image_release(&fused);
    test_image_release(&input);
}

static void run(const uint8_t *data, size_t size)
{
    (void)data, (void)size;
    char *text = fuzz_text(FUZZ_MAIN), *rest = strchr(text, '\n');
    if (rest)
        *rest++ = '\0';
    const bool is_planned = rest && weft_format_find(text, NULL);
    if (rest && !is_planned)
        rest[-1] = '\n';
    const WeftVideoFormat format = test_format(is_planned ? text : "yuv420p", WIDTH, HEIGHT);
    WeftError err = {0};
    WeftArena arena = {0};
    WeftFilterText graph = {.origin = FUZZ_MAIN, .text = is_planned ? rest : text};
    Bound bound = {.chain = {.inputs = &format, .input_count = 1, .steps = bound.steps},
                   .is_small = true,
                   .ends = true};
    if (fuzz_ok(weft_filter_text_parse(&arena, &graph, &err), &err) &&
        bind_filters(graph.first, &bound) && is_planned && bound.is_small)
        compare_fusion(&bound, graph.text);
    for (size_t i = 0; i < MOST_STEPS; i++)
        weft_filter_destroy(bound.filters[i]);
    weft_arena_release(&arena);
    free(text);
}

static void open_device(void)
{
    interpreter = test_device("interpreter", 1);
}

static void close_device(void)
{
    weft_device_destroy(interpreter);
}

const FuzzTarget fuzz_filter = {"filter", run, open_device, close_device};
