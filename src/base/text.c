#include "base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static bool text_reserve(WeftText *text, size_t more)
{
    if (!text->failed)
        text->failed =
            more > SIZE_MAX / 2 || !WEFT_GROW(text->data, text->capacity, text->size + more + 1);
    return !text->failed;
}

void weft_text_append(WeftText *text, const char *bytes, size_t size)
{
    if (!text_reserve(text, size))
        return;
    if (size)
        memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = 0;
}

void weft_text_vprintf(WeftText *text, const char *format, va_list args)
{
    /* Most pieces fit in the room that is left, and so are formatted only once. */
    size_t needed = 0;
    while (text_reserve(text, needed)) {
        const size_t room = text->capacity - text->size;
        va_list copy;
        va_copy(copy, args);
        const int length = weft_vsnprintf(text->data + text->size, room, format, copy);
        va_end(copy);
        if (length >= 0 && (size_t)length < room) {
            text->size += (size_t)length;
            return;
        }
        text->data[text->size] = 0;
        text->failed = length < 0;
        needed = (size_t)length;
    }
}

void weft_text_printf(WeftText *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    weft_text_vprintf(text, format, args);
    va_end(args);
}

WeftStatus weft_text_finish(WeftText *text, char **out, WeftError *err)
{
    *out = NULL;
    weft_text_append(text, "", 0);
    if (text->failed) {
        weft_text_release(text);
        return weft_fail_memory(err);
    }
    *out = text->data;
    *text = (WeftText){0};
    return WEFT_OK;
}

void weft_text_release(WeftText *text)
{
    if (!text)
        return;
    free(text->data);
    *text = (WeftText){0};
}

char *weft_string_copy(const char *string)
{
    if (!string)
        return NULL;
    const size_t size = strlen(string) + 1;
    char *copy = malloc(size);
    if (copy)
        memcpy(copy, string, size);
    return copy;
}

static int fold(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool weft_string_equal_nocase(const char *a, const char *b)
{
    while (*a && fold(*a) == fold(*b)) {
        a++;
        b++;
    }
    return *a == *b;
}

enum { LONGEST_SUGGESTED = 63 };

/* Insertions, deletions, replacements and swaps of neighbours, without regard to case. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t rows[3][LONGEST_SUGGESTED + 1] = {{0}};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            const size_t replace = above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));
            const size_t gap = WEFT_MIN(above[j], row[j - 1]) + 1;
            row[j] = WEFT_MIN(replace, gap);
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
                fold(a[i - 2]) == fold(b[j - 1]))
                row[j] = WEFT_MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

void weft_suggestion_offer(WeftSuggestion *suggestion, const char *name)
{
    if (!name || !suggestion->word)
        return;
    const size_t word_size = strlen(suggestion->word), name_size = strlen(name);
    if (word_size > LONGEST_SUGGESTED || name_size > LONGEST_SUGGESTED)
        return;
    const size_t longer = WEFT_MAX(word_size, name_size);
    const size_t distance = edit_distance(suggestion->word, word_size, name, name_size);
    /* About one slip in three letters; and something of the word must be left. */
    if (distance > WEFT_MAX((longer + 1) / 3, 1) || distance >= longer)
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

WeftStatus weft_fail_unknown(WeftError *err, const WeftSuggestion *suggestion, const char *format,
                             ...)
{
    char message[sizeof err->message];
    va_list args;
    va_start(args, format);
    (void)weft_vsnprintf(message, sizeof message, format, args);
    va_end(args);
    if (suggestion && suggestion->best)
        return weft_fail(err, WEFT_INVALID, "%s; did you mean '%s'?", message, suggestion->best);
    return weft_fail(err, WEFT_INVALID, "%s", message);
}

bool weft_parse_bytes(const char *text, uint64_t *out)
{
    static const char units[] = "KMGT";
    const char *end;
    double bytes = weft_parse_double(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes *= (double)(UINT64_C(1024) << (10 * (unit - units)));
        end++;
        end += *end == 'i';
    }
    end += *end == 'B';
    if (*end || !(bytes >= 1 && bytes < 0x1p62))
        return false;
    *out = (uint64_t)bytes;
    return true;
}
