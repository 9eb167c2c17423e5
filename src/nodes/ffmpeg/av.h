/* FFmpeg's libraries, for rooms that may not include them: the session, options, and the
 * description of a stream. input.h, filter.h and output.h complete the interface. */
#ifndef WEFT_NODES_FFMPEG_AV_H
#define WEFT_NODES_FFMPEG_AV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"
#include "base/thread.h"
#include "media/format.h"
#include "nodes/core/losses.h"

/* The libraries' version, or NULL in a build without them. There, whatever returns a status fails
 * with WEFT_UNSUPPORTED and says why, and every lookup finds nothing. */
const char *weft_av_version(void);

typedef struct WeftAvDesc {
    WeftLog log;
    WeftLogLevel level;       /* The most detailed that is worth formatting. Default: warnings. */
    uint32_t threads;         /* For each codec and filter graph. Default: as ffmpeg chooses. */
    const WeftAtomic *cancel; /* Blocked reads and writes give up once it is non-zero. Optional. */
    WeftDamagePolicy on_damage;
    WeftLosses *losses; /* Required unless damage fails. */
    bool is_live; /* Inputs are awaited and reconnect, and frames that are late are dropped. */
    /* Called now and then while an input keeps its reader waiting. It may set `cancel`. Optional.
     */
    void (*poll)(void *user);
    void *poll_user;
} WeftAvDesc;

/* One job's use of the libraries. It owns every input, filter graph and output made from it, so
 * destroy it after the graph that holds their nodes. Outputs that were not committed vanish. */
typedef struct WeftAv WeftAv;

WeftStatus weft_av_create(const WeftAvDesc *desc, WeftAv **out, WeftError *err);
void weft_av_destroy(WeftAv *av);

typedef struct WeftAvLiveCounts {
    WeftAtomic dropped_frames, reconnections;
} WeftAvLiveCounts;

const WeftAvLiveCounts *weft_av_live_counts(const WeftAv *av); /* `av` may be NULL. */

/* An option by name, without its dash or stream specifier. Each call that is given one sets `*used`
 * if something takes it, and never clears it: the caller refuses what nothing took. */
typedef struct WeftAvOption {
    const char *name, *value;
    bool *used; /* May be NULL. */
} WeftAvOption;

typedef struct WeftAvOptions {
    const WeftAvOption *items;
    size_t count;
} WeftAvOptions;

enum {
    WEFT_AV_OPTION_CODEC = 1, /* Some encoder or decoder has it. */
    WEFT_AV_OPTION_FORMAT = 2 /* Some muxer, demuxer, device or protocol has it. */
};

/* Zero for an unknown name; a few names are of both kinds. */
unsigned weft_av_option_classify(const char *name);
void weft_av_option_suggest(WeftSuggestion *suggestion);

typedef enum WeftAvKind {
    WEFT_AV_VIDEO,
    WEFT_AV_AUDIO,
    WEFT_AV_SUBTITLE,
    WEFT_AV_DATA,
    WEFT_AV_ATTACHMENT
} WeftAvKind;

/* What a stream of decoded frames carries. Its strings live as long as the session.
 *
 * Video whose pixels are in our table travels as the video packets of nodes/core/video.h. Other
 * video is "foreign": like audio, it travels in packets that only this room's nodes can read.
 * The format is nominal: each frame states its own, which may differ, most often in its tags. */
typedef struct WeftAvFormat {
    WeftAvKind kind;
    WeftRational time_base;

    WeftVideoFormat video;   /* For foreign video, `pixels` is the nearest format in our table. */
    const char *foreign;     /* FFmpeg's name for the pixels if they are not in our table. */
    WeftRational frame_rate; /* 0/1 when unknown. Frames need not keep to it. */

    const char *sample_format; /* As "fltp". */
    const char *layout;        /* As "stereo" or "3 channels". */
    int32_t sample_rate, channels;
} WeftAvFormat;

/* Sets `video.pixels` and `foreign` from any name that FFmpeg knows, and full range for a yuvj
 * name. An unknown name is refused with a suggestion. */
WeftStatus weft_av_format_set_pixels(WeftAvFormat *format, const char *name, WeftError *err);

/* A stretch of time in microseconds. Zeroed, it is everything. */
typedef struct WeftAvSpan {
    int64_t start_us, duration_us;
    bool has_start, has_duration;
    bool includes_end; /* What starts exactly at the end is still inside. */
} WeftAvSpan;

#endif
