/* Changes to frames that our own kernels do not make: foreign pixels, and cutting audio. */
#include <string.h>

#include <libavutil/opt.h>
#include <libswscale/swscale.h>

#include "nodes/ffmpeg/frames.h"

static const char *const setting_names[] = {"srcw", "srch", "src_format", "src_range",
                                            "dstw", "dsth", "dst_format", "dst_range"};
enum { FROM_MATRIX = 8, TO_MATRIX }; /* The last settings, which are no options. */

static int is_full(const AVFrame *frame)
{
    return frame->color_range == AVCOL_RANGE_JPEG && !weft_av_pixels_are_rgb(frame->format);
}

static int configure(WeftAvScaler *scaler, const int *settings)
{
    if (scaler->context && memcmp(scaler->settings, settings, sizeof scaler->settings) == 0)
        return 0;
    sws_freeContext(scaler->context);
    scaler->context = NULL;
    struct SwsContext *context = sws_alloc_context();
    if (!context)
        return AVERROR(ENOMEM);
    int code = av_opt_set(context, "sws_flags", "bicubic", 0);
    for (size_t i = 0; i < WEFT_COUNT(setting_names) && code >= 0; i++)
        code = av_opt_set_int(context, setting_names[i], settings[i], 0);
    if (code >= 0)
        code = sws_init_context(context, NULL, NULL);
    if (code < 0) {
        sws_freeContext(context);
        return code;
    }

    /* Only the matrix changes: swscale has settled the ranges, which for gray are its own. */
    int *from, *to, from_range, to_range, brightness, contrast, saturation;
    if (sws_getColorspaceDetails(context, &from, &from_range, &to, &to_range, &brightness,
                                 &contrast, &saturation) >= 0) {
        sws_setColorspaceDetails(context, sws_getCoefficients(settings[FROM_MATRIX]), from_range,
                                 sws_getCoefficients(settings[TO_MATRIX]), to_range, brightness,
                                 contrast, saturation);
    }
    scaler->context = context;
    memcpy(scaler->settings, settings, sizeof scaler->settings);
    return 0;
}

static int matrix_of(const AVFrame *frame)
{
    return frame->colorspace == AVCOL_SPC_RGB ? SWS_CS_DEFAULT : (int)frame->colorspace;
}

/* An untagged frame among tagged ones is taken to be like them. */
static bool changes_matrix(const AVFrame *frame, const AVFrame *shape)
{
    return weft_av_pixels_are_yuv(frame->format) && weft_av_pixels_are_yuv(shape->format) &&
           frame->colorspace != AVCOL_SPC_UNSPECIFIED && frame->colorspace != AVCOL_SPC_RGB &&
           memcmp(sws_getCoefficients(matrix_of(frame)), sws_getCoefficients(matrix_of(shape)),
                  4 * sizeof(int)) != 0;
}

/* Replaces `frame` with the size and colour of `shape` in these pixels: pal8 only from RGB32. */
static int convert(WeftAvScaler *scaler, AVFrame *frame, const AVFrame *shape,
                   enum AVPixelFormat pixels)
{
    const int matrix = matrix_of(weft_av_pixels_are_rgb(frame->format) ? shape : frame);
    const int settings[WEFT_COUNT(scaler->settings)] = {
        frame->width,  frame->height,
        frame->format, is_full(frame),
        shape->width,  shape->height,
        pixels,        is_full(shape),
        matrix,        changes_matrix(frame, shape) ? matrix_of(shape) : matrix,
    };
    int code = pixels == AV_PIX_FMT_PAL8 ? 0 : configure(scaler, settings);
    if (code < 0)
        return code;

    AVFrame *result = av_frame_alloc();
    if (!result)
        return AVERROR(ENOMEM);
    result->format = pixels;
    result->width = shape->width;
    result->height = shape->height;
    code = av_frame_get_buffer(result, 0);
    if (code >= 0)
        code = av_frame_copy_props(result, frame);
    if (code >= 0 && pixels == AV_PIX_FMT_PAL8)
        code = weft_av_palette_apply(&scaler->palette, frame, result);
    else if (code >= 0)
        code = sws_scale(scaler->context, (const uint8_t *const *)frame->data, frame->linesize, 0,
                         frame->height, result->data, result->linesize);
    if (code >= 0) {
        result->colorspace = shape->colorspace;
        result->color_range = shape->color_range;
        result->chroma_location = shape->chroma_location;
        av_frame_unref(frame);
        av_frame_move_ref(frame, result);
    }
    av_frame_free(&result);
    return code;
}

int weft_av_scale(WeftAvScaler *scaler, AVFrame *frame, const AVFrame *shape)
{
    if (weft_av_same_shape(frame, shape) && is_full(frame) == is_full(shape) &&
        !changes_matrix(frame, shape))
        return 0;
    /* Always by way of a new frame, whose rows are aligned. */
    const int code =
        shape->format == AV_PIX_FMT_PAL8 ? convert(scaler, frame, shape, AV_PIX_FMT_RGB32) : 0;
    return code < 0 ? code : convert(scaler, frame, shape, shape->format);
}

void weft_av_scaler_release(WeftAvScaler *scaler)
{
    sws_freeContext(scaler->context);
    scaler->context = NULL;
    weft_av_palette_release(&scaler->palette);
}

int weft_av_audio_trim(AVFrame *frame, WeftAvCut cut)
{
    const int64_t first = WEFT_MAX(frame->pts, cut.start);
    const int64_t end = WEFT_MIN(av_sat_add64(frame->pts, frame->nb_samples), cut.end);
    if (end <= first || first == frame->pts) {
        frame->nb_samples = end <= first ? 0 : (int)(end - first);
        return 0;
    }

    /* A copy, since libav's audio code counts on aligned samples. */
    AVFrame *rest = av_frame_alloc();
    if (!rest)
        return AVERROR(ENOMEM);
    rest->format = frame->format;
    rest->nb_samples = (int)(end - first);
    int code = av_channel_layout_copy(&rest->ch_layout, &frame->ch_layout);
    if (code >= 0)
        code = av_frame_get_buffer(rest, 0);
    if (code >= 0)
        code = av_frame_copy_props(rest, frame);
    if (code >= 0) {
        av_samples_copy(rest->extended_data, frame->extended_data, 0, (int)(first - frame->pts),
                        rest->nb_samples, frame->ch_layout.nb_channels, frame->format);
        rest->pts = first;
        av_frame_unref(frame);
        av_frame_move_ref(frame, rest);
    }
    av_frame_free(&rest);
    return code;
}
