/* Text as people save and paste it. Whatever reads a user's text decodes it here, and asks here
 * about the characters that only look like ASCII. */
#ifndef WEFT_BASE_CHARACTERS_H
#define WEFT_BASE_CHARACTERS_H

#include "base/text.h"

/* The length of the well-formed UTF-8 sequence that `size` bytes, at least one, start with, or 0.
 * It stops at a zero byte, so for a string `size` may be SIZE_MAX. */
size_t weft_utf8_read(const char *text, size_t size, uint32_t *code);

/* Gives UTF-8 with \n line ends and no byte-order mark, from UTF-8 or UTF-16 with any line ends. A
 * byte that is not UTF-8 is taken as Windows-1252, which includes Latin-1. Start it zeroed. */
typedef struct WeftDecoder {
    enum { WEFT_UNDECIDED, WEFT_UTF8, WEFT_UTF16_LITTLE, WEFT_UTF16_BIG } encoding;
    bool has_begun, after_return;
} WeftDecoder;

/* Appends to `out`, and returns how many bytes it took. Unless `is_last` it may leave up to three,
 * the start of a character, to be given again with what follows. */
size_t weft_decode(WeftDecoder *decoder, const char *bytes, size_t size, bool is_last,
                   WeftText *out);

/* What word processors and web pages put in place of ASCII. */
typedef struct WeftLookalike {
    const char *at; /* NULL if there is none. */
    size_t size;
    uint32_t code;
    char meant;       /* A space also for those that cannot be seen. */
    char name[48];    /* As "a curly quote (U+201C)". */
    const char *hint; /* As "replace it with an ordinary space". */
} WeftLookalike;

WeftLookalike weft_lookalike_at(const char *text);
/* The first in at most `size` bytes of a string. As those may hold a title or a file's name, it
 * passes over an apostrophe within a word and a dash before a space. */
WeftLookalike weft_lookalike_find(const char *text, size_t size);

/* Adds a line to the message in `err`: "hint: <where> <its name>; <its hint>". */
void weft_lookalike_hint(const WeftLookalike *found, const char *where, WeftError *err);

#endif
