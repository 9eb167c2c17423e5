#include "job/arguments/filter_text.h"

#include <stdio.h>
#include <string.h>

#include "base/characters.h"
#include "plan/filters/syntax.h"

#define SPACES " \t\r\n"

typedef struct Parser {
    WeftArena *arena;
    WeftFilterText *graph;
    const char *at;
    WeftError *err;
} Parser;

typedef struct Position {
    const char *line_start;
    int line, column;
} Position;

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xC0) != 0x80;
}

static Position position_of(const char *text, size_t offset)
{
    Position position = {.line_start = text, .line = 1, .column = 1};
    for (size_t i = 0; i < offset; i++) {
        if (text[i] == '\n')
            position = (Position){text + i + 1, position.line + 1, 1};
        else if (starts_character(text[i]))
            position.column++;
    }
    return position;
}

static void write_place(const WeftFilterText *graph, size_t offset, char *out, size_t size)
{
    const Position position = position_of(graph->text, offset);
    if (strchr(graph->text, '\n'))
        snprintf(out, size, "%s:%d:%d", graph->origin, position.line, position.column);
    else
        snprintf(out, size, "%s, column %d", graph->origin, position.column);
}

const char *weft_filter_text_place(WeftArena *arena, const WeftFilterText *graph, size_t offset)
{
    char place[1024];
    write_place(graph, offset, place, sizeof place);
    return weft_arena_string(arena, place, strlen(place));
}

/* One may be meant, in a caption or a file's name, so only a filter that has failed is searched. */
static WeftLookalike lookalike_after(const WeftFilterText *graph, size_t offset)
{
    const WeftWrittenFilter *next = graph->first;
    while (next && next->offset <= offset)
        next = next->next;
    return weft_lookalike_find(graph->text + offset, next ? next->offset - offset : SIZE_MAX);
}

WeftStatus weft_filter_text_blame(const WeftFilterText *graph, size_t offset, WeftStatus status,
                                  WeftError *err)
{
    enum { BEFORE = 60, AFTER = 30 };
    if (status == WEFT_NO_MEMORY || strchr(err->message, '\n'))
        return status;
    const WeftLookalike found = lookalike_after(graph, offset);
    if (found.at)
        offset = (size_t)(found.at - graph->text);
    char place[1024];
    write_place(graph, offset, place, sizeof place);
    weft_fail_within(err, status, "%s", place);

    const char *fault = graph->text + offset;
    const char *first = position_of(graph->text, offset).line_start;
    if (fault - first > BEFORE)
        first = fault - BEFORE;
    while (first < fault && !starts_character(*first))
        first++;
    const char *last = fault + WEFT_MIN(strcspn(fault, "\r\n"), (size_t)AFTER);
    while (!starts_character(*last))
        last++;
    const int indent = position_of(first, (size_t)(fault - first)).column - 1;
    const size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, "\n    %.*s\n    %*s^",
             (int)(last - first), first, indent, "");
    if (found.at)
        weft_lookalike_hint(&found, "this is", err);
    return status;
}

static WeftStatus fail_at(Parser *p, const char *where, const char *message)
{
    weft_fail(p->err, WEFT_INVALID, "%s", message);
    weft_filter_text_blame(p->graph, (size_t)(where - p->graph->text), WEFT_INVALID, p->err);
    return WEFT_INVALID;
}

static void skip_spaces(Parser *p)
{
    p->at += strspn(p->at, SPACES);
}

/* token = { plain | "\" any | "'" { not "'" } "'" }, without the bare spaces around it. */
static WeftStatus parse_token(Parser *p, const char *stops, char **out)
{
    const char *start = p->at, *open = NULL;
    *out = weft_token_read(p->arena, &p->at, stops);
    if (!*out)
        return weft_fail_memory(p->err);
    /* FFmpeg lets a quote run to the end, which hides every filter after it. */
    for (const char *c = start; c < p->at; c++) {
        if (*c == '\'')
            open = open ? NULL : c;
        else if (*c == '\\' && !open && c[1])
            c++;
    }
    return open ? fail_at(p, open, "this quote is never closed") : WEFT_OK;
}

/* labels = { "[" token "]" } */
static WeftStatus parse_labels(Parser *p, WeftLabel **tail)
{
    for (skip_spaces(p); *p->at == '['; skip_spaces(p)) {
        const char *open = p->at++;
        char *name;
        const WeftStatus status = parse_token(p, "[];", &name);
        if (status != WEFT_OK)
            return status;
        if (*p->at != ']')
            return fail_at(p, open, "this '[' has no ']'");
        if (!*name)
            return fail_at(p, open, "a label needs a name");
        p->at++;
        WeftLabel *label = *tail = WEFT_NEW(p->arena, WeftLabel, 1);
        if (!label)
            return weft_fail_memory(p->err);
        *label = (WeftLabel){.name = name, .offset = (size_t)(open - p->graph->text)};
        tail = &label->next;
    }
    return WEFT_OK;
}

/* filter = labels token [ "@" token ] [ "=" token ] labels */
static WeftStatus parse_filter(Parser *p, WeftWrittenFilter *filter)
{
    WeftStatus status = parse_labels(p, &filter->inputs);
    if (status != WEFT_OK)
        return status;
    const char *start = p->at;
    char *name;
    status = parse_token(p, "=,;[]", &name);
    if (status != WEFT_OK)
        return status;
    char *id = strchr(name, '@');
    if (id)
        *id++ = '\0';
    if (!*name)
        return fail_at(p, start, "expected the name of a filter");
    if (id && !*id)
        return fail_at(p, start, "expected a name after '@'");
    filter->name = name;
    filter->id = id;
    filter->offset = (size_t)(start - p->graph->text);
    if (*p->at == '=') {
        p->at++;
        char *options;
        status = parse_token(p, "[],;", &options);
        if (status != WEFT_OK)
            return status;
        filter->options = *options ? options : NULL;
    }
    return parse_labels(p, &filter->outputs);
}

/* [ "sws_flags=" token ";" ] */
static WeftStatus parse_preamble(Parser *p)
{
    static const char key[] = "sws_flags=";
    skip_spaces(p);
    const char *start = p->at;
    if (strncmp(start, key, sizeof key - 1) != 0)
        return WEFT_OK;
    p->at += sizeof key - 1;
    char *flags;
    const WeftStatus status = parse_token(p, ";", &flags);
    if (status != WEFT_OK)
        return status;
    if (*p->at != ';')
        return fail_at(p, start, "sws_flags must end with ';'");
    p->at++;
    p->graph->sws_flags = flags;
    return WEFT_OK;
}

/* graph = preamble filter { ( "," | ";" ) filter } [ ";" ] */
WeftStatus weft_filter_text_parse(WeftArena *arena, WeftFilterText *graph, WeftError *err)
{
    *graph = (WeftFilterText){.origin = graph->origin, .text = graph->text};
    const size_t length = strlen(graph->text);
    if (length > WEFT_MAX_FILTER_TEXT)
        return weft_fail(err, WEFT_INVALID, "%s: the filter graph is longer than %d bytes",
                         graph->origin, WEFT_MAX_FILTER_TEXT);
    Parser p = {arena, graph, graph->text, err};
    WeftStatus status = parse_preamble(&p);
    WeftWrittenFilter **tail = &graph->first;
    for (char separator = ';'; status == WEFT_OK;) {
        if (graph->count++ == WEFT_MAX_FILTERS)
            return weft_fail(err, WEFT_INVALID, "%s: the graph has more than %d filters",
                             graph->origin, WEFT_MAX_FILTERS);
        WeftWrittenFilter *filter = *tail = WEFT_NEW(arena, WeftWrittenFilter, 1);
        if (!filter)
            return weft_fail_memory(err);
        filter->follows_comma = separator == ',';
        tail = &filter->next;
        status = parse_filter(&p, filter);
        separator = *p.at;
        if (status != WEFT_OK || !separator)
            break;
        if (separator != ',' && separator != ';')
            return fail_at(&p, p.at, "expected ',' or ';' after the filter");
        p.at++;
        skip_spaces(&p);
        if (separator == ';' && !*p.at)
            break;
    }
    return status;
}
