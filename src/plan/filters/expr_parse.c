/* Text to an expression tree. Each rule returns NULL once the parser has failed. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/filters/expr.h"

typedef struct Parser {
    WeftArena *arena;
    const WeftExprVariable *variables;
    const WeftExprFunction *functions;
    const char *text; /* Without white space, which FFmpeg ignores even within a name. */
    const char *at;
    const uint32_t *columns; /* Of each byte of `text`, and of its end. */
    int nesting;
    WeftStatus status;
    WeftError *err;
} Parser;

static const struct {
    const char *name;
    double value;
} constants[] = {
    {"E", 2.71828182845904523536},
    {"PI", 3.14159265358979323846},
    {"PHI", 1.61803398874989484820},
    {"QP2LAMBDA", 118},
};

static const struct {
    char letter;
    int8_t exponent;
} prefixes[] = {
    {'y', -24}, {'z', -21}, {'a', -18}, {'f', -15}, {'p', -12}, {'n', -9}, {'u', -6},
    {'m', -3},  {'c', -2},  {'d', -1},  {'h', 2},   {'k', 3},   {'K', 3},  {'M', 6},
    {'G', 9},   {'T', 12},  {'P', 15},  {'E', 18},  {'Z', 21},  {'Y', 24},
};

static const WeftExpr *parse_sequence(Parser *parser);

/* Takes a failure that is already in `parser->err`, and adds its place. */
static const WeftExpr *fail_at(Parser *parser, const char *at, WeftStatus status)
{
    parser->status = weft_fail_within(parser->err, status, "column %u",
                                      (unsigned)parser->columns[at - parser->text]);
    return NULL;
}

static const WeftExpr *fail_expected(Parser *parser, const char *what)
{
    const char next = *parser->at;
    if (!next)
        weft_fail(parser->err, WEFT_INVALID, "expected %s, but the text ends", what);
    else if (strchr("<>=", next))
        weft_fail(parser->err, WEFT_INVALID,
                  "there is no operator '%c'; compare with lt(), lte(), gt(), gte() or eq()", next);
    else if (next > ' ' && next <= '~')
        weft_fail(parser->err, WEFT_INVALID, "expected %s, but found '%c'", what, next);
    else
        weft_fail(parser->err, WEFT_INVALID, "expected %s", what);
    return fail_at(parser, parser->at, WEFT_INVALID);
}

static bool accept(Parser *parser, char c)
{
    const bool found = *parser->at == c;
    parser->at += found;
    return found;
}

static const WeftExpr *add_node(Parser *parser, const char *at, WeftExpr node)
{
    if (parser->status != WEFT_OK)
        return NULL;
    node.column = parser->columns[at - parser->text];
    node.height = 1;
    for (uint32_t i = 0; i < node.arg_count && node.args[i]; i++)
        node.height = WEFT_MAX(node.height, node.args[i]->height + 1);
    if (node.height > WEFT_EXPR_MAX_HEIGHT)
        return fail_at(parser, at,
                       weft_fail(parser->err, WEFT_INVALID, "more than %d operations in a row",
                                 WEFT_EXPR_MAX_HEIGHT));
    const WeftExpr *copy = weft_arena_copy(parser->arena, &node, sizeof node);
    if (!copy)
        parser->status = weft_fail_memory(parser->err);
    return copy;
}

static const WeftExpr *add_operator(Parser *parser, const char *at, WeftExprOp op,
                                    const WeftExpr *a, const WeftExpr *b)
{
    return add_node(
        parser, at,
        (WeftExpr){.op = op, .arg_count = weft_expr_op_info(op)->least, .args = {a, b}});
}

/* number = (decimal | hexadecimal) ["dB" | prefix ["i"]] ["B"]
 * Returns where it ends, which is `text` if there is none. */
static const char *scan_number(const char *text, double *value)
{
    const char *end;
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X')) {
        char *stop;
        *value = (double)strtoull(text, &stop, 16);
        end = stop;
    } else {
        *value = weft_parse_double(text, &end);
    }
    if (end == text)
        return text;
    size_t i = 0;
    while (i < WEFT_COUNT(prefixes) && prefixes[i].letter != *end)
        i++;
    if (end[0] == 'd' && end[1] == 'B') {
        *value = pow(10, *value / 20);
        end += 2;
    } else if (i < WEFT_COUNT(prefixes)) {
        const bool binary = end[1] == 'i';
        *value *= binary ? exp2(prefixes[i].exponent * 10 / 3.0) : pow(10, prefixes[i].exponent);
        end += 1 + binary;
    }
    if (*end != 'B')
        return end;
    *value *= 8;
    return end + 1;
}

/* bracket = "(" sequence {"," sequence} ")"
 * The opening bracket has been read. Stores the first three items, and counts them all. */
static bool parse_bracket(Parser *parser, bool is_list, WeftExpr *node)
{
    if (++parser->nesting > WEFT_EXPR_MAX_NESTING) {
        weft_fail(parser->err, WEFT_INVALID, "brackets are nested more than %d deep",
                  WEFT_EXPR_MAX_NESTING);
        return fail_at(parser, parser->at - 1, WEFT_INVALID);
    }
    do {
        const WeftExpr *item = parse_sequence(parser);
        if (!item)
            return false;
        if (node->arg_count < WEFT_COUNT(node->args))
            node->args[node->arg_count] = item;
        node->arg_count++;
    } while (is_list && accept(parser, ','));
    parser->nesting--;
    return accept(parser, ')') || fail_expected(parser, is_list ? "',' or ')'" : "')'");
}

static const WeftExpr *parse_arguments(Parser *parser, const char *at, const WeftExprOpInfo *info,
                                       WeftExpr call)
{
    if (!parse_bracket(parser, true, &call))
        return NULL;
    if (call.arg_count >= info->least && call.arg_count <= info->most)
        return add_node(parser, at, call);
    if (info->least == info->most)
        weft_fail(parser->err, WEFT_INVALID, "%s() takes %d argument%s, not %u", info->function,
                  info->least, info->least == 1 ? "" : "s", (unsigned)call.arg_count);
    else
        weft_fail(parser->err, WEFT_INVALID, "%s() takes %d or %d arguments, not %u",
                  info->function, info->least, info->most, (unsigned)call.arg_count);
    return fail_at(parser, at, WEFT_INVALID);
}

/* call = name bracket */
static const WeftExpr *parse_call(Parser *parser, const char *at, const char *name)
{
    WeftSuggestion suggestion = {.word = name};
    for (int op = 0; op < WEFT_EXPR_OP_COUNT; op++) {
        const WeftExprOpInfo *info = weft_expr_op_info((WeftExprOp)op);
        if (info->function && strcmp(name, info->function) == 0)
            return parse_arguments(parser, at, info, (WeftExpr){.op = (WeftExprOp)op});
    }
    for (const WeftExprFunction *own = parser->functions; own && own->name; own++) {
        const WeftExprOpInfo info = {own->name, own->arg_count, own->arg_count, false};
        if (strcmp(name, own->name) == 0)
            return parse_arguments(parser, at, &info,
                                   (WeftExpr){.op = WEFT_EXPR_CALL, .function = own});
        weft_suggestion_offer(&suggestion, own->name);
    }
    if (strcmp(name, "print") == 0 || strcmp(name, "time") == 0)
        return fail_at(parser, at,
                       weft_fail(parser->err, WEFT_UNSUPPORTED, "%s() is not native", name));
    for (int op = 0; op < WEFT_EXPR_OP_COUNT; op++)
        weft_suggestion_offer(&suggestion, weft_expr_op_info((WeftExprOp)op)->function);
    return fail_at(parser, at,
                   weft_fail_unknown(parser->err, &suggestion, "unknown function '%s'", name));
}

static const WeftExpr *parse_variable(Parser *parser, const char *at, const char *name)
{
    WeftSuggestion suggestion = {.word = name};
    for (const WeftExprVariable *v = parser->variables; v && v->name; v++) {
        if (strcmp(name, v->name) == 0)
            return add_node(parser, at, (WeftExpr){.op = WEFT_EXPR_VARIABLE, .slot = v->slot});
        weft_suggestion_offer(&suggestion, v->name);
    }
    for (size_t i = 0; i < WEFT_COUNT(constants); i++) {
        if (strcmp(name, constants[i].name) == 0)
            return add_node(parser, at,
                            (WeftExpr){.op = WEFT_EXPR_NUMBER, .number = constants[i].value});
        weft_suggestion_offer(&suggestion, constants[i].name);
    }
    return fail_at(parser, at,
                   weft_fail_unknown(parser->err, &suggestion, "unknown name '%s'", name));
}

/* primary = number | bracket | call | name */
static const WeftExpr *parse_primary(Parser *parser)
{
    const char *at = parser->at;
    WeftExpr node = {.op = WEFT_EXPR_NUMBER};
    parser->at = scan_number(at, &node.number);
    if (parser->at != at)
        return add_node(parser, at, node);
    if (accept(parser, '('))
        return parse_bracket(parser, false, &node) ? node.args[0] : NULL;
    const size_t size =
        strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (size == 0)
        return fail_expected(parser, "a value");
    char name[64];
    (void)snprintf(name, sizeof name, "%.*s", (int)WEFT_MIN(size, sizeof name - 1), at);
    parser->at += size;
    return accept(parser, '(') ? parse_call(parser, at, name) : parse_variable(parser, at, name);
}

/* Reads a sign, and says whether it is a minus. That of -3dB belongs to the number. */
static bool parse_sign(Parser *parser)
{
    if (accept(parser, '+') || *parser->at != '-')
        return false;
    const char *end;
    (void)weft_parse_double(parser->at, &end);
    return !(end != parser->at && end[0] == 'd' && end[1] == 'B') && accept(parser, '-');
}

static const WeftExpr *negate_if(Parser *parser, const char *at, bool negative, const WeftExpr *a)
{
    return negative ? add_operator(parser, at, WEFT_EXPR_NEGATE, a, NULL) : a;
}

/* factor = [sign] primary {"^" [sign] primary}
 * Powers group from the left, and the first sign applies to the whole. */
static const WeftExpr *parse_factor(Parser *parser)
{
    const char *start = parser->at;
    const bool negative = parse_sign(parser);
    const WeftExpr *left = parse_primary(parser);
    while (left && *parser->at == '^') {
        const char *at = parser->at++;
        const bool inverse = parse_sign(parser);
        const WeftExpr *right = negate_if(parser, at + 1, inverse, parse_primary(parser));
        left = add_operator(parser, at, WEFT_EXPR_POW, left, right);
    }
    return negate_if(parser, start, negative, left);
}

/* product = factor {("*" | "/") factor} */
static const WeftExpr *parse_product(Parser *parser)
{
    const WeftExpr *left = parse_factor(parser);
    while (left && (*parser->at == '*' || *parser->at == '/')) {
        const char *at = parser->at++;
        const WeftExprOp op = *at == '*' ? WEFT_EXPR_MULTIPLY : WEFT_EXPR_DIVIDE;
        left = add_operator(parser, at, op, left, parse_factor(parser));
    }
    return left;
}

/* sum = product {product}, where each later product starts with its sign */
static const WeftExpr *parse_sum(Parser *parser)
{
    const WeftExpr *left = parse_product(parser);
    while (left && (*parser->at == '+' || *parser->at == '-')) {
        const char *at = parser->at;
        left = add_operator(parser, at, WEFT_EXPR_ADD, left, parse_product(parser));
    }
    return left;
}

/* sequence = sum {";" sum} */
static const WeftExpr *parse_sequence(Parser *parser)
{
    const WeftExpr *left = parse_sum(parser);
    while (left && *parser->at == ';') {
        const char *at = parser->at++;
        left = add_operator(parser, at, WEFT_EXPR_SEQUENCE, left, parse_sum(parser));
    }
    return left;
}

WeftStatus weft_expr_parse(WeftArena *arena, const char *text, const WeftExprVariable *variables,
                           const WeftExpr **out, WeftError *err)
{
    return weft_expr_parse_with(arena, text, variables, NULL, out, err);
}

WeftStatus weft_expr_parse_with(WeftArena *arena, const char *text,
                                const WeftExprVariable *variables,
                                const WeftExprFunction *functions, const WeftExpr **out,
                                WeftError *err)
{
    *out = NULL;
    const size_t size = strlen(text);
    char *packed = weft_arena_alloc(arena, size + 1, 1);
    uint32_t *columns = WEFT_NEW(arena, uint32_t, size + 1);
    if (!packed || !columns)
        return weft_fail_memory(err);
    for (size_t from = 0, to = 0; from <= size; from++) {
        if (text[from] && strchr(" \t\n\v\f\r", text[from]))
            continue;
        columns[to] = (uint32_t)from + 1;
        packed[to++] = text[from];
    }
    Parser parser = {arena, variables, functions, packed, packed, columns, 0, WEFT_OK, err};
    *out = parse_sequence(&parser);
    if (*out && *parser.at)
        *out = fail_expected(&parser, "an operator");
    return parser.status;
}
