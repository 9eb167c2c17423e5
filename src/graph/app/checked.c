/* Joining ports to streams and side packets by name. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "graph/app/checking.h"

/* A suggestion looks at every name, and no more faults than this fit in a message. */
enum { MOST_SUGGESTIONS = 100 };

const char *weft_port_kind_name(WeftPortKind kind)
{
    static const char *const names[WEFT_PORT_KINDS] = {"input", "output", "side input",
                                                       "side output"};
    return names[kind];
}

void *weft_check_need(WeftChecking *checking, void *memory)
{
    checking->faults->out_of_memory |= !memory;
    return memory;
}

static WeftNames *wire_names(WeftChecked *checked, WeftPortKind kind)
{
    return weft_port_is_side(kind) ? &checked->side_names : &checked->stream_names;
}

static WeftWire *add_wire(WeftChecking *checking, WeftPortKind kind, const WeftLink *link)
{
    WeftChecked *checked = checking->checked;
    const bool is_side = weft_port_is_side(kind);
    WeftWire ***wires = is_side ? &checked->sides : &checked->streams;
    size_t *count = is_side ? &checked->side_count : &checked->stream_count;
    size_t *capacity = is_side ? &checked->side_capacity : &checked->stream_capacity;
    WeftWire *wire = WEFT_NEW(&checked->arena, WeftWire, 1);
    const char *name = weft_arena_string(&checked->arena, link->name, strlen(link->name));
    if (!wire || !name || !WEFT_GROW(*wires, *capacity, *count + 1) ||
        !weft_names_set(wire_names(checked, kind), name, wire))
        return weft_check_need(checking, NULL);
    *wire = (WeftWire){.index = *count, .name = name, .type = link->type, .place = link->place};
    (*wires)[(*count)++] = wire;
    return wire;
}

static void report_two_producers(WeftChecking *checking, WeftPortKind kind, const WeftLink *link,
                                 const WeftCheckedNode *node, const WeftWire *wire)
{
    WeftText first = {0};
    if (wire->producer)
        weft_text_printf(&first, "the node '%s'", wire->producer->name);
    else
        weft_text_printf(&first, "the graph's %s",
                         weft_port_is_side(kind) ? "side input" : "input");
    if (wire->place.line && link->place.file && strcmp(wire->place.file, link->place.file) == 0)
        weft_text_printf(&first, " on line %" PRIu32, wire->place.line);
    if (first.failed)
        checking->faults->out_of_memory = true;
    else
        weft_faults_add(checking->faults, link->place,
                        "the %s '%s' has two producers: %s, and %s%s%s\nhint: rename one of them%s",
                        weft_wire_noun(kind), link->name, first.data,
                        node ? "the node '" : "an input of the graph", node ? node->name : "",
                        node ? "'" : "",
                        weft_port_is_side(kind) ? "" : "; a MergeCalculator can join the two");
    weft_text_release(&first);
}

/* `node` is NULL for the program. */
static WeftWire *produce(WeftChecking *checking, WeftPortKind kind, const WeftLink *link,
                         WeftCheckedNode *node, size_t port)
{
    const WeftWire *taken = weft_names_get(wire_names(checking->checked, kind), link->name);
    if (taken) {
        report_two_producers(checking, kind, link, node, taken);
        return NULL;
    }
    WeftWire *wire = add_wire(checking, kind, link);
    if (wire) {
        wire->producer = node;
        wire->port = port;
    }
    return wire;
}

static const char *suggest(WeftWire *const *wires, size_t count, const WeftNames *names,
                           const char *word, const WeftCheckedNode *except)
{
    WeftSuggestion suggestion = {.word = word};
    for (size_t i = 0; i < count; i++)
        if ((!except || wires[i]->producer != except) &&
            weft_names_get(names, wires[i]->name) == wires[i])
            weft_suggestion_offer(&suggestion, wires[i]->name);
    return suggestion.best;
}

const char *weft_checked_suggest_stream(const WeftChecked *checked, const char *name)
{
    return suggest(checked->streams, checked->stream_count, &checked->stream_names, name, NULL);
}

/* `node` is NULL for an output of the graph. */
static void report_no_producer(WeftChecking *checking, WeftPortKind kind, const WeftLink *link,
                               const WeftCheckedNode *node)
{
    WeftChecked *checked = checking->checked;
    const bool is_side = weft_port_is_side(kind);
    const char *near = checking->faults->count >= MOST_SUGGESTIONS
                           ? NULL
                           : suggest(is_side ? checked->sides : checked->streams,
                                     is_side ? checked->side_count : checked->stream_count,
                                     wire_names(checked, kind), link->name, node);
    const char *fix = node ? "make it an input of the graph, or an output of a node"
                           : "make it an output of a node";
    weft_faults_add(
        checking->faults, link->place, "nothing produces the %s '%s', which %s%s%s\nhint: %s%s%s",
        weft_wire_noun(kind), link->name, node ? "the node '" : "is an output of the graph",
        node ? node->name : "", node ? "' reads" : "", near ? "did you mean '" : fix,
        near ? near : "", near ? "'?" : "");
}

static WeftWire *consume(WeftChecking *checking, WeftPortKind kind, const WeftLink *link,
                         const WeftCheckedNode *node)
{
    WeftWire *wire = weft_names_get(wire_names(checking->checked, kind), link->name);
    if (wire)
        return wire;
    /* As in MediaPipe, the program gives a side packet that no node makes, declared or not. */
    if (kind == WEFT_SIDE_INPUT)
        return add_wire(checking, kind, link);
    report_no_producer(checking, kind, link, node);
    return NULL;
}

static void join_ports(WeftChecking *checking, WeftPortKind kind)
{
    WeftChecked *checked = checking->checked;
    for (size_t n = checking->from.nodes; n < checked->node_count; n++) {
        WeftCheckedNode *node = checked->nodes[n];
        const WeftLinks *links = &node->written->ports[kind];
        WeftWire **wires = node->wires[kind] =
            weft_check_need(checking, WEFT_NEW(&checked->arena, WeftWire *, links->count));
        for (size_t i = 0; wires && i < links->count; i++)
            wires[i] = weft_port_is_input(kind)
                           ? consume(checking, kind, &links->items[i], node)
                           : produce(checking, kind, &links->items[i], node, i);
    }
}

static void join_wires(WeftChecking *checking, WeftPortKind input, WeftPortKind output)
{
    const WeftLinks *ports = checking->desc->blueprint->ports;
    for (size_t i = 0; i < ports[input].count; i++)
        produce(checking, input, &ports[input].items[i], NULL, i);
    join_ports(checking, output);
    join_ports(checking, input);
    for (size_t i = 0; i < ports[output].count; i++)
        consume(checking, output, &ports[output].items[i], NULL);
}

bool weft_checked_extend(WeftChecked *checked, const WeftCheckDesc *desc, WeftFaults *faults)
{
    WeftChecking checking = {checked, weft_checked_mark(checked), desc, faults};
    if (!checked->no_options)
        checked->no_options = weft_check_need(&checking, json_object());
    if (!weft_check_expand(&checking))
        return false;
    join_wires(&checking, WEFT_INPUT, WEFT_OUTPUT);
    join_wires(&checking, WEFT_SIDE_INPUT, WEFT_SIDE_OUTPUT);
    if (!faults->out_of_memory)
        weft_check_contracts(&checking);
    if (!faults->out_of_memory)
        weft_check_order(&checking);
    if (!faults->out_of_memory)
        weft_check_types(&checking);
    return !faults->out_of_memory;
}

WeftCheckedMark weft_checked_mark(const WeftChecked *checked)
{
    return (WeftCheckedMark){checked->node_count, checked->stream_count, checked->side_count};
}

static void forget(WeftNames *names, const char *name, const void *holder)
{
    if (weft_names_get(names, name) == holder)
        weft_names_set(names, name, NULL);
}

static void drop_wires(WeftWire **wires, size_t *count, size_t kept, WeftNames *names)
{
    while (*count > kept) {
        WeftWire *wire = wires[--*count];
        forget(names, wire->name, wire);
        weft_packet_unref(wire->slot.packet);
    }
}

void weft_checked_undo(WeftChecked *checked, WeftCheckedMark mark)
{
    while (checked->node_count > mark.nodes) {
        const WeftCheckedNode *node = checked->nodes[--checked->node_count];
        forget(&checked->node_names, node->name, node);
    }
    drop_wires(checked->streams, &checked->stream_count, mark.streams, &checked->stream_names);
    drop_wires(checked->sides, &checked->side_count, mark.sides, &checked->side_names);
}

void weft_checked_forget(WeftChecked *checked, const WeftCheckedNode *node)
{
    forget(&checked->node_names, node->name, node);
    for (int kind = 0; kind < WEFT_PORT_KINDS; kind++)
        for (size_t i = 0; !weft_port_is_input(kind) && i < node->written->ports[kind].count; i++)
            forget(wire_names(checked, kind), node->wires[kind][i]->name, node->wires[kind][i]);
}

void weft_checked_release(WeftChecked *checked)
{
    weft_checked_undo(checked, (WeftCheckedMark){0});
    free(checked->nodes);
    free(checked->streams);
    free(checked->sides);
    weft_names_release(&checked->node_names);
    weft_names_release(&checked->stream_names);
    weft_names_release(&checked->side_names);
    json_decref(checked->no_options);
    json_decref(checked->made_options);
    weft_arena_release(&checked->arena);
    *checked = (WeftChecked){0};
}
