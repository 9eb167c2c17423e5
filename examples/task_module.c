/* A task module with a configuration input and a data input, in one of BMF's graphs.
 *
 * The words are sent before the greeting that they need, so the module leaves them in their queue
 * until it has one. Prints "Hello, Ada" and "Hello, Grace". */
#include <stdio.h>
#include <weft/weft.h>

enum { CONFIGURATION, DATA };

typedef struct Greeter {
    WeftPacket *greeting;
} Greeter;

static WeftStatus configure(WeftTask *task, Greeter *greeter, WeftError *err)
{
    for (WeftPacket *packet; (packet = weft_task_take(task, CONFIGURATION));) {
        if (!weft_packet_is_eof(packet)) {
            weft_packet_unref(greeter->greeting);
            greeter->greeting = weft_packet_ref(packet);
        } else if (!greeter->greeting) {
            return weft_error(err, WEFT_INVALID, "the configuration ended with no greeting");
        }
    }
    return WEFT_OK;
}

static WeftStatus greet(WeftTask *task, const Greeter *greeter, WeftPacket *packet, WeftError *err)
{
    const char *greeting = NULL, *name = NULL;
    WeftStatus status = weft_packet_get_text(greeter->greeting, &greeting, err);
    if (status == WEFT_OK)
        status = weft_packet_get_text(packet, &name, err);
    if (status != WEFT_OK)
        return status;
    char line[256];
    (void)snprintf(line, sizeof line, "%s, %s", greeting, name);
    return weft_task_put(task, 0, weft_packet_text(line), weft_packet_time(packet), err);
}

static WeftStatus process(WeftTask *task, void *state, WeftError *err)
{
    Greeter *greeter = state;
    WeftStatus status = configure(task, greeter, err);
    while (status == WEFT_OK && greeter->greeting && weft_task_peek(task, DATA)) {
        WeftPacket *packet = weft_task_take(task, DATA);
        status = weft_packet_is_eof(packet) ? WEFT_END : greet(task, greeter, packet, err);
    }
    return status;
}

static void close_greeter(WeftTask *task, void *state)
{
    (void)task;
    weft_packet_unref(((Greeter *)state)->greeting);
}

static const WeftTaskTypeDesc greeter_type = {.struct_size = sizeof greeter_type,
                                              .name = "greeter",
                                              .state_size = sizeof(Greeter),
                                              .process = process,
                                              .close = close_greeter};

static const char graph_text[] = "{\"mode\": \"Generator\","
                                 " \"input_streams\": [\"greeting\", \"names\"],"
                                 " \"output_streams\": [\"lines\"],"
                                 " \"nodes\": [{\"module_info\": {\"name\": \"greeter\"},"
                                 "              \"input_streams\": [\"greeting\", \"names\"],"
                                 "              \"output_streams\": [\"lines\"]}]}";

static WeftStatus run(WeftGraph *graph, WeftError *err)
{
    static const char *const messages[][2] = {
        {"names", "Ada"}, {"names", "Grace"}, {"greeting", "Hello"}};
    WeftPoller *lines = NULL;
    WeftStatus status = weft_graph_add_poller(graph, "lines", &lines, err);
    if (status == WEFT_OK)
        status = weft_graph_start(graph, err);
    for (size_t i = 0; i < sizeof messages / sizeof *messages && status == WEFT_OK; i++)
        status = weft_graph_send(graph, messages[i][0], weft_packet_text(messages[i][1]),
                                 WEFT_TIME_UNSET, err);
    if (status == WEFT_OK)
        status = weft_graph_close_input(graph, NULL, err);
    while (status == WEFT_OK) {
        WeftPacket *packet = NULL;
        const char *line = NULL;
        status = weft_poller_next(lines, WEFT_FOREVER, &packet, err);
        if (status == WEFT_OK)
            status = weft_packet_get_text(packet, &line, err);
        if (status == WEFT_OK)
            puts(line);
        weft_packet_unref(packet);
    }
    return status == WEFT_END ? weft_graph_wait_done(graph, WEFT_FOREVER, err) : status;
}

int main(void)
{
    WeftError err;
    WeftGraph *graph = NULL;
    WeftGraphDesc desc = {.struct_size = sizeof desc, .text = graph_text};
    WeftStatus status = weft_registry_create(&desc.registry, &err);
    if (status == WEFT_OK)
        status = weft_registry_add_task_type(desc.registry, &greeter_type, &err);
    if (status == WEFT_OK)
        status = weft_graph_create(&desc, &graph, &err);
    if (status == WEFT_OK)
        status = run(graph, &err);
    if (status != WEFT_OK)
        (void)fprintf(stderr, "%s\n", err.message);
    weft_graph_destroy(graph);
    weft_registry_destroy(desc.registry);
    return status == WEFT_OK ? 0 : 1;
}
