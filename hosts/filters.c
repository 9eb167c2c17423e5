#include "filters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/change.h>

#define SPACES " \t\r\n"
#define DIVIDERS ",;[]"

typedef struct Step {
    char *type, *options;
} Step;

typedef struct Steps {
    Step *items;
    size_t count;
} Steps;

enum { NAME_SIZE = 32 };

static WeftStatus out_of_memory(WeftError *err)
{
    (void)weft_error(err, WEFT_NO_MEMORY, "out of memory");
    return WEFT_NO_MEMORY;
}

static void release_steps(Steps *steps)
{
    for (size_t i = 0; i < steps->count; i++)
        free(steps->items[i].type);
    free(steps->items);
}

static WeftStatus add_step(Steps *steps, const char *type, const char *options, WeftError *err)
{
    Step *items = realloc(steps->items, (steps->count + 1) * sizeof *items);
    steps->items = items ? items : steps->items;
    const size_t type_size = strlen(type) + 1, options_size = strlen(options) + 1;
    char *both = items ? malloc(type_size + options_size) : NULL;
    if (!both)
        return out_of_memory(err);
    items[steps->count++] =
        (Step){memcpy(both, type, type_size), memcpy(both + type_size, options, options_size)};
    return WEFT_OK;
}

/* Copies up to one of `stops`, without one level of quoting or the spaces around. Returns the rest.
 */
static const char *read_token(const char *at, const char *stops, char *out)
{
    char *end = out;
    bool is_quoted = false;
    for (at += strspn(at, SPACES); *at && (is_quoted || !strchr(stops, *at)); at++) {
        if (*at == '\'') {
            is_quoted = !is_quoted;
            end = out;
            continue;
        }
        const bool is_escaped = !is_quoted && *at == '\\' && at[1];
        at += is_escaped;
        *out++ = *at;
        if (is_quoted || is_escaped || !strchr(SPACES, *at))
            end = out;
    }
    *end = '\0';
    return at;
}

static bool has_zeta_ending(const char *text)
{
    const char *ending = strrchr(text, '.');
    return ending && strcmp(ending, ".zeta") == 0;
}

/* A graph would take an unknown name for a module's, and load a library of that name. */
static WeftStatus check_name(const char *name, WeftError *err)
{
    char *description;
    const WeftStatus status = weft_nodes_describe(name, WEFT_STYLE_JSON, &description, err);
    if (status != WEFT_OK)
        return status;
    const bool is_filter = strstr(description, "\"runs_in\": \"native\"");
    weft_free(description);
    return is_filter ? WEFT_OK : weft_error(err, WEFT_INVALID, "'%s' is not a filter", name);
}

/* `name` and `options` each have room for the text and the further options. */
static WeftStatus read_chain(Steps *steps, const WeftHostFilters *filters, char *name,
                             char *options, WeftError *err)
{
    for (const char *at = filters->text;; at++) {
        at = read_token(at, "=" DIVIDERS, name);
        *options = '\0';
        if (*at == '=')
            at = read_token(at + 1, DIVIDERS, options);
        if (*at && *at != ',')
            return weft_error(err, WEFT_INVALID,
                              "'%s' has a '%c', but only a plain chain of filters can run here",
                              filters->text, *at);
        if (!*name)
            return weft_error(err, WEFT_INVALID, "a filter of '%s' has no name", filters->text);
        if (!*at && filters->options && *filters->options)
            sprintf(options + strlen(options), "%s%s", *options ? ":" : "", filters->options);
        const WeftStatus status = add_step(steps, name, options, err);
        if (status != WEFT_OK || !*at)
            return status;
    }
}

/* A path that comes from a file dialogue has nothing escaped. */
static bool is_zeta_file(const char *text)
{
    FILE *file = has_zeta_ending(text) ? fopen(text, "rb") : NULL;
    if (!file)
        return false;
    (void)fclose(file);
    return true;
}

static WeftStatus read_steps(const WeftHostFilters *filters, Steps *steps, WeftError *err)
{
    if (!filters->text[strspn(filters->text, SPACES)])
        return WEFT_OK;
    const char *options = filters->options ? filters->options : "";
    if (is_zeta_file(filters->text))
        return add_step(steps, filters->text, options, err);
    const size_t room = strlen(filters->text) + strlen(options) + sizeof ":";
    char *tokens = calloc(2, room);
    if (!tokens)
        return out_of_memory(err);
    const WeftStatus status = read_chain(steps, filters, tokens, tokens + room, err);
    free(tokens);
    return status;
}

/* Only a Zeta filter needs a name, for its changes. Messages call the others by their types. */
static const char *name_of(const Steps *steps, size_t index, char name[NAME_SIZE])
{
    const char *type = steps->items[index].type;
    (void)snprintf(name, NAME_SIZE, "filter%zu", index + 1);
    return has_zeta_ending(type) || strcmp(type, "zeta") == 0 ? name : NULL;
}

static WeftStatus add_node(WeftGraph *graph, const Steps *steps, size_t index, WeftError *err)
{
    const Step *step = &steps->items[index];
    char name[NAME_SIZE], input[NAME_SIZE], output[NAME_SIZE];
    (void)snprintf(input, sizeof input, "step%zu", index);
    (void)snprintf(output, sizeof output, "step%zu", index + 1);
    const WeftGraphNodeDesc node = {.struct_size = sizeof node,
                                    .type = step->type,
                                    .name = name_of(steps, index, name),
                                    .options = *step->options ? step->options : NULL,
                                    .inputs = index ? input : WEFT_HOST_INPUT,
                                    .outputs =
                                        index + 1 < steps->count ? output : WEFT_HOST_OUTPUT};
    const WeftStatus status = has_zeta_ending(step->type) ? WEFT_OK : check_name(step->type, err);
    return status == WEFT_OK ? weft_graph_add_node(graph, &node, err) : status;
}

WeftStatus weft_host_add_filters(WeftGraph *graph, const WeftHostFilters *filters, WeftError *err)
{
    Steps steps = {0};
    WeftStatus status = weft_graph_add_input(graph, WEFT_HOST_INPUT, "video", err);
    if (status == WEFT_OK)
        status = read_steps(filters, &steps, err);
    if (status == WEFT_OK)
        status = add_step(&steps, "format", filters->format, err);
    for (size_t i = 0; i < steps.count && status == WEFT_OK; i++)
        status = add_node(graph, &steps, i, err);
    release_steps(&steps);
    return status;
}

/* Makes `text` its own first option, without the quoting, and returns the rest. */
static char *cut_option(char *text, bool *is_last)
{
    const char *end = text;
    for (bool is_quoted = false; *end && (is_quoted || *end != ':'); end++) {
        is_quoted ^= *end == '\'';
        end += !is_quoted && *end == '\\' && end[1];
    }
    const size_t length = (size_t)(end - text);
    *is_last = !*end;
    text[length] = '\0';
    (void)read_token(text, "", text);
    return text + length + !*is_last;
}

static bool change_options(WeftGraph *graph, const char *name, char *was, char *now)
{
    for (bool is_last = false; !is_last;) {
        char *old_option = was, *option = now;
        was = cut_option(was, &is_last);
        bool ends_too;
        now = cut_option(now, &ends_too);
        if (is_last != ends_too)
            return false;
        if (strcmp(old_option, option) == 0)
            continue;
        const size_t length = strcspn(option, "=");
        if (!name || !option[length] || strncmp(old_option, option, length + 1) != 0)
            return false;
        option[length] = '\0';
        if (weft_graph_set(graph, name, option, option + length + 1, NULL) != WEFT_OK)
            return false;
    }
    return true;
}

bool weft_host_change_filters(WeftGraph *graph, const WeftHostFilters *was,
                              const WeftHostFilters *now)
{
    Steps old_steps = {0}, steps = {0};
    WeftError err;
    bool changed = read_steps(was, &old_steps, &err) == WEFT_OK &&
                   read_steps(now, &steps, &err) == WEFT_OK && old_steps.count == steps.count;
    for (size_t i = 0; changed && i < steps.count; i++) {
        char name[NAME_SIZE];
        changed = strcmp(old_steps.items[i].type, steps.items[i].type) == 0 &&
                  change_options(graph, name_of(&steps, i, name), old_steps.items[i].options,
                                 steps.items[i].options);
    }
    release_steps(&old_steps);
    release_steps(&steps);
    return changed;
}
