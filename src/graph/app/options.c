#include "graph/app/options.h"

#include <string.h>

#include "base/json.h"

/* A key may itself hold full stops, so the longest is tried first. JSON's null counts as unset. */
static const json_t *find_option(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    for (size_t length = strlen(name); !value && length-- > 0;) {
        const json_t *inner = name[length] == '.' ? json_object_getn(object, name, length) : NULL;
        if (json_is_object(inner))
            value = find_option(inner, name + length + 1);
    }
    return json_is_null(value) ? NULL : value;
}

static WeftStatus fail_option(const char *name, const char *wanted, const json_t *value,
                              WeftError *err)
{
    char shown[64];
    const size_t size =
        json_dumpb(value, shown, sizeof shown, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    if (size == 0 || size > sizeof shown)
        return weft_fail(err, WEFT_INVALID, "the option '%s' must be %s", name, wanted);
    return weft_fail(err, WEFT_INVALID, "the option '%s' must be %s, but is %.*s", name, wanted,
                     (int)size, shown);
}

WeftStatus weft_options_text(const json_t *options, const char *name, const char **value,
                             WeftError *err)
{
    const json_t *option = find_option(options, name);
    if (json_is_string(option))
        *value = json_string_value(option);
    else if (option)
        return fail_option(name, "text", option, err);
    return WEFT_OK;
}

WeftStatus weft_options_int(const json_t *options, const char *name, int64_t *value, WeftError *err)
{
    const json_t *option = find_option(options, name);
    const double real = json_real_value(option);
    if (json_is_integer(option))
        *value = json_integer_value(option);
    else if (json_is_real(option) && real >= -0x1p63 && real < 0x1p63 &&
             real == (double)(int64_t)real)
        *value = (int64_t)real;
    else if (option)
        return fail_option(name, "a whole number", option, err);
    return WEFT_OK;
}

/* JSON has no other way to hold an infinity, or every digit of a large unsigned number. */
static bool read_quoted_number(const json_t *option, double *value)
{
    const char *text = json_string_value(option), *end = text;
    const double number = text ? weft_parse_double(text, &end) : 0;
    if (end == text || *end)
        return false;
    *value = number;
    return true;
}

WeftStatus weft_options_float(const json_t *options, const char *name, double *value,
                              WeftError *err)
{
    const json_t *option = find_option(options, name);
    if (json_is_number(option))
        *value = json_number_value(option);
    else if (option && !read_quoted_number(option, value))
        return fail_option(name, "a number", option, err);
    return WEFT_OK;
}

/* Protobuf text also spells them 0 and 1. */
WeftStatus weft_options_bool(const json_t *options, const char *name, int *value, WeftError *err)
{
    const json_t *option = find_option(options, name);
    const json_int_t number = json_is_integer(option) ? json_integer_value(option) : -1;
    if (json_is_boolean(option) || number == 0 || number == 1)
        *value = json_is_true(option) || number == 1;
    else if (option)
        return fail_option(name, "true or false", option, err);
    return WEFT_OK;
}

WeftStatus weft_options_parse(const char *text, json_t **out, WeftError *err)
{
    json_error_t error;
    *out = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (json_is_object(*out))
        return WEFT_OK;
    if (!*out && json_error_code(&error) == json_error_out_of_memory)
        return weft_fail_memory(err);
    const char *reason = *out ? "they are a list" : error.text;
    const WeftLookalike found = *out ? (WeftLookalike){0} : weft_json_lookalike(text, &error);
    json_decref(*out);
    *out = NULL;
    weft_fail(err, WEFT_INVALID, "the options are not a JSON object: %s", reason);
    if (found.at)
        weft_lookalike_hint(&found, "they have", err);
    return WEFT_INVALID;
}

WeftStatus weft_options_overlay(const json_t *options, const char *text, json_t **out,
                                WeftError *err)
{
    json_t *changes = NULL;
    const WeftStatus status = weft_options_parse(text, &changes, err);
    if (status != WEFT_OK)
        return status;
    *out = options ? json_deep_copy(options) : json_object();
    if (json_object_update_recursive(*out, changes) != 0) {
        json_decref(*out);
        *out = NULL;
    }
    json_decref(changes);
    return *out ? WEFT_OK : weft_fail_memory(err);
}
