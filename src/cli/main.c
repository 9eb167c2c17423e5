/* Choosing the command, help, and the exit status. */
#include <stdio.h>
#include <string.h>

#include "base/console.h"
#include "base/text.h"
#include "cli/cli.h"

enum { EXIT_COMPLETE = 0, EXIT_FAILED = 1, EXIT_WRONG_REQUEST = 2, EXIT_SALVAGED = 3 };

static const CliCommand *const commands[] = {
    &weft_cli_run,     &weft_cli_batch,  &weft_cli_preview, &weft_cli_dispatch,
    &weft_cli_compile, &weft_cli_export, &weft_cli_check,   &weft_cli_explain,
    &weft_cli_graph,   &weft_cli_bench,  &weft_cli_devices, &weft_cli_nodes,
};

static WeftStatus show_text(WeftText *text, WeftError *err)
{
    char *finished = NULL;
    const WeftStatus status = weft_text_finish(text, &finished, err);
    return weft_cli_show(status, finished, err);
}

static WeftStatus show_overview(WeftError *err)
{
    WeftText text = {0};
    weft_text_printf(&text, "Frameweft runs video through fused, vectorised filters, which you can "
                            "write in Zeta.\n\nUsage: weft COMMAND [ARGUMENTS]\n\nCommands:\n");
    for (size_t i = 0; i < WEFT_COUNT(commands); i++)
        weft_text_printf(&text, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    weft_text_printf(
        &text,
        "\nExamples:\n"
        "  weft run -i in.mp4 -vf 'scale=1280:-2,zeta=sharpen.zeta:amount=0.8' out.mp4\n"
        "  weft explain -i in.mp4 -vf 'scale=1280:-2,hflip' out.mp4\n"
        "  weft check sharpen.zeta\n"
        "\n'weft help COMMAND' describes a command, and 'weft --version' gives the version.\n"
        "Exit status: 0 complete, 1 failed, 2 the request was wrong, 3 salvaged, 130 "
        "interrupted.\n");
    return show_text(&text, err);
}

static WeftStatus show_version(WeftError *err)
{
    WeftText text = {0};
    weft_text_printf(&text, "weft %s\n", weft_version());
    return show_text(&text, err);
}

static WeftStatus refuse_command(const char *name, WeftError *err)
{
    static const char *const others[] = {"help", "--help", "--version"};
    WeftSuggestion suggestion = {.word = name};
    for (size_t i = 0; i < WEFT_COUNT(commands); i++)
        weft_suggestion_offer(&suggestion, commands[i]->name);
    for (size_t i = 0; i < WEFT_COUNT(others); i++)
        weft_suggestion_offer(&suggestion, others[i]);
    if (suggestion.best)
        return weft_fail_unknown(err, &suggestion, "unknown command '%s'", name);
    if (name[0] == '-')
        return weft_fail(err, WEFT_INVALID, "a command comes first, as in 'weft run %s ...'", name);
    return weft_fail(err, WEFT_INVALID, "unknown command '%s'; 'weft --help' lists them", name);
}

static bool take_help(CliWords *words)
{
    return weft_cli_take_word(words, "--help") || weft_cli_take_word(words, "-h");
}

static WeftStatus run_command(CliWords words, WeftError *err)
{
    if (words.count == 0)
        return weft_fail(err, WEFT_INVALID, "no command was given; 'weft --help' lists them");
    if (weft_cli_take_word(&words, "--version") || weft_cli_take_word(&words, "-version"))
        return show_version(err);
    if (weft_cli_take_word(&words, "--complete"))
        return weft_cli_complete(commands, WEFT_COUNT(commands), words, err);
    bool help = take_help(&words) || weft_cli_take_word(&words, "help");
    if (words.count == 0 || take_help(&words) || weft_cli_take_word(&words, "help"))
        return show_overview(err);

    for (size_t i = 0; i < WEFT_COUNT(commands); i++) {
        const CliCommand *command = commands[i];
        if (!weft_cli_take_word(&words, command->name))
            continue;
        help |= take_help(&words);
        for (size_t k = 0; k < words.count; k++)
            help |= strcmp(words.items[k], "--help") == 0;
        return help ? weft_cli_write("-", command->help, strlen(command->help), err)
                    : command->run(words, err);
    }
    return refuse_command(words.items[0], err);
}

int main(int argc, char **argv)
{
    weft_console_begin();
    WeftError err = {0};
    argv = weft_console_arguments(&argc, argv);
    if (!argv) {
        weft_fail_memory(&err);
        weft_cli_show_error(&err);
        return EXIT_FAILED;
    }
    const CliWords words = {(const char **)argv + 1, argc > 1 ? (size_t)argc - 1 : 0};
    const WeftStatus status = run_command(words, &err);
    if (status == WEFT_OK)
        return EXIT_COMPLETE;
    if (status == WEFT_SALVAGED) {
        weft_cli_tell("weft: salvaged: ", err.message, '\n');
        return EXIT_SALVAGED;
    }
    /* Ctrl-C also stops the rest of a pipeline, and then the first thing seen may be its effect. */
    if (status == WEFT_CANCELLED || weft_console_interrupted()) {
        (void)fprintf(stderr, "weft: interrupted\n");
        return WEFT_EXIT_INTERRUPTED;
    }
    const bool is_wrong = status == WEFT_INVALID || status == WEFT_UNSUPPORTED;
    if (is_wrong || status == WEFT_IO)
        weft_cli_hint_lookalike(argc - 1, argv + 1, &err);
    weft_cli_show_error(&err);
    return is_wrong ? EXIT_WRONG_REQUEST : EXIT_FAILED;
}
