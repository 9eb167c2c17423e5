/* Loops through time: stages that read what a later stage gave for the frame before.
 *
 * A PREVIOUS stage is made before the stage that it shows, so it starts out open, with a `source`
 * of 0. */
#ifndef WEFT_ZETA_IR_FEEDBACK_H
#define WEFT_ZETA_IR_FEEDBACK_H

#include "zeta/ir/pipeline.h"

/* Adds an open PREVIOUS stage of `like`'s size, for `count` planes of an image from `plane` on. */
WeftStatus weft_pipeline_open_loop(WeftPipeline *pipeline, WeftChannel like, uint32_t plane,
                                   uint32_t count, uint32_t *index, WeftError *err);

/* `first` on the first frame, and then `later`. Nothing else may read a PREVIOUS stage. */
WeftStatus weft_pipeline_start_with(WeftPipeline *pipeline, WeftChannel first, WeftChannel later,
                                    WeftChannel *out, WeftError *err);

/* Adds the stage that PREVIOUS stage `index` shows. It holds its share of the image's `planes`, and
 * those are changed to name it. With `clamps`, its samples are held between 0 and 1. */
WeftStatus weft_pipeline_close_loop(WeftPipeline *pipeline, uint32_t index, bool clamps,
                                    WeftChannel planes[WEFT_MAX_CHANNELS], WeftError *err);

/* `needed` has a byte for each stage, with a bit for each channel. This adds all that those
 * channels may be computed from, in their own frame or in earlier ones. */
void weft_pipeline_spread_needs(const WeftPipeline *pipeline, uint8_t *needed);

#endif
