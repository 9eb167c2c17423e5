/* Exact fractions, and times counted in them. */
#ifndef WEFT_MEDIA_RATIONAL_H
#define WEFT_MEDIA_RATIONAL_H

#include <stdint.h>

#define WEFT_NO_TIME INT64_MIN

typedef struct WeftRational {
    int32_t num, den;
} WeftRational;

/* num/den in lowest terms, or the nearest fraction that fits. */
WeftRational weft_rational_make(int64_t num, int64_t den);
WeftRational weft_rational_from_double(double value, int32_t largest_term);

typedef enum WeftRounding { WEFT_ROUND_NEAREST, WEFT_ROUND_DOWN, WEFT_ROUND_UP } WeftRounding;

/* Exact for any time; a result that does not fit saturates. WEFT_NO_TIME stays. The nearest of
 * two is the one further from zero. */
int64_t weft_time_rescale(int64_t time, WeftRational from, WeftRational to, WeftRounding rounding);
int weft_time_compare(int64_t a, WeftRational a_base, int64_t b, WeftRational b_base);
double weft_time_seconds(int64_t time, WeftRational base); /* NaN for WEFT_NO_TIME. */

#endif
