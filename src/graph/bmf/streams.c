/* BMF's lists of streams as links. A link is untagged and its index is its queue's number, except
 * that the decoder's outputs and the encoder's inputs are VIDEO and AUDIO. */
#include <string.h>

#include "graph/bmf/read.h"

enum { VIDEO_QUEUE, AUDIO_QUEUE, MEDIA_QUEUES };

static const char *const list_keys[] = {
    [WEFT_INPUT] = "input_streams", [WEFT_OUTPUT] = "output_streams"};
static const char *const media_tags[MEDIA_QUEUES] = {"VIDEO", "AUDIO"};

typedef struct Stream {
    WeftJsonValue value;
    const char *identifier; /* "name" or "notify:name". */
    const char *name;
} Stream;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *identifier_of(const json_t *stream)
{
    const char *text =
        json_string_value(json_is_object(stream) ? json_object_get(stream, "identifier") : stream);
    return text ? text : "";
}

static bool read_stream(WeftBmfReader *reader, WeftJsonValue value, Stream *stream)
{
    static const char *const keys[] = {"identifier", "alias", "stream_alias", "notify", NULL};
    weft_document_check_keys(&reader->document, value, "a stream", keys);
    const char *identifier = identifier_of(value.json), *colon = strchr(identifier, ':');
    *stream = (Stream){value, identifier, colon ? colon + 1 : identifier};
    if (!*stream->name)
        weft_document_fault(&reader->document, value,
                            "a stream has no name\nhint: write it as {\"identifier\": \"name\"}");
    return *stream->name;
}

static void add_link(WeftBmfReader *reader, WeftLinks *links, const Stream *stream, const char *tag,
                     size_t index)
{
    const WeftLink link = {.tag = tag,
                           .index = (uint32_t)index,
                           .name = stream->name,
                           .place = weft_document_place(&reader->document, stream->value)};
    weft_links_add(reader->blueprint, links, &link, reader->document.faults);
}

static void add_media_link(WeftBmfReader *reader, WeftBlueprintNode *node, WeftPortKind kind,
                           const Stream *stream, size_t queue)
{
    if (queue < MEDIA_QUEUES)
        add_link(reader, &node->ports[kind], stream, media_tags[queue], 0);
    else
        weft_document_fault(&reader->document, stream->value,
                            "'%s' is one stream too many for %s, which has video and audio",
                            stream->name, node->type);
}

void weft_bmf_read_graph_streams(WeftBmfReader *reader, WeftJsonValue graph)
{
    for (int kind = WEFT_INPUT; kind <= WEFT_OUTPUT; kind++) {
        const WeftJsonValue list =
            weft_document_member(&reader->document, graph, list_keys[kind], JSON_ARRAY);
        WeftJsonValue item;
        Stream stream;
        for (size_t i = 0; weft_document_next(list, i, &item); i++)
            if (read_stream(reader, item, &stream))
                add_link(reader, &reader->blueprint->ports[kind], &stream, "", i);
    }
}

static bool lists_stream(const json_t *list, const char *name)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *identifier = identifier_of(json_array_get(list, i));
        const char *colon = strchr(identifier, ':');
        if (strcmp(colon ? colon + 1 : identifier, name) == 0)
            return true;
    }
    return false;
}

/* The builders fill a gap among a node's inputs with a stream that nothing produces. Any other
 * such stream is a mistake, which the graph's check reports. */
static bool is_placeholder(const WeftBmfReader *reader, const char *name, const char *stem)
{
    if (!starts_with(name, stem) && !starts_with(name, "BMFPlaceholderNode_") &&
        !starts_with(name, "EncoderPlaceHolder_"))
        return false;
    const json_t *root = reader->document.root, *nodes = json_object_get(root, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (lists_stream(json_object_get(json_array_get(nodes, i), list_keys[WEFT_OUTPUT]), name))
            return false;
    return !lists_stream(json_object_get(root, list_keys[WEFT_INPUT]), name);
}

/* Gives a placeholder a producer that ends at once, so that the later queues keep their numbers. */
static void add_empty_source(WeftBmfReader *reader, const Stream *stream)
{
    WeftBlueprintNode *source =
        weft_blueprint_add_node(reader->blueprint, WEFT_BMF_PASS_THROUGH,
                                weft_document_place(&reader->document, stream->value));
    if (source)
        source->name = weft_arena_printf(&reader->blueprint->arena, "empty_%s", stream->name);
    if (!source || !source->name) {
        reader->document.faults->out_of_memory = true;
        return;
    }
    source->task.action = reader->is_update ? WEFT_ACTION_ADD : WEFT_ACTION_NONE;
    add_link(reader, &source->ports[WEFT_OUTPUT], stream, "", 0);
}

static void read_inputs(WeftBmfReader *reader, WeftJsonValue list, WeftBlueprintNode *node,
                        const char *stem)
{
    const bool is_encoder = strcmp(node->type, WEFT_BMF_ENCODER) == 0;
    WeftJsonValue item;
    Stream stream;
    for (size_t i = 0; weft_document_next(list, i, &item); i++) {
        if (!read_stream(reader, item, &stream))
            continue;
        const bool is_empty = is_placeholder(reader, stream.name, stem);
        if (!is_encoder)
            add_link(reader, &node->ports[WEFT_INPUT], &stream, "", i);
        if (!is_encoder && is_empty)
            add_empty_source(reader, &stream);
        if (is_encoder && !is_empty)
            add_media_link(reader, node, WEFT_INPUT, &stream, i);
    }
}

/* Outputs go by position, except that BMF moves "video:" from second place to first, and a lone
 * "audio:" to second. */
static size_t output_queue(const json_t *list, size_t position)
{
    if (json_array_size(list) == 1)
        return starts_with(identifier_of(json_array_get(list, 0)), "audio:") ? AUDIO_QUEUE : 0;
    const bool swapped = starts_with(identifier_of(json_array_get(list, 1)), "video:");
    return swapped && position < MEDIA_QUEUES ? 1 - position : position;
}

static void add_decoder_output(WeftBmfReader *reader, WeftBlueprintNode *node, const Stream *stream,
                               size_t queue)
{
    if (stream->name == stream->identifier || starts_with(stream->identifier, "video:") ||
        starts_with(stream->identifier, "audio:"))
        add_media_link(reader, node, WEFT_OUTPUT, stream, queue);
    else
        weft_document_fault(&reader->document, stream->value,
                            "the decoder has no output '%s'\nhint: write video:%s or audio:%s",
                            stream->identifier, stream->name, stream->name);
}

static void add_unread_output(WeftBmfReader *reader, WeftBlueprintNode *node, Stream stream)
{
    stream.name = weft_arena_printf(&reader->blueprint->arena, "%s_video", stream.name);
    if (stream.name)
        add_link(reader, &node->ports[WEFT_OUTPUT], &stream, "", VIDEO_QUEUE);
    else
        reader->document.faults->out_of_memory = true;
}

static void read_outputs(WeftBmfReader *reader, WeftJsonValue list, WeftBlueprintNode *node)
{
    WeftJsonValue item;
    Stream stream;
    for (size_t i = 0; weft_document_next(list, i, &item); i++) {
        if (!read_stream(reader, item, &stream))
            continue;
        const size_t queue = output_queue(list.json, i);
        if (strcmp(node->type, WEFT_BMF_DECODER) == 0) {
            add_decoder_output(reader, node, &stream, queue);
            continue;
        }
        /* A filter's lone output is its first pad, whatever it carries. */
        const bool is_lone = json_array_size(list.json) == 1;
        const bool is_first_pad = is_lone && strcmp(node->type, WEFT_BMF_FILTER) == 0;
        if (is_lone && queue == AUDIO_QUEUE && !is_first_pad)
            add_unread_output(reader, node, stream);
        add_link(reader, &node->ports[WEFT_OUTPUT], &stream, "", is_first_pad ? 0 : queue);
    }
}

void weft_bmf_read_node_streams(WeftBmfReader *reader, WeftJsonValue written,
                                WeftBlueprintNode *node, const char *stem)
{
    WeftDocument *document = &reader->document;
    read_inputs(reader, weft_document_member(document, written, list_keys[WEFT_INPUT], JSON_ARRAY),
                node, stem);
    read_outputs(reader,
                 weft_document_member(document, written, list_keys[WEFT_OUTPUT], JSON_ARRAY), node);
}
