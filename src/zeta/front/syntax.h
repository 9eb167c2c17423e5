/* Source text, diagnostics and the syntax tree. Private to the front end. */
#ifndef WEFT_ZETA_FRONT_SYNTAX_H
#define WEFT_ZETA_FRONT_SYNTAX_H

#include <setjmp.h>
#include <string.h>

#include "zeta/front/zeta.h"

/* docs/zeta-reference.md states each of these. */
enum {
    MAX_ERRORS = 12,
    MAX_NAME = 128,
    MAX_NESTING = 128,
    MAX_ITEMS = 2048,  /* In one file. */
    MAX_MEMBERS = 256, /* Fields of a struct, or parameters of a function. */
    MAX_FILES = 32
};

typedef struct Source {
    const char *path, *text;
    uint32_t size;
    uint32_t index; /* Among the program's files, and so among the sources of its IR. */
} Source;

typedef struct Span {
    const Source *source;
    uint32_t start, end, line;
} Span;

static inline uint32_t ir_line(Span span)
{
    return span.source ? weft_line_make(span.source->index, span.line) : 0;
}

/* One run of the compiler. All that it makes lives in the arena, so when memory runs out or a limit
 * is passed it can jump straight back to where it began. */
typedef struct Run {
    WeftArena arena;
    jmp_buf escape;
    WeftStatus status;
    WeftText messages;
    Span reported[MAX_ERRORS];
    size_t error_count;
} Run;

/* Calls `work`, and turns what it reported into a status. The caller releases the arena. */
WeftStatus weft_run_protected(Run *run, void (*work)(void *user), void *user, WeftError *err);
_Noreturn void weft_run_abandon(Run *run, WeftStatus status);
void *weft_run_alloc(Run *run, size_t count, size_t item_size);
char *weft_run_printf(Run *run, const char *format, ...) WEFT_PRINTF(2, 3);

/* The formatted text is the message, a newline, and the hint. A place is reported only once. */
void weft_run_report(Run *run, Span span, const char *format, ...) WEFT_PRINTF(3, 4);
bool weft_run_vreport(Run *run, Span span, const char *format, va_list args) WEFT_PRINTF(3, 0);
void weft_run_forget_reports(Run *run);
/* "did you mean 'x'?", or `otherwise`. */
const char *weft_run_hint(Run *run, const WeftSuggestion *suggestion, const char *otherwise);
uint32_t weft_span_column(Span span);

static inline bool same(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_SYMBOL, /* Punctuation or a keyword. */
    TOKEN_LABEL,
    TOKEN_INTEGER,
    TOKEN_FLOAT
} TokenKind;

typedef struct Token {
    TokenKind kind;
    WeftType suffix;
    Span span;
    const char *text;
    const char *doc; /* The `///` lines before it, or NULL. */
    WeftScalar number;
} Token;

/* The tokens, ending with TOKEN_END, go in `*tokens`, which the caller frees even if the run is
 * abandoned. */
void weft_zeta_lex(Run *run, const Source *source, Token **tokens);
WeftType weft_zeta_scalar_named(const char *name); /* WEFT_VOID if there is none. */

typedef enum OperatorClass {
    OPERATOR_ARITHMETIC,
    OPERATOR_BITWISE,
    OPERATOR_SHIFT,
    OPERATOR_EQUALITY,
    OPERATOR_ORDER,
    OPERATOR_LOGICAL
} OperatorClass;

typedef struct Operator {
    const char *text, *assigning;
    int precedence;
    OperatorClass group;
    WeftOp op;
    bool swapped;
} Operator;

const Operator *weft_zeta_operator(const char *text);

/* Each comment names the members that the kind uses; one in brackets may be NULL. */
typedef enum NodeKind {
    NODE_INVALID,
    NODE_INTEGER, /* number, suffix */
    NODE_FLOAT,   /* number, suffix */
    NODE_BOOL,    /* number */
    NODE_NAME,    /* [a]::name */
    NODE_ARRAY,   /* list */
    NODE_REPEAT,  /* [a; b] */
    NODE_TUPLE,   /* list */
    NODE_RECORD,  /* a { list of MEMBER, ..[b] } */
    NODE_MEMBER,  /* name: a */
    NODE_NEGATE,  /* a */
    NODE_NOT,     /* a */
    NODE_BORROW,  /* &a; also a type */
    NODE_DEREF,   /* *a */
    NODE_CHAIN,   /* a, then a list of OPERAND applied from the left; flat, so it may be long */
    NODE_OPERAND, /* op a */
    NODE_CAST,    /* a as b */
    NODE_ASSIGN,  /* a [op]= b */
    NODE_RANGE,   /* [a]..[b]; also a pattern */
    NODE_FIELD,   /* a.name, with b at the name */
    NODE_INDEX,   /* a[b] */
    NODE_CALL,    /* a(list) */
    NODE_METHOD,  /* a.name(list), with b at the name */
    NODE_CLOSURE, /* |list of PARAM| -> [b] a */
    NODE_BLOCK,   /* [name]: { list; [a] } */
    NODE_LET,     /* let a: [b] = [c] */
    NODE_IF,      /* list of ARM */
    NODE_MATCH,   /* match a { list of ARM } */
    NODE_ARM,     /* [a] if [b] => c */
    NODE_LOOP,    /* [name]: while [b] c */
    NODE_FOR,     /* [name]: for a in b c */
    NODE_BREAK,   /* break [name] [a] */
    NODE_CONTINUE,
    NODE_RETURN, /* [a] */

    /* Patterns are also made of literals, NAME, ARRAY, TUPLE, RECORD and RANGE. */
    NODE_BINDING,  /* name @ [a] */
    NODE_WILDCARD, /* Also a type that is left out. */
    NODE_REST,
    NODE_EITHER, /* list */

    /* Types are also made of NAME (with <[b]>), TUPLE and REPEAT (without b, a slice). */

    NODE_PARAM,    /* a: [b] = [c], with a list of its attributes */
    NODE_FUNCTION, /* fn name(list of PARAM) -> [b] a, with #[workgroup] in [c] */
    NODE_STRUCT,   /* name { list of MEMBER } */
    NODE_CONST,    /* name: [b] = c */
    NODE_STATIC,   /* name: b = [c] */
    NODE_ALIAS,    /* type name = b */
    NODE_USE,      /* use a as name */
    NODE_KIND_COUNT
} NodeKind;

typedef enum NodeFlag {
    FLAG_MUTABLE = 1,
    FLAG_PUBLIC = 2,
    FLAG_INCLUSIVE = 4,
    /* These two pass from a node to all that hold it. */
    FLAG_EFFECTS = 8, /* It may do more than give a value. */
    FLAG_ALPHA = 32,  /* A function with #[alpha]. */
    FLAG_STD = 64,    /* In a `use`: the name of a file of std/. */
    FLAG_JUMPS = 16   /* It holds a `return`, `break` or `continue`. */
} NodeFlag;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    WeftType suffix;
    uint16_t flags, depth;
    uint32_t count; /* Of the list. */
    Span span;
    const char *name, *doc;
    const Operator *op;
    WeftScalar number;
    Node *a, *b, *c, *list, *next;
};

typedef struct Module Module;

typedef struct Item {
    const Node *node;
    const Module *module;
    const char *owner;    /* The type whose `impl` holds it, or NULL. */
    const Module *target; /* The file that a `use` names. */
    uint32_t id;          /* Counts through all files. */
    const double *given;  /* The value that the caller gave a `const`, or NULL. */
    struct Item *next;
} Item;

struct Module {
    Source source;
    const char *name;
    Item *items;
    uint32_t item_count;
    uint32_t search_cost; /* Items that a search may pass, in it and in those it uses. */
    bool loading;
};

struct WeftZeta {
    WeftArena arena;
    Module *modules[MAX_FILES]; /* The first is the one that was asked for. */
    uint32_t module_count, item_count;
    const Item *entry;
    bool has_other_entries;
    WeftZetaSignature signature;
};

void weft_zeta_parse_module(Run *run, Module *module, Token *tokens);

/* What `name` means in `module`: its own item or one that it uses. `owner` may be NULL. */
const Item *weft_module_find(const Module *module, const char *owner, const char *name);
const Module *weft_module_find_used(const Module *module, const char *name);
void weft_module_suggest(const Module *module, const char *owner, WeftSuggestion *suggestion);

/* Fills in the signature, and checks the types of every function. */
WeftStatus weft_zeta_check(WeftZeta *zeta, WeftError *err);

#endif
