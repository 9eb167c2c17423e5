/* Inside the room: an open input, shared by the files that probe, read and decode it. */
#ifndef WEFT_NODES_FFMPEG_READ_READING_H
#define WEFT_NODES_FFMPEG_READ_READING_H

#include "nodes/ffmpeg/frames.h"
#include "nodes/ffmpeg/input.h"
#include "nodes/ffmpeg/live/link.h"

enum { WEFT_AV_MOST_PEEKED = 64 };

typedef struct WeftAvReceiver WeftAvReceiver;
typedef struct WeftAvSchedule WeftAvSchedule;

struct WeftAvInput {
    WeftAvScope scope;
    WeftAvInputInfo info;
    AVFormatContext *context;
    /* Each stream as probing left it. Reading changes the context's own, on another thread. */
    AVFormatContext *probed;
    AVIOContext *memory; /* What the context reads, if the input is bytes in memory. */
    WeftAvLink link;
    WeftAvReceiver *receiver; /* In a live job, of anything but a local file. */
    WeftAvSchedule *schedule; /* In a live job, if its packets can be late. */

    int64_t origin_us; /* The file's first time. */
    int64_t shift_us;  /* Added to every time that is read. */
    WeftAvSpan span;   /* In shifted times. */
    bool keep_times;
    int32_t loops;
    double read_rate;
    WeftRational forced_rate; /* A rate that the demuxer did not take, or zero. */

    /* Packets that probing took, and that the demux node gives first. */
    AVPacket *peeked[WEFT_AV_MOST_PEEKED];
    size_t peeked_count;
    int peek_error;

    WeftAvPromise promise;
    uint64_t followed; /* A bit for each stream that is timed even if no node takes it. */
    bool has_sought;
    bool is_entered_late; /* As after -ss, its first pictures may lean on some that are not read. */
};

/* memory.c: a seekable file of the bytes that the program gives, or NULL when memory runs out. */
AVIOContext *weft_av_memory_open(const WeftAvInputDesc *desc);
void weft_av_memory_close(AVIOContext **file);

/* Fills in `probed` and the streams of `info`. */
WeftStatus weft_av_probe(WeftAvInput *input, WeftError *err);
void weft_av_drop_peeked(WeftAvInput *input);

/* decode.c: a decoder of video that is driven by hand, in a session where damage fails. NULL is
 * sent for the end. Receive until `*out` stays zeroed before sending again. */
WeftStatus weft_av_decoder_send(WeftAvDecoder *decoder, const AVPacket *packet, WeftError *err);
WeftStatus weft_av_decoder_receive(WeftAvDecoder *decoder, WeftFrame *out, WeftError *err);
/* Readies it for a key frame from anywhere. With a `desc`, it is opened anew. */
WeftStatus weft_av_decoder_restart(WeftAvDecoder *decoder, const WeftAvDecoderDesc *desc,
                                   WeftError *err);

const AVCodec *weft_av_usual_decoder(const AVStream *stream); /* NULL if there is none. */
/* A context with the stream's parameters, not yet open. NULL when memory runs out. */
AVCodecContext *weft_av_decoder_context(WeftAvScope *scope, const AVCodec *codec,
                                        const AVStream *stream);

/* For looking at its bytes again; `io` is NULL if it has none. Unless `is_rare`, that must not
 * cost a request to a server. */
WeftAvBytes weft_av_input_bytes(const WeftAvInput *input, bool is_rare);

/* Fails with WEFT_DAMAGED. `time` is shifted, in the stream's time base, or AV_NOPTS_VALUE. */
WeftStatus weft_av_fail_damaged(const WeftAvInput *input, size_t stream, int64_t time,
                                const char *cause, WeftError *err);
/* The same as the job's policy has it, for a stretch whose end may be INT64_MAX; see
 * weft_losses_meet(). */
WeftStatus weft_av_meet_damage(const WeftAvInput *input, size_t stream, WeftNode *node,
                               WeftAvCut lost, const char *cause, WeftError *err);

#endif
