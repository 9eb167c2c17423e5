/* A JSON file whose values know where they were written, which Jansson's do not. */
#ifndef WEFT_GRAPH_BMF_DOCUMENT_H
#define WEFT_GRAPH_BMF_DOCUMENT_H

#include "graph/app/blueprint.h"

typedef struct WeftDocument {
    const char *path, *text;
    WeftFaults *faults;
    json_t *root;
    size_t *lines; /* The offset at which each starts. */
    size_t line_count, line_capacity;
} WeftDocument;

/* One that is absent, null or of the wrong type has no `json`, and stands where its parent does. */
typedef struct WeftJsonValue {
    json_t *json;
    const char *at;
    bool is_lost; /* Its key is spelt with escapes, so `at` is an ancestor's. */
} WeftJsonValue;

/* Parses `text` into the document, whose first three fields are set. False after a fault. */
bool weft_document_parse(WeftDocument *document, WeftJsonValue *root);
void weft_document_release(WeftDocument *document);

WeftPlace weft_document_place(const WeftDocument *document, WeftJsonValue value);
void weft_document_fault(WeftDocument *document, WeftJsonValue value, const char *format, ...)
    WEFT_PRINTF(3, 4);

/* An object's member. One of another type is a fault. */
WeftJsonValue weft_document_member(WeftDocument *document, WeftJsonValue object, const char *key,
                                   json_type type);
/* The text of a member, or "". */
const char *weft_document_text(WeftDocument *document, WeftJsonValue object, const char *key);
/* Each member that `keys`, which ends with NULL, does not list is a fault. */
void weft_document_check_keys(WeftDocument *document, WeftJsonValue object, const char *what,
                              const char *const *keys);

/* Moves `item` to the array's element `index`, which is 0 or the next. False after the last. */
bool weft_document_next(WeftJsonValue array, size_t index, WeftJsonValue *item);

#endif
