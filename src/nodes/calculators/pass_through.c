#include <inttypes.h>

#include "nodes/calculators/common.h"
#include "nodes/calculators/options.h"

static WeftStatus match_ports(const WeftContext *context, WeftPortKind inputs, WeftPortKind outputs,
                              WeftError *err)
{
    const WeftLinks *links = &weft_context_written(context)->ports[outputs];
    for (size_t i = 0; i < links->count; i++) {
        const WeftLink *link = &links->items[i];
        if (weft_context_port(context, inputs, link->tag, link->index) == WEFT_NO_PORT)
            return weft_fail(err, WEFT_INVALID,
                             "'%s' leaves on the port %s:%" PRIu32 ", where nothing comes in\n"
                             "hint: give each output the tag and index of its input",
                             link->name, link->tag, link->index);
    }
    return WEFT_OK;
}

static WeftStatus contract(WeftContext *context, WeftError *err)
{
    static const WeftPortDesc ports[] = {
        {.kind = WEFT_INPUT, .tag = "*"},
        {.kind = WEFT_OUTPUT, .tag = "*", .same_as = "*"},
        {.kind = WEFT_SIDE_INPUT, .tag = "*"},
        {.kind = WEFT_SIDE_OUTPUT, .tag = "*", .same_as = "*"},
    };
    weft_calculator_declare(context, ports, WEFT_COUNT(ports), (WeftTimingDesc){.has_offset = 1});
    const size_t sides = weft_context_port_count(context, WEFT_SIDE_OUTPUT, NULL);
    if (sides && sides != weft_context_port_count(context, WEFT_SIDE_INPUT, NULL))
        return weft_fail(err, WEFT_INVALID,
                         "its input and output side packets differ in number\n"
                         "hint: give it one output_side_packet for each input, or none");
    WeftStatus status = weft_calculator_expect_outputs(
        context, NULL, weft_context_port_count(context, WEFT_INPUT, NULL), err);
    if (status == WEFT_OK)
        status = match_ports(context, WEFT_INPUT, WEFT_OUTPUT, err);
    if (status == WEFT_OK)
        status = match_ports(context, WEFT_SIDE_INPUT, WEFT_SIDE_OUTPUT, err);
    return status == WEFT_OK ? weft_calculator_options_refuse(context, err) : status;
}

static WeftStatus open_node(WeftContext *context, void *state, WeftError *err)
{
    size_t *streams = state;
    *streams = weft_context_port_count(context, WEFT_INPUT, NULL);
    WeftStatus status = weft_calculator_pass_headers(context, *streams, err);
    const size_t sides = weft_context_port_count(context, WEFT_SIDE_OUTPUT, NULL);
    for (size_t i = 0; i < sides && status == WEFT_OK; i++)
        status = weft_context_set_side_output(
            context, i, weft_packet_ref(weft_context_side_input(context, i)), err);
    return status;
}

static WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    const size_t *streams = state;
    const WeftStatus status = weft_context_count(context, "PassThrough", 1, err);
    return status == WEFT_OK ? weft_calculator_pass_packets(context, *streams, err) : status;
}

const WeftNodeTypeDesc weft_pass_through_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "PassThroughCalculator",
    .help = "Passes each input and side packet to the output with the same tag and index.",
    .state_size = sizeof(size_t),
    .contract = contract,
    .open = open_node,
    .process = process,
};
