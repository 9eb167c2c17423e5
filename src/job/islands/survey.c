/* Finding the islands of a graph, and the streams that cross their borders. */
#include <string.h>

#include "job/islands/island.h"

static bool is_media(const WeftMember *member)
{
    return member && member->node && member->node->type->is_media;
}

WeftMember *weft_islands_producer(const WeftIslands *islands, const WeftWire *wire)
{
    const WeftCheckedNode *node = wire->producer;
    WeftMember *member =
        node && node->index < islands->member_count ? &islands->members[node->index] : NULL;
    return member && member->node == node ? member : NULL;
}

WeftAvKind weft_link_kind(const WeftLink *link)
{
    return strcmp(link->tag, "AUDIO") == 0 ? WEFT_AV_AUDIO : WEFT_AV_VIDEO;
}

bool weft_islands_is_copied(const WeftIslands *islands, const WeftWire *wire)
{
    const WeftMember *member = weft_islands_producer(islands, wire);
    if (!member || !member->decoder)
        return false;
    const WeftLink *link = &member->node->written->ports[WEFT_OUTPUT].items[wire->port];
    return member->decoder->copies[weft_link_kind(link)];
}

/* Whether the node gives frames that another media node could take within an island. */
static bool can_join(const WeftMember *member)
{
    return is_media(member) && strcmp(member->node->written->type, WEFT_ENCODER_TYPE) != 0;
}

static size_t stage_of(const WeftIslands *islands, const WeftCheckedNode *node)
{
    static const WeftPortKind kinds[] = {WEFT_INPUT, WEFT_SIDE_INPUT};
    size_t stage = 0;
    for (size_t k = 0; k < WEFT_COUNT(kinds); k++) {
        const WeftLinks *links = &node->written->ports[kinds[k]];
        for (size_t i = 0; i < links->count; i++) {
            const WeftWire *wire = links->items[i].back_edge ? NULL : node->wires[kinds[k]][i];
            const WeftMember *producer = wire ? weft_islands_producer(islands, wire) : NULL;
            stage = WEFT_MAX(stage, (producer ? producer->stage : 0) + !can_join(producer));
        }
    }
    return stage;
}

static WeftMember *leader_of(const WeftIslands *islands, const WeftMember *member)
{
    WeftMember *members = islands->members;
    size_t at = member->node->index;
    while (members[at].joined != at)
        at = members[at].joined = members[members[at].joined].joined;
    return &members[at];
}

/* The member that gives an input from within the island, or NULL. */
static const WeftMember *neighbour_at(const WeftIslands *islands, const WeftMember *member,
                                      size_t port)
{
    const WeftCheckedNode *node = member->node;
    const WeftMember *producer = weft_islands_producer(islands, node->wires[WEFT_INPUT][port]);
    const bool joins = is_media(producer) && producer->stage == member->stage &&
                       strcmp(node->written->type, WEFT_DECODER_TYPE) != 0 &&
                       !node->written->ports[WEFT_INPUT].items[port].back_edge;
    return joins ? producer : NULL;
}

static WeftStatus enrol(WeftIslands *islands, const WeftCheckedNode *node, WeftError *err)
{
    WeftMember *member = &islands->members[node->index];
    *member = (WeftMember){.node = node, .stage = stage_of(islands, node), .joined = node->index};
    if (!is_media(member))
        return WEFT_OK;
    for (size_t i = 0; i < node->written->ports[WEFT_INPUT].count; i++) {
        const WeftMember *neighbour = neighbour_at(islands, member, i);
        if (neighbour)
            leader_of(islands, neighbour)->joined = leader_of(islands, member)->joined;
    }
    if (!(member->place = weft_arena_printf(&islands->arena, "node '%s'", node->name)))
        return weft_fail_memory(err);
    if (strcmp(node->written->type, WEFT_DECODER_TYPE) != 0)
        return WEFT_OK;
    member->decoder = WEFT_NEW(&islands->arena, WeftDecoderOptions, 1);
    return member->decoder ? weft_decoder_options_read(&islands->arena, node->written->options,
                                                       member->decoder, err)
                           : weft_fail_memory(err);
}

static WeftStatus gather(WeftIslands *islands, const WeftIslandsDesc *desc, WeftError *err)
{
    WeftIsland **tail = &islands->first;
    for (size_t i = 0; i < desc->node_count; i++) {
        WeftMember *member = &islands->members[desc->nodes[i]->index];
        if (!is_media(member))
            continue;
        WeftMember *leader = leader_of(islands, member);
        if (!leader->island) {
            WeftIsland *island = leader->island = *tail = WEFT_NEW(&islands->arena, WeftIsland, 1);
            if (!island || !(island->monitor = weft_monitor_create()))
                return weft_fail_memory(err);
            island->all = islands;
            island->last_member = &island->members;
            tail = &island->next;
        }
        member->island = leader->island;
        *member->island->last_member = member;
        member->island->last_member = &member->next;
    }
    return WEFT_OK;
}

static bool make_room(WeftIsland *island)
{
    size_t inputs = 0, outputs = 0;
    for (const WeftMember *member = island->members; member; member = member->next) {
        inputs += member->node->written->ports[WEFT_INPUT].count;
        outputs += member->node->written->ports[WEFT_OUTPUT].count;
    }
    island->entrances = WEFT_NEW(&island->all->arena, WeftEntrance, inputs);
    island->exits = WEFT_NEW(&island->all->arena, WeftExit, outputs);
    return island->entrances && island->exits;
}

static void note_exit(WeftIsland *island, const WeftWire *wire)
{
    for (size_t i = 0; i < island->exit_count; i++)
        if (island->exits[i].wire == wire)
            return;
    island->exits[island->exit_count++].wire = wire;
}

static void note_entrance(WeftIsland *island, const WeftWire *wire, bool back_edge)
{
    for (size_t i = 0; i < island->entrance_count; i++)
        if (island->entrances[i].wire == wire && island->entrances[i].back_edge == back_edge)
            return;
    island->entrances[island->entrance_count++] = (WeftEntrance){
        .island = island, .wire = wire, .back_edge = back_edge, .bound = WEFT_NO_TIME};
    const WeftMember *producer = weft_islands_producer(island->all, wire);
    if (is_media(producer))
        note_exit(producer->island, wire);
}

static void find_crossings(const WeftMember *member, const bool *is_read_outside)
{
    WeftIsland *island = member->island;
    const WeftIslands *islands = island->all;
    const WeftCheckedNode *node = member->node;
    const WeftLinks *inputs = &node->written->ports[WEFT_INPUT];
    for (size_t i = 0; i < inputs->count; i++) {
        const WeftWire *wire = node->wires[WEFT_INPUT][i];
        if (!neighbour_at(islands, member, i) && !weft_islands_is_copied(islands, wire))
            note_entrance(island, wire, inputs->items[i].back_edge);
    }
    for (size_t i = 0; i < island->entrance_count && member->decoder && inputs->count; i++)
        if (island->entrances[i].wire == node->wires[WEFT_INPUT][0]) {
            island->entrances[i].reader = member;
            island->collects = island->entrances[i].collects = true;
        }
    for (size_t i = 0; i < node->written->ports[WEFT_OUTPUT].count; i++)
        if (is_read_outside[node->wires[WEFT_OUTPUT][i]->index])
            note_exit(island, node->wires[WEFT_OUTPUT][i]);
}

WeftStatus weft_islands_survey(WeftIslands *islands, const WeftIslandsDesc *desc, WeftError *err)
{
    for (size_t i = 0; i < desc->node_count; i++)
        islands->member_count = WEFT_MAX(islands->member_count, desc->nodes[i]->index + 1);
    if (!(islands->members = WEFT_NEW(&islands->arena, WeftMember, islands->member_count)))
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < desc->node_count && status == WEFT_OK; i++)
        status = enrol(islands, desc->nodes[i], err);
    if (status == WEFT_OK)
        status = gather(islands, desc, err);
    if (status != WEFT_OK)
        return status;
    for (WeftIsland *island = islands->first; island; island = island->next)
        if (!make_room(island))
            return weft_fail_memory(err);
    for (const WeftIsland *island = islands->first; island; island = island->next)
        for (const WeftMember *member = island->members; member; member = member->next)
            find_crossings(member, desc->is_read_outside);
    return WEFT_OK;
}
