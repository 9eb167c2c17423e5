#include "graph/app/forwards.h"

#include <string.h>

static const json_t *look_up(const json_t *value, const char *path)
{
    for (size_t length; *path; path += length + 1) {
        length = strcspn(path, "/");
        value = json_object_getn(value, path, length);
    }
    return value;
}

/* A copy of `value`, inside an object for each name of the path. */
static json_t *wrap(const json_t *value, const char *path)
{
    if (!*path)
        return json_deep_copy(value);
    const size_t length = strcspn(path, "/");
    json_t *object = json_object();
    if (json_object_setn_new(object, path, length, wrap(value, path + length + 1)) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *weft_forwards_apply(const WeftBlueprintNode *node, const json_t *graph_options)
{
    json_t *options = node->options ? json_deep_copy(node->options) : json_object();
    for (const WeftForward *forward = node->forwards; forward && options; forward = forward->next) {
        const json_t *value = look_up(graph_options, forward->from);
        if (!value || (!*forward->to && !json_is_object(value)))
            continue;
        json_t *change = wrap(value, forward->to);
        if (json_object_update_recursive(options, change) != 0) {
            json_decref(options);
            options = NULL;
        }
        json_decref(change);
    }
    return options;
}

typedef enum Use { UNUSED, USED_IN_PART, USED } Use;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static Use find_use(const WeftBlueprint *subgraph, const char *path, const json_t *value)
{
    Use use = UNUSED;
    for (size_t i = 0; i < subgraph->node_count; i++)
        for (const WeftForward *at = subgraph->nodes[i]->forwards; at; at = at->next) {
            if (starts_with(path, at->from) && (*at->to || strcmp(path, at->from) != 0))
                return USED;
            if (json_is_object(value) && starts_with(at->from, path))
                use = USED_IN_PART;
        }
    return use;
}

static void check_object(const WeftBlueprintNode *user, const json_t *object,
                         const WeftBlueprint *subgraph, WeftText *path, WeftFaults *faults)
{
    const size_t start = path->size;
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value)
    {
        path->size = start;
        weft_text_printf(path, "%s/", name);
        if (path->failed || strcmp(path->data, "alias/") == 0) /* BMF's name for the node. */
            continue;
        const Use use = find_use(subgraph, path->data, value);
        const int length = (int)path->size - 1;
        if (use == USED_IN_PART)
            check_object(user, value, subgraph, path, faults);
        else if (use == UNUSED)
            weft_faults_add(faults, user->place,
                            "no node of the subgraph '%s' takes the option '%.*s'\n"
                            "hint: remove it, or give a node inside option_value: \"%s:%.*s\"",
                            user->type, length, path->data, name, length, path->data);
    }
}

void weft_forwards_check(const WeftBlueprintNode *user, const json_t *options,
                         const WeftBlueprint *subgraph, WeftFaults *faults)
{
    if (user->option_text)
        weft_faults_add(faults, user->place,
                        "the options of the subgraph '%s' must have names\n"
                        "hint: only a filter takes options such as \"%s\"",
                        user->type, user->option_text);
    WeftText path = {0};
    check_object(user, options, subgraph, &path, faults);
    faults->out_of_memory |= path.failed;
    weft_text_release(&path);
}
