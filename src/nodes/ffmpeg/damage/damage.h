/* Inside the room: finding damage in an input, and following it to where the stream recovers. */
#ifndef WEFT_NODES_FFMPEG_DAMAGE_DAMAGE_H
#define WEFT_NODES_FFMPEG_DAMAGE_DAMAGE_H

#include "nodes/ffmpeg/read/reading.h"

/* damage.c. Times are shifted, and in the stream's time base. */

/* One stream's current damage, if it has any. It is told only once the job uses something that it
 * may have spoilt, so damage outside -ss and -t does not count. Set the first two members. */
typedef struct WeftAvDamage {
    const WeftAvInput *input;
    size_t stream;
    bool is_open, is_told;
    int64_t spoils_from; /* Nothing that is shown earlier is affected. */
    int64_t latest;      /* Only a later key frame ends it. */
    WeftLoss loss;
} WeftAvDamage;

/* Begins it, or prolongs it. `time` may be AV_NOPTS_VALUE, for the stream's start. */
void weft_av_damage_open(WeftAvDamage *damage, int64_t time, int64_t spoils_from,
                         const char *cause);
/* Applies the job's policy, unless that has been done. If it sets `*must_yield`, the step must end
 * with no further effect, and another must follow. */
WeftStatus weft_av_damage_tell(WeftAvDamage *damage, WeftNode *node, bool *must_yield,
                               WeftError *err);
/* The same if it matters to the packet or frame that is about to be given. A key frame ends it. */
WeftStatus weft_av_damage_pass(WeftAvDamage *damage, WeftNode *node, WeftAvCut shown, bool is_key,
                               bool *must_yield, WeftError *err);
/* The stream is whole again from `time`; INT64_MAX is its end, wherever that may have been. */
void weft_av_damage_close(WeftAvDamage *damage, int64_t time);

/* inspect.c: what the demux node reads is checked here. The session owns it. */

typedef struct WeftAvInspector WeftAvInspector;

WeftAvInspector *weft_av_inspector_create(WeftAvInput *input); /* NULL when memory runs out. */
/* Once for each packet of a wanted stream, with its final times. `clock_restarted` says that those
 * have been moved to follow the last. Returns false if the packet is of no use. */
bool weft_av_inspect_packet(WeftAvInspector *inspector, WeftNode *node, AVPacket *packet,
                            int64_t end, bool clock_restarted);
/* Once when reading has given this error, AVERROR_EOF included. Sets `*goes_on` if there may be
 * more to read. */
WeftStatus weft_av_inspect_stop(WeftAvInspector *inspector, WeftNode *node, int code, bool *goes_on,
                                WeftError *err);
/* After either, and again for as long as it sets `*must_yield`. `packet` is NULL after a stop. */
WeftStatus weft_av_inspector_tell(WeftAvInspector *inspector, WeftNode *node,
                                  const AVPacket *packet, bool *must_yield, WeftError *err);
/* The input has been read to its end, and may be read again. */
void weft_av_inspector_end_pass(WeftAvInspector *inspector);

/* sequence.c: libavformat stops at the first numbered picture that is missing or empty. */

typedef struct WeftAvSequence {
    int64_t first_number, next; /* `next` counts from the first. */
    bool is_numbered, has_taken_over;
} WeftAvSequence;

WeftAvSequence weft_av_sequence_begin(const WeftAvInput *input);
/* Reads as av_read_frame() does, and goes on past a gap, for which it leaves a sign of damage. */
int weft_av_sequence_read(WeftAvSequence *sequence, WeftAvInput *input, AVPacket *packet);

#endif
