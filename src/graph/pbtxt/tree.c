/* The grammar is that of protobuf's Text Format Language Specification. */
#include "graph/pbtxt/tree.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "graph/pbtxt/tokens.h"

enum { MOST_FAULTS = 100, LONGEST_SHOWN = 40 };

typedef struct Parser {
    WeftPbLexer lexer;
    WeftArena *arena;
    int depth, values;
    bool stopped;
} Parser;

static bool at_symbol(const Parser *p, const char *symbols)
{
    return p->lexer.token.kind == WEFT_PB_TOKEN_SYMBOL && strchr(symbols, *p->lexer.token.text);
}

static bool accept(Parser *p, const char *symbols)
{
    const bool found = at_symbol(p, symbols);
    if (found)
        weft_pb_next(&p->lexer);
    return found;
}

static bool at_end(Parser *p)
{
    if (p->lexer.faults->count >= MOST_FAULTS || p->lexer.faults->out_of_memory)
        p->stopped = true;
    return p->stopped || p->lexer.token.kind == WEFT_PB_TOKEN_END;
}

static void *allocated(Parser *p, void *memory)
{
    if (!memory)
        p->lexer.faults->out_of_memory = p->stopped = true;
    return memory;
}

/* Reports that the token is not `wanted`, and returns false. */
static bool expected(Parser *p, const char *wanted, const char *name)
{
    const WeftPbToken *token = &p->lexer.token;
    const bool shown = token->kind != WEFT_PB_TOKEN_END && token->kind != WEFT_PB_TOKEN_STRING;
    const char *before = shown                              ? "'"
                         : token->kind == WEFT_PB_TOKEN_END ? "the end of the text"
                                                            : "a string";
    if (!p->stopped)
        weft_faults_add(p->lexer.faults, token->place, "expected %s%s%s%s, but found %s%.*s%s",
                        wanted, name ? " '" : "", name ? name : "", name ? "'" : "", before,
                        shown ? WEFT_MIN(token->size, LONGEST_SHOWN) : 0, token->text,
                        shown ? "'" : "");
    p->lexer.broken = true;
    return false;
}

/* float = (digits ["." [digits]] | "." digits) [exponent] ["f"], with no needless leading zero */
static bool is_float(const char *at)
{
    static const char digits[] = "0123456789";
    const size_t whole = strspn(at, digits);
    if (whole > 1 && *at == '0')
        return false;
    at += whole;
    if (*at == '.')
        at += 1 + strspn(at + 1, digits);
    if (*at == 'e' || *at == 'E') {
        at += 1 + (at[1] == '+' || at[1] == '-');
        if (strspn(at, digits) == 0)
            return false;
        at += strspn(at, digits);
    }
    return at[*at == 'f' || *at == 'F'] == '\0';
}

static bool read_number(WeftPbField *field)
{
    const bool negative = field->text[0] == '-';
    const char *digits = field->text + negative;
    char *end;
    errno = 0;
    const uint64_t magnitude = strtoull(digits, &end, 0);
    /* Newer C libraries also read "0b". */
    if (!*end && errno == 0 && (digits[1] | 0x20) != 'b') {
        field->kind = WEFT_PB_INTEGER;
        field->fits = magnitude <= (uint64_t)INT64_MAX + negative;
        field->integer = (int64_t)(negative ? 0 - magnitude : magnitude);
        return true;
    }
    const char *rest;
    field->kind = WEFT_PB_FLOAT;
    field->real = weft_parse_double(field->text, &rest);
    return is_float(digits);
}

/* scalar = string {string} | ["-"] (number | word) */
static bool parse_scalar(Parser *p, WeftPbField *field)
{
    const WeftPbToken *token = &p->lexer.token;
    const bool negative = accept(p, "-");
    if (token->kind == WEFT_PB_TOKEN_STRING && !negative) {
        field->kind = WEFT_PB_STRING;
        field->size = p->lexer.string.size;
        field->text = allocated(
            p, weft_arena_string(p->arena, field->size ? p->lexer.string.data : "", field->size));
    } else if (token->kind == WEFT_PB_TOKEN_WORD || token->kind == WEFT_PB_TOKEN_NUMBER) {
        field->kind = WEFT_PB_WORD;
        field->size = (size_t)token->size + negative;
        field->text = allocated(p, weft_arena_printf(p->arena, "%s%.*s", negative ? "-" : "",
                                                     token->size, token->text));
    } else {
        return expected(p, negative ? "a number for" : "a value for", field->name);
    }
    if (!field->text)
        return false;
    if (token->kind == WEFT_PB_TOKEN_NUMBER && !read_number(field)) {
        weft_faults_add(p->lexer.faults, field->value_place,
                        "'%.*s' is not a number\nhint: numbers are like 12, 0x1F, 017 (octal) and "
                        "1.5e3, and text goes in quotes",
                        LONGEST_SHOWN, field->text);
        p->lexer.broken = true;
    }
    weft_pb_next(&p->lexer);
    return true;
}

static void parse_fields(Parser *p, WeftPbField *message);

/* message = "{" fields "}" | "<" fields ">" */
static bool parse_message(Parser *p, WeftPbField *field)
{
    const char open = *p->lexer.token.text, *close = open == '{' ? "}" : ">";
    if (p->depth == WEFT_PB_DEEPEST) {
        weft_faults_add(p->lexer.faults, field->value_place,
                        "messages are nested more than %d deep", WEFT_PB_DEEPEST);
        p->stopped = true;
        return false;
    }
    weft_pb_next(&p->lexer);
    field->kind = WEFT_PB_MESSAGE;
    p->depth++;
    parse_fields(p, field);
    p->depth--;
    if (accept(p, close))
        return true;
    if (!at_end(p)) {
        expected(p, open == '{' ? "'}' to close" : "'>' to close", field->name);
        return accept(p, "}>");
    }
    if (!p->stopped)
        weft_faults_add(p->lexer.faults, field->value_place,
                        "the '%c' of '%s' is never closed\nhint: add '%s' after its last field",
                        open, field->name, close);
    p->lexer.broken = true;
    return false;
}

/* Appends a value of `head` at `*tail`. */
static bool parse_value(Parser *p, const WeftPbField *head, bool has_colon, WeftPbField ***tail)
{
    if (p->values++ == WEFT_MOST_GRAPH_VALUES) {
        weft_faults_add(p->lexer.faults, p->lexer.token.place,
                        "the graph's text has more than %d values\nhint: pass data in side packets",
                        WEFT_MOST_GRAPH_VALUES);
        p->stopped = true;
        return false;
    }
    WeftPbField *field = allocated(p, weft_arena_copy(p->arena, head, sizeof *head));
    if (!field)
        return false;
    field->value_place = p->lexer.token.place;
    **tail = field;
    *tail = &field->next;
    if (head->kind == WEFT_PB_EMPTY_LIST)
        return true;
    if (at_symbol(p, "{<"))
        return parse_message(p, field);
    if (!has_colon)
        return expected(p, "':' or '{' after", head->name);
    return parse_scalar(p, field);
}

/* type = word {"." word}, after any prefix that ends in "/" */
static bool is_type_name(const char *name)
{
    const char *slash = strrchr(name, '/');
    if (slash == name + 1)
        return false;
    const char *at = slash ? slash : name;
    do {
        const size_t size = strcspn(++at, ".]-~!$&()*+,;=%");
        if (size == 0 || (*at >= '0' && *at <= '9'))
            return false;
        at += size;
    } while (*at == '.');
    return *at == ']';
}

/* name = word | "[" type "]" */
static bool parse_name(Parser *p, WeftPbField *head)
{
    const WeftPbToken *token = &p->lexer.token;
    head->place = token->place;
    if (token->kind == WEFT_PB_TOKEN_WORD) {
        head->name = allocated(p, weft_arena_string(p->arena, token->text, (size_t)token->size));
    } else if (at_symbol(p, "[")) {
        weft_pb_next_type_name(&p->lexer);
        const WeftText *name = &p->lexer.string;
        if (!at_symbol(p, "]") || name->size == 0)
            return expected(p, "a name like [package.Options.ext]", NULL);
        head->name =
            allocated(p, weft_arena_printf(p->arena, "[%.*s]", (int)name->size, name->data));
        if (head->name && !is_type_name(head->name))
            weft_faults_add(p->lexer.faults, head->place,
                            "%s names no type\nhint: write [package.Options.ext] or "
                            "[type.googleapis.com/package.Options]",
                            head->name);
    } else {
        return expected(p, "a field's name", NULL);
    }
    weft_pb_next(&p->lexer);
    return head->name != NULL;
}

/* field = name [":"] (value | "[" [value {"," value}] "]"), where only messages may lack the ":" */
static bool parse_field(Parser *p, WeftPbField ***tail)
{
    WeftPbField head = {0};
    if (!parse_name(p, &head))
        return false;
    const bool has_colon = accept(p, ":");
    head.listed = accept(p, "[");
    if (head.listed && at_symbol(p, "]"))
        head.kind = WEFT_PB_EMPTY_LIST;
    do {
        if (!parse_value(p, &head, has_colon, tail))
            return false;
    } while (head.listed && accept(p, ","));
    return !head.listed || accept(p, "]") || expected(p, "',' or ']' in the list of", head.name);
}

/* Skips to where a field is likely to start: a word that begins a line, or the message's end. */
static void recover(Parser *p, const char *field_start)
{
    const WeftPbToken *token = &p->lexer.token;
    for (int depth = 0; !at_end(p); weft_pb_next(&p->lexer)) {
        if (depth == 0 && p->depth > 0 && at_symbol(p, "}>"))
            return;
        if (depth == 0 && token->kind == WEFT_PB_TOKEN_WORD && token->starts_line &&
            token->text != field_start)
            return;
        depth += at_symbol(p, "{<") - (depth > 0 && at_symbol(p, "}>"));
    }
}

/* fields = {field [";" | ","]} */
static void parse_fields(Parser *p, WeftPbField *message)
{
    WeftPbField **tail = &message->fields;
    while (!at_end(p) && !(p->depth > 0 && at_symbol(p, "}>"))) {
        const char *start = p->lexer.token.text;
        if (parse_field(p, &tail))
            accept(p, ";,");
        else
            recover(p, start);
    }
}

bool weft_pb_parse(const char *text, const char *path, WeftArena *arena, WeftPbField *root,
                   WeftFaults *faults)
{
    *root = (WeftPbField){.name = "", .place = {path, 1, 1}, .kind = WEFT_PB_MESSAGE};
    if (strlen(text) > WEFT_PB_LARGEST) {
        weft_faults_add(faults, root->place,
                        "the graph's text is longer than %d MiB\nhint: pass data in side packets",
                        WEFT_PB_LARGEST >> 20);
        return false;
    }
    Parser p = {.lexer = {.at = text, .place = root->place, .faults = faults}, .arena = arena};
    weft_pb_next(&p.lexer);
    parse_fields(&p, root);
    faults->out_of_memory |= p.lexer.string.failed;
    weft_text_release(&p.lexer.string);
    return !p.stopped && !p.lexer.broken && !faults->out_of_memory;
}

WeftPbField *weft_pb_find(WeftPbField *from, const char *name)
{
    while (from && strcmp(from->name, name) != 0)
        from = from->next;
    return from;
}

int weft_pb_bool(const WeftPbField *field)
{
    static const char *const words[] = {"false", "true", "False", "True", "f", "t"};
    if (field->kind == WEFT_PB_INTEGER && field->text[0] != '-' && (uint64_t)field->integer <= 1)
        return (int)field->integer;
    for (size_t i = 0; field->kind == WEFT_PB_WORD && i < WEFT_COUNT(words); i++)
        if (strcmp(field->text, words[i]) == 0)
            return (int)(i % 2);
    return -1;
}
