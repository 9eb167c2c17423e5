/* From a blueprint to nodes in a network. Everything that can be refused is found first, so that
 * only a lack of memory can stop the adding half way. */
#include <stdlib.h>
#include <string.h>

#include "job/graph/state.h"
#include "nodes/kernel/capture_node.h"

enum { DEFAULT_QUEUE_PACKETS = 100 }; /* MediaPipe's. */

/* One batch, on its way into a run. */
typedef struct Assembly {
    WeftGraph *graph;
    WeftRun *run;
    WeftBatch *batch;
    const WeftBlueprint *blueprint;
    WeftCheckedMark from;
    WeftFaults faults;
    /* Outputs of filters that the blueprint declares, and that nothing reads yet. */
    const WeftWire **unread;
    size_t unread_count;
} Assembly;

static const WeftPlace nowhere;

static void check_watches(const WeftGraph *graph, const WeftChecked *checked, WeftFaults *faults)
{
    for (const WeftPoller *watch = graph->watches; watch; watch = watch->next) {
        if (weft_names_get(&checked->stream_names, watch->stream))
            continue;
        const char *near = weft_checked_suggest_stream(checked, watch->stream);
        weft_faults_add(faults, nowhere, "there is no stream '%s' to watch\nhint: %s%s%s",
                        watch->stream, near ? "did you mean '" : "name an output of a node",
                        near ? near : "", near ? "'?" : "");
    }
}

bool weft_graph_check_into(WeftGraph *graph, WeftChecked *checked, WeftFaults *faults)
{
    weft_faults_copy(faults, &graph->read_faults);
    return weft_checked_extend(
        checked, &(WeftCheckDesc){&graph->blueprint, &graph->finder, graph->log}, faults);
}

static void give_headers(Assembly *assembly)
{
    for (const WeftGiven *given = assembly->graph->headers.first; given; given = given->next) {
        WeftWire *wire = weft_names_get(&assembly->run->checked.stream_names, given->name);
        if (wire && !wire->producer)
            wire->slot.packet = weft_packet_ref(given->packet);
        else
            weft_faults_add(&assembly->faults, nowhere,
                            "a header is set for '%s', which is not an input of the graph\n"
                            "hint: a node sets the headers of its outputs, in 'open'",
                            given->name);
    }
}

static void give_side(WeftWire *wire, WeftPacket *packet, WeftFaults *faults)
{
    if (wire->producer)
        weft_faults_add(faults, wire->place,
                        "the side packet '%s' is set by the program, and also made by the node "
                        "'%s'\nhint: leave it to one of them",
                        wire->name, wire->producer->name);
    else if (wire->type && !weft_packet_is(packet, wire->type, NULL))
        weft_faults_add(faults, wire->place,
                        "the side packet '%s' must be %s, but is set to %s\nhint: set it to %s",
                        wire->name, wire->type, weft_packet_type(packet), wire->type);
    else
        wire->slot.packet = weft_packet_ref(packet);
}

static void give_sides(Assembly *assembly)
{
    const WeftChecked *checked = &assembly->run->checked;
    for (size_t i = assembly->from.sides; i < checked->side_count; i++) {
        WeftWire *wire = checked->sides[i];
        const WeftGiven *given = weft_names_get(&assembly->graph->sides.names, wire->name);
        if (given)
            give_side(wire, given->packet, &assembly->faults);
    }
}

static void report_missing_side(Assembly *assembly, const WeftCheckedNode *node,
                                const WeftLink *link)
{
    WeftSuggestion suggestion = {.word = link->name};
    for (const WeftGiven *given = assembly->graph->sides.first; given; given = given->next)
        if (!weft_names_get(&assembly->run->checked.side_names, given->name))
            weft_suggestion_offer(&suggestion, given->name);
    const char *near = suggestion.best;
    weft_faults_add(&assembly->faults, link->place,
                    "the node '%s' needs the side packet '%s', which is not set\nhint: %s%s%s",
                    node->name, link->name,
                    near ? "'" : "set it before the start, or make it with a node",
                    near ? near : "", near ? "' is set, and nothing reads it" : "");
}

static void require_sides(Assembly *assembly, const WeftCheckedNode *node)
{
    const WeftLinks *links = &node->written->ports[WEFT_SIDE_INPUT];
    for (size_t i = 0; i < links->count; i++)
        if (node->type && !node->wires[WEFT_SIDE_INPUT][i]->producer &&
            !node->rules[WEFT_SIDE_INPUT][i]->optional &&
            !weft_names_get(&assembly->graph->sides.names, links->items[i].name))
            report_missing_side(assembly, node, &links->items[i]);
}

static void require_streams(Assembly *assembly, const WeftCheckedNode *node)
{
    const WeftLinks *links = &node->written->ports[WEFT_INPUT];
    for (size_t i = 0; i < links->count; i++) {
        const WeftWire *wire = node->wires[WEFT_INPUT][i];
        if (wire && wire->index < assembly->from.streams && !assembly->run->streams[wire->index])
            weft_faults_add(
                &assembly->faults, links->items[i].place,
                "the node '%s' cannot read the stream '%s', which was fused away\n"
                "hint: make that stream an output of the graph, or of the update that adds it",
                node->name, wire->name);
    }
}

static void require_inputs(Assembly *assembly)
{
    const WeftChecked *checked = &assembly->run->checked;
    for (size_t i = assembly->from.nodes; i < checked->node_count; i++) {
        require_sides(assembly, checked->nodes[i]);
        require_streams(assembly, checked->nodes[i]);
    }
}

static void mark_read(const WeftChecked *checked, const char *name, bool *is_read)
{
    const WeftWire *wire = weft_names_get(&checked->stream_names, name);
    if (wire)
        is_read[wire->index] = true;
}

/* What one of BMF's updates declares, it joins to a running module itself. */
static void mark_outputs(Assembly *assembly, bool *is_read)
{
    WeftChecked *checked = &assembly->run->checked;
    const WeftLinks *outputs = &assembly->blueprint->ports[WEFT_OUTPUT];
    assembly->unread = WEFT_NEW(&checked->arena, const WeftWire *, outputs->count);
    assembly->faults.out_of_memory |= !assembly->unread;
    for (size_t i = 0; i < outputs->count && assembly->unread; i++) {
        const WeftWire *wire = weft_names_get(&checked->stream_names, outputs->items[i].name);
        if (!is_read[wire->index] && wire->index >= assembly->from.streams && wire->producer &&
            wire->producer->type->is_media &&
            wire->producer->written->task.action == WEFT_ACTION_NONE)
            assembly->unread[assembly->unread_count++] = wire;
        is_read[wire->index] = true;
    }
}

static void create_islands(Assembly *assembly)
{
    WeftGraph *graph = assembly->graph;
    const WeftChecked *checked = &assembly->run->checked;
    bool *is_read = calloc(checked->stream_count + 1, sizeof *is_read);
    if (!is_read) {
        assembly->faults.out_of_memory = true;
        return;
    }
    for (size_t n = assembly->from.nodes; n < checked->node_count; n++) {
        const WeftCheckedNode *node = checked->nodes[n];
        for (size_t i = 0; !node->type->is_media && i < node->written->ports[WEFT_INPUT].count; i++)
            is_read[node->wires[WEFT_INPUT][i]->index] = true;
    }
    for (const WeftPoller *watch = graph->watches; watch; watch = watch->next)
        mark_read(checked, watch->stream, is_read);
    mark_outputs(assembly, is_read);
    const WeftIslandsDesc desc = {.nodes = checked->nodes + assembly->from.nodes,
                                  .node_count = checked->node_count - assembly->from.nodes,
                                  .is_read_outside = is_read,
                                  .device = graph->desc.device,
                                  .shared_device = graph->desc.shared_device,
                                  /* Nodes that are added later open a device of their own. */
                                  .capture = assembly->run->network ? NULL : assembly->run->capture,
                                  .threads = graph->desc.threads,
                                  .log = graph->log,
                                  .cancel = &graph->cancel};
    if (desc.node_count)
        assembly->batch->islands = weft_islands_create(&desc, &assembly->faults);
    free(is_read);
}

/* Takes the checked nodes up to the point where nothing is left to refuse. */
static WeftStatus prepare(Assembly *assembly, bool is_whole, bool only_check, WeftError *err)
{
    WeftFaults *faults = &assembly->faults;
    WeftRun *run = assembly->run;
    if (is_whole)
        give_sides(assembly);
    if (is_whole && !only_check)
        require_inputs(assembly);
    if (!faults->count && !faults->out_of_memory)
        create_islands(assembly);
    if (!WEFT_GROW(run->streams, run->stream_capacity, run->checked.stream_count))
        faults->out_of_memory = true;
    return weft_faults_finish(faults, err);
}

static WeftStatus add_feed(WeftRun *run, const WeftWire *wire, WeftError *err)
{
    WeftFeed *feed = WEFT_NEW(&run->checked.arena, WeftFeed, 1);
    if (!feed || !weft_names_reserve(&run->feed_names, 1))
        return weft_fail_memory(err);
    const WeftStreamDesc desc = {.time_base = WEFT_MICROSECONDS, .name = wire->name};
    const WeftStatus status = weft_inlet_add(run->network, &desc, &feed->inlet, err);
    if (status != WEFT_OK)
        return status;
    feed->flow = weft_outflow_begin(wire);
    feed->next = run->feeds;
    run->feeds = feed;
    weft_names_set(&run->feed_names, wire->name, feed);
    run->streams[wire->index] = weft_inlet_stream(feed->inlet);
    return WEFT_OK;
}

static WeftStatus add_hosts(const Assembly *assembly, WeftError *err)
{
    WeftRun *run = assembly->run;
    WeftChecked *checked = &run->checked;
    WeftArena scratch = {0};
    WeftHostDesc desc = {.network = run->network,
                         .board = &run->board,
                         .arena = &checked->arena,
                         .scratch = &scratch,
                         .streams = run->streams};
    WeftStatus status = WEFT_OK;
    for (size_t i = assembly->from.nodes; i < checked->node_count && status == WEFT_OK; i++) {
        desc.node = checked->nodes[i];
        if (!desc.node->type->is_media)
            status = weft_host_add(&desc, err);
    }
    for (size_t i = assembly->from.nodes; i < checked->node_count && status == WEFT_OK; i++)
        if (checked->nodes[i]->host)
            status = weft_host_connect(checked->nodes[i]->host, run->streams, err);
    weft_arena_release(&scratch);
    return status;
}

static WeftStatus discard(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)node, (void)self, (void)step, (void)err;
    return WEFT_OK;
}

/* A filter that nothing reads would stop for good, before a reader could be added. */
static WeftStatus keep_wanted(WeftRun *run, const WeftWire *wire, WeftError *err)
{
    static const WeftNodeClass drain_class = {.name = "the graph's output", .process = discard};
    const WeftNodeDesc desc = {
        .kind = &drain_class, .inputs = &run->streams[wire->index], .input_count = 1};
    return weft_network_add(run->network, &desc, NULL, err);
}

static WeftStatus add_nodes(const Assembly *assembly, WeftError *err)
{
    WeftRun *run = assembly->run;
    WeftIslands *islands = assembly->batch->islands;
    WeftStatus status = WEFT_OK;
    for (size_t i = assembly->from.streams; i < run->checked.stream_count && status == WEFT_OK; i++)
        if (!run->checked.streams[i]->producer)
            status = add_feed(run, run->checked.streams[i], err);
    if (status == WEFT_OK && islands)
        status = weft_islands_add(islands, run->network, run->streams, err);
    if (status == WEFT_OK)
        status = add_hosts(assembly, err);
    if (status == WEFT_OK && islands)
        status = weft_islands_connect(islands, run->streams, err);
    for (size_t i = 0; i < assembly->unread_count && status == WEFT_OK; i++)
        status = keep_wanted(run, assembly->unread[i], err);
    return status;
}

static WeftStatus call_back(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    const WeftPoller *watch = self;
    err->message[0] = '\0';
    const WeftStatus status = watch->callback(watch->user, step->packet, err);
    if (status == WEFT_END)
        weft_node_finish(node);
    if (status == WEFT_OK || status == WEFT_END)
        return WEFT_OK;
    return weft_fail(err, status == WEFT_TIMED_OUT ? WEFT_FAILED : status,
                     "the callback on '%s': %s", watch->stream,
                     err->message[0] ? err->message : "it failed, and did not say why");
}

static WeftStatus add_watch(WeftRun *run, WeftPoller *watch, WeftError *err)
{
    static const WeftNodeClass callback_class = {.name = "callback", .process = call_back};
    const WeftWire *wire = weft_names_get(&run->checked.stream_names, watch->stream);
    WeftStream *stream = run->streams[wire->index];
    if (!watch->callback)
        return weft_outlet_add(run->network, stream, &watch->outlet, err);
    const WeftNodeDesc desc = {
        .kind = &callback_class,
        .self = watch,
        .name = weft_arena_printf(&run->checked.arena, "callback on '%s'", watch->stream),
        .inputs = &stream,
        .input_count = 1};
    return desc.name ? weft_network_add(run->network, &desc, NULL, err) : weft_fail_memory(err);
}

static WeftStatus make_network(const Assembly *assembly, WeftError *err)
{
    WeftGraph *graph = assembly->graph;
    WeftRun *run = assembly->run;
    const int32_t packets = graph->blueprint.max_queue_size;
    const WeftNetworkDesc desc = {.threads = graph->desc.threads,
                                  .replay_seed = graph->desc.replay_seed,
                                  .budget = (size_t)WEFT_MIN(graph->desc.memory, SIZE_MAX),
                                  .cancel = &graph->cancel,
                                  .log = graph->log,
                                  .before_commit = graph->desc.before_commit,
                                  .user = graph->desc.commit_user,
                                  .interrupted = graph->desc.interrupted,
                                  .interrupt_user = graph->desc.interrupt_user,
                                  .queue_packets = packets == 0 ? DEFAULT_QUEUE_PACKETS
                                                                : (size_t)WEFT_MAX(packets, 0),
                                  .report_deadlock = graph->blueprint.report_deadlock,
                                  .trace = graph->desc.trace != 0};
    run->board.monitor = weft_monitor_create();
    run->board.task_home = &graph->task_home;
    WeftStatus status =
        run->board.monitor ? weft_network_create(&desc, &run->network, err) : weft_fail_memory(err);
    if (status == WEFT_OK) {
        graph->task_home.memory = weft_network_budget(run->network);
        status = add_nodes(assembly, err);
    }
    for (WeftPoller *watch = graph->watches; watch && status == WEFT_OK; watch = watch->next)
        status = add_watch(run, watch, err);
    return status == WEFT_OK ? weft_capture_node_add(run->network, run->capture, err) : status;
}

WeftStatus weft_run_create(WeftGraph *graph, bool only_check, WeftRun **out, WeftError *err)
{
    *out = NULL;
    WeftRun *run = calloc(1, sizeof *run);
    WeftBatch *batch = run ? WEFT_NEW(&run->checked.arena, WeftBatch, 1) : NULL;
    if (!batch) {
        free(run);
        return weft_fail_memory(err);
    }
    run->created_ns = weft_clock_ns();
    run->batches = batch;
    run->written_count = graph->blueprint.node_count;
    WeftStatus status =
        only_check ? WEFT_OK
                   : weft_frame_capture_create(graph->desc.capture, graph->desc.capture_frames,
                                               &run->capture, err);
    if (status != WEFT_OK) {
        weft_run_destroy(run);
        return status;
    }
    Assembly assembly = {graph, run, batch, .blueprint = &graph->blueprint};
    const bool is_whole = weft_graph_check_into(graph, &run->checked, &assembly.faults);
    if (is_whole) {
        check_watches(graph, &run->checked, &assembly.faults);
        give_headers(&assembly);
    }
    status = prepare(&assembly, is_whole, only_check, err);
    if (status == WEFT_OK && !only_check)
        status = make_network(&assembly, err);
    if (status == WEFT_OK)
        *out = run;
    else
        weft_run_destroy(run);
    return status;
}

WeftStatus weft_run_plan(WeftGraph *graph, WeftRun *run, WeftError *err)
{
    WeftIslands *islands = run->batches->islands;
    if (!islands)
        return WEFT_OK;
    const WeftNetworkDesc desc = {.threads = graph->desc.threads, .log = graph->log};
    const WeftStatus status = weft_network_create(&desc, &run->network, err);
    return status == WEFT_OK ? weft_islands_add(islands, run->network, run->streams, err) : status;
}

void weft_run_destroy(WeftRun *run)
{
    if (!run)
        return;
    weft_network_destroy(run->network);
    weft_frame_capture_destroy(run->capture);
    for (WeftBatch *batch = run->batches; batch; batch = batch->next) {
        weft_islands_destroy(batch->islands);
        weft_blueprint_release(&batch->blueprint);
    }
    weft_board_release(&run->board);
    weft_names_release(&run->feed_names);
    weft_checked_release(&run->checked);
    free(run->streams);
    free(run);
}

/* If the run has just ended, it takes no node, and the batch is refused like a faulty one. */
static WeftStatus join_run(const Assembly *assembly, bool *has_joined, WeftError *err)
{
    WeftNetwork *network = assembly->run->network;
    weft_network_hold(network);
    const size_t count = weft_network_node_count(network);
    const WeftStatus status = add_nodes(assembly, err);
    *has_joined = status == WEFT_OK || weft_network_node_count(network) > count;
    if (status != WEFT_OK && *has_joined)
        weft_network_cancel(network); /* What is half wired must not run. */
    weft_network_release(network);
    return status;
}

WeftStatus weft_run_extend(WeftGraph *graph, WeftBlueprint *blueprint, WeftError *err)
{
    WeftRun *run = graph->run;
    WeftBatch *batch = WEFT_NEW(&run->checked.arena, WeftBatch, 1);
    WeftStatus status = batch ? weft_run_health(graph, err) : weft_fail_memory(err);
    if (!batch || status != WEFT_OK) {
        weft_blueprint_release(blueprint);
        return status;
    }
    *batch = (WeftBatch){.next = run->batches, .blueprint = *blueprint};
    *blueprint = (WeftBlueprint){0};
    batch->blueprint.handler = graph->blueprint.handler;

    Assembly assembly = {graph, run, batch, &batch->blueprint,
                         .from = weft_checked_mark(&run->checked)};
    const WeftCheckDesc desc = {&batch->blueprint, &graph->finder, graph->log};
    status =
        prepare(&assembly, weft_checked_extend(&run->checked, &desc, &assembly.faults), false, err);
    bool has_joined = false;
    if (status == WEFT_OK)
        status = join_run(&assembly, &has_joined, err);
    if (has_joined) {
        run->batches = batch;
        return status;
    }
    weft_islands_destroy(batch->islands);
    weft_checked_undo(&run->checked, assembly.from);
    weft_blueprint_release(&batch->blueprint);
    return status;
}
