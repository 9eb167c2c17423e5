/* AVFrames and AVPackets as the graph's packets. No pixel is copied in either direction. */
#include "nodes/ffmpeg/frames.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/mastering_display_metadata.h>

#include "media/transfer.h"

/* The structs around the data, so that tiny packets also fill a queue. */
enum { PACKET_OVERHEAD = 256 };

static const char storage_kind = 0, mark_kind = 0;

static void release_coded(void *payload)
{
    av_packet_free(payload);
}

static WeftTiming coded_timing(const void *payload)
{
    const AVPacket *coded = *(AVPacket *const *)payload;
    return (WeftTiming){coded->pts != AV_NOPTS_VALUE ? coded->pts : coded->dts, coded->duration};
}

static bool retime_coded(void *to, const void *from, WeftTiming timing)
{
    AVPacket *coded = *(AVPacket **)to = av_packet_clone(*(AVPacket *const *)from);
    if (!coded)
        return false;
    const int64_t shift = av_sat_sub64(timing.time, coded_timing(from).time);
    if (coded->pts != AV_NOPTS_VALUE)
        coded->pts = timing.time;
    if (coded->dts != AV_NOPTS_VALUE)
        coded->dts = av_sat_add64(coded->dts, shift);
    coded->duration = timing.duration;
    return true;
}

const WeftPacketType weft_av_coded_packet = {"coded", sizeof(AVPacket *), release_coded,
                                             coded_timing, .retime = retime_coded};

static void release_frame(void *payload)
{
    av_frame_free(payload);
}

static WeftTiming frame_timing(const void *payload)
{
    const AVFrame *frame = *(AVFrame *const *)payload;
    return (WeftTiming){frame->pts, weft_av_frame_duration(frame)};
}

static bool retime_frame(void *to, const void *from, WeftTiming timing)
{
    AVFrame *frame = *(AVFrame **)to = av_frame_clone(*(AVFrame *const *)from);
    if (!frame)
        return false;
    frame->pts = timing.time;
    weft_av_frame_set_duration(frame, timing.duration);
    return true;
}

static const WeftPacketType audio_packet = {"audio", sizeof(AVFrame *), release_frame, frame_timing,
                                            .retime = retime_frame};
static const WeftPacketType foreign_packet = {"foreign video", sizeof(AVFrame *), release_frame,
                                              frame_timing, .retime = retime_frame};

WeftStreamDesc weft_av_stream_desc(const WeftAvFormat *format)
{
    const WeftPacketType *type = format->kind == WEFT_AV_AUDIO ? &audio_packet
                                 : format->foreign             ? &foreign_packet
                                                               : &weft_video_packet;
    return (WeftStreamDesc){.type = type, .time_base = format->time_base};
}

size_t weft_av_frame_bytes(const AVFrame *frame)
{
    size_t bytes = PACKET_OVERHEAD;
    for (size_t i = 0; i < WEFT_COUNT(frame->buf) && frame->buf[i]; i++)
        bytes += frame->buf[i]->size;
    for (int i = 0; i < frame->nb_extended_buf; i++)
        bytes += frame->extended_buf[i]->size;
    return bytes;
}

static void free_stored_frame(void *object)
{
    AVFrame *frame = object;
    av_frame_free(&frame);
}

/* Takes `frame`, which may be NULL, even on failure. */
static WeftStorage *store(AVFrame *frame)
{
    WeftStorage *storage =
        frame ? weft_storage_create(&storage_kind, frame, free_stored_frame) : NULL;
    if (!storage)
        av_frame_free(&frame);
    return storage;
}

/* Of the content if that is stated, else of the display that it was mastered on. */
static double peak_nits(const AVFrame *frame)
{
    const AVFrameSideData *side = av_frame_get_side_data(frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
    const AVContentLightMetadata *content = side ? (const void *)side->data : NULL;
    if (content && side->size >= sizeof *content && content->MaxCLL)
        return content->MaxCLL;
    side = av_frame_get_side_data(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
    const AVMasteringDisplayMetadata *display = side ? (const void *)side->data : NULL;
    const bool stated = display && side->size >= sizeof *display && display->has_luminance;
    return stated ? av_q2d(display->max_luminance) : 0;
}

/* Apart from the pixels, which would otherwise stay alive behind every filter's result. */
static WeftStorage *store_properties(const AVFrame *frame)
{
    AVFrame *properties = av_frame_alloc();
    if (properties && av_frame_copy_props(properties, frame) < 0)
        av_frame_free(&properties);
    if (properties && weft_av_stand_in_of(properties))
        av_buffer_unref(&properties->opaque_ref);
    return store(properties);
}

/* A stand-in's mark goes through libavfilter as the frame's `opaque_ref`. */
static void release_mark(void *kind, uint8_t *mark)
{
    (void)kind;
    weft_storage_unref((WeftStorage *)(void *)mark);
}

/* Takes the reference, which may be NULL, even on failure. */
static int give_mark(AVFrame *frame, WeftStorage *mark)
{
    av_buffer_unref(&frame->opaque_ref);
    if (mark)
        frame->opaque_ref = av_buffer_create((uint8_t *)mark, 0, release_mark, (void *)&mark_kind,
                                             AV_BUFFER_FLAG_READONLY);
    if (frame->opaque_ref)
        return 0;
    weft_storage_unref(mark);
    return AVERROR(ENOMEM);
}

const WeftStandIn *weft_av_stand_in_of(const AVFrame *frame)
{
    const AVBufferRef *mark = frame->opaque_ref;
    return mark && av_buffer_get_opaque(mark) == &mark_kind
               ? weft_stand_in_of((const WeftStorage *)(const void *)mark->data)
               : NULL;
}

bool weft_av_states_peak(const WeftPacket *packet)
{
    const WeftFrame *ours = weft_video_frame(packet);
    return (ours ? ours->peak_nits : peak_nits(*(AVFrame *const *)packet->payload)) > 0;
}

bool weft_av_make_stand_in(WeftPacket *packet, const int64_t *needs, size_t need_count)
{
    if (packet->type == &weft_video_packet)
        return weft_stand_in_mark(packet->payload, needs, need_count);
    return give_mark(*(AVFrame **)packet->payload, weft_stand_in_create(NULL, needs, need_count)) >=
           0;
}

static bool is_aligned(const AVFrame *frame, const WeftFormat *pixels)
{
    uintptr_t bits = 0;
    for (int i = 0; i < pixels->planes; i++)
        bits |= (uintptr_t)frame->data[i] | (uintptr_t)frame->linesize[i];
    return bits % pixels->element_size == 0;
}

/* Brings a frame into our table and onto its elements' boundaries, where nearly all already are. */
static int make_native(AVFrame *frame, WeftAvScaler *scaler, WeftAvFormat *format)
{
    weft_av_video_read(frame, format);
    if (!format->video.pixels)
        return AVERROR(ENOSYS);
    if (!format->foreign && is_aligned(frame, format->video.pixels))
        return 0;

    AVFrame *other = av_frame_alloc();
    if (!other)
        return AVERROR(ENOMEM);
    int code;
    if (format->foreign) {
        weft_av_video_write(&format->video, format->foreign, other);
        weft_av_shape_set_pixels(other, av_get_pix_fmt(format->video.pixels->name));
        code = weft_av_scale(scaler, frame, other);
    } else { /* A frame that is shared gets copied. */
        code = av_frame_ref(other, frame);
        if (code >= 0)
            code = av_frame_make_writable(frame);
    }
    av_frame_free(&other);
    weft_av_video_read(frame, format);
    return code;
}

WeftStatus weft_av_frame_take(AVFrame *frame, WeftAvScaler *scaler, const char *name,
                              WeftFrame *out, WeftError *err)
{
    weft_av_frame_relabel(frame);
    if (frame->width > WEFT_MAX_SIDE || frame->height > WEFT_MAX_SIDE)
        return weft_fail(err, WEFT_UNSUPPORTED, "%s: a frame is %dx%d; a side may be at most %d",
                         name, frame->width, frame->height, WEFT_MAX_SIDE);
    WeftAvFormat format = {0};
    const int code = make_native(frame, scaler, &format);
    if (code == AVERROR(ENOMEM))
        return weft_fail_memory(err);
    if (code < 0)
        return weft_fail(err, WEFT_UNSUPPORTED, "%s: cannot convert frames from %s", name,
                         av_get_pix_fmt_name(frame->format));

    WeftFrame ours = {.format = format.video,
                      .time = frame->pts,
                      .duration = weft_av_frame_duration(frame),
                      .peak_nits = peak_nits(frame)};
    const bool has_extra = frame->nb_side_data || frame->metadata || weft_av_frame_is_key(frame);
    if (has_extra && !(ours.extra = store_properties(frame)))
        return weft_fail_memory(err);
    const WeftStandIn *stand_in = weft_av_stand_in_of(frame);
    if (stand_in && !weft_stand_in_mark(&ours, stand_in->needs, stand_in->need_count))
        return weft_fail_memory(err);

    AVFrame *kept = av_frame_alloc();
    WeftStorage *storage = store(kept);
    if (!storage) {
        weft_frame_release(&ours);
        return weft_fail_memory(err);
    }
    av_frame_move_ref(kept, frame);
    for (int i = 0; i < ours.format.pixels->planes; i++)
        ours.planes[i] = (WeftPlane){kept->data[i], kept->linesize[i], weft_storage_ref(storage)};
    weft_storage_unref(storage);
    *out = ours;
    return WEFT_OK;
}

WeftStatus weft_av_emit_frame(WeftNode *node, size_t output, AVFrame *frame, WeftAvScaler *scaler,
                              WeftError *err)
{
    const WeftPacketType *type = weft_stream_type(weft_node_output(node, output));
    if (type == &foreign_packet)
        weft_av_frame_relabel(frame);
    AVFrame *kept = NULL;
    WeftStatus status;
    if (type == &weft_video_packet) {
        WeftFrame ours;
        status = weft_av_frame_take(frame, scaler, weft_node_name(node), &ours, err);
        if (status == WEFT_OK)
            status = weft_video_emit(node, output, &ours, err);
    } else if ((kept = av_frame_alloc())) {
        av_frame_move_ref(kept, frame);
        const int64_t key = weft_node_next_key(node, output, kept->pts);
        const size_t bytes = weft_av_frame_bytes(kept);
        status = weft_node_emit(node, output, weft_packet_create(type, &kept, key, bytes), err);
    } else {
        status = weft_fail_memory(err);
    }
    av_frame_unref(frame);
    return status;
}

WeftStatus weft_av_emit_coded(WeftNode *node, size_t output, AVPacket *coded, size_t held,
                              WeftError *err)
{
    AVPacket *kept = av_packet_alloc();
    if (!kept) {
        av_packet_unref(coded);
        return weft_fail_memory(err);
    }
    av_packet_move_ref(kept, coded);
    const int64_t key = weft_node_next_key(node, output, kept->dts);
    const size_t bytes = PACKET_OVERHEAD + (size_t)kept->size + held;
    return weft_node_emit(node, output,
                          weft_packet_create(&weft_av_coded_packet, &kept, key, bytes), err);
}

const AVPacket *weft_av_coded_from(const WeftPacket *packet)
{
    return *(AVPacket *const *)packet->payload;
}

void weft_av_shift_packet(AVPacket *packet, int64_t ticks)
{
    if (packet->pts != AV_NOPTS_VALUE)
        packet->pts = av_sat_add64(packet->pts, ticks);
    if (packet->dts != AV_NOPTS_VALUE)
        packet->dts = av_sat_add64(packet->dts, ticks);
}

static void release_plane(void *storage, uint8_t *data)
{
    (void)data;
    weft_storage_unref(storage);
}

static int lend_planes(const WeftFrame *ours, AVFrame *frame)
{
    const WeftFormat *pixels = ours->format.pixels;
    for (int i = 0; i < pixels->planes; i++) {
        const WeftPlane *plane = &ours->planes[i];
        const ptrdiff_t last_row =
            plane->stride * (weft_format_plane_height(pixels, i, ours->format.height) - 1);
        const size_t size =
            (size_t)llabs(last_row) + weft_format_row_bytes(pixels, i, ours->format.width);
        frame->buf[i] = av_buffer_create(plane->data + WEFT_MIN(last_row, 0), size, release_plane,
                                         plane->storage, AV_BUFFER_FLAG_READONLY);
        if (!frame->buf[i])
            return AVERROR(ENOMEM);
        weft_storage_ref(plane->storage);
        frame->data[i] = plane->data;
        frame->linesize[i] = (int)plane->stride;
    }
    return 0;
}

/* `frame` has the properties of the decoded frame that one with these tags was made from. */
static void drop_stale_side_data(AVFrame *frame, const WeftColour *colour)
{
    const int transfer = frame->color_trc, primaries = frame->color_primaries;
    if (!weft_transfer_keeps_hdr_data(transfer, colour->transfer))
        weft_av_frame_drop_hdr_data(frame);
    if (transfer != colour->transfer || primaries != colour->primaries)
        av_frame_remove_side_data(frame, AV_FRAME_DATA_ICC_PROFILE);
}

int weft_av_frame_from(const WeftPacket *packet, AVFrame *frame)
{
    if (packet->type == &audio_packet || packet->type == &foreign_packet)
        return av_frame_ref(frame, *(AVFrame *const *)packet->payload);
    const WeftFrame *ours = weft_video_frame(packet);
    if (!ours)
        return AVERROR(EINVAL);

    const WeftStandIn *stand_in = weft_stand_in_of(ours->extra);
    const WeftStorage *extra = stand_in ? stand_in->extra : ours->extra;
    const AVFrame *properties = extra ? weft_storage_object(extra, &storage_kind) : NULL;
    int code = properties ? av_frame_copy_props(frame, properties) : 0;
    drop_stale_side_data(frame, &ours->format.colour);
    if (code >= 0 && stand_in)
        code = give_mark(frame, weft_storage_ref(ours->extra));
    if (code >= 0)
        code = lend_planes(ours, frame);
    weft_av_video_write(&ours->format, NULL, frame);
    frame->pts = ours->time;
    weft_av_frame_set_duration(frame, ours->duration);
    if (code < 0)
        av_frame_unref(frame);
    return code;
}

static const struct {
    enum AVPacketSideDataType of_stream;
    enum AVFrameSideDataType of_frame;
} lasting_side_data[] = {
    {AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA},
    {AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL},
    {AV_PKT_DATA_DISPLAYMATRIX, AV_FRAME_DATA_DISPLAYMATRIX},
    {AV_PKT_DATA_SPHERICAL, AV_FRAME_DATA_SPHERICAL},
    {AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D},
    {AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE},
};

int weft_av_side_data_to_frame(const AVStream *stream, AVFrame *frame)
{
    for (size_t i = 0; i < WEFT_COUNT(lasting_side_data); i++) {
        size_t size;
        const uint8_t *data =
            weft_av_stream_side_data(stream, lasting_side_data[i].of_stream, &size);
        if (!data || av_frame_get_side_data(frame, lasting_side_data[i].of_frame))
            continue;
        AVFrameSideData *added = av_frame_new_side_data(frame, lasting_side_data[i].of_frame, size);
        if (!added)
            return AVERROR(ENOMEM);
        memcpy(added->data, data, size);
    }
    return 0;
}

int weft_av_side_data_to_stream(const AVFrame *frame, AVStream *stream)
{
    int code = 0;
    for (size_t i = 0; i < WEFT_COUNT(lasting_side_data) && code >= 0; i++) {
        const AVFrameSideData *found = av_frame_get_side_data(frame, lasting_side_data[i].of_frame);
        if (found)
            code = weft_av_stream_set_side_data(stream, lasting_side_data[i].of_stream, found->data,
                                                found->size);
    }
    return code;
}
