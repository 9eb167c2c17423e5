/* The grammar of what stands at the top of a file. */
#include "zeta/front/parser.h"

static void add_item(Parser *p, const Node *node, const char *owner)
{
    if (p->failed)
        return;
    if (++p->module->item_count > MAX_ITEMS) {
        weft_run_report(p->run, node->span,
                        "this file has more than %d items\nmove some to another, and 'use' it",
                        MAX_ITEMS);
        weft_run_abandon(p->run, WEFT_INVALID);
    }
    for (const Item *other = p->module->items; other; other = other->next) {
        const bool same_owner =
            owner && other->owner ? same(owner, other->owner) : owner == other->owner;
        if (same_owner && node->kind != NODE_USE && other->node->kind != NODE_USE &&
            same(node->name, other->node->name))
            weft_run_report(p->run, node->span,
                            "'%s' is defined twice\nrename this one, or the one on line %u",
                            node->name, (unsigned)other->node->span.line);
    }
    Item *item = weft_run_alloc(p->run, 1, sizeof *item);
    *item = (Item){.node = node, .module = p->module, .owner = owner};
    *p->last_item = item;
    p->last_item = &item->next;
}

/* An item's span is its name, which is where messages about it point. */
static Node *open_named(Parser *p, NodeKind kind)
{
    Node *node = weft_parser_open(p, kind);
    node->name = weft_parser_name(p);
    if (at(p, "<"))
        weft_parser_fail(p, p->token->span, "Zeta has no type parameters",
                         "leave a helper's types out, and each call will fill them in");
    return node;
}

static Node *close_named(Parser *p, Node *node)
{
    const Span name = node->span;
    weft_parser_close(p, node);
    node->span = name;
    if (node->count > MAX_MEMBERS)
        weft_run_report(p->run, name, "'%s' has more than %d members\ngroup them in arrays",
                        node->name, MAX_MEMBERS);
    return node;
}

typedef struct Attributes {
    const char *doc;
    Node *workgroup;
    Node *of_option; /* A list of #[live], #[range] and #[len]. */
    bool alpha;
} Attributes;

static const char *const option_attributes[] = {"live", "range", "len"};

/* argument = (".." | "..=") expression | expression */
static Node *attribute_argument(Parser *p)
{
    if (!at(p, "..") && !at(p, "..="))
        return weft_parser_expression(p);
    Node *node = weft_parser_open(p, NODE_RANGE);
    node->flags = same(p->token++->text, "..=") ? FLAG_INCLUSIVE : 0;
    node->b = weft_parser_expression(p);
    return weft_parser_close(p, node);
}

/* False if the attribute is not one of an option's. */
static bool add_option_attribute(Parser *p, Attributes *found, Node *node)
{
    bool known = false;
    for (size_t i = 0; i < WEFT_COUNT(option_attributes); i++)
        known = known || same(node->name, option_attributes[i]);
    if (!known)
        return false;
    for (const Node *other = found->of_option; other; other = other->next) {
        if (!same(other->name, node->name))
            continue;
        weft_run_report(p->run, node->span, "#[%s] is given twice\nremove one", node->name);
        return true;
    }
    node->next = found->of_option;
    found->of_option = node;
    return true;
}

static void refuse_option_attribute(Parser *p, const Node *attribute)
{
    if (attribute && !p->failed)
        weft_run_report(p->run, attribute->span,
                        "#[%s] is not on a parameter of the entry\nput it just before one, as in "
                        "'pub fn f(src: Plane, #[live] gain: f32)'",
                        attribute->name);
}

/* attributes = ("#" "[" NAME ("(" argument,* ")")? "]")* */
static Attributes attributes(Parser *p)
{
    /* These change nothing in Zeta, but Rust's habits bring them. */
    static const char *const ignored[] = {"inline", "derive", "allow", "repr", "must_use"};
    Attributes found = {.doc = p->token->doc};
    while (take(p, "#")) {
        weft_parser_expect(p, "[");
        Node *node = open_named(p, NODE_TUPLE);
        if (take(p, "("))
            weft_parser_list(p, node, attribute_argument, ")");
        close_named(p, node);
        weft_parser_expect(p, "]");
        if (!found.doc)
            found.doc = p->token->doc;

        bool known = p->failed;
        for (size_t i = 0; i < WEFT_COUNT(ignored); i++)
            known = known || same(node->name, ignored[i]);
        if (same(node->name, "workgroup")) {
            found.workgroup = node;
        } else if (same(node->name, "alpha")) {
            found.alpha = true;
        } else if (!known && !add_option_attribute(p, &found, node)) {
            WeftSuggestion suggestion = {.word = node->name};
            weft_suggestion_offer(&suggestion, "workgroup");
            weft_suggestion_offer(&suggestion, "alpha");
            for (size_t i = 0; i < WEFT_COUNT(option_attributes); i++)
                weft_suggestion_offer(&suggestion, option_attributes[i]);
            weft_run_report(
                p->run, node->span, "unknown attribute '%s'\n%s", node->name,
                weft_run_hint(p->run, &suggestion, "a kernel may have #[workgroup(x, y, z)]"));
        }
    }
    return found;
}

/* param = attributes (("&" "mut"?)? "self" | single_pattern (":" type)? ("=" expression)?) */
static Node *param(Parser *p)
{
    const Attributes found = attributes(p);
    Node *node = weft_parser_open(p, NODE_PARAM);
    node->doc = found.doc;
    node->list = found.of_option;
    if (take(p, "&")) {
        node->b = weft_parser_open(p, NODE_BORROW);
        node->b->flags = take(p, "mut") ? FLAG_MUTABLE : 0;
        node->b->a = weft_parser_open(p, NODE_WILDCARD);
    }
    node->a = weft_parser_single_pattern(p);
    if (take(p, ":"))
        node->b = weft_parser_type(p);
    else if (at_kind(p, TOKEN_NAME))
        weft_parser_expected(p, "':'", "a parameter looks like 'name: type'");
    if (take(p, "="))
        node->c = weft_parser_expression(p);
    return weft_parser_close(p, node);
}

/* function = "fn" NAME "(" param,* ")" ("->" type)? block */
static Node *function(Parser *p)
{
    Node *node = open_named(p, NODE_FUNCTION);
    weft_parser_expect(p, "(");
    weft_parser_list(p, node, param, ")");
    if (take(p, "->"))
        node->b = weft_parser_type(p);
    node->a = weft_parser_block(p);
    return close_named(p, node);
}

/* field = "pub"? NAME ":" type */
static Node *field(Parser *p)
{
    take(p, "pub");
    Node *node = open_named(p, NODE_MEMBER);
    weft_parser_expect(p, ":");
    node->a = weft_parser_type(p);
    return close_named(p, node);
}

/* numbered_field = "pub"? type */
static Node *numbered_field(Parser *p)
{
    take(p, "pub");
    return weft_parser_close(p, weft_parser_wrap(p, NODE_MEMBER, weft_parser_type(p)));
}

/* struct = "struct" NAME ("{" field,* "}" | ("(" numbered_field,* ")")? ";") */
static Node *structure(Parser *p)
{
    Node *node = open_named(p, NODE_STRUCT);
    if (take(p, "{")) {
        weft_parser_list(p, node, field, "}");
        return close_named(p, node);
    }
    if (take(p, "("))
        weft_parser_list(p, node, numbered_field, ")");
    unsigned number = 0;
    for (Node *member = node->list; member; member = member->next)
        member->name = weft_run_printf(p->run, "%u", number++);
    weft_parser_semicolon(p);
    return close_named(p, node);
}

/* constant = "const" NAME (":" type)? "=" expression ";"
 *          | "static" "mut"? NAME ":" type ("=" expression)? ";"
 *          | "type" NAME "=" type ";" */
Node *weft_parser_constant(Parser *p, NodeKind kind)
{
    p->token++;
    if (kind == NODE_STATIC)
        take(p, "mut");
    Node *node = open_named(p, kind);
    if (kind != NODE_CONST || at(p, ":")) {
        weft_parser_expect(p, kind == NODE_ALIAS ? "=" : ":");
        node->b = weft_parser_type(p);
    }
    if (kind == NODE_CONST || (kind == NODE_STATIC && at(p, "="))) {
        weft_parser_expect(p, "=");
        node->c = weft_parser_expression(p);
    }
    weft_parser_semicolon(p);
    return close_named(p, node);
}

/* used = (NAME "::")* ("*" | NAME ("as" NAME)? | "{" used,* "}"), with one level of braces */
static void used(Parser *p, Node *prefix)
{
    Node *path = prefix;
    do {
        if (path && !prefix && take(p, "{")) {
            while (!p->failed && !at(p, "}")) {
                used(p, path);
                if (!take(p, ","))
                    break;
            }
            weft_parser_expect(p, "}");
            return;
        }
        Node *segment = weft_parser_open(p, NODE_NAME);
        segment->name = path && take(p, "*") ? "*" : weft_parser_name(p);
        segment->a = path;
        const bool is_here = same(segment->name, "self") || same(segment->name, "crate");
        if (!is_here)
            path = weft_parser_close(p, segment);
    } while (take(p, "::"));
    if (!path) {
        weft_parser_expected(p, "'::'", "'use helpers;' reads helpers.zeta, beside this file");
        return;
    }
    Node *node = weft_parser_wrap(p, NODE_USE, path);
    node->name = take(p, "as") ? weft_parser_name(p) : path->name;
    add_item(p, node, NULL);
}

static bool at_word(const Parser *p, const char *word)
{
    return at_kind(p, TOKEN_NAME) && same(p->token->text, word) && p->token[1].kind == TOKEN_NAME;
}

bool weft_parser_at_item(const Parser *p)
{
    return at(p, "fn") || at(p, "pub") || at(p, "struct") || at(p, "const") || at(p, "static") ||
           at(p, "use") || at(p, "#") || at_word(p, "type") ||
           (at(p, "impl") && p->token[1].kind == TOKEN_NAME && is_symbol(p->token + 2, "{"));
}

static void item(Parser *p, const char *owner);

/* impl = "impl" NAME "{" (function | constant)* "}" */
static void implementation(Parser *p)
{
    const char *owner = weft_parser_name(p);
    if (at(p, "for"))
        weft_parser_fail(p, p->token->span, "Zeta has no traits", "write 'impl Name { }'");
    weft_parser_expect(p, "{");
    while (!p->failed && !take(p, "}")) {
        Token *start = p->token;
        item(p, owner);
        if (p->failed)
            weft_parser_recover(p, start);
    }
}

/* item = attributes "pub"? ("const"? function | constant | struct | impl | "use" used ";") */
static void item(Parser *p, const char *owner)
{
    const Attributes found = attributes(p);
    const bool is_public = take(p, "pub");
    if (at(p, "const") && is_symbol(p->token + 1, "fn"))
        p->token++;

    Node *node = NULL;
    if (take(p, "fn")) {
        node = function(p);
        node->c = found.workgroup;
        node->flags |= found.alpha ? FLAG_ALPHA : 0;
        const bool may_be_entry = !owner && (is_public || same(node->name, "main"));
        for (const Node *each = node->list; each && !may_be_entry; each = each->next)
            refuse_option_attribute(p, each->list);
    } else if (at(p, "const")) {
        node = weft_parser_constant(p, NODE_CONST);
    } else if (owner) {
        weft_parser_expected(p, "'fn' or 'const'", "an 'impl' holds functions and constants");
    } else if (at(p, "static") || at_word(p, "type")) {
        node = weft_parser_constant(p, at(p, "static") ? NODE_STATIC : NODE_ALIAS);
    } else if (take(p, "struct")) {
        node = structure(p);
    } else if (take(p, "impl")) {
        implementation(p);
    } else if (at(p, "use") || at_word(p, "mod")) {
        p->token++;
        used(p, NULL);
        weft_parser_semicolon(p);
    } else {
        weft_parser_expected(p, "'fn', 'struct', 'impl', 'const', 'static' or 'use'",
                             at_word(p, "enum") ? "Zeta has no enums; use integer constants"
                             : at(p, "}")       ? "this closes nothing; delete it"
                                                : "statements belong inside a function");
    }
    if (found.workgroup && !p->failed && (!node || node->kind != NODE_FUNCTION))
        weft_run_report(p->run, found.workgroup->span,
                        "#[workgroup] is not on a function\nput it just before the entry");
    refuse_option_attribute(p, found.of_option);
    if (!node)
        return;
    node->doc = found.doc;
    node->flags |= is_public ? FLAG_PUBLIC : 0;
    add_item(p, node, owner);
}

Node *weft_parser_item(Parser *p)
{
    item(p, NULL);
    return NULL;
}

void weft_zeta_parse_module(Run *run, Module *module, Token *tokens)
{
    Parser p = {run, module, &module->items, tokens, tokens, .depth = 0};
    while (p.token->kind != TOKEN_END) {
        Token *start = p.token;
        if (!take(&p, ";"))
            item(&p, NULL);
        if (p.failed)
            weft_parser_recover(&p, start);
    }
}
