/* Writing results and messages. */
#include <stdio.h>
#include <string.h>

#include "base/console.h"
#include "base/file.h"
#include "cli/cli.h"

WeftStatus weft_cli_write(const char *path, const void *data, size_t size, WeftError *err)
{
    /* An exit in the middle would leave the working file behind. */
    weft_console_on_interrupt(NULL, NULL);
    WeftOutput *output = NULL;
    WeftStatus status = weft_output_open(path, &output, err);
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

void weft_cli_log(void *user, WeftLogLevel level, const char *message)
{
    (void)user;
    (void)fprintf(stderr, "%s%s\n", level == WEFT_LOG_WARNING ? "weft: warning: " : "", message);
}

void weft_cli_show_error(const WeftError *err)
{
    /* A compiler's diagnostic keeps its place at the start of the line, where editors look. */
    const char *mark = strstr(err->message, ": error: ");
    const bool is_diagnostic = mark && mark < err->message + strcspn(err->message, "\n");
    (void)fprintf(stderr, "%s%s\n", is_diagnostic ? "" : "weft: error: ", err->message);
}
