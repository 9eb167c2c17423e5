/* The inputs, outputs and functions that a program gives to a job. */
#ifndef WEFT_JOB_GIVEN_H
#define WEFT_JOB_GIVEN_H

#include "job/arguments/options.h"
#include "lower/description.h"

/* Checks them, and copies them into the description. */
WeftStatus weft_given_keep(const WeftJobDesc *desc, WeftDescription *description, WeftError *err);

/* Each is NULL if the program gives none of that name. */
const WeftInputDesc *weft_given_input(const WeftDescription *description, const char *url);
const WeftJobOutput *weft_given_output(const WeftDescription *description, const char *url);

/* Asks an input that has `next` for its first packet, and adds it as a source. `file` has its
 * options, and `desc` what they say. */
WeftStatus weft_given_add_pulled(WeftDescription *description, const WeftInputDesc *input,
                                 const WeftOptions *file, const WeftAvInputDesc *desc,
                                 WeftSource **out, WeftError *err);

/* How many of the job's nodes may be waiting for the program at once. */
uint32_t weft_given_waiters(const WeftDescription *description);

#endif
