/* Ten strings through two relays. Build it with
 *     cc hello_graph.c $(pkg-config --cflags --libs frameweft) */
#include <stdio.h>
#include <weft/weft.h>

static const char relays[] =
    "input_stream: 'in'\n"
    "output_stream: 'out'\n"
    "node { calculator: 'PassThroughCalculator' input_stream: 'in' output_stream: 'middle' }\n"
    "node { calculator: 'PassThroughCalculator' input_stream: 'middle' output_stream: 'out' }\n";

static WeftStatus send_greetings(WeftGraph *graph, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (int64_t time = 0; time < 10 && status == WEFT_OK; time++)
        status = weft_graph_send(graph, "in", weft_packet_text("Hello, world!"), time, err);
    return status == WEFT_OK ? weft_graph_close_input(graph, "in", err) : status;
}

static WeftStatus print_results(WeftPoller *poller, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    while (status == WEFT_OK) {
        WeftPacket *packet = NULL;
        const char *text = NULL;
        status = weft_poller_next(poller, WEFT_FOREVER, &packet, err);
        if (status == WEFT_OK)
            status = weft_packet_get_text(packet, &text, err);
        if (status == WEFT_OK)
            printf("%d: %s\n", (int)weft_packet_time(packet), text);
        weft_packet_unref(packet);
    }
    return status == WEFT_END ? WEFT_OK : status;
}

int main(void)
{
    const WeftGraphDesc desc = {.struct_size = sizeof desc, .text = relays};
    WeftGraph *graph = NULL;
    WeftPoller *poller = NULL;
    WeftError err;

    WeftStatus status = weft_graph_create(&desc, &graph, &err);
    if (status == WEFT_OK)
        status = weft_graph_add_poller(graph, "out", &poller, &err);
    if (status == WEFT_OK)
        status = weft_graph_start(graph, &err);
    if (status == WEFT_OK)
        status = send_greetings(graph, &err);
    if (status == WEFT_OK)
        status = print_results(poller, &err);
    if (status == WEFT_OK)
        status = weft_graph_wait_done(graph, WEFT_FOREVER, &err);
    weft_graph_destroy(graph);

    if (status != WEFT_OK)
        (void)fprintf(stderr, "%s\n", err.message);
    return status != WEFT_OK;
}
