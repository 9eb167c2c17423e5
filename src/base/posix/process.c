#define _POSIX_C_SOURCE 200809L

#include "base/process.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

extern char **environ;

static int spawn(const char *const *words, FILE *in, FILE *out, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code)
        return code;
    code = posix_spawn_file_actions_adddup2(&actions, fileno(in), STDIN_FILENO);
    if (!code)
        code = posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    if (!code)
        code = posix_spawnp(child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static WeftStatus run(const char *const *words, FILE *in, FILE *out, WeftError *err)
{
    pid_t child = 0;
    const int code = spawn(words, in, out, &child);
    if (code == ENOENT)
        return weft_fail(err, WEFT_UNSUPPORTED, "the program '%s' is not installed", words[0]);
    if (code)
        return weft_fail_errno(err, code, words[0], "run");
    int outcome = 0;
    while (waitpid(child, &outcome, 0) < 0)
        if (errno != EINTR)
            return weft_fail_errno(err, errno, words[0], "run");
    if (!WIFEXITED(outcome) || WEXITSTATUS(outcome) != 0)
        return weft_fail(err, WEFT_FAILED, "the program '%s' failed", words[0]);
    return WEFT_OK;
}

static WeftStatus read_back(FILE *file, const char *label, WeftText *output, WeftError *err)
{
    char chunk[4096];
    const bool rewound = fseek(file, 0, SEEK_SET) == 0;
    for (size_t got; rewound && (got = fread(chunk, 1, sizeof chunk, file));)
        weft_text_append(output, chunk, got);
    if (!rewound || ferror(file))
        return weft_fail_errno(err, errno, label, "read the result");
    return output->failed ? weft_fail_memory(err) : WEFT_OK;
}

/* Nameless files stand in for pipes, so that neither side can block the other. */
WeftStatus weft_process_filter(const char *const *words, const char *input, WeftText *output,
                               WeftError *err)
{
    FILE *in = tmpfile(), *out = tmpfile();
    const bool ready =
        in && out && fputs(input, in) != EOF && fflush(in) == 0 && fseek(in, 0, SEEK_SET) == 0;
    WeftStatus status = ready ? run(words, in, out, err)
                              : weft_fail_errno(err, errno, words[0], "make a temporary file");
    if (ready && status == WEFT_OK)
        status = read_back(out, words[0], output, err);
    if (in)
        (void)fclose(in);
    if (out)
        (void)fclose(out);
    return status;
}
