/* Naming nodes, finding their types, and replacing each subgraph by its nodes. The names are those
 * that MediaPipe gives. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "graph/app/checking.h"
#include "graph/app/forwards.h"
#include "graph/bmf/type.h"

/* Subgraphs that each use the next twice would otherwise take all the time and memory there is. */
enum { DEEPEST = 64, MOST_NODES = 200000, MOST_BYTES = 256 << 20 };

/* One use of a blueprint. */
typedef struct Scope {
    const struct Scope *outer; /* NULL for the graph itself, whose names stay as they are. */
    const WeftBlueprint *blueprint;
    const char *prefix;
    const json_t *options; /* Its user's, over its own defaults. */
    /* For streams and then side packets: from the name of one of the subgraph's own ports to the
     * link that its user put there, or to `unjoined`. */
    WeftNames joins[2];
    size_t depth;
} Scope;

typedef struct Expansion {
    WeftChecking *checking;
    WeftArena *arena;
    size_t visited;
    size_t arena_before, type_bytes; /* A type's name is copied into each fault about it. */
    bool is_too_large;
} Expansion;

typedef struct Namesakes {
    size_t count, named;
} Namesakes;

static const WeftLink unjoined;

static void expand(Expansion *expansion, const Scope *scope);

static bool must_stop(const Expansion *expansion)
{
    return expansion->checking->faults->out_of_memory || expansion->is_too_large;
}

/* An input that the subgraph's user left out is taken off the nodes that read it. */
static void rename_links(Expansion *expansion, const Scope *scope, WeftPortKind kind,
                         WeftLinks *links)
{
    const WeftLinks from = *links;
    *links =
        (WeftLinks){.items = weft_check_need(expansion->checking,
                                             WEFT_NEW(expansion->arena, WeftLink, from.count))};
    uint32_t untagged_dropped = 0;
    for (size_t i = 0; i < from.count && links->items; i++) {
        WeftLink link = from.items[i];
        const WeftLink *join = weft_names_get(&scope->joins[weft_port_is_side(kind)], link.name);
        if (join == &unjoined && weft_port_is_input(kind)) {
            untagged_dropped += !link.tag[0];
            continue;
        }
        link.index -= link.tag[0] ? 0 : untagged_dropped;
        if (join && join != &unjoined) {
            link.name = join->name;
            link.back_edge |= join->back_edge;
            link.place = join->place;
        } else {
            link.name =
                weft_check_need(expansion->checking, weft_arena_printf(expansion->arena, "%s%s",
                                                                       scope->prefix, link.name));
        }
        links->items[links->count++] = link;
    }
}

/* Takes `options`, which is NULL if memory ran out, and lends it back. */
static json_t *keep_options(Expansion *expansion, json_t *options)
{
    WeftChecked *checked = expansion->checking->checked;
    if (!checked->made_options)
        checked->made_options = json_array();
    const bool is_kept = json_array_append_new(checked->made_options, options) == 0;
    return weft_check_need(expansion->checking, is_kept ? options : NULL);
}

static const WeftBlueprintNode *rename_node(Expansion *expansion, const Scope *scope,
                                            const WeftBlueprintNode *written)
{
    if (!scope->outer && !written->forwards)
        return written;
    WeftBlueprintNode *node = weft_check_need(
        expansion->checking, weft_arena_copy(expansion->arena, written, sizeof *written));
    if (node && node->forwards)
        node->options = keep_options(expansion, weft_forwards_apply(node, scope->options));
    for (int kind = 0; node && kind < WEFT_PORT_KINDS; kind++)
        rename_links(expansion, scope, kind, &node->ports[kind]);
    return node;
}

static void report_extra_port(WeftFaults *faults, const char *type, WeftPortKind kind,
                              const WeftLink *link, const WeftLinks *known)
{
    WeftText list = {0};
    for (size_t i = 0; i < known->count; i++)
        weft_text_printf(&list, "%s%s:%" PRIu32, i ? ", " : "", known->items[i].tag,
                         known->items[i].index);
    weft_faults_add(faults, link->place,
                    "the subgraph '%s' has no %s %s:%" PRIu32 ", for '%s'\nhint: it has %s", type,
                    weft_port_kind_name(kind), link->tag, link->index, link->name,
                    list.data ? list.data : "none");
    faults->out_of_memory |= list.failed;
    weft_text_release(&list);
}

static void join_ports(Expansion *expansion, Scope *scope, const WeftBlueprintNode *user,
                       WeftPortKind kind)
{
    WeftFaults *faults = expansion->checking->faults;
    const WeftLinks *inner = &scope->blueprint->ports[kind], *outer = &user->ports[kind];
    WeftNames *joins = &scope->joins[weft_port_is_side(kind)];
    for (size_t i = 0; i < inner->count; i++) {
        const WeftLink *port = &inner->items[i];
        const size_t at = weft_links_find(outer, port->tag, port->index);
        if (at == WEFT_NO_PORT && !weft_port_is_input(kind))
            continue;
        const WeftLink *join = at == WEFT_NO_PORT ? &unjoined : &outer->items[at];
        if (weft_names_get(joins, port->name))
            weft_faults_add(faults, port->place,
                            "'%s' is on two ports of the subgraph '%s'\n"
                            "hint: make the second from it with a PassThroughCalculator",
                            port->name, user->type);
        else if (!weft_names_set(joins, port->name, (void *)join))
            faults->out_of_memory = true;
    }
    for (size_t i = 0; i < outer->count; i++)
        if (weft_links_find(inner, outer->items[i].tag, outer->items[i].index) == WEFT_NO_PORT)
            report_extra_port(faults, user->type, kind, &outer->items[i], inner);
}

static const char *make_prefix(Expansion *expansion, const char *name)
{
    char *prefix =
        weft_check_need(expansion->checking, weft_arena_printf(expansion->arena, "%s__", name));
    for (char *c = prefix; c && *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
        else if (strchr(". :", *c))
            *c = '_';
    return prefix;
}

static bool may_enter(const Scope *scope, const WeftBlueprintNode *user,
                      const WeftBlueprint *subgraph, WeftFaults *faults)
{
    for (const Scope *outer = scope; outer; outer = outer->outer)
        if (outer->blueprint == subgraph) {
            weft_faults_add(faults, user->place,
                            "the subgraph '%s' contains itself\n"
                            "hint: for a loop, feed a stream back over a back edge",
                            user->type);
            return false;
        }
    if (scope->depth >= DEEPEST)
        weft_faults_add(faults, user->place, "subgraphs are nested more than %d deep", DEEPEST);
    return scope->depth < DEEPEST;
}

static const json_t *subgraph_options(Expansion *expansion, const WeftBlueprintNode *user,
                                      const WeftBlueprint *subgraph)
{
    if (!subgraph->options)
        return user->options;
    static const WeftForward all = {.to = "", .from = ""};
    const WeftBlueprintNode defaults = {.options = subgraph->options, .forwards = &all};
    return keep_options(expansion, weft_forwards_apply(&defaults, user->options));
}

/* Of options that are handed on as a whole, a subgraph may well need only some. */
static const json_t *options_to_take(const WeftBlueprintNode *written,
                                     const WeftBlueprintNode *renamed)
{
    for (const WeftForward *forward = written->forwards; forward; forward = forward->next)
        if (!*forward->to)
            return written->options;
    return renamed->options;
}

static void expand_subgraph(Expansion *expansion, const Scope *outer, const WeftBlueprintNode *user,
                            const char *name, const WeftBlueprint *subgraph)
{
    Scope scope = {.outer = outer,
                   .blueprint = subgraph,
                   .prefix = make_prefix(expansion, name),
                   .options = subgraph_options(expansion, user, subgraph),
                   .depth = outer->depth + 1};
    for (int kind = 0; kind < WEFT_PORT_KINDS; kind++)
        join_ports(expansion, &scope, user, kind);
    expand(expansion, &scope);
    weft_names_release(&scope.joins[0]);
    weft_names_release(&scope.joins[1]);
}

/* A node whose type is not known is added too, so that its streams cause no further faults. */
static void add_node(Expansion *expansion, const WeftBlueprintNode *written, const char *name,
                     const WeftNodeType *type)
{
    WeftChecking *checking = expansion->checking;
    WeftChecked *checked = checking->checked;
    WeftCheckedNode *node = WEFT_NEW(expansion->arena, WeftCheckedNode, 1);
    if (!node || !WEFT_GROW(checked->nodes, checked->node_capacity, checked->node_count + 1)) {
        checking->faults->out_of_memory = true;
        return;
    }
    *node = (WeftCheckedNode){
        .index = checked->node_count, .name = name, .written = written, .type = type};
    checked->nodes[checked->node_count++] = node;
    if (weft_names_get(&checked->node_names, name))
        weft_faults_add(checking->faults, written->place,
                        "there is already a node named '%s'\nhint: give this one another name",
                        name);
    else if (!weft_names_set(&checked->node_names, name, node))
        checking->faults->out_of_memory = true;
}

static const char *base_name(const WeftBlueprintNode *node)
{
    return node->name && node->name[0] ? node->name : node->type;
}

/* Namesakes are numbered from 1. A node with no name that joins a running graph takes the first
 * number that is free there. */
static const char *name_node(Expansion *expansion, const Scope *scope,
                             const WeftBlueprintNode *node, Namesakes *namesakes)
{
    const WeftChecking *checking = expansion->checking;
    WeftArena *arena = expansion->arena;
    const char *base = base_name(node), *name = NULL;
    const bool may_move = checking->from.nodes > 0 && base == node->type;
    if (namesakes->count == 1) {
        name = weft_arena_printf(arena, "%s%s", scope->prefix, base);
        if (!name || !may_move || !weft_names_get(&checking->checked->node_names, name))
            return name;
        namesakes->named = checking->from.nodes;
    }
    do
        name = weft_arena_printf(arena, "%s%s_%zu", scope->prefix, base, ++namesakes->named);
    while (name && may_move && weft_names_get(&checking->checked->node_names, name));
    return name;
}

static bool count_namesakes(const WeftBlueprint *blueprint, WeftNames *names, Namesakes *room)
{
    for (size_t i = 0; i < blueprint->node_count; i++) {
        const char *name = base_name(blueprint->nodes[i]);
        Namesakes *namesakes = weft_names_get(names, name);
        if (!namesakes && !weft_names_set(names, name, namesakes = &room[i]))
            return false;
        namesakes->count++;
    }
    return true;
}

/* Counts one more node. */
static bool has_room(Expansion *expansion, const WeftBlueprintNode *written)
{
    WeftFaults *faults = expansion->checking->faults;
    expansion->type_bytes += strlen(written->type);
    if (++expansion->visited > MOST_NODES)
        weft_faults_add(faults, written->place, "the graph has more than %d nodes", MOST_NODES);
    else if (expansion->arena->total - expansion->arena_before + expansion->type_bytes > MOST_BYTES)
        weft_faults_add(faults, written->place,
                        "with its subgraphs expanded, the graph's names and ports take more than "
                        "%d MiB",
                        MOST_BYTES >> 20);
    else
        return true;
    expansion->is_too_large = true;
    return false;
}

static void expand_node(Expansion *expansion, const Scope *scope, const WeftBlueprintNode *written,
                        Namesakes *namesakes)
{
    WeftChecking *checking = expansion->checking;
    if (!has_room(expansion, written))
        return;
    const WeftNodeType *type = weft_finder_find(checking->desc->finder, written, checking->faults);
    const char *name = name_node(expansion, scope, written, namesakes);
    const WeftBlueprintNode *renamed = rename_node(expansion, scope, written);
    checking->faults->out_of_memory |= !name;
    if (!name || !renamed || must_stop(expansion))
        return;
    if (type && written->task.manager >= WEFT_MANAGER_FRAME_SYNC && !weft_task_type_of(&type->desc))
        weft_faults_add(checking->faults, written->place,
                        "the node '%s' is not a task module, which its input_manager needs\n"
                        "hint: use \"immediate\" or \"default\"",
                        name);
    if (type && type->subgraph)
        weft_forwards_check(written, options_to_take(written, renamed), type->subgraph,
                            checking->faults);
    if (!type || !type->subgraph)
        add_node(expansion, renamed, name, type);
    else if (may_enter(scope, written, type->subgraph, checking->faults))
        expand_subgraph(expansion, scope, renamed, name, type->subgraph);
    else
        add_node(expansion, renamed, name, NULL);
}

static void expand(Expansion *expansion, const Scope *scope)
{
    const WeftBlueprint *blueprint = scope->blueprint;
    WeftNames names = {0};
    Namesakes *room = calloc(blueprint->node_count + 1, sizeof *room);
    if (!room || !count_namesakes(blueprint, &names, room))
        expansion->checking->faults->out_of_memory = true;
    for (size_t i = 0; i < blueprint->node_count && !must_stop(expansion); i++)
        expand_node(expansion, scope, blueprint->nodes[i],
                    weft_names_get(&names, base_name(blueprint->nodes[i])));
    weft_names_release(&names);
    free(room);
}

bool weft_check_expand(WeftChecking *checking)
{
    Expansion expansion = {.checking = checking,
                           .arena = &checking->checked->arena,
                           .arena_before = checking->checked->arena.total};
    const WeftBlueprint *graph = checking->desc->blueprint;
    expand(&expansion, &(Scope){.blueprint = graph, .prefix = "", .options = graph->options});
    return !must_stop(&expansion);
}
