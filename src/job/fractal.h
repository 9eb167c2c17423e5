/* The input `-f fractal -i OPTIONS`: a zoom into the Mandelbrot set, drawn on the job's device. */
#ifndef WEFT_JOB_FRACTAL_H
#define WEFT_JOB_FRACTAL_H

#include "job/arguments/options.h"
#include "lower/description.h"
#include "plan/filters/binder.h"

/* It is no filter, but its options are written, checked and listed as a filter's are. */
extern const WeftBinder weft_fractal_binder;

WeftStatus weft_fractal_add(WeftDescription *description, const WeftOptions *file,
                            const WeftAvInputDesc *desc, WeftSource **out, WeftError *err);

#endif
