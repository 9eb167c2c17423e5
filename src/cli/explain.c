#include "cli/cli.h"

static const char help[] =
    "Usage: weft explain [--json] [run] RUN ARGUMENTS\n"
    "\n"
    "Shows what a 'weft run' line would do, and writes no file: the passes, what is fused, each\n"
    "conversion and why, the device, and what is left to libavfilter.\n"
    "\n"
    "Example:\n"
    "  weft explain -i in.mp4 -vf 'scale=1280:-2,zeta=sharpen.zeta,hflip' out.mp4\n";

static WeftStatus run(CliWords words, WeftError *err)
{
    bool json = false;
    const CliOption options[] = {{"--json", .flag = &json}, {0}};
    WeftJob *job = NULL;
    char *text = NULL;
    WeftStatus status = weft_cli_take_options(&words, options, err);
    if (status == WEFT_OK)
        status = weft_cli_plan_job(words, &job, err);
    if (status == WEFT_OK)
        status = weft_job_explain(job, json ? WEFT_STYLE_JSON : WEFT_STYLE_TEXT, &text, err);
    weft_job_destroy(job);
    return weft_cli_show(status, text, err);
}

const CliCommand weft_cli_explain = {"explain", "show the passes and conversions of a run line",
                                     help, run};
