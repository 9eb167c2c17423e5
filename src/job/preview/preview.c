/* A preview's life. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "job/preview/state.h"

static int64_t log_level(const WeftPreview *preview)
{
    return weft_option_number(&preview->line.command.global, WEFT_OPT_LOG_LEVEL, WEFT_LEVEL_INFO);
}

bool weft_preview_is_talkative(const WeftPreview *preview)
{
    return log_level(preview) >= WEFT_LEVEL_INFO;
}

static void tell_of_device(void *user, WeftLogLevel level, const char *message)
{
    const WeftPreview *preview = user;
    if (log_level(preview) >= (level == WEFT_LOG_WARNING ? WEFT_LEVEL_WARNING : WEFT_LEVEL_VERBOSE))
        weft_log(&preview->log, level, "%s", message);
}

static WeftStatus open_devices(WeftPreview *preview, WeftError *err)
{
    const WeftOptions *global = &preview->line.command.global;
    preview->threads = (uint32_t)weft_option_number(global, WEFT_OPT_THREADS, 0);
    WeftDeviceDesc desc = {.struct_size = sizeof desc,
                           .name = weft_option_text(global, WEFT_OPT_DEVICE),
                           .threads = preview->threads,
                           .log = tell_of_device,
                           .log_user = preview};
    const WeftStatus status = weft_device_open(&desc, &preview->device, err);
    if (status != WEFT_OK)
        return status;
    if (weft_device_is_host(preview->device)) {
        preview->host = preview->device;
        return WEFT_OK;
    }
    desc.name = NULL;
    return weft_device_open(&desc, &preview->host, err);
}

WeftStatus weft_preview_create(const WeftPreviewDesc *desc, WeftPreview **out, WeftError *err)
{
    *out = NULL;
    WeftError fault;
    err = err ? err : &fault;
    WeftPreviewDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftPreviewDesc", err);
    if (status != WEFT_OK)
        return status;
    for (size_t i = 0; i < full.arg_count; i++)
        if (!full.args || !full.args[i])
            return weft_fail(err, WEFT_INVALID, "WeftPreviewDesc: argument %zu is NULL", i);
    WeftPreview *preview = calloc(1, sizeof *preview);
    if (!preview)
        return weft_fail_memory(err);
    preview->log = (WeftLog){full.log, full.user};
    const WeftWords words = {(const char **)full.args, full.arg_count};
    status = weft_preview_read_line(&preview->arena, words, &preview->line, err);
    if (status == WEFT_OK)
        status = open_devices(preview, err);
    if (status == WEFT_OK)
        *out = preview;
    else
        weft_preview_destroy(preview);
    return status;
}

void weft_preview_destroy(WeftPreview *preview)
{
    if (!preview)
        return;
    weft_display_release(&preview->before);
    weft_display_release(&preview->after);
    weft_footage_release(&preview->footage);
    weft_watch_release(&preview->watch);
    if (preview->host != preview->device)
        weft_device_destroy(preview->host);
    weft_device_destroy(preview->device);
    free(preview->before_origin);
    weft_arena_release(&preview->arena);
    free(preview);
}

static WeftStatus check_path(const WeftPreview *preview, WeftError *err)
{
    const WeftWatch *watch = &preview->watch;
    for (const WeftWatched *file = watch->files; file < watch->files + watch->count; file++)
        if (weft_file_same(file->path, preview->line.path))
            return weft_fail(err, WEFT_INVALID, "%s is read by this preview; name another with -o",
                             preview->line.path);
    return WEFT_OK;
}

static WeftStatus make_halves(WeftPreview *preview, WeftShot *after, WeftError *err)
{
    WeftShot before;
    WeftStatus status = weft_preview_shoot(preview, after, &before, err);
    if (status == WEFT_OK && before.frame.format.pixels)
        status = weft_display_show(&preview->before, preview->host, &before.frame, err);
    if (!preview->before.shown.format.pixels) {
        free(preview->before_origin);
        preview->before_origin = NULL;
    }
    if (status == WEFT_OK)
        status = weft_display_show(&preview->after, preview->host, &after->frame, err);
    weft_frame_release(&before.frame);
    weft_frame_release(&after->frame);
    return status;
}

static WeftStatus write_picture(const WeftPreview *preview, WeftError *err)
{
    const WeftFrame *halves[] = {&preview->before.shown, &preview->after.shown};
    const size_t skipped = preview->before_origin ? 0 : 1;
    const WeftOutputDesc desc = {.path = preview->line.path,
                                 .cancel = &preview->cancelled,
                                 .in_series = preview->has_rendered,
                                 .is_disposable = true};
    WeftOutput *output = NULL;
    WeftStatus status = weft_output_create(&desc, &output, err);
    if (status == WEFT_OK)
        status = weft_png_write(output, halves + skipped, WEFT_COUNT(halves) - skipped, err);
    if (status == WEFT_OK)
        status = weft_output_commit(output, err);
    weft_output_destroy(output);
    return status;
}

WeftStatus weft_preview_render(WeftPreview *preview, WeftError *err)
{
    WeftError fault;
    err = err ? err : &fault;
    const int64_t start_ns = weft_clock_ns();
    WeftShot after = {0};
    WeftStatus status;
    do {
        preview->is_overtaken = false;
        status = weft_watch_list(&preview->watch, &preview->line.command, err);
        if (status == WEFT_OK)
            status = check_path(preview, err);
        if (status == WEFT_OK)
            status = make_halves(preview, &after, err);
    } while (preview->is_overtaken && weft_preview_wait(preview, NULL) == WEFT_OK);
    if (status == WEFT_OK)
        status = write_picture(preview, err);
    if (status != WEFT_OK)
        return status;
    preview->has_rendered = true;
    if (weft_preview_is_talkative(preview))
        weft_log(&preview->log, WEFT_LOG_INFO, "%s: frame %" PRId64 " (%.3f s), made in %.0f ms",
                 preview->line.path, after.number, (double)after.time_us / 1e6,
                 (double)(weft_clock_ns() - start_ns) / 1e6);
    return WEFT_OK;
}

WeftStatus weft_preview_wait(WeftPreview *preview, WeftError *err)
{
    const WeftCommand *command = &preview->line.command;
    for (size_t i = 0; i < command->input_count; i++)
        if (weft_preview_is_pipe(command->inputs[i].url))
            return weft_fail(err, WEFT_INVALID,
                             "%s: a pipe can be read only once; to watch, save it to a file first",
                             command->inputs[i].url);
    return weft_watch_wait(&preview->watch, &preview->cancelled, err);
}

void weft_preview_cancel(WeftPreview *preview)
{
    weft_atomic_store(&preview->cancelled, 1);
    weft_atomic_add(&preview->cancelling, 1);
    if (weft_atomic_load(&preview->has_job))
        weft_job_cancel(preview->job);
    if (weft_atomic_load(&preview->has_reader))
        weft_reader_cancel(preview->reader);
    weft_atomic_add(&preview->cancelling, -1);
}

void weft_preview_withdraw(WeftPreview *preview, WeftAtomic *flag)
{
    weft_atomic_store(flag, 0);
    /* An addition, since a load could pass the store. */
    while (weft_atomic_add(&preview->cancelling, 0) > 0)
        weft_spin_pause();
}
