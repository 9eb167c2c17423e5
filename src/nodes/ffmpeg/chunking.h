/* A job in chunks. Each pass over it is the ordinary graph, with a cue after each source of its
 * video that sends stand-ins (nodes/core/stand_in.h), and with another duty for the encoder's node.
 */
#ifndef WEFT_NODES_FFMPEG_CHUNKING_H
#define WEFT_NODES_FFMPEG_CHUNKING_H

#include "base/hash.h"
#include "nodes/ffmpeg/filter.h"

/* chunks/listing.c: what must be kept of a stream's index for decoding to start anywhere. */

typedef struct WeftAvListing WeftAvListing;

/* Where an input loops or its clock restarts, all the streams that are read decide the times. This
 * makes a stream that the whole job reads count in a pass that does not. */
void weft_av_input_follow(WeftAvInput *input, size_t stream);

/* Opens the job's input anew and reads all of its packets. `*out` stays empty if they do not tell
 * the stream's frames, or are damaged. */
WeftStatus weft_av_listing_write(const WeftAvInput *like, const WeftAvInputDesc *input,
                                 size_t stream, WeftText *out, WeftError *err);
/* The result lives in the arena, and any thread may use it. */
WeftStatus weft_av_listing_read(WeftArena *arena, const void *bytes, size_t size,
                                const WeftAvListing **out, WeftError *err);
/* How many packets are decoded in vain by one who needs the frames from this one on. */
int64_t weft_av_listing_waste(const WeftAvListing *listing, int64_t frame);

/* Opens the input anew, and hashes each of its packets once: for one that is several files. */
WeftStatus weft_av_input_digest(const WeftAvDesc *session, const WeftAvInputDesc *input,
                                WeftDigest *out, uint64_t *size, WeftError *err);

/* chunks/cue.c */

typedef struct WeftAvCue {
    int64_t first; /* The first frame that is sent as it is, or WEFT_NO_NEED. */
    /* With this, those before it are not decoded, except the very first. */
    const WeftAvListing *listing;
    bool has_strayed; /* Set if the stream did not do what the listing says. */
    bool is_still; /* Set as its node is added, if it repeats one picture, which is decoded once. */
} WeftAvCue;

typedef struct WeftAvCueDesc {
    WeftAvCue *cue; /* Unless it has a `first` frame, it may change until the graph runs. */
    const char *name;
    WeftStream *frames;
    size_t number; /* Among the job's cues. */
    const struct WeftAvPass *pass;
    bool heeds_peak; /* A filter may read the brightest light that a frame's HDR data states. */
    /* Where the frames come from. NULL for those of a filter. */
    const WeftAvInput *opened;
    const WeftAvInputDesc *input;
    size_t stream;
    const WeftAvDecoderDesc *decoder;
} WeftAvCueDesc;

WeftStatus weft_av_cue_add(WeftNetwork *graph, WeftAv *av, const WeftAvCueDesc *desc,
                           WeftNode **out, WeftError *err);

/* Lets a graph of filters that each make one frame from one pass stand-ins by. */
void weft_av_filters_skip(WeftAvFilters *filters);

/* chunks/pass.c */

typedef enum WeftAvPassKind {
    WEFT_AV_JOIN,   /* The chunks' packets go into the output, with every other stream. */
    WEFT_AV_SURVEY, /* Each frame that would be encoded is noted. */
    WEFT_AV_CHUNK   /* One chunk is encoded, into its file. */
} WeftAvPassKind;

typedef struct WeftAvChunk {
    int64_t first, count; /* Of the frames that are encoded. */
    int64_t start, end;   /* In the encoder's time base. */
    WeftDigest times;     /* Of each frame's time and duration, by weft_av_hash_timing(). */
    const char *path;
} WeftAvChunk;

/* What must be the same of each chunk's encoder. */
typedef struct WeftAvEncoding {
    WeftRational time_base;
    WeftDigest header; /* Of the codec, the size, the pixels and the parameter sets. */
    char build[96];    /* As x264 and x265 write it into their streams; else empty. */
} WeftAvEncoding;

typedef struct WeftAvChunks {
    WeftDigest manifest; /* Each chunk's file names it. */
    WeftAvEncoding encoding;
    WeftAvChunk *items;
    size_t count;
} WeftAvChunks;

enum { WEFT_AV_MOST_DELAY = 32 }; /* In frames. No encoder reorders by more. */

typedef struct WeftAvPass {
    WeftAvPassKind kind;
    size_t cue_count;
    /* Filled in before the graph runs. A survey has only the encoding, which it sets. */
    WeftAvChunks *chunks;
    size_t index;       /* Of a chunk. */
    int32_t delay;      /* For the join: the encoder's, as the receipts show it. */
    bool lacked_frames; /* Set if a chunk needed more than its cues gave. */
    /* Of a survey. `needs` has one for each cue. */
    WeftStatus (*note)(void *user, WeftTiming timing, bool is_forced_key, const int64_t *needs,
                       WeftError *err);
    /* Of the join. Returns once that chunk is whole. */
    WeftStatus (*await)(void *user, const WeftNode *waiter, size_t index, WeftError *err);
    void *user;
} WeftAvPass;

static inline size_t weft_av_pass_need_count(const WeftAvPass *pass)
{
    return pass->kind == WEFT_AV_SURVEY ? pass->cue_count : 0;
}

static inline void weft_av_hash_timing(WeftHash *hash, WeftTiming timing)
{
    uint8_t bytes[16];
    for (int i = 0; i < 16; i++)
        bytes[i] = (uint8_t)((uint64_t)(i < 8 ? timing.time : timing.duration) >> (i % 8 * 8));
    weft_hash_add(hash, bytes, sizeof bytes);
}

/* Gives an encoded video track its duty, before the muxer's node is added. Unless it is the join,
 * that node takes only this track, and writes no output. Refuses what cannot be joined. */
WeftStatus weft_av_track_set_pass(WeftAvTrack *track, WeftAvPass *pass, WeftError *err);
/* The version of libavcodec, or "" if the frames that the track holds do not depend on it. */
const char *weft_av_track_library(const WeftAvTrack *track);
/* Where the output is until its commit, or NULL. */
const char *weft_av_output_working_path(const WeftAvOutput *output);

/* chunks/file.c */

typedef struct WeftAvReceipt {
    uint64_t bytes; /* Of the file. */
    int32_t delay;  /* How many packets are decoded before the first frame is shown. */
} WeftAvReceipt;

/* WEFT_END if there is no such file. WEFT_DAMAGED if it is not that chunk, whole; to tell, every
 * byte is read unless `is_quick`. */
WeftStatus weft_av_chunk_check(const WeftAvChunks *chunks, size_t index, bool is_quick,
                               const WeftAtomic *cancel, WeftAvReceipt *out, WeftError *err);

#endif
