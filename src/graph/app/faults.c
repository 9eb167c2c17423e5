/* Collecting the faults of a graph, to report them all at once. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "graph/app/blueprint.h"

/* Room that a message keeps for saying how many faults did not fit in it. */
enum { TAIL_ROOM = 64 };

typedef struct WeftFault {
    char *file, *message;
    uint32_t line, column;
    size_t number;
} WeftFault;

/* Takes `message`, which is NULL if memory ran out. */
static void append(WeftFaults *faults, WeftPlace place, char *message)
{
    char *file = weft_string_copy(place.file ? place.file : "");
    if (!message || !file || !WEFT_GROW(faults->items, faults->capacity, faults->count + 1)) {
        faults->out_of_memory = true;
        free(message);
        free(file);
        return;
    }
    faults->items[faults->count] =
        (WeftFault){file, message, place.line, place.column, faults->count};
    faults->count++;
}

void weft_faults_add(WeftFaults *faults, WeftPlace place, const char *format, ...)
{
    WeftText text = {0};
    if (place.file && place.line && place.column)
        weft_text_printf(&text, "%s:%" PRIu32 ":%" PRIu32 ": ", place.file, place.line,
                         place.column);
    else if (place.file && place.line)
        weft_text_printf(&text, "%s:%" PRIu32 ": ", place.file, place.line);
    else if (place.file)
        weft_text_printf(&text, "%s: ", place.file);
    weft_text_printf(&text, "error: ");
    va_list args;
    va_start(args, format);
    weft_text_vprintf(&text, format, args);
    va_end(args);
    char *message;
    weft_text_finish(&text, &message, NULL);
    append(faults, place, message);
}

void weft_faults_add_error(WeftFaults *faults, WeftPlace place, const char *subject,
                           WeftStatus status, const WeftError *err)
{
    if (status == WEFT_NO_MEMORY)
        faults->out_of_memory = true;
    else
        weft_faults_add(faults, place, "%s%s%s", subject ? subject : "", subject ? ": " : "",
                        err->message);
}

void weft_faults_copy(WeftFaults *faults, const WeftFaults *from)
{
    faults->out_of_memory |= from->out_of_memory;
    for (size_t i = 0; i < from->count; i++) {
        const WeftFault *fault = &from->items[i];
        append(faults, (WeftPlace){fault->file, fault->line, fault->column},
               weft_string_copy(fault->message));
    }
}

static int compare_faults(const void *left, const void *right)
{
    const WeftFault *a = left, *b = right;
    const int order = strcmp(a->file, b->file);
    if (order)
        return order;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

static WeftStatus report(WeftFaults *faults, WeftError *err)
{
    if (!err)
        return WEFT_INVALID;
    qsort(faults->items, faults->count, sizeof *faults->items, compare_faults);
    WeftText text = {0};
    for (size_t i = 0; i < faults->count; i++) {
        const char *message = faults->items[i].message;
        if (i > 0 && strcmp(message, faults->items[i - 1].message) == 0)
            continue; /* A subgraph's fault comes once for each use. */
        if (i > 0 && text.size + strlen(message) + TAIL_ROOM > sizeof err->message) {
            weft_text_printf(&text, "\nand %zu more", faults->count - i);
            break;
        }
        weft_text_printf(&text, "%s%s", i ? "\n" : "", message);
    }
    const WeftStatus status =
        text.failed ? weft_fail_memory(err) : weft_fail(err, WEFT_INVALID, "%s", text.data);
    weft_text_release(&text);
    return status;
}

WeftStatus weft_faults_finish(WeftFaults *faults, WeftError *err)
{
    const WeftStatus status = faults->out_of_memory ? weft_fail_memory(err)
                              : faults->count       ? report(faults, err)
                                                    : WEFT_OK;
    for (size_t i = 0; i < faults->count; i++) {
        free(faults->items[i].file);
        free(faults->items[i].message);
    }
    free(faults->items);
    *faults = (WeftFaults){0};
    return status;
}
