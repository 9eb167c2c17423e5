#include "nodes/calculators/common.h"
#include "nodes/calculators/options.h"

enum { LOOP, MAIN }; /* Ports are in order of tag. */

typedef struct Loopback {
    /* Times that MAIN has settled. Each is marked with the time of the LOOP packet that answers it,
     * which is unset where MAIN had no packet. */
    WeftBacklog requests;
    WeftBacklog answers; /* Times that LOOP has settled, with its packets. */
    int64_t main_settled, loop_settled, last_main_packet;
} Loopback;

static WeftStatus contract(WeftContext *context, WeftError *err)
{
    static const WeftPortDesc ports[] = {
        {.kind = WEFT_INPUT, .tag = "MAIN"},
        {.kind = WEFT_INPUT, .tag = "LOOP"},
        {.kind = WEFT_OUTPUT, .tag = "PREV_LOOP", .same_as = "LOOP"},
    };
    weft_calculator_declare(context, ports, WEFT_COUNT(ports),
                            (WeftTimingDesc){.inputs = WEFT_INPUTS_IMMEDIATE, .process_bounds = 1});
    return weft_calculator_options_refuse(context, err);
}

static WeftStatus open_node(WeftContext *context, void *state, WeftError *err)
{
    *(Loopback *)state = (Loopback){.main_settled = WEFT_TIME_UNSTARTED,
                                    .loop_settled = WEFT_TIME_UNSET,
                                    .last_main_packet = WEFT_TIME_UNSTARTED};
    return weft_calculator_pass_header(context, LOOP, 0, err);
}

static WeftStatus note_main(WeftContext *context, Loopback *self, WeftError *err)
{
    WeftBacklogItem request = {.time = weft_calculator_settled(context, MAIN),
                               .mark = WEFT_TIME_UNSET};
    if (request.time <= self->main_settled)
        return WEFT_OK;
    self->main_settled = request.time;
    if (weft_context_input(context, MAIN)) {
        request.mark = self->last_main_packet;
        self->last_main_packet = request.time;
    }
    return weft_backlog_push(&self->requests, request, err);
}

static WeftStatus note_loop(WeftContext *context, Loopback *self, WeftError *err)
{
    const WeftBacklogItem answer = {.time = weft_calculator_settled(context, LOOP),
                                    .packet = weft_context_input(context, LOOP)};
    if (answer.time <= self->loop_settled)
        return WEFT_OK;
    self->loop_settled = answer.time;
    return weft_backlog_push(&self->answers, answer, err);
}

static WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    Loopback *self = state;
    WeftStatus status = note_main(context, self, err);
    if (status == WEFT_OK)
        status = note_loop(context, self, err);
    while (status == WEFT_OK && self->requests.count && self->answers.count) {
        const WeftBacklogItem request = *weft_backlog_at(&self->requests, 0);
        const WeftBacklogItem answer = *weft_backlog_at(&self->answers, 0);
        if (request.mark == answer.time && answer.packet)
            status =
                weft_context_emit(context, 0, weft_packet_ref(answer.packet), request.time, err);
        if (request.mark <= answer.time) {
            weft_context_advance(context, 0, weft_time_after(request.time));
            weft_backlog_pop(&self->requests);
        }
        if (request.mark >= answer.time)
            weft_backlog_pop(&self->answers);
    }
    if (status != WEFT_OK)
        return status;
    return weft_backlog_check(context, self->requests.bytes + self->answers.bytes,
                              self->requests.count ? LOOP : MAIN, err);
}

static WeftStatus close_node(WeftContext *context, void *state, WeftError *err)
{
    (void)context, (void)err;
    Loopback *self = state;
    weft_backlog_release(&self->requests);
    weft_backlog_release(&self->answers);
    return WEFT_OK;
}

const WeftNodeTypeDesc weft_previous_loopback_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "PreviousLoopbackCalculator",
    .help = "For each MAIN packet, gives the LOOP packet of the MAIN packet before it.\n"
            "Inputs: MAIN, and LOOP, which is a back edge.\n"
            "Output: PREV_LOOP.",
    .state_size = sizeof(Loopback),
    .contract = contract,
    .open = open_node,
    .process = process,
    .close = close_node,
};
