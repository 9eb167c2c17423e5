/* A source reads ahead, by an amount that depends on the schedule. If damage failed the run at
 * once, a job that wants only the frames before it would pass or fail by chance. So the damaged
 * node stops with its outputs still open, and the run fails when those downstream can do no more.
 * A node that salvages stops in the same way, and then carries on.
 */
#include "graph/internal.h"

bool weft_node_hold_damage(WeftNode *node, const WeftError *err)
{
    node->damage = node->output_count && node->opened ? weft_string_copy(err->message) : NULL;
    if (!node->damage)
        return false;
    node->at_damage = true;
    node->graph->damaged_count++;
    /* Nothing of the failed step may look like a clean end. */
    node->flushed = node->again = false;
    node->wake_ns = WEFT_NO_TIME;
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i].own.ended = node->outputs[i].published.ended;
    return true;
}

void weft_node_hold_fault(WeftNode *node)
{
    node->holds_fault = true;
}

void weft_node_mark_damage(WeftNode *node)
{
    node->marks_damage = true;
}

/* Only the first damage that is reached decides anything. */
void weft_node_hold_at_mark(WeftNode *node)
{
    node->marks_damage = false;
    node->at_damage = !node->graph->reached_damage;
    node->graph->damaged_count += node->at_damage;
}

bool weft_network_reached_damage(const WeftNetwork *graph)
{
    return graph->reached_damage;
}

static bool is_at_rest_downstream(WeftNode *damaged)
{
    WeftSearch search = weft_search_begin(damaged->graph);
    weft_search_add(&search, damaged);
    for (const WeftNode *node = search.first; node; node = node->next_found) {
        if (node->state != WEFT_NODE_WAITING || node->sleeping)
            return false;
        /* Its fault is in one of the frames that came before. */
        if (node != damaged && node->at_damage && node->holds_fault)
            return false;
        if (node->end && node->end->defers_damage && node->inputs->count)
            return false;
        for (size_t i = 0; i < node->output_count; i++)
            for (const WeftQueue *queue = node->outputs[i].consumers; queue; queue = queue->next)
                weft_search_add(&search, queue->consumer);
    }
    return true;
}

static void release(WeftNode *node)
{
    WeftNetwork *graph = node->graph;
    if (node->damage) {
        WeftError err;
        const WeftStatus status = node->holds_fault ? WEFT_FAILED : WEFT_DAMAGED;
        weft_network_fail(graph, weft_fail(&err, status, "%s", node->damage), &err);
        return;
    }
    graph->reached_damage = true;
    graph->damaged_count--;
    node->at_damage = false;
    weft_node_consider(node);
}

bool weft_network_release_damage(WeftNetwork *graph)
{
    for (size_t n = 0; graph->damaged_count && n < graph->node_count; n++) {
        WeftNode *node = graph->nodes[n];
        if (node->at_damage && is_at_rest_downstream(node)) {
            release(node);
            return true;
        }
    }
    return false;
}
