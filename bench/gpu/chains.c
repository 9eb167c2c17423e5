/* A planned chain on frames that stay on the GPU. run.py reads what this prints. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "nodes/kernel/runner.h"
#include "plan/filters/syntax.h"
#include "resident.h"

/* The inputs alone are this large, which is many times any cache. */
#define RESIDENT_BYTES ((size_t)1 << 30)
enum { MAX_STEPS = 16, ROUNDS = 15 };
enum { WARM_UP_NS = 500000000 }; /* An idle card lowers its clock. */

static const char usage[] =
    "usage: bench_gpu copy DEVICE\n"
    "       bench_gpu frame|time DEVICE PIXELS SIZE INPUT OUTPUT STEP...\n"
    "Both files hold one raw frame. A step is 'INPUT[,INPUT]:NAME[=OPTIONS]', where 0 is the\n"
    "chain's input and N the result of step N.\n";

static void require(WeftStatus status, const WeftError *err)
{
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s\n", err->message);
    exit(1);
}

static WeftChainStep bind_step(char *text, uint32_t pictures)
{
    WeftError err;
    WeftChainStep step = {0};
    size_t count = 0;
    do {
        step.inputs[count] = (uint32_t)strtoul(text + (count > 0), &text, 10);
    } while (step.inputs[count++] < pictures && *text == ',' && count < WEFT_MAX_FILTER_INPUTS);
    if (*text++ != ':' || step.inputs[count - 1] >= pictures)
        require(weft_fail(&err, WEFT_INVALID, "%s", usage), &err);
    char *options = strchr(text, '=');
    if (options)
        *options++ = '\0';
    WeftFilter *filter = NULL;
    require(weft_filter_bind(text, options, &filter, &err), &err);
    step.filter = filter;
    return step;
}

/* The frame points into `*bytes`, which the caller frees. */
static WeftFrame read_frame(const char *pixels, const char *size, const char *path, char **bytes)
{
    WeftError err;
    WeftFrame frame = {.format = {.pixels = weft_format_find(pixels, NULL),
                                  .colour = weft_colour_untagged(),
                                  .aspect = {1, 1}}};
    WeftVideoFormat *format = &frame.format;
    if (!format->pixels)
        require(weft_fail(&err, WEFT_INVALID, "there is no pixel format '%s'", pixels), &err);
    require(weft_size_parse(size, &format->width, &format->height, &err), &err);
    size_t length = 0, at = 0;
    require(weft_file_read(path, RESIDENT_BYTES, bytes, &length, &err), &err);
    if (length != weft_frame_bytes(&frame))
        require(weft_fail(&err, WEFT_INVALID, "%s is not one %s %s frame", path, size, pixels),
                &err);
    for (int p = 0; p < format->pixels->planes; p++) {
        const size_t row = weft_format_row_bytes(format->pixels, p, format->width);
        frame.planes[p] = (WeftPlane){(uint8_t *)*bytes + at, (ptrdiff_t)row, NULL};
        at += row * (size_t)weft_format_plane_height(format->pixels, p, format->height);
    }
    return frame;
}

static void write_frame(const WeftFrame *frame, const char *path)
{
    const WeftVideoFormat *format = &frame->format;
    WeftError err;
    WeftOutput *output = NULL;
    require(weft_output_open(path, &output, &err), &err);
    for (int p = 0; p < format->pixels->planes; p++) {
        const WeftPlane *plane = &frame->planes[p];
        const size_t row = weft_format_row_bytes(format->pixels, p, format->width);
        for (int y = 0; y < weft_format_plane_height(format->pixels, p, format->height); y++)
            require(weft_output_write(output, plane->data + y * plane->stride, row, &err), &err);
    }
    require(weft_output_commit(output, &err), &err);
    weft_output_destroy(output);
}

static void make_frame(const WeftPlan *plan, WeftDevice *device, const WeftFrame *input,
                       const char *path)
{
    WeftError err;
    WeftRunner *runner = NULL;
    WeftFrame output = {0};
    require(weft_runner_create(plan, device, &runner, &err), &err);
    require(weft_runner_run(runner, &(WeftRunnerInput){.frame = input}, NULL, &output, &err), &err);
    if (weft_runner_is_behind(runner))
        require(weft_runner_catch_up(runner, NULL, &output, &err), &err);
    write_frame(&output, path);
    weft_frame_release(&output);
    weft_runner_destroy(runner);
}

/* Prints the seconds for a frame in each round. */
static void time_frames(const WeftPlan *plan, WeftDevice *device, const WeftFrame *input)
{
    const size_t frames = RESIDENT_BYTES / weft_frame_bytes(input) + 1;
    WeftError err;
    WeftResident *resident = NULL;
    require(weft_resident_create(plan, device, input, frames, frames, &resident, &err), &err);
    double seconds = 0;
    for (const int64_t start = weft_clock_ns(); weft_clock_ns() - start < WARM_UP_NS;)
        require(weft_resident_run(resident, &seconds, &err), &err);
    for (int round = 0; round < ROUNDS; round++) {
        require(weft_resident_run(resident, &seconds, &err), &err);
        printf("%.6g\n", seconds / (double)frames);
    }
    weft_resident_destroy(resident);
}

static void run_chain(WeftDevice *device, bool timed, char **words, size_t count)
{
    char *bytes = NULL;
    const WeftFrame input = read_frame(words[0], words[1], words[2], &bytes);
    WeftChainStep steps[MAX_STEPS];
    WeftChain chain = {
        .inputs = &input.format, .input_count = 1, .steps = steps, .gpu = weft_device_gpu(device)};
    for (size_t i = 4; i < count; i++, chain.step_count++)
        steps[chain.step_count] = bind_step(words[i], (uint32_t)chain.step_count + 1);
    WeftError err;
    WeftPlan *plan = NULL;
    require(weft_plan_create(&chain, &plan, &err), &err);
    make_frame(plan, device, &input, words[3]);
    if (timed)
        time_frames(plan, device, &input);
    weft_plan_destroy(plan);
    for (size_t i = 0; i < chain.step_count; i++)
        weft_filter_destroy((WeftFilter *)steps[i].filter);
    free(bytes);
}

/* Prints the bytes a second that a copy reads and writes. */
static void time_copy(WeftDevice *device)
{
    WeftError err;
    double rate = 0;
    require(weft_resident_copy_rate(device, WEFT_LINK_NONE, RESIDENT_BYTES, &rate, &err), &err);
    printf("%.6g\n", rate);
}

int main(int argc, char **argv)
{
    const bool copies = argc == 3 && strcmp(argv[1], "copy") == 0;
    const bool has_chain = argc >= 7 && argc <= 7 + MAX_STEPS;
    const bool timed = has_chain && strcmp(argv[1], "time") == 0;
    if (!copies && !timed && !(has_chain && strcmp(argv[1], "frame") == 0)) {
        fputs(usage, stderr);
        return 2;
    }
    WeftError err;
    WeftDevice *device = NULL;
    const WeftDeviceDesc desc = {.struct_size = sizeof desc, .name = argv[2]};
    require(weft_device_open(&desc, &device, &err), &err);
    if (copies)
        time_copy(device);
    else
        run_chain(device, timed, argv + 3, (size_t)argc - 3);
    weft_device_destroy(device);
    return 0;
}
