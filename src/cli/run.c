#include <stdio.h>

#include "base/console.h"
#include "cli/graph_file.h"
#include "cli/progress.h"

static const char help[] =
    "Usage: weft run [OPTIONS] [INPUT OPTIONS] -i INPUT ... [OUTPUT OPTIONS] OUTPUT ...\n"
    "       weft run GRAPH [OPTIONS]\n"
    "\n"
    "Decodes, filters and encodes media. It takes FFmpeg's options, with FFmpeg's meanings: an\n"
    "option applies to the next file. One that is not supported is refused, never ignored.\n"
    "An output appears under its name only when it is complete.\n"
    "\n"
    "Common options:\n"
    "  -i FILE              an input: a file, a URL, or - for standard input\n"
    "  -vf, -af CHAIN       video or audio filters; zeta=FILE:NAME=VALUE runs your own\n"
    "  -filter_complex G    a graph of filters with several inputs or outputs\n"
    "  -map SPECIFIER       the streams to keep; by default one video, and all audio and "
    "subtitles\n"
    "  -c:v, -c:a CODEC     the encoder, or 'copy'; its options go by name, as -crf 20\n"
    "  -pix_fmt, -s, -r     pixel format, size and frame rate\n"
    "  -ss, -t, -to TIME    start, duration and end\n"
    "  -frames:v N          stop after N frames\n"
    "  -an, -vn, -sn        drop audio, video or subtitles\n"
    "  -f FORMAT            the container; '-f null -' computes everything and writes nothing\n"
    "  -y, -n               always or never replace an output that exists\n"
    "  -v LEVEL             quiet, error, warning, info (the default), verbose or debug\n"
    "\n"
    "Frameweft's own options:\n"
    "  --device NAME        auto (the default), cpu, vulkan, d3d11, fpga or interpreter; see\n"
    "                       'weft devices'\n"
    "  --threads N          default: the cores that the process may use\n"
    "  --no-fuse            one pass per stage; the same bytes come out\n"
    "  --live               inputs are awaited and reconnect, damage is a warning, late frames\n"
    "                       are dropped and counted, and Ctrl-C completes the output\n"
    "  --commands PIPE      change #[live] options while running, by lines such as\n"
    "                       'zeta@NAME gain 1.2'; - is standard input\n"
    "  --memory SIZE        the budget for queued frames, as 512M\n"
    "  --salvage            write what a damaged input still holds, list the losses, and exit 3\n"
    "  --probe X,Y,FRAME    print each 'let' of your Zeta filters at that pixel; all count from 0\n"
    "  --checked            stop at their first access out of range, division by zero or NaN\n"
    "  --resume             work in chunks, and carry on after an interruption\n"
    "  --chunk-length TIME  the longest chunk; default: a minute, or a tenth of the job\n"
    "  --report FILE        write the status, frame counts, warnings and times as JSON\n"
    "  --trace FILE         write each node's steps and each queue's depth, for Perfetto\n"
    "  --capture FILE.rdc   record the GPU's work on one frame, for RenderDoc\n"
    "  --capture-frames N[-M]  which frames, counted from 0; default: 0\n"
    "\n"
    "A GRAPH is a MediaPipe file (.pbtxt) or a BMF file (.json). It takes -v, --device, "
    "--threads,\n"
    "--memory, --report, --trace, --capture and --capture-frames, and any number of these:\n"
    "  --feed STREAM=FILE   send each line to an input as a packet; - is standard input\n"
    "  --print STREAM[=FILE]  write each packet of a stream as a line\n"
    "  --side NAME=VALUE    set a side packet\n"
    "  --module LIBRARY     load the nodes of a shared library\n"
    "  --module-path FOLDER  look there for modules and subgraphs\n"
    "\n"
    "Examples:\n"
    "  weft run -i in.mp4 -vf 'scale=1280:-2,zeta=sharpen.zeta:amount=0.8' -c:v libx264 out.mp4\n"
    "  weft run -i in.mp4 -i beach.mp4 -filter_complex '[0:v][1:v]zeta=wipe.zeta' out.mp4\n"
    "  weft run -ss 12 -i in.mp4 -an -frames:v 1 -vf crop=640:360 still.png\n"
    "  weft run relay.pbtxt --feed words=- --print echo\n";

int weft_cli_confirm(void *user, const char *path)
{
    (void)user;
    if (!weft_console_is_terminal(stdin) || !weft_console_is_terminal(stderr))
        return 0;
    weft_cli_tell("'", path, '\'');
    (void)fputs(" already exists. Overwrite? [y/N] ", stderr);
    const int first = getchar();
    int last = first;
    while (last != '\n' && last != EOF)
        last = getchar();
    if (last == EOF)
        (void)fputc('\n', stderr);
    return first == 'y' || first == 'Y';
}

static int agree(void *user, const char *path)
{
    (void)user;
    (void)path;
    return 1;
}

WeftStatus weft_cli_plan_job(CliWords words, WeftJob **out, WeftError *err)
{
    weft_cli_take_word(&words, "run");
    const WeftJobDesc desc = {.struct_size = sizeof desc,
                              .args = words.items,
                              .arg_count = words.count,
                              .log = weft_cli_log,
                              .confirm = agree};
    return weft_job_create(&desc, out, err);
}

static void cancel(void *job)
{
    if (weft_job_stop(job))
        weft_console_take_time();
    else
        weft_job_cancel(job);
}

WeftStatus weft_cli_run_job(WeftJob *job, WeftError *err)
{
    weft_console_on_interrupt(cancel, job);
    const WeftStatus status = weft_job_run(job, err);
    weft_console_on_interrupt(NULL, NULL);
    return status;
}

static WeftStatus run(CliWords words, WeftError *err)
{
    if (weft_cli_is_graph(words))
        return weft_cli_graph_run(words, err);
    CliProgress progress = {.lock = weft_monitor_create()};
    if (!progress.lock)
        return weft_fail_memory(err);
    const WeftJobDesc desc = {.struct_size = sizeof desc,
                              .args = words.items,
                              .arg_count = words.count,
                              .log = weft_cli_progress_log,
                              .progress = weft_cli_progress_show,
                              .confirm = weft_cli_confirm,
                              .user = &progress,
                              .report_failure = 1};
    WeftJob *job = NULL;
    WeftStatus status = weft_job_create(&desc, &job, err);
    if (status == WEFT_OK)
        status = weft_cli_run_job(job, err);
    weft_job_destroy(job);
    weft_cli_progress_clear(&progress);
    weft_monitor_destroy(progress.lock);
    return status;
}

const CliCommand weft_cli_run = {"run", "decode, filter and encode media, with FFmpeg's options",
                                 help, run};
