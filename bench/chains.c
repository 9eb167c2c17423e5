/* Planned chains on a 1080p frame: against libyuv, on two cores against one, and by themselves. */
#include <libyuv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nodes/kernel/runner.h"
#include "race.h"

enum { WIDTH = 1920, HEIGHT = 1080, MAX_STEPS = 4 };

typedef struct Step {
    const char *name, *options;
} Step;

typedef struct Chain {
    WeftDevice *device;
    WeftPlan *plan;
    WeftRunner *runner;
    const WeftFrame *input;
    WeftFrame output;
} Chain;

/* From a pool, so that every rival's rows are aligned and paged alike. */
static WeftFrame new_frame(const char *pixels)
{
    const WeftVideoFormat format = {.pixels = weft_format_find(pixels, NULL),
                                    .width = WIDTH,
                                    .height = HEIGHT,
                                    .colour = weft_colour_untagged()};
    WeftFramePool *pool = NULL;
    WeftFrame frame = {0};
    WeftError err;
    bench_require(weft_frame_pool_create(&format, &pool, &err), &err);
    bench_require(weft_frame_pool_get(pool, WEFT_ALL_PLANES, &frame, &err), &err);
    weft_frame_pool_destroy(pool);
    return frame;
}

static WeftFrame draw_input(void)
{
    const WeftFrame frame = new_frame("yuv420p");
    for (int i = 0; i < 3; i++)
        bench_draw(frame.planes[i].data, frame.planes[i].stride, WIDTH >> (i > 0),
                   HEIGHT >> (i > 0), i);
    return frame;
}

static Chain open_chain(const WeftFrame *input, const Step *steps, size_t count, uint32_t threads)
{
    WeftError err;
    WeftFilter *filters[MAX_STEPS] = {0};
    WeftChainStep bound[MAX_STEPS] = {0};
    for (size_t i = 0; i < count; i++) {
        bench_require(weft_filter_bind(steps[i].name, steps[i].options, &filters[i], &err), &err);
        bound[i] = (WeftChainStep){.filter = filters[i], .inputs = {(uint32_t)i}};
    }
    const WeftChain desc = {
        .inputs = &input->format, .input_count = 1, .steps = bound, .step_count = count};
    Chain chain = {.device = bench_open_cpu(threads), .input = input};
    bench_require(weft_plan_create(&desc, &chain.plan, &err), &err);
    bench_require(weft_runner_create(chain.plan, chain.device, &chain.runner, &err), &err);
    for (size_t i = 0; i < count; i++)
        weft_filter_destroy(filters[i]);
    return chain;
}

static void close_chain(Chain *chain)
{
    weft_frame_release(&chain->output);
    weft_runner_destroy(chain->runner);
    weft_plan_destroy(chain->plan);
    weft_device_destroy(chain->device);
}

static void run_chain(void *user)
{
    Chain *chain = user;
    const WeftRunnerInput input = {.frame = chain->input};
    WeftError err;
    weft_frame_release(&chain->output);
    bench_require(weft_runner_run(chain->runner, &input, NULL, &chain->output, &err), &err);
}

static void require_close(const char *what, const WeftFrame *a, const WeftFrame *b, int tolerance)
{
    const WeftVideoFormat *format = &a->format;
    int worst = 0;
    for (int plane = 0; plane < format->pixels->planes; plane++) {
        const size_t bytes = weft_format_row_bytes(format->pixels, plane, format->width);
        for (int y = 0; y < weft_format_plane_height(format->pixels, plane, format->height); y++) {
            const uint8_t *left = a->planes[plane].data + y * a->planes[plane].stride;
            const uint8_t *right = b->planes[plane].data + y * b->planes[plane].stride;
            for (size_t x = 0; x < bytes; x++)
                worst = WEFT_MAX(worst, abs(left[x] - right[x]));
        }
    }
    WeftError err;
    if (worst > tolerance)
        bench_require(weft_fail(&err, WEFT_FAILED, "%s differ by %d codes", what, worst), &err);
}

typedef struct Libyuv {
    const WeftFrame *input;
    WeftFrame output;
} Libyuv;

static void run_libyuv_nearest(void *user)
{
    const Libyuv *job = user;
    const WeftPlane *in = job->input->planes, *out = job->output.planes;
    I420ToABGR(in[0].data, (int)in[0].stride, in[1].data, (int)in[1].stride, in[2].data,
               (int)in[2].stride, out->data, (int)out->stride, WIDTH, HEIGHT);
}

/* Only ARGB has this variant. Exchanging U and V, with the mirrored matrix, makes it ABGR. */
static void run_libyuv_bilinear(void *user)
{
    const Libyuv *job = user;
    const WeftPlane *in = job->input->planes, *out = job->output.planes;
    I420ToARGBMatrixFilter(in[0].data, (int)in[0].stride, in[2].data, (int)in[2].stride, in[1].data,
                           (int)in[1].stride, out->data, (int)out->stride, &kYvuI601Constants,
                           WIDTH, HEIGHT, kFilterBilinear);
}

void bench_convert(int rounds)
{
    static const Step steps[] = {{"scale", "flags=neighbor"}, {"format", "rgba"}};
    WeftFrame input = draw_input();
    Chain nearest = open_chain(&input, steps, 2, 1), usual = open_chain(&input, steps + 1, 1, 1);
    Libyuv their_nearest = {&input, new_frame("rgba")}, bilinear = {&input, new_frame("rgba")};
    const Rival rivals[] = {
        {"weft_nearest", run_chain, &nearest},
        {"libyuv_nearest", run_libyuv_nearest, &their_nearest},
        {"weft_default", run_chain, &usual},
        {"libyuv_bilinear", run_libyuv_bilinear, &bilinear},
    };
    bench_race(rivals, WEFT_COUNT(rivals), rounds);
    /* libyuv's weights have six fractional bits, and its chroma is centred where ours is left. */
    require_close("the nearest-chroma pictures", &nearest.output, &their_nearest.output, 3);
    require_close("the interpolated pictures", &usual.output, &bilinear.output, 5);
    close_chain(&nearest);
    close_chain(&usual);
    weft_frame_release(&their_nearest.output);
    weft_frame_release(&bilinear.output);
    weft_frame_release(&input);
}

void bench_scaling(int rounds)
{
    static const Step steps[] = {{"scale", "1280:-2"}, {"zeta", "crispen.zeta"}, {"hflip", NULL}};
    WeftFrame input = draw_input();
    Chain one = open_chain(&input, steps, WEFT_COUNT(steps), 1);
    Chain two = open_chain(&input, steps, WEFT_COUNT(steps), 2);
    const Rival rivals[] = {{"one", run_chain, &one}, {"two", run_chain, &two}};
    bench_race(rivals, WEFT_COUNT(rivals), rounds);
    require_close("the pictures from one and two threads", &one.output, &two.output, 0);
    close_chain(&one);
    close_chain(&two);
    weft_frame_release(&input);
}

static void transfer(const char *path, const WeftFrame *frame, bool write)
{
    FILE *file = fopen(path, write ? "wb" : "rb");
    bool whole = file != NULL;
    for (int y = 0; whole && y < HEIGHT; y++) {
        uint8_t *row = frame->planes[0].data + y * frame->planes[0].stride;
        whole = (write ? fwrite(row, WIDTH, 1, file) : fread(row, WIDTH, 1, file)) == 1;
    }
    WeftError err;
    if (!file || fclose(file) != 0 || !whole)
        bench_require(weft_fail(&err, WEFT_FAILED, "cannot %s a 1080p gray frame in '%s'",
                                write ? "write" : "read", path),
                      &err);
}

void bench_chain(const char *path, char **filters, size_t count)
{
    Step steps[MAX_STEPS];
    WeftError err;
    if (count > MAX_STEPS)
        bench_require(weft_fail(&err, WEFT_INVALID, "more than %d filters", MAX_STEPS), &err);
    for (size_t i = 0; i < count && i < MAX_STEPS; i++) {
        char *options = strchr(filters[i], '=');
        if (options)
            *options++ = '\0';
        steps[i] = (Step){filters[i], options};
    }
    WeftFrame input = new_frame("gray");
    transfer(path, &input, false);
    Chain chain = open_chain(&input, steps, count, 1);
    bench_race(&(Rival){"weft", run_chain, &chain}, 1, 1);
    transfer(path, &chain.output, true);
    close_chain(&chain);
    weft_frame_release(&input);
}
