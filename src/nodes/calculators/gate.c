#include "nodes/calculators/common.h"
#include "nodes/calculators/options.h"

enum { UNSPECIFIED, UNINITIALIZED, ALLOWING, DISALLOWING };

typedef struct Options {
    bool empty_packets_as_allow, allow;
    int initial_gate_state;
} Options;

static const char *const state_names[] = {"UNSPECIFIED", "GATE_UNINITIALIZED", "GATE_ALLOW",
                                          "GATE_DISALLOW", NULL};

static const WeftCalculatorOption option_table[] = {
    {WEFT_CALCULATOR_OPTION(Options, empty_packets_as_allow), .type = WEFT_CALCULATOR_OPTION_BOOL},
    {WEFT_CALCULATOR_OPTION(Options, allow), .type = WEFT_CALCULATOR_OPTION_BOOL},
    {WEFT_CALCULATOR_OPTION(Options, initial_gate_state), .type = WEFT_CALCULATOR_OPTION_ENUM,
     .names = state_names},
    {0},
};

typedef struct Gate {
    size_t streams, control, state_change; /* The last two may be WEFT_NO_PORT. */
    bool inverted, by_side_packet;
    bool allows_by_default; /* At a time with no control packet. */
    int state;
} Gate;

static size_t count_controls(const WeftContext *context, const char *tag)
{
    return weft_context_port_count(context, WEFT_INPUT, tag) +
           weft_context_port_count(context, WEFT_SIDE_INPUT, tag);
}

static WeftStatus contract(WeftContext *context, WeftError *err)
{
    static const WeftPortDesc ports[] = {
        {.kind = WEFT_INPUT, .optional = 1, .repeated = 1},
        {.kind = WEFT_INPUT, .tag = "ALLOW", .type = "bool", .optional = 1},
        {.kind = WEFT_INPUT, .tag = "DISALLOW", .type = "bool", .optional = 1},
        {.kind = WEFT_SIDE_INPUT, .tag = "ALLOW", .type = "bool", .optional = 1},
        {.kind = WEFT_SIDE_INPUT, .tag = "DISALLOW", .type = "bool", .optional = 1},
        {.kind = WEFT_OUTPUT, .same_as = "*", .optional = 1, .repeated = 1},
        {.kind = WEFT_OUTPUT, .tag = "STATE_CHANGE", .type = "bool", .optional = 1},
    };
    weft_calculator_declare(context, ports, WEFT_COUNT(ports), (WeftTimingDesc){.has_offset = 1});
    if (count_controls(context, "ALLOW") + count_controls(context, "DISALLOW") > 1)
        return weft_fail(err, WEFT_INVALID,
                         "it has more than one control\n"
                         "hint: keep one ALLOW or DISALLOW, as a stream or as a side packet");
    const WeftStatus status = weft_calculator_expect_outputs(
        context, "", weft_context_port_count(context, WEFT_INPUT, ""), err);
    return status == WEFT_OK
               ? weft_calculator_options_from_node(context, option_table, &(Options){0}, err)
               : status;
}

/* Leaves `*allow` as it is if there is no packet. */
static WeftStatus decide(const Gate *gate, const WeftPacket *control, bool *allow, WeftError *err)
{
    int value;
    if (!control)
        return WEFT_OK;
    const WeftStatus status = weft_packet_get_bool(control, &value, err);
    if (status == WEFT_OK)
        *allow = (value != 0) != gate->inverted;
    return status;
}

static WeftStatus open_node(WeftContext *context, void *state, WeftError *err)
{
    Gate *gate = state;
    Options options = {.initial_gate_state = UNINITIALIZED};
    WeftStatus status = weft_calculator_options_from_node(context, option_table, &options, err);
    if (status != WEFT_OK)
        return status;
    gate->inverted = count_controls(context, "DISALLOW") > 0;
    const char *tag = gate->inverted ? "DISALLOW" : "ALLOW";
    const WeftPacket *side = weft_calculator_side(context, tag);
    gate->streams = weft_context_port_count(context, WEFT_INPUT, "");
    gate->control = weft_context_port(context, WEFT_INPUT, tag, 0);
    gate->state_change = weft_context_port(context, WEFT_OUTPUT, "STATE_CHANGE", 0);
    gate->by_side_packet = side != NULL;
    gate->state = options.initial_gate_state;
    gate->allows_by_default =
        gate->control == WEFT_NO_PORT ? options.allow : options.empty_packets_as_allow;
    status = decide(gate, side, &gate->allows_by_default, err);
    return status == WEFT_OK ? weft_calculator_pass_headers(context, gate->streams, err) : status;
}

static WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    Gate *gate = state;
    bool allow = gate->allows_by_default;
    WeftStatus status = decide(gate, weft_context_input(context, gate->control), &allow, err);
    const int before = gate->state;
    gate->state = allow ? ALLOWING : DISALLOWING;
    if (status == WEFT_OK && gate->state_change != WEFT_NO_PORT && before != UNINITIALIZED &&
        before != gate->state)
        status = weft_context_emit(context, gate->state_change, weft_packet_bool(allow),
                                   weft_context_time(context), err);
    if (status == WEFT_OK && allow)
        return weft_calculator_pass_packets(context, gate->streams, err);
    /* A side packet's refusal is final, so consumers need not wait. */
    for (size_t i = 0; gate->by_side_packet && i < gate->streams; i++)
        weft_context_advance(context, i, INT64_MAX);
    return status;
}

const WeftNodeTypeDesc weft_gate_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "GateCalculator",
    .help = "Passes or drops its untagged inputs, as ALLOW or DISALLOW says.\n"
            "Inputs: untagged..., [ALLOW or DISALLOW], which may be a side input.\n"
            "Outputs: untagged..., [STATE_CHANGE].",
    .user = (void *)option_table,
    .state_size = sizeof(Gate),
    .contract = contract,
    .open = open_node,
    .process = process,
};
