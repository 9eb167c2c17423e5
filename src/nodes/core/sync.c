/* Bringing streams to the same times. The rules are those of FFmpeg's filters of several inputs, so
 * that the same frames meet. Time moves on only when each input has shown what it gives next. */
#include <stdlib.h>

#include "base/memory.h"
#include "nodes/core/flow.h"

#define NEVER INT64_MAX

typedef struct Input {
    WeftPacket *current; /* NULL before its first packet, and once it has lapsed. */
    WeftPacket *next;
    int64_t current_time, next_time; /* In the clock's time base. */
    int64_t silent_until;            /* It has promised no packet before this; the same. */
    bool ended;
} Input;

typedef struct Sync {
    WeftSyncDesc desc;
    WeftRational clock, base; /* Times are compared in the first, and sent in the second. */
    int64_t sent;
    size_t count;
    Input inputs[];
} Sync;

WeftRational weft_time_base_common(WeftRational a, WeftRational b)
{
    const int64_t den = (int64_t)weft_rational_make(a.den, b.den).num * b.den;
    if (a.num == b.num && a.den == b.den)
        return a;
    return den < 500000 ? (WeftRational){a.num / weft_rational_make(a.num, b.num).num, (int32_t)den}
                        : (WeftRational){1, 1000000};
}

static bool is_spent(const Input *input)
{
    return input->ended && !input->next;
}

/* Whether the input's packets set times now. */
static bool leads(const Sync *sync, size_t i)
{
    return !sync->desc.has_main || i == 0 || (is_spent(sync->inputs) && !sync->desc.side_lapses);
}

/* When the input next changes. One that does not last for ever ends a tick after its last time. */
static int64_t next_change(const Sync *sync, size_t i)
{
    const Input *input = &sync->inputs[i];
    if (input->next)
        return input->next_time;
    const bool lapses = sync->desc.shortest || (i > 0 && sync->desc.side_lapses);
    return lapses && input->current ? input->current_time + 1 : NEVER;
}

static WeftStatus send(WeftNode *node, Sync *sync, int64_t now, WeftError *err)
{
    const size_t needed = sync->desc.has_main ? 1 : sync->count;
    WeftTiming timing = {weft_time_rescale(now, sync->clock, sync->base, WEFT_ROUND_NEAREST), 0};
    for (size_t i = 0; i < needed; i++) {
        if (!sync->inputs[i].current)
            return WEFT_OK;
        const int64_t duration = weft_time_rescale(
            weft_packet_timing(sync->inputs[i].current).duration,
            weft_stream_time_base(weft_node_input(node, i)), sync->base, WEFT_ROUND_NEAREST);
        if (duration > 0 && (!timing.duration || duration < timing.duration))
            timing.duration = duration;
    }
    /* A faster side input has times that the main one's time base cannot tell apart. */
    if (timing.time <= sync->sent && sync->desc.has_main && sync->inputs[0].current_time != now)
        return WEFT_OK;
    sync->sent = weft_node_next_key(node, 0, timing.time);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < sync->count && status == WEFT_OK; i++) {
        const WeftPacket *packet = sync->inputs[i].current;
        if (packet)
            status = weft_node_emit(node, i, weft_packet_retime(packet, timing, sync->sent), err);
        else
            weft_node_advance(node, i, sync->sent + 1);
    }
    return status;
}

static bool is_known(const Sync *sync, size_t i)
{
    const Input *input = &sync->inputs[i], *main = sync->inputs;
    return input->next || input->ended ||
           (sync->desc.heeds_bounds && i > 0 && main->next &&
            input->silent_until > main->next_time);
}

/* Takes one step in time, or asks for the packet that it lacks. */
static WeftStatus move_on(WeftNode *node, Sync *sync, WeftError *err)
{
    int64_t now = NEVER;
    bool is_over = true, is_due = false;
    for (size_t i = 0; i < sync->count; i++) {
        if (!is_known(sync, i)) {
            weft_node_choose_input(node, i);
            return WEFT_OK;
        }
        now = WEFT_MIN(now, next_change(sync, i));
        is_over &= !(sync->inputs[i].next && leads(sync, i));
    }
    for (size_t i = 0; i < sync->count; i++)
        is_due |= sync->inputs[i].next && leads(sync, i) && sync->inputs[i].next_time == now;
    for (size_t i = 0; i < sync->count && !is_over; i++) {
        Input *input = &sync->inputs[i];
        if (next_change(sync, i) != now)
            continue;
        is_over = !input->next && sync->desc.shortest;
        weft_packet_unref(input->current);
        *input = (Input){.current = input->next,
                         .current_time = now,
                         .silent_until = now,
                         .ended = input->ended};
    }
    if (is_over) {
        weft_node_finish(node);
        return WEFT_OK;
    }
    weft_node_again(node);
    return is_due ? send(node, sync, now, err) : WEFT_OK;
}

static WeftStatus sync_process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Sync *sync = self;
    Input *input = &sync->inputs[step->input];
    const WeftRational base = weft_stream_time_base(weft_node_input(node, step->input));
    if (!step->resumed && !step->packet) {
        input->silent_until = weft_time_rescale(step->key + 1, base, sync->clock, WEFT_ROUND_DOWN);
    } else if (!step->resumed) {
        const int64_t time = weft_packet_timing(step->packet).time;
        input->next = weft_packet_ref(step->packet);
        input->next_time = weft_time_rescale(time == WEFT_NO_TIME ? step->packet->key : time, base,
                                             sync->clock, WEFT_ROUND_NEAREST);
        input->next_time = WEFT_MIN(input->next_time, NEVER - 2);
    }
    return move_on(node, sync, err);
}

static WeftStatus sync_input_ended(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Sync *sync = self;
    sync->inputs[step->input].ended = true;
    return move_on(node, sync, err);
}

static WeftStatus sync_open(WeftNode *node, void *self, WeftError *err)
{
    return move_on(node, self, err);
}

static void sync_close(WeftNode *node, void *self)
{
    (void)node;
    Sync *sync = self;
    for (size_t i = 0; i < sync->count; i++) {
        weft_packet_unref(sync->inputs[i].current);
        weft_packet_unref(sync->inputs[i].next);
    }
}

WeftStatus weft_sync_add(WeftNetwork *graph, WeftStream *const *inputs, size_t count,
                         const WeftSyncDesc *desc, WeftNode **out, WeftError *err)
{
    static const WeftNodeClass kind = {.name = "line up",
                                       .open = sync_open,
                                       .process = sync_process,
                                       .input_ended = sync_input_ended,
                                       .close = sync_close,
                                       .destroy = free};
    const WeftPacketType *type = weft_stream_type(inputs[0]);
    if (!type->retime)
        return weft_fail(err, WEFT_UNSUPPORTED, "%s packets cannot be lined up", type->name);
    Sync *sync = calloc(1, sizeof *sync + count * sizeof *sync->inputs);
    WeftStreamDesc *outputs = calloc(count, sizeof *outputs);
    if (!sync || !outputs) {
        free(sync);
        free(outputs);
        return weft_fail_memory(err);
    }
    sync->desc = *desc;
    sync->count = count;
    sync->sent = WEFT_NO_TIME;
    sync->clock = weft_stream_time_base(inputs[0]);
    for (size_t i = 1; i < count && !desc->side_lapses; i++)
        sync->clock = weft_time_base_common(sync->clock, weft_stream_time_base(inputs[i]));
    sync->base = desc->has_main ? weft_stream_time_base(inputs[0]) : sync->clock;
    for (size_t i = 0; i < count; i++) {
        outputs[i] = (WeftStreamDesc){.type = type, .time_base = sync->base};
        sync->inputs[i].silent_until = WEFT_NO_TIME;
    }
    const WeftNodeDesc node = {.kind = &kind,
                               .self = sync,
                               .line_up = WEFT_LINE_UP_ARRIVAL,
                               .inputs = inputs,
                               .input_count = count,
                               .input_type = type,
                               .steps_on_bounds = desc->heeds_bounds,
                               .outputs = outputs,
                               .output_count = count};
    const WeftStatus status = weft_network_add(graph, &node, out, err);
    free(outputs);
    return status;
}
