/* A source reads ahead, by an amount that depends on the schedule. If damage failed the run at
 * once, a job that wants only the frames before it would pass or fail by chance. So the damaged
 * node stops with its outputs still open, and the run fails when those downstream can do no more.
 */
#include "graph/internal.h"

bool weft_node_hold_damage(WeftNode *node, const WeftError *err)
{
    node->damage = node->output_count && node->opened ? weft_string_copy(err->message) : NULL;
    if (!node->damage)
        return false;
    node->graph->damaged_count++;
    /* Nothing of the failed step may look like a clean end. */
    node->flushed = node->again = false;
    node->wake_ns = WEFT_NO_TIME;
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i].own.ended = node->outputs[i].published.ended;
    return true;
}

static bool is_at_rest_downstream(WeftNode *damaged)
{
    WeftSearch search = weft_search_begin(damaged->graph);
    weft_search_add(&search, damaged);
    for (const WeftNode *node = search.first; node; node = node->next_found) {
        if (node->state != WEFT_NODE_WAITING || node->sleeping)
            return false;
        for (size_t i = 0; i < node->output_count; i++)
            for (const WeftQueue *queue = node->outputs[i].consumers; queue; queue = queue->next)
                weft_search_add(&search, queue->consumer);
    }
    return true;
}

WeftStatus weft_network_release_damage(WeftNetwork *graph, WeftError *err)
{
    for (size_t n = 0; graph->damaged_count && n < graph->node_count; n++)
        if (graph->nodes[n]->damage && is_at_rest_downstream(graph->nodes[n]))
            return weft_fail(err, WEFT_DAMAGED, "%s", graph->nodes[n]->damage);
    return WEFT_OK;
}
