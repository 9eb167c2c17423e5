/* Building JSON without a check at each step: the first failure is remembered. */
#ifndef WEFT_BASE_JSON_H
#define WEFT_BASE_JSON_H

#include <jansson.h>

#include "base/characters.h"

typedef struct WeftJson {
    json_t *root; /* An object. */
    bool failed;
} WeftJson;

WeftJson weft_json_begin(void);

/* Adds `value` to an object under `key`, or with no key to an array. It takes the reference, and
 * returns the value, or NULL once anything has failed. */
json_t *weft_json_add(WeftJson *json, json_t *parent, const char *key, json_t *value);
/* The same for text, in which bytes that are not UTF-8 are replaced. NULL becomes null. */
void weft_json_add_text(WeftJson *json, json_t *parent, const char *key, const char *text);
/* The same, for one who writes JSON too large for a tree: what goes between a string's quotes. */
void weft_json_append_escaped(WeftText *out, const char *text);

/* The text under `key`, or NULL. */
const char *weft_json_text(const json_t *object, const char *key);

/* The character that made Jansson refuse `text`, if it only looks like ASCII. */
WeftLookalike weft_json_lookalike(const char *text, const json_error_t *error);

/* On one line, with every digit. The caller calls free(). NULL when memory runs out. */
char *weft_json_compact(const json_t *value);

/* Releases the tree, and gives it as JSON, or as the text that `render` makes of it. */
WeftStatus weft_json_finish(WeftJson *json, WeftStyle style,
                            void (*render)(const json_t *root, WeftText *text), char **out,
                            WeftError *err);

#endif
