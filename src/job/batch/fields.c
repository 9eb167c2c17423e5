/* The fields of a pattern, such as {stem}, and what they stand for. */
#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "job/batch/state.h"
#include "lower/description.h"

typedef enum Field { STEM, EXTENSION, NAME, WITHIN, PARENT, NUMBER, NO_FIELD } Field;

static const char *const names[NO_FIELD] = {"stem", "ext", "name", "dir", "parent", "number"};

typedef struct Mark {
    Field field;
    size_t length;
    int digits;
} Mark;

typedef struct Part {
    const char *text;
    size_t size;
} Part;

/* mark = "{" name "}" | "{number:" digit "}" */
static Mark read_mark(const char *at)
{
    for (Field field = 0; *at == '{' && field < NO_FIELD; field++) {
        const size_t length = strlen(names[field]);
        if (strncmp(at + 1, names[field], length) != 0)
            continue;
        const char *end = at + 1 + length;
        const bool has_digits = field == NUMBER && end[0] == ':' && end[1] >= '1' && end[1] <= '9';
        if (end[has_digits ? 2 : 0] == '}')
            return (Mark){field, length + (has_digits ? 4 : 2), has_digits ? end[1] - '0' : 1};
    }
    return (Mark){NO_FIELD, 1, 0};
}

static bool is_escape(const char *at)
{
    return (at[0] == '{' || at[0] == '}') && at[1] == at[0];
}

bool weft_fields_are_in(const char *text)
{
    for (const char *at = text; *at; at += is_escape(at) ? 2 : 1)
        if (read_mark(at).field != NO_FIELD)
            return true;
    return false;
}

WeftStatus weft_fields_check_name(const char *pattern, WeftError *err)
{
    for (const char *at = pattern; *at; at += is_escape(at) ? 2 : read_mark(at).length)
        if (*at == '{' && !is_escape(at) && read_mark(at).field == NO_FIELD)
            return weft_fail(err, WEFT_INVALID,
                             "%s: unknown field %.*s}; there are {stem}, {ext}, {name}, {dir}, "
                             "{parent}, {number} and {number:4}, and {{ is a brace",
                             pattern, (int)strcspn(at, "}"), at);
    return WEFT_OK;
}

size_t weft_fields_fixed_length(const char *pattern)
{
    size_t length = strcspn(pattern, "{");
    while (length > 0 && !strchr(WEFT_PATH_SEPARATORS, pattern[length - 1]))
        length--;
    return length;
}

const char *weft_series_mark(const char *name, size_t *length)
{
    for (const char *at = strchr(name, '%'); at; at = strchr(at + (at[1] == '%' ? 2 : 1), '%')) {
        *length = strspn(at + 1, "0123456789") + 2;
        if (at[*length - 1] == 'd')
            return at;
    }
    return NULL;
}

static Part value_of(Mark mark, const WeftBatchFile *file, char number[32])
{
    const char *input = file->info.input;
    /* A URL's query is no part of its name. */
    const char *end = input + (weft_url_path(input, 0) ? strlen(input) : strcspn(input, "?#"));
    const char *name = end, *dot = end;
    for (; name > input && !strchr(WEFT_PATH_SEPARATORS, name[-1]); name--)
        if (dot == end && name[-1] == '.')
            dot = name - 1;
    dot = dot == name ? end : dot;
    switch (mark.field) {
    case STEM:
        return (Part){name, (size_t)(dot - name)};
    case EXTENSION:
        return (Part){dot + (dot < end), (size_t)(end - dot) - (dot < end)};
    case NAME:
        return (Part){name, (size_t)(end - name)};
    case WITHIN:
        return (Part){file->within, strlen(file->within)};
    case PARENT:
        return name == input ? (Part){".", 1} : (Part){input, (size_t)(name - input) - 1};
    default:
        return (Part){number, (size_t)snprintf(number, 32, "%0*zu", mark.digits, file->number)};
    }
}

/* A filter graph has two levels of quoting: the graph's, and within that its filter's. */
typedef struct Quoting {
    bool is_quoted[2], is_escaped[2];
} Quoting;

static void follow_quoting(Quoting *q, char c)
{
    for (int level = 0; level < 2; level++) {
        if (q->is_escaped[level]) {
            q->is_escaped[level] = false;
        } else if (c == '\'') {
            q->is_quoted[level] = !q->is_quoted[level];
            return;
        } else if (c == '\\' && !q->is_quoted[level]) {
            q->is_escaped[level] = true;
            return;
        }
    }
}

/* So that no name can end its option or add a filter. */
static void add_to_graph(WeftText *text, const Quoting *q, char c)
{
    if (!strchr("\\':=,;[] \t\r\n", c)) {
        weft_text_append(text, &c, 1);
        return;
    }
    const char *outer = q->is_quoted[0] ? "'" : "", *inner = q->is_quoted[1] ? "\\'" : "";
    weft_text_printf(text, "%s%s\\\\\\%c%s%s", outer, inner, c, inner, outer);
}

static void add_value(WeftText *text, Part value, WeftFieldUse use, const Quoting *quoting)
{
    for (const char *c = value.text; c < value.text + value.size; c++) {
        if (use == WEFT_FIELDS_IN_GRAPH)
            add_to_graph(text, quoting, *c);
        else if (use == WEFT_FIELDS_IN_SERIES && *c == '%')
            weft_text_append(text, "%%", 2);
        else
            weft_text_append(text, c, 1);
    }
}

const char *weft_fields_fill(WeftArena *arena, const char *pattern, WeftFieldUse use,
                             const WeftBatchFile *file)
{
    if (!weft_fields_are_in(pattern))
        return pattern;
    WeftText text = {0};
    Quoting quoting = {0};
    weft_text_append(&text, "", 0);
    for (const char *at = pattern; *at;) {
        const Mark mark = read_mark(at);
        if (mark.field == NO_FIELD) {
            weft_text_append(&text, at, 1);
            follow_quoting(&quoting, *at);
            at += is_escape(at) ? 2 : 1;
            continue;
        }
        char number[32];
        const Part value = value_of(mark, file, number);
        add_value(&text, value, use, &quoting);
        const bool stands_alone = at == pattern || strchr(WEFT_PATH_SEPARATORS "='", at[-1]);
        at += mark.length;
        /* Or "{dir}/a" would be at the root. */
        if (mark.field == WITHIN && !value.size && stands_alone)
            at += strspn(at, WEFT_PATH_SEPARATORS);
    }
    /* Nor may a file's name turn a path into an option, a pipe or a URL. */
    const bool is_name = use == WEFT_FIELDS_IN_NAME || use == WEFT_FIELDS_IN_SERIES;
    const bool is_spoilt = !text.failed && is_name && weft_url_path(pattern, 1) == pattern &&
                           strncmp(pattern, "{parent}", strlen("{parent}")) != 0 &&
                           (text.data[0] == '-' || weft_url_path(text.data, 1) != text.data);
    const char *filled =
        text.failed ? NULL : weft_arena_printf(arena, "%s%s", is_spoilt ? "./" : "", text.data);
    weft_text_release(&text);
    return filled;
}
