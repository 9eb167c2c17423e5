/* Characters that look like ASCII, or like nothing, and are not. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/characters.h"

static const char use_space[] = "replace it with an ordinary space";
static const char use_nothing[] = "delete it";
static const char use_minus[] = "replace it with '-'";

static const struct {
    uint32_t first, last;
    char meant;
    const char *name, *hint;
} lookalikes[] = {
    {0x00A0, 0x00A0, ' ', "a non-breaking space", use_space},
    {0x00AD, 0x00AD, ' ', "a soft hyphen", use_nothing},
    {0x00D7, 0x00D7, '*', "a multiplication sign", "write a product with '*', and a size with 'x'"},
    {0x2000, 0x200A, ' ', "a typographic space", use_space},
    {0x200B, 0x200B, ' ', "a zero-width space", use_nothing},
    {0x200C, 0x200F, ' ', "an invisible character", use_nothing},
    {0x2010, 0x2012, '-', "a typographic hyphen", use_minus},
    {0x2013, 0x2013, '-', "an en dash", use_minus},
    {0x2014, 0x2014, '-', "an em dash", use_minus},
    {0x2018, 0x201B, '\'', "a curly quote", "replace it with a straight quote, '"},
    {0x201C, 0x201F, '"', "a curly quote", "replace it with a straight quote, \""},
    {0x202F, 0x202F, ' ', "a narrow non-breaking space", use_space},
    {0x2212, 0x2212, '-', "a minus sign", use_minus},
    {0x3000, 0x3000, ' ', "a wide space", use_space},
    {0xFEFF, 0xFEFF, ' ', "a byte-order mark", use_nothing},
};

WeftLookalike weft_lookalike_at(const char *text)
{
    uint32_t code;
    const size_t size = weft_utf8_read(text, SIZE_MAX, &code);
    for (size_t i = 0; size > 1 && i < WEFT_COUNT(lookalikes); i++) {
        if (code < lookalikes[i].first || code > lookalikes[i].last)
            continue;
        WeftLookalike found = {text, size, code, lookalikes[i].meant, .hint = lookalikes[i].hint};
        (void)snprintf(found.name, sizeof found.name, "%s (U+%04" PRIX32 ")", lookalikes[i].name,
                       code);
        return found;
    }
    return (WeftLookalike){0};
}

static bool is_prose(const WeftLookalike *found, const char *text)
{
    const unsigned char before = found->at > text ? found->at[-1] : 0,
                        after = found->at[found->size];
    return found->meant == '-' ? after == ' '
                               : found->code == 0x2019 && isalpha(before) && isalpha(after);
}

WeftLookalike weft_lookalike_find(const char *text, size_t size)
{
    for (size_t i = 0; i < size && text[i]; i++) {
        const WeftLookalike found = weft_lookalike_at(text + i);
        if (found.at && !is_prose(&found, text))
            return found;
    }
    return (WeftLookalike){0};
}

void weft_lookalike_hint(const WeftLookalike *found, const char *where, WeftError *err)
{
    if (!err)
        return;
    const size_t used = strlen(err->message);
    (void)snprintf(err->message + used, sizeof err->message - used, "\nhint: %s %s; %s", where,
                   found->name, found->hint);
}
