/* FFmpeg's filter-graph syntax. What is linked to what depends on each filter's pads, so that is
 * left to filter_links.c. */
#ifndef WEFT_JOB_ARGUMENTS_FILTER_TEXT_H
#define WEFT_JOB_ARGUMENTS_FILTER_TEXT_H

#include "base/memory.h"

enum { WEFT_MAX_FILTERS = 4096, WEFT_MAX_FILTER_SCRIPT = 1 << 20 };
enum { WEFT_MAX_FILTER_TEXT = 1 << 27 }; /* A program may write a whole table out in it. */

typedef struct WeftLabel {
    const char *name;
    size_t offset; /* Of its `[` in the text. */
    struct WeftLabel *next;
} WeftLabel;

typedef struct WeftWrittenFilter {
    const char *name;
    const char *id;      /* What follows `@`, or NULL. */
    const char *options; /* With the graph's level of quoting removed, or NULL. */
    size_t offset;
    bool follows_comma;
    WeftLabel *inputs, *outputs;
    struct WeftWrittenFilter *next;
} WeftWrittenFilter;

typedef struct WeftFilterText {
    const char *origin; /* For messages: "-vf", or a script's path. Set by the caller. */
    const char *text;   /* Set by the caller. */
    const char *sws_flags;
    WeftWrittenFilter *first;
    size_t count;
} WeftFilterText;

WeftStatus weft_filter_text_parse(WeftArena *arena, WeftFilterText *graph, WeftError *err);

/* As "-vf, column 12", or "look.txt:3:12" for a text of several lines. NULL without memory. */
const char *weft_filter_text_place(WeftArena *arena, const WeftFilterText *graph, size_t offset);

/* Puts the place before the message in `err`, and the line with a caret after it. A message
 * of several lines is a diagnostic with a place of its own, and is left alone. */
WeftStatus weft_filter_text_blame(const WeftFilterText *graph, size_t offset, WeftStatus status,
                                  WeftError *err);

#endif
