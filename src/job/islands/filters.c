/* A node that is a filter, a Zeta file, or BMF's c_ffmpeg_filter. */
#include <stdlib.h>
#include <string.h>

#include "base/characters.h"
#include "job/islands/modules.h"
#include "plan/filters/syntax.h"

typedef struct Builder {
    WeftDescription *description;
    WeftArena *arena;
    const WeftBlueprintNode *node;
    const char *place;
    WeftFilterPorts *ports;
    WeftError *err;
} Builder;

bool weft_is_zeta_file(const char *type)
{
    const char *ending = strrchr(type, '.');
    return ending && strcmp(ending, ".zeta") == 0;
}

static void write_argument(WeftText *text, const char *key, const char *value)
{
    weft_text_printf(text, "%s%s%s", text->size ? ":" : "", key ? key : "", key ? "=" : "");
    for (const char *c = value; *c; c++) {
        const bool at_edge = c == value || !c[1];
        if (strchr("\\':", *c) || (*c == '=' && !key) || (at_edge && strchr(" \t\r\n", *c)))
            weft_text_append(text, "\\", 1);
        weft_text_append(text, c, 1);
    }
}

static WeftStatus keep(const Builder *b, WeftStatus status, WeftText *text, const char **out)
{
    *out = text->size ? weft_arena_string(b->arena, text->data, text->size) : NULL;
    if (status == WEFT_OK && (text->failed || (text->size && !*out)))
        status = weft_fail_memory(b->err);
    weft_text_release(text);
    return status;
}

/* Makes the path of the Zeta file start where the graph's file is. */
static WeftStatus place_zeta_file(const Builder *b, const char **options)
{
    WeftArgument *arguments;
    size_t count = 0;
    const WeftStatus status = weft_arguments_parse(b->arena, *options, &arguments, &count, b->err);
    if (status != WEFT_OK)
        return status;
    WeftText text = {0};
    for (size_t i = 0; i < count; i++) {
        const char *key = arguments[i].key;
        const bool is_file = key ? strcmp(key, "file") == 0 : i == 0;
        char *path = is_file ? weft_place_path(b->node->place, arguments[i].value) : NULL;
        text.failed |= is_file && !path;
        write_argument(&text, key, path ? path : arguments[i].value);
        free(path);
    }
    return keep(b, WEFT_OK, &text, options);
}

static WeftStatus add_element(const Builder *b, const char *name, const char *options,
                              size_t position, WeftElement **out)
{
    *out = NULL;
    WeftStatus status = strcmp(name, "zeta") == 0 ? place_zeta_file(b, &options) : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    const WeftFilterDesc desc = {.name = name,
                                 .id = strcmp(name, "zeta") == 0 ? b->node->name : NULL,
                                 .options = options,
                                 .place = b->place,
                                 .graph = b->node,
                                 .position = position};
    status = weft_description_add_filter(b->description, &desc, out, b->err);
    const WeftLookalike found = weft_lookalike_find(options ? options : "", SIZE_MAX);
    if (status != WEFT_OK && status != WEFT_NO_MEMORY && found.at)
        weft_lookalike_hint(&found, "its options have", b->err);
    return status;
}

/* The node's options in FFmpeg's spelling: its text, then "args", and then the rest by name. */
static WeftStatus spell_options(const Builder *b, const char **out)
{
    const WeftBlueprintNode *node = b->node;
    const char *const texts[] = {node->option_text,
                                 json_string_value(json_object_get(node->options, "args"))};
    WeftText text = {0};
    if (weft_is_zeta_file(node->type))
        write_argument(&text, NULL, node->type);
    for (size_t i = 0; i < WEFT_COUNT(texts); i++)
        if (texts[i] && *texts[i])
            weft_text_printf(&text, "%s%s", text.size ? ":" : "", texts[i]);
    const char *file = json_string_value(json_object_get(node->options, "file"));
    const bool file_leads = file && !text.size && strcmp(node->type, "zeta") == 0;
    if (file_leads)
        write_argument(&text, NULL, file);

    WeftStatus status = WEFT_OK;
    const char *name, *spelt;
    json_t *value;
    json_object_foreach(node->options, name, value)
    {
        if ((texts[1] && strcmp(name, "args") == 0) || (file_leads && strcmp(name, "file") == 0))
            continue;
        if ((status = weft_setting_text(b->arena, name, value, &spelt, b->err)) != WEFT_OK)
            break;
        write_argument(&text, name, spelt);
    }
    return keep(b, status, &text, out);
}

static WeftStatus fail_count(const Builder *b, const WeftElement *filter, const char *side,
                             size_t pads, size_t ports)
{
    return weft_fail(b->err, WEFT_INVALID, "'%s' has %zu %s%s, but the node has %zu",
                     filter->filter.name, pads, side, pads == 1 ? "" : "s", ports);
}

/* The node's ports are the filter's pads, in order. Outputs at the end may be left out. */
static WeftStatus add_single(const Builder *b, const char *name, const char *options)
{
    WeftElement *filter;
    const WeftStatus status = add_element(b, name, options, 0, &filter);
    if (!filter)
        return status;
    const size_t inputs = b->node->ports[WEFT_INPUT].count;
    const size_t outputs = b->node->ports[WEFT_OUTPUT].count;
    if (inputs != filter->pads.input_count)
        return fail_count(b, filter, "input", filter->pads.input_count, inputs);
    if (outputs > filter->pads.output_count)
        return fail_count(b, filter, "output", filter->pads.output_count, outputs);
    if (!(b->ports->inputs = WEFT_NEW(b->arena, WeftFilterInput, inputs)))
        return weft_fail_memory(b->err);
    for (size_t i = 0; i < inputs; i++)
        b->ports->inputs[b->ports->input_count++] = (WeftFilterInput){i, {filter, i}};
    for (size_t i = 0; i < outputs; i++)
        b->ports->outputs[i] = (WeftPort){filter, i};
    return WEFT_OK;
}

typedef struct BmfFilter {
    const char *name, *para;
    const json_t *filters, *inputs, *outputs, *links;
} BmfFilter;

/* A filter of the merged form has all but the first; the node itself, the first four. */
static const WeftSetting bmf_rows[] = {
    {"filters", WEFT_SETTING_LIST, offsetof(BmfFilter, filters)},
    {"name", WEFT_SETTING_TEXT, offsetof(BmfFilter, name)},
    {"para", WEFT_SETTING_TEXT, offsetof(BmfFilter, para)},
    {"alias", WEFT_SETTING_NOTED, 0},
    {"inputs", WEFT_SETTING_LIST, offsetof(BmfFilter, inputs)},
    {"outputs", WEFT_SETTING_LIST, offsetof(BmfFilter, outputs)},
    {"links", WEFT_SETTING_LIST, offsetof(BmfFilter, links)},
};
static const WeftSettingTable bmf_node = {"", bmf_rows, 4, NULL};
static const WeftSettingTable bmf_member = {"filters.", bmf_rows + 1, 6, NULL};

static WeftStatus read_bmf_filter(const Builder *b, const WeftSettingTable *table,
                                  const json_t *object, BmfFilter *out)
{
    const WeftStatus status = weft_settings_read(b->arena, table, object, out, NULL, b->err);
    if (status != WEFT_OK)
        return status;
    if (!out->name == !out->filters)
        return weft_fail(b->err, WEFT_INVALID,
                         "a filter needs the option 'name', as \"scale\", or else a list of "
                         "'filters' that each have one");
    if (!out->para)
        return WEFT_OK;
    /* BMF pastes it into the text of a graph, in quotes if it has a comma. */
    const char *quote = strchr(out->para, ',') ? "'" : "";
    const char *pasted = weft_arena_printf(b->arena, "%s%s%s", quote, out->para, quote);
    out->para = pasted ? weft_token_read(b->arena, &pasted, "") : NULL;
    return out->para ? WEFT_OK : weft_fail_memory(b->err);
}

/* A number below `count`, or the name of one of `links`. */
static WeftStatus read_index(const Builder *b, const json_t *object, const char *key, size_t count,
                             const WeftLinks *links, size_t *out)
{
    const json_t *value = json_object_get(object, key);
    const char *name = links ? json_string_value(value) : NULL;
    *out = json_is_integer(value) ? (size_t)json_integer_value(value) : SIZE_MAX;
    for (size_t i = 0; name && i < links->count; i++)
        if (strcmp(links->items[i].name, name) == 0)
            *out = i;
    if (*out < count)
        return WEFT_OK;
    weft_fail(b->err, WEFT_INVALID, "in 'filters', a '%s' is missing or is not one of the %zu", key,
              count);
    return WEFT_INVALID;
}

static WeftStatus join_inputs(const Builder *b, const BmfFilter *written, WeftElement *filter)
{
    const WeftLinks *links = &b->node->ports[WEFT_INPUT];
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < json_array_size(written->inputs) && status == WEFT_OK; i++) {
        const json_t *pin = json_array_get(written->inputs, i);
        WeftFilterInput *input = &b->ports->inputs[b->ports->input_count++];
        input->to.element = filter;
        status = read_index(b, pin, "stream", links->count, links, &input->port);
        if (status == WEFT_OK)
            status = read_index(b, pin, "pin", filter->pads.input_count, NULL, &input->to.pad);
    }
    return status;
}

static WeftStatus join_link(const Builder *b, const json_t *link, WeftPort from,
                            WeftElement *const *filters, size_t count)
{
    size_t to, pad;
    WeftStatus status = read_index(b, link, "output_filter", count, NULL, &to);
    if (status == WEFT_OK)
        status = read_index(b, link, "output_pin", filters[to]->pads.input_count, NULL, &pad);
    if (status != WEFT_OK)
        return status;
    filters[to]->inputs[pad] = from;
    if (weft_port_kind(from) == filters[to]->pads.inputs[pad])
        return WEFT_OK;
    return weft_fail(b->err, WEFT_INVALID, "'%s' does not take the %s that '%s' gives",
                     filters[to]->filter.name, weft_kind_name(weft_port_kind(from)),
                     from.element->filter.name);
}

/* As in BMF, the links take a filter's first output pads, and its streams the rest. */
static WeftStatus join_outputs(const Builder *b, const BmfFilter *written, WeftElement *filter,
                               WeftElement *const *filters, size_t count)
{
    const WeftLinks *streams = &b->node->ports[WEFT_OUTPUT];
    const size_t links = json_array_size(written->links);
    const size_t total = links + json_array_size(written->outputs);
    if (total > filter->pads.output_count)
        return fail_count(b, filter, "output", filter->pads.output_count, total);
    WeftStatus status = WEFT_OK;
    for (size_t pad = 0; pad < total && status == WEFT_OK; pad++) {
        const WeftPort from = {filter, pad};
        size_t port;
        if (pad < links)
            status = join_link(b, json_array_get(written->links, pad), from, filters, count);
        else if ((status = read_index(b, json_array_get(written->outputs, pad - links), "stream",
                                      streams->count, streams, &port)) == WEFT_OK)
            b->ports->outputs[port] = from;
    }
    return status;
}

static WeftStatus check_joined(const Builder *b, WeftElement *const *filters, size_t count)
{
    const WeftFilterPorts *ports = b->ports;
    for (size_t i = 0; i < count; i++) {
        for (size_t pad = 0; pad < filters[i]->pads.input_count; pad++) {
            size_t feeds = filters[i]->inputs[pad].element != NULL;
            for (size_t j = 0; j < ports->input_count; j++)
                feeds +=
                    ports->inputs[j].to.element == filters[i] && ports->inputs[j].to.pad == pad;
            if (feeds != 1)
                return weft_fail(b->err, WEFT_INVALID,
                                 "in 'filters', pin %zu of '%s' has %zu inputs; it needs one", pad,
                                 filters[i]->filter.name, feeds);
        }
    }
    for (size_t i = 0; i < b->node->ports[WEFT_OUTPUT].count; i++)
        if (!ports->outputs[i].element)
            return weft_fail(b->err, WEFT_INVALID, "none of its 'filters' gives the stream '%s'",
                             b->node->ports[WEFT_OUTPUT].items[i].name);
    return WEFT_OK;
}

static WeftStatus add_merged(const Builder *b, const json_t *list)
{
    const size_t count = json_array_size(list);
    BmfFilter *written = WEFT_NEW(b->arena, BmfFilter, count);
    WeftElement **filters = WEFT_NEW(b->arena, WeftElement *, count);
    if (!written || !filters)
        return weft_fail_memory(b->err);
    size_t inputs = 0;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count; i++) {
        status = read_bmf_filter(b, &bmf_member, json_array_get(list, i), &written[i]);
        if (status == WEFT_OK && written[i].name)
            status = add_element(b, written[i].name, written[i].para, i, &filters[i]);
        if (!filters[i])
            return status;
        inputs += json_array_size(written[i].inputs);
    }
    if (!(b->ports->inputs = WEFT_NEW(b->arena, WeftFilterInput, inputs)))
        return weft_fail_memory(b->err);
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        status = join_inputs(b, &written[i], filters[i]);
        if (status == WEFT_OK)
            status = join_outputs(b, &written[i], filters[i], filters, count);
    }
    return status == WEFT_OK ? check_joined(b, filters, count) : status;
}

WeftStatus weft_filter_node_describe(WeftDescription *description, const WeftBlueprintNode *node,
                                     const char *place, WeftFilterPorts *out, WeftError *err)
{
    const Builder b = {description, &description->arena, node, place, out, err};
    *out =
        (WeftFilterPorts){.outputs = WEFT_NEW(b.arena, WeftPort, node->ports[WEFT_OUTPUT].count)};
    if (!out->outputs)
        return weft_fail_memory(err);
    if (strcmp(node->type, WEFT_FILTER_TYPE) != 0) {
        const char *name = weft_is_zeta_file(node->type) ? "zeta" : node->type, *options;
        const WeftStatus status = spell_options(&b, &options);
        return status == WEFT_OK ? add_single(&b, name, options) : status;
    }
    BmfFilter filter = {0};
    const WeftStatus status = read_bmf_filter(&b, &bmf_node, node->options, &filter);
    if (status != WEFT_OK)
        return status;
    return filter.name ? add_single(&b, filter.name, filter.para) : add_merged(&b, filter.filters);
}
