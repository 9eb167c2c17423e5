/* Reading DASH whose streams end at different times. FFmpeg 5.1 ends the input with the first of
 * them, and FFmpeg 9 gives a finished stream's last segment again and again. Both read on rightly
 * once that stream is discarded. */
#ifndef WEFT_NODES_FFMPEG_READ_DASH_H
#define WEFT_NODES_FFMPEG_READ_DASH_H

#include "nodes/ffmpeg/read/reading.h"

typedef struct WeftAvDash WeftAvDash;

/* `*out` is NULL for any other input. It lives as long as the session. False: out of memory. */
bool weft_av_dash_create(const WeftAvInput *input, WeftAvDash **out);

/* Takes the result of each read. True means that it was a stream's end, and that the caller reads
 * again; the packet has been released. These functions accept a NULL `dash`. */
bool weft_av_dash_skips(WeftAvDash *dash, AVPacket *packet, int code);
bool weft_av_dash_has_ended(const WeftAvDash *dash, size_t stream);
bool weft_av_dash_is_over(const WeftAvDash *dash); /* The demuxer would call that an error. */
void weft_av_dash_rewind(WeftAvDash *dash);

#endif
