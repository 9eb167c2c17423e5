/* The values of options, in FFmpeg's spellings. Each parser takes the whole text or nothing. */
#ifndef WEFT_MEDIA_VALUES_H
#define WEFT_MEDIA_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include "media/rational.h"

bool weft_value_integer(const char *text, int64_t *out);

/* [-][HH:]MM:SS[.f], or [-]S[.f][s|ms|us]. */
bool weft_value_time(const char *text, int64_t *microseconds);

/* A positive N/D, N:D or decimal number. */
bool weft_value_ratio(const char *text, WeftRational *out);

/* A ratio, or a name such as ntsc. */
bool weft_value_rate(const char *text, WeftRational *out);

#endif
