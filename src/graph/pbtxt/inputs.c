/* How a node takes its inputs: stream handlers, sync sets and back edges. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "graph/pbtxt/config.h"

#define DEFAULT_OPTIONS "[mediapipe.DefaultInputStreamHandlerOptions.ext]"
#define FIXED_SIZE_OPTIONS "[mediapipe.FixedSizeInputStreamHandlerOptions.ext]"
#define SYNC_SET_OPTIONS "[mediapipe.SyncSetInputStreamHandlerOptions.ext]"

/* A batch only delays calls, so its size is accepted and unused. */
static const WeftPbRule default_rules[] = {{.name = "batch_size", .type = WEFT_PB_TYPE_INT32}, {0}};

static const WeftPbRule fixed_size_rules[] = {
    {.name = "trigger_queue_size", .type = WEFT_PB_TYPE_INT32},
    {.name = "target_queue_size", .type = WEFT_PB_TYPE_INT32},
    {.name = "fixed_min_size", .type = WEFT_PB_TYPE_BOOL},
    {0},
};

static const WeftPbRule set_rules[] = {
    {.name = "tag_index", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {0},
};

static const WeftPbRule sync_set_rules[] = {
    {.name = "sync_set", .repeated = true, .fields = set_rules},
    {0},
};

static const WeftPbRule option_rules[] = {
    {.name = DEFAULT_OPTIONS, .fields = default_rules},
    {.name = FIXED_SIZE_OPTIONS, .fields = fixed_size_rules},
    {.name = SYNC_SET_OPTIONS, .fields = sync_set_rules},
    {0},
};

const WeftPbRule weft_pb_input_handler_rules[] = {
    {.name = "input_stream_handler", .type = WEFT_PB_TYPE_STRING},
    {.name = "options", .fields = option_rules},
    {0},
};

const WeftPbRule weft_pb_output_handler_rules[] = {
    {.name = "output_stream_handler", .type = WEFT_PB_TYPE_STRING},
    {.name = "input_side_packet", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {.name = "options"},
    {0},
};

static const char *const handler_names[] = {
    [WEFT_HANDLER_DEFAULT] = "DefaultInputStreamHandler",
    [WEFT_HANDLER_IMMEDIATE] = "ImmediateInputStreamHandler",
    [WEFT_HANDLER_SYNC_SETS] = "SyncSetInputStreamHandler",
    [WEFT_HANDLER_FIXED_SIZE] = "FixedSizeInputStreamHandler",
    [WEFT_HANDLER_MUX] = "MuxInputStreamHandler",
};

static WeftHandlerKind find_handler(const WeftPbField *name, WeftFaults *faults)
{
    for (size_t kind = WEFT_HANDLER_DEFAULT; kind < WEFT_COUNT(handler_names); kind++)
        if (strcmp(name->text, handler_names[kind]) == 0)
            return (WeftHandlerKind)kind;
    weft_faults_add(
        faults, name->value_place,
        "the input stream handler '%s' is not supported\nhint: use %s, %s, %s, %s or %s",
        name->text, handler_names[WEFT_HANDLER_DEFAULT], handler_names[WEFT_HANDLER_IMMEDIATE],
        handler_names[WEFT_HANDLER_SYNC_SETS], handler_names[WEFT_HANDLER_FIXED_SIZE],
        handler_names[WEFT_HANDLER_MUX]);
    return WEFT_HANDLER_UNSTATED;
}

static const WeftPbField *handler_options(const WeftPbField *config, const char *extension)
{
    return weft_pb_get(weft_pb_get(config, "options"), extension);
}

static WeftHandler read_fixed_size(const WeftPbField *config, WeftFaults *faults)
{
    const WeftPbField *options = handler_options(config, FIXED_SIZE_OPTIONS);
    const int32_t trigger = weft_pb_get_int(options, "trigger_queue_size", 2);
    const int32_t target = weft_pb_get_int(options, "target_queue_size", 1);
    if (target < 1 || trigger < target) {
        weft_faults_add(faults, options->place,
                        "target_queue_size is %" PRId32 " and trigger_queue_size is %" PRId32 "\n"
                        "hint: the target must be from 1 to the trigger",
                        target, trigger);
        return (WeftHandler){0};
    }
    return (WeftHandler){.kind = WEFT_HANDLER_FIXED_SIZE,
                         .trigger_size = (uint32_t)trigger,
                         .target_size = (uint32_t)target,
                         .fixed_min_size = weft_pb_get_bool(options, "fixed_min_size")};
}

WeftHandler weft_pb_input_handler(const WeftPbField *config, WeftFaults *faults)
{
    const WeftPbField *name = weft_pb_get(config, "input_stream_handler");
    const WeftHandlerKind kind = name ? find_handler(name, faults) : WEFT_HANDLER_UNSTATED;
    return kind == WEFT_HANDLER_FIXED_SIZE ? read_fixed_size(config, faults)
                                           : (WeftHandler){.kind = kind};
}

void weft_pb_check_output_handler(const WeftPbField *config, WeftFaults *faults)
{
    const WeftPbField *name = weft_pb_get(config, "output_stream_handler");
    if (name && strcmp(name->text, "InOrderOutputStreamHandler") != 0)
        weft_faults_add(faults, name->value_place,
                        "the output stream handler '%s' is not supported\n"
                        "hint: there is only InOrderOutputStreamHandler, which is the default",
                        name->text);
}

/* The input that "TAG", "TAG:index", ":index" or "" means. */
static WeftLink *find_input(WeftBlueprintNode *node, const char *text, WeftPlace place,
                            WeftFaults *faults)
{
    const size_t tag_size = strcspn(text, ":");
    const char *digits = text[tag_size] ? text + tag_size + 1 : "0";
    const bool numeric = *digits && !digits[strspn(digits, "0123456789")];
    const WeftLinks *inputs = &node->ports[WEFT_INPUT];
    const WeftLink *like = NULL;
    for (size_t i = 0; i < inputs->count; i++) {
        WeftLink *link = &inputs->items[i];
        if (numeric && strncmp(link->tag, text, tag_size) == 0 && !link->tag[tag_size] &&
            link->index == strtoull(digits, NULL, 10))
            return link;
        if (!like || strcmp(link->name, text) == 0)
            like = link;
    }
    if (like)
        weft_faults_add(faults, place,
                        "%s has no input '%s'\n"
                        "hint: tag_index names a port; that of the stream '%s' is \"%s:%" PRIu32
                        "\"",
                        node->type, text, like->name, like->tag, like->index);
    else
        weft_faults_add(faults, place, "%s has no input '%s', nor any other", node->type, text);
    return NULL;
}

void weft_pb_mark_sync_sets(const WeftPbField *config, WeftBlueprintNode *node, WeftFaults *faults)
{
    uint32_t number = 0;
    WEFT_PB_EACH (set, handler_options(config, SYNC_SET_OPTIONS), "sync_set") {
        number++;
        if (!set->fields)
            weft_faults_add(faults, set->place,
                            "this sync_set is empty\nhint: give it a tag_index");
        WEFT_PB_EACH (port, set, "tag_index") {
            WeftLink *link = find_input(node, port->text, port->value_place, faults);
            if (link && link->sync_set)
                weft_faults_add(faults, port->value_place,
                                "the input '%s' of %s is already in a sync_set", port->text,
                                node->type);
            else if (link)
                link->sync_set = number;
        }
    }
}

void weft_pb_mark_back_edges(const WeftPbField *written, WeftBlueprintNode *node,
                             WeftFaults *faults)
{
    WEFT_PB_EACH (info, written, "input_stream_info") {
        const WeftPbField *port = weft_pb_get(info, "tag_index");
        WeftLink *link = port ? find_input(node, port->text, port->value_place, faults)
                              : find_input(node, "", info->place, faults);
        if (link && weft_pb_get_bool(info, "back_edge"))
            link->back_edge = true;
    }
}
