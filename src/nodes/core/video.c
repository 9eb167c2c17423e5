#include "nodes/core/video.h"

static void release(void *payload)
{
    weft_frame_release(payload);
}

static WeftTiming timing_of(const void *payload)
{
    const WeftFrame *frame = payload;
    return (WeftTiming){frame->time, frame->duration};
}

static bool retime(void *to, const void *from, WeftTiming timing)
{
    WeftFrame frame = {0};
    weft_frame_ref(&frame, from);
    frame.time = timing.time;
    frame.duration = timing.duration;
    *(WeftFrame *)to = frame;
    return true;
}

static void describe(const void *payload, WeftText *text)
{
    char format[128];
    weft_video_format_describe(&((const WeftFrame *)payload)->format, format, sizeof format);
    weft_text_printf(text, "<video %s>", format);
}

const WeftPacketType weft_video_packet = {.name = "video",
                                          .payload_size = sizeof(WeftFrame),
                                          .release = release,
                                          .timing = timing_of,
                                          .retime = retime,
                                          .describe = describe};

const WeftFrame *weft_video_frame(const WeftPacket *packet)
{
    return packet && packet->type == &weft_video_packet ? packet->payload : NULL;
}

WeftStatus weft_video_emit(WeftNode *node, size_t output, WeftFrame *frame, WeftError *err)
{
    const int64_t key = weft_node_next_key(node, output, frame->time);
    WeftPacket *packet =
        weft_packet_create(&weft_video_packet, frame, key, weft_frame_bytes(frame));
    *frame = (WeftFrame){0};
    return weft_node_emit(node, output, packet, err);
}
