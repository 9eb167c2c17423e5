/* The life of a job with --resume. */
#include <stdlib.h>
#include <string.h>

#include "device/cache.h"
#include "job/chunks/state.h"

static WeftStatus check_global_options(const WeftOptions *global, WeftError *err)
{
    static const struct {
        WeftOptionId id;
        const char *why;
    } refusals[] = {
        {WEFT_OPT_LIVE, "a live input cannot be read again"},
        {WEFT_OPT_SALVAGE, "what damage costs depends on where decoding starts"},
        {WEFT_OPT_COMMANDS, "a later run could not repeat them"},
        {WEFT_OPT_PROBE, "it looks at one frame, so give it a short job"},
        {WEFT_OPT_CHECKED, "a chunk cannot tell which fault is the first; check with -f null -"},
        {WEFT_OPT_CAPTURE, "it records one graph, and each chunk has its own"},
        {WEFT_OPT_TRACE, "it records one graph, and each chunk has its own"},
    };
    for (size_t i = 0; i < WEFT_COUNT(refusals); i++) {
        const WeftOption *option = weft_option_last(global, refusals[i].id);
        if (option)
            return weft_chunking_refuse(err, "it cannot go with %s: %s", option->written,
                                        refusals[i].why);
    }
    return WEFT_OK;
}

static bool is_stream(const char *path)
{
    return strcmp(path, "-") == 0 || weft_file_kind(path, NULL) == WEFT_FILE_SPECIAL;
}

/* Before it is opened, which would take bytes from a pipe or wait for a sender. */
static WeftStatus check_input(const WeftOptions *input, WeftError *err)
{
    const char *format = weft_option_text(input, WEFT_OPT_FORMAT);
    const char *path = weft_url_path(input->url, 0);
    if (weft_option_last(input, WEFT_OPT_REAL_TIME) || weft_option_last(input, WEFT_OPT_READ_RATE))
        return weft_chunking_refuse(err, "%s cannot be read in real time, and also in chunks",
                                    input->url);
    if ((!format || strcmp(format, "lavfi") != 0) && (!path || is_stream(path)))
        return weft_chunking_refuse(
            err, "%s is not a file, so a later run could not read the same again; save it first",
            input->url);
    return WEFT_OK;
}

static WeftStatus check_request(const WeftJob *job, WeftError *err)
{
    const WeftCommand *command = &job->command;
    const WeftProgramParts *given = &job->description.given;
    if (!weft_av_version())
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "--resume: this build has no FFmpeg, which it needs");
    if (given->input_count || given->output_count || given->function_count)
        return weft_chunking_refuse(err,
                                    "a later run could not repeat what the program's own %s do",
                                    given->function_count ? "functions"
                                    : given->input_count  ? "inputs"
                                                          : "outputs");
    if (command->output_count != 1)
        return weft_chunking_refuse(err, "it takes one output; make each in a job of its own");
    if (weft_option_number(&command->global, WEFT_OPT_CHUNK_LENGTH, 1) <= 0)
        return weft_fail(err, WEFT_INVALID, "--chunk-length must be more than 0");
    WeftStatus status = check_global_options(&command->global, err);
    for (size_t i = 0; i < command->input_count && status == WEFT_OK; i++)
        status = check_input(&command->inputs[i], err);
    return status;
}

WeftStatus weft_chunks_create(WeftJob *job, WeftError *err)
{
    const WeftOptions *global = &job->command.global;
    if (!weft_option_last(global, WEFT_OPT_RESUME))
        return weft_option_last(global, WEFT_OPT_CHUNK_LENGTH)
                   ? weft_fail(err, WEFT_INVALID, "--chunk-length has no effect without --resume")
                   : WEFT_OK;
    const WeftStatus status = check_request(job, err);
    if (status != WEFT_OK)
        return status;
    WeftArena *arena = &job->description.arena;
    WeftChunks *chunks = WEFT_NEW(arena, WeftChunks, 1);
    const char **words = WEFT_NEW(arena, const char *, job->desc.arg_count);
    if (!chunks || !words)
        return weft_fail_memory(err);
    for (size_t i = 0; i < job->desc.arg_count; i++)
        if (!(words[i] = weft_arena_string(arena, job->desc.args[i], strlen(job->desc.args[i]))))
            return weft_fail_memory(err);
    chunks->words = words;
    chunks->word_count = job->desc.arg_count;
    chunks->join.pass = (WeftAvPass){.kind = WEFT_AV_JOIN, .chunks = &chunks->manifest.chunks};
    job->chunks = chunks;
    job->chunking = &chunks->join;
    job->pass_cancel = &chunks->cancel;
    return WEFT_OK;
}

WeftStatus weft_chunks_check_files(WeftJob *job, WeftError *err)
{
    WeftDescription *description = &job->description;
    for (size_t i = 0; i < description->source_count; i++) {
        const WeftAvInputInfo *input = &description->sources[i]->info;
        if (!input->path && strcmp(input->format, "lavfi") != 0)
            return weft_chunking_refuse(err, "the input %s is not a file", input->url);
    }
    const WeftAvOutputInfo *output = &description->sinks[0]->info;
    if (!output->path || output->appears_early || is_stream(output->path))
        return weft_chunking_refuse(
            err, "the output %s is not one file that the chunks can lie beside", output->url);
    job->chunks->output = output->path;
    job->chunks->folder = weft_arena_printf(&description->arena, "%s.chunks", output->path);
    job->chunks->modified = WEFT_NEW(&description->arena, int64_t, description->source_count);
    if (!job->chunks->folder || !job->chunks->modified)
        return weft_fail_memory(err);
    weft_fingerprint_note_times(job);
    return weft_chunks_check_folder(job->chunks, err);
}

void weft_chunks_destroy(WeftChunks *chunks)
{
    if (!chunks)
        return;
    weft_folder_unlock(chunks->lock);
    weft_manifest_release(&chunks->manifest);
    for (size_t i = 0; i < chunks->time_count; i++)
        free(chunks->times[i].name);
    free(chunks->times);
}

static WeftStatus check_resumes(const WeftJob *job, WeftError *err)
{
    if (!job->chunks)
        return weft_fail(err, WEFT_INVALID, "only a job with --resume has chunks");
    return job->started ? weft_fail(err, WEFT_INVALID, "the job has already run") : WEFT_OK;
}

WeftStatus weft_job_split(WeftJob *job, size_t *count, WeftError *err)
{
    WeftError fault;
    WeftStatus status = check_resumes(job, &fault);
    if (status == WEFT_OK)
        status = weft_chunks_split(job, &fault);
    if (count)
        *count = status == WEFT_OK ? job->chunks->manifest.chunks.count : 0;
    return status == WEFT_OK ? WEFT_OK : weft_fail(err, status, "%s", fault.message);
}

int weft_job_chunk_is_done(const WeftJob *job, size_t index)
{
    const WeftChunks *chunks = job->chunks;
    return chunks && chunks->is_split && index < chunks->manifest.chunks.count &&
           chunks->was_done[index];
}

WeftStatus weft_job_run_chunk(WeftJob *job, size_t index, WeftError *err)
{
    WeftError fault;
    WeftStatus status = check_resumes(job, &fault);
    if (status == WEFT_OK)
        status = weft_chunks_adopt(job, &fault);
    if (status == WEFT_OK && index >= job->chunks->manifest.chunks.count)
        status = weft_fail(&fault, WEFT_INVALID, "there is no chunk %zu; %s has %zu", index,
                           job->chunks->folder, job->chunks->manifest.chunks.count);
    job->started_ns = job->started_ns ? job->started_ns : weft_clock_ns();
    if (status == WEFT_OK)
        status = weft_chunks_make_one(job, index, &fault);
    return status == WEFT_OK ? WEFT_OK : weft_fail(err, status, "%s", fault.message);
}

static WeftStatus note_joined(WeftJob *job, WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    const char *working = weft_av_output_working_path(job->description.sinks[0]->av);
    const WeftOutputDesc desc = {
        .path = weft_arena_printf(&chunks->manifest.arena, "%s/" WEFT_JOINED_NAME, chunks->folder),
        .in_series = true};
    if (!working || !desc.path)
        return working ? weft_fail_memory(err) : WEFT_OK;
    WeftDigest digest;
    uint64_t size;
    WeftStatus status = weft_file_digest(working, &job->cancel, &digest, &size, err);
    if (status != WEFT_OK)
        return status;
    WeftJson json = weft_json_begin();
    weft_json_add_text(&json, json.root, "manifest",
                       weft_cache_name(&chunks->manifest.chunks.manifest).text);
    weft_json_add_text(&json, json.root, "output", weft_cache_name(&digest).text);
    char *text = NULL;
    status = weft_json_finish(&json, WEFT_STYLE_JSON, NULL, &text, err);
    if (status == WEFT_OK)
        status = weft_file_write(&desc, text, strlen(text), err);
    free(text);
    return status;
}

WeftStatus weft_chunks_approve(WeftJob *job, WeftError *err)
{
    const WeftJob *whole = job->whole ? job->whole : job;
    const json_t *manifest = whole->chunks->manifest.root;
    const WeftStatus status = manifest ? weft_fingerprint_recheck(whole, manifest, err) : WEFT_OK;
    if (job->whole)
        return status;
    return status == WEFT_OK ? note_joined(job, err) : weft_chunks_advise(job->chunks, status, err);
}
