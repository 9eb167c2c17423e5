#include "device/capture/frames.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct WeftFrameCapture {
    WeftCapture *file;
    WeftDevice *device;
    WeftMonitor *lock;
    int64_t first, last;
    size_t nodes;
    bool begun;
};

static bool read_number(const char **text, int64_t *out)
{
    const size_t digits = strspn(*text, "0123456789");
    *out = strtoll(*text, NULL, 10);
    *text += digits;
    return digits > 0 && digits < 19;
}

static bool read_frames(const char *text, int64_t *first, int64_t *last)
{
    if (!read_number(&text, first))
        return false;
    *last = *first;
    if (*text == '\0')
        return true;
    return *text++ == '-' && read_number(&text, last) && *text == '\0' && *last >= *first;
}

WeftStatus weft_frame_capture_create(const char *path, const char *frames, WeftFrameCapture **out,
                                     WeftError *err)
{
    *out = NULL;
    int64_t first = 0, last = 0;
    if (frames && !read_frames(frames, &first, &last))
        return weft_fail(err, WEFT_INVALID,
                         "--capture-frames takes a frame or a range, as in 12 or 12-14, not '%s'",
                         frames);
    WeftFrameCapture *capture = malloc(sizeof *capture);
    if (!capture)
        return weft_fail_memory(err);
    *capture = (WeftFrameCapture){.lock = weft_monitor_create(), .first = first, .last = last};
    const WeftCaptureDesc desc = {.struct_size = sizeof desc, .path = path};
    const WeftStatus status =
        capture->lock ? weft_capture_create(&desc, &capture->file, err) : weft_fail_memory(err);
    if (status == WEFT_OK)
        *out = capture;
    else
        weft_frame_capture_destroy(capture);
    return status;
}

void weft_frame_capture_destroy(WeftFrameCapture *capture)
{
    if (!capture)
        return;
    weft_capture_destroy(capture->file);
    weft_monitor_destroy(capture->lock);
    free(capture);
}

void weft_frame_capture_join(WeftFrameCapture *capture, WeftDevice *device)
{
    if (!capture)
        return;
    capture->device = device;
    capture->nodes++;
}

WeftStatus weft_frame_capture_reach(WeftFrameCapture *capture, int64_t frame, WeftError *err)
{
    if (!capture || frame < capture->first)
        return WEFT_OK;
    weft_monitor_lock(capture->lock);
    const WeftStatus status =
        capture->begun ? WEFT_OK : weft_capture_begin(capture->file, capture->device, err);
    capture->begun = status == WEFT_OK;
    weft_monitor_unlock(capture->lock);
    return status;
}

bool weft_frame_capture_is_past(const WeftFrameCapture *capture, int64_t frame)
{
    return capture && frame > capture->last;
}

WeftStatus weft_frame_capture_leave(WeftFrameCapture *capture, WeftError *err)
{
    if (!capture)
        return WEFT_OK;
    weft_monitor_lock(capture->lock);
    const bool is_last = --capture->nodes == 0, begun = capture->begun;
    weft_monitor_unlock(capture->lock);
    if (!is_last)
        return WEFT_OK;
    if (!begun)
        return weft_fail(err, WEFT_FAILED,
                         "%s was not written: the video ends before frame %" PRId64,
                         weft_capture_path(capture->file), capture->first);
    return weft_capture_end(capture->file, err);
}
