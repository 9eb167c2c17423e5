/* What a graph does with its filters. As for a job, the text is written from the JSON. */
#include <string.h>

#include "job/explain.h"
#include "job/graph/state.h"

static void add_streams(WeftJson *json, json_t *entry, const char *key, const WeftCheckedNode *node,
                        WeftPortKind kind)
{
    json_t *streams = weft_json_add(json, entry, key, json_array());
    for (size_t i = 0; i < node->written->ports[kind].count; i++)
        weft_json_add_text(json, streams, NULL, node->wires[kind][i]->name);
}

static void add_plain_nodes(WeftJson *json, const WeftChecked *checked)
{
    json_t *nodes = weft_json_add(json, json->root, "nodes", json_array());
    for (size_t i = 0; i < checked->node_count; i++) {
        const WeftCheckedNode *node = checked->nodes[i];
        if (node->type->is_media || weft_names_get(&checked->node_names, node->name) != node)
            continue;
        json_t *entry = weft_json_add(json, nodes, NULL, json_object());
        weft_json_add_text(json, entry, "name", node->name);
        weft_json_add_text(json, entry, "type", node->written->type);
        add_streams(json, entry, "inputs", node, WEFT_INPUT);
        add_streams(json, entry, "outputs", node, WEFT_OUTPUT);
    }
}

static void add_groups(WeftJson *json, const WeftRun *run)
{
    json_t *groups = weft_json_add(json, json->root, "groups", json_array());
    for (const WeftBatch *done = NULL, *batch; done != run->batches; done = batch) {
        for (batch = run->batches; batch->next != done;)
            batch = batch->next;
        weft_islands_explain(batch->islands, json, groups);
    }
}

static void render_names(const json_t *entry, const char *key, const char *lead, WeftText *text)
{
    size_t i;
    const json_t *name;
    json_array_foreach (json_object_get(entry, key), i, name)
        weft_text_printf(text, "%s%s", i ? ", " : lead, json_string_value(name));
}

static void render_streams(const json_t *entry, WeftText *text)
{
    render_names(entry, "inputs", "; reads ", text);
    render_names(entry, "outputs", "; gives ", text);
    weft_text_printf(text, "\n");
}

static void render_unplanned(const json_t *group, WeftText *text)
{
    size_t i;
    const json_t *filter;
    weft_text_printf(text, "    Its passes are planned when its first frames arrive.\n");
    json_array_foreach (json_object_get(group, "filters"), i, filter) {
        const char *why = weft_json_text(filter, "why_not_native");
        weft_text_printf(text, "    %s (%s) %s%s\n", weft_json_text(filter, "name"),
                         weft_json_text(filter, "origin"), why ? "is not fused: " : "can be fused",
                         why ? why : "");
    }
}

static void render(const json_t *root, WeftText *text)
{
    size_t i;
    const json_t *entry;
    weft_text_printf(text, "Device: %s. Threads: %d.\n", weft_json_text(root, "device"),
                     (int)json_integer_value(json_object_get(root, "threads")));
    json_array_foreach (json_object_get(root, "nodes"), i, entry) {
        const char *name = weft_json_text(entry, "name"), *type = weft_json_text(entry, "type");
        weft_text_printf(text, "%s    %s", i ? "" : "\nNodes that run as they are, on the host:\n",
                         name);
        if (strcmp(name, type) != 0)
            weft_text_printf(text, " (%s)", type);
        render_streams(entry, text);
    }
    json_array_foreach (json_object_get(root, "groups"), i, entry) {
        weft_text_printf(text, "\nGroup %zu", i + 1);
        render_names(entry, "members", ": ", text);
        render_streams(entry, text);
        if (json_is_null(json_object_get(entry, "nodes")))
            render_unplanned(entry, text);
        else
            weft_explain_render_parts(entry, text);
    }
}

static WeftStatus explain(const WeftGraph *graph, const WeftRun *run, WeftStyle style, char **out,
                          WeftError *err)
{
    const WeftGraphDesc *desc = &graph->desc;
    WeftJson json = weft_json_begin();
    weft_json_add_text(&json, json.root, "device",
                       desc->shared_device ? weft_device_name(desc->shared_device)
                       : desc->device      ? desc->device
                                           : "auto");
    weft_json_add(&json, json.root, "threads", json_integer(desc->threads));
    add_plain_nodes(&json, &run->checked);
    add_groups(&json, run);
    return weft_json_finish(&json, style, render, out, err);
}

static WeftStatus explain_next_run(WeftGraph *graph, WeftStyle style, char **out, WeftError *err)
{
    WeftRun *run;
    WeftStatus status = weft_run_create(graph, true, &run, err);
    if (status == WEFT_OK)
        status = weft_run_plan(graph, run, err);
    if (status == WEFT_OK)
        status = explain(graph, run, style, out, err);
    weft_run_destroy(run);
    return status;
}

WeftStatus weft_graph_explain(WeftGraph *graph, WeftStyle style, char **out, WeftError *err)
{
    *out = NULL;
    weft_monitor_lock(graph->monitor);
    const WeftRun *run = graph->run;
    const WeftStatus status = run && run->written_count == graph->blueprint.node_count
                                  ? explain(graph, run, style, out, err)
                                  : explain_next_run(graph, style, out, err);
    weft_monitor_unlock(graph->monitor);
    return status;
}
