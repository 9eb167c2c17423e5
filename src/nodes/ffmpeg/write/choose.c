/* Which pixels and samples to give an encoder. */
#include <stdlib.h>

#include "nodes/ffmpeg/write/writing.h"

bool weft_av_track_pixels(const WeftAvTrack *track, enum AVPixelFormat out[WEFT_AV_MOST_PIXELS])
{
    const enum AVPixelFormat *list = weft_av_encoder_limits(track->codec).pixels;
    const enum AVPixelFormat asked = track->pixels;
    /* The encoder lists limited range too, but that is not JPEG, and it refuses it by default. */
    const bool only_jpeg =
        track->codec->id == AV_CODEC_ID_MJPEG && !av_dict_get(track->options, "strict", NULL, 0);
    size_t count = 0;
    if (asked != AV_PIX_FMT_NONE) {
        const bool lacks_plain = list && !weft_av_pixels_listed(list, weft_av_pixels_plain(asked));
        out[count++] = only_jpeg || lacks_plain ? weft_av_pixels_jpeg(asked) : asked;
    } else {
        for (; list && *list != AV_PIX_FMT_NONE && count < WEFT_AV_MOST_PIXELS - 1; list++)
            out[count++] = only_jpeg ? weft_av_pixels_jpeg(*list) : *list;
    }
    out[count] = AV_PIX_FMT_NONE;
    return count > 0;
}

bool weft_av_codec_is_jfif(enum AVCodecID codec)
{
    return codec == AV_CODEC_ID_MJPEG || codec == AV_CODEC_ID_WEBP;
}

static void adapt_video(const WeftAvTrack *track, AVFrame *shape)
{
    enum AVPixelFormat list[WEFT_AV_MOST_PIXELS];
    if (!weft_av_track_pixels(track, list))
        return;
    enum AVPixelFormat best = weft_av_pixels_best(list, shape->format);
    if (weft_av_pixels_listed(list, weft_av_pixels_plain(best)))
        best = weft_av_pixels_plain(best);
    /* GIF's other formats have fixed colours, and no transparency. */
    if (track->codec->id == AV_CODEC_ID_GIF && track->pixels == AV_PIX_FMT_NONE &&
        best != shape->format)
        best = AV_PIX_FMT_PAL8;
    weft_av_shape_set_pixels(shape, best);
    if (weft_av_codec_is_jfif(track->codec->id) && weft_av_pixels_are_yuv(shape->format) &&
        shape->colorspace != AVCOL_SPC_UNSPECIFIED && shape->colorspace != AVCOL_SPC_SMPTE170M)
        shape->colorspace = AVCOL_SPC_BT470BG;
}

/* Lower is better: the same samples, then the narrowest that is as wide, then the widest. */
static int sample_format_cost(enum AVSampleFormat from, enum AVSampleFormat to)
{
    if (av_get_packed_sample_fmt(from) == av_get_packed_sample_fmt(to))
        return from != to;
    const int gain = av_get_bytes_per_sample(to) - av_get_bytes_per_sample(from);
    return gain >= 0 ? 10 + gain : 100 - gain;
}

static int adapt_layout(const WeftAvTrack *track, const AVChannelLayout *list, AVFrame *shape)
{
    if (track->layout.nb_channels)
        return av_channel_layout_copy(&shape->ch_layout, &track->layout);
    if (track->channels && track->channels != shape->ch_layout.nb_channels) {
        av_channel_layout_uninit(&shape->ch_layout);
        av_channel_layout_default(&shape->ch_layout, track->channels);
    }
    const AVChannelLayout *best = NULL;
    int best_cost = INT32_MAX;
    for (; list && list->nb_channels; list++) {
        const int gain = list->nb_channels - shape->ch_layout.nb_channels;
        const int cost = av_channel_layout_compare(list, &shape->ch_layout) == 0 ? 0
                         : gain >= 0                                             ? 1 + gain
                                                                                 : 1000 - gain;
        /* A count that was asked for and cannot be had is for the encoder to refuse. */
        if (cost < best_cost && (gain == 0 || !track->channels)) {
            best = list;
            best_cost = cost;
        }
    }
    return best ? av_channel_layout_copy(&shape->ch_layout, best) : 0;
}

static int adapt_audio(const WeftAvTrack *track, AVFrame *shape)
{
    const WeftAvLimits limits = weft_av_encoder_limits(track->codec);
    const enum AVSampleFormat format = shape->format;
    if (track->sample_format != AV_SAMPLE_FMT_NONE) {
        shape->format = track->sample_format;
    } else if (limits.sample_formats) {
        shape->format = limits.sample_formats[0];
        for (const enum AVSampleFormat *at = limits.sample_formats; *at != AV_SAMPLE_FMT_NONE; at++)
            if (sample_format_cost(format, *at) < sample_format_cost(format, shape->format))
                shape->format = *at;
    }

    const int rate = shape->sample_rate;
    if (track->sample_rate) {
        shape->sample_rate = track->sample_rate;
    } else if (limits.sample_rates) {
        shape->sample_rate = limits.sample_rates[0];
        for (const int *at = limits.sample_rates; *at; at++)
            if (abs(*at - rate) < abs(shape->sample_rate - rate))
                shape->sample_rate = *at;
    }
    return adapt_layout(track, limits.layouts, shape);
}

int weft_av_track_adapt(const WeftAvTrack *track, AVFrame *shape)
{
    if (track->kind == WEFT_AV_AUDIO)
        return adapt_audio(track, shape);
    adapt_video(track, shape);
    return 0;
}

WeftAvFormat weft_av_track_choose(const WeftAvTrack *track, const WeftAvFormat *offered)
{
    /* This is advice, so without the memory to give it the offer stands. */
    WeftAvFormat chosen = *offered;
    AVFrame *shape = track->codec && track->kind <= WEFT_AV_AUDIO ? weft_av_shape(offered) : NULL;
    if (shape && weft_av_track_adapt(track, shape) >= 0) {
        if (track->kind == WEFT_AV_VIDEO)
            weft_av_video_read(shape, &chosen);
        else if (weft_av_audio_read(track->scope.av, shape, &chosen, NULL) != WEFT_OK)
            chosen = *offered;
    }
    av_frame_free(&shape);
    return chosen;
}
