/* A source reads ahead, by an amount that depends on the schedule. If damage failed the run at
 * once, a job that wants only the frames before it would pass or fail by chance. So the damaged
 * node stops with its outputs still open, and the run fails when those downstream can do no more.
 */
#include "base/text.h"
#include "graph/internal.h"

bool weft_node_hold_damage(WeftNode *node, const WeftError *err)
{
    node->damage = node->output_count ? weft_string_copy(err->message) : NULL;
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

static bool is_at_rest_downstream(WeftNetwork *graph, size_t index)
{
    const uint64_t mark = ++graph->visits;
    graph->nodes[index]->visit = mark;
    for (size_t n = index; n < graph->node_count; n++) {
        WeftNode *node = graph->nodes[n];
        for (size_t i = 0; i < node->input_count; i++)
            if (!node->inputs[i].closed && node->inputs[i].stream->producer->visit == mark)
                node->visit = mark;
        if (node->visit == mark && (node->state != WEFT_NODE_WAITING || node->sleeping))
            return false;
    }
    return true;
}

WeftStatus weft_network_release_damage(WeftNetwork *graph, WeftError *err)
{
    for (size_t n = 0; graph->damaged_count && n < graph->node_count; n++)
        if (graph->nodes[n]->damage && is_at_rest_downstream(graph, n))
            return weft_fail(err, WEFT_DAMAGED, "%s", graph->nodes[n]->damage);
    return WEFT_OK;
}
