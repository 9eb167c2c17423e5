#include "job/paths.h"

#include <string.h>

#include "job/state.h"

static bool is_stream(const char *path)
{
    return strcmp(path, "-") == 0 || weft_file_kind(path, NULL) == WEFT_FILE_SPECIAL;
}

/* The files that the job writes: each output's, and then these. */
enum { REPORT, TRACE, PROGRESS, RECORD_COUNT };

/* May be NULL. */
static const char *written_path(const WeftJob *job, size_t index)
{
    const size_t sinks = job->description.sink_count;
    const char *const records[RECORD_COUNT] = {
        [REPORT] = weft_option_text(&job->command.global, WEFT_OPT_REPORT),
        [TRACE] = weft_option_text(&job->command.global, WEFT_OPT_TRACE),
        [PROGRESS] = weft_progress_path(job)};
    const char *path =
        index < sinks ? job->description.sinks[index]->info.path : records[index - sinks];
    return path && is_stream(path) ? NULL : path;
}

static bool same_path(const char *written, const char *other)
{
    return written && other && !is_stream(written) && weft_file_same(written, other);
}

WeftStatus weft_path_check_writable(const char *path, WeftError *err)
{
    if (path && !is_stream(path) && weft_file_kind(path, NULL) == WEFT_FILE_FOLDER)
        return weft_fail(err, WEFT_INVALID, "%s is a folder, not a file to write", path);
    return WEFT_OK;
}

WeftStatus weft_path_check_unread(const char *path, const char *input, const char *url,
                                  WeftError *err)
{
    if (!same_path(path, input))
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID,
                     "%s is the same file as the input %s; write to another name", path, url);
}

WeftStatus weft_path_check_unwritten(const char *path, const char *other, WeftError *err)
{
    return same_path(path, other) ? weft_fail(err, WEFT_INVALID, "%s would be written twice", path)
                                  : WEFT_OK;
}

WeftStatus weft_job_check_paths(const WeftJob *job, WeftError *err)
{
    const WeftDescription *description = &job->description;
    const char *commands = weft_option_text(&job->command.global, WEFT_OPT_COMMANDS);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < description->sink_count + RECORD_COUNT && status == WEFT_OK; i++) {
        const char *path = written_path(job, i);
        status = weft_path_check_writable(path, err);
        for (size_t j = 0; j < description->source_count && status == WEFT_OK; j++) {
            const WeftAvInputInfo *input = &description->sources[j]->info;
            status = weft_path_check_unread(path, input->path, input->url, err);
        }
        if (status == WEFT_OK)
            status = weft_path_check_unread(path, commands, commands, err);
        for (size_t j = 0; j < i && status == WEFT_OK; j++)
            status = weft_path_check_unwritten(path, written_path(job, j), err);
    }
    return status;
}

static bool reads_standard_input(const WeftJob *job)
{
    for (size_t i = 0; i < job->command.input_count; i++) {
        const char *path = weft_url_path(job->command.inputs[i].url, 0);
        if (path && strcmp(path, "-") == 0)
            return true;
    }
    return false;
}

WeftStatus weft_job_check_overwrite(WeftJob *job, WeftError *err)
{
    const WeftOptions *global = &job->command.global;
    if (weft_option_number(global, WEFT_OPT_OVERWRITE, 0))
        return WEFT_OK;
    const bool never = weft_option_number(global, WEFT_OPT_NEVER_OVERWRITE, 0) != 0;
    const bool may_ask = !never && job->desc.confirm && !reads_standard_input(job) &&
                         weft_option_number(global, WEFT_OPT_STDIN, 1);
    job->vacant = WEFT_NEW(&job->description.arena, const char *, job->description.sink_count);
    if (!job->vacant)
        return weft_fail_memory(err);
    for (size_t i = 0; i < job->description.sink_count; i++) {
        const char *path = written_path(job, i);
        if (!path || weft_file_kind(path, NULL) != WEFT_FILE_REGULAR)
            job->vacant[i] = job->description.sinks[i]->info.appears_early ? NULL : path;
        else if (!may_ask || !job->desc.confirm(job->desc.user, path))
            return weft_fail(err, WEFT_INVALID, "%s already exists%s", path,
                             never ? ", and -n forbids replacing it" : "; add -y to replace it");
    }
    return WEFT_OK;
}

WeftStatus weft_job_check_vacant(const WeftJob *job, WeftError *err)
{
    for (size_t i = 0; job->vacant && i < job->description.sink_count; i++)
        if (job->vacant[i] && weft_file_kind(job->vacant[i], NULL) == WEFT_FILE_REGULAR)
            return weft_fail(err, WEFT_IO,
                             "%s was made by something else during the run, and is not replaced "
                             "without -y",
                             job->vacant[i]);
    return WEFT_OK;
}
