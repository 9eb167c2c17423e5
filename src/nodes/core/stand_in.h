/* Stand-ins: frames with true times and false pixels. A chunk of a job sends one for each frame
 * before those that it needs. So whatever counts, drops, repeats or lines up frames does exactly
 * what it does in the whole job, and whatever computes pixels passes them by. */
#ifndef WEFT_NODES_CORE_STAND_IN_H
#define WEFT_NODES_CORE_STAND_IN_H

#include "nodes/core/video.h"

#define WEFT_NO_NEED INT64_MAX

/* What a stand-in has as its `extra`. */
typedef struct WeftStandIn {
    WeftStorage *extra; /* That of the frame whose likeness it is. May be NULL. */
    size_t need_count;  /* Zero unless needs are being traced. */
    /* For each source, the first frame that the true pixels depend on, or WEFT_NO_NEED. */
    int64_t needs[];
} WeftStandIn;

/* A new `extra` for a frame that has the given one, which may be a stand-in's. NULL when memory
 * runs out. */
WeftStorage *weft_stand_in_create(WeftStorage *extra, const int64_t *needs, size_t need_count);
/* Makes the frame one. False when memory runs out. */
bool weft_stand_in_mark(WeftFrame *frame, const int64_t *needs, size_t need_count);
const WeftStandIn *weft_stand_in_of(const WeftStorage *extra); /* NULL for a true frame's. */

/* What a stand-in counts for in a queue, since all share one frame's pixels. */
enum { WEFT_STAND_IN_BYTES = 4096 };

/* Lets a node that gives one result for each step pass stand-ins by. Its first result is always
 * computed, so that formats and tags settle as they do in the whole job. */
typedef struct WeftSkipper WeftSkipper;

WeftSkipper *weft_skipper_create(size_t need_count); /* NULL when memory runs out. */
void weft_skipper_destroy(WeftSkipper *skipper);

/* How many steps a result looks back and ahead. */
typedef struct WeftLook {
    int32_t back, ahead;
} WeftLook;

/* Call it once for each step, whose packets may be NULL. If it sets `*has_stand_in`, send every
 * result that is owed, and then try weft_skipper_skip(). */
WeftStatus weft_skipper_meet(WeftSkipper *skipper, WeftPacket *const *packets, size_t count,
                             WeftLook look, bool *has_stand_in, WeftError *err);
/* Sends the step's result, unless there has been none yet. Then compute it and send it at once. */
WeftStatus weft_skipper_skip(WeftSkipper *skipper, WeftNode *node, WeftTiming timing,
                             bool *has_skipped, WeftError *err);
/* As weft_video_emit(). The result becomes a stand-in if it has looked at one. */
WeftStatus weft_skipper_emit(WeftSkipper *skipper, WeftNode *node, WeftFrame *frame,
                             WeftError *err);

#endif
