/* Who waits for whom. A node waits for the producer of an input that is empty, or for the consumer
 * of a queue that is full. */
#include "graph/internal.h"

enum { MOST_WAITS_DESCRIBED = 16 };

WeftSearch weft_search_begin(WeftNetwork *graph)
{
    return (WeftSearch){.mark = ++graph->visits};
}

bool weft_search_add(WeftSearch *search, WeftNode *node)
{
    if (node->visit == search->mark)
        return false;
    node->visit = search->mark;
    node->next_found = NULL;
    *(search->count++ ? &search->last->next_found : &search->first) = node;
    search->last = node;
    return true;
}

WeftMove weft_node_wait(const WeftNode *node)
{
    const WeftMove none = {.action = WEFT_ACTION_WAIT};
    WeftMove move = node->state == WEFT_NODE_WAITING ? weft_node_next_move(node) : none;
    if (move.action != WEFT_ACTION_WAIT)
        return none;
    /* An empty cycle is not stuck: it ends when its other inputs do. */
    if (move.queue && !move.for_room && move.queue->desc.back_edge &&
        !weft_node_has_forward_packets(node))
        move.has_alternative = true;
    return move;
}

WeftNode *weft_wait_target(WeftMove wait)
{
    return wait.for_room ? wait.queue->consumer : wait.queue->stream->producer;
}

WeftNode *weft_wait_origin(WeftMove wait)
{
    return wait.for_room ? wait.queue->stream->producer : wait.queue->consumer;
}

static void add_target(WeftSearch *search, WeftMove wait)
{
    WeftNode *target = weft_wait_target(wait);
    search->full_queue |= wait.for_room;
    if (weft_search_add(search, target))
        target->found_by = wait;
}

static void note_dead_end(WeftSearch *search, const WeftNode *node)
{
    if (node->end)
        *(node->input_count ? &search->outlet : &search->inlet) = true;
    else if (node == &node->graph->nobody ||
             (node->state == WEFT_NODE_WAITING && node->paused && !node->at_damage))
        search->paused = true;
    else
        search->busy = true;
}

WeftSearch weft_node_explore_waits(WeftNode *node)
{
    WeftSearch search = weft_search_begin(node->graph);
    weft_search_add(&search, node);
    node->found_by = (WeftMove){0};
    for (; node && !search.busy; node = node->next_found) {
        const WeftMove wait = weft_node_wait(node);
        if (wait.queue)
            add_target(&search, wait);
        else
            note_dead_end(&search, node);
        for (size_t i = 0; wait.has_alternative && i < node->input_count; i++)
            if (!node->inputs[i].count && !weft_queue_is_drained(&node->inputs[i]))
                add_target(&search, (WeftMove){.queue = &node->inputs[i]});
    }
    return search;
}

void weft_waits_mark_path(const WeftNode *from, WeftNode *to)
{
    to->awaits = (WeftMove){0};
    for (; to != from; to = weft_wait_origin(to->found_by))
        weft_wait_origin(to->found_by)->awaits = to->found_by;
}

/* Each walk marks nodes with its own number, and stops at any that this search has marked. */
WeftNode *weft_network_find_ring(WeftNetwork *graph)
{
    const uint64_t before = graph->visits;
    for (size_t i = 0; i < graph->node_count; i++) {
        const uint64_t walk = ++graph->visits;
        WeftNode *node = graph->nodes[i];
        while (node && node->visit <= before) {
            const WeftMove wait = node->awaits = weft_node_wait(node);
            node->visit = walk;
            node = wait.queue && !wait.has_alternative ? weft_wait_target(wait) : NULL;
        }
        if (node && node->visit == walk)
            return node;
    }
    return NULL;
}

static void describe(const WeftNode *node, WeftText *text)
{
    const WeftQueue *queue = node->awaits.queue;
    const WeftStream *stream = queue->stream;
    if (node->awaits.for_room)
        weft_text_printf(text, "\n  %s waits for %s to read %s%s (%zu queued)", node->name,
                         queue->consumer->name, stream->desc.name ? "" : "its ",
                         weft_stream_label(stream, false).text, queue->count);
    else if (stream == &node->graph->silence)
        weft_text_printf(text, "\n  %s waits for its input %zu, which is not connected", node->name,
                         (size_t)(queue - node->inputs));
    else if (stream->desc.name)
        weft_text_printf(text, "\n  %s waits for a packet on stream '%s' from %s", node->name,
                         stream->desc.name, stream->producer->name);
    else
        weft_text_printf(text, "\n  %s waits for a packet from %s", node->name,
                         weft_stream_label(stream, true).text);
}

void weft_waits_describe(const WeftNode *from, WeftText *text)
{
    const WeftNode *node = from;
    for (int lines = 0; node->awaits.queue; lines++) {
        if (lines == MOST_WAITS_DESCRIBED) {
            weft_text_printf(text, "\n  ...");
            return;
        }
        describe(node, text);
        node = weft_wait_target(node->awaits);
        if (node == from)
            return;
    }
    if (node->paused)
        weft_text_printf(text, "\n  %s waits for %s", node->name,
                         node->awaited ? node->awaited : "another node");
}
