#include <stdlib.h>

#include "nodes/calculators/common.h"
#include "nodes/calculators/options.h"

typedef struct Options {
    bool output_only_when_all_inputs_received;
    bool output_packets_only_when_all_inputs_received; /* The same, but bounds move meanwhile. */
} Options;

static const WeftCalculatorOption option_table[] = {
    {WEFT_CALCULATOR_OPTION(Options, output_only_when_all_inputs_received),
     .type = WEFT_CALCULATOR_OPTION_BOOL},
    {WEFT_CALCULATOR_OPTION(Options, output_packets_only_when_all_inputs_received),
     .type = WEFT_CALCULATOR_OPTION_BOOL},
    {0},
};

typedef struct Cloner {
    Options options;
    size_t streams; /* The tick is the input after them, whether or not it is tagged. */
    WeftPacket **latest;
} Cloner;

static WeftStatus contract(WeftContext *context, WeftError *err)
{
    static const WeftPortDesc ports[] = {
        {.kind = WEFT_INPUT, .repeated = 1},
        {.kind = WEFT_INPUT, .tag = "TICK", .optional = 1},
        {.kind = WEFT_OUTPUT, .same_as = "*", .repeated = 1},
    };
    weft_calculator_declare(context, ports, WEFT_COUNT(ports),
                            (WeftTimingDesc){.process_bounds = 1});
    const size_t inputs = weft_context_port_count(context, WEFT_INPUT, NULL);
    if (inputs < 2)
        return weft_fail(err, WEFT_INVALID,
                         "it needs a stream to clone and a tick\n"
                         "hint: the tick is the last input_stream, or the one tagged TICK");
    const WeftStatus status = weft_calculator_expect_outputs(context, "", inputs - 1, err);
    return status == WEFT_OK
               ? weft_calculator_options_from_node(context, option_table, &(Options){0}, err)
               : status;
}

static WeftStatus open_node(WeftContext *context, void *state, WeftError *err)
{
    Cloner *cloner = state;
    cloner->streams = weft_context_port_count(context, WEFT_OUTPUT, NULL);
    WeftStatus status =
        weft_calculator_options_from_node(context, option_table, &cloner->options, err);
    if (status == WEFT_OK)
        status = weft_calculator_pass_headers(context, cloner->streams, err);
    if (status != WEFT_OK)
        return status;
    cloner->latest = calloc(cloner->streams, sizeof *cloner->latest);
    return cloner->latest ? WEFT_OK : weft_fail_memory(err);
}

/* Returns whether every stream has given a packet by now. */
static bool keep_latest(WeftContext *context, Cloner *cloner)
{
    bool has_all = true;
    for (size_t i = 0; i < cloner->streams; i++) {
        WeftPacket *packet = weft_context_input(context, i);
        if (packet) {
            weft_packet_unref(cloner->latest[i]);
            cloner->latest[i] = weft_packet_ref(packet);
        }
        has_all = has_all && cloner->latest[i];
    }
    return has_all;
}

static WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    Cloner *cloner = state;
    const bool bounds_first = cloner->options.output_packets_only_when_all_inputs_received;
    const bool waits = !keep_latest(context, cloner) &&
                       (bounds_first || cloner->options.output_only_when_all_inputs_received);
    const int64_t time = weft_context_time(context);
    if (weft_calculator_settled(context, cloner->streams) != time || (waits && !bounds_first))
        return WEFT_OK;
    const bool sends = !waits && weft_context_input(context, cloner->streams);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < cloner->streams && status == WEFT_OK; i++) {
        if (sends && cloner->latest[i])
            status = weft_context_emit(context, i, weft_packet_ref(cloner->latest[i]), time, err);
        else
            weft_context_advance(context, i, weft_time_after(time));
    }
    return status;
}

static WeftStatus close_node(WeftContext *context, void *state, WeftError *err)
{
    (void)context, (void)err;
    Cloner *cloner = state;
    for (size_t i = 0; i < cloner->streams; i++)
        weft_packet_unref(cloner->latest[i]);
    free(cloner->latest);
    return WEFT_OK;
}

const WeftNodeTypeDesc weft_packet_cloner_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "PacketClonerCalculator",
    .help = "At each tick, repeats the latest packet of each of its other inputs.\n"
            "Inputs: untagged..., and the tick, which is TICK or else the last.\n"
            "Outputs: untagged...",
    .user = (void *)option_table,
    .state_size = sizeof(Cloner),
    .contract = contract,
    .open = open_node,
    .process = process,
    .close = close_node,
};
