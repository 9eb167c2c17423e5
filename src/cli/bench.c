#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/thread.h"
#include "cli/launch.h"

static const char help[] =
    "Usage: weft bench [--runs N] [--json] [run] RUN ARGUMENTS\n"
    "       weft bench [--runs N] [--json] [dispatch] FILE.zeta DISPATCH ARGUMENTS\n"
    "\n"
    "Times a 'weft run' or 'weft dispatch' line N times (default: 5), and gives the minimum,\n"
    "median, mean and maximum of preparing and of running. Preparing covers opening, planning\n"
    "and compiling, so with a cold cache the first is the slowest. On a GPU, a third row gives\n"
    "the time of the kernels alone, by the GPU's own clock.\n"
    "\n"
    "A run line writes its outputs as 'weft run' does, and replaces an existing file only with -y\n"
    "or your consent; end it with '-f null -' to write nothing. A dispatch line writes no file.\n"
    "\n"
    "Examples:\n"
    "  weft bench -i in.mp4 -an -vf 'scale=1280:-2,hflip' -f null -\n"
    "  weft bench --runs 20 histogram.zeta --groups 64 bytes=in.bin counts=counts.bin:256\n";

enum { USUAL_RUNS = 5, MAX_RUNS = 1000000 };

typedef struct Times {
    uint32_t runs;
    double *prepare_ms, *run_ms;
    double *gpu_ms; /* Negative where there was no GPU. */
} Times;

static double ms_since(int64_t start)
{
    return (double)(weft_clock_ns() - start) / 1e6;
}

static WeftStatus time_dispatch(CliWords words, const Times *times, WeftError *err)
{
    CliLaunch *launch = NULL;
    WeftStatus status = weft_cli_launch_create(words, &launch, err);
    for (uint32_t i = 0; status == WEFT_OK && i < times->runs; i++) {
        int64_t start = weft_clock_ns();
        status = weft_cli_launch_prepare(launch, err);
        times->prepare_ms[i] = ms_since(start);
        if (status == WEFT_OK)
            status = weft_cli_launch_bind(launch, err);
        const double before_s = weft_cli_launch_gpu_seconds(launch);
        start = weft_clock_ns();
        if (status == WEFT_OK)
            status = weft_cli_launch_run(launch, err);
        times->run_ms[i] = ms_since(start);
        times->gpu_ms[i] =
            before_s < 0 ? -1 : (weft_cli_launch_gpu_seconds(launch) - before_s) * 1e3;
    }
    weft_cli_launch_destroy(launch);
    return status;
}

static WeftStatus read_gpu_time(const WeftJob *job, double *ms, WeftError *err)
{
    char *text;
    const WeftStatus status = weft_job_report(job, &text, err);
    if (status != WEFT_OK)
        return status;
    json_t *report = json_loads(text, 0, NULL);
    const json_t *seconds = json_object_get(report, "gpu_s");
    const bool parsed = report != NULL;
    *ms = seconds ? json_number_value(seconds) * 1e3 : -1;
    json_decref(report);
    weft_free(text);
    return parsed ? WEFT_OK : weft_fail_memory(err);
}

static WeftStatus time_one_job(CliWords words, const Times *times, uint32_t index, WeftError *err)
{
    const WeftJobDesc desc = {.struct_size = sizeof desc,
                              .args = words.items,
                              .arg_count = words.count,
                              .log = index == 0 ? weft_cli_log : NULL,
                              .confirm = weft_cli_confirm};
    WeftJob *job = NULL;
    int64_t start = weft_clock_ns();
    WeftStatus status = weft_job_create(&desc, &job, err);
    if (status == WEFT_OK)
        status = weft_job_prepare(job, err);
    times->prepare_ms[index] = ms_since(start);
    start = weft_clock_ns();
    if (status == WEFT_OK)
        status = weft_cli_run_job(job, err);
    times->run_ms[index] = ms_since(start);
    if (status == WEFT_OK)
        status = read_gpu_time(job, &times->gpu_ms[index], err);
    weft_job_destroy(job);
    return status;
}

static WeftStatus time_jobs(CliWords words, const Times *times, WeftError *err)
{
    for (size_t i = 1; times->runs > 1 && i < words.count; i++) {
        const char *input = strcmp(words.items[i - 1], "-i") == 0 ? words.items[i] : "";
        if (strcmp(input, "-") == 0 || strncmp(input, "pipe:", strlen("pipe:")) == 0)
            return weft_fail(err, WEFT_INVALID,
                             "a pipe can be read only once; give a file, or --runs 1");
    }
    /* What the later runs replace is the first one's work. */
    CliWords again = {malloc((words.count + 1) * sizeof *again.items), 0};
    if (!again.items)
        return weft_fail_memory(err);
    again.items[again.count++] = "-y";
    for (size_t i = 0; i < words.count; i++)
        if (strcmp(words.items[i], "-n") != 0)
            again.items[again.count++] = words.items[i];

    WeftStatus status = WEFT_OK;
    for (uint32_t i = 0; status == WEFT_OK && i < times->runs; i++)
        status = time_one_job(i == 0 ? words : again, times, i, err);
    free(again.items);
    return status;
}

static int by_value(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static void summarise(WeftText *out, bool json, const char *name, double *ms, uint32_t count)
{
    qsort(ms, count, sizeof *ms, by_value);
    double mean = 0;
    for (uint32_t i = 0; i < count; i++)
        mean += ms[i] / count;
    const double median = (ms[(count - 1) / 2] + ms[count / 2]) / 2;
    if (json)
        weft_text_printf(
            out, ",\n  \"%s_ms\": {\"min\": %.4f, \"median\": %.4f, \"mean\": %.4f, \"max\": %.4f}",
            name, ms[0], median, mean, ms[count - 1]);
    else
        weft_text_printf(out, "%-8s %11.3f %11.3f %11.3f %11.3f\n", name, ms[0], median, mean,
                         ms[count - 1]);
}

static WeftStatus show(const Times *times, bool json, WeftError *err)
{
    WeftText text = {0};
    if (json)
        weft_text_printf(&text, "{\n  \"runs\": %u", (unsigned)times->runs);
    else
        weft_text_printf(&text, "Runs: %u\n%-8s %11s %11s %11s %11s\n", (unsigned)times->runs, "ms",
                         "min", "median", "mean", "max");
    summarise(&text, json, "prepare", times->prepare_ms, times->runs);
    summarise(&text, json, "run", times->run_ms, times->runs);
    if (times->gpu_ms[0] >= 0)
        summarise(&text, json, "gpu", times->gpu_ms, times->runs);
    if (json)
        weft_text_printf(&text, "\n}\n");
    char *finished = NULL;
    const WeftStatus status = weft_text_finish(&text, &finished, err);
    return weft_cli_show(status, finished, err);
}

/* Takes the name of the command, or tells it from the words. */
static bool is_dispatch(CliWords *words)
{
    if (weft_cli_take_word(words, "dispatch"))
        return true;
    if (weft_cli_take_word(words, "run"))
        return false;
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], "--groups") == 0)
            return true;
    return weft_cli_ends_with(words->items[0], ".zeta");
}

static WeftStatus run(CliWords words, WeftError *err)
{
    bool json = false;
    const char *runs = NULL;
    const CliOption options[] = {{"--json", .flag = &json}, {"--runs", .value = &runs}, {0}};
    Times times = {.runs = USUAL_RUNS};
    WeftStatus status = weft_cli_take_options(&words, options, err);
    if (status == WEFT_OK)
        status = weft_cli_read_count("--runs", runs, MAX_RUNS, &times.runs, err);
    if (status != WEFT_OK)
        return status;
    if (words.count == 0)
        return weft_fail(err, WEFT_INVALID, "bench needs the arguments of a run or a dispatch");

    times.prepare_ms = calloc(times.runs, 3 * sizeof(double));
    if (!times.prepare_ms)
        return weft_fail_memory(err);
    times.run_ms = times.prepare_ms + times.runs;
    times.gpu_ms = times.run_ms + times.runs;
    status =
        is_dispatch(&words) ? time_dispatch(words, &times, err) : time_jobs(words, &times, err);
    if (status == WEFT_OK)
        status = show(&times, json, err);
    free(times.prepare_ms);
    return status;
}

const CliCommand weft_cli_bench = {"bench", "time a run line or a dispatch line", help, run};
