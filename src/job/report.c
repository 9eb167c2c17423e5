/* What --report writes. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "job/state.h"
#include "nodes/kernel/kernel_node.h"

static const char *status_name(WeftStatus status)
{
    switch (status) {
    case WEFT_OK:
        return "ok";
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
    weft_json_add(json, json->root, "bytes_out", count(bytes));
}

static void add_warnings(WeftJson *json, const WeftJob *job)
{
    json_t *warnings = weft_json_add(json, json->root, "warnings", json_array());
    const size_t kept = WEFT_MIN(job->warning_count, (size_t)WEFT_MAX_WARNINGS);
    for (size_t i = 0; i < kept; i++) {
        json->failed |= !job->warnings[i];
        weft_json_add_text(json, warnings, NULL, job->warnings[i]);
    }
    if (job->warning_count > kept)
        weft_json_add(json, warnings, NULL,
                      json_sprintf("and %zu more", job->warning_count - kept));
}

static void add_nodes(WeftJson *json, const WeftJob *job)
{
    json_t *nodes = weft_json_add(json, json->root, "nodes", json_array());
    const size_t total = job->ended ? weft_network_node_count(job->lowered.graph) : 0;
    for (size_t i = 0; i < total; i++) {
        const WeftNode *node = weft_network_node(job->lowered.graph, i);
        const WeftNodeStats stats = weft_node_stats(node);
        json_t *entry = weft_json_add(json, nodes, NULL, json_object());
        weft_json_add_text(json, entry, "name", weft_node_name(node));
        weft_json_add_text(json, entry, "device",
                           weft_kernel_node_plan(node) ? weft_device_name(job->lowered.device)
                                                       : "host");
        weft_json_add(json, entry, "time_s", seconds(stats.busy_ns));
        if (weft_kernel_node_gpu_seconds(node) >= 0)
            weft_json_add(json, entry, "gpu_s", json_real(weft_kernel_node_gpu_seconds(node)));
        weft_json_add(json, entry, "packets_in", count(stats.packets_in));
        weft_json_add(json, entry, "packets_out", count(stats.packets_out));
    }
}

static WeftStatus make_report(const WeftJob *job, char **out, WeftError *err)
{
    const WeftStatus status = job->outcome.status;
    WeftJson json = weft_json_begin();
    weft_json_add_text(&json, json.root, "status", status_name(status));
    weft_json_add_text(&json, json.root, "error", status == WEFT_OK ? NULL : job->outcome.message);
    add_frames(&json, job);
    add_warnings(&json, job);
    weft_json_add(&json, json.root, "prepare_s", seconds(job->prepare_ns));
    weft_json_add(&json, json.root, "run_s", seconds(job->run_ns));
    const WeftDevice *device = job->lowered.device;
    if (device && weft_device_busy_seconds(device) >= 0)
        weft_json_add(&json, json.root, "gpu_s", json_real(weft_device_busy_seconds(device)));
    add_nodes(&json, job);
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
    WeftStatus status = make_report(job, &text, err);
    if (status == WEFT_OK)
        status = weft_output_write(output, text, strlen(text), err);
    free(text);
    return status == WEFT_OK ? weft_output_commit(output, err) : status;
}
