/* A batch's words: its own options, its sources, and the `run` line that is left. */
#include <string.h>

#include "base/path.h"
#include "device/device.h"
#include "job/arguments/option_table.h"
#include "job/batch/state.h"
#include "lower/description.h"
#include "media/values.h"

enum { MOST_JOBS = 1024, MOST_JOBS_UNASKED = 16 };

typedef struct Reader {
    WeftBatchJob *batch;
    const char *const *words;
    size_t count, at;
    const char **kept;
    size_t kept_count;
    bool has_output;
    WeftError *err;
} Reader;

static const char *copy(Reader *r, const char *word)
{
    return weft_arena_string(&r->batch->arena, word, strlen(word));
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1];
}

/* "--name VALUE" or "--name=VALUE". `*value` is NULL if the words end first. */
static bool take_value(Reader *r, const char *name, const char **value)
{
    const char *word = r->words[r->at];
    const size_t length = strlen(name);
    if (strncmp(word, name, length) != 0 || (word[length] && word[length] != '='))
        return false;
    r->at++;
    *value = word[length] ? word + length + 1 : r->at < r->count ? r->words[r->at++] : NULL;
    return true;
}

static void keep_input(Reader *r, const char *name)
{
    r->kept[r->kept_count++] = "-i";
    r->kept[r->kept_count++] = name;
}

/* A shell turns `-i *.mp4` into many words. They end at an option or at an output. */
static WeftStatus take_sources(Reader *r)
{
    WeftBatchJob *batch = r->batch;
    r->at++;
    do {
        if (!(batch->sources[batch->source_count++] = copy(r, r->words[r->at++])))
            return weft_fail_memory(r->err);
    } while (r->at < r->count && !is_option(r->words[r->at]) &&
             (!strchr(r->words[r->at], '{') ||
              weft_file_kind(r->words[r->at], NULL) != WEFT_FILE_MISSING));
    keep_input(r, batch->sources[0]);
    return WEFT_OK;
}

static WeftStatus take_list(Reader *r, const char *value)
{
    if (!value || !*value)
        return weft_fail(r->err, WEFT_INVALID, "--list needs a file, or - for standard input");
    if (r->batch->list || r->batch->source_count)
        return weft_fail(r->err, WEFT_INVALID,
                         "--list stands in place of the first -i, and is given only once");
    r->batch->list = copy(r, value);
    keep_input(r, value);
    return r->batch->list ? WEFT_OK : weft_fail_memory(r->err);
}

/* With its value, which may look like an option itself. */
static WeftStatus keep_word(Reader *r)
{
    static const char *const ours[] = {"--jobs", "--list", "--redo", "--timeout", "--dry-run"};
    const char *word = r->kept[r->kept_count++] = r->words[r->at++];
    r->has_output |= !is_option(word) || strcmp(word, "--") == 0;
    if (!is_option(word))
        return WEFT_OK;
    const bool is_long = word[1] == '-' && word[2];
    char spelling[64] = "";
    memcpy(spelling, word, WEFT_MIN(strcspn(word, is_long ? "=" : ":"), sizeof spelling - 1));
    const WeftOptionRow *row = weft_option_row_find(spelling);
    WeftSuggestion suggestion = {.word = spelling};
    for (size_t i = 0; !row && is_long && i < WEFT_COUNT(ours); i++)
        weft_suggestion_offer(&suggestion, ours[i]);
    if (suggestion.best && strcmp(suggestion.best, spelling) != 0)
        return weft_fail_unknown(r->err, &suggestion, "unknown option '%s'", spelling);
    const bool is_flag = row && (row->value == WEFT_VALUE_ON || row->value == WEFT_VALUE_OFF);
    if (!is_flag && !(is_long && strchr(word, '=')) && r->at < r->count)
        r->kept[r->kept_count++] = r->words[r->at++];
    return WEFT_OK;
}

static WeftStatus read_word(Reader *r)
{
    WeftBatchJob *batch = r->batch;
    const char *value = NULL;
    int64_t number = 0;
    if (take_value(r, "--list", &value))
        return take_list(r, value);
    if (take_value(r, "--jobs", &value)) {
        if (!value || !weft_value_integer(value, &number) || number < 1 || number > MOST_JOBS)
            return weft_fail(r->err, WEFT_INVALID, "--jobs needs a whole number from 1 to %d",
                             MOST_JOBS);
        batch->jobs = (uint32_t)number;
        return WEFT_OK;
    }
    if (take_value(r, "--timeout", &value)) {
        if (!value || !weft_value_time(value, &number) || number <= 0 || number > INT64_MAX / 4000)
            return weft_fail(r->err, WEFT_INVALID, "--timeout needs a time, such as 90 or 1:30:00");
        batch->timeout_ns = number * 1000;
        return WEFT_OK;
    }
    if (strcmp(r->words[r->at], "--redo") == 0) {
        r->at++;
        batch->redoes = true;
        return WEFT_OK;
    }
    const bool is_first = !batch->list && !batch->source_count;
    if (is_first && strcmp(r->words[r->at], "-i") == 0 && r->at + 1 < r->count)
        return take_sources(r);
    return keep_word(r);
}

static WeftStatus check_globals(const WeftBatchJob *batch, WeftError *err)
{
    static const WeftOptionId refused[] = {
        WEFT_OPT_LIVE,     WEFT_OPT_TRACE,    WEFT_OPT_CAPTURE, WEFT_OPT_CAPTURE_FRAMES,
        WEFT_OPT_PROGRESS, WEFT_OPT_COMMANDS, WEFT_OPT_PROBE};
    const WeftOptions *global = &batch->command.global;
    for (size_t i = 0; i < WEFT_COUNT(refused); i++) {
        const WeftOption *option = weft_option_last(global, refused[i]);
        if (option)
            return weft_fail(err, WEFT_INVALID, "%s is for a single job; give it to 'weft run'",
                             option->written);
    }
    if (batch->redoes && weft_option_last(global, WEFT_OPT_NEVER_OVERWRITE))
        return weft_fail(err, WEFT_INVALID, "--redo and -n contradict each other");
    if (weft_option_number(global, WEFT_OPT_THREADS, 0) > WEFT_MAX_THREADS)
        return weft_fail(err, WEFT_INVALID, "--threads: at most %d are possible", WEFT_MAX_THREADS);
    return WEFT_OK;
}

static WeftStatus check_output(WeftBatchJob *batch, WeftOptions *output, WeftError *err)
{
    const char *format = weft_option_text(output, WEFT_OPT_FORMAT);
    if (format && strcmp(format, "null") == 0)
        return WEFT_OK;
    if (!output->url[weft_path_folder_length(output->url)])
        output->url = weft_arena_printf(&batch->arena, "%s{dir}/{name}", output->url);
    if (!output->url)
        return weft_fail_memory(err);
    const WeftStatus status = weft_fields_check_name(output->url, err);
    /* This also keeps `-y -i *.mp4` from writing over the last file that the shell finds. */
    if (status == WEFT_OK && !weft_fields_are_in(output->url))
        return weft_fail(err, WEFT_INVALID,
                         "the output %s would be the same for every file; give a pattern such as "
                         "'out/{stem}.mp4', or a folder that ends in /",
                         output->url);
    return status;
}

static WeftStatus check_names(WeftBatchJob *batch, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 1; i < batch->command.input_count && status == WEFT_OK; i++) {
        const char *path = weft_url_path(batch->command.inputs[i].url, 0);
        if (path && strcmp(path, "-") == 0)
            return weft_fail(err, WEFT_INVALID, "a batch's jobs cannot share standard input");
    }
    for (size_t i = 0; i < batch->command.output_count && status == WEFT_OK; i++)
        status = check_output(batch, &batch->command.outputs[i], err);
    return status;
}

WeftStatus weft_batch_read_request(WeftBatchJob *batch, WeftError *err)
{
    Reader r = {batch, batch->desc.args, batch->desc.arg_count, .err = err};
    r.kept = WEFT_NEW(&batch->arena, const char *, r.count + 1);
    batch->sources = WEFT_NEW(&batch->arena, const char *, r.count + 1);
    if (!r.kept || !batch->sources)
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    while (r.at < r.count && status == WEFT_OK)
        status = read_word(&r);
    if (status == WEFT_OK && !batch->list && !batch->source_count)
        return weft_fail(err, WEFT_INVALID,
                         "there is no input; name files, a folder or a pattern with -i, or a list "
                         "with --list");
    /* As in `-i clips out/ --jobs 2`. */
    if (!r.has_output && batch->source_count > 1)
        r.kept[r.kept_count++] = batch->sources[--batch->source_count];
    if (status == WEFT_OK)
        status = weft_command_parse(&batch->arena, r.kept, r.kept_count, &batch->command, err);
    if (status == WEFT_OK)
        status = check_globals(batch, err);
    if (status != WEFT_OK)
        return status;
    const WeftOptions *global = &batch->command.global;
    batch->log_level = weft_option_number(global, WEFT_OPT_LOG_LEVEL, WEFT_LEVEL_INFO);
    batch->threads = (uint32_t)weft_option_number(global, WEFT_OPT_THREADS, weft_core_count());
    /* Separate jobs use cores better than a codec's threads do, but each has its own frames. */
    if (!batch->jobs)
        batch->jobs = WEFT_MIN(batch->threads / 2 + 1, MOST_JOBS_UNASKED);
    return check_names(batch, err);
}

bool weft_batch_option_is_own(const WeftOption *option)
{
    const WeftOptionId id = option->id;
    return id == WEFT_OPT_THREADS || id == WEFT_OPT_REPORT || id == WEFT_OPT_OVERWRITE ||
           id == WEFT_OPT_NEVER_OVERWRITE || id == WEFT_OPT_STDIN || id == WEFT_OPT_STATS ||
           id == WEFT_OPT_STATS_PERIOD;
}

bool weft_batch_option_is_neutral(const WeftOption *option)
{
    static const bool neutral[WEFT_OPT_COUNT] = {
        [WEFT_OPT_DEVICE] = true,       [WEFT_OPT_NO_FUSE] = true,
        [WEFT_OPT_MEMORY] = true,       [WEFT_OPT_RESUME] = true,
        [WEFT_OPT_CHUNK_LENGTH] = true, [WEFT_OPT_SALVAGE] = true,
        [WEFT_OPT_CHECKED] = true,      [WEFT_OPT_REAL_TIME] = true,
        [WEFT_OPT_READ_RATE] = true,    [WEFT_OPT_FILTER_THREADS] = true,
        [WEFT_OPT_LOG_LEVEL] = true,    [WEFT_OPT_ALWAYS_SO] = true};
    return neutral[option->id] || strcmp(option->name, "threads") == 0;
}
