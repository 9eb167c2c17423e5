/* Holding a message to the fields of its type. */
#ifndef WEFT_GRAPH_PBTXT_SCHEMA_H
#define WEFT_GRAPH_PBTXT_SCHEMA_H

#include "graph/pbtxt/tree.h"

typedef enum WeftPbType {
    WEFT_PB_TYPE_MESSAGE,
    WEFT_PB_TYPE_STRING,
    WEFT_PB_TYPE_INT32,
    WEFT_PB_TYPE_BOOL,
    WEFT_PB_TYPE_MESSAGE_OR_STRING
} WeftPbType;

/* A type is an array of these that ends with a zeroed one. */
typedef struct WeftPbRule {
    const char *name;
    WeftPbType type;
    bool repeated;
    const struct WeftPbRule *fields; /* Of a message. NULL lets it hold anything. */
    const char *refusal;             /* If set, the field is not supported, and this is the hint. */
} WeftPbRule;

/* Reports each field that breaks the rules, at any depth, and takes it out of the message, as it
 * does empty lists. `what` names the message in faults. */
void weft_pb_conform(WeftPbField *message, const char *what, const WeftPbRule *rules,
                     WeftFaults *faults);

/* A field of a message that conforms. `message` may be NULL. */
WeftPbField *weft_pb_get(const WeftPbField *message, const char *name);
const char *weft_pb_get_string(const WeftPbField *message, const char *name); /* NULL for "". */
int32_t weft_pb_get_int(const WeftPbField *message, const char *name, int32_t otherwise);
bool weft_pb_get_bool(const WeftPbField *message, const char *name);

#define WEFT_PB_EACH(field, message, name)                                                         \
    for (WeftPbField * (field) = weft_pb_get(message, name); (field);                              \
         (field) = weft_pb_find((field)->next, name))

#endif
