#include "base/error.h"

#include <stdarg.h>
#include <string.h>
#include <weft/node.h>

#include "base/text.h"

WeftStatus weft_vfail(WeftError *err, WeftStatus status, const char *format, va_list args)
{
    if (err) {
        /* Formatted aside, since an argument may be the message that `err` holds now. */
        char message[sizeof err->message];
        (void)weft_vsnprintf(message, sizeof message, format, args);
        err->status = status;
        memcpy(err->message, message, strlen(message) + 1);
    }
    return status;
}

WeftStatus weft_fail(WeftError *err, WeftStatus status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    weft_vfail(err, status, format, args);
    va_end(args);
    return status;
}

WeftStatus weft_error(WeftError *err, WeftStatus status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    weft_vfail(err, status, format, args);
    va_end(args);
    return status;
}

WeftStatus weft_fail_memory(WeftError *err)
{
    return weft_fail(err, WEFT_NO_MEMORY, "out of memory");
}

WeftStatus weft_fail_within(WeftError *err, WeftStatus status, const char *format, ...)
{
    if (!err)
        return status;
    /* A long context must leave room for the cause. */
    char context[sizeof err->message / 4];
    va_list args;
    va_start(args, format);
    (void)weft_vsnprintf(context, sizeof context, format, args);
    va_end(args);
    return weft_fail(err, status, "%s: %s", context, err->message);
}

void weft_log(const WeftLog *log, WeftLogLevel level, const char *format, ...)
{
    if (!log || !log->fn)
        return;
    char message[4096];
    va_list args;
    va_start(args, format);
    (void)weft_vsnprintf(message, sizeof message, format, args);
    va_end(args);
    log->fn(log->user, level, message);
}
