#include "job/batch/attempt.h"

#include <string.h>

#include "job/arguments/options.h"

typedef struct Running {
    WeftAttempt *attempt;
    WeftJob *job;
} Running;

static void log_message(void *user, WeftLogLevel level, const char *message)
{
    const WeftAttempt *attempt = ((Running *)user)->attempt;
    if (level != WEFT_LOG_WARNING)
        attempt->log(attempt->user, level, message);
}

static int is_interrupted(void *user)
{
    const WeftAttempt *attempt = ((Running *)user)->attempt;
    return attempt->give_up(attempt->user);
}

static void tell_progress(void *user, const WeftProgressInfo *info)
{
    const Running *running = user;
    const double fraction = info->duration_s > 0 ? info->position_s / info->duration_s : 0;
    running->attempt->progress(running->attempt->user, WEFT_MIN(fraction, 1), info->bytes);
    if (is_interrupted(user))
        weft_job_cancel(running->job);
}

/* Opening one takes longer than a short clip does. */
static WeftStatus open_gpu(const WeftAttempt *attempt, WeftDevice **gpu, WeftError *err)
{
    WeftArena arena = {0};
    WeftCommand command;
    WeftStatus status =
        weft_command_parse(&arena, attempt->args, attempt->arg_count, &command, err);
    const char *name =
        status == WEFT_OK ? weft_option_text(&command.global, WEFT_OPT_DEVICE) : NULL;
    if (name && (strncmp(name, "vulkan", 6) == 0 || strncmp(name, "d3d11", 5) == 0)) {
        const WeftDeviceDesc desc = {
            .struct_size = sizeof desc,
            .name = name,
            .threads = (uint32_t)weft_option_number(&command.global, WEFT_OPT_THREADS, 0)};
        status = weft_device_open(&desc, gpu, err);
    }
    weft_arena_release(&arena);
    return status;
}

void weft_attempt_run(WeftAttempt *attempt, WeftDevice **gpu)
{
    WeftError *err = &attempt->outcome;
    Running running = {attempt, NULL};
    WeftStatus status = *gpu ? WEFT_OK : open_gpu(attempt, gpu, err);
    const WeftJobDesc desc = {.struct_size = sizeof desc,
                              .args = attempt->args,
                              .arg_count = attempt->arg_count,
                              .log = log_message,
                              .progress = tell_progress,
                              .user = &running,
                              .interrupted = is_interrupted,
                              .shared_device = *gpu};
    if (status == WEFT_OK)
        status = weft_job_create(&desc, &running.job, err);
    if (status == WEFT_OK) {
        status = weft_job_run(running.job, err);
        weft_job_report(running.job, &attempt->report, NULL);
    }
    weft_job_destroy(running.job);
    err->status = status;
    if (status == WEFT_OK)
        err->message[0] = '\0';
    /* The device may be lost, and would then fail every file that follows. */
    if (status == WEFT_FAILED || status == WEFT_NO_MEMORY) {
        weft_device_destroy(*gpu);
        *gpu = NULL;
    }
}
