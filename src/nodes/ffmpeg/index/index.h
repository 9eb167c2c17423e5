/* Inside the room: what an index knows of each packet, and how it finds one again. */
#ifndef WEFT_NODES_FFMPEG_INDEX_INDEX_H
#define WEFT_NODES_FFMPEG_INDEX_INDEX_H

#include "nodes/ffmpeg/read/reading.h"
#include "nodes/ffmpeg/seeking.h"

/* pictures.c: what a packet's own bytes say, since containers' flags are often wrong. */

typedef struct WeftAvPicture {
    bool is_entry;      /* It, and all that is shown after it, needs no earlier picture. */
    bool is_recovery;   /* It is H.264, and no IDR picture. */
    bool is_leaf;       /* No picture leans on it, unless one has a higher `layer`. */
    bool is_two_way;    /* It may lean on a picture that is shown later. */
    bool is_irregular;  /* It may not give one frame, or it changes how others are decoded. */
    bool has_headers;   /* It repeats the stream's parameters. */
    bool has_new_table; /* It has a picture parameter set that the container does not. */
    uint8_t layer;
} WeftAvPicture;

typedef struct WeftAvExaminer {
    const struct WeftAvCodecRule *rule;
    const AVCodecParameters *stated;
    AVCodecParserContext *parser; /* NULL if there is no need of one. */
    AVCodecContext *context;
    int length_bytes; /* Before each unit of H.264 or HEVC, or 0 for start codes. */
    int x264_build;   /* Or 0. */
} WeftAvExaminer;

bool weft_av_can_examine(const AVCodecParameters *codec);
/* False when memory runs out. Close it even so. */
bool weft_av_examiner_open(WeftAvExaminer *examiner, WeftAvInput *input, size_t stream);
void weft_av_examiner_close(WeftAvExaminer *examiner);
WeftAvPicture weft_av_examine(WeftAvExaminer *examiner, const AVPacket *packet); /* In order. */

/* index.c */

#define WEFT_AV_NO_FRAME SIZE_MAX

/* Times are those that the demux node gives. */
typedef struct WeftAvIndexed {
    int64_t time, dts, duration, position;
    int size;
    uint32_t sum;  /* Of its bytes, in an index for chunks. */
    bool is_shown; /* No edit list hides it. */
    WeftAvPicture picture;
    size_t entry; /* The latest at or before it. */
    size_t frame; /* Or WEFT_AV_NO_FRAME. */
} WeftAvIndexed;

struct WeftAvIndex {
    WeftAvScope scope;
    WeftAvInput *input;
    size_t stream;
    WeftAvExaminer examiner;
    WeftAvIndexed *packets; /* In decode order, without the empty ones. */
    size_t packet_count, packet_capacity;
    bool lacks_times; /* Some packet's time is only its decode time. */
    bool is_for_chunks;
    uint8_t top_layer;

    size_t frame_count;
    int64_t *times;
    size_t *packet_of; /* Each frame. */

    WeftMonitor *monitor; /* Of the input, and of this: */
    size_t next_packet;   /* The one that the input gives next, or SIZE_MAX if that is unknown. */
};

/* weft_av_index_create(), with a sum of each packet. The stream may begin among pictures that
 * cannot be decoded, which are left out: so check that the first frame is the one that the decoder
 * gives. */
WeftStatus weft_av_index_create_for_chunks(WeftAvInput *input, size_t stream, WeftAvIndex **out,
                                           WeftError *err);
uint32_t weft_av_packet_sum(const AVPacket *packet);
int64_t weft_av_index_end(const WeftAvIndex *index,
                          const WeftAvIndexed *packet); /* Of its frame. */
WeftAvCut weft_av_index_cut(const WeftAvIndex *index);  /* The input's span. */
void weft_av_index_take_over(WeftAvIndex *index); /* Readies the input for being read by it. */

/* index_read.c: reads a packet again, with its times. Hold the monitor. WEFT_END means that it
 * cannot be found. */
WeftStatus weft_av_index_read(WeftAvIndex *index, size_t number, AVPacket *out, WeftError *err);

#endif
