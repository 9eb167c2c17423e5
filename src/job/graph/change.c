/* Adding nodes and inputs, before a run or during one, and removing and resetting nodes. */
#include <stdlib.h>
#include <string.h>

#include "graph/app/options.h"
#include "job/graph/state.h"

static const char spaces[] = " \t\r\n";

static const char *keep(WeftBlueprint *blueprint, const char *text, WeftFaults *faults)
{
    const char *copy = text ? weft_arena_string(&blueprint->arena, text, strlen(text)) : NULL;
    faults->out_of_memory |= text && !copy;
    return copy;
}

/* The next word of `*list`, or NULL after the last. */
static const char *next_word(WeftBlueprint *blueprint, const char **list, WeftFaults *faults)
{
    const char *start = *list ? *list + strspn(*list, spaces) : "";
    const size_t length = strcspn(start, spaces);
    *list = start + length;
    const char *word = length ? weft_arena_string(&blueprint->arena, start, length) : NULL;
    faults->out_of_memory |= length && !word;
    return word;
}

static void mark_back_edge(WeftBlueprintNode *node, const char *name, WeftFaults *faults)
{
    bool is_found = false;
    const WeftLinks *inputs = &node->ports[WEFT_INPUT];
    for (size_t i = 0; i < inputs->count; i++)
        if (strcmp(inputs->items[i].name, name) == 0)
            is_found = inputs->items[i].back_edge = true;
    if (!is_found)
        weft_faults_add(faults, node->place,
                        "the back edge '%s' is not an input of the node '%s'\n"
                        "hint: give the stream's name, with no tag",
                        name, node->name ? node->name : node->type);
}

static void set_options(WeftBlueprint *blueprint, WeftBlueprintNode *node, const char *text,
                        WeftFaults *faults)
{
    const char *start = text ? text + strspn(text, spaces) : "";
    if (*start != '{') {
        node->option_text = keep(blueprint, *start ? text : NULL, faults);
        return;
    }
    WeftError err;
    const WeftStatus status = weft_options_parse(text, &node->options, &err);
    if (status != WEFT_OK)
        weft_faults_add_error(faults, node->place, node->name ? node->name : node->type, status,
                              &err);
}

static WeftStatus write_node(WeftBlueprint *blueprint, const void *given, WeftError *err)
{
    const WeftGraphNodeDesc *desc = given;
    WeftBlueprintNode *node = weft_blueprint_add_node(blueprint, desc->type, (WeftPlace){0});
    if (!node)
        return weft_fail_memory(err);
    WeftFaults faults = {0};
    node->name = keep(blueprint, desc->name, &faults);
    node->module = keep(blueprint, desc->module, &faults);
    const char *lists[WEFT_PORT_KINDS] = {desc->inputs, desc->outputs, desc->side_inputs,
                                          desc->side_outputs};
    const char *word, *back_edges = desc->back_edges;
    for (int kind = 0; kind < WEFT_PORT_KINDS; kind++)
        while ((word = next_word(blueprint, &lists[kind], &faults)))
            weft_links_parse(blueprint, &node->ports[kind], word, node->place, &faults);
    while ((word = next_word(blueprint, &back_edges, &faults)))
        mark_back_edge(node, word, &faults);
    set_options(blueprint, node, desc->options, &faults);
    const WeftStatus status = weft_faults_finish(&faults, err);
    if (status != WEFT_OK)
        weft_blueprint_drop_last_node(blueprint);
    return status;
}

static WeftStatus write_input(WeftBlueprint *blueprint, const void *given, WeftError *err)
{
    const WeftLink *input = given;
    WeftFaults faults = {0};
    const char *type = keep(blueprint, input->type, &faults);
    WeftLink *link = faults.out_of_memory
                         ? NULL
                         : weft_links_parse(blueprint, &blueprint->ports[WEFT_INPUT], input->name,
                                            input->place, &faults);
    if (link)
        link->type = type;
    return weft_faults_finish(&faults, err);
}

typedef WeftStatus (*WriteFn)(WeftBlueprint *blueprint, const void *given, WeftError *err);

/* Readers may follow, so a filter's outputs must not be fused away or left uncomputed. */
static WeftStatus keep_outputs(WeftBlueprint *blueprint, WeftError *err)
{
    WeftFaults faults = {0};
    const WeftLinks *outputs = &blueprint->nodes[0]->ports[WEFT_OUTPUT];
    for (size_t i = 0; i < outputs->count; i++)
        weft_links_add(blueprint, &blueprint->ports[WEFT_OUTPUT], &outputs->items[i], &faults);
    return weft_faults_finish(&faults, err);
}

static WeftStatus add(WeftGraph *graph, WriteFn write, const void *given, WeftError *err)
{
    weft_monitor_lock(graph->monitor);
    const bool is_running = weft_graph_is_running(graph);
    WeftBlueprint extra = {0};
    WeftStatus status = write(is_running ? &extra : &graph->blueprint, given, err);
    if (status == WEFT_OK && extra.node_count)
        status = keep_outputs(&extra, err);
    if (status == WEFT_OK && is_running)
        status = weft_run_extend(graph, &extra, err);
    weft_monitor_unlock(graph->monitor);
    weft_blueprint_release(&extra);
    return status;
}

WeftStatus weft_graph_add_input(WeftGraph *graph, const char *stream, const char *type,
                                WeftError *err)
{
    if (!stream)
        return weft_fail(err, WEFT_INVALID, "%s() was given no name", __func__);
    return add(graph, write_input, &(WeftLink){.name = stream, .type = type}, err);
}

WeftStatus weft_graph_add_node(WeftGraph *graph, const WeftGraphNodeDesc *desc, WeftError *err)
{
    WeftGraphNodeDesc full;
    const WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftGraphNodeDesc", err);
    if (status != WEFT_OK)
        return status;
    if (!full.type || !full.type[0])
        return weft_fail(err, WEFT_INVALID, "WeftGraphNodeDesc.type is not set");
    return add(graph, write_node, &full, err);
}

/* The islands from which a media node can be removed, or NULL. */
static const WeftIslands *find_islands(const WeftRun *run, const WeftCheckedNode *node)
{
    for (const WeftBatch *batch = run->batches; batch; batch = batch->next)
        if (weft_islands_can_remove(batch->islands, node))
            return batch->islands;
    return NULL;
}

WeftCheckedNode *weft_run_find_node(WeftRun *run, const char *name, WeftError *err)
{
    const WeftChecked *checked = &run->checked;
    name = name ? name : "";
    WeftCheckedNode *node = weft_names_get(&checked->node_names, name);
    if (node && (node->host || find_islands(run, node)))
        return node;
    if (node) {
        weft_fail(err, WEFT_INVALID,
                  "the node '%s' is fused with its neighbours, and cannot be changed while it runs",
                  name);
        return NULL;
    }
    WeftSuggestion suggestion = {.word = name};
    for (size_t i = 0; i < checked->node_count; i++)
        if (weft_names_get(&checked->node_names, checked->nodes[i]->name))
            weft_suggestion_offer(&suggestion, checked->nodes[i]->name);
    weft_fail_unknown(err, &suggestion, "the graph has no node named '%s'", name);
    return NULL;
}

/* Task modules tell the end of a stream that was cut off from an ordinary one. */
static void mark_removed(const WeftChecked *checked, WeftCheckedNode *removed)
{
    weft_atomic_store(&removed->is_removed, 1);
    weft_atomic_store(&removed->is_cut_off, 1);
    for (size_t n = 0; n < checked->node_count; n++) {
        WeftCheckedNode *node = checked->nodes[n];
        const size_t count = node->written->ports[WEFT_INPUT].count;
        bool is_cut_off = count > 0 && weft_atomic_load(&node->added[WEFT_INPUT]) == 0;
        for (size_t i = 0; i < count && is_cut_off; i++) {
            const WeftCheckedNode *producer = node->wires[WEFT_INPUT][i]->producer;
            is_cut_off = producer && weft_atomic_load(&producer->is_cut_off);
        }
        if (is_cut_off)
            weft_atomic_store(&node->is_cut_off, 1);
    }
}

WeftStatus weft_graph_remove_node(WeftGraph *graph, const char *name, WeftError *err)
{
    const WeftStatus status = weft_graph_lock_run(graph, true, err);
    if (status != WEFT_OK)
        return status;
    WeftCheckedNode *node = weft_run_find_node(graph->run, name, err);
    if (node) {
        mark_removed(&graph->run->checked, node);
        if (node->host)
            weft_node_retire(node->host->node);
        else
            weft_islands_remove(find_islands(graph->run, node), node);
        weft_checked_forget(&graph->run->checked, node);
    }
    weft_monitor_unlock(graph->monitor);
    return node ? WEFT_OK : WEFT_INVALID;
}

static WeftStatus reset(WeftGraph *graph, const WeftCheckedNode *node, const char *text,
                        WeftError *err)
{
    if (!node->type->desc.reset)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "the node '%s' cannot be reset, since its type has no 'reset'\n"
                         "hint: remove it, and add another with the new options",
                         node->name);
    json_t *options;
    WeftStatus status = weft_options_parse(text ? text : "{}", &options, err);
    if (status != WEFT_OK)
        return weft_fail_within(err, status, "%s", node->name);
    const bool waits = !weft_network_is_own_thread(graph->run->network);
    weft_graph_step_out(graph);
    status = weft_host_reset(node->host, options, waits, err);
    weft_graph_step_in(graph);
    return status;
}

WeftStatus weft_graph_reset_node(WeftGraph *graph, const char *name, const char *options,
                                 WeftError *err)
{
    WeftStatus status = weft_graph_lock_run(graph, true, err);
    if (status != WEFT_OK)
        return status;
    const WeftCheckedNode *node = weft_run_find_node(graph->run, name, err);
    status = node ? reset(graph, node, options, err) : WEFT_INVALID;
    weft_monitor_unlock(graph->monitor);
    return status;
}
