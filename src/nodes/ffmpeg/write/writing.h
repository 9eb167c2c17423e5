/* Inside the room: an output and its tracks, shared by the files that encode and write them. */
#ifndef WEFT_NODES_FFMPEG_WRITE_WRITING_H
#define WEFT_NODES_FFMPEG_WRITE_WRITING_H

#include <libavcodec/bsf.h>

#include "nodes/ffmpeg/output.h"
#include "nodes/ffmpeg/read/reading.h"
#include "nodes/ffmpeg/write/series.h"

#define WEFT_AV_QUICKTIME "mp4,mov,ipod,3gp,3g2,psp,ismv"
#define WEFT_AV_COMMENTED "ogg,oga,ogv,opus,spx,flac" /* Their tags are Vorbis comments. */

typedef struct WeftAvFile WeftAvFile;

typedef struct WeftAvCursor {
    int64_t position, size;
} WeftAvCursor;

struct WeftAvOutput {
    WeftAvScope scope;
    WeftAvOutputInfo info;
    AVFormatContext *context;
    WeftAvSpan span;
    bool shortest;
    WeftAvTrack **tracks;
    size_t track_count, track_capacity;
    AVDictionary *watched_tags; /* Those whose loss would be named. */

    /* files.c */
    const char *own_path;           /* What the muxer writes to, if it is local or "-". */
    AVDictionary *protocol_options; /* For any other destination. */
    WeftAvFile *files;
    WeftAvSeries series;
    bool in_trailer; /* Playlists that are closed now say "finished", and wait for the commit. */
    bool is_pushed;
    const WeftJobOutput *writer;
    WeftAvCursor written; /* Of the writer's file. */
    WeftText pushed;      /* What the muxer has written, and its node has yet to send. */
    bool holds_last_file; /* The muxer opens one file by itself, which waits for the commit. */
    bool abandoned;       /* Whatever is closed from now on is incomplete. */
    WeftError file_error; /* The first, since muxers drop some and blur the rest. */
    int (*open_url)(AVFormatContext *, AVIOContext **, const char *, int, AVDictionary **);
    int (*close_url)(AVFormatContext *, AVIOContext *);

    WeftMonitor *monitor; /* For `progress`. */
    WeftAvProgress progress;
};

typedef struct WeftAvKeyFrames WeftAvKeyFrames;

/* What has been seen of a track, so that each loss is named once. */
typedef struct WeftAvFidelity {
    WeftAvScope scope;     /* Quiet, for the rehearsal. */
    uint32_t frame_extras; /* Of the first frame that was encoded. */
    bool has_packet, has_changed, has_moved, has_shown_hidden, has_foreign_text, sets_delay;
    double first_s, next_slot, end_s;
} WeftAvFidelity;

struct WeftAvTrack {
    WeftAvScope scope;
    WeftAvOutput *output;
    AVStream *stream;
    WeftAvKind kind;
    const char *label;    /* As "out.mp4: stream 1", to begin an error. */
    AVRational time_base; /* Of the packets that reach the muxer's node. */
    const WeftAvInput *input;
    const AVStream *source; /* NULL without `input`. */
    int64_t frame_limit;
    AVBSFContext *bitstream_filters;
    WeftAvFidelity *fidelity;
    AVDictionary *watched_tags;

    /* The rest is for a track that is encoded. A field that was not asked for is zero, or NONE. */
    const AVCodec *codec;
    bool names_codec;                        /* It is not just the muxer's usual one. */
    AVDictionary *options, *decoder_options; /* The second for subtitles. */
    uint32_t tag;
    int quality; /* In libav's units; -1 without -q. */
    enum AVPixelFormat pixels;
    WeftRational frame_rate, asked_time_base, aspect;
    WeftAvKeyFrames *key_frames;
    struct WeftAvDuty *duty; /* Of the video of a job in chunks. */
    enum AVSampleFormat sample_format;
    AVChannelLayout layout;
    int sample_rate, channels;

    WeftAvFormat given;
    AVFrame *shape; /* What the encoder was opened for. */
    AVCodecContext *encoder;
    bool has_sent; /* A frame, to that encoder. */
    /* The encoder is told frame numbers, since it cannot count in the track's time base. */
    bool counts_frames;
};

static inline bool weft_av_track_is_cover(const WeftAvTrack *track)
{
    return track->stream->disposition & AV_DISPOSITION_ATTACHED_PIC;
}

/* containers.c */

void weft_av_describe_container(WeftAvOutput *output); /* In its `info`. */
/* The muxer that packets end up in, which for a series is that of its segments. NULL if none. */
const AVOutputFormat *weft_av_container_of(const WeftAvOutput *output);
bool weft_av_container_takes(const AVOutputFormat *format, enum AVCodecID codec);
/* The bitstream filter that the codec needs there, or NULL. */
const char *weft_av_container_repacker(const WeftAvOutput *output, enum AVCodecID codec);
/* Sets up `to` as a copy of `from` for this output. Returns libav's codes. */
int weft_av_copy_stream(const WeftAvOutput *output, AVStream *to, const AVStream *from);
AVRational weft_av_stream_rate(const AVStream *stream); /* 0 when unknown. */

/* trial.c */

typedef struct WeftAvTrial {
    const AVStream *stream;
    const AVPacket *packet;  /* Without one, only the header is written. */
    const char *key, *value; /* A tag, or NULL. */
    bool tags_file;          /* Rather than the stream. */
} WeftAvTrial;

/* Writes a file of one stream to memory, in the output's container. Returns libav's codes, or the
 * size of `*bytes`. The caller frees those either way. */
int weft_av_trial_write(const WeftAvOutput *output, const WeftAvTrial *trial, uint8_t **bytes);

/* tags.c: the first three return libav's codes. */

int weft_av_tag_file(WeftAvOutput *output, const WeftAvOutputDesc *desc); /* And its chapters. */
int weft_av_tag_track(WeftAvTrack *track, const WeftAvTrackDesc *desc);
int weft_av_watch_tags(WeftAvTrack *track); /* Once the output has all its tracks. */
/* Warns of each watched tag that the file has no place for. */
WeftStatus weft_av_rehearse_tags(WeftAvTrack *track, const AVPacket *first, WeftError *err);

/* reorder.c */

typedef struct WeftAvReorderer WeftAvReorderer;

/* Leaves `*out` NULL unless the track copies video whose packets may lack the time at which they
 * are shown. Returns false when memory runs out. */
bool weft_av_reorderer_create(const WeftAvTrack *track, WeftAvReorderer **out);
/* Takes the packet's contents, or NULL for the end. Returns libav's codes. */
int weft_av_reorderer_send(WeftAvReorderer *reorderer, AVPacket *packet);
/* The next packet, in the same order and with its time, if that is known by now. */
bool weft_av_reorderer_receive(WeftAvReorderer *reorderer, AVPacket *packet);

/* choose.c */

enum { WEFT_AV_MOST_PIXELS = 512 };

/* The pixels that a track may be given, ending in AV_PIX_FMT_NONE; false if anything goes. A format
 * that is listed only as yuvj must be full range. */
bool weft_av_track_pixels(const WeftAvTrack *track, enum AVPixelFormat out[WEFT_AV_MOST_PIXELS]);
/* Turns a shape into the nearest that the track takes. Returns libav's codes. */
int weft_av_track_adapt(const WeftAvTrack *track, AVFrame *shape);
/* Whether readers take its YUV as BT.601, whatever any tag says. */
bool weft_av_codec_is_jfif(enum AVCodecID codec);

/* encoder.c */

/* Opens the track's encoder for frames like `frame`, in place of any earlier one, and describes the
 * result in the output's stream. For subtitles `frame` is NULL, and `decoder` gives the styles. */
WeftStatus weft_av_encoder_open(WeftAvTrack *track, const AVFrame *frame,
                                const AVCodecContext *decoder, WeftError *err);
/* Opens it again if the first real frame is not what it was opened for. */
WeftStatus weft_av_encoder_confirm(WeftAvTrack *track, const AVFrame *frame, WeftError *err);
/* Sends a frame, or NULL for the end, and emits what comes out after `mend`, which may be NULL. */
WeftStatus weft_av_encoder_send(WeftNode *node, WeftAvTrack *track, const AVFrame *frame,
                                void (*mend)(void *user, AVPacket *packet), void *user,
                                WeftError *err);
/* After it has failed to open: whether it would for this size. */
bool weft_av_encoder_takes_size(WeftAvTrack *track, int width, int height);
void weft_av_encoder_close(WeftAvTrack *track);
/* Adds a node from `*stream` to the track's packets, which then replace it. */
WeftStatus weft_av_encoder_node_add(WeftNetwork *graph, WeftAvTrack *track,
                                    const WeftNodeClass *kind, void *self, WeftStream **stream,
                                    WeftError *err);

/* encode_video.c, encode_audio.c and subtitles.c */

WeftStatus weft_av_encode_video_add(WeftNetwork *graph, WeftAvTrack *track, WeftStream **stream,
                                    WeftError *err);
WeftStatus weft_av_encode_audio_add(WeftNetwork *graph, WeftAvTrack *track, WeftStream **stream,
                                    WeftError *err);
WeftStatus weft_av_subtitles_add(WeftNetwork *graph, WeftAvTrack *track, WeftStream **stream,
                                 WeftError *err);

/* sizes.c: adds to the error of an encoder that did not open, if another size would do. */
void weft_av_hint_size(WeftAvTrack *track, WeftError *err);

/* shortest.c: if the output asks for it, moves `streams` to a node that ends them together. */
WeftStatus weft_av_shortest_add(WeftNetwork *graph, WeftAvOutput *output, WeftStream **streams,
                                WeftError *err);

/* covers.c */

bool weft_av_holds_cover(const WeftAvOutput *output, enum AVCodecID codec);
/* If the track is a cover, makes it what the muxer needs, or warns. Returns libav's codes. */
int weft_av_set_up_cover(WeftAvTrack *track);

/* fidelity.c */

WeftAvFidelity *weft_av_fidelity_create(WeftAv *av);
/* Warns that "<codec> in <container> cannot hold <this>". */
void weft_av_warn_lost(const WeftAvTrack *track, const char *format, ...) WEFT_PRINTF(2, 3);
WeftStatus weft_av_watch_sound(const WeftAvTrack *track, WeftError *err); /* Once it is open. */
/* For the encoder's node: each frame, beside the description of the first. */
void weft_av_watch_frame(WeftAvTrack *track, const AVFrame *first, const AVFrame *frame,
                         double time_s);
/* For the muxer's node: each packet, before it is written. */
WeftStatus weft_av_watch_packet(WeftAvTrack *track, const AVPacket *packet, AVRational base,
                                WeftError *err);

/* rehearsal.c */

uint32_t weft_av_frame_extras(const AVFrame *frame); /* The side data that a file should keep. */
bool weft_av_stream_is_turned(const AVStream *stream);
/* Warns of each tag of a video track that a reader of the file will not find. */
WeftStatus weft_av_rehearse(const WeftAvTrack *track, const AVPacket *first, WeftError *err);

/* key_frames.c */

WeftStatus weft_av_key_frames_parse(WeftAv *av, const char *text, WeftAvKeyFrames **out,
                                    WeftError *err);
/* Asked once for each frame, in order. */
bool weft_av_key_frames_due(WeftAvKeyFrames *keys, const AVFrame *frame, AVRational base);

/* files.c */

/* Routes the muxer's files through WeftOutput, and opens its own unless it opens that itself. */
WeftStatus weft_av_files_open(WeftAvOutput *output, WeftError *err);
WeftStatus weft_av_files_write_trailer(WeftAvOutput *output, WeftError *err);
WeftStatus weft_av_files_finish(WeftAvOutput *output, WeftError *err);
WeftOutput *weft_av_files_at(const WeftAvOutput *output, size_t index); /* NULL past the last. */
/* Frees the muxer too, and removes whatever was not committed. */
void weft_av_files_release(WeftAvOutput *output);
/* WEFT_OK unless `code` is an error, or a file has had one. */
WeftStatus weft_av_files_check(WeftAvOutput *output, int code, const char *doing, WeftError *err);

#endif
