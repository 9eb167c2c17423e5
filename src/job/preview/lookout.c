/* A kernel that never ends would hold up its own correction. So while a job is at work, a thread
 * looks for a save, and then stops the job if that has given no frame for a while. */
#include "job/preview/state.h"

enum { LOOK_NS = 1000000000 };

static void keep_watch(void *user)
{
    WeftLookout *lookout = user;
    WeftPreview *preview = lookout->preview;
    weft_monitor_lock(lookout->monitor);
    int64_t since = weft_clock_ns();
    for (int32_t frames = weft_atomic_load(&preview->frames_taken); !lookout->is_over;) {
        weft_monitor_wait_for(lookout->monitor, LOOK_NS / 4);
        const int32_t now = weft_atomic_load(&preview->frames_taken);
        if (now != frames)
            since = weft_clock_ns();
        frames = now;
        if (!lookout->is_over && weft_clock_ns() - since > LOOK_NS &&
            weft_watch_has_changed(&preview->watch)) {
            lookout->has_stopped = true;
            weft_job_cancel(preview->job);
        }
    }
    weft_monitor_unlock(lookout->monitor);
}

WeftStatus weft_lookout_start(WeftLookout *lookout, WeftPreview *preview, WeftError *err)
{
    *lookout = (WeftLookout){.preview = preview, .monitor = weft_monitor_create()};
    return lookout->monitor ? weft_thread_start(keep_watch, lookout, &lookout->thread, err)
                            : weft_fail_memory(err);
}

bool weft_lookout_end(WeftLookout *lookout)
{
    if (lookout->thread) {
        weft_monitor_lock(lookout->monitor);
        lookout->is_over = true;
        weft_monitor_wake_all(lookout->monitor);
        weft_monitor_unlock(lookout->monitor);
    }
    weft_thread_join(lookout->thread);
    weft_monitor_destroy(lookout->monitor);
    return lookout->has_stopped;
}
