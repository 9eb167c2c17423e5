/* The first untagged input carries the frames. The others follow its decisions. */
#include <stdlib.h>

#include "nodes/calculators/common.h"
#include "nodes/calculators/options.h"

typedef struct Options {
    int64_t max_in_flight, max_in_queue, in_flight_timeout;
} Options;

static const WeftCalculatorOption option_table[] = {
    {WEFT_CALCULATOR_OPTION(Options, max_in_flight), .type = WEFT_CALCULATOR_OPTION_INT,
     .high = INT32_MAX},
    {WEFT_CALCULATOR_OPTION(Options, max_in_queue), .type = WEFT_CALCULATOR_OPTION_INT,
     .high = INT32_MAX},
    {WEFT_CALCULATOR_OPTION(Options, in_flight_timeout), .type = WEFT_CALCULATOR_OPTION_INT,
     .low = INT64_MIN, .high = INT64_MAX},
    {0},
};

typedef struct Limiter {
    Options options;
    size_t streams, finished, new_options, allow; /* The last two may be WEFT_NO_PORT. */
    WeftBacklog *queues;                          /* One for each untagged input. */
    WeftBacklog in_flight;
    /* Each is marked 1 if packets pass from its time on. Before the first, they do. */
    WeftBacklog decisions;
    int64_t decided; /* No frame before this time is still to be passed or dropped. */
} Limiter;

static WeftStatus contract(WeftContext *context, WeftError *err)
{
    static const WeftPortDesc ports[] = {
        {.kind = WEFT_INPUT, .repeated = 1},
        {.kind = WEFT_INPUT, .tag = "FINISHED"},
        {.kind = WEFT_INPUT, .tag = "OPTIONS", .type = "json", .optional = 1},
        {.kind = WEFT_SIDE_INPUT, .tag = "OPTIONS", .type = "json", .optional = 1},
        {.kind = WEFT_SIDE_INPUT, .tag = "MAX_IN_FLIGHT", .type = "int", .optional = 1},
        {.kind = WEFT_OUTPUT, .same_as = "*", .repeated = 1},
        {.kind = WEFT_OUTPUT, .tag = "ALLOW", .type = "bool", .optional = 1},
    };
    weft_calculator_declare(context, ports, WEFT_COUNT(ports),
                            (WeftTimingDesc){.inputs = WEFT_INPUTS_IMMEDIATE, .process_bounds = 1});
    const WeftStatus status = weft_calculator_expect_outputs(
        context, "", weft_context_port_count(context, WEFT_INPUT, ""), err);
    return status == WEFT_OK
               ? weft_calculator_options_from_node(context, option_table, &(Options){0}, err)
               : status;
}

static WeftStatus open_node(WeftContext *context, void *state, WeftError *err)
{
    Limiter *self = state;
    *self = (Limiter){.options = {.max_in_flight = 1},
                      .streams = weft_context_port_count(context, WEFT_INPUT, ""),
                      .finished = weft_context_port(context, WEFT_INPUT, "FINISHED", 0),
                      .new_options = weft_context_port(context, WEFT_INPUT, "OPTIONS", 0),
                      .allow = weft_context_port(context, WEFT_OUTPUT, "ALLOW", 0),
                      .decided = WEFT_TIME_PRE_STREAM};
    WeftStatus status =
        weft_calculator_options_from_node(context, option_table, &self->options, err);
    if (status == WEFT_OK)
        status = weft_calculator_side_int(context, "MAX_IN_FLIGHT", 0, &self->options.max_in_flight,
                                          err);
    if (status == WEFT_OK)
        status = weft_calculator_pass_headers(context, self->streams, err);
    if (status != WEFT_OK)
        return status;
    self->queues = calloc(self->streams, sizeof *self->queues);
    return self->queues ? WEFT_OK : weft_fail_memory(err);
}

static void retire_frames(WeftContext *context, Limiter *self)
{
    const int64_t time = weft_context_time(context), timeout = self->options.in_flight_timeout;
    const bool finished = weft_calculator_settled(context, self->finished) == time;
    const bool expires =
        timeout > 0 && weft_calculator_settled(context, 0) == time && time < WEFT_TIME_MAX;
    while (self->in_flight.count) {
        const int64_t sent = weft_backlog_at(&self->in_flight, 0)->time;
        if (sent > time ||
            !(finished || (expires && (uint64_t)time - (uint64_t)sent > (uint64_t)timeout)))
            break;
        weft_backlog_pop(&self->in_flight);
    }
}

/* The earliest time that an untagged input may still pass on. */
static int64_t pending_from(const WeftContext *context, const Limiter *self, size_t stream)
{
    const WeftBacklogItem *first = weft_backlog_at(&self->queues[stream], 0);
    return first ? first->time : weft_time_after(weft_calculator_settled(context, stream));
}

static WeftStatus decide_frame(WeftContext *context, Limiter *self, bool passes, WeftError *err)
{
    WeftPacket *frame = weft_backlog_at(&self->queues[0], 0)->packet;
    const WeftBacklogItem decision = {.time = weft_packet_time(frame), .mark = passes};
    WeftStatus status = weft_backlog_push(&self->decisions, decision, err);
    if (status == WEFT_OK && passes)
        status = weft_backlog_push(&self->in_flight, decision, err);
    if (status == WEFT_OK && passes)
        status = weft_calculator_forward(context, 0, frame, err);
    if (status == WEFT_OK && self->allow != WEFT_NO_PORT)
        status =
            weft_context_emit(context, self->allow, weft_packet_bool(passes), decision.time, err);
    weft_backlog_pop(&self->queues[0]);
    return status;
}

static WeftStatus release_frames(WeftContext *context, Limiter *self, WeftError *err)
{
    const WeftBacklog *frames = &self->queues[0];
    WeftStatus status = WEFT_OK;
    while (status == WEFT_OK && frames->count &&
           (int64_t)self->in_flight.count < self->options.max_in_flight)
        status = decide_frame(context, self, true, err);
    while (status == WEFT_OK && (int64_t)frames->count > self->options.max_in_queue)
        status = decide_frame(context, self, false, err);
    self->decided = WEFT_MAX(self->decided, pending_from(context, self, 0));
    weft_context_advance(context, 0, self->decided);
    if (self->allow != WEFT_NO_PORT && frames->count == 0)
        weft_context_advance(context, self->allow, self->decided);
    return status;
}

static bool passes_at(const Limiter *self, int64_t time)
{
    bool passes = true;
    const WeftBacklogItem *decision;
    for (size_t i = 0; (decision = weft_backlog_at(&self->decisions, i)) && decision->time <= time;
         i++)
        passes = decision->mark;
    return passes;
}

static WeftStatus release_others(WeftContext *context, Limiter *self, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    int64_t earliest = self->decided;
    for (size_t i = 1; i < self->streams && status == WEFT_OK; i++) {
        const WeftBacklogItem *item;
        while (status == WEFT_OK && (item = weft_backlog_at(&self->queues[i], 0)) &&
               item->time < self->decided) {
            if (passes_at(self, item->time))
                status = weft_calculator_forward(context, i, item->packet, err);
            weft_backlog_pop(&self->queues[i]);
        }
        const int64_t bound = pending_from(context, self, i);
        weft_context_advance(context, i, bound);
        earliest = WEFT_MIN(earliest, bound);
    }
    while (self->decisions.count > 1 && weft_backlog_at(&self->decisions, 1)->time <= earliest)
        weft_backlog_pop(&self->decisions);
    return status;
}

static WeftStatus check_memory(const WeftContext *context, const Limiter *self, WeftError *err)
{
    const uint64_t unfinished = self->queues[0].bytes + self->in_flight.bytes;
    uint64_t undecided = 0;
    size_t slowest = 0; /* Decisions are kept for it. */
    for (size_t i = 1; i < self->streams; i++) {
        undecided += self->queues[i].bytes;
        if (pending_from(context, self, i) < pending_from(context, self, slowest))
            slowest = i;
    }
    const size_t awaited = self->decisions.bytes > unfinished + undecided    ? slowest
                           : self->queues[0].count || unfinished > undecided ? self->finished
                                                                             : 0;
    return weft_backlog_check(context, unfinished + undecided + self->decisions.bytes, awaited,
                              err);
}

static WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    Limiter *self = state;
    WeftStatus status = weft_calculator_options_from_packet(
        weft_context_input(context, self->new_options), option_table, &self->options, err);
    for (size_t i = 0; i < self->streams && status == WEFT_OK; i++) {
        WeftPacket *packet = weft_context_input(context, i);
        const WeftBacklogItem item = {.time = weft_packet_time(packet), .packet = packet};
        if (packet)
            status = weft_backlog_push(&self->queues[i], item, err);
    }
    if (status != WEFT_OK)
        return status;
    retire_frames(context, self);
    status = release_frames(context, self, err);
    if (status == WEFT_OK)
        status = release_others(context, self, err);
    return status == WEFT_OK ? check_memory(context, self, err) : status;
}

static WeftStatus close_node(WeftContext *context, void *state, WeftError *err)
{
    (void)context, (void)err;
    Limiter *self = state;
    for (size_t i = 0; i < self->streams; i++)
        weft_backlog_release(&self->queues[i]);
    free(self->queues);
    weft_backlog_release(&self->in_flight);
    weft_backlog_release(&self->decisions);
    return WEFT_OK;
}

const WeftNodeTypeDesc weft_flow_limiter_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "FlowLimiterCalculator",
    .help = "Drops frames while too many that it passed have not come back on FINISHED.\n"
            "Inputs: untagged..., FINISHED, [OPTIONS]. Side inputs: [OPTIONS], [MAX_IN_FLIGHT].\n"
            "Outputs: untagged..., [ALLOW].",
    .user = (void *)option_table,
    .state_size = sizeof(Limiter),
    .contract = contract,
    .open = open_node,
    .process = process,
    .close = close_node,
};
