#include <stdio.h>
#include <string.h>
#include <weft/batch.h>

#include "base/channel.h"
#include "base/console.h"
#include "base/text.h"
#include "cli/progress.h"

static const char help[] =
    "Usage: weft batch [OPTIONS] -i FILES ... [RUN ARGUMENTS] PATTERN\n"
    "       weft batch [OPTIONS] --list FILE [RUN ARGUMENTS] PATTERN\n"
    "\n"
    "Applies one 'weft run' line to many files. The first -i takes files, folders and quoted "
    "globs\n"
    "(*, ?, [a-z] and **). Finished files are skipped, so the same line carries on after an\n"
    "interruption. A bad file, even one that crashes its decoder, does not stop the rest. The "
    "exit\n"
    "status is 0 only if every output is complete.\n"
    "\n"
    "Each output is a pattern, or a folder that ends in /. Folders are made. For "
    "clips/day1/a.mov,\n"
    "found by -i clips, the fields are these. Other inputs, filters and -metadata may use them "
    "too.\n"
    "  {name}               a.mov\n"
    "  {stem}, {ext}        a, and mov\n"
    "  {dir}                day1: its folder, within the one that was searched\n"
    "  {parent}             clips/day1: its own folder\n"
    "  {number}, {number:4}  its place in the batch: 1, or 0001\n"
    "\n"
    "Options:\n"
    "  --list FILE          in place of the first -i: a name on each line; - is standard input\n"
    "  --jobs N             files at a time; default: one more than half the threads, up to 16\n"
    "  --threads N          shared out among those; default: the cores that the process may use\n"
    "  --timeout TIME       fail a file that takes longer\n"
    "  --dry-run            list what would be done, and write nothing\n"
    "  --report FILE        write each file's status and message as JSON\n"
    "  -y, -n               replace or keep outputs that are out of date, or that no batch made\n"
    "  --redo               make every output again, even a finished one\n"
    "\n"
    "Examples:\n"
    "  weft batch -i clips -vf scale=640:-2 -crf 23 'small/{dir}/{stem}.mp4'\n"
    "  weft batch -ss 5 -i 'clips/**/*.mov' -frames:v 1 '{parent}/{stem}.jpg'\n"
    "  find . -name '*.mkv' | weft batch --list - --report check.json -f null -\n";

static void show_failure(void *user, const WeftBatchFileInfo *file)
{
    const size_t length = strlen(file->input);
    const bool is_named =
        strncmp(file->message, file->input, length) == 0 && file->message[length] == ':';
    WeftError err;
    weft_fail(&err, WEFT_FAILED, "%s%s%s", is_named ? "" : file->input, is_named ? "" : ": ",
              file->message);
    weft_cli_progress_error(user, &err);
}

static WeftStatus show_plan(const WeftBatchJob *batch, WeftError *err)
{
    WeftText text = {0};
    const WeftBatchFileInfo *file;
    for (size_t i = 0; (file = weft_batch_job_file(batch, i)); i++) {
        weft_text_printf(&text, "%s  %s ->", file->state == WEFT_BATCH_PENDING ? "make" : "skip",
                         file->input);
        for (size_t k = 0; k < file->output_count; k++)
            weft_text_printf(&text, " %s", file->outputs[k]);
        const char *why = file->state == WEFT_BATCH_SALVAGED ? "it was salvaged" : file->message;
        weft_text_printf(&text, "%s%s%s\n", why ? "  (" : "", why ? why : "", why ? ")" : "");
    }
    char *plan = NULL;
    const WeftStatus status = weft_text_finish(&text, &plan, err);
    if (plan)
        weft_cli_make_harmless(plan);
    return weft_cli_show(status, plan, err);
}

/* The batch ends its workers in a bounded time, and has its report to write after that. */
static void cancel(void *batch)
{
    weft_batch_job_cancel(batch);
    weft_console_take_time();
}

/* Ctrl-C reaches the workers too. Each waits for the batch to hang up, so that the batch never
 * takes a worker's end for a crash. */
static void await_hang_up(void *unused)
{
    (void)unused;
    weft_console_take_time();
}

static WeftStatus run(CliWords words, WeftError *err)
{
    if (words.count == 1 && weft_cli_take_word(&words, "--serve")) {
        weft_console_on_interrupt(await_hang_up, NULL);
        return weft_batch_job_serve(err);
    }
    bool is_dry = false;
    const CliOption options[] = {{"--dry-run", .flag = &is_dry}, {0}};
    WeftStatus status = weft_cli_take_options(&words, options, err);
    WeftArena arena = {0};
    const char *const worker[] = {weft_program_path(&arena, "weft"), "batch", "--serve", NULL};
    CliProgress progress = {.lock = weft_monitor_create()};
    if (status == WEFT_OK && (!progress.lock || !worker[0]))
        status = weft_fail_memory(err);
    const WeftBatchJobDesc desc = {.struct_size = sizeof desc,
                                   .args = words.items,
                                   .arg_count = words.count,
                                   .log = weft_cli_progress_log,
                                   .progress = weft_cli_progress_show_batch,
                                   .failed = show_failure,
                                   .user = &progress,
                                   .worker = worker,
                                   .report_failure = !is_dry};
    WeftBatchJob *batch = NULL;
    if (status == WEFT_OK)
        status = weft_batch_job_create(&desc, &batch, err);
    if (status == WEFT_OK && is_dry) {
        status = show_plan(batch, err);
    } else if (status == WEFT_OK) {
        weft_console_on_interrupt(cancel, batch);
        status = weft_batch_job_run(batch, err);
        weft_console_on_interrupt(NULL, NULL);
    }
    weft_batch_job_destroy(batch);
    weft_cli_progress_clear(&progress);
    weft_monitor_destroy(progress.lock);
    weft_arena_release(&arena);
    return status;
}

const CliCommand weft_cli_batch = {"batch", "apply one run line to many files", help, run};
