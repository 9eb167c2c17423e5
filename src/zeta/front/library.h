/* The files of std/, which the build embeds. */
#ifndef WEFT_ZETA_FRONT_LIBRARY_H
#define WEFT_ZETA_FRONT_LIBRARY_H

#include <stddef.h>

typedef struct WeftStdFile {
    const char *name; /* "eq" */
    const char *path; /* "std/eq.zeta" */
    const char *text;
} WeftStdFile;

extern const WeftStdFile weft_std_files[]; /* Ends with a NULL name. */

const WeftStdFile *weft_std_find(const char *name); /* NULL if there is none. */

#endif
