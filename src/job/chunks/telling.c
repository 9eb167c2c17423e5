/* The progress, the report and the explanation of a job in chunks, as those of one job. */
#include <string.h>

#include "job/chunks/state.h"

void weft_chunks_measure(const WeftJob *job, WeftProgressInfo *info)
{
    const WeftChunks *chunks = job->chunks;
    const WeftAvChunks *list = &chunks->manifest.chunks;
    const WeftAvProgress current =
        chunks->pass ? weft_av_output_progress(chunks->pass->description.sinks[0]->av)
                     : (WeftAvProgress){0};
    info->frames = chunks->done.frames + current.frames;
    info->bytes = info->finished && info->bytes ? info->bytes : chunks->done.bytes + current.bytes;
    info->position_s = chunks->done.position_s + current.position_s;
    info->resumed_frames = chunks->resumed.frames;
    info->resumed_s = chunks->resumed.position_s;
    if (list->count)
        info->duration_s = weft_manifest_seconds(
            &chunks->manifest, list->items[list->count - 1].end - list->items[0].start);
}

static void add_time(WeftJson *json, const char *node_name, int64_t nanoseconds)
{
    size_t at;
    json_t *node;
    json_array_foreach (json_object_get(json->root, "nodes"), at, node) {
        const char *name = weft_json_text(node, "name");
        json_t *time = json_object_get(node, "time_s");
        if (name && strcmp(name, node_name) == 0) {
            json_real_set(time, json_real_value(time) + (double)nanoseconds / 1e9);
            return;
        }
    }
}

static void add_times(const WeftChunks *chunks, WeftJson *json)
{
    for (size_t i = 0; i < chunks->time_count; i++)
        add_time(json, chunks->times[i].name, chunks->times[i].busy_ns);
    if (chunks->waiter)
        add_time(json, weft_node_name(chunks->waiter), -chunks->waited_ns);
}

void weft_chunks_report(const WeftJob *job, WeftJson *json)
{
    const WeftChunks *chunks = job->chunks;
    size_t found = 0;
    for (size_t i = 0; i < chunks->manifest.chunks.count; i++)
        found += (size_t)weft_job_chunk_is_done(job, i);
    json_t *entry = weft_json_add(json, json->root, "chunks", json_object());
    weft_json_add(json, entry, "count", json_integer((json_int_t)chunks->manifest.chunks.count));
    weft_json_add(json, entry, "found", json_integer((json_int_t)found));
    weft_json_add(json, entry, "made", json_integer((json_int_t)chunks->made_count));
    if (!job->ended || !chunks->is_split)
        return;
    /* In the join, only the first frame of a stream need be decoded. */
    json_t *frames_in = json_object_get(json->root, "frames_in");
    json_int_t in = json_integer_value(frames_in);
    for (size_t i = 0; i < job->chunking->pass.cue_count; i++) {
        const WeftCuePoint *point = &job->chunking->points[i];
        const WeftStream *frames = weft_node_input(point->node, 0);
        for (const WeftPart *part = job->lowered.parts; part; part = part->next)
            if (part->kind == WEFT_PART_DECODE && weft_node_output(part->node, 0) == frames)
                in += (json_int_t)weft_node_stats(point->node).packets_out -
                      (json_int_t)weft_node_stats(part->node).packets_out;
    }
    json_integer_set(frames_in, in);
    if (chunks->is_joined || job->outcome.status != WEFT_OK)
        json_integer_set(json_object_get(json->root, "frames_out"),
                         (json_int_t)chunks->done.frames);
    add_times(chunks, json);
}

static void add_chunks(const WeftJob *job, const WeftManifest *manifest, WeftJson *json,
                       json_t *parent)
{
    static const WeftAtomic never = {0};
    json_t *sources = weft_json_add(json, parent, "sources", json_array());
    for (size_t i = 0; i < manifest->source_count; i++) {
        json_t *entry = weft_json_add(json, sources, NULL, json_object());
        weft_json_add_text(json, entry, "name", manifest->sources[i].name);
        weft_json_add(json, entry, "has_index", json_boolean(manifest->sources[i].is_listed));
        const bool is_still = i < job->chunking->pass.cue_count && job->chunking->cues[i].is_still;
        weft_json_add(json, entry, "is_still", json_boolean(is_still));
    }
    json_t *list = weft_json_add(json, parent, "chunks", json_array());
    for (size_t i = 0; i < manifest->chunks.count; i++) {
        const WeftAvChunk *chunk = &manifest->chunks.items[i];
        WeftAvReceipt receipt;
        const bool is_done = chunk->path && weft_av_chunk_check(&manifest->chunks, i, true, &never,
                                                                &receipt, NULL) == WEFT_OK;
        json_t *entry = weft_json_add(json, list, NULL, json_object());
        weft_json_add(json, entry, "first_frame", json_integer(chunk->first));
        weft_json_add(json, entry, "frames", json_integer(chunk->count));
        weft_json_add(json, entry, "start_s",
                      json_real(weft_manifest_seconds(manifest, chunk->start)));
        weft_json_add(json, entry, "end_s", json_real(weft_manifest_seconds(manifest, chunk->end)));
        weft_json_add(json, entry, "done", json_boolean(is_done));
    }
}

WeftStatus weft_chunks_explain(const WeftJob *job, WeftJson *json, WeftError *err)
{
    const WeftChunks *chunks = job->chunks;
    WeftManifest manifest = {0};
    WeftError fault;
    WeftStatus status = weft_manifest_read(chunks->folder, &manifest, &fault);
    if (status == WEFT_END) {
        status = weft_chunks_survey(job, NULL, &manifest, &fault);
    } else {
        if (status == WEFT_OK)
            status = weft_fingerprint_check(job, manifest.root, &fault);
        status = weft_chunks_advise(chunks, status, &fault);
    }
    json_t *entry = weft_json_add(json, json->root, "resume", json_object());
    weft_json_add_text(json, entry, "folder", chunks->folder);
    if (status == WEFT_OK)
        add_chunks(job, &manifest, json, entry);
    weft_manifest_release(&manifest);
    return status == WEFT_OK ? WEFT_OK : weft_fail(err, status, "%s", fault.message);
}

void weft_chunks_render(const json_t *root, WeftText *text)
{
    const json_t *resume = json_object_get(root, "resume"), *item;
    const json_t *chunks = json_object_get(resume, "chunks");
    if (!resume)
        return;
    weft_text_printf(text, "\nThe video is made in %zu chunk%s, in %s.\n", json_array_size(chunks),
                     json_array_size(chunks) == 1 ? "" : "s", weft_json_text(resume, "folder"));
    size_t i;
    json_array_foreach (json_object_get(resume, "sources"), i, item)
        if (!json_is_true(json_object_get(item, "has_index")) &&
            !json_is_true(json_object_get(item, "is_still")))
            weft_text_printf(text, "%s has no index, so each chunk reads it from its start.\n",
                             weft_json_text(item, "name"));
    json_array_foreach (chunks, i, item)
        weft_text_printf(text, "%6zu  %10.3f s to %10.3f s  %7.0f frames%s\n", i,
                         json_real_value(json_object_get(item, "start_s")),
                         json_real_value(json_object_get(item, "end_s")),
                         json_number_value(json_object_get(item, "frames")),
                         json_is_true(json_object_get(item, "done")) ? "  done" : "");
}
