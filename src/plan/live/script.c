#include "plan/live/script.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "media/values.h"
#include "plan/filters/syntax.h"

#define SPACES " \f\t\n\r"
#define DIVIDERS SPACES ",;"

enum { MAX_SCRIPT_BYTES = 1 << 28, SHOWN = 60 };

static const char *const flag_names[] = {"enter", "leave", "expr"};

typedef struct Reader {
    WeftArena *arena;
    const char *at, *counted;
    uint32_t line; /* Of `counted`. */
    WeftScriptCommand *commands;
    size_t count, capacity;
    WeftError *err;
} Reader;

static uint32_t line_here(Reader *r)
{
    for (; r->counted < r->at; r->counted++)
        r->line += *r->counted == '\n';
    return r->line;
}

static void skip_spaces(Reader *r)
{
    r->at += strspn(r->at, SPACES);
}

static void skip_comments(Reader *r)
{
    for (skip_spaces(r); *r->at == '#'; skip_spaces(r))
        r->at += strcspn(r->at, "\n");
}

static char *read_word(Reader *r)
{
    skip_spaces(r);
    return weft_token_read(r->arena, &r->at, DIVIDERS);
}

static WeftStatus read_time(const char *text, int64_t *out, WeftError *err)
{
    return weft_value_time(text, out)
               ? WEFT_OK
               : weft_fail(err, WEFT_INVALID, "'%.*s' is not a time, such as 90, 1.5 or 00:01:30.5",
                           SHOWN, text);
}

/* interval = TIME ("-" TIME?)? */
static WeftStatus read_interval(Reader *r, WeftScriptCommand *command)
{
    char *start = read_word(r);
    if (!start)
        return weft_fail_memory(r->err);
    /* FFmpeg passes over a dash here, so that no time is negative. */
    start += strspn(start, "-");
    char *dash = strchr(start, '-');
    if (dash)
        *dash = '\0';
    command->end = WEFT_ENDLESS;
    WeftStatus status = read_time(start, &command->start, r->err);
    if (status == WEFT_OK && dash && dash[1])
        status = read_time(dash + 1, &command->end, r->err);
    if (status == WEFT_OK && command->end < command->start)
        return weft_fail(r->err, WEFT_INVALID, "the interval ends before it starts");
    return status;
}

/* flags = ("[" FLAG (("+" | "|") FLAG)* "]")? */
static WeftStatus read_flags(Reader *r, unsigned *flags)
{
    *flags = *r->at == '[' ? 0 : WEFT_ON_ENTER;
    if (*flags)
        return WEFT_OK;
    do {
        const size_t length = strcspn(++r->at, "+|]");
        size_t flag = 0;
        while (flag < WEFT_COUNT(flag_names) &&
               strncmp(r->at, flag_names[flag], strlen(flag_names[flag])) != 0)
            flag++;
        if (flag == WEFT_COUNT(flag_names))
            return weft_fail(r->err, WEFT_INVALID,
                             "unknown flag '%.*s'; the flags are enter, leave and expr",
                             (int)WEFT_MIN(length, SHOWN), r->at);
        *flags |= 1U << flag;
        r->at += length;
    } while (*r->at && *r->at != ']');
    if (!*r->at)
        return weft_fail(r->err, WEFT_INVALID, "the flags have no ']'");
    r->at++;
    return WEFT_OK;
}

/* command = flags TARGET OPTION VALUE? */
static WeftStatus read_command(Reader *r, WeftScriptCommand command)
{
    skip_spaces(r);
    command.line = line_here(r);
    const WeftStatus status = read_flags(r, &command.flags);
    if (status != WEFT_OK)
        return status;
    command.target = read_word(r);
    command.option = read_word(r);
    command.value = read_word(r);
    if (!command.target || !command.option || !command.value ||
        !WEFT_GROW(r->commands, r->capacity, r->count + 1))
        return weft_fail_memory(r->err);
    if (!*command.target || !*command.option)
        return weft_fail(r->err, WEFT_INVALID,
                         "a command needs a filter and an option, as in '2.5 zeta@look gain 1.2'");
    r->commands[r->count++] = command;
    skip_spaces(r);
    if (*r->at && *r->at != ',' && *r->at != ';')
        return weft_fail(r->err, WEFT_INVALID,
                         "'%.*s' follows a whole command; put ',' between commands, and ';' "
                         "between intervals",
                         (int)WEFT_MIN(strcspn(r->at, DIVIDERS), SHOWN), r->at);
    return WEFT_OK;
}

/* script = (COMMENT* interval command ("," command)* ";"?)* */
static WeftStatus read_script(Reader *r)
{
    for (skip_comments(r); *r->at; skip_comments(r)) {
        WeftScriptCommand command = {0};
        WeftStatus status = read_interval(r, &command);
        for (bool more = *r->at; more && status == WEFT_OK; more = *r->at && r->at[-1] == ',') {
            status = read_command(r, command);
            r->at += status == WEFT_OK && *r->at;
        }
        if (status != WEFT_OK)
            return status;
    }
    return WEFT_OK;
}

static WeftStatus blame_line(const char *path, uint32_t line, WeftStatus status, WeftError *err)
{
    return path && status != WEFT_NO_MEMORY
               ? weft_fail_within(err, status, "%s:%" PRIu32, path, line)
               : status;
}

static WeftStatus parse(WeftArena *arena, const char *text, WeftScript *out, WeftError *err)
{
    Reader r = {.arena = arena, .at = text, .counted = text, .line = 1, .err = err};
    WeftStatus status = read_script(&r);
    if (status != WEFT_OK)
        status = blame_line(out->path, line_here(&r), status, err);
    else if (r.count == 0)
        status = weft_fail(err, WEFT_INVALID, "the script has no commands");
    else if (!(out->commands = weft_arena_copy(arena, r.commands, r.count * sizeof *r.commands)))
        status = weft_fail_memory(err);
    out->count = status == WEFT_OK ? r.count : 0;
    free(r.commands);
    return status;
}

static bool has_key(const WeftArgument *argument, const char *key, const char *alias)
{
    return strcmp(argument->key, key) == 0 || strcmp(argument->key, alias) == 0;
}

WeftStatus weft_script_read(WeftArena *arena, const char *options, WeftScript *out, WeftError *err)
{
    *out = (WeftScript){0};
    WeftArgument *arguments;
    size_t count;
    WeftStatus status = weft_arguments_parse(arena, options, &arguments, &count, err);
    const char *text = NULL;
    for (size_t i = 0; i < count; i++) {
        if (arguments[i].key ? has_key(&arguments[i], "commands", "c") : i == 0)
            text = arguments[i].value;
        else if (!arguments[i].key || has_key(&arguments[i], "filename", "f"))
            out->path = arguments[i].value;
    }
    if (status != WEFT_OK)
        return status;
    if (!text == !out->path)
        return weft_fail(err, WEFT_INVALID, "give either c=COMMANDS or f=FILE");
    if (text)
        return parse(arena, text, out, err);
    char *read;
    size_t size;
    status = weft_file_read_text(out->path, MAX_SCRIPT_BYTES, &read, &size, err);
    if (status != WEFT_OK)
        return status == WEFT_IO ? weft_fail_within(err, WEFT_INVALID, "f") : status;
    status = parse(arena, read, out, err);
    free(read);
    return status;
}

WeftStatus weft_script_blame(const WeftScript *script, const WeftScriptCommand *command,
                             WeftStatus status, WeftError *err)
{
    if (status == WEFT_OK || status == WEFT_NO_MEMORY)
        return status;
    weft_fail_within(err, status, "at %.10g s", (double)command->start / 1e6);
    return blame_line(script->path, command->line, status, err);
}

/* Quoted for the script, and again for the filter's options. */
static void write_word(const char *word, WeftText *options)
{
    weft_text_append(options, "\\ ", 2);
    for (const char *c = word; *c; c++) {
        if (strchr(DIVIDERS "\\'[", *c))
            weft_text_append(options, "\\\\", 2);
        if (strchr(SPACES "\\':", *c))
            weft_text_append(options, "\\", 1);
        weft_text_append(options, c, 1);
    }
}

static void write_time(const char *before, int64_t time, WeftText *options)
{
    weft_text_printf(options, "%s%" PRId64 ".%06" PRId64, before, time / 1000000, time % 1000000);
}

void weft_script_write(const WeftScriptCommand *command, WeftText *options)
{
    write_time(options->size ? ";" : "c=", command->start, options);
    if (command->end != WEFT_ENDLESS)
        write_time("-", command->end, options);
    const char *before = "\\ [";
    for (size_t flag = 0; flag < WEFT_COUNT(flag_names); flag++) {
        if (command->flags >> flag & 1) {
            weft_text_printf(options, "%s%s", before, flag_names[flag]);
            before = "+";
        }
    }
    weft_text_append(options, "]", 1);
    write_word(command->target, options);
    write_word(command->option, options);
    write_word(command->value, options);
}
