/* The parser's tools, and the grammar of types and patterns. */
#include "zeta/front/parser.h"

void weft_parser_fail(Parser *p, Span span, const char *message, const char *hint)
{
    if (!p->failed)
        weft_run_report(p->run, span, "%s\n%s", message, hint);
    p->failed = true;
}

static Span after_previous(const Parser *p)
{
    Span span = p->token[p->token > p->first ? -1 : 0].span;
    span.start = span.end;
    return span;
}

void weft_parser_expected(Parser *p, const char *what, const char *hint)
{
    if (p->failed)
        return;
    const Span span = p->token->span;
    if (p->token->kind == TOKEN_END) {
        weft_parser_fail(p, after_previous(p),
                         weft_run_printf(p->run, "expected %s, but the file ends", what), hint);
        weft_run_abandon(p->run, WEFT_INVALID);
    }
    const int size = (int)WEFT_MIN(span.end - span.start, MAX_NAME);
    weft_parser_fail(p, span,
                     weft_run_printf(p->run, "expected %s, found '%.*s'", what, size,
                                     span.source->text + span.start),
                     hint);
}

void weft_parser_expect(Parser *p, const char *symbol)
{
    if (take(p, symbol) || p->failed)
        return;
    const char *hint = same(symbol, "{")        ? "a body always stands in braces"
                       : strchr(")]}", *symbol) ? "check that the brackets before this are paired"
                                                : weft_run_printf(p->run, "add '%s' here", symbol);
    weft_parser_expected(p, weft_run_printf(p->run, "'%s'", symbol), hint);
}

void weft_parser_semicolon(Parser *p)
{
    if (take(p, ";") || p->failed)
        return;
    if (p->token->span.line == p->token[-1].span.line && !at(p, "}"))
        weft_parser_expected(p, "';'", "an operator may be missing before this");
    else
        weft_run_report(p->run, after_previous(p), "expected ';'\nend the statement with ';'");
}

const char *weft_parser_name(Parser *p)
{
    if (at_kind(p, TOKEN_NAME))
        return p->token++->text;
    weft_parser_expected(p, "a name", "a name starts with a letter or '_', and is not a keyword");
    return "";
}

void weft_parser_recover(Parser *p, Token *start)
{
    const Token *fault = p->token;
    uint32_t braces = 0, brackets = 0;
    p->failed = p->in_condition = false;
    for (p->token = start; p->token->kind != TOKEN_END; p->token++) {
        const bool past = braces == 0 && p->token >= fault && p->token > start;
        if (past && (at(p, "}") || at(p, "let") || weft_parser_at_item(p)))
            return;
        if (past && is_symbol(p->token - 1, "}") && at_kind(p, TOKEN_NAME))
            return;
        if (past && brackets == 0 && take(p, ";"))
            return;
        if (at(p, "{") || at(p, "["))
            ++*(at(p, "{") ? &braces : &brackets);
        else if (at(p, "}") && braces > 0)
            braces--;
        else if (at(p, "]") && brackets > 0)
            brackets--;
    }
    /* Whatever else is missing at the end of the file follows from this fault. */
    weft_run_abandon(p->run, WEFT_INVALID);
}

Node *weft_parser_open(Parser *p, NodeKind kind)
{
    Node *node = weft_run_alloc(p->run, 1, sizeof *node);
    node->kind = kind;
    node->span = p->token->span;
    return node;
}

Node *weft_parser_wrap(Parser *p, NodeKind kind, Node *a)
{
    Node *node = weft_parser_open(p, kind);
    node->span = a->span;
    node->a = a;
    return node;
}

static _Noreturn void too_deep(Parser *p, Span span)
{
    weft_run_report(p->run, span,
                    "this is nested more than %d deep\nname some of its parts with 'let'",
                    MAX_NESTING);
    weft_run_abandon(p->run, WEFT_INVALID);
}

static void adopt(Node *node, const Node *child)
{
    if (!child)
        return;
    node->flags |= child->flags & (FLAG_EFFECTS | FLAG_JUMPS);
    node->depth = WEFT_MAX(node->depth, child->depth + 1);
}

Node *weft_parser_close(Parser *p, Node *node)
{
    node->span.end = WEFT_MAX(node->span.start, after_previous(p).end);
    adopt(node, node->a);
    adopt(node, node->b);
    adopt(node, node->c);
    node->count = 0;
    for (const Node *child = node->list; child; child = child->next, node->count++)
        adopt(node, child);
    /* Suffixes deepen the tree without deepening the parser. A level of nesting is a few nodes. */
    if (node->depth > 3 * MAX_NESTING)
        too_deep(p, node->span);
    return node;
}

Node *weft_parser_nested(Parser *p, Node *(*rule)(Parser *p))
{
    if (++p->depth > MAX_NESTING)
        too_deep(p, p->token->span);
    Node *node = rule(p);
    p->depth--;
    return node;
}

bool weft_parser_list(Parser *p, Node *parent, Node *(*rule)(Parser *p), const char *closer)
{
    const bool in_condition = p->in_condition;
    bool comma = false;
    p->in_condition = false;
    Node **last = parent->list ? &parent->list->next : &parent->list;
    while (!p->failed && !at(p, closer)) {
        *last = rule(p);
        last = &(*last)->next;
        if (!take(p, ","))
            break;
        comma = true;
    }
    if (!take(p, closer) && !p->failed)
        weft_parser_expected(p, weft_run_printf(p->run, "',' or '%s'", closer),
                             "a comma or a closing bracket may be missing before this");
    p->in_condition = in_condition;
    return comma;
}

/* path = NAME ("::" NAME)* */
Node *weft_parser_path(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_NAME);
    node->name = weft_parser_name(p);
    weft_parser_close(p, node);
    while (at(p, "::") && p->token[1].kind == TOKEN_NAME) {
        p->token++;
        node = weft_parser_wrap(p, NODE_NAME, node);
        node->name = weft_parser_name(p);
        weft_parser_close(p, node);
    }
    return node;
}

/* literal = INTEGER | FLOAT | "true" | "false" */
Node *weft_parser_literal(Parser *p)
{
    const bool is_bool = at(p, "true") || at(p, "false");
    if (!is_bool && !at_kind(p, TOKEN_INTEGER) && !at_kind(p, TOKEN_FLOAT))
        return NULL;
    Node *node = weft_parser_open(p, is_bool                   ? NODE_BOOL
                                     : at_kind(p, TOKEN_FLOAT) ? NODE_FLOAT
                                                               : NODE_INTEGER);
    node->number = is_bool ? (WeftScalar){.i = at(p, "true")} : p->token->number;
    node->suffix = p->token++->suffix;
    return node;
}

/* named_type = path | ("Vec" | "Image") "<" type ">" */
static Node *named_type(Parser *p)
{
    Node *node = weft_parser_path(p);
    /* Only these take arguments, so `x as u32 < y` is a comparison. */
    if ((same(node->name, "Vec") || same(node->name, "Image")) && take(p, "<")) {
        node->b = weft_parser_type(p);
        if (at(p, ">>") || at(p, ">=")) {
            p->token->text++;
            p->token->span.start++;
        } else {
            weft_parser_expect(p, ">");
        }
    }
    return weft_parser_close(p, node);
}

/* type = named_type | "[" type (";" expression)? "]" | "(" type,* ")" | "&" "mut"? type | "_"
 *      | "impl" NAME "(" type,* ")" ("->" type)? */
static Node *type(Parser *p)
{
    if (at_kind(p, TOKEN_NAME))
        return named_type(p);
    Node *node = weft_parser_open(p, NODE_WILDCARD);
    if (take(p, "[")) {
        node->kind = NODE_REPEAT;
        node->a = weft_parser_type(p);
        if (take(p, ";"))
            node->b = weft_parser_expression(p);
        weft_parser_expect(p, "]");
    } else if (take(p, "(")) {
        node->kind = NODE_TUPLE;
        if (!weft_parser_list(p, node, weft_parser_type, ")") && node->list)
            return node->list;
    } else if (take(p, "&")) {
        node->kind = NODE_BORROW;
        node->flags = take(p, "mut") ? FLAG_MUTABLE : 0;
        node->a = weft_parser_type(p);
    } else if (take(p, "impl")) {
        /* A closure is checked where it is called, so its declared type is only for readers. */
        weft_parser_name(p);
        weft_parser_expect(p, "(");
        weft_parser_list(p, node, weft_parser_type, ")");
        if (take(p, "->"))
            weft_parser_type(p);
    } else if (!take(p, "_")) {
        weft_parser_expected(p, "a type", "types look like f32, [u8; 4], (i32, bool) or Vec<u32>");
    }
    return weft_parser_close(p, node);
}

Node *weft_parser_type(Parser *p)
{
    return weft_parser_nested(p, type);
}

/* bound = "-"? (literal | path) */
static Node *bound(Parser *p)
{
    Node *minus = at(p, "-") ? weft_parser_open(p, NODE_NEGATE) : NULL;
    take(p, "-");
    Node *node = at_kind(p, TOKEN_NAME) ? weft_parser_path(p) : weft_parser_literal(p);
    if (!minus)
        return node;
    minus->a = node;
    if (!node)
        weft_parser_expected(p, "a number", "a pattern holds constants, not expressions");
    return weft_parser_close(p, minus);
}

/* binding = "mut"? NAME ("@" single_pattern)? */
static Node *binding(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_BINDING);
    node->flags = take(p, "mut") ? FLAG_MUTABLE : 0;
    node->name = weft_parser_name(p);
    if (take(p, "@"))
        node->a = weft_parser_single_pattern(p);
    return weft_parser_close(p, node);
}

/* member_pattern = NAME ":" pattern | binding | ".." */
static Node *member_pattern(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_MEMBER);
    if (take(p, "..")) {
        node->kind = NODE_REST;
    } else if (at_kind(p, TOKEN_NAME) && is_symbol(p->token + 1, ":")) {
        node->name = weft_parser_name(p);
        p->token++;
        node->a = weft_parser_pattern(p);
    } else {
        node->a = binding(p);
        node->name = node->a->name;
    }
    return weft_parser_close(p, node);
}

static bool at_binding(const Parser *p)
{
    static const char *const after_constant[] = {"::", "{", "..", "..="};
    if (!at_kind(p, TOKEN_NAME))
        return at(p, "mut");
    for (size_t i = 0; i < WEFT_COUNT(after_constant); i++)
        if (is_symbol(p->token + 1, after_constant[i]))
            return false;
    return true;
}

/* constant_pattern = bound | bound? (".." | "..=") bound? | path "{" member_pattern,* "}" */
static Node *constant_pattern(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_RANGE);
    node->a = bound(p);
    if (at(p, "..") || at(p, "..=")) {
        node->flags = same(p->token++->text, "..=") ? FLAG_INCLUSIVE : 0;
        node->b = bound(p);
        if (!node->a && !node->b)
            node->kind = NODE_REST;
    } else if (!node->a) {
        weft_parser_expected(p, "a name or a pattern",
                             "patterns look like x, _, (a, b), [r, g, b] or 1..=9");
    } else if (node->a->kind == NODE_NAME && take(p, "{")) {
        node->kind = NODE_RECORD;
        weft_parser_list(p, node, member_pattern, "}");
    } else {
        return node->a;
    }
    return weft_parser_close(p, node);
}

/* single_pattern = binding | constant_pattern | "_" | "(" pattern,* ")" | "[" pattern,* "]"
 *                | "&" single_pattern */
static Node *single_pattern(Parser *p)
{
    if (at_binding(p))
        return binding(p);
    if (take(p, "&"))
        return weft_parser_single_pattern(p);
    Node *node = weft_parser_open(p, NODE_WILDCARD);
    if (take(p, "(")) {
        node->kind = NODE_TUPLE;
        if (!weft_parser_list(p, node, weft_parser_pattern, ")") && node->list &&
            node->list->kind != NODE_REST)
            return node->list;
    } else if (take(p, "[")) {
        node->kind = NODE_ARRAY;
        weft_parser_list(p, node, weft_parser_pattern, "]");
    } else if (!take(p, "_")) {
        return constant_pattern(p);
    }
    return weft_parser_close(p, node);
}

Node *weft_parser_single_pattern(Parser *p)
{
    return weft_parser_nested(p, single_pattern);
}

/* pattern = "|"? single_pattern ("|" single_pattern)* */
Node *weft_parser_pattern(Parser *p)
{
    take(p, "|");
    Node *last = weft_parser_single_pattern(p);
    if (!at(p, "|"))
        return last;
    Node *node = weft_parser_open(p, NODE_EITHER);
    node->span = last->span;
    node->list = last;
    while (take(p, "|")) {
        last->next = weft_parser_single_pattern(p);
        last = last->next;
    }
    return weft_parser_close(p, node);
}
