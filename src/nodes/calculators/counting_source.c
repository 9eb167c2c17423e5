#include <inttypes.h>

#include "nodes/calculators/common.h"
#include "nodes/calculators/options.h"

typedef struct Source {
    int64_t max_count, error_count; /* In batches; -1 if there is none. */
    int64_t batch_size, increment;
    int64_t value; /* INT64_MAX once it has passed the last time. */
    int64_t batches, in_batch;
} Source;

static WeftStatus contract(WeftContext *context, WeftError *err)
{
    WeftPortDesc ports[] = {
        {.kind = WEFT_OUTPUT, .type = "int"},
        {.kind = WEFT_SIDE_INPUT, .tag = "MAX_COUNT", .type = "int"},
        weft_calculator_side_port(context, "ERROR_COUNT", "int"),
        weft_calculator_side_port(context, "BATCH_SIZE", "int"),
        weft_calculator_side_port(context, "INITIAL_VALUE", "int"),
        weft_calculator_side_port(context, "INCREMENT", "int"),
        weft_calculator_side_port(context, "ERROR_ON_OPEN", "bool"),
    };
    if (weft_calculator_has(context, WEFT_SIDE_INPUT, "ERROR_COUNT"))
        ports[1] = weft_calculator_side_port(context, "MAX_COUNT", "int");
    weft_calculator_declare(context, ports, WEFT_COUNT(ports), (WeftTimingDesc){0});
    return weft_calculator_options_refuse(context, err);
}

static WeftStatus open_node(WeftContext *context, void *state, WeftError *err)
{
    Source *self = state;
    *self = (Source){.max_count = -1, .error_count = -1, .batch_size = 1, .increment = 1};
    const struct {
        const char *tag;
        int64_t least, *value;
    } numbers[] = {
        {"MAX_COUNT", 0, &self->max_count},
        {"ERROR_COUNT", 0, &self->error_count},
        {"BATCH_SIZE", 1, &self->batch_size},
        {"INCREMENT", 1, &self->increment},
        {"INITIAL_VALUE", WEFT_TIME_MIN, &self->value},
    };
    const WeftPacket *error_on_open = weft_calculator_side(context, "ERROR_ON_OPEN");
    int fails = 0;
    WeftStatus status = error_on_open ? weft_packet_get_bool(error_on_open, &fails, err) : WEFT_OK;
    if (fails)
        return weft_fail(err, WEFT_FAILED, "expected error, as ERROR_ON_OPEN asks");
    for (size_t i = 0; i < WEFT_COUNT(numbers) && status == WEFT_OK; i++)
        status = weft_calculator_side_int(context, numbers[i].tag, numbers[i].least,
                                          numbers[i].value, err);
    return status;
}

static WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    Source *self = state;
    if (self->batches == self->error_count)
        return weft_fail(err, WEFT_FAILED, "expected error, as ERROR_COUNT asks");
    if (self->batches == self->max_count)
        return WEFT_END;
    WeftStatus status = WEFT_OK;
    for (int sent = 0; sent < WEFT_CALCULATOR_BURST && status == WEFT_OK; sent++) {
        if (self->value > WEFT_TIME_MAX)
            return weft_fail(err, WEFT_INVALID, "the count has passed the last time, %" PRId64,
                             WEFT_TIME_MAX);
        status = weft_context_emit(context, 0, weft_packet_int(self->value), self->value, err);
        self->value =
            self->value > INT64_MAX - self->increment ? INT64_MAX : self->value + self->increment;
        if (++self->in_batch == self->batch_size) {
            self->in_batch = 0;
            self->batches++;
            break;
        }
    }
    return status;
}

const WeftNodeTypeDesc weft_counting_source_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "CountingSourceCalculator",
    .help = "Sends MAX_COUNT batches of rising numbers, each at the time of its value.\n"
            "Side inputs: MAX_COUNT or ERROR_COUNT, [BATCH_SIZE], [INITIAL_VALUE], [INCREMENT],\n"
            "  [ERROR_ON_OPEN].\n"
            "Output: untagged.",
    .state_size = sizeof(Source),
    .contract = contract,
    .open = open_node,
    .process = process,
};
