#include "graph/pbtxt/tokens.h"

#include <inttypes.h>
#include <string.h>

#include "base/characters.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

enum { NOT_UTF8 = 0x110000, BYTE_ORDER_MARK = 0xFEFF };

typedef struct Character {
    uint32_t code;
    size_t size;
    WeftLookalike lookalike;
} Character;

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static Character decode(const char *at)
{
    Character c = {.lookalike = weft_lookalike_at(at)};
    c.size = weft_utf8_read(at, SIZE_MAX, &c.code);
    return c.size ? c : (Character){.code = NOT_UTF8, .size = 1};
}

static void advance(WeftPbLexer *lexer, size_t size)
{
    for (; size > 0; size--, lexer->at++) {
        if (*lexer->at == '\n') {
            lexer->place.line++;
            lexer->place.column = 1;
        } else if ((*lexer->at & 0xC0) != 0x80) {
            lexer->place.column++;
        }
    }
}

/* ' or " for anything that looks like one, and otherwise 0. */
static char quote_of(Character c)
{
    const uint32_t meant = c.lookalike.at ? (uint32_t)c.lookalike.meant : c.code;
    return meant == '"' || meant == '\'' ? (char)meant : 0;
}

static void report_stray(WeftPbLexer *lexer, Character c)
{
    if (c.lookalike.at) {
        weft_faults_add(lexer->faults, lexer->place, "this is %s\nhint: %s", c.lookalike.name,
                        c.lookalike.hint);
        return;
    }
    lexer->broken = true;
    if (c.code == NOT_UTF8)
        weft_faults_add(lexer->faults, lexer->place,
                        "the byte 0x%02X is not UTF-8\nhint: save the graph as UTF-8 text",
                        (unsigned char)*lexer->at);
    else
        weft_faults_add(lexer->faults, lexer->place,
                        "the character U+%04" PRIX32 " can be only in a string or a comment",
                        c.code);
}

/* One fault stands for a run of stray characters, such as a line's indentation. */
static void skip_blanks(WeftPbLexer *lexer)
{
    bool reported = false;
    while (*lexer->at) {
        const Character c = decode(lexer->at);
        if (is_one_of(*lexer->at, " \t\n\v\f\r")) {
            reported = reported && *lexer->at != '\n';
            advance(lexer, 1);
        } else if (c.code == '#') {
            advance(lexer, strcspn(lexer->at, "\n"));
        } else if (c.code == '/' && lexer->at[1] == '/') {
            weft_faults_add(lexer->faults, lexer->place,
                            "'//' does not start a comment here\nhint: write '#'");
            advance(lexer, strcspn(lexer->at, "\n"));
        } else if (c.code == BYTE_ORDER_MARK && !lexer->token.text) {
            lexer->at += c.size;
        } else if ((c.code < ' ' || c.code > '~') && !quote_of(c)) {
            if (!reported)
                report_stray(lexer, c);
            reported = true;
            advance(lexer, c.size);
        } else {
            return;
        }
    }
}

/* Reads at most `most` digits, and returns how many there were. */
static size_t read_digits(const char *at, uint32_t base, size_t most, uint32_t *value)
{
    size_t count = 0;
    for (*value = 0; count < most && is_one_of(at[count], DIGITS "abcdefABCDEF"); count++) {
        const uint32_t digit = at[count] <= '9' ? at[count] - '0' : (at[count] | 0x20) - 'a' + 10;
        if (digit >= base)
            break;
        *value = *value * base + digit;
    }
    return count;
}

static void append_utf8(WeftText *text, uint32_t code)
{
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    const size_t more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    unsigned char bytes[4] = {(unsigned char)(leads[more] | code >> 6 * more)};
    for (size_t i = 1; i <= more; i++)
        bytes[i] = 0x80 | (code >> 6 * (more - i) & 0x3F);
    weft_text_append(text, (const char *)bytes, more + 1);
}

/* `at` is at the u or U. Returns the length from there, or 0 if this names no character. */
static size_t read_unicode_escape(const char *at, WeftText *text)
{
    const size_t digits = *at == 'u' ? 4 : 8;
    size_t size = 1 + digits;
    uint32_t code, low;
    if (read_digits(at + 1, 16, digits, &code) != digits)
        return 0;
    if (code >> 10 == 0xD800 >> 10 && strncmp(at + size, "\\u", 2) == 0 &&
        read_digits(at + size + 2, 16, 4, &low) == 4 && low >> 10 == 0xDC00 >> 10) {
        code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
        size += 6;
    }
    if (code >= NOT_UTF8 || (code >= 0xD800 && code <= 0xDFFF))
        return 0;
    append_utf8(text, code);
    return size;
}

/* `at` is after the backslash. Returns the length from there, or 0 for a bad escape. */
static size_t read_escape(const char *at, WeftText *text)
{
    static const char letters[] = "abfnrtv?\\'\"", meanings[] = "\a\b\f\n\r\t\v?\\'\"";
    if (is_one_of(*at, letters)) {
        weft_text_append(text, &meanings[strchr(letters, *at) - letters], 1);
        return 1;
    }
    if (is_one_of(*at, "uU"))
        return read_unicode_escape(at, text);
    const bool hex = is_one_of(*at, "xX");
    uint32_t value;
    const size_t digits = hex ? read_digits(at + 1, 16, 2, &value) : read_digits(at, 8, 3, &value);
    if (digits == 0)
        return 0;
    const unsigned char byte = (unsigned char)value;
    weft_text_append(text, (const char *)&byte, 1);
    return hex + digits;
}

static void scan_escape(WeftPbLexer *lexer)
{
    const char *at = lexer->at + 1;
    const size_t size = read_escape(at, &lexer->string);
    if (size == 0) {
        const size_t shown = is_one_of(*at, "uU") ? 1 + strspn(at + 1, DIGITS "abcdefABCDEF")
                                                  : is_one_of(*at, LETTERS DIGITS);
        weft_faults_add(lexer->faults, lexer->place,
                        "'\\%.*s' is not an escape\nhint: for a backslash itself, write '\\\\'",
                        (int)WEFT_MIN(shown, 9), at);
    }
    advance(lexer, 1 + size);
}

/* A string that a curly quote opens is read as it was meant, so that it makes one fault. */
static void scan_string(WeftPbLexer *lexer)
{
    const Character open = decode(lexer->at);
    const WeftPlace start = lexer->place;
    WeftPlace curly = {0};
    if (open.lookalike.at)
        report_stray(lexer, open);
    advance(lexer, open.size);
    while (*lexer->at && *lexer->at != '\n') {
        const Character c = decode(lexer->at);
        if (c.code == '\\') {
            scan_escape(lexer);
            continue;
        }
        if (quote_of(c) == quote_of(open)) {
            if (!c.lookalike.at || open.lookalike.at) {
                advance(lexer, c.size);
                return;
            }
            curly = lexer->place;
        }
        weft_text_append(&lexer->string, lexer->at, c.size);
        advance(lexer, c.size);
    }
    lexer->broken = true;
    if (curly.line)
        weft_faults_add(lexer->faults, curly,
                        "a curly quote does not end a string\n"
                        "hint: replace it with a straight quote, %c",
                        quote_of(open));
    else
        weft_faults_add(lexer->faults, start,
                        "this string does not end on its line\nhint: close it with %c",
                        quote_of(open));
}

/* Takes letters too: the format forbids a name straight after a number. */
static size_t number_size(const char *at)
{
    const bool hex = at[0] == '0' && is_one_of(at[1], "xX");
    size_t size = 1;
    while (is_one_of(at[size], LETTERS DIGITS ".") ||
           (!hex && is_one_of(at[size], "+-") && is_one_of(at[size - 1], "eE")))
        size++;
    return size;
}

void weft_pb_next(WeftPbLexer *lexer)
{
    skip_blanks(lexer);
    const char *at = lexer->at;
    WeftPbToken *token = &lexer->token;
    *token = (WeftPbToken){
        .text = at, .place = lexer->place, .starts_line = lexer->place.line > token->place.line};
    if (quote_of(decode(at))) {
        token->kind = WEFT_PB_TOKEN_STRING;
        lexer->string.size = 0;
        for (; quote_of(decode(lexer->at)); skip_blanks(lexer))
            scan_string(lexer);
    } else if (is_one_of(*at, LETTERS)) {
        token->kind = WEFT_PB_TOKEN_WORD;
        advance(lexer, strspn(at, LETTERS DIGITS));
    } else if (is_one_of(at[*at == '.'], DIGITS)) {
        token->kind = WEFT_PB_TOKEN_NUMBER;
        advance(lexer, number_size(at));
    } else if (*at) {
        token->kind = WEFT_PB_TOKEN_SYMBOL;
        advance(lexer, 1);
    }
    token->size = (int)(lexer->at - at);
}

void weft_pb_next_type_name(WeftPbLexer *lexer)
{
    static const char allowed[] = LETTERS DIGITS "./-~!$&()*+,;=%";
    lexer->string.size = 0;
    for (skip_blanks(lexer); is_one_of(*lexer->at, allowed); skip_blanks(lexer)) {
        const size_t size = strspn(lexer->at, allowed);
        weft_text_append(&lexer->string, lexer->at, size);
        advance(lexer, size);
    }
    weft_pb_next(lexer);
}
