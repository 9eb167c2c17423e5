/* The packets of weft/d3d11.h. */
#include <inttypes.h>
#include <weft/d3d11.h>

#include "graph/app/values.h"
#include "nodes/core/samples.h"
#include "nodes/core/video.h"
#include "nodes/kernel/ferry.h"

WeftStatus weft_d3d11_packet_new(WeftDevice *device, const WeftVideo *video,
                                 struct ID3D11Texture2D **texture, WeftPacket **out, WeftError *err)
{
    *out = NULL;
    WeftVideo full;
    WeftFrame frame = {0};
    WeftStatus status = weft_video_start_frame(video, &full, &frame, err);
    if (status == WEFT_OK)
        status = weft_frame_add_texture(&frame, device, err);
    status = weft_video_finish_frame(status, &frame, out, err);
    *texture = *out ? weft_frame_texture(weft_video_frame(*out))->handle : NULL;
    return status;
}

static WeftStatus start_wrapped(const WeftTexture *texture, const WeftVideo *given,
                                WeftFrame *frame, WeftError *err)
{
    WeftVideo video, full;
    WeftStatus status = weft_desc_copy(&video, sizeof video, given, "WeftVideo", err);
    if (status != WEFT_OK)
        return status;
    video.struct_size = sizeof video;
    video.format = video.format ? video.format : texture->pixels->name;
    video.width = video.width ? video.width : texture->width;
    video.height = video.height ? video.height : texture->height;
    status = weft_video_start_frame(&video, &full, frame, err);
    if (status != WEFT_OK || (frame->format.pixels == texture->pixels &&
                              video.width <= texture->width && video.height <= texture->height))
        return status;
    return weft_fail(err, WEFT_INVALID,
                     "WeftVideo says %" PRId32 "x%" PRId32 " %s, but the texture is %" PRId32
                     "x%" PRId32 " %s",
                     video.width, video.height, video.format, texture->width, texture->height,
                     texture->pixels->name);
}

WeftStatus weft_d3d11_packet_wrap(WeftDevice *device, struct ID3D11Texture2D *texture,
                                  uint32_t slice, const WeftVideo *video, WeftReleaseFn release,
                                  void *user, WeftPacket **out, WeftError *err)
{
    *out = NULL;
    const WeftTexture given = {
        .device = device, .handle = texture, .slice = slice, .release = release, .user = user};
    WeftStorage *storage;
    WeftFrame frame = {0};
    WeftStatus status = weft_texture_adopt(&given, &storage, err);
    if (status == WEFT_OK)
        status = start_wrapped(weft_storage_texture(storage), video, &frame, err);
    if (status == WEFT_OK)
        weft_frame_set_texture(&frame, storage);
    weft_storage_unref(storage);
    return weft_video_finish_frame(status, &frame, out, err);
}

WeftStatus weft_d3d11_packet_upload(WeftDevice *device, const WeftPacket *packet, WeftPacket **out,
                                    WeftError *err)
{
    *out = NULL;
    const WeftFrame *frame = weft_video_frame(packet);
    if (!frame)
        return weft_packet_expect(packet, &weft_video_packet, err);
    if (weft_frame_texture(frame))
        return weft_fail(err, WEFT_INVALID, "the frame is a texture already");
    WeftFerry ferry = {0};
    WeftFrame made;
    WeftStatus status = weft_ferry_to_texture(&ferry, device, frame, &made, err);
    weft_ferry_release(&ferry);
    status = weft_video_finish_frame(status, &made, out, err);
    *out = weft_packet_stamp(*out, packet->time, packet->key);
    return status;
}

WeftStatus weft_d3d11_packet_get(const WeftDevice *device, const WeftPacket *packet,
                                 struct ID3D11Texture2D **texture, uint32_t *slice,
                                 WeftVideo *video, WeftError *err)
{
    *texture = NULL;
    *slice = 0;
    const WeftFrame *frame = weft_video_frame(packet);
    const WeftTexture *held = weft_frame_texture(frame);
    if (!frame)
        return weft_packet_expect(packet, &weft_video_packet, err);
    if (!held)
        return weft_fail(err, WEFT_INVALID,
                         "the %s frame is in host memory, not a texture\nhint: filters give "
                         "textures if they take them, and their result is bgra, rgba or nv12",
                         frame->format.pixels->name);
    WeftStatus status = weft_texture_check_device(held, device, err);
    if (status == WEFT_OK && video)
        status = weft_video_describe(packet, video, err);
    if (status == WEFT_OK) {
        *texture = held->handle;
        *slice = held->slice;
    }
    return status;
}
