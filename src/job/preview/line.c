/* From the words of a preview to those of its jobs. */
#include <inttypes.h>
#include <string.h>

#include "base/indices.h"
#include "job/preview/state.h"
#include "media/values.h"

/* The other options are about the file that a run would write, or about how it goes on. */
static const bool shapes_pictures[WEFT_OPT_COUNT] = {
    [WEFT_OPT_THREADS] = true,    [WEFT_OPT_NO_FUSE] = true, [WEFT_OPT_CHECKED] = true,
    [WEFT_OPT_LOG_LEVEL] = true,  [WEFT_OPT_GRAPH] = true,   [WEFT_OPT_VSYNC] = true,
    [WEFT_OPT_COPY_TIMES] = true, [WEFT_OPT_START] = true,   [WEFT_OPT_DURATION] = true,
    [WEFT_OPT_END] = true,        [WEFT_OPT_MAP] = true,     [WEFT_OPT_SCALE_FLAGS] = true,
    [WEFT_OPT_FILTER] = true,     [WEFT_OPT_RATE] = true,    [WEFT_OPT_FPS_MODE] = true,
    [WEFT_OPT_SIZE] = true,       [WEFT_OPT_PIXELS] = true,  [WEFT_OPT_MEMORY] = true,
};

/* These promise something that a preview does not do. */
static const WeftOptionId refused[] = {WEFT_OPT_COMMANDS, WEFT_OPT_SALVAGE, WEFT_OPT_LIVE,
                                       WEFT_OPT_CAPTURE,  WEFT_OPT_REPORT,  WEFT_OPT_TRACE,
                                       WEFT_OPT_PROGRESS};

enum { MOST_ADDED_WORDS = 12 };

static void add(WeftWords *words, const char *first, const char *second)
{
    words->items[words->count++] = first;
    if (second)
        words->items[words->count++] = second;
}

static void add_input(WeftWords *words, const WeftOptions *file)
{
    for (const WeftOption *option = file->items; option < file->items + file->count; option++)
        if (option->id != WEFT_OPT_REAL_TIME && option->id != WEFT_OPT_READ_RATE)
            add(words, option->written, option->text);
}

static void add_shaping(WeftWords *words, const WeftOptions *options)
{
    for (const WeftOption *option = options->items; option < options->items + options->count;
         option++)
        if (shapes_pictures[option->id] &&
            !(option->flags & WEFT_OPTION_PER_STREAM && option->specifier[0] == 'a'))
            add(words, option->written, option->text);
}

bool weft_preview_is_pipe(const char *url)
{
    const char *path = weft_url_path(url, 0);
    return path && (strcmp(path, "-") == 0 || weft_file_kind(path, NULL) == WEFT_FILE_SPECIAL);
}

WeftWords weft_preview_option_words(WeftArena *arena, const WeftOptions *file)
{
    WeftWords words = {WEFT_NEW(arena, const char *, 2 * file->count + MOST_ADDED_WORDS), 0};
    if (words.items)
        add_input(&words, file);
    return words;
}

WeftWords weft_preview_plain_words(WeftArena *arena, const WeftPreviewLine *line,
                                   const WeftElement *stream)
{
    const WeftOptions *file = &line->command.inputs[stream->source->index];
    WeftWords words = weft_preview_option_words(arena, file);
    const char *map = weft_arena_printf(arena, "0:%zu", stream->stream);
    if (!words.items || !map)
        return (WeftWords){0};
    if (weft_option_last(&line->command.global, WEFT_OPT_COPY_TIMES))
        add(&words, "-copyts", NULL);
    add(&words, "-i", file->url);
    add(&words, "-map", map);
    /* So that there is a kernel to have footage for. */
    add(&words, "-vf", "null");
    add(&words, "-v", "error");
    add(&words, "--", WEFT_PREVIEW_OUTPUT);
    return words;
}

typedef struct Own {
    const char *frame, *time, *path;
} Own;

/* Leaves the other words in `rest`. */
static WeftStatus take_own(WeftWords words, Own *own, WeftWords *rest, WeftError *err)
{
    const struct {
        const char *name, **value;
    } options[] = {{"--frame", &own->frame}, {"--time", &own->time}, {"-o", &own->path}};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const size_t length = strcspn(word, "=");
        size_t k = 0;
        while (k < WEFT_COUNT(options) &&
               (strlen(options[k].name) != length || strncmp(options[k].name, word, length) != 0))
            k++;
        if (k == WEFT_COUNT(options))
            add(rest, word, NULL);
        else if (!word[length] && ++i == words.count)
            return weft_fail(err, WEFT_INVALID, "%s needs a value", word);
        else
            *options[k].value = word[length] ? word + length + 1 : words.items[i];
    }
    return WEFT_OK;
}

static WeftStatus read_aim(const Own *own, WeftAim *aim, WeftError *err)
{
    uint32_t number = 0;
    if (own->frame && own->time)
        return weft_fail(err, WEFT_INVALID, "--frame and --time both choose the frame; give one");
    if (own->frame && !weft_parse_indices(own->frame, &number, 1))
        return weft_fail(err, WEFT_INVALID, "--frame: '%s' is not a whole number, 0 or more",
                         own->frame);
    if (own->time && (!weft_value_time(own->time, &aim->time_us) || aim->time_us < 0))
        return weft_fail(err, WEFT_INVALID,
                         "--time: '%s' is not a time, such as 90, 1.5, 200ms or 00:01:30.5",
                         own->time);
    aim->by_time = own->time != NULL;
    aim->number = number;
    return WEFT_OK;
}

static WeftStatus read_probe(WeftArena *arena, const Own *own, WeftPreviewLine *line,
                             WeftError *err)
{
    const char *text = weft_option_text(&line->command.global, WEFT_OPT_PROBE);
    uint32_t numbers[3] = {0};
    const size_t count = text ? weft_parse_indices(text, numbers, 3) : 0;
    line->probed_frame = -1;
    if (!text)
        return WEFT_OK;
    if (count < 2)
        return weft_fail(err, WEFT_INVALID, "--probe: '%s' is not X,Y or X,Y,FRAME", text);
    if (count == 3 && !own->frame && !own->time)
        line->aim.number = numbers[2];
    else if (count == 3)
        line->probed_frame = numbers[2];
    text = weft_arena_printf(arena, "%" PRIu32 ",%" PRIu32 ",0", numbers[0], numbers[1]);
    add(&line->words, "--probe", text);
    return text ? WEFT_OK : weft_fail_memory(err);
}

static bool is_png(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && weft_string_equal_nocase(extension, ".png");
}

/* It may be what `weft run` made of the same line. */
static WeftStatus check_replacing(const WeftPreviewLine *line, WeftError *err)
{
    if (weft_option_last(&line->command.global, WEFT_OPT_OVERWRITE) ||
        weft_file_kind(line->path, NULL) != WEFT_FILE_REGULAR)
        return WEFT_OK;
    bool is_preview;
    const WeftStatus status = weft_png_is_preview(line->path, &is_preview, err);
    if (status != WEFT_OK || is_preview)
        return status;
    return weft_fail(err, WEFT_INVALID,
                     "%s exists, and is not a preview; name another with -o, or replace it with -y",
                     line->path);
}

/* The line's own output is the picture only if it is a PNG. Any other is left alone. */
static WeftStatus choose_path(const Own *own, WeftPreviewLine *line, WeftError *err)
{
    const WeftCommand *command = &line->command;
    if (command->output_count > 2 || (command->output_count == 2 && command->outputs[1].count > 0))
        return weft_fail(err, WEFT_INVALID,
                         "a preview shows one output, and its options come before its name");
    for (size_t i = 0; i < WEFT_COUNT(refused); i++) {
        const WeftOption *option = weft_option_last(&command->global, refused[i]);
        if (option)
            return weft_fail(err, WEFT_INVALID, "a preview does not take %s", option->written);
    }
    const char *output = command->outputs[0].url;
    line->path = own->path ? own->path : is_png(output) ? output : "preview.png";
    if (!is_png(line->path))
        return weft_fail(err, WEFT_INVALID, "-o: a preview is a PNG, so '%s' must end in .png",
                         line->path);
    if (weft_option_last(&command->global, WEFT_OPT_NEVER_OVERWRITE) &&
        weft_file_kind(line->path, NULL) != WEFT_FILE_MISSING)
        return weft_fail(err, WEFT_INVALID, "%s exists, and -n forbids replacing it", line->path);
    return line->path == output ? check_replacing(line, err) : WEFT_OK;
}

/* Which frame is on show at a time may be known only after a run, and looking at it takes another.
 */
static WeftStatus check_pipes(const WeftPreviewLine *line, WeftError *err)
{
    const WeftCommand *command = &line->command;
    const WeftOption *option = weft_option_last(&command->global, WEFT_OPT_CHECKED);
    option = option ? option : weft_option_last(&command->global, WEFT_OPT_PROBE);
    for (size_t i = 0; i < command->input_count && option && line->aim.by_time; i++)
        if (weft_preview_is_pipe(command->inputs[i].url))
            return weft_fail(err, WEFT_INVALID,
                             "%s: a pipe can be read only once, and %s with --time needs it twice; "
                             "choose with --frame, or save it to a file first",
                             command->inputs[i].url, option->written);
    return WEFT_OK;
}

WeftStatus weft_preview_read_line(WeftArena *arena, WeftWords words, WeftPreviewLine *out,
                                  WeftError *err)
{
    /* An option that was one word, as --threads=2, becomes two. */
    const size_t most = 2 * words.count + MOST_ADDED_WORDS;
    WeftWords rest = {WEFT_NEW(arena, const char *, most), 0};
    *out = (WeftPreviewLine){.words.items = WEFT_NEW(arena, const char *, most)};
    if (!rest.items || !out->words.items)
        return weft_fail_memory(err);
    Own own = {0};
    WeftStatus status = take_own(words, &own, &rest, err);
    add(&rest, "--", WEFT_PREVIEW_OUTPUT);
    if (status == WEFT_OK)
        status = weft_command_parse(arena, rest.items, rest.count, &out->command, err);
    if (status == WEFT_OK)
        status = read_aim(&own, &out->aim, err);
    if (status == WEFT_OK)
        status = choose_path(&own, out, err);
    if (status == WEFT_OK)
        status = read_probe(arena, &own, out, err);
    if (status == WEFT_OK)
        status = check_pipes(out, err);
    if (status != WEFT_OK)
        return status;

    const WeftCommand *command = &out->command;
    add_shaping(&out->words, &command->global);
    for (size_t i = 0; i < command->input_count; i++) {
        add_input(&out->words, &command->inputs[i]);
        add(&out->words, "-i", command->inputs[i].url);
    }
    add_shaping(&out->words, &command->outputs[0]);
    add(&out->words, "-an", "-sn");
    add(&out->words, "-dn", NULL);
    add(&out->words, "--", WEFT_PREVIEW_OUTPUT);
    out->path = weft_arena_printf(arena, "%s", out->path);
    return out->path ? WEFT_OK : weft_fail_memory(err);
}
