/* A run of the compiler: its memory, its way out, and its diagnostics. */
#include <stdio.h>

#include "zeta/front/syntax.h"

/* Of a long line, a diagnostic shows this many bytes on each side of the fault's start. */
enum { CONTEXT = 100 };

static void call_protected(Run *run, void (*work)(void *user), void *user)
{
    if (setjmp(run->escape) == 0)
        work(user);
}

WeftStatus weft_run_protected(Run *run, void (*work)(void *user), void *user, WeftError *err)
{
    call_protected(run, work, user);
    WeftStatus status = run->status;
    if (status == WEFT_NO_MEMORY || run->messages.failed)
        status = weft_fail_memory(err);
    else if (run->error_count > 0)
        status = weft_fail(err, WEFT_INVALID, "%s", run->messages.data);
    weft_text_release(&run->messages);
    return status;
}

_Noreturn void weft_run_abandon(Run *run, WeftStatus status)
{
    run->status = status;
    longjmp(run->escape, 1);
}

void *weft_run_alloc(Run *run, size_t count, size_t item_size)
{
    void *memory = weft_arena_alloc(&run->arena, WEFT_MAX(count, 1), item_size);
    if (!memory)
        weft_run_abandon(run, WEFT_NO_MEMORY);
    return memory;
}

char *weft_run_printf(Run *run, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = weft_run_alloc(run, size, 1);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static uint32_t line_start(Span span)
{
    uint32_t at = span.start;
    while (at > 0 && span.source->text[at - 1] != '\n')
        at--;
    return at;
}

uint32_t weft_span_column(Span span)
{
    uint32_t column = 1;
    for (uint32_t at = line_start(span); at < span.start; at++)
        column += !continues_character(span.source->text[at]);
    return column;
}

static void quote_line(WeftText *out, Span span)
{
    const char *text = span.source->text;
    uint32_t first = line_start(span), last = span.start;
    if (span.start - first > CONTEXT)
        first = span.start - CONTEXT;
    while (first < span.start && continues_character(text[first]))
        first++;
    while (last < span.source->size && text[last] != '\n' && text[last] != '\r' &&
           last - span.start < CONTEXT)
        last++;
    while (last > span.start && continues_character(text[last]))
        last--;

    weft_text_printf(out, "\n%5u | ", (unsigned)span.line);
    for (uint32_t at = first; at < last; at++) {
        const bool control = ((unsigned char)text[at] < ' ' && text[at] != '\t') || text[at] == 127;
        weft_text_append(out, control ? "?" : &text[at], 1);
    }
    weft_text_printf(out, "\n      | ");
    for (uint32_t at = first; at < span.start; at++)
        if (!continues_character(text[at]))
            weft_text_append(out, text[at] == '\t' ? "\t" : " ", 1);
    weft_text_append(out, "^", 1);
    for (uint32_t at = span.start + 1; at < WEFT_MIN(span.end, last); at++)
        if (!continues_character(text[at]))
            weft_text_append(out, "~", 1);
}

bool weft_run_vreport(Run *run, Span span, const char *format, va_list args)
{
    if (run->error_count == MAX_ERRORS)
        return false;
    for (size_t i = 0; i < run->error_count; i++)
        if (run->reported[i].source == span.source && run->reported[i].start == span.start)
            return false;

    char text[1024];
    vsnprintf(text, sizeof text, format, args);
    char *hint = strchr(text, '\n');
    if (hint)
        *hint++ = '\0';
    weft_text_printf(&run->messages, "%s%s:%u:%u: error: %s", run->error_count ? "\n" : "",
                     span.source->path, (unsigned)span.line, (unsigned)weft_span_column(span),
                     text);
    quote_line(&run->messages, span);
    if (hint)
        weft_text_printf(&run->messages, "\nhint: %s", hint);
    run->reported[run->error_count++] = span;
    return true;
}

void weft_run_report(Run *run, Span span, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    weft_run_vreport(run, span, format, args);
    va_end(args);
    if (run->error_count == MAX_ERRORS)
        weft_run_abandon(run, WEFT_INVALID);
}

void weft_run_forget_reports(Run *run)
{
    if (run->messages.failed)
        weft_run_abandon(run, WEFT_NO_MEMORY);
    weft_text_release(&run->messages);
    run->error_count = 0;
}

const char *weft_run_hint(Run *run, const WeftSuggestion *suggestion, const char *otherwise)
{
    return suggestion->best ? weft_run_printf(run, "did you mean '%s'?", suggestion->best)
                            : otherwise;
}
