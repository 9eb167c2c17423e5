/* Writing results and messages. */
#include <stdio.h>
#include <string.h>

#include "base/console.h"
#include "base/file.h"
#include "cli/cli.h"

WeftStatus weft_cli_open_output(const char *path, WeftOutput **out, WeftError *err)
{
    const WeftOutputDesc desc = {.path = path, .cancel = weft_console_interrupt_flag()};
    return weft_output_create(&desc, out, err);
}

WeftStatus weft_cli_write(const char *path, const void *data, size_t size, WeftError *err)
{
    /* An exit in the middle would leave the working file behind. */
    weft_console_on_interrupt(NULL, NULL);
    WeftOutput *output = NULL;
    WeftStatus status = weft_cli_open_output(path, &output, err);
    if (status == WEFT_OK)
        status = weft_output_write(output, data, size, err);
    if (status == WEFT_OK)
        status = weft_output_commit(output, err);
    weft_output_destroy(output);
    return status;
}

WeftStatus weft_cli_show(WeftStatus status, char *text, WeftError *err)
{
    if (status == WEFT_OK)
        status = weft_cli_write("-", text, strlen(text), err);
    if (status == WEFT_OK && !weft_cli_ends_with(text, "\n"))
        status = weft_cli_write("-", "\n", 1, err);
    weft_free(text);
    return status;
}

/* Messages quote names and tags from media, whose control characters would command the terminal. */
static void show_message(const char *prefix, const char *message)
{
    char line[1024];
    size_t size = (size_t)snprintf(line, sizeof line, "%s", prefix);
    for (const char *c = message; *c; c++) {
        const bool is_control = ((unsigned char)*c < ' ' && *c != '\n' && *c != '\t') || *c == 0x7F;
        line[size++] = (char)(is_control ? '?' : *c);
        if (size == sizeof line) {
            (void)fwrite(line, 1, size, stderr);
            size = 0;
        }
    }
    line[size++] = '\n';
    (void)fwrite(line, 1, size, stderr);
}

void weft_cli_log(void *user, WeftLogLevel level, const char *message)
{
    (void)user;
    show_message(level == WEFT_LOG_WARNING ? "weft: warning: " : "", message);
}

void weft_cli_show_error(const WeftError *err)
{
    /* A compiler's diagnostic keeps its place at the start of the line, where editors look. */
    const char *mark = strstr(err->message, ": error: ");
    const bool is_diagnostic = mark && mark < err->message + strcspn(err->message, "\n");
    const bool lacks_place = strncmp(err->message, "error: ", strlen("error: ")) == 0;
    show_message(is_diagnostic ? "" : lacks_place ? "weft: " : "weft: error: ", err->message);
}
