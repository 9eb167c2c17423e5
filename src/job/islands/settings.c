/* Reading the JSON options of media nodes. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "job/islands/modules.h"
#include "media/values.h"

static const char *const expectations[] = {
    [WEFT_SETTING_TEXT] = "text",
    [WEFT_SETTING_COUNT] = "a whole number, 0 or more",
    [WEFT_SETTING_SECONDS] = "a number of seconds, 0 or more",
    [WEFT_SETTING_RATE] = "a frame rate, such as 25, 29.97 or \"30000/1001\"",
    [WEFT_SETTING_OBJECT] = "an object",
    [WEFT_SETTING_LIST] = "a list",
    [WEFT_SETTING_NOTED] = "anything",
};

const char *weft_setting_expectation(WeftSettingKind kind)
{
    return expectations[kind];
}

static bool write_scalar(const json_t *value, WeftText *text)
{
    if (json_is_string(value))
        weft_text_printf(text, "%s", json_string_value(value));
    else if (json_is_integer(value))
        weft_text_printf(text, "%lld", (long long)json_integer_value(value));
    else if (json_is_real(value))
        weft_text_printf(text, "%.15g", json_real_value(value));
    else if (json_is_boolean(value))
        weft_text_printf(text, "%d", json_is_true(value));
    else
        return false;
    return true;
}

WeftStatus weft_setting_text(WeftArena *arena, const char *name, const json_t *value,
                             const char **out, WeftError *err)
{
    WeftText text = {0};
    bool good = json_is_array(value) || write_scalar(value, &text);
    for (size_t i = 0; i < json_array_size(value) && good; i++) {
        weft_text_printf(&text, "%s", i ? "|" : "");
        good = write_scalar(json_array_get(value, i), &text);
    }
    *out = text.failed ? NULL : weft_arena_string(arena, text.data ? text.data : "", text.size);
    weft_text_release(&text);
    if (!good)
        return weft_fail(err, WEFT_INVALID,
                         "the option '%s' must be text, a number, a bool or a list of those", name);
    return *out ? WEFT_OK : weft_fail_memory(err);
}

static bool read_seconds(const json_t *value, const char *text, int64_t *out)
{
    if (!json_is_number(value))
        return weft_value_time(text, out) && *out >= 0;
    const double seconds = json_number_value(value);
    *out = seconds >= 0 && seconds < 1e12 ? llround(seconds * 1e6) : -1;
    return *out >= 0;
}

/* `text` is the value spelt out, unless that is an object or a list. */
static bool store(WeftSettingKind kind, const json_t *value, const char *text, void *field)
{
    WeftCount *count = field;
    switch (kind) {
    case WEFT_SETTING_OBJECT:
    case WEFT_SETTING_LIST:
        *(const json_t **)field = value;
        return kind == WEFT_SETTING_LIST ? json_is_array(value) : json_is_object(value);
    case WEFT_SETTING_TEXT:
        *(const char **)field = text;
        return text != NULL;
    case WEFT_SETTING_COUNT:
        count->is_given = true;
        return text && weft_value_integer(text, &count->value) && count->value >= 0 &&
               count->value <= INT32_MAX;
    case WEFT_SETTING_SECONDS:
        count->is_given = true;
        return text && read_seconds(value, text, &count->value);
    case WEFT_SETTING_RATE:
        return text && weft_value_rate(text, field);
    case WEFT_SETTING_NOTED:
        break;
    }
    return true;
}

static WeftStatus read_row(WeftArena *arena, const char *group, const WeftSetting *row,
                           const json_t *value, void *out, WeftError *err)
{
    const char *text = NULL;
    if (!json_is_object(value) && !json_is_array(value) && !json_is_null(value)) {
        const WeftStatus status = weft_setting_text(arena, row->name, value, &text, err);
        if (status != WEFT_OK)
            return status;
    }
    if (store(row->kind, value, text, (char *)out + row->offset))
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID, "the option '%s%s' must be %s", group, row->name,
                     expectations[row->kind]);
}

static bool is_refused(const WeftSettingTable *table, const char *name)
{
    char word[64];
    return table->refused && !strchr(name, ' ') &&
           snprintf(word, sizeof word, " %s ", name) < (int)sizeof word &&
           strstr(table->refused, word);
}

static WeftStatus fail_unknown(const WeftSettingTable *table, const char *name, WeftError *err)
{
    WeftSuggestion suggestion = {.word = name};
    for (size_t i = 0; i < table->count; i++)
        weft_suggestion_offer(&suggestion, table->rows[i].name);
    return weft_fail_unknown(err, &suggestion, "unknown option '%s%s'", table->group, name);
}

static WeftStatus keep_for_library(WeftArena *arena, const char *name, const json_t *value,
                                   WeftAvOption *option, WeftError *err)
{
    *option = (WeftAvOption){.name = name, .used = WEFT_NEW(arena, bool, 1)};
    return option->used ? weft_setting_text(arena, name, value, &option->value, err)
                        : weft_fail_memory(err);
}

WeftStatus weft_settings_read(WeftArena *arena, const WeftSettingTable *table, const json_t *object,
                              void *out, WeftAvOptions *rest, WeftError *err)
{
    WeftAvOption *items = NULL;
    if (rest) {
        const size_t size = json_object_size(object);
        if (!(items = WEFT_NEW(arena, WeftAvOption, rest->count + size)))
            return weft_fail_memory(err);
        for (size_t i = 0; i < rest->count; i++)
            items[i] = rest->items[i];
        rest->items = items;
    }
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value)
    {
        size_t i = 0;
        while (i < table->count && strcmp(table->rows[i].name, name) != 0)
            i++;
        WeftStatus status;
        if (i < table->count)
            status = read_row(arena, table->group, &table->rows[i], value, out, err);
        else if (is_refused(table, name))
            status = weft_fail(err, WEFT_INVALID, "BMF's option '%s%s' is not supported",
                               table->group, name);
        else if (rest)
            status = keep_for_library(arena, name, value, &items[rest->count++], err);
        else
            status = fail_unknown(table, name, err);
        if (status != WEFT_OK)
            return status;
    }
    return WEFT_OK;
}

WeftStatus weft_settings_check_use(WeftAvOptions options, const char *group, const char *taker,
                                   WeftError *err)
{
    for (size_t i = 0; i < options.count; i++) {
        const WeftAvOption *option = &options.items[i];
        /* A limit on threads is kept by whatever starts none. */
        if (!option->used || *option->used || strcmp(option->name, "threads") == 0)
            continue;
        WeftSuggestion suggestion = {.word = option->name};
        if (!weft_av_option_classify(option->name))
            weft_av_option_suggest(&suggestion);
        return weft_fail_unknown(err, &suggestion, "'%s' in %s is not an option of the %s",
                                 option->name, group, taker);
    }
    return WEFT_OK;
}
