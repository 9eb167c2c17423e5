/* A source and a sink of video frames, for testing the nodes between them. */
#ifndef WEFT_TESTS_NODES_FRAMES_H
#define WEFT_TESTS_NODES_FRAMES_H

#include "graph/network.h"
#include "nodes/core/video.h"
#include "support/test.h"

typedef struct TestFrames {
    WeftFrame items[64];
    size_t count, next;
} TestFrames;

WeftVideoFormat test_video_format(const char *pixels, int32_t width, int32_t height);
/* Appends a frame in which every byte is `value`. */
WeftFrame *test_frames_append(TestFrames *frames, WeftVideoFormat format, uint8_t value,
                              int64_t time, int64_t duration);
void test_frames_release(TestFrames *frames);
/* Each frame as "first byte@time", or without times, as its first byte. The text is static. */
const char *test_frames_describe(const TestFrames *frames, bool with_times);

WeftNetwork *test_graph(uint32_t threads);
WeftStream *test_frames_send(WeftNetwork *graph, TestFrames *frames, WeftRational time_base);
/* Keeps the first output of `producer`. */
void test_frames_collect(WeftNetwork *graph, const WeftNode *producer, TestFrames *frames);

#endif
