/* The life of a hosted node: waiting for what it needs, open, process and close. */
#include "graph/app/host.h"

#include <stdlib.h>

static size_t port_count(const WeftHost *host, WeftPortKind kind)
{
    return host->context.node->written->ports[kind].count;
}

static WeftStatus blame(const WeftHost *host, WeftStatus status, WeftError *err)
{
    return status == WEFT_OK ? WEFT_OK
                             : weft_fail_within(err, status, "%s", host->context.node->name);
}

void weft_host_settle(WeftBoard *board, WeftSlot *slot)
{
    weft_monitor_lock(board->monitor);
    slot->is_settled = true;
    for (; slot->waiters; slot->waiters = slot->waiters->next_waiter) {
        slot->waiters->is_waiting = false;
        weft_node_poke(slot->waiters->node);
    }
    weft_monitor_unlock(board->monitor);
}

static void settle_all(WeftHost *host, WeftPortKind kind)
{
    for (size_t i = 0; i < port_count(host, kind); i++)
        weft_host_settle(host->board, &host->context.node->wires[kind][i]->slot);
}

/* With the board's lock. As in MediaPipe, a node opens after the producers of its inputs, since
 * they may set headers. */
static WeftWire *find_unsettled(const WeftHost *host, WeftPortKind kind)
{
    const WeftCheckedNode *node = host->context.node;
    for (size_t i = 0; i < port_count(host, kind); i++) {
        WeftWire *wire = node->wires[kind][i];
        if (!wire->slot.is_settled && !node->written->ports[kind].items[i].back_edge &&
            wire->producer && !wire->producer->type->is_media)
            return wire;
    }
    return NULL;
}

static WeftStatus pause_for(WeftHost *host, const WeftWire *wire, bool is_side, WeftError *err)
{
    WeftText text = {0};
    weft_text_printf(&text, "the %s '%s', from the node '%s'",
                     is_side ? "side packet" : "header of the stream", wire->name,
                     wire->producer->name);
    const WeftStatus status = text.failed ? weft_fail_memory(err) : WEFT_OK;
    if (status == WEFT_OK)
        weft_node_pause(host->node, text.data);
    weft_text_release(&text);
    return status;
}

static WeftStatus check_side_inputs(const WeftHost *host, WeftError *err)
{
    const WeftCheckedNode *node = host->context.node;
    for (size_t i = 0; i < port_count(host, WEFT_SIDE_INPUT); i++) {
        const WeftWire *wire = node->wires[WEFT_SIDE_INPUT][i];
        const WeftPortDesc *rule = node->rules[WEFT_SIDE_INPUT][i];
        const WeftPacket *packet = wire->slot.packet;
        if (!packet && wire->producer && !rule->optional)
            return weft_fail(err, WEFT_FAILED,
                             "cannot open, since the node '%s' closed without making the side "
                             "packet '%s'",
                             wire->producer->name, wire->name);
        if (packet && rule->type && !weft_packet_is(packet, rule->type, NULL))
            return weft_fail(err, WEFT_INVALID, "needs %s, but the side packet '%s' holds %s",
                             rule->type, wire->name, weft_packet_type(packet));
    }
    return WEFT_OK;
}

static WeftStatus open_now(WeftHost *host, WeftError *err)
{
    const WeftNodeTypeDesc *type = &host->context.node->type->desc;
    WeftStatus status = check_side_inputs(host, err);
    if (status != WEFT_OK)
        return status;
    weft_context_enter(&host->context, WEFT_PHASE_OPEN, err);
    status = type->open ? type->open(&host->context, host->state, err) : WEFT_OK;
    host->is_open = status == WEFT_OK;
    status = weft_context_leave(&host->context, status, err);
    if (status != WEFT_OK)
        return status;
    settle_all(host, WEFT_OUTPUT);
    if (host->input_count == 0 && host->output_count == 0 &&
        !host->context.node->has_spare[WEFT_OUTPUT])
        weft_node_finish(host->node);
    return WEFT_OK;
}

static WeftStatus try_to_open(WeftHost *host, WeftError *err)
{
    weft_monitor_lock(host->board->monitor);
    WeftWire *side = find_unsettled(host, WEFT_SIDE_INPUT);
    WeftWire *awaited = side ? side : find_unsettled(host, WEFT_INPUT);
    if (awaited && !host->is_waiting) {
        host->is_waiting = true;
        host->next_waiter = awaited->slot.waiters;
        awaited->slot.waiters = host;
    }
    weft_monitor_unlock(host->board->monitor);
    return blame(host, awaited ? pause_for(host, awaited, side != NULL, err) : open_now(host, err),
                 err);
}

static WeftStatus close_now(WeftHost *host, WeftError *err)
{
    const WeftNodeTypeDesc *type = &host->context.node->type->desc;
    WeftStatus status = WEFT_OK;
    host->has_closed = true;
    if (host->is_open && type->close) {
        weft_context_enter(&host->context, WEFT_PHASE_CLOSE, err);
        status = type->close(&host->context, host->state, err);
        status = weft_context_leave(&host->context, status, err);
    }
    host->is_open = false;
    return blame(host, status, err);
}

static WeftStatus host_flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)node;
    (void)step;
    return close_now(self, err);
}

/* If the node is still open, the run has failed, and that first failure is the one to report. */
static void wind_up(WeftHost *host)
{
    WeftError err;
    host->drops_packets = true;
    if (!host->has_closed && close_now(host, &err) != WEFT_OK)
        weft_log(host->context.log, WEFT_LOG_DEBUG, "%s", err.message);
    weft_host_serve_resets(host, NULL);
}

static void host_close(WeftNode *node, void *self)
{
    wind_up(self);
    if (weft_atomic_load(weft_node_cancel_flag(node)))
        return;
    settle_all(self, WEFT_OUTPUT);
    settle_all(self, WEFT_SIDE_OUTPUT);
}

static WeftStatus host_open(WeftNode *node, void *self, WeftError *err)
{
    WeftHost *host = self;
    host->context.log = weft_node_log(node);
    const WeftStatus status = try_to_open(host, err);
    if (status != WEFT_OK)
        wind_up(host); /* The network closes only what opened. */
    return status;
}

static WeftStatus host_poked(WeftNode *node, void *self, WeftError *err)
{
    (void)node;
    WeftHost *host = self;
    const WeftStatus status = blame(host, weft_host_serve_resets(host, err), err);
    return status != WEFT_OK || host->is_open || host->has_closed ? status : try_to_open(host, err);
}

/* `time` is an ordinary one, or just outside them, and the result is an ordinary one. */
static int64_t shift(int64_t time, int64_t offset)
{
    if (offset >= 0)
        return time > WEFT_TIME_MAX - offset ? WEFT_TIME_MAX : time + offset;
    return time < WEFT_TIME_MIN - offset ? WEFT_TIME_MIN : time + offset;
}

/* The end of the inputs moves no bound, so that `close` can still emit. */
WEFT_RARE static void apply_offset(WeftHost *host, const WeftStep *step)
{
    int64_t next = INT64_MAX;
    if (host->is_one_set && step->key < WEFT_TIME_MAX)
        next = step->key + 1;
    for (size_t i = 0; !host->is_one_set && i < host->input_count; i++)
        next = WEFT_MIN(next, step->bounds[i]);
    if (next < WEFT_TIME_MIN || next > WEFT_TIME_MAX)
        return;
    const int64_t bound = next == WEFT_TIME_MIN ? next : shift(next, host->timing.offset);
    for (size_t i = 0; i < host->output_count; i++)
        if (bound > host->outputs[i].bound)
            weft_host_advance(host, i, bound);
}

WEFT_RARE static WeftStatus check_inputs(const WeftHost *host, const WeftStep *step, WeftError *err)
{
    const WeftCheckedNode *node = host->context.node;
    for (size_t i = 0; i < host->input_count; i++) {
        const char *type = node->rules[WEFT_INPUT][i]->type;
        if (type && step->packets[i] && !weft_packet_is(step->packets[i], type, NULL))
            return weft_fail(err, WEFT_INVALID, "needs %s, but the stream '%s' gave %s", type,
                             node->wires[WEFT_INPUT][i]->name, weft_packet_type(step->packets[i]));
    }
    return WEFT_OK;
}

static inline WeftStatus call_process(WeftHost *host, const WeftStep *step, WeftError *err)
{
    host->step = step;
    weft_context_enter(&host->context, WEFT_PHASE_PROCESS, err);
    WeftStatus status = host->process(&host->context, host->state, err);
    status = weft_context_leave(&host->context, status, err);
    host->step = NULL;
    if (status != WEFT_END)
        return blame(host, status, err);
    if (host->input_count)
        weft_atomic_store(&host->board->stopping, 1);
    weft_node_finish(host->node);
    return WEFT_OK;
}

static WeftStatus host_process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    WeftHost *host = self;
    WeftStatus status = WEFT_OK;
    if (host->input_count == 0 && !host->context.node->has_spare[WEFT_INPUT]) {
        if (!weft_atomic_load(&host->board->stopping))
            return call_process(host, step, err);
        weft_node_finish(node);
        return WEFT_OK;
    }
    if (host->checks_inputs)
        status = blame(host, check_inputs(host, step, err), err);
    if (status == WEFT_OK && (step->packet || host->timing.process_bounds)) {
        host->time = step->packet ? step->key : WEFT_MIN(step->key, WEFT_TIME_MAX);
        status = call_process(host, step, err);
    }
    if (host->timing.has_offset)
        apply_offset(host, step);
    return status;
}

static size_t host_select(const WeftPacket *control)
{
    int64_t choice;
    const bool is_int = weft_packet_get_int(control, &choice, NULL) == WEFT_OK;
    return is_int && choice >= 0 && choice <= INT32_MAX ? (size_t)choice : SIZE_MAX;
}

static void host_destroy(void *self)
{
    WeftHost *host = self;
    host->has_closed = true;
    weft_host_serve_resets(host, NULL);
    free(host->own_options_text);
    json_decref(host->own_options);
}

static const WeftNodeClass host_class = {.name = "node",
                                         .open = host_open,
                                         .process = host_process,
                                         .input_ended = host_process,
                                         .select = host_select,
                                         .poked = host_poked,
                                         .flush = host_flush,
                                         .close = host_close,
                                         .destroy = host_destroy};

static WeftHost *make_host(const WeftHostDesc *desc)
{
    const WeftCheckedNode *node = desc->node;
    const size_t output_count = node->written->ports[WEFT_OUTPUT].count;
    WeftHost *host = WEFT_NEW(desc->arena, WeftHost, 1);
    WeftOutflow *outputs = WEFT_NEW(desc->arena, WeftOutflow, output_count);
    void *state = weft_arena_alloc(desc->arena, node->type->desc.state_size, 1);
    if (!host || !outputs || !state)
        return NULL;
    *host = (WeftHost){
        .context = {.node = node, .options = node->options, .options_text = node->options_text},
        .time = WEFT_TIME_UNSET,
        .outputs = outputs,
        .input_count = node->written->ports[WEFT_INPUT].count,
        .output_count = output_count,
        .side_input_count = node->written->ports[WEFT_SIDE_INPUT].count,
        .process = node->type->desc.process,
        .state = state,
        .timing = node->timing,
        .board = desc->board};
    for (size_t i = 0; i < output_count; i++)
        outputs[i] = weft_outflow_begin(node->wires[WEFT_OUTPUT][i]);
    for (size_t i = 0; i < host->input_count; i++)
        host->checks_inputs |=
            node->rules[WEFT_INPUT][i]->type && !node->wires[WEFT_INPUT][i]->type;
    return host;
}

/* Only sets give steps on bounds, so immediate inputs that need them are each a set. */
static void describe_line_up(WeftHost *host, WeftNodeDesc *desc, WeftNodeInputDesc *inputs)
{
    const WeftCheckedNode *node = host->context.node;
    const WeftHandler *handler = &node->handler;
    const bool is_immediate = handler->kind == WEFT_HANDLER_IMMEDIATE;
    /* Sets go in order of time, which could starve a task module's input: its times are unrelated.
     */
    const bool takes_turns = node->has_spare[WEFT_OUTPUT];
    desc->steps_on_bounds = node->timing.has_offset || node->timing.process_bounds;
    for (size_t i = 0; i < host->input_count; i++) {
        const WeftLink *link = &node->written->ports[WEFT_INPUT].items[i];
        inputs[i] =
            (WeftNodeInputDesc){link->back_edge, is_immediate ? (uint32_t)i : link->sync_set};
    }
    if (is_immediate)
        desc->line_up =
            desc->steps_on_bounds && !takes_turns ? WEFT_LINE_UP_SETS : WEFT_LINE_UP_ARRIVAL;
    else if (handler->kind == WEFT_HANDLER_SYNC_SETS)
        desc->line_up = WEFT_LINE_UP_SETS;
    else if (handler->kind == WEFT_HANDLER_MUX)
        desc->line_up = WEFT_LINE_UP_MUX;
    if (handler->kind == WEFT_HANDLER_FIXED_SIZE) {
        desc->drop_at = handler->trigger_size;
        desc->keep = handler->target_size;
        desc->fixed_min_size = handler->fixed_min_size;
    }
    host->is_one_set = desc->line_up != WEFT_LINE_UP_SETS;
}

static WeftStatus add_node(const WeftHostDesc *desc, WeftHost *host, WeftError *err)
{
    WeftArena *scratch = desc->scratch;
    WeftCheckedNode *node = desc->node;
    const size_t input_count = host->input_count + node->has_spare[WEFT_INPUT];
    const size_t output_count = host->output_count + node->has_spare[WEFT_OUTPUT];
    WeftStream **inputs = WEFT_NEW(scratch, WeftStream *, input_count);
    WeftNodeInputDesc *input_descs = WEFT_NEW(scratch, WeftNodeInputDesc, input_count);
    WeftStreamDesc *outputs = WEFT_NEW(scratch, WeftStreamDesc, output_count);
    if (!inputs || !input_descs || !outputs)
        return weft_fail_memory(err);
    for (size_t i = 0; i < host->input_count; i++)
        inputs[i] = desc->streams[node->wires[WEFT_INPUT][i]->index];
    for (size_t i = 0; i < host->output_count; i++)
        outputs[i] = (WeftStreamDesc){.time_base = WEFT_MICROSECONDS,
                                      .name = node->wires[WEFT_OUTPUT][i]->name};
    if (node->has_spare[WEFT_OUTPUT])
        outputs[host->output_count].time_base = WEFT_MICROSECONDS;
    WeftNodeDesc node_desc = {.kind = &host_class,
                              .self = host,
                              .name = node->name,
                              .inputs = inputs,
                              .input_count = input_count,
                              .outputs = outputs,
                              .output_count = output_count,
                              .input_descs = input_descs,
                              .has_effects = true,
                              .tracks_bounds = true};
    describe_line_up(host, &node_desc, input_descs);
    return weft_network_add(desc->network, &node_desc, &host->node, err);
}

WeftStatus weft_host_add(const WeftHostDesc *desc, WeftError *err)
{
    WeftHost *host = make_host(desc);
    if (!host)
        return weft_fail_memory(err);
    const WeftStatus status = add_node(desc, host, err);
    if (status != WEFT_OK)
        return status;
    desc->node->host = host;
    for (size_t i = 0; i < host->output_count; i++)
        desc->streams[host->outputs[i].wire->index] = weft_node_output(host->node, i);
    return WEFT_OK;
}

WeftStatus weft_host_connect(WeftHost *host, WeftStream *const *streams, WeftError *err)
{
    WeftWire *const *wires = host->context.node->wires[WEFT_INPUT];
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < host->input_count && status == WEFT_OK; i++)
        if (!weft_node_input(host->node, i))
            status = weft_network_connect(host->node, i, streams[wires[i]->index], err);
    return status;
}
