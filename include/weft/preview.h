/* Previews: what `weft preview` does, from the same arguments. */
#ifndef WEFT_PREVIEW_H
#define WEFT_PREVIEW_H

#include <stddef.h>
#include <weft/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread at a time may use it, except to cancel. */
typedef struct WeftPreview WeftPreview;

typedef struct WeftPreviewDesc {
    size_t struct_size;
    const char *const *args; /* The words after `weft preview`, but --watch. Required; copied. */
    size_t arg_count;
    WeftLogFn log; /* As a job's. Default: nothing is logged. */
    void *user;
} WeftPreviewDesc;

/* Reads the arguments, and opens the device. */
WEFT_API WeftStatus weft_preview_create(const WeftPreviewDesc *desc, WeftPreview **out,
                                        WeftError *err);
WEFT_API void weft_preview_destroy(WeftPreview *preview);

/* Reads the kernels and tables as they are now, and replaces the PNG in one step. After a failure
 * the PNG is as it was, and the preview is still of use. It keeps decoded frames for the next call.
 * If a kernel does not end, saving it starts the render again.
 */
WEFT_API WeftStatus weft_preview_render(WeftPreview *preview, WeftError *err);

/* Returns once a file that the last render read, or lacked, has been saved. An input that cannot be
 * read again, as a pipe cannot, is WEFT_INVALID. */
WEFT_API WeftStatus weft_preview_wait(WeftPreview *preview, WeftError *err);

/* Makes the current call, and every later one, return WEFT_CANCELLED soon. Safe from any thread and
 * in a signal handler. */
WEFT_API void weft_preview_cancel(WeftPreview *preview);

#ifdef __cplusplus
}
#endif
#endif
