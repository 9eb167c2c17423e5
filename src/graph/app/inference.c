/* Giving each stream and side packet its type. Wires that must share one form a set. What producers
 * declare is settled first, so that a mismatch is reported where a node reads the wrong thing. */
#include <stdlib.h>
#include <string.h>

#include "graph/app/checking.h"

typedef struct Set {
    struct Set *parent; /* NULL for the one that stands for the set. */
    const char *type;
    const WeftCheckedNode *origin; /* The node that set the type; NULL for the program. */
} Set;

typedef struct Inference {
    WeftChecking *checking;
    Set *streams, *sides;
} Inference;

typedef struct Port {
    const WeftCheckedNode *node;
    WeftPortKind kind;
    size_t number;
} Port;

static const WeftLink *link_of(Port port)
{
    return &port.node->written->ports[port.kind].items[port.number];
}

static Set *root_of(Set *set)
{
    while (set->parent) {
        if (set->parent->parent)
            set->parent = set->parent->parent;
        set = set->parent;
    }
    return set;
}

/* NULL for a port that a fault has left without a wire. */
static Set *set_of(const Inference *inference, Port port)
{
    const WeftWire *wire = port.node->wires[port.kind][port.number];
    Set *sets = weft_port_is_side(port.kind) ? inference->sides : inference->streams;
    return wire ? root_of(&sets[wire->index]) : NULL;
}

static void require(const Inference *inference, Port port, const char *type)
{
    Set *set = set_of(inference, port);
    if (set && !set->type) {
        *set = (Set){.type = type, .origin = port.node};
        return;
    }
    if (!set || strcmp(set->type, type) == 0)
        return;
    const WeftLink *link = link_of(port);
    weft_faults_add(inference->checking->faults, link->place,
                    "the node '%s' needs %s, but the %s '%s' carries %s\n"
                    "hint: that type comes from %s%s%s; use another %s, or convert it with a node",
                    port.node->name, type, weft_wire_noun(port.kind), link->name, set->type,
                    set->origin ? "the node '" : "the graph's input",
                    set->origin ? set->origin->name : "", set->origin ? "'" : "",
                    weft_wire_noun(port.kind));
}

static void unite(const Inference *inference, Port port, Port other)
{
    Set *a = set_of(inference, port), *b = set_of(inference, other);
    if (!a || !b || a == b)
        return;
    if (!a->type)
        a->parent = b;
    else if (!b->type || strcmp(a->type, b->type) == 0)
        b->parent = a;
    else
        weft_faults_add(inference->checking->faults, link_of(other)->place,
                        "the node '%s' needs one type on '%s' and '%s', but they carry %s and %s\n"
                        "hint: convert one of them with a node",
                        port.node->name, link_of(port)->name, link_of(other)->name, a->type,
                        b->type);
}

static void share_type(const Inference *inference, Port port, const char *same_as)
{
    const WeftLink *link = link_of(port);
    Port other = {port.node, weft_port_is_side(port.kind) ? WEFT_SIDE_INPUT : WEFT_INPUT, 0};
    const WeftLinks *inputs = &port.node->written->ports[other.kind];
    const bool is_own_tag = strcmp(same_as, "*") == 0;
    const char *tag = is_own_tag ? link->tag : same_as;
    const size_t count = weft_links_count(inputs, tag);
    const size_t own_count = weft_links_count(&port.node->written->ports[port.kind], link->tag);
    if (is_own_tag || (count > 1 && own_count > 1)) {
        other.number = weft_links_find(inputs, tag, link->index);
        if (other.number != WEFT_NO_PORT)
            unite(inference, port, other);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        other.number = weft_links_seek(inputs, tag, 0) + i;
        unite(inference, port, other);
    }
}

typedef enum Pass { PASS_OUTPUTS, PASS_SHARED, PASS_INPUTS } Pass;

static void visit_node(const Inference *inference, const WeftCheckedNode *node, Pass pass)
{
    for (int kind = 0; kind < WEFT_PORT_KINDS; kind++)
        for (size_t i = 0; i < node->written->ports[kind].count; i++) {
            const WeftPortDesc *rule = node->rules[kind][i];
            const Port port = {node, kind, i};
            if (pass == PASS_SHARED && rule->same_as)
                share_type(inference, port, rule->same_as);
            if (rule->type && pass == (weft_port_is_input(kind) ? PASS_INPUTS : PASS_OUTPUTS))
                require(inference, port, rule->type);
        }
}

static Set *make_sets(WeftWire *const *wires, size_t count)
{
    Set *sets = calloc(count + 1, sizeof *sets);
    for (size_t i = 0; sets && i < count; i++)
        sets[i] = (Set){.type = wires[i]->type, .origin = wires[i]->producer};
    return sets;
}

/* A wire that is already in use keeps its type. A new reader then checks each packet itself. */
void weft_check_types(WeftChecking *checking)
{
    const WeftChecked *checked = checking->checked;
    const Inference inference = {checking, make_sets(checked->streams, checked->stream_count),
                                 make_sets(checked->sides, checked->side_count)};
    if (inference.streams && inference.sides) {
        for (Pass pass = PASS_OUTPUTS; pass <= PASS_INPUTS; pass++)
            for (size_t i = checking->from.nodes; i < checked->node_count; i++)
                visit_node(&inference, checked->nodes[i], pass);
        for (size_t i = checking->from.streams; i < checked->stream_count; i++)
            checked->streams[i]->type = root_of(&inference.streams[i])->type;
        for (size_t i = checking->from.sides; i < checked->side_count; i++)
            checked->sides[i]->type = root_of(&inference.sides[i])->type;
    } else {
        checking->faults->out_of_memory = true;
    }
    free(inference.streams);
    free(inference.sides);
}
