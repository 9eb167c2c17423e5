#include "cli/launch.h"

static const char help[] =
    "Usage: weft dispatch FILE.zeta --groups X[,Y[,Z]] [OPTIONS] NAME=VALUE ...\n"
    "\n"
    "Runs a buffer kernel once. Each parameter without a default needs a NAME=VALUE:\n"
    "\n"
    "  NAME=FILE            a Vec: raw items, in this machine's byte order; a mut Vec is read\n"
    "                       first, and written back\n"
    "  NAME=FILE:COUNT      a mut Vec: COUNT items that start as zero, and are written to FILE\n"
    "  NAME=1.5             a number, true or false, or an array such as 1|2|1\n"
    "\n"
    "The files are replaced only when the kernel has finished and all of them are complete.\n"
    "\n"
    "  --groups X[,Y[,Z]]   how many groups to run along each axis\n"
    "  --entry NAME         which 'pub fn' to run, if the file has several\n"
    "  --device NAME        auto (the default), cpu, vulkan, d3d11 or interpreter\n"
    "  --threads N          default: the cores that the process may use\n"
    "  --probe X[,Y[,Z]]    print each value of the invocation with that global_id()\n"
    "  --checked            stop at the first access out of range, division by zero or NaN\n"
    "  --capture FILE.rdc   record the GPU's work for RenderDoc\n"
    "  --verbose            say whether the code was compiled or found in the cache\n"
    "\n"
    "Example:\n"
    "  weft dispatch histogram.zeta --groups 64 bytes=in.bin counts=counts.bin:256\n";

static WeftStatus run(CliWords words, WeftError *err)
{
    CliLaunch *launch = NULL;
    WeftStatus status = weft_cli_launch_create(words, &launch, err);
    if (status == WEFT_OK)
        status = weft_cli_launch_prepare(launch, err);
    if (status == WEFT_OK)
        status = weft_cli_launch_bind(launch, err);
    if (status == WEFT_OK)
        status = weft_cli_launch_run(launch, err);
    if (status == WEFT_OK)
        status = weft_cli_launch_save(launch, err);
    weft_cli_launch_destroy(launch);
    return status;
}

const CliCommand weft_cli_dispatch = {"dispatch", "run a buffer kernel on files", help, run};
