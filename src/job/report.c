/* What --report writes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "job/chunks/chunks.h"
#include "nodes/kernel/kernel_node.h"

static const char *status_name(WeftStatus status)
{
    switch (status) {
    case WEFT_OK:
        return "ok";
    case WEFT_SALVAGED:
        return "salvaged";
    case WEFT_INVALID:
        return "refused";
    case WEFT_CANCELLED:
        return "interrupted";
    default:
        return "failed";
    }
}

static json_t *seconds(int64_t nanoseconds)
{
    return json_real((double)nanoseconds / 1e9);
}

static json_t *count(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static uint64_t frames_in(const WeftPart *part)
{
    const bool makes_frames = part->kind == WEFT_PART_READ || part->kind == WEFT_PART_DECODE;
    if (makes_frames && part->gives && part->gives->kind == WEFT_AV_VIDEO)
        return weft_node_stats(part->node).packets_out;
    for (size_t i = 0; i < part->route_count; i++)
        if (part->routes[i].track->desc.kind == WEFT_AV_VIDEO)
            return part->routes[i].copied ? weft_part_progress(part).frames : 0;
    return 0;
}

static void add_frames(WeftJson *json, const WeftJob *job)
{
    uint64_t in = 0, out = 0, bytes = 0;
    for (const WeftPart *part = job->lowered.parts; part && job->ended; part = part->next) {
        in += frames_in(part);
        if (part->kind == WEFT_PART_WRITE) {
            const WeftAvProgress progress = weft_part_progress(part);
            out += progress.frames;
            bytes += progress.bytes;
        }
    }
    weft_json_add(json, json->root, "frames_in", count(in));
    weft_json_add(json, json->root, "frames_out", count(out));
    weft_json_add(json, json->root, "frames_dropped", count(weft_live_dropped_frames(job)));
    weft_json_add(json, json->root, "bytes_out", count(bytes));
    const WeftAtomic *reconnections = &weft_av_live_counts(job->description.av)->reconnections;
    weft_json_add(json, json->root, "reconnections",
                  count((uint32_t)weft_atomic_load(reconnections)));
}

static void add_losses(WeftJson *json, const WeftJob *job)
{
    json_t *list = weft_json_add(json, json->root, "lost", json_array());
    const bool counts = job->outcome.status == WEFT_SALVAGED;
    for (size_t i = 0; counts && i < job->losses.count; i++) {
        const WeftLoss *loss = &job->losses.items[i];
        json_t *entry = weft_json_add(json, list, NULL, json_object());
        weft_json_add_text(json, entry, "file", loss->file);
        weft_json_add(json, entry, "stream", count(loss->stream));
        weft_json_add(json, entry, "from_s", json_real(loss->from_s));
        weft_json_add(json, entry, "to_s",
                      isfinite(loss->to_s) ? json_real(loss->to_s) : json_null());
        weft_json_add_text(json, entry, "cause", loss->cause);
    }
    weft_json_add(json, json->root, "lost_unlisted", count(counts ? job->losses.unlisted : 0));
}

void weft_warnings_add(WeftWarnings *warnings, const char *message)
{
    if (warnings->count++ < WEFT_MAX_WARNINGS)
        warnings->kept[warnings->count - 1] = weft_string_copy(message);
}

bool weft_warnings_have(const WeftWarnings *warnings, const char *message)
{
    for (size_t i = 0; i < WEFT_MIN(warnings->count, (size_t)WEFT_MAX_WARNINGS); i++)
        if (warnings->kept[i] && strcmp(warnings->kept[i], message) == 0)
            return true;
    return false;
}

void weft_warnings_release(WeftWarnings *warnings)
{
    for (size_t i = 0; i < WEFT_MAX_WARNINGS; i++)
        free(warnings->kept[i]);
    *warnings = (WeftWarnings){0};
}

void weft_report_add_outcome(WeftJson *json, const WeftError *outcome)
{
    weft_json_add_text(json, json->root, "status", status_name(outcome->status));
    weft_json_add_text(json, json->root, "error",
                       outcome->status == WEFT_OK ? NULL : outcome->message);
}

void weft_report_add_warnings(WeftJson *json, const WeftWarnings *warnings)
{
    json_t *list = weft_json_add(json, json->root, "warnings", json_array());
    const size_t kept = WEFT_MIN(warnings->count, (size_t)WEFT_MAX_WARNINGS);
    for (size_t i = 0; i < kept; i++) {
        json->failed |= !warnings->kept[i];
        weft_json_add_text(json, list, NULL, warnings->kept[i]);
    }
    if (warnings->count > kept)
        weft_json_add(json, list, NULL,
                      json_sprintf("and %.0f more", (double)(warnings->count - kept)));
}

void weft_report_add_times(WeftJson *json, int64_t prepare_ns, int64_t run_ns)
{
    weft_json_add(json, json->root, "prepare_s", seconds(prepare_ns));
    weft_json_add(json, json->root, "run_s", seconds(run_ns));
}

/* NULL for a node that runs on the host. */
static const WeftDevice *device_of(const WeftPart *parts, const WeftNode *node)
{
    for (const WeftPart *part = parts; part; part = part->next)
        if (part->node == node && part->source_device)
            return part->source_device;
    return weft_kernel_node_device(node);
}

static void add_queues(WeftJson *json, json_t *entry, const WeftNode *node)
{
    json_t *queues = weft_json_add(json, entry, "queues", json_array());
    for (size_t i = 0; weft_node_input(node, i); i++) {
        const WeftQueueStats stats = weft_node_queue_stats(node, i);
        json_t *queue = weft_json_add(json, queues, NULL, json_object());
        weft_json_add_text(json, queue, "stream", weft_stream_name(weft_node_input(node, i)));
        weft_json_add(json, queue, "packets", count(stats.packets));
        weft_json_add(json, queue, "peak_packets", count(stats.peak_packets));
        weft_json_add(json, queue, "peak_bytes", count(stats.peak_bytes));
    }
}

void weft_report_add_nodes(WeftJson *json, const WeftNetwork *network, const WeftPart *parts,
                           bool has_ended)
{
    json_t *nodes = weft_json_add(json, json->root, "nodes", json_array());
    const size_t total = network ? weft_network_node_count(network) : 0;
    for (size_t i = 0; i < total; i++) {
        const WeftNode *node = weft_network_node(network, i);
        const WeftNodeStats stats = weft_node_stats(node);
        const WeftDevice *device = device_of(parts, node);
        json_t *entry = weft_json_add(json, nodes, NULL, json_object());
        weft_json_add_text(json, entry, "name", weft_node_name(node));
        weft_json_add_text(json, entry, "device", device ? weft_device_name(device) : "host");
        weft_json_add(json, entry, "time_s", seconds(stats.busy_ns));
        if (has_ended && weft_kernel_node_gpu_seconds(node) >= 0)
            weft_json_add(json, entry, "gpu_s", json_real(weft_kernel_node_gpu_seconds(node)));
        if (has_ended && weft_kernel_node_core(node))
            weft_json_add(json, entry, "cycles", json_integer(weft_kernel_node_cycles(node)));
        weft_json_add(json, entry, "packets_in", count(stats.packets_in));
        weft_json_add(json, entry, "packets_out", count(stats.packets_out));
        add_queues(json, entry, node);
    }
}

static WeftStatus make_report(const WeftJob *job, char **out, WeftError *err)
{
    WeftJson json = weft_json_begin();
    weft_report_add_outcome(&json, &job->outcome);
    add_frames(&json, job);
    add_losses(&json, job);
    weft_report_add_warnings(&json, &job->warnings);
    json.failed |= job->probed.failed;
    if (job->probed.size > 0)
        weft_json_add_text(&json, json.root, "probe", job->probed.data);
    weft_report_add_times(&json, job->prepare_ns, job->run_ns);
    const WeftDevice *device = job->lowered.device;
    if (device && weft_device_busy_seconds(device) >= 0)
        weft_json_add(&json, json.root, "gpu_s", json_real(weft_device_busy_seconds(device)));
    weft_report_add_nodes(&json, job->ended ? job->lowered.graph : NULL, job->lowered.parts, true);
    if (job->chunks)
        weft_chunks_report(job, &json);
    return weft_json_finish(&json, WEFT_STYLE_JSON, NULL, out, err);
}

WeftStatus weft_job_report(const WeftJob *job, char **out, WeftError *err)
{
    *out = NULL;
    if (!job->ended)
        return weft_fail(err, WEFT_INVALID, "the job has not run, so there is nothing to report");
    return make_report(job, out, err);
}

WeftStatus weft_report_write(const WeftJob *job, WeftOutput *output, WeftError *err)
{
    char *text = NULL;
    const WeftStatus status = make_report(job, &text, err);
    return weft_output_commit_text(output, status, text, err);
}
