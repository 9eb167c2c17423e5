#include "base/json.h"

#include <stdlib.h>
#include <string.h>

WeftJson weft_json_begin(void)
{
    json_t *root = json_object();
    return (WeftJson){.root = root, .failed = !root};
}

json_t *weft_json_add(WeftJson *json, json_t *parent, const char *key, json_t *value)
{
    if (key ? json_object_set_new(parent, key, value) : json_array_append_new(parent, value))
        json->failed = true;
    return json->failed ? NULL : value;
}

static json_t *text_value(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    char *ascii = value ? NULL : weft_string_copy(text);
    if (ascii) {
        for (char *c = ascii; *c; c++)
            if ((unsigned char)*c >= 0x80)
                *c = '?';
        value = json_string(ascii);
        free(ascii);
    }
    return value;
}

void weft_json_add_text(WeftJson *json, json_t *parent, const char *key, const char *text)
{
    weft_json_add(json, parent, key, text_value(text));
}

void weft_json_append_escaped(WeftText *out, const char *text)
{
    json_t *value = text_value(text);
    char *quoted = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
    if (quoted)
        weft_text_append(out, quoted + 1, strlen(quoted) - 2);
    else
        out->failed = true;
    free(quoted);
    json_decref(value);
}

const char *weft_json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* It stands outside every string, or is a curly quote that was meant to end the last one. */
WeftLookalike weft_json_lookalike(const char *text, const json_error_t *error)
{
    WeftLookalike curly = {0};
    bool in_string = false;
    for (const char *at = text; *at && at - text < error->position; at++) {
        const WeftLookalike found = weft_lookalike_at(at);
        if (found.at && !in_string)
            return found;
        if (found.meant == '"')
            curly = found;
        else if (*at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string && strchr(",:]}", *at) && at + 1 - text < error->position)
            curly.at = NULL;
    }
    return curly;
}

static int append_piece(const char *piece, size_t size, void *text)
{
    weft_text_append(text, piece, size);
    return 0;
}

char *weft_json_compact(const json_t *value)
{
    WeftText text = {0};
    if (json_dump_callback(value, append_piece, &text, JSON_COMPACT | JSON_ENCODE_ANY))
        text.failed = true;
    char *out;
    weft_text_finish(&text, &out, NULL);
    return out;
}

WeftStatus weft_json_finish(WeftJson *json, WeftStyle style,
                            void (*render)(const json_t *root, WeftText *text), char **out,
                            WeftError *err)
{
    WeftText text = {.failed = json->failed};
    if (!json->failed && style == WEFT_STYLE_JSON) {
        if (json_dump_callback(json->root, append_piece, &text,
                               JSON_INDENT(2) | JSON_REAL_PRECISION(9)))
            text.failed = true;
        weft_text_append(&text, "\n", 1);
    } else if (!json->failed) {
        render(json->root, &text);
    }
    json_decref(json->root);
    json->root = NULL;
    return weft_text_finish(&text, out, err);
}
