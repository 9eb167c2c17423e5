/* Planning filters that carry things from one frame to the next. */
#ifndef WEFT_PLAN_FEEDBACK_H
#define WEFT_PLAN_FEEDBACK_H

#include "plan/nodes.h"
#include "plan/samples.h"

/* Builds a filter that works on samples of `layout`, as weft_zeta_build_filter() does, settles its
 * stages and closes its loops. */
WeftStatus weft_canvas_build_filter(WeftCanvas *canvas, const WeftZeta *zeta,
                                    const WeftZetaArg *args, const WeftLayout *layout,
                                    WeftZetaImage *out, WeftError *err);

/* Whether a filter has made linear light. That is not clamped, so what is above white is kept for
 * the filters that follow, for a format of floats, and for the next frame. */
bool weft_result_is_light(const WeftZetaImage *result);

/* Gives a PREVIOUS stage its ranges, from the note that its filter's stages were settled with. */
void weft_loop_ranges(const WeftStage *stage, WeftStageNote *note);

/* Whether an f32 channel is 1 everywhere. */
bool weft_canvas_is_opaque(const WeftCanvas *canvas, WeftChannel alpha);

/* Marks as live what only later frames need. The nodes of the sinks are live already. */
WeftStatus weft_nodes_keep_loops(WeftNodes *nodes, WeftError *err);

#endif
