/* The video of weft/media.h. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "graph/app/values.h"
#include "nodes/core/samples.h"
#include "nodes/core/video.h"
#include "nodes/kernel/ferry.h"

static WeftStatus find_pixels(const char *name, WeftVideoFormat *format, WeftError *err)
{
    if (!name) {
        weft_fail(err, WEFT_INVALID, "WeftVideo.format is NULL; name one, as \"rgb24\"");
        return WEFT_INVALID;
    }
    bool full_range = false;
    format->pixels = weft_format_find(name, &full_range);
    if (full_range)
        format->colour.range = WEFT_RANGE_FULL;
    if (format->pixels)
        return WEFT_OK;
    WeftSuggestion suggestion = {.word = name};
    for (size_t i = 0; weft_format_at(i); i++)
        weft_suggestion_offer(&suggestion, weft_format_at(i)->name);
    weft_fail_unknown(err, &suggestion, "WeftVideo.format: frames cannot be '%s'", name);
    return WEFT_INVALID;
}

static WeftStatus check_ranges(const WeftVideo *video, WeftError *err)
{
    const struct {
        const char *name;
        int64_t value, low, high;
    } fields[] = {
        {"width", video->width, 1, WEFT_MAX_SIDE},
        {"height", video->height, 1, WEFT_MAX_SIDE},
        {"matrix", video->matrix, 0, UINT8_MAX},
        {"transfer", video->transfer, 0, UINT8_MAX},
        {"primaries", video->primaries, 0, UINT8_MAX},
        {"chroma_location", video->chroma_location, 0, WEFT_SITING_BOTTOM},
        {"range", video->range, 0, WEFT_VIDEO_RANGE_FULL},
        {"fields", video->fields, 0, WEFT_VIDEO_BOTTOM_FIRST},
        {"aspect_num", video->aspect_num, 0, INT32_MAX},
        {"aspect_den", video->aspect_den, video->aspect_num != 0, INT32_MAX},
        {"duration", video->duration, 0, WEFT_TIME_MAX},
        {"rate_num", video->rate_num, 0, INT32_MAX},
        {"rate_den", video->rate_den, video->rate_num != 0, INT32_MAX},
        {"base_num", video->base_num, 0, INT32_MAX},
        {"base_den", video->base_den, video->base_num != 0, INT32_MAX},
    };
    for (size_t i = 0; i < WEFT_COUNT(fields); i++)
        if (fields[i].value < fields[i].low || fields[i].value > fields[i].high)
            return weft_fail(err, WEFT_INVALID,
                             "WeftVideo.%s is %" PRId64 "; it must be %" PRId64 " to %" PRId64,
                             fields[i].name, fields[i].value, fields[i].low, fields[i].high);
    return WEFT_OK;
}

static uint8_t tag_from(int32_t code)
{
    return code ? (uint8_t)code : WEFT_TAG_UNSPECIFIED;
}

static int32_t code_from(uint8_t tag)
{
    return tag == WEFT_TAG_UNSPECIFIED ? 0 : tag;
}

static WeftRational ratio_from(int32_t num, int32_t den)
{
    return num ? weft_rational_make(num, den) : (WeftRational){0, 1};
}

WeftStatus weft_video_start_frame(const WeftVideo *given, WeftVideo *video, WeftFrame *frame,
                                  WeftError *err)
{
    WeftStatus status = weft_samples_desc_take(video, sizeof *video, given, "WeftVideo", err);
    if (status == WEFT_OK)
        status = check_ranges(video, err);
    if (status != WEFT_OK)
        return status;
    *frame = (WeftFrame){
        .format = {.width = video->width,
                   .height = video->height,
                   .colour = {tag_from(video->matrix), tag_from(video->transfer),
                              tag_from(video->primaries), (WeftRange)video->range,
                              (WeftSiting)video->chroma_location},
                   .aspect = ratio_from(video->aspect_num, video->aspect_den),
                   .fields = (WeftFields)video->fields},
        .time = WEFT_NO_TIME,
        .duration = video->duration,
        .origin.rate = ratio_from(video->rate_num, video->rate_den),
    };
    status = find_pixels(video->format, &frame->format, err);
    if (status != WEFT_OK)
        return status;
    if (frame->format.pixels->model == WEFT_MODEL_RGB)
        frame->format.colour.matrix = WEFT_MATRIX_RGB;
    const WeftFrame *like = weft_video_frame(video->like);
    if (video->like && !like)
        return weft_fail(err, WEFT_INVALID, "WeftVideo.like holds %s, not video",
                         weft_packet_type(video->like));
    if (like) {
        frame->extra = weft_storage_ref(like->extra);
        frame->peak_nits = like->peak_nits;
        frame->origin.time_base = like->origin.time_base;
    }
    if (video->base_num)
        frame->origin.time_base = ratio_from(video->base_num, video->base_den);
    return WEFT_OK;
}

WeftStatus weft_video_finish_frame(WeftStatus status, WeftFrame *frame, WeftPacket **out,
                                   WeftError *err)
{
    if (status == WEFT_OK)
        return weft_samples_packet(&weft_video_packet, frame, weft_frame_bytes(frame), out, err);
    weft_frame_release(frame);
    return status;
}

static WeftStatus allocate_planes(WeftFrame *frame, WeftError *err)
{
    WeftFramePool *pool;
    WeftFrame fresh;
    WeftStatus status = weft_frame_pool_create(&frame->format, &pool, err);
    if (status != WEFT_OK)
        return status;
    status = weft_frame_pool_get(pool, WEFT_ALL_PLANES, &fresh, err);
    weft_frame_pool_destroy(pool);
    for (int i = 0; i < WEFT_MAX_PLANES; i++)
        frame->planes[i] = fresh.planes[i];
    return status;
}

WeftStatus weft_packet_new_video(WeftVideo *video, WeftPacket **out, WeftError *err)
{
    *out = NULL;
    WeftVideo full;
    WeftFrame frame = {0};
    WeftStatus status = weft_video_start_frame(video, &full, &frame, err);
    if (status == WEFT_OK)
        status = allocate_planes(&frame, err);
    status = weft_video_finish_frame(status, &frame, out, err);
    return status == WEFT_OK ? weft_packet_get_video(*out, video, err) : status;
}

static WeftStatus lend_planes(const WeftVideo *video, WeftStorage *storage, WeftFrame *frame,
                              WeftError *err)
{
    const WeftFormat *pixels = frame->format.pixels;
    uint8_t *next = NULL;
    for (int i = 0; i < pixels->planes; i++) {
        const ptrdiff_t row = (ptrdiff_t)weft_format_row_bytes(pixels, i, video->width);
        const ptrdiff_t stride = video->strides[i] ? video->strides[i] : row;
        uint8_t *data = video->planes[i] ? video->planes[i] : next;
        if (!data)
            return weft_fail(err, WEFT_INVALID, "WeftVideo.planes[%d] is NULL", i);
        if ((stride > -row && stride < row) || stride > INT32_MAX || stride < -INT32_MAX)
            return weft_fail(err, WEFT_INVALID,
                             "WeftVideo.strides[%d] is %td, but a row of %" PRId32
                             " pixels of %s has %td bytes",
                             i, stride, video->width, pixels->name, row);
        if (((uintptr_t)data | (uintptr_t)stride) % pixels->element_size)
            return weft_fail(err, WEFT_INVALID,
                             "WeftVideo: plane %d of %s and its stride must be multiples of %d", i,
                             pixels->name, pixels->element_size);
        frame->planes[i] = (WeftPlane){data, stride, weft_storage_ref(storage)};
        next =
            stride > 0 ? data + stride * weft_format_plane_height(pixels, i, video->height) : NULL;
    }
    return WEFT_OK;
}

WeftStatus weft_packet_wrap_video(const WeftVideo *video, WeftReleaseFn release, void *user,
                                  WeftPacket **out, WeftError *err)
{
    *out = NULL;
    WeftStorage *storage = weft_storage_borrow(release, user);
    if (!storage)
        return weft_fail_memory(err);
    WeftVideo full;
    WeftFrame frame = {0};
    WeftStatus status = weft_video_start_frame(video, &full, &frame, err);
    if (status == WEFT_OK)
        status = lend_planes(&full, storage, &frame, err);
    weft_storage_unref(storage);
    return weft_video_finish_frame(status, &frame, out, err);
}

WeftStatus weft_video_describe(const WeftPacket *packet, WeftVideo *out, WeftError *err)
{
    const WeftFrame *frame = weft_video_frame(packet);
    const WeftVideoFormat *format = &frame->format;
    WeftVideo video = {
        .format = format->pixels->name,
        .width = format->width,
        .height = format->height,
        .plane_count = format->pixels->planes,
        .sample_bytes = format->pixels->element_size,
        .matrix = code_from(format->colour.matrix),
        .transfer = code_from(format->colour.transfer),
        .primaries = code_from(format->colour.primaries),
        .chroma_location = (int32_t)format->colour.siting,
        .range = (WeftVideoRange)format->colour.range,
        .fields = (WeftVideoFields)format->fields,
        .aspect_num = format->aspect.num,
        .aspect_den = format->aspect.num ? format->aspect.den : 0,
        .duration = frame->duration,
        .rate_num = frame->origin.rate.num,
        .rate_den = frame->origin.rate.num ? frame->origin.rate.den : 0,
        .like = packet,
        .base_num = frame->origin.time_base.num,
        .base_den = frame->origin.time_base.num ? frame->origin.time_base.den : 0,
    };
    for (int i = 0; i < video.plane_count; i++) {
        video.planes[i] = frame->planes[i].data;
        video.strides[i] = frame->planes[i].stride;
        video.rows[i] = weft_format_plane_height(format->pixels, i, format->height);
        video.row_bytes[i] = weft_format_row_bytes(format->pixels, i, format->width);
    }
    return weft_samples_desc_give(out, &video, sizeof video, "WeftVideo", err);
}

WeftStatus weft_video_check_host(const WeftFrame *frame, WeftError *err)
{
    if (!weft_frame_texture(frame))
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID,
                     "the frame is a Direct3D texture, not in host memory\n"
                     "hint: weft_packet_make_writable() reads it back");
}

WeftStatus weft_packet_get_video(const WeftPacket *packet, WeftVideo *out, WeftError *err)
{
    const WeftFrame *frame = weft_video_frame(packet);
    if (!frame)
        return weft_packet_expect(packet, &weft_video_packet, err);
    const WeftStatus status = weft_video_check_host(frame, err);
    return status == WEFT_OK ? weft_video_describe(packet, out, err) : status;
}

/* The caller releases `*out` also after a failure. */
static WeftStatus copy_frame(const WeftFrame *from, WeftFrame *out, WeftError *err)
{
    *out = *from;
    memset(out->planes, 0, sizeof out->planes);
    weft_storage_ref(out->extra);
    const WeftStatus status = allocate_planes(out, err);
    const WeftVideoFormat *format = &out->format;
    for (int i = 0; i < format->pixels->planes && status == WEFT_OK; i++)
        for (int32_t y = 0; y < weft_format_plane_height(format->pixels, i, format->height); y++)
            memcpy(out->planes[i].data + y * out->planes[i].stride,
                   from->planes[i].data + y * from->planes[i].stride,
                   weft_format_row_bytes(format->pixels, i, format->width));
    return status;
}

static WeftStatus read_back(const WeftFrame *from, WeftFrame *out, WeftError *err)
{
    WeftFerry ferry = {0};
    const WeftStatus status = weft_ferry_from_texture(&ferry, weft_frame_texture(from)->device,
                                                      WEFT_ON_HOST, from, out, err);
    weft_ferry_release(&ferry);
    return status;
}

WeftStatus weft_packet_make_writable(WeftPacket **packet, WeftError *err)
{
    const WeftPacket *given = *packet;
    const WeftFrame *from = weft_video_frame(given);
    if (!from)
        return weft_packet_expect(given, &weft_video_packet, err);
    if (!given->owner && weft_atomic_load(&given->references) == 1 && weft_frame_owns_planes(from))
        return WEFT_OK;
    WeftFrame frame;
    WeftStatus status =
        weft_frame_texture(from) ? read_back(from, &frame, err) : copy_frame(from, &frame, err);
    WeftPacket *copy = NULL;
    status = weft_video_finish_frame(status, &frame, &copy, err);
    if (!copy)
        return status;
    copy->key = given->key;
    copy->time = given->time;
    weft_packet_unref(*packet);
    *packet = copy;
    return WEFT_OK;
}
