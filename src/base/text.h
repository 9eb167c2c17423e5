/* Building text, and suggesting a spelling. */
#ifndef WEFT_BASE_TEXT_H
#define WEFT_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* A zeroed builder is empty. Once memory runs out it ignores appends; check once, at the end. */
typedef struct WeftText {
    char *data; /* Ends in a zero byte; NULL until the first append. */
    size_t size, capacity;
    bool failed;
} WeftText;

void weft_text_append(WeftText *text, const char *bytes, size_t size);
void weft_text_printf(WeftText *text, const char *format, ...) WEFT_PRINTF(2, 3);
void weft_text_vprintf(WeftText *text, const char *format, va_list args) WEFT_PRINTF(2, 0);
/* Hands the text to the caller, who calls free(), and leaves the builder empty. */
WeftStatus weft_text_finish(WeftText *text, char **out, WeftError *err);
void weft_text_release(WeftText *text);

char *weft_string_copy(const char *string);
bool weft_string_equal_nocase(const char *a, const char *b); /* Folds only ASCII letters. */

/* strtod() with a full stop as the decimal mark, whatever the host program's locale. */
double weft_parse_double(const char *text, const char **end);
/* vsnprintf() likewise. All formatting in this room goes through it. */
int weft_vsnprintf(char *out, size_t size, const char *format, va_list args) WEFT_PRINTF(3, 0);

/* A positive number with K, M, G or T, in powers of 1024, and an optional "B" or "iB". */
bool weft_parse_bytes(const char *text, uint64_t *out);

/* Finds the nearest of the offered names to a misspelt `word`. Set `word`, zero the rest. */
typedef struct WeftSuggestion {
    const char *word;
    const char *best; /* NULL while nothing offered is near enough. */
    size_t distance;
} WeftSuggestion;

void weft_suggestion_offer(WeftSuggestion *suggestion, const char *name);

/* weft_fail() with WEFT_INVALID, adding "; did you mean 'x'?" when there is a suggestion. */
WeftStatus weft_fail_unknown(WeftError *err, const WeftSuggestion *suggestion, const char *format,
                             ...) WEFT_PRINTF(3, 4);

#endif
