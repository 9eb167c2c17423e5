#include "job/remote.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weft/change.h>

#include "base/characters.h"
#include "base/input.h"
#include "job/state.h"
#include "media/values.h"
#include "plan/filters/syntax.h"

#define SPACES " \t\r"

enum { MAX_LINE = 1 << 24, MAX_OPTIONS = 256, NO_WRITER_NS = 5000000 };
enum { BLOCK = 4096, MOST_EARLY_BLOCKS = 4096 };

struct WeftRemote {
    WeftJob *job;
    const char *path;
    WeftInput *input;
    WeftThread *thread;
    WeftAtomic stop;
    WeftDecoder decoder;
    char bytes[BLOCK];
    size_t held; /* Of `bytes`: the start of a character. */
    WeftText line;
    bool is_too_long, is_file, is_early, has_tried;
    uint64_t line_number;
};

static const char *path_of(const WeftJob *job)
{
    return weft_option_text(&job->command.global, WEFT_OPT_COMMANDS);
}

static WeftStatus check(const WeftJob *job, const char *path, WeftError *err)
{
    const WeftDescription *description = &job->description;
    const bool is_standard = strcmp(path, "-") == 0;
    if (!is_standard && weft_file_kind(path, NULL) == WEFT_FILE_MISSING)
        return weft_fail(err, WEFT_INVALID, "--commands: %s: no such file or pipe", path);
    for (size_t i = 0; is_standard && i < description->source_count; i++) {
        const char *url = description->sources[i]->desc.url;
        const char *input = url ? weft_url_path(url, 0) : NULL;
        if (input && strcmp(input, "-") == 0)
            return weft_fail(err, WEFT_INVALID,
                             "--commands: standard input already brings media; use a named pipe");
    }
    for (size_t i = 0; i < description->element_count; i++)
        if (weft_element_has_live_options(description->elements[i]))
            return WEFT_OK;
    return weft_fail(err, WEFT_INVALID, "--commands: no filter has a #[live] option");
}

/* line = TIME? FILTER (OPTION VALUE)+ */
static WeftStatus obey(WeftJob *job, WeftArena *arena, const char *line, WeftError *err)
{
    const char *words[2 + 2 * MAX_OPTIONS];
    size_t count = 0;
    for (; *(line += strspn(line, SPACES)) && count < WEFT_COUNT(words); count++)
        if (!(words[count] = weft_token_read(arena, &line, SPACES)))
            return weft_fail_memory(err);
    if (count == 0 || words[0][0] == '#')
        return WEFT_OK;
    int64_t time = 0;
    const bool is_timed = count % 2 == 0;
    if (count < 3 || *line || (is_timed && !weft_value_time(words[0], &time)))
        return weft_fail(err, WEFT_INVALID,
                         "a command is [TIME] FILTER OPTION VALUE, as 'zeta@look gain 1.2'");
    WeftLiveValue *values = WEFT_NEW(arena, WeftLiveValue, count / 2);
    const WeftLiveValue **list = WEFT_NEW(arena, const WeftLiveValue *, count / 2);
    if (!values || !list)
        return weft_fail_memory(err);
    WeftChangeDesc change = {sizeof change, words[is_timed], list, .is_timed = is_timed,
                             .time_s = (double)time / 1e6};
    for (size_t at = 1 + is_timed; at < count; at += 2, values++) {
        *values = (WeftLiveValue){sizeof *values, words[at], .text = words[at + 1]};
        list[change.value_count++] = values;
    }
    return weft_job_change(job, &change, err);
}

/* Only in a file is a bad line a failure. */
static WeftStatus end_line(WeftRemote *remote, WeftError *err)
{
    WeftArena arena = {0};
    WeftStatus status = WEFT_OK;
    remote->line_number++;
    if (remote->line.failed)
        status = weft_fail_memory(err);
    else if (remote->is_too_long)
        status = weft_fail(err, WEFT_INVALID, "the line has more than %d bytes", MAX_LINE);
    else if (remote->line.size)
        status = obey(remote->job, &arena, remote->line.data, err);
    weft_arena_release(&arena);
    weft_text_release(&remote->line);
    remote->is_too_long = false;
    if (status != WEFT_OK && remote->is_file)
        return weft_fail_within(err, status, "%s:%" PRIu64, remote->path, remote->line_number);
    if (status != WEFT_OK)
        weft_log(&remote->job->description.av_desc.log, WEFT_LOG_WARNING,
                 "--commands: %s; nothing is changed", err->message);
    return WEFT_OK;
}

/* `*got` is 0 at the end of the file, or while the pipe has no writer. */
static WeftStatus read_block(WeftRemote *remote, size_t *got, WeftError *err)
{
    WeftStatus status = weft_input_read_some(remote->input, remote->bytes + remote->held,
                                             BLOCK - remote->held, got, err);
    if (status != WEFT_OK)
        return status;
    WeftText text = {0};
    const size_t size = remote->held + *got;
    remote->held = size - weft_decode(&remote->decoder, remote->bytes, size, *got == 0, &text);
    memmove(remote->bytes, remote->bytes + size - remote->held, remote->held);
    status = text.failed ? weft_fail_memory(err) : WEFT_OK;
    for (size_t at = 0; status == WEFT_OK && at < text.size;) {
        const char *start = text.data + at, *end = memchr(start, '\n', text.size - at);
        const size_t length = end ? (size_t)(end - start) : text.size - at;
        remote->is_too_long |= remote->line.size + length > MAX_LINE;
        weft_text_append(&remote->line, start, remote->is_too_long ? 0 : length);
        at += length + (end != NULL);
        status = end ? end_line(remote, err) : WEFT_OK;
    }
    weft_text_release(&text);
    if (status != WEFT_OK || *got > 0)
        return status;
    remote->decoder = (WeftDecoder){0};
    return remote->line.size ? end_line(remote, err) : WEFT_OK;
}

static WeftStatus read_lines(WeftRemote *remote, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t got = 1; got > 0 && status == WEFT_OK;)
        status = read_block(remote, &got, err);
    return status;
}

/* What is already in the pipe must reach the first frame, but a busy writer must not hold that up.
 * A short read has emptied the pipe, and one more finds the end, if that has come. */
static WeftStatus read_early_lines(WeftRemote *remote, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    size_t got = 1, short_reads = 0;
    remote->is_early = true;
    for (int i = 0; i < MOST_EARLY_BLOCKS && short_reads < 2 && got > 0 && status == WEFT_OK; i++) {
        remote->has_tried = false;
        const size_t room = BLOCK - remote->held;
        status = read_block(remote, &got, err);
        short_reads += got < room;
    }
    remote->is_early = false;
    return status == WEFT_CANCELLED ? WEFT_OK : status;
}

/* Asked before each try at a pipe. An early read gets one. */
static bool should_stop(void *user)
{
    WeftRemote *remote = user;
    const bool has_tried = remote->has_tried;
    remote->has_tried = true;
    return (remote->is_early && has_tried) || weft_atomic_load(&remote->stop);
}

/* Each `echo` into a named pipe is a writer of its own. The pipe stays open between them, since one
 * that had no reader for a moment would lose a line. */
static void follow(void *user)
{
    WeftRemote *remote = user;
    WeftError err;
    WeftStatus status;
    while ((status = read_lines(remote, &err)) == WEFT_OK && strcmp(remote->path, "-") != 0)
        weft_sleep_ns(NO_WRITER_NS);
    if (status != WEFT_OK && status != WEFT_CANCELLED)
        weft_log(&remote->job->description.av_desc.log, WEFT_LOG_WARNING,
                 "--commands: %s; no more are read", err.message);
}

static bool is_file(const char *path)
{
    return strcmp(path, "-") != 0 && weft_file_kind(path, NULL) != WEFT_FILE_SPECIAL;
}

/* Reads a file to its end. A pipe gets a thread, and is left in `*out`. */
static WeftStatus open_remote(WeftJob *job, const char *path, WeftRemote **out, WeftError *err)
{
    WeftRemote *remote = calloc(1, sizeof *remote);
    if (!remote)
        return weft_fail_memory(err);
    *remote = (WeftRemote){.job = job, .path = path, .is_file = !out};
    WeftStatus status = weft_input_open(path, should_stop, remote, &remote->input, err);
    if (status == WEFT_OK)
        status = out ? read_early_lines(remote, err) : read_lines(remote, err);
    if (status == WEFT_OK && out)
        status = weft_thread_start(follow, remote, &remote->thread, err);
    if (status == WEFT_OK && out)
        *out = remote;
    else
        weft_remote_stop(remote);
    return status == WEFT_OK ? status : weft_fail_within(err, status, "--commands");
}

WeftStatus weft_remote_plan(WeftJob *job, WeftError *err)
{
    const char *path = path_of(job);
    const WeftStatus status = path ? check(job, path, err) : WEFT_OK;
    return status == WEFT_OK && path && is_file(path) ? open_remote(job, path, NULL, err) : status;
}

WeftStatus weft_remote_start(WeftJob *job, WeftRemote **out, WeftError *err)
{
    *out = NULL;
    const char *path = path_of(job);
    return path && !is_file(path) ? open_remote(job, path, out, err) : WEFT_OK;
}

void weft_remote_stop(WeftRemote *remote)
{
    if (!remote)
        return;
    weft_atomic_store(&remote->stop, 1);
    weft_thread_join(remote->thread);
    weft_input_close(remote->input);
    weft_text_release(&remote->line);
    free(remote);
}
