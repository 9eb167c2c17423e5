/* Lowering one pass of a job in chunks; see nodes/ffmpeg/chunking.h. */
#ifndef WEFT_LOWER_CHUNKING_H
#define WEFT_LOWER_CHUNKING_H

#include "lower/description.h"
#include "nodes/ffmpeg/chunking.h"

/* Where frames of the video begin: an input's stream, or filters that have no input. */
typedef struct WeftCuePoint {
    WeftPort port;
    const char *name;
    bool may_be_listed;
    WeftNode *node;
} WeftCuePoint;

typedef struct WeftChunking {
    WeftAvPass pass;
    /* As many as `pass.cue_count`. If this is NULL, lowering sets both, and every frame gets a
     * stand-in. */
    WeftAvCue *cues;

    /* Lowering sets these. */
    WeftCuePoint *points;
    WeftAvTrack *track; /* The video. */
    bool *makes_video;  /* For each element. */
} WeftChunking;

/* Whether a filter of libavfilter's is known to make each frame from one frame and its time. */
WeftStatus weft_filter_works_frame_by_frame(const WeftElement *filter, bool *out, WeftError *err);

/* Fails with WEFT_INVALID, as "--resume: <why>". */
WeftStatus weft_chunking_refuse(WeftError *err, const char *format, ...) WEFT_PRINTF(2, 3);

#endif
