#ifndef WEFT_BASE_INDICES_H
#define WEFT_BASE_INDICES_H

#include <stddef.h>
#include <stdint.h>

/* Reads one to `most` whole numbers from 0 to INT32_MAX, with commas between them. Returns how many
 * there were, or 0 if the text is anything else. */
size_t weft_parse_indices(const char *text, uint32_t *numbers, size_t most);

#endif
