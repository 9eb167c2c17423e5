#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

WeftStatus weft_fail(WeftError *err, WeftStatus status, const char *format, ...)
{
    if (err) {
        va_list args;
        va_start(args, format);
        err->status = status;
        (void)vsnprintf(err->message, sizeof err->message, format, args);
        va_end(args);
    }
    return status;
}
