/* Reading the words of a command line. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/characters.h"
#include "base/file.h"
#include "cli/cli.h"

static const CliOption *find_option(const CliOption *options, const char *word)
{
    const size_t length = strcspn(word, "=");
    for (const CliOption *option = options; option->name; option++)
        if (strlen(option->name) == length && memcmp(option->name, word, length) == 0)
            return option;
    return NULL;
}

static bool set_value(const CliOption *option, const char *value, size_t most)
{
    CliWords *list = option->values;
    if (!list) {
        *option->value = value;
        return true;
    }
    if (!list->items)
        list->items = calloc(most, sizeof *list->items);
    if (list->items)
        list->items[list->count++] = value;
    return list->items != NULL;
}

WeftStatus weft_cli_take_options(CliWords *words, const CliOption *options, WeftError *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        const CliOption *option = find_option(options, word);
        const char *equals = strchr(word, '=');
        if (!option)
            words->items[kept++] = word;
        else if (option->flag && equals)
            return weft_fail(err, WEFT_INVALID, "%s takes no value", option->name);
        else if (option->flag)
            *option->flag = true;
        else if (!equals && ++i == words->count)
            return weft_fail(err, WEFT_INVALID, "%s needs a value", option->name);
        else if (!set_value(option, equals ? equals + 1 : words->items[i], words->count))
            return weft_fail_memory(err);
    }
    words->count = kept;
    return WEFT_OK;
}

WeftStatus weft_cli_parse_options(CliWords *words, const CliOption *options, WeftError *err)
{
    const WeftStatus status = weft_cli_take_options(words, options, err);
    for (size_t i = 0; status == WEFT_OK && i < words->count; i++) {
        const char *word = words->items[i];
        if (word[0] != '-' || word[1] == '\0')
            continue;
        char name[64] = "";
        memcpy(name, word, WEFT_MIN(strcspn(word, "="), sizeof name - 1));
        WeftSuggestion suggestion = {.word = name};
        for (const CliOption *option = options; option->name; option++)
            weft_suggestion_offer(&suggestion, option->name);
        return weft_fail_unknown(err, &suggestion, "unknown option '%s'", name);
    }
    return status;
}

bool weft_cli_take_word(CliWords *words, const char *word)
{
    if (words->count == 0 || strcmp(words->items[0], word) != 0)
        return false;
    words->items++;
    words->count--;
    return true;
}

bool weft_cli_ends_with(const char *word, const char *ending)
{
    const size_t length = strlen(word), ending_length = strlen(ending);
    return length >= ending_length && strcmp(word + length - ending_length, ending) == 0;
}

size_t weft_cli_read_numbers(const char *text, char separator, uint32_t limit, uint32_t *numbers,
                             size_t most)
{
    for (size_t count = 0; count < most; text++) {
        uint64_t number = 0;
        for (; *text >= '0' && *text <= '9' && number <= limit; text++)
            number = number * 10 + (uint64_t)(*text - '0');
        if (number == 0 || number > limit)
            return 0;
        numbers[count++] = (uint32_t)number;
        if (*text == '\0')
            return count;
        if (*text != separator)
            return 0;
    }
    return 0;
}

WeftStatus weft_cli_read_count(const char *option, const char *text, uint32_t limit, uint32_t *out,
                               WeftError *err)
{
    if (!text || weft_cli_read_numbers(text, ',', limit, out, 1))
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID, "%s takes a whole number from 1 to %" PRIu32 ", not '%s'",
                     option, limit, text);
}

/* Titles and names may hold one on purpose. So it must be in the message, or else be where the
 * shell would have acted on the real thing: a space anywhere, or a quote or a dash that starts a
 * word. */
static bool is_suspect(const char *word, const WeftLookalike *found, const WeftError *err)
{
    char character[5] = "";
    memcpy(character, found->at, found->size);
    return (strstr(err->message, character) || found->meant == ' ' || found->at == word) &&
           weft_file_kind(word, NULL) == WEFT_FILE_MISSING;
}

void weft_cli_hint_lookalike(int count, char *const *words, WeftError *err)
{
    const bool is_named = strstr(err->message, "(U+") != NULL;
    for (int i = 0; i < count && !is_named; i++) {
        const WeftLookalike found = weft_lookalike_find(words[i], SIZE_MAX);
        if (!found.at || !is_suspect(words[i], &found, err))
            continue;
        char where[256];
        (void)snprintf(where, sizeof where, "argument %d, '%.200s', has", i + 1, words[i]);
        weft_lookalike_hint(&found, where, err);
        return;
    }
}
