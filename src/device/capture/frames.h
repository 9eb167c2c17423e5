/* A capture of some frames of a run. It begins when the first kernel node comes to them, and ends
 * when the last has passed them. Any thread may use it, and every function accepts NULL. */
#ifndef WEFT_DEVICE_CAPTURE_FRAMES_H
#define WEFT_DEVICE_CAPTURE_FRAMES_H

#include <weft/capture.h>

#include "device/device.h"

typedef struct WeftFrameCapture WeftFrameCapture;

/* `frames` is "N" or "FIRST-LAST", counted from 0; NULL means "0". With neither that nor a path,
 * no capture is wanted, and `*out` is NULL. Call it before the device opens. */
WeftStatus weft_frame_capture_create(const char *path, const char *frames, WeftFrameCapture **out,
                                     WeftError *err);
void weft_frame_capture_destroy(WeftFrameCapture *capture); /* Before the device. */

/* The device to open for a user's `name`: a capture leaves `auto` no choice. */
const char *weft_frame_capture_device(const WeftFrameCapture *capture, const char *name);

/* Adds a node on `device` to those that it waits for, or with NULL, something that may add nodes
 * later. Each leaves once, and the last to do so writes the file. */
void weft_frame_capture_join(WeftFrameCapture *capture, WeftDevice *device);
void weft_frame_capture_leave(WeftFrameCapture *capture);
/* Fails if no node has joined, and none still may. */
WeftStatus weft_frame_capture_check(WeftFrameCapture *capture, WeftError *err);

/* A node is about to submit this frame. */
WeftStatus weft_frame_capture_reach(WeftFrameCapture *capture, int64_t frame, WeftError *err);
bool weft_frame_capture_is_past(const WeftFrameCapture *capture, int64_t frame);

/* When no node runs any more. Writes what is still being recorded, and fails unless the file is
 * there. */
WeftStatus weft_frame_capture_finish(WeftFrameCapture *capture, WeftError *err);

#endif
