/* This uses a graph and not a job because a graph can tell when it is idle. So a filter that holds
 * a frame back is an error, where a wait for its result would never end. */
#include "chain.h"

#include <stdio.h>
#include <string.h>

void weft_host_say(const char *label, const char *message)
{
    (void)fprintf(stderr, "%s: %s\n", label, message);
}

static void log_message(void *user, WeftLogLevel level, const char *message)
{
    const WeftHostChain *chain = user;
    if (level <= WEFT_LOG_INFO)
        weft_host_say(chain->label, message);
}

static WeftStatus keep_result(void *user, WeftPacket *packet, WeftError *err)
{
    WeftHostChain *chain = user;
    if (chain->result)
        return weft_error(err, WEFT_UNSUPPORTED,
                          "'%s' makes several frames of one, and the host takes only one",
                          chain->filters.text);
    chain->result = weft_packet_ref(packet);
    return WEFT_OK;
}

static WeftStatus start(WeftHostChain *chain, WeftError *err)
{
    const WeftDeviceDesc device = {.struct_size = sizeof device,
                                   .name = chain->device_name,
                                   .log = log_message,
                                   .log_user = chain};
    WeftStatus status = chain->device ? WEFT_OK : weft_device_open(&device, &chain->device, err);
    if (status != WEFT_OK)
        return status;
    /* One frame is under way at a time, and the device has threads of its own for the pixels. */
    const WeftGraphDesc graph = {.struct_size = sizeof graph,
                                 .shared_device = chain->device,
                                 .threads = 1,
                                 .log = log_message,
                                 .log_user = chain};
    status = weft_graph_create(&graph, &chain->graph, err);
    if (status == WEFT_OK && chain->steps.count == 0)
        status = weft_host_steps_read(&chain->filters, &chain->steps, err);
    if (status == WEFT_OK)
        status = weft_host_steps_add(chain->graph, &chain->steps, err);
    if (status == WEFT_OK)
        status = weft_graph_add_callback(chain->graph, WEFT_HOST_OUTPUT, keep_result, chain, err);
    return status == WEFT_OK ? weft_graph_start(chain->graph, err) : status;
}

/* The host's memory is not lent, since a filter may keep a frame to look at later. */
static WeftStatus send_copy(WeftHostChain *chain, const char *pixels, size_t stride, int64_t time,
                            WeftError *err)
{
    WeftVideo video = {.struct_size = sizeof video,
                       .format = chain->filters.format,
                       .width = chain->width,
                       .height = chain->height};
    WeftPacket *packet;
    const WeftStatus status = weft_packet_new_video(&video, &packet, err);
    if (status != WEFT_OK)
        return status;
    for (int32_t y = 0; y < video.height; y++) {
        char *row = (char *)video.planes[0] + y * video.strides[0];
        if (pixels)
            memcpy(row, pixels + (size_t)y * stride, video.row_bytes[0]);
        else
            memset(row, 0, video.row_bytes[0]);
    }
    return weft_graph_send(chain->graph, WEFT_HOST_INPUT, packet, time, err);
}

static void drop_result(WeftHostChain *chain)
{
    weft_packet_unref(chain->result);
    chain->result = NULL;
}

WeftStatus weft_host_chain_apply(WeftHostChain *chain, const void *pixels, size_t stride,
                                 int64_t time, WeftVideo *out)
{
    WeftError *err = &chain->failure;
    if (err->status != WEFT_OK)
        return err->status;
    drop_result(chain);
    WeftStatus status = chain->graph ? WEFT_OK : start(chain, err);
    if (status == WEFT_OK)
        status = send_copy(chain, pixels, stride, time, err);
    if (status == WEFT_OK)
        status = weft_graph_wait_idle(chain->graph, WEFT_FOREVER, err);
    if (status == WEFT_OK && !chain->result)
        status = weft_error(err, WEFT_UNSUPPORTED,
                            "'%s' waits for a later frame, and the host needs each result at once",
                            chain->filters.text);
    *out = (WeftVideo){.struct_size = sizeof *out};
    if (status == WEFT_OK)
        status = weft_packet_get_video(chain->result, out, err);
    return err->status = status;
}

/* A running filter refuses a table of another length, which a new one may take. */
static bool could_start(const WeftHostChain *chain)
{
    const WeftGraphDesc desc = {.struct_size = sizeof desc, .shared_device = chain->device};
    WeftHostSteps steps;
    WeftGraph *graph = NULL;
    WeftError err;
    const bool is_sound = weft_host_steps_read(&chain->filters, &steps, &err) == WEFT_OK &&
                          weft_graph_create(&desc, &graph, &err) == WEFT_OK &&
                          weft_host_steps_add(graph, &steps, &err) == WEFT_OK &&
                          weft_graph_check(graph, &err) == WEFT_OK;
    weft_graph_destroy(graph);
    weft_host_steps_release(&steps);
    return is_sound;
}

void weft_host_chain_change(WeftHostChain *chain, const WeftHostFilters *filters)
{
    WeftHostSteps was = chain->steps;
    WeftError err, refusal = {0};
    chain->filters = *filters;
    bool runs_on = weft_host_steps_read(filters, &chain->steps, &err) == WEFT_OK && chain->graph &&
                   chain->failure.status == WEFT_OK &&
                   weft_host_steps_change(chain->graph, &was, &chain->steps, &refusal);
    weft_host_steps_release(&was);
    if (refusal.status != WEFT_OK && could_start(chain)) {
        weft_host_steps_release(&chain->steps);
        refusal.status = WEFT_OK;
        runs_on = false;
    }
    /* A slider that is out of range has another bad value for each frame. */
    if (refusal.status != WEFT_OK && !chain->has_told_refusal)
        (void)fprintf(stderr, "%s: %s; it keeps its last value\n", chain->label, refusal.message);
    chain->has_told_refusal = refusal.status != WEFT_OK;
    if (!runs_on)
        weft_host_chain_reset(chain);
}

void weft_host_chain_reset(WeftHostChain *chain)
{
    weft_graph_destroy(chain->graph);
    chain->graph = NULL;
    drop_result(chain);
    chain->failure.status = WEFT_OK;
}

void weft_host_chain_close(WeftHostChain *chain)
{
    weft_host_chain_reset(chain);
    weft_host_steps_release(&chain->steps);
    weft_device_destroy(chain->device);
    chain->device = NULL;
}
