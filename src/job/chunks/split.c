/* Taking charge of the folder: writing a manifest, or finding how far an earlier run came. */
#include <stdlib.h>
#include <string.h>

#include "device/cache.h"
#include "job/chunks/state.h"

WeftStatus weft_chunks_advise(const WeftChunks *chunks, WeftStatus status, WeftError *err)
{
    if (status != WEFT_INVALID)
        return status;
    const WeftError fault = *err;
    return weft_fail(err, status, "%s cannot be resumed: %s\nhint: to start afresh, remove %s",
                     chunks->output, fault.message, chunks->folder);
}

static bool is_same_digest(const WeftDigest *a, const WeftDigest *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Only the lock's holder may make a listing again. */
static WeftStatus load_listing(WeftJob *job, size_t index, WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    WeftManifest *manifest = &chunks->manifest;
    WeftManifestSource *source = &manifest->sources[index];
    const WeftOutputDesc file = {.path = weft_listing_path(&manifest->arena, chunks->folder, index),
                                 .in_series = true};
    if (!file.path)
        return weft_fail_memory(err);
    WeftText bytes = {0};
    WeftStatus status =
        weft_file_kind(file.path, NULL) == WEFT_FILE_MISSING
            ? WEFT_OK
            : weft_file_read(file.path, SIZE_MAX / 2, &bytes.data, &bytes.size, err);
    WeftDigest digest = weft_bytes_digest(bytes.data, bytes.size);
    if (status == WEFT_OK && chunks->lock && !is_same_digest(&digest, &source->listing_digest)) {
        weft_text_release(&bytes);
        status = weft_chunks_list(job, index, &bytes, err);
        digest = weft_bytes_digest(bytes.data, bytes.size);
        if (status == WEFT_OK && is_same_digest(&digest, &source->listing_digest))
            status = weft_file_write(&file, bytes.data, bytes.size, err);
    }
    if (status == WEFT_OK)
        status = is_same_digest(&digest, &source->listing_digest)
                     ? weft_av_listing_read(&manifest->arena, bytes.data, bytes.size,
                                            &source->listing, err)
                     : weft_fail(err, WEFT_INVALID, "%s is missing or altered", file.path);
    weft_text_release(&bytes);
    return status;
}

static WeftStatus load_listings(WeftJob *job, WeftError *err)
{
    const WeftManifest *manifest = &job->chunks->manifest;
    if (manifest->source_count != job->chunking->pass.cue_count)
        return weft_fail(err, WEFT_INVALID, "the video had %zu sources, and now has %zu",
                         manifest->source_count, job->chunking->pass.cue_count);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < manifest->source_count && status == WEFT_OK; i++)
        if (manifest->sources[i].is_listed && !manifest->sources[i].listing)
            status = load_listing(job, i, err);
    return status;
}

WeftStatus weft_chunks_adopt(WeftJob *job, WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    WeftStatus status = chunks->manifest.root
                            ? WEFT_OK
                            : weft_manifest_read(chunks->folder, &chunks->manifest, err);
    if (status == WEFT_END)
        return weft_fail(err, WEFT_INVALID,
                         "%s has no manifest: the job has not been split, or has "
                         "finished",
                         chunks->folder);
    if (status == WEFT_OK)
        status = load_listings(job, err);
    return weft_chunks_advise(chunks, status, err);
}

static void warn_of_slow_sources(const WeftJob *job, const WeftManifest *manifest)
{
    enum { FEW_FRAMES = 50 };
    const size_t count = manifest->chunks.count, width = manifest->source_count;
    for (size_t i = 0; count > 1 && i < width; i++) {
        const WeftSource *source = job->chunking->points[i].port.element->source;
        if (source && source->info.path && !manifest->sources[i].is_listed &&
            !job->chunking->cues[i].is_still &&
            manifest->needs[(count - 1) * width + i] > FEW_FRAMES)
            weft_log(
                &job->description.av_desc.log, WEFT_LOG_WARNING,
                "%s: decoding cannot be started exactly in the middle of stream %s, so each of "
                "the %zu chunks decodes it from its start; a larger --chunk-length costs less",
                source->info.url, manifest->sources[i].name, count);
    }
}

/* `json` has the fingerprint. */
static WeftStatus write_manifest(WeftJob *job, WeftJson *json, WeftError *err)
{
    const char *folder = job->chunks->folder;
    WeftManifest found = {0};
    const WeftOutputDesc file = {
        .path = weft_arena_printf(&found.arena, "%s/" WEFT_MANIFEST_NAME, folder),
        .in_series = true};
    char *text = NULL;
    WeftStatus status =
        file.path ? weft_chunks_survey(job, folder, &found, err) : weft_fail_memory(err);
    if (status == WEFT_OK)
        status = weft_manifest_write(&found, json, &text, err);
    if (status == WEFT_OK)
        status = weft_file_write(&file, text, strlen(text), err);
    if (status == WEFT_OK)
        warn_of_slow_sources(job, &found);
    free(text);
    weft_manifest_release(&found);
    return status;
}

/* Whether the output is the very file that an earlier run of this manifest was about to name. */
static WeftStatus find_joined(WeftJob *job, WeftError *err)
{
    enum { LARGEST_RECORD = 4096 };
    WeftChunks *chunks = job->chunks;
    const char *path =
        weft_arena_printf(&chunks->manifest.arena, "%s/" WEFT_JOINED_NAME, chunks->folder);
    if (!path)
        return weft_fail_memory(err);
    char *text = NULL;
    json_t *record = weft_file_kind(chunks->output, NULL) == WEFT_FILE_REGULAR &&
                             weft_file_read(path, LARGEST_RECORD, &text, NULL, NULL) == WEFT_OK
                         ? json_loads(text, 0, NULL)
                         : NULL;
    const char *manifest = weft_json_text(record, "manifest");
    const char *output = weft_json_text(record, "output");
    WeftStatus status = WEFT_OK;
    if (manifest && output &&
        strcmp(manifest, weft_cache_name(&chunks->manifest.chunks.manifest).text) == 0) {
        WeftDigest digest;
        status = weft_file_digest(chunks->output, &job->cancel, &digest, &(uint64_t){0}, err);
        chunks->is_joined = status == WEFT_OK && strcmp(output, weft_cache_name(&digest).text) == 0;
    }
    json_decref(record);
    free(text);
    return status;
}

static WeftStatus find_done(WeftJob *job, WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    const WeftAvChunks *list = &chunks->manifest.chunks;
    const WeftLog *log = &job->description.av_desc.log;
    if (!(chunks->was_done = WEFT_NEW(&chunks->manifest.arena, bool, list->count)))
        return weft_fail_memory(err);
    size_t done = 0;
    for (size_t i = 0; i < list->count; i++) {
        WeftAvReceipt receipt = {0};
        const WeftStatus status =
            chunks->is_joined ? WEFT_OK
                              : weft_av_chunk_check(list, i, false, &job->cancel, &receipt, err);
        if (status == WEFT_DAMAGED) {
            weft_log(log, WEFT_LOG_WARNING, "%s, so it is made again", err->message);
            weft_file_remove(list->items[i].path);
        } else if (status != WEFT_OK && status != WEFT_END) {
            return status;
        }
        chunks->was_done[i] = status == WEFT_OK;
        done += chunks->was_done[i];
        if (chunks->was_done[i])
            weft_chunks_count_done(chunks, i, receipt.bytes, &chunks->resumed);
    }
    if (done > 0)
        weft_log(log, WEFT_LOG_INFO, "%s: resuming, with %zu of %zu chunks done", chunks->output,
                 done, list->count);
    return WEFT_OK;
}

/* For a new job the question about its output comes first, since the rest reads every input. */
static WeftStatus settle_manifest(WeftJob *job, WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    WeftStatus status = weft_manifest_read(chunks->folder, &chunks->manifest, err);
    const bool is_new = status == WEFT_END;
    status = is_new ? weft_job_check_overwrite(job, err) : weft_chunks_advise(chunks, status, err);
    if (status != WEFT_OK)
        return status;
    WeftJson json = weft_json_begin();
    weft_json_add(&json, json.root, "format", json_integer(WEFT_MANIFEST_FORMAT));
    weft_json_add_text(&json, json.root, "written_by", weft_version());
    status = weft_fingerprint_add(job, false, &json, err);
    if (status == WEFT_OK && is_new)
        status = write_manifest(job, &json, err);
    else if (status == WEFT_OK)
        status = weft_chunks_advise(
            chunks, weft_fingerprint_compare(chunks->manifest.root, json.root, err), err);
    json_decref(json.root);
    if (status != WEFT_OK && is_new)
        weft_chunks_clear_listings(chunks);
    if (status != WEFT_OK || is_new)
        return status;
    status = find_joined(job, err);
    return status == WEFT_OK && !chunks->is_joined ? weft_job_check_overwrite(job, err) : status;
}

WeftStatus weft_chunks_split(WeftJob *job, WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    if (chunks->is_split)
        return WEFT_OK;
    WeftStatus status = weft_folder_lock(chunks->folder, &chunks->lock, err);
    if (status == WEFT_OK && !chunks->lock)
        return weft_fail(err, WEFT_IO, "%s: another run is making it, and holds %s", chunks->output,
                         chunks->folder);
    weft_manifest_release(&chunks->manifest);
    chunks->resumed = (WeftAvProgress){0};
    if (status == WEFT_OK)
        status = settle_manifest(job, err);
    if (status == WEFT_OK && !chunks->is_joined)
        status = weft_chunks_adopt(job, err);
    if (status == WEFT_OK)
        status = find_done(job, err);
    chunks->is_split = status == WEFT_OK;
    if (status != WEFT_OK)
        weft_chunks_finish(job, false);
    return status;
}
