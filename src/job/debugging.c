#include "job/debugging.h"

#include <inttypes.h>

#include "base/indices.h"
#include "nodes/kernel/inspector.h"

/* It was asked for by name, so no level holds it back. */
static void tell_probe(void *user, WeftLogLevel level, const char *message)
{
    WeftJob *job = user;
    weft_monitor_lock(job->monitor);
    weft_text_printf(&job->probed, "%s\n", message);
    if (job->desc.log)
        job->desc.log(job->desc.user, level, message);
    weft_monitor_unlock(job->monitor);
}

WeftStatus weft_debugging_read(WeftJob *job, WeftError *err)
{
    const WeftOptions *global = &job->command.global;
    const char *probe = weft_option_text(global, WEFT_OPT_PROBE);
    const bool checks = weft_option_number(global, WEFT_OPT_CHECKED, 0) != 0;
    uint32_t numbers[3] = {0};
    if (probe && weft_parse_indices(probe, numbers, 3) != 3)
        return weft_fail(err, WEFT_INVALID,
                         "--probe: '%s' is not X,Y,FRAME: three whole numbers that count from 0, "
                         "such as 640,360,0",
                         probe);
    if (!probe && !checks)
        return WEFT_OK;
    job->debugging = WEFT_NEW(&job->description.arena, WeftDebugging, 1);
    if (!job->debugging)
        return weft_fail_memory(err);
    *job->debugging = (WeftDebugging){.checks = checks,
                                      .probes = probe != NULL,
                                      .pixel = {numbers[0], numbers[1]},
                                      .probed_frame = numbers[2],
                                      .last_checked = INT64_MAX,
                                      .threads = job->threads,
                                      .found = {tell_probe, job},
                                      .monitor = job->monitor};
    return WEFT_OK;
}

WeftStatus weft_debugging_check(const WeftJob *job, WeftError *err)
{
    const WeftDebugging *debugging = job->debugging;
    if (!debugging || debugging->outside_count < debugging->filter_count)
        return WEFT_OK;
    if (debugging->filter_count > 0)
        return weft_fail(err, WEFT_INVALID,
                         "--probe: the pixel %" PRIu32 ",%" PRIu32 " is outside the %" PRId32
                         "x%" PRId32 " picture that the zeta filter makes; the last is %" PRId32
                         ",%" PRId32,
                         debugging->pixel[0], debugging->pixel[1], debugging->outside_size[0],
                         debugging->outside_size[1], debugging->outside_size[0] - 1,
                         debugging->outside_size[1] - 1);
    if (debugging->probes)
        return weft_fail(err, WEFT_INVALID,
                         "--probe shows the values of a zeta filter, and this job has none");
    weft_log(&job->description.av_desc.log, WEFT_LOG_WARNING,
             "--checked looks at zeta filters, and this job has none");
    return WEFT_OK;
}

void weft_debugging_sum_up(const WeftJob *job)
{
    const WeftDebugging *debugging = job->debugging;
    if (debugging && debugging->probes && !debugging->has_probed)
        weft_log(&job->description.av_desc.log, WEFT_LOG_WARNING,
                 "--probe: frame %" PRId64 " never came; the filter was given %" PRId64
                 " frame%s, which count from 0",
                 debugging->probed_frame, debugging->frame_count,
                 debugging->frame_count == 1 ? "" : "s");
}
