/* Loops through time: stages that read what their filter gave for the frame before.
 *
 * A PREVIOUS stage is made before the stage that it shows, so it starts out open, with a `source`
 * of 0. Whoever knows the filter's result closes it. */
#ifndef WEFT_ZETA_IR_FEEDBACK_H
#define WEFT_ZETA_IR_FEEDBACK_H

#include "zeta/ir/pipeline.h"

/* Plane `plane` of the last result of the filter whose stages begin at `first_stage`, or `first` on
 * the first frame. The `together` planes from a multiple of that number on share one stage. */
WeftStatus weft_pipeline_previous(WeftPipeline *pipeline, size_t first_stage, uint32_t plane,
                                  uint32_t together, WeftChannel first, WeftChannel *out,
                                  WeftError *err);

/* Adds the stage that PREVIOUS stage `index` shows. It holds `planes`, which are the result's, and
 * those are changed to name it. With `clamps`, its samples are held between 0 and 1. */
WeftStatus weft_pipeline_close_loop(WeftPipeline *pipeline, uint32_t index, bool clamps,
                                    WeftChannel planes[WEFT_MAX_CHANNELS], WeftError *err);

/* `needed` has a byte for each stage, with a bit for each channel. This adds all that those
 * channels may be computed from, in their own frame or in earlier ones. */
void weft_pipeline_spread_needs(const WeftPipeline *pipeline, uint8_t *needed);

#endif
