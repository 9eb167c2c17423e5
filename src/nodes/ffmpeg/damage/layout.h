/* Inside the room: our own look at a file's bytes, for damage that libavformat passes in silence.
 * Whatever cannot be seen is taken to be whole. */
#ifndef WEFT_NODES_FFMPEG_DAMAGE_LAYOUT_H
#define WEFT_NODES_FFMPEG_DAMAGE_LAYOUT_H

#include "nodes/ffmpeg/compat.h"

/* reread.c */

/* The first and the latest bytes of a pipe, which cannot be read twice. */
typedef struct WeftAvTrail WeftAvTrail;

/* NULL when memory runs out. The caller calls av_free(). */
WeftAvTrail *weft_av_trail_create(size_t head_size, size_t tail_size);
void weft_av_trail_add(WeftAvTrail *trail, const uint8_t *data, size_t size);

/* What a file's header says of it. Zero is for what it does not say. */
typedef struct WeftAvPromise {
    int64_t size, frames, unit_size;
    bool may_be_excerpt; /* Its writer copies the header of a whole stream to any part of it. */
} WeftAvPromise;

typedef struct WeftAvBytes {
    const char *format;
    AVIOContext *io;          /* The demuxer's. */
    const WeftAvTrail *trail; /* May be NULL. */
    bool may_seek;
    int64_t home; /* Where the demuxer stands. */
    int64_t size; /* Only at the end of reading. */
    WeftAvPromise promise;
} WeftAvBytes;

/* Returns how many of the bytes at `at` could be had. The rest of `out` is zeroed. */
size_t weft_av_reread(const WeftAvBytes *file, int64_t at, uint8_t *out, size_t size);
/* After that, and before the demuxer reads again. */
void weft_av_reread_done(const WeftAvBytes *file);

/* promise.c. Call it just after opening, while a pipe's header is still at hand. */

WeftAvPromise weft_av_promise(const WeftAvBytes *file);

/* units.c: formats that are a chain of units, each of which states its length. The positions are
 * those of packets. */

typedef enum WeftAvChainCheck {
    WEFT_AV_CHECK_NEVER,
    WEFT_AV_CHECK_AT_GAPS, /* Some writers put stray bytes between units, but then lose no time. */
    WEFT_AV_CHECK_ALWAYS
} WeftAvChainCheck;

bool weft_av_is_chain(const char *format);
WeftAvChainCheck weft_av_chain_check(const char *format);
bool weft_av_chain_breaks(const WeftAvBytes *file, int64_t from, int64_t to);
/* What is wrong with the units from `last_packet` to the end, or NULL. */
const char *weft_av_chain_end(const WeftAvBytes *file, int64_t last_packet);

/* truncation.c */

typedef struct WeftAvEnding {
    int64_t last_packet;  /* The position of a packet near the end, or 0. */
    int64_t samples_end;  /* MP4: where the last sample of any stream ends. */
    int64_t spacing;      /* MPEG-TS: from one packet to the next. */
    bool has_all_samples; /* FLAC: its frames have reached the count in its header. */
} WeftAvEnding;

/* What shows that a file, which has been read to its end, was cut short; or NULL. */
const char *weft_av_truncation(const WeftAvBytes *file, const WeftAvEnding *ending);
/* Whether any check looks at more of such a file than its header. */
bool weft_av_is_reread(const char *format);
/* Whether a FLAC file is seen to end with a frame whose checksum holds. */
bool weft_av_flac_ends_whole(const WeftAvBytes *file, const WeftAvEnding *ending);

/* bare_audio.c: MP3, ADTS and AC-3 with no container, and the tags that people add to them. */

/* The length of the tag that starts here, which may be more than `size`; or 0. */
int64_t weft_av_tag_length(const uint8_t *bytes, size_t size);
bool weft_av_has_tag_at(const WeftAvBytes *file, int64_t at);

/* Start with zero. */
typedef struct WeftAvBareAudio {
    int64_t tag_left; /* Bytes of a tag that began in an earlier packet. */
    int64_t stray;    /* Bytes since the last frame that are neither frame nor tag. */
    int64_t frames;   /* So far. */
    int64_t next_at;  /* Where in the file the next packet should lie, or 0. */
    uint32_t kind;    /* What the last frame's header has in common with the next. */
    int run;          /* Frames with nothing between them, until there are enough to trust. */
    bool follows_tag;
} WeftAvBareAudio;

typedef enum WeftAvBareFault {
    WEFT_AV_BARE_WHOLE,
    WEFT_AV_BARE_HOLE, /* Before the packet's end. */
    WEFT_AV_BARE_CUT
} WeftAvBareFault;

bool weft_av_is_bare_audio(const char *format);
/* Also takes tags off the packet's front, which may leave it empty. */
WeftAvBareFault weft_av_bare_audio_take(WeftAvBareAudio *audio, const WeftAvBytes *file,
                                        AVPacket *packet);

#endif
