/* Everything that differs between FFmpeg 5.1 and 9. No other file tests a version. */
#ifndef WEFT_NODES_FFMPEG_COMPAT_H
#define WEFT_NODES_FFMPEG_COMPAT_H

#include <stdbool.h>

#include <libavcodec/avcodec.h>
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersrc.h>
#include <libavformat/avformat.h>

#include "media/format.h"

#if LIBAVFORMAT_VERSION_MAJOR >= 61
typedef const uint8_t WeftAvWritten; /* What an AVIOContext hands to its writer. */
#else
typedef uint8_t WeftAvWritten;
#endif

int64_t weft_av_frame_duration(const AVFrame *frame);
void weft_av_frame_set_duration(AVFrame *frame, int64_t duration);
WeftFields weft_av_frame_fields(const AVFrame *frame);
void weft_av_frame_set_fields(AVFrame *frame, WeftFields fields);
bool weft_av_frame_is_key(const AVFrame *frame);

/* NULL if the stream has none of that type. */
const uint8_t *weft_av_stream_side_data(const AVStream *stream, enum AVPacketSideDataType type,
                                        size_t *size);
/* Copies the data, replacing any of that type. These return libav's codes. */
int weft_av_stream_set_side_data(AVStream *stream, enum AVPacketSideDataType type,
                                 const uint8_t *data, size_t size);
int weft_av_stream_copy_parameters(AVStream *to, const AVStream *from);
int weft_av_stream_take_encoder(AVStream *to, const AVCodecContext *encoder);

void weft_av_frame_drop_hdr_data(AVFrame *frame); /* Every kind that this FFmpeg knows. */

/* Whether encoders write the HDR data that they are opened with, and need no options for it. */
bool weft_av_encoders_take_side_data(void);
int weft_av_encoder_give_side_data(AVCodecContext *encoder, const AVFrame *frame);

bool weft_av_matroska_holds_rotation(void);
/* What must be added to a stream's times, in its time base, for them to be read back the same. */
int64_t weft_av_muxer_delay(const AVOutputFormat *format, const AVStream *stream);

/* What an encoder takes. Each list ends as libav ends it, and is NULL if anything goes. */
typedef struct WeftAvLimits {
    const enum AVPixelFormat *pixels;
    const AVRational *frame_rates;
    const enum AVSampleFormat *sample_formats;
    const int *sample_rates;
    const AVChannelLayout *layouts;
} WeftAvLimits;

WeftAvLimits weft_av_encoder_limits(const AVCodec *codec);

/* Whether libavfilter negotiates matrix and range, and keeps durations true. Where it does not,
 * only the yuvj formats say "full range". */
bool weft_av_filters_know_colour(void);
void weft_av_source_set_colour(AVBufferSrcParameters *parameters, const AVFrame *frame);
void weft_av_sink_get_colour(const AVFilterContext *sink, AVFrame *frame);

#endif
