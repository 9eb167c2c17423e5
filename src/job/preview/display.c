/* From a frame of any format to the pixels that a PNG viewer shows. */
#include "job/preview/state.h"
#include "media/transfer.h"

void weft_display_release(WeftDisplay *display)
{
    weft_frame_release(&display->shown);
    weft_runner_destroy(display->runner);
    weft_plan_destroy(display->plan);
    weft_filter_destroy(display->filter);
    *display = (WeftDisplay){0};
}

static WeftStatus plan(WeftDisplay *display, WeftDevice *host, const WeftVideoFormat *format,
                       WeftError *err)
{
    weft_display_release(display);
    const uint8_t transfer = format->colour.transfer;
    const bool is_hdr = weft_transfer_is_hdr(transfer) || transfer == WEFT_TRANSFER_LINEAR;
    WeftStatus status = is_hdr ? weft_filter_bind("tosdr", NULL, &display->filter, err) : WEFT_OK;
    const WeftChainStep step = {display->filter, {0}};
    WeftChain chain = {.inputs = format, .input_count = 1, .steps = &step, .step_count = is_hdr};
    WeftVideoFormat output = *format;
    if (status == WEFT_OK)
        status = weft_chain_format(&chain, &output, err);
    output = weft_format_converted(
        &output, weft_format_find(format->pixels->has_alpha ? "rgba" : "rgb24", NULL));
    chain.output = &output;
    if (status == WEFT_OK)
        status = weft_plan_create(&chain, &display->plan, err);
    if (status == WEFT_OK)
        status = weft_runner_create(display->plan, host, &display->runner, err);
    display->format = *format;
    return status;
}

WeftStatus weft_display_show(WeftDisplay *display, WeftDevice *host, const WeftFrame *frame,
                             WeftError *err)
{
    WeftStatus status = display->runner && weft_video_format_equal(&display->format, &frame->format)
                            ? WEFT_OK
                            : plan(display, host, &frame->format, err);
    weft_frame_release(&display->shown);
    if (status == WEFT_OK)
        status = weft_runner_run(display->runner, &(WeftRunnerInput){.frame = frame}, NULL,
                                 &display->shown, err);
    if (status != WEFT_OK)
        weft_display_release(display);
    return status;
}
