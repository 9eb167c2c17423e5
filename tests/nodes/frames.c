#include "nodes/frames.h"

#include <stdio.h>
#include <string.h>

WeftVideoFormat test_video_format(const char *pixels, int32_t width, int32_t height)
{
    return (WeftVideoFormat){.pixels = weft_format_find(pixels, NULL),
                             .width = width,
                             .height = height,
                             .colour = weft_colour_untagged(),
                             .aspect = {0, 1}};
}

WeftFrame *test_frames_append(TestFrames *frames, WeftVideoFormat format, uint8_t value,
                              int64_t time, int64_t duration)
{
    WeftError err;
    WeftFramePool *pool;
    WeftFrame *frame = &frames->items[frames->count++];
    assert_ok(weft_frame_pool_create(&format, &pool, &err), &err);
    assert_ok(weft_frame_pool_get(pool, WEFT_ALL_PLANES, frame, &err), &err);
    weft_frame_pool_destroy(pool);
    for (int i = 0; i < format.pixels->planes; i++)
        for (int32_t y = 0; y < weft_format_plane_height(format.pixels, i, format.height); y++)
            memset(frame->planes[i].data + y * frame->planes[i].stride, value,
                   weft_format_row_bytes(format.pixels, i, format.width));
    frame->time = time;
    frame->duration = duration;
    return frame;
}

void test_frames_release(TestFrames *frames)
{
    while (frames->count)
        weft_frame_release(&frames->items[--frames->count]);
    frames->next = 0;
}

const char *test_frames_describe(const TestFrames *frames, bool with_times)
{
    static char text[2048];
    size_t at = 0;
    text[0] = '\0';
    for (size_t i = 0; i < frames->count; i++) {
        const WeftFrame *frame = &frames->items[i];
        at += snprintf(text + at, sizeof text - at, "%s%d", i ? " " : "", *frame->planes[0].data);
        if (with_times)
            at += snprintf(text + at, sizeof text - at, "@%d", (int)frame->time);
    }
    return text;
}

WeftNetwork *test_graph(uint32_t threads)
{
    WeftError err;
    WeftNetwork *graph;
    assert_ok(weft_network_create(&(WeftNetworkDesc){.threads = threads}, &graph, &err), &err);
    return graph;
}

static WeftStatus send_frame(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    TestFrames *frames = self;
    if (frames->next == frames->count) {
        weft_node_finish(node);
        return WEFT_OK;
    }
    WeftFrame frame;
    weft_frame_ref(&frame, &frames->items[frames->next++]);
    return weft_video_emit(node, 0, &frame, err);
}

WeftStream *test_frames_send(WeftNetwork *graph, TestFrames *frames, WeftRational time_base)
{
    static const WeftNodeClass kind = {.name = "send", .process = send_frame};
    const WeftStreamDesc output = {.type = &weft_video_packet, .time_base = time_base};
    const WeftNodeDesc desc = {
        .kind = &kind, .self = frames, .outputs = &output, .output_count = 1};
    WeftError err;
    WeftNode *node;
    frames->next = 0;
    assert_ok(weft_network_add(graph, &desc, &node, &err), &err);
    return weft_node_output(node, 0);
}

static WeftStatus keep_frame(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)node;
    TestFrames *frames = self;
    if (frames->count == WEFT_COUNT(frames->items))
        return weft_fail(err, WEFT_FAILED, "too many frames");
    weft_frame_ref(&frames->items[frames->count++], weft_video_frame(step->packet));
    return WEFT_OK;
}

void test_frames_collect(WeftNetwork *graph, const WeftNode *producer, TestFrames *frames)
{
    static const WeftNodeClass kind = {.name = "collect", .process = keep_frame};
    WeftStream *input = weft_node_output(producer, 0);
    const WeftNodeDesc desc = {.kind = &kind, .self = frames, .inputs = &input, .input_count = 1};
    WeftError err;
    assert_ok(weft_network_add(graph, &desc, NULL, &err), &err);
}
