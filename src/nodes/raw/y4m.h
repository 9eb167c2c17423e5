/* The header line of a YUV4MPEG2 file. */
#ifndef WEFT_NODES_RAW_Y4M_H
#define WEFT_NODES_RAW_Y4M_H

#include "nodes/raw/raw.h"

enum { WEFT_Y4M_LONGEST_LINE = 1024 };

#define WEFT_Y4M_MAGIC "YUV4MPEG2"
#define WEFT_Y4M_FRAME "FRAME"

/* `line` has no newline, and is overwritten. `*rate` is 0/0 if it gives none. Errors do not name
 * the file. */
WeftStatus weft_y4m_parse(char *line, WeftVideoFormat *format, WeftRational *rate, WeftError *err);

/* Writes the line, with its newline, for pixels that Y4M holds, and returns its length. */
size_t weft_y4m_print(const WeftVideoFormat *format, WeftRational rate,
                      char line[WEFT_Y4M_LONGEST_LINE]);

#endif
