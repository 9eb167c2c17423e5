/* Calculators that choose a stream for each packet: mux, round-robin demux and merge. */
#include <inttypes.h>

#include "nodes/calculators/common.h"
#include "nodes/calculators/options.h"

static const WeftTimingDesc no_delay = {.has_offset = 1};

static WeftStatus mux_contract(WeftContext *context, WeftError *err)
{
    const bool by_side_packet = weft_calculator_has(context, WEFT_SIDE_INPUT, "SELECT");
    const WeftPortDesc ports[] = {
        {.kind = WEFT_INPUT, .tag = "INPUT", .repeated = 1},
        {.kind = by_side_packet ? WEFT_SIDE_INPUT : WEFT_INPUT, .tag = "SELECT", .type = "int"},
        {.kind = WEFT_OUTPUT, .tag = "OUTPUT", .same_as = "INPUT"},
    };
    weft_calculator_declare(context, ports, WEFT_COUNT(ports), no_delay);
    if (!by_side_packet)
        weft_context_prefer_handler(context, WEFT_HANDLER_MUX);
    return weft_calculator_options_refuse(context, err);
}

static WeftStatus mux_process(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    const size_t count = weft_context_port_count(context, WEFT_INPUT, "INPUT");
    const size_t stream = weft_context_port(context, WEFT_INPUT, "SELECT", 0);
    const WeftPacket *select = stream == WEFT_NO_PORT ? weft_calculator_side(context, "SELECT")
                                                      : weft_context_input(context, stream);
    if (!select)
        return WEFT_OK;
    int64_t index;
    const WeftStatus status = weft_packet_get_int(select, &index, err);
    if (status != WEFT_OK)
        return status;
    if ((uint64_t)index >= count)
        return weft_fail(err, WEFT_INVALID,
                         "SELECT is %" PRId64 ", but the INPUT streams are numbered 0 to %zu",
                         index, count - 1);
    return weft_calculator_forward(context, 0, weft_context_input(context, (size_t)index), err);
}

const WeftNodeTypeDesc weft_mux_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "MuxCalculator",
    .help = "Passes on the packet of the INPUT stream that SELECT numbers.\n"
            "Inputs: INPUT..., and SELECT, which may be a side input.\n"
            "Output: OUTPUT.",
    .contract = mux_contract,
    .process = mux_process,
};

static WeftStatus demux_contract(WeftContext *context, WeftError *err)
{
    static const WeftPortDesc ports[] = {
        {.kind = WEFT_INPUT},
        {.kind = WEFT_OUTPUT, .tag = "OUTPUT", .same_as = "", .repeated = 1},
        {.kind = WEFT_OUTPUT, .tag = "SELECT", .type = "int", .optional = 1},
    };
    weft_calculator_declare(context, ports, WEFT_COUNT(ports), no_delay);
    return weft_calculator_options_refuse(context, err);
}

static WeftStatus demux_process(WeftContext *context, void *state, WeftError *err)
{
    size_t *next = state;
    const size_t output = *next, select = weft_context_port(context, WEFT_OUTPUT, "SELECT", 0);
    *next = (output + 1) % weft_context_port_count(context, WEFT_OUTPUT, "OUTPUT");
    const WeftStatus status =
        weft_calculator_forward(context, output, weft_context_input(context, 0), err);
    if (status != WEFT_OK || select == WEFT_NO_PORT)
        return status;
    return weft_context_emit(context, select, weft_packet_int((int64_t)output),
                             weft_context_time(context), err);
}

const WeftNodeTypeDesc weft_round_robin_demux_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "RoundRobinDemuxCalculator",
    .help = "Deals packets to its OUTPUT streams in turn, and says which on SELECT.\n"
            "Input: untagged.\n"
            "Outputs: OUTPUT..., [SELECT].",
    .state_size = sizeof(size_t),
    .contract = demux_contract,
    .process = demux_process,
};

static WeftStatus merge_contract(WeftContext *context, WeftError *err)
{
    static const WeftPortDesc ports[] = {{.kind = WEFT_INPUT, .repeated = 1},
                                         {.kind = WEFT_OUTPUT}};
    weft_calculator_declare(context, ports, WEFT_COUNT(ports), no_delay);
    return weft_calculator_options_refuse(context, err);
}

static WeftStatus merge_process(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    const size_t count = weft_context_port_count(context, WEFT_INPUT, NULL);
    WeftPacket *packet = NULL;
    for (size_t i = 0; i < count && !packet; i++)
        packet = weft_context_input(context, i);
    return weft_calculator_forward(context, 0, packet, err);
}

const WeftNodeTypeDesc weft_merge_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "MergeCalculator",
    .help = "At each time, passes on the packet of the first input that has one.\n"
            "Inputs: untagged...\n"
            "Output: untagged.",
    .contract = merge_contract,
    .process = merge_process,
};
