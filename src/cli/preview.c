#include "base/console.h"
#include "cli/cli.h"

static const char help[] =
    "Usage: weft preview [OPTIONS] RUN ARGUMENTS\n"
    "\n"
    "Writes one frame of a 'weft run' line as a PNG: the first input on the left, and what the\n"
    "filters make of it on the right. HDR is shown as SDR. The line needs no output. If it has "
    "one,\n"
    "that is the picture if it ends in .png, and otherwise is left alone.\n"
    "\n"
    "  --frame N            which frame of the output, counted from 0; default: 0\n"
    "  --time TIME          or the one that is on show then, as 90, 1.5 or 00:01:30.5\n"
    "  -o FILE.png          default: preview.png; it is replaced in one step\n"
    "  --watch              render again whenever a kernel, a file that it uses or a table is "
    "saved\n"
    "\n"
    "Here '--probe X,Y' needs no FRAME, and '--checked' looks at the frame that is shown.\n"
    "\n"
    "Example:\n"
    "  weft preview -i in.mp4 -vf zeta=sharpen.zeta:amount=0.8 --time 0.5\n";

static void cancel(void *preview)
{
    weft_preview_cancel(preview);
}

/* An editor's task knows a round by the two lines around it. */
static WeftStatus watch(WeftPreview *preview, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    while (status == WEFT_OK) {
        weft_cli_tell("weft: ", "rendering", '\n');
        status = weft_preview_render(preview, err);
        if (status == WEFT_CANCELLED)
            return status;
        if (status != WEFT_OK)
            weft_cli_show_error(err);
        weft_cli_tell("weft: ", "watching for changes", '\n');
        status = weft_preview_wait(preview, err);
    }
    return status;
}

static WeftStatus run(CliWords words, WeftError *err)
{
    bool watches = false;
    const CliOption options[] = {{"--watch", .flag = &watches}, {0}};
    WeftStatus status = weft_cli_take_options(&words, options, err);
    weft_cli_take_word(&words, "run");
    const WeftPreviewDesc desc = {.struct_size = sizeof desc,
                                  .args = words.items,
                                  .arg_count = words.count,
                                  .log = weft_cli_log};
    WeftPreview *preview = NULL;
    if (status == WEFT_OK)
        status = weft_preview_create(&desc, &preview, err);
    if (status != WEFT_OK)
        return status;
    weft_console_on_interrupt(cancel, preview);
    status = watches ? watch(preview, err) : weft_preview_render(preview, err);
    weft_console_on_interrupt(NULL, NULL);
    weft_preview_destroy(preview);
    return status;
}

const CliCommand weft_cli_preview = {"preview", "show one frame before and after its filters", help,
                                     run};
