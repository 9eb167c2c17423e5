/* The options that say how a reader's input is opened. They are read as a job's are. */
#include "job/arguments/translation.h"
#include "job/reader/state.h"

/* The others cut, retime or decode otherwise, which an index would not know of. */
static const bool is_for_opening[WEFT_OPT_COUNT] = {
    [WEFT_OPT_LIBRARY] = true, [WEFT_OPT_FORMAT] = true,      [WEFT_OPT_SIZE] = true,
    [WEFT_OPT_PIXELS] = true,  [WEFT_OPT_SAMPLE_RATE] = true, [WEFT_OPT_CHANNELS] = true,
};

static WeftStatus check_kinds(const WeftOptions *options, const char *url, WeftError *err)
{
    for (size_t i = 0; i < options->count; i++)
        if (!is_for_opening[options->items[i].id])
            return weft_fail(err, WEFT_INVALID,
                             "%s: %s does not say how to open it, so a reader cannot take it", url,
                             options->items[i].written);
    return WEFT_OK;
}

WeftStatus weft_reader_take_args(WeftReader *reader, const char *const *args, size_t count,
                                 WeftError *err)
{
    const char *url = reader->opening.url = reader->input.url;
    if (count == 0)
        return WEFT_OK;
    for (size_t i = 0; i < count; i++)
        if (!args || !args[i])
            return weft_fail(err, WEFT_INVALID, "WeftReaderDesc: args[%zu] is NULL", i);
    const char *const rest[] = {"-i", url, "-f", "null", "-"};
    const char **words = WEFT_NEW(&reader->arena, const char *, count + WEFT_COUNT(rest));
    if (!words)
        return weft_fail_memory(err);
    for (size_t i = 0; i < count + WEFT_COUNT(rest); i++)
        words[i] = i < count ? args[i] : rest[i - count];

    WeftCommand *command = &reader->command;
    WeftStatus status =
        weft_command_parse(&reader->arena, words, count + WEFT_COUNT(rest), command, err);
    if (status != WEFT_OK)
        return status;
    if (command->input_count != 1 || command->output_count != 1)
        return weft_fail(err, WEFT_INVALID, "WeftReaderDesc: args are options, and name no file");
    status = check_kinds(&command->global, url, err);
    if (status == WEFT_OK)
        status = check_kinds(command->inputs, url, err);
    if (status != WEFT_OK)
        return status;
    WeftTranslation t = {.command = command, .arena = &reader->arena, .err = err};
    return weft_describe_input(&t, command->inputs, &reader->opening);
}

WeftStatus weft_reader_check_args(const WeftReader *reader, WeftError *err)
{
    const WeftOptions *file = reader->command.inputs;
    for (size_t i = 0; file && i < file->count; i++)
        if (file->items[i].id == WEFT_OPT_LIBRARY && !file->items[i].used)
            return weft_fail(err, WEFT_INVALID, "%s: %s is not an option of its demuxer", file->url,
                             file->items[i].written);
    return WEFT_OK;
}
