/* Inside the room: an index as it is kept in a file, and reading a stream by it. */
#ifndef WEFT_NODES_FFMPEG_CHUNKS_LISTING_H
#define WEFT_NODES_FFMPEG_CHUNKS_LISTING_H

#include "nodes/ffmpeg/chunking.h"
#include "nodes/ffmpeg/index/index.h"

typedef struct WeftAvListed {
    WeftTiming timing;
    WeftAvReach reach;
} WeftAvListed;

struct WeftAvListing {
    WeftAvIndexed *packets; /* Without their pictures and frames. */
    size_t packet_count;
    WeftAvListed *frames; /* Those that the input's span lets through. */
    int64_t frame_count;
    bool lacks_times;
    int x264_build;
};

/* Whether it is one picture that `-loop 1` repeats, each time for as long, from the first on. */
WeftStatus weft_av_is_looped_still(const WeftAvCueDesc *desc, bool *out, WeftError *err);

/* Opens the cue's input and decoder anew, and adds nodes that give its frames from its first one
 * on, and perhaps some before that. They end early if the stream is not as listed. */
WeftStatus weft_av_listed_frames_add(WeftNetwork *graph, WeftAv *av, const WeftAvCueDesc *desc,
                                     WeftStream **out, WeftError *err);

#endif
