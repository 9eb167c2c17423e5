#include "cli/cli.h"

static const char help[] =
    "Usage: weft check FILE.zeta ...\n"
    "       weft check [run] RUN ARGUMENTS\n"
    "\n"
    "Validates Zeta files, or a 'weft run' line with its inputs, without running anything or\n"
    "writing any file. It prints nothing when all is well. An image filter on its own is checked\n"
    "for 1920x1080 yuv420p; give a run line to check it for your input and options.\n"
    "\n"
    "Examples:\n"
    "  weft check sharpen.zeta histogram.zeta\n"
    "  weft check -i in.mp4 -vf zeta=sharpen.zeta:amount=0.8 out.mp4\n";

static WeftStatus check_kernel(const char *path, WeftError *err)
{
    const WeftKernelDesc desc = {.struct_size = sizeof desc, .path = path};
    WeftKernel *kernel = NULL;
    WeftStatus status = weft_kernel_load(&desc, &kernel, err);
    if (status == WEFT_OK)
        status = weft_kernel_check(kernel, err);
    weft_kernel_destroy(kernel);
    return status;
}

/* Goes on after a fault, so that one run shows those of every file. */
static WeftStatus check_kernels(CliWords paths, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < paths.count; i++) {
        WeftError fault;
        if (check_kernel(paths.items[i], &fault) == WEFT_OK)
            continue;
        if (status != WEFT_OK)
            weft_cli_show_error(err);
        *err = fault;
        status = fault.status;
    }
    return status;
}

static WeftStatus run(CliWords words, WeftError *err)
{
    if (words.count == 0)
        return weft_fail(err, WEFT_INVALID, "check needs a Zeta file or the arguments of a run");
    if (words.items[0][0] != '-' && weft_cli_ends_with(words.items[0], ".zeta")) {
        const WeftStatus status = weft_cli_parse_options(&words, &(CliOption){0}, err);
        return status == WEFT_OK ? check_kernels(words, err) : status;
    }
    WeftJob *job = NULL;
    const WeftStatus status = weft_cli_plan_job(words, &job, err);
    weft_job_destroy(job);
    return status;
}

const CliCommand weft_cli_check = {"check", "validate Zeta files or a run line, without running",
                                   help, run};
