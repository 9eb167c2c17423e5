/* From an island's nodes to a description. What can never have a frame is left out of it. */
#include <string.h>

#include "base/file.h"
#include "job/islands/island.h"

typedef struct Describer {
    WeftIsland *island;
    WeftDescription *description;
    WeftArena *arena;
    size_t edition;
    WeftError *err;
} Describer;

static WeftEntrance *entrance_at(const Describer *d, const WeftMember *member, size_t port)
{
    const WeftCheckedNode *node = member->node;
    for (size_t i = 0; i < d->island->entrance_count; i++) {
        WeftEntrance *entrance = &d->island->entrances[i];
        if (entrance->wire == node->wires[WEFT_INPUT][port] &&
            entrance->back_edge == node->written->ports[WEFT_INPUT].items[port].back_edge)
            return entrance;
    }
    return NULL;
}

/* Until a decoder's pushed bytes are there, nothing can be said of its streams. */
static bool is_blind(const WeftIsland *island)
{
    return island->collects && !island->has_first_frames;
}

static WeftStatus add_decoder(const Describer *d, WeftMember *member)
{
    const WeftLinks *links = &member->node->written->ports[WEFT_OUTPUT];
    WeftPort streams[WEFT_FRAME_KINDS] = {0};
    member->edition = d->edition;
    if (!(member->outputs = WEFT_NEW(d->arena, WeftPort, links->count)))
        return weft_fail_memory(d->err);
    WeftDecoderOptions options = *member->decoder;
    if (!options.input.url) {
        const WeftEntrance *entrance = entrance_at(d, member, 0);
        if (!entrance->bytes.size)
            return WEFT_OK;
        options.input.url = entrance->wire->name;
        options.input.bytes = entrance->bytes.data;
        options.input.size_in_bytes = entrance->bytes.size;
    }
    const WeftStatus status =
        weft_decoder_describe(d->description, &options, member->place, streams, d->err);
    for (size_t i = 0; i < links->count; i++)
        member->outputs[i] = streams[weft_link_kind(&links->items[i])];
    return status;
}

/* Packets cannot cross a border, so an encoder beyond one reads the file for itself. */
static WeftStatus read_again(const Describer *d, WeftMember *decoder)
{
    const char *url = decoder->decoder->input.url, *path = url ? weft_url_path(url, 0) : "-";
    if (path && (strcmp(path, "-") == 0 || weft_file_kind(path, NULL) == WEFT_FILE_SPECIAL))
        return weft_fail(d->err, WEFT_INVALID,
                         "to copy one stream while another passes through a node, %s must be read "
                         "twice, which only a file or a URL can be\nhint: decode both streams",
                         url ? url : "the decoder's input");
    return add_decoder(d, decoder);
}

static bool is_empty(const Describer *d, const WeftMember *member, size_t port)
{
    const WeftWire *wire = member->node->wires[WEFT_INPUT][port];
    const WeftEntrance *entrance = entrance_at(d, member, port);
    if (entrance)
        return d->island->has_first_frames && !entrance->first && !entrance->is_optional;
    const WeftMember *producer = weft_islands_producer(d->island->all, wire);
    return producer->edition == d->edition && !producer->outputs[wire->port].element;
}

/* A filter must be told the format even of an input that has shown no frame. Another stream's is
 * the likeliest to suit it. */
static WeftAvFormat guess_format(const Describer *d, WeftAvKind kind)
{
    WeftAvFormat format = {
        .kind = kind,
        .video = {weft_format_find("yuv420p", NULL), 16, 16, weft_colour_untagged(),
                  .aspect = {0, 1}},
        .frame_rate = {0, 1},
        .sample_format = "fltp",
        .sample_rate = 48000,
        .channels = 2,
    };
    for (size_t i = d->description->element_count; i-- > 0;) {
        const WeftElement *element = d->description->elements[i];
        if (element->source && weft_element_stream(element)->format.kind == kind)
            format = weft_element_stream(element)->format;
    }
    format.foreign = NULL;
    format.time_base = (WeftRational){1, 1000000};
    return format;
}

static WeftStatus add_feed(const Describer *d, WeftEntrance *entrance, const WeftMember *reader,
                           WeftAvKind kind)
{
    entrance->reader = reader;
    entrance->kind = kind;
    WeftFeedDesc desc = {.name = entrance->wire->name, .format.kind = kind};
    if (entrance->is_optional)
        desc.format = guess_format(d, kind);
    const WeftStatus status =
        entrance->first ? weft_entrance_format(entrance, &desc, d->err) : WEFT_OK;
    return status == WEFT_OK
               ? weft_description_add_feed(d->description, &desc, &entrance->feed, d->err)
               : status;
}

static WeftStatus fail_kind(const Describer *d, const WeftWire *wire, const char *carried,
                            WeftAvKind kind)
{
    return weft_fail(d->err, WEFT_INVALID, "it takes %s from the stream '%s', which carries %s",
                     weft_kind_name(kind), wire->name, carried);
}

/* Finds what gives the member's input, which must be of `kind`. */
static WeftStatus find_input(const Describer *d, const WeftMember *member, size_t port,
                             WeftAvKind kind, WeftPort *out)
{
    const WeftWire *wire = member->node->wires[WEFT_INPUT][port];
    WeftEntrance *entrance = entrance_at(d, member, port);
    WeftMember *producer = weft_islands_producer(d->island->all, wire);
    *out = (WeftPort){0};
    if (wire->type && strcmp(wire->type, weft_kind_name(kind)) != 0)
        return fail_kind(d, wire, wire->type, kind);
    if (is_empty(d, member, port))
        return WEFT_OK;
    WeftStatus status = WEFT_OK;
    if (entrance && !entrance->feed)
        status = add_feed(d, entrance, member, kind);
    else if (!entrance && producer->edition != d->edition)
        status = read_again(d, producer);
    if (status != WEFT_OK)
        return status;
    *out = entrance ? (WeftPort){entrance->feed->streams[0], 0} : producer->outputs[wire->port];
    if (out->element && weft_port_kind(*out) != kind)
        return fail_kind(d, wire, weft_kind_name(weft_port_kind(*out)), kind);
    return WEFT_OK;
}

static WeftStatus fail_copied(const Describer *d, const WeftWire *wire)
{
    return weft_fail(d->err, WEFT_INVALID,
                     "the stream '%s' is copied, not decoded, so only an encoder can take it\n"
                     "hint: remove \"copy\" from the decoder's options",
                     wire->name);
}

static WeftStatus add_stand_in(const Describer *d, WeftAvKind kind, WeftPort *out)
{
    const WeftFeedDesc desc = {.name = "an empty stream", .format = guess_format(d, kind)};
    WeftSource *feed;
    const WeftStatus status = weft_description_add_feed(d->description, &desc, &feed, d->err);
    *out = (WeftPort){feed ? feed->streams[0] : NULL, 0};
    return status;
}

static WeftStatus join_filter(const Describer *d, const WeftMember *member,
                              const WeftFilterPorts *ports)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < ports->input_count && status == WEFT_OK; i++) {
        const WeftPort to = ports->inputs[i].to;
        const WeftWire *wire = member->node->wires[WEFT_INPUT][ports->inputs[i].port];
        status = weft_islands_is_copied(d->island->all, wire)
                     ? fail_copied(d, wire)
                     : find_input(d, member, ports->inputs[i].port, to.element->pads.inputs[to.pad],
                                  &to.element->inputs[to.pad]);
    }
    for (size_t i = 0; i < ports->input_count && status == WEFT_OK; i++) {
        const WeftPort to = ports->inputs[i].to;
        if (!to.element->inputs[to.pad].element)
            status = add_stand_in(d, to.element->pads.inputs[to.pad], &to.element->inputs[to.pad]);
    }
    return status;
}

static WeftStatus add_filter(const Describer *d, WeftMember *member)
{
    const WeftBlueprintNode *written = member->node->written;
    bool is_starved = written->ports[WEFT_INPUT].count > 0;
    for (size_t i = 0; i < written->ports[WEFT_INPUT].count; i++)
        is_starved &= is_empty(d, member, i);
    if (is_starved)
        return WEFT_OK;
    WeftFilterPorts ports;
    const WeftStatus status =
        weft_filter_node_describe(d->description, written, member->place, &ports, d->err);
    if (status != WEFT_OK)
        return status;
    member->outputs = ports.outputs;
    return join_filter(d, member, &ports);
}

static WeftStatus add_encoder(const Describer *d, WeftMember *member)
{
    const WeftCheckedNode *node = member->node;
    const WeftLinks *links = &node->written->ports[WEFT_INPUT];
    if (!(member->encoder = WEFT_NEW(d->arena, WeftEncoderOptions, 1)))
        return weft_fail_memory(d->err);
    WeftPort from[WEFT_FRAME_KINDS] = {0};
    bool copies[WEFT_FRAME_KINDS] = {0};
    WeftStatus status =
        weft_encoder_options_read(d->arena, node->written->options, member->encoder, d->err);
    for (size_t i = 0; i < links->count && status == WEFT_OK; i++) {
        const WeftAvKind kind = weft_link_kind(&links->items[i]);
        copies[kind] = weft_islands_is_copied(d->island->all, node->wires[WEFT_INPUT][i]);
        status = find_input(d, member, i, kind, &from[kind]);
    }
    if (status != WEFT_OK || is_blind(d->island))
        return status;
    return weft_encoder_describe(d->description, member->encoder, member->place, from, copies,
                                 d->err);
}

static WeftStatus add_member(const Describer *d, WeftMember *member)
{
    const WeftBlueprintNode *written = member->node->written;
    if (member->decoder)
        return add_decoder(d, member);
    member->edition = d->edition;
    if (!(member->outputs = WEFT_NEW(d->arena, WeftPort, written->ports[WEFT_OUTPUT].count)))
        return weft_fail_memory(d->err);
    return strcmp(written->type, WEFT_ENCODER_TYPE) == 0 ? add_encoder(d, member)
                                                         : add_filter(d, member);
}

static WeftEntrance *clock_of(const WeftIsland *island, const WeftElement *element)
{
    /* A merged filter may hold a cycle, which lowering has yet to refuse. */
    for (size_t n = island->description.element_count; n > 0 && weft_element_keeps_time(element);
         n--)
        element = element->inputs[0].element;
    for (size_t i = 0; i < island->entrance_count; i++)
        if (element->source && island->entrances[i].feed == element->source)
            return &island->entrances[i];
    return NULL;
}

static WeftStatus add_tap(const Describer *d, WeftExit *exit, const WeftMember *producer)
{
    const WeftPort from = producer->outputs[exit->wire->port];
    const WeftEncoderOptions *encoder = producer->encoder;
    exit->tap = encoder && encoder->output.is_pushed ? encoder->sink : NULL;
    if (weft_islands_is_copied(d->island->all, exit->wire))
        return fail_copied(d, exit->wire);
    if (!from.element)
        return WEFT_OK;
    if (!d->island->has_first_frames)
        exit->clock = clock_of(d->island, from.element);
    return weft_description_add_tap(d->description, exit->wire->name, from, &exit->tap, d->err);
}

static bool is_optional(const WeftDescription *description, const WeftSource *feed)
{
    for (size_t i = 0; i < description->element_count; i++) {
        const WeftElement *reader = description->elements[i];
        for (size_t pad = 0; pad < reader->pads.input_count; pad++)
            if (reader->inputs[pad].element->source == feed && !weft_element_may_lack(reader, pad))
                return false;
    }
    for (size_t i = 0; i < description->sink_count; i++)
        for (size_t j = 0; j < description->sinks[i]->track_count; j++)
            if (description->sinks[i]->tracks[j]->from.element->source == feed)
                return false;
    return true;
}

WeftStatus weft_member_blame(const WeftMember *member, WeftStatus status, WeftError *err)
{
    if (status == WEFT_OK || status == WEFT_NO_MEMORY ||
        strncmp(err->message, member->place, strlen(member->place)) == 0)
        return status;
    return weft_fail_within(err, status, "%s", member->place);
}

static WeftStatus describe(WeftIsland *island, const WeftMember **culprit, WeftError *err)
{
    WeftDescription *description = &island->description;
    *description = (WeftDescription){.av_desc = island->all->av_desc};
    const Describer d = {island, description, &description->arena, ++island->all->editions, err};
    for (size_t i = 0; i < island->entrance_count; i++)
        island->entrances[i].feed = NULL;
    WeftStatus status = WEFT_OK;
    for (WeftMember *member = island->members; member && status == WEFT_OK; member = member->next) {
        *culprit = member;
        status = add_member(&d, member);
    }
    for (size_t i = 0; i < island->exit_count && status == WEFT_OK; i++) {
        *culprit = weft_islands_producer(island->all, island->exits[i].wire);
        status = add_tap(&d, &island->exits[i], *culprit);
    }
    const bool can_judge = status == WEFT_OK && !island->has_first_frames && !is_blind(island);
    for (size_t i = 0; i < island->entrance_count && can_judge; i++) {
        WeftEntrance *entrance = &island->entrances[i];
        entrance->is_optional = entrance->feed && is_optional(description, entrance->feed);
    }
    return weft_member_blame(*culprit, status, err);
}

WeftStatus weft_island_describe(WeftIsland *island, const WeftMember **culprit, WeftError *err)
{
    WeftDescription older = island->description;
    weft_description_close_files(&older);
    const WeftStatus status = describe(island, culprit, err);
    weft_island_inherit_changes(island, &older);
    weft_description_release(&older);
    return status;
}

WeftStatus weft_island_check_use(const WeftIsland *island, const WeftMember **culprit,
                                 WeftError *err)
{
    for (const WeftMember *member = island->members; member && !is_blind(island);
         member = member->next) {
        WeftStatus status = WEFT_OK;
        if (member->encoder)
            status = weft_encoder_check_use(member->encoder, err);
        else if (member->decoder)
            status = weft_settings_check_use(member->decoder->input.options, "dec_params",
                                             "demuxer, or of a decoder in use", err);
        *culprit = member;
        if (status != WEFT_OK)
            return weft_member_blame(member, status, err);
    }
    return WEFT_OK;
}
