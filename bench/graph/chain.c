/* Sends numbers through a chain of a module's relays, using only the public API. Prints the seconds
 * until the graph has started, the seconds that the packets then took, and the peak memory in KiB.
 */
#define _XOPEN_SOURCE 700

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft/graph.h>

static WeftError err;

static void check(WeftStatus status)
{
    if (status == WEFT_OK)
        return;
    (void)fprintf(stderr, "%s\n", err.message);
    exit(1);
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* getrusage() would count the peak of the process that started this one. */
static long peak_kib(void)
{
    FILE *file = fopen("/proc/self/status", "r");
    long peak = 0;
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            peak = strtol(line + 6, NULL, 10);
    if (!file || fclose(file) != 0 || !peak)
        check(weft_error(&err, WEFT_FAILED, "cannot read the peak memory"));
    return peak;
}

static WeftStatus count(void *user, WeftPacket *packet, WeftError *error)
{
    int64_t *next = user, value;
    const WeftStatus status = weft_packet_get_int(packet, &value, error);
    if (status == WEFT_OK && value != (*next)++)
        return weft_error(error, WEFT_FAILED, "a packet is out of order");
    return status;
}

static WeftGraph *start_chain(const char *module, long relays, uint32_t threads, int64_t *received)
{
    WeftGraph *graph;
    check(weft_graph_create(
        &(WeftGraphDesc){.struct_size = sizeof(WeftGraphDesc), .threads = threads}, &graph, &err));
    char from[24], to[24] = "s0";
    check(weft_graph_add_input(graph, to, NULL, &err));
    for (long i = 0; i < relays; i++) {
        (void)snprintf(from, sizeof from, "s%ld", i);
        (void)snprintf(to, sizeof to, "s%ld", i + 1);
        const WeftGraphNodeDesc node = {.struct_size = sizeof node,
                                        .type = "Relay",
                                        .inputs = from,
                                        .outputs = to,
                                        .module = module};
        check(weft_graph_add_node(graph, &node, &err));
    }
    check(weft_graph_add_callback(graph, to, count, received, &err));
    check(weft_graph_start(graph, &err));
    check(weft_graph_wait_idle(graph, WEFT_FOREVER, &err));
    return graph;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        (void)fprintf(stderr, "usage: %s MODULE RELAYS PACKETS THREADS\n", argv[0]);
        return 2;
    }
    const int64_t packets = strtoll(argv[3], NULL, 10);
    int64_t received = 0;
    const double begun = seconds();
    WeftGraph *graph = start_chain(argv[1], strtol(argv[2], NULL, 10),
                                   (uint32_t)strtoul(argv[4], NULL, 10), &received);
    const double started = seconds();
    for (int64_t i = 0; i < packets; i++)
        check(weft_graph_send(graph, "s0", weft_packet_int(i), i, &err));
    check(weft_graph_close_input(graph, NULL, &err));
    check(weft_graph_wait_done(graph, WEFT_FOREVER, &err));
    const double ended = seconds();
    weft_graph_destroy(graph);
    if (received != packets)
        check(weft_error(&err, WEFT_FAILED, "packets were lost"));

    printf("%.6f %.6f %ld\n", started - begun, ended - started, peak_kib());
    return 0;
}
