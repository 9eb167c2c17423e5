/* Asking a graph what it is, and what it has done. */
#include <stdlib.h>

#include "job/graph/state.h"

static const char *const port_keys[WEFT_PORT_KINDS] = {"inputs", "outputs", "side_inputs",
                                                       "side_outputs"};

static const char *const handler_names[] = {[WEFT_HANDLER_DEFAULT] = "default",
                                            [WEFT_HANDLER_IMMEDIATE] = "immediate",
                                            [WEFT_HANDLER_SYNC_SETS] = "sync_sets",
                                            [WEFT_HANDLER_FIXED_SIZE] = "fixed_size",
                                            [WEFT_HANDLER_MUX] = "mux"};

/* With the lock held. */
static WeftStatus find_side_packet(WeftGraph *graph, const char *name, WeftPacket **out,
                                   WeftError *err)
{
    WeftRun *run = graph->run;
    const WeftWire *wire = run ? weft_names_get(&run->checked.side_names, name) : NULL;
    const WeftGiven *given = weft_names_get(&graph->sides.names, name);
    *out = weft_packet_ref(given  ? given->packet
                           : wire ? weft_board_read(&run->board, &wire->slot)
                                  : NULL);
    if (*out)
        return WEFT_OK;
    if (wire || !run)
        return weft_fail(err, WEFT_INVALID, "the side packet '%s' has not been set so far", name);
    WeftSuggestion suggestion = {.word = name};
    for (size_t i = 0; i < run->checked.side_count; i++)
        weft_suggestion_offer(&suggestion, run->checked.sides[i]->name);
    return weft_fail_unknown(err, &suggestion, "the graph has no side packet named '%s'", name);
}

WeftStatus weft_graph_side_packet(WeftGraph *graph, const char *name, WeftPacket **out,
                                  WeftError *err)
{
    weft_monitor_lock(graph->monitor);
    const WeftStatus status = find_side_packet(graph, name ? name : "", out, err);
    weft_monitor_unlock(graph->monitor);
    return status;
}

int64_t weft_graph_counter(WeftGraph *graph, const char *name)
{
    weft_monitor_lock(graph->monitor);
    const int64_t value = graph->run && name ? weft_board_counter(&graph->run->board, name) : 0;
    weft_monitor_unlock(graph->monitor);
    return value;
}

static void add_port(WeftJson *json, json_t *list, const WeftLink *link, const WeftWire *wire)
{
    json_t *port = weft_json_add(json, list, NULL, json_object());
    weft_json_add_text(json, port, "tag", link->tag);
    weft_json_add(json, port, "index", json_integer(link->index));
    weft_json_add_text(json, port, "stream", wire->name);
    weft_json_add_text(json, port, "type", wire->type);
    weft_json_add(json, port, "back_edge", json_boolean(link->back_edge));
}

/* What the program gives includes undeclared side packets, and inputs added during the run. */
static void add_graph_ports(WeftJson *json, const WeftChecked *checked, const WeftLinks *declared,
                            WeftPortKind kind)
{
    json_t *list = weft_json_add(json, json->root, port_keys[kind], json_array());
    const bool is_side = weft_port_is_side(kind);
    const WeftNames *names = is_side ? &checked->side_names : &checked->stream_names;
    WeftLink plain = {.tag = ""};
    for (size_t i = 0; i < declared->count; i++) {
        const WeftWire *wire = weft_names_get(names, declared->items[i].name);
        plain.index += !declared->items[i].tag[0];
        if (wire)
            add_port(json, list, &declared->items[i], wire);
    }
    const size_t count = is_side ? checked->side_count : checked->stream_count;
    for (size_t i = declared->count; weft_port_is_input(kind) && i < count; i++) {
        const WeftWire *wire = (is_side ? checked->sides : checked->streams)[i];
        if (wire->producer)
            continue;
        add_port(json, list, &plain, wire);
        plain.index++;
    }
}

static void add_node(WeftJson *json, json_t *list, const WeftCheckedNode *node)
{
    json_t *entry = weft_json_add(json, list, NULL, json_object());
    weft_json_add_text(json, entry, "name", node->name);
    weft_json_add_text(json, entry, "type", node->written->type);
    weft_json_add_text(json, entry, "handler", handler_names[node->handler.kind]);
    weft_json_add(json, entry, "media", json_boolean(node->type->is_media));
    for (int kind = 0; kind < WEFT_PORT_KINDS; kind++) {
        json_t *ports = weft_json_add(json, entry, port_keys[kind], json_array());
        for (size_t i = 0; i < node->written->ports[kind].count; i++)
            add_port(json, ports, &node->written->ports[kind].items[i], node->wires[kind][i]);
    }
}

static WeftStatus describe(const WeftGraph *graph, const WeftChecked *checked, char **out,
                           WeftError *err)
{
    WeftJson json = weft_json_begin();
    for (int kind = 0; kind < WEFT_PORT_KINDS; kind++)
        add_graph_ports(&json, checked, &graph->blueprint.ports[kind], kind);
    json_t *nodes = weft_json_add(&json, json.root, "nodes", json_array());
    for (size_t i = 0; i < checked->node_count; i++)
        if (weft_names_get(&checked->node_names, checked->nodes[i]->name) == checked->nodes[i])
            add_node(&json, nodes, checked->nodes[i]);
    return weft_json_finish(&json, WEFT_STYLE_JSON, NULL, out, err);
}

WeftStatus weft_graph_describe(WeftGraph *graph, char **out, WeftError *err)
{
    *out = NULL;
    WeftChecked fresh = {0};
    WeftFaults faults = {0};
    weft_monitor_lock(graph->monitor);
    const bool is_running = weft_graph_is_running(graph);
    if (!is_running)
        weft_graph_check_into(graph, &fresh, &faults);
    WeftStatus status = weft_faults_finish(&faults, err);
    if (status == WEFT_OK)
        status = describe(graph, is_running ? &graph->run->checked : &fresh, out, err);
    weft_monitor_unlock(graph->monitor);
    weft_checked_release(&fresh);
    return status;
}

static void add_outcome(WeftJson *json, const WeftRun *run)
{
    WeftError now;
    const WeftError *outcome = run->is_over ? &run->outcome : &now;
    now.status = run->is_over ? WEFT_OK : weft_network_status(run->network, &now);
    weft_report_add_outcome(json, outcome);
    if (!run->is_over && now.status == WEFT_OK)
        weft_json_add_text(json, json->root, "status", "running");
}

WeftStatus weft_graph_report(WeftGraph *graph, char **out, WeftError *err)
{
    *out = NULL;
    const WeftStatus status = weft_graph_lock_run(graph, false, err);
    if (status != WEFT_OK)
        return status;
    WeftRun *run = graph->run;
    WeftJson json = weft_json_begin();
    add_outcome(&json, run);
    weft_monitor_lock(graph->log_monitor);
    weft_report_add_warnings(&json, &graph->warnings);
    weft_monitor_unlock(graph->log_monitor);
    weft_report_add_times(&json, run->started_ns - run->created_ns,
                          (run->is_over ? run->ended_ns : weft_clock_ns()) - run->started_ns);
    weft_report_add_nodes(&json, run->network, NULL, run->is_over);
    weft_json_add(&json, json.root, "counters", weft_board_counters(&run->board));
    weft_monitor_unlock(graph->monitor);
    return weft_json_finish(&json, WEFT_STYLE_JSON, NULL, out, err);
}

WeftStatus weft_graph_trace(WeftGraph *graph, char **out, WeftError *err)
{
    *out = NULL;
    if (!graph->desc.trace)
        return weft_fail(err, WEFT_INVALID,
                         "no trace was recorded\nhint: set WeftGraphDesc.trace to record one");
    WeftStatus status = weft_graph_lock_run(graph, false, err);
    if (status != WEFT_OK)
        return status;
    status = weft_network_trace(graph->run->network, out, err);
    weft_monitor_unlock(graph->monitor);
    return status;
}
