/* What the parser's files share. */
#ifndef WEFT_ZETA_FRONT_PARSER_H
#define WEFT_ZETA_FRONT_PARSER_H

#include "zeta/front/syntax.h"

typedef struct Parser {
    Run *run;
    Module *module;
    Item **last_item;
    Token *first, *token;
    uint32_t depth;
    /* After a fault no token matches, so every rule returns, up to the statement or item, which
     * then skips to where the next one starts. */
    bool failed;
    bool in_condition; /* Here `name {` opens the block, not a struct. */
} Parser;

static inline bool at_kind(const Parser *p, TokenKind kind)
{
    return !p->failed && p->token->kind == kind;
}

static inline bool is_symbol(const Token *token, const char *symbol)
{
    return token->kind == TOKEN_SYMBOL && same(token->text, symbol);
}

static inline bool at(const Parser *p, const char *symbol)
{
    return !p->failed && is_symbol(p->token, symbol);
}

static inline bool take(Parser *p, const char *symbol)
{
    const bool found = at(p, symbol);
    p->token += found;
    return found;
}

void weft_parser_fail(Parser *p, Span span, const char *message, const char *hint);
void weft_parser_expected(Parser *p, const char *what, const char *hint);
void weft_parser_expect(Parser *p, const char *symbol);
void weft_parser_semicolon(Parser *p);
const char *weft_parser_name(Parser *p);
/* Skips the rest of the statement or item that began at `start`, and clears the fault. */
void weft_parser_recover(Parser *p, Token *start);

/* A node starts at the current token, or with its first child, and ends at the last one taken. */
Node *weft_parser_open(Parser *p, NodeKind kind);
Node *weft_parser_wrap(Parser *p, NodeKind kind, Node *a);
Node *weft_parser_close(Parser *p, Node *node);
/* Applies a rule one level deeper. */
Node *weft_parser_nested(Parser *p, Node *(*rule)(Parser *p));
/* (rule ("," rule)* ","?)? closer. Returns whether there was a comma. */
bool weft_parser_list(Parser *p, Node *parent, Node *(*rule)(Parser *p), const char *closer);

Node *weft_parser_path(Parser *p);
Node *weft_parser_type(Parser *p);
Node *weft_parser_pattern(Parser *p);
Node *weft_parser_single_pattern(Parser *p); /* Without `|`. */
Node *weft_parser_literal(Parser *p);        /* NULL if none stands here. */
Node *weft_parser_expression(Parser *p);
Node *weft_parser_block(Parser *p);
Node *weft_parser_constant(Parser *p, NodeKind kind);
bool weft_parser_at_item(const Parser *p);
Node *weft_parser_item(Parser *p); /* Adds it to the module. */

#endif
