/* Inside the room: the inputs of a live job. A receiver reads on a thread of its own and
 * reconnects, a splicer makes one timeline of what it gets, and a schedule says what is late. */
#ifndef WEFT_NODES_FFMPEG_LIVE_LIVE_H
#define WEFT_NODES_FFMPEG_LIVE_LIVE_H

#include "nodes/ffmpeg/read/reading.h"

/* receiver.c */

/* Gives an input that needs one its `receiver` or `schedule`. */
WeftStatus weft_av_live_attach(WeftAvInput *input, WeftError *err);
/* As av_read_frame(), but it gives EAGAIN where that would wait. The first call hands the input's
 * context to the thread, and leaves in its place one that only describes the streams. */
int weft_av_receiver_read(WeftAvReceiver *receiver, AVPacket *packet);
void weft_av_receiver_stop(WeftAvReceiver *receiver); /* Hangs up. Accepts NULL. */

/* splice.c */

typedef struct WeftAvSplicer WeftAvSplicer;

WeftAvSplicer *weft_av_splicer_create(const WeftAvInput *input); /* NULL when memory runs out. */
/* What follows comes from a new connection, whose first bytes came at `heard_ns`. If it `resumes`,
 * it is the same material on the same clock, and what has been had already is skipped. */
void weft_av_splicer_reconnect(WeftAvSplicer *splicer, AVFormatContext *context, bool resumes,
                               int64_t heard_ns);
/* Gives a packet the stream, time base and clock that the input began with. Returns 1 if it is to
 * be used, 0 if not, or libav's codes. */
int weft_av_splicer_take(WeftAvSplicer *splicer, const AVFormatContext *context, AVPacket *packet);

/* A stream that has had no key frame for this many packets may well flag none. */
enum { WEFT_AV_LONGEST_GOP = 600 };

/* schedule.c */

WeftAvSchedule *weft_av_schedule_create(const WeftAvInput *input); /* NULL when memory runs out. */
void weft_av_schedule_stamp(const WeftAv *av, AVPacket *packet);   /* With its arrival, now. */
/* For audio and video, in order, with shifted times. It notes in the packet when that is due, and
 * returns false if it is too late even to be decoded. `schedule` may be NULL. */
bool weft_av_schedule_admit(WeftAvSchedule *schedule, AVPacket *packet);

/* One video decoder's part. Start with zeros. */
typedef struct WeftAvLateness {
    bool is_late;
    int64_t dropping_since_ns, warning_due_ns;
} WeftAvLateness;

void weft_av_lateness_note(WeftAvLateness *lateness, const WeftAvInput *input,
                           const AVPacket *packet);
/* Whether the frame that has just been decoded is dropped. If so, it has been counted. */
bool weft_av_lateness_drops(WeftAvLateness *lateness, const WeftAvInput *input);

#endif
