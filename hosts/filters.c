#include "filters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/change.h>

#define SPACES " \t\r\n"
#define DIVIDERS ",;[]"

typedef struct WeftHostStep {
    char *type, *options;
} Step;

enum { NAME_SIZE = 32 };

static WeftStatus out_of_memory(WeftError *err)
{
    (void)weft_error(err, WEFT_NO_MEMORY, "out of memory");
    return WEFT_NO_MEMORY;
}

void weft_host_steps_release(WeftHostSteps *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        free(steps->items[i].type);
        free(steps->items[i].options);
    }
    free(steps->items);
    *steps = (WeftHostSteps){0};
}

static char *copy_text(const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

static WeftStatus add_step(WeftHostSteps *steps, const char *type, const char *options,
                           WeftError *err)
{
    Step *items = realloc(steps->items, (steps->count + 1) * sizeof *items);
    if (!items)
        return out_of_memory(err);
    steps->items = items;
    Step *step = &items[steps->count++];
    *step = (Step){copy_text(type), copy_text(options)};
    return step->type && step->options ? WEFT_OK : out_of_memory(err);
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
static WeftStatus read_chain(WeftHostSteps *steps, const WeftHostFilters *filters, char *name,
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

static WeftStatus read_text(const WeftHostFilters *filters, WeftHostSteps *steps, WeftError *err)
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

WeftStatus weft_host_steps_read(const WeftHostFilters *filters, WeftHostSteps *out, WeftError *err)
{
    *out = (WeftHostSteps){0};
    WeftStatus status = read_text(filters, out, err);
    if (status == WEFT_OK)
        status = add_step(out, "format", filters->format, err);
    if (status != WEFT_OK)
        weft_host_steps_release(out);
    return status;
}

/* Only a Zeta filter needs a name, for its changes. Messages call the others by their types. */
static const char *name_of(const WeftHostSteps *steps, size_t index, char name[NAME_SIZE])
{
    const char *type = steps->items[index].type;
    (void)snprintf(name, NAME_SIZE, "filter%zu", index + 1);
    return has_zeta_ending(type) || strcmp(type, "zeta") == 0 ? name : NULL;
}

static WeftStatus add_node(WeftGraph *graph, const WeftHostSteps *steps, size_t index,
                           WeftError *err)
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

WeftStatus weft_host_steps_add(WeftGraph *graph, const WeftHostSteps *steps, WeftError *err)
{
    WeftStatus status = weft_graph_add_input(graph, WEFT_HOST_INPUT, "video", err);
    for (size_t i = 0; i < steps->count && status == WEFT_OK; i++)
        status = add_node(graph, steps, i, err);
    return status;
}

/* One of a step's options, with its quoting. */
typedef struct Option {
    const char *text;
    size_t length;
} Option;

typedef struct Change {
    WeftGraph *graph;
    const char *name; /* NULL unless the step is a Zeta filter. */
    char *scratch;    /* Has room for any option. */
    WeftError *refusal;
    bool is_whole;
} Change;

static Option first_option(const char *text)
{
    const char *end = text;
    for (bool is_quoted = false; *end && (is_quoted || *end != ':'); end++) {
        is_quoted ^= *end == '\'';
        end += !is_quoted && *end == '\\' && end[1];
    }
    return (Option){text, (size_t)(end - text)};
}

static WeftStatus set_option(const Change *change, Option option, WeftError *err)
{
    char *key = memcpy(change->scratch, option.text, option.length);
    key[option.length] = '\0';
    (void)read_token(key, "", key);
    char *value = key + strcspn(key, "=");
    if (*value)
        *value++ = '\0';
    return weft_graph_set(change->graph, change->name, key, value, err);
}

/* Returns the one that holds. An option is live if it takes again the value that it has. */
static Option change_option(Change *change, Option was, Option now)
{
    if (was.length == now.length && memcmp(was.text, now.text, now.length) == 0)
        return now;
    const size_t key = strcspn(now.text, "=:");
    WeftError err = {.status = WEFT_UNSUPPORTED};
    if (change->name && now.text[key] == '=' && strncmp(was.text, now.text, key + 1) == 0 &&
        set_option(change, now, &err) == WEFT_OK)
        return now;
    if (err.status == WEFT_INVALID && set_option(change, was, NULL) == WEFT_OK) {
        *change->refusal = err;
        return was;
    }
    change->is_whole = false;
    return now;
}

static bool change_step(Change *change, const Step *old_step, Step *step)
{
    const char *was = old_step->options, *now = step->options;
    const size_t room = strlen(was) + strlen(now) + 1;
    char *held = calloc(2, room), *end = held;
    if (!held)
        return false;
    change->scratch = held + room;
    for (;; *end++ = ':', was++, now++) {
        const Option old_option = first_option(was), option = first_option(now);
        const Option holds = change_option(change, old_option, option);
        end = (char *)memcpy(end, holds.text, holds.length) + holds.length;
        was += old_option.length;
        now += option.length;
        if (!*was || !*now)
            break;
    }
    change->is_whole &= *was == *now;
    memcpy(end, now, strlen(now) + 1);
    free(step->options);
    step->options = held;
    return true;
}

bool weft_host_steps_change(WeftGraph *graph, const WeftHostSteps *was, WeftHostSteps *now,
                            WeftError *refusal)
{
    Change change = {.graph = graph, .refusal = refusal, .is_whole = was->count == now->count};
    for (size_t i = 0; i < was->count && i < now->count; i++) {
        char name[NAME_SIZE];
        change.name = name_of(now, i, name);
        if (strcmp(was->items[i].type, now->items[i].type) != 0 ||
            !change_step(&change, &was->items[i], &now->items[i]))
            return false;
    }
    return change.is_whole;
}
