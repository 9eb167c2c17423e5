/* Putting producers before their consumers, and reporting the cycles that prevent it. */
#include <stdlib.h>
#include <string.h>

#include "graph/app/checking.h"

enum { LONGEST_SHOWN = 12, MOST_CYCLES = 50 };

typedef enum Progress { UNSEEN, ON_PATH, PLACED } Progress;

typedef struct Edge {
    const WeftLink *link; /* NULL after the last. */
    const WeftWire *wire;
    bool is_side;
} Edge;

typedef struct Visit {
    Progress progress;
    size_t depth;   /* Where it is on the path. */
    size_t next;    /* The edge to follow next: its inputs, and then its side inputs. */
    Edge edge;      /* The one that it is following. */
    bool in_report; /* It is on a cycle that has been reported. */
} Visit;

/* A walk upstream, with a path of its own so that a long chain needs no deep stack. */
typedef struct Walk {
    WeftChecking *checking;
    Visit *visits;
    WeftCheckedNode **path, **placed;
    size_t depth, placed_count, cycle_count;
} Walk;

static Visit *visit_of(const Walk *walk, const WeftCheckedNode *node)
{
    return &walk->visits[node->index - walk->checking->from.nodes];
}

static Edge edge_of(const WeftCheckedNode *node, size_t number)
{
    const size_t inputs = node->written->ports[WEFT_INPUT].count;
    const WeftPortKind kind = number < inputs ? WEFT_INPUT : WEFT_SIDE_INPUT;
    const size_t port = number < inputs ? number : number - inputs;
    if (port >= node->written->ports[kind].count)
        return (Edge){0};
    return (Edge){&node->written->ports[kind].items[port], node->wires[kind][port],
                  kind == WEFT_SIDE_INPUT};
}

static Edge edge_taken(const Walk *walk, size_t depth)
{
    return visit_of(walk, walk->path[depth])->edge;
}

/* People write a loop from its head, so the input to mark is that of the node written first. */
static size_t find_head(const Walk *walk, size_t start)
{
    size_t head = start;
    for (size_t at = start; at < walk->depth; at++) {
        const bool is_side = edge_taken(walk, at).is_side;
        const bool head_is_side = edge_taken(walk, head).is_side;
        if (is_side != head_is_side ? head_is_side
                                    : walk->path[at]->index < walk->path[head]->index)
            head = at;
        visit_of(walk, walk->path[at])->in_report = true;
    }
    return head;
}

static void report_cycle(Walk *walk, size_t start)
{
    const size_t head = find_head(walk, start), length = walk->depth - start;
    const char *name = walk->path[head]->name;
    WeftText cycle = {0};
    for (size_t n = 0; n < WEFT_MIN(length, LONGEST_SHOWN); n++)
        weft_text_printf(&cycle, "%s -> ",
                         walk->path[start + (head - start + length - n) % length]->name);
    weft_text_printf(&cycle, "%s%s", length > LONGEST_SHOWN ? "... -> " : "", name);

    WeftFaults *faults = walk->checking->faults;
    const Edge edge = edge_taken(walk, head);
    if (cycle.failed)
        faults->out_of_memory = true;
    else if (edge.is_side)
        weft_faults_add(faults, edge.link->place,
                        "side packets form a cycle, so none of its nodes can open: %s\n"
                        "hint: let the program or another node give '%s' to '%s'",
                        cycle.data, edge.link->name, name);
    else
        weft_faults_add(faults, edge.link->place,
                        "there is a cycle with no back edge: %s\n"
                        "hint: mark the input '%s' of '%s' as a back edge",
                        cycle.data, edge.link->name, name);
    weft_text_release(&cycle);
}

static void enter(Walk *walk, WeftCheckedNode *node)
{
    *visit_of(walk, node) = (Visit){.progress = ON_PATH, .depth = walk->depth};
    walk->path[walk->depth++] = node;
}

static void take_step(Walk *walk)
{
    WeftCheckedNode *node = walk->path[walk->depth - 1];
    Visit *visit = visit_of(walk, node);
    const Edge edge = visit->edge = edge_of(node, visit->next++);
    if (!edge.link) {
        visit->progress = PLACED;
        walk->placed[walk->placed_count++] = node;
        walk->depth--;
        return;
    }
    WeftCheckedNode *producer = edge.wire && !edge.link->back_edge ? edge.wire->producer : NULL;
    if (!producer || producer->index < walk->checking->from.nodes)
        return;
    const Visit *next = visit_of(walk, producer);
    if (next->progress == UNSEEN)
        enter(walk, producer);
    else if (next->progress == ON_PATH && !visit->in_report && walk->cycle_count++ < MOST_CYCLES)
        report_cycle(walk, next->depth);
}

void weft_check_order(WeftChecking *checking)
{
    WeftChecked *checked = checking->checked;
    const size_t first = checking->from.nodes, count = checked->node_count - first;
    WeftArena arena = {0};
    Walk walk = {.checking = checking,
                 .visits = WEFT_NEW(&arena, Visit, count),
                 .path = WEFT_NEW(&arena, WeftCheckedNode *, count),
                 .placed = WEFT_NEW(&arena, WeftCheckedNode *, count)};
    const bool has_room = walk.visits && walk.path && walk.placed;
    for (size_t i = 0; i < count && has_room; i++) {
        if (walk.visits[i].progress == UNSEEN)
            enter(&walk, checked->nodes[first + i]);
        while (walk.depth)
            take_step(&walk);
    }
    for (size_t i = 0; i < walk.placed_count; i++) {
        checked->nodes[first + i] = walk.placed[i];
        walk.placed[i]->index = first + i;
    }
    checking->faults->out_of_memory |= !has_room;
    weft_arena_release(&arena);
}
