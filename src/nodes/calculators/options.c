#include "nodes/calculators/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "nodes/calculators/common.h"

static bool is_between(const json_t *value, int64_t low, int64_t high)
{
    return json_is_integer(value) && json_integer_value(value) >= low &&
           json_integer_value(value) <= high;
}

/* Graph files give as text the numbers that JSON cannot hold. */
static bool read_float(const json_t *value, double *out)
{
    const char *text = json_string_value(value), *end;
    *out = text ? weft_parse_double(text, &end) : json_number_value(value);
    return text ? end != text && !*end : json_is_number(value);
}

static WeftStatus read_enum(const json_t *value, const WeftCalculatorOption *option, int *out,
                            WeftError *err)
{
    const char *word = json_string_value(value);
    for (*out = 0; option->names[*out]; ++*out)
        if (word ? strcmp(word, option->names[*out]) == 0 : is_between(value, *out, *out))
            return WEFT_OK;
    WeftText names = {0};
    for (const char *const *name = option->names; *name; name++)
        weft_text_printf(&names, "%s%s", !names.size ? "" : name[1] ? ", " : " or ", *name);
    const WeftStatus status =
        names.failed
            ? weft_fail_memory(err)
            : weft_fail(err, WEFT_INVALID, "the option '%s' takes %s", option->name, names.data);
    weft_text_release(&names);
    return status;
}

WeftStatus weft_calculator_option_read(const json_t *value, const WeftCalculatorOption *option,
                                       void *out, WeftError *err)
{
    switch (option->type) {
    case WEFT_CALCULATOR_OPTION_BOOL:
        if (!json_is_boolean(value) && !is_between(value, 0, 1))
            return weft_fail(err, WEFT_INVALID, "the option '%s' takes true or false",
                             option->name);
        *(bool *)out = json_is_true(value) || json_integer_value(value);
        return WEFT_OK;
    case WEFT_CALCULATOR_OPTION_INT:
        if (!is_between(value, option->low, option->high))
            return weft_fail(err, WEFT_INVALID,
                             "the option '%s' takes one whole number from %" PRId64 " to %" PRId64,
                             option->name, option->low, option->high);
        *(int64_t *)out = json_integer_value(value);
        return WEFT_OK;
    case WEFT_CALCULATOR_OPTION_FLOAT:
        if (!read_float(value, out))
            return weft_fail(err, WEFT_INVALID, "the option '%s' takes one number", option->name);
        return WEFT_OK;
    case WEFT_CALCULATOR_OPTION_ENUM:
        return read_enum(value, option, out, err);
    default:
        *(const json_t **)out = value;
        return WEFT_OK;
    }
}

static WeftStatus read_option(const char *name, const json_t *value,
                              const WeftCalculatorOption *table, void *out, WeftError *err)
{
    WeftSuggestion suggestion = {.word = name};
    for (const WeftCalculatorOption *option = table; option->name; option++) {
        if (strcmp(option->name, name) == 0)
            return weft_calculator_option_read(value, option, (char *)out + option->offset, err);
        weft_suggestion_offer(&suggestion, option->name);
    }
    return weft_fail_unknown(err, &suggestion, "there is no option '%s'", name);
}

WeftStatus weft_calculator_options_read(const json_t *object, const WeftCalculatorOption *table,
                                        void *out, WeftError *err)
{
    json_t *members = (json_t *)object; /* Jansson's iterators take no const. */
    WeftStatus status = WEFT_OK;
    for (void *at = json_object_iter(members); at && status == WEFT_OK;
         at = json_object_iter_next(members, at))
        status = read_option(json_object_iter_key(at), json_object_iter_value(at), table, out, err);
    return status;
}

WeftStatus weft_calculator_options_from_packet(const WeftPacket *json,
                                               const WeftCalculatorOption *table, void *out,
                                               WeftError *err)
{
    if (!json)
        return WEFT_OK;
    json_t *object;
    WeftStatus status = weft_packet_json_object(json, &object, err);
    if (status == WEFT_OK)
        status = weft_calculator_options_read(object, table, out, err);
    json_decref(object);
    return status == WEFT_OK ? WEFT_OK : weft_fail_within(err, status, "OPTIONS");
}

WeftStatus weft_calculator_options_from_node(const WeftContext *context,
                                             const WeftCalculatorOption *table, void *out,
                                             WeftError *err)
{
    const WeftStatus status =
        weft_calculator_options_read(weft_context_options_json(context), table, out, err);
    if (status != WEFT_OK)
        return status;
    return weft_calculator_options_from_packet(weft_calculator_side(context, "OPTIONS"), table, out,
                                               err);
}

WeftStatus weft_calculator_options_refuse(const WeftContext *context, WeftError *err)
{
    return weft_calculator_options_read(weft_context_options_json(context),
                                        &(WeftCalculatorOption){0}, NULL, err);
}

WeftStatus weft_packet_json_object(const WeftPacket *packet, json_t **out, WeftError *err)
{
    *out = NULL;
    const char *text;
    const WeftStatus status = weft_packet_get_json(packet, &text, err);
    if (status != WEFT_OK)
        return status;
    json_error_t error;
    json_t *value = json_loads(text, 0, &error);
    if (json_is_object(value)) {
        *out = value;
        return WEFT_OK;
    }
    const char *reason = value ? "it is an array" : error.text;
    json_decref(value);
    return weft_fail(err, WEFT_INVALID, "the packet is not a JSON object: %s", reason);
}

WeftPacket *weft_packet_of_json(const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    WeftPacket *packet = text ? weft_packet_json(text) : NULL;
    free(text);
    return packet;
}
