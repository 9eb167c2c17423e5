/* BMF's updates of a running graph. A stream named ALIAS.anything, of which the update has only one
 * end, is a new queue of the running node ALIAS; see graph/bmf/added.h. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "graph/bmf/added.h"
#include "graph/bmf/type.h"
#include "job/graph/state.h"

typedef struct Splice {
    WeftCheckedNode *node;
    WeftPortKind kind; /* Of the queue that the node gains. */
    size_t queue;      /* Among those added to it. */
    const char *stream;
} Splice;

/* A removal or a reset. */
typedef struct Change {
    WeftAction action;
    char *name, *options;
} Change;

typedef struct Update {
    WeftRun *run;
    WeftBlueprint blueprint;
    WeftFaults faults;
    Splice *splices;
    Change *changes;
    size_t splice_count, splice_capacity, change_count, change_capacity;
} Update;

static WeftCheckedNode *find_node(Update *update, const char *name, WeftPlace place)
{
    WeftError err;
    WeftCheckedNode *node = weft_run_find_node(update->run, name, &err);
    if (!node)
        weft_faults_add(&update->faults, place, "%s", err.message);
    return node;
}

static bool is_added(const Update *update, const char *name)
{
    for (size_t i = 0; i < update->blueprint.node_count; i++) {
        const WeftBlueprintNode *node = update->blueprint.nodes[i];
        if (node->task.action == WEFT_ACTION_ADD && node->name && strcmp(node->name, name) == 0)
            return true;
    }
    return false;
}

static bool can_reset(const WeftCheckedNode *node)
{
    const WeftTaskType *type = weft_task_type_of(&node->type->desc);
    if (!type)
        return node->type->desc.reset;
    return (type->premade ? type->premade->type : type)->desc.reconfigure;
}

static void note_change(Update *update, const WeftBlueprintNode *written)
{
    const WeftCheckedNode *node =
        is_added(update, written->name) ? NULL : find_node(update, written->name, written->place);
    if (node && written->task.action == WEFT_ACTION_RESET && !can_reset(node))
        weft_faults_add(&update->faults, written->place,
                        "the node '%s' cannot change its options while it runs\n"
                        "hint: remove it, and add another with the new options",
                        node->name);
    if (!WEFT_GROW(update->changes, update->change_capacity, update->change_count + 1)) {
        update->faults.out_of_memory = true;
        return;
    }
    Change *change = &update->changes[update->change_count++];
    *change = (Change){written->task.action, weft_string_copy(written->name),
                       written->options ? weft_json_compact(written->options) : NULL};
    update->faults.out_of_memory |= !change->name || (written->options && !change->options);
}

static bool is_change(const WeftBlueprintNode *node)
{
    return node->task.action == WEFT_ACTION_REMOVE || node->task.action == WEFT_ACTION_RESET;
}

/* Leaves only the nodes to add in the blueprint. */
static void take_changes(Update *update)
{
    WeftBlueprint *blueprint = &update->blueprint;
    for (size_t i = 0; i < blueprint->node_count; i++)
        if (is_change(blueprint->nodes[i]) && blueprint->nodes[i]->name)
            note_change(update, blueprint->nodes[i]);
    size_t kept = 0;
    for (size_t i = 0; i < blueprint->node_count; i++) {
        WeftBlueprintNode *node = blueprint->nodes[i];
        blueprint->nodes[i] = blueprint->nodes[kept];
        blueprint->nodes[kept] = node;
        kept += !is_change(node);
    }
    while (blueprint->node_count > kept)
        weft_blueprint_drop_last_node(blueprint);
}

static bool has_link(const WeftBlueprint *blueprint, WeftPortKind kind, const char *name)
{
    for (size_t n = 0; n < blueprint->node_count; n++) {
        const WeftLinks *links = &blueprint->nodes[n]->ports[kind];
        for (size_t i = 0; i < links->count; i++)
            if (strcmp(links->items[i].name, name) == 0)
                return true;
    }
    return false;
}

static size_t next_queue(const Update *update, const WeftCheckedNode *node, WeftPortKind kind)
{
    size_t queue = (size_t)weft_atomic_load(&node->added[kind]);
    for (size_t i = 0; i < update->splice_count; i++)
        queue += update->splices[i].node == node && update->splices[i].kind == kind;
    return queue;
}

static void add_tap(Update *update, const Splice *splice, WeftLink link)
{
    WeftBlueprintNode *tap =
        weft_blueprint_add_node(&update->blueprint, weft_tap_type.name, link.place);
    if (tap)
        tap->options = json_pack("{sI}", "queue", (json_int_t)splice->queue);
    if (!tap || !tap->options) {
        update->faults.out_of_memory = true;
        return;
    }
    tap->task.action = WEFT_ACTION_ADD;
    weft_links_add(&update->blueprint, &tap->ports[WEFT_OUTPUT], &link, &update->faults);
}

/* `kind` is the side of the running node on which the link would be. */
static void plan_splice(Update *update, const WeftLink *link, WeftPortKind kind)
{
    WeftBlueprint *blueprint = &update->blueprint;
    const char *dot = strrchr(link->name, '.');
    if (!dot || has_link(blueprint, kind, link->name) ||
        weft_names_get(&update->run->checked.stream_names, link->name))
        return;
    const char *alias =
        weft_arena_string(&blueprint->arena, link->name, (size_t)(dot - link->name));
    if (!alias || !WEFT_GROW(update->splices, update->splice_capacity, update->splice_count + 1)) {
        update->faults.out_of_memory = true;
        return;
    }
    WeftCheckedNode *node = find_node(update, alias, link->place);
    if (!node)
        return;
    if (!node->has_spare[kind] || !weft_task_type_of(&node->type->desc)) {
        weft_faults_add(&update->faults, link->place,
                        "the node '%s' cannot gain the %s '%s'\nhint: only a task module %scan",
                        alias, kind == WEFT_INPUT ? "input" : "output", link->name,
                        kind == WEFT_INPUT ? "with inputs and the immediate manager " : "");
        return;
    }
    const Splice splice = {node, kind, next_queue(update, node, kind), link->name};
    update->splices[update->splice_count++] = splice;
    WeftLinks *outputs = &blueprint->ports[WEFT_OUTPUT];
    WeftLink end = {.tag = "", .name = link->name, .place = link->place};
    if (kind == WEFT_OUTPUT) {
        add_tap(update, &splice, end);
    } else { /* As an output of the update, the stream is not fused away. */
        end.index = (uint32_t)outputs->count;
        weft_links_add(blueprint, outputs, &end, &update->faults);
    }
}

/* Ports are in order of tag, but video's queue comes before audio's. */
static void plan_side(Update *update, const WeftLinks *links, WeftPortKind kind)
{
    const size_t video = weft_links_find(links, "VIDEO", 0);
    if (video != WEFT_NO_PORT)
        plan_splice(update, &links->items[video], kind);
    for (size_t i = 0; i < links->count; i++)
        if (i != video)
            plan_splice(update, &links->items[i], kind);
}

static void plan_splices(Update *update)
{
    const size_t count = update->blueprint.node_count;
    for (size_t n = 0; n < count; n++) {
        const WeftLinks *ports = update->blueprint.nodes[n]->ports;
        plan_side(update, &ports[WEFT_INPUT], WEFT_OUTPUT);
        plan_side(update, &ports[WEFT_OUTPUT], WEFT_INPUT);
    }
}

/* The list lies in the run's arena, and doubles when it is full. */
static bool make_room_for_join(WeftRun *run, WeftCheckedNode *node, size_t count)
{
    if (count & (count - 1))
        return true;
    WeftNode **joins = WEFT_NEW(&run->checked.arena, WeftNode *, WEFT_MAX(2 * count, 1));
    for (size_t i = 0; joins && i < count; i++)
        joins[i] = node->joins[i];
    node->joins = joins ? joins : node->joins;
    return joins;
}

static WeftStatus make_splice(WeftRun *run, const Splice *splice, WeftError *err)
{
    WeftCheckedNode *node = splice->node;
    const WeftWire *wire = weft_names_get(&run->checked.stream_names, splice->stream);
    const size_t spare = node->written->ports[splice->kind].count;
    if (splice->kind == WEFT_OUTPUT)
        return weft_network_connect(wire->producer->host->node, 0,
                                    weft_node_output(node->host->node, spare), err);
    if (!make_room_for_join(run, node, splice->queue))
        return weft_fail_memory(err);
    const WeftStatus status = weft_join_add(run->network, run->streams[wire->index], wire->producer,
                                            splice->queue, &node->joins[splice->queue], err);
    return status == WEFT_OK
               ? weft_join_connect(node->host->node, spare, node->joins, splice->queue, err)
               : status;
}

static WeftStatus add_nodes(WeftGraph *graph, Update *update, WeftError *err)
{
    WeftNetwork *network = update->run->network;
    weft_network_hold(network);
    WeftStatus status = weft_run_extend(graph, &update->blueprint, err);
    for (size_t i = 0; i < update->splice_count && status == WEFT_OK; i++) {
        const Splice *splice = &update->splices[i];
        status = make_splice(update->run, splice, err);
        if (status == WEFT_OK)
            weft_atomic_add(&splice->node->added[splice->kind], 1);
        else
            weft_network_cancel(network); /* What is half wired must not run. */
    }
    weft_network_release(network);
    return status;
}

/* With the lock held. */
static WeftStatus check_and_add(WeftGraph *graph, Update *update, const char *text, WeftError *err)
{
    update->run = graph->run;
    if (!weft_graph_text_is_json(text)) {
        (void)weft_pbtxt_read(text, &update->blueprint, &update->faults);
    } else if (weft_bmf_read_update(text, &update->blueprint, &update->faults)) {
        take_changes(update);
        plan_splices(update);
    }
    const WeftStatus status = weft_faults_finish(&update->faults, err);
    const bool adds = update->blueprint.node_count || update->blueprint.ports[WEFT_INPUT].count;
    return status == WEFT_OK && adds ? add_nodes(graph, update, err) : status;
}

static WeftStatus make_changes(WeftGraph *graph, const Update *update, WeftAction action,
                               WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < update->change_count && status == WEFT_OK; i++) {
        const Change *change = &update->changes[i];
        if (change->action == action)
            status = action == WEFT_ACTION_REMOVE
                         ? weft_graph_remove_node(graph, change->name, err)
                         : weft_graph_reset_node(graph, change->name, change->options, err);
    }
    return status;
}

WeftStatus weft_graph_update(WeftGraph *graph, const char *text, WeftError *err)
{
    if (!text)
        return weft_fail(err, WEFT_INVALID, "%s() was given no text", __func__);
    WeftStatus status = weft_graph_lock_run(graph, true, err);
    if (status != WEFT_OK)
        return status;
    Update update = {.blueprint = {.path = WEFT_TEXT_PATH}};
    status = check_and_add(graph, &update, text, err);
    weft_monitor_unlock(graph->monitor);
    if (status == WEFT_OK)
        status = make_changes(graph, &update, WEFT_ACTION_REMOVE, err);
    if (status == WEFT_OK)
        status = make_changes(graph, &update, WEFT_ACTION_RESET, err);
    for (size_t i = 0; i < update.change_count; i++) {
        free(update.changes[i].name);
        free(update.changes[i].options);
    }
    free(update.changes);
    free(update.splices);
    weft_blueprint_release(&update.blueprint);
    return status;
}
