/* A node's options as JSON. Their message's type is unknown, so values keep the form that they were
 * written in, and a field is an array only if it is a list or comes more than once. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "graph/pbtxt/config.h"

static json_t *convert_fields(const WeftPbField *fields, WeftFaults *faults);

static json_t *made(json_t *value, WeftFaults *faults)
{
    faults->out_of_memory |= !value;
    return value;
}

/* JSON has no such numbers, so they are text, spelled as in protobuf's own JSON. */
static const char *non_finite_name(const char *word)
{
    const bool negative = *word == '-';
    word += negative;
    if (weft_string_equal_nocase(word, "inf") || weft_string_equal_nocase(word, "infinity"))
        return negative ? "-Infinity" : "Infinity";
    return weft_string_equal_nocase(word, "nan") ? "NaN" : NULL;
}

static json_t *convert_word(const WeftPbField *field, WeftFaults *faults)
{
    const char *number = non_finite_name(field->text);
    if (weft_pb_bool(field) >= 0)
        return json_boolean(weft_pb_bool(field));
    if (number || field->text[0] != '-')
        return made(json_string(number ? number : field->text), faults);
    weft_faults_add(faults, field->value_place, "'%s' is not a number", field->text);
    return NULL;
}

static json_t *convert_string(const WeftPbField *field, WeftFaults *faults)
{
    json_t *value = strlen(field->text) == field->size ? json_string(field->text) : NULL;
    if (!value)
        weft_faults_add(faults, field->value_place,
                        "the option '%s' is not UTF-8 text without zero bytes\n"
                        "hint: pass binary data in a side packet",
                        field->name);
    return value;
}

static json_t *convert_integer(const WeftPbField *field)
{
    if (field->fits)
        return json_integer(field->integer);
    const bool negative = field->text[0] == '-';
    char digits[24];
    snprintf(digits, sizeof digits, "%s%" PRIu64, negative ? "-" : "",
             negative ? 0 - (uint64_t)field->integer : (uint64_t)field->integer);
    return json_string(digits);
}

static json_t *convert_value(const WeftPbField *field, WeftFaults *faults)
{
    switch (field->kind) {
    case WEFT_PB_MESSAGE:
        return convert_fields(field->fields, faults);
    case WEFT_PB_STRING:
        return convert_string(field, faults);
    case WEFT_PB_INTEGER:
        return made(convert_integer(field), faults);
    case WEFT_PB_FLOAT:
        return made(isfinite(field->real)
                        ? json_real(field->real)
                        : json_string(non_finite_name(field->real < 0 ? "-inf" : "inf")),
                    faults);
    case WEFT_PB_WORD:
        return convert_word(field, faults);
    default:
        return NULL;
    }
}

static void add_field(json_t *object, const WeftPbField *field, WeftFaults *faults)
{
    json_t *held = json_object_get(object, field->name);
    if ((held || field->listed) && !json_is_array(held)) {
        json_t *array = json_array();
        faults->out_of_memory |= held && json_array_append(array, held) != 0;
        faults->out_of_memory |= json_object_set_new(object, field->name, array) != 0;
        held = array;
    }
    json_t *value = faults->out_of_memory ? NULL : convert_value(field, faults);
    if (value && (held ? json_array_append_new(held, value)
                       : json_object_set_new(object, field->name, value)))
        faults->out_of_memory = true;
}

static json_t *convert_fields(const WeftPbField *fields, WeftFaults *faults)
{
    json_t *object = made(json_object(), faults);
    for (const WeftPbField *field = fields; field && !faults->out_of_memory; field = field->next)
        add_field(object, field, faults);
    return object;
}

/* Adds the fields of an extension or of an Any's content. */
static void merge_message(json_t *options, const WeftPbField *message, WeftFaults *faults)
{
    if (message->kind != WEFT_PB_MESSAGE || message->listed) {
        weft_faults_add(faults, message->value_place, "%s takes fields in braces", message->name);
        return;
    }
    for (const WeftPbField *field = message->fields; field; field = field->next)
        if (json_object_get(options, field->name))
            weft_faults_add(faults, field->place,
                            "the option '%s' is also set outside %s\n"
                            "hint: a node's options share one set of names, so keep one of them",
                            field->name, message->name);
    json_t *object = convert_fields(message->fields, faults);
    faults->out_of_memory |= json_object_update_missing(options, object) != 0;
    json_decref(object);
}

/* Whether `options` holds [T.ext] for an Any's [host/T]. MediaPipe then uses only the former. */
static bool is_overridden(const WeftPbField *options, const char *type)
{
    const size_t size = strlen(type) - 1;
    for (const WeftPbField *field = options ? options->fields : NULL; field; field = field->next)
        if (strncmp(field->name + 1, type, size) == 0 &&
            strcmp(field->name + 1 + size, ".ext]") == 0)
            return true;
    return false;
}

json_t *weft_pb_options(const WeftPbField *owner, const char *any_name, WeftFaults *faults)
{
    const WeftPbField *options = weft_pb_get(owner, "options");
    const WeftPbField *fields = options ? options->fields : NULL;
    if (!fields && !weft_pb_get(owner, any_name))
        return NULL;
    json_t *object = made(json_object(), faults);
    for (const WeftPbField *field = fields; field; field = field->next)
        if (field->name[0] != '[' && strcmp(field->name, "merge_fields") != 0)
            add_field(object, field, faults);
    for (const WeftPbField *field = fields; field; field = field->next)
        if (field->name[0] == '[')
            merge_message(object, field, faults);
    WEFT_PB_EACH (any, owner, any_name) {
        for (const WeftPbField *field = any->fields; field; field = field->next) {
            const char *slash = strrchr(field->name, '/');
            if (!slash)
                weft_faults_add(faults, field->place,
                                "'%s' cannot be directly in %s\nhint: write options "
                                "{ ... } or %s { [type.googleapis.com/TYPE] { ... } }",
                                field->name, any_name, any_name);
            else if (!is_overridden(options, slash + 1))
                merge_message(object, field, faults);
        }
    }
    return object;
}

static bool is_name(const char *name, size_t length, const char *wanted)
{
    return length == strlen(wanted) && memcmp(name, wanted, length) == 0;
}

/* Reads one side of "to:from" as a WeftForward has it, up to the colon or the end. A leading
 * "options" and the name of an extension select nothing here, where all options are one object. */
static const char *read_path(const char **text, WeftArena *arena, bool *has_index)
{
    const char *path = "", *at = *text;
    while (path && *at && *at != ':') {
        const bool is_extension = strncmp(at, "Ext::", 5) == 0 || strncmp(at, "ext::", 5) == 0;
        const size_t length = is_extension ? 5 + strcspn(at + 5, "/:") : strcspn(at, "/:");
        const bool is_root =
            !*path && (is_name(at, length, "options") || is_name(at, length, "OPTIONS"));
        *has_index |= *at >= '0' && *at <= '9';
        if (length && !is_extension && !is_root)
            path = weft_arena_printf(arena, "%s%.*s/", path, (int)length, at);
        at += length + (at[length] == '/');
    }
    *text = at;
    return path;
}

const WeftForward *weft_pb_forwards(const WeftPbField *node, WeftArena *arena, WeftFaults *faults)
{
    enum { LONGEST = 1000 };
    const WeftForward *first = NULL, **end = &first;
    WEFT_PB_EACH (field, node, "option_value") {
        const char *at = field->size <= LONGEST ? field->text : "";
        bool has_index = false;
        WeftForward *forward = WEFT_NEW(arena, WeftForward, 1);
        const char *to = read_path(&at, arena, &has_index);
        const bool has_colon = *at == ':';
        at += has_colon;
        const char *from = read_path(&at, arena, &has_index);
        if (!forward || !to || !from) {
            faults->out_of_memory = true;
        } else if (!has_colon || *at || has_index) {
            weft_faults_add(faults, field->value_place,
                            "an option_value is two paths of names, with no indices\n"
                            "hint: write the node's option and then the graph's, as in "
                            "\"width:options/size/width\"");
        } else {
            *forward = (WeftForward){.to = to, .from = from};
            *end = forward;
            end = &forward->next;
        }
    }
    return first;
}
