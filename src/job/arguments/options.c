#include "job/arguments/options.h"

#include <inttypes.h>
#include <string.h>

#include "job/arguments/option_table.h"
#include "media/values.h"
#include "plan/filters/syntax.h"

enum { MOST_FILES = 1000 }; /* Inputs, and also outputs. */

typedef struct Parser {
    WeftArena *arena;
    const char *const *words;
    size_t count, at;
    WeftCommand *out;
    WeftOptions pending; /* For the next file. */
    WeftError *err;
} Parser;

typedef struct NamedNumber {
    const char *name;
    int64_t number;
} NamedNumber;

static const NamedNumber levels[] = {
    {"quiet", -8}, {"panic", 0},    {"fatal", 8},  {"error", 16}, {"warning", 24}, {"warn", 24},
    {"info", 32},  {"verbose", 40}, {"debug", 48}, {"trace", 56}, {NULL, 0},
};

static const NamedNumber fps_modes[] = {
    {"auto", WEFT_FPS_AUTO},    {"-1", WEFT_FPS_AUTO},    {"passthrough", WEFT_FPS_PASS},
    {"0", WEFT_FPS_PASS},       {"vfr", WEFT_FPS_PASS},   {"2", WEFT_FPS_PASS},
    {"cfr", WEFT_FPS_CONSTANT}, {"1", WEFT_FPS_CONSTANT}, {NULL, 0},
};

static const char *const expectations[] = {
    [WEFT_VALUE_TEXT] = "a value",
    [WEFT_VALUE_COUNT] = "a whole number, 0 or more",
    [WEFT_VALUE_POSITIVE] = "a whole number, 1 or more",
    [WEFT_VALUE_INDEX] = "a whole number, -1 or more",
    [WEFT_VALUE_TIME] = "a time, such as 90, 1.5, 200ms or 00:01:30.5",
    [WEFT_VALUE_SIZE] = "a size, such as 1280x720 or hd720",
    [WEFT_VALUE_RATE] = "a frame rate, such as 25, 29.97, 30000/1001 or ntsc",
    [WEFT_VALUE_RATIO] = "a positive number or ratio, such as 1.5 or 16:9",
    [WEFT_VALUE_BYTES] = "a number of bytes, such as 512M or 2G",
    [WEFT_VALUE_LEVEL] = "quiet, panic, fatal, error, warning, info, verbose, debug or trace",
    [WEFT_VALUE_FPS_MODE] = "passthrough, cfr, vfr or auto",
};

static bool find_number(const NamedNumber *table, const char *name, int64_t *out)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    *out = table->number;
    return table->name != NULL;
}

/* Our messages are never folded, and always name their level, which is what the flags ask for. */
static bool parse_level(const char *text, int64_t *out)
{
    static const char *const flags[] = {"+", "repeat+", "level+", "repeat+"};
    for (size_t i = 0; i < WEFT_COUNT(flags); i++)
        if (strncmp(text, flags[i], strlen(flags[i])) == 0)
            text += strlen(flags[i]);
    return find_number(levels, text, out) || weft_value_integer(text, out);
}

static bool parse_integer(const char *text, int64_t lowest, int64_t highest, int64_t *out)
{
    return weft_value_integer(text, out) && *out >= lowest && *out <= highest;
}

static WeftStatus parse_value(Parser *p, WeftValueKind kind, WeftOption *option)
{
    const char *text = option->text;
    int32_t width, height;
    uint64_t bytes = 0;
    bool good = true;
    switch (kind) {
    case WEFT_VALUE_COUNT:
        good = parse_integer(text, 0, INT64_MAX, &option->number);
        break;
    case WEFT_VALUE_POSITIVE:
    case WEFT_VALUE_INDEX:
        good = parse_integer(text, kind == WEFT_VALUE_INDEX ? -1 : 1, INT32_MAX, &option->number);
        break;
    case WEFT_VALUE_TIME:
        good = weft_value_time(text, &option->number);
        break;
    case WEFT_VALUE_SIZE:
        good = weft_size_parse(text, &width, &height, NULL) == WEFT_OK;
        if (good)
            option->text = weft_arena_printf(p->arena, "%" PRId32 "x%" PRId32, width, height);
        break;
    case WEFT_VALUE_RATE:
        good = weft_value_rate(text, &option->ratio);
        break;
    case WEFT_VALUE_RATIO:
        good = weft_value_ratio(text, &option->ratio);
        break;
    case WEFT_VALUE_BYTES:
        good = weft_parse_bytes(text, &bytes);
        option->number = (int64_t)bytes;
        break;
    case WEFT_VALUE_LEVEL:
        good = parse_level(text, &option->number);
        break;
    case WEFT_VALUE_FPS_MODE:
        good = find_number(fps_modes, text, &option->number);
        break;
    default:
        break;
    }
    if (!good)
        return weft_fail(p->err, WEFT_INVALID, "%s: '%s' is not %s", option->written, text,
                         expectations[kind]);
    return option->text ? WEFT_OK : weft_fail_memory(p->err);
}

/* Makes up the row of an option that a codec, demuxer or muxer has. */
static WeftStatus find_row(const char *spelling, WeftOptionRow *row, WeftError *err)
{
    const WeftOptionRow *ours = weft_option_row_find(spelling);
    if (ours) {
        *row = *ours;
        return WEFT_OK;
    }
    const char *why = weft_option_refusal(spelling);
    if (why)
        return weft_fail(err, WEFT_INVALID, "%s %s", spelling, why);
    const unsigned takers = weft_av_option_classify(spelling + 1);
    if (!takers)
        return weft_option_fail_unknown(spelling, err);
    row->flags = WEFT_OPTION_INPUT | WEFT_OPTION_OUTPUT;
    if (takers & WEFT_AV_OPTION_CODEC)
        row->flags |= WEFT_OPTION_PER_STREAM;
    if (takers == WEFT_AV_OPTION_CODEC)
        row->flags |= WEFT_OPTION_TOUCHES;
    return WEFT_OK;
}

static WeftStatus close_file(Parser *p, const char *url, bool is_input)
{
    if (!url || !*url)
        return weft_fail(p->err, WEFT_INVALID, "the name of an %s is empty",
                         is_input ? "input" : "output");
    for (size_t i = 0; i < p->pending.count; i++) {
        const WeftOption *option = &p->pending.items[i];
        if (is_input && !(option->flags & WEFT_OPTION_INPUT))
            return weft_fail(p->err, WEFT_INVALID,
                             "%s is an option of an output, but it comes before the input %s; "
                             "move it to just before the output's name",
                             option->written, url);
        if (!is_input && !(option->flags & WEFT_OPTION_OUTPUT))
            return weft_fail(p->err, WEFT_INVALID,
                             "%s is an option of an input, but it comes before the output %s; "
                             "move it to just before the -i",
                             option->written, url);
    }
    WeftCommand *out = p->out;
    if ((is_input ? out->input_count : out->output_count) == MOST_FILES)
        return weft_fail(p->err, WEFT_INVALID, "%s: a job may have at most %d %ss", url, MOST_FILES,
                         is_input ? "input" : "output");
    p->pending.url = url;
    *(is_input ? &out->inputs[out->input_count++] : &out->outputs[out->output_count++]) =
        p->pending;
    p->pending = (WeftOptions){.items = p->pending.items + p->pending.count};
    return WEFT_OK;
}

/* option = "-" name [ ":" specifier ] [ value ] | "--" name [ "=" value | value ] */
static WeftStatus parse_option(Parser *p)
{
    const char *word = p->words[p->at++];
    const bool is_ours = word[1] == '-';
    const size_t length = strcspn(word, is_ours ? "=" : ":");
    const char *suffix = word[length] ? word + length + 1 : NULL;
    const char *spelling = weft_arena_string(p->arena, word, length);
    if (!spelling)
        return weft_fail_memory(p->err);
    WeftOptionRow row = {spelling, WEFT_OPT_LIBRARY, WEFT_VALUE_TEXT, 0, ""};
    WeftStatus status = find_row(spelling, &row, p->err);
    if (status != WEFT_OK)
        return status;

    const bool is_flag = row.value == WEFT_VALUE_ON || row.value == WEFT_VALUE_OFF;
    if (suffix && is_ours && is_flag)
        return weft_fail(p->err, WEFT_INVALID, "%s takes no value", spelling);
    if (suffix && !is_ours && !(row.flags & (WEFT_OPTION_PER_STREAM | WEFT_OPTION_SUFFIX)))
        return weft_fail(p->err, WEFT_INVALID, "%s: %s takes no stream specifier", word, spelling);
    const bool is_bit_rate = strcmp(spelling, "-ab") == 0 || strcmp(spelling, "-vb") == 0;
    WeftOption option = {
        .id = row.id,
        .flags = row.flags,
        .written = is_ours ? spelling : word,
        .name = is_bit_rate ? "b" : spelling + 1,
        .specifier = suffix && !is_ours ? suffix : row.specifier,
        .text = is_ours ? suffix : NULL,
        .number = row.value == WEFT_VALUE_ON,
    };
    if (!is_flag && !option.text) {
        if (p->at == p->count)
            return weft_fail(p->err, WEFT_INVALID, "%s needs %s", word, expectations[row.value]);
        option.text = p->words[p->at++];
    }
    status = is_flag ? WEFT_OK : parse_value(p, row.value, &option);
    if (status != WEFT_OK)
        return status;
    if (row.id == WEFT_OPT_INPUT)
        return close_file(p, option.text, true);
    WeftOptions *list = row.flags & WEFT_OPTION_GLOBAL ? &p->out->global : &p->pending;
    list->items[list->count++] = option;
    return WEFT_OK;
}

static bool is_graph_file(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && (strcmp(extension, ".pbtxt") == 0 || strcmp(extension, ".json") == 0);
}

static WeftStatus check_whole(const Parser *p)
{
    const WeftCommand *out = p->out;
    if (p->pending.count && out->output_count)
        return weft_fail(p->err, WEFT_INVALID,
                         "%s comes after the last output, where it has no effect; "
                         "move it before the name of its file",
                         p->pending.items[0].written);
    if (!out->input_count && !weft_option_last(&out->global, WEFT_OPT_GRAPH))
        return weft_fail(p->err, WEFT_INVALID, "there is no input; name one with -i");
    if (!out->output_count)
        return weft_fail(p->err, WEFT_INVALID,
                         "there is no output; end with a file's name, or with `-f null -`");
    if (weft_option_last(&out->global, WEFT_OPT_OVERWRITE) &&
        weft_option_last(&out->global, WEFT_OPT_NEVER_OVERWRITE))
        return weft_fail(p->err, WEFT_INVALID, "-y and -n contradict each other");
    return WEFT_OK;
}

WeftStatus weft_command_parse(WeftArena *arena, const char *const *words, size_t count,
                              WeftCommand *out, WeftError *err)
{
    const char **copies = WEFT_NEW(arena, const char *, count);
    *out = (WeftCommand){.global.items = WEFT_NEW(arena, WeftOption, count),
                         .inputs = WEFT_NEW(arena, WeftOptions, count),
                         .outputs = WEFT_NEW(arena, WeftOptions, count)};
    Parser p = {arena, copies, count, 0, out, {.items = WEFT_NEW(arena, WeftOption, count)}, err};
    if (!copies || !out->global.items || !out->inputs || !out->outputs || !p.pending.items)
        return weft_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        copies[i] = weft_arena_string(arena, words[i], strlen(words[i]));
        if (!copies[i])
            return weft_fail_memory(err);
    }

    WeftStatus status = WEFT_OK;
    while (p.at < count && status == WEFT_OK) {
        const char *word = copies[p.at];
        if (strcmp(word, "--") == 0 && p.at + 1 < count)
            word = copies[++p.at];
        else if (word[0] == '-' && word[1]) {
            status = parse_option(&p);
            continue;
        }
        p.at++;
        if (!out->input_count && !p.pending.count && is_graph_file(word))
            return weft_fail(
                err, WEFT_INVALID,
                "%s is a graph file, but a job is needed here: -i, an input and an output", word);
        status = close_file(&p, word, false);
    }
    return status == WEFT_OK ? check_whole(&p) : status;
}

const WeftOption *weft_option_last(const WeftOptions *options, WeftOptionId id)
{
    for (size_t i = options->count; i-- > 0;)
        if (options->items[i].id == id)
            return &options->items[i];
    return NULL;
}

const char *weft_option_text(const WeftOptions *options, WeftOptionId id)
{
    const WeftOption *option = weft_option_last(options, id);
    return option ? option->text : NULL;
}

int64_t weft_option_number(const WeftOptions *options, WeftOptionId id, int64_t otherwise)
{
    const WeftOption *option = weft_option_last(options, id);
    return option ? option->number : otherwise;
}
