/* The `weft` program: its commands, and what they share. */
#ifndef WEFT_CLI_CLI_H
#define WEFT_CLI_CLI_H

#include <stdbool.h>
#include <weft/weft.h>

#include "base/error.h"
#include "base/file.h"

typedef struct CliWords {
    const char **items;
    size_t count;
} CliWords;

typedef struct CliCommand {
    const char *name, *summary, *help;
    WeftStatus (*run)(CliWords words, WeftError *err); /* Gets the words after its name. */
} CliCommand;

extern const CliCommand weft_cli_run, weft_cli_batch, weft_cli_dispatch, weft_cli_compile,
    weft_cli_preview, weft_cli_check, weft_cli_explain, weft_cli_export, weft_cli_graph,
    weft_cli_bench, weft_cli_devices, weft_cli_nodes;

/* An option has a `value`, given as "--name VALUE" or "--name=VALUE", or else is a `flag`. One that
 * may be repeated has `values`, whose items the caller frees. A table of them ends with an empty
 * row. */
typedef struct CliOption {
    const char *name;
    const char **value;
    bool *flag;
    CliWords *values;
} CliOption;

/* Both remove the options from `words`. The second also refuses any other option. */
WeftStatus weft_cli_take_options(CliWords *words, const CliOption *options, WeftError *err);
WeftStatus weft_cli_parse_options(CliWords *words, const CliOption *options, WeftError *err);

/* Removes the first word if it is `word`. */
bool weft_cli_take_word(CliWords *words, const char *word);
bool weft_cli_ends_with(const char *word, const char *ending);

/* Reads one to `most` whole numbers from 1 to `limit`, with `separator` between them. Returns how
 * many there were, or 0 if the text is anything else. */
size_t weft_cli_read_numbers(const char *text, char separator, uint32_t limit, uint32_t *numbers,
                             size_t most);
/* One such number, as the value of `option`. A NULL `text` leaves `*out` as it is. */
WeftStatus weft_cli_read_count(const char *option, const char *text, uint32_t limit, uint32_t *out,
                               WeftError *err);

/* An output whose wait for a pipe ends at an interrupt. */
WeftStatus weft_cli_open_output(const char *path, WeftOutput **out, WeftError *err);
/* Writes all of `data` to a file that appears only when complete; "-" is standard output. */
WeftStatus weft_cli_write(const char *path, const void *data, size_t size, WeftError *err);
/* Writes to standard output, and releases, the text of a call that returned `status`. */
WeftStatus weft_cli_show(WeftStatus status, char *text, WeftError *err);

/* Prints what may complete the last of `words`, a line each, for the files in completions/. */
WeftStatus weft_cli_complete(const CliCommand *const *commands, size_t count, CliWords words,
                             WeftError *err);

/* After a failure: names a curly quote or the like in the words, if it is the likely cause. */
void weft_cli_hint_lookalike(int count, char *const *words, WeftError *err);

/* These write to standard error. */
/* Turns control characters, but for tabs and newlines, into '?'. */
void weft_cli_make_harmless(char *text);
/* Writes to standard error, with `message` made harmless. */
void weft_cli_tell(const char *prefix, const char *message, char end);
void weft_cli_show_error(const WeftError *err);
void weft_cli_log(void *user, WeftLogLevel level, const char *message);

/* Plans a `run` line that will not be run, so that an existing output is no obstacle. */
WeftStatus weft_cli_plan_job(CliWords words, WeftJob **out, WeftError *err);
/* Runs a job so that an interrupt cancels it. */
WeftStatus weft_cli_run_job(WeftJob *job, WeftError *err);
/* A WeftConfirmFn that asks on the terminal. Without one, the answer is no. */
int weft_cli_confirm(void *user, const char *path);

#endif
