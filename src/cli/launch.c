#include "cli/launch.h"

#include <stdlib.h>
#include <string.h>

#include "base/console.h"
#include "base/file.h"
#include "base/indices.h"
#include "base/memory.h"
#include "base/text.h"

enum { MAX_ITEMS = INT32_MAX, COPY_BYTES = 1 << 20 };

typedef struct Argument {
    const WeftParamInfo *param;
    const char *text; /* A value, or a buffer's path. NULL if none was given. */
    char *contents;   /* NULL for a buffer that starts as zeros. */
    size_t size;
    WeftBuffer *buffer;
    WeftOutput *output;
} Argument;

struct CliLaunch {
    const char *path;
    WeftKernel *kernel;
    Argument *arguments; /* One per parameter. */
    size_t argument_count;
    uint32_t groups[3];
    const char *probe;
    uint32_t probed_id[3];
    bool checked;
    WeftDeviceDesc device_desc;
    const char *capture_path;
    WeftCapture *capture;
    WeftDevice *device;
    WeftDispatcher *dispatcher;
    WeftArena arena;
};

static WeftStatus assign(CliLaunch *launch, const char *word, WeftError *err)
{
    const char *equals = strchr(word, '=');
    if (!equals)
        return weft_fail(err, WEFT_INVALID, "expected NAME=VALUE after the file, not '%s'", word);
    WeftSuggestion name = {.word = weft_arena_string(&launch->arena, word, equals - word)};
    if (!name.word)
        return weft_fail_memory(err);
    for (size_t i = 0; i < launch->argument_count; i++) {
        Argument *argument = &launch->arguments[i];
        weft_suggestion_offer(&name, argument->param->name);
        if (strcmp(argument->param->name, name.word) != 0)
            continue;
        if (argument->text)
            return weft_fail(err, WEFT_INVALID, "'%s' is given twice", name.word);
        if (equals[1] == '\0')
            return weft_fail(err, WEFT_INVALID, "'%s' is given nothing after its '='", name.word);
        argument->text = equals + 1;
        return WEFT_OK;
    }
    return weft_fail_unknown(err, &name, "%s has no parameter '%s'", launch->path, name.word);
}

/* What follows the last colon, if that is a number; any other colon is part of the name. */
static const char *count_in(const char *text)
{
    const char *colon = strrchr(text, ':');
    const bool counted = colon && colon[1] && !colon[1 + strspn(colon + 1, "-0123456789")];
    return counted ? colon + 1 : NULL;
}

static WeftStatus read_buffer(CliLaunch *launch, Argument *argument, WeftError *err)
{
    const WeftParamInfo *param = argument->param;
    const char *text = argument->text, *count = count_in(text);
    const size_t most_bytes =
        param->item_size < SIZE_MAX / 2 / MAX_ITEMS ? param->item_size * MAX_ITEMS : SIZE_MAX / 2;
    if (param->writable && count) {
        uint32_t items = 0;
        const uint32_t most_items = (uint32_t)(most_bytes / param->item_size);
        if (strcmp(count, "0") != 0 &&
            weft_cli_read_count("COUNT", count, most_items, &items, err) != WEFT_OK)
            return WEFT_INVALID;
        argument->size = items * param->item_size;
        argument->text = weft_arena_string(&launch->arena, text, count - 1 - text);
        return argument->text ? WEFT_OK : weft_fail_memory(err);
    }
    const bool missing = weft_file_kind(text, NULL) == WEFT_FILE_MISSING;
    if (missing && param->writable)
        return weft_fail(err, WEFT_INVALID,
                         "there is no file '%s' to read first; FILE:COUNT starts from zeros", text);
    if (missing && count)
        return weft_fail(err, WEFT_INVALID, "it is read-only, so it takes a file without a count");
    return weft_file_read(text, most_bytes, &argument->contents, &argument->size, err);
}

static WeftStatus check_outputs_differ(const CliLaunch *launch, const Argument *argument,
                                       WeftError *err)
{
    if (weft_file_same(argument->text, launch->path))
        return weft_fail(err, WEFT_INVALID, "'%s' is the kernel's source", argument->text);
    if (weft_file_kind(argument->text, NULL) == WEFT_FILE_SPECIAL)
        return WEFT_OK;
    for (const Argument *other = launch->arguments; other < argument; other++)
        if (other->param->writable && other->text && weft_file_same(other->text, argument->text))
            return weft_fail(err, WEFT_INVALID, "'%s' is also written to '%s'", other->param->name,
                             argument->text);
    return WEFT_OK;
}

static WeftStatus read_arguments(CliLaunch *launch, CliWords words, WeftError *err)
{
    const WeftKernelInfo *info = weft_kernel_info(launch->kernel);
    if (info->is_filter)
        return weft_fail(
            err, WEFT_INVALID,
            "%s is an image filter; run it with 'weft run -i INPUT -vf zeta=%s OUTPUT'",
            launch->path, launch->path);
    launch->arguments = WEFT_NEW(&launch->arena, Argument, info->param_count + 1);
    if (!launch->arguments)
        return weft_fail_memory(err);
    launch->argument_count = info->param_count;
    for (size_t i = 0; i < info->param_count; i++)
        launch->arguments[i].param = weft_kernel_param(launch->kernel, i);

    WeftStatus status = WEFT_OK;
    for (size_t i = 1; status == WEFT_OK && i < words.count; i++)
        status = assign(launch, words.items[i], err);
    for (size_t i = 0; status == WEFT_OK && i < info->param_count; i++) {
        Argument *argument = &launch->arguments[i];
        if (!argument->text || argument->param->kind != WEFT_ARG_BUFFER)
            continue;
        status = read_buffer(launch, argument, err);
        if (status == WEFT_OK && argument->param->writable)
            status = check_outputs_differ(launch, argument, err);
        if (status != WEFT_OK)
            weft_fail_within(err, status, "argument '%s'", argument->param->name);
    }
    return status;
}

static void log_warnings(void *user, WeftLogLevel level, const char *message)
{
    if (level == WEFT_LOG_WARNING)
        weft_cli_log(user, level, message);
}

static WeftStatus read_words(CliLaunch *launch, CliWords words, WeftError *err)
{
    WeftDeviceDesc *device = &launch->device_desc;
    const char *groups = NULL, *threads = NULL, *entry = NULL;
    bool verbose = false;
    const CliOption options[] = {
        {"--groups", .value = &groups},
        {"--device", .value = &device->name},
        {"--threads", .value = &threads},
        {"--capture", .value = &launch->capture_path},
        {"--probe", .value = &launch->probe},
        {"--checked", .flag = &launch->checked},
        {"--verbose", .flag = &verbose},
        {"--entry", .value = &entry},
        {0},
    };
    WeftStatus status = weft_cli_parse_options(&words, options, err);
    if (status == WEFT_OK)
        status = weft_cli_read_count("--threads", threads, UINT32_MAX, &device->threads, err);
    if (status != WEFT_OK)
        return status;
    if (launch->capture_path && (!device->name || strcmp(device->name, "auto") == 0))
        device->name = "vulkan";
    device->log = verbose ? weft_cli_log : log_warnings;
    if (groups && !weft_cli_read_numbers(groups, ',', UINT32_MAX, launch->groups, 3))
        return weft_fail(
            err, WEFT_INVALID,
            "--groups takes one to three positive whole numbers, as in 60,34, not '%s'", groups);
    if (launch->probe && !weft_parse_indices(launch->probe, launch->probed_id, 3))
        return weft_fail(
            err, WEFT_INVALID,
            "--probe takes an invocation's global_id(), as in 100 or 100,20,0, not '%s'",
            launch->probe);
    if (words.count == 0)
        return weft_fail(err, WEFT_INVALID, "dispatch needs a Zeta file");

    launch->path = words.items[0];
    const WeftKernelDesc file = {.struct_size = sizeof file, .path = launch->path, .entry = entry};
    status = weft_kernel_load(&file, &launch->kernel, err);
    if (status == WEFT_OK)
        status = read_arguments(launch, words, err);
    if (status == WEFT_OK && !groups)
        return weft_fail(err, WEFT_INVALID, "say how many groups to run, with --groups X[,Y[,Z]]");
    return status;
}

WeftStatus weft_cli_launch_create(CliWords words, CliLaunch **out, WeftError *err)
{
    *out = NULL;
    CliLaunch *launch = malloc(sizeof *launch);
    if (!launch)
        return weft_fail_memory(err);
    *launch = (CliLaunch){.groups = {1, 1, 1}, .device_desc.struct_size = sizeof(WeftDeviceDesc)};
    WeftStatus status = read_words(launch, words, err);
    const WeftCaptureDesc capture = {.struct_size = sizeof capture, .path = launch->capture_path};
    if (status == WEFT_OK && capture.path)
        status = weft_capture_create(&capture, &launch->capture, err);
    if (status == WEFT_OK)
        *out = launch;
    else
        weft_cli_launch_destroy(launch);
    return status;
}

void weft_cli_launch_destroy(CliLaunch *launch)
{
    if (!launch)
        return;
    for (size_t i = 0; i < launch->argument_count; i++) {
        weft_output_destroy(launch->arguments[i].output);
        weft_buffer_destroy(launch->arguments[i].buffer);
        free(launch->arguments[i].contents);
    }
    weft_capture_destroy(launch->capture);
    weft_dispatcher_destroy(launch->dispatcher);
    weft_device_destroy(launch->device);
    weft_kernel_destroy(launch->kernel);
    weft_arena_release(&launch->arena);
    free(launch);
}

WeftStatus weft_cli_launch_prepare(CliLaunch *launch, WeftError *err)
{
    weft_dispatcher_destroy(launch->dispatcher);
    launch->dispatcher = NULL;
    const WeftStatus status =
        launch->device ? WEFT_OK : weft_device_open(&launch->device_desc, &launch->device, err);
    if (status != WEFT_OK)
        return status;
    return weft_dispatcher_create(launch->kernel, launch->device, &launch->dispatcher, err);
}

static WeftStatus bind_buffer(const CliLaunch *launch, Argument *argument, WeftError *err)
{
    weft_buffer_destroy(argument->buffer);
    WeftStatus status = weft_buffer_create(launch->device, argument->size, &argument->buffer, err);
    if (status == WEFT_OK && argument->contents)
        status = weft_buffer_write(argument->buffer, 0, argument->contents, argument->size, err);
    if (status == WEFT_OK)
        status = weft_dispatcher_set_buffer(launch->dispatcher, argument->param->name,
                                            argument->buffer, err);
    return status == WEFT_OK ? status : weft_fail_within(err, status, "%s", argument->text);
}

WeftStatus weft_cli_launch_bind(CliLaunch *launch, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < launch->argument_count; i++) {
        Argument *argument = &launch->arguments[i];
        if (argument->text && argument->param->kind == WEFT_ARG_BUFFER)
            status = bind_buffer(launch, argument, err);
        else if (argument->text)
            status = weft_dispatcher_set_text(launch->dispatcher, argument->param->name,
                                              argument->text, err);
    }
    return status;
}

static void cancel(void *dispatcher)
{
    weft_dispatcher_cancel(dispatcher);
}

static WeftStatus inspect(const CliLaunch *launch, WeftError *err)
{
    const uint32_t *groups = launch->groups;
    WeftStatus status = WEFT_OK;
    char *text = NULL;
    weft_console_on_interrupt(cancel, launch->dispatcher);
    if (launch->probe)
        status = weft_dispatcher_probe(launch->dispatcher, groups[0], groups[1], groups[2],
                                       launch->probed_id, &text, err);
    if (text)
        weft_cli_tell("", text, '\n');
    weft_free(text);
    if (status == WEFT_OK && launch->checked)
        status = weft_dispatcher_check(launch->dispatcher, groups[0], groups[1], groups[2], err);
    weft_console_on_interrupt(NULL, NULL);
    return status;
}

WeftStatus weft_cli_launch_run(CliLaunch *launch, WeftError *err)
{
    const uint32_t *groups = launch->groups;
    WeftStatus status = inspect(launch, err);
    if (status == WEFT_OK && launch->capture)
        status = weft_capture_begin(launch->capture, launch->device, err);
    if (status != WEFT_OK)
        return status;
    weft_console_on_interrupt(cancel, launch->dispatcher);
    status = weft_dispatcher_run(launch->dispatcher, groups[0], groups[1], groups[2], err);
    weft_console_on_interrupt(NULL, NULL);
    /* A run that fails keeps its capture, and its own message. */
    const WeftStatus ended = launch->capture
                                 ? weft_capture_end(launch->capture, status == WEFT_OK ? err : NULL)
                                 : WEFT_OK;
    return status == WEFT_OK ? ended : status;
}

static WeftStatus write_buffer(Argument *argument, void *chunk, WeftError *err)
{
    WeftStatus status = weft_cli_open_output(argument->text, &argument->output, err);
    for (size_t at = 0; status == WEFT_OK && at < argument->size; at += COPY_BYTES) {
        const size_t size = WEFT_MIN(argument->size - at, COPY_BYTES);
        status = weft_console_interrupted()
                     ? weft_fail(err, WEFT_CANCELLED, "cancelled")
                     : weft_buffer_read(argument->buffer, at, chunk, size, err);
        if (status == WEFT_OK)
            status = weft_output_write(argument->output, chunk, size, err);
    }
    return status;
}

WeftStatus weft_cli_launch_save(CliLaunch *launch, WeftError *err)
{
    void *chunk = malloc(COPY_BYTES);
    WeftOutput **outputs = calloc(launch->argument_count + 1, sizeof(WeftOutput *));
    WeftStatus status = chunk && outputs ? WEFT_OK : weft_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; outputs && status == WEFT_OK && i < launch->argument_count; i++) {
        if (!launch->arguments[i].param->writable)
            continue;
        status = write_buffer(&launch->arguments[i], chunk, err);
        outputs[count++] = launch->arguments[i].output;
    }
    if (status == WEFT_OK)
        status = weft_outputs_commit(outputs, count, err);
    free(outputs);
    free(chunk);
    return status;
}

double weft_cli_launch_gpu_seconds(const CliLaunch *launch)
{
    return launch->device ? weft_device_busy_seconds(launch->device) : -1;
}
