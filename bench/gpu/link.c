/* Frames from host memory through a kernel node and back, beside the link's own rate.
 *
 * The least that a frame can take is the longest of: its upload at the link's rate up, its download
 * at the rate down, and both at the rate that the link has when it carries both at once. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nodes/core/video.h"
#include "nodes/kernel/card_pool.h"
#include "nodes/kernel/kernel_node.h"
#include "resident.h"

enum { WIDTH = 1920, HEIGHT = 1080, ROUNDS = 3, WARM_UP = 32 };
static const double TARGET = 0.8;

typedef struct Row {
    const char *from, *to;
} Row;

static const Row rows[] = {{"yuv444p", "rgba"}, {"yuv420p", "rgb24"}, {"rgba", "yuv420p"}};

typedef struct Flow {
    WeftFrame *frames; /* More than a cache holds. They are sent over and over. */
    size_t count, to_send, sent, received;
    int64_t start_ns, end_ns;
} Flow;

static WeftStatus send_frame(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    Flow *flow = self;
    WeftFrame frame;
    weft_frame_ref(&frame, &flow->frames[flow->sent % flow->count]);
    frame.time = (int64_t)flow->sent++;
    if (flow->sent == flow->to_send)
        weft_node_finish(node);
    return weft_video_emit(node, 0, &frame, err);
}

static WeftStatus receive_frame(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)node;
    Flow *flow = self;
    flow->end_ns = weft_clock_ns();
    if (++flow->received == WARM_UP)
        flow->start_ns = flow->end_ns;
    return weft_video_frame(step->packet)->planes[0].data
               ? WEFT_OK
               : weft_fail(err, WEFT_FAILED, "a result did not come back to the host");
}

static WeftStatus time_flow(WeftDevice *device, const WeftChain *chain, Flow *flow, double *seconds,
                            WeftError *err)
{
    static const WeftNodeClass source = {.name = "source", .process = send_frame};
    static const WeftNodeClass sink = {.name = "sink", .process = receive_frame};
    const WeftStreamDesc output = {.type = &weft_video_packet, .time_base = {1, 25}};
    WeftNetwork *network = NULL;
    WeftNode *node = NULL;
    WeftStream *stream = NULL;
    flow->sent = flow->received = 0;
    WeftStatus status =
        weft_network_create(&(WeftNetworkDesc){.threads = weft_core_count()}, &network, err);
    const WeftNodeDesc first = {
        .kind = &source, .self = flow, .outputs = &output, .output_count = 1};
    if (status == WEFT_OK)
        status = weft_network_add(network, &first, &node, err);
    const WeftKernelNodeDesc kernel = {.chain = chain, .device = device, .inputs = &stream};
    if (status == WEFT_OK) {
        stream = weft_node_output(node, 0);
        status = weft_kernel_node_add(network, &kernel, &node, err);
    }
    const WeftNodeDesc last = {.kind = &sink, .self = flow, .inputs = &stream, .input_count = 1};
    if (status == WEFT_OK) {
        stream = weft_node_output(node, 0);
        status = weft_network_add(network, &last, NULL, err);
    }
    if (status == WEFT_OK)
        status = weft_network_run(network, err);
    weft_network_destroy(network);
    *seconds = (double)(flow->end_ns - flow->start_ns) / 1e9 / (double)(flow->to_send - WARM_UP);
    return status;
}

static WeftStatus pin_plane(WeftDevice *device, const WeftVideoFormat *format, int plane,
                            const Flow *flow, WeftError *err)
{
    const WeftCardPoolDesc desc = {"source", WEFT_ON_HOST, format, plane};
    WeftCardPool *pool;
    WeftStatus status = weft_card_pool_create(device, &desc, &pool, err);
    for (size_t i = 0; i < flow->count && status == WEFT_OK; i++)
        status = weft_card_pool_get(pool, &flow->frames[i].planes[plane], err);
    weft_card_pool_destroy(pool);
    return status;
}

static WeftStatus make_frames(WeftDevice *device, const WeftVideoFormat *format, bool pinned,
                              const Flow *flow, WeftError *err)
{
    WeftFramePool *pool;
    WeftStatus status = weft_frame_pool_create(format, &pool, err);
    for (size_t i = 0; i < flow->count && status == WEFT_OK; i++)
        status = weft_frame_pool_get(pool, pinned ? 0 : WEFT_ALL_PLANES, &flow->frames[i], err);
    weft_frame_pool_destroy(pool);
    for (int p = 0; p < format->pixels->planes && status == WEFT_OK; p++) {
        status = pinned ? pin_plane(device, format, p, flow, err) : WEFT_OK;
        const size_t height = (size_t)weft_format_plane_height(format->pixels, p, format->height);
        for (size_t i = 0; i < flow->count && status == WEFT_OK; i++)
            memset(flow->frames[i].planes[p].data, (int)i + p,
                   (size_t)flow->frames[i].planes[p].stride * height);
    }
    return status;
}

static WeftVideoFormat full_hd(const char *pixels)
{
    return (WeftVideoFormat){.pixels = weft_format_find(pixels, NULL),
                             .width = WIDTH,
                             .height = HEIGHT,
                             .colour = weft_colour_untagged(),
                             .aspect = {0, 1}};
}

static WeftStatus run_row(WeftDevice *device, const Row *row, bool pinned, size_t bytes,
                          const double rates[], bool *met, WeftError *err)
{
    const WeftVideoFormat from = full_hd(row->from);
    const WeftVideoFormat to = full_hd(row->to);
    const WeftChain chain = {.inputs = &from, .input_count = 1, .output = &to, .output_why = ""};
    const size_t up = weft_frame_bytes(&(WeftFrame){.format = from});
    const size_t down = weft_frame_bytes(&(WeftFrame){.format = to});
    Flow flow = {.count = bytes / up + 1};
    flow.to_send = WARM_UP + 8 * flow.count;
    flow.frames = calloc(flow.count, sizeof *flow.frames);
    if (!flow.frames)
        return weft_fail_memory(err);
    WeftStatus status = make_frames(device, &from, pinned, &flow, err);
    double best = 1e9;
    for (int round = 0; round < ROUNDS && status == WEFT_OK; round++) {
        double seconds;
        status = time_flow(device, &chain, &flow, &seconds, err);
        best = WEFT_MIN(best, seconds);
    }
    for (size_t i = 0; i < flow.count; i++)
        weft_frame_release(&flow.frames[i]);
    free(flow.frames);
    const double one_way =
        WEFT_MAX((double)up / rates[WEFT_LINK_UP], (double)down / rates[WEFT_LINK_DOWN]);
    const double share = WEFT_MAX(one_way, (double)(up + down) / rates[WEFT_LINK_BOTH]) / best;
    *met &= share >= TARGET;
    if (status == WEFT_OK)
        printf("%-8s %-8s %-9s %9.1f %8.1f %8.1f %7.0f%%%s\n", row->from, row->to,
               pinned ? "pinned" : "ordinary", best * 1e6, (double)up / best / 1e9,
               (double)down / best / 1e9, 100 * share, share >= TARGET ? "" : "  below the target");
    return status;
}

int main(int argc, char **argv)
{
    const WeftDeviceDesc desc = {sizeof desc, .name = argc > 1 ? argv[1] : "vulkan"};
    const size_t bytes = (size_t)(argc > 2 ? strtoul(argv[2], NULL, 10) : 1024) << 20;
    WeftError err;
    WeftDevice *device;
    WeftStatus status = weft_device_open(&desc, &device, &err);
    if (status == WEFT_OK && (!weft_device_gpu(device) || bytes == 0))
        status = weft_fail(&err, WEFT_INVALID, "usage: bench_gpu_link [vulkan[:N] [MEBIBYTES]]");
    double rates[WEFT_LINK_BOTH + 1] = {0};
    for (WeftLink link = WEFT_LINK_UP; link <= WEFT_LINK_BOTH && status == WEFT_OK; link++)
        status = weft_resident_copy_rate(device, link, bytes, &rates[link], &err);
    if (status == WEFT_OK)
        printf("The link, in GB/s: %.1f up, %.1f down, %.1f both at once\n"
               "%-8s %-8s %-9s %9s %8s %8s %8s\n",
               rates[WEFT_LINK_UP] / 1e9, rates[WEFT_LINK_DOWN] / 1e9, rates[WEFT_LINK_BOTH] / 1e9,
               "from", "to", "source", "us/frame", "GB/s up", "down", "of link");
    bool met = true;
    for (size_t i = 0; i < 2 * WEFT_COUNT(rows) && status == WEFT_OK; i++)
        status = run_row(device, &rows[i / 2], i % 2, bytes, rates, &met, &err);
    weft_device_destroy(device);
    if (status != WEFT_OK)
        fprintf(stderr, "%s\n", err.message);
    return status != WEFT_OK || !met;
}
