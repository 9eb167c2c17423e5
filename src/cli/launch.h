/* A `dispatch` line: a buffer kernel, and the files and values of its arguments. */
#ifndef WEFT_CLI_LAUNCH_H
#define WEFT_CLI_LAUNCH_H

#include "cli/cli.h"

typedef struct CliLaunch CliLaunch;

/* Reads the words, the kernel and the input files. */
WeftStatus weft_cli_launch_create(CliWords words, CliLaunch **out, WeftError *err);
void weft_cli_launch_destroy(CliLaunch *launch);

/* The steps of a launch, in order. The first three may be repeated, and then start afresh. */
WeftStatus weft_cli_launch_prepare(CliLaunch *launch, WeftError *err); /* Device and code. */
WeftStatus weft_cli_launch_bind(CliLaunch *launch, WeftError *err);    /* Buffers and values. */
WeftStatus weft_cli_launch_run(CliLaunch *launch, WeftError *err);
WeftStatus weft_cli_launch_save(CliLaunch *launch, WeftError *err); /* Every output, or none. */

double weft_cli_launch_gpu_seconds(const CliLaunch *launch); /* As weft_device_busy_seconds(). */

#endif
