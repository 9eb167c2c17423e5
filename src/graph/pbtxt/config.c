/* MediaPipe's CalculatorGraphConfig to a blueprint. The tables have every field of that message;
 * those that nothing here reads cannot change a result. */
#include "graph/pbtxt/config.h"

#include <string.h>

static const WeftPbRule stream_info_rules[] = {
    {.name = "tag_index", .type = WEFT_PB_TYPE_STRING},
    {.name = "back_edge", .type = WEFT_PB_TYPE_BOOL},
    {0},
};

static const WeftPbRule node_rules[] = {
    {.name = "calculator", .type = WEFT_PB_TYPE_STRING},
    {.name = "input_stream", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {.name = "output_stream", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {.name = "input_side_packet", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {.name = "output_side_packet", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {.name = "external_input", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {.name = "name", .type = WEFT_PB_TYPE_STRING},
    {.name = "module", .type = WEFT_PB_TYPE_STRING},
    {.name = "options", .type = WEFT_PB_TYPE_MESSAGE_OR_STRING},
    {.name = "node_options", .repeated = true},
    {.name = "input_stream_handler", .fields = weft_pb_input_handler_rules},
    {.name = "output_stream_handler", .fields = weft_pb_output_handler_rules},
    {.name = "input_stream_info", .repeated = true, .fields = stream_info_rules},
    {.name = "source_layer", .type = WEFT_PB_TYPE_INT32},
    {.name = "buffer_size_hint", .type = WEFT_PB_TYPE_INT32},
    {.name = "executor", .type = WEFT_PB_TYPE_STRING},
    {.name = "profiler_config"},
    {.name = "max_in_flight", .type = WEFT_PB_TYPE_INT32},
    {.name = "option_value", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {0},
};

#define POOL_OPTIONS "[mediapipe.ThreadPoolExecutorOptions.ext]"

static const WeftPbRule executor_rules[] = {
    {.name = "name", .type = WEFT_PB_TYPE_STRING},
    {.name = "type", .type = WEFT_PB_TYPE_STRING},
    {.name = "options"},
    {0},
};

static const WeftPbRule graph_rules[] = {
    {.name = "node", .repeated = true, .fields = node_rules},
    {.name = "input_stream", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {.name = "output_stream", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {.name = "input_side_packet", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {.name = "output_side_packet", .type = WEFT_PB_TYPE_STRING, .repeated = true},
    {.name = "type", .type = WEFT_PB_TYPE_STRING},
    {.name = "package", .type = WEFT_PB_TYPE_STRING},
    {.name = "num_threads", .type = WEFT_PB_TYPE_INT32},
    {.name = "max_queue_size", .type = WEFT_PB_TYPE_INT32},
    {.name = "report_deadlock", .type = WEFT_PB_TYPE_BOOL},
    {.name = "input_stream_handler", .fields = weft_pb_input_handler_rules},
    {.name = "output_stream_handler", .fields = weft_pb_output_handler_rules},
    {.name = "executor", .repeated = true, .fields = executor_rules},
    {.name = "profiler_config"},
    {.name = "runtime_info"},
    {.name = "options"},
    {.name = "graph_options", .repeated = true},
    {.name = "packet_factory",
     .repeated = true,
     .refusal = "use a node with an output_side_packet, such as ConstantSidePacketCalculator"},
    {.name = "packet_generator",
     .repeated = true,
     .refusal = "use a node with an output_side_packet, such as ConstantSidePacketCalculator"},
    {.name = "status_handler",
     .repeated = true,
     .refusal = "take the run's status from weft_graph_wait_done()"},
    {0},
};

static const struct {
    const char *name;
    WeftPortKind kind;
} port_fields[] = {
    {"input_stream", WEFT_INPUT},           {"output_stream", WEFT_OUTPUT},
    {"input_side_packet", WEFT_SIDE_INPUT}, {"output_side_packet", WEFT_SIDE_OUTPUT},
    {"external_input", WEFT_SIDE_INPUT},
};

typedef struct Reader {
    WeftBlueprint *blueprint;
    WeftFaults *faults;
    const WeftPbField *handler; /* The graph's input_stream_handler, or NULL. */
    bool has_forwards;
} Reader;

static const char *keep_string(Reader *r, const WeftPbField *message, const char *name)
{
    const char *text = weft_pb_get_string(message, name);
    const char *copy = text ? weft_arena_string(&r->blueprint->arena, text, strlen(text)) : NULL;
    r->faults->out_of_memory |= text && !copy;
    return copy;
}

static void read_ports(Reader *r, const WeftPbField *message, WeftLinks ports[WEFT_PORT_KINDS])
{
    for (size_t i = 0; i < WEFT_COUNT(port_fields); i++) {
        WEFT_PB_EACH (field, message, port_fields[i].name) {
            weft_links_parse(r->blueprint, &ports[port_fields[i].kind], field->text,
                             field->value_place, r->faults);
        }
    }
}

static void read_handlers(Reader *r, const WeftPbField *written, WeftBlueprintNode *node)
{
    const WeftPbField *config = weft_pb_get(written, "input_stream_handler");
    /* As in MediaPipe, the graph's handler counts as the node's own, and so beats its contract. */
    node->handler = config ? weft_pb_input_handler(config, r->faults) : r->blueprint->handler;
    if (node->handler.kind == WEFT_HANDLER_SYNC_SETS)
        weft_pb_mark_sync_sets(config ? config : r->handler, node, r->faults);
    weft_pb_mark_back_edges(written, node, r->faults);
    weft_pb_check_output_handler(weft_pb_get(written, "output_stream_handler"), r->faults);
}

static void read_node(Reader *r, const WeftPbField *written)
{
    const char *type = weft_pb_get_string(written, "calculator");
    if (!type) {
        weft_faults_add(r->faults, written->value_place,
                        "this node has no calculator\n"
                        "hint: name its type, as in calculator: \"PassThroughCalculator\"");
        return;
    }
    /* The items of a list share one name, so each goes by its own brace. */
    WeftBlueprintNode *node = weft_blueprint_add_node(
        r->blueprint, type, written->listed ? written->value_place : written->place);
    if (!node) {
        r->faults->out_of_memory = true;
        return;
    }
    node->name = keep_string(r, written, "name");
    node->module = keep_string(r, written, "module");
    node->option_text = keep_string(r, written, "options");
    node->options = weft_pb_options(written, "node_options", r->faults);
    node->forwards = weft_pb_forwards(written, &r->blueprint->arena, r->faults);
    r->has_forwards |= node->forwards != NULL;
    read_ports(r, written, node->ports);
    read_handlers(r, written, node);

    if (r->blueprint->max_queue_size > 0)
        r->blueprint->max_queue_size =
            WEFT_MAX(r->blueprint->max_queue_size, weft_pb_get_int(written, "buffer_size_hint", 0));
    const WeftPbField *layer = weft_pb_get(written, "source_layer");
    if (layer && layer->integer != 0 && node->ports[WEFT_INPUT].count == 0)
        weft_faults_add(r->faults, layer->place,
                        "'source_layer' is not supported: sources run side by side\n"
                        "hint: to hold one back, give it a side packet that another sets in close");
}

static uint32_t read_threads(const WeftPbField *graph)
{
    int32_t threads = weft_pb_get_int(graph, "num_threads", 0);
    WEFT_PB_EACH (executor, graph, "executor") {
        const WeftPbField *pool = weft_pb_get(weft_pb_get(executor, "options"), POOL_OPTIONS);
        if (!weft_pb_get_string(executor, "name"))
            threads = weft_pb_get_int(pool, "num_threads", threads);
    }
    return (uint32_t)WEFT_MAX(threads, 0);
}

static void read_graph(Reader *r, const WeftPbField *graph)
{
    WeftBlueprint *blueprint = r->blueprint;
    blueprint->type = keep_string(r, graph, "type");
    blueprint->threads = read_threads(graph);
    blueprint->report_deadlock = weft_pb_get_bool(graph, "report_deadlock");
    const WeftPbField *limit = weft_pb_get(graph, "max_queue_size");
    if (limit && limit->integer < -1)
        weft_faults_add(r->faults, limit->value_place,
                        "max_queue_size is %s\nhint: give a number of packets, or -1 for no limit",
                        limit->text);
    else if (limit)
        blueprint->max_queue_size = (int32_t)limit->integer;
    r->handler = weft_pb_get(graph, "input_stream_handler");
    blueprint->handler = weft_pb_input_handler(r->handler, r->faults);
    weft_pb_check_output_handler(weft_pb_get(graph, "output_stream_handler"), r->faults);
    read_ports(r, graph, blueprint->ports);
    WEFT_PB_EACH (node, graph, "node") {
        read_node(r, node);
    }
    if (r->has_forwards)
        blueprint->options = weft_pb_options(graph, "graph_options", r->faults);
}

bool weft_pbtxt_read(const char *text, WeftBlueprint *blueprint, WeftFaults *faults)
{
    WeftArena arena = {0};
    WeftPbField graph;
    const bool parsed = weft_pb_parse(text, blueprint->path, &arena, &graph, faults);
    if (parsed) {
        weft_pb_conform(&graph, "a graph", graph_rules, faults);
        read_graph(&(Reader){.blueprint = blueprint, .faults = faults}, &graph);
    }
    weft_arena_release(&arena);
    return parsed && !faults->out_of_memory;
}
