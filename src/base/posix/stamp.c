#define _POSIX_C_SOURCE 200809L

#include "base/stamp.h"

#include <sys/stat.h>

WeftStamp weft_file_stamp(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return (WeftStamp){0};
    /* Unlike the time of the contents, this one cannot be set back, as `cp -p` does. */
    const uint64_t changed =
        (uint64_t)info.st_ctim.tv_sec * 1000000000 + (uint64_t)info.st_ctim.tv_nsec;
    return (WeftStamp){(uint64_t)info.st_size, changed, info.st_ino};
}
