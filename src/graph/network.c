/* Building a graph, and asking what it did. */
#include <stdlib.h>
#include <string.h>

#include "graph/internal.h"

enum { DEFAULT_QUEUE_BYTES = 256 << 10, DEFAULT_BUDGET = 1 << 30, DEFAULT_TICK_NS = 200000000 };

WeftStatus weft_network_create(const WeftNetworkDesc *desc, WeftNetwork **out, WeftError *err)
{
    *out = NULL;
    WeftNetwork *graph = calloc(1, sizeof *graph);
    WeftMonitor *monitor = graph ? weft_monitor_create() : NULL;
    if (!monitor) {
        free(graph);
        return weft_fail_memory(err);
    }
    graph->monitor = monitor;
    WeftNetworkDesc *full = &graph->desc;
    if (desc)
        *full = *desc;
    if (!full->threads || full->replay_seed)
        full->threads = 1;
    if (!full->queue_bytes)
        full->queue_bytes = DEFAULT_QUEUE_BYTES;
    if (!full->budget)
        full->budget = DEFAULT_BUDGET;
    if (!full->tick_ns)
        full->tick_ns = DEFAULT_TICK_NS;
    if (!full->cancel)
        full->cancel = &graph->own_cancel;
    graph->random = full->replay_seed;
    *out = graph;
    return WEFT_OK;
}

void weft_network_destroy(WeftNetwork *graph)
{
    if (!graph)
        return;
    for (size_t i = graph->node_count; i-- > 0;) {
        WeftNode *node = graph->nodes[i];
        if (node->kind->destroy)
            node->kind->destroy(node->self);
        free(node->outbox);
        free(node->damage);
    }
    free(graph->nodes);
    weft_arena_release(&graph->arena);
    weft_monitor_destroy(graph->monitor);
    free(graph);
}

static WeftStatus check_contract(const WeftNetwork *graph, const WeftNodeDesc *desc,
                                 const char *name, WeftError *err)
{
    if (graph->has_run)
        return weft_fail(err, WEFT_INVALID, "%s: the graph has already run", name);
    for (size_t i = 0; i < desc->input_count; i++) {
        const WeftStream *stream = desc->inputs[i];
        if (!stream || stream->producer->graph != graph)
            return weft_fail(err, WEFT_INVALID, "%s: input %zu is not a stream of this graph", name,
                             i);
        if (desc->input_type && stream->desc.type != desc->input_type)
            return weft_fail(err, WEFT_INVALID, "%s: input %zu must be %s, but %s sends %s", name,
                             i, desc->input_type->name, stream->producer->name,
                             stream->desc.type->name);
    }
    for (size_t i = 0; i < desc->output_count; i++) {
        const WeftStreamDesc *output = &desc->outputs[i];
        if (!output->type || output->time_base.num <= 0 || output->time_base.den <= 0)
            return weft_fail(err, WEFT_INVALID,
                             "%s: output %zu needs a type and a positive time base", name, i);
    }
    return WEFT_OK;
}

static WeftNode *allocate_node(WeftNetwork *graph, const WeftNodeDesc *desc, const char *name)
{
    WeftArena *arena = &graph->arena;
    WeftNode *node = WEFT_NEW(arena, WeftNode, 1);
    if (!node || !WEFT_GROW(graph->nodes, graph->node_capacity, graph->node_count + 1))
        return NULL;
    *node = (WeftNode){.graph = graph,
                       .kind = desc->kind,
                       .self = desc->self,
                       .line_up = desc->line_up,
                       .input_count = desc->input_count,
                       .output_count = desc->output_count,
                       .chosen_input = WEFT_ANY_INPUT,
                       .advanced_to = WEFT_NO_TIME};
    node->name = weft_arena_string(arena, name, strlen(name));
    node->inputs = WEFT_NEW(arena, WeftQueue, desc->input_count);
    node->packets = WEFT_NEW(arena, WeftPacket *, desc->input_count);
    node->outputs = WEFT_NEW(arena, WeftStream, desc->output_count);
    node->step.packets = node->packets;
    return node->name && node->inputs && node->packets && node->outputs ? node : NULL;
}

static void connect_node(WeftNode *node, const WeftNodeDesc *desc)
{
    const WeftStreamState fresh = {.bound = WEFT_NO_TIME};
    for (size_t i = 0; i < desc->output_count; i++)
        node->outputs[i] = (WeftStream){
            .desc = desc->outputs[i], .producer = node, .published = fresh, .own = fresh};
    for (size_t i = 0; i < desc->input_count; i++) {
        WeftStream *stream = desc->inputs[i];
        node->inputs[i] = (WeftQueue){.stream = stream,
                                      .consumer = node,
                                      .next = stream->consumers,
                                      .stats = {.last_key = WEFT_NO_TIME}};
        stream->consumers = &node->inputs[i];
        weft_atomic_add(&stream->open_consumers, 1);
    }
}

WeftStatus weft_network_add(WeftNetwork *graph, const WeftNodeDesc *desc, WeftNode **out,
                            WeftError *err)
{
    const char *name = desc->name ? desc->name : desc->kind->name;
    const WeftStatus status = check_contract(graph, desc, name, err);
    WeftNode *node = status == WEFT_OK ? allocate_node(graph, desc, name) : NULL;
    if (out)
        *out = node;
    if (!node) {
        if (desc->kind->destroy)
            desc->kind->destroy(desc->self);
        return status == WEFT_OK ? weft_fail_memory(err) : status;
    }
    connect_node(node, desc);
    graph->nodes[graph->node_count++] = node;
    graph->queue_count += desc->input_count;
    return WEFT_OK;
}

void weft_network_cancel(WeftNetwork *graph)
{
    weft_atomic_store(graph->desc.cancel, 1);
}

size_t weft_network_node_count(const WeftNetwork *graph)
{
    return graph->node_count;
}

WeftNode *weft_network_node(const WeftNetwork *graph, size_t index)
{
    return index < graph->node_count ? graph->nodes[index] : NULL;
}

WeftNodeStats weft_node_stats(const WeftNode *node)
{
    weft_monitor_lock(node->graph->monitor);
    const WeftNodeStats stats = node->stats;
    weft_monitor_unlock(node->graph->monitor);
    return stats;
}

WeftQueueStats weft_node_queue_stats(const WeftNode *node, size_t input)
{
    weft_monitor_lock(node->graph->monitor);
    const WeftQueueStats stats = node->inputs[input].stats;
    weft_monitor_unlock(node->graph->monitor);
    return stats;
}
