/* What a hosted node may call while it runs. */
#include "graph/app/host.h"

/* NULL in `contract`, which has no host. */
static const WeftHost *host_of(const WeftContext *context)
{
    return context->phase & WEFT_PHASES_RUNNING ? (const WeftHost *)context : NULL;
}

static WeftWire *wire_of(const WeftContext *context, WeftPortKind kind, size_t port)
{
    const WeftCheckedNode *node = context->node;
    return port < node->written->ports[kind].count ? node->wires[kind][port] : NULL;
}

WeftNode *weft_context_node(const WeftContext *context)
{
    return ((const WeftHost *)context)->node;
}

const WeftStep *weft_context_step(const WeftContext *context)
{
    return ((const WeftHost *)context)->step;
}

const struct WeftTaskHome *weft_context_home(const WeftContext *context)
{
    return ((const WeftHost *)context)->board->task_home;
}

int64_t weft_context_time(const WeftContext *context)
{
    return context->phase == WEFT_PHASE_PROCESS ? host_of(context)->time : WEFT_TIME_UNSET;
}

WeftPacket *weft_context_input(const WeftContext *context, size_t port)
{
    const WeftHost *host = context->phase == WEFT_PHASE_PROCESS ? host_of(context) : NULL;
    return host && port < host->input_count ? host->step->packets[port] : NULL;
}

WeftPacket *weft_context_side_input(const WeftContext *context, size_t port)
{
    const WeftWire *wire = host_of(context) ? wire_of(context, WEFT_SIDE_INPUT, port) : NULL;
    return wire ? wire->slot.packet : NULL; /* Settled before the node opened. */
}

WeftPacket *weft_context_header(const WeftContext *context, size_t port)
{
    const WeftHost *host = host_of(context);
    const WeftWire *wire = host ? wire_of(context, WEFT_INPUT, port) : NULL;
    return wire ? weft_board_read(host->board, &wire->slot) : NULL;
}

int64_t weft_context_input_bound(const WeftContext *context, size_t port)
{
    const WeftHost *host = host_of(context);
    if (context->phase == WEFT_PHASE_CLOSE || !wire_of(context, WEFT_INPUT, port))
        return INT64_MAX;
    return host && host->step ? WEFT_MAX(host->step->bounds[port], WEFT_TIME_PRE_STREAM)
                              : WEFT_TIME_PRE_STREAM;
}

int weft_context_cancelled(const WeftContext *context)
{
    const WeftHost *host = host_of(context);
    return host && weft_atomic_load(weft_node_cancel_flag(host->node));
}

static WeftStatus check_port(WeftContext *context, unsigned phases, const char *function,
                             WeftPortKind kind, size_t port, WeftError *err)
{
    if (!(context->phase & phases))
        return weft_context_refuse_phase(context, function, err);
    if (wire_of(context, kind, port))
        return WEFT_OK;
    if (port == WEFT_NO_PORT)
        return weft_context_refuse(context, err, WEFT_INVALID,
                                   "%s() was given WEFT_NO_PORT\n"
                                   "hint: use an optional %s only if the graph has it",
                                   function, weft_port_kind_name(kind));
    return weft_context_refuse(
        context, err, WEFT_INVALID, "%s() was given the %s %zu, but the node has only %zu",
        function, weft_port_kind_name(kind), port, context->node->written->ports[kind].count);
}

/* The graph holds a side packet once, and again if the program set it. */
static bool is_borrowed_side(const WeftHost *host, const WeftPacket *packet)
{
    for (size_t i = 0; i < host->side_input_count; i++) {
        const WeftWire *wire = host->context.node->wires[WEFT_SIDE_INPUT][i];
        if (wire->slot.packet == packet)
            return weft_atomic_load(&packet->references) <= (wire->producer ? 1 : 2);
    }
    return false;
}

/* Whether the only references are the graph's, so that the caller has none to give. */
static bool is_borrowed(const WeftHost *host, const WeftPacket *packet)
{
    if (!host || !packet)
        return false;
    if (host->step && weft_atomic_load(&packet->references) == 1)
        for (size_t i = 0; i < host->input_count; i++)
            if (host->step->packets[i] == packet)
                return true;
    return is_borrowed_side(host, packet);
}

static WeftStatus refuse_borrowed(WeftContext *context, const char *function, WeftError *err)
{
    return weft_context_refuse(
        context, err, WEFT_INVALID,
        "%s() takes a reference, but was given an input, which is only lent\n"
        "hint: pass weft_packet_ref(input)",
        function);
}

void weft_host_advance(WeftHost *host, size_t port, int64_t bound)
{
    WeftOutflow *flow = &host->outputs[port];
    if (bound <= flow->bound || host->drops_packets)
        return;
    flow->bound = bound > WEFT_TIME_POST_STREAM ? INT64_MAX : bound;
    if (flow->bound == INT64_MAX)
        weft_node_end_output(host->node, port);
    else
        weft_node_advance(host->node, port, bound);
}

/* The network takes the packet's reference. */
static WeftStatus deliver(WeftHost *host, size_t port, WeftPacket *packet, WeftError *err)
{
    if (weft_node_emit(host->node, port, packet, err) == WEFT_OK)
        return WEFT_OK;
    return weft_context_refuse(&host->context, err, WEFT_NO_MEMORY, "out of memory");
}

/* An unordered packet keeps its time, and gets the nearest key that is in order. */
static WeftStatus emit_unordered(WeftHost *host, size_t port, WeftPacket *packet, int64_t time,
                                 WeftError *err)
{
    const bool is_ordinary = time >= WEFT_TIME_MIN && time < WEFT_TIME_MAX / 2;
    const int64_t key = weft_node_next_key(host->node, port, is_ordinary ? time : WEFT_NO_TIME);
    return deliver(host, port, weft_packet_stamp(packet, time, key), err);
}

WEFT_RARE static WeftStatus emit_with_care(WeftContext *context, size_t port, WeftPacket *packet,
                                           int64_t time, WeftError *err)
{
    WeftHost *host = (WeftHost *)context;
    WeftError said;
    WeftStatus status =
        check_port(context, WEFT_PHASES_RUNNING, "weft_context_emit", WEFT_OUTPUT, port, err);
    if (status == WEFT_OK && !host->drops_packets) {
        status =
            weft_outflow_check(&host->outputs[port], packet, time, host->timing.unordered, &said);
        if (status != WEFT_OK)
            weft_context_refuse(context, err, status, "%s", said.message);
    }
    if (status != WEFT_OK || host->drops_packets) {
        weft_packet_unref(packet);
        return status;
    }
    if (host->timing.unordered)
        return emit_unordered(host, port, packet, time, err);
    host->outputs[port].last = time;
    status = deliver(host, port, weft_packet_stamp(packet, time, time), err);
    weft_host_advance(host, port, weft_time_is_final(time) ? INT64_MAX : time + 1);
    return status;
}

WeftStatus weft_context_emit(WeftContext *context, size_t port, WeftPacket *packet, int64_t time,
                             WeftError *err)
{
    if (context->phase != WEFT_PHASE_PROCESS)
        return is_borrowed(host_of(context), packet)
                   ? refuse_borrowed(context, __func__, err)
                   : emit_with_care(context, port, packet, time, err);
    WeftHost *host = (WeftHost *)context;
    if (is_borrowed(host, packet))
        return refuse_borrowed(context, __func__, err);
    if (port >= host->output_count || host->timing.unordered ||
        !weft_outflow_is_plain(&host->outputs[port], packet, time))
        return emit_with_care(context, port, packet, time, err);
    host->outputs[port].last = time;
    host->outputs[port].bound = time + 1;
    const bool is_stamped = packet->key == time && packet->time == time;
    return deliver(host, port, is_stamped ? packet : weft_packet_stamp(packet, time, time), err);
}

void weft_context_advance(WeftContext *context, size_t port, int64_t bound)
{
    if (check_port(context, WEFT_PHASES_RUNNING, __func__, WEFT_OUTPUT, port, NULL) == WEFT_OK)
        weft_host_advance((WeftHost *)context, port, bound);
}

void weft_context_finish(WeftContext *context)
{
    if (context->phase & (WEFT_PHASE_OPEN | WEFT_PHASE_PROCESS))
        weft_node_finish(((WeftHost *)context)->node);
    else
        weft_context_refuse_phase(context, __func__, NULL);
}

/* Takes the reference only if it succeeds. */
static WeftStatus post(WeftContext *context, WeftPortKind kind, size_t port, WeftPacket *packet,
                       WeftError *err)
{
    WeftWire *wire = wire_of(context, kind, port);
    const char *noun = kind == WEFT_OUTPUT ? "header of the stream" : "side packet";
    if (!packet)
        return weft_context_refuse(context, err, WEFT_NO_MEMORY,
                                   "the %s '%s' is NULL: memory ran out, or it came from an input "
                                   "that has none",
                                   noun, wire->name);
    if (kind == WEFT_SIDE_OUTPUT && wire->type && !weft_packet_is(packet, wire->type, NULL))
        return weft_context_refuse(context, err, WEFT_INVALID,
                                   "cannot set the side packet '%s' to %s, since it must be %s",
                                   wire->name, weft_packet_type(packet), wire->type);
    if (!weft_board_write(host_of(context)->board, &wire->slot, packet))
        return weft_context_refuse(context, err, WEFT_INVALID, "the %s '%s' is already set", noun,
                                   wire->name);
    return WEFT_OK;
}

WeftStatus weft_context_set_header(WeftContext *context, size_t port, WeftPacket *packet,
                                   WeftError *err)
{
    if (is_borrowed(host_of(context), packet))
        return refuse_borrowed(context, __func__, err);
    WeftStatus status = check_port(context, WEFT_PHASE_OPEN, __func__, WEFT_OUTPUT, port, err);
    if (status == WEFT_OK)
        status = post(context, WEFT_OUTPUT, port, packet, err);
    if (status != WEFT_OK)
        weft_packet_unref(packet);
    return status;
}

WeftStatus weft_context_set_side_output(WeftContext *context, size_t port, WeftPacket *packet,
                                        WeftError *err)
{
    const WeftHost *host = host_of(context);
    if (is_borrowed(host, packet))
        return refuse_borrowed(context, __func__, err);
    WeftStatus status =
        check_port(context, WEFT_PHASES_RUNNING, __func__, WEFT_SIDE_OUTPUT, port, err);
    if (status == WEFT_OK)
        status = post(context, WEFT_SIDE_OUTPUT, port, packet, err);
    if (status != WEFT_OK)
        weft_packet_unref(packet);
    else if (!host->drops_packets)
        weft_host_settle(host->board, &wire_of(context, WEFT_SIDE_OUTPUT, port)->slot);
    return status;
}

WeftStatus weft_context_count(WeftContext *context, const char *name, int64_t amount,
                              WeftError *err)
{
    if (!host_of(context))
        return weft_context_refuse_phase(context, __func__, err);
    if (!name)
        return weft_context_refuse(context, err, WEFT_INVALID, "a counter needs a name");
    WeftHost *host = (WeftHost *)context;
    if (!weft_board_count(host->board, &host->counters, context->node->name, name, amount))
        return weft_context_refuse(context, err, WEFT_NO_MEMORY, "out of memory");
    return WEFT_OK;
}
