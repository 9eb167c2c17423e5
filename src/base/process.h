/* Running another program. */
#ifndef WEFT_BASE_PROCESS_H
#define WEFT_BASE_PROCESS_H

#include "base/text.h"

/* Runs `words`, which end with NULL, with no shell. The program reads `input`, and what it writes
 * is appended to `output`. WEFT_UNSUPPORTED means that it is not installed. */
WeftStatus weft_process_filter(const char *const *words, const char *input, WeftText *output,
                               WeftError *err);

#endif
