/* A filter's arguments to the values of its options. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "plan/filters/binder.h"

const WeftChoice weft_eval_modes[] = {{"init", 0}, {"frame", 1}, {NULL, 0}};

WeftStatus weft_option_blame(const WeftFilter *filter, size_t option, WeftStatus status,
                             WeftError *err)
{
    enum { SHOWN = 200 };
    if (status == WEFT_OK || status == WEFT_NO_MEMORY)
        return status;
    const char *text = filter->values[option].text;
    return weft_fail_within(err, status, "%s='%.*s%s'", filter->info.options[option].name, SHOWN,
                            text, strlen(text) > SHOWN ? "..." : "");
}

WeftStatus weft_option_read_expression(WeftFilter *filter, const WeftOptionRule *rule,
                                       WeftOptionValue *value, WeftError *err)
{
    (void)rule;
    return weft_expr_parse_with(&filter->arena, value->text, filter->binder->variables,
                                filter->binder->functions, &value->expr, err);
}

WeftStatus weft_option_read_number(WeftFilter *filter, const WeftOptionRule *rule,
                                   WeftOptionValue *value, WeftError *err)
{
    (void)filter;
    const WeftStatus status = weft_expr_constant(value->text, &value->number, err);
    if (status == WEFT_OK && !(value->number >= rule->min && value->number <= rule->max))
        return weft_fail(err, WEFT_INVALID, "it must be %.10g to %.10g", rule->min, rule->max);
    return status;
}

WeftStatus weft_option_read_integer(WeftFilter *filter, const WeftOptionRule *rule,
                                    WeftOptionValue *value, WeftError *err)
{
    const WeftStatus status = weft_option_read_number(filter, rule, value, err);
    value->number = nearbyint(value->number);
    return status;
}

WeftStatus weft_option_read_bool(WeftFilter *filter, const WeftOptionRule *rule,
                                 WeftOptionValue *value, WeftError *err)
{
    (void)filter;
    (void)rule;
    bool truth;
    const WeftStatus status = weft_bool_parse(value->text, &truth, err);
    value->number = truth;
    return status;
}

/* A choice is given by its name or by its number. */
WeftStatus weft_option_read_choice(WeftFilter *filter, const WeftOptionRule *rule,
                                   WeftOptionValue *value, WeftError *err)
{
    const char *end;
    const double number = weft_parse_double(value->text, &end);
    const bool numeric = end != value->text && !*end;
    WeftSuggestion suggestion = {.word = value->text};
    const char *names = "";
    for (const WeftChoice *choice = rule->choices; choice->name; choice++) {
        value->number = choice->value;
        if (numeric ? number == choice->value : strcmp(value->text, choice->name) == 0)
            return WEFT_OK;
    }
    for (const WeftChoice *choice = rule->choices; choice->name && names; choice++) {
        weft_suggestion_offer(&suggestion, choice->name);
        const char *separator = !*names ? "" : choice[1].name ? ", " : " or ";
        names = weft_arena_printf(&filter->arena, "%s%s%s", names, separator, choice->name);
    }
    return names ? weft_fail_unknown(err, &suggestion, "it must be %s", names)
                 : weft_fail_memory(err);
}

static size_t find_option(const WeftFilterInfo *info, const char *key)
{
    size_t i = 0;
    while (i < info->option_count && strcmp(key, info->options[i].name) != 0 &&
           !(info->options[i].alias && strcmp(key, info->options[i].alias) == 0))
        i++;
    return i;
}

static WeftStatus refuse_key(const WeftFilter *filter, const char *key, WeftError *err)
{
    const WeftBinder *binder = filter->binder;
    WeftSuggestion suggestion = {.word = key};
    for (size_t i = 0; i < filter->info.option_count; i++) {
        weft_suggestion_offer(&suggestion, filter->info.options[i].name);
        weft_suggestion_offer(&suggestion, filter->info.options[i].alias);
    }
    /* Every filter of FFmpeg's takes the options for threads. */
    bool in_ffmpeg = !binder->reads_arguments &&
                     (strcmp(key, "threads") == 0 || strcmp(key, "thread_type") == 0);
    for (const char *const *name = binder->uncovered; name && *name; name++) {
        in_ffmpeg = in_ffmpeg || strcmp(key, *name) == 0;
        weft_suggestion_offer(&suggestion, *name);
    }
    if (binder->has_timeline)
        weft_suggestion_offer(&suggestion, "enable");
    if (in_ffmpeg)
        return weft_fail(err, WEFT_UNSUPPORTED, "the option '%s' is not native", key);
    if (strcmp(key, "enable") == 0)
        return weft_fail(err, WEFT_INVALID, "this filter does not take 'enable'");
    if (suggestion.best || filter->info.option_count == 0)
        return weft_fail_unknown(err, &suggestion, "unknown option '%s'", key);
    WeftText names = {0};
    for (size_t i = 0; i < filter->info.option_count; i++)
        weft_text_printf(&names, "%s%s", i ? ", " : "", filter->info.options[i].name);
    const WeftStatus status =
        names.failed ? weft_fail_memory(err)
                     : weft_fail(err, WEFT_INVALID, "unknown option '%s'; the options are %s", key,
                                 names.data);
    weft_text_release(&names);
    return status;
}

static WeftStatus refuse_position(const WeftFilter *filter, const char *value, WeftError *err)
{
    if (filter->binder->uncovered)
        return weft_fail(err, WEFT_UNSUPPORTED, "'%s' is for an option that is not native", value);
    if (filter->info.option_count == 0)
        return weft_fail(err, WEFT_INVALID, "it has no options, but was given '%s'", value);
    return weft_fail(err, WEFT_INVALID, "'%s' is one value too many; the last option is '%s'",
                     value, filter->info.options[filter->info.option_count - 1].name);
}

WeftStatus weft_options_match(WeftFilter *filter, const WeftArgument *arguments, size_t count,
                              WeftError *err)
{
    const WeftFilterInfo *info = &filter->info;
    filter->values = WEFT_NEW(&filter->arena, WeftOptionValue, info->option_count);
    if (!filter->values)
        return weft_fail_memory(err);
    for (size_t i = 0; i < info->option_count; i++)
        filter->values[i].text = info->options[i].default_text;
    for (size_t i = 0; i < count; i++) {
        const WeftArgument *argument = &arguments[i];
        const size_t option = argument->key ? find_option(info, argument->key) : i;
        if (option >= info->option_count && filter->binder->has_timeline && argument->key &&
            strcmp(argument->key, "enable") == 0) {
            const WeftStatus status = weft_enable_read(filter, argument->value, err);
            if (status != WEFT_OK)
                return status;
            continue;
        }
        if (option >= info->option_count)
            return argument->key ? refuse_key(filter, argument->key, err)
                                 : refuse_position(filter, argument->value, err);
        filter->values[option] = (WeftOptionValue){.given = true, .text = argument->value};
    }
    return WEFT_OK;
}

WeftStatus weft_options_read(WeftFilter *filter, WeftError *err)
{
    for (size_t i = 0; i < filter->info.option_count; i++) {
        const WeftOptionRule *rule = filter->info.options[i].rule;
        if (!filter->values[i].text || !rule->read)
            continue;
        const WeftStatus status = rule->read(filter, rule, &filter->values[i], err);
        if (status != WEFT_OK)
            return weft_option_blame(filter, i, status, err);
    }
    return WEFT_OK;
}

WeftStatus weft_option_parse(WeftFilter *filter, size_t option, WeftError *err)
{
    const WeftStatus status =
        weft_option_read_expression(filter, NULL, &filter->values[option], err);
    return weft_option_blame(filter, option, status, err);
}

WeftStatus weft_option_evaluate(const WeftFilter *filter, size_t option, const double *variables,
                                double *out, WeftError *err)
{
    const WeftStatus status = weft_expr_evaluate(filter->values[option].expr, variables, out, err);
    return weft_option_blame(filter, option, status, err);
}

WeftStatus weft_option_colour(const WeftFilter *filter, size_t option, uint8_t rgba[4],
                              WeftError *err)
{
    const WeftStatus status = weft_colour_parse(filter->values[option].text, rgba, err);
    return weft_option_blame(filter, option, status, err);
}

WeftStatus weft_option_check_stateless(const WeftFilter *filter, size_t option, WeftError *err)
{
    const WeftStatus status = weft_expr_check_stateless(filter->values[option].expr, err);
    return weft_option_blame(filter, option, status, err);
}
