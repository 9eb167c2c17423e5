/* Colour primaries, and the matrices that carry linear light from one set to another. */
#ifndef WEFT_MEDIA_PRIMARIES_H
#define WEFT_MEDIA_PRIMARIES_H

#include <stdbool.h>
#include <stdint.h>

/* How one white point is made to look like another. */
typedef enum WeftAdaptation {
    WEFT_ADAPT_BRADFORD,
    WEFT_ADAPT_VON_KRIES,
    WEFT_ADAPT_NOT
} WeftAdaptation;

/* As weft_primaries_matrix() with Bradford's adaptation, and exactly the identity between those
 * that are alike. False if either is unknown. */
bool weft_primaries_gamut(uint8_t from, uint8_t to, double out[9]);
/* The YUV matrix that goes with them. */
uint8_t weft_primaries_usual_matrix(uint8_t primaries);

/* All take H.273 code points; the last two, only known ones. */
bool weft_primaries_are_known(uint8_t primaries);
bool weft_primaries_are_alike(uint8_t a, uint8_t b);
/* Each row of three gives one primary of `to`. */
void weft_primaries_matrix(uint8_t from, uint8_t to, WeftAdaptation adaptation, double out[9]);

#endif
