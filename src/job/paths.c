/* Keeping a job from replacing a file that it should not. */
#include <string.h>

#include "job/state.h"

/* The files that the job writes: each output's, then the report and the progress. May be NULL. */
static const char *written_path(const WeftJob *job, size_t index)
{
    const size_t sinks = job->description.sink_count;
    const char *path = index < sinks    ? job->description.sinks[index]->info.path
                       : index == sinks ? weft_option_text(&job->command.global, WEFT_OPT_REPORT)
                                        : weft_progress_path(job);
    const bool is_stream =
        path && (strcmp(path, "-") == 0 || weft_file_kind(path, NULL) == WEFT_FILE_SPECIAL);
    return is_stream ? NULL : path;
}

static const char *without_dot(const char *path)
{
    while (path[0] == '.' && path[1] == '/')
        path += 2;
    return path;
}

static bool same_path(const char *a, const char *b)
{
    return a && b && (strcmp(without_dot(a), without_dot(b)) == 0 || weft_file_same(a, b));
}

WeftStatus weft_job_check_paths(const WeftJob *job, WeftError *err)
{
    const WeftDescription *description = &job->description;
    for (size_t i = 0; i < description->sink_count + 2; i++) {
        const char *path = written_path(job, i);
        if (path && weft_file_kind(path, NULL) == WEFT_FILE_FOLDER)
            return weft_fail(err, WEFT_INVALID, "%s is a folder, not a file to write", path);
        for (size_t j = 0; j < description->source_count; j++)
            if (same_path(path, description->sources[j]->info.path))
                return weft_fail(err, WEFT_INVALID,
                                 "%s is the same file as the input %s; write to another name", path,
                                 description->sources[j]->info.url);
        for (size_t j = 0; j < i; j++)
            if (same_path(path, written_path(job, j)))
                return weft_fail(err, WEFT_INVALID, "%s would be written twice", path);
    }
    return WEFT_OK;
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

WeftStatus weft_job_check_overwrite(const WeftJob *job, WeftError *err)
{
    const WeftOptions *global = &job->command.global;
    if (weft_option_number(global, WEFT_OPT_OVERWRITE, 0))
        return WEFT_OK;
    const bool never = weft_option_number(global, WEFT_OPT_NEVER_OVERWRITE, 0) != 0;
    const bool may_ask = !never && job->desc.confirm && !reads_standard_input(job) &&
                         weft_option_number(global, WEFT_OPT_STDIN, 1);
    for (size_t i = 0; i < job->description.sink_count; i++) {
        const char *path = written_path(job, i);
        if (!path || weft_file_kind(path, NULL) != WEFT_FILE_REGULAR)
            continue;
        if (!may_ask || !job->desc.confirm(job->desc.user, path))
            return weft_fail(err, WEFT_INVALID, "%s already exists%s", path,
                             never ? ", and -n forbids replacing it" : "; add -y to replace it");
    }
    return WEFT_OK;
}
