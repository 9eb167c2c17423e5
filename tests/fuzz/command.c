/* Command lines, a word on each line: FFmpeg's options, stream specifiers, maps, filter graphs and
 * scripts, and the program's own options. Jobs are planned but not run. */
#include <stdlib.h>
#include <string.h>

#include "cli/launch.h"
#include "fuzz/fuzz.h"

enum { MOST_WORDS = 64 };

static WeftStatus run_command(CliWords words, WeftError *err)
{
    static const CliCommand *const commands[] = {&weft_cli_check, &weft_cli_compile,
                                                 &weft_cli_graph, &weft_cli_nodes};
    for (size_t i = 0; i < WEFT_COUNT(commands); i++)
        if (weft_cli_take_word(&words, commands[i]->name))
            return commands[i]->run(words, err);
    if (weft_cli_take_word(&words, "batch")) {
        const WeftBatchJobDesc desc = {
            .struct_size = sizeof desc, .args = words.items, .arg_count = words.count};
        WeftBatchJob *batch;
        const WeftStatus status = weft_batch_job_create(&desc, &batch, err);
        weft_batch_job_destroy(batch);
        return status;
    }
    if (weft_cli_take_word(&words, "preview")) {
        const WeftPreviewDesc desc = {
            .struct_size = sizeof desc, .args = words.items, .arg_count = words.count};
        WeftPreview *preview;
        const WeftStatus status = weft_preview_create(&desc, &preview, err);
        weft_preview_destroy(preview);
        return status;
    }
    if (!weft_cli_take_word(&words, "dispatch"))
        return weft_cli_explain.run(words, err);
    CliLaunch *launch;
    const WeftStatus status = weft_cli_launch_create(words, &launch, err);
    weft_cli_launch_destroy(launch);
    return status;
}

static void run(const uint8_t *data, size_t size)
{
    (void)data, (void)size;
    /* Each word has a block of its own, so that reading past one shows. */
    char *text = fuzz_text(FUZZ_MAIN), *copies[MOST_WORDS];
    const char *items[MOST_WORDS];
    size_t count = 0;
    for (const char *at = text; *at && count < MOST_WORDS; count++) {
        const size_t length = strcspn(at, "\n");
        copies[count] = calloc(length + 1, 1);
        items[count] = memcpy(copies[count], at, length);
        at += length + (at[length] != '\0');
    }
    WeftError err = {0};
    fuzz_ok(run_command((CliWords){items, count}, &err), &err);
    while (count)
        free(copies[--count]);
    free(text);
}

const FuzzTarget fuzz_command = {"command", .run = run};
