#include "graph/pbtxt/schema.h"

#include <inttypes.h>
#include <string.h>

static const char *const type_names[] = {
    [WEFT_PB_TYPE_MESSAGE] = "fields in braces",
    [WEFT_PB_TYPE_STRING] = "a string in quotes",
    [WEFT_PB_TYPE_INT32] = "a whole number of 32 bits",
    [WEFT_PB_TYPE_BOOL] = "true or false",
    [WEFT_PB_TYPE_MESSAGE_OR_STRING] = "fields in braces, or a string in quotes",
};

static bool has_type(const WeftPbField *field, WeftPbType type)
{
    switch (type) {
    case WEFT_PB_TYPE_MESSAGE:
        return field->kind == WEFT_PB_MESSAGE;
    case WEFT_PB_TYPE_STRING:
        return field->kind == WEFT_PB_STRING;
    case WEFT_PB_TYPE_INT32:
        return field->fits && field->integer >= INT32_MIN && field->integer <= INT32_MAX;
    case WEFT_PB_TYPE_BOOL:
        return weft_pb_bool(field) >= 0;
    default:
        return field->kind == WEFT_PB_MESSAGE || field->kind == WEFT_PB_STRING;
    }
}

static const WeftPbRule *find_rule(const WeftPbField *field, const char *what,
                                   const WeftPbRule *rules, WeftFaults *faults)
{
    for (const WeftPbRule *rule = rules; rule->name; rule++)
        if (strcmp(rule->name, field->name) == 0)
            return rule;
    WeftSuggestion suggestion = {.word = field->name};
    for (const WeftPbRule *rule = rules; rule->name; rule++)
        weft_suggestion_offer(&suggestion, rule->name);
    if (suggestion.best)
        weft_faults_add(faults, field->place, "%s has no field '%s'\nhint: did you mean '%s'?",
                        what, field->name, suggestion.best);
    else
        weft_faults_add(faults, field->place, "%s has no field '%s'", what, field->name);
    return NULL;
}

static bool obeys(const WeftPbField *message, const WeftPbField *field, const WeftPbRule *rule,
                  WeftFaults *faults)
{
    const WeftPbField *first = rule->repeated ? field : weft_pb_get(message, field->name);
    if (field->listed && !rule->repeated)
        weft_faults_add(faults, field->place, "'%s' takes one value, not a list", field->name);
    else if (field->kind == WEFT_PB_EMPTY_LIST)
        return false;
    else if (rule->refusal)
        weft_faults_add(faults, field->place, "'%s' is not supported\nhint: %s", field->name,
                        rule->refusal);
    else if (first != field)
        weft_faults_add(faults, field->place, "'%s' was already set on line %" PRIu32, field->name,
                        first->place.line);
    else if (!has_type(field, rule->type))
        weft_faults_add(faults, field->value_place, "'%s' takes %s", field->name,
                        type_names[rule->type]);
    else if (field->kind == WEFT_PB_STRING && strlen(field->text) != field->size)
        weft_faults_add(faults, field->value_place, "'%s' cannot hold a zero byte", field->name);
    else
        return true;
    return false;
}

void weft_pb_conform(WeftPbField *message, const char *what, const WeftPbRule *rules,
                     WeftFaults *faults)
{
    for (WeftPbField **link = &message->fields; *link;) {
        WeftPbField *field = *link;
        const WeftPbRule *rule = find_rule(field, what, rules, faults);
        if (!rule || !obeys(message, field, rule, faults)) {
            *link = field->next;
            continue;
        }
        if (rule->fields)
            weft_pb_conform(field, field->name, rule->fields, faults);
        link = &field->next;
    }
}

WeftPbField *weft_pb_get(const WeftPbField *message, const char *name)
{
    return message ? weft_pb_find(message->fields, name) : NULL;
}

const char *weft_pb_get_string(const WeftPbField *message, const char *name)
{
    const WeftPbField *field = weft_pb_get(message, name);
    return field && field->size ? field->text : NULL;
}

int32_t weft_pb_get_int(const WeftPbField *message, const char *name, int32_t otherwise)
{
    const WeftPbField *field = weft_pb_get(message, name);
    return field ? (int32_t)field->integer : otherwise;
}

bool weft_pb_get_bool(const WeftPbField *message, const char *name)
{
    const WeftPbField *field = weft_pb_get(message, name);
    return field && weft_pb_bool(field) == 1;
}
