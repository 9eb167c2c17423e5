/* Running the survey or a chunk, as a job of its own. */
#include <stdlib.h>
#include <string.h>

#include "job/chunks/state.h"

static WeftStatus add_node_times(WeftChunks *chunks, const WeftNetwork *graph, WeftError *err)
{
    for (size_t i = 0; i < weft_network_node_count(graph); i++) {
        const WeftNode *node = weft_network_node(graph, i);
        size_t at = 0;
        while (at < chunks->time_count && strcmp(chunks->times[at].name, weft_node_name(node)) != 0)
            at++;
        if (at == chunks->time_count) {
            if (!WEFT_GROW(chunks->times, chunks->time_capacity, at + 1) ||
                !(chunks->times[at].name = weft_string_copy(weft_node_name(node))))
                return weft_fail_memory(err);
            chunks->time_count++;
        }
        chunks->times[at].busy_ns += weft_node_stats(node).busy_ns;
    }
    return WEFT_OK;
}

WeftStatus weft_chunks_run_pass(const WeftJob *job, WeftChunking *pass, const json_t *manifest,
                                WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    /* In this order, since weft_job_cancel() sets the two in the other. */
    weft_atomic_store(&chunks->cancel, 0);
    if (weft_atomic_load(&job->cancel))
        return weft_fail(err, WEFT_CANCELLED, "cancelled");
    const WeftJobDesc desc = {.struct_size = sizeof desc,
                              .args = chunks->words,
                              .arg_count = chunks->word_count,
                              .shared_device = job->lowered.device};
    WeftJob *made = NULL;
    WeftStatus status = weft_job_create_pass(&desc, (WeftJob *)job, pass, &made, err);
    if (!made)
        return status;
    /* It has opened the inputs and read the kernels anew, and they may have changed meanwhile. */
    if (manifest)
        status = weft_fingerprint_check(made, manifest, err);
    if (status == WEFT_OK) {
        chunks->pass = made;
        status = weft_network_run(made->lowered.graph, err);
        chunks->pass = NULL;
    }
    if (status == WEFT_OK)
        status = add_node_times(chunks, made->lowered.graph, err);
    weft_job_destroy(made);
    return status;
}

void weft_chunks_count_done(WeftChunks *chunks, size_t index, uint64_t bytes, WeftAvProgress *sum)
{
    const WeftAvChunk *chunk = &chunks->manifest.chunks.items[index];
    sum->frames += (uint64_t)chunk->count;
    sum->bytes += bytes;
    sum->position_s += weft_manifest_seconds(&chunks->manifest, chunk->end - chunk->start);
}

/* After a failure: says whether a slower way is left. Decoding from the start finds a stream's
 * frames, or its damage; and a plan for another device may look further back than the survey's. */
static bool fall_back(const WeftJob *job, const WeftChunking *pass, WeftStatus status)
{
    bool any = false;
    for (size_t i = 0; i < pass->pass.cue_count; i++) {
        WeftAvCue *cue = &pass->cues[i];
        if (status == WEFT_DAMAGED && cue->has_strayed)
            *cue = (WeftAvCue){.first = cue->first};
        else if (status == WEFT_FAILED && pass->pass.lacked_frames && cue->first > 0)
            cue->first = 0;
        else
            continue;
        weft_log(&job->description.av_desc.log, WEFT_LOG_DEBUG,
                 "chunk %zu: stream %s is not as planned, so it is decoded from its start",
                 pass->pass.index, job->chunks->manifest.sources[i].name);
        any = true;
    }
    return any;
}

WeftStatus weft_chunks_make_one(WeftJob *job, size_t index, WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    WeftManifest *manifest = &chunks->manifest;
    const size_t count = manifest->source_count;
    WeftAvCue *cues = calloc(count, sizeof *cues);
    if (!cues)
        return weft_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        cues[i] = (WeftAvCue){.first = manifest->needs[index * count + i],
                              .listing = manifest->sources[i].listing};
    WeftStatus status;
    WeftChunking pass;
    do {
        pass = (WeftChunking){.pass = {WEFT_AV_CHUNK, .cue_count = count,
                                       .chunks = &manifest->chunks, .index = index},
                              .cues = cues};
        status = weft_chunks_run_pass(job, &pass, manifest->root, err);
    } while (fall_back(job, &pass, status));
    free(cues);
    if (status != WEFT_OK)
        return weft_chunks_advise(chunks, status, err);
    uint64_t bytes = 0;
    weft_file_kind(manifest->chunks.items[index].path, &bytes);
    weft_chunks_count_done(chunks, index, bytes, &chunks->done);
    chunks->made_count++;
    weft_progress_tick(job);
    return WEFT_OK;
}
