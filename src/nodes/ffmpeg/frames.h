/* Inside the room: AVFrames and AVPackets as the graph's packets, and their formats as ours. */
#ifndef WEFT_NODES_FFMPEG_FRAMES_H
#define WEFT_NODES_FFMPEG_FRAMES_H

#include <libavutil/pixdesc.h>

#include "nodes/core/stand_in.h"
#include "nodes/ffmpeg/audio.h"
#include "nodes/ffmpeg/session.h"
#include "nodes/ffmpeg/write/palette.h"

/* pixels.c */

/* A yuvj format's plain twin, and the reverse. A format that has no twin stays as it is. */
enum AVPixelFormat weft_av_pixels_plain(enum AVPixelFormat pixels);
enum AVPixelFormat weft_av_pixels_jpeg(enum AVPixelFormat pixels);
const WeftFormat *weft_av_pixels_row(enum AVPixelFormat pixels); /* NULL if it is foreign. */
bool weft_av_pixels_are_rgb(enum AVPixelFormat pixels);
bool weft_av_pixels_are_yuv(enum AVPixelFormat pixels); /* Gray is neither. */
bool weft_av_pixels_listed(const enum AVPixelFormat *list, enum AVPixelFormat pixels);
/* The member of `list` that loses least of `pixels`. */
enum AVPixelFormat weft_av_pixels_best(const enum AVPixelFormat *list, enum AVPixelFormat pixels);

WeftFields weft_av_fields_of(enum AVFieldOrder order);

/* A frame with no samples serves as libav's description of a format. Video is never yuvj in it. */
void weft_av_video_read(const AVFrame *frame, WeftAvFormat *format);
void weft_av_video_write(const WeftVideoFormat *video, const char *foreign, AVFrame *frame);
WeftStatus weft_av_audio_read(WeftAv *av, const AVFrame *frame, WeftAvFormat *format,
                              WeftError *err);
AVFrame *weft_av_shape(const WeftAvFormat *format); /* NULL when memory runs out. */
/* Changes a shape's pixels, and the tags that cannot survive that. */
void weft_av_shape_set_pixels(AVFrame *shape, enum AVPixelFormat pixels);
/* Turns yuvj into yuv with full range, which is what it means. */
void weft_av_frame_relabel(AVFrame *frame);
/* Whether size and pixels, or rate, samples and layout, are the same. */
bool weft_av_same_shape(const AVFrame *a, const AVFrame *b);

/* convert.c */

typedef struct WeftAvScaler {
    struct SwsContext *context;
    int settings[10];
    WeftAvPalette palette;
} WeftAvScaler;

/* Gives `frame` the size, pixels, range and matrix of `shape`. Returns libav's codes. */
int weft_av_scale(WeftAvScaler *scaler, AVFrame *frame, const AVFrame *shape);
void weft_av_scaler_release(WeftAvScaler *scaler);

/* Keeps the samples inside `cut`, which like the frame's time counts samples. None may be left. */
int weft_av_audio_trim(AVFrame *frame, WeftAvCut cut);

/* frames.c */

extern const WeftPacketType weft_av_coded_packet;

/* Moves video into a frame of ours, converting foreign pixels. `name` begins any message. */
WeftStatus weft_av_frame_take(AVFrame *frame, WeftAvScaler *scaler, const char *name,
                              WeftFrame *out, WeftError *err);
/* Sends a frame as its stream's type requires. It empties `frame`, even on failure. */
WeftStatus weft_av_emit_frame(WeftNode *node, size_t output, AVFrame *frame, WeftAvScaler *scaler,
                              WeftError *err);
/* The same for a coded packet, which keeps `held` bytes alive besides its own. */
WeftStatus weft_av_emit_coded(WeftNode *node, size_t output, AVPacket *coded, size_t held,
                              WeftError *err);

/* Makes the empty `frame` a reference to a packet's video or audio. Returns libav's codes. */
int weft_av_frame_from(const WeftPacket *packet, AVFrame *frame);
const AVPacket *weft_av_coded_from(const WeftPacket *packet);
void weft_av_shift_packet(AVPacket *packet, int64_t ticks);
size_t weft_av_frame_bytes(const AVFrame *frame);
bool weft_av_states_peak(const WeftPacket *packet); /* Whether video has HDR data that does. */

const WeftStandIn *weft_av_stand_in_of(const AVFrame *frame); /* NULL for a true frame. */
/* For a packet of video that nothing else holds yet. False when memory runs out. */
bool weft_av_make_stand_in(WeftPacket *packet, const int64_t *needs, size_t need_count);

/* Side data that describes a whole stream. Frames carry it from the decoder to the encoder. */
int weft_av_side_data_to_frame(const AVStream *stream, AVFrame *frame);
int weft_av_side_data_to_stream(const AVFrame *frame, AVStream *stream);

#endif
