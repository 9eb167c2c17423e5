/* Between libav's descriptions of frames and ours. */
#include <libswscale/swscale.h>

#include "nodes/ffmpeg/frames.h"

static const struct {
    enum AVPixelFormat plain, jpeg;
} twins[] = {
    {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUVJ420P}, {AV_PIX_FMT_YUV422P, AV_PIX_FMT_YUVJ422P},
    {AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUVJ444P}, {AV_PIX_FMT_YUV440P, AV_PIX_FMT_YUVJ440P},
    {AV_PIX_FMT_YUV411P, AV_PIX_FMT_YUVJ411P},
};

enum AVPixelFormat weft_av_pixels_plain(enum AVPixelFormat pixels)
{
    for (size_t i = 0; i < WEFT_COUNT(twins); i++)
        if (twins[i].jpeg == pixels)
            return twins[i].plain;
    return pixels;
}

enum AVPixelFormat weft_av_pixels_jpeg(enum AVPixelFormat pixels)
{
    for (size_t i = 0; i < WEFT_COUNT(twins); i++)
        if (twins[i].plain == pixels)
            return twins[i].jpeg;
    return pixels;
}

const WeftFormat *weft_av_pixels_row(enum AVPixelFormat pixels)
{
    const char *name = av_get_pix_fmt_name(pixels);
    return name ? weft_format_find(name, NULL) : NULL;
}

bool weft_av_pixels_are_rgb(enum AVPixelFormat pixels)
{
    const AVPixFmtDescriptor *about = av_pix_fmt_desc_get(pixels);
    return about && (about->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL));
}

static bool is_gray(enum AVPixelFormat pixels)
{
    const AVPixFmtDescriptor *about = av_pix_fmt_desc_get(pixels);
    return about && about->nb_components < 3 && !weft_av_pixels_are_rgb(pixels);
}

bool weft_av_pixels_are_yuv(enum AVPixelFormat pixels)
{
    return pixels != AV_PIX_FMT_NONE && !weft_av_pixels_are_rgb(pixels) && !is_gray(pixels);
}

bool weft_av_pixels_listed(const enum AVPixelFormat *list, enum AVPixelFormat pixels)
{
    for (; *list != AV_PIX_FMT_NONE; list++)
        if (*list == pixels)
            return true;
    return false;
}

static enum AVPixelFormat better(enum AVPixelFormat best, enum AVPixelFormat other,
                                 enum AVPixelFormat from)
{
    const AVPixFmtDescriptor *about = av_pix_fmt_desc_get(from);
    const bool has_alpha = about && (about->flags & AV_PIX_FMT_FLAG_ALPHA);
    if (other != AV_PIX_FMT_PAL8 && !sws_isSupportedOutput(other))
        return best;
    return av_find_best_pix_fmt_of_2(best, other, from, has_alpha, NULL);
}

enum AVPixelFormat weft_av_pixels_best(const enum AVPixelFormat *list, enum AVPixelFormat pixels)
{
    if (weft_av_pixels_listed(list, pixels))
        return pixels;
    if (weft_av_pixels_listed(list, weft_av_pixels_jpeg(pixels)))
        return weft_av_pixels_jpeg(pixels);
    enum AVPixelFormat best = AV_PIX_FMT_NONE;
    for (size_t i = 0; list[i] != AV_PIX_FMT_NONE; i++)
        best = better(best, list[i], pixels);
    return best == AV_PIX_FMT_NONE ? list[0] : best;
}

static const WeftFormat *nearest_row(enum AVPixelFormat pixels)
{
    enum AVPixelFormat best = AV_PIX_FMT_NONE;
    const WeftFormat *row;
    for (size_t i = 0; (row = weft_format_at(i)); i++) {
        const enum AVPixelFormat other = av_get_pix_fmt(row->name);
        if (other != AV_PIX_FMT_NONE)
            best = better(best, other, pixels);
    }
    return weft_av_pixels_row(best);
}

static void read_pixels(enum AVPixelFormat pixels, WeftAvFormat *format)
{
    const enum AVPixelFormat plain = weft_av_pixels_plain(pixels);
    if (plain != pixels)
        format->video.colour.range = WEFT_RANGE_FULL;
    format->video.pixels = weft_av_pixels_row(plain);
    format->foreign = format->video.pixels ? NULL : av_get_pix_fmt_name(plain);
    if (format->foreign)
        format->video.pixels = nearest_row(plain);
}

WeftStatus weft_av_format_set_pixels(WeftAvFormat *format, const char *name, WeftError *err)
{
    const enum AVPixelFormat pixels = av_get_pix_fmt(name);
    if (pixels != AV_PIX_FMT_NONE) {
        read_pixels(pixels, format);
        return WEFT_OK;
    }
    WeftSuggestion suggestion = {.word = name};
    for (const AVPixFmtDescriptor *about = NULL; (about = av_pix_fmt_desc_next(about));)
        weft_suggestion_offer(&suggestion, about->name);
    return weft_fail_unknown(err, &suggestion, "unknown pixel format '%s'", name);
}

WeftFields weft_av_fields_of(enum AVFieldOrder order)
{
    if (order == AV_FIELD_TT || order == AV_FIELD_TB)
        return WEFT_TOP_FIRST;
    return order == AV_FIELD_BB || order == AV_FIELD_BT ? WEFT_BOTTOM_FIRST : WEFT_PROGRESSIVE;
}

static uint8_t tag_of(int code)
{
    return code >= 0 && code <= UINT8_MAX ? (uint8_t)code : WEFT_TAG_UNSPECIFIED;
}

void weft_av_video_read(const AVFrame *frame, WeftAvFormat *format)
{
    format->video = (WeftVideoFormat){
        .width = frame->width,
        .height = frame->height,
        .colour = {.matrix = tag_of(frame->colorspace),
                   .transfer = tag_of(frame->color_trc),
                   .primaries = tag_of(frame->color_primaries),
                   .range = (WeftRange)frame->color_range,
                   .siting = (WeftSiting)frame->chroma_location},
        .aspect = weft_av_rational(frame->sample_aspect_ratio),
        .fields = weft_av_frame_fields(frame),
    };
    read_pixels(frame->format, format);
    /* Careless writers leave the matrix at zero, which would mean RGB. */
    if (frame->colorspace == AVCOL_SPC_RGB && !weft_av_pixels_are_rgb(frame->format))
        format->video.colour.matrix = WEFT_TAG_UNSPECIFIED;
}

void weft_av_video_write(const WeftVideoFormat *video, const char *foreign, AVFrame *frame)
{
    frame->format = av_get_pix_fmt(foreign ? foreign : video->pixels->name);
    frame->width = video->width;
    frame->height = video->height;
    frame->colorspace = (enum AVColorSpace)video->colour.matrix;
    frame->color_trc = (enum AVColorTransferCharacteristic)video->colour.transfer;
    frame->color_primaries = (enum AVColorPrimaries)video->colour.primaries;
    frame->color_range = (enum AVColorRange)video->colour.range;
    frame->chroma_location = (enum AVChromaLocation)video->colour.siting;
    frame->sample_aspect_ratio = weft_av_q(weft_av_rational(weft_av_q(video->aspect)));
    weft_av_frame_set_fields(frame, video->fields);
}

WeftStatus weft_av_audio_read(WeftAv *av, const AVFrame *frame, WeftAvFormat *format,
                              WeftError *err)
{
    char layout[512] = "";
    av_channel_layout_describe(&frame->ch_layout, layout, sizeof layout);
    bool failed = false;
    format->sample_format = av_get_sample_fmt_name(frame->format);
    format->sample_rate = frame->sample_rate;
    format->channels = frame->ch_layout.nb_channels;
    format->layout = weft_av_keep(av, layout, &failed);
    return failed ? weft_fail_memory(err) : WEFT_OK;
}

AVFrame *weft_av_shape(const WeftAvFormat *format)
{
    AVFrame *shape = av_frame_alloc();
    if (!shape)
        return NULL;
    if (format->kind == WEFT_AV_VIDEO) {
        weft_av_video_write(&format->video, format->foreign, shape);
        return shape;
    }
    shape->format = av_get_sample_fmt(format->sample_format);
    shape->sample_rate = format->sample_rate;
    if (!format->layout || av_channel_layout_from_string(&shape->ch_layout, format->layout) < 0)
        av_channel_layout_default(&shape->ch_layout, format->channels);
    return shape;
}

void weft_av_shape_set_pixels(AVFrame *shape, enum AVPixelFormat pixels)
{
    const bool was_rgb = weft_av_pixels_are_rgb(shape->format);
    if (weft_av_pixels_are_rgb(pixels) && !was_rgb) {
        shape->colorspace = AVCOL_SPC_RGB;
        shape->color_range = AVCOL_RANGE_JPEG;
        shape->chroma_location = AVCHROMA_LOC_UNSPECIFIED;
    } else if (is_gray(pixels) && !is_gray(shape->format)) {
        shape->colorspace = was_rgb ? AVCOL_SPC_UNSPECIFIED : shape->colorspace;
        shape->color_range = AVCOL_RANGE_JPEG;
    } else if (!weft_av_pixels_are_rgb(pixels) && !is_gray(pixels) &&
               (was_rgb || is_gray(shape->format))) {
        shape->colorspace = AVCOL_SPC_UNSPECIFIED;
        shape->color_range = AVCOL_RANGE_MPEG;
    }
    shape->format = pixels;
    weft_av_frame_relabel(shape);
}

void weft_av_frame_relabel(AVFrame *frame)
{
    const enum AVPixelFormat plain = weft_av_pixels_plain(frame->format);
    if (plain != frame->format)
        frame->color_range = AVCOL_RANGE_JPEG;
    frame->format = plain;
}

bool weft_av_same_shape(const AVFrame *a, const AVFrame *b)
{
    if (a->format != b->format || a->width != b->width || a->height != b->height)
        return false;
    return a->width > 0 || (a->sample_rate == b->sample_rate &&
                            av_channel_layout_compare(&a->ch_layout, &b->ch_layout) == 0);
}
