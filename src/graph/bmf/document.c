/* The scanning here runs only over text that Jansson has accepted, so it checks nothing. */
#include "graph/bmf/document.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"

static const char *const type_names[] = {
    [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list",
    [JSON_STRING] = "a string",  [JSON_INTEGER] = "a whole number",
    [JSON_REAL] = "a number",    [JSON_TRUE] = "true",
    [JSON_FALSE] = "false",      [JSON_NULL] = "null",
};

static const char *skip_gap(const char *at)
{
    return at + strspn(at, " \t\r\n,:");
}

static const char *skip_string(const char *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at + 1;
}

/* Returns the start of whatever follows the key or the value at `at`. */
static const char *skip_value(const char *at)
{
    if (!strchr("\"[{", *at))
        return skip_gap(at + strcspn(at, ",]}"));
    size_t depth = 0;
    do {
        at += strcspn(at, "\"[]{}");
        if (*at == '"')
            at = skip_string(at);
        else
            depth = strchr("[{", *at++) ? depth + 1 : depth - 1;
    } while (depth > 0);
    return skip_gap(at);
}

/* The last of that name, which is the one that counts. NULL if a key with escapes may be it. */
static const char *find_key(WeftJsonValue object, const char *key)
{
    if (object.is_lost)
        return NULL;
    const size_t length = strlen(key);
    const char *found = NULL;
    for (const char *at = skip_gap(object.at + 1); *at == '"'; at = skip_value(skip_value(at))) {
        const size_t plain = strcspn(at + 1, "\"\\");
        if (at[plain + 1] == '\\')
            found = NULL;
        else if (plain == length && memcmp(at + 1, key, length) == 0)
            found = at;
    }
    return found;
}

static bool index_lines(WeftDocument *document)
{
    for (const char *at = document->text; at; at = at ? at + 1 : NULL) {
        if (!WEFT_GROW(document->lines, document->line_capacity, document->line_count + 1))
            return false;
        document->lines[document->line_count++] = (size_t)(at - document->text);
        at = strchr(at, '\n');
    }
    return true;
}

static void report_syntax(WeftDocument *document, const json_error_t *error)
{
    const WeftLookalike found = weft_json_lookalike(document->text, error);
    const WeftPlace place = {document->path, (uint32_t)WEFT_MAX(error->line, 0),
                             (uint32_t)WEFT_MAX(error->column, 0)};
    const int last = error->position > 0 ? document->text[error->position - 1] : 0;
    if (found.at)
        weft_document_fault(document, (WeftJsonValue){.at = found.at}, "this is %s\nhint: %s",
                            found.name, found.hint);
    else
        weft_faults_add(document->faults, place, "this is not JSON: %s%s", error->text,
                        last == '/' || last == '#' ? "\nhint: JSON has no comments" : "");
}

/* A bracket or a comma comes before each. This alone also scans text that is not JSON. */
static size_t count_values(const char *at)
{
    size_t count = 0;
    for (bool in_string = false; *at; at++) {
        if (in_string && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else
            count += !in_string && (*at == '[' || *at == '{' || *at == ',');
    }
    return count;
}

bool weft_document_parse(WeftDocument *document, WeftJsonValue *root)
{
    if (count_values(document->text) > WEFT_MOST_GRAPH_VALUES) {
        weft_faults_add(document->faults, (WeftPlace){.file = document->path},
                        "the graph's text has more than %d values\nhint: pass data in files",
                        WEFT_MOST_GRAPH_VALUES);
        return false;
    }
    json_error_t error;
    document->root = json_loads(document->text, 0, &error);
    /* Jansson gives no reason for most allocations that fail. */
    if ((!document->root &&
         (!error.text[0] || json_error_code(&error) == json_error_out_of_memory)) ||
        !index_lines(document)) {
        document->faults->out_of_memory = true;
        return false;
    }
    if (!document->root) {
        report_syntax(document, &error);
        return false;
    }
    *root = (WeftJsonValue){.json = document->root, .at = skip_gap(document->text)};
    return true;
}

void weft_document_release(WeftDocument *document)
{
    json_decref(document->root);
    free(document->lines);
}

WeftPlace weft_document_place(const WeftDocument *document, WeftJsonValue value)
{
    const size_t offset = (size_t)(value.at - document->text);
    size_t line = 0;
    for (size_t end = document->line_count; end - line > 1;) {
        const size_t middle = line + (end - line) / 2;
        if (document->lines[middle] <= offset)
            line = middle;
        else
            end = middle;
    }
    return (WeftPlace){document->path, (uint32_t)line + 1,
                       (uint32_t)(offset - document->lines[line]) + 1};
}

void weft_document_fault(WeftDocument *document, WeftJsonValue value, const char *format, ...)
{
    WeftText text = {0};
    va_list args;
    va_start(args, format);
    weft_text_vprintf(&text, format, args);
    va_end(args);
    if (text.failed)
        document->faults->out_of_memory = true;
    else
        weft_faults_add(document->faults, weft_document_place(document, value), "%s", text.data);
    weft_text_release(&text);
}

WeftJsonValue weft_document_member(WeftDocument *document, WeftJsonValue object, const char *key,
                                   json_type type)
{
    json_t *json = json_object_get(object.json, key);
    if (!json || json_is_null(json))
        return (WeftJsonValue){.at = object.at};
    const char *found = find_key(object, key);
    const WeftJsonValue value = {json, found ? skip_value(found) : object.at, !found};
    if (json_typeof(json) == type)
        return value;
    weft_document_fault(document, value, "\"%s\" must be %s, not %s", key, type_names[type],
                        type_names[json_typeof(json)]);
    return (WeftJsonValue){.at = object.at};
}

const char *weft_document_text(WeftDocument *document, WeftJsonValue object, const char *key)
{
    const json_t *text = weft_document_member(document, object, key, JSON_STRING).json;
    return text ? json_string_value(text) : "";
}

void weft_document_check_keys(WeftDocument *document, WeftJsonValue object, const char *what,
                              const char *const *keys)
{
    for (void *at = json_object_iter(object.json); at;
         at = json_object_iter_next(object.json, at)) {
        WeftSuggestion suggestion = {.word = json_object_iter_key(at)};
        const char *const *known = keys;
        while (*known && strcmp(*known, suggestion.word) != 0)
            known++;
        if (*known)
            continue;
        for (known = keys; *known; known++)
            weft_suggestion_offer(&suggestion, *known);
        WeftError fault;
        (void)weft_fail_unknown(&fault, &suggestion, "%s has no field \"%s\"", what,
                                suggestion.word);
        const char *key = find_key(object, suggestion.word);
        weft_document_fault(document, (WeftJsonValue){.at = key ? key : object.at}, "%s",
                            fault.message);
    }
}

bool weft_document_next(WeftJsonValue array, size_t index, WeftJsonValue *item)
{
    item->json = json_array_get(array.json, index);
    if (!item->json)
        return false;
    item->is_lost = array.is_lost;
    if (array.is_lost)
        item->at = array.at;
    else
        item->at = index ? skip_value(item->at) : skip_gap(array.at + 1);
    return true;
}
