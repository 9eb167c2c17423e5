/* Telling that a file has been saved, without opening it. */
#ifndef WEFT_BASE_STAMP_H
#define WEFT_BASE_STAMP_H

#include <stdint.h>

/* It changes when the file is written or replaced. All zero unless it is a regular file. */
typedef struct WeftStamp {
    uint64_t size, modified, identity;
} WeftStamp;

WeftStamp weft_file_stamp(const char *path); /* Follows links. */

#endif
