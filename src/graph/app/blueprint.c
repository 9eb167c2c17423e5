#include "graph/app/blueprint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_INDEX = 10000 }; /* MediaPipe's. */

void weft_blueprint_drop_last_node(WeftBlueprint *blueprint)
{
    const WeftBlueprintNode *node = blueprint->nodes[--blueprint->node_count];
    json_decref(node->options);
    for (int kind = 0; kind < WEFT_PORT_KINDS; kind++)
        free(node->ports[kind].items);
}

void weft_blueprint_release(WeftBlueprint *blueprint)
{
    while (blueprint->node_count)
        weft_blueprint_drop_last_node(blueprint);
    for (int kind = 0; kind < WEFT_PORT_KINDS; kind++)
        free(blueprint->ports[kind].items);
    free(blueprint->nodes);
    json_decref(blueprint->options);
    weft_arena_release(&blueprint->arena);
    *blueprint = (WeftBlueprint){0};
}

static const char *keep(WeftBlueprint *blueprint, const char *text)
{
    return weft_arena_string(&blueprint->arena, text, strlen(text));
}

WeftBlueprintNode *weft_blueprint_add_node(WeftBlueprint *blueprint, const char *type,
                                           WeftPlace place)
{
    WeftBlueprintNode *node = WEFT_NEW(&blueprint->arena, WeftBlueprintNode, 1);
    const char *copy = keep(blueprint, type);
    if (!node || !copy ||
        !WEFT_GROW(blueprint->nodes, blueprint->node_capacity, blueprint->node_count + 1))
        return NULL;
    *node = (WeftBlueprintNode){.type = copy, .place = place};
    blueprint->nodes[blueprint->node_count++] = node;
    return node;
}

static int compare_ports(const WeftLink *a, const WeftLink *b)
{
    const int order = strcmp(a->tag, b->tag);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

size_t weft_links_seek(const WeftLinks *links, const char *tag, uint32_t index)
{
    const WeftLink wanted = {.tag = tag, .index = index};
    size_t low = 0, high = links->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_ports(&links->items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t weft_links_count(const WeftLinks *links, const char *tag)
{
    return weft_links_seek(links, tag, UINT32_MAX) - weft_links_seek(links, tag, 0);
}

size_t weft_links_find(const WeftLinks *links, const char *tag, size_t index)
{
    const size_t at = weft_links_seek(links, tag, (uint32_t)index);
    const bool found = at < links->count && links->items[at].index == index &&
                       strcmp(links->items[at].tag, tag) == 0;
    return found ? at : WEFT_NO_PORT;
}

WeftLink *weft_links_add(WeftBlueprint *blueprint, WeftLinks *links, const WeftLink *link,
                         WeftFaults *faults)
{
    size_t at = links->count;
    while (at > 0 && compare_ports(&links->items[at - 1], link) > 0)
        at--;
    if (at > 0 && compare_ports(&links->items[at - 1], link) == 0) {
        weft_faults_add(faults, link->place,
                        "'%s' and '%s' are both on the port %s:%" PRIu32 "\n"
                        "hint: give each its own index, as in %s:0:%s and %s:1:%s",
                        links->items[at - 1].name, link->name, link->tag, link->index, link->tag,
                        links->items[at - 1].name, link->tag, link->name);
        return NULL;
    }
    WeftLink copy = *link;
    copy.tag = keep(blueprint, link->tag);
    copy.name = keep(blueprint, link->name);
    copy.type = link->type ? keep(blueprint, link->type) : NULL;
    if (!copy.tag || !copy.name || (link->type && !copy.type) ||
        !WEFT_GROW(links->items, links->capacity, links->count + 1)) {
        faults->out_of_memory = true;
        return NULL;
    }
    memmove(&links->items[at + 1], &links->items[at], (links->count++ - at) * sizeof copy);
    links->items[at] = copy;
    return &links->items[at];
}

static bool is_word(const char *text, const char *letters)
{
    return *text && !strchr("0123456789", *text) && text[strspn(text, letters)] == '\0';
}

static bool read_index(const char *text, uint32_t *out)
{
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 5 || text[digits] || (digits > 1 && text[0] == '0'))
        return false;
    *out = (uint32_t)strtoul(text, NULL, 10);
    return *out <= LARGEST_INDEX;
}

static uint32_t next_untagged_index(const WeftLinks *links)
{
    size_t count = links->count;
    while (count > 0 && links->items[count - 1].tag[0])
        count--;
    return count ? links->items[count - 1].index + 1 : 0;
}

/* Cuts `text` in place. Returns what is wrong with it, or NULL. */
static const char *split_link(char *text, const WeftLinks *links, WeftLink *link)
{
    char *first = strchr(text, ':'), *last = first ? strrchr(first, ':') : NULL;
    link->tag = first ? text : "";
    link->name = last ? last + 1 : text;
    link->index = first ? 0 : next_untagged_index(links);
    if (first && last)
        *first = *last = '\0';
    if (first && first != last && !read_index(first + 1, &link->index))
        return "an index is a number from 0 to 10000";
    if (first && (*link->tag || first == last) &&
        !is_word(link->tag, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"))
        return "a tag has capital letters, digits and '_', and starts with no digit";
    if (!is_word(link->name, "abcdefghijklmnopqrstuvwxyz0123456789_"))
        return "a name has small letters, digits and '_', and starts with no digit";
    return NULL;
}

WeftLink *weft_links_parse(WeftBlueprint *blueprint, WeftLinks *links, const char *text,
                           WeftPlace place, WeftFaults *faults)
{
    char *copy = weft_arena_string(&blueprint->arena, text, strlen(text));
    if (!copy) {
        faults->out_of_memory = true;
        return NULL;
    }
    WeftLink link = {.place = place};
    const char *rule = split_link(copy, links, &link);
    if (!rule)
        return weft_links_add(blueprint, links, &link, faults);
    weft_faults_add(faults, place, "'%s' is not name, TAG:name or TAG:index:name\nhint: %s", text,
                    rule);
    return NULL;
}
