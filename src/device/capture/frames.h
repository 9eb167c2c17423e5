/* A capture of some frames of a job. It begins when the first kernel node comes to them, and ends
 * when the last has passed them. Any thread may use it, and every function accepts NULL. */
#ifndef WEFT_DEVICE_CAPTURE_FRAMES_H
#define WEFT_DEVICE_CAPTURE_FRAMES_H

#include <weft/capture.h>

#include "device/device.h"

typedef struct WeftFrameCapture WeftFrameCapture;

/* `frames` is "N" or "FIRST-LAST", counted from 0; NULL means "0". Call it before the device opens.
 */
WeftStatus weft_frame_capture_create(const char *path, const char *frames, WeftFrameCapture **out,
                                     WeftError *err);
void weft_frame_capture_destroy(WeftFrameCapture *capture); /* Before the device. */

/* Adds a node to those that it waits for. Each calls weft_frame_capture_leave() once. */
void weft_frame_capture_join(WeftFrameCapture *capture, WeftDevice *device);
/* A node is about to submit this frame. */
WeftStatus weft_frame_capture_reach(WeftFrameCapture *capture, int64_t frame, WeftError *err);
bool weft_frame_capture_is_past(const WeftFrameCapture *capture, int64_t frame);
/* For the last node this writes the file, or fails if no node came to the frames. */
WeftStatus weft_frame_capture_leave(WeftFrameCapture *capture, WeftError *err);

#endif
