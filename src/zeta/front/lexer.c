/* Text to tokens. */
#include "base/characters.h"
#include "zeta/front/syntax.h"

typedef struct Lexer {
    Run *run;
    const Source *source;
    const char *at, *end;
    uint32_t line;
    char *doc; /* The `///` lines since the last token. */
    size_t doc_size;
    bool after_dot;
} Lexer;

enum { MAX_DOC = 4096 };

/* A symbol stands before any that it starts with. */
static const char *const symbols[] = {
    "(",  ")",  "[",  "]",  "{",  "}",  ",",  ";",  "<<=", ">>=", "..=", "..",
    "::", "->", "=>", "==", "!=", "<=", ">=", "&&", "||",  "<<",  ">>",  "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=", "+",  "-",   "*",   "/",   "%",
    "&",  "|",  "^",  "!",  "<",  ">",  "=",  ".",  ":",   "#",   "@"};

static const char *const keywords[] = {"_",      "as",     "break", "const", "continue", "else",
                                       "false",  "fn",     "for",   "if",    "impl",     "in",
                                       "let",    "loop",   "match", "mut",   "pub",      "return",
                                       "static", "struct", "true",  "use",   "while"};

/* What other languages allow. */
static const struct {
    char character;
    const char *hint;
} strays[] = {
    {'?', "choose between values with 'if c { a } else { b }'"},
    {'~', "invert bits with '!'"},
};

WeftType weft_zeta_scalar_named(const char *name)
{
    if (same(name, "usize"))
        return WEFT_U32;
    if (same(name, "isize"))
        return WEFT_I32;
    for (int type = WEFT_BOOL; type < WEFT_TYPE_COUNT; type++)
        if (same(name, weft_type_info((WeftType)type)->name))
            return (WeftType)type;
    return WEFT_VOID;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool starts_name(char c)
{
    return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* The text ends in a zero byte, so looking ahead stops there. */
static bool looking_at(const Lexer *lexer, const char *text)
{
    return lexer->at[0] == text[0] && strncmp(lexer->at, text, strlen(text)) == 0;
}

static Span span_from(const Lexer *lexer, const char *start)
{
    const char *text = lexer->source->text;
    return (Span){lexer->source, (uint32_t)(start - text), (uint32_t)(lexer->at - text),
                  lexer->line};
}

static void line_comment(Lexer *lexer)
{
    const bool is_doc = looking_at(lexer, "///") && !looking_at(lexer, "////");
    const char *start = lexer->at;
    while (lexer->at < lexer->end && *lexer->at != '\n')
        lexer->at++;
    if (!is_doc)
        return;
    start += start[3] == ' ' ? 4 : 3;
    size_t size = (size_t)(lexer->at - start);
    if (size > 0 && start[size - 1] == '\r')
        size--;
    if (lexer->doc_size + size + 2 > MAX_DOC)
        return;
    if (lexer->doc_size > 0)
        lexer->doc[lexer->doc_size++] = '\n';
    memcpy(lexer->doc + lexer->doc_size, start, size);
    lexer->doc_size += size;
}

static void block_comment(Lexer *lexer)
{
    lexer->at += 2;
    const Span opening = span_from(lexer, lexer->at - 2);
    for (uint32_t depth = 1; depth > 0;) {
        if (lexer->at == lexer->end) {
            weft_run_report(lexer->run, opening,
                            "this comment is never closed\nend it with '*/'; comments nest");
            return;
        }
        if (looking_at(lexer, "/*") || looking_at(lexer, "*/")) {
            depth = *lexer->at == '/' ? depth + 1 : depth - 1;
            lexer->at += 2;
        } else {
            lexer->line += *lexer->at++ == '\n';
        }
    }
}

static void skip_blanks(Lexer *lexer)
{
    for (;;) {
        if (*lexer->at == ' ' || (*lexer->at >= '\t' && *lexer->at <= '\r'))
            lexer->line += *lexer->at++ == '\n';
        else if (looking_at(lexer, "//"))
            line_comment(lexer);
        else if (looking_at(lexer, "/*"))
            block_comment(lexer);
        else
            return;
    }
}

static const char *word(Lexer *lexer)
{
    const char *start = lexer->at;
    while (starts_name(*lexer->at) || is_digit(*lexer->at))
        lexer->at++;
    const size_t size = (size_t)(lexer->at - start);
    if (size > MAX_NAME)
        weft_run_report(lexer->run, span_from(lexer, start),
                        "this name is too long\nthe limit is %d characters", MAX_NAME);
    return memcpy(weft_run_alloc(lexer->run, size + 1, 1), start, size);
}

static unsigned digit_value(char c)
{
    if (is_digit(c))
        return (unsigned)(c - '0');
    return (c | 32) >= 'a' && (c | 32) <= 'f' ? (unsigned)((c | 32) - 'a' + 10) : 16;
}

/* False if there are none, or if they pass 64 bits. */
static bool digits(Lexer *lexer, unsigned base, uint64_t *value)
{
    bool any = false, fits = true;
    for (*value = 0; *lexer->at == '_' || digit_value(*lexer->at) < base; lexer->at++) {
        if (*lexer->at == '_')
            continue;
        const unsigned digit = digit_value(*lexer->at);
        any = true;
        fits = fits && *value <= (UINT64_MAX - digit) / base;
        *value = *value * base + digit;
    }
    return any && fits;
}

/* Passes a fraction and an exponent, if there is either. `1..2` and `1.max(2)` have none. */
static bool fraction(Lexer *lexer)
{
    const char *start = lexer->at;
    uint64_t ignored;
    if (start[0] == '.' && start[1] != '.' && !starts_name(start[1])) {
        lexer->at++;
        digits(lexer, 10, &ignored);
    }
    if (*lexer->at == 'e' || *lexer->at == 'E') {
        const char *exponent = lexer->at + (lexer->at[1] == '+' || lexer->at[1] == '-' ? 2 : 1);
        if (is_digit(*exponent)) {
            lexer->at = exponent;
            digits(lexer, 10, &ignored);
        }
    }
    return lexer->at != start;
}

static double decimal_value(Lexer *lexer, const char *start, const char *end)
{
    char *plain = weft_run_alloc(lexer->run, (size_t)(end - start) + 1, 1);
    for (char *to = plain; start < end; start++)
        if (*start != '_')
            *to++ = *start;
    const char *rest;
    return weft_parse_double(plain, &rest);
}

static void number(Lexer *lexer, Token *token)
{
    const char *start = lexer->at;
    const unsigned base = looking_at(lexer, "0x")   ? 16
                          : looking_at(lexer, "0o") ? 8
                          : looking_at(lexer, "0b") ? 2
                                                    : 10;
    lexer->at += base == 10 ? 0 : 2;
    const bool fits = digits(lexer, base, &token->number.u);
    /* `pair.0.1` names two fields. */
    const bool has_fraction = base == 10 && !lexer->after_dot && fraction(lexer);
    const char *end = lexer->at;
    const char *suffix = word(lexer);
    token->suffix = *suffix ? weft_zeta_scalar_named(suffix) : WEFT_VOID;
    const WeftTypeInfo *info = weft_type_info(token->suffix);
    token->kind = has_fraction || info->is_float ? TOKEN_FLOAT : TOKEN_INTEGER;

    if (*suffix && !(info->is_float && base == 10) && !(info->is_integer && !has_fraction))
        weft_run_report(lexer->run, span_from(lexer, start),
                        "this number cannot end in '%s'\na suffix names the type, as in 255u8 or "
                        "0.5f32",
                        suffix);
    else if (token->kind == TOKEN_FLOAT)
        token->number.f = decimal_value(lexer, start, end);
    else if (!fits)
        weft_run_report(lexer->run, span_from(lexer, start),
                        "this is not a number of at most 64 bits\nthe largest integer is "
                        "18446744073709551615");
}

static void stray(Lexer *lexer)
{
    const char *start = lexer->at;
    const WeftLookalike found = weft_lookalike_at(start);
    if (found.at) {
        lexer->at += found.size;
        weft_run_report(lexer->run, span_from(lexer, start), "%s cannot stand in code\n%s",
                        found.name,
                        found.meant == '"' ? "delete it; Zeta has no strings" : found.hint);
        return;
    }
    for (size_t i = 0; i < WEFT_COUNT(strays); i++) {
        if (*start != strays[i].character)
            continue;
        lexer->at++;
        weft_run_report(lexer->run, span_from(lexer, start), "'%c' cannot stand in code\n%s",
                        *start, strays[i].hint);
        return;
    }
    if (*lexer->at++ == '"') {
        lexer->at += strcspn(lexer->at, "\"\n");
        lexer->at += *lexer->at == '"';
        weft_run_report(lexer->run, span_from(lexer, start),
                        "Zeta has no strings\nvalues are numbers, bools and groups of them");
        return;
    }
    while ((unsigned char)*start >= 0x80 && (unsigned char)*lexer->at >= 0x80)
        lexer->at++;
    weft_run_report(lexer->run, span_from(lexer, start),
                    "this character cannot stand in code\nnames are made of ASCII letters, digits "
                    "and '_'; comments may hold anything");
}

/* False if what stands here is no token. */
static bool scan(Lexer *lexer, Token *token)
{
    const char *at = lexer->at;
    if (is_digit(*at)) {
        number(lexer, token);
    } else if (looking_at(lexer, "b'") && at[2] >= ' ' && at[2] != '\\' && at[3] == '\'') {
        *token = (Token){.kind = TOKEN_INTEGER, .suffix = WEFT_U8, .text = "", .number.i = at[2]};
        lexer->at += 4;
    } else if (starts_name(*at)) {
        token->kind = TOKEN_NAME;
        token->text = word(lexer);
        for (size_t i = 0; i < WEFT_COUNT(keywords); i++)
            if (same(token->text, keywords[i]))
                token->kind = TOKEN_SYMBOL;
    } else if (*at == '\'' && starts_name(at[1])) {
        lexer->at++;
        token->kind = TOKEN_LABEL;
        token->text = word(lexer);
    } else {
        for (size_t i = 0; i < WEFT_COUNT(symbols); i++) {
            if (looking_at(lexer, symbols[i])) {
                token->kind = TOKEN_SYMBOL;
                token->text = symbols[i];
                lexer->at += strlen(symbols[i]);
                return true;
            }
        }
        stray(lexer);
        return false;
    }
    return true;
}

void weft_zeta_lex(Run *run, const Source *source, Token **tokens)
{
    Lexer lexer = {run, source, source->text, source->text + source->size, .line = 1};
    lexer.doc = weft_run_alloc(run, MAX_DOC, 1);
    size_t count = 0, capacity = 0;
    for (bool done = false; !done;) {
        skip_blanks(&lexer);
        const char *start = lexer.at;
        Token token = {.text = ""};
        done = start == lexer.end;
        if (!done && !scan(&lexer, &token))
            continue;
        token.span = span_from(&lexer, start);
        if (lexer.doc_size > 0)
            token.doc = weft_run_printf(run, "%.*s", (int)lexer.doc_size, lexer.doc);
        lexer.doc_size = 0;
        lexer.after_dot = same(token.text, ".");
        if (!WEFT_GROW(*tokens, capacity, count + 1))
            weft_run_abandon(run, WEFT_NO_MEMORY);
        (*tokens)[count++] = token;
    }
}
