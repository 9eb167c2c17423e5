/* Inside the room: how an input's bytes arrive, and what it takes to get them again. */
#ifndef WEFT_NODES_FFMPEG_LIVE_LINK_H
#define WEFT_NODES_FFMPEG_LIVE_LINK_H

#include <libavutil/bprint.h>

#include "base/input.h"
#include "nodes/ffmpeg/damage/layout.h"
#include "nodes/ffmpeg/session.h"

typedef enum WeftAvLinkKind {
    WEFT_AV_LINK_FILE,  /* All of it is there to be read. */
    WEFT_AV_LINK_LOCAL, /* A pipe or a device, which gives it in its own time, and once. */
    WEFT_AV_LINK_NETWORK
} WeftAvLinkKind;

typedef struct WeftAvLink {
    WeftAv *av;
    WeftAvLinkKind kind;
    const char *name, *url; /* As the user wrote it, and for libav. */
    AVDictionary *options;
    WeftInput *pipe;
    AVIOContext *piped;
    WeftAvTrail *trail; /* Of `piped`, unless no check needs it. */
    AVBPrint whole;     /* All that came through it, if its demuxer must seek. */

    WeftAtomic closing;             /* Makes whatever waits for it give up. */
    const AVFormatContext *watched; /* Once a read of this has failed, no other waits. */
    int first_error;                /* Of that read, since later ones replace it. */
    int64_t pause_ns;               /* Before the next attempt to connect. */
    int64_t warning_due_ns;
} WeftAvLink;

/* Call it before each attempt at a first opening. It adds the defaults for such an input to
 * `options`, and gives `context` its interrupt callback and, for a pipe, its bytes. */
WeftStatus weft_av_link_prepare(WeftAvLink *link, const WeftAvPlace *place, bool is_device,
                                AVFormatContext *context, AVDictionary **options, WeftError *err);
/* Then, unless another format was asked for: if a pipe brings a GIF, reads all of it into `whole`.
 * Returns libav's codes. */
int weft_av_link_gather_gif(WeftAvLink *link);
void weft_av_link_release(WeftAvLink *link);

AVIOInterruptCB weft_av_link_interrupt(WeftAvLink *link);
bool weft_av_link_gives_up(WeftAvLink *link);
/* Whether a live job tries again after failing to open the input with this code. */
bool weft_av_link_may_come(const WeftAvLink *link, int code);
/* Waits, longer each time. False if it gave up. */
bool weft_av_link_pause(WeftAvLink *link);

/* The size of a file on a server, 1 for a playlist or session with an end, or 0 for a stream. */
int64_t weft_av_recording_size(const AVFormatContext *context);
bool weft_av_is_playlist(const AVFormatContext *context);
/* `code` has ended reading. Returns the error that broke the connection, or 0 if none did. */
int weft_av_link_fault(const WeftAvLink *link, WeftAvScope *scope, const AVFormatContext *context,
                       int code);
/* Makes the context's error state, and the code that it returns, say the same. */
int weft_av_link_correct_end(const WeftAvLink *link, WeftAvScope *scope, AVFormatContext *context,
                             int code);

/* For trouble that may go on for days: true at most once in ten seconds. Start with zero. */
bool weft_av_warning_is_due(int64_t *due_ns);

#endif
