/* Ending a cycle. Left alone, its nodes would keep each other open and wanted for ever. */
#include "graph/internal.h"

bool weft_node_forward_inputs_drained(const WeftNode *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (!node->inputs[i].desc.back_edge && !weft_queue_is_drained(&node->inputs[i]))
            return false;
    return true;
}

bool weft_node_has_forward_packets(const WeftNode *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (!node->inputs[i].desc.back_edge && node->inputs[i].count)
            return true;
    return false;
}

bool weft_network_stop_unwanted_cycles(WeftNetwork *graph)
{
    if (!graph->demand_fell || graph->holds)
        return false;
    graph->demand_fell = false;
    WeftSearch wanted = weft_search_begin(graph);
    for (size_t n = 0; n < graph->node_count; n++)
        if (graph->nodes[n]->has_effects)
            weft_search_add(&wanted, graph->nodes[n]);
    for (const WeftNode *node = wanted.first; node; node = node->next_found)
        for (size_t i = 0; i < node->input_count; i++)
            if (!node->inputs[i].closed)
                weft_search_add(&wanted, node->inputs[i].stream->producer);

    bool stopped = false;
    for (size_t n = 0; n < graph->node_count; n++) {
        WeftNode *node = graph->nodes[n];
        if (node->closes_cycle && node->visit != wanted.mark && !node->unwanted) {
            node->unwanted = stopped = true;
            weft_node_consider(node);
        }
    }
    return stopped;
}

/* How many nodes this one waits for, if it waits only for its back edges and nothing can come along
 * them; or else SIZE_MAX. */
static size_t resting_size(WeftNode *node, bool stalled)
{
    if (!node->closes_cycle || !weft_node_forward_inputs_drained(node) ||
        !weft_node_wait(node).queue)
        return SIZE_MAX;
    const WeftSearch found = weft_node_explore_waits(node);
    const bool may_move = found.busy || found.full_queue || found.inlet;
    return may_move || (found.paused && !stalled) ? SIZE_MAX : found.count;
}

/* A cycle that waits for another is the larger, and goes later: the other's end may feed it. */
bool weft_network_end_resting_cycle(WeftNetwork *graph, bool stalled)
{
    WeftNode *best = NULL;
    size_t smallest = SIZE_MAX;
    for (size_t n = 0; n < graph->node_count; n++) {
        const size_t size = resting_size(graph->nodes[n], stalled);
        if (size < smallest) {
            smallest = size;
            best = graph->nodes[n];
        }
    }
    if (!best)
        return false;
    for (size_t i = 0; i < best->input_count; i++)
        if (best->inputs[i].desc.back_edge)
            weft_queue_close(&best->inputs[i]);
    weft_node_consider_producers(best);
    weft_node_consider(best);
    return true;
}
