/* Keeping a run from replacing a file that it should not. `path` is one that it writes; it may be
 * NULL, a standard stream or a device, and then passes. */
#ifndef WEFT_JOB_PATHS_H
#define WEFT_JOB_PATHS_H

#include "base/error.h"

WeftStatus weft_path_check_writable(const char *path, WeftError *err);
/* `input` is the path of the input `url`, and `other` that of another output. Both may be NULL. */
WeftStatus weft_path_check_unread(const char *path, const char *input, const char *url,
                                  WeftError *err);
WeftStatus weft_path_check_unwritten(const char *path, const char *other, WeftError *err);

#endif
