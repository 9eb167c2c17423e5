/* The grammar of expressions and statements. */
#include "zeta/front/parser.h"

enum { COMPARISON = 3 };

static const Operator operators[] = {
    {"||", NULL, 1, OPERATOR_LOGICAL, WEFT_OP_OR, false},
    {"&&", NULL, 2, OPERATOR_LOGICAL, WEFT_OP_AND, false},
    {"==", NULL, COMPARISON, OPERATOR_EQUALITY, WEFT_OP_EQ, false},
    {"!=", NULL, COMPARISON, OPERATOR_EQUALITY, WEFT_OP_NE, false},
    {"<", NULL, COMPARISON, OPERATOR_ORDER, WEFT_OP_LT, false},
    {"<=", NULL, COMPARISON, OPERATOR_ORDER, WEFT_OP_LE, false},
    {">", NULL, COMPARISON, OPERATOR_ORDER, WEFT_OP_LT, true},
    {">=", NULL, COMPARISON, OPERATOR_ORDER, WEFT_OP_LE, true},
    {"|", "|=", 4, OPERATOR_BITWISE, WEFT_OP_OR, false},
    {"^", "^=", 5, OPERATOR_BITWISE, WEFT_OP_XOR, false},
    {"&", "&=", 6, OPERATOR_BITWISE, WEFT_OP_AND, false},
    {"<<", "<<=", 7, OPERATOR_SHIFT, WEFT_OP_SHL, false},
    {">>", ">>=", 7, OPERATOR_SHIFT, WEFT_OP_SHR, false},
    {"+", "+=", 8, OPERATOR_ARITHMETIC, WEFT_OP_ADD, false},
    {"-", "-=", 8, OPERATOR_ARITHMETIC, WEFT_OP_SUB, false},
    {"*", "*=", 9, OPERATOR_ARITHMETIC, WEFT_OP_MUL, false},
    {"/", "/=", 9, OPERATOR_ARITHMETIC, WEFT_OP_DIV, false},
    {"%", "%=", 9, OPERATOR_ARITHMETIC, WEFT_OP_REM, false},
};

const Operator *weft_zeta_operator(const char *text)
{
    for (size_t i = 0; i < WEFT_COUNT(operators); i++)
        if (same(text, operators[i].text))
            return &operators[i];
    return NULL;
}

static const Operator *operator_here(const Parser *p)
{
    return at_kind(p, TOKEN_SYMBOL) ? weft_zeta_operator(p->token->text) : NULL;
}

static Node *expression_in(Parser *p, bool in_condition)
{
    const bool outer = p->in_condition;
    p->in_condition = in_condition;
    Node *node = weft_parser_expression(p);
    p->in_condition = outer;
    return node;
}

static bool at_operand(const Parser *p)
{
    return !p->failed && !at(p, ";") && !at(p, ",") && !at(p, ")") && !at(p, "]") && !at(p, "}") &&
           !(p->in_condition && at(p, "{"));
}

/* if = "if" expression block ("else" (if | block))? */
static Node *if_expression(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_IF);
    for (Node **last = &node->list;; last = &(*last)->next) {
        Node *arm = *last = weft_parser_open(p, NODE_ARM);
        if (take(p, "if"))
            arm->b = expression_in(p, true);
        arm->c = weft_parser_block(p);
        weft_parser_close(p, arm);
        if (!arm->b || !take(p, "else"))
            return weft_parser_close(p, node);
    }
}

static bool at_block_like(const Parser *p)
{
    return at(p, "{") || at(p, "if") || at(p, "match") || at(p, "loop") || at(p, "while") ||
           at(p, "for") || at_kind(p, TOKEN_LABEL);
}

static Node *block_like(Parser *p);

/* match = "match" expression "{" (pattern ("if" expression)? "=>" expression),* "}" */
static Node *match_expression(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_MATCH);
    p->token++;
    node->a = expression_in(p, true);
    weft_parser_expect(p, "{");
    for (Node **last = &node->list; !p->failed && !at(p, "}"); last = &(*last)->next) {
        Node *arm = *last = weft_parser_open(p, NODE_ARM);
        arm->a = weft_parser_pattern(p);
        if (take(p, "if"))
            arm->b = expression_in(p, false);
        weft_parser_expect(p, "=>");
        arm->c = at(p, "{") ? weft_parser_nested(p, block_like) : expression_in(p, false);
        weft_parser_close(p, arm);
        if (!take(p, ",") && !at(p, "}") && !is_symbol(p->token - 1, "}"))
            weft_parser_expected(p, "','", "separate the arms of a 'match' with commas");
    }
    weft_parser_expect(p, "}");
    return weft_parser_close(p, node);
}

/* block_like = if | match
 *            | (LABEL ":")? ("loop" | "while" expression | "for" pattern "in" expression)? block */
static Node *block_like(Parser *p)
{
    if (at(p, "if"))
        return if_expression(p);
    if (at(p, "match"))
        return match_expression(p);
    Node *node = weft_parser_open(p, NODE_LOOP);
    if (at_kind(p, TOKEN_LABEL)) {
        node->name = p->token++->text;
        weft_parser_expect(p, ":");
    }
    if (take(p, "for")) {
        node->kind = NODE_FOR;
        node->a = weft_parser_pattern(p);
        if (!take(p, "in"))
            weft_parser_expected(p, "'in'", "a loop looks like 'for i in 0..n { }'");
        node->b = expression_in(p, true);
    } else if (take(p, "while")) {
        node->b = expression_in(p, true);
    } else if (!take(p, "loop")) {
        Node *block = weft_parser_block(p);
        block->name = node->name;
        return block;
    }
    node->c = weft_parser_block(p);
    return weft_parser_close(p, node);
}

/* member = NAME (":" expression)? | ".." expression */
static Node *member(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_MEMBER);
    if (take(p, "..")) {
        node->kind = NODE_REST;
        node->a = weft_parser_expression(p);
    } else {
        node->a = weft_parser_path(p);
        node->name = node->a->name;
        if (take(p, ":"))
            node->a = weft_parser_expression(p);
    }
    return weft_parser_close(p, node);
}

/* named = path ("{" member,* "}")? */
static Node *named(Parser *p)
{
    Node *node = weft_parser_path(p);
    if (at(p, "!"))
        weft_parser_fail(p, node->span, "Zeta has no macros",
                         "call a function, or write an array as [value; count]");
    if (p->in_condition || !take(p, "{"))
        return node;
    node = weft_parser_wrap(p, NODE_RECORD, node);
    weft_parser_list(p, node, member, "}");
    return weft_parser_close(p, node);
}

/* array = "[" expression,* "]" | "[" expression ";" expression "]" */
static Node *array(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_ARRAY);
    p->token++;
    Node *first = expression_in(p, false);
    if (take(p, ";")) {
        node->kind = NODE_REPEAT;
        node->a = first;
        node->b = expression_in(p, false);
        weft_parser_expect(p, "]");
        return weft_parser_close(p, node);
    }
    node->list = first;
    if (take(p, ","))
        weft_parser_list(p, node, weft_parser_expression, "]");
    else if (!take(p, "]"))
        weft_parser_expected(p, "',' or ']'", "a comma or a closing bracket may be missing");
    return weft_parser_close(p, node);
}

/* closure_param = single_pattern (":" type)? */
static Node *closure_param(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_PARAM);
    node->a = weft_parser_single_pattern(p);
    if (take(p, ":"))
        node->b = weft_parser_type(p);
    return weft_parser_close(p, node);
}

/* closure = "move"? "|" closure_param,* "|" ("->" type)? expression */
static Node *closure(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_CLOSURE);
    if (!take(p, "||") && take(p, "|"))
        weft_parser_list(p, node, closure_param, "|");
    if (take(p, "->"))
        node->b = weft_parser_type(p);
    node->a = weft_parser_expression(p);
    return weft_parser_close(p, node);
}

/* jump = "return" expression? | "break" LABEL? expression? | "continue" LABEL? */
static Node *jump(Parser *p)
{
    Node *node = weft_parser_open(p, at(p, "return")  ? NODE_RETURN
                                     : at(p, "break") ? NODE_BREAK
                                                      : NODE_CONTINUE);
    node->flags = FLAG_JUMPS | FLAG_EFFECTS;
    p->token++;
    if (node->kind != NODE_RETURN && at_kind(p, TOKEN_LABEL))
        node->name = p->token++->text;
    if (node->kind != NODE_CONTINUE && at_operand(p))
        node->a = weft_parser_expression(p);
    return weft_parser_close(p, node);
}

/* primary = literal | named | array | closure | jump | block_like | "(" expression,* ")" */
static Node *primary(Parser *p)
{
    Node *node = weft_parser_literal(p);
    if (node)
        return node;
    if (at_kind(p, TOKEN_NAME) && same(p->token->text, "move") && is_symbol(p->token + 1, "|"))
        p->token++;
    if (at_kind(p, TOKEN_NAME))
        return named(p);
    if (at(p, "["))
        return array(p);
    if (at(p, "|") || at(p, "||"))
        return closure(p);
    if (at(p, "return") || at(p, "break") || at(p, "continue"))
        return jump(p);
    if (at_block_like(p))
        return block_like(p);

    node = weft_parser_open(p, NODE_TUPLE);
    if (!take(p, "(")) {
        weft_parser_expected(p, "an expression",
                             at(p, ".")   ? "a number starts with a digit, as in 0.5"
                             : at(p, "+") ? "to add one, write 'x += 1'"
                                          : "a value is missing before this");
    } else if (!weft_parser_list(p, node, weft_parser_expression, ")") && node->list) {
        node->list->span = node->span;
        node = node->list;
    }
    return weft_parser_close(p, node);
}

/* selection = "." (NAME | INTEGER) ("(" expression,* ")")? */
static Node *selection(Parser *p, Node *base)
{
    Node *node = weft_parser_wrap(p, NODE_FIELD, base);
    node->b = weft_parser_open(p, NODE_NAME);
    if (at_kind(p, TOKEN_INTEGER))
        node->name = weft_run_printf(p->run, "%llu", (unsigned long long)p->token++->number.u);
    else
        node->name = weft_parser_name(p);
    node->b->name = node->name;
    if (take(p, "(")) {
        node->kind = NODE_METHOD;
        node->flags = FLAG_EFFECTS;
        weft_parser_list(p, node, weft_parser_expression, ")");
    }
    return node;
}

/* postfix = primary (selection | "[" expression "]" | "(" expression,* ")")* */
static Node *postfix(Parser *p)
{
    for (Node *node = primary(p);; weft_parser_close(p, node)) {
        if (take(p, ".")) {
            node = selection(p, node);
        } else if (take(p, "[")) {
            node = weft_parser_wrap(p, NODE_INDEX, node);
            node->b = expression_in(p, false);
            if (at(p, ","))
                weft_parser_expected(p, "']'", "an index is one value; a pixel is image[[x, y]]");
            weft_parser_expect(p, "]");
        } else if (node->kind == NODE_NAME && take(p, "(")) {
            node = weft_parser_wrap(p, NODE_CALL, node);
            node->flags = FLAG_EFFECTS;
            weft_parser_list(p, node, weft_parser_expression, ")");
        } else {
            return node;
        }
    }
}

/* unary = ("-" | "!" | "*" | "&" "mut"?) unary | postfix */
static Node *unary(Parser *p)
{
    const NodeKind kind = at(p, "-")   ? NODE_NEGATE
                          : at(p, "!") ? NODE_NOT
                          : at(p, "*") ? NODE_DEREF
                          : at(p, "&") ? NODE_BORROW
                                       : NODE_INVALID;
    if (kind == NODE_INVALID)
        return postfix(p);
    Node *node = weft_parser_open(p, kind);
    p->token++;
    node->flags = kind == NODE_BORROW && take(p, "mut") ? FLAG_MUTABLE : 0;
    node->a = weft_parser_nested(p, unary);
    return weft_parser_close(p, node);
}

/* cast = unary ("as" type)* */
static Node *cast(Parser *p)
{
    Node *node = unary(p);
    while (take(p, "as")) {
        node = weft_parser_wrap(p, NODE_CAST, node);
        node->b = weft_parser_type(p);
        weft_parser_close(p, node);
    }
    return node;
}

/* chain = cast (OPERATOR chain)*, with operators that bind tighter than `floor` */
static Node *chain(Parser *p, int floor)
{
    Node *first = cast(p), *node = NULL, *last = NULL;
    for (const Operator *op; (op = operator_here(p)) != NULL && op->precedence > floor;) {
        if (last && op->precedence == COMPARISON && last->op->precedence == COMPARISON)
            weft_parser_fail(p, p->token->span, "comparisons cannot be chained",
                             "write 'a < b && b < c'");
        /* It would otherwise be a product with a dereference, and silently wrong. */
        if (at(p, "*") && is_symbol(p->token + 1, "*") &&
            p->token[1].span.start == p->token->span.end)
            weft_parser_fail(p, p->token->span, "Zeta has no '**'",
                             "write a power as 'x.powf(y)', or 'x.powi(n)' for a whole one");
        p->token++;
        if (!node)
            node = weft_parser_wrap(p, NODE_CHAIN, first);
        /* An operand's span covers all of the chain up to it, which is what its result is. */
        Node *operand = weft_parser_wrap(p, NODE_OPERAND, first);
        operand->op = op;
        operand->a = chain(p, op->precedence);
        *(last ? &last->next : &node->list) = operand;
        last = weft_parser_close(p, operand);
    }
    return node ? weft_parser_close(p, node) : first;
}

/* expression = chain ((".." | "..=") chain? | ("=" | OPERATOR "=") expression)? */
static Node *expression(Parser *p)
{
    Node *node = chain(p, 0);
    if (at(p, "..") || at(p, "..=")) {
        node = weft_parser_wrap(p, NODE_RANGE, node);
        node->flags = same(p->token++->text, "..=") ? FLAG_INCLUSIVE : 0;
        if (at_operand(p))
            node->b = chain(p, 0);
        return weft_parser_close(p, node);
    }
    const Operator *op = NULL;
    for (size_t i = 0; i < WEFT_COUNT(operators) && !op; i++)
        if (operators[i].assigning && take(p, operators[i].assigning))
            op = &operators[i];
    if (!op && !take(p, "="))
        return node;
    node = weft_parser_wrap(p, NODE_ASSIGN, node);
    node->flags = FLAG_EFFECTS;
    node->op = op;
    node->b = weft_parser_expression(p);
    return weft_parser_close(p, node);
}

Node *weft_parser_expression(Parser *p)
{
    return weft_parser_nested(p, expression);
}

/* let = "let" pattern (":" type)? ("=" expression)? ";" */
static Node *let_statement(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_LET);
    p->token++;
    node->a = weft_parser_pattern(p);
    if (take(p, ":"))
        node->b = weft_parser_type(p);
    if (take(p, "="))
        node->c = weft_parser_expression(p);
    weft_parser_close(p, node);
    weft_parser_semicolon(p);
    return node;
}

/* statement = let | constant | item | block_like ";"? | expression ";"
 * Returns NULL for one that leaves nothing in the block's list. */
static Node *statement(Parser *p, Node *block)
{
    if (take(p, ";"))
        return NULL;
    if (at(p, "let"))
        return let_statement(p);
    if (at(p, "const") && !is_symbol(p->token + 1, "fn"))
        return weft_parser_constant(p, NODE_CONST);
    if (weft_parser_at_item(p)) {
        weft_parser_nested(p, weft_parser_item);
        return NULL;
    }
    const bool ends_itself = at_block_like(p);
    Node *node = weft_parser_nested(p, ends_itself ? block_like : expression);
    if (at(p, "}")) {
        block->a = node;
        return NULL;
    }
    if (!ends_itself)
        weft_parser_semicolon(p);
    return node;
}

/* block = "{" statement* expression? "}" */
Node *weft_parser_block(Parser *p)
{
    Node *node = weft_parser_open(p, NODE_BLOCK);
    const bool in_condition = p->in_condition;
    weft_parser_expect(p, "{");
    p->in_condition = false;
    for (Node **last = &node->list; !p->failed && !take(p, "}");) {
        if (at_kind(p, TOKEN_END)) {
            weft_parser_fail(p, node->span, "this '{' is never closed", "add the missing '}'");
            weft_run_abandon(p->run, WEFT_INVALID);
        }
        Token *start = p->token;
        *last = statement(p, node);
        if (*last)
            last = &(*last)->next;
        if (p->failed)
            weft_parser_recover(p, start);
    }
    p->in_condition = in_condition;
    return weft_parser_close(p, node);
}
