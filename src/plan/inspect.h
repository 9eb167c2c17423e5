/* Plans whose result is not the chain's picture, but what an inspection of the user's filters in it
 * records: a frame of 32-bit words. A probe's is one row. A check's has a plane for each word of a
 * fault, and holds each pixel's fault of lowest rank. Such a plan is for the CPU, and has no fixed
 * point. With nothing to record, it has no passes. */
#ifndef WEFT_PLAN_INSPECT_H
#define WEFT_PLAN_INSPECT_H

#include "plan/canvas.h"
#include "zeta/front/inspection.h"

/* weft_picture_filter() for a user's filter. A probe outside its result leaves a sheet that has a
 * `filter` but no stage. */
WeftStatus weft_inspect_filter(WeftCanvas *canvas, const WeftZeta *zeta, const WeftZetaArg *args,
                               const WeftPicture *inputs, WeftPicture *out, WeftError *err);

/* The current filter records nothing on frames for which the control gives 0. */
WeftStatus weft_inspect_switch(WeftCanvas *canvas, const WeftPicture *input,
                               const WeftControl *control, WeftError *err);

/* For a filter that is being built, of its stages from `first_stage` on: the first marks in
 * `needed` those that record, and the second gives them up. */
void weft_inspect_mark_needs(const WeftPipeline *pipeline, size_t first_stage, uint8_t *needed);
void weft_inspect_forget(const WeftPipeline *pipeline, size_t first_stage);

/* Adds the sinks, in place of weft_picture_pack(). */
WeftStatus weft_inspect_pack(WeftCanvas *canvas, WeftVideoFormat *format, WeftError *err);

#endif
