/* Telling how far a run is: to the caller's function, and as FFmpeg's -progress blocks. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "job/chunks/chunks.h"
#include "nodes/core/flow.h"

/* How long the first output will be, or 0 when that is unknown. */
static double expected_duration(const WeftJob *job, const WeftPart *output)
{
    const WeftDescription *description = &job->description;
    const WeftAvOutputDesc *desc = &output->routes->sink->desc;
    double duration = 0;
    for (size_t i = 0; i < description->source_count; i++) {
        const double length = description->sources[i]->info.duration_s;
        if (length > 0 && (duration == 0 || (length < duration) == desc->shortest))
            duration = length;
    }
    duration = WEFT_MAX(duration - (double)desc->span.start_us / 1e6, 0);
    double limit = desc->span.has_duration ? (double)desc->span.duration_us / 1e6 : 0;
    for (size_t i = 0; i < output->route_count; i++) {
        const WeftAvTrackDesc *track = &output->routes[i].track->desc;
        const WeftRational rate = output->routes[i].format.frame_rate;
        if (track->kind != WEFT_AV_VIDEO || !track->has_frame_limit || rate.num <= 0)
            continue;
        const double length = (double)track->frame_limit * rate.den / rate.num;
        limit = limit > 0 ? WEFT_MIN(limit, length) : length;
    }
    return limit > 0 && (duration == 0 || limit < duration) ? limit : duration;
}

static WeftProgressInfo measure(const WeftJob *job, bool is_finished)
{
    WeftProgressInfo info = {.elapsed_s = (double)(weft_clock_ns() - job->started_ns) / 1e9,
                             .finished = is_finished,
                             .dropped = weft_live_dropped_frames(job)};
    bool is_first = true;
    for (const WeftPart *part = job->lowered.parts; part; part = part->next) {
        if (part->kind != WEFT_PART_WRITE)
            continue;
        const WeftAvProgress progress = weft_part_progress(part);
        info.bytes += progress.bytes;
        if (is_first) {
            info.frames = progress.frames;
            info.position_s = WEFT_MAX(progress.position_s, 0);
            info.duration_s = expected_duration(job, part);
        }
        is_first = false;
    }
    if (job->chunks)
        weft_chunks_measure(job, &info);
    return info;
}

/* Written with integers, since the host program's locale may have a decimal comma. */
static void write_decimal(FILE *file, const char *key, double value, const char *unit)
{
    const int64_t hundredths = (int64_t)(WEFT_MIN(value, 1e15) * 100 + 0.5);
    fprintf(file, "%s=%" PRId64 ".%02d%s\n", key, hundredths / 100, (int)(hundredths % 100), unit);
}

static void write_block(const WeftJob *job, const WeftProgressInfo *info, bool is_last)
{
    uint64_t repeated = 0, dropped = info->dropped;
    for (const WeftPart *part = job->lowered.parts; part && is_last; part = part->next) {
        uint64_t more = 0, fewer = 0;
        if (part->kind == WEFT_PART_RATE)
            weft_rate_counts(part->node, &more, &fewer);
        repeated += more;
        dropped += fewer;
    }
    FILE *file = job->progress_file;
    const double elapsed = WEFT_MAX(info->elapsed_s, 1e-6);
    const int64_t us = (int64_t)(WEFT_MIN(info->position_s, 9e12) * 1e6 + 0.5), s = us / 1000000;
    fprintf(file, "frame=%" PRIu64 "\n", info->frames);
    write_decimal(file, "fps", (double)(info->frames - info->resumed_frames) / elapsed, "");
    if (us > 0 && info->bytes > 0)
        write_decimal(file, "bitrate", (double)info->bytes * 8000 / (double)us, "kbits/s");
    else
        fputs("bitrate=N/A\n", file);
    /* FFmpeg's out_time_ms is in microseconds too, and its readers rely on that. */
    fprintf(file,
            "total_size=%" PRIu64 "\nout_time_us=%" PRId64 "\nout_time_ms=%" PRId64
            "\nout_time=%02" PRId64 ":%02d:%02d.%06d\ndup_frames=%" PRIu64 "\ndrop_frames=%" PRIu64
            "\n",
            info->bytes, us, us, s / 3600, (int)(s / 60 % 60), (int)(s % 60), (int)(us % 1000000),
            repeated, dropped);
    write_decimal(file, "speed", (info->position_s - info->resumed_s) / elapsed, "x");
    fprintf(file, "progress=%s\n", is_last ? "end" : "continue");
    fflush(file);
}

static void tell_caller(const WeftJob *job, const WeftProgressInfo *info)
{
    const bool by_default = job->log_level >= WEFT_LEVEL_INFO;
    if (job->desc.progress && weft_option_number(&job->command.global, WEFT_OPT_STATS, by_default))
        job->desc.progress(job->desc.user, info);
}

const char *weft_progress_path(const WeftJob *job)
{
    const char *url = weft_option_text(&job->command.global, WEFT_OPT_PROGRESS);
    return url ? weft_url_path(url, 1) : NULL;
}

WeftStatus weft_progress_check(const WeftJob *job, WeftError *err)
{
    const char *url = weft_option_text(&job->command.global, WEFT_OPT_PROGRESS);
    if (!url || weft_progress_path(job) || strcmp(url, "pipe:2") == 0)
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID,
                     "-progress %s is not supported; give a file, a named pipe, pipe:1 or pipe:2",
                     url);
}

WeftStatus weft_progress_open(WeftJob *job, WeftError *err)
{
    if (!weft_option_last(&job->command.global, WEFT_OPT_PROGRESS))
        return WEFT_OK;
    const char *path = weft_progress_path(job);
    job->progress_file = !path                    ? stderr
                         : strcmp(path, "-") == 0 ? stdout
                                                  : weft_file_create_stream(path);
    return job->progress_file ? WEFT_OK : weft_fail_errno(err, errno, path, "write the progress");
}

void weft_progress_tick(void *user)
{
    WeftJob *job = user;
    job = job->whole ? job->whole : job;
    if (!job->started_ns) /* It is only being split or explained. */
        return;
    weft_live_tick(job);
    const WeftProgressInfo info = measure(job, false);
    tell_caller(job, &info);
    const int64_t now = weft_clock_ns() - job->started_ns;
    if (job->progress_file && now >= job->progress_due_ns) {
        const int64_t period =
            weft_option_number(&job->command.global, WEFT_OPT_STATS_PERIOD, 500000) * 1000;
        job->progress_due_ns = (now / period + 1) * period;
        write_block(job, &info, false);
    }
}

void weft_progress_close(WeftJob *job, bool succeeded)
{
    const WeftProgressInfo info = measure(job, succeeded);
    if (succeeded)
        tell_caller(job, &info);
    if (!job->progress_file)
        return;
    write_block(job, &info, true);
    if (ferror(job->progress_file))
        weft_log(&job->description.av_desc.log, WEFT_LOG_WARNING,
                 "-progress %s: not all of it could be written",
                 weft_option_text(&job->command.global, WEFT_OPT_PROGRESS));
    if (job->progress_file != stdout && job->progress_file != stderr)
        fclose(job->progress_file);
    job->progress_file = NULL;
}
