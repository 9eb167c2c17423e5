/* The tokens of protobuf's text format. */
#ifndef WEFT_GRAPH_PBTXT_TOKENS_H
#define WEFT_GRAPH_PBTXT_TOKENS_H

#include "graph/app/blueprint.h"

typedef enum WeftPbTokenKind {
    WEFT_PB_TOKEN_END,
    WEFT_PB_TOKEN_SYMBOL, /* One ASCII character. */
    WEFT_PB_TOKEN_WORD,
    WEFT_PB_TOKEN_NUMBER, /* Starts like a number; the parser reads its value. */
    WEFT_PB_TOKEN_STRING  /* Adjacent strings are one token. */
} WeftPbTokenKind;

typedef struct WeftPbToken {
    WeftPbTokenKind kind;
    const char *text; /* As written, and not ended by a zero. */
    int size;
    WeftPlace place;
    bool starts_line;
} WeftPbToken;

/* Set `at`, `place` and `faults`, and zero the rest. */
typedef struct WeftPbLexer {
    const char *at;
    WeftPlace place; /* Of `at`. Columns count characters. */
    WeftFaults *faults;
    WeftPbToken token;
    WeftText string; /* The bytes that a string token stands for. Release it at the end. */
    bool broken;     /* A fault has left it unclear what was meant. */
} WeftPbLexer;

/* Moves `token` on. It reports stray characters and bad strings, and reads past them. */
void weft_pb_next(WeftPbLexer *lexer);

/* With `token` at a '[', reads an extension's name or a type's URL into `string`, without blanks,
 * and moves `token` on to what follows the name. */
void weft_pb_next_type_name(WeftPbLexer *lexer);

#endif
