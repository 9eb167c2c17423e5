/* Inside the room: the file of one chunk, and what the encoder's node does in a job of chunks. */
#ifndef WEFT_NODES_FFMPEG_CHUNKS_FILE_H
#define WEFT_NODES_FFMPEG_CHUNKS_FILE_H

#include "base/input.h"
#include "nodes/ffmpeg/chunking.h"
#include "nodes/ffmpeg/write/writing.h"

/* These write their version into the stream. */
#define WEFT_AV_SIGNING_ENCODERS "libx264,libx264rgb,libx265"

/* file.c. A zeroed file is closed. */

typedef struct WeftAvChunkFile {
    const WeftAvChunks *chunks;
    size_t index;
    WeftHash hash;
    uint64_t packet_count;
    int32_t delay;
    WeftOutput *output;
    WeftInput *input;
    int64_t left; /* The bytes of the packets that are yet to be read. */
} WeftAvChunkFile;

WeftStatus weft_av_chunk_create(WeftAvChunkFile *file, const WeftAvChunks *chunks, size_t index,
                                WeftError *err);
WeftStatus weft_av_chunk_write(WeftAvChunkFile *file, const AVPacket *packet, WeftError *err);
/* Adds the receipt. Committing `output` then gives the file its name. */
WeftStatus weft_av_chunk_finish(WeftAvChunkFile *file, WeftError *err);

WeftStatus weft_av_chunk_open(WeftAvChunkFile *file, const WeftAvChunks *chunks, size_t index,
                              WeftError *err);
/* Into an empty packet. WEFT_END after the last, once the receipt has been found to hold. */
WeftStatus weft_av_chunk_read(WeftAvChunkFile *file, AVPacket *packet, WeftError *err);

void weft_av_chunk_close(WeftAvChunkFile *file);

/* pass.c */

typedef struct WeftAvDuty WeftAvDuty;

/* For each frame, in place of sending it, which is still to be done if this sets `*encodes`. */
WeftStatus weft_av_duty_meet(WeftAvDuty *duty, WeftNode *node, const AVFrame *frame,
                             bool is_forced_key, bool *encodes, WeftError *err);
/* After the last. `*drains` says whether the encoder has had any. */
WeftStatus weft_av_duty_end(WeftAvDuty *duty, bool *drains, WeftError *err);

/* Whether the output's muxer has nothing to do in this pass. */
bool weft_av_output_is_set_aside(const WeftAvOutput *output);
/* Then this adds the nodes in its place. */
WeftStatus weft_av_set_aside_add(WeftNetwork *graph, WeftAvOutput *output, WeftStream **streams,
                                 WeftNode **out, WeftError *err);

/* writer.c: adds the node that takes the encoder's packets in a survey or a chunk. */
WeftStatus weft_av_chunk_writer_add(WeftNetwork *graph, WeftAvTrack *track, const WeftAvPass *pass,
                                    WeftStream *packets, WeftNode **out, WeftError *err);

/* replay.c: in the join, the chunks' packets take the place of the encoder's. */

typedef struct WeftAvReplay WeftAvReplay;

WeftAvReplay *weft_av_replay_create(WeftAvTrack *track, const WeftAvPass *pass); /* Or NULL. */
/* For each frame: sends about one packet, and all that a chunk has left at its last frame. */
WeftStatus weft_av_replay_step(WeftAvReplay *replay, WeftNode *node, WeftTiming timing,
                               WeftError *err);

#endif
