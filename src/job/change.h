/* What jobs and graphs share of weft/change.h. */
#ifndef WEFT_JOB_CHANGE_H
#define WEFT_JOB_CHANGE_H

#include <weft/change.h>

#include "lower/description.h"

/* Finds the one of `elements` that the change is for, and makes it. */
WeftStatus weft_change_make(const WeftChangeDesc *desc, WeftElement *const *elements, size_t count,
                            WeftError *err);

/* Whether the program takes frames that it may steer, so that few should be made ahead of it. */
bool weft_job_is_steered(const WeftJob *job);

#endif
