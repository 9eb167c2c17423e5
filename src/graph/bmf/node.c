#include "graph/bmf/node.h"

#include <inttypes.h>
#include <string.h>

#include "graph/app/context.h"
#include "graph/bmf/added.h"

/* A module that has nothing to take and does nothing is waiting for work of its own. */
#define IDLE_PAUSE_NS INT64_C(1000000)
#define IDLE_WARNING_NS INT64_C(10000000000)

static size_t queue_of(const WeftLink *link)
{
    return link->tag[0] ? strcmp(link->tag, "AUDIO") == 0 : link->index;
}

static const WeftLinks *links_of(const WeftContext *context, WeftPortKind kind)
{
    return &weft_context_written(context)->ports[kind];
}

static WeftStatus declare_ports(WeftContext *context, WeftPortKind kind, WeftError *err)
{
    static const char *const tags[] = {"", "VIDEO", "AUDIO"};
    for (size_t i = 0; i < WEFT_COUNT(tags); i++)
        weft_context_declare(context, &(WeftPortDesc){.struct_size = sizeof(WeftPortDesc),
                                                      .kind = kind,
                                                      .tag = tags[i],
                                                      .optional = 1,
                                                      .repeated = i == 0});
    const size_t untagged = weft_context_port_count(context, kind, "");
    if (untagged == 0 || untagged == weft_context_port_count(context, kind, NULL))
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID,
                     "some of its %s have a tag and some have none\n"
                     "hint: a task module's ports are all untagged, or are VIDEO and AUDIO",
                     kind == WEFT_INPUT ? "inputs" : "outputs");
}

/* A silent input would hold back a node that lines packets up by time, or that ends a cycle. */
static bool can_gain_inputs(const WeftBlueprintNode *written)
{
    const WeftLinks *inputs = &written->ports[WEFT_INPUT];
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].back_edge)
            return false;
    return inputs->count > 0 && (written->handler.kind == WEFT_HANDLER_UNSTATED ||
                                 written->handler.kind == WEFT_HANDLER_IMMEDIATE);
}

WeftStatus weft_task_node_contract(WeftContext *context, WeftError *err)
{
    weft_context_set_timing(context, &(WeftTimingDesc){.struct_size = sizeof(WeftTimingDesc),
                                                       .inputs = WEFT_INPUTS_IMMEDIATE,
                                                       .process_bounds = 1,
                                                       .unordered = 1});
    if (can_gain_inputs(weft_context_written(context)))
        weft_context_keep_spare(context, WEFT_INPUT);
    weft_context_keep_spare(context, WEFT_OUTPUT);
    const WeftStatus status = declare_ports(context, WEFT_INPUT, err);
    return status == WEFT_OK ? declare_ports(context, WEFT_OUTPUT, err) : status;
}

static WeftTaskPorts *ports_of(WeftTask *task, WeftPortKind kind)
{
    return kind == WEFT_INPUT ? &task->inputs : &task->outputs;
}

static WeftStatus grow(const WeftContext *context, WeftTaskNode *node, WeftError *err)
{
    WeftTask *task = node->manager.task;
    const WeftAtomic *added = context->node->added;
    const size_t inputs = node->written[WEFT_INPUT] + (size_t)weft_atomic_load(&added[WEFT_INPUT]);
    const size_t outputs =
        node->written[WEFT_OUTPUT] + (size_t)weft_atomic_load(&added[WEFT_OUTPUT]);
    if (weft_manager_grow(&node->manager, inputs) &&
        (outputs == task->outputs.count || weft_task_ports_resize(&task->outputs, outputs)))
        return WEFT_OK;
    return weft_fail_memory(err);
}

static WeftStatus make_queues(const WeftContext *context, WeftTaskNode *node, WeftError *err)
{
    WeftTask *task = node->manager.task;
    bool lacks_video[2];
    for (int kind = WEFT_INPUT; kind <= WEFT_OUTPUT; kind++) {
        const WeftLinks *links = links_of(context, kind);
        lacks_video[kind] = links->count == 1 && queue_of(&links->items[0]) == 1;
        node->written[kind] = links->count + lacks_video[kind];
        (void)weft_task_ports_resize(ports_of(task, kind), 0);
    }
    const WeftStatus status = grow(context, node, err);
    if (status == WEFT_OK && lacks_video[WEFT_INPUT])
        weft_manager_end(&node->manager, 0, false);
    if (status == WEFT_OK && lacks_video[WEFT_OUTPUT])
        task->outputs.queues[0].is_absent = true;
    return status;
}

/* Times begin again with each job, so they cannot line its inputs up. One input needs no manager.
 */
static WeftStatus check_server(WeftTaskNode *node, WeftError *err)
{
    if (node->manager.kind != WEFT_MANAGER_NONE && node->written[WEFT_INPUT] > 1)
        return weft_fail(err, WEFT_INVALID,
                         "in Server mode, inputs cannot be lined up by time\n"
                         "hint: set its input_manager to \"server\"");
    node->manager.kind = WEFT_MANAGER_NONE;
    return WEFT_OK;
}

static bool is_wanted(const WeftContext *context)
{
    for (size_t port = 0; port <= links_of(context, WEFT_OUTPUT)->count; port++)
        if (weft_node_wanted(weft_context_node(context), port))
            return true;
    return false;
}

static void release(const WeftContext *context, WeftTaskNode *node)
{
    const WeftTaskType *type = weft_context_user(context);
    weft_manager_release(&node->manager);
    if (type->premade)
        weft_task_module_return(type->premade);
    else
        weft_task_release(&node->own);
}

WeftStatus weft_task_node_open(WeftContext *context, void *state, WeftError *err)
{
    WeftTaskNode *node = state;
    const WeftTaskType *type = weft_context_user(context);
    if (type->premade && !weft_atomic_compare_exchange(&type->premade->is_in_use, 0, 1))
        return weft_fail(err, WEFT_INVALID,
                         "another node is running the module '%s'\n"
                         "hint: make one module for each node that runs at the same time",
                         type->desc.name);
    node->own.type = &type->desc;
    WeftTask *task = type->premade ? &type->premade->task : &node->own;
    const WeftTaskNotes *notes = &weft_context_written(context)->task;
    task->seat = (WeftTaskSeat){.name = weft_context_name(context),
                                .home = weft_context_home(context),
                                .notes = notes,
                                .cancel = weft_node_cancel_flag(weft_context_node(context))};
    node->manager = (WeftInputManager){.task = task, .kind = notes->manager};
    WeftStatus status = make_queues(context, node, err);
    if (status == WEFT_OK && task->seat.home->serves_jobs)
        status = check_server(node, err);
    if (status == WEFT_OK)
        status = type->premade ? weft_task_reset(task, err)
                               : weft_task_create(task, weft_context_options_json(context), err);
    if (status != WEFT_OK)
        release(context, node);
    /* The readers of a node that joins a run may have stopped before it opens. */
    node->was_wanted = links_of(context, WEFT_OUTPUT)->count > 0 &&
                       (notes->action == WEFT_ACTION_ADD || is_wanted(context));
    return status;
}

static bool is_cut_off(const WeftWire *wire)
{
    return wire->producer && weft_atomic_load(&wire->producer->is_cut_off);
}

static bool receive_added(WeftTaskNode *node, const WeftPacket *packet)
{
    const WeftEnvelope *envelope = weft_envelope_open(packet);
    const size_t queue = node->written[WEFT_INPUT] + envelope->queue;
    if (!envelope->packet)
        weft_manager_end(&node->manager, queue, envelope->was_removed);
    return !envelope->packet || weft_manager_receive(&node->manager, queue, envelope->packet);
}

static WeftStatus receive(const WeftContext *context, WeftTaskNode *node, WeftError *err)
{
    const WeftStep *step = weft_context_step(context);
    const WeftLinks *links = links_of(context, WEFT_INPUT);
    if (step->resumed)
        return WEFT_OK;
    bool fits = !step->packet || step->input < links->count || receive_added(node, step->packet);
    for (size_t port = 0; port < links->count && fits; port++) {
        const size_t queue = queue_of(&links->items[port]);
        WeftPacket *packet = weft_context_input(context, port);
        fits = !packet || weft_manager_receive(&node->manager, queue, packet);
        if (weft_context_input_bound(context, port) == INT64_MAX &&
            !node->manager.inputs[queue].has_ended)
            weft_manager_end(&node->manager, queue,
                             is_cut_off(context->node->wires[WEFT_INPUT][port]));
    }
    return fits ? WEFT_OK : weft_fail_memory(err);
}

/* An EOF ends its stream, except in a server, where the next job follows. A source has only one. */
static bool ends_stream(const WeftTask *task, const WeftPacket *packet)
{
    return weft_packet_is_eof(packet) && !(task->seat.home->serves_jobs && task->inputs.count > 0);
}

static WeftStatus send_outputs(WeftContext *context, WeftTaskNode *node, WeftError *err)
{
    WeftTask *task = node->manager.task;
    const WeftLinks *links = links_of(context, WEFT_OUTPUT);
    WeftStatus status = WEFT_OK;
    for (size_t port = 0; port < links->count; port++) {
        WeftTaskQueue *queue = &task->outputs.queues[queue_of(&links->items[port])];
        for (WeftPacket *packet; status == WEFT_OK && (packet = weft_task_queue_give(queue));) {
            if (ends_stream(task, packet)) {
                weft_packet_unref(packet);
                weft_context_advance(context, port, INT64_MAX);
            } else {
                status = weft_context_emit(context, port, packet, packet->time, err);
            }
        }
    }
    for (size_t i = node->written[WEFT_OUTPUT]; i < task->outputs.count; i++) {
        WeftEnvelope envelope = {.queue = i - node->written[WEFT_OUTPUT]};
        while (status == WEFT_OK &&
               (envelope.packet = weft_task_queue_give(&task->outputs.queues[i]))) {
            if (ends_stream(task, envelope.packet)) {
                weft_packet_unref(envelope.packet);
                envelope.packet = NULL;
            }
            status = weft_envelope_emit(weft_context_node(context), links->count, envelope, err);
        }
    }
    if (task->outputs.count > 0 && task->outputs.queues[0].is_absent)
        weft_task_queue_clear(&task->outputs.queues[0]);
    return status;
}

/* Packets that a module leaves waiting are beyond the scheduler's sight, so they are counted here.
 */
static WeftStatus check_memory(const WeftContext *context, const WeftTaskNode *node, WeftError *err)
{
    uint64_t total = 0;
    const size_t queue = weft_manager_fullest(&node->manager, &total);
    const uint64_t budget = node->manager.task->seat.home->memory;
    if (total <= budget)
        return WEFT_OK;
    const WeftLinks *links = links_of(context, WEFT_INPUT);
    const char *stream = "added by an update";
    for (size_t port = 0; port < links->count; port++)
        stream = queue_of(&links->items[port]) == queue ? links->items[port].name : stream;
    return weft_fail(err, WEFT_FAILED,
                     "the packets that wait on its input %zu (%s) have passed the memory budget of "
                     "%" PRIu64 " bytes\n"
                     "hint: send what the module waits for sooner, or raise the budget",
                     queue, stream, budget);
}

static void come_back(WeftContext *context, WeftTaskNode *node, bool was_busy)
{
    if (was_busy) {
        node->idle_since = 0;
        weft_node_again(weft_context_node(context));
        return;
    }
    const int64_t now = weft_clock_ns();
    node->idle_since = node->idle_since ? node->idle_since : now;
    if (now - node->idle_since > IDLE_WARNING_NS && !node->has_warned &&
        node->manager.task->inputs.count > 0) {
        node->has_warned = true;
        weft_context_log(context, WEFT_LOG_WARNING,
                         "its inputs have ended, but it does nothing and is not done\n"
                         "hint: return WEFT_END from 'process' after the last EOF");
    }
    weft_node_again_at(weft_context_node(context), now + IDLE_PAUSE_NS);
}

static WeftStatus run_module(WeftContext *context, WeftTaskNode *node, bool *moved, WeftError *err)
{
    WeftTask *task = node->manager.task;
    WeftStatus status = weft_manager_deliver(&node->manager, moved, err);
    if (status != WEFT_OK || task->is_done || !(*moved || weft_manager_is_spent(&node->manager)))
        return status;
    status = weft_task_process(task, err);
    return status == WEFT_OK ? send_outputs(context, node, err) : status;
}

static bool is_over(const WeftTaskNode *node)
{
    const WeftTask *task = node->manager.task;
    if (!task->seat.home->serves_jobs || task->inputs.count == 0)
        return task->is_done;
    return weft_manager_has_ended(&node->manager);
}

WeftStatus weft_task_node_process(WeftContext *context, void *state, WeftError *err)
{
    WeftTaskNode *node = state;
    WeftInputManager *manager = &node->manager;
    WeftTask *task = manager->task;
    const uint64_t moves = task->moves;
    /* As in BMF, a module stops once all that read it have, which is what ends an endless one. */
    const bool is_needed = !node->was_wanted || is_wanted(context);
    bool moved = false;
    WeftStatus status = grow(context, node, err);
    if (status == WEFT_OK && is_needed)
        status = receive(context, node, err);
    task->arrived = weft_context_step(context)->packet;
    if (status == WEFT_OK && is_needed)
        status = run_module(context, node, &moved, err);
    task->arrived = NULL;
    if (status == WEFT_OK && task->is_done && !is_over(node) && weft_manager_is_spent(manager)) {
        weft_manager_next_job(manager);
        status = weft_task_reset(task, err);
    }
    if (status != WEFT_OK)
        return status;
    node->has_finished = !is_needed || is_over(node);
    if (node->has_finished || weft_atomic_load(&context->node->is_removed)) {
        weft_context_finish(context);
        return WEFT_OK;
    }
    if (weft_manager_has_due(manager))
        come_back(context, node, true);
    else if (weft_manager_is_spent(manager))
        come_back(context, node, moved || task->moves != moves);
    return check_memory(context, node, err);
}

/* A node that is removed gets its EOFs, and one call in which to hand on what it holds. */
static WeftStatus take_leave(WeftContext *context, WeftTaskNode *node, WeftError *err)
{
    WeftTask *task = node->manager.task;
    if (node->has_finished || task->inputs.count == 0 || weft_context_cancelled(context))
        return WEFT_OK;
    for (size_t i = 0; i < task->inputs.count; i++)
        weft_manager_end(&node->manager, i, false);
    WeftStatus status = WEFT_OK;
    bool moved = false;
    do
        status = run_module(context, node, &moved, err);
    while (status == WEFT_OK && !task->is_done && weft_manager_has_due(&node->manager));
    return status;
}

WeftStatus weft_task_node_close(WeftContext *context, void *state, WeftError *err)
{
    const WeftStatus status = take_leave(context, state, err);
    release(context, state);
    return status;
}

WeftStatus weft_task_node_reset(WeftContext *context, void *state, WeftError *err)
{
    const WeftTaskNode *node = state;
    return weft_task_reconfigure(node->manager.task, weft_context_options_json(context), err);
}
