/* Recording what a GPU does, as a file that RenderDoc opens. No window is needed. */
#ifndef WEFT_CAPTURE_H
#define WEFT_CAPTURE_H

#include <stddef.h>
#include <weft/device.h>
#include <weft/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WeftCapture WeftCapture;

typedef struct WeftCaptureDesc {
    size_t struct_size;
    /* ".rdc" is added if it does not end so. Default: WEFT_CAPTURE_PATH, else "weft_capture". */
    const char *path;
} WeftCaptureDesc;

/* Finds RenderDoc, which must happen before the device is opened. `desc` may be NULL. Unless
 * RenderDoc started the process, this sets an environment variable and loads its library, which
 * then stays loaded and listens on a network port.
 * Threads: call it while no other thread reads the environment. One at a time may use a capture. */
WEFT_API WeftStatus weft_capture_create(const WeftCaptureDesc *desc, WeftCapture **out,
                                        WeftError *err);
/* Discards what was begun and not ended, so the device must then still be open. */
WEFT_API void weft_capture_destroy(WeftCapture *capture);

/* Records all the device's work between the two calls. A process records one capture at a time.
 * The second gives WEFT_OK only if the file is there; it replaces an earlier one. */
WEFT_API WeftStatus weft_capture_begin(WeftCapture *capture, WeftDevice *device, WeftError *err);
WEFT_API WeftStatus weft_capture_end(WeftCapture *capture, WeftError *err);

/* The file's name. It lives as long as the capture. */
WEFT_API const char *weft_capture_path(const WeftCapture *capture);

#ifdef __cplusplus
}
#endif
#endif
