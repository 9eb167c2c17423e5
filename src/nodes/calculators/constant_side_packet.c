#include <float.h>
#include <math.h>
#include <string.h>

#include "nodes/calculators/common.h"
#include "nodes/calculators/options.h"

typedef enum Form { INT, BOOL, FLOAT, DOUBLE, TEXT, MESSAGE, VECTOR } Form;

static const char *const packet_types[] = {
    [INT] = "int",   [BOOL] = "bool",    [FLOAT] = "float", [DOUBLE] = "float",
    [TEXT] = "text", [MESSAGE] = "json", [VECTOR] = "json",
};

static const struct Kind {
    const char *name;
    Form form;
    int64_t low, high;
    const char *item; /* The kind of a VECTOR's items, which is also its one field. */
} kinds[] = {
    {.name = "int_value", .form = INT, .low = INT32_MIN, .high = INT32_MAX},
    {.name = "int64_value", .form = INT, .low = INT64_MIN, .high = INT64_MAX},
    {.name = "uint64_value", .form = INT, .high = INT64_MAX},
    {.name = "bool_value", .form = BOOL},
    {.name = "float_value", .form = FLOAT},
    {.name = "double_value", .form = DOUBLE},
    {.name = "string_value", .form = TEXT},
    {.name = "int_vector_value", .form = VECTOR, .item = "int_value"},
    {.name = "float_vector_value", .form = VECTOR, .item = "float_value"},
    {.name = "string_vector_value", .form = VECTOR, .item = "string_value"},
    {.name = "classification_list_value", .form = MESSAGE},
    {.name = "landmark_list_value", .form = MESSAGE},
    {.name = "matrix_data_value", .form = MESSAGE},
    {.name = "time_series_header_value", .form = MESSAGE},
};

static const struct Kind *find_kind(const char *name, WeftError *err)
{
    WeftSuggestion suggestion = {.word = name};
    for (size_t i = 0; i < WEFT_COUNT(kinds); i++) {
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
        weft_suggestion_offer(&suggestion, kinds[i].name);
    }
    weft_fail_unknown(err, &suggestion, "a packet has no field '%s'", name);
    return NULL;
}

/* A repeated field that was written once is not an array. */
static size_t count_items(const json_t *field)
{
    return json_is_array(field) ? json_array_size(field) : field != NULL;
}

static json_t *item_at(const json_t *field, size_t index)
{
    return json_is_array(field) ? json_array_get(field, index) : (json_t *)field;
}

typedef union Scalar {
    int64_t integer;
    bool truth;
    double real;
} Scalar;

static WeftStatus read_value(const struct Kind *kind, const json_t *value, Scalar *out,
                             WeftError *err)
{
    if (kind->form == TEXT && !json_is_string(value))
        return weft_fail(err, WEFT_INVALID, "the option '%s' takes one string", kind->name);
    if (kind->form > TEXT && !json_is_object(value))
        return weft_fail(err, WEFT_INVALID, "the option '%s' takes fields in braces", kind->name);
    if (kind->form >= TEXT)
        return WEFT_OK;
    const WeftCalculatorOption option = {.name = kind->name,
                                         .type = kind->form == INT ? WEFT_CALCULATOR_OPTION_INT
                                                 : kind->form == BOOL
                                                     ? WEFT_CALCULATOR_OPTION_BOOL
                                                     : WEFT_CALCULATOR_OPTION_FLOAT,
                                         .low = kind->low,
                                         .high = kind->high};
    const WeftStatus status = weft_calculator_option_read(value, &option, out, err);
    if (status == WEFT_OK && kind->form == FLOAT)
        out->real = fabs(out->real) > FLT_MAX ? copysign(INFINITY, out->real) : (float)out->real;
    return status;
}

static WeftStatus make_vector(const struct Kind *kind, const json_t *message, WeftPacket **out,
                              WeftError *err)
{
    const WeftCalculatorOption table[] = {{.name = kind->item, .type = WEFT_CALCULATOR_OPTION_JSON},
                                          {0}};
    const json_t *items = NULL;
    WeftStatus status = weft_calculator_options_read(message, table, &items, err);
    json_t *array = json_array();
    for (size_t i = 0; i < count_items(items) && status == WEFT_OK; i++) {
        status = read_value(find_kind(kind->item, err), item_at(items, i), &(Scalar){0}, err);
        if (status == WEFT_OK && json_array_append(array, item_at(items, i)) != 0)
            status = weft_fail_memory(err);
    }
    *out = status == WEFT_OK ? weft_packet_of_json(array) : NULL;
    json_decref(array);
    return status;
}

static WeftStatus make_packet(json_t *written, const char **type, WeftPacket **out, WeftError *err)
{
    *out = NULL;
    if (json_object_size(written) != 1)
        return weft_fail(
            err, WEFT_INVALID,
            "each packet takes exactly one value\nhint: write packet { int_value: 2 }");
    void *field = json_object_iter(written);
    const json_t *value = json_object_iter_value(field);
    const struct Kind *kind = find_kind(json_object_iter_key(field), err);
    Scalar scalar = {0};
    WeftStatus status = kind ? read_value(kind, value, &scalar, err) : WEFT_INVALID;
    if (status != WEFT_OK)
        return status;
    *type = packet_types[kind->form];
    if (kind->form == VECTOR)
        status = make_vector(kind, value, out, err);
    else
        *out = kind->form == INT       ? weft_packet_int(scalar.integer)
               : kind->form == BOOL    ? weft_packet_bool(scalar.truth)
               : kind->form == TEXT    ? weft_packet_text(json_string_value(value))
               : kind->form == MESSAGE ? weft_packet_of_json(value)
                                       : weft_packet_float(scalar.real);
    return status == WEFT_OK && !*out ? weft_fail_memory(err) : status;
}

/* Makes each packet, and either sets it or only states its type. */
static WeftStatus make_packets(WeftContext *context, bool running, WeftError *err)
{
    static const WeftCalculatorOption table[] = {
        {.name = "packet", .type = WEFT_CALCULATOR_OPTION_JSON}, {0}};
    const json_t *packets = NULL;
    WeftStatus status = weft_calculator_options_from_node(context, table, &packets, err);
    const size_t count = weft_context_port_count(context, WEFT_SIDE_OUTPUT, NULL);
    if (status == WEFT_OK && count != count_items(packets))
        return weft_fail(err, WEFT_INVALID,
                         "its output side packets number %zu, and the packets in its options %zu\n"
                         "hint: give it one packet { ... } for each PACKET:index",
                         count, count_items(packets));
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        const char *type = NULL;
        WeftPacket *packet;
        status = make_packet(item_at(packets, i), &type, &packet, err);
        if (status == WEFT_OK && running)
            status = weft_context_set_side_output(context, i, weft_packet_ref(packet), err);
        else if (status == WEFT_OK)
            weft_context_type_port(context, WEFT_SIDE_OUTPUT, i, type);
        weft_packet_unref(packet);
    }
    return status;
}

static WeftStatus contract(WeftContext *context, WeftError *err)
{
    static const WeftPortDesc port = {
        .kind = WEFT_SIDE_OUTPUT, .tag = "PACKET", .optional = 1, .repeated = 1};
    weft_calculator_declare(context, &port, 1, (WeftTimingDesc){0});
    return make_packets(context, false, err);
}

static WeftStatus open_node(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    return make_packets(context, true, err);
}

const WeftNodeTypeDesc weft_constant_side_packet_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "ConstantSidePacketCalculator",
    .help = "Makes a side packet of each 'packet' in its options.\n"
            "Side outputs: PACKET..., one for each packet { int_value: 2 } or the like.",
    .contract = contract,
    .open = open_node,
};
