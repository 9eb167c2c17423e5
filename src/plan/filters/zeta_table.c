/* The items of a filter's Vec: from a file, or written out in the option. */
#include <stdlib.h>
#include <string.h>

#include "base/characters.h"
#include "base/file.h"
#include "plan/filters/binder.h"
#include "plan/filters/cube.h"
#include "zeta/ir/ops.h"

#define SEPARATORS " \t\r\n,;|"

enum { MAX_TEXT = 1 << 28, MAX_WORD = 200, SAMPLED_WORDS = 64 };

typedef struct Table {
    const WeftZetaParam *param;
    WeftArena *arena;
    const void *items;
    size_t size;
} Table;

/* The next word of `*cursor`, and its length, which is 0 at the end. A # begins a comment. */
static size_t next_word(const char **cursor, const char *separators)
{
    *cursor += strspn(*cursor, separators);
    while (**cursor == '#') {
        *cursor += strcspn(*cursor, "\n");
        *cursor += strspn(*cursor, separators);
    }
    return strcspn(*cursor, separators);
}

static WeftStatus read_number(const char *text, size_t length, WeftType type, WeftScalar *out,
                              WeftError *err)
{
    if (length > MAX_WORD)
        return weft_fail(err, WEFT_INVALID, "it is not a number");
    char word[MAX_WORD + 1] = "";
    return weft_zeta_scalar_parse(memcpy(word, text, length), type, out, err);
}

static WeftStatus read_numbers(Table *table, const char *text, const char *separators,
                               WeftError *err)
{
    const WeftZetaParam *param = table->param;
    /* Zero is the same in every type. */
    if (param->count == 0 || (param->is_mixed && text[strspn(text, "0|")]))
        return weft_fail(err, WEFT_INVALID,
                         "the items of a %s mix types, so only a file of their bytes can give them",
                         param->type_name);
    size_t count = 0, length;
    for (const char *at = text; (length = next_word(&at, separators)) > 0; at += length)
        count++;
    table->size = count * weft_type_info(param->type)->size;
    if (count % param->count != 0)
        return weft_fail(err, WEFT_INVALID, "it has %zu numbers, but an item of a %s has %u", count,
                         param->type_name, (unsigned)param->count);
    void *items = weft_arena_alloc(table->arena, 1, table->size + 1);
    if (!items)
        return weft_fail_memory(err);
    for (size_t i = 0; (length = next_word(&text, separators)) > 0; text += length, i++) {
        WeftScalar value;
        const WeftStatus status = read_number(text, length, param->type, &value, err);
        if (status != WEFT_OK)
            return weft_fail_within(err, status, "value %zu", i + 1);
        weft_scalar_store(param->type, items, i, value);
    }
    table->items = items;
    return WEFT_OK;
}

static WeftStatus read_text_file(Table *table, const char *path, WeftError *err)
{
    char *text;
    size_t size;
    WeftStatus status = weft_file_read_text(path, MAX_TEXT, &text, &size, err);
    if (status != WEFT_OK)
        return status;
    status = strlen(text) == size ? read_numbers(table, text, SEPARATORS, err)
                                  : weft_fail(err, WEFT_INVALID, "%s is not text", path);
    free(text);
    return status;
}

static bool is_named_as_text(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending &&
           (weft_string_equal_nocase(ending, ".txt") || weft_string_equal_nocase(ending, ".csv"));
}

/* Raw items may happen to be letters and digits, and a list may have a heading or a slip, which
 * must be reported. So the first words have a vote. */
static WeftStatus is_mostly_numbers(const char *text, bool *out, WeftError *err)
{
    size_t words = 0, numbers = 0, length;
    bool has_controls = false;
    for (; words < SAMPLED_WORDS && (length = next_word(&text, SEPARATORS)) > 0; words++) {
        WeftScalar value;
        const WeftStatus status = read_number(text, length, WEFT_F64, &value, NULL);
        if (status == WEFT_NO_MEMORY)
            return weft_fail_memory(err);
        numbers += status == WEFT_OK;
        for (const char *end = text + length; text < end; text++)
            has_controls |= (unsigned char)*text < ' ';
    }
    *out = !has_controls && 2 * numbers > words;
    return WEFT_OK;
}

/* Leaves the table without items if the file's bytes are not such text. */
static WeftStatus read_if_numbers(Table *table, const char *bytes, WeftError *err)
{
    WeftText text = {0};
    (void)weft_decode(&(WeftDecoder){0}, bytes, table->size, true, &text);
    bool is_numbers = false;
    WeftStatus status = text.failed ? weft_fail_memory(err) : WEFT_OK;
    if (status == WEFT_OK && text.size > 0 && strlen(text.data) == text.size)
        status = is_mostly_numbers(text.data, &is_numbers, err);
    if (is_numbers)
        status = read_numbers(table, text.data, SEPARATORS, err);
    weft_text_release(&text);
    return status;
}

static WeftStatus read_file(Table *table, const char *path, WeftError *err)
{
    if (weft_cube_is_named(path)) {
        WeftCube cube;
        const WeftStatus status = weft_cube_read(table->arena, path, &cube, err);
        table->items = cube.colours;
        table->size = 3 * sizeof *cube.colours * cube.count;
        return status;
    }
    char *bytes = NULL;
    WeftStatus status = weft_file_read(
        path, is_named_as_text(path) ? MAX_TEXT : WEFT_ZETA_MAX_TABLE, &bytes, &table->size, err);
    if (status != WEFT_OK)
        return status;
    /* Any bytes are a Vec of bytes, and that may well be meant. */
    if (is_named_as_text(path) && weft_type_info(table->param->type)->size > 1)
        status = read_if_numbers(table, bytes, err);
    if (status == WEFT_OK && !table->items &&
        !(table->items = weft_arena_copy(table->arena, bytes, table->size + 1)))
        status = weft_fail_memory(err);
    free(bytes);
    return status;
}

static bool is_list(const char *text)
{
    const char *end;
    (void)weft_parse_double(text, &end);
    return strchr(text, '|') || (end != text && !*end);
}

static WeftStatus read_table(Table *table, const char *text, WeftError *err)
{
    if (!*text) {
        table->size = (size_t)table->param->count * weft_type_info(table->param->type)->size;
        table->items = weft_arena_alloc(table->arena, 1, table->size);
        return table->items ? WEFT_OK : weft_fail_memory(err);
    }
    const WeftFileKind kind = weft_file_kind(text, NULL);
    const bool is_file = kind != WEFT_FILE_MISSING && kind != WEFT_FILE_FOLDER;
    if (!is_file && *text == '@')
        return read_text_file(table, text + 1, err);
    return !is_file && is_list(text) ? read_numbers(table, text, "|", err)
                                     : read_file(table, text, err);
}

WeftStatus weft_zeta_table_read(WeftArena *arena, const WeftZetaParam *param, const char *text,
                                WeftZetaArg *out, WeftError *err)
{
    Table table = {param, arena, NULL, 0};
    const WeftStatus status = read_table(&table, text, err);
    /* A file that an option names is part of the request. */
    if (status != WEFT_OK)
        return status == WEFT_NO_MEMORY ? status : WEFT_INVALID;
    if (table.size == 0 || table.size > WEFT_ZETA_MAX_TABLE)
        return weft_fail(err, WEFT_INVALID, "it has %zu bytes, but a table has 1 to %d", table.size,
                         WEFT_ZETA_MAX_TABLE);
    out->table = table.items;
    out->table_size = table.size;
    return weft_zeta_check_table(param, table.items, table.size, err);
}
