/* A message in protobuf's text format, read without knowing its type. */
#ifndef WEFT_GRAPH_PBTXT_TREE_H
#define WEFT_GRAPH_PBTXT_TREE_H

#include "graph/app/blueprint.h"

enum { WEFT_PB_DEEPEST = 100, WEFT_PB_LARGEST = 16 << 20 };

typedef enum WeftPbKind {
    WEFT_PB_MESSAGE,
    WEFT_PB_STRING,
    WEFT_PB_INTEGER,
    WEFT_PB_FLOAT, /* Also an integer that 64 bits and a sign cannot hold. */
    WEFT_PB_WORD,  /* An enum's name, a bool, inf or nan. */
    WEFT_PB_EMPTY_LIST
} WeftPbKind;

/* One value of a field. A list is as many of these as it has items. */
typedef struct WeftPbField {
    const char *name; /* An extension's or a type's is in its brackets. */
    WeftPlace place, value_place;
    bool listed;
    WeftPbKind kind;
    const char *text; /* A string's bytes, or any other scalar as written. Ends in a zero. */
    size_t size;
    bool fits; /* An INTEGER that `integer` holds. */
    int64_t integer;
    double real;                /* FLOAT. */
    struct WeftPbField *fields; /* MESSAGE. */
    struct WeftPbField *next;
} WeftPbField;

/* Fills `root` with a message that lives in `arena`. False if its shape is in doubt. */
bool weft_pb_parse(const char *text, const char *path, WeftArena *arena, WeftPbField *root,
                   WeftFaults *faults);

/* The first field called `name` from `from` on, or NULL. */
WeftPbField *weft_pb_find(WeftPbField *from, const char *name);

/* 1 or 0 for each spelling of a bool, and -1 for other values. */
int weft_pb_bool(const WeftPbField *field);

#endif
