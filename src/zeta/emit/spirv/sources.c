/* The Zeta files that a module came from, and the line of each instruction, for debuggers. */
#include <string.h>

#include "zeta/emit/spirv/encoder.h"

enum { MAX_PIECE = (WEFT_SPV_MAX_WORDS - 5) * 4 }; /* Bytes of text in one instruction. */

/* Adds as much of the text as fits, without splitting a character, and gives the rest. */
static const char *add_piece(WeftSpvEncoder *e, size_t start, const char *text)
{
    size_t size = strlen(text);
    if (size > MAX_PIECE) {
        size = MAX_PIECE;
        while (size > MAX_PIECE - 3 && ((uint8_t)text[size] & 0xc0) == 0x80)
            size--;
    }
    weft_spv_add_text(e, WEFT_SPV_SOURCES, start, text, size);
    return text + size;
}

void weft_spv_write_sources(WeftSpvEncoder *e)
{
    const WeftSpvWords *section = &e->sections[WEFT_SPV_SOURCES];
    e->first_file = e->bound;
    for (size_t i = 0; i < e->ir->source_count; i++) {
        const uint32_t file = weft_spv_id(e);
        weft_spv_put_text(e, WEFT_SPV_SOURCES, SpvOpString, WEFT_WORDS(file),
                          e->ir->sources[i].path);
        size_t start = section->count;
        weft_spv_put(e, WEFT_SPV_SOURCES, SpvOpSource,
                     WEFT_WORDS(SpvSourceLanguageUnknown, 0, file));
        for (const char *rest = add_piece(e, start, e->ir->sources[i].text); *rest;) {
            start = section->count;
            weft_spv_put(e, WEFT_SPV_SOURCES, SpvOpSourceContinued, NULL, 0);
            rest = add_piece(e, start, rest);
        }
    }
}

void weft_spv_mark_line(WeftSpvEncoder *e, uint32_t line)
{
    if (weft_line_source(line) >= e->ir->source_count)
        line = 0;
    if (line == e->line)
        return;
    e->line = line;
    if (line)
        weft_spv_put(e, WEFT_SPV_BODY, SpvOpLine,
                     WEFT_WORDS(e->first_file + weft_line_source(line), weft_line_number(line), 0));
    else
        weft_spv_put(e, WEFT_SPV_BODY, SpvOpNoLine, NULL, 0);
}
